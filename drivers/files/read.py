"""Any measurement file to a `Table`. The content decides the format, not the name."""

import io
import logging
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Literal

from chromaloop.config.errors import InputError
from chromaloop.config.messages import phrase
from chromaloop.config.text import (
    PIECE_BYTES,
    UNDECODED,
    decode,
    decode_pieces,
    join_within,
    read_pieces,
    undecoded_error,
)
from chromaloop.drivers.files.cgats import read as cgats
from chromaloop.drivers.files.declared import condition_by_row
from chromaloop.drivers.files.delimited import delimited_parts, parse_delimited
from chromaloop.drivers.files.grid import Report
from chromaloop.drivers.files.options import AS_FOUND, ReadOptions
from chromaloop.drivers.files.table import Table
from chromaloop.drivers.files.transposed import may_run_down, upright
from chromaloop.drivers.files.undecoded import check_decoded

MAX_FILE_BYTES = 128_000_000

Format = Literal["xlsx", "CxF", "QTX", "CGATS", "SpectraShop", "ColorBurst", "delimited", "other"]

_TELLING_BYTES = 1 << 20  # a format shows within this much of a file's start
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_QTX_SECTION = re.compile(r"[\r\n][ \t]*\[(STANDARD|BATCH)(_DATA|[ \t]+\d+[ \t]*\])", re.IGNORECASE)
_COLORMASTER = re.compile(r"\[FILE INFO\]\s.*?\sANGLE?=", re.DOTALL)
_CXF_END = re.compile(r"</([\w.-]+:)?CxF\s*>", re.IGNORECASE)


_log = logging.getLogger(__name__)


def read_table(path: Path, options: ReadOptions = AS_FOUND, keep_summaries: bool = False) -> Table:
    """Reads a measurement file. What is left out, such as a faulty record, is logged as a warning.

    With `keep_summaries`, a row such as `Mean` is not refused: the caller must deal with it.
    """
    return _read_whole(path, read_pieces(path), options, keep_summaries)


