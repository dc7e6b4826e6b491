"""A loom's station and job files."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import Field, ValidationInfo, ValidatorFunctionWrapHandler, field_validator

from chromaloop.colorimetry.conditions import Geometry, Illuminant, Observer
from chromaloop.config.errors import InputError
from chromaloop.config.loading import Document, DriverSection, load, read_toml, validated
from chromaloop.config.mistakes import input_error, shown
from chromaloop.config.network import Mqtt, Web
from chromaloop.config.schema import (
    EncodingName,
    LabValues,
    Mistake,
    Name,
    RelativePath,
    Table,
    refuse,
)
from chromaloop.config.station import (
    BenchStation,
    InstrumentSection,
    InstrumentSetup,
    JournalSection,
    Station,
    machine_in,
)

Weave = Literal["plain", "twill_face", "twill_back", "satin_face", "satin_back"]

MAX_SHAFTS = 32
MAX_SELECTORS = 32
NO_INSTRUMENT = "none"

_PerCm = Annotated[float, Field(ge=0.5, le=300)]
_Selector = Annotated[int, Field(ge=1, le=MAX_SELECTORS)]
_PICKS_ONLY = (0.0, 0.0)  # stands for a range that was left out


class LoomSection(DriverSection):
    heading: ClassVar[str] = "loom"

    driver: Name = Field(examples=["seguin"])
    shafts: int | None = Field(None, ge=2, le=MAX_SHAFTS)
    selectors: _Selector = 8

    @property
    def is_manual(self) -> bool:
        return self.driver == "manual"


class ClothMeasurement(InstrumentSetup):
    illuminant: Illuminant = "D65"
    observer: Observer = 10
    geometry: Geometry = "di:8"


class LoomLimits(Table):
    max_step_picks_per_cm: float = Field(4, ge=0.1, le=100)


class LoomBench(BenchStation):
    instrument: InstrumentSection = Field({"driver": NO_INSTRUMENT}, validate_default=True)
    measurement: ClothMeasurement = ClothMeasurement()

    @property
    def instrument_kind(self) -> Literal["spot", "folder"] | None:
        driver = self.instrument.driver
        return None if driver == NO_INSTRUMENT else "folder" if driver == "folder" else "spot"


class LoomStation(LoomBench):
    name: Name = Field(examples=["Loom 1"])
    stock: RelativePath = Field(Path("yarns.csv"), validate_default=True)
    encoding: EncodingName | None = None  # of the stock
    training_table: RelativePath = Field(Path("cloth.csv"), validate_default=True)
    journal: JournalSection = JournalSection()
    loom: LoomSection
    limits: LoomLimits = LoomLimits()
    web: Web = Web()
    mqtt: Mqtt | None = None

    @field_validator("training_table", mode="wrap")
    @classmethod
    def _with_the_data_by_default(
        cls, typed: object, validate: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> object:
        if typed is cls.model_fields["training_table"].default:
            return info.data.get("data_dir", Path()) / typed
        return validate(typed)


class Tolerance(Table):
    formula: Literal["CMC", "CIEDE2000"] = "CMC"
    lc: str = "2:1"
    limit: float = Field(1.0, ge=0.05, le=20)
    shade_block: float = Field(0.5, ge=0.05, le=10)

    @field_validator("lc")
    @classmethod
    def _two_weights(cls, typed: str) -> str:
        found = re.fullmatch(r"(\d(?:\.\d+)?):(\d(?:\.\d+)?)", typed.replace(" ", ""))
        if not found or not all(0.5 <= float(weight) <= 5 for weight in found.groups()):
            raise ValueError('give CMC\'s two weights, each from 0.5 to 5, as in "2:1".')
        return ":".join(f"{float(weight):g}" for weight in found.groups())

    @property
    def weights(self) -> tuple[float, float]:
        """CMC's l and c."""
        lightness, chroma = map(float, self.lc.split(":"))
        return lightness, chroma

    @property
    def formula_name(self) -> str:
        return f"CMC {self.lc}" if self.formula == "CMC" else self.formula


class LoomJob(Document):
    name: Name = Field(examples=["Shirting"])
    customer: Name | None = None
    job_id: Name | None = None
    lot: Name = ""
    draft: RelativePath | None = None
    weave: Weave | None = None
    reed: _PerCm = Field(examples=[24])
    picks: _PerCm = Field(examples=[22])
    picks_range: tuple[_PerCm, _PerCm] = Field(_PICKS_ONLY, validate_default=True)
    warp: Name | None = None
    weft: Name | None = None
    target: LabValues | None = None
    model: RelativePath | None = None
    yarn_model: RelativePath | None = None
    tolerance: Tolerance = Tolerance()
    yarns: dict[Annotated[int, Field(ge=0)], Name] = Field(default_factory=dict)
    selectors: dict[Name, _Selector] = Field(default_factory=dict, max_length=MAX_SELECTORS)

    @field_validator("lot", mode="wrap")
    @classmethod
    def _may_be_blank(cls, typed: object, validate: ValidatorFunctionWrapHandler) -> object:
        return "" if typed == "" else validate(typed)

    @field_validator("weave")
    @classmethod
    def _or_a_draft(cls, weave: Weave | None, info: ValidationInfo) -> Weave | None:
        if weave and info.data.get("draft"):
            raise ValueError("the job has a draft, which sets the weave. Remove one of the two.")
        return weave

    @field_validator("picks_range", mode="wrap")
    @classmethod
    def _around_the_picks(
        cls, typed: object, validate: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> object:
        picks = info.data.get("picks")
        if typed is _PICKS_ONLY:
            return picks, picks
        low, high = validate(typed)
        if low > high:
            raise ValueError(f"{low:g} is above {high:g}. Give the lower density first.")
        if picks and not low <= picks <= high:
            raise ValueError(
                f"{low:g} to {high:g} leaves out picks, which is {picks:g}. Change one of the two."
            )
        return low, high

    @field_validator("selectors")
    @classmethod
    def _one_yarn_each(cls, selectors: dict[str, int]) -> dict[str, int]:
        holders: dict[int, str] = {}
        refuse(
            Mistake((yarn,), f"selector {number} holds {shown(other)}. Give each yarn its own.")
            for yarn, number in selectors.items()
            if (other := holders.setdefault(number, yarn)) != yarn
        )
        return selectors


def load_any_station(path: Path | str) -> Station | LoomStation:
    return any_station(read_toml(Path(path)), Path(path))


def any_station(tables: dict[str, object], path: Path) -> Station | LoomStation:
    match machine_in(tables, path):
        case "loom":
            return validated(tables, path, LoomStation)
        case "press":
            return validated(tables, path, Station)
    raise InputError(
        f"{path}: it has neither [press] nor [loom]. Add one, or name the station's file."
    )


def load_loom_station(path: Path | str) -> LoomStation:
    station = load_any_station(path)
    if isinstance(station, Station):
        raise InputError(f"{path}: this is a press's station file. Name a loom's, with [loom].")
    return station


def load_loom_job(path: Path | str) -> LoomJob:
    return load(path, LoomJob)


def check_job_fits(station: LoomStation, job: LoomJob) -> None:
    if mistakes := list(_beyond_the_selectors(job, station.loom.selectors)):
        raise input_error(job.path, mistakes)


def _beyond_the_selectors(job: LoomJob, selectors: int) -> Iterator[Mistake]:
    for yarn, number in job.selectors.items():
        if number > selectors:
            yield Mistake(
                ("selectors", yarn),
                f"{number} is above the station's [loom] selectors, which is {selectors}. "
                "Lower this one or raise that one.",
            )
