"""Grades cloth against its standard, at the loom and from files alike."""

from typing import NamedTuple

import numpy as np

from chromaloop.colorimetry.conditions import Conditions, Illuminant
from chromaloop.colorimetry.difference import ciede2000, cmc
from chromaloop.colorimetry.readings import Floats, Spectra
from chromaloop.colorimetry.textile import metamerism_indices, shade_codes
from chromaloop.config.loom import Tolerance


class Shades(NamedTuple):
    lab: Floats  # (samples, 3)
    spectra: Spectra | None


class Graded(NamedTuple):
    difference: float
    passed: bool
    shade_code: str
    metamerism: float | None  # None unless standard and cloth both have spectra


def grade_pairs(
    standards: Shades, cloths: Shades, conditions: Conditions, tolerance: Tolerance
) -> list[Graded]:
    """Grades each cloth against the standard in the same row."""
    found = differences(standards.lab, cloths.lab, tolerance)
    codes = shade_codes(standards.lab, cloths.lab, tolerance.shade_block)
    metamerism: list[float | None] = [None] * len(codes)
    if standards.spectra and cloths.spectra:
        light = conditions.illuminant
        metamerism = metamerism_indices(
            standards.spectra, cloths.spectra, light, second_light(light), conditions.observer
        ).tolist()
    return list(map(Graded, found.tolist(), (found <= tolerance.limit).tolist(), codes, metamerism))


def differences(standard: Floats, cloth: Floats, tolerance: Tolerance) -> Floats:
    if tolerance.formula == "CMC":
        return cmc(standard, cloth, *tolerance.weights)
    return np.asarray(ciede2000(standard, cloth))


def second_light(light: Illuminant) -> Illuminant:
    """The light under which metamerism is judged."""
    return "D65" if light == "A" else "A"
