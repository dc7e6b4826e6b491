"""CGATS.17, ISO 28178, IT8 and Argyll's .ti3, as programs and spreadsheets really write them."""

import csv
import re
from collections.abc import Iterator, Sequence

from chromaloop.config.errors import InputError
from chromaloop.config.messages import phrase
from chromaloop.drivers.files.cgats.spelling import as_first_spelt
from chromaloop.drivers.files.declared import unlike_reflectance
from chromaloop.drivers.files.grid import Keywords
from chromaloop.drivers.files.names import fold
from chromaloop.drivers.files.options import ReadOptions
from chromaloop.drivers.files.rows import (
    check_shape,
    checked_columns,
    fits,
    regular_columns,
    split_lines,
    unify_line_ends,
)
from chromaloop.drivers.files.table import Table

MAX_HEADER_CHARS = 1_000_000
MAX_TABLES = 100
_MAX_SPECTRASHOP_TABLES = 20_000  # it may write one for each sample


def _marker(word: str) -> re.Pattern[str]:
    return re.compile(rf'\n[ \t"]*{word}\b"?', re.IGNORECASE)


_BEGIN_FORMAT, _BEGIN_DATA = _marker("BEGIN_DATA_FORMAT"), _marker("BEGIN_DATA")
_END_DATA = _marker(r'END_DATA(?="?[ \t,;"\0\x1a]*(?:#|\n|$))')
_SPREADSHEET_PADDING = re.compile(r'\n"?BEGIN_DATA"?([,;])', re.IGNORECASE)
_END_FORMAT = re.compile(r'"?END_DATA_FORMAT', re.IGNORECASE)
_KEYWORD = re.compile(r'[ \t]*"?(\w+)"?[\s:=]*(?:"((?:[^"]|"")*)|([^#]*))')
_QUOTED_LINE = re.compile(r'"((?:[^"]|"")*)"\s*')
_OWN = re.compile(r"NUMBER_OF_|SPECTRAL_|MEAS_TYPE|DEVICE_CLASS|LUMINANCE")
_MAX_COMMENT_CHARS = 200
_BARBIERI_SETTING = re.compile(r"(?:^|,)(Mode|Measurement.Condition|Illuminant|Observer)=([^,]*)")
_END_COMMENT = re.compile(r'[ \t]# [^\t"#]*$')
_SPECTRASHOP = re.compile(r'[\s"]*SpectraShop\b', re.IGNORECASE)
_COLORBURST = re.compile(r"\s*ColorBurst[^\r\n]*[\r\n]\s*BEGIN_DATA\s")
_COLORBURST_FORMAT = "BEGIN_DATA_FORMAT\nD_C D_M D_Y D_K LAB_L LAB_A LAB_B\nEND_DATA_FORMAT\n"
_TOKEN = re.compile(r'"((?:[^"]|"")*)"|(\S+)')


def is_cgats(text: str) -> bool:
    return _BEGIN_FORMAT.search("\n" + unify_line_ends(text[:MAX_HEADER_CHARS])) is not None


def is_spectrashop(text: str) -> bool:
    return _SPECTRASHOP.match(text) is not None


def is_colorburst(text: str) -> bool:
    return _COLORBURST.match(text) is not None


def _most_tables(text: str) -> int:
    return _MAX_SPECTRASHOP_TABLES if is_spectrashop(text) else MAX_TABLES


def whole_tables(text: str) -> list[str]:
    """Splits text into tables, each with its header. Gives none at all if one stops short."""
    text, start, most = "\n" + unify_line_ends(text), 0, _most_tables(text)
    tables: list[str] = []
    while len(tables) <= most and (fields := _BEGIN_FORMAT.search(text, start)):
        begin = _BEGIN_DATA.search(text, fields.end())
        if not (end := begin and _END_DATA.search(text, begin.end())):
            return []
        tables.append(text[start + 1 : end.end()])
        start = end.end()
    return tables


def read_keywords(text: str) -> Keywords:
    """The header's keywords. They can be had even from a file whose data cannot."""
    header = _BEGIN_DATA.split("\n" + unify_line_ends(text[:MAX_HEADER_CHARS]), 1)[0]
    keywords: dict[str, list[str]] = {}
    in_format = False
    for line in header.split("\n"):
        if quoted := _QUOTED_LINE.fullmatch(line):  # a spreadsheet took the line for one cell
            line = quoted[1].replace('""', '"')
        if line.lstrip(' \t"').startswith("#"):
            keywords.setdefault("COMMENT", []).append(" ".join(line.split())[:_MAX_COMMENT_CHARS])
        if not (match := _KEYWORD.match(line)):
            continue
        name, value = fold(match[1]), match[2] or match[3] or ""
        in_format |= name == "BEGIN_DATA_FORMAT"
        if not in_format and name != "KEYWORD":
            keywords.setdefault(name, []).append(" ".join(value.replace('""', '"').split()))
        if name.startswith("BARBIERI_INFO"):
            for setting, chosen in _BARBIERI_SETTING.findall(value):
                keywords.setdefault(fold(setting), []).append(chosen)
        in_format &= not _END_FORMAT.search(line)
    return keywords


def checked_tables(source: str, text: str, chosen: str | None = None) -> list[str]:
    """The text of each table. `chosen` is the number of one that must be among them."""
    texts = whole_tables(text)
    if not texts:
        raise InputError(f"{source}: stops before END_DATA, so it is cut short. Export it again.")
    if len(texts) > (most := _most_tables(text)):
        raise InputError(f"{source}: has more than the limit of {most:,} tables. Split it.")
    if chosen and chosen not in map(str, range(1, len(texts) + 1)):
        raise InputError(
            f"{source}: has no table {chosen!r}. "
            + phrase("Give {table} a number up to {}.", len(texts))
        )
    return list(map(_with_tabs, texts))


