"""Lines of text to columns: what the CGATS and CSV readers share."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from chromaloop.config.errors import InputError
from chromaloop.drivers.files.grid import Column
from chromaloop.drivers.files.names import wavelength_nm

MAX_LINES = 1_000_000
MAX_COLUMNS = 2_000


@contextmanager
def gc_paused() -> Iterator[None]:
    """Pauses garbage collection, which would double the time to read a large file."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(source: str, text: str) -> list[str]:
    lines = text.split("\n", MAX_LINES)
    if len(lines) > MAX_LINES:
        raise InputError(f"{source}: is longer than the limit of {MAX_LINES:,} lines. Split it.")
    return lines


def check_shape(source: str, headings: Sequence[str], rows: Sequence[object]) -> None:
    if len(headings) > MAX_COLUMNS:
        raise InputError(
            f"{source}: is wider than the limit of {MAX_COLUMNS:,} columns. "
            "Put each sample in a row."
        )
    if not headings or not rows:
        raise InputError(f"{source}: has no rows of data under column names. Export it again.")


def fits(cells: Sequence[str], width: int) -> bool:
    """Spreadsheets pad rows with empty cells, which do no harm."""
    return len(cells) >= width and not "".join(cells[width:]).strip()


def regular_columns(
    lines: Sequence[str], headings: Sequence[str], delimiter: str | None
) -> list[Column] | None:
    """The quick way: spectra never become strings. None unless every line is a whole, plain row."""
    is_band = [wavelength_nm(heading) is not None for heading in headings]
    layout = np.dtype([("", float if band else object) for band in is_band])
    try:
        rows = np.loadtxt(lines, layout, comments=None, delimiter=delimiter, quotechar='"', ndmin=1)
    except ValueError:
        return None
    if len(rows) != len(lines):
        return None
    fields = zip(layout.names or (), is_band, strict=True)
    return [rows[field] if band else rows[field].tolist() for field, band in fields]


def checked_columns(
    source: str, rows: Iterable[Sequence[str]], numbers: Sequence[int], width: int
) -> list[Column]:
    whole = []
    for number, cells in zip(numbers, rows, strict=True):
        if not fits(cells, width):
            raise InputError(
                f"{source}, line {number}: has {len(cells)} values for {width} columns. "
                "Give each column one value, and put quotes around any that holds a separator."
            )
        whole.append(cells[:width])
    return list(zip(*whole, strict=True))
