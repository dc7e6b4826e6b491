"""Default density windows: wide enough for any sound ink, narrow enough to stop a runaway."""

import numpy as np

from chromaloop.colorimetry.cielab import lab_to_xyz
from chromaloop.colorimetry.conditions import Conditions
from chromaloop.config.aims import Aim, Lab

Window = tuple[float, float]

ANY_INK: Window = (0.05, 2.8)
_COATED = {"C": (0.85, 2.0), "M": (0.85, 2.0), "Y": (0.65, 1.5), "K": (1.1, 2.3)}
_UNCOATED = {"C": (0.55, 1.6), "M": (0.55, 1.6), "Y": (0.5, 1.3), "K": (0.7, 1.7)}
_COATED_BLACK_BELOW_L = 26
# Status E's narrow blue filter, and a polariser, each read the same film as denser.
_STATUS_E_YELLOW_GAIN = 0.4
_POLARISER_GAIN = 0.3
_SECOND_FILM_GAIN, _DENSEST_DOUBLE_HIT = 1.4, 3.2


def default_window(
    ink: str, conditions: Conditions, aim: Aim | None = None, own_lab: Lab | None = None
) -> Window:
    """Absolute densities. `own_lab` is the job's colour for this ink, which replaces the aim."""
    if ink not in _COATED:
        low, high = _around_colour(own_lab) if own_lab else ANY_INK
    elif aim and "K" in aim.solids and not own_lab:
        coated = aim.solids["K"][0] < _COATED_BLACK_BELOW_L
        low, high = (_COATED if coated else _UNCOATED)[ink]
    else:
        low, high = _UNCOATED[ink][0], _COATED[ink][1]
        if own_lab:
            low = min(low, _around_colour(own_lab)[0])
    if ink == "Y" and conditions.density_status == "E":
        high += _STATUS_E_YELLOW_GAIN
    if conditions.condition == "M3":
        high += _POLARISER_GAIN
    return round(low, 2), round(high, 2)


def for_two_films(window: Window) -> Window:
    """A second film adds less density than the first: it traps badly, and gloss sets a limit."""
    low, high = window
    return low, round(min(_SECOND_FILM_GAIN * high, _DENSEST_DOUBLE_HIT), 2)


def _around_colour(lab: Lab) -> Window:
    # Density filters are narrower than the eye's, so an ink reads between about once and twice
    # the density of its darkest tristimulus value.
    darkest = float(lab_to_xyz(np.array(lab, dtype=float), np.ones(3)).min())
    density = -float(np.log10(max(darkest, 0.01)))
    return max(ANY_INK[0], 0.5 * density), min(ANY_INK[1], 2.4 * density + 0.3)
