"""The colour of any tones of a print, from the patches of one chart.

A like print, with each ink's dot gain fitted, gives the outline. A Gaussian process adds what
the chart shows beyond that, and tells which patches do not agree with the others.
"""

import math
from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, lapack

from chromaloop.colorimetry.chart import Chart
from chromaloop.colorimetry.cielab import lab_to_xyz, xyz_to_lab
from chromaloop.colorimetry.curves.shape import CurveSearch, bernstein
from chromaloop.colorimetry.readings import Floats, Mask

MAX_INKS = 4
MAX_PATCHES = 2000  # the cost grows with their cube

_NODES_PCT = 50 - 50 * np.cos(np.linspace(0, np.pi, 8))
_ANY_WHITE = np.ones(3)
_SURFACE_SHARE = 0.65  # of the darkest solid's light: reflected by the surface, whatever is below
_PAPER_SIGMA_LAB, _NOISE_SIGMA_LAB = 6.0, 0.15
_BEND_VARIANCE, _BEND_WIDTH_PCT = 0.15, 45.0
_GAIN_STIFFNESS = 12.0
_MISREAD_SIGMAS, _MISREAD_MEDIANS, _MISREAD_DE76 = 8.5, 3.5, 2.0
_MOST_MISREAD_SHARE = 0.1
_TRAPPING_SCATTER = 3.0  # solid overprints follow less from the other patches than tints do


@dataclass(frozen=True, eq=False)
class PrintModel:
    """A polynomial in the inks' tones."""

    inks: tuple[str, ...]
    coefficients: Floats  # Bernstein's, with an axis for each ink and the last for Lab

    def lab_at(self, tones_pct: Floats) -> Floats:
        """For rows of tones."""
        first, second = _halves(bernstein(tones_pct, len(self.coefficients) - 1))
        partly = first @ self.coefficients.reshape(first.shape[1], -1)
        return np.asarray(second[:, None] @ partly.reshape(len(first), -1, 3))[:, 0]


class FittedPrint(NamedTuple):
    model: PrintModel
    misread: Mask  # by patch of the chart; these were left out


def fit_print(chart: Chart, like: PrintModel | None = None) -> FittedPrint:
    """Without a `like` print of the same inks, the chart must have paper and every solid."""
    like, kept = like or _neugebauer(chart), _thinned(chart)
    misread = np.zeros(len(kept), dtype=bool)
    most = math.ceil(_MOST_MISREAD_SHARE * kept.sum())
    while True:
        fit = _Fit(like, chart.tones_pct[kept], chart.lab[kept])
        if misread.sum() >= most or not len(odd := fit.oddest_patches()):
            return FittedPrint(fit.model(), misread)
        misread[np.flatnonzero(kept)[odd]] = True
        kept &= ~misread


