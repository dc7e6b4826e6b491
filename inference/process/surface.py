"""The law of a process: for each property, a quadratic surface and a smooth departure from it.

Both are terms of one Gaussian process. The runs themselves decide how far each term is shrunk, so
a table with fewer runs than a quadratic has coefficients still gives a sober surface.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg.lapack import dtrtri
from scipy.optimize import minimize

from chromaloop.colorimetry.arrays import Array, namespace
from chromaloop.colorimetry.readings import Floats
from chromaloop.inference.operators import affine

MAX_CENTRES = 200  # the rows that choose the shrinkage and carry the surface; all rows fit it

_PRIOR_SD = 2.0  # of the logarithm of each variance and length, about its first guess
_LEAST_VARIANCE = 1e-7
_LOG_BOUNDS = (np.log(1e-5), np.log(1e5))


@dataclass(frozen=True, eq=False)
class Surface:
    """One property. Settings and property are both standardised."""

    centres: Floats
    slope: float  # this and the next two are variances
    curvature: float
    departure: float
    lengths: Floats  # how far a departure reaches along each setting
    weights: Floats  # (centres, 1)

    def basis(self, settings: Array) -> Any:
        products = affine(settings, self.centres.T, 0.0)
        quadratic = (products * self.curvature + self.slope) * products + 1.0
        # Minus half the squared distance to each centre, multiplied out.
        pull = self.centres / self.lengths**2
        across = affine(settings, pull.T, -np.vecdot(pull, self.centres) / 2)
        own = affine(settings * settings, 0.5 / self.lengths[:, None] ** 2, 0.0)
        return quadratic + namespace(settings).exp(across - own) * self.departure

    def at(self, settings: Array) -> Any:
        return affine(self.basis(settings), self.weights, 0.0)


def fit_surface(settings: Floats, values: Floats, seed: int) -> Surface:
    chosen = np.sort(np.random.default_rng(seed).permutation(len(values))[:MAX_CENTRES])
    centres = settings[chosen]
    slope, curvature, departure, *lengths, noise = _most_probable(centres, values[chosen])
    shape = (centres, slope, curvature, departure, np.array(lengths))
    unweighted = Surface(*shape, np.empty(0))

    variances, axes = np.linalg.eigh(unweighted.basis(centres))
    distinct = variances > _LEAST_VARIANCE  # replicates add nothing to the basis
    whitening = axes[:, distinct] / np.sqrt(variances[distinct])
    terms = unweighted.basis(settings) @ whitening
    ridge = np.linalg.solve(terms.T @ terms + noise * np.eye(terms.shape[1]), terms.T @ values)
    return Surface(*shape, whitening @ ridge[:, None])


def _most_probable(settings: Floats, values: Floats) -> list[float]:
    """The variances of slope, curvature and departure, the lengths, and the noise's variance.

    On twenty runs the likelihood alone would chase noise, so the first guess serves as a prior.
    scikit-learn's kernels would spend ten times as long on their own bookkeeping.
    """
    rows, count = settings.shape
    guess = np.log([0.5 / count, 0.1 / count**2, 0.3, *[1.5 * np.sqrt(count)] * count, 0.02])
    products = (settings @ settings.T).ravel()
    gaps = np.square(settings[:, None] - settings).reshape(-1, count)
    # Each term's covariance for a variance of 1. The departure's depends on the lengths.
    terms = np.array([products, products**2, np.zeros_like(products), np.eye(rows).ravel()])
    is_variance = np.array([True] * 3 + [False] * count + [True])

    def cost_and_gradient(logs: Floats) -> tuple[float, Floats]:
        variances, reach = np.exp(logs[is_variance]), np.exp(-2 * logs[~is_variance])
        terms[2] = smooth = np.exp(gaps @ (-reach / 2))
        factor = np.linalg.cholesky((variances @ terms + 1).reshape(rows, rows))
        whitening = dtrtri(factor, lower=1)[0]
        inverse = whitening.T @ whitening
        weights, away = inverse @ values, (logs - guess) / _PRIOR_SD
        cost = (values @ weights + away @ away) / 2 + np.log(factor.diagonal()).sum()
        # Rasmussen and Williams, Gaussian Processes for Machine Learning, equation 5.9.
        by_covariance = (inverse - weights[:, None] * weights).ravel() / 2
        gradient = away / _PRIOR_SD
        gradient[is_variance] += terms @ by_covariance * variances
        gradient[~is_variance] += (by_covariance * smooth) @ gaps * reach * variances[2]
        return cost, gradient

    bounds = [_LOG_BOUNDS] * len(guess)
    found = minimize(cost_and_gradient, guess, jac=True, bounds=bounds, tol=1e-4)
    return list(np.exp(found.x).tolist())
