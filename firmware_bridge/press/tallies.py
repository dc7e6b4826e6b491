"""Tallies a press's run, and adds runs up to jobs with the figures that their reports give."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import Field

from chromaloop.config.job import SheetSide
from chromaloop.firmware_bridge.press import make_ready
from chromaloop.firmware_bridge.press.make_ready import Basis
from chromaloop.firmware_bridge.press.records import (
    Command,
    Decision,
    Fault,
    Scanned,
    Seen,
    Started,
)
from chromaloop.firmware_bridge.station.journal.entries import Journal
from chromaloop.firmware_bridge.station.journal.recorder import Record
from chromaloop.firmware_bridge.station.journal.runs import Run
from chromaloop.firmware_bridge.station.journal.tallies import (
    JobFigures,
    Pause,
    Tallies,
    Tally,
    seconds,
    where_and_when,
)

_OVERRIDES = ("hold", "reject", "lock", "nudge")


class SideTally(Record):
    basis: Basis
    # Of each scan that counted.
    sheets: list[int] = Field(default_factory=list)
    scanned_s: list[int] = Field(default_factory=list)
    in_colour: list[bool] = Field(default_factory=list)
    # The press's counts until the first scan in colour, and each OK sheet with the scans before it.
    counts_to_colour: list[int] = Field(default_factory=list)
    ok_sheets: list[tuple[int | None, int]] = Field(default_factory=list)


class PressTally(Tally):
    paper: str | None = None
    reprint_of: str | None = None
    is_manual: bool = False
    is_simulated: bool = False
    counts: list[int]  # of the press: the first, the last, and those on each side of a reset
    sides: list[SideTally]


def _tally(journal: Journal, run: Run[Started], pause: Pause) -> PressTally | None:
    if run.start.trial:
        return None
    setup = run.start.setup
    sides = {side: SideTally(basis=Basis.of(setup, side)) for side in setup.sides}
    units = {side: {unit.index for unit in setup.on(side).units} for side in sides}
    counts: list[int] = []
    overrides_s, alarms_s = [], []
    before: Started | Decision = run.start
    events: dict[int, Record] = {}
    records = Seen, Command, Fault, Decision
    for number, at, record in journal.records(*records, after=run.first, before=run.end):
        pause()
        if isinstance(record, Seen):
            _add_count(counts, record.status.impression)
        if not isinstance(record, Decision):
            events = {number + 1: record}  # a decision directly follows its cause
            continue
        cause = events.get(number)
        if is_override(cause, record, before):
            overrides_s.append(seconds(at))
        if _is_alarm(cause, record, before):
            alarms_s.append(seconds(at))
        before, command = record, cause if isinstance(cause, Command) else None
        for side, own in sides.items():
            if not make_ready.concerns(side, record, command) or record.outcome == "refused":
                continue
            if command and command.action in ("ok_sheet", "clear_ok_sheet"):
                sheet = record.impression if command.action == "ok_sheet" else None
                own.ok_sheets.append((sheet, len(own.sheets)))
            elif not command and make_ready.counts(record):
                own.sheets.append(record.impression or 0)
                own.scanned_s.append(seconds(at))
                own.in_colour.append(make_ready.is_in_colour(record, units[side]))
                if own.in_colour[-1] and not own.counts_to_colour:
                    own.counts_to_colour.extend(counts)
    scan = journal.newest(Scanned, after=run.first, before=run.end)
    return PressTally(
        **where_and_when(journal, run),
        job=setup.job_name,
        job_id=setup.job_id,
        customer=setup.customer,
        overrides_s=overrides_s,
        alarms_s=alarms_s,
        paper=setup.paper_name,
        reprint_of=setup.reprint_of,
        is_manual=setup.is_manual,
        is_simulated=bool(scan and scan.record.is_simulated),
        counts=counts,
        sides=list(sides.values()),
    )


def _add_count(counts: list[int], count: int) -> None:
    """A count that lies on a rise tells nothing, and is dropped."""
    if len(counts) > 1 and counts[-2] <= counts[-1] <= count:
        counts.pop()
    counts.append(count)


def is_override(cause: Record | None, decision: Decision, before: Started | Decision) -> bool:
    """An operator's hold, rejection, lock or nudge, or a control taken over at the console."""
    if isinstance(cause, Command):
        return cause.action in _OVERRIDES and decision.outcome != "refused"
    is_news = isinstance(cause, Seen) and decision.outcome == "noted"
    return is_news and not _locked(decision) <= _locked(before)


