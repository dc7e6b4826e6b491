"""Simulated tables, so that every recipe can be tried with no data."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from chromaloop.config.errors import InputError
from chromaloop.console.models.datasets import Choices
from chromaloop.console.models.prediction import Arrays
from chromaloop.drivers.files.read import read_in_parts
from chromaloop.simulators.tables import fabric, ink, mixture, process

_MARK = "simulated-"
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
    return {"id": np.array([f"{_MARK}{row + 1}" for row in range(count)]), **columns}


def refuse_to_replace_measurements(out: Path) -> None:
    """Only an earlier example may be written over, and not once real rows have joined it."""
    if out.exists() and out.stat().st_size and not _is_simulated(out):
        raise InputError(f"{out}: exists, and is not a simulated table. Name a new file.")


def _is_simulated(path: Path) -> bool:
    try:
        return all(name.startswith(_MARK) for part in read_in_parts(path) for name in part.ids())
    except InputError:
        return False


def training_options(recipe: str) -> dict[str, Sequence[str]]:
    """What `train` must be told of that table's columns."""
    return _OPTIONS.get(recipe, {})
