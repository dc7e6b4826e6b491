"""A table as the scan of one sheet: which ink each patch is, where it lies, which sheet it is."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from chromaloop.colorimetry.cielab import lab_to_lch
from chromaloop.colorimetry.density import FILTERS
from chromaloop.colorimetry.difference import de76
from chromaloop.colorimetry.readings import Floats, Readings
from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.config.inks import PAPER, normal_ink
from chromaloop.drivers.files.scan_facts import (
    facts_by_row,
    read_impression,
    read_purpose,
    read_side,
)
from chromaloop.drivers.files.table import SPOT_COLUMNS, Table
from chromaloop.drivers.instruments.contract import Scan

_MAX_NAMES = 64
_PAPER_NAME = re.compile(r"paper|paper[ _]white|substrate", re.IGNORECASE)
_PAPER_DE, _PAPER_DENSITY, _DARKEST_PAPER, _MOST_COLOURED_PAPER = 10, 0.15, 60, 30


def scan_from_table(table: Table) -> Scan:
    readings, facts = table.readings(), facts_by_row(table)
    dates = list(filter(None, facts.get("CREATED", ())))
    return Scan(
        source=table.source,
        readings=readings,
        tints_pct=_with_spot_tints(_tints_pct(table, readings), table),
        zones=table.numbers("ZONE") if "ZONE" in table else None,
        impression=read_impression(table.source, facts.get("IMPRESSION", ())),
        side=read_side(table.source, facts.get("SIDE", ())),
        purpose=read_purpose(table.source, facts.get("SCAN_TYPE", [])),
        dates=tuple(dict.fromkeys(dates[:1] + dates[-1:])),
        is_simulated=(table.keyword("ORIGINATOR") or "").startswith("Chromaloop simulated"),
    )


def _tints_pct(table: Table, readings: Readings) -> dict[str, Floats]:
    tints = table.tints_pct()
    uninked = np.ones(len(table), dtype=bool)
    for tint in tints.values():
        uninked &= ~(tint > 0)

    names = [""] * len(table)
    if "INK" in table:
        names = table.texts("INK")
    elif "SAMPLE_NAME" in table:
        labels = table.texts("SAMPLE_NAME")
        if tints:
            # Most sample names are only positions, such as A1, and paper has one too.
            spots = uninked & ~_look_like_paper(readings, uninked)
            names = [label if spot else "" for label, spot in zip(labels, spots, strict=True)]
        elif any(normal_ink(label) in FILTERS for label in labels):
            names = labels
    inks = {row: _ink(name) for row, name in enumerate(names) if name and uninked[row]}
    return _with_solids(tints, inks, len(table)) if inks else tints


def _with_spot_tints(tints: dict[str, Floats], table: Table) -> dict[str, Floats]:
    """Adds the tints that CxF/X-4 states. One that is printed over black is no patch of a bar."""
    if not all(name in table for name in SPOT_COLUMNS):
        return tints
    inks, _, backgrounds = map(table.texts, SPOT_COLUMNS)
    on_paper = [row for row, text in enumerate(backgrounds) if text.casefold() == "substrate"]
    spots = {row: normal_ink(inks[row]) for row in on_paper if inks[row]}
    is_spot, stated = np.array(inks) != "", table.numbers("SPOT_TINT_PCT")
    others = {ink: np.where(is_spot, np.nan, tint) for ink, tint in tints.items()}
    scale = np.ones(len(table))
    scale[list(spots)] = stated[list(spots)] / 100
    return {ink: tint * scale for ink, tint in _with_solids(others, spots, len(table)).items()}


def _ink(name: str) -> str:
    return PAPER if _PAPER_NAME.fullmatch(name) else normal_ink(name)


def _with_solids(tints: dict[str, Floats], inks: dict[int, str], count: int) -> dict[str, Floats]:
    """Makes each row of `inks` a solid of its ink, or paper, in a copy of `tints`."""
    unnamed = np.zeros(count) if tints else np.full(count, np.nan)
    spelling = {ink.casefold(): ink for ink in (*reversed(inks.values()), *tints)}
    frequent = Counter(ink.casefold() for ink in inks.values()).most_common(_MAX_NAMES)
    columns = [*FILTERS, *tints, *(spelling[ink] for ink, _ in frequent if ink != PAPER)]
    matrix = np.stack([tints.get(ink, unnamed) for ink in dict.fromkeys(columns)])
    index = {ink.casefold(): at for at, ink in enumerate(dict.fromkeys(columns))}
    for row, ink in inks.items():
        at = index.get(ink.casefold())
        matrix[:, row] = np.nan if at is None and ink != PAPER else 0
        if at is not None:
            matrix[at, row] = 100
    return dict(zip(dict.fromkeys(columns), matrix, strict=True))


def _look_like_paper(readings: Readings, uninked: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The uninked patches close to the palest one, if that can be paper at all."""
    lab = spectra_to_lab(readings.spectra) if readings.spectra else readings.lab
    if lab is None:
        assert readings.density is not None
        darkness = np.fmax.reduce(readings.density, axis=1)
        return np.asarray(
            darkness < np.fmin.reduce(darkness[uninked], initial=0.3) + _PAPER_DENSITY
        )
    lightness, chroma, _ = lab_to_lch(lab).T
    possible = uninked & (lightness > _DARKEST_PAPER) & (chroma < _MOST_COLOURED_PAPER)
    # Lightness counts only up to real papers', so that one glaring reading is not the model.
    palest = np.where(possible & (lightness < 100), lightness - chroma, -np.inf).argmax()
    return np.asarray(possible & (de76(lab[palest], lab) < _PAPER_DE))
