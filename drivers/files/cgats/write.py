"""Writing CGATS.17 that Little CMS and Argyll read, with the field names that i1Profiler uses."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import chain
from pathlib import Path

import numpy as np

from chromaloop.config.mistakes import shown
from chromaloop.config.saving import replacing
from chromaloop.drivers.files.cgats import spelling
from chromaloop.drivers.files.grid import MISSING, Keywords
from chromaloop.drivers.files.write import (
    NUMBER,
    Columns,
    as_texts,
    encoded_rows,
    is_floats,
    listed,
)

_STANDARD_KEYWORD = re.compile(
    r"ORIGINATOR|(FILE_)?DESCRIPTOR|CREATED|INSTRUMENTATION|MANUFACTURER|MATERIAL|PROD_DATE|SERIAL"
    r"|MEASUREMENT_(GEOMETRY|SOURCE)|PRINT_CONDITIONS|SAMPLE_BACKING|WEIGHTING_FUNCTION"
)
_STANDARD_FIELD = re.compile(
    r"SAMPLE_(ID|NAME)|CMYK_[CMYK]|RGB_[RGB]|XYZ_[XYZ]|LAB_[LABCH]|D_(RED|GREEN|BLUE|VIS)"
)
# Argyll refuses a file that has anything but numbers in one of these.
_NUMERIC_FIELD = re.compile(
    r"(CMYK_[CMYK]|CMY_[CMY]|RGB_[RGB]|XYZ_[XYZ]|XYY_[XY]|LAB_[LABCH]|STDEV_[XYZLAB])\w*"
    r"|D_(RED|GREEN|BLUE|VIS)|SPECTRAL_(NM|PCT)|XYY_CAPY|(LAB|STDEV)_DE"
)
_NAMING_FIELD = re.compile(r"SAMPLE_?(ID|NAME)", re.IGNORECASE)
_NUMBER = re.compile(NUMBER, re.ASCII)
# Little CMS respells a bare number: 007 as 7, 1.10 as 1.1, and with ten digits at most.
_COUNT = re.compile(r"0|[1-9][0-9]{0,8}")
_QUANTITY = re.compile(rf"(?![-+]?(?:0\d|\d{{10}}|\d+[eE])){NUMBER}", re.ASCII)
_CONTROLS = re.compile(r"[\0-\x08\n-\x1f]+")
_MAX_TEXT_BYTES = 998  # Argyll refuses a word of over 1,000, counting its quotes
_MAX_TXT2TI3_NAME_BYTES = 97
_NO_NUMBER = "-"  # Argyll refuses `""` and `NaN`, but takes a bare sign for a number
_NO_TEXT = " "  # for `""`, Little CMS 2.14 gives the text that it read before


def write_cgats(path: Path, keywords: Keywords, columns: Columns) -> list[str]:
    """Writes the file, and returns a note on each kind of thing that had to change."""
    keywords = {"ORIGINATOR": ["Chromaloop"], "CREATED": [date.today().isoformat()], **keywords}
    texts = {name: as_texts(values) for name, values in columns.items() if not is_floats(values)}
    fields, numerals = _fields(list(columns), texts)
    texts = {name: cells for name, cells in texts.items() if name not in numerals}
    renamed = {name: field for name, field in fields.items() if field != name}
    keywords |= {
        spelling.HEADING_KEYWORD + field.upper(): [name] for name, field in renamed.items()
    }
    quote = spelling.quote_stand_in(chain(*keywords.values(), *texts.values()))
    if quote:
        keywords[spelling.QUOTE_KEYWORD] = [quote]

    own = [name for name in keywords if not _STANDARD_KEYWORD.fullmatch(name)]
    own += [field for field in fields.values() if not _STANDARD_FIELD.fullmatch(field)]
    header = [
        "CGATS.17",
        *(f'KEYWORD\t"{name}"' for name in own),
        *(f"{name}\t{_string(value, quote)}" for name in keywords for value in keywords[name]),
        f"NUMBER_OF_FIELDS\t{len(fields)}",
        "BEGIN_DATA_FORMAT",
        "\t".join(fields.values()),
        "END_DATA_FORMAT",
        f"NUMBER_OF_SETS\t{max(map(len, columns.values()))}",
        "BEGIN_DATA",
    ]
    cells = {name: _cells(fields[name], each, quote) for name, each in texts.items()}
    with replacing(path) as file:
        file.writelines(f"{line}\r\n".encode() for line in header)
        file.writelines(encoded_rows({**columns, **numerals, **cells}, list, "\t", _NO_NUMBER))
        file.write(b"END_DATA\r\n")

    gaps = [
        fields[name]
        for name, values in columns.items()
        if name not in texts
        and (_NO_NUMBER in numerals[name] if name in numerals else np.isnan(values).any())
    ]
    return list(_notes(renamed, gaps, quote, {**keywords, **texts}))


def _fields(
    headings: list[str], texts: Mapping[str, list[str]]
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Gives each heading's field name, and the cells of fields that may hold only numbers."""
    numerals, wanted = {}, []
    for heading, field in zip(headings, spelling.field_names(headings), strict=True):
        if heading in texts and _NUMERIC_FIELD.fullmatch(field):
            spelt = {text: _numeral(text) for text in set(texts[heading])}
            if all(spelt.values()):
                numerals[heading] = [spelt[text] for text in texts[heading]]
            else:
                field = f"TEXT_{field}"
        wanted.append(field)
    return dict(zip(headings, spelling.field_names(wanted), strict=True)), numerals


