"""A colour that `match` is given: typed, or in a measurement file."""

import os
import re
from typing import NamedTuple

import numpy as np

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Floats, Spectra
from chromaloop.config.errors import InputError
from chromaloop.config.messages import named
from chromaloop.drivers.files.options import ReadOptions
from chromaloop.drivers.files.spectra import read_spectra
from chromaloop.workflows.models.choices import Wishes
from chromaloop.workflows.models.tables import open_table
from chromaloop.workflows.typed_colour import typed_lab

_FILE_NAME = re.compile(r"[^=]*\.[a-z][a-z0-9]{1,4}", re.IGNORECASE)


class GivenColour(NamedTuple):
    lab: Floats
    spectra: Spectra | None


def target_colour(target: object, conditions: Conditions, wishes: Wishes) -> GivenColour:
    return _colour(target, "target", wishes.sample, "sample", conditions, wishes)


def batch_colour(conditions: Conditions, wishes: Wishes) -> GivenColour:
    sample = wishes.measured_sample
    return _colour(wishes.measured, "measured", sample, "measured_sample", conditions, wishes)


def _colour(
    given: object,
    option: str,
    sample: str | None,
    sample_option: str,
    conditions: Conditions,
    wishes: Wishes,
) -> GivenColour:
    if not (
        isinstance(given, os.PathLike)
        or (isinstance(given, str) and (_FILE_NAME.fullmatch(given) or os.path.isfile(given)))  # noqa: PTH113
    ):
        if sample is not None:
            raise InputError(
                named(sample_option) + " picks from a file, but " + named(option) + " names none."
            )
        return GivenColour(typed_lab(given, conditions, option), None)

    from chromaloop.workflows.measuring.filed_colour import colour_in

    reading = ReadOptions(wishes.scale, wishes.decimal, None, wishes.sheet, wishes.encoding)
    table = open_table(given, reading)
    declared: dict[str, object] = dict(table.declared())
    has_spectra = read_spectra(table.split_spectrum()[0]) is not None  # they suit any light
    for key in ("geometry",) if has_spectra else ("geometry", "illuminant", "observer"):
        if declared.get(key, wanted := getattr(conditions, key)) != wanted:
            raise table.error(
                f"was measured with {key} {declared[key]}, but the model is for {wanted}. "
                "Measure it that way, or train the model for this."
            )
    colour = colour_in(table, conditions, sample, option == "target", sample_option)
    return GivenColour(np.array(colour.lab), colour.spectra)
