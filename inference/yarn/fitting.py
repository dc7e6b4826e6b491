"""The methods of the `yarn` recipe."""

from functools import partial

from chromaloop.inference.cloth.calibrated import YarnLaw
from chromaloop.inference.cloth.layout import CLOTH, WARP
from chromaloop.inference.cloth.published import FOREST_GRID, RANDOM_FOLDS, published_features
from chromaloop.inference.recipe import Fitting

FITTING = Fitting(
    YarnLaw.fit,
    FOREST_GRID,
    RANDOM_FOLDS,
    published_features,
    CLOTH + WARP,
    fit_rough_law=partial(YarnLaw.fit, rough=True),
)
