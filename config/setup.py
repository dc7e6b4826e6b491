"""A station and a job, checked against each other and merged into what the control loop needs."""

from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.density import FILTERS
from chromaloop.colorimetry.print_quality import Tolerance, solid_tolerance
from chromaloop.config.aims import Lab, built_in_aim
from chromaloop.config.bar import MAX_PATCHES, PAPER, Bar, BarSection, SheetLayout
from chromaloop.config.console_scale import ConsoleScale
from chromaloop.config.errors import InputError
from chromaloop.config.inks import INK_NAMES, PROCESS_INKS, find_ink
from chromaloop.config.job import (
    DEFAULT_TOLERANCE_DENSITY,
    SIDES,
    InkSettings,
    Job,
    JobInk,
    SheetSide,
)
from chromaloop.config.job_aims import AimPatches, JobAims, tint_between, tones_of
from chromaloop.config.mistakes import did_you_mean, input_error, shown, spell_key
from chromaloop.config.schema import Mistake
from chromaloop.config.station import Ductor, Limits, PressSide, Station
from chromaloop.config.windows import Window, default_window, for_two_films

LEAST_COVERAGE_PCT = 0.5  # for a zone's colour to matter
# Newsprint, the darkest stock, reads about this.
_MAX_PAPER_DENSITY = 0.25
# No press takes a sheet this much narrower than itself, but a width in cm or inches looks so.
_MIN_SHEET_SHARE = 1 / 8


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


def resolve(station: Station, job: Job, aims: JobAims | None = None) -> PressSetup:
    """`aims` holds what the job's files say. Only a job that names no such file may go without."""
    if job.side == "both":
        front, back = (resolve(station, each, aims) for each in job.by_side())
        return front.with_back(back)
    pairing = _Pairing(station, job, aims or _built_in_aims(station, job))
    if mistakes := list(pairing.mistakes()):
        raise input_error(job.path, mistakes)
    whole_bar, aim, bar = station.measurement.whole_bar, pairing.aim, pairing.bar()
    on_bar = (patch.tints_pct for strip in bar.strips for patch in strip)
    return PressSetup(
        job_name=job.name,
        customer=job.customer,
        job_id=job.job_id,
        quantity=job.quantity,
        aim_name=aim.name if aim else None,
        paper_name=job.paper,
        paper_lab=aim.paper if aim else None,
        is_paper_corrected=job.correct_for_paper is not None,
        aim_patches=pairing.aims.patches(pairing.inks_on_aim(), on_bar),
        model=job.model,
        conditions=pairing.conditions,
        scan_delay_impressions=station.measurement.scan_delay_impressions,
        whole_bar=not station.press.is_manual if whole_bar is None else whole_bar,
        limits=station.limits,
        ductor=station.press.ductor,
        units=pairing.units,
        press_units=len(station.press.inks),
        zones=station.press.zones,
        zone_width_mm=station.press.zone_width_mm,
        zone_1_side=station.press.zone_1_side,
        is_manual=station.press.is_manual,
        console=station.press.console,
        sheet_zones=pairing.sheet.zones,
        bar=bar,
        is_perfecting=len(set(pairing.sides.values())) > 1,
    )


def scanned_units(station: Station, job: Job) -> tuple[UnitSetup, ...]:
    """The units in use on the controlled sides, even with a blank plate. It checks nothing."""
    return tuple(u for each in job.by_side() for u in _Pairing(station, each, JobAims()).scanned)


def scanned_settings(station: Station, job: Job) -> dict[str, InkSettings]:
    """The job's table for each ink under control, of a job that controls one side."""
    pairing = _Pairing(station, job, JobAims())
    return {unit.ink: pairing.settings(unit.ink) for unit in pairing.units}


