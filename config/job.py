"""The job file, as far as it can be checked without the station."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    TypeAdapter,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from chromaloop.config.aims import DARKEST_PAPER_L, AimName, aim_choice
from chromaloop.config.bar import MAX_ZONES, BarSection
from chromaloop.config.inks import MAX_UNITS, InkName, UnitInks, normal_ink
from chromaloop.config.loading import Document, load
from chromaloop.config.mistakes import shown
from chromaloop.config.schema import (
    LabValues,
    Mistake,
    Name,
    Percent,
    Place,
    RelativePath,
    Table,
    refuse,
)
from chromaloop.config.windows import Window

SheetSide = Literal["front", "back"]
SIDES: tuple[SheetSide, ...] = ("front", "back")

DEFAULT_TOLERANCE_DENSITY = 0.05
MOST_DRY_BACK_DENSITY = 0.3


def _low_then_high(window: Window) -> Window:
    if window[0] >= window[1]:
        raise ValueError(f"{window[0]:g} is not below {window[1]:g}. Give the lower density first.")
    return window


def _file(typed: str | Path, info: ValidationInfo) -> Path:
    return TypeAdapter(RelativePath).validate_python(typed, context=info.context)


def _name_or_file(typed: object, info: ValidationInfo) -> str | Path:
    if not isinstance(typed, str | Path):
        raise ValueError(f"{shown(typed)} is not text. Write it between double quotes.")
    folder = info.context.parent if isinstance(info.context, Path) else Path()
    choice = aim_choice(typed, folder) if isinstance(typed, str) else typed
    return _file(choice, info) if isinstance(choice, Path) else choice


def _lab_or_file(typed: object, info: ValidationInfo) -> LabValues | Path:
    if isinstance(typed, str | Path):
        return _file(typed, info)
    lab: LabValues = TypeAdapter(LabValues).validate_python(typed)
    if lab[0] < DARKEST_PAPER_L:
        raise ValueError(f"an L of {lab[0]:g} is too dark for a paper. Give its [L, a, b].")
    return lab


_AS_TYPED = PlainSerializer(lambda value: str(value) if isinstance(value, Path) else value)
_Aim = Annotated[AimName | Path, PlainValidator(_name_or_file), _AS_TYPED]
_Paper = Annotated[LabValues | Path, PlainValidator(_lab_or_file), _AS_TYPED]
_Density = Annotated[float, Field(gt=0, le=3.5)]
_De00 = Annotated[float, Field(ge=0.3, le=20)]
_Window = Annotated[tuple[_Density, _Density], AfterValidator(_low_then_high)]
_UnitNumbers = tuple[Annotated[int, Field(ge=1, le=MAX_UNITS)], ...]


class InkSettings(Table):
    lab: LabValues | None = None
    standard: RelativePath | None = None
    sample: Name | None = None
    density: _Density | None = None
    density_window: _Window | None = None
    tolerance_density: float = Field(DEFAULT_TOLERANCE_DENSITY, ge=0.005, le=0.5)
    tolerance_de00: _De00 | None = None
    dry_back_density: float | None = Field(None, ge=0, le=MOST_DRY_BACK_DENSITY)
    coverage_pct: Annotated[tuple[Percent, ...], Field(max_length=MAX_ZONES)] | None = None
    double_hit: bool = False


class JobInk(InkSettings):
    """A job's table for one ink. `[inks.C.back]` replaces keys of `[inks.C]` for one side."""

    front: InkSettings | None = None
    back: InkSettings | None = None

    def tables(self) -> dict[Place, InkSettings]:
        tables = {(): self, ("front",): self.front, ("back",): self.back}
        return {place: table for place, table in tables.items() if table}

    def on(self, side: SheetSide) -> InkSettings:
        own = self.tables().get((side,))
        if not own:
            return self
        # A side's own colour replaces the ink's, whichever way each is given.
        replaced = dict.fromkeys(("lab", "standard") if own.lab or own.standard else ())
        return self.model_copy(update=replaced | own.model_dump(exclude_unset=True))

    @model_validator(mode="after")
    def _one_colour(self) -> Self:
        refuse(self._colour_mistakes())
        return self

    def _colour_mistakes(self) -> Iterator[Mistake]:
        tables = self.tables()
        for place, table in tables.items():
            if table.lab and table.standard:
                yield Mistake((*place, "standard"), "lab gives this ink's colour too. Keep one.")
            if table.sample and not any(each.standard for each in tables.values()):
                yield Mistake(
                    (*place, "sample"), 'this names a sample of a file. Add standard = "FILE".'
                )


