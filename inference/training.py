"""Fits, validates and exports a fabric, yarn, mixture or process model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.errors import InputError
from chromaloop.inference.card import ForestSize, ModelCard, Validation
from chromaloop.inference.dataset import ALWAYS_SEEN, Dataset
from chromaloop.inference.folds import (
    FOLDS,
    Fold,
    enough,
    group_folds,
    held_out_groups,
    random_folds,
)
from chromaloop.inference.novelty import ErrorBound, TrainingDomain, Trial
from chromaloop.inference.parallel import started
from chromaloop.inference.recipe import Fitted, fitted_law, fitting
from chromaloop.inference.recipe_names import TableRecipeName
from chromaloop.inference.validation import validation

Progress = Callable[[str, int, int], None]  # what is under way, steps done, steps in all

MIN_ROWS = 9  # the fewest errors that can give a 90 % bound
_SHORT_TABLE_ROWS, _SHORT_TABLE_FOLDS = 200, 10  # such a table cannot spare a fifth of its rows
_VALIDATION_ROWS = 10_000  # further folds would only take time


@dataclass(frozen=True, eq=False)
class TrainedModel:
    onnx: bytes
    card: ModelCard
    fitted: Fitted


def fit(recipe: str, data: Dataset, method: str = "hybrid", seed: int = 0) -> Fitted:
    """Fits a model, and chooses every setting from these rows alone."""
    return _fitter(recipe, data, method, seed, for_export=False)(data)


def train(
    recipe: str,
    data: Dataset,
    method: str = "hybrid",
    seed: int = 0,
    progress: Progress = lambda stage, done, total: None,
) -> TrainedModel:
    """An InputError from here lacks the name of the table: the caller puts it in front."""
    schemes = _schemes(data, seed)
    steps = sum(map(len, schemes.values())) + 2
    counter = iter(range(steps + 1))

    def begin(stage: str) -> None:
        progress(stage, next(counter), steps)

    begin("Fitting")
    fitter = _fitter(recipe, data, method, seed, for_export=True)
    domain = TrainingDomain.of(data)
    every = [fold for folds in schemes.values() for fold in folds]
    with started([partial(_try_fold, fitter, data, domain, fold) for fold in every]) as answers:
        from chromaloop.inference.graph import ModelGraph  # it loads while the folds are fitted

        fitted, tried = fitter(data), []
        graph = ModelGraph(fitted, len(data.input_names))
        for stage, folds in schemes.items():
            own = []
            for _ in folds:
                begin(stage)
                own.append(next(answers))
            tried.append(_Tried.of(data, folds, own))
    bounds = ErrorBound.calibrated(domain, data.inputs, [each.trial for each in tried])

    begin("Exporting")
    *by_groups, at_random = (each.validation(bounds) for each in tried)
    card = ModelCard(
        recipe=cast(TableRecipeName, recipe),
        method=method,
        seed=seed,
        input_columns=data.input_names,
        output_columns=data.output_names,
        conditions=data.conditions,
        assumed=data.assumed,
        is_colour=data.is_colour,
        details=dict(data.details),
        rows=len(data),
        input_range=_ranges(data.inputs),
        output_range=_ranges(data.outputs),
        forest=_forest_size(fitted),
        group_name=data.group_name,
        held_out_groups=by_groups[0] if by_groups else None,
        random_folds=at_random,
    )
    limits = fitting(recipe).limits
    content = graph.sealed(card, bounds, limits(data) if limits else None)
    begin("Done")
    return TrainedModel(content, card, fitted)


def _fitter(
    recipe: str, data: Dataset, method: str, seed: int, *, for_export: bool
) -> Callable[[Dataset], Fitted]:
    """A function that fits the method. Only the published forest is tuned once, beforehand."""
    parts = fitting(recipe)
    if method not in parts.methods:
        raise InputError(
            f"the recipe {recipe} has no method {method!r}. Choose from {', '.join(parts.methods)}."
        )
    # A fabric or mixture law alone needs no scikit-learn, which is slow to import.
    if method == "forest":
        from chromaloop.inference import forests

        settings = forests.search_published(parts, data, seed)
        if for_export:
            settings = forests.within_file_limit(settings, data)
        return lambda rows: forests.fit_published(parts, rows, settings, seed)
    if method == "hybrid":
        from chromaloop.inference.hybrid import fit_hybrid

        return lambda rows: fit_hybrid(parts, rows, seed)
    if method == "law":
        return lambda rows: fitted_law(parts, rows, seed)
    return lambda rows: parts.other_methods[method](rows, seed)


def _schemes(data: Dataset, seed: int) -> dict[str, list[Fold]]:
    """Groups come first, if the table has enough of them to hold any out."""
    if (free := (data.groups != ALWAYS_SEEN).any(axis=1).sum()) < MIN_ROWS:
        raise InputError(
            f"has {free} rows that a model could be tested on, and needs at least {MIN_ROWS}. "
            "Measure more samples."
        )
    count = _SHORT_TABLE_FOLDS if len(data) < _SHORT_TABLE_ROWS else FOLDS
    schemes = {
        f"Holding out each {data.group_name}": group_folds(data, count, seed),
        "Holding out random rows": random_folds(data, count, seed),
    }
    return {
        stage: enough(folds, _VALIDATION_ROWS)
        for stage, folds in schemes.items()
        if sum(len(fold.held_out) for fold in folds) >= MIN_ROWS
    }


def _try_fold(
    fitter: Callable[[Dataset], Fitted], data: Dataset, domain: TrainingDomain, fold: Fold
) -> tuple[Floats, Floats]:
    """What a fit to the seen rows says of the held-out ones, and how far these lie from them."""
    seen, asked = data.take(fold.seen), data.inputs[fold.held_out]
    return fitter(seen).predict(asked), domain.with_rows(seen.inputs).distances(asked)


@dataclass(frozen=True, eq=False)
class _Tried:
    """The held-out rows of every fold in turn, and what the fits without them said."""

    folds: int
    held_out: Dataset
    predicted: Floats
    trial: Trial

    @classmethod
    def of(
        cls, data: Dataset, folds: Sequence[Fold], answers: Sequence[tuple[Floats, Floats]]
    ) -> "_Tried":
        groups = list[int]()
        for fold in folds:
            groups.extend(held_out_groups(data, fold) + max(groups, default=-1) + 1)
        held_out = data.take(np.concatenate([fold.held_out for fold in folds]))
        predicted, distances = map(np.concatenate, zip(*answers, strict=True))
        trial = Trial(distances, held_out.errors(predicted), np.array(groups))
        return cls(len(folds), held_out, predicted, trial)

    def validation(self, bounds: ErrorBound) -> Validation:
        bound = bounds.bound(self.trial.distances)
        return validation(self.held_out, self.predicted, bound, self.folds)


def _ranges(values: Floats) -> tuple[tuple[float, float], ...]:
    return tuple(zip(values.min(axis=0).tolist(), values.max(axis=0).tolist(), strict=True))


def _forest_size(fitted: Fitted) -> ForestSize | None:
    trees = getattr(fitted, "forest", None)
    return trees and ForestSize(trees=len(trees), leaves=sum(t.get_n_leaves() for t in trees))
