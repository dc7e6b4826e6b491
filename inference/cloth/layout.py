"""The inputs of a cloth model: one or two colours, the warp's share, then any thread densities."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from chromaloop.colorimetry.draft import NAMED_WEAVES
from chromaloop.colorimetry.readings import Floats

CLOTH = ("L", "a", "b")
WARP = ("warp_L", "warp_a", "warp_b")
WEFT = ("weft_L", "weft_a", "weft_b")
YARN = ("yarn_L", "yarn_a", "yarn_b")  # warp and weft alike
SHARE = "warp_share"  # of the crossings, those that have the warp on the measured face
DENSITIES = ("reed", "picks")  # ends and picks per cm
MOST_PER_CM = 1000

WEAVES = {name: weave.warp_share for name, weave in NAMED_WEAVES.items()}


class Parts(NamedTuple):
    """The columns of an input array, each part (rows, k), by what they mean."""

    colours: list[Any]
    warp_share: Any
    densities: Any  # None if there are none


def split(inputs: Any) -> Parts:
    """Three columns at most follow the colours, so the width tells how many colours there are."""
    width = inputs.shape[1]
    end = 3 if width <= 6 else 6
    return Parts(
        [inputs[:, first : first + 3] for first in range(0, end, 3)],
        inputs[:, end : end + 1],
        inputs[:, end + 1 :] if width > end + 1 else None,
    )


def arrange(names: Sequence[str], values: Mapping[str, ArrayLike]) -> Floats:
    """The named values side by side. A single number serves every row."""
    columns = np.broadcast_arrays(*(np.asarray(values[name], float) for name in names))
    return np.stack(columns, axis=-1).reshape(-1, len(names))


def channels(names: Sequence[str], lab: ArrayLike) -> dict[str, Floats]:
    """A colour, or an array of them, as values for `arrange`."""
    return dict(zip(names, np.moveaxis(np.asarray(lab, float), -1, 0), strict=True))
