"""What measured swatches teach about a lot: a Gaussian process on what the prediction missed.

A swatch corrects its own construction fully, other densities and weaves of its yarns nearly so,
other wefts on its warp partly, and other warps not at all.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from pydantic import Field

from chromaloop.colorimetry.readings import Floats
from chromaloop.firmware_bridge.loom.colour.yarns import Colour, Value, Yarn
from chromaloop.inference.cloth.layout import MOST_PER_CM

# How much of a miss, in Lab units, is expected from each cause. Only the ratios matter.
_WARP_SD = 1.5  # the warp's dye lot, the loom and the finish: common to all wefts
_LIKE_WEFTS_SD = 1.5  # the model's own error, which is alike for wefts of like colour
_WEFT_SD = 1.5  # this weft's dye lot
_SWATCH_SD = 0.05  # an averaged reading's noise
# How far a swatch's correction carries.
_WEFT_REACH_DE76 = 30.0
_SHARE_REACH = 0.5
_LOG_DENSITY_REACH = 0.7  # a factor of two


class Construction(Value):
    warp: Yarn
    weft: Yarn
    weave: str | None  # None for a draft, which only its share describes
    warp_share: float = Field(ge=0, le=1)
    reed: float = Field(gt=0, le=MOST_PER_CM)
    picks: float = Field(gt=0)  # journals hold any that was typed: see `guard.woven_refusal`

    def at(self, picks: float) -> "Construction":
        return self.model_copy(update={"picks": picks})

    def is_like(self, other: "Construction") -> bool:
        """The same cloth, but for its pick density."""
        mine, theirs = ((c.warp, c.weft, c.warp_share, c.reed) for c in (self, other))
        return mine == theirs


class Swatch(Value):
    construction: Construction
    colour: Colour
    name: str | None = None  # if the weaver gave one
    number: int = 0  # in its lot, from 1; never used twice


def on_warp(swatches: Iterable[Swatch], warp: Yarn) -> list[Swatch]:
    """The last swatch measured of each construction on this warp. It replaces earlier ones."""
    latest = {
        (cloth.weft, cloth.warp_share, cloth.reed, cloth.picks): swatch
        for swatch in swatches
        if (cloth := swatch.construction).warp == warp
    }
    return list(latest.values())


def correction(
    cloths: Sequence[Construction], woven: Sequence[Swatch], predicted: Floats
) -> Floats:
    """The Lab to add for each cloth. `woven` is from `on_warp`, and was `predicted` so."""
    known = _places([swatch.construction for swatch in woven])
    misses = np.array([swatch.colour.lab for swatch in woven]) - predicted
    # The jitter is for two yarns that were given the very same colour.
    weights = np.linalg.solve(_covariance(known, known) + 1e-9 * np.eye(len(known)), misses)
    return np.asarray(_covariance(_places(cloths), known) @ weights)


def _places(cloths: Sequence[Construction]) -> Floats:
    """The weft's Lab, then share, reed and picks, each in units of its reach."""
    places = np.array([(*c.weft.colour.lab, c.warp_share, c.reed, c.picks) for c in cloths])
    places[:, 4:] = np.log(places[:, 4:])
    return np.asarray(places / ([_WEFT_REACH_DE76] * 3 + [_SHARE_REACH] + [_LOG_DENSITY_REACH] * 2))


def _covariance(these: Floats, those: Floats) -> Floats:
    weft, setting = (
        sum(np.square(these[:, None, axis] - those[:, axis]) for axis in axes)
        for axes in (range(3), range(3, 6))
    )
    yarns = _WARP_SD**2 + _LIKE_WEFTS_SD**2 * np.exp(-weft / 2) + _WEFT_SD**2 * (weft == 0)
    return np.asarray(yarns * np.exp(-setting / 2) + _SWATCH_SD**2 * (weft + setting == 0))
