"""Excel workbooks. A sheet may be laid out in any way that a CSV file may."""

import io
import re
import zipfile
import zlib
from collections.abc import Mapping
from itertools import groupby
from operator import itemgetter

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from chromaloop.config.errors import InputError
from chromaloop.config.messages import phrase
from chromaloop.drivers.files.delimited import parse_cells
from chromaloop.drivers.files.names import tidy
from chromaloop.drivers.files.rows import gc_paused
from chromaloop.drivers.files.table import Table

MAX_UNPACKED_BYTES = 256_000_000
MAX_SPANNED_CELLS = 10_000_000
MAX_PARTS = 2_000

_SHEETS_TRIED = 20
_NUMBERS = re.compile(r"(^|[,;]) *+[-+]?\d++([.,]\d++)? *+$")  # or a pasted line of CSV
_FILLED_CELL = re.compile(rb"""r=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>/]{0,200}>""")
_SHARED_TEXT_USE = re.compile(rb"""t=["']s["'][^<>]{0,200}>\s*<[\w:]+>(\d{1,10})""")
_SHARED_TEXT_END = re.compile(rb"</(?:\w+:)?si\s*>")
# RuntimeError is zipfile's word for a password.
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


@gc_paused()
def parse_xlsx(
    source: str, content: bytes, sheet: str | None = None, keep_summaries: bool = False
) -> Table:
    try:
        with CalamineWorkbook.from_filelike(_checked_copy(source, content)) as book:
            chosen = _named_sheet(source, book, sheet) if sheet else _only_sheet(source, book)
            rows = chosen.to_python(skip_empty_area=False, preserve_errors=True)
    except _DAMAGE as error:
        raise InputError(
            f"{source}: is not a readable xlsx workbook ({str(error)[:100]}). "
            "Save it again as xlsx or CSV, with no password."
        ) from None
    left = chosen.start[1] if chosen.start else 0
    cells = [list(map(_cell, row[left:])) for row in rows]
    return parse_cells(f"{source}, sheet {chosen.name}", cells, keep_summaries)


def _cell(value: object) -> str:
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")  # sample 7 is not "7.0"
        # A true number must not be mistaken for typed thousands, as in "1.234".
        return f"{text}0" if text[-4:-3] == "." and abs(value) > 1 else text
    if isinstance(value, str):
        return " ".join(value.splitlines()).lstrip(" ")
    return str(value.value if isinstance(value, CellError) else value)


def _named_sheet(source: str, book: CalamineWorkbook, wanted: str) -> CalamineSheet:
    for name in book.sheet_names:
        if tidy(name).casefold() == tidy(wanted).casefold():
            return book.get_sheet_by_name(name, load_merged_cells=False)
    raise InputError(
        f"{source}: has no sheet {wanted!r}, only {_listed(book.sheet_names)}. "
        + phrase("Name one with {sheet}.")
    )


def _only_sheet(source: str, book: CalamineWorkbook) -> CalamineSheet:
    names = [
        each.name
        for each in book.sheets_metadata
        if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
    ]
    if len(names) <= _SHEETS_TRIED:
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        filled = [sheet for sheet in sheets if sheet.height]
        if len(filled) > 1:
            filled = [sheet for sheet in filled if _has_numbers(sheet)] or filled
        if len(filled) == 1:
            return filled[0]
        if not filled:
            raise InputError(f"{source}: has no visible sheet with data. Check the file.")
        names = [sheet.name for sheet in filled]
    remedy = phrase("Choose one with {sheet}.")
    raise InputError(f"{source}: has the sheets {_listed(names)}. " + remedy)


def _has_numbers(sheet: CalamineSheet) -> bool:
    """Whether a sheet holds any number, as a sheet of notes does not."""
    values = (value for row in sheet.iter_rows() for value in row if value != "")
    return any(
        _NUMBERS.search(str(value)) for value in values if isinstance(value, float | int | str)
    )


def _listed(names: list[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:12]) + (", ..." if names[12:] else "")


def _checked_copy(source: str, content: bytes) -> io.BytesIO:
    """The workbook's XML alone, unpacked, so that the reader sees only what was measured here."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = [each for each in archive.infolist() if each.filename.endswith((".xml", ".rels"))]
        if len(members) > MAX_PARTS or sum(each.file_size for each in members) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{source}: unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e6:g} MB "
                f"or {MAX_PARTS:,} parts. Save the one sheet as CSV."
            )
        parts = {}
        for member in members:
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("not compressed as Excel does it")
            with archive.open(member) as file:
                parts[member.filename] = file.read(member.file_size)  # the size may be a lie
    _check_expansion(source, parts)
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    copy.seek(0)
    return copy


def _check_expansion(source: str, parts: Mapping[str, bytes]) -> None:
    """Calamine fills the gaps between cells, and copies a shared text into each cell using it."""
    shared = b"".join(part for name, part in parts.items() if "sharedstrings" in name.lower())
    lengths = dict(enumerate(map(len, _SHARED_TEXT_END.split(shared))))
    cells = text_bytes = 0
    for part in parts.values():
        letters, last_row = set[bytes](), 0
        filled = map(re.Match.groups, _FILLED_CELL.finditer(part))
        for row, places in groupby(filled, itemgetter(1)):
            letters.update(map(itemgetter(0), places))
            last_row = max(last_row, int(row))
        cells += last_row * max(map(_column_number, letters), default=0)
        text_bytes += sum(lengths.get(int(use[1]), 0) for use in _SHARED_TEXT_USE.finditer(part))
    if cells > MAX_SPANNED_CELLS or text_bytes > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{source}: spans more than the limit of {MAX_SPANNED_CELLS:,} cells or "
            f"{MAX_UNPACKED_BYTES / 1e6:g} MB of text. Delete stray cells far from the table, "
            "or save the one sheet as CSV."
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1]))
