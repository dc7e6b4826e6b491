"""What a table says of its whole scan, in a keyword or a column: sheet, side, purpose and date."""

import re
from collections.abc import Iterable, Iterator, Sequence

from chromaloop.config.errors import InputError
from chromaloop.config.job import SheetSide
from chromaloop.drivers.files.grid import Grid, Keywords
from chromaloop.drivers.files.names import fold, normalise
from chromaloop.drivers.instruments.contract import Purpose

_IMPRESSION = re.compile(r"\+?(\d{1,10})(?:[.,]0{1,2})?")
_PURPOSES: dict[Purpose, re.Pattern[str]] = {
    "reference": re.compile(r"(IS_)?(REFERENCE|OK_SHEET)(_(SCAN|SHEET))?"),
    "dry": re.compile(r"(IS_)?(DRY|DRIED|DRY_?BACK)(_(SCAN|SHEET))?"),
}
_PRODUCTION = re.compile(r"(PRODUCTION|WET|NORMAL)(_(SCAN|SHEET|RUN))?")
_SIDE_NAME = re.compile(r"((SHEET|PRINT|PRINTED|PAPER|SCAN)_?)?SIDE|(BOGEN|DRUCK)SEITE")
# No numbers: 1 is the front to some, and the back to others.
_SIDES: dict[SheetSide, re.Pattern[str]] = {
    "front": re.compile(
        r"(SIDE_?)?(FRONT|F|A|TOP|UPPER|RECTO|VORDERSEITE|SCH.{0,2}NDRUCK)(_?SIDE)?"
    ),
    "back": re.compile(
        r"(SIDE_?)?(BACK|B|BOTTOM|LOWER|REVERSE|REAR|VERSO|R.{0,2}CKSEITE|WIDERDRUCK)(_?SIDE)?"
    ),
}
_YES, _NO = {"1", "1.0", "Y", "YES", "TRUE", "X"}, {"0", "0.0", "N", "NO", "FALSE"}
_DATE_NAME = re.compile(
    r"CREATED|CREATION_?DATE|MEASURED(_AT|_ON)?|DATUM|UHRZEIT|ZEIT"
    r"|((MEASUREMENT|MEASURE|MEAS|SCAN)_?)?(DATE([_/&]*TIME)?|TIME(_?STAMP)?)(_\(?UTC\)?)?"
)
# A CGATS keyword line above a CSV header, or in a comment.
_FACT_LINE = re.compile(r'[#\s"]*(SCAN[_ -]?TYPE|IMPRESSION|SIDE|CREATED|DRY)\b[\s:="]+(.*)', re.I)
_AND = " / "  # between statements that disagree, so that a converted file disagrees too


def is_fact(name: str) -> bool:
    """Whether a tag of this normalised name is to become a column."""
    is_flag = _marked(name) is not None
    return name in ("SCAN_TYPE", "IMPRESSION") or is_flag or _is_side(name) or is_date(name)


def _is_side(name: str) -> bool:
    return bool(_SIDE_NAME.fullmatch(name))


def is_date(name: str) -> bool:
    return bool(_DATE_NAME.fullmatch(name))


def facts_by_row(table: Grid) -> dict[str, list[str]]:
    """Gives `IMPRESSION`, `SIDE`, `SCAN_TYPE` and `CREATED` as columns, however they are stated."""
    keywords = _keywords(table.keywords)
    stated = {
        "IMPRESSION": [
            *([value] * len(table) for value in dict.fromkeys(keywords.get("IMPRESSION", ()))),
            *map(table.texts, table.positions.get("IMPRESSION", ())),
        ],
        "SIDE": [
            *(
                [text] * len(table)
                for name in filter(_is_side, keywords)
                for text in keywords[name]
            ),
            *(
                table.texts(at)
                for name in filter(_is_side, table.positions)
                for at in table.positions[name]
            ),
        ],
        "SCAN_TYPE": [
            *([mark] * len(table) for mark in dict.fromkeys(_keyword_marks(keywords))),
            *_column_marks(table),
        ],
    }
    facts = {name: _joined_rows(columns) for name, columns in stated.items()}
    facts["CREATED"] = _dates(table, keywords)
    return {name: cells for name, cells in facts.items() if any(cells)}


def _joined_rows(columns: Sequence[Sequence[str]]) -> list[str]:
    if len(columns) == 1:
        return list(columns[0])
    return [_AND.join(dict.fromkeys(filter(None, row))) for row in zip(*columns, strict=True)]


