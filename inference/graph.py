"""Joins a fitted table model, its error bound and its domain into one ONNX graph."""

import ndonnx as ndx
import numpy as np
from spox._future import ValuePropBackend, value_prop_backend

from chromaloop.inference.card import ModelCard
from chromaloop.inference.export import build_graph, seal
from chromaloop.inference.novelty import ErrorBound
from chromaloop.inference.operators import affine
from chromaloop.inference.recipe import Fitted, Limits

# Else each traced constant starts and ends an onnxruntime session, with a pool of threads.
_without_sessions = value_prop_backend(ValuePropBackend.REFERENCE)


class ModelGraph:
    """The fit is traced at once, as it need not wait for validation."""

    @_without_sessions
    def __init__(self, fitted: Fitted, input_count: int) -> None:
        self._inputs = ndx.argument(shape=("rows", input_count), dtype=ndx.float64)
        self._outputs = fitted.trace(self._inputs)

    @_without_sessions
    def sealed(self, card: ModelCard, bounds: ErrorBound, limits: Limits | None) -> bytes:
        inputs = self._inputs
        distances = bounds.domain.distances(inputs)
        # Trees would turn a NaN into a plausible number. Zero times its distance brings it back.
        zeros = np.zeros((len(bounds.slopes), len(card.output_columns)))
        outputs = {
            "outputs": affine(distances, zeros, self._outputs),
            "error_bound": bounds.bound(distances),
            "in_domain": bounds.in_domain(inputs, distances),
        }
        if limits:
            excess = limits.excess(inputs)
            outputs["error_bound"] = outputs["error_bound"] * (1.0 + excess)
            outputs["in_domain"] = outputs["in_domain"] & (excess[:, 0] <= 0.0)
        return seal(build_graph({"inputs": inputs}, outputs), card)
