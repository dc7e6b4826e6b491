"""An ink's colour at any film thickness, and the film that comes nearest to an aim.

Light is absorbed in proportion to the film. Some never enters it (`surface`), and some is thrown
back in at its top and passes through again (`inner`). Written against the array API: numpy runs it
for fitting, and ndonnx traces it into law.onnx (python -m scripts.generate_ink_law).
"""

import copy
import math
from typing import Any, NamedTuple, Self

import numpy as np

from chromaloop.colorimetry.arrays import namespace
from chromaloop.colorimetry.cielab import xyz_to_lab
from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.difference import ciede2000
from chromaloop.colorimetry.illuminants import white_point
from chromaloop.colorimetry.tristimulus import xyz_weights

Array = Any  # numpy's or ndonnx's

# One solid cannot show these two, so the law alone takes the middle of what coated stock gives.
TYPICAL_SURFACE, TYPICAL_INNER = 0.007, 0.45
_WHOLE_SURFACE = 0.04
DARKEST_REFLECTANCE = 1e-4
BRIGHTEST_REFLECTANCE = 2.5
# More ink barely helps once 10 % more of it adds under 1 % to the density above paper.
FLAT_ELASTICITY = 0.1

# Films are natural logarithms of the thickness over that of the measured solid.
_THINNEST, _THICKEST, _STEPS = -4.0, 2.4, 32
_STEP = (_THICKEST - _THINNEST) / _STEPS
_FILMS = np.linspace(_THINNEST, _THICKEST, _STEPS + 1)[None, :]
# The window is cut by evenly spaced marks. Each survey looks round the best of the one before.
_LAST_MARK = 240
_ROUGH_SURVEYS = (np.arange(0.0, 241, 10), np.arange(0.0, 21, 2))
_LAST_SURVEY = np.arange(5.0)
_TINY = 1e-12


class Ink(NamedTuple):
    """One ink on one paper in each row. A single row stands for all."""

    paper: Array  # (rows, bands) reflectance
    solid: Array  # (rows, bands) reflectance at film 0
    surface: Array  # (rows, 1) reflectance of the film's surface alone
    inner: Array  # (rows, 1) share of the light that the surface throws back in
    density_weights: Array  # (rows, bands) of the ink's filter


class Viewing(NamedTuple):
    xyz_weights: Array  # (bands, 3)
    white: Array  # (3,)

    @classmethod
    def of(cls, wavelengths_nm: tuple[float, ...], conditions: Conditions) -> Self:
        seen_by = conditions.illuminant, conditions.observer
        return cls(xyz_weights(wavelengths_nm, *seen_by), white_point(*seen_by))


class Nearest(NamedTuple):
    """One entry per row."""

    density: Array
    de_left: Array
    lab: Array
    film: Array
    at_window: Array
    flat: Array


class InkPath:
    """The colours that an ink passes through as its film grows. Films are (rows, points)."""

    _BY_ROW = ("_density_weights", "_absorbance", "_bare", "_echo", "_surface", "_densities")

    def __init__(self, ink: Ink, viewing: Viewing) -> None:
        xp = self._xp = namespace(ink.solid)
        self._viewing = viewing
        self._density_weights = ink.density_weights[:, :, None]
        paper = xp.maximum(ink.paper, DARKEST_REFLECTANCE)
        solid = xp.maximum(ink.solid, DARKEST_REFLECTANCE)
        # No band is darker than the surface, so the surface gives way smoothly to one that is.
        share = xp.square(ink.surface / xp.minimum(paper, solid))
        surface = ink.surface / xp.sqrt(xp.sqrt(1.0 + xp.square(share)))
        # With light passing through again and again, it is 1 / R + echo that grows exponentially.
        echo = ink.inner / (1.0 - ink.inner)
        bare = 1.0 / xp.maximum(paper - surface, _TINY) + echo
        inked = 1.0 / xp.maximum(solid - surface, _TINY) + echo
        self._absorbance = xp.log(inked / bare)[:, None, :]
        self._bare, self._echo = bare[:, None, :], echo[:, None, :]
        self._surface = surface[:, None, :]
        self._paper_density = self._density(paper[:, None, :])
        self._densities = self._density(self._reflectance(xp.asarray(_FILMS)))

    def take(self, which: Array, dtype: Any) -> Self:
        """The paths of these rows, computing in `dtype`."""
        xp, taken = self._xp, copy.copy(self)
        taken._viewing = Viewing(*(xp.astype(each, dtype) for each in self._viewing))
        for name in self._BY_ROW:
            setattr(taken, name, xp.take(xp.astype(getattr(self, name), dtype), which, axis=0))
        return taken

    def colour(self, films: Array) -> tuple[Array, Array]:
        """Lab (rows, points, 3) and density (rows, points)."""
        reflectance = self._reflectance(films)
        lab = xyz_to_lab(reflectance @ self._viewing.xyz_weights, self._viewing.white)
        return lab, self._density(reflectance)

    def film_at(self, density: Array) -> Array:
        """The films that give these densities, or the nearest that can be printed."""
        rough = _crossing(self._densities, density)
        # Looking up the density that the first answer gives shows the table's own error there.
        error = _crossing(self._densities, self._density(self._reflectance(rough))) - rough
        return self._xp.clip(rough - error, _THINNEST, _THICKEST)

    def flat_film(self) -> Array:
        """The film (rows, 1) beyond which more ink barely helps."""
        xp = self._xp
        above_paper = xp.log(xp.maximum(self._densities - self._paper_density, _TINY))
        elasticity = (above_paper[:, 1:] - above_paper[:, :-1]) / _STEP
        return _crossing(-elasticity, xp.asarray([[-FLAT_ELASTICITY]])) + _STEP / 2

    def _reflectance(self, films: Array) -> Array:
        xp = self._xp
        dimming = self._bare * xp.exp(xp.exp(films)[:, :, None] * self._absorbance) - self._echo
        # A band that is brighter than the paper (fluorescence, noise) must not grow for ever.
        return self._surface + 1.0 / xp.maximum(dimming, 1 / BRIGHTEST_REFLECTANCE)

    def _density(self, reflectance: Array) -> Array:
        return self._xp.log((reflectance @ self._density_weights)[:, :, 0]) / -math.log(10)