class JobSource(Table):
    """A job's table `[prepress]`, which names the form that gives the coverage."""

    source: RelativePath = Field(examples=["brochure.jdf"])
    sheet: Name | None = None
    side: SheetSide | None = None
    separations: dict[InkName, Name] = Field(default_factory=dict, max_length=MAX_UNITS)
    ignore: tuple[Name, ...] = ()
    filled: tuple[InkName, ...] = ()
    """The inks whose `coverage_pct` was read from the source, not typed."""


class Job(Document):
    name: Name = Field(examples=["Brochure"])
    customer: Name | None = None
    job_id: Name | None = None
    quantity: int | None = Field(None, ge=1, le=100_000_000)
    reprint_of: Name | None = None
    aim: _Aim | None = None
    correct_for_paper: _Paper | None = None
    tolerance_de00: _De00 | None = None
    paper: Name | None = None
    model: RelativePath | None = None
    units: UnitInks | None = None
    unused_units: _UnitNumbers = ()
    back_units: _UnitNumbers = ()
    side: Literal["front", "back", "both"] | None = None
    sheet_width_mm: float | None = Field(None, gt=0)
    prepress: JobSource | None = None
    inks: dict[InkName, JobInk] = Field(default_factory=dict, max_length=MAX_UNITS)
    bar: BarSection | None = None

    @property
    def one_side(self) -> SheetSide | None:
        """The side that the job names, unless it names both."""
        return None if self.side == "both" else self.side

    def on(self, side: SheetSide) -> "Job":
        """The job that controls only this side."""
        return self.model_copy(update={"side": side})

    def by_side(self) -> tuple["Job", ...]:
        """A one-sided job for each side under control, the front first."""
        return tuple(map(self.on, SIDES)) if self.side == "both" else (self,)

    @field_validator("inks", mode="wrap")
    @classmethod
    def _consistent(
        cls,
        typed: Mapping[str, object] | list[object],
        validate: ValidatorFunctionWrapHandler,
        info: ValidationInfo,
    ) -> dict[str, JobInk]:
        if isinstance(typed, list):
            raise ValueError(
                "in a job, this holds a table for each ink, such as [inks.C]. To say which ink is "
                "in which unit, write units = [...]."
            )
        inks: dict[str, JobInk] = validate(typed)
        filled = source.filled if (source := info.data.get("prepress")) else ()
        by_hand = {name: ink for name, ink in inks.items() if name not in filled}
        refuse([*_repeats(typed), *_fractions(by_hand)])
        return inks


def _repeats(inks: Mapping[str, object]) -> Iterator[Mistake]:
    first_spelling: dict[str, str] = {}
    for name in inks:
        first = first_spelling.setdefault(normal_ink(" ".join(name.split())).casefold(), name)
        if first != name:
            yield Mistake((name,), f"this is the same ink as {shown(first)}. Merge the two tables.")


def _fractions(inks: Mapping[str, JobInk]) -> Iterator[Mistake]:
    # One ink may truly stay under 1 %; a whole form hardly does.
    peaks = {
        (name, *place, "coverage_pct"): max(table.coverage_pct)
        for name, ink in inks.items()
        for place, table in ink.tables().items()
        if table.coverage_pct and any(table.coverage_pct)
    }
    if max(peaks.values(), default=0) <= 1:
        for place in peaks:
            yield Mistake(
                place,
                "no value is above 1, so these look like fractions. Write percentages: 30, not "
                "0.3. If the whole form really is this light, leave coverage_pct out.",
            )


def load_job(path: Path | str) -> Job:
    return load(path, Job)
