"""Measured colours, the yarns that have them, and the stock table."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, field_validator

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Readings, Spectra
from chromaloop.config.errors import InputError
from chromaloop.config.messages import Option
from chromaloop.config.text import without_controls
from chromaloop.drivers.files.options import ReadOptions
from chromaloop.drivers.files.read import read_table
from chromaloop.inference.cloth import table
from chromaloop.inference.cloth.matching import Lab
from chromaloop.inference.colours import lab_of


class Value(BaseModel):
    """Goes into the journal as JSON, and comes back equal."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Colour(Value):
    lab: Lab
    wavelengths_nm: tuple[float, ...] = ()
    reflectance: tuple[float, ...] = ()

    @classmethod
    def of(cls, readings: Readings, conditions: Conditions) -> Self:
        """Makes a colour from the reading of one sample, which is already averaged."""
        if len(readings) != 1:
            raise InputError(f"the reading holds {len(readings)} samples. Measure one at a time.")
        if readings.spectra is None and readings.lab is None:
            raise InputError("the reading has no colour. Set the instrument to spectra or Lab.")
        for mismatch in _mismatches(readings, conditions):
            raise InputError(f"the sample {mismatch}")
        lab = lab_of(readings, conditions)[0]
        if not np.isfinite(lab).all():
            raise InputError("part of the reading is missing. Measure the sample again.")
        return cls(lab=lab.tolist(), **_spectrum(readings, 0))

    @property
    def spectra(self) -> Spectra | None:
        if not self.reflectance:
            return None
        return Spectra(self.wavelengths_nm, np.array([self.reflectance]))


class Yarn(Value):
    id: str
    colour: Colour
    from_stock: bool = False  # known to be a row of the stock table, whose corrections it follows

    @field_validator("id")
    @classmethod
    def _without_control_codes(cls, name: str) -> str:
        """Removes control codes from the name, which could steer a terminal that logs it."""
        return without_controls(name)


@contextmanager
def _station_remedies() -> Iterator[None]:
    """Words errors for a station file, which has only one of the readers' options for its stock."""
    keys = {Option("encoding"): "the station file's key `encoding`"}
    try:
        yield
    except InputError as error:
        instead = "Save the stock as one table of id, L, a and b, with decimal points."
        raise InputError(error.message.worded(keys.get, instead)) from None


@_station_remedies()
def read_stock(path: Path, conditions: Conditions, encoding: str | None = None) -> tuple[Yarn, ...]:
    file = read_table(path, ReadOptions(encoding=encoding))
    labs = table.read_stock(file, conditions)
    readings = file.readings() if file.has_colour_columns() else Readings(declared=file.declared())
    for mismatch in _mismatches(readings, conditions):
        raise file.error(mismatch)
    return tuple(
        Yarn(id=name, colour=Colour(lab=lab.tolist(), **_spectrum(readings, row)), from_stock=True)
        for row, (name, lab) in enumerate(labs.items())
    )


def _spectrum(readings: Readings, row: int) -> dict[str, tuple[float, ...]]:
    if (spectra := readings.spectra) is None:
        return {}
    return {
        "wavelengths_nm": spectra.wavelengths_nm,
        "reflectance": tuple(spectra.reflectance[row].tolist()),
    }


def _mismatches(readings: Readings, conditions: Conditions) -> Iterator[str]:
    """Names each wrong measuring condition. Spectra suit any light, but not other optics."""
    fixed = ("geometry",) if readings.spectra else ("geometry", "illuminant", "observer")
    for key, measured in readings.declared.items():
        if key in fixed and measured != (wanted := getattr(conditions, key)):
            yield (
                f"was measured with {key} {measured}, but the station works with {wanted}. "
                "Measure it that way, or change [measurement]."
            )
