"""Forests that give the same answer in scikit-learn and in ONNX, and the published method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn import config_context
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import ParameterGrid
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor
from sklearn.utils import check_array

from chromaloop.colorimetry.readings import Floats
from chromaloop.inference.dataset import Dataset
from chromaloop.inference.folds import enough, random_folds
from chromaloop.inference.model_file import MAX_MODEL_BYTES, Graph
from chromaloop.inference.recipe import Fitting

if TYPE_CHECKING:  # the exporters are slow to import, and fitting does not need them
    import ndonnx as ndx

Forest = Sequence[DecisionTreeRegressor]  # as scikit-learn's own forests are
Settings = dict[str, Any]  # by scikit-learn's parameter names

_DEFAULT_TREES = 100
_BYTES_PER_LEAF, _BYTES_PER_LEAF_OUTPUT = 66, 13  # in the file, at most, with the branch above
_SEARCH_FOLDS, _SEARCH_ROWS = 3, 2000
# skl2onnx writes these for every node. They change no answer to finite inputs.
_UNUSED_ATTRIBUTES = ("nodes_hitrates", "nodes_missing_value_tracks_true")


@dataclass(frozen=True, eq=False)
class PublishedForest:
    features: Callable[[Any], Any]
    forest: RandomForestRegressor

    def predict(self, inputs: Floats) -> Floats:
        return predict_forest(self.forest, _as_exported(self.features, inputs))

    def trace(self, inputs: "ndx.Array") -> "ndx.Array":
        return trace_forest(self.forest, self.features(inputs))


def fit_published(recipe: Fitting, data: Dataset, settings: Settings, seed: int) -> PublishedForest:
    forest = RandomForestRegressor(random_state=seed, **settings)
    features = _as_exported(recipe.published_features, data.inputs)
    grow(forest.fit, features, data.outputs, data.error_scale())
    return PublishedForest(recipe.published_features, forest)


def search_published(recipe: Fitting, data: Dataset, seed: int) -> Settings:
    """A grid search for the least squared error on random folds, as published.

    A forest's first trees are a smaller forest, so every tree count is scored from one fit.
    """
    grid = dict(recipe.forest_grid)
    counts = sorted(grid.pop("n_estimators", [_DEFAULT_TREES]))
    others = list(ParameterGrid(grid))
    squares = np.zeros((len(others), len(counts)))
    for seen, held_out in enough(random_folds(data, _SEARCH_FOLDS, seed), _SEARCH_ROWS):
        features = _as_exported(recipe.published_features, data.inputs[held_out])
        for index, settings in enumerate(others):
            largest = settings | {"n_estimators": counts[-1]}
            forest = fit_published(recipe, data.take(seen), largest, seed).forest
            misses = first_trees(forest, features, counts) - data.outputs[held_out]
            squares[index] += np.square(misses / data.error_scale()).sum(axis=(1, 2))
    index, count = divmod(int(squares.argmin()), len(counts))
    return dict(others[index], n_estimators=counts[count])


def within_file_limit(settings: Settings, data: Dataset) -> Settings:
    """Fully grown on a long table, the trees would not fit in a model file."""
    leaf_bytes = _BYTES_PER_LEAF + _BYTES_PER_LEAF_OUTPUT * data.outputs.shape[1]
    most = MAX_MODEL_BYTES // (leaf_bytes * settings["n_estimators"])
    return settings | {"max_leaf_nodes": most} if len(data) > most else settings


def extra_trees(count: int, leaf_rows: int, seed: int, features: Floats, targets: Floats) -> Forest:
    """The trees of an ExtraTreesRegressor, which on a short table spends longer on checks."""
    single = check_array(features, dtype=np.float32)
    random, forest = np.random.RandomState(seed), []
    with config_context(skip_parameter_validation=True):
        for own_seed in random.randint(np.iinfo(np.int32).max, size=count):
            random.seed(own_seed)  # a new generator would cost more than a small tree
            tree = ExtraTreeRegressor(min_samples_leaf=leaf_rows, random_state=random)
            forest.append(tree.fit(single, targets, check_input=False))
    return forest


def grow(
    fit: Callable[[Floats, Floats], Forest],
    features: Floats,
    targets: Floats,
    scale: Floats,
    shrinkage: float = 1.0,
) -> Forest:
    """Fits in units of `scale`, so that no output outweighs another, but answers in the targets'.

    ONNX adds leaves up in float32. Rounding them to one binary grid makes that sum exact.
    """
    scaled = targets / scale
    forest = fit(features, scaled if scaled.shape[1] > 1 else scaled[:, 0])
    largest = np.abs(targets).max(axis=0)
    step = np.ldexp(float(len(forest)), np.frexp(largest)[1] - 23)
    for each in forest:
        values = each.tree_.value[:, :, 0]
        values[:] = np.round(values * scale * shrinkage / step) * step
    return forest


def predict_forest(forest: Forest, features: Floats) -> Floats:
    single = check_array(features, dtype=np.float32)
    total = sum(each.tree_.predict(single) for each in forest)
    return np.reshape(total / len(forest), (len(features), -1))


def trace_forest(forest: Forest, features: "ndx.Array") -> "ndx.Array":
    """Exports a forest, from (rows, inputs) to float64 (rows, outputs). NaN passes for a number."""
    import ndonnx as ndx
    from skl2onnx import to_onnx
    from skl2onnx.common.data_types import FloatTensorType

    from chromaloop.inference.export import call_graph

    regressor = RandomForestRegressor()  # skl2onnx converts an estimator, not a list of trees
    regressor.estimators_, regressor.n_outputs_ = list(forest), forest[0].n_outputs_
    model = to_onnx(
        regressor,
        initial_types=[("features", FloatTensorType([None, forest[0].n_features_in_]))],
        final_types=[("outputs", FloatTensorType([None, regressor.n_outputs_]))],
    )
    for node in model.graph.node:
        for unused in [each for each in node.attribute if each.name in _UNUSED_ATTRIBUTES]:
            node.attribute.remove(unused)
    found = call_graph(model.SerializeToString(), {"features": ndx.astype(features, ndx.float32)})
    return ndx.astype(found["outputs"], ndx.float64)


def first_trees(forest: Forest, features: Floats, counts: list[int]) -> Floats:
    """(counts, rows, outputs): what the forest would say with only so many trees."""
    single = np.ascontiguousarray(features, np.float32)
    sums = np.cumsum([each.tree_.predict(single) for each in forest], axis=0)
    return np.array([sums[count - 1].reshape(len(single), -1) / count for count in counts])


def _as_exported(features: Callable[[Any], Any], inputs: Floats) -> Floats:
    """A hue comes from float32 sums, whose last bit differs between numpy and onnxruntime."""
    graph = _feature_graph(features, inputs.shape[1])
    return graph.run({"inputs": np.asarray(inputs, np.float64)})["features"]


@cache
def _feature_graph(features: Callable[[Any], Any], width: int) -> Graph:
    import ndonnx as ndx

    from chromaloop.inference.export import build_graph

    inputs = ndx.argument(shape=("rows", width), dtype=ndx.float64)
    graph = build_graph({"inputs": inputs}, {"features": features(inputs)})
    return Graph(graph.SerializeToString())
