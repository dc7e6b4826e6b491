"""Finds the law's constants from measured formulas, by least CIEDE2000."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize, nnls
from scipy.special import expit, logit

from chromaloop.colorimetry.cielab import lab_to_xyz
from chromaloop.colorimetry.difference import local_metric
from chromaloop.colorimetry.readings import Floats, Spectra
from chromaloop.colorimetry.resampling import resampling
from chromaloop.inference.mixture.bases import colorant_counts, find_bases, fixed_bases
from chromaloop.inference.mixture.law import (
    BANDS_NM,
    BLACK,
    LAB_OFFSET,
    ROOTS_TO_LAB,
    Constants,
    ground_terms,
)

_BANDS = len(BANDS_NM)
_APART = np.subtract.outer(np.arange(_BANDS), np.arange(_BANDS))
_SMOOTH = np.linalg.cholesky(np.exp(-np.abs(_APART) / 6)).T  # turns white noise into a curve
_SPECTRUM_WEIGHT = 0.3  # beside the colour's: enough to tell metamers apart
_SINGLE_WEIGHT = 0.3  # of a row with one ingredient: the law is there to predict mixtures
_NOISE_SQUARED = 0.5  # errors count by their square below it, and by their size above
_PRIOR_WEIGHT = 0.1
_MOST_SURFACE, _MOST_INNER = 0.1, 0.95
_GLAZE, _OPAQUE = 1.0, 1e4  # the scattering of a usual amount, at the two starts
_TRIAL_STEPS, _FURTHER_STEPS = 50, 150
_CLEARLY_BETTER = 0.97
_BETTER_ON_LADDERS = 0.85  # laws that fit ladders alike can differ widely on mixtures
_COLORANT_SCATTERING = 0.03  # of a usual dose at the start, beside that of its base
_NEXT_TO_NONE = 1e-6
_START_GROUND_SURFACE_INNER = logit([[0.9], [0.1], [0.6]]) + np.zeros(_BANDS)
_STEP = 1e-20  # imaginary, which gives a derivative without rounding error
_NUDGE_GROUND = np.array([[_STEP * 1j], [0]])  # turned over, it nudges the inner share instead


def calibrate(
    amounts: Floats, lab: Floats, spectra: Spectra | None, weights: Floats, rough: bool
) -> Constants:
    """Fits K and S, given the law's `band_weights`. Without spectra, bands are a smooth guess.

    A table that does not show the ground through the layer is taken to be of opaque paint.
    """
    fixed = fixed_bases(amounts)
    found = _calibrate_varied(amounts[:, ~fixed], lab, spectra, weights, rough)

    def with_fixed(curves: Floats) -> Floats:
        """No table tells a fixed base from the medium, so the base is given the medium's part."""
        every = np.zeros((len(fixed) + 1, _BANDS))
        every[np.append(~fixed, True)] = curves
        if fixed.any():
            every[:-1][fixed] = curves[-1] * (1 - _NEXT_TO_NONE) / amounts[0, fixed].sum()
            every[-1] *= _NEXT_TO_NONE
        return every

    return found._replace(
        absorption=with_fixed(found.absorption), scattering=with_fixed(found.scattering)
    )


def _calibrate_varied(
    amounts: Floats, lab: Floats, spectra: Spectra | None, weights: Floats, rough: bool
) -> Constants:
    usual = np.array([np.median(each[each > 0]) if each.any() else 1.0 for each in amounts.T])
    problem = _Problem(amounts / usual, lab, spectra, weights)
    starts = [problem.start(_OPAQUE), problem.start(_GLAZE)]
    bases, is_mixed = find_bases(amounts), colorant_counts(amounts).max() > 1
    if bases.any() or not is_mixed or not amounts.any(axis=1).all():
        starts.insert(0, problem.start_in_base(bases))
    best, *others = (problem.improve(start, np.zeros_like(start), _TRIAL_STEPS) for start in starts)
    for other in others:
        if other.loss < (_CLEARLY_BETTER if is_mixed else _BETTER_ON_LADDERS) * best.loss:
            best = other
    if not rough:
        best = problem.improve(best.start, best.moves, _FURTHER_STEPS)
    found = _constants(best.start + best.moves @ _SMOOTH)
    per_unit = 1 / np.append(usual, 1)[:, None]
    return found._replace(
        absorption=found.absorption * per_unit, scattering=found.scattering * per_unit
    )


