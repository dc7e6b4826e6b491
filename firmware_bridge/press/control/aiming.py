"""From the job's targets to the operator's: nudges, the OK sheet, and dry-back."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.job import MOST_DRY_BACK_DENSITY, SheetSide
from chromaloop.config.setup import PressSetup, UnitSetup
from chromaloop.firmware_bridge.press.control.targets import WORTH_TELLING_DENSITY, Target
from chromaloop.firmware_bridge.press.records import Adjustments, InkReport, OkSheet
from chromaloop.firmware_bridge.press.scans.patches import UnusableScanError
from chromaloop.firmware_bridge.press.scans.sheet import counted_zones

WET_SHEETS = 2000  # scans that are remembered, to be measured again when dry
_LEAST_DRY_BACK_DENSITY = -0.03  # a polarised reading loses nothing, give or take its noise


class Aiming:
    def __init__(self, setup: PressSetup, adjustments: Adjustments) -> None:
        self.adjustments = adjustments
        self._units = {unit.index: unit for unit in setup.units}
        self._counted = {unit.index: counted_zones(unit, setup) for unit in setup.units}
        self._wet: dict[SheetSide | None, dict[int, dict[int, Floats]]] = {}  # by side and sheet

    def ok_sheet(self, side: SheetSide | None = None) -> int | None:
        """The number of this side's OK sheet, or else the highest of any side."""
        if not (ok_sheet := self.adjustments.ok_sheet):
            return None
        units = self._units_on(side) & ok_sheet.density.keys()
        return max((ok_sheet.numbers.get(unit, ok_sheet.number) for unit in units), default=None)

    def _units_on(self, side: SheetSide | None) -> set[int]:
        return {index for index, unit in self._units.items() if side in (None, unit.side)}

    def applied(self, targets: dict[int, Target]) -> dict[int, Target]:
        return {index: self._apply(self._units[index], each) for index, each in targets.items()}

    def _apply(self, unit: UnitSetup, target: Target) -> Target:
        ok_sheet, nudge = self.adjustments.ok_sheet, self.adjustments.nudges.get(unit.index, 0.0)
        dry_back = self.adjustments.dry_back.get(unit.name, unit.dry_back_density or 0.0)
        # A signed colour was measured wet, so it has the allowance in it.
        dry_back = 0.0 if unit.is_signed else dry_back
        target = replace(target, nudge=nudge, dry_back=dry_back)
        if ok_sheet and unit.index in ok_sheet.density:
            # It was scanned wet, and it stands whatever the aim says.
            zones = np.array(ok_sheet.density[unit.index]) + nudge
            mean = float(zones[self._counted[unit.index]].mean())
            # An OK sheet of format 1 kept no colour, so only its densities are compared.
            target.ok_lab = ok_sheet.lab.get(unit.index, target.lab)
            return replace(
                target, density=mean, zone_density=zones, error_bound=0.0, unaimed=None, notes=[]
            )
        if target.density is None:
            return target
        low, high = min(target.window[0], target.density), max(target.window[1], target.density)
        dry, notes = target.density, target.notes
        if passing := target.passing:
            # The report judges the sheet as it was scanned, which is wet.
            less = min(max(dry_back - passing.room_above, 0.0), passing.room_below)
            dry -= less
            if less > WORTH_TELLING_DENSITY:
                notes = [*notes, f"The target is {less:.2f} D lower for the wet sheet's dEab."]
        return replace(target, density=min(max(dry + nudge, low), high) + dry_back, notes=notes)

    def nudge(self, unit: int, total: float) -> None:
        self._change(nudges=self.adjustments.nudges | {unit: total})

    def mark_ok(self, side: SheetSide | None, number: int, inks: list[InkReport]) -> None:
        """The sheet shows the nudges so far. Zones with no reading go as their neighbours."""
        filled = {}
        for ink in inks:
            by_zone = np.array(ink.steady_density or ink.density, float)
            zones, read = np.arange(len(by_zone)), np.isfinite(by_zone)
            filled[ink.unit] = np.interp(zones, zones[read], by_zone[read]).round(4).tolist()
        self.clear_ok(side)
        other = self.adjustments.ok_sheet or OkSheet(number=number, density={}, scanned={})
        ok_sheet = OkSheet(
            number=number,
            numbers={unit: other.numbers.get(unit, other.number) for unit in other.density},
            density=other.density | filled,
            scanned=other.scanned | {ink.unit: ink.density for ink in inks},
            lab=other.lab | {ink.unit: ink.lab for ink in inks if ink.lab},
        )
        self._change(ok_sheet=ok_sheet)

    def lock_sweeps(self, units: Iterable[int]) -> None:
        self._change(locked_sweeps=tuple(sorted(units)))

    def note_in_colour(self, units: Iterable[int]) -> None:
        if (once := tuple(sorted(set(units)))) != self.adjustments.in_colour_once:
            self._change(in_colour_once=once)

    def clear_ok(self, side: SheetSide | None) -> None:
        """Drops a side's OK sheet and its nudges."""
        was, others = self.adjustments, self._units.keys() - self._units_on(side)
        nudges = {unit: nudge for unit, nudge in was.nudges.items() if unit in others}
        self._change(ok_sheet=was.ok_sheet and was.ok_sheet.only(others), nudges=nudges)

    def remember_wet(
        self, side: SheetSide | None, number: int, measured: dict[int, Floats]
    ) -> None:
        wet = self._wet.setdefault(side, {})
        wet.pop(number, None)  # the press's count may have been reset
        wet[number] = measured
        if len(wet) > WET_SHEETS:
            del wet[next(iter(wet))]

    def wet(self, side: SheetSide | None, number: int | None) -> dict[int, Floats] | None:
        if number is None:
            return None
        if (ok_sheet := self.adjustments.ok_sheet) and self.ok_sheet(side) == number:
            units = self._units_on(side) & ok_sheet.scanned.keys()
            return {index: np.array(ok_sheet.scanned[index], float) for index in units}
        return self._wet.get(side, {}).get(number)

    def learn_dry_back(self, wet: dict[int, Floats], dry: dict[int, Floats]) -> dict[str, float]:
        learnt = {}
        for index in sorted(wet.keys() & dry.keys()):
            ink, lost = self._units[index].name, (wet[index] - dry[index])[self._counted[index]]
            if np.isnan(lost).all():
                continue
            loss = float(np.nanmedian(lost))
            if not _LEAST_DRY_BACK_DENSITY <= loss <= MOST_DRY_BACK_DENSITY:
                raise UnusableScanError(
                    f"{ink} has changed by {-loss:+.2f} D, which drying does not explain. "
                    "Check that it is the same sheet."
                )
            learnt[ink] = round(max(loss, 0.0), 3)
        if not learnt:
            raise UnusableScanError("It shows none of the wet scan's solids. Scan the same ones.")
        self._change(dry_back=self.adjustments.dry_back | learnt)
        return learnt

    def _change(self, **fields: object) -> None:
        self.adjustments = self.adjustments.model_copy(update=fields)
