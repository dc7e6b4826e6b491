"""Adds jobs up by day, shift, station and paper.

A make-ready belongs to the shift in which its job was first measured. Each scan, override and
alarm belongs to the shift in which it happened.
"""

from collections.abc import Sequence
from datetime import date
from itertools import chain
from math import inf
from statistics import median
from typing import NamedTuple

import numpy as np

from chromaloop.firmware_bridge.station.journal.selection import Selection
from chromaloop.workflows.summary.shifts import Ints, Shifts
from chromaloop.workflows.summary.stations import PastJob

_BEGAN, _FAILED, _PASSED, _OVERRIDE, _ALARM = _KINDS = range(5)


class Group(NamedTuple):
    name: str
    jobs: list[PastJob]  # that began in it
    judged: int  # production's scans, or rolls with a target
    passed: int
    overrides: int
    alarms: int

    @property
    def never_in_colour(self) -> int:
        return sum(job.make_ready == inf for job in self.jobs)

    def make_ready(self, *, is_manual: bool) -> float | None:
        """The median, in which a job that never came into colour is the longest."""
        own = (job.make_ready for job in self.jobs if job.figures.is_manual == is_manual)
        known = [each for each in own if each is not None]
        return median(known) if known else None


class Timeline:
    """All that happened in some jobs on the chosen working days."""

    def __init__(self, jobs: Sequence[PastJob], shifts: Shifts, selection: Selection) -> None:
        self._all, self._shift_names = jobs, shifts.names
        figures = [job.figures for job in jobs]
        series: dict[int, Sequence[Sequence[int]]] = {
            _BEGAN: [[int(each.began_s)] for each in figures],
            _FAILED: [each.judged_s for each in figures],  # those that passed are marked below
            _OVERRIDE: [each.overrides_s for each in figures],
            _ALARM: [each.alarms_s for each in figures],
        }
        sizes = np.array([list(map(len, by_job)) for by_job in series.values()], np.int64)
        job = np.repeat(np.tile(np.arange(len(jobs)), len(series)), sizes.ravel())
        kind = np.repeat(list(series), sizes.sum(axis=1))
        passes = np.fromiter(chain(*(each.passes for each in figures)), bool)
        kind[kind == _FAILED] = np.where(passes, _PASSED, _FAILED)
        day, shift = shifts.place(np.fromiter(chain(*chain(*series.values())), np.int64))
        self._first_days: list[int] = day[: len(jobs)].tolist()
        self._first_shifts = [self._shift_names[at] for at in shift[: len(jobs)].tolist()]
        first, last = selection.since or date.min, selection.until or date.max
        chosen = (first.toordinal() <= day) & (day <= last.toordinal())
        self._job, self._kind, self._day, self._shift = (e[chosen] for e in (job, kind, day, shift))

    @property
    def listed(self) -> list[tuple[PastJob, str, str]]:
        """Each job in which anything happened, with the day and shift in which it began."""
        places = np.flatnonzero(np.bincount(self._job)).tolist()
        return [
            (self._all[at], _day_name(self._first_days[at]), self._first_shifts[at])
            for at in places
        ]

    def by_day(self) -> list[Group]:
        first = int(self._day.min(initial=date.max.toordinal()))
        used = np.bincount(self._day - first) > 0
        names = [_day_name(first + day) for day in np.flatnonzero(used).tolist()]
        return self._groups((used.cumsum() - 1)[self._day - first], names)

    def by_shift(self) -> list[Group]:
        return self._groups(self._shift, self._shift_names)

    def by_name(self, of_each_job: Sequence[str]) -> list[Group]:
        names = sorted(set(of_each_job), key=lambda name: (name.casefold(), name))
        place = {name: at for at, name in enumerate(names)}
        places = np.array([place[name] for name in of_each_job], np.int64)
        return self._groups(places[self._job], names)

    def _groups(self, places: Ints, names: Sequence[str]) -> list[Group]:
        counts = np.bincount(places * len(_KINDS) + self._kind, minlength=len(names) * len(_KINDS))
        begun: list[list[PastJob]] = [[] for _ in names]
        is_start = self._kind == _BEGAN
        for place, job in zip(places[is_start].tolist(), self._job[is_start].tolist(), strict=True):
            begun[place].append(self._all[job])
        rows = zip(names, begun, counts.reshape(-1, len(_KINDS)).tolist(), strict=True)
        return [
            Group(name, jobs, of[_FAILED] + of[_PASSED], of[_PASSED], of[_OVERRIDE], of[_ALARM])
            for name, jobs, of in rows
            if any(of)
        ]


def _day_name(ordinal: int) -> str:
    return date.fromordinal(ordinal).isoformat()
