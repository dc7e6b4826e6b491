"""Reads how much of each ingredient every row has: from a column for each, or from pairs."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.messages import phrase
from chromaloop.config.text import folded
from chromaloop.inference.card import ModelCard
from chromaloop.inference.dataset import Columns, TableOptions
from chromaloop.inference.mixture.headings import (
    amount_columns,
    free_columns,
    is_running_number,
    may_be_ingredient,
    refuse_doubtful,
)
from chromaloop.inference.mixture.pairs import Pair, find_pairs, named_pairs, paired_amounts


class Formulas(NamedTuple):
    amounts: dict[str, Floats]  # by ingredient
    pairs: list[list[str]]  # the headings of each column of names, and of its amounts
    notes: tuple[str, ...]


def new_formulas(table: Columns, options: TableOptions) -> Formulas:
    """Reads the columns named as inputs, or else all that have no other meaning."""
    _, columns = table.split_spectrum()
    numbering: list[str] = []
    if options.inputs:
        inputs = [name for name in dict.fromkeys(options.inputs) if name not in options.settings]
        pairs = named_pairs(columns, inputs)
        in_pairs = {folded(columns.headings[at]) for pair in pairs for at in pair}
        own = [name for name in inputs if folded(name) not in in_pairs]
        paired = paired_amounts(columns, pairs)
    else:
        named = [*options.settings, *filter(None, [options.group])]
        refuse_doubtful(columns, named)
        free = free_columns(columns, named)
        pairs = find_pairs(columns, free)
        paired = paired_amounts(columns, pairs)
        own, numbering = _unpaired(columns, free, pairs, list(paired.values()))
    headings = [[columns.headings[at] for at in pair] for pair in pairs]
    notes: list[str] = [
        f"{name!r} seems to number the rows, so it is left out. "
        + phrase("If it is an ingredient, name them all with {inputs}.")
        for name in numbering
    ]
    if pairs:
        notes.append(
            f"Ingredients and amounts are read from {', '.join(map(' with '.join, headings))}."
        )
    return Formulas(
        _summed(paired, _own_amounts(columns, own, bool(pairs))), headings, tuple(notes)
    )


def known_amounts(table: Columns, card: ModelCard) -> Floats:
    """Gives a column for each of the model's ingredients, whichever layout it was trained on."""
    _, columns = table.split_spectrum()
    ingredients = card.details["ingredients"]
    if not (pairs := _pairs_for(columns, card)):
        absent = absent_ingredients(table, card)
        given = _own_amounts(columns, [name for name in ingredients if name not in absent], False)
        return np.column_stack([given.get(name, np.zeros(len(columns))) for name in ingredients])
    # What had a column of its own beside the pairs, such as water, is not 0 for being left out.
    needed = card.details["headings"] if card.details.get("pairs") else ()
    present = set(map(folded, columns.headings))
    own = [name for name in ingredients if name in needed or folded(name) in present]
    found = _summed(paired_amounts(columns, pairs), _own_amounts(columns, own, True))
    amounts = {folded(name): values for name, values in found.items()}
    unused = np.zeros(len(columns))
    return np.column_stack([amounts.get(folded(name), unused) for name in ingredients])


def absent_ingredients(table: Columns, card: ModelCard) -> list[str]:
    """Names the ingredients that have no column and so count as 0. A base never does."""
    _, columns = table.split_spectrum()
    ingredients = card.details["ingredients"]
    if _pairs_for(columns, card) or not any(name in columns for name in ingredients):
        return []
    spans = zip(ingredients, card.input_range, strict=False)
    absent = {folded(name): name for name, (low, _) in spans if not low and name not in columns}
    seen = set(map(folded, (*card.input_columns, *card.details["headings"])))
    for heading in filter(may_be_ingredient, columns.headings):
        if folded(heading) not in seen and (
            alike := get_close_matches(folded(heading), absent, 1, cutoff=0.65)
        ):
            name = absent[alike[0]]
            raise columns.error(
                f"has no column {name!r}, but has {heading!r}. Correct that heading; or, if it is "
                f"something else, add {name!r} with 0 in it."
            )
    return list(absent.values())


