"""Tells a table's ingredients from its other columns."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.messages import phrase
from chromaloop.config.text import folded
from chromaloop.inference.dataset import Columns

MOST_INGREDIENTS = 200

_HEX = ("hex", "hex_code", "hex_colour", "hex_color")
# A table knows each of these under many spellings.
_RESERVED = (
    *("id", "name", "sample_name", "observer", "XYZ_X", "XYZ_Y", "XYZ_Z"),
    *("D_C", "D_M", "D_Y", "D_K"),
)
_OTHER = re.compile(
    r"id|name|sample|patch|label|date|time|instrument|illuminant|condition|backing|geometry"
    r"|nr\.?|no\.|#|number|index|row|run"
    r"|hex(.(code|colou?r))?|error.bound|in.domain|pred_.*|(rgb|hsl|lch).[a-z]",
    re.IGNORECASE,
)
_SCREEN_CMYK = re.compile(r"cmyk_[cmyk]", re.IGNORECASE)
_AMOUNT = re.compile(r"[-+\N{MINUS SIGN}<~]?\s*[.,]?\d[\d.,'\s]*(e[-+]?\d+)?\s*[^\W\d]*%?", re.I)
_DOUBTFUL = (("R", "G", "B"), ("X", "Y", "Z"), ("L", "C", "h"), ("L", "C*", "h"), ("L", "C*", "h°"))
_FEWEST_NUMBERED_ROWS = 9  # fewer amounts may well count up by chance


def hex_column(columns: Columns) -> str | None:
    """Finds the colour of a table without spectra. It is None if that is given as Lab or XYZ."""
    if _has_lab(columns):
        return None
    found = next((name for name in _HEX if name in columns), None)
    if found is None and "XYZ_X" not in columns and "X" not in columns:
        raise columns.error("has no colours. Add spectra (R400, R410, ...), L, a and b, or hex.")
    return found


def free_columns(columns: Columns, named: Collection[str]) -> list[int]:
    """Gives the positions of the columns that have no known meaning, and are not in `named`."""
    reserved = [*_RESERVED, *("Lab" if _has_lab(columns) else "")]
    taken = [columns.unchecked_texts(name) for name in reserved if name in columns]
    named_as = set(map(folded, named))
    return [
        at
        for at, heading in enumerate(columns.headings)
        if may_be_ingredient(heading)
        and folded(heading) not in named_as
        and not (_SCREEN_CMYK.fullmatch(heading) and "hsl_h" in columns)  # from `predict`, not inks
        and columns.unchecked_texts(at) not in taken
    ]


def amount_columns(columns: Columns, free: Sequence[int]) -> list[str]:
    """Gives the headings of those that hold numbers."""
    found = (columns.headings[at] for at in free if holds_amounts(columns.unchecked_texts(at)))
    return list(dict.fromkeys(found))


def refuse_doubtful(columns: Columns, named: Collection[str]) -> None:
    for names in _DOUBTFUL:
        if all(name in columns and name not in named for name in names):
            raise columns.error(
                f"{', '.join(names[-2:] if names[0] == 'L' else names)} may be ingredients, or a "
                "colour. " + phrase("Name the ingredients with {inputs}.")
            )


def may_be_ingredient(heading: str) -> bool:
    return bool(heading.strip()) and not _OTHER.fullmatch(heading.strip())


def is_running_number(columns: Columns, name: str, others: Collection[Floats]) -> bool:
    """Tells whether a column numbers the rows, in any order and with up to a fifth removed."""
    numbers = columns.numbers(name)
    if (
        len(numbers) < _FEWEST_NUMBERED_ROWS
        or not (np.isfinite(numbers) & (numbers == numbers.round())).all()
    ):
        return False
    if len(np.unique(numbers)) < len(numbers) or np.ptp(numbers) >= 1.25 * len(numbers):
        return False
    # A ladder of one ingredient counts up too, but the others then stay, or move in step with it.
    order = numbers.argsort()
    steps = (np.diff(np.nan_to_num(amounts)[order]) for amounts in others)
    return any((step > 0).any() and (step < 0).any() for step in steps)


def _has_lab(columns: Columns) -> bool:
    return all(name in columns for name in "Lab")


def holds_amounts(cells: list[str]) -> bool:
    """Mostly, and with units or not: a slip must be reported, and not hide an ingredient."""
    filled = [cell for cell in cells if cell.strip("-")]
    return 2 * sum(bool(_AMOUNT.fullmatch(cell)) for cell in filled) >= max(len(filled), 1)
