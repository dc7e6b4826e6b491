"""Reference colours from files, refused unless measured as the station measures."""

import logging
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from chromaloop.colorimetry.chart import Chart
from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Floats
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


def read_reference(path: Path, conditions: Conditions) -> Table | Profile:
    content = join_within(path, read_pieces(path), MAX_FILE_BYTES)
    if not is_profile(content):
        options = ReadOptions(condition=conditions.condition)
        return parse_table(str(path), content, options, logging.getLogger(__name__).warning)
    profile, stated = Profile(str(path), content), {}
    with suppress(InputError):  # the data inside a profile is optional, and may be in any format
        stated = _stated(parse_table(str(path), profile.characterisation()))
    _check(str(path), {**_OF_A_PROFILE, **stated, **_USUAL_VIEW}, conditions)
    return profile


def lab_of(table: Table, conditions: Conditions) -> Floats:
    """Each row's Lab, from its spectrum if it has one. NaN for a row with neither."""
    readings, stated = table.readings(), _USUAL_VIEW | _stated(table)
    lab = np.full((len(table), 3), np.nan)
    if readings.spectra:
        try:
            lab = spectra_to_lab(readings.spectra, conditions.illuminant, conditions.observer)
        except WavelengthError as error:
            raise table.error(f"{error}. Export the whole spectrum.") from None
    lacking = np.isnan(lab).any(axis=1)
    if readings.lab is not None and lacking.any():
        lab[lacking] = readings.lab[lacking]
    else:
        stated = {key: value for key, value in stated.items() if key not in _USUAL_VIEW}
    if np.isnan(lab).any(axis=1).all():
        raise table.error("has no spectra and no Lab, so it gives no colour. Export one of them.")
    _check(table.source, stated, conditions)
    return lab


def chart_of(table: Table, conditions: Conditions) -> Chart:
    lab, by_ink = lab_of(table, conditions), table.tints_pct()
    if not by_ink:
        raise table.error(
            "does not say how much of each ink its patches have. Give characterisation data with "
            "the columns CMYK_C, CMYK_M, CMYK_Y and CMYK_K, or a CMYK profile."
        )
    tones = np.column_stack(list(by_ink.values()))
    if np.fmax.reduce(tones, axis=None) == 255:
        tones = tones / 255 * 100
    if (beyond := ((tones < 0) | (tones > 100)).any(axis=1)).any():
        raise table.error(
            "a tone value is outside 0 to 100. Give the inks in percent.", int(beyond.argmax())
        )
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
