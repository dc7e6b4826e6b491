"""Reads formulas that are kept as pairs of columns: an ingredient's name, and its amount."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.messages import phrase
from chromaloop.config.text import folded
from chromaloop.inference.dataset import Columns
from chromaloop.inference.mixture.headings import MOST_INGREDIENTS, holds_amounts

_WORD = re.compile(r"\d+|[^\W\d_]+|%")
_PLACE = re.compile(r"\d+|[a-fh-k]|i{2,3}|iv|vi{0,3}")  # g and l are units
_QUANTITY = re.compile(
    r"amount|amt|quantity|qty|conc(entration)?|dose|dosage|weight|wt|mass|vol(ume)?|parts?|share"
    r"|ratio|fraction|percent(age)?|pct|%|owf|[mk]?g|grams?|[mu]?l|oz|lbs?|drops"
)
_NO_NAME = re.compile(r"[-\N{EN DASH}\N{EM DASH}]*|0|none|n/?a|nan|null", re.IGNORECASE)
_TELLING_ROWS = 2000


class Pair(NamedTuple):
    """The positions of two columns, whose headings may well repeat."""

    name: int
    amount: int


def find_pairs(columns: Columns, free: Sequence[int]) -> list[Pair]:
    """Looks among the columns at `free`, which have no other meaning."""
    return _numbered_pairs(columns, free) or _adjacent_pairs(columns, free)


def named_pairs(columns: Columns, inputs: Sequence[str]) -> list[Pair]:
    """Reads `inputs`, where a column of names is followed by the column of its amounts."""
    headings = list(map(folded, columns.headings))
    given = [headings.index(name) for name in map(folded, inputs) if name in headings]
    return find_pairs(columns, sorted(set(given))) or [
        Pair(name, amount)
        for name, amount in pairwise(given)
        if _holds_names(columns, [name]) and holds_amounts(_cells(columns, [amount]))
    ]


def paired_amounts(columns: Columns, pairs: Sequence[Pair]) -> dict[str, Floats]:
    """Gives each ingredient's amount in every row, under the first spelling of its name."""
    if not pairs:
        return {}
    names = np.array([columns.texts(pair.name) for pair in pairs], object).T
    amounts = np.column_stack([columns.numbers(pair.amount) for pair in pairs])
    unnamed = {name for name in set(names.flat) if _NO_NAME.fullmatch(name)}
    is_named = np.array([name not in unnamed for name in names.flat]).reshape(names.shape)
    is_empty = (~is_named & np.isnan(amounts)).all(axis=1, keepdims=True)
    for wrong, problem in (
        (is_named & ~np.isfinite(amounts), "the amount is missing. Fill it in, with 0 for none."),
        (amounts < 0, "an amount cannot be negative. Correct it."),
        (~is_named & (amounts > 0), "the amount has no ingredient. Fill in its name."),
        (is_empty, "the row has no ingredient. Fill it in, or remove it."),
    ):
        if wrong.any():
            row, place = np.argwhere(wrong)[0].tolist()
            raise columns.error(problem, row, columns.headings[pairs[place].amount])

    rows, used = np.nonzero(amounts > 0)[0], names[amounts > 0].tolist()
    spellings: dict[str, str] = {}
    spelt = {name: spellings.setdefault(folded(name), name) for name in dict.fromkeys(used)}
    if len(spellings) > MOST_INGREDIENTS:
        raise columns.error(
            f"names {len(spellings):,} ingredients, but the limit is {MOST_INGREDIENTS}. "
            "Keep the formulas of one range of ingredients in a table."
        )
    number = {name: at for at, name in enumerate(spellings.values())}
    table = np.zeros((len(number), len(columns)))
    np.add.at(
        table, (np.array([number[spelt[name]] for name in used], int), rows), amounts[amounts > 0]
    )
    return dict(zip(number, table, strict=True))


def _numbered_pairs(columns: Columns, free: Sequence[int]) -> list[Pair]:
    """Finds headings that repeat, as in `dye 1, g 1, dye 2, g 2`, in any language or order."""
    by_stem: dict[tuple[str, ...], list[int]] = {}
    for at in free:
        stem = tuple(word for word in _words(columns, at) if not _PLACE.fullmatch(word))
        by_stem.setdefault(stem, []).append(at)
    by_places: dict[tuple[tuple[str, ...], ...], list[list[int]]] = {}
    for stem, series in by_stem.items():
        if stem and len(series) > 1:
            places = {at: tuple(filter(_PLACE.fullmatch, _words(columns, at))) for at in series}
            series.sort(key=places.__getitem__)
            by_places.setdefault(tuple(sorted(places.values())), []).append(series)
    return [pair for alike in by_places.values() for pair in _paired_series(columns, alike)]


def _paired_series(columns: Columns, alike: list[list[int]]) -> list[Pair]:
    if len(alike) < 2:
        return []
    amounts = [series for series in alike if holds_amounts(_cells(columns, series))]
    # A series with one word throughout is the unit.
    names = [
        series
        for series in alike
        if _holds_names(columns, series) and len(_names(columns, series)) > 1
    ]
    if not names:  # they may be numbers, which only the headings can tell from amounts
        names = [series for series in amounts if not _says_quantity(columns, series[0])]
        amounts = [series for series in amounts if series not in names]
    if not (names and amounts):
        return []
    if len(names) > 1 or len(amounts) > 1:
        doubtful = ", ".join(columns.headings[series[0]] for series in (*names, *amounts))
        raise columns.error(
            f"it is unclear which of {doubtful} are an ingredient and its amount. Remove the "
            + phrase("others, or train with each column of names and of amounts in {inputs}.")
        )
    return list(map(Pair, names[0], amounts[0]))


def _adjacent_pairs(columns: Columns, free: Sequence[int]) -> list[Pair]:
    """Finds names directly before amounts, as in `base, base g, tint, tint g`.

    Any remark may stand before an ingredient's column, so headings or names must bear it out.
    """
    amounts = {at for at in free if holds_amounts(_cells(columns, [at]))}
    found = [Pair(at, at + 1) for at in free if at + 1 in amounts and _holds_names(columns, [at])]
    are_all = len(found) == len(amounts)
    names = [_names(columns, [pair.name]) for pair in found]
    if are_all and sum(map(len, names)) > len(set().union(*names)):
        return found
    found = [pair for pair in found if _says_quantity(columns, pair.amount, pair.name)]
    return found if are_all or len(found) > 1 else []


def _says_quantity(columns: Columns, at: int, of: int | None = None) -> bool:
    """Tells whether a heading is a word or unit of amount, beside the words of the heading `of`."""
    shared = [] if of is None else _words(columns, of)
    own = [
        word for word in _words(columns, at) if word not in shared and not _PLACE.fullmatch(word)
    ]
    return bool(own) and (any if of is None else all)(map(_QUANTITY.fullmatch, own))


def _words(columns: Columns, at: int) -> list[str]:
    return _WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z]$)", " ", columns.headings[at]).casefold())


def _cells(columns: Columns, positions: Collection[int]) -> list[str]:
    return [cell for at in positions for cell in columns.unchecked_texts(at)[:_TELLING_ROWS]]


def _names(columns: Columns, positions: Collection[int]) -> set[str]:
    return {
        folded(cell) for cell in set(_cells(columns, positions)) if not _NO_NAME.fullmatch(cell)
    }


def _holds_names(columns: Columns, positions: Collection[int]) -> bool:
    cells = [
        cell for cell in _cells(columns, positions) if cell == "0" or not _NO_NAME.fullmatch(cell)
    ]
    return bool(cells) and not holds_amounts(cells)
