"""A CSV file that grows by a row at a time, in the style that it was last saved in."""

import csv
import io
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from chromaloop.config.errors import InputError
from chromaloop.config.saving import save_bytes, sync_folder
from chromaloop.config.text import UndecodedError, read_text
from chromaloop.drivers.files.cgats.read import is_cgats
from chromaloop.drivers.files.delimited import parse_delimited
from chromaloop.drivers.files.names import normalise, wavelength_nm
from chromaloop.drivers.files.read import MAX_FILE_BYTES
from chromaloop.drivers.files.rows import unify_line_ends
from chromaloop.drivers.files.spectra import read_spectra
from chromaloop.drivers.files.table import Table
from chromaloop.drivers.files.undecoded import check_decoded
from chromaloop.drivers.files.write import csv_cell

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": ",", "": ","}
_NOTE = re.compile(r"comment|note|remark|description", re.IGNORECASE)

Row = Mapping[str, str | float]  # by column; reflectance runs from 0 to 1


class NotSavedError(InputError):
    """Raised when a row was not saved. The file is as it was, so it may be offered again."""


class GrowingCsv:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._load()

    def reload_if_changed(self) -> bool:
        changed = self._stamp() != self._left_as
        if changed:
            self._load()
        return changed

    def _load(self) -> None:
        self.found: Table | None = None  # what the file held when it was last read
        self.headings: list[str] = []
        self._separator = _SEPARATORS.get(self.path.suffix.lower(), "")
        self._line_end, self._ends_mid_line = "\r\n", False
        self._decimal_mark, self._white = ".", 1
        self._left_as = self._stamp()
        if not self._separator or (self._left_as and not self.path.is_file()):
            raise InputError(f"{self.path}: rows can only be added to CSV. Name a .csv file.")
        if not os.access(self.path if self._left_as else self.path.parent, os.W_OK):
            raise NotSavedError(
                f"{self.path}: cannot be written. Check its folder and permissions."
            )
        if self._left_as and (text := read_text(self.path, MAX_FILE_BYTES)):
            self._follow(text)

    def _follow(self, text: str) -> None:
        with self.path.open("rb") as file:
            wide = b"\0" in file.read(64)
        if wide or is_cgats(text):
            raise InputError(
                f"{self.path}: is not CSV in UTF-8, so no row can be added. "
                "Save it as that, or name another file."
            )
        self._line_end = "\r\n" if "\r\n" in text else "\n"
        self._ends_mid_line = not text.endswith(("\r", "\n"))
        text = unify_line_ends(text)
        emptied = "\n" not in text.strip()  # the reader wants a row, so the headings stand in
        table = parse_delimited(str(self.path), f"{text}\n{text}" if emptied else text)
        _check_utf8(table, text)
        self.headings = list(table.headings)
        last_row = text if emptied else text.split("\n", table.lines[-1] - 1)[-1]
        # With decimal commas, commas may be as many as the separators.
        self._separator = next(
            (each for each in "\t;|" if last_row.count(each) >= len(self.headings) - 1), ","
        )
        if self._separator != "," and re.search(r"\d,\d", last_row):
            self._decimal_mark = ","
        self.found = None if emptied else table
        if self.found and (spectra := read_spectra(table)):
            cells = table.matrix([name for name in table.positions if wavelength_nm(name)])
            self._white = 100 if np.nansum(cells) > 10 * np.nansum(spectra.reflectance) else 1

    def append(self, row: Row) -> None:
        """Adds a row, with a cell for each of `headings`, and flushes it to the disk."""
        headings = self.headings or list(row)
        cells = {normalise(name): self._cell(name, value) for name, value in row.items()}
        text = io.StringIO()
        text.write(self._line_end * self._ends_mid_line)
        writer = csv.writer(text, delimiter=self._separator, lineterminator=self._line_end)
        if not self.headings:
            writer.writerow(map(csv_cell, headings))
        writer.writerow(cells[normalise(heading)] for heading in headings)
        try:
            self._write(text.getvalue().encode())
        except OSError as error:
            raise self._unwritable(error) from error
        self.headings, self._ends_mid_line, self._left_as = headings, False, self._stamp()

    def remove(self, row: int) -> None:
        """Removes a row of `found`, and leaves every other byte as it is."""
        assert self.found
        starts = [line - 1 for line in self.found.lines]
        try:
            lines = self.path.read_bytes().splitlines(keepends=True)
        except OSError as error:
            raise self._unwritable(error) from error
        del lines[starts[row] : [*starts, len(lines)][row + 1]]
        save_bytes(self.path, b"".join(lines))
        self._load()

    def _cell(self, column: str, value: str | float) -> object:
        if isinstance(value, str):
            return csv_cell(value)
        if math.isnan(value):
            return ""
        scaled = value * self._white if wavelength_nm(column) else value
        return f"{scaled:z.6f}".replace(".", self._decimal_mark)

    def _write(self, content: bytes) -> None:
        with self.path.open("ab", buffering=0) as file:
            size = file.tell()
            try:
                while content:
                    content = content[file.write(content) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(size)  # half a row would make the whole table unreadable
                raise
        if not size:
            sync_folder(self.path.resolve().parent)

    def _stamp(self) -> tuple[int, int] | None:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise self._unwritable(error) from error
        return status.st_size, status.st_mtime_ns

    def _unwritable(self, error: OSError) -> NotSavedError:
        return NotSavedError(
            f"{self.path}: cannot be written ({error.strerror}). "
            "Check the disk, and close the file in any other program."
        )


def _check_utf8(table: Table, text: str) -> None:
    """Refuses a table that is not UTF-8, since new rows would mix two encodings."""
    try:
        check_decoded(table, text)
        for position, heading in enumerate(table.headings):
            if not _NOTE.match(heading):
                table.texts(position)
    except UndecodedError as error:  # no option can help here
        raise InputError(error.message.worded(lambda _: None)) from None
