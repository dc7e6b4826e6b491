"""The summary's plots."""

from collections.abc import Sequence
from datetime import date
from math import inf
from typing import Any

import numpy as np

from chromaloop.workflows.reports import plots
from chromaloop.workflows.reports.page import Picture
from chromaloop.workflows.reports.plots import BLUE, GREY, ORANGE, Axis, Panel, number_axis
from chromaloop.workflows.summary.groups import Group
from chromaloop.workflows.summary.shifts import local
from chromaloop.workflows.summary.stations import PastJob, by_press

_MOST_DAYS, _MOST_STEPS, _LEAST_STEP_JOBS = 62, 12, 8


def make_ready_chart(jobs: Sequence[PastJob]) -> list[Picture]:
    if not (shown := [own for own in by_press(jobs) if len(own) > 1]):
        return []
    caption = (
        "Each dot is a job, in the order printed, and the line is the median. Orange dots at the "
        "top never came into colour, and grey ones there are off the scale."
    )
    across = 2 if len(shown) == 4 else min(len(shown), 3)
    return [plots.panels(caption, shown, _draw_jobs, across=across, height_px=250)]


def _draw_jobs(panel: Panel, jobs: Sequence[PastJob]) -> None:
    taken = np.array([job.make_ready for job in jobs], float)
    place = np.arange(len(jobs), dtype=float)
    known = taken[np.isfinite(taken)]
    usual = min(known.max(), 3 * np.median(known)) if known.size else 1
    unit = "Scans" if jobs[0].figures.is_manual else "Sheets"
    y = number_axis([0, max(1.1 * usual, 5)], f"{unit} to colour")
    ticks = np.unique((np.array([0.15, 0.85]) * (len(jobs) - 1)).round()).tolist()
    days = {at: local(jobs[int(at)].figures.began_s).date().isoformat() for at in ticks}
    panel.frame(jobs[0].station, Axis(-0.5, len(jobs) - 0.5, days), y)
    colours = [ORANGE if each == inf else GREY for each in taken]
    panel.scatter(place, np.minimum(taken, y.end), colours, 3 if len(jobs) < 150 else 1.5)
    steps = np.array_split(
        np.arange(len(jobs)), np.clip(len(jobs) // _LEAST_STEP_JOBS, 1, _MOST_STEPS)
    )
    medians = np.minimum([np.median(taken[step]) for step in steps], y.end)
    ends = [step[at] + side for step in steps for at, side in ((0, -0.5), (-1, 0.5))]
    panel.line(ends, np.repeat(medians, 2), BLUE, stroke_width=2.5)


def daily_chart(days: Sequence[Group], share_name: str) -> list[Picture]:
    """By the week, if there are many days."""
    if len(days) < 2:
        return []
    ordinals = np.array([date.fromisoformat(day.name).toordinal() for day in days])
    per = "week" if len(days) > _MOST_DAYS else "day"
    starts, place = np.unique(
        ordinals - (per == "week") * ((ordinals - 1) % 7), return_inverse=True
    )
    counts = np.array([(day.judged, day.passed, day.overrides, day.alarms) for day in days])
    judged, passed, overrides, alarms = (np.bincount(place, each) for each in counts.T)
    shares = 100 * passed / np.where(judged, judged, np.nan)
    ticks = (starts[0] + np.array([0.15, 0.85]) * np.ptp(starts)).round().tolist()
    margin = 0.04 * np.ptp(starts)
    names = {day: date.fromordinal(int(day)).isoformat() for day in ticks}
    x = Axis(starts[0] - margin, starts[-1] + 3 * margin, names)

    def draw(panel: Panel, series: tuple[str, Any, int]) -> None:
        title, values, least_top = series
        panel.frame(title, x, number_axis([0, least_top, *values]))
        panel.curve(starts.astype(float), values, BLUE)

    shown = (f"{share_name}, %", shares, 100), ("Overrides", overrides, 5), ("Alarms", alarms, 5)
    return [plots.panels(f"Each point is one {per}.", shown, draw, across=3, height_px=200)]