def read_in_parts(path: Path, options: ReadOptions = AS_FOUND) -> Iterator[Table]:
    """Delimited text of any length, in constant memory. Any other file comes as one part.

    No part is empty, and all have the same headings. A fault is raised when its part is reached.
    """
    pieces = read_pieces(path)
    start = list(islice(pieces, _TELLING_BYTES // PIECE_BYTES))
    is_long = sum(map(len, start)) == _TELLING_BYTES
    pieces = chain(start, pieces)
    if not is_long or _format(b"".join(start), options.encoding) != "delimited":
        yield _read_whole(path, pieces, options)
        return
    parts = delimited_parts(str(path), decode_pieces(pieces, options.encoding))
    opening = decode(b"".join(start), options.encoding)
    with _blaming_split_letters(str(path), opening):
        first = check_decoded(replace(next(parts), options=options), opening)
    if may_run_down(first):
        yield read_table(path, options)
        return
    later = (check_decoded(replace(part, options=options, first_part=first), "") for part in parts)
    yield from _of_condition(chain([first], later))


def parse_table(
    source: str,
    content: bytes,
    options: ReadOptions = AS_FOUND,
    report: Report | None = None,
    keep_summaries: bool = False,
) -> Table:
    """Parses a file's content. Without `report`, as for a scan, it is read whole or refused."""
    # Readers are imported when needed: a station should hold only the one that it uses.
    match _format(content, options.encoding):
        case "xlsx":
            from chromaloop.drivers.files.xlsx import parse_xlsx

            table = upright(parse_xlsx(source, content, options.sheet, keep_summaries), report)
        case "CxF":
            from chromaloop.drivers.files.cxf.read import parse_cxf

            table = parse_cxf(source, content, options.condition)
        case "QTX":
            from chromaloop.drivers.files.qtx import parse_qtx

            table = _parse_text(source, content, options, partial(parse_qtx, report=report))
        case "CGATS":
            table = upright(
                _parse_text(source, content, options, partial(cgats.parse_cgats, options=options)),
                report,
            )
        case "SpectraShop":
            from chromaloop.drivers.files.cgats.spectrashop import parse_spectrashop

            table = _parse_text(
                source, content, options, partial(parse_spectrashop, options=options)
            )
        case "ColorBurst":
            table = _parse_text(source, content, options, cgats.parse_colorburst)
        case "delimited":
            _refuse_colormaster(source, content)
            parse = partial(parse_delimited, keep_summaries=keep_summaries)
            table = upright(_parse_text(source, content, options, parse), report)
        case "other":
            kind = "holds NUL bytes" if b"\0" in content else "is in another format"
            raise InputError(f"{source}: {kind}. Export it as CGATS, CxF3, QTX, CSV or xlsx.")
    [table] = _of_condition(iter([replace(table, options=options)]))
    return table


def _parse_text(
    source: str, content: bytes, options: ReadOptions, parse: Callable[[str, str], Table]
) -> Table:
    text = decode(content, options.encoding)
    with _blaming_split_letters(source, text):
        table = parse(source, text)
    return check_decoded(table, text)


@contextmanager
def _blaming_split_letters(source: str, text: str) -> Iterator[None]:
    """Names the encoding in an error, if a Chinese or Japanese letter's `|` has split a cell."""
    try:
        yield
    except InputError:
        if (split := f"{UNDECODED}|") in text:
            raise undecoded_error(source, split, text) from None
        raise


def finished_content(content: bytes, encoding: str | None = None) -> bytes | None:
    """What a file holds up to its end mark. None if it stops short, or its format has none."""
    match _format(content, encoding):
        case "xlsx":
            return content if zipfile.is_zipfile(io.BytesIO(content)) else None
        case "CxF":
            end = _CXF_END.search(text := decode(content, encoding))
            return text[: end.end()].encode() if end else None
        case "CGATS" | "SpectraShop":
            tables = cgats.whole_tables(decode(content, encoding))
            return "\n".join(tables).encode() if tables else None
        case _:
            return None


def _format(content: bytes, encoding: str | None) -> Format:
    if content.startswith(_WORKBOOK_STARTS):
        return "xlsx"
    start = decode(content[:_TELLING_BYTES], encoding).lstrip()
    if cgats.is_cgats(start) and not start.startswith("<?xml"):
        return "SpectraShop" if cgats.is_spectrashop(start) else "CGATS"
    if cgats.is_colorburst(start):
        return "ColorBurst"
    if start.startswith("<"):
        return "CxF"
    if _QTX_SECTION.search(f"\n{start}"):
        return "QTX"
    return "other" if "\0" in start[:1000] or start.startswith(("{", "%PDF")) else "delimited"


def _refuse_colormaster(source: str, content: bytes) -> None:
    if _COLORMASTER.match(decode(content[:4096]).lstrip()):
        raise InputError(
            f"{source}: is an X-Rite ColorMaster file (.mif), which Chromaloop does not read. "
            "Put its values in a CSV table, under headings such as L, a, b or R400, R410, ..."
        )


def _read_whole(
    path: Path, pieces: Iterator[bytes], options: ReadOptions, keep_summaries: bool = False
) -> Table:
    content = join_within(path, pieces, MAX_FILE_BYTES)
    return parse_table(str(path), content, options, _log.warning, keep_summaries)


def _of_condition(parts: Iterator[Table]) -> Iterator[Table]:
    """Keeps the rows of the condition that was asked for, where there is one for each of M0-M3."""
    first = next(parts)
    wanted = first.options.condition
    if wanted is None or len(set(condition_by_row(first)) - {None}) < 2:
        yield from chain([first], parts)
        return
    found = False
    for part in chain([first], parts):
        if rows := [row for row, each in enumerate(condition_by_row(part)) if each == wanted]:
            found = True
            yield part.take(rows)
    if not found:
        remedy = phrase("Give {condition} one that it has.")
        raise first.error(f"has no rows measured under {wanted}. " + remedy)
