"""The fuzzy neighbour rule: rows that lie close together should not have very different values."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from chromaloop.colorimetry.readings import Floats

Rows = NDArray[np.intp]
Degrees = NDArray[np.floating[Any]]  # from 0 to 1

_LEAF_ROWS, _TILE_CELLS = 128, 50_000  # a tile's arrays stay in the processor's cache
_SAMPLED_ROWS, _NEAREST_ROWS = 200, 8


class Term(NamedTuple):
    """A vague size: Zadeh's S-function, 0 up to `low` and 1 from `high`."""

    low: float
    high: float

    def large(self, size: Degrees) -> Degrees:
        off = np.clip((size - self.low) / (self.high - self.low) - 0.5, -0.5, 0.5)
        return np.asarray(0.5 + 2 * off * (1 - np.abs(off)))

    def small(self, size: Degrees) -> Degrees:
        return 1 - self.large(size)


CLOSE = Term(1.0, 5.0)  # in CIELAB units
USUAL_THRESHOLD = 0.5


def inconsistency(premise: Degrees, gap: Degrees, different: Term) -> Degrees:
    """How surely a couple is alike, and yet very different. AND is the product."""
    return premise * different.large(gap)


class Blame:
    """For each row, the most inconsistent couple of which it is the worse member."""

    def __init__(self, misfit: Floats) -> None:
        """The worse member has the larger `misfit`; of two equals, it is the later."""
        self._rank = np.argsort(np.argsort(misfit, kind="stable")).astype(np.int32)
        self.degree: Floats = np.zeros(len(misfit))
        self.partner: Rows = np.full(len(misfit), -1)

    def note(self, rows: Rows, others: Rows, degrees: Degrees) -> None:
        """`degrees` has a line for each of `rows`. `others` broadcasts to it."""
        own = degrees * (self._rank[rows, None] > self._rank[others])
        raised = np.flatnonzero(own.max(axis=1) > self.degree[rows])
        worst = own[raised].argmax(axis=1)
        self.degree[rows[raised]] = own[raised, worst]
        self.partner[rows[raised]] = np.broadcast_to(others, own.shape)[raised, worst]


def estimated_couples(points: Floats, reach: float) -> float:
    """How many couples lie within reach, judged from a sample."""
    sample = np.random.default_rng(0).permutation(points)[:_SAMPLED_ROWS]
    counts = cKDTree(points).query_ball_point(sample, reach, return_length=True)
    return float((np.mean(counts) - 1) * len(points) / 2)


def close_couples(points: Floats, close: Term) -> Iterator[tuple[Rows, Rows, Degrees]]:
    """Tiles of rows, other rows and their closeness. Each couple that has any counts once.

    A crowd has too many couples to list, so each leaf of the index meets its surroundings whole.
    """
    tree = cKDTree(points, leafsize=_LEAF_ROWS)
    place = np.argsort(tree.indices)
    for rows in _leaves(tree.tree):
        centre = points[rows].mean(axis=0)
        reach = close.high + np.linalg.norm(points[rows] - centre, axis=1).max()
        near = np.array(tree.query_ball_point(centre, reach), dtype=np.intp)
        yield rows, rows, np.triu(_closeness(points[rows], points[rows], close), 1)
        later, step = near[place[near] > place[rows[-1]]], _TILE_CELLS // len(rows)
        for start in range(0, len(later), step):
            others = later[start : start + step]
            yield rows, others, _closeness(points[rows], points[others], close)


def nearest_couples(points: Floats, close: Term) -> tuple[Rows, Degrees]:
    """Each row's few nearest rows and their closeness, at a cost that crowds do not raise."""
    # An index cannot split equal points, and would compare all replicates with each other.
    apart = points + np.random.default_rng(0).uniform(0, 1e-3, points.shape)
    distances, others = cKDTree(apart).query(
        apart, list(range(2, _NEAREST_ROWS + 2)), eps=1, distance_upper_bound=2 * close.high
    )
    return np.minimum(others, len(points) - 1), close.small(np.asarray(distances))


def _closeness(points: Floats, others: Floats, close: Term) -> Degrees:
    return close.small(cdist(points, others).astype(np.float32))


def _leaves(node: Any) -> Iterator[Rows]:
    if node.lesser is None:  # equal points make a leaf of any size
        rows = node.indices
        yield from (rows[start : start + _LEAF_ROWS] for start in range(0, len(rows), _LEAF_ROWS))
    else:
        yield from _leaves(node.lesser)
        yield from _leaves(node.greater)
