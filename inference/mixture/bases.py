"""Tells the base that colorants are put into from the colorants themselves."""

import numpy as np
from numpy.typing import NDArray

from chromaloop.colorimetry.readings import Floats
from chromaloop.inference.card import ModelCard


def fixed_bases(amounts: Floats) -> NDArray[np.bool_]:
    """The ingredients that have one amount in every row, provided that another varies."""
    varies = np.ptp(amounts, axis=0) > 0
    return np.asarray(~varies & (amounts[0] > 0) & varies.any())


def find_bases(amounts: Floats) -> NDArray[np.bool_]:
    """The fixed bases, and what is in every mixture while at least two colorants come and go."""
    fixed = fixed_bases(amounts)
    used = (amounts > 0) & ~fixed
    mixed = used[used.sum(axis=1) > 1]
    in_all = mixed.all(axis=0)
    return np.asarray(fixed | (in_all & ((mixed.any(axis=0) & ~in_all).sum() > 1)))


def colorant_counts(amounts: Floats) -> NDArray[np.int64]:
    """How many ingredients each row has, not counting bases."""
    return np.asarray((amounts[:, ~find_bases(amounts)] > 0).sum(axis=1))


def has_only_ladders(card: ModelCard) -> bool:
    """Whether the model has several colorants, and never saw two of them together."""
    return card.details.get("few_mixtures") == 0 and len(card.details["ingredients"]) > 1


def least_doses(amounts: Floats) -> Floats:
    """Each ingredient's smallest amount above 0, or 0 if it was never used."""
    return np.asarray(np.where(amounts > 0, amounts, amounts.max(axis=0)).min(axis=0))
