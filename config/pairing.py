"""The units, sides and bar that a job has on a press."""

from chromaloop.colorimetry.density import FILTERS
from chromaloop.config.bar import Bar, SheetLayout
from chromaloop.config.inks import find_ink
from chromaloop.config.job import (
    InkSettings,
    Job,
    JobInk,
    SheetSide,
)
from chromaloop.config.job_aims import JobAims
from chromaloop.config.setup import LEAST_COVERAGE_PCT, UnitSetup
from chromaloop.config.station import Station
from chromaloop.config.windows import default_window, for_two_films


class Pairing:
    """One job on one press."""

    def __init__(self, station: Station, job: Job, aims: JobAims) -> None:
        press = station.press
        self.station, self.job = station, job
        self.conditions = station.measurement.conditions
        self.aims, self.aim = aims, aims.aim
        self.inks = job.units or press.inks
        self.full_width_mm = press.zones * press.zone_width_mm
        self.sheet = SheetLayout(
            press.zones, press.zone_width_mm, job.sheet_width_mm or self.full_width_mm
        )
        self.sides: dict[int, SheetSide] = {
            index: "back" if index + 1 in job.back_units else "front"
            for index in range(len(self.inks))
            if index + 1 not in job.unused_units
        }
        self.side: SheetSide = job.one_side or next(iter(self.sides.values()), "front")
        self.scanned = tuple(self._unit(i) for i, side in self.sides.items() if side == self.side)
        self.units = tuple(filter(self._prints, self.scanned))
        self.is_blank = bool(self.scanned) and not self.units

    def bar(self) -> Bar:
        section = self.job.bar or self.station.bar
        return section.lay_out([*dict.fromkeys(unit.ink for unit in self.units)], self.sheet)

    def _prints(self, unit: UnitSetup) -> bool:
        """Whether the plate has enough on it for its colour to be controlled."""
        coverage = unit.coverage_pct
        if coverage is None or len(coverage) != self.sheet.press_zones or not self.sheet.zones:
            return True
        return max(coverage[zone] for zone in self.sheet.zones) >= LEAST_COVERAGE_PCT

    def inks_on_aim(self) -> list[str]:
        """Those that have no colour of their own."""
        own = {unit.ink: self.settings(unit.ink) for unit in self.units}
        return [ink for ink, table in own.items() if not (table.lab or table.standard)]

    def settings(self, ink: str, side: SheetSide | None = None) -> InkSettings:
        tables = self.job.inks.get(find_ink(ink, self.job.inks) or ink, JobInk())
        return tables.on(side or self.side)

    def hits(self, index: int) -> list[int]:
        """The units that print this one's ink on its side, itself among them."""
        own = self.inks[index], self.sides[index]
        return [other for other, side in self.sides.items() if (self.inks[other], side) == own]

    def _unit(self, index: int) -> UnitSetup:
        ink = self.inks[index]
        own = self.settings(ink)
        solids = self.aim.solids if self.aim else {}
        own_lab = own.lab or self.aims.solid(ink)
        lab = own_lab or solids.get(ink)
        window = default_window(ink, self.conditions, self.aim, own_lab if ink in FILTERS else lab)
        partner = next((other for other in self.hits(index) if other != index), None)
        return UnitSetup(
            index=index,
            ink=ink,
            side=self.side,
            partner=partner,
            aim_lab=lab,
            density=own.density,
            density_window=own.density_window
            or (window if partner is None else for_two_films(window)),
            tolerance_density=own.tolerance_density,
            tolerance_de00=own.tolerance_de00 or self.job.tolerance_de00,
            dry_back_density=own.dry_back_density,
            coverage_pct=own.coverage_pct,
        )
