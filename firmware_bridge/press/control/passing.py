"""Keeps a target well inside the limit in dEab by which the report judges a solid.

Models answer with the least CIEDE2000, which forgives an error in chroma that dEab does not.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from chromaloop.colorimetry.difference import de76
from chromaloop.colorimetry.readings import Floats
from chromaloop.config.aims import Lab
from chromaloop.config.job import MOST_DRY_BACK_DENSITY
from chromaloop.inference.ink.runtime import InkAnswer

# A model of one ink: its answers to aims (rows, 3), inside windows (rows, 2).
Ask = Callable[[Floats, Floats], InkAnswer]

_WELL_INSIDE = 0.9  # of the limit
_LEAST_ALLOWANCE_DENSITY = 0.03  # zones scatter, however tight their tolerance is set
# How far a target may lie from the least dEab, for each dEab of room there. Without this, the
# target of an ink that only just passes would swing with the instrument's noise.
_REACH_DENSITY_PER_DE = 0.1
_MOST_PAST_FLAT_DENSITY = 0.05  # this already takes about half as much ink again
_ASKED_POINTS, _STEP_DENSITY = 33, 0.002
_SAME_INK_DE76 = 0.5


class Passing(NamedTuple):
    """A target for the dry sheet, and the room that it leaves for dry-back."""

    density: float
    lab: Floats
    room_above: float  # a wet sheet that is this much denser is still well inside
    room_below: float  # the target may give way this far for a wet sheet's sake


class InkColours:
    """One ink's colour at every density in and around its window, according to one model.

    Asking takes milliseconds, so the colours are kept, and shifted to meet each later answer.
    """

    def __init__(self, ask: Ask, aim: Lab, window: Floats, tolerance_density: float) -> None:
        self._aim, self._window = np.array(aim), window
        self._allowance = max(tolerance_density, _LEAST_ALLOWANCE_DENSITY)
        low, high = window[0] - self._allowance, window[1] + self._allowance
        high += MOST_DRY_BACK_DENSITY
        asked = np.linspace(low, high, _ASKED_POINTS)
        found = ask(np.tile(self._aim, (len(asked), 1)), np.column_stack([asked, asked]))
        self._densities = np.arange(low, high, _STEP_DENSITY)
        self._lab = np.array([np.interp(self._densities, asked, each) for each in found.lab.T])
        self._flat_density = np.inf
        if found.flat.any():
            # Aimed at the densest colour, a model stops just where more ink barely helps.
            self._flat_density = float(ask(found.lab[-1:], np.array([[low, high]])).density[0])

    def still_fit(self, density: float, lab: Floats, window: Floats) -> bool:
        """Whether a later answer is of the same ink and window."""
        return bool(
            math.dist(self._lab_at(density), lab) < _SAME_INK_DE76
            and np.abs(window - self._window).max() < _STEP_DENSITY
        )

    def passing(self, nearest: float, lab: Floats, limit_de76: float) -> Passing:
        """The density next to `nearest` (whose colour is `lab`) that is well inside the limit, and
        whose zones pass while in tolerance. As the room for that runs out, it is the least dEab.
        """
        shift, well_inside = lab - self._lab_at(nearest), _WELL_INSIDE * limit_de76
        densities, miss = self._densities, de76(self._aim - shift, self._lab.T)
        at = int(miss.argmin())
        least, reach = densities[at], max(well_inside - miss[at], 0) * _REACH_DENSITY_PER_DE

        def within(most_de76: float, allowance: float) -> tuple[float, float]:
            """The densities around the least dEab that stay under this, give or take so much."""
            outside = miss > most_de76
            outside[0] = outside[-1] = True
            first, last = at - outside[at::-1].argmax(), at + outside[at:].argmax()
            return min(densities[first] + allowance, least), max(densities[last] - allowance, least)

        lightest, darkest = within(well_inside, 0)
        low, high = within(limit_de76, self._allowance)
        low, high = max(low, lightest, least - reach), min(high, darkest, least + reach)
        density = min(max(nearest, low), high)
        if density > (stop := max(self._flat_density, nearest)):
            # Ink that barely helps is spent only on the target itself, and only if it then passes.
            further = min(max(lightest - stop, 0), _MOST_PAST_FLAT_DENSITY)
            room = limit_de76 - np.interp(stop + further, densities, miss)
            density = stop + further * min(max(room / (limit_de76 - well_inside), 0), 1)
        low, high = min(self._window[0], nearest), max(self._window[1], nearest)
        density = float(min(max(density, low), high))
        floor = max(min(lightest + self._allowance / 2, least), least - reach, low)
        return Passing(
            density,
            lab if density == nearest else self._lab_at(density) + shift,
            room_above=float(max(darkest - density, 0)),
            room_below=float(max(density - floor, 0)),
        )

    def _lab_at(self, density: float) -> Floats:
        return np.array([np.interp(density, self._densities, each) for each in self._lab])
