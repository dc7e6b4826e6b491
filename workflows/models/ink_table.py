"""The ink recipe's table, from a measurement file or a station's journal, as arrays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Floats, Readings, Spectra
from chromaloop.config.errors import InputError
from chromaloop.config.inks import PAPER, normal_ink
from chromaloop.drivers.files.options import ReadOptions
from chromaloop.drivers.files.table import Table
from chromaloop.workflows.models.choices import Choices
from chromaloop.workflows.models.table_conditions import (
    Settled,
    fixed_conditions,
    settled_conditions,
)
from chromaloop.workflows.models.tables import TableSource, open_table, table_parts
from chromaloop.workflows.progress import Progress, quietly


@dataclass(frozen=True, eq=False)
class InkTable:
    source: str
    inks: Sequence[str | None]  # PAPER for bare paper; None for a tint or an overprint
    readings: Readings
    declared: Mapping[str, Any]  # keyed as in `Conditions`
    file: Table | None  # None for a journal

    def error(self, message: str, row: int | None = None) -> InputError:
        if self.file is not None:
            return self.file.error(message, row)
        return InputError(f"{self.source}: {message}")

    def take(self, rows: Sequence[int]) -> Readings:
        """The readings of these rows, each of which must have its colour."""
        spectra, lab, density = self.readings.spectra, self.readings.lab, self.readings.density
        colours = lab if spectra is None else spectra.reflectance
        if colours is None:
            raise self.error("has no colours. Add the columns L, a and b, or spectra.")
        self.require(rows, colours, "colour")
        chosen = np.array(rows, dtype=np.intp)
        return Readings(
            None if spectra is None else Spectra(spectra.wavelengths_nm, colours[chosen]),
            None if lab is None else lab[chosen],
            None if density is None else density[chosen],
        )

    def require(self, rows: Sequence[int], values: Floats, what: str) -> None:
        if gaps := set(np.nonzero(~np.isfinite(values))[0].tolist()).intersection(rows):
            remedy = "Measure it again, or remove the row."
            raise self.error(f"the {what} is missing. {remedy}", min(gaps))

    def fixed_conditions(self) -> dict[str, Any]:
        return fixed_conditions(self.declared, self.readings.spectra is not None)

    def conditions(self, asked: Mapping[str, object]) -> Settled:
        has_spectra = self.readings.spectra is not None
        return settled_conditions(Conditions(), self.declared, has_spectra, asked, self.error)


@dataclass(frozen=True, eq=False)
class InkSolids:
    """The arguments of `train_ink`, and the table that they are from."""

    table: InkTable
    inks: list[str]
    readings: Readings
    conditions: Conditions
    density: Floats | None
    assumed: tuple[str, ...]


def read_ink_solids(source: TableSource, choices: Choices, tell: Progress = quietly) -> InkSolids:
    table = _journal(source) or _of_file(open_table(source, choices.reading()), None)
    conditions, assumed = table.conditions(choices.asked_conditions())
    inks = {row: name for row, name in enumerate(table.inks) if name is not None}
    readings, density = table.take(list(inks)), None
    if table.file is not None and "density" in table.file:
        if readings.spectra is None:
            column = table.file.numbers("density")
            table.require([row for row in inks if inks[row] != PAPER], column, "density")
            density = column[list(inks)]
        else:
            tell("Densities are computed from the spectra; the density column is not used.")
    if left_out := len(table.inks) - len(inks):
        tell(f"{left_out} rows are neither solids nor paper, and are left out.")
    return InkSolids(table, list(inks.values()), readings, conditions, density, assumed)


def ink_table_parts(
    source: TableSource, options: ReadOptions, only_ink: str | None
) -> Iterator[InkTable]:
    """Reads an ink table in parts. `only_ink` names the rows of a file that does not."""
    if journal := _journal(source):
        return iter([journal])
    return (_of_file(part, only_ink) for part in table_parts(source, options))


def _journal(source: TableSource) -> InkTable | None:
    if not isinstance(source, str | PathLike) or Path(source).suffix.casefold() != ".toml":
        return None
    # Slow to import, and a measurement file needs neither.
    from chromaloop.config.station import load_station
    from chromaloop.firmware_bridge.press.learning.solids import journalled_solids

    inks, readings, conditions = journalled_solids(load_station(Path(source)).data_dir)
    return InkTable(str(source), inks, readings, asdict(conditions), None)


def _of_file(file: Table, only_ink: str | None) -> InkTable:
    readings = file.readings()
    return InkTable(file.source, _inks(file, only_ink), readings, readings.declared, file)


def _inks(file: Table, only_ink: str | None) -> Sequence[str | None]:
    if "ink" in file:
        names = file.texts("ink")
        if "" in names:
            raise file.error(f'the ink has no name. Name it, or write "{PAPER}".', names.index(""))
        spellings = {PAPER: PAPER}
        normal = {name: normal_ink(name) for name in dict.fromkeys(names)}
        inks = {name: spellings.setdefault(ink.casefold(), ink) for name, ink in normal.items()}
        return [inks[name] for name in names]
    if tints := file.tints_pct():
        tones, names = np.stack(list(tints.values()), axis=1), list(tints)
        printed = (tones != 0).sum(axis=1)
        return [
            PAPER
            if count == 0
            else names[row.argmax()]
            if count == 1 and row.max() == 100
            else None
            for row, count in zip(tones, printed, strict=True)
        ]
    if only_ink is None:
        raise file.error(
            "does not say which ink each row is. Add an ink column, or CMYK_C to CMYK_K."
        )
    return [only_ink] * len(file)
