"""What make-ready and production are. A job's report and its tallies both follow these rules."""

from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import pairwise
from typing import NamedTuple

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.config.aims import Lab
from chromaloop.config.job import SheetSide
from chromaloop.config.setup import PressSetup
from chromaloop.firmware_bridge.press.records import Command, Decision
from chromaloop.firmware_bridge.station.journal.entries import Span

_NOT_COUNTED = ("ignored", "noted", "refused")


class Basis(NamedTuple):
    """What two runs must share for their sheets of one side to be compared."""

    side: SheetSide
    inks: tuple[tuple[str, Lab | None], ...]
    aim_name: str | None
    conditions: Conditions

    @classmethod
    def of(cls, setup: PressSetup, side: SheetSide) -> "Basis":
        own = setup.on(side)
        inks = tuple((unit.ink, unit.aim_lab) for unit in own.units)
        return cls(side, inks, own.aim_name, own.conditions)


def orders(job_ids: Sequence[str | None]) -> Iterator[str | None]:
    """Tells the orders apart that used one job name. A run with no ID goes with the one before."""
    order = next(filter(None, job_ids), None)
    for job_id in job_ids:
        yield (order := job_id or order)


def concerns(side: SheetSide, decision: Decision, command: Command | None) -> bool:
    """A command or note that names no side concerns both."""
    return (decision.side or (command and command.side)) in (None, side)


def counts(decision: Decision) -> bool:
    """Whether a decision, which answers no command, is on a scan that counted."""
    return bool(decision.inks) and decision.outcome not in _NOT_COUNTED


def is_in_colour(decision: Decision, units: Set[int]) -> bool:
    inks = [ink for ink in decision.inks if ink.unit in units]
    return bool(inks) and all(ink.in_colour and not ink.locked_out for ink in inks)


def marked_scan(sheets: Sequence[int], ok_sheet: int | None) -> int | None:
    """The place of the newest scan of that sheet, since the press's counter may have been reset."""
    return next((at for at in reversed(range(len(sheets))) if sheets[at] == ok_sheet), None)


def production_from(first_in_colour: int | None, ok_sheet: int | None) -> int:
    """The place of the first scan after the OK sheet, else of the first in colour, else 0."""
    return (first_in_colour or 0) if ok_sheet is None else ok_sheet + 1


def sheets_to(sheet: int, runs: Iterable[tuple[Span, Iterable[int]]]) -> int:
    """Sheets from a job's start to this one, given the press's counts in each run until its scan.

    Other jobs in between do not count, nor does a reset of the counter.
    """
    stretches: list[list[int]] = []
    end = None
    for span, seen in runs:
        if span.first != end:
            stretches.append([])
        stretches[-1] += seen
        end = span.end
    total = sum(max(now - before, 0) for seen in stretches for before, now in pairwise(seen))
    return max(total - (stretches[-1] or [0])[-1] + sheet, 0)