def read_impression(source: str, cells: Iterable[str]) -> int | None:
    counts = set()
    for text in _statements(cells):
        if not (match := _IMPRESSION.fullmatch(text)) or int(match[1]) >= 2**32:
            raise InputError(
                f"{source}: IMPRESSION {text[:40]!r} is not a sheet count. Write it in digits only."
            )
        counts.add(int(match[1]))
    if len(counts) > 1:
        raise InputError(f"{source}: has more than one IMPRESSION. Save one file for each sheet.")
    return counts.pop() if counts else None


def read_side(source: str, cells: Iterable[str]) -> SheetSide | None:
    """Other words say nothing: `SIDE` may as well name the operator's or the drive side."""
    if len(sides := set(filter(None, map(_side, _statements(cells))))) > 1:
        raise InputError(f"{source}: has both SIDE front and back. Save one file for each side.")
    return sides.pop() if sides else None


def _side(text: str) -> SheetSide | None:
    return next((side for side, words in _SIDES.items() if words.fullmatch(fold(text))), None)


def read_purpose(source: str, cells: list[str]) -> Purpose:
    purposes: set[Purpose] = set()
    for text in _statements(cells):
        purpose = "production" if _PRODUCTION.fullmatch(fold(text)) else _marked(fold(text))
        if purpose is None:
            raise InputError(
                f"{source}: SCAN_TYPE {text[:40]!r} is not known. "
                "Write production, dry or reference."
            )
        purposes.add(purpose)
    if any(cells[1:]) and not all(cells):  # the first row alone may speak for the rest
        purposes.add("production")
    if len(purposes) > 1:
        raise InputError(
            f"{source}: has more than one SCAN_TYPE: {', '.join(sorted(purposes))}. "
            "Save one file for each scan."
        )
    return purposes.pop() if purposes else "production"


def _statements(cells: Iterable[str]) -> list[str]:
    return [text for cell in dict.fromkeys(cells) for text in cell.split(_AND) if text]


def _keywords(header: Keywords) -> Keywords:
    keywords: dict[str, list[str]] = {}
    for name, values in header.items():
        keywords.setdefault(normalise(name), []).extend(map(str.strip, values))
    lines = (*header.get("TITLE", ()), *header.get("COMMENT", ()))
    for fact in filter(None, map(_FACT_LINE.match, lines)):
        name, value = normalise(fact[1]), fact[2].strip(' \t,;"')
        # A remark that only starts with such a word states nothing.
        is_remark = (name == "IMPRESSION" and not value.isdecimal()) or (
            name == "DRY" and fold(value) not in _YES
        )
        if not (is_remark or (name == "SIDE" and not _side(value))):
            keywords.setdefault(name, []).append(value)
    return keywords


def _marked(word: str) -> Purpose | None:
    return next((each for each, pattern in _PURPOSES.items() if pattern.fullmatch(word)), None)


def _flag(name: str, value: str) -> str:
    """What `DRY "yes"` says. `REFERENCE` may hold an order number instead."""
    purpose, word = _marked(name), fold(value)
    if purpose and word in _YES:
        return purpose
    is_unknown = name in ("DRY", "IS_DRY") and word and word not in _NO
    return f"{name} {value}" if is_unknown else ""


def _keyword_marks(keywords: Keywords) -> Iterator[str]:
    """Yields the scan types in the header. Any keyword that says `dry` or `reference` counts."""
    for name, values in keywords.items():
        for value in values:
            if name == "SCAN_TYPE":
                yield value
            else:
                yield _marked(fold(value)) or _flag(name, value or "yes")


def _column_marks(table: Grid) -> Iterator[list[str]]:
    for name, positions in table.positions.items():
        if name == "SCAN_TYPE":
            yield from map(table.texts, positions)
        elif _marked(name):
            for cells in map(table.texts, positions):
                words = set(map(fold, set(cells)))
                if words <= {"", *_YES, *_NO} or name in ("DRY", "IS_DRY"):
                    yield [_flag(name, cell) or (cell and "production") for cell in cells]


def _dates(table: Grid, keywords: Keywords) -> list[str]:
    """A row's own date counts before the header's, which may be that of the export."""
    names = list(filter(is_date, table.positions))
    header = _date_and_time([keywords[n][-1] for n in keywords if is_date(n)])
    if not names:
        return [header] * len(table)
    rows = zip(*(table.texts(table.positions[name][0]) for name in names), strict=True)
    return [_date_and_time([*row, header]) for row in rows]


def _date_and_time(texts: list[str]) -> str:
    """The first date, with the first time of day if that stands apart from it."""
    times = [text for text in texts if re.match(r"\d\d?:\d\d", text) and len(text) < 16]
    date = next((text for text in texts if re.search(r"\d{4}|\d[./-]\d+[./-]\d", text)), "")
    return f"{date} {times[0]}" if date and times and ":" not in date else date
