"""A file's cells, by column name. Every format is read into this."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.errors import InputError
from chromaloop.config.messages import phrase
from chromaloop.config.text import UNDECODED, undecoded_at
from chromaloop.drivers.files.names import fold, normalise, tidy
from chromaloop.drivers.files.options import AS_FOUND, ReadOptions

Column = Sequence[str] | Floats  # numbers where the reader could already tell
Keywords = Mapping[str, Sequence[str]]  # by folded name; a keyword may repeat
# Is told what was left out of a file. A reader that is given none leaves out no measurement.
Report = Callable[[str], None]

MAX_MAGNITUDE = 1e30  # so that scaling, squaring or float32 cannot make a value infinite

# Of two such columns, as `ID` and `Sample ID`, the first counts.
_LABELS = ("SAMPLE_ID", "SAMPLE_NAME")
MISSING = re.compile(r"-*|[-+]?nan(\(ind\))?|#?n/?a|null|none", re.IGNORECASE)
_NUMERAL = re.compile(r"[-+\N{MINUS SIGN}]?[\d.,]*\d(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(
    r"[-+]?[1-9]\d{0,2}([,.' \xa0\u202f\u2019])\d{3}(\1\d{3})*(?P<fraction>[.,]\d+)?"
)
# These search a column's cells, each between line feeds.
_MAYBE_THOUSANDS = r"\n *[-+]?[1-9]\d{{0,2}}[{0}]\d{{3}} *(?=\n)"
_SURELY_DECIMAL = rf"(?!{_MAYBE_THOUSANDS})\n *[-+]?\d*[{{0}}]\d+(?:[eE][-+]?\d+)? ?%? *\n"


@dataclass(frozen=True, eq=False)
class Grid:
    source: str
    keywords: Keywords
    headings: Sequence[str]  # as the file spells them
    columns: Sequence[Column]
    lines: Sequence[int]  # where each row is in the file
    options: ReadOptions = AS_FOUND
    first_part: "Grid | None" = None  # of a file read in parts: its habits hold for this one too
    is_turned: bool = False  # the file has a sample in each column, and `lines` numbers those
    above: Sequence[str] = ()  # the cells of the line over the headings

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return normalise(name) in self.positions

    @cached_property
    def positions(self) -> Mapping[str, Sequence[int]]:
        """The columns that bear each normalised name."""
        positions: dict[str, list[int]] = {}
        for position, heading in enumerate(self.headings):
            positions.setdefault(normalise(heading), []).append(position)
        return positions

    def keyword(self, name: str) -> str | None:
        """The last value that the header gives."""
        values = self.keywords.get(fold(name))
        return values[-1] if values else None

    def texts(self, column: str | int) -> list[str]:
        """A cell with letters that did not decode is an error."""
        self._check_decoded(self._position(column))
        return self.unchecked_texts(column)

    def _check_decoded(self, position: int) -> None:
        cells = self.columns[position]
        if not isinstance(cells, np.ndarray) and UNDECODED in "".join(cells):
            row = next(row for row, cell in enumerate(cells) if UNDECODED in cell)
            raise undecoded_at(self._place(row, position), cells[row])

    def unchecked_texts(self, column: str | int) -> list[str]:
        """A column's cells, even if they did not decode, for searching what may be mere notes."""
        cells = self.columns[self._position(column)]
        if isinstance(cells, np.ndarray):
            return ["" if math.isnan(value) else str(value) for value in cells.tolist()]
        return list(map(str.strip if "".join(cells).isascii() else tidy, cells))

    def plain_texts(self, position: int) -> list[str]:
        """A column's cells for another file. A column of numbers gets decimal points."""
        texts = self.texts(position)
        joined = "".join(texts)
        is_plain = "," not in joined and joined.isascii() and self._reads_points
        if is_plain or "NAME" in fold(self.headings[position]):
            return texts
        if not all(_NUMERAL.fullmatch(text) or MISSING.fullmatch(text) for text in texts):
            return texts
        pointed = [self._pointed(text, row, position) for row, text in enumerate(texts)]
        return texts if any(text.count(".") > 1 for text in pointed) else pointed

    def numbers(self, column: str | int) -> Floats:
        """Parses a column. A blank or missing cell is NaN, and any other text is an error."""
        return self.matrix([column])[:, 0]

    def matrix(self, columns: Sequence[str | int]) -> Floats:
        """Several columns of numbers, side by side."""
        positions = list(map(self._position, columns))
        values = np.empty((len(self), len(positions)))
        for at, position in enumerate(positions):
            try:
                values[:, at] = self._readable(self.columns[position])
            except ValueError:
                self._check_decoded(position)
                values[:, at] = [self._number(row, position) for row in range(len(self))]
        if (beyond := np.abs(values) > MAX_MAGNITUDE).any():
            at, row = np.argwhere(beyond.T)[0].tolist()
            raise self.error(
                f"the value is infinite, or past the limit of {MAX_MAGNITUDE:g}. Correct it.",
                row,
                positions[at],
            )
        return values

    def take(self, rows: Sequence[int]) -> Self:
        columns: list[Column] = [
            cells[list(rows)] if isinstance(cells, np.ndarray) else [cells[row] for row in rows]
            for cells in self.columns
        ]
        return replace(self, columns=columns, lines=[self.lines[row] for row in rows])

    def error(
        self, message: str, row: int | None = None, column: str | int | None = None
    ) -> InputError:
        """An error that names the file, and the line and column if given."""
        return InputError(f"{self._place(row, column)}: " + message)

    def _place(self, row: int | None, column: str | int | None) -> str:
        place = [self.source]
        down, across = ("column", "row") if self.is_turned else ("line", "column")
        if row is not None:
            place.append(f"{down} {self.lines[row]}")
        if column is not None:
            heading = self.headings[column] if isinstance(column, int) else column
            place.append(f"{across} {heading}")
        return ", ".join(place)

    def _position(self, column: str | int) -> int:
        if isinstance(column, int):
            return column
        if (name := normalise(column)) not in self.positions:
            found = ", ".join(self.headings[:12]) + (", ..." if len(self.headings) > 12 else "")
            raise self.error(f"has no column {column!r}, only {found}. Add or rename one.")
        first, *others = self.positions[name]
        if not others or name in _LABELS:
            return first
        if any(self.unchecked_texts(other) != self.unchecked_texts(first) for other in others):
            raise self.error("several columns have this name. Rename all but one.", column=column)
        return first

    def _readable(self, cells: Column) -> Column:
        """A column that `float` reads rightly, all at once; else `ValueError`."""
        if isinstance(cells, np.ndarray):
            return cells
        joined = _between_line_feeds(cells)
        if "_" in joined or (
            not self._reads_points and re.search(_MAYBE_THOUSANDS.format("."), joined)
        ):
            raise ValueError
        if "," in joined and self._reads_commas and joined.count("\n") == len(cells) + 1:
            return joined[1:-1].replace(",", ".").split("\n")
        return cells

    def _number(self, row: int, position: int) -> float:
        cell = unicodedata.normalize("NFKC", str(self.columns[position][row])).strip()
        if MISSING.fullmatch(cell):
            return math.nan
        numeral = self._pointed(cell.removesuffix("%").rstrip(), row, position)
        try:
            return float(numeral.replace("_", "?"))  # Python would read 1_0 as 10
        except ValueError:
            raise self.error(
                f"{cell[:40]!r} is not a number. Correct it.",
                row,
                position,
            ) from None

    def _pointed(self, cell: str, row: int, position: int) -> str:
        """Rewrites a number with a decimal point, and no mark for thousands."""
        cell = cell.replace("\N{MINUS SIGN}", "-")
        if grouped := _GROUPED.fullmatch(cell):
            mark = grouped[1]
            if mark not in ".," or grouped[2] or grouped["fraction"]:
                if not (grouped["fraction"] or "").startswith(mark):
                    cell = cell.replace(mark, "")
            elif not (self._reads_points if mark == "." else self._reads_commas):
                if self.options.decimal is None:
                    raise self.error(
                        f"the {'point' if mark == '.' else 'comma'} in {cell!r} may mark decimals "
                        "or thousands. " + phrase("Say {decimal:comma} or {decimal:point}."),
                        row,
                        position,
                    )
                cell = cell.replace(mark, "")
        return cell.replace(",", ".")

    @cached_property
    def _reads_commas(self) -> bool:
        """Whether 1,234 is a little over one."""
        if self.options.decimal:
            return self.options.decimal == "comma"
        return self._shows_decimal(",") or bool(self.first_part and self.first_part._reads_commas)

    @cached_property
    def _reads_points(self) -> bool:
        """Whether 1.234 is."""
        if self.options.decimal:
            return self.options.decimal == "point"
        return not self._reads_commas or self._shows_decimal(".")

    def _shows_decimal(self, mark: str) -> bool:
        for cells in self.columns:
            if isinstance(cells, np.ndarray):
                if mark == "." and (cells % 1 > 0).any():
                    return True
            elif mark in (joined := _between_line_feeds(cells)) and re.search(
                _SURELY_DECIMAL.format(mark), joined
            ):
                return True
        return False


def _between_line_feeds(cells: Sequence[str]) -> str:
    return "\n" + "\n".join(cells) + "\n"
