"""The published network: one hidden layer, of sqrt(inputs + outputs) + 1 to 10 nodes."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from chromaloop.colorimetry.arrays import Array, namespace
from chromaloop.colorimetry.readings import Floats
from chromaloop.inference.folds import Fold
from chromaloop.inference.operators import affine

ACTIVATIONS = ("tanh", "logistic", "relu")
_DECAYS = (0.001, 0.03, 1.0)
_MAX_STEPS = 200


class Shape(NamedTuple):
    nodes: int
    activation: str
    decay: float


@dataclass(frozen=True, eq=False)
class Network:
    """A neural network from settings to properties, both standardised."""

    activation: str
    weights: Sequence[Floats]
    biases: Sequence[Floats]

    def at(self, settings: Array) -> Any:
        xp = namespace(settings)
        hidden = affine(settings, self.weights[0], self.biases[0])
        if self.activation == "relu":
            hidden = (hidden + xp.abs(hidden)) * 0.5
        elif self.activation == "tanh":
            hidden = xp.tanh(hidden)
        else:
            hidden = xp.tanh(hidden * 0.5) * 0.5 + 0.5
        return affine(hidden, self.weights[1], self.biases[1])


def node_counts(inputs: int, outputs: int) -> range:
    least = round((inputs + outputs) ** 0.5) + 1
    return range(least, least + 10)


def search_network(settings: Floats, values: Floats, folds: Sequence[Fold], seed: int) -> Network:
    """Searches for a network: activation and weight decay at a middling size, then the size."""

    @cache
    def held_out_error(shape: Shape) -> float:
        misses = (
            fit_network(settings[seen], values[seen], shape, seed).at(settings[held]) - values[held]
            for seen, held in folds
        )
        return sum(float(np.sum(miss**2)) for miss in misses)

    counts = node_counts(settings.shape[1], values.shape[1])
    kinds = (Shape(counts[len(counts) // 2], *kind) for kind in product(ACTIVATIONS, _DECAYS))
    kind = min(kinds, key=held_out_error)
    best = min((kind._replace(nodes=nodes) for nodes in counts), key=held_out_error)
    return fit_network(settings, values, best, seed)


def fit_network(settings: Floats, values: Floats, shape: Shape, seed: int) -> Network:
    network = MLPRegressor(
        hidden_layer_sizes=(shape.nodes,),
        activation=shape.activation,
        solver="lbfgs",
        alpha=shape.decay,
        max_iter=_MAX_STEPS,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(settings, values[:, 0] if values.shape[1] == 1 else values)
    return Network(shape.activation, network.coefs_, network.intercepts_)
