"""The methods of the `fabric` recipe."""

from functools import partial

from chromaloop.inference.cloth.calibrated import FabricLaw
from chromaloop.inference.cloth.layout import WARP, WEFT, YARN
from chromaloop.inference.cloth.published import FOREST_GRID, RANDOM_FOLDS, published_features
from chromaloop.inference.recipe import Fitting

FITTING = Fitting(
    FabricLaw.fit,
    FOREST_GRID,
    RANDOM_FOLDS,
    published_features,
    WARP + WEFT + YARN,
    fit_rough_law=partial(FabricLaw.fit, rough=True),
)
