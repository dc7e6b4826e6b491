"""The station file: what stays the same from job to job."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from chromaloop.colorimetry.conditions import (
    Backing,
    Conditions,
    DensityBase,
    DensityStatus,
    Geometry,
    MCondition,
)
from chromaloop.config.bar import MAX_ZONES, BarSection
from chromaloop.config.console_scale import ConsoleScale, Dial
from chromaloop.config.errors import InputError
from chromaloop.config.inks import UnitInks
from chromaloop.config.loading import Document, read_toml, validated
from chromaloop.config.loading import DriverSection as DriverSection
from chromaloop.config.network import Mqtt, Web
from chromaloop.config.prepress import HotFolderSection, Prepress
from chromaloop.config.presets import Presets
from chromaloop.config.schema import Mistake, Name, Percent, RelativePath, Table, refuse

PressSide = Literal["operator", "drive"]

_MAX_IMPRESSIONS = 1_000_000


class InstrumentSection(DriverSection):
    readings: int = Field(1, ge=1, le=20)


class Ductor(Table):
    """What the press's PLC can do with its ductors."""

    pre_inking: bool = False
    de_inking: bool = False
    revolutions_per_stroke: float | None = Field(None, ge=1, le=20)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        refuse(self._mistakes())
        return self

    def _mistakes(self) -> Iterator[Mistake]:
        if self.de_inking and not self.pre_inking:
            yield Mistake(("de_inking",), "only pre-inking puts the ink back. Set pre_inking too.")
        if self.pre_inking and not self.revolutions_per_stroke:
            text = "add revolutions_per_stroke: the sheets between two strokes of the ductor."
            yield Mistake(("pre_inking",), text)


class PressSection(DriverSection):
    heading: ClassVar[str] = "press"

    driver: Name = Field(examples=["modbus"])
    inks: UnitInks = Field(examples=[["K", "C", "M", "Y"]])
    zones: int = Field(ge=1, le=MAX_ZONES, examples=[32])
    zone_width_mm: float = Field(ge=10, le=200, examples=[32.5])
    zone_1_side: PressSide = "operator"
    key_scale: float = Field(100, ge=10, le=10_000)
    key_step: float | None = Field(None, ge=0.01, le=100)
    sweep_scale: float = Field(100, ge=10, le=10_000)
    sweep_step: float | None = Field(None, ge=0.01, le=100)
    ductor: Ductor = Ductor()

    @property
    def is_manual(self) -> bool:
        return self.driver == "manual"

    @property
    def console(self) -> ConsoleScale:
        keys = Dial.of(self.key_scale, self.key_step)
        return ConsoleScale(keys=keys, sweep=Dial.of(self.sweep_scale, self.sweep_step))

    @model_validator(mode="after")
    def _steps_are_fine_enough(self) -> Self:
        dials = {"key": self.console.keys, "sweep": self.console.sweep}
        refuse(
            Mistake((f"{name}_step",), f"this is over a tenth of {name}_scale. Check both.")
            for name, dial in dials.items()
            if dial.step_pct > 10
        )
        return self


class InstrumentSetup(Table):
    density_status: DensityStatus = "T"
    density_base: DensityBase = "absolute"
    condition: MCondition = "M1"
    backing: Backing = "white"
    geometry: Geometry = "45:0"

    @property
    def conditions(self) -> Conditions:
        return Conditions(**self.model_dump(include=set(Conditions.__dataclass_fields__)))


class Measurement(InstrumentSetup):
    scan_delay_impressions: int = Field(0, ge=0, le=_MAX_IMPRESSIONS)
    whole_bar: bool | None = None  # by default, only on a press with a link


class Limits(Table):
    min_key_pct: Percent = 0
    max_key_pct: Percent = Field(100, validate_default=True)
    max_step_pct: float = Field(15, ge=0.5, le=100)
    max_neighbour_pct: float = Field(60, ge=1, le=100)
    max_travel_pct: float = Field(60, ge=1, le=100)
    max_scan_age_impressions: int = Field(500, ge=1, le=_MAX_IMPRESSIONS)
    move_sweep: bool = True
    min_sweep_pct: float = Field(10, ge=1, le=100)
    max_sweep_pct: Percent = Field(100, validate_default=True)
    max_strokes: int = Field(60, ge=1, le=500)
    max_run_out_sheets: int = Field(60, ge=1, le=500)

    @field_validator("max_key_pct", "max_sweep_pct")
    @classmethod
    def _above_the_minimum(cls, highest: float, info: ValidationInfo) -> float:
        minimum = str(info.field_name).replace("max", "min")
        lowest = info.data.get(minimum, 0)
        if highest <= lowest:
            raise ValueError(
                f"{highest:g} is not above {minimum}, which is {lowest:g}. "
                "Raise this one or lower that one."
            )
        return highest


class JournalSection(Table):
    keep_days: int | None = Field(None, ge=1, le=36_500)


class Station(Document):
    name: Name = Field(examples=["Press 1"])
    data_dir: RelativePath = Field(Path("data"), validate_default=True)
    journal: JournalSection = JournalSection()
    instrument: InstrumentSection
    press: PressSection
    measurement: Measurement = Measurement()
    limits: Limits = Field(Limits(), validate_default=True)
    presets: Presets = Presets()
    prepress: Prepress = Prepress()
    hot_folder: HotFolderSection | None = None
    web: Web = Web()
    mqtt: Mqtt | None = None
    bar: BarSection = BarSection()

    @field_validator("limits")
    @classmethod
    def _scans_can_be_fresh(cls, limits: Limits, info: ValidationInfo) -> Limits:
        delay = info.data.get("measurement", Measurement()).scan_delay_impressions
        if delay >= limits.max_scan_age_impressions:
            text = (
                f"{limits.max_scan_age_impressions} is not above [measurement] "
                f"scan_delay_impressions, which is {delay}, so every scan would be too old. "
                "Raise this one or lower that one."
            )
            refuse([Mistake(("max_scan_age_impressions",), text)])
        return limits

    @field_validator("bar")
    @classmethod
    def _bar_fits_the_press(cls, bar: BarSection, info: ValidationInfo) -> BarSection:
        if press := info.data.get("press"):
            refuse(bar.mistakes(press.inks, press.zones))
        return bar


class BenchStation(Document):
    """The part of a station file that it takes to use the instrument."""

    data_dir: RelativePath = Field(Path("data"), validate_default=True)
    instrument: InstrumentSection
    measurement: InstrumentSetup = InstrumentSetup()


class PressBench(BenchStation):
    measurement: Measurement = Measurement()


def machine_in(tables: Mapping[str, object], path: Path) -> str | None:
    """Which of "press" and "loom" a station file describes."""
    machines = [machine for machine in ("press", "loom") if machine in tables]
    if len(machines) > 1:
        raise InputError(f"{path}: it has both [press] and [loom]. Give each a file of its own.")
    return machines[0] if machines else None


def load_station(path: Path | str) -> Station:
    path = Path(path)
    tables = read_toml(path)
    if machine_in(tables, path) == "loom":
        raise InputError(
            f"{path}: this is a loom's station file, and a press is needed here. "
            "Name a press's file, with [press]."
        )
    return validated(tables, path, Station)
