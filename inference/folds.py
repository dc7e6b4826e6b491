"""Ways to hold rows out of training."""

from typing import NamedTuple

import numpy as np

from chromaloop.inference.dataset import ALWAYS_SEEN, Dataset, Ints, group_ids

FOLDS = 5


class Fold(NamedTuple):
    seen: Ints
    held_out: Ints


def random_folds(data: Dataset, count: int = FOLDS, seed: int = 0) -> list[Fold]:
    """Makes folds that hold each row out once, unless it is always in training."""
    is_free = (data.groups != ALWAYS_SEEN).any(axis=1)
    return _folds(np.where(is_free, np.arange(len(data)), ALWAYS_SEEN)[:, None], count, seed)


def group_folds(data: Dataset, count: int = FOLDS, seed: int = 0) -> list[Fold]:
    """Makes folds that hold each group out once, whole. A row in two may be held out twice.

    With no more groups than `count`, each has a fold of its own. A fold that would leave nothing
    to train on is left out, so the list may be empty.
    """
    return _folds(data.groups, count, seed)


def enough(folds: list[Fold], rows: int) -> list[Fold]:
    """The first folds that hold out this many rows between them; else all."""
    totals = np.cumsum([len(fold.held_out) for fold in folds])
    return folds[: int(np.searchsorted(totals, rows)) + 1]


def held_out_groups(data: Dataset, fold: Fold) -> Ints:
    """Numbers the held-out rows by the unseen group of each. A row in none stands alone."""
    groups = data.groups[fold.held_out]
    unseen = np.where(np.isin(groups, data.groups[fold.seen]), ALWAYS_SEEN, groups).max(axis=1)
    return group_ids(np.where(unseen == ALWAYS_SEEN, -1 - np.arange(len(unseen)), unseen))


def _folds(groups: Ints, count: int, seed: int) -> list[Fold]:
    shuffled = np.random.default_rng(seed).permutation(np.setdiff1d(groups, [ALWAYS_SEEN]))
    held = (
        np.isin(groups, shuffled[first::count]).any(axis=1)
        for first in range(min(count, len(shuffled)))
    )
    return [Fold(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held if not rows.all()]
