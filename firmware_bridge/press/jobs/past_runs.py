"""What the journal remembers of earlier runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from chromaloop.config.job import SheetSide
from chromaloop.config.setup import PressSetup
from chromaloop.firmware_bridge.press.records import (
    Adjustments,
    Decision,
    Locks,
    Seen,
    Started,
)
from chromaloop.firmware_bridge.station.journal.entries import END, Journal
from chromaloop.firmware_bridge.station.journal.runs import newest_runs

_MOST_SCANS = 2000
_MOST_RUNS = 200
_SHEETS_TO_SHOW = 30


@dataclass(frozen=True)
class LastRun:
    start: Started
    locks: Locks
    adjustments: Adjustments
    first: int = 0  # its entry's number
    end: int = END  # and the next run's


def past_runs(journal: Journal) -> Iterator[LastRun]:
    """The earlier runs, newest first, each as it ended."""
    return (_ended(journal, *run) for run in runs(journal) if not run[0].trial)


def runs_of_job(journal: Journal, name: str) -> Iterator[LastRun]:
    """The earlier runs of one job, newest first. Other jobs' are not read."""
    for first, end in reversed(journal.spans(Started, name)):
        if (start := journal.numbered(Started, first)) and not start.record.trial:
            yield _ended(journal, start.record, first, end)


def _ended(journal: Journal, start: Started, first: int, end: int) -> LastRun:
    final = journal.newest(Decision, after=first, before=end)
    last = final.record if final else start
    return LastRun(start, last.locks, last.adjustments, first, end)


def scanned_sheet(
    journal: Journal, job: str, number: int, side: SheetSide | None = None
) -> tuple[PressSetup, Decision] | None:
    """What was made of a job's scan that counted. Counters are reset, so the newest is meant."""
    for run in runs_of_job(journal, job):
        for entry in journal.entries(
            "decision", after=run.first, before=run.end, newest_first=True
        ):
            if f'"impression":{number},' in entry.body:  # far quicker than reading it
                decision = journal.read(entry, Decision)
                if not (decision and decision.inks and decision.impression == number):
                    continue
                if side is None or decision.side in (None, side):
                    return run.start.setup, decision
    return None


def job_name(start: Started) -> str | None:
    return None if start.trial else start.setup.job_name


def learnt_dry_back(journal: Journal, setup: PressSetup) -> dict[str, float]:
    """The dry-back of the latest jobs on this paper, for units that the job gives none for."""
    wanted = {unit.name: unit for unit in setup.units if unit.dry_back_density is None}
    found: dict[str, float] = {}
    for run in islice(past_runs(journal), _MOST_RUNS if setup.paper_name else 0):
        own = run.start.setup
        if (own.paper_name, own.conditions) == (setup.paper_name, setup.conditions):
            losses = run.adjustments.dry_back
            for name, unit in wanted.items():
                alike = (u for u in own.units if u.laydown == unit.laydown and u.name in losses)
                if old := max(alike, key=lambda old: old.side == unit.side, default=None):
                    found.setdefault(name, losses[old.name])
        if wanted.keys() <= found.keys():
            break
    return found


def first_new_sheet(journal: Journal, count_now: int) -> int:
    """A new run knows nothing of the last one's moves, so it must wait until they show."""
    sheets: dict[SheetSide | None, int] = {}  # by side; None speaks for the whole press
    for number, _, decision in islice(journal.records(Decision, newest_first=True), _MOST_SCANS):
        if (decision.inks or decision.outcome == "sent") and (
            look := journal.newest(Seen, before=number)
        ):
            count = look.record.status.impression
            if count > count_now:  # the counter has been reset
                break
            is_sent, scanned = decision.outcome == "sent", decision.impression or 0
            sheets.setdefault(decision.side, count + _SHEETS_TO_SHOW if is_sent else scanned + 1)
            if decision.side is None or len(sheets) > 1:
                break
    return max(sheets.values(), default=0)


def runs(journal: Journal) -> Iterator[tuple[Started, int, int]]:
    """The runs, newest first, each with the entry numbers that its records lie between."""
    return ((run.start, run.first, run.end) for run in newest_runs(journal, Started))
