"""The law of a process: for each property, a quadratic surface and a smooth departure from it.

Both are terms of one Gaussian process. The runs themselves decide how far each term is shrunk, so
a table with fewer runs than a quadratic has coefficients still gives a sober surface.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve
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
    count, identity = settings.shape[1], np.eye(len(values))
    guess = np.log([0.5 / count, 0.1 / count**2, 0.3, *[1.5 * np.sqrt(count)] * count, 0.02])
    products, gaps = settings @ settings.T, np.square(settings[:, None] - settings)

    def cost_and_gradient(logs: Floats) -> tuple[float, Floats]:
        slope, curvature, departure, *lengths, noise = np.exp(logs)
        reach = np.power(lengths, -2)
        smooth = departure * np.exp(-gaps @ reach / 2)
        terms = slope * products, curvature * products**2, smooth, noise * identity
        factor = cho_factor(sum(terms, np.ones_like(identity)))
        inverse = cho_solve(factor, identity)
        weights, away = inverse @ values, (logs - guess) / _PRIOR_SD
        cost = (values @ weights + away @ away) / 2 + np.log(factor[0].diagonal()).sum()
        # Rasmussen and Williams, Gaussian Processes for Machine Learning, equation 5.9.
        by_covariance = (inverse - np.outer(weights, weights)) / 2
        *by_variances, by_noise = (np.vdot(by_covariance, term) for term in terms)
        by_lengths = np.tensordot(by_covariance * smooth, gaps) * reach
        return cost, np.array([*by_variances, *by_lengths, by_noise]) + away / _PRIOR_SD

    bounds = [_LOG_BOUNDS] * len(guess)
    found = minimize(cost_and_gradient, guess, jac=True, bounds=bounds, tol=1e-4)
    return list(np.exp(found.x).tolist())
