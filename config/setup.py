"""What the control loop needs of a station and a job, merged."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.print_quality import Tolerance, solid_tolerance
from chromaloop.config.aims import Lab
from chromaloop.config.bar import Bar, BarSection, SheetLayout
from chromaloop.config.console_scale import ConsoleScale
from chromaloop.config.inks import INK_NAMES, find_ink
from chromaloop.config.job import (
    DEFAULT_TOLERANCE_DENSITY,
    SIDES,
    SheetSide,
)
from chromaloop.config.job_aims import AimPatches, tint_between, tones_of
from chromaloop.config.station import Ductor, Limits, PressSide
from chromaloop.config.windows import Window, default_window

LEAST_COVERAGE_PCT = 0.5  # for a zone's colour to matter


class UnitSetup(BaseModel):
    model_config = ConfigDict(frozen=True)

    index: int
    """From 0."""
    ink: str
    name: str = Field(default_factory=lambda unit: unit["ink"])
    """What people and commands call the unit. No other unit of the job has it."""
    side: SheetSide = "front"
    partner: int | None = None
    """In a double hit, the index of the other unit that prints this ink on this side."""
    aim_lab: Lab | None = None
    is_signed: bool = False
    """The aim is this ink's colour on an earlier job's OK sheet, as scanned wet."""
    density: float | None = None
    """A fixed target, in the station's density base."""
    density_window: Window = Field(
        default_factory=lambda unit: default_window(
            unit["ink"], Conditions(), None, unit["aim_lab"]
        )
    )
    """Absolute densities."""
    tolerance_density: float = DEFAULT_TOLERANCE_DENSITY
    tolerance_de00: float | None = None
    dry_back_density: float | None = None
    coverage_pct: tuple[float, ...] | None = None
    """For every zone of the press."""

    @property
    def laydown(self) -> str:
        """The ink and how it is printed. What is learnt of one film does not hold for two."""
        return self.ink if self.partner is None else f"{self.ink} as a double hit"

    def answers_to(self, name: str) -> bool:
        """Whether `name` is its ink, its side, its number, or several of them in that order."""
        inks = ("", self.ink, INK_NAMES.get(self.ink, self.ink))
        ways = product(inks, ("", self.side), ("", f"unit {self.index + 1}"))
        return name.casefold().split() in (" ".join(way).casefold().split() or None for way in ways)

    @property
    def deviation_tolerance(self) -> Tolerance:
        """From the aim."""
        return solid_tolerance(self.ink, self.tolerance_de00)

    @property
    def variation_tolerance(self) -> Tolerance:
        """From the OK sheet."""
        return solid_tolerance(self.ink, self.tolerance_de00, variation=True)


def _named(units: tuple[UnitSetup, ...]) -> tuple[UnitSetup, ...]:
    """Tells the units of one ink apart: by side, and on one side by number."""

    def named(unit: UnitSetup) -> UnitSetup:
        sides = [other.side for other in units if other.ink == unit.ink]
        if len(sides) == 1:
            return unit
        side = f" {unit.side}" if len(set(sides)) > 1 else ""
        number = f" unit {unit.index + 1}" if sides.count(unit.side) > 1 else ""
        return unit.model_copy(update={"name": unit.ink + side + number})

    return tuple(map(named, units))


def _default_bar(setup: dict[str, Any]) -> Bar:
    zone_width_mm = setup["zone_width_mm"]
    sheet = SheetLayout(setup["zones"], zone_width_mm, setup["zones"] * zone_width_mm)
    bar = BarSection().lay_out([*dict.fromkeys(unit.ink for unit in setup["units"])], sheet)
    on_sheet = tuple(patch for patch in bar.strips[0] if patch.zone in setup["sheet_zones"])
    return Bar((on_sheet,), bar.patch_mm, bar.gap_mm)


class BackSetup(BaseModel):
    """What the back has of its own in a job that controls both sides."""

    model_config = ConfigDict(frozen=True)

    bar: Bar
    paper_lab: Lab | None = None
    aim_patches: AimPatches = ()


class PressSetup(BaseModel):
    """Self-contained, so that the journal can keep it as JSON."""

    model_config = ConfigDict(frozen=True)

    job_name: str = "Job"
    customer: str | None = None
    job_id: str | None = None
    quantity: int | None = None
    reprint_of: str | None = None
    aim_name: str | None = None
    paper_name: str | None = None
    paper_lab: Lab | None = None
    """The aim's paper."""
    is_paper_corrected: bool = False
    """The aim has been corrected for the paper in use, which `paper_lab` then is."""
    aim_patches: AimPatches = ()
    """The aims of tints, overprints and greys."""
    model: Path | None = None
    conditions: Conditions = Conditions()
    scan_delay_impressions: int = 0
    whole_bar: bool = True
    """A hand-held instrument is to read every solid of every sheet."""
    limits: Limits = Limits()
    ductor: Ductor = Ductor()
    units: Annotated[tuple[UnitSetup, ...], AfterValidator(_named)]
    """Those under control: in use, and on a side that the job names."""
    press_units: int = Field(
        default_factory=lambda setup: max(unit.index for unit in setup["units"]) + 1
    )
    zones: int
    zone_width_mm: float = 32.5
    zone_1_side: PressSide = "operator"
    is_manual: bool = False
    """The press has no link, so its keys and its count are not known."""
    console: ConsoleScale = ConsoleScale()
    sheet_zones: tuple[int, ...] = Field(default_factory=lambda setup: tuple(range(setup["zones"])))
    """From 0."""
    bar: Bar = Field(default_factory=_default_bar)
    is_perfecting: bool = False
    """The job prints both sides, whichever it controls."""
    back: BackSetup | None = None
    """If both sides are controlled. The bar, paper and aim patches above are then the front's."""

    @property
    def sides(self) -> tuple[SheetSide, ...]:
        """Those under control, the front first."""
        return SIDES if self.back else (self.units[0].side,)

    def on(self, side: SheetSide | None) -> "PressSetup":
        """The setup of one side alone. None stands for the only side, or else the front."""
        if not self.back:
            return self
        units = tuple(unit for unit in self.units if unit.side == (side or "front"))
        own = dict(self.back) if side == "back" else {}
        return self.model_copy(update={"units": units, "back": None, **own})

    def with_back(self, back: "PressSetup") -> "PressSetup":
        """The setup of both sides, from this one of the front and that of the back."""
        units = tuple(sorted((*self.units, *back.units), key=lambda unit: unit.index))
        own = BackSetup(bar=back.bar, paper_lab=back.paper_lab, aim_patches=back.aim_patches)
        return self.model_copy(update={"units": _named(units), "back": own})

    def units_called(self, name: str) -> tuple[UnitSetup, ...]:
        """The unit with this name, or else all that answer to it."""
        exact = tuple(unit for unit in self.units if find_ink(name, [unit.name]))
        return exact or tuple(unit for unit in self.units if unit.answers_to(name))

    def aim_lab_of(self, tones: Mapping[str, float]) -> Lab | None:
        """The aim of a patch with these tones by ink, in percent. None if the job gives none."""
        patch = tones_of(tones)
        if not patch:
            return self.paper_lab
        (ink, tone_pct), *others = patch
        solid = next((unit.aim_lab for unit in self.units if unit.ink == ink), None)
        if others:
            return dict(self.aim_patches).get(patch)
        return solid if tone_pct == 100 else tint_between(self.aim_patches, ink, tone_pct, solid)
