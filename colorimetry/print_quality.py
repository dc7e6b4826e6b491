"""Tone value, contrast, trapping and tolerances of a print. Densities are relative to the paper.

A figure that its inputs do not define, such as the tone value under a blank solid, is NaN.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from chromaloop.colorimetry.cielab import lab_to_lch, lab_to_xyz
from chromaloop.colorimetry.difference import ciede2000, de76
from chromaloop.colorimetry.illuminants import white_point
from chromaloop.colorimetry.readings import Floats


@dataclass(frozen=True)
class SolidTolerance:
    """A solid's limits on deviation (OK sheet from aim) and variation (run from OK sheet).

    CIE76 and hue are normative, and CIEDE2000 is informative.
    """

    deviation_de76: float
    deviation_de2000: float
    variation_de76: float
    variation_de2000: float
    variation_hue: float | None


# ISO 12647-2:2013, as bvdm's MediaStandard Print 2016 gives it.
SOLID_TOLERANCES = {
    "C": SolidTolerance(5, 3.5, 4, 2.8, 3),
    "M": SolidTolerance(5, 3.5, 4, 2.8, 3),
    "Y": SolidTolerance(5, 3.5, 5, 3.5, 3),
    "K": SolidTolerance(5, 5, 4, 4, None),
}
PAPER_LIMITS_LAB = (3.0, 2.0, 4.0)
MID_TONE_SPREAD_LIMIT_PCT = 5.0
SPOT_LIMIT_DE00 = 2.5  # our own choice

# Quartics in the tone as a fraction, highest power first. A and C reproduce FOGRA51 and FOGRA52;
# B, D and E have not been compared with the standard or with data.
TVI_CURVES = {
    "A": (-0.3650, 0.6730, -1.0108, 0.7029, 0.0),
    "B": (-0.5877, 1.3575, -1.7678, 0.9980, 0.0),
    "C": (-0.7854, 1.9934, -2.4956, 1.2876, 0.0),
    "D": (-0.4441, 1.4386, -2.3805, 1.3860, 0.0),
    "E": (-0.0438, 0.7664, -2.1929, 1.4703, 0.0),
    # Fitted to the tone values, from XYZ, of Fogra's FOGRA39 data (www.fogra.org).
    "FOGRA39 CMY": (-0.0161, -0.2532, -0.1668, 0.4361, 0.0),
    "FOGRA39 K": (-0.0348, -0.0592, -0.5328, 0.6268, 0.0),
}
# The mix of X, Y and Z that each ink absorbs.
_ABSORBED_XYZ = {"C": (1, 0, -0.55), "M": (0, 1, 0), "Y": (0, 0, 1), "K": (0, 1, 0)}


class Tolerance(NamedTuple):
    """How far a solid may be from a colour."""

    formula: Literal["dEab", "dE00"]
    limit: float

    def difference(self, standard: ArrayLike, sample: ArrayLike) -> Floats:
        formula = de76 if self.formula == "dEab" else ciede2000
        return formula(np.asarray(standard, float), np.asarray(sample, float))


def solid_tolerance(ink: str, own_de00: float | None, *, variation: bool = False) -> Tolerance:
    """The job's own limit, else ISO 12647-2's for a process ink, else ours for a spot ink."""
    if own_de00 is None and (iso := SOLID_TOLERANCES.get(ink)):
        return Tolerance("dEab", iso.variation_de76 if variation else iso.deviation_de76)
    return Tolerance("dE00", own_de00 or SPOT_LIMIT_DE00)


def tvi_aim_pct(tone_pct: ArrayLike, curve: str) -> Floats:
    """The tone value increase that one of `TVI_CURVES` asks for."""
    return np.asarray(100 * np.polyval(TVI_CURVES[curve], np.asarray(tone_pct, dtype=float) / 100))


def tvi_tolerance_pct(tone_pct: ArrayLike) -> Floats:
    """The limit on tone value increase, for deviation and variation alike."""
    tone = np.asarray(tone_pct, dtype=float)
    return np.select([np.isnan(tone), (tone >= 30) & (tone <= 60)], [np.nan, 4.0], 3.0)


def tone_value_pct(tint_density: ArrayLike, solid_density: ArrayLike) -> Floats:
    """Murray-Davies. Tone value increase is this less the nominal tone."""
    return _percent(_absorbed(tint_density), _absorbed(solid_density))


def xyz_tone_value_pct(
    ink: str, paper_lab: ArrayLike, tint_lab: ArrayLike, solid_lab: ArrayLike
) -> Floats:
    """Murray-Davies for a process ink without its densities, from Lab for D50 and 2 degrees."""
    paper, tint, solid = (
        lab_to_xyz(np.asarray(lab, dtype=float), white_point("D50", 2)) @ _ABSORBED_XYZ[ink]
        for lab in (paper_lab, tint_lab, solid_lab)
    )
    return _percent(paper - tint, paper - solid)


def print_contrast_pct(tint_density: ArrayLike, solid_density: ArrayLike) -> Floats:
    """Relative print contrast, usually of a three-quarter tone."""
    return _percent(np.subtract(solid_density, tint_density), solid_density)


def trapping_pct(
    overprint_density: ArrayLike, first_density: ArrayLike, second_density: ArrayLike
) -> Floats:
    """Preucil's apparent trap, with all three read through the filter of the ink printed second."""
    return _percent(np.subtract(overprint_density, first_density), second_density)


def sctv_pct(paper_lab: ArrayLike, tint_lab: ArrayLike, solid_lab: ArrayLike) -> Floats:
    """Spot colour tone value, as in ISO 20654."""
    return _percent(_value_distance(paper_lab, tint_lab), _value_distance(paper_lab, solid_lab))


def mid_tone_spread(tvi_errors_pct: ArrayLike) -> Floats:
    """The range of the C, M and Y tone value increases less their aims, on the last axis."""
    return np.asarray(np.ptp(np.asarray(tvi_errors_pct, dtype=float), axis=-1))


def hue_difference(standard: ArrayLike, sample: ArrayLike) -> Floats:
    """The size of the CIELAB hue difference between two Lab arrays."""
    first, second = (lab_to_lch(np.asarray(lab, dtype=float)) for lab in (standard, sample))
    half_turn = np.radians(second[..., 2] - first[..., 2]) / 2
    return np.asarray(2 * np.sqrt(first[..., 1] * second[..., 1]) * np.abs(np.sin(half_turn)))


def _absorbed(density: ArrayLike) -> Floats:
    return np.asarray(1 - 10 ** -np.asarray(density, dtype=float))


def _value_distance(from_lab: ArrayLike, to_lab: ArrayLike) -> Floats:
    """Measured in the lightnesses of X, Y and Z."""
    light, a, b = np.moveaxis(np.subtract(to_lab, from_lab), -1, 0)
    values = (light + 116 * a / 500, light, light - 116 * b / 200)
    return np.asarray(np.linalg.norm(values, axis=0))


def _percent(part: ArrayLike, whole: ArrayLike) -> Floats:
    divisor = np.asarray(whole, dtype=float)
    return np.asarray(100 * np.asarray(part, dtype=float) / np.where(divisor > 0, divisor, np.nan))
