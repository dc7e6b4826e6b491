"""Finds the jobs that have ended in the journal, with the figures that `summary` gives them."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from typing import NamedTuple

from chromaloop.config.errors import InputError
from chromaloop.config.saving import save_bytes
from chromaloop.firmware_bridge.station.journal.entries import Journal
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.tallies import JobFigures
from chromaloop.firmware_bridge.station.machine import Machine
from chromaloop.workflows.summary.stations import PastJob
from chromaloop.workflows.summary.tables import Row, job_row, plain

_MARK_FILE = "published-run"
_MOST_RUNS = 100


class _Run(NamedTuple):
    first: int
    job: str
    job_id: object

    def is_ended_by(self, later: "_Run") -> bool:
        return later.job != self.job or later.job_id not in (None, self.job_id or later.job_id)


class JobEnds:
    """A file marks the last run that the broker knows of, so that a restart loses no job's end."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._mark_file = machine, machine.station.data_dir / _MARK_FILE
        self._mark: int | None = None  # the number of that run's first entry
        with suppress(OSError, ValueError):
            self._mark = int(self._mark_file.read_bytes())
        self._saved = self._mark
        self.is_waiting = False  # for the station to tally a run, or for the journal

    def take(self) -> Iterator[JobFigures]:
        """Yields those that are new since the last call, oldest first."""
        self.is_waiting = True
        with suppress(InputError), open_journal(self._machine.station.data_dir) as journal:
            journal.freeze()
            yield from self._take(journal)

    def fields(self, job: JobFigures) -> Row:
        """The job's row in `summary`, less the day and shift, which only that command is given."""
        past = PastJob(self._machine.station.name, self._machine.kind, job.is_simulated, False, job)
        row = plain(job_row(past, "", ""))
        return {key: value for key, value in row.items() if key not in ("day", "shift")}

    def save(self) -> None:
        """Call it when the broker has all that were taken."""
        if (mark := self._mark) != self._saved:
            self._saved = mark
            with suppress(InputError):  # on a full disk, they are published again
                save_bytes(self._mark_file, str(mark).encode())

    def _take(self, journal: Journal) -> Iterator[JobFigures]:
        runs = self._untold_runs(journal)
        ends = [run for run, later in pairwise(runs) if run.is_ended_by(later)]
        tallies, tallied = self._machine.tallies(), journal.tallied()
        for end in ends:
            # To tally it here would take the processor from the loop, just as a job starts.
            if end.first not in tallied:
                return
            own = [each for each in tallies.read(journal, end.job) if each.span.first <= end.first]
            for job in tallies.jobs(own):
                if job.runs[-1].span.first > (self._mark or 0):
                    yield job
            self._mark = end.first
        self.is_waiting = False

    def _untold_runs(self, journal: Journal) -> list[_Run]:
        """Oldest first. With no mark, or that of another journal, they are the last two."""
        runs: list[_Run] = []
        for first, job, _ in islice(self._machine.past_jobs(journal), _MOST_RUNS):
            if self._mark is not None and first <= self._mark:
                if runs:
                    break
                self._mark = None
            runs.insert(0, _Run(first, str(job.get("name")), job.get("job_id")))
            if self._mark is None and len(runs) == 2:
                break
        if self._mark is None:
            self._mark = runs[0].first - 1 if runs else 0
        return runs
