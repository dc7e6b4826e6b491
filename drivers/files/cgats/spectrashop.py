"""SpectraShop text: CGATS that begins a new table whenever anything in the header changes.

The tables are one collection, and the first header's `NUMBER_OF_SETS` counts the rows of all.
"""

import re

from chromaloop.config.errors import InputError
from chromaloop.drivers.files.cgats.read import checked_tables, parse_one_table, read_keywords
from chromaloop.drivers.files.declared import declared_conditions
from chromaloop.drivers.files.options import ReadOptions
from chromaloop.drivers.files.rows import split_lines
from chromaloop.drivers.files.samples import Sample, check_count, tabulate
from chromaloop.drivers.files.spectra import paired_bands
from chromaloop.drivers.files.table import Table

_QUOTED_CELL = re.compile(r'(?<![^\t\n])"([^\t\n]*)"(?![^\t\n])')
_LAYOUT = re.compile(r"NUMBER_OF_|SPECTRASHOP")


def parse_spectrashop(source: str, text: str, options: ReadOptions) -> Table:
    """Reads all tables as one, unless `options` choose. Keywords that differ become columns."""
    split_lines(source, text)  # the limit is for the whole file
    texts = checked_tables(source, text, options.sheet)
    tables, lines_before = [], 0
    for number, each in enumerate(texts, 1):
        if options.sheet in (None, str(number)):
            own = {
                name: said for name, said in read_keywords(each).items() if not _LAYOUT.match(name)
            }
            escaped = _QUOTED_CELL.sub(_with_inner_quotes_doubled, each)
            tables.append(parse_one_table(source, escaped, own, lines_before))
        lines_before += each.count("\n") + 1
    rows = sum(map(len, tables))
    check_count(source, rows)
    promised = read_keywords(texts[0]).get("NUMBER_OF_SETS", [""])[-1]
    if not options.sheet and promised.isdecimal() and rows < float(promised):
        raise InputError(
            f"{source}: has {rows} rows, but NUMBER_OF_SETS says {promised}. "
            "Export it again, or correct the number if rows were removed on purpose."
        )
    shared = {
        name: said
        for name, said in tables[0].keywords.items()
        if all(table.keywords.get(name) == said for table in tables)
    }
    return tabulate(
        source, shared, [each for table in tables for each in _samples(table, set(shared))]
    )


def _with_inner_quotes_doubled(cell: re.Match[str]) -> str:
    """SpectraShop leaves the quotes in a name as they are."""
    return '"' + re.sub('""?', '""', cell[1]) + '"'


def _samples(table: Table, shared: set[str]) -> list[Sample]:
    header = {name: said[-1] for name, said in table.keywords.items() if name not in shared}
    if condition := declared_conditions(table).get("condition"):
        header["MEASUREMENT_CONDITION"] = condition
    bands = paired_bands(table)
    columns = {
        heading: table.unchecked_texts(position)
        for position, heading in enumerate(table.headings)
        if bands is None or not heading.upper().startswith("SPECTRAL_")
    }
    samples = [
        Sample(line, {name: cells[row] for name, cells in columns.items()} | header)
        for row, line in enumerate(table.lines)
    ]
    if bands is not None:
        bands_nm = tuple(bands[0].tolist())
        for sample, spectrum in zip(samples, bands[1], strict=True):
            sample.bands_nm, sample.spectrum = bands_nm, spectrum
    return samples
