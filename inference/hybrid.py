"""A law, and the smallest forest that mends what the law misses."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import stdtrit

from chromaloop.colorimetry.readings import Floats
from chromaloop.inference import forests
from chromaloop.inference.dataset import ALWAYS_SEEN, Dataset, Ints
from chromaloop.inference.folds import (
    FOLDS,
    Fold,
    enough,
    group_folds,
    held_out_groups,
    random_folds,
)
from chromaloop.inference.recipe import Fitted, Fitting, Law, fitted_law

if TYPE_CHECKING:
    import ndonnx as ndx

TOLERANCE = 0.01  # of the best error: what a smaller forest may give away
MAX_LEAVES = 40_000  # a model's loading time and memory grow with these

_CONFIDENCE = 0.995  # high, since many shapes are tried and one of them will be lucky
_TREES = (2, 4, 8, 12, 16, 24, 32, 48, 64)
_FEW_TREES, _HOPE = 8, 0.9  # the first look at a leaf size, and the confidence that it asks for
_MAX_TREE_ROWS = 500_000  # trees times rows: a long table needs fewer trees, and each costs more
_LEAF_ROWS, _ROWS_PER_LEAF_STEP = (1, 4, 16), 8000
_MIN_LEAVES = 6  # in a tree that is worth trying
_SHRINKAGES = (0.25, 0.5, 0.75, 1.0)
_TRIAL_ROWS = 500
_FAMILIAR_SHARE, _MIN_FAMILIAR_ROWS = 0.15, 10


class Shape(NamedTuple):
    trees: int
    leaf_rows: int
    shrinkage: float


NO_FOREST = Shape(0, 1, 0.0)


@dataclass(frozen=True, eq=False)
class Hybrid:
    law: Law
    forest: forests.Forest

    def predict(self, inputs: Floats) -> Floats:
        by_law = self.law.predict(inputs)
        return by_law + forests.predict_forest(self.forest, self.law.features(inputs, by_law))

    def trace(self, inputs: "ndx.Array") -> "ndx.Array":
        by_law = self.law.trace(inputs)
        return by_law + forests.trace_forest(self.forest, self.law.features(inputs, by_law))


def fit_hybrid(recipe: Fitting, data: Dataset, seed: int) -> Fitted:
    """The bare law, unless a forest does clearly better on groups held out of these rows."""
    errors = _trial_errors(recipe, data, seed) if recipe.can_test_forest(data) else {}
    shape = smallest_good(errors, len(data))
    law = fitted_law(recipe, data, seed)
    return law if shape == NO_FOREST else Hybrid(law, _forest_on_misses(law, data, shape, seed))


def smallest_good(errors: dict[Shape, float], rows: int) -> Shape:
    """The smallest forest near the least error. Fewer trees get no credit for a lucky draw."""
    errors = {
        shape: max(
            errors.get(shape._replace(trees=more), error)
            for more in (shape.trees, *_TREES)
            if more >= shape.trees
        )
        for shape, error in errors.items()
    }
    limit = min(errors.values(), default=0.0) * (1 + TOLERANCE)
    good = [shape for shape, error in errors.items() if error <= limit]
    return min(good, key=lambda shape: (_leaves(shape, rows), errors[shape]), default=NO_FOREST)


def is_clear_gain(gains: Floats, confidence: float = _CONFIDENCE) -> bool:
    """A one-sided t-test of what a forest took off the law's error, in each held-out group."""
    if len(gains) < 2:
        return False
    doubt = gains.std(ddof=1) / math.sqrt(len(gains))
    return bool(gains.mean() > stdtrit(len(gains) - 1, confidence) * doubt)


def _leaves(shape: Shape, rows: int) -> int:
    """The most leaves that a forest of this shape can have."""
    return shape.trees * math.ceil(rows / shape.leaf_rows)


