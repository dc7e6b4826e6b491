"""A measurement file: its cells, and what they mean in colour."""

import re
from dataclasses import replace
from typing import Self, cast, get_args

import numpy as np

from chromaloop.colorimetry.cielab import xyz_to_lab
from chromaloop.colorimetry.conditions import Declared, Illuminant, Observer
from chromaloop.colorimetry.density import FILTERS
from chromaloop.colorimetry.illuminants import white_point
from chromaloop.colorimetry.readings import Floats, Readings
from chromaloop.config.errors import InputError
from chromaloop.config.inks import normal_ink
from chromaloop.config.messages import phrase
from chromaloop.drivers.files.declared import (
    check_cielab,
    declared_conditions,
    declared_view,
    unlike_reflectance,
)
from chromaloop.drivers.files.grid import Grid
from chromaloop.drivers.files.names import lab_condition, sphere_geometry
from chromaloop.drivers.files.numbered import bands_and_names
from chromaloop.drivers.files.spectra import has_bands, read_spectra, refuse_mixed_scales

_LAB = ("LAB_L", "LAB_A", "LAB_B")
_XYZ = ("XYZ_X", "XYZ_Y", "XYZ_Z")
_PLAIN_XYZ = ("X", "Y", "Z")
LAB_RANGE = ((-10, -250, -250), (150, 250, 250))  # with room for noise and fluorescence
DENSITY_COLUMNS = tuple(f"D_{name}" for name in FILTERS)
SPOT_COLUMNS = ("SPOT_INK", "SPOT_TINT_PCT", "SPOT_BACKGROUND")
_COLOUR_NAMES = ("USER_COLOR_NAME", "ORIGINAL_COLOR_NAME", "COLOR_NAME", "COLOUR_NAME")
_NAMES = (
    *("SAMPLE_ID", "SAMPLE_NAME", "NAME", "DATA_NAME", "SAMPLE", "PATCH", "LABEL"),
    *("SAMPLE_ID1", "SAMPLE_ID2", *_COLOUR_NAMES),
)
_CHANNEL = re.compile(r"CMYK[A-Z]*_([A-Z])|(?:[\dA-F]+CLR|PC\d+)_(\d+)")
_INK_NAME = re.compile(r"InkName\s*=\s*'([^']+)'", re.IGNORECASE)


