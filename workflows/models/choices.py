"""The options that a person gives with a table, or with a target to match."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import PositiveInt

from chromaloop.colorimetry import conditions
from chromaloop.drivers.files.options import DecimalMark, ReadOptions, Scale
from chromaloop.drivers.files.table import Table
from chromaloop.workflows.keywords import Seed
from chromaloop.workflows.models.tables import FileName, TableSource
from chromaloop.workflows.models.targets import GivenSpan, GivenSpans

Names = str | Sequence[str] | None


@dataclass(frozen=True, kw_only=True)
class Choices:
    """How to read a table, by the commands' options. None leaves one to the table or recipe."""

    inputs: Names = None
    outputs: Names = None
    settings: Names = None
    group: str | None = None
    stock: TableSource | None = None
    illuminant: conditions.Illuminant | None = None
    observer: Literal[conditions.Observer, "2", "10"] | None = None
    status: conditions.DensityStatus | None = None
    density_base: conditions.DensityBase | None = None
    condition: conditions.MCondition | None = None
    backing: conditions.Backing | None = None
    geometry: conditions.Geometry | None = None
    scale: Scale | None = None
    decimal: DecimalMark | None = None
    sheet: str | None = None
    encoding: str | None = None

    def reading(self) -> ReadOptions:
        return ReadOptions(self.scale, self.decimal, self.condition, self.sheet, self.encoding)

    def asked_conditions(self) -> dict[str, object]:
        asked = {
            "illuminant": self.illuminant,
            "observer": {"2": 2, "10": 10}.get(str(self.observer), self.observer),
            "density_status": self.status,
            "density_base": self.density_base,
            "condition": self.condition,
            "backing": self.backing,
            "geometry": self.geometry,
        }
        return {key: value for key, value in asked.items() if value}


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """How to search for a match, by the command's options."""

    limit: GivenSpans | None = None
    total: GivenSpan | None = None
    max_ingredients: PositiveInt | None = None
    least_dose: float | None = None
    step: float | None = None
    cost: GivenSpans | None = None  # of a unit of each ingredient
    batch: GivenSpans | None = None  # the amounts in a batch that is to be corrected
    measured: FileName | Sequence[float] | None = None  # its colour
    sample: str | None = None  # which one in the target's file
    measured_sample: str | None = None
    stock: TableSource | None = None
    warp: str | None = None  # a yarn in the stock
    weave: str | Sequence[str] | None = None
    reed: float | Sequence[float] | None = None
    picks: float | Sequence[float] | None = None
    tolerance: float = 1.0  # CIEDE2000
    top: PositiveInt = 5
    seed: Seed = 0
    scale: Scale | None = None  # this and the rest are for reading the stock and measurements
    decimal: DecimalMark | None = None
    sheet: str | None = None
    encoding: str | None = None


def listed(names: Names, table: Table) -> tuple[str, ...]:
    """Splits names at commas, unless the whole is a column's name."""
    given = [names] if isinstance(names, str) else names or ()
    parts = (part for each in given for part in ([each] if each in table else each.split(",")))
    return tuple(filter(None, map(str.strip, parts)))
