"""Runs a fabric, yarn, mixture or process model, with numpy and onnxruntime alone."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Floats
from chromaloop.config.errors import InputError
from chromaloop.inference.card import ModelCard
from chromaloop.inference.model_file import BATCH_ROWS, ModelFile


class Answer(NamedTuple):
    """The graph's outputs. A row with a non-finite input is NaN and false throughout."""

    outputs: Floats  # (rows, m)
    error_bound: Floats  # at 90 %: (rows, 1) in CIEDE2000 for a colour, else (rows, m)
    in_domain: NDArray[np.bool_]  # (rows,)


class Model:
    def __init__(self, file: ModelFile[ModelCard]) -> None:
        self.name, self.card, self._graph = file.name, file.card, file.graph
        self._row_shape = (len(file.card.input_columns),)

    @classmethod
    def load(cls, path: Path, conditions: Conditions | None = None) -> Self:
        return cls(ModelFile.load(path, ModelCard, conditions))

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "model.onnx") -> Self:
        return cls(ModelFile.from_bytes(content, Path(name), ModelCard))

    def predict(self, inputs: ArrayLike) -> Answer:
        """Predicts for `inputs` of (rows, n), in the order of the card's `input_columns`."""
        rows = np.asarray(inputs, np.float64)
        if rows.shape[1:] != self._row_shape:
            raise InputError(
                f"{self.name}: takes rows of {', '.join(self.card.input_columns)}, not an array of "
                f"shape {rows.shape}. Give it one row for each sample."
            )
        if len(rows) <= BATCH_ROWS:
            return Answer._make(self._graph.run_in_order({"inputs": rows}))
        return Answer(**self._graph.run_in_batches({"inputs": rows}))