def _numeral(text: str) -> str:
    """The cell as a bare number, or empty if it is none."""
    text = text.removesuffix("%").rstrip()
    if MISSING.fullmatch(text):
        return _NO_NUMBER
    if not _NUMBER.fullmatch(text):
        return ""
    return text if "." in text else text.lower().replace("e", ".0e")


def _cells(field: str, texts: list[str], quote: str | None) -> list[str]:
    bare = _COUNT if _NAMING_FIELD.fullmatch(field) else _QUANTITY
    return [text if bare.fullmatch(text) else _string(text, quote) for text in texts]


def _string(text: str, quote: str | None) -> str:
    line = _on_one_line(text, quote)[:_MAX_TEXT_BYTES].decode(errors="ignore")
    return f'"{line or _NO_TEXT}"'


def _on_one_line(text: str, quote: str | None) -> bytes:
    return _CONTROLS.sub(" ", text.replace('"', quote or "")).encode()


def _notes(
    renamed: Mapping[str, str],
    gaps: list[str],
    quote: str | None,
    texts: Mapping[str, Sequence[str]],
) -> Iterator[str]:
    if renamed:
        pairs = listed([f"{shown(name)} is {field}" for name, field in renamed.items()])
        yield f"for other programs, the column {pairs}. Chromaloop reads the old names back."
    if quote:
        yield f'for other programs, each " in a text is {quote}. Chromaloop reads it back as ".'
    if gaps:
        yield (
            f"missing numbers in {listed(gaps)} are written as {_NO_NUMBER}, which Argyll and "
            "Little CMS take for 0. Remove those rows before you make a profile from it."
        )
    if broken := [name for name, each in texts.items() if _CONTROLS.search("".join(each))]:
        yield f"line breaks and control characters in {listed(broken)} became spaces."
    if cut := [name for name, each in texts.items() if _has_longer(each, quote, _MAX_TEXT_BYTES)]:
        yield (
            f"texts in {listed(cut)} were cut to {_MAX_TEXT_BYTES} bytes, the most that Argyll "
            "reads. Convert to .csv to keep them whole."
        )
    for name in filter(_NAMING_FIELD.fullmatch, texts):
        if _has_longer(texts[name], quote, _MAX_TXT2TI3_NAME_BYTES):
            yield (
                f"{name} has names of over {_MAX_TXT2TI3_NAME_BYTES} bytes, on which Argyll's "
                "txt2ti3 may crash. Shorten them before you use that program."
            )


def _has_longer(texts: Sequence[str], quote: str | None, size_bytes: int) -> bool:
    may_be = (text for text in texts if 4 * len(text) > size_bytes)
    return any(len(_on_one_line(text, quote)) > size_bytes for text in may_be)
