"""Where recent jobs came to rest, as the journal holds it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.setup import PressSetup, UnitSetup
from chromaloop.firmware_bridge.press.inking.first_guess import PRIOR, RANGES
from chromaloop.firmware_bridge.press.inking.ink_train import Constant, pace_of
from chromaloop.firmware_bridge.press.inking.unit_law import Guess, Settled
from chromaloop.firmware_bridge.press.learning.model_names import paper_of
from chromaloop.firmware_bridge.press.records import OperatingPoint, OperatingPoints, Started
from chromaloop.firmware_bridge.station.journal.entries import Journal
from chromaloop.firmware_bridge.station.journal.runs import newest_runs

_MOST_JOBS, _MOST_RUNS = 40, 200
_MOST_WIRING_RUNS = 5  # after so many runs, jobs have shown more
_MOST_POINTS = 12  # of a run's last
_POINTS_BEFORE_FAULT = 5
_FADING = 0.85  # of a job's say, with each later job: rollers are changed and wear
# Jobs differ in ways that the model lacks, so no constant is known better than this share of
# its prior spread, from one job and from any number.
_ONE_JOB_SHARE, _SURE_SHARE = 0.25, 0.3


@dataclass(frozen=True, eq=False)
class PastJob:
    """One job."""

    entry: int  # of its last operating points
    setup: PressSetup
    points: OperatingPoints


@dataclass(frozen=True, eq=False)
class UnitSample:
    """One unit on one job."""

    job: PastJob
    spec: UnitSetup
    coverage: Floats
    point: OperatingPoint

    @cached_property
    def stock(self) -> str:
        return stock_of(self.spec, self.job.setup)

    def settled(self, reference_density: float, log_exponent: float) -> Settled:
        point = self.point
        film = (np.array(point.steady_density, float) / reference_density) ** np.exp(-log_exponent)
        pace = pace_of(point.sweep_pct, self.job.points.sheets_per_hour)
        return Settled(self.coverage, np.array(point.keys_pct), pace, film)

    def among(self, samples: Iterable["UnitSample"]) -> Settled:
        """This job's resting state, with film 1 at the target of the last job on its stock."""
        alike = [other for other in samples if other.stock == self.stock]
        exponent = pooled(alike, Constant.LOG_EXPONENT)[0]
        return self.settled(alike[-1].point.target_density, exponent)


def stock_of(unit: UnitSetup, setup: PressSetup) -> str:
    return f"{unit.laydown.casefold()} on {paper_of(setup)}"


def read_jobs(journal: Journal) -> list[PastJob]:
    """Reads recent jobs, oldest first. A restarted one counts once, or it would test itself."""
    jobs: list[PastJob] = []
    for start, _, first, end in islice(newest_runs(journal, Started), _MOST_RUNS):
        if start.trial or (jobs and _form(jobs[-1].setup) == _form(start.setup)):
            continue
        if job := read_job(journal, start, first, end):
            jobs.append(job)
        if len(jobs) == _MOST_JOBS:
            break
    return jobs[::-1]


def jobs_before(setup: PressSetup, jobs: Sequence[PastJob]) -> Sequence[PastJob]:
    """Those of the recent jobs that will precede the running one, once that has come to rest."""
    is_listed = jobs and _form(jobs[-1].setup) == _form(setup)
    return jobs[:-1] if is_listed else jobs[1 - _MOST_JOBS :]


def read_wiring_tests(journal: Journal) -> list[PastJob]:
    """What the latest wiring tests' key steps showed, oldest first."""
    runs = islice(newest_runs(journal, Started), _MOST_WIRING_RUNS)
    found = (read_job(journal, run.start, run.first, run.end) for run in runs if run.start.trial)
    return [job for job in found if job][::-1]


def read_job(journal: Journal, start: Started, first: int, end: int) -> PastJob | None:
    """Where the run between two entries came to rest, if it did."""
    found = journal.candidates(OperatingPoints, after=first, before=end, newest_first=True)
    entries = list(islice(found, _MOST_POINTS))
    # A damaged one may have told of a fault, as an empty one does.
    points = merged(journal.read(entry, OperatingPoints) or OperatingPoints() for entry in entries)
    return PastJob(entries[0].id, start.setup, points) if points else None


def merged(newest_first: Iterable[OperatingPoints]) -> OperatingPoints | None:
    """Keeps each unit's last operating point, leaving out those just before a fault."""
    kept: OperatingPoints | None = None
    spoilt = 0
    for points in newest_first:
        if not points.units or spoilt:
            spoilt = spoilt - 1 if points.units else _POINTS_BEFORE_FAULT
        else:
            kept = kept or points
            kept = kept.model_copy(update={"units": points.units | kept.units})
    return kept


def _form(setup: PressSetup) -> object:
    return setup.job_name, [unit.coverage_pct for unit in setup.units]


def samples_of(jobs: Iterable[PastJob], unit: int, zones: int) -> list[UnitSample]:
    return [
        UnitSample(job, spec, np.array(spec.coverage_pct) / 100, job.points.units[unit])
        for job in jobs
        for spec in job.setup.units
        if spec.index == unit and unit in job.points.units and job.setup.zones == zones
    ]


def since_last_change(samples: Sequence[UnitSample]) -> list[UnitSample]:
    """Surprises in a row mean another press. One alone, once past, was a job's own mistake."""
    streaks = [list(each) for _, each in groupby(samples, lambda sample: sample.point.surprised)]
    kept: list[UnitSample] = []
    for streak in streaks:
        if not streak[0].point.surprised:
            kept += streak
        elif len(streak) > 1 or streak is streaks[-1]:
            kept = list(streak)
    return kept


def pooled(samples: Sequence[UnitSample], constant: Constant) -> Guess:
    """The prior, and what each job's scans added to it."""
    mean, sigma = PRIOR[constant]
    precision, weighted = sigma**-2, mean * sigma**-2
    jobs = list(dict.fromkeys(sample.job for sample in reversed(samples)))
    for sample in samples:
        age = jobs.index(sample.job)
        gained, times_mean = sample.point.evidence.get(constant.name.lower(), (0, 0))
        share = _FADING**age / (1 + gained * (_ONE_JOB_SHARE * sigma) ** 2)
        precision, weighted = precision + share * gained, weighted + share * times_mean
    low, high = RANGES.get(constant, (mean - 4 * sigma, mean + 4 * sigma))
    return min(max(weighted / precision, low), high), max(precision**-0.5, _SURE_SHARE * sigma)


def of_press(
    jobs: Sequence[PastJob], zones: int, constants: Iterable[Constant]
) -> dict[Constant, Guess]:
    """What all units have shown of constants that their common design sets."""
    units = range(max((job.setup.press_units for job in jobs), default=0))
    samples = [each for job in jobs for unit in units for each in samples_of([job], unit, zones)]
    return {constant: pooled(samples, constant) for constant in constants} if samples else {}
