"""Fits the law's tuning to measured cloths: robust Bayesian least squares in CIEDE2000's measure.

The tuning of a row is a weighted sum of that row's features. Each term's weights have a prior whose
width is estimated from the same rows (MacKay's evidence rule), so a term that a table cannot
support fades, and nothing is left to search.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from chromaloop.colorimetry.difference import local_metric
from chromaloop.colorimetry.readings import Floats
from chromaloop.inference.cloth.law import Tuning

_WIDTHS = Tuning(3, 3, 3, 1, 3, 1, 1, 3, 1)
_ENDS = np.cumsum(_WIDTHS).tolist()
_SLOTS = {
    name: slice(end - width, end)
    for name, width, end in zip(Tuning._fields, _WIDTHS, _ENDS, strict=True)
}
_TUNING_WIDTH = _ENDS[-1]

_ROUNDS, _ROUGH_ROUNDS = 10, 4
_HALVINGS = 8
_NUDGE = 1e-4
_NUDGES = _NUDGE * np.eye(_TUNING_WIDTH + 1, _TUNING_WIDTH, k=-1)[:, None]  # the first is none
_ROWS_AT_ONCE, _NUDGED_ROWS_AT_ONCE = 2048, 8192
_ROW_FREEDOM, _YARN_FREEDOM = 4, 3  # of Student's t: a mislabelled cloth or cone pulls little
_MEDIAN_CHI_SQUARED_3 = 2.37
_LEAST_NOISE_DE00 = 0.02
_TRUST_IN_SPREAD = 0.5  # a term's own spread counts as this many weights' worth of evidence

Features = Mapping[str, Any]  # each (rows, k)
Weights = dict[str, Floats]  # for each of the features, (k, tuning width)


class Term(NamedTuple):
    """One set of weights. It may act in several places, as a yarn does in warp and in weft."""

    acts: Mapping[str, str]  # which features drive each field of `Tuning`
    spread: float  # the size expected of a weight, before any evidence
    channels_alike: bool = False
    has_outliers: bool = False  # one feature's weights may be far larger than the others'


def tuning_of(values: Any) -> Tuning:
    return Tuning(*(values[..., slot] for slot in _SLOTS.values()))


def calibrate(
    law: Callable[[Tuning], Floats],
    features: Features,
    terms: Sequence[Term],
    measured: Floats,
    rough: bool,
) -> Weights:
    """Fits the terms of `law`, which gives each row's Lab. Terms without features are left out."""
    design = _Design(features, [t for t in terms if set(t.acts.values()) <= features.keys()])
    metric = np.linalg.cholesky(local_metric(measured)).mT  # makes a miss as long as its CIEDE2000

    def misses(tuning: Floats) -> Floats:
        return np.asarray(np.matvec(metric, measured - law(tuning_of(tuning))))

    def cost(weights: Floats, missed: Floats, trust: Floats) -> float:
        return float(trust @ np.square(missed).sum(axis=1) + np.sum(weights**2 / prior.variances))

    prior = _Prior(design)
    weights = np.zeros(len(prior.variances))
    tuning = design.tuning(weights)
    missed = misses(tuning)
    for round_ in range(_ROUGH_ROUNDS if rough else _ROUNDS):
        trust = _trust(missed)
        curvature, pull = design.normal_equations(metric @ _slopes(law, tuning), missed, trust)
        covariance = np.linalg.inv(curvature + np.diag(1 / prior.variances))
        step = covariance @ (pull - weights / prior.variances)
        before = cost(weights, missed, trust)
        for _ in range(_HALVINGS):
            tried = design.tuning(weights + step)
            if cost(weights + step, left := misses(tried), trust) <= before:
                weights, tuning, missed = weights + step, tried, left
                break
            step /= 2
        if round_:  # the first round's misses are the plain law's, and say little about noise
            prior.update(weights, np.diag(covariance))
    return design.by_features(weights)


