"""Files of measured cloth: which rows are standards, and which standard each cloth has."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Spectra
from chromaloop.config.messages import phrase
from chromaloop.config.mistakes import shown
from chromaloop.drivers.files.options import ReadOptions
from chromaloop.drivers.files.read import read_table
from chromaloop.firmware_bridge.loom.grading import Shades
from chromaloop.inference.colours import lab_of

_MOST_NAMED = 8
_SPHERE = {"SCI": "di:8", "SCE": "de:8"}
_VIEWING = {
    "geometry": re.compile(r"\bSC[IE]\b"),
    "aperture": re.compile(r"\b[A-Z]{1,2}AV\b"),
    "UV setting": re.compile(r"\bUV ?\w+"),
}


class ClothFile:
    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.table = table = read_table(path, options)
        self.readings, self.ids = table.readings(), table.ids()
        if self.readings.spectra is None and self.readings.lab is None:
            raise table.error("has only densities. Export spectra, or L, a and b.")
        is_xyz = self.readings.spectra is None and not table.lab_columns()
        if is_xyz and "illuminant" not in self.readings.declared:
            raise table.error("its XYZ do not name their illuminant. Export spectra or Lab.")
        self.kinds, self.own_standards = self._column("KIND"), self._column("STANDARD")
        self._names = list(zip(table.names(), self._column("SAMPLE_NAME"), strict=True))

    def _column(self, name: str) -> list[str]:
        return self.table.texts(name) if name in self.table else [""] * len(self.table)

    def rows_of(self, kind: str) -> list[int]:
        return [row for row, each in enumerate(self.kinds) if each.casefold() == kind]

    def names(self, row: int) -> list[str]:
        """What a sample is called, the most telling first: an id is often a mere number."""
        return [name.casefold() for name in self._names[row][::-1] if name]

    def shades(self, rows: Sequence[int], conditions: Conditions) -> Shades:
        lab, spectra = lab_of(self.readings, conditions)[rows], self.readings.spectra
        if (is_partial := ~np.isfinite(lab).all(axis=1)).any():
            row = rows[int(is_partial.argmax())]
            raise self.table.error(
                f"part of the colour of {shown(self.ids[row])} is missing. Measure it again.", row
            )
        return Shades(lab, spectra and Spectra(spectra.wavelengths_nm, spectra.reflectance[rows]))

    def optics(self, row: int) -> dict[str, str]:
        """What the file says of how a sample was measured, apart from the light of its Lab."""
        declared = self.readings.declared
        stated = {
            k: str(v) for k, v in declared.items() if k in ("geometry", "condition", "backing")
        }
        for key, pattern in _VIEWING.items():
            if found := pattern.search(self._viewing[row]):
                stated[key] = _SPHERE.get(found[0], found[0])
        return stated

    @cached_property
    def _viewing(self) -> list[str]:
        """QTX has a field for it. Other exports say SCI or SCE in a column of any name."""
        spheres = (
            cells for cells in self.table.columns if all(str(cell) in _SPHERE for cell in cells)
        )
        cells = self._column("VIEWING") if "VIEWING" in self.table else next(spheres, None)
        return [""] * len(self.table) if cells is None else [str(cell).upper() for cell in cells]


class Standards:
    """A file's standards, or the one that `sample` names."""

    def __init__(self, file: ClothFile, sample: str | None) -> None:
        self.file = file
        self._rows = file.rows_of("standard") or list(range(len(file.table)))
        self._by_name: dict[str, list[int]] = {}
        for row in self._rows:
            for name in {file.ids[row].casefold(), *file.names(row)}:
                self._by_name.setdefault(name, []).append(row)
        self._found: dict[str, int] = {}
        self._only: int | None = None
        if sample is not None:
            if (only := self._named(sample)) is None:
                raise file.table.error(
                    f"has no standard {shown(sample)}. "
                    + phrase("Give {sample} one of {}.", self._listed())
                )
            self._only = only
        elif len({file.ids[row] for row in self._rows}) == 1:
            self._only = self._named(file.ids[self._rows[0]])

    def pair(self, cloth: ClothFile, note: Callable[[str], None]) -> dict[int, int]:
        """The standard's row, by the row of each cloth that is to be graded."""
        rows = cloth.rows_of("batch") or list(range(len(cloth.table)))
        if self._only is not None:
            pairs = dict.fromkeys(self._meant(cloth, rows, self._only, note), self._only)
        elif cloth is self.file and any(cloth.own_standards):
            pairs = {row: self._own(cloth, row) for row in rows if cloth.own_standards[row]}
            used = set(pairs.values())
            for row in rows:
                if row not in pairs and row not in used:
                    note(f"{shown(cloth.ids[row])} names no standard, and is not graded.")
        else:
            pairs = {row: self._own(cloth, row) for row in rows}
        if cloth is self.file:
            standards = set(cloth.rows_of("standard"))
            pairs = {row: own for row, own in pairs.items() if row != own and row not in standards}
        return pairs

    def _meant(
        self, cloth: ClothFile, rows: list[int], standard: int, note: Callable[[str], None]
    ) -> list[int]:
        """Leaves out the batches of other standards, unless the file has none of this one."""
        names, name = self.file.names(standard), shown(self.file.ids[standard])
        others = {row for row in rows if cloth.own_standards[row].casefold() not in ("", *names)}
        counted = f"{cloth.table.source}: {len(others)} of {len(rows)} batches"
        if len(others) == len(rows):
            note(f"{counted} name another standard, but are graded against {name}.")
            return rows
        if others:
            note(f"{counted} name another standard than {name}, and are not graded.")
        return [row for row in rows if row not in others]

    def _own(self, cloth: ClothFile, row: int) -> int:
        said = cloth.own_standards[row]
        for name in [said] if said else [] if cloth is self.file else cloth.names(row):
            # Two files that number their rows do not thereby mean the same colours.
            if (said or not name.isdigit() or int(name[-9:]) != row + 1) and (
                found := self._named(name)
            ) is not None:
                return found
        wanted = f"is called {shown(said)}" if said else f"is that of {shown(cloth.ids[row])}"
        raise cloth.table.error(
            f"{self.file.table.source} holds {len(self._rows)} standards, and none {wanted}. "
            + phrase("Give {sample} one of {}, ", self._listed())
            + "or name each cloth's standard in a column `standard`.",
            row,
        )

    def _named(self, name: str) -> int | None:
        if name not in self._found and (alike := self._by_name.get(name.strip().casefold())):
            rows = [row for row in alike if self.file.ids[row] == name] or alike
            readings = self.file.readings
            colours = readings.spectra.reflectance if readings.spectra else readings.lab
            assert colours is not None
            if len({colours[row].tobytes() for row in rows}) > 1:
                raise self.file.table.error(
                    f"has {len(rows)} different standards named {shown(self.file.ids[rows[0]])}. "
                    "Keep one, or name each apart."
                )
            self._found[name] = rows[0]
        return self._found.get(name)

    def _listed(self) -> str:
        ids = list(dict.fromkeys(self.file.ids[row] for row in self._rows))
        return ", ".join(map(shown, ids[:_MOST_NAMED])) + ", ..." * (len(ids) > _MOST_NAMED)