def _locked(record: Started | Decision) -> set[tuple[int, int | None]]:
    keys = {(unit, zone) for unit, zones in record.locks.items() for zone in zones}
    return {*keys, *((unit, None) for unit in record.adjustments.locked_sweeps)}


def _is_alarm(cause: Record | None, decision: Decision, before: Started | Decision) -> bool:
    """A fault, or a hold that no operator asked for."""
    if isinstance(cause, Fault):
        return cause.latch or not (cause.is_notice or cause.unsent)
    if isinstance(cause, Command) or decision.outcome != "held":
        return False
    is_new_latch = bool(decision.latched) and not before.latched
    return isinstance(cause, Seen) or decision.ink_lost or is_new_latch


class _Side(NamedTuple):
    """One side of a job, over all its runs."""

    name: SheetSide
    runs: list[PressTally]
    scanned_s: list[int]
    production_s: list[int]
    in_colour: list[bool]  # of production
    scans_to_colour: int | None
    sheets_to_colour: int | None


def _side(name: SheetSide, parts: Sequence[tuple[PressTally, SideTally]]) -> _Side:
    sheets: list[int] = []
    scanned_s: list[int] = []
    in_colour: list[bool] = []
    ok_sheet = first = to_colour = None
    runs = [run for run, _ in parts]
    for at, (run, own) in enumerate(parts):
        if own.ok_sheets:
            sheet, scans = own.ok_sheets[-1]
            ok_sheet = make_ready.marked_scan(sheets + own.sheets[:scans], sheet)
        if first is None and True in own.in_colour:
            place = own.in_colour.index(True)
            counts = [(each.span, each.counts) for each in runs[:at]]
            counts.append((run.span, own.counts_to_colour))
            first, to_colour = len(sheets) + place, make_ready.sheets_to(own.sheets[place], counts)
        sheets += own.sheets
        scanned_s += own.scanned_s
        in_colour += own.in_colour
    start = make_ready.production_from(first, ok_sheet)
    return _Side(
        name,
        runs,
        scanned_s,
        scanned_s[start:],
        in_colour[start:],
        None if first is None else first + 1,
        None if any(run.is_manual for run in runs) else to_colour,
    )


def _figures(runs: Sequence[PressTally]) -> Iterator[JobFigures]:
    by_order: dict[str | None, list[PressTally]] = {}
    for order, run in zip(make_ready.orders([run.job_id for run in runs]), runs, strict=True):
        by_order.setdefault(order, []).append(run)
    for own in by_order.values():
        yield from _passes(own)


def _passes(runs: list[PressTally]) -> Iterator[JobFigures]:
    """Sides that were printed together are one job. Each other side, aim or set of inks is one."""
    by_basis: dict[Basis, list[tuple[PressTally, SideTally]]] = {}
    for run in runs:
        for own in run.sides:
            by_basis.setdefault(own.basis, []).append((run, own))
    together: dict[int, list[_Side]] = {}
    for basis, parts in by_basis.items():
        together.setdefault(parts[-1][0].span.first, []).append(_side(basis.side, parts))
    passes = [together[last] for last in sorted(together)]
    passes = [sides for sides in passes if any(side.scanned_s for side in sides)] or passes[-1:]
    # Each run counts once. One that was set up otherwise and never scanned goes with the last.
    owner = {run.span: at for at, sides in enumerate(passes) for s in sides for run in s.runs}
    for at, sides in enumerate(passes):
        yield _job([run for run in runs if owner.get(run.span, len(passes) - 1) == at], sides)


def _job(runs: list[PressTally], sides: list[_Side]) -> JobFigures:
    """A sheet is in colour once all its sides are."""

    def slowest(figures: list[int | None]) -> int | None:
        return None if None in figures else max(filter(None, figures), default=0)

    return JobFigures(
        runs,
        began_s=min((s.scanned_s[0] for s in sides if s.scanned_s), default=runs[0].began_s),
        measured=sum(len(side.scanned_s) for side in sides),
        judged_s=[at for side in sides for at in side.production_s],
        passes=[each for side in sides for each in side.in_colour],
        paper=runs[-1].paper,
        reprint_of=runs[-1].reprint_of,
        sides=[side.name for side in sides],
        is_manual=any(run.is_manual for run in runs),
        is_simulated=any(run.is_simulated for run in runs),
        scans_to_colour=slowest([side.scans_to_colour for side in sides]),
        sheets_to_colour=slowest([side.sheets_to_colour for side in sides]),
    )


TALLIES = Tallies(Started, PressTally, _tally, _figures)
