"""Judges measured sheets against an aim or a job, as a station and its report would."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from chromaloop.config.errors import InputError
from chromaloop.config.job import Job, load_job
from chromaloop.config.loading import validated
from chromaloop.config.messages import phrase
from chromaloop.config.station import load_station
from chromaloop.drivers.files.options import ReadOptions
from chromaloop.firmware_bridge.press.control.targets import Targets
from chromaloop.firmware_bridge.press.jobs.resolving import resolve_job
from chromaloop.inference.ink.runtime import InkLaw, InkModel
from chromaloop.workflows.grading.one_sheet import in_zones, measured_sheet
from chromaloop.workflows.grading.sheet_files import conditions_of, read_scan, sheet_files
from chromaloop.workflows.grading.sheet_grades import GradedSheet, SheetGrades
from chromaloop.workflows.grading.sheet_setup import last_zone, setup_for
from chromaloop.workflows.reports.press.figures import PressFigures
from chromaloop.workflows.reports.press.outcome import outcome

_FEW_SHEETS = 10
_SAMPLE_SHEETS = 50  # evenly spread, for the report's figures on tints, greys and overprints


def grade_sheets(
    places: Sequence[Path],
    aim: str | None,
    job_file: Path | None,
    options: ReadOptions,
    measured: Mapping[str, Any],
    station_file: Path | None = None,
) -> SheetGrades:
    """Each sheet is judged on its own. `measured` has the conditions that a person has given."""
    if (aim is None) == (job_file is None):
        raise InputError(phrase("Say what to judge by: either {aim:FOGRA51} or {job:job.toml}."))
    job = load_job(job_file) if job_file else _job_of(str(aim))
    if job.reprint_of and not station_file:
        raise InputError(
            f"{job.path}, reprint_of: only the station has that job's OK sheet. "
            + phrase("Give {station:station.toml}.")
        )
    scans = [read_scan(path, options) for path in sheet_files(places)]
    by_width = {last_zone(scan): Path(scan.source) for scan in scans}
    if station_file:
        if any(measured.values()):
            raise InputError(f"{station_file}: it states how sheets are measured. Give no others.")
        _, whole = resolve_job(load_station(station_file), job)
        conditions, setups = whole.conditions, dict.fromkeys(by_width, whole)
    else:
        conditions = conditions_of(scans, options, measured)
        setups = {last: setup_for(file, last, job, conditions) for last, file in by_width.items()}
    law = InkLaw(optimise=len(scans) > _FEW_SHEETS)
    model = InkModel.load(job.model, conditions) if job.model else None
    sampled = set(np.linspace(0, len(scans) - 1, _SAMPLE_SHEETS).round().tolist())
    graded: list[GradedSheet] = []
    sheets, sample, worst_at = [], [], 0
    for at, scan in enumerate(scans):
        setup = setups[last_zone(scan)]
        placed = scan if station_file else in_zones(scan)
        alone, notes = measured_sheet(placed, at + 1, setup, Targets(setup, law, model))
        figures = PressFigures(alone)
        deviation = list(figures.deviations())
        graded.append(
            GradedSheet(scan.source, outcome(deviation), deviation, figures.paper(), notes)
        )
        if at == 0 or graded[at].rank < graded[worst_at].rank:
            worst, worst_at = alone, at
        sheets += alone.sheets
        sample += [alone.reference] * (at in sampled)
    worst_sheet = worst_at if len(scans) > 1 else None
    return SheetGrades(
        graded, replace(worst, sheets=sheets, sample=sample, worst_sheet=worst_sheet)
    )


def _job_of(aim: str) -> Job:
    return validated({"name": "Graded sheets", "aim": aim}, Path("grade"), Job)