def _built_in_aims(station: Station, job: Job) -> JobAims:
    standards = (own.standard for own in scanned_settings(station, job).values())
    if isinstance(job.aim, Path) or job.correct_for_paper or any(standards):
        raise InputError(f"{job.path}: its aims have not been read. Call resolve_job.")
    try:
        return JobAims(job.aim and built_in_aim(job.aim, station.measurement.conditions))
    except ValueError as error:
        raise input_error(job.path, [Mistake(("aim",), str(error))]) from None


class _Pairing:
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

    def _hits(self, index: int) -> list[int]:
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
        partner = next((other for other in self._hits(index) if other != index), None)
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

    def mistakes(self) -> Iterator[Mistake]:
        layout = [*self._unit_mistakes(), *self._sheet_mistakes()]
        if self.job.bar:
            found = self.job.bar.mistakes(self.inks, self.sheet.press_zones)
            layout += [Mistake(("bar", *place), text) for place, text in found]
        yield from layout or self._patch_mistakes()
        yield from self._aim_mistakes()
        yield from self._ink_table_mistakes()
        for unit in {unit.ink: unit for unit in self.units}.values():
            yield from self._target_mistakes(unit)

    def _unit_mistakes(self) -> Iterator[Mistake]:
        job, count = self.job, len(self.station.press.inks)
        if len(self.inks) != count:
            yield Mistake(
                ("units",),
                f"this names {len(self.inks)} inks, but the press has {count} units. Name an ink "
                "for every unit, and list the idle ones in unused_units.",
            )
        for key, numbers in (("unused_units", job.unused_units), ("back_units", job.back_units)):
            if max(numbers, default=0) > count:
                yield Mistake(
                    (key,), f"the press has no unit {max(numbers)}. Use numbers from 1 to {count}."
                )
        if not self.sides:
            yield Mistake(("unused_units",), "this lists every unit. Leave at least one in use.")
        elif self.is_blank:
            yield Mistake(
                ("inks",),
                f"no zone of the sheet has {LEAST_COVERAGE_PCT} % coverage in any ink. "
                "Check the coverage, or leave it out.",
            )
        elif not self.units:
            yield Mistake(
                ("side",), f"no unit in use prints the {self.side}. Change it, or back_units."
            )
        elif not job.side and len(set(self.sides.values())) > 1:
            yield Mistake(
                ("side",),
                "the job prints both sides. Say which are scanned and controlled: "
                'side = "both", side = "front" or side = "back".',
            )
        for index in self.sides:
            yield from self._hit_mistakes(index)

    def _hit_mistakes(self, index: int) -> Iterator[Mistake]:
        """A double hit must be asked for, since a forgotten back_units would look the same."""
        ink, side, hits = self.inks[index], self.sides[index], self._hits(index)
        is_double = self.settings(ink, side).double_hit
        if hits.index(index) > is_double:
            table = f"[inks.{spell_key(ink)}]"
            double = f"If both print the same patches, write double_hit = true under {table}."
            yield Mistake(
                ("units",),
                f"units {hits[0] + 1} and {index + 1} both print {shown(ink)} on the {side}, so "
                "their patches cannot be told apart. List one in back_units or unused_units, or "
                "give it another name in units. "
                + ("A double hit has only two units." if is_double else double),
            )
        elif is_double and len(hits) == 1:
            yield Mistake(
                ("inks", ink, "double_hit"),
                f"only unit {index + 1} prints this ink on the {side}. Name it for two units in "
                "units, or remove this line.",
            )

    def _sheet_mistakes(self) -> Iterator[Mistake]:
        width_mm, full_mm = self.sheet.width_mm, self.full_width_mm
        too_narrow = width_mm < _MIN_SHEET_SHARE * full_mm or not self.sheet.zones
        if too_narrow or width_mm > full_mm + self.sheet.zone_width_mm:
            yield Mistake(
                ("sheet_width_mm",),
                f"{width_mm:g} is too {'narrow' if too_narrow else 'wide'} for a press whose zones "
                f"span {full_mm:g} mm. Give the width across the press, in millimetres.",
            )

    def _patch_mistakes(self) -> Iterator[Mistake]:
        patches = [patch for strip in self.bar().strips for patch in strip]
        whose = "the bar" if self.job.bar else f"the bar of {self.station.path}"
        if len(patches) > MAX_PATCHES:
            yield Mistake(("bar",), f"{whose} has over {MAX_PATCHES} patches. Check patch_mm.")
        if not any(patch.ink == PAPER for patch in patches):
            yield Mistake(("bar",), f'{whose} has no bare paper on this sheet. Add "paper" to it.')
        measured = {patch.ink for patch in patches if patch.zone is not None}
        for unit in self.units:
            if unit.ink not in measured:
                yield Mistake(
                    ("bar",),
                    f"{whose} has no solid of {shown(unit.ink)} in any zone of this sheet. Give "
                    f"the job a [bar] that has one, or list unit {unit.index + 1} in unused_units.",
                )

    def _aim_mistakes(self) -> Iterator[Mistake]:
        if self.job.correct_for_paper and not self.job.aim:
            yield Mistake(
                ("correct_for_paper",), "this corrects the job's aim, and it has none. Add aim."
            )

    def _ink_table_mistakes(self) -> Iterator[Mistake]:
        zones = self.sheet.press_zones
        for name, tables in self.job.inks.items():
            ink = find_ink(name, self.inks)
            if ink is None:
                yield Mistake(
                    ("inks", name),
                    f"no unit has this ink: they have {', '.join(self.inks)}."
                    f"{did_you_mean(name, [*self.inks, *PROCESS_INKS])} Correct the name, or give "
                    "this job's inks in unit order with units = [...].",
                )
            sides = {side for index, side in self.sides.items() if self.inks[index] == ink}
            if len(sides) > 1 and tables.coverage_pct is not None:
                yield Mistake(
                    ("inks", name, "coverage_pct"),
                    "this ink prints both sides, each with its own coverage. Move it under "
                    f"[inks.{spell_key(name)}.front] or [inks.{spell_key(name)}.back].",
                )
            for place, table in tables.tables().items():
                if place and sides and place[0] not in sides:
                    yield Mistake(
                        ("inks", name, *place),
                        f"this ink does not print the {place[0]}. Check back_units, or remove "
                        "this table.",
                    )
                if table.coverage_pct is not None and len(table.coverage_pct) != zones:
                    yield Mistake(
                        ("inks", name, *place, "coverage_pct"),
                        f"this has {len(table.coverage_pct)} values, but the press has {zones} "
                        "zones. Give one for each zone, with 0 outside the sheet, and check that "
                        "none has a decimal comma.",
                    )

    def _target_mistakes(self, unit: UnitSetup) -> Iterator[Mistake]:
        if unit.density is None:
            if unit.aim_lab is None and not self.job.reprint_of:  # the journal has its aims
                yield Mistake(("inks", unit.ink), _no_aim(unit, self.job))
            return
        low, high = unit.density_window
        paper = _MAX_PAPER_DENSITY if self.conditions.density_base == "paper" else 0
        if not low - paper <= unit.density <= high:
            yield Mistake(
                ("inks", unit.ink, "density"),
                f"{unit.density:g} is outside this ink's density window of {low:g} to {high:g}. "
                "Correct it, or set a density_window that holds it.",
            )


def _no_aim(unit: UnitSetup, job: Job) -> str:
    own = f'standard = "FILE", lab = [L, a, b] or density under [inks.{spell_key(unit.ink)}]'
    if unit.ink in FILTERS and job.aim:
        return f"{job.aim} has no solid of this ink. Give the whole chart, or {own}."
    if unit.ink in FILTERS:
        return f'this ink has no aim. Add a line such as aim = "FOGRA51" at the top, or {own}.'
    return (
        f"this spot ink has no aim.{did_you_mean(unit.ink, PROCESS_INKS)} Give {own}, "
        f"or list unit {unit.index + 1} in unused_units."
    )
