"""Fits, validates and exports a fabric, yarn, mixture or process model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

import ndonnx as ndx
import numpy as np
from spox._future import ValuePropBackend, value_prop_backend

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.errors import InputError
from chromaloop.inference import forests
from chromaloop.inference.card import ModelCard, Validation
from chromaloop.inference.dataset import ALWAYS_SEEN, Dataset
from chromaloop.inference.export import build_graph, seal
from chromaloop.inference.folds import (
    FOLDS,
    Fold,
    enough,
    group_folds,
    held_out_groups,
    random_folds,
)
from chromaloop.inference.hybrid import Hybrid, fit_hybrid
from chromaloop.inference.novelty import ErrorBound, TrainingDomain, Trial
from chromaloop.inference.operators import affine
from chromaloop.inference.recipe import Fitted, Limits, fitted_law, fitting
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
    fitted, domain = fitter(data), TrainingDomain.of(data)
    tried = [
        _Tried.on(folds, data, fitter, domain, partial(begin, stage))
        for stage, folds in schemes.items()
    ]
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
        forest=forests.forest_size(fitted.forest)
        if isinstance(fitted, Hybrid | forests.PublishedForest)
        else None,
        group_name=data.group_name,
        held_out_groups=by_groups[0] if by_groups else None,
        random_folds=at_random,
    )
    limits = fitting(recipe).limits
    content = _export(card, fitted, bounds, limits(data) if limits else None)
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
    if method == "forest":
        settings = forests.search_published(parts, data, seed)
        if for_export:
            settings = forests.within_file_limit(settings, data)
        return lambda rows: forests.fit_published(parts, rows, settings, seed)
    if method == "hybrid":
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


@dataclass(frozen=True, eq=False)
class _Tried:
    """The held-out rows of every fold in turn, and what the fits without them said."""

    folds: int
    held_out: Dataset
    predicted: Floats
    trial: Trial

    @classmethod
    def on(
        cls,
        folds: Sequence[Fold],
        data: Dataset,
        fitter: Callable[[Dataset], Fitted],
        domain: TrainingDomain,
        begin_fold: Callable[[], None],
    ) -> "_Tried":
        answers, distances, groups = [], [], list[int]()
        for seen, rows in folds:
            begin_fold()
            answers.append(fitter(data.take(seen)).predict(data.inputs[rows]))
            distances.append(domain.with_rows(data.inputs[seen]).distances(data.inputs[rows]))
            groups.extend(held_out_groups(data, Fold(seen, rows)) + max(groups, default=-1) + 1)
        held_out = data.take(np.concatenate([fold.held_out for fold in folds]))
        predicted = np.concatenate(answers)
        trial = Trial(np.concatenate(distances), held_out.errors(predicted), np.array(groups))
        return cls(len(folds), held_out, predicted, trial)

    def validation(self, bounds: ErrorBound) -> Validation:
        bound = bounds.bound(self.trial.distances)
        return validation(self.held_out, self.predicted, bound, self.folds)


def _ranges(values: Floats) -> tuple[tuple[float, float], ...]:
    return tuple(zip(values.min(axis=0).tolist(), values.max(axis=0).tolist(), strict=True))


# Else each traced constant starts and ends an onnxruntime session, with a pool of threads.
@value_prop_backend(ValuePropBackend.REFERENCE)
def _export(card: ModelCard, fitted: Fitted, bounds: ErrorBound, limits: Limits | None) -> bytes:
    inputs = ndx.argument(shape=("rows", len(card.input_columns)), dtype=ndx.float64)
    distances = bounds.domain.distances(inputs)
    # Trees would turn a NaN into a plausible number. Zero times its distance brings it back.
    zeros = np.zeros((len(bounds.slopes), len(card.output_columns)))
    outputs = {
        "outputs": affine(distances, zeros, fitted.trace(inputs)),
        "error_bound": bounds.bound(distances),
        "in_domain": bounds.in_domain(inputs, distances),
    }
    if limits:
        excess = limits.excess(inputs)
        outputs["error_bound"] = outputs["error_bound"] * (1.0 + excess)
        outputs["in_domain"] = outputs["in_domain"] & (excess[:, 0] <= 0.0)
    return seal(build_graph({"inputs": inputs}, outputs), card)
