"""A scikit-learn regression forest as one ONNX operator that takes the very same branches."""

from collections.abc import Sequence

import ndonnx as ndx
import numpy as np
from sklearn.tree import DecisionTreeRegressor
from spox.opset.ai.onnx.ml.v3 import tree_ensemble_regressor

from chromaloop.colorimetry.readings import Floats

Forest = Sequence[DecisionTreeRegressor]  # as scikit-learn's own forests are


def trace_forest(forest: Forest, features: ndx.Array) -> ndx.Array:
    """From features (rows, inputs) to float64 (rows, outputs). NaN passes for a number."""
    trees = [estimator.tree_ for estimator in forest]
    outputs = trees[0].n_outputs

    def of_nodes(attribute: str) -> Floats:
        return np.concatenate([getattr(tree, attribute) for tree in trees])

    tree_ids = np.repeat(np.arange(len(trees)), [tree.node_count for tree in trees])
    node_ids = np.concatenate([np.arange(tree.node_count) for tree in trees])
    leaf = of_nodes("children_left") < 0
    predicted = tree_ensemble_regressor(
        ndx.astype(features, ndx.float32).unwrap_spox(),
        n_targets=outputs,
        nodes_treeids=tree_ids.tolist(),
        nodes_nodeids=node_ids.tolist(),
        nodes_modes=np.where(leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_featureids=np.where(leaf, 0, of_nodes("feature")).tolist(),
        nodes_values=_rounded_down(of_nodes("threshold")).tolist(),
        nodes_truenodeids=np.where(leaf, 0, of_nodes("children_left")).tolist(),
        nodes_falsenodeids=np.where(leaf, 0, of_nodes("children_right")).tolist(),
        target_treeids=np.repeat(tree_ids[leaf], outputs).tolist(),
        target_nodeids=np.repeat(node_ids[leaf], outputs).tolist(),
        target_ids=np.tile(np.arange(outputs), leaf.sum()).tolist(),
        target_weights=(of_nodes("value")[leaf].ravel() / len(trees)).tolist(),
    )
    return ndx.astype(ndx.asarray(predicted), ndx.float64)


def _rounded_down(thresholds: Floats) -> Floats:
    """scikit-learn compares float32 features with float64 thresholds; ONNX keeps float32 ones.

    Rounding to the nearest would send a feature that lies on the rounded value the other way.
    """
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