class Table(Grid):
    def readings(self) -> Readings:
        """Reads every form of colour in the file.

        Its illuminant and observer describe only its Lab.
        """
        if kind := unlike_reflectance(self):
            raise self.error(f"holds {kind}, not reflectance. Export reflectance, 0-1 or 0-100.")
        lab_columns, declared = self.lab_columns(), self.declared()
        spectra, density = read_spectra(self), self._density()
        lab = self.matrix(lab_columns) if lab_columns and self._view() is not None else None
        # Columns that are there but empty must not hide a form that is filled in.
        if spectra and _is_empty(spectra.reflectance) and not _is_empty(lab, density):
            spectra = None
        if _is_empty(lab) and not _is_empty(density):
            lab = None
        if lab is None and spectra is None:
            lab = self._lab_from_xyz(declared)
        if lab is not None:
            self._check_lab(lab)
        if spectra is None and lab is None and density is None:
            raise self.error(
                "has no colour columns. Give it spectra (R400, R410, ...), "
                "L, a and b, or densities (D_C, D_M, D_Y, D_K)."
            )
        return Readings(spectra, lab, density, declared)

    def declared(self) -> Declared:
        declared = (self._view() or Declared()) | declared_conditions(self)
        geometries = set(filter(None, map(sphere_geometry, self.headings)))
        if len(geometries) > 1:
            raise self.error("has columns for both SCI and SCE. Keep one of them in a file.")
        if geometries:
            declared["geometry"] = geometries.pop()
        return declared

    def _view(self) -> Declared | None:
        """The illuminant and observer of the file's Lab. None if spectra must replace that Lab."""
        lab = self.lab_columns()
        try:
            if lab:
                check_cielab(self)
            return declared_view(self, lab_condition(self.headings[lab[0]]) if lab else "")
        except InputError:
            spectra = read_spectra(self)
            if spectra is None or _is_empty(spectra.reflectance):
                raise
            return None

    def has_colour_columns(self) -> bool:
        named = all(name in self for name in _LAB) or all(name in self for name in _XYZ)
        return named or has_bands(self) or any(name in self for name in DENSITY_COLUMNS)

    def split_spectrum(self) -> tuple[Self, Self]:
        """Gives the table without names such as 485 that look like bands, and without its bands."""
        bands, names = bands_and_names(self.headings)
        return self._without(names), self._without(bands)

    def _without(self, hidden: set[int]) -> Self:
        """Blanks headings. The cells stay, since they show which decimal mark the file uses."""
        headings = ["" if at in hidden else name for at, name in enumerate(self.headings)]
        return replace(self, headings=headings) if hidden else self

    def ids(self) -> list[str]:
        """Gives each sample's id, or else its name. In a file with neither, its number from 1."""
        names = self.names()
        return names if any(names) else list(map(str, range(1, len(self) + 1)))

    def names(self) -> list[str]:
        """Gives each sample's id, or else its name; empty if it has neither."""
        named = (
            # Nix writes a dash for a colour that has no name.
            ["" if text == "-" and name in _COLOUR_NAMES else text for text in self.texts(at)]
            for name in _NAMES
            for at in self.positions.get(name, ())[:1]
        )
        found = [next(filter(None, names), "") for names in zip(*named, strict=True)]
        return found or [""] * len(self)

    def check_names(self) -> None:
        """Refuses names that did not decode, since two of them may have become one."""
        for name in _NAMES:
            for position in self.positions.get(name, ()):
                self._check_decoded(position)

    def tint_columns(self) -> dict[str, str]:
        """Normalised column names, by ink."""
        columns = {}
        for name in self.positions:
            if channel := _CHANNEL.fullmatch(name):
                columns[channel[1] or self._channel_ink(channel[2]) or name] = name
        if not columns and all(len(self.positions.get(ink, ())) == 1 for ink in FILTERS):
            return {ink: ink for ink in FILTERS}
        return columns

    def tints_pct(self) -> dict[str, Floats]:
        """How much of each ink every patch has, by ink; empty if the file does not say."""
        columns = self.tint_columns()
        if not columns:
            return {}
        tints = self.matrix(list(columns.values()))
        if np.fmax.reduce(tints, axis=None) == 1:  # solids written as 1.0
            tints *= 100
        return dict(zip(columns, tints.T, strict=True))

    def _channel_ink(self, number: str) -> str | None:
        name = f"LGOMCCHANNEL{number:0>2}"
        named = _INK_NAME.search(self.texts(name)[0] if name in self else self.keyword(name) or "")
        return normal_ink(named[1]) if named else None

    def lab_columns(self) -> list[int]:
        light, a, b = (self.positions.get(name, ()) for name in _LAB)
        if not (light and a and b):
            return []
        # Exports repeat L for LCh and B for RGB, so prefer three that stand together.
        for first in light:
            for step in (1, -1):
                if first + step in a and first + 2 * step in b:
                    return [first, first + step, first + 2 * step]
        return [self._position(name) for name in _LAB]

    def _lab_from_xyz(self, declared: Declared) -> Floats | None:
        illuminant, observer = declared.get("illuminant", "D50"), declared.get("observer", 2)
        # Beside densities, a plain X, Y and Z are more likely the patch's place.
        is_plain = not any(name in self for name in (*_XYZ, *DENSITY_COLUMNS))
        names = _PLAIN_XYZ if is_plain else _XYZ
        if illuminant not in get_args(Illuminant) or not all(name in self for name in names):
            return None
        xyz = self.matrix(names)
        white = white_point(cast(Illuminant, illuminant), cast(Observer, observer))
        return xyz_to_lab(xyz, white if self._xyz_in_percent(xyz) else white / 100).round(4)

    def _xyz_in_percent(self, xyz: Floats) -> bool:
        if self.options.scale:
            return self.options.scale == "0-100"
        if self.keyword("SPECTRAL_NORM") == "100":
            return True
        if (xyz[:, 1] > 1.25).any():
            refuse_mixed_scales(self, xyz[:, 1])
            return True
        if (above_white := xyz[:, 1] > 1).any():
            raise self.error(
                "Y is just over 1, which is a deep black or brighter than white. "
                + phrase("Say {scale:0-100} or {scale:0-1}."),
                int(above_white.argmax()),
            )
        return False

    def _check_lab(self, lab: Floats) -> None:
        lowest, highest = LAB_RANGE
        if (beyond := ((lab < lowest) | (lab > highest)).any(axis=1)).any():
            row = int(beyond.argmax())
            values = ", ".join(f"{value:g}" for value in lab[row])
            raise self.error(
                f"no surface has the Lab {values}. Check the row's scale and decimal marks.", row
            )

    def _density(self) -> Floats | None:
        if not any(name in self for name in DENSITY_COLUMNS):
            return None
        absent = np.full(len(self), np.nan)
        return np.column_stack(
            [self.numbers(name) if name in self else absent for name in DENSITY_COLUMNS]
        )


def _is_empty(*forms: Floats | None) -> bool:
    return all(form is None or np.isnan(form).all() for form in forms)
