"""Stearns-Noechel mixing of the yarn that shows on a cloth's face, and its inverse.

The law averages (1 - R) / (b (R - 0.01) + 0.01). That is a straight line in 1 / (R + k), with
k = 0.01 (1 - b) / b, so averaging the latter gives the same colour and inverts at sight.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from chromaloop.colorimetry.arrays import namespace
from chromaloop.colorimetry.cielab import lab_to_xyz, xyz_to_lab
from chromaloop.colorimetry.readings import Floats
from chromaloop.inference.operators import product

STEARNS_NOECHEL_B = 0.05
DIAMETER_CM = 0.02  # a cotton yarn of about 30 tex

# The law holds for one wavelength at a time. These cone-like channels, after Bradford's, are
# narrower than X, Y and Z and so come nearer to that. They act on X/Xn, Y/Yn and Z/Zn.
_TO_CHANNELS = np.array(
    [[0.901, 0.283, -0.184], [-0.683, 1.645, 0.038], [0.034, -0.064, 1.030]]
).T.copy()
_FROM_CHANNELS = np.linalg.inv(_TO_CHANNELS)
_WHITE = np.ones(3)
_DARKEST, _LIGHTEST = 0.002, 1.1  # the reflectances that an answer is kept within
_LEAST = 1e-3


class Tuning(NamedTuple):
    """What calibration may change, for all rows or row by row. Zero leaves the plain law."""

    warp: Any = 0.0  # Lab, from the cone to the yarn as it lies in the cloth
    weft: Any = 0.0
    cloth: Any = 0.0  # Lab, added to the mixture
    share: Any = 0.0  # log odds of warp against weft
    constant: Any = 0.0  # log factors on k, by channel
    warp_diameter: Any = 0.0  # log factors
    weft_diameter: Any = 0.0
    backing: Any = 0.0  # what the gaps add, by channel
    see_through: Any = 0.0  # how much of the cloth's own colour the gaps lack


class Construction(NamedTuple):
    """How cloths are woven, as (rows, 1) arrays. A density of None counts as leaving no gaps."""

    warp_share: Any
    reed: Any = None
    picks: Any = None


def cloth_colour(
    warp: ArrayLike,
    weft: ArrayLike,
    warp_share: ArrayLike = 0.5,
    reed: ArrayLike | None = None,
    picks: ArrayLike | None = None,
) -> Floats:
    """Lab of a cloth folded until opaque, by the uncalibrated law. Densities are per cm."""
    construction = _construction(warp_share, reed, picks)
    return np.asarray(mix(np.asarray(warp, float), np.asarray(weft, float), construction, Tuning()))


def weft_colour(
    cloth: ArrayLike,
    warp: ArrayLike,
    warp_share: ArrayLike = 0.5,
    reed: ArrayLike | None = None,
    picks: ArrayLike | None = None,
) -> Floats:
    """The inverse of `cloth_colour`."""
    construction = _construction(warp_share, reed, picks)
    return np.asarray(
        unmix(np.asarray(cloth, float), np.asarray(warp, float), construction, Tuning())
    )


def mix(warp: Any, weft: Any, construction: Construction, tuning: Tuning) -> Any:
    k = _constant(tuning)
    of_warp, gaps = visible_fractions(construction, tuning)
    yarns = of_warp * _strength(warp + tuning.warp, k)
    yarns = yarns + (1 - of_warp) * _strength(weft + tuning.weft, k)
    cloth = yarns * (1 - gaps * tuning.see_through) + gaps * tuning.backing
    return _colour(cloth, k) + tuning.cloth


def unmix(cloth: Any, warp: Any | None, construction: Construction, tuning: Tuning) -> Any:
    """The weft; or with no warp given, the one yarn of both warp and weft."""
    k = _constant(tuning)
    of_warp, gaps = visible_fractions(construction, tuning)
    yarns = _strength(cloth - tuning.cloth, k) - gaps * tuning.backing
    yarns = yarns / _at_least(1 - gaps * tuning.see_through, _LEAST)
    if warp is not None:
        rest = yarns - of_warp * _strength(warp + tuning.warp, k)
        yarns = rest / _at_least(1 - of_warp, _LEAST)
    return _colour(yarns, k) - tuning.weft


def visible_fractions(construction: Construction, tuning: Tuning) -> tuple[Any, Any]:
    """The warp's share of the yarn that shows, and the gaps' share of the face."""
    on_top, reed, picks = construction
    warp_cover, weft_cover = cover(reed, tuning.warp_diameter), cover(picks, tuning.weft_diameter)
    warp = warp_cover * (1 - weft_cover * (1 - on_top)) * _factor(tuning.share)
    weft = weft_cover * (1 - warp_cover * on_top)
    return warp / (warp + weft), (1 - warp_cover) * (1 - weft_cover)


def cover(threads_per_cm: Any | None, log_diameter: Any = 0.0) -> Any:
    """The share of the face under one set of threads. Crowded threads near 1 smoothly."""
    if threads_per_cm is None:
        return 1.0
    xp = namespace(threads_per_cm)
    width = threads_per_cm * (DIAMETER_CM * _factor(log_diameter))
    squared = width * width
    return width / xp.sqrt(xp.sqrt(1 + squared * squared))


def _construction(*settings: ArrayLike | None) -> Construction:
    return Construction(*(x if x is None else np.asarray(x, float)[..., None] for x in settings))


def _constant(tuning: Tuning) -> Any:
    return 0.01 * (1 / STEARNS_NOECHEL_B - 1) * _factor(tuning.constant)


def _factor(logarithm: Any) -> Any:
    return (
        math.exp(logarithm) if isinstance(logarithm, float) else namespace(logarithm).exp(logarithm)
    )


def _strength(lab: Any, k: Any) -> Any:
    reflectance = product(lab_to_xyz(lab, _WHITE), _TO_CHANNELS)
    return 1 / _at_least(reflectance + k, k / 2)


def _colour(strength: Any, k: Any) -> Any:
    reflectance = _at_least(1 / _at_least(strength, 1 / (_LIGHTEST + k)) - k, _DARKEST)
    return xyz_to_lab(product(reflectance, _FROM_CHANNELS), _WHITE)


def _at_least(values: Any, least: Any) -> Any:
    if isinstance(values, float):
        return max(values, least)
    return namespace(values).where(values < least, least, values)