@dataclass(frozen=True, eq=False)
class _Trial:
    """A law that was fitted without some rows, to score forests on them."""

    law: Law
    seen: Dataset
    held_out: Dataset
    weights: Floats  # of the held-out rows
    new_groups: Ints  # of the rows of new groups, which come first
    scale: Floats

    def scores(self, leaf_rows: int, counts: list[int], seed: int) -> tuple[Floats, Floats]:
        """The error and the gains by group: of the bare law, then of each count and shrinkage."""
        by_law = self.law.predict(self.held_out.inputs)
        forest = _forest_on_misses(self.law, self.seen, Shape(counts[-1], leaf_rows, 1.0), seed)
        mends = forests.first_trees(forest, self.law.features(self.held_out.inputs, by_law), counts)
        predicted = [by_law, *(by_law + s * mend for mend in mends for s in _SHRINKAGES)]
        errors = (self.held_out.errors(np.array(predicted)) / self.scale).mean(axis=2)
        groups, sizes = self.new_groups, np.bincount(self.new_groups)
        gains = [np.bincount(groups, gain[: len(groups)]) / sizes for gain in errors[0] - errors]
        return errors @ self.weights, np.array(gains)


def _trial_errors(recipe: Fitting, data: Dataset, seed: int) -> dict[Shape, float]:
    """The error of the bare law, and of each forest that clearly beats it on new groups.

    A few trees show whether a leaf size is worth growing. More trees help small leaves most, so
    larger leaves that are already behind will not catch up.
    """
    trials, step = list(_trials(recipe, data, seed)), math.ceil(len(data) / _ROWS_PER_LEAF_STEP)

    def gainers(leaf_rows: int, counts: list[int], confidence: float) -> dict[Shape, float]:
        shapes = [NO_FOREST, *(Shape(n, leaf_rows, s) for n in counts for s in _SHRINKAGES)]
        errors, gains = zip(*(each.scores(leaf_rows, counts, seed) for each in trials), strict=True)
        return {
            shape: error
            for shape, error, gain in zip(shapes, np.sum(errors, 0), np.hstack(gains), strict=True)
            if shape == NO_FOREST or is_clear_gain(gain, confidence)
        }

    if not trials:
        return {}
    found: dict[Shape, float] = {}
    for leaf_rows in (step * each for each in _LEAF_ROWS if _MIN_LEAVES * each <= len(data)):
        counts = _affordable_trees(leaf_rows, len(data))
        if counts[-1] > _FEW_TREES:
            hopeful = gainers(leaf_rows, [_FEW_TREES], _HOPE)
            rivals = (error for shape, error in found.items() if shape.trees <= _FEW_TREES)
            limit = min([hopeful.pop(NO_FOREST), *rivals]) * (1 + 2 * TOLERANCE)
            if min(hopeful.values(), default=math.inf) > limit:
                continue
        found |= gainers(leaf_rows, counts, _CONFIDENCE)
    return found


def _affordable_trees(leaf_rows: int, rows: int) -> list[int]:
    most = min(MAX_LEAVES // _leaves(Shape(1, leaf_rows, 1.0), rows), _MAX_TREE_ROWS // rows)
    return [trees for trees in _TREES if trees <= max(most, _TREES[0])]


def _trials(recipe: Fitting, data: Dataset, seed: int) -> Iterator[_Trial]:
    """A model meets new groups, and new rows of groups that it knows. Both count alike."""
    rng = np.random.default_rng(seed)
    folds = group_folds(data, FOLDS, seed) or random_folds(data, FOLDS, seed)
    for seen, new in enough(folds, _TRIAL_ROWS):
        free = seen[(data.groups[seen] != ALWAYS_SEEN).any(axis=1)]
        count = int(_FAMILIAR_SHARE * len(free))
        familiar = rng.choice(free, count if count >= _MIN_FAMILIAR_ROWS else 0, replace=False)
        weights = [np.ones(len(rows)) / len(rows) for rows in (new, familiar)]
        rest = data.take(np.setdiff1d(seen, familiar))
        yield _Trial(
            (recipe.fit_rough_law or recipe.fit_law)(rest, seed),
            rest,
            data.take(np.concatenate([new, familiar])),
            np.concatenate(weights),
            held_out_groups(data, Fold(seen, new)),
            data.error_scale(),
        )


def _forest_on_misses(law: Law, data: Dataset, shape: Shape, seed: int) -> forests.Forest:
    by_law = law.predict(data.inputs)
    fit = partial(forests.extra_trees, shape.trees, shape.leaf_rows, seed)
    features = law.features(data.inputs, by_law)
    return forests.grow(fit, features, data.outputs - by_law, data.error_scale(), shape.shrinkage)
