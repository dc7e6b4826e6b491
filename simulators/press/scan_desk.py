"""The desk at the delivery, where pulled sheets are scanned and then kept to dry."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from chromaloop.config.job import SheetSide
from chromaloop.config.setup import PressSetup
from chromaloop.simulators.press.inks import Ink
from chromaloop.simulators.press.machine import Sheet
from chromaloop.simulators.press.scanner import PAPER, Patch, Scanner, colour_bar, fits_cmyk

_KEPT_SHEETS = 2000
_DRY_SURFACE = 0.004  # a dry film is rougher, so more of its gloss reaches the instrument


class ScanDesk:
    """Scans one job's sheets into a folder. `inks` are those of the job's units, in their order."""

    def __init__(self, setup: PressSetup, inks: Sequence[Ink], folder: Path, seed: int) -> None:
        self._folder, self._kept = folder, dict[int, Sheet]()
        loaded = {unit.index: ink for unit, ink in zip(setup.units, inks, strict=True)}
        self._sides = [
            _Side(setup.on(side), loaded, seed + 1000 * place, side if setup.back else None)
            for place, side in enumerate(setup.sides)
        ]
        self.ok_sheets: Collection[int | None] = ()  # are kept however old they are

    def scan(self, sheet: Sheet, prefix: str) -> None:
        """Scans each side that the job controls."""
        self._kept[sheet.impression] = Sheet(sheet.impression, sheet.film_um.copy())
        if len(self._kept) > _KEPT_SHEETS + len(self._sides):
            del self._kept[next(number for number in self._kept if number not in self.ok_sheets)]
        for side in self._sides:
            side.drop(side.wet, self._folder, sheet, prefix)

    def scan_dry(self, impression: int, prefix: str, side: SheetSide | None = None) -> bool:
        """Scans one side of an earlier sheet again, dried. False if that sheet is not here."""
        if sheet := self._kept.get(impression):
            up = next((each for each in self._sides if each.name == side), self._sides[0])
            up.drop(up.dry, self._folder, sheet, f"{prefix}dry_")
        return sheet is not None


class _Side:
    """One side's units and bar. Its scans state its `name`, if it has one."""

    def __init__(
        self, setup: PressSetup, loaded: Mapping[int, Ink], seed: int, name: SheetSide | None
    ) -> None:
        self.name, self._bar = name, _bar(setup)
        self._units = [unit.index for unit in setup.units]
        inks = [loaded[unit] for unit in self._units]
        self.wet = Scanner(inks, seed=seed, side=name)
        self.dry = Scanner([_dried(ink) for ink in inks], seed=seed + 1, side=name)

    def drop(self, scanner: Scanner, folder: Path, sheet: Sheet, prefix: str) -> None:
        own = Sheet(sheet.impression, sheet.film_um[self._units])
        scanner.drop(folder, own, self._bar, f"{prefix}{self.name}_" if self.name else prefix)


def _dried(ink: Ink) -> Ink:
    return replace(ink, optics=replace(ink.optics, surface=ink.optics.surface + _DRY_SURFACE))


def _bar(setup: PressSetup) -> list[Patch]:
    """The full bar or, if a scan cannot name its patches, the bar that the station expects."""
    full = colour_bar([unit.ink for unit in setup.units], setup.zones, full=True)
    if fits_cmyk(full):
        return [patch for patch in full if patch[1] in setup.sheet_zones]
    patches = (patch for strip in setup.bar.strips for patch in strip)
    return [
        (patch.ink or patch.tints_pct or PAPER, patch.zone or setup.sheet_zones[0])
        for patch in patches
    ]
