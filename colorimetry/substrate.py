"""Colours as they would print on another paper."""

import numpy as np
from numpy.typing import ArrayLike

from chromaloop.colorimetry.cielab import lab_to_xyz, xyz_to_lab
from chromaloop.colorimetry.readings import Floats

_ANY_WHITE = np.ones(3)  # each of X, Y and Z is corrected alone, so the white cancels


def substrate_corrected(
    lab: ArrayLike, old_paper_lab: ArrayLike, new_paper_lab: ArrayLike, darkest_lab: ArrayLike
) -> Floats:
    """The tristimulus method: the paper becomes the new one, and the darkest colour stays.

    `darkest_lab` is one colour or many, of which the least X, Y and Z count.
    """
    xyz, old, new, darkest = (
        lab_to_xyz(np.asarray(each, dtype=float), _ANY_WHITE)
        for each in (lab, old_paper_lab, new_paper_lab, darkest_lab)
    )
    least = darkest.reshape(-1, 3).min(axis=0)
    share = (xyz - least) / np.where(old > least, old - least, np.inf)
    return np.asarray(xyz_to_lab(xyz + share * (new - old), _ANY_WHITE))
