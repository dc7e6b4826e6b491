"""A press job's measured sheets, whether they come from a journal or from files."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from math import nan
from typing import NamedTuple

from chromaloop.config.job import SheetSide
from chromaloop.config.setup import PressSetup
from chromaloop.firmware_bridge.press.records import InkReport
from chromaloop.firmware_bridge.press.scans.bar_colours import BarColours

Solid = tuple[float, ...]  # mean L, a, b and density, or NaN


class CountedSheet(NamedTuple):
    at: str
    impression: int
    is_sheet_known: bool  # if not, `impression` only numbers the scans
    in_colour: bool
    solids: list[Solid]  # by ink


@dataclass(frozen=True, eq=False, kw_only=True)
class MeasuredJob:
    """All that a report's figures need."""

    setup: PressSetup  # of one side, with one unit for each ink
    side: SheetSide | None = None  # to be named, in a job that has two
    sheets: list[CountedSheet]
    ok_sheet: int | None = None  # this and the next two are places in `sheets`
    worst_sheet: int | None = None  # of several that are graded one by one
    production_from: int = 0  # the first after the OK sheet, else the first in colour, else 0
    reference: BarColours  # of the OK sheet, else of the worst, else of the last
    reference_inks: list[InkReport]  # what the controller said of that sheet
    sample: list[BarColours]  # of production

    @property
    def reference_at(self) -> int:
        """The place in `sheets` of the one that `reference` shows."""
        return next(at for at in (self.ok_sheet, self.worst_sheet, -1) if at is not None)

    @property
    def reference_name(self) -> str:
        if self.ok_sheet is not None:
            return "OK sheet"
        return "last sheet" if self.worst_sheet is None else "worst sheet"


def one_unit_per_ink(setup: PressSetup) -> PressSetup:
    """A double hit prints one colour, for which its first unit stands."""
    inks = [unit.ink for unit in setup.units]
    units = tuple(unit for at, unit in enumerate(setup.units) if inks.index(unit.ink) == at)
    return setup.model_copy(update={"units": units})


def mean_solids(inks: Sequence[InkReport], setup: PressSetup) -> list[Solid]:
    """Gives one for each ink of one side's setup."""
    told = {ink.unit: (*(ink.lab or (nan,) * 3), _mean_density(ink)) for ink in inks}
    first = {unit.ink: unit.index for unit in reversed(setup.units)}
    return [told.get(index, (nan,) * 4) for index in sorted(first.values())]


def _mean_density(ink: InkReport) -> float:
    known = [each for each in compress(ink.density, ink.counted) if each is not None]
    return sum(known) / len(known) if known else nan