def typical_surface(conditions: Conditions) -> float:
    """A polariser (M3) shuts out what the surface reflects, and a sphere can take in all of it."""
    if conditions.geometry == "di:8":
        return _WHOLE_SURFACE
    return 0.0 if conditions.condition == "M3" else TYPICAL_SURFACE


def nearest(
    inks: Ink, viewing: Viewing, which: Array, aim: Array, window: Array, shift: Array
) -> Nearest:
    """The point with the least CIEDE2000 to `aim` (rows, 3), inside `window` (rows, 2).

    `which` (rows,) picks each row's ink, so that what rows share is worked out once.
    `shift` (rows, 3) is added to the law's Lab: it is what the law is known to miss there.
    """
    xp = namespace(aim)
    paths = InkPath(inks, viewing)
    flat_film = xp.take(paths.flat_film(), which, axis=0)
    ends = paths.take(which, xp.float64).film_at(window)
    thinnest = ends[:, :1]
    thickest = xp.maximum(thinnest, xp.minimum(ends[:, 1:], flat_film))
    step = (thickest - thinnest) / _LAST_MARK

    def survey(centre: Array, marks: Array, dtype: Any) -> tuple[Array, Array, Array, Array]:
        """Mark, dE squared, density and Lab, with `marks` moved to lie round `centre` (rows, 1)."""
        span = float(marks[-1])
        marks = xp.clip(centre - span / 2, 0.0, _LAST_MARK - span) + xp.asarray(marks)
        lab, density = paths.take(which, dtype).colour(xp.astype(thinnest + step * marks, dtype))
        lab = lab + xp.astype(shift, dtype)[:, None, :]
        return marks, xp.square(ciede2000(xp.astype(aim, dtype)[:, None, :], lab)), density, lab

    centre = step * 0.0
    for marks in _ROUGH_SURVEYS:  # these only say where to look, so quick float32 will do
        marks, cost, _, _ = survey(centre, marks, xp.float32)
        centre = xp.take_along_axis(marks, xp.argmin(cost, axis=1, keepdims=True), axis=1)
    marks, cost, density, lab = survey(centre, _LAST_SURVEY, xp.float64)
    middle = xp.clip(xp.argmin(cost, axis=1, keepdims=True), 1, len(_LAST_SURVEY) - 2)
    chosen = (middle + xp.asarray([-1, 0, 1]))[:, :, None] == xp.arange(len(_LAST_SURVEY))
    table = xp.concat([xp.stack([thinnest + step * marks, cost, density], axis=2), lab], axis=2)
    best = _least_of_parabola(xp.astype(chosen, xp.float64) @ table)

    film = best[:, 0]
    thick_end = film >= thickest[:, 0] - 1e-9
    flat = thick_end & (flat_film[:, 0] < ends[:, 1])
    density = xp.minimum(xp.maximum(best[:, 2], window[:, 0]), window[:, 1])
    at_window = (film <= thinnest[:, 0] + 1e-9) | (thick_end & ~flat)
    de_left = xp.sqrt(xp.maximum(best[:, 1], 0.0))
    return Nearest(density, de_left, best[:, 3:], film, at_window, flat)


def _least_of_parabola(three: Array) -> Array:
    """Interpolates every column of three evenly spaced points to where column 1 is least."""
    xp = namespace(three)
    before, middle, after = three[:, 0, :], three[:, 1, :], three[:, 2, :]
    slope, bend = (after - before) / 2.0, after + before - 2.0 * middle
    offset = xp.clip(-slope[:, 1:2] / xp.maximum(bend[:, 1:2], _TINY), -1.0, 1.0)
    return middle + offset * (slope + offset * bend / 2.0)


def _crossing(table: Array, levels: Array) -> Array:
    """The films at which a rising table (rows, films) passes the levels (rows, points)."""
    xp = namespace(table)
    rise = xp.maximum(table[:, None, 1:] - table[:, None, :-1], _TINY)
    passed = xp.clip((levels[:, :, None] - table[:, None, :-1]) / rise, 0.0, 1.0)
    return _THINNEST + _STEP * xp.sum(passed, axis=2)
