"""How far a row lies from the training rows, and so how far its answer can be trusted."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from chromaloop.colorimetry.arrays import Array, namespace
from chromaloop.colorimetry.readings import Floats
from chromaloop.inference.dataset import Dataset, Ints
from chromaloop.inference.operators import affine, row_max, row_min
from chromaloop.inference.validation import COVERAGE, group_bound

RANGE_MARGIN = 0.1  # of an input's training range, on either side: any further is out of domain
DISTANCE_MARGIN = 0.25  # beyond the furthest row that validation tried

_FIXED_INPUT_PLAY = 0.01  # of its value: the half range of an input that never varied
_MAX_ROWS_KEPT, _LANDMARKS = 1024, 128  # a longer table is known by its landmarks alone
_ROUNDING = 1e-9  # keeps a squared distance above zero
# What a typical distance adds to the bound, in multiples of the bound at no distance.
_GROWTHS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
_ROWS_FOR_STEEP = 100  # fewer cannot show that the bound may be much tighter close by


@dataclass(frozen=True, eq=False)
class TrainingDomain:
    """Where the training rows lie, with each input's range scaled to -1..1.

    Its first view is of all inputs. Any others are of those that a group fixes, such as the warp's
    colour: they tell a new yarn from a new pairing of known ones.
    """

    middle: Floats
    half_range: Floats
    views: Floats  # (views, inputs) of 0 and 1
    landmarks: tuple[Floats, ...] = ()  # scaled rows, for each view

    @classmethod
    def of(cls, data: Dataset) -> Self:
        low, high = data.inputs.min(axis=0), data.inputs.max(axis=0)
        varies = high > low
        play = _FIXED_INPUT_PLAY * np.where(high == 0, 1.0, np.abs(high))
        fixed = (varies & _fixed_by(groups, data.inputs) for groups in data.groups.T)
        views = [np.ones_like(varies), *(v for v in fixed if 0 < v.sum() < varies.sum())]
        half_range = np.where(varies, (high - low) / 2, play)
        return cls((low + high) / 2, half_range, np.array(views, float)).with_rows(data.inputs)

    def with_rows(self, inputs: Floats) -> Self:
        scaled = self.scaled(inputs)
        return replace(self, landmarks=tuple(_landmarks(scaled * view) for view in self.views))

    def scaled(self, inputs: Array) -> Any:
        return affine(inputs, np.diag(1 / self.half_range), -self.middle / self.half_range)

    def distances(self, inputs: Array) -> Array:
        """(rows, views): to the nearest landmark. NaN if an input is not finite."""
        xp, scaled = namespace(inputs), self.scaled(inputs)
        nearest = [
            row_min(affine(scaled, -2 * marks.T, np.vecdot(marks, marks) + _ROUNDING))
            for marks in self.landmarks
        ]
        joined = xp.concat(nearest, axis=1) if len(nearest) > 1 else nearest[0]
        found: Array = xp.sqrt(affine(scaled * scaled, self.views.T, joined))
        return found


@dataclass(frozen=True, eq=False)
class Trial:
    """Held-out rows: how far each was from the rows of its fit, and how wrong."""

    distances: Floats  # (rows, views)
    errors: Floats  # (rows, 1 or outputs)
    groups: Ints  # (rows,): the held-out group of each, numbered from 0


@dataclass(frozen=True, eq=False)
class ErrorBound:
    """The error bound and the domain, on numpy or traced."""

    domain: TrainingDomain
    base: Floats  # (errors,)
    slopes: Floats  # (views, errors)
    reach: float  # the greatest distance in the domain

    @classmethod
    def calibrated(cls, domain: TrainingDomain, inputs: Floats, trials: Sequence[Trial]) -> Self:
        """Calibrates the error bound. All trials shape its growth; the first sets its height."""
        lines = np.array([_bound_line(trials, each) for each in range(trials[0].errors.shape[1])])
        tried = (domain.distances(inputs), *(trial.distances for trial in trials))
        reach = max(distances.max() for distances in tried) * (1 + DISTANCE_MARGIN)
        return cls(domain, lines[:, 0], lines[:, 1:].T, float(reach))

    def bound(self, distances: Array) -> Any:
        return affine(distances, self.slopes, self.base)

    def in_domain(self, inputs: Array, distances: Array) -> Any:
        scaled = self.domain.scaled(inputs)
        in_range = row_max(scaled * scaled) <= (1 + 2 * RANGE_MARGIN) ** 2
        return in_range & (row_max(distances) <= self.reach)


def _bound_line(trials: Sequence[Trial], column: int) -> Floats:
    """The bound at no distance, then its slope in each view: the line of least pinball loss."""
    first = trials[0]
    typical = np.maximum(first.distances.mean(axis=0), 0.01)
    group_views = len(typical) - 1

    def line(whole: float, in_groups: float) -> Floats:
        slopes = np.array([whole, *[in_groups] * group_views]) / typical
        height = group_bound(first.errors[:, column] / (1 + first.distances @ slopes), first.groups)
        return np.array([height, *(height * slopes)])

    def loss(line: Floats) -> float:
        bounds = ((each.errors[:, column], line[0] + each.distances @ line[1:]) for each in trials)
        return math.prod(itertools.starmap(_pinball, bounds))  # small errors count as much as large

    tried = _GROWTHS if len(first.errors) >= _ROWS_FOR_STEEP else _GROWTHS[:4]
    growths = itertools.product(tried, (0.0, *tried) if group_views else (0.0,))
    return min(itertools.starmap(line, growths), key=loss)


def _pinball(errors: Floats, bounds: Floats) -> float:
    over = errors - bounds
    return float(np.maximum(COVERAGE * over, (COVERAGE - 1) * over).mean())


def _fixed_by(groups: Ints, inputs: Floats) -> Any:
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    return (inputs == inputs[first][group]).all(axis=0)


def _landmarks(rows: Floats) -> Floats:
    """The distinct rows or, of many, a subset chosen by farthest-point sampling."""
    rows = np.unique(rows, axis=0)
    if len(rows) <= _MAX_ROWS_KEPT:
        return rows
    chosen, nearest, lengths = [0], np.full(len(rows), np.inf), np.vecdot(rows, rows)
    while len(chosen) < _LANDMARKS:
        last = chosen[-1]
        nearest = np.minimum(nearest, lengths - 2 * (rows @ rows[last]) + lengths[last])
        chosen.append(int(nearest.argmax()))
    return rows[chosen]
