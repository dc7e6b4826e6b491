"""Samples that each bring their own fields and bands, as in CxF and QTX, set out as one table."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated

import numpy as np
from pydantic import FailFast, TypeAdapter

from chromaloop.colorimetry.readings import Floats
from chromaloop.colorimetry.resampling import WavelengthError, check_wavelengths, resampling
from chromaloop.config.errors import InputError
from chromaloop.drivers.files.grid import Column, Keywords
from chromaloop.drivers.files.rows import MAX_COLUMNS
from chromaloop.drivers.files.table import Table

MAX_SAMPLES = 200_000
MAX_CELLS = 20_000_000
MAX_BAND_SETS = 100

Bands = tuple[float, ...]

# Reads the same numbers as `float`, five times as fast.
_FLOATS = TypeAdapter[list[float]](Annotated[list[float], FailFast()])


@dataclass(slots=True)
class Sample:
    line: int
    cells: dict[str, str] = field(default_factory=dict)  # by column name
    bands_nm: Bands = ()
    spectrum: Floats | None = None


def check_count(source: str, samples: int) -> None:
    if samples > MAX_SAMPLES:
        raise InputError(f"{source}: has more than the limit of {MAX_SAMPLES:,} samples. Split it.")


def parse_numbers(place: str, words: Sequence[str]) -> Floats:
    """Parses words as numbers, also with a decimal comma. An empty word is a missing value."""
    if len(words) > MAX_COLUMNS:
        raise InputError(
            f"{place}: has more than the limit of {MAX_COLUMNS:,} bands. Export fewer."
        )
    try:
        if "_" in "".join(words):  # which `_FLOATS` would overlook anywhere
            raise ValueError
        return np.fromiter(_FLOATS.validate_python(words), float, len(words))
    except ValueError:
        return np.array([_number(place, word.strip()) for word in words])


@lru_cache(maxsize=MAX_BAND_SETS)
def even_bands(first_nm: float, step_nm: float, count: int) -> Bands:
    return tuple(first_nm + step_nm * band for band in range(count))


def agreed(**conditions: Iterable[str]) -> Keywords:
    """Gives as keywords the conditions that every sample states alike."""
    stated = {name: set(values) for name, values in conditions.items()}
    return {name: [*values] for name, values in stated.items() if len(values) == 1 and all(values)}


def tabulate(source: str, keywords: Keywords, samples: Sequence[Sample]) -> Table:
    rows_by_bands: dict[Bands, list[int]] = {}
    for row, sample in enumerate(samples):
        if sample.spectrum is not None:
            rows_by_bands.setdefault(sample.bands_nm, []).append(row)
    if len(rows_by_bands) > MAX_BAND_SETS:
        raise InputError(
            f"{source}: has more than the limit of {MAX_BAND_SETS} sets of wavelengths. Split it."
        )
    all_nm = tuple(sorted({nm for bands in rows_by_bands for nm in bands}))
    names = list(dict.fromkeys(name for sample in samples for name in sample.cells))
    width = len(names) + len(all_nm)
    if width > MAX_COLUMNS or width * len(samples) > MAX_CELLS:
        raise InputError(
            f"{source}: is past the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} values. "
            "Split it."
        )

    spectra = np.full((len(samples), len(all_nm)), np.nan)
    for bands, rows in rows_by_bands.items():
        try:
            check_wavelengths(bands)
        except WavelengthError as error:
            raise InputError(
                f"{source}, line {samples[rows[0]].line}: {error}. Export the whole spectrum."
            ) from None
        values = np.array([samples[row].spectrum for row in rows])
        if np.isinf(values).any():
            line = samples[rows[np.isinf(values).any(axis=1).argmax()]].line
            raise InputError(f"{source}, line {line}: a reflectance is infinite. Correct it.")
        # Shorter spectra repeat their end values, which leaves their colour as it was.
        spectra[rows] = values if bands == all_nm else values @ resampling(bands, all_nm)
    columns: list[Column] = [[sample.cells.get(name, "") for sample in samples] for name in names]
    headings = [*names, *(f"R{nm:g}" for nm in all_nm)]
    return Table(source, keywords, headings, [*columns, *spectra.T], [s.line for s in samples])


def _number(place: str, word: str) -> float:
    try:
        return float(word.replace(",", ".")) if word else math.nan
    except ValueError:
        raise InputError(f"{place}: {word[:40]!r} is not a number. Correct it.") from None