def _constants(curves: Floats) -> Constants:
    """Any numbers give possible constants. Rows: log K, log S, ground, then surface and inner."""
    absorption, scattering = np.exp(curves[:-3].clip(-30, 30)).reshape(2, -1, _BANDS)
    surface, inner = expit(curves[-2:].sum(axis=1) / _BANDS)
    surface = BLACK + _MOST_SURFACE * surface
    return Constants(absorption, scattering, expit(curves[-3]), surface, _MOST_INNER * inner)


class _Fit(NamedTuple):
    start: Floats
    moves: Floats  # from the start, before smoothing
    loss: float


class _Problem:
    def __init__(
        self, amounts: Floats, lab: Floats, spectra: Spectra | None, weights: Floats
    ) -> None:
        self._amounts = np.column_stack([amounts, np.ones(len(amounts))])
        self._weights = weights
        is_mixed = (amounts > 0).sum(axis=1) > 1
        self._row_weights = np.where(is_mixed | ~is_mixed.any(), 1.0, _SINGLE_WEIGHT)
        self._lab, self._metric = (lab - LAB_OFFSET).T.copy(), local_metric(lab).T.copy()
        if spectra is None:
            self._reflectance, self._roots = _smooth_spectra(lab, weights), None
        else:
            self._reflectance = spectra.reflectance @ resampling(spectra.wavelengths_nm, BANDS_NM)
            self._roots = np.cbrt(self._reflectance.clip(min=BLACK)).T.copy()

    def start(self, scattering: float) -> Floats:
        """The first guess: each ingredient looks like the rows it dominates, in a clear medium."""
        dominance = (self._amounts / self._amounts.sum(axis=1, keepdims=True))[:, :-1] ** 4 + 1e-12
        looks = (dominance / dominance.sum(axis=0)).T @ self._reflectance.clip(0.01, 0.95)
        log_s = np.full((len(looks) + 1, _BANDS), np.log(scattering))
        log_s[-1] = np.log(0.05)
        looks = np.vstack([looks, np.full(_BANDS, 0.8)])
        log_k = log_s + np.log((1 - looks) ** 2 / (4 * looks))
        return np.vstack([log_k, log_s, _START_GROUND_SURFACE_INNER])

    def start_in_base(self, bases: NDArray[np.bool_]) -> Floats:
        """Single-constant Kubelka-Munk: colorants absorb, and an opaque base scatters.

        If no ingredient is a base, the medium is.
        """
        medium = _NEXT_TO_NONE if bases.any() else 1.0
        s = np.append(np.where(bases, 1.0, _COLORANT_SCATTERING), medium)
        *_, surface, inner = _constants(_START_GROUND_SURFACE_INNER)
        outside = (self._reflectance - surface).clip(0.003, 0.98)
        inside = outside / (1 - inner + inner * outside)
        ratios = (1 - inside) ** 2 / (2 * inside)
        shares = self._amounts * s / (self._amounts @ s)[:, None]
        # Each row counts by its relative error, or the darkest would decide everything.
        fits = [nnls(shares / (each[:, None] + 0.01), each / (each + 0.01)) for each in ratios.T]
        own_ratios = np.transpose([fit[0] for fit in fits]).clip(min=1e-3)
        log_s = np.log(_OPAQUE * s)[:, None] + np.zeros(_BANDS)
        return np.vstack([log_s + np.log(own_ratios), log_s, _START_GROUND_SURFACE_INNER])

    def improve(self, start: Floats, moves: Floats, steps: int) -> _Fit:
        def objective(flat: Floats) -> tuple[float, Floats]:
            loss, slope = self._loss(start + flat.reshape(start.shape) @ _SMOOTH)
            prior = _PRIOR_WEIGHT * flat
            return loss + float(prior @ flat), (slope @ _SMOOTH.T).ravel() + 2 * prior

        found = minimize(
            objective, moves.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": steps}
        )
        return _Fit(start, found.x.reshape(start.shape), float(found.fun))

    def _loss(self, curves: Floats) -> tuple[float, Floats]:
        """The law on every row, then back through it for the slope: `by_x` is d loss / d x.

        Arrays are (bands, rows), along which numpy's loops are longest.
        """
        absorption, scattering, ground, surface, inner = _constants(curves)
        nudged = ground_terms(ground + _NUDGE_GROUND, inner + _NUDGE_GROUND[::-1])
        bare, lift_k, lift_s, depth_k, depth_s = nudged[:, 0, :, None].real
        k, s = absorption.T, scattering.T
        per_amount = np.vstack([k, k + 2 * s, lift_k * k + lift_s * s, depth_k * k + depth_s * s])
        absorbed, extinct, lift, depth = (per_amount @ self._amounts.T).reshape(4, _BANDS, -1)
        h_squared = absorbed * extinct
        h = np.sqrt(h_squared)
        hiding = h / np.tanh(h)
        below = depth + hiding
        change = lift / below
        loss, by_reflectance = self._misfit(change + (bare + surface))

        by_lift = by_reflectance / below
        by_depth = -by_lift * change
        by_h_over_h = by_depth * ((hiding - (hiding - h) * (hiding + h)) / h_squared)
        by_rows = by_h_over_h * extinct, by_h_over_h * absorbed, by_lift, by_depth
        by_absorbed, by_extinct, by_lift, by_depth = (each @ self._amounts for each in by_rows)
        by_k = by_lift * lift_k + by_depth * depth_k + (by_absorbed + by_extinct) / 2
        by_s = by_lift * lift_s + by_depth * depth_s + by_extinct
        by_bare = by_reflectance.sum(axis=1)
        by_terms = [by_bare, *(np.vecdot(by, x) for by in (by_lift, by_depth) for x in (k, s))]
        by_ground, by_inner = (np.array(by_terms)[:, None] * nudged.imag).sum(axis=0) / _STEP
        gloss = surface - BLACK
        slope = np.empty_like(curves)
        slope[:-3] = np.hstack([by_k * k, by_s * s]).T
        slope[-3] = by_ground * ground * (1 - ground)
        slope[-2] = by_bare.sum() / _BANDS * gloss * (1 - gloss / _MOST_SURFACE)
        slope[-1] = by_inner.sum() / _BANDS * inner * (1 - inner / _MOST_INNER)
        return loss, slope

    def _misfit(self, reflectance: Floats) -> tuple[float, Floats]:
        """The summed error, and its slope by each reflectance."""
        roots = np.cbrt(self._weights.T @ reflectance)
        miss = ROOTS_TO_LAB.T @ roots - self._lab
        pull = (self._metric * miss).sum(axis=1)
        errors = np.sqrt((pull * miss).sum(axis=0) + _NOISE_SQUARED)
        by_lab = pull * (self._row_weights / errors)
        slope = self._weights @ (ROOTS_TO_LAB @ by_lab / (3 * roots * roots))
        if self._roots is None:
            return float(self._row_weights @ errors), slope
        roots = np.cbrt(reflectance)
        miss, scale = roots - self._roots, 100**2 / _BANDS  # about that of L*
        spread = np.sqrt(scale * (miss * miss).sum(axis=0) + _NOISE_SQUARED)
        slope += miss * (_SPECTRUM_WEIGHT * scale / 3 * self._row_weights / spread) / roots**2
        return float(self._row_weights @ (errors + _SPECTRUM_WEIGHT * spread)), slope


def _smooth_spectra(lab: Floats, weights: Floats) -> Floats:
    likely = _SMOOTH.T @ _SMOOTH @ weights
    return np.asarray(lab_to_xyz(lab, np.ones(3)) @ np.linalg.solve(weights.T @ likely, likely.T))