def _slopes(law: Callable[[Tuning], Floats], tuning: Floats) -> Floats:
    """(rows, 3, tuning width). One call of the law takes many nudges, unless the table is long."""
    count = max(_NUDGED_ROWS_AT_ONCE // len(tuning), 1)
    batches = (_NUDGES[first : first + count] for first in range(0, len(_NUDGES), count))
    labs = np.concatenate([law(tuning_of(tuning + nudges)) for nudges in batches])
    return np.asarray(np.moveaxis(labs[1:] - labs[0], 0, -1) / _NUDGE)


class _Design:
    """How one flat vector of weights becomes each row's tuning."""

    def __init__(self, features: Features, terms: Sequence[Term]) -> None:
        self.terms, self._features = terms, features
        self.shapes = []  # of each term's weights: (features, channels)
        for term in terms:
            field, name = next(iter(term.acts.items()))
            width = 1 if term.channels_alike else getattr(_WIDTHS, field)
            self.shapes.append((features[name].shape[1], width))
        self._ends = np.cumsum([0, *np.prod(self.shapes, axis=1)]).tolist()

    def split(self, flat: Floats) -> list[Floats]:
        spans = zip(pairwise(self._ends), self.shapes, strict=True)
        return [flat[start:end].reshape(shape) for (start, end), shape in spans]

    def by_features(self, flat: Floats) -> Weights:
        weights: Weights = {}
        for term, part in zip(self.terms, self.split(flat), strict=True):
            for field, name in term.acts.items():
                matrix = weights.setdefault(name, np.zeros((len(part), _TUNING_WIDTH)))
                matrix[:, _SLOTS[field]] += part
        return weights

    def tuning(self, flat: Floats) -> Floats:
        return np.asarray(sum(self._features[n] @ w for n, w in self.by_features(flat).items()))

    def normal_equations(
        self, slopes: Floats, missed: Floats, trust: Floats
    ) -> tuple[Floats, Floats]:
        root = np.sqrt(trust)[:, None]
        slopes, missed = slopes * root[..., None], missed * root
        curvature: Any = 0.0
        pull: Any = 0.0
        for first in range(0, len(missed), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            jacobian = np.hstack([self._jacobian(term, slopes, rows) for term in self.terms])
            curvature = curvature + jacobian.T @ jacobian
            pull = pull + jacobian.T @ missed[rows].reshape(-1)
        return curvature, pull

    def _jacobian(self, term: Term, slopes: Floats, rows: slice) -> Floats:
        total: Any = 0.0
        for field, name in term.acts.items():
            slope = slopes[rows, :, None, _SLOTS[field]]
            if term.channels_alike:
                slope = slope.sum(axis=-1, keepdims=True)
            total = total + slope * self._features[name][rows, None, :, None]
        return np.asarray(total).reshape(3 * len(total), -1)


class _Prior:
    """The variance allowed to every weight."""

    def __init__(self, design: _Design) -> None:
        self._design = design
        self._by_term = [term.spread**2 for term in design.terms]
        self.variances = np.repeat(self._by_term, np.prod(design.shapes, axis=1)).astype(float)

    def update(self, weights: Floats, doubts: Floats) -> None:
        """Updates each term's prior variance. `doubts` are the weights' posterior variances."""
        parts = map(self._design.split, (weights**2, doubts, self.variances))
        for index, (squares, doubt, variances) in enumerate(zip(*parts, strict=True)):
            term = self._design.terms[index]
            evidence = self._by_term[index] * np.sum(squares / variances)
            determined = np.sum(1 - doubt / variances)
            variance = (evidence + _TRUST_IN_SPREAD * term.spread**2) / (
                determined + _TRUST_IN_SPREAD
            )
            self._by_term[index] = variances[:] = variance
            if term.has_outliers:
                own = (squares + doubt).sum(axis=1, keepdims=True)
                variances[:] = (_YARN_FREEDOM * variance + own) / (_YARN_FREEDOM + doubt.shape[1])


def _trust(missed: Floats) -> Floats:
    """The inverse variance of each row, if the residuals follow Student's t."""
    squares = np.square(missed).sum(axis=1)
    noise = max(float(np.median(squares)) / _MEDIAN_CHI_SQUARED_3, _LEAST_NOISE_DE00**2)
    return np.asarray((_ROW_FREEDOM + 3) / (_ROW_FREEDOM * noise + squares))
