"""The mixture recipe's methods."""

from functools import partial

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.inference.dataset import Dataset, Ints
from chromaloop.inference.mixture.bases import find_bases
from chromaloop.inference.mixture.calibration import calibrate
from chromaloop.inference.mixture.law import MixtureLaw, band_weights
from chromaloop.inference.mixture.limits import FormulaLimits
from chromaloop.inference.recipe import Fitting

FOREST_GRID = {"n_estimators": (100,), "max_depth": (None, 20), "min_samples_split": (2, 5)}
_ENOUGH_ROWS = 3000  # for the law's few constants; the forest still sees every row


def fit_law(data: Dataset, seed: int, rough: bool = False) -> MixtureLaw:
    count = len(data.details["ingredients"])
    data = data.take(_sample(data.inputs[:, :count], seed))
    weights = band_weights(data.conditions)
    constants = calibrate(data.inputs[:, :count], data.outputs, data.spectra, weights, rough)
    return MixtureLaw.of(constants, len(data.input_names) - count, data.conditions)


def _sample(amounts: Floats, seed: int) -> Ints:
    """Rows with a rarely used ingredient come first."""
    used = amounts > 0
    rarest = np.where(used, used.sum(axis=0), len(used)).min(axis=1)
    order = np.argsort(rarest * np.random.default_rng(seed).random(len(used)))
    return np.sort(order[:_ENOUGH_ROWS])


def _can_test_forest(data: Dataset) -> bool:
    """Ladders cannot show whether a forest helps mixtures. But only a forest sees settings."""
    if data.details["few_mixtures"] is None or data.details["settings"]:
        return True
    return bool((~find_bases(data.inputs)).sum() < 2)


FITTING = Fitting(
    fit_law,
    FOREST_GRID,
    random_folds=(5,),
    limits=FormulaLimits.of,
    can_test_forest=_can_test_forest,
    fit_rough_law=partial(fit_law, rough=True),
)