def unknown_amounts(table: Columns, card: ModelCard) -> dict[str, Floats]:
    """Gives the amounts of ingredients that the model was not trained on."""
    _, columns = table.split_spectrum()
    pairs = _pairs_for(columns, card)
    found = paired_amounts(columns, pairs)
    known = set(map(folded, card.input_columns))
    seen = known.union(map(folded, card.details["headings"]))
    if any(folded(name) not in seen and may_be_ingredient(name) for name in columns.headings):
        refuse_doubtful(columns, card.details["settings"])
        others = list(known_amounts(table, card).T)
        new, _ = _unpaired(columns, free_columns(columns, seen), pairs, others)
        found |= {name: columns.numbers(name) for name in new}
    return {name: amounts for name, amounts in found.items() if folded(name) not in known}


def _pairs_for(columns: Columns, card: ModelCard) -> list[Pair]:
    """Finds the pairs that training had, and any more."""
    trained = card.details.get("pairs", [])
    headings = list(map(folded, columns.headings))
    places = {
        name: [at for at, each in enumerate(headings) if each == folded(name)]
        for pair in trained
        for name in pair
    }
    pairs = [
        Pair(*both)
        for name, amount in trained
        for both in zip(places[name], places[amount], strict=False)
    ]
    if not pairs and all(name in columns for name in card.details["ingredients"]):
        return []
    passed_over = [name for name in card.details["headings"] if name not in places]
    found = find_pairs(columns, free_columns(columns, [*passed_over, *card.input_columns]))
    # A column in two pairs would count twice.
    return list({pair.amount: pair for pair in (*found, *pairs)}.values())


def _unpaired(
    columns: Columns, free: Sequence[int], pairs: Sequence[Pair], others: Sequence[Floats]
) -> tuple[list[str], list[str]]:
    """Sorts the other columns of numbers into ingredients and running numbers."""
    in_pairs = {at for pair in pairs for at in pair}
    names = amount_columns(columns, [at for at in free if at not in in_pairs])
    numbers = [*map(columns.numbers, names), *others]
    numbering = [name for name in names if is_running_number(columns, name, numbers)]
    return [name for name in names if name not in numbering], numbering


def _own_amounts(columns: Columns, names: Sequence[str], has_pairs: bool) -> dict[str, Floats]:
    """Reads a blank as 0, unless the row has no amount at all and so may have been forgotten."""
    if not names:
        return {}
    amounts = np.column_stack([columns.numbers(name) for name in names])
    blank = np.isnan(amounts)
    for position in np.flatnonzero(blank.any(axis=0)).tolist():
        blank[:, position] = [not cell.strip("-") for cell in columns.texts(names[position])]
    amounts[blank & (has_pairs | ~blank.all(axis=1, keepdims=True))] = 0
    for wrong, problem in (
        (~np.isfinite(amounts), "the value is missing or not finite. Fill it in, with 0 for none."),
        (
            amounts < 0,
            "an amount cannot be negative. Correct it; or, if the column is not an ingredient, "
            + phrase("train with it in {settings}."),
        ),
    ):
        if wrong.any():
            row, position = np.argwhere(wrong)[0].tolist()
            raise columns.error(problem, row, names[position])
    return dict(zip(names, amounts.T, strict=True))


def _summed(paired: dict[str, Floats], own: dict[str, Floats]) -> dict[str, Floats]:
    """Joins the two layouts. An ingredient may be in both."""
    spelt = {folded(name): name for name in paired}
    amounts = dict(paired)
    for name, values in own.items():
        key = spelt.get(folded(name), name)
        amounts[key] = amounts.get(key, 0) + values
    return amounts
