"""Datacolor QTX: a section of `KEY=value` lines for each standard and each of its batches."""

import math
import re
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from chromaloop.colorimetry.resampling import WavelengthError, check_wavelengths
from chromaloop.config.errors import InputError
from chromaloop.drivers.files.grid import Report
from chromaloop.drivers.files.names import normalise
from chromaloop.drivers.files.rows import gc_paused, split_lines, unify_line_ends
from chromaloop.drivers.files.samples import (
    Bands,
    Sample,
    agreed,
    check_count,
    even_bands,
    parse_numbers,
    tabulate,
)
from chromaloop.drivers.files.scan_facts import is_fact
from chromaloop.drivers.files.spectra import HIGHEST_PCT
from chromaloop.drivers.files.table import Table

_PREFIXES = {"STANDARD": "STD_", "BATCH": "BAT_"}
_SECTION = re.compile(r"\[\s*(STANDARD|BATCH)(?:_DATA\b|\s+\d+\s*\])", re.IGNORECASE)
_MORE_NUMBERS = re.compile(r"[-+.,\d][-+.,\deE\s]*")
_ILLUMINANT_AND_OBSERVER = re.compile(r"(\w+)[/\s]+(2|10)(?!\d)")
_SPHERE = {"SCI": "di:8", "SCE": "de:8"}
_DARKEST_PEAK_PCT = 1.25
_MOST_NAMED = 20


@dataclass(slots=True)
class _Section:
    kind: str
    line: int
    entries: dict[str, list[str]] = field(default_factory=dict)  # a value may span lines
    has_two_spectra: bool = False

    def value(self, key: str) -> str:
        """Most versions end numbers with a comma, and some end names with one too."""
        parts = self.entries.get(key, ())
        if len(parts) == 1:
            return parts[0].removesuffix(",").strip()
        return ",".join([part.removesuffix(",").strip() for part in parts if part])

    def own(self, key: str) -> str:
        """This record's value for a key. Some programs give a standard the prefix of a batch."""
        if found := self.value(_PREFIXES[self.kind] + key):
            return found
        is_as_batch = "BAT_R" in self.entries and "STD_R" not in self.entries
        return self.value("BAT_" + key) if is_as_batch else ""

    def scan_cells(self) -> dict[str, str]:
        """The user's own fields that place a patch, or describe the scan."""
        keys = _scan_keys(_PREFIXES[self.kind], tuple(self.entries))
        return {name: self.value(key) for name, key in keys.items()}


@lru_cache  # a file's records have the same few keys
def _scan_keys(prefix: str, keys: tuple[str, ...]) -> dict[str, str]:
    names = {normalise(key.removeprefix(prefix)): key for key in keys}
    return {
        name: key
        for name, key in names.items()
        if name in ("ZONE", "INK") or (is_fact(name) and name != "DATETIME")
    }


@gc_paused()
def parse_qtx(source: str, text: str, report: Report | None = None) -> Table:
    """One row for each standard and batch, in the file's order.

    With `report`, a faulty record is named and left out, as long as a sound one remains.
    """
    header, found = _sections(source, text)
    sections: list[_Section] = []
    samples: list[Sample] = []
    faults: list[InputError] = []
    remarks: list[str] = []
    for section in found:
        place = f"{source}, line {section.line}"
        name = repr(section.own("NAME")[:60])
        try:
            sample, surplus = _sample(place, section, may_cut=report is not None)
        except InputError as fault:
            faults.append(fault)
            remarks.append(f"{fault} The record {name} is left out.")
            continue
        if surplus:
            remarks.append(
                f"{place}: {name} has {surplus} values more than REFLPOINTS says. "
                f"Only its first {len(sample.bands_nm)} are read."
            )
        sections.append(section)
        samples.append(sample)
    is_empty = all(sample.spectrum is None and "XYZ_Y" not in sample.cells for sample in samples)
    if faults and (is_empty or not report):
        raise faults[0]
    if is_empty:
        raise InputError(
            f"{source}: has no spectra, and no XYZ that name their illuminant and observer. "
            "Export it with reflectance."
        )
    if report and remarks:
        if (more := len(remarks) - _MOST_NAMED) > 0:
            remarks[_MOST_NAMED:] = [f"{source}: {more} more records are cut or left out."]
        report("\n".join(remarks))
    _check_percent(source, sections, samples)
    sphere = agreed(GEOMETRY=map(_geometry, {sample.cells["VIEWING"] for sample in samples}))
    keywords = {name: [value] for name, value in header.scan_cells().items()}
    # A standard may be years older than its batches.
    if created := max((each.own("DATETIME") for each in sections), key=lambda t: (len(t), t)):
        keywords.setdefault("CREATED", [created])
    return tabulate(source, {**keywords, "SPECTRAL_NORM": ["100"], **sphere}, samples)


