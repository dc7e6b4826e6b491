"""Reference colours from files, refused unless measured as the station measures."""

import logging
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from chromaloop.colorimetry.chart import Chart
from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Floats, Readings
from chromaloop.colorimetry.resampling import WavelengthError
from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.config.errors import InputError
from chromaloop.config.text import join_within, read_pieces
from chromaloop.drivers.files.icc import Profile, is_profile
from chromaloop.drivers.files.options import ReadOptions
from chromaloop.drivers.files.read import MAX_FILE_BYTES, parse_table
from chromaloop.drivers.files.table import Table

_UNPOLARISED = "unpolarised"
_ALIKE = {(_UNPOLARISED, condition) for condition in ("M0", "M1", "M2")}
_OF_A_PROFILE = {"geometry": "45:0", "condition": _UNPOLARISED, "backing": "white"}
_USUAL_VIEW = {"illuminant": "D50", "observer": 2}
_IN_PROSE = {
    ("geometry", "45:0"): r"\b(45\D{0,3}[/:] ?0|0\D{0,2}[/:] ?45)(?!\d)",
    ("condition", _UNPOLARISED): r"\bno polari[sz]",
}


def read_characterisation(path: Path, conditions: Conditions) -> Chart | Profile:
    """A whole printing condition. Either kind has `inks`, and `lab_at` for rows of their tones."""
    found = read_reference(path, conditions)
    return found if isinstance(found, Profile) else chart_of(found, conditions)


def read_as_measured(path: Path, conditions: Conditions) -> tuple[Chart | Profile, Conditions]:
    """A printing condition and its conditions, which may differ in backing and in ultraviolet."""
    found = _parsed(path, conditions)
    stated: dict[str, Any] = _stated_by(found)
    own = replace(conditions, backing=stated.get("backing", conditions.backing))
    if {stated.get("condition"), own.condition} <= {condition for _, condition in _ALIKE}:
        own = replace(own, condition=stated["condition"])
    if isinstance(found, Table):
        return chart_of(found, own), own
    _check(str(path), stated, own)
    return found, own


def read_reference(path: Path, conditions: Conditions) -> Table | Profile:
    if isinstance(found := _parsed(path, conditions), Profile):
        _check(str(path), _stated_by(found), conditions)
    return found


def _parsed(path: Path, conditions: Conditions) -> Table | Profile:
    content = join_within(path, read_pieces(path), MAX_FILE_BYTES)
    if is_profile(content):
        return Profile(str(path), content)
    options = ReadOptions(condition=conditions.condition)
    return parse_table(str(path), content, options, logging.getLogger(__name__).warning)


def _stated_by(reference: Table | Profile) -> dict[str, object]:
    """How it says that it was measured."""
    if isinstance(reference, Table):
        return _USUAL_VIEW | _stated(reference)
    stated = {}
    with suppress(InputError):  # the data inside a profile is optional, and may be in any format
        stated = _stated(parse_table("profile", reference.characterisation()))
    return {**_OF_A_PROFILE, **stated, **_USUAL_VIEW}


def lab_of(table: Table, conditions: Conditions) -> Floats:
    lab, is_from_spectra = lab_from(table.readings(), conditions, table.error)
    free = _USUAL_VIEW if is_from_spectra else ()
    _check(table.source, {k: v for k, v in _stated_by(table).items() if k not in free}, conditions)
    return lab


def lab_from(
    readings: Readings, conditions: Conditions, error: Callable[[str], InputError]
) -> tuple[Floats, bool]:
    """Each row's Lab or NaN, from its spectrum if it has one, and whether all came from spectra."""
    lab = np.full((len(readings), 3), np.nan)
    if readings.spectra:
        try:
            lab = spectra_to_lab(readings.spectra, conditions.illuminant, conditions.observer)
        except WavelengthError as cause:
            raise error(f"{cause}. Export the whole spectrum.") from None
    lacking = np.isnan(lab).any(axis=1)
    if readings.lab is not None:
        lab[lacking] = readings.lab[lacking]
    if np.isnan(lab).any(axis=1).all():
        raise error("has no spectra and no Lab, so it gives no colour. Export one of them.")
    return lab, readings.lab is None or not lacking.any()


def tones_from(by_ink: Mapping[str, Floats], error: Callable[[str, int], InputError]) -> Floats:
    """A row for each patch, in percent."""
    tones = np.column_stack(list(by_ink.values()))
    if np.fmax.reduce(tones, axis=None) == 255:
        tones = tones / 255 * 100
    if (beyond := ((tones < 0) | (tones > 100)).any(axis=1)).any():
        raise error(
            "a tone value is outside 0 to 100. Give the inks in percent.", int(beyond.argmax())
        )
    return tones


def chart_of(table: Table, conditions: Conditions) -> Chart:
    lab, by_ink = lab_of(table, conditions), table.tints_pct()
    if not by_ink:
        raise table.error(
            "does not say how much of each ink its patches have. Give characterisation data with "
            "the columns CMYK_C, CMYK_M, CMYK_Y and CMYK_K, or a CMYK profile."
        )
    tones = tones_from(by_ink, table.error)
    is_whole = ~np.isnan(np.hstack([tones, lab])).any(axis=1)
    return Chart.averaged(tuple(by_ink), tones[is_whole], lab[is_whole])


def _stated(table: Table) -> dict[str, object]:
    prose = table.keyword("INSTRUMENTATION"), table.keyword("MEASUREMENT_GEOMETRY")
    text = " ".join(filter(None, prose))
    hints = dict(hint for hint, words in _IN_PROSE.items() if re.search(words, text, re.IGNORECASE))
    return {**hints, **table.declared()}


def _check(source: str, stated: Mapping[str, object], conditions: Conditions) -> None:
    for key in ("condition", "backing", "geometry", *_USUAL_VIEW):
        ours = getattr(conditions, key)
        theirs = stated.get(key, ours)
        if theirs != ours and (theirs, ours) not in _ALIKE:
            remedy = "with spectra" if key in _USUAL_VIEW else f"measured with {key} {ours}"
            raise InputError(
                f"{source}: its {key} is {theirs}, but the sheets' {key} is {ours}, so the "
                f"colours do not compare. Use a file {remedy}, or measure the sheets as the file "
                "was measured."
            )
