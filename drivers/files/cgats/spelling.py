"""Stand-ins for the field names and quotes that other programs' CGATS parsers refuse.

The header records each stand-in, so that reading the file gives the original back.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, count

import numpy as np

from chromaloop.drivers.files.names import fold
from chromaloop.drivers.files.table import Table

HEADING_KEYWORD = "CHROMALOOP_HEADING_"  # followed by the field's name
QUOTE_KEYWORD = "CHROMALOOP_QUOTE"

_MAX_NAME_CHARS = 100  # Little CMS keeps 127 of a keyword, and this may become part of one
# Little CMS refuses or garbles a name that starts with a digit. Profilers need `7CLR_1` as it is.
_NAME = re.compile(r"[A-Za-z_]\w*|[1-9]\d?CLR_\d+", re.ASCII)
# The last four are keywords that Argyll looks for among the fields.
_RESERVED = re.compile(
    r"(BEGIN|END)_DATA|.*(BEGIN|END)_DATA_FORMAT.*|KEYWORD|DATA_FORMAT_IDENTIFIER"
    r"|DEVICE_NAME|MEASUREMENT_SOURCE|FILTER|DEVCALSTD",
    re.IGNORECASE,
)


def field_names(headings: Sequence[str]) -> list[str]:
    """A different name for each, whatever the letter case. One that is fit stays as it is."""
    names: dict[int, str] = {}
    taken: set[str] = set()
    for position, heading in sorted(enumerate(headings), key=lambda each: not _is_fit(each[1])):
        stem = name = heading if _is_fit(heading) else _respelt(heading)
        numbers = count(2)
        while fold(name) in taken:
            name = f"{stem}_{next(numbers)}"
        taken.add(fold(name))
        names[position] = name
    return [names[position] for position in range(len(headings))]


def _is_fit(name: str) -> bool:
    return bool(
        len(name) <= _MAX_NAME_CHARS and _NAME.fullmatch(name) and not _RESERVED.fullmatch(name)
    )


def _respelt(heading: str) -> str:
    letters = "".join(map(_in_ascii, unicodedata.normalize("NFKD", heading)))
    name = "_".join(re.findall(r"[A-Za-z0-9]+", letters))[:_MAX_NAME_CHARS].rstrip("_")
    if _is_fit(name):
        return name
    return f"FIELD_{name.replace('_', '')}"[:_MAX_NAME_CHARS].rstrip("_")


def _in_ascii(letter: str) -> str:
    if unicodedata.combining(letter):
        return ""
    name = unicodedata.name(letter, "")
    return f" {name.split()[-1].lower()} " if name.startswith("GREEK") else letter


def quote_stand_in(texts: Iterable[str]) -> str | None:
    """A sign like `"` that none of the texts has. None if none of them has a `"`."""
    joined = "".join(texts)
    if '"' not in joined:
        return None
    alike = "\N{DOUBLE PRIME}\N{RIGHT DOUBLE QUOTATION MARK}\N{FULLWIDTH QUOTATION MARK}"
    used = set(joined)
    return next(sign for sign in chain(alike, map(chr, count(0xF0000))) if sign not in used)


def as_first_spelt(table: Table) -> Table:
    """The table with the headings and quotes that its header records."""
    if sign := table.keyword(QUOTE_KEYWORD):

        def quoted(texts: Sequence[str]) -> list[str]:
            return [text.replace(sign, '"') for text in texts]

        table = replace(
            table,
            keywords={name: quoted(values) for name, values in table.keywords.items()},
            columns=[c if isinstance(c, np.ndarray) else quoted(c) for c in table.columns],
        )
    own = (HEADING_KEYWORD, QUOTE_KEYWORD)
    return replace(
        table,
        headings=[table.keyword(HEADING_KEYWORD + name) or name for name in table.headings],
        keywords={name: each for name, each in table.keywords.items() if not name.startswith(own)},
    )
