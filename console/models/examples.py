"""Simulated tables, so that every recipe can be tried with no data."""

from collections.abc import Callable, Sequence

import numpy as np

from chromaloop.console.models.datasets import Choices
from chromaloop.console.models.prediction import Arrays
from chromaloop.simulators.tables import fabric, ink, mixture, process

_TABLES: dict[str, Callable[[int, int | None], Arrays]] = {
    "ink": ink.table,
    "fabric": fabric.table,
    "yarn": fabric.table,
    "mixture": mixture.table,
    "process": process.table,
}
_OPTIONS: dict[str, dict[str, Sequence[str]]] = {
    "mixture": {"settings": mixture.SETTINGS},
    "process": {"inputs": process.SETTINGS, "outputs": process.PROPERTIES},
}


def example_table(recipe: str, rows: int | None = None, seed: int = 0) -> Arrays:
    """Each row's `id` says that it is simulated, and stays with it through sorting and copying."""
    Choices().check(recipe)
    columns = _TABLES[recipe](seed, rows)
    count = len(next(iter(columns.values())))
    return {"id": np.array([f"simulated-{row + 1}" for row in range(count)]), **columns}


def training_options(recipe: str) -> dict[str, Sequence[str]]:
    """What `train` must be told of that table's columns."""
    return _OPTIONS.get(recipe, {})
