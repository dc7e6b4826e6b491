"""The mixture recipe: predicts a formula's colour, and finds the formula for a colour."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from chromaloop.colorimetry.readings import Spectra
from chromaloop.colorimetry.screen import screen_columns
from chromaloop.config.errors import InputError
from chromaloop.config.messages import named, phrase
from chromaloop.drivers.files.spectra import read_spectra
from chromaloop.drivers.files.table import Table
from chromaloop.inference.card import ModelCard
from chromaloop.inference.dataset import Dataset
from chromaloop.inference.mixture.amounts import absent_ingredients
from chromaloop.inference.mixture.correction import Correction, correct_batch
from chromaloop.inference.mixture.formulas import OPEN, Dosing
from chromaloop.inference.mixture.matching import (
    Formula,
    Goal,
    Metamerism,
    MixtureMatch,
    match_formula,
)
from chromaloop.inference.mixture.table import unknown_ingredients
from chromaloop.inference.recipe import fitted_law, fitting
from chromaloop.inference.runtime import Model
from chromaloop.inference.study.gamut import Gamut, gamut
from chromaloop.simulators.tables import mixture
from chromaloop.workflows.models.choices import Choices, Wishes
from chromaloop.workflows.models.odd_rows import Screening
from chromaloop.workflows.models.prediction import Arrays, answer_columns
from chromaloop.workflows.models.summary import TRUST_HEADINGS, aligned, named_values, trust_cells
from chromaloop.workflows.models.target_colour import batch_colour, target_colour
from chromaloop.workflows.models.targets import Target, numbers, span, spans
from chromaloop.workflows.progress import Progress
from chromaloop.workflows.recipes.table import TableRecipe

_FINEST_STEP = 1e-12
_THINNING = (
    "Only the table's ingredients were tried. If the batch is too strong and can be thinned, "
    "give its base or diluent a column in the table, and train again."
)


class MixtureRecipe(TableRecipe):
    name = "mixture"
    table_options = ("group", "settings", "inputs")
    match_options = (
        "limit",
        "total",
        "max_ingredients",
        "least_dose",
        "step",
        "cost",
        "batch",
        "measured",
        "measured_sample",
    )
    example = staticmethod(mixture.table)

    def __init__(self) -> None:
        self.example_options = {"settings": mixture.SETTINGS}

    def declared(self, table: Table) -> tuple[Mapping[str, Any], bool]:
        # No input is a colour, so spectra can be converted under any light.
        return table.declared(), read_spectra(table.split_spectrum()[0]) is not None

    def screened(self, table: Table, choices: Choices, seed: int, screening: Screening) -> Dataset:
        from chromaloop.inference.mixture.law import MixtureLaw
        from chromaloop.inference.mixture.metamerism import spectral_details

        data = super().screened(table, choices, seed, screening)
        if data.spectra is None:
            return data
        law = cast(MixtureLaw, fitted_law(fitting(self.name), data, seed))
        return replace(data, details={**data.details, **spectral_details(law)})

    def added_columns(self, model: Model, table: Table, tell: Progress) -> Arrays:
        card, answer = model.card, self.answer(model, table)
        added = answer_columns(card, answer)
        if absent := absent_ingredients(table, card):
            tell(f"{table.source}: has no column for {', '.join(absent)}, so 0 is taken.")
        for name, rows in unknown_ingredients(table, card).items():
            tell(f"{table.source}: {name!r} is new to the model; rows with it are not in_domain.")
            added["in_domain"] = added["in_domain"] & ~rows
        if (failed := np.isnan(answer.outputs).any(axis=1)).any():
            raise table.error("the amounts are too large. Check their unit.", int(failed.argmax()))
        under = card.conditions
        for name, values in screen_columns(
            answer.outputs, under.illuminant, under.observer
        ).items():
            added[f"pred_{name}"] = values.round(1) if values.dtype == float else values
        return added

    def match(
        self, model: Model, target: Target, wishes: Wishes, tell: Progress
    ) -> MixtureMatch | Correction:
        colour = target_colour(target, model.card.conditions, wishes)
        limits = spans(wishes.limit or {}, "limit")
        known = {name.casefold() for name in model.card.details["settings"]}
        settings = {name: limits.pop(name) for name in list(limits) if name.casefold() in known}
        for name, (low, high) in settings.items():
            if low != high:
                raise InputError(
                    named("limit") + f" {name}: is a setting, and is not searched. Give one value."
                )
        total = OPEN if wishes.total is None else span(wishes.total, named("total"))
        fixed = {name: value for name, (value, _) in settings.items()}
        dosing = _dosing(wishes)
        search = wishes.tolerance, wishes.max_ingredients, wishes.top, wishes.seed
        if (wishes.batch, wishes.measured, wishes.measured_sample) == (None, None, None):
            index = _metamerism(model.card, colour.spectra, tell)
            return match_formula(model, colour.lab, limits, total, fixed, *search, dosing, index)
        if wishes.batch is None or wishes.measured is None:
            raise InputError(
                phrase("to correct a batch, give its amounts in {batch} and colour in {measured}.")
            )
        formula, measured = (
            numbers(wishes.batch, "batch"),
            batch_colour(model.card.conditions, wishes),
        )
        goal = Goal(colour.lab, *search)
        return correct_batch(model, goal, formula, measured.lab, limits, total, fixed, dosing)

    def match_lines(self, found: MixtureMatch | Correction) -> list[str]:
        settings = [f"Settings: {named_values(found.settings)}"] if found.settings else []
        if isinstance(found, Correction):
            return [*settings, *_correction_lines(found)]
        lines = [*settings, *aligned(_formula_rows("formula", found.formulas))]
        if not found.formulas[0].in_domain:
            lines.append("No formula outside the domain counts as within reach. Test a sample.")
        return lines

    def as_trained(self, card: ModelCard, table: Table, choices: Choices) -> Choices:
        if (named := card.details.get("named_inputs")) and all(name in table for name in named):
            choices = replace(choices, inputs=named)
        return super().as_trained(card, table, replace(choices, settings=card.details["settings"]))

    def gamut(self, model: Model, data: Dataset, seed: int, tell: Progress) -> Gamut:
        tell("Mapping the gamut")
        return gamut(model, data.inputs, seed)


def _dosing(wishes: Wishes) -> Dosing:
    if wishes.least_dose is not None and not 0 <= wishes.least_dose < np.inf:
        raise InputError(named("least_dose") + " must be an amount from 0 up. Try 0.1.")
    if wishes.step is not None and not _FINEST_STEP <= wishes.step < np.inf:
        raise InputError(named("step") + " must be an amount above 0. Try 0.1.")
    return Dosing(wishes.least_dose, wishes.step, numbers(wishes.cost or {}, "cost"))


def _metamerism(card: ModelCard, target: Spectra | None, tell: Progress) -> Metamerism | None:
    if target is None:
        return None
    from chromaloop.firmware_bridge.loom.grading import second_light
    from chromaloop.inference.mixture.metamerism import knows_spectra, metamerism

    if not knows_spectra(card):
        tell("The model holds no spectra, so metamerism is not judged. Train it again on spectra.")
        return None
    return partial(metamerism, card, target, second_light(card.conditions.illuminant))


def _formula_rows(heading: str, formulas: Sequence[Formula]) -> list[list[str]]:
    figures = [key for key in ("metamerism", "cost") if getattr(formulas[0], key) is not None]
    rows = [
        [
            named_values(each.amounts),
            *(f"{getattr(each, key):.2f}" for key in ("de00", *figures)),
            *trust_cells(each.error_bound, each.in_domain),
        ]
        for each in formulas
    ]
    return [[heading, "dE00", *figures, *TRUST_HEADINGS], *rows]


def _correction_lines(found: Correction) -> list[str]:
    state = f"The batch is {found.batch_de00:.2f} dE00 from the target."
    thinning = [_THINNING] * (not found.reached and not found.dilutes)
    if not found.additions:
        advice = "Add nothing." if found.reached else "No addition helps. Make a new batch."
        return [f"{state} {advice}", *thinning]
    totals = ["new total", *(f"{each.new_total:g}" for each in found.additions)]
    rows = zip(_formula_rows("add", found.additions), totals, strict=True)
    return [
        state,
        *aligned([[row[0], total, *row[1:]] for row, total in rows]),
        f"With the first, the batch holds {named_values(found.additions[0].new_formula)}.",
        *["This assumes that only the proportions decide the colour."] * found.dilutes,
        *thinning,
    ]


RECIPE = MixtureRecipe()