class _Fit:
    def __init__(self, like: PrintModel, tones_pct: Floats, lab: Floats) -> None:
        self._like, self._tones_pct = like, tones_pct
        sigma = self._sigma_lab(tones_pct)
        covariance = math.prod(
            (_covariance(ink, ink) for ink in tones_pct.T), start=sigma * sigma.T
        )
        covariance[np.diag_indices(len(lab))] += _NOISE_SIGMA_LAB**2
        self._whitening: Floats = lapack.dtrtri(cholesky(covariance, lower=True), lower=True)[0]
        self._search = CurveSearch(
            tones_pct, lambda gained: like.lab_at(gained) - lab, _GAIN_STIFFNESS, self._whitening
        )
        self._gain = self._search.best()
        self._weights = self._whitening.T @ (self._whitening @ (lab - self._outline(tones_pct)))

    def oddest_patches(self) -> NDArray[np.intp]:
        """Those farthest from what a fit without them would predict, if they are too far."""
        count = len(self._weights)
        basis = np.linalg.qr(self._search.jacobian(self._gain.log_steps)).Q[: 3 * count]
        by_gain = (self._whitening.T @ basis.reshape(count, -1)).reshape(count, 3, -1)
        precision = (self._whitening**2).sum(axis=0)[:, None, None] * np.eye(3)
        precision -= by_gain @ by_gain.mT
        offsets = np.linalg.solve(precision, self._weights[..., None])[..., 0]
        sigmas = np.sqrt(np.abs((offsets * self._weights).sum(axis=1)))
        sigmas[(self._tones_pct == 100).sum(axis=1) > 1] /= _TRAPPING_SCATTER
        usual = float(np.median(sigmas))
        sigmas[np.linalg.norm(offsets, axis=1) < _MISREAD_DE76] = 0
        # A misread patch makes its neighbours look odd too, so few are taken at a time.
        limit = max(_MISREAD_SIGMAS, _MISREAD_MEDIANS * usual, sigmas.max() / 2)
        worst = np.argsort(-sigmas)[: math.ceil(count / 100)]
        return np.asarray(worst[sigmas[worst] > limit])

    def model(self) -> PrintModel:
        """The polynomial through the prediction on a grid, which is far quicker to evaluate."""
        count, size = len(self._like.inks), len(_NODES_PCT)
        grid = np.array(list(product(_NODES_PCT, repeat=count)))
        factors = [_covariance(ink, _NODES_PCT) for ink in self._tones_pct.T]
        first, second = _halves(np.stack(factors, axis=1))
        beyond = first.T @ _products(second, self._sigma_lab(self._tones_pct) * self._weights)
        lab = self._outline(grid) + self._sigma_lab(grid) * beyond.reshape(-1, 3)
        lab = lab.reshape(*[size] * count, 3)
        inverse = np.linalg.inv(bernstein(_NODES_PCT, size - 1))
        for axis in range(count):
            lab = np.moveaxis(np.tensordot(inverse, lab, (1, axis)), 0, axis)
        return PrintModel(self._like.inks, lab)

    def _outline(self, tones_pct: Floats) -> Floats:
        return self._like.lab_at(self._gain.plate_pct(tones_pct))

    def _sigma_lab(self, tones_pct: Floats) -> Floats:
        """Two prints differ about half as much in black as on paper."""
        return _PAPER_SIGMA_LAB * (self._like.lab_at(tones_pct)[:, :1] + 55) / 150


def _neugebauer(chart: Chart) -> PrintModel:
    """Overprints multiply what their inks let through. Mixing in Lab is Yule-Nielsen's n = 3."""
    count = len(chart.inks)
    xyz = lab_to_xyz(chart.lab_at(100 * np.eye(count + 1)[:, 1:]), _ANY_WHITE).clip(1e-4)
    surface = _SURFACE_SHARE * xyz.min()
    below = xyz - surface
    corners = np.array(list(product((0, 1), repeat=count)))
    passed = np.exp(corners @ np.log(below[1:] / below[0]))
    lab = xyz_to_lab(surface + below[0] * passed, _ANY_WHITE)
    return PrintModel(chart.inks, lab.reshape(*[2] * count, 3))


def _thinned(chart: Chart) -> Mask:
    """Of too many patches, those of one ink are kept first."""
    chance = np.random.default_rng(0).random(len(chart.lab))
    order = np.lexsort((chance, np.count_nonzero(chart.tones_pct, axis=1) > 1))
    return np.isin(np.arange(len(order)), order[:MAX_PATCHES])


def _covariance(one_pct: Floats, other_pct: Floats) -> Floats:
    """One ink's factor: a level, a slope up to the solid, and a bend that is 0 at both ends."""

    def bell(rows: Floats, columns: Floats) -> Floats:
        return np.asarray(np.exp(-0.5 * ((rows[:, None] - columns) / _BEND_WIDTH_PCT) ** 2))

    ends = np.array([0.0, 100.0])
    steps, of_row = np.unique(one_pct, return_inverse=True)  # a chart has few
    at_ends = bell(steps, ends) @ np.linalg.solve(bell(ends, ends), bell(ends, other_pct))
    bend = bell(steps, other_pct) - at_ends
    return np.asarray(1 + np.outer(steps, other_pct) / 100**2 + _BEND_VARIANCE * bend)[of_row]


def _halves(terms: Floats) -> tuple[Floats, Floats]:
    """For (rows, inks, terms), the products of the terms within each half of the inks."""
    first, second = (
        reduce(_products, half, np.ones((len(terms), 1)))
        for half in np.array_split(terms.swapaxes(0, 1), 2)
    )
    return first, second


def _products(one: Floats, other: Floats) -> Floats:
    """The outer product of each pair of rows, flattened."""
    return (one[:, :, None] * other[:, None]).reshape(len(one), -1)
