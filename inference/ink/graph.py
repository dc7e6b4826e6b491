"""Joins every ink's fitted law and forest into one ONNX graph."""

from collections.abc import Sequence
from typing import cast

import ndonnx as ndx
import numpy as np
import onnx
from numpy.typing import ArrayLike

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.inference.export import build_graph, call_graph, seal, void_unless_finite
from chromaloop.inference.forests import Forest, trace_forest
from chromaloop.inference.ink.card import InkCard
from chromaloop.inference.ink.fitting import FittedInk
from chromaloop.inference.ink.law import Ink, Viewing
from chromaloop.inference.ink.runtime import LAW_FILE

OFF_PATH_DE = 3.0  # beyond the readings' own scatter; any further is another ink's colour
# Held-out rows lie on the ink's path and inside its range. Away from either, the bound grows.
_BOUND_PER_DENSITY_OUTSIDE, _BOUND_PER_DE_OFF_PATH = 0.25, 0.004


def export_model(card: InkCard, fitted: Sequence[FittedInk], viewing: Viewing) -> bytes:
    ink = ndx.argument(shape=("rows",), dtype=ndx.int64)
    lab = ndx.argument(shape=("rows", 3), dtype=ndx.float64)
    window = ndx.argument(shape=("rows", 2), dtype=ndx.float64)

    def per_row(per_ink: ArrayLike) -> ndx.Array:
        return ndx.take(ndx.asarray(np.asarray(per_ink, dtype=float)), ink, axis=0)

    def forests(features: ndx.Array) -> ndx.Array:
        """Answers each row from its own ink's forest."""
        first, *others = (trace_forest(cast(Forest, each.forest), features) for each in fitted)
        for index, answer in enumerate(others, start=1):
            first = ndx.where(ink[:, None] == index, answer, first)
        return first

    laws = [each.law._asdict() for each in fitted]
    given = {name: ndx.asarray(np.vstack([law[name] for law in laws])) for name in Ink._fields}
    given |= {name: ndx.asarray(array) for name, array in viewing._asdict().items()}
    given |= {"which": ink, "aim": lab, "window": window, "shift": lab * 0.0}
    law_graph = LAW_FILE.read_bytes()
    found = by_law = call_graph(law_graph, given)
    if card.method == "hybrid":
        found = call_graph(law_graph, given | {"shift": forests(by_law["density"][:, None])})

    # A plain forest cannot tell that it has left its data, so the law speaks for it.
    low, high = (per_row([each.density_range[end] for each in card.inks]) for end in (0, 1))
    bound = per_row([each.validation.error_bound for each in card.inks])
    outside = ndx.maximum(ndx.maximum(low - found["density"], found["density"] - high), 0.0)
    scatter_de = per_row([each.validation.de_bound for each in card.inks])
    off_path = ndx.maximum(found["de_left"] - scatter_de, 0.0)
    in_domain = (outside <= bound) & (off_path <= OFF_PATH_DE)
    if card.method == "forest":
        free = forests(lab)
        held = ndx.minimum(ndx.maximum(free, window[:, :1]), window[:, 1:])
        found = call_graph(law_graph, given | {"window": ndx.concat([held, held], axis=1)})
        found |= {"at_window": (held != free)[:, 0], "flat": ink != ink}
        bound = ndx.maximum(bound, ndx.abs(found["density"] - by_law["density"]))

    outputs = {
        "pred_density": found["density"],
        "pred_de": found["de_left"],
        "error_bound": bound
        + _BOUND_PER_DENSITY_OUTSIDE * outside
        + _BOUND_PER_DE_OFF_PATH * off_path,
        "in_domain": in_domain,
        "pred_lab": found["lab"],
        "at_window": found["at_window"],
        "flat": found["flat"],
    }
    inputs = {"ink": ink, "lab": lab, "window": window}
    return seal(build_graph(inputs, void_unless_finite(outputs, lab, window)), card)


def blank_model(conditions: Conditions, seed: int) -> bytes:
    """Builds a model with no inks, to replace a stale one. Its graph is the bare law."""
    card = InkCard(
        method="law", seed=seed, input_columns=(), output_columns=(), conditions=conditions, inks=()
    )
    return seal(onnx.load_from_string(LAW_FILE.read_bytes()), card)