def parse_colorburst(source: str, text: str) -> Table:
    """Reads a ColorBurst linearisation, which is a table with unnamed, fixed fields."""
    table = checked_tables(source, _COLORBURST_FORMAT + text)[0]
    return parse_one_table(source, table, {}, -_COLORBURST_FORMAT.count("\n"))


def parse_cgats(source: str, text: str, options: ReadOptions) -> Table:
    """The file's one table of reflected colour, or the one that `options` choose."""
    tables: dict[int, Table] = {}
    lines_before = 0
    inherited: Keywords = {}
    for number, each in enumerate(checked_tables(source, text, options.sheet), 1):
        own = read_keywords(each)
        if options.sheet in (None, str(number)):
            tables[number] = parse_one_table(source, each, {**inherited, **own}, lines_before)
        # The first header speaks for the whole file, as far as a later one does not.
        inherited = inherited or {name: own[name] for name in own if not _OWN.match(name)}
        lines_before += each.count("\n") + 1
    return _chosen(tables, options)


def _chosen(tables: dict[int, Table], options: ReadOptions) -> Table:
    colours = {
        number: table
        for number, table in tables.items()
        if table.has_colour_columns() and not unlike_reflectance(table)
    }
    if len(colours) < 2:
        return next(iter((colours or tables).values()))
    conditions = {number: table.declared().get("condition") for number, table in colours.items()}
    matching = [number for number in colours if conditions[number] == options.condition]
    if options.condition and len(matching) == 1:
        return colours[matching[0]]
    listed = ", ".join(
        f"{number} ({each})" if each else str(number) for number, each in conditions.items()
    )
    differ = len(set(conditions.values())) > 1
    remedy = "Choose one with {table} or {condition}." if differ else "Choose one with {table}."
    raise tables[1].error(f"has colours in tables {listed}. " + phrase(remedy))


def _with_tabs(table: str) -> str:
    """Undoes a spreadsheet's saving of the file as CSV."""
    if not (padding := _SPREADSHEET_PADDING.search(table)):
        return table
    rows = (next(csv.reader([line[:100_000]], delimiter=padding[1])) for line in table.split("\n"))
    return "\n".join(map("\t".join, rows))


def parse_one_table(source: str, table: str, keywords: Keywords, lines_before: int) -> Table:
    header, body = _BEGIN_DATA.split("\n" + table, 1)
    fields = _END_FORMAT.split(_BEGIN_FORMAT.split(header, 1)[-1], 1)
    if len(fields) < 2:
        raise InputError(f"{source}: has no END_DATA_FORMAT before BEGIN_DATA. Export it again.")
    headings = [name for line in fields[0].split("\n") for name in _tokens(line)]

    first_line = lines_before + header.count("\n") + 1
    numbered = {
        number: (_END_COMMENT.sub("", line) if "#" in line else line).lstrip(" ")
        for number, line in enumerate(split_lines(source, body)[:-1], first_line)
        if line.lstrip()[:1] not in ("", "#")
    }
    numbers, lines, width = list(numbered), list(numbered.values()), len(headings)
    check_shape(source, headings, lines)
    promised = keywords.get("NUMBER_OF_SETS", [""])[-1]
    sets = float(promised) if promised.isdecimal() else None

    delimiter = "\t" if fits(lines[0].split("\t"), width) else None
    columns = regular_columns(lines, headings, delimiter)
    if columns is None:
        rows = [_cells(line, width) for line in lines]
        numbers, rows = _unwrapped(numbers, rows, width, sets) or (numbers, rows)
        columns = checked_columns(source, rows, numbers, width)
    if sets and len(numbers) < sets:
        raise InputError(
            f"{source}: has {len(numbers)} rows, but NUMBER_OF_SETS says {promised}. "
            "Export it again, or correct the number if rows were removed on purpose."
        )
    return as_first_spelt(Table(source, keywords, headings, columns, numbers))


def _unwrapped(
    numbers: Sequence[int], lines: Sequence[list[str]], width: int, sets: float | None
) -> tuple[list[int], list[list[str]]] | None:
    """Rows that run over several lines, joined. None unless that surely is what they are."""
    starts: list[int] = []
    rows: list[list[str]] = []
    for number, cells in zip(numbers, lines, strict=True):
        if rows and len(rows[-1]) < width:
            rows[-1] += cells
        else:
            starts.append(number)
            rows.append(list(cells))
    # Two rows that have lost half their values must not pass for one.
    is_sure = len(rows) == sets if sets else all(len(cells) < width for cells in lines)
    return (starts, rows) if is_sure and all(len(row) == width for row in rows) else None


def _tokens(line: str) -> Iterator[str]:
    for quoted, bare in _TOKEN.findall(line):
        if bare.startswith("#"):
            return
        yield bare or quoted.replace('""', '"')


def _cells(line: str, width: int) -> list[str]:
    """Tabs come first: only they can show an empty cell, or a name with unquoted spaces."""
    cells = line.split("\t")
    if fits(cells, width) and not any(cell.count('"') % 2 for cell in cells if '"' in cell):
        return [next(_tokens(cell)) if cell.startswith('"') else cell for cell in cells]
    return list(_tokens(line))
