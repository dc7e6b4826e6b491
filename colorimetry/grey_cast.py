"""A grey's cast in words, and how solids and mid-tones bring it about. Arrays run C, M, Y."""

import numpy as np
from numpy.typing import ArrayLike

from chromaloop.colorimetry.conditions import DensityStatus
from chromaloop.colorimetry.readings import Floats

# Each name holds from its hue angle up to the next one's.
_HUES_FROM = {"red": 15, "yellow": 60, "green": 125, "cyan": 190, "blue": 250, "magenta": 310}

# The change in a, b and tone value increase of the grey 50/40/40 for each 0.10 D of a solid,
# from a Yule-Nielsen Neugebauer model of FOGRA51. A press's dots spread too, so it responds more.
_CYAN, _MAGENTA = (-0.54, -0.93, 0.8), (0.94, 0.11, 0.8)
_PER_TENTH_DENSITY = {
    "T": (_CYAN, _MAGENTA, (-0.17, 2.09, 1.2)),
    "E": (_CYAN, _MAGENTA, (-0.12, 1.41, 0.9)),
}
# In the same model, the Status T density that casts the grey as one point of plate tone does.
_DENSITY_PER_POINT = (0.06, 0.067, 0.037)


def cast_name(da: float, db: float) -> str:
    """The colour towards which a grey is off."""
    hue = np.degrees(np.arctan2(db, da))
    return min(_HUES_FROM, key=lambda name: (hue - _HUES_FROM[name]) % 360)


def effects_of_solids(density_errors: ArrayLike, status: DensityStatus) -> Floats:
    """For each ink, the mid grey's change in a and b, and its own mid-tone's change in points."""
    tenths = 10 * np.asarray(density_errors, float)
    return np.asarray(tenths[:, None] * _PER_TENTH_DENSITY[status])


def effects_of_mid_tones(errors_pct: ArrayLike) -> Floats:
    """The same for mid-tones that are off by these points, under solids that are on target."""
    errors = np.asarray(errors_pct, float)
    return np.column_stack([effects_of_solids(errors * _DENSITY_PER_POINT, "T")[:, :2], errors])
