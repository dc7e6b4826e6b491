"""Fits, validates and exports an ink model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from numpy.typing import ArrayLike
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error
from sklearn.model_selection import KFold, train_test_split

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Floats, Readings
from chromaloop.inference.ink.card import InkCard, Method, TrainedInk, Validation
from chromaloop.inference.ink.fitting import Bench, FittedInk, Series, fit_law
from chromaloop.inference.ink.forest import searched_forest
from chromaloop.inference.ink.law import Ink, InkPath
from chromaloop.inference.ink.runtime import LAW_FILE, default_window
from chromaloop.inference.ink.series import sort_into_series
from chromaloop.inference.model_file import Graph
from chromaloop.inference.parallel import started
from chromaloop.inference.validation import error_bound

FOLDS = 5
PUBLISHED_TEST_SHARE = 0.25
_HYBRID_TREES, _HYBRID_LEAVES = 24, 5


@dataclass(frozen=True, eq=False)
class TrainedModel:
    onnx: bytes
    card: InkCard  # with each ink's range and validation
    fitted: tuple[FittedInk, ...]  # in the card's order


def train_ink(
    inks: Sequence[str],
    readings: Readings,
    conditions: Conditions,
    *,
    density: ArrayLike | None = None,
    assumed: tuple[str, ...] = (),
    method: Method = "hybrid",
    seed: int = 0,
) -> TrainedModel:
    """Trains an ink model. `inks` names each reading or "paper"; `density` stands in for spectra.

    An InputError from here lacks the name of the table: the caller puts it in front.
    """
    every, bench = sort_into_series(inks, readings, conditions, density)
    jobs = [
        partial(_published_forest, series, bench, seed)
        if method == "forest"
        else partial(_cross_validated, series, bench, method, seed)
        for series in every
    ]
    with started(jobs) as results:
        from chromaloop.inference.ink.graph import export_model  # it loads while inks are fitted

        trained = list(results)
    fitted = tuple(each for each, _ in trained)
    card = InkCard(
        method=method,
        seed=seed,
        input_columns=("ink", "L", "a", "b"),
        output_columns=("pred_density", "pred_de", "error_bound", "in_domain"),
        conditions=conditions,
        assumed=assumed,
        inks=tuple(
            TrainedInk(
                name=series.name,
                filter=series.filter,
                rows=len(series),
                density_range=_density_range(series),
                validation=validation,
            )
            for series, (_, validation) in zip(every, trained, strict=True)
        ),
    )
    return TrainedModel(export_model(card, fitted, bench.viewing), card, fitted)


def fit_series(series: Series, bench: Bench, method: Method, seed: int) -> FittedInk:
    """The law of one ink; for `hybrid`, with the forest on what it misses."""
    law = fit_law(series, bench)
    forest = _forest_on_misses(law, series, bench, seed) if method == "hybrid" else None
    return FittedInk(law, forest)


def locate(fitted: FittedInk, seen: Series, bench: Bench, lab: Floats) -> dict[str, Floats]:
    """What a model of this fit to `seen` would answer: `density` and `de_left`, among others."""
    found = _nearest(fitted.law, seen, bench, lab)
    if fitted.forest is None:
        return found
    return _nearest(fitted.law, seen, bench, lab, fitted.forest.predict(found["density"][:, None]))


def _cross_validated(
    series: Series, bench: Bench, method: Method, seed: int
) -> tuple[FittedInk, Validation]:
    """Fits on all rows, and validates by predicting each row from a fit without it."""
    predicted, de_left = np.empty(len(series)), np.empty(len(series))
    for rows, held_out in KFold(FOLDS, shuffle=True, random_state=seed).split(series.density):
        seen = series.take(rows)
        found = locate(fit_series(seen, bench, method, seed), seen, bench, series.lab[held_out])
        predicted[held_out], de_left[held_out] = found["density"], found["de_left"]
    validation = _validation(series.density, predicted, predicted - series.density, de_left)
    return fit_series(series, bench, method, seed), validation


def _forest_on_misses(law: Ink, series: Series, bench: Bench, seed: int) -> RandomForestRegressor:
    path = InkPath(law, bench.viewing)
    law_lab = path.colour(path.film_at(series.density[None]))[0][0]
    misses = series.lab - law_lab
    # Large leaves average noise away; the limit keeps a misread patch from dragging its leaf along.
    limit = 4 * np.median(np.abs(misses), axis=0)
    forest = RandomForestRegressor(
        _HYBRID_TREES, min_samples_leaf=max(len(series) // _HYBRID_LEAVES, 3), random_state=seed
    )
    features = _nearest(law, series, bench, series.lab)["density"][:, None]
    return forest.fit(features, np.clip(misses, -limit, limit))


def _published_forest(series: Series, bench: Bench, seed: int) -> tuple[FittedInk, Validation]:
    """Fits a forest from Lab to density on three quarters of the rows, and scores the rest."""
    rows = train_test_split(
        np.arange(len(series)), test_size=PUBLISHED_TEST_SHARE, random_state=seed
    )
    seen, held_out = (series.take(each) for each in rows)
    forest = searched_forest(seen.lab, seen.density, seed)
    predicted = forest.predict(held_out.lab)
    # A quarter of the rows is few for a bound, so the out-of-bag errors of the others join them.
    errors = np.concatenate([predicted - held_out.density, forest.oob_prediction_ - seen.density])
    law = fit_law(seen, bench)
    de_left = _nearest(law, series, bench, held_out.lab)["de_left"]
    return FittedInk(law, forest), _validation(held_out.density, predicted, errors, de_left)


def _validation(measured: Floats, predicted: Floats, errors: Floats, de_left: Floats) -> Validation:
    return Validation(
        rows=len(measured),
        r2=r2_score(measured, predicted),
        rmse=root_mean_squared_error(measured, predicted),
        mae=mean_absolute_error(measured, predicted),
        error_bound=error_bound(errors),
        de_bound=error_bound(de_left),
    )


def _density_range(series: Series) -> tuple[float, float]:
    return float(series.density.min()), float(series.density.max())


def _nearest(
    law: Ink, seen: Series, bench: Bench, lab: Floats, shift: Floats | None = None
) -> dict[str, Floats]:
    """The exported law's answers, so that a forest learns from the very features it will get."""
    shift = np.zeros_like(lab) if shift is None else shift
    window = default_window(_density_range(seen))
    which, windows = np.zeros(len(lab), np.int64), np.tile(window, (len(lab), 1))
    asked = {"which": which, "aim": lab, "window": windows, "shift": shift}
    return _law_graph().run(law._asdict() | bench.viewing._asdict() | asked)


@cache
def _law_graph() -> Graph:
    return Graph(LAW_FILE.read_bytes())
