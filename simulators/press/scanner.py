"""A scanning spectrophotometer at the delivery, and the files that its software saves."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from chromaloop.colorimetry.readings import Floats, Spectra
from chromaloop.simulators.press.halftone import halftones
from chromaloop.simulators.press.inks import Ink
from chromaloop.simulators.press.machine import Sheet

PAPER = "paper"
Tints = tuple[tuple[str, float], ...]  # each ink and its tone in percent
Patch = tuple[str | Tints, int]  # an ink's solid, PAPER or tints, and a zone from 0

_TONES_PCT = (25, 50, 75)
_OVERPRINTS = ("MY", "CY", "CM", "CMY")
_GREYS_PCT = ((25, 19, 19), (50, 40, 40), (75, 66, 66))

# Together about 0.01 D on a solid and 0.15 dE on paper.
_PATCH_FILM_SIGMA = 0.01  # a patch is never quite even
_PATCH_GAIN_SIGMA = 0.003
_SCAN_GAIN_SIGMA = 0.001
_STRAY_LIGHT_SIGMA = 0.0004
_BAND_SIGMA = 0.0005


def colour_bar(inks: Sequence[str], zones: int, *, full: bool = False) -> list[Patch]:
    """Lists a bar: every ink and paper in each zone; if `full`, tints, overprints and greys too."""
    inks = list(dict.fromkeys(inks))
    kinds: list[str | Tints] = [*inks, PAPER]
    if full:
        mixes: list[Tints] = [((ink, tone),) for ink in inks for tone in _TONES_PCT]
        mixes += [tuple((ink, 100) for ink in overprint) for overprint in _OVERPRINTS]
        mixes += [tuple(zip("CMY", grey, strict=True)) for grey in _GREYS_PCT]
        kinds += [mix for mix in mixes if all(ink in inks for ink, _ in mix)]
    return [(kind, zone) for zone in range(zones) for kind in kinds]


def fits_cmyk(patches: Sequence[Patch]) -> bool:
    """Whether CMYK values can say what every patch is. They cannot name a spot ink."""
    return all(_tones_pct(kind).keys() <= set("CMYK") for kind, _ in patches)


def _tones_pct(kind: str | Tints) -> dict[str, float]:
    if isinstance(kind, str):
        return {} if kind == PAPER else {kind: 100}
    return dict(kind)


class Scanner:
    """Reads sheets printed with `inks`, in unit order. `noise` scales every error; 0 is none.

    An ink that is in two units prints each of its patches twice. `side` is written in each file.
    """

    def __init__(
        self, inks: Sequence[Ink], *, seed: int = 0, noise: float = 1.0, side: str | None = None
    ) -> None:
        self._inks, self._side = tuple(inks), side
        self._names = [ink.name for ink in inks]
        self._units = {PAPER: -1} | {ink.name: unit for unit, ink in enumerate(inks)}
        self._rng = np.random.default_rng([seed, 4])
        self._noise = noise

    def read(self, sheet: Sheet, patches: Sequence[Patch]) -> Spectra:
        mixed = [row for row, (kind, _) in enumerate(patches) if self._is_layered(kind)]
        units = np.array([self._units[k if isinstance(k, str) else PAPER] for k, _ in patches])
        films = sheet.film_um[units, [zone for _, zone in patches]]
        rows = np.tile(self._inks[0].paper, (len(patches), 1))
        for unit, ink in enumerate(self._inks):
            rows[units == unit] = self._printed(ink, films[units == unit])
        if mixed:
            rows[mixed] = self._screened(sheet, [patches[row] for row in mixed])
        return self._seen(rows)

    def read_series(self, ink: str, film_um: ArrayLike) -> Spectra:
        """Solids of one ink at chosen films, as from an inking series."""
        return self._seen(self._printed(self._inks[self._units[ink]], np.ravel(film_um)))

    def cgats(self, sheet: Sheet, patches: Sequence[Patch]) -> str:
        """A scan as CGATS text.

        CMYK tints cannot name a spot ink, so a scan with one has neither tints nor zones, and
        the station's bar layout places its patches.
        """
        spectra = self.read(sheet, patches)
        placed = fits_cmyk(patches)
        fields = ["SAMPLE_ID"]
        if placed:
            fields += [*(f"CMYK_{ink}" for ink in "CMYK"), "ZONE"]
        fields += [f"SPECTRAL_NM{nm:g}" for nm in spectra.wavelengths_nm]
        rows = []
        for index, (kind, zone) in enumerate(patches):
            cells = [str(index + 1)]
            if placed:
                tones = _tones_pct(kind)
                cells += [*(f"{tones.get(ink, 0):g}" for ink in "CMYK"), str(zone + 1)]
            cells += [f"{value:.5f}" for value in spectra.reflectance[index].tolist()]
            rows.append("\t".join(cells))
        lines = [
            "CGATS.17",
            'ORIGINATOR\t"Chromaloop simulated scanner"',
            'KEYWORD\t"IMPRESSION"',
            f'IMPRESSION\t"{sheet.impression}"',
            *(('KEYWORD\t"SIDE"', f'SIDE\t"{self._side}"') if self._side else ()),
            f"NUMBER_OF_FIELDS\t{len(fields)}",
            *("BEGIN_DATA_FORMAT", "\t".join(fields), "END_DATA_FORMAT"),
            f"NUMBER_OF_SETS\t{len(rows)}",
            *("BEGIN_DATA", *rows, "END_DATA"),
        ]
        return "\n".join(lines) + "\n"

    def drop(self, folder: Path, sheet: Sheet, patches: Sequence[Patch], prefix: str = "") -> Path:
        """Save a scan in a folder. It appears there whole."""
        path = folder / f"{prefix}sheet_{sheet.impression:07d}.txt"
        partial = folder / f".{path.stem}.tmp"
        partial.write_text(self.cgats(sheet, patches), encoding="ascii")
        return partial.replace(path)

    def _is_layered(self, kind: str | Tints) -> bool:
        return not isinstance(kind, str) or self._names.count(kind) > 1

    def _printed(self, ink: Ink, film_um: Floats) -> Floats:
        return ink.spectra(film_um * (1 + self._error(_PATCH_FILM_SIGMA, len(film_um)))).reflectance

    def _screened(self, sheet: Sheet, patches: Sequence[Patch]) -> Floats:
        tones = (_tones_pct(kind) for kind, _ in patches)
        tones_pct = np.array([[each.get(name, 0) for name in self._names] for each in tones], float)
        films = sheet.film_um[:, [zone for _, zone in patches]].T
        uneven = 1 + self._error(_PATCH_FILM_SIGMA, *films.shape)
        return halftones(self._inks, tones_pct, films * uneven)

    def _seen(self, rows: Floats) -> Spectra:
        gain = 1 + self._error(_SCAN_GAIN_SIGMA, 1) + self._error(_PATCH_GAIN_SIGMA, len(rows), 1)
        stray = self._error(_STRAY_LIGHT_SIGMA, len(rows), 1)
        seen = rows * gain + stray + self._error(_BAND_SIGMA, *rows.shape)
        return Spectra(self._inks[0].wavelengths_nm, np.maximum(seen, 1e-4))

    def _error(self, sigma: float, *shape: int) -> Floats:
        return self._rng.normal(0, sigma * self._noise, shape)
