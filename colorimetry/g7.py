"""Grey balance and tonality in the manner of G7 (CGATS TR 015). Lab is for D50 and 2 degrees."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from chromaloop.colorimetry.cielab import lab_to_xyz, xyz_to_lab
from chromaloop.colorimetry.readings import Floats
from chromaloop.colorimetry.tristimulus import white_point

Scale = Literal["CMY", "K"]

# For the weighted differences of a whole scale.
MEAN_LIMIT = 1.5
MAX_LIMIT = 3.0

# The reference print: its gain as a quartic in the tone (highest power first), and its range.
_REFERENCE = {
    "CMY": ((-4.288e-7, 1.32926e-4, -2.21633e-2, 1.31587, 0.0), 0.956649),
    "K": ((-3.552e-7, 9.1347e-5, -1.525445e-2, 0.967175, 0.0), 0.978223),
}


def grey_partner_pct(cyan_pct: ArrayLike) -> Floats:
    """The magenta and yellow tone that makes a grey with this cyan: 40 for 50."""
    return np.asarray(np.polyval((2.94e-5, -4.1e-4, 0.747, 0.0), np.asarray(cyan_pct, dtype=float)))


def neutral_print_density(
    tone_pct: ArrayLike, paper_lab: ArrayLike, solid_lab: ArrayLike, scale: Scale
) -> Floats:
    """The aim, relative to the paper: the reference curve, bent to meet the solid."""
    tone = np.asarray(tone_pct, dtype=float)
    gain, reference_range = _REFERENCE[scale]
    solid = _luminance(solid_lab) / _luminance(paper_lab)
    own_range = 1 - solid
    reference = 1 - reference_range * (tone + np.polyval(gain, tone)) / 100
    knee = (0.7 + 0.3 * np.cbrt(solid)) ** 3
    past_knee = np.maximum(knee - reference, 0) / (knee - 1 + reference_range)
    aim = reference - (own_range - reference_range) * past_knee ** (1 + own_range / 2)
    return np.asarray(-np.log10(np.where(aim > 0, aim, np.nan)))


def grey_aim_lab(
    tone_pct: ArrayLike, paper_lab: ArrayLike, solid_lab: ArrayLike, scale: Scale
) -> Floats:
    """The aim for a cyan or black tone. `solid_lab` is the C+M+Y overprint, or the black.

    Only the lightness of the K scale is judged, as no adjustment changes the hue of one ink.
    """
    tone, paper, solid = (
        np.asarray(each, dtype=float) for each in (tone_pct, paper_lab, solid_lab)
    )
    luminance = _luminance(paper) * 10 ** -neutral_print_density(tone, paper, solid, scale)
    white = white_point("D50", 2)
    light = xyz_to_lab(luminance[..., None] * white / white[1], white)[..., :1]
    tone = tone[..., None]
    cast = paper[..., 1:] * (1 - tone / 100) + solid[..., 1:] * _into_shadows(tone) ** 4
    return np.concatenate([light, cast], axis=-1)


def weighted_differences(
    tone_pct: ArrayLike, aim_lab: ArrayLike, lab: ArrayLike
) -> tuple[Floats, Floats]:
    """The sizes of the lightness and chromaticness errors, which count for less above 50 %."""
    share = weight(tone_pct)
    light, a, b = np.moveaxis(np.subtract(lab, aim_lab), -1, 0)
    return np.asarray(share * np.abs(light)), np.asarray(share * np.hypot(a, b))


def weight(tone_pct: ArrayLike) -> Floats:
    """How much an error counts at this tone."""
    return 1 - 0.75 * _into_shadows(np.asarray(tone_pct, dtype=float))


def _into_shadows(tone_pct: Floats) -> Floats:
    return np.asarray(np.maximum(tone_pct - 50, 0) / 50)


def _luminance(lab: ArrayLike) -> Floats:
    return np.asarray(lab_to_xyz(np.asarray(lab, dtype=float), white_point("D50", 2))[..., 1])