def _sections(source: str, text: str) -> tuple[_Section, list[_Section]]:
    """What stands before the first section, and the sections."""
    header = _Section("STANDARD", 1)
    sections: list[_Section] = []
    entries = header.entries
    parts: list[str] = []
    for number, line in enumerate(map(str.strip, split_lines(source, unify_line_ends(text))), 1):
        key, equals, value = line.partition("=")
        if equals:
            key, parts = key.rstrip().upper(), [value.lstrip()]
            if key in entries and key in ("STD_R", "BAT_R") and sections:
                sections[-1].has_two_spectra |= entries is sections[-1].entries
            entries[key] = parts
        elif line.startswith("["):
            entries, parts = {}, []
            if heading := _SECTION.match(line):
                sections.append(_Section(heading[1].upper(), number, entries))
                check_count(source, len(sections))
        elif _MORE_NUMBERS.fullmatch(line):
            parts.append(line)
    return header, sections


def _sample(place: str, section: _Section, may_cut: bool) -> tuple[Sample, int]:
    """The record, and how many values were cut off its end."""
    if section.has_two_spectra:
        key = _PREFIXES[section.kind] + "R"
        raise InputError(f"{place}: {key} comes twice in one section. Export it again.")
    if "%T" in (viewing := section.own("VIEWING")).upper():
        raise InputError(f"{place}: holds transmittance, not reflectance. Export reflectance.")
    sample = Sample(section.line)
    sample.cells = {
        "SAMPLE_ID": section.own("NAME"),
        "KIND": section.kind.lower(),
        "STANDARD": section.value("STD_NAME"),
        "VIEWING": viewing,
        **section.scan_cells(),
    }
    if not (spectrum := section.own("R")).strip(", "):
        sample.cells |= _declared_xyz(section)
        return sample, 0

    words = spectrum.split(",")
    sample.spectrum = parse_numbers(place, words)
    keys = ("REFLLOW", "REFLINTERVAL", "REFLPOINTS")
    first_nm, step_nm, promised = parse_numbers(place, [section.own(key) for key in keys]).tolist()
    if not math.isfinite(first_nm + step_nm + promised):
        raise InputError(f"{place}: a spectrum needs {', '.join(keys)}. Export it again.")
    # Values of an older, longer spectrum may trail. Decimal commas also give too many values.
    if (
        may_cut
        and 0 < promised < len(words)
        and all("." in word for word in words[: int(promised)])
    ):
        sample.spectrum = sample.spectrum[: int(promised)]
    if len(sample.spectrum) != promised:
        raise InputError(
            f"{place}: has {len(sample.spectrum)} reflectances, but REFLPOINTS says {promised:g}. "
            "Export it again, with points for decimals."
        )
    try:
        sample.bands_nm = _checked_bands(first_nm, step_nm, len(sample.spectrum))
    except WavelengthError as error:
        raise InputError(f"{place}: {error}. Export the whole spectrum.") from None
    if (np.abs(sample.spectrum) > HIGHEST_PCT).any():
        raise InputError(f"{place}: a reflectance is beyond {HIGHEST_PCT:g} %. Measure it again.")
    return sample, len(words) - len(sample.spectrum)


@lru_cache
def _checked_bands(first_nm: float, step_nm: float, count: int) -> Bands:
    check_wavelengths(bands := even_bands(first_nm, step_nm, count))
    return bands


def _declared_xyz(section: _Section) -> dict[str, str]:
    """A sample's XYZ, if it names their light. Others are for whatever the sender had on screen."""
    statements = section.own("CORD_ILLUM"), f"{section.own('ILLUMINANT')}/{section.own('OBSERVER')}"
    stated = next(filter(None, map(_ILLUMINANT_AND_OBSERVER.match, statements)), None)
    if not stated or stated[1].upper() == "NONE":
        return {}
    xyz = {f"XYZ_{axis}": section.own(axis) for axis in "XYZ"}
    return {**xyz, "ILLUMINANT": stated[1], "OBSERVER": stated[2]}


def _geometry(viewing: str) -> str:
    return next((geometry for word, geometry in _SPHERE.items() if word in viewing.upper()), "")


def _check_percent(source: str, sections: list[_Section], samples: list[Sample]) -> None:
    """Refuses a file with nothing above 1 %, unless its own Y values agree."""
    spectra = [sample.spectrum for sample in samples if sample.spectrum is not None]
    if not spectra or any((spectrum > _DARKEST_PEAK_PCT).any() for spectrum in spectra):
        return
    if not all(parse_numbers(source, [each.own("Y")]) < _DARKEST_PEAK_PCT for each in sections):
        raise InputError(
            f"{source}: its reflectance seems to run from 0 to 1, but QTX holds percent. "
            "Export it in percent."
        )
