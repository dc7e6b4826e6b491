"""Tells yarns apart by their colours, which differ a little each time that one is measured."""

from typing import Any

import numpy as np

from chromaloop.colorimetry.arrays import namespace
from chromaloop.colorimetry.readings import Floats
from chromaloop.inference.dataset import Ints
from chromaloop.inference.operators import product

SAME_YARN_DE76 = 1.5
_FORGOTTEN_DE76 = 2.0  # where what was learnt of one yarn has mostly faded


def distinct_yarns(lab: Floats) -> tuple[Floats, Ints]:
    """Groups readings into yarns. Returns each yarn's mean colour and each reading's yarn."""
    colours, positions = np.unique(lab, axis=0, return_inverse=True)  # in order of lightness
    ends = np.searchsorted(colours[:, 0], colours[:, 0] + SAME_YARN_DE76, "right")
    leaders = np.full(len(colours), -1)
    for first, end in enumerate(ends):
        if leaders[first] < 0:
            near = np.square(colours[first:end] - colours[first]).sum(axis=1) <= SAME_YARN_DE76**2
            leaders[first:end][near & (leaders[first:end] < 0)] = first
    which = np.unique(leaders, return_inverse=True)[1][positions.reshape(-1)]
    sums = np.column_stack([np.bincount(which, channel) for channel in lab.T])
    return sums / np.bincount(which)[:, None], which


def recognise(lab: Any, known: Floats) -> Any:
    """(rows, known): 1 where the colour is that known yarn's, 0 where it is another."""
    xp = namespace(lab)
    squared = xp.sum(lab * lab, axis=1, keepdims=True) - product(lab, 2 * known.T)
    squared = (squared + xp.asarray(np.square(known).sum(axis=1))) / _FORGOTTEN_DE76**2
    return xp.exp(-squared * squared)
