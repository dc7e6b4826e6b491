"""Reads formulas: an amount for each ingredient, any settings, and the colour that came out."""

import numpy as np
from numpy.typing import NDArray

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Floats, Spectra
from chromaloop.colorimetry.screen import hex_to_lab
from chromaloop.inference import dataset
from chromaloop.inference.card import ModelCard
from chromaloop.inference.colours import lab_of
from chromaloop.inference.mixture.amounts import known_amounts, new_formulas, unknown_amounts
from chromaloop.inference.mixture.bases import colorant_counts, find_bases, least_doses
from chromaloop.inference.mixture.headings import MOST_INGREDIENTS, hex_column

_ENOUGH_TO_TEST = 9  # rows: the fewest that training accepts


def read_training(columns: dataset.Columns, options: dataset.TableOptions) -> dataset.Dataset:
    """Reads the training rows. The inputs are the ingredients, then the settings."""
    settings = tuple(dict.fromkeys(options.settings))
    dataset.finite(columns, settings)  # first, or a misspelt one would be blamed as an ingredient
    lab, spectra = _colours(columns, options.conditions)
    formulas = new_formulas(columns, options)
    ingredients = tuple(formulas.amounts)
    if not 0 < len(ingredients) <= MOST_INGREDIENTS:
        raise columns.error(
            f"has {len(ingredients)} ingredients. Give it a column of amounts for each, "
            f"from 1 to {MOST_INGREDIENTS}."
        )
    amounts = np.column_stack(list(formulas.amounts.values()))
    inputs = np.hstack([amounts, dataset.finite(columns, settings)])
    if options.group:
        groups, group_name = dataset.named_groups(columns, options.group), options.group
    elif len(ingredients) == 1:
        groups, group_name = dataset.group_ids(amounts), "amount"
    else:
        groups, group_name = _groups(amounts)
    totals, counts = amounts.sum(axis=1), (amounts > 0).sum(axis=1)
    mixed_rows = int((colorant_counts(amounts) > 1).sum())
    if not totals.any():
        raise columns.error("every amount is 0. Fill in the formulas.")
    return dataset.Dataset(
        inputs=inputs,
        input_names=(*ingredients, *settings),
        outputs=lab,
        output_names=("L", "a", "b"),
        is_colour=True,
        conditions=options.conditions,
        groups=groups[:, None],
        group_name=group_name,
        spectra=spectra,
        details={
            "ingredients": list(ingredients),
            "settings": list(settings),
            "headings": list(columns.headings),
            "named_inputs": list(options.inputs),
            "pairs": formulas.pairs,
            "usual_settings": _usual(inputs[:, len(ingredients) :]).tolist(),
            "total_range": [float(totals[totals > 0].min()), float(totals.max())],
            "most_ingredients": int(counts.max()),
            "least_doses": least_doses(amounts).tolist(),
            "few_mixtures": mixed_rows if mixed_rows < _ENOUGH_TO_TEST else None,
        },
        notes=formulas.notes,
    )


def read_inputs(columns: dataset.Columns, card: ModelCard) -> Floats:
    return np.hstack(
        [known_amounts(columns, card), dataset.finite(columns, card.details["settings"])]
    )


def unknown_ingredients(columns: dataset.Columns, card: ModelCard) -> dict[str, NDArray[np.bool_]]:
    """Ingredients that training never saw, and the rows that use each."""
    new = unknown_amounts(columns, card)
    return {name: amounts > 0 for name, amounts in sorted(new.items()) if (amounts > 0).any()}


def _colours(table: dataset.Columns, conditions: Conditions) -> tuple[Floats, Spectra | None]:
    columns, others = table.split_spectrum()
    has_spectra = tuple(others.headings) != tuple(table.headings)
    if column := None if has_spectra else hex_column(columns):
        lab = hex_to_lab(columns.texts(column), conditions.illuminant, conditions.observer)
        spectra, problem = None, "is not a colour like #8A5A44"
    else:
        readings = columns.readings()
        if readings.spectra is None and readings.lab is None:
            raise columns.error("has no colours. Add spectra, L, a and b, or hex.")
        lab, spectra = lab_of(readings, conditions), readings.spectra
        problem = "its colour is missing or incomplete"
    if (unusable := ~np.isfinite(lab).all(axis=1)).any():
        row = int(unusable.argmax())
        raise columns.error(f"{problem}. Correct it, or remove the row.", row, column)
    return lab, spectra


def _groups(amounts: Floats) -> tuple[dataset.Ints, str]:
    """Sets of ingredients or, if too few rows are mixtures, the steps of the ladders."""
    counts = colorant_counts(amounts)
    sets = dataset.group_ids(np.packbits(amounts > 0, axis=1))
    if (counts > 1).sum() >= _ENOUGH_TO_TEST:
        return np.where(counts > 1, sets, dataset.ALWAYS_SEEN), "ingredient set"
    # A colorant is in each step once, so its other doses stay in training.
    colorants = amounts[:, ~find_bases(amounts)]
    steps = np.where(counts > 1, len(amounts) + sets, dataset.ALWAYS_SEEN)
    for rows in ((colorants > 0) & (counts == 1)[:, None]).T:
        if len(np.unique(amounts[rows], axis=0)) > 1:
            steps[rows] = dataset.group_ids(amounts[rows])
    if (steps != dataset.ALWAYS_SEEN).sum() >= _ENOUGH_TO_TEST:
        return steps, "dose"
    return dataset.group_ids(amounts), "formula"


def _usual(settings: Floats) -> Floats:
    """The settings of the row nearest the middle, a combination that has really been used."""
    distance = np.abs(settings - np.median(settings, axis=0)) / (settings.std(axis=0) + 1e-12)
    return np.asarray(settings[distance.sum(axis=1).argmin()])
