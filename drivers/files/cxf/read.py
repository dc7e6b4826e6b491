"""CxF3 (ISO 17972), and the .mxf files that i1Profiler saves in it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from chromaloop.config.errors import InputError
from chromaloop.config.inks import PROCESS_INKS
from chromaloop.drivers.files.cxf.objects import MAX_LABEL_CHARS, SPECTRA, Patch, Spec, read_patches
from chromaloop.drivers.files.cxf.spot_inks import read_spot_cells
from chromaloop.drivers.files.cxf.write import STEPS_NM, write_cxf
from chromaloop.drivers.files.names import fold
from chromaloop.drivers.files.rows import gc_paused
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
from chromaloop.drivers.files.table import DENSITY_COLUMNS, SPOT_COLUMNS, Table
from chromaloop.drivers.files.xml_tree import line_of, parse_xml, text_of

__all__ = ["parse_cxf", "write_cxf"]

MAX_SPOT_INKS = 64

_COORDINATES = {
    tag: {axis: f"{space}_{axis}" for axis in space}
    for tag, space in (("ColorCIELab", "LAB"), ("ColorCIEXYZ", "XYZ"))
}
_FILTERS = {"red": "C", "green": "M", "blue": "Y", "visual": "K", **PROCESS_INKS}
_DENSITIES = {name: f"D_{ink}" for name, ink in _FILTERS.items()}
# Densities of unknown status are stored as tags.
_KEPT_TAGS = ("SAMPLE_NAME", "ZONE", "INK", *SPOT_COLUMNS, *DENSITY_COLUMNS)
_TINTS = ("ColorCMYK", "ColorCMYKPlusN")
_LAST_BAND_NM = (680, 830)

# Cells, by the conditions under which they hold: Lab by its light, densities by their status.
_Statement = tuple[str, str]
_Versions = dict[_Statement, dict[str, str]]
_USUAL = ("D50", "2_Degree"), ("T", "")


@gc_paused()
def parse_cxf(source: str, content: bytes, condition: str | None = None) -> Table:
    """Reads a CxF file. `condition`, such as "M1", is needed if the file holds several."""
    root = parse_xml(source, content)
    patches = read_patches(source, root, condition)
    keywords = _file_tags(root, patches)
    spot_cells = read_spot_cells(source, root)
    spot_numbers: dict[str, int] = {}
    band_counts: dict[tuple[str, float], int] = {}
    samples: list[Sample] = []
    specs, sources = [], []
    for patch in patches:
        labels = _labels(patch) | _tints(patch, spot_numbers)
        if len(spot_numbers) > MAX_SPOT_INKS:
            raise InputError(
                f"{source}: has more than the limit of {MAX_SPOT_INKS} spot inks. Split it."
            )
        spectra = [(value, spec) for value, spec in patch.values if value.tag in SPECTRA]
        specs += [spec for _, spec in spectra or patch.values]
        first_row = len(samples)
        if not spectra:
            inks = next((spot_cells[each] for each, _ in patch.values if each in spot_cells), {})
            samples += _for_each_ink(Sample(patch.line, labels), inks)
        for value, spec in spectra:
            sample = _spectral_sample(source, value, spec, band_counts)
            sample.cells = labels | ({"BACKING": spec.backing} if spec.backing else {})
            if len(spectra) > 1:  # such as with and without gloss, or a ramp of tints
                name = labels["SAMPLE_ID"][:MAX_LABEL_CHARS]
                sample.cells["SAMPLE_ID"] = f"{name} {value.get('Name') or spec.name}"
            samples += _for_each_ink(sample, spot_cells.get(value, {}))
            check_count(source, len(samples))
        check_count(source, len(samples))
        if len(spectra) < 2:
            sources += [(sample, patch) for sample in samples[first_row:]]

    for cells, names in (
        (_coordinate_cells, ("ILLUMINANT", "OBSERVER")),
        (_density_cells, ("DENSITY_STATUS", "DENSITY_BASE")),
    ):
        rows = [(sample, _versions(source, patch, cells(patch))) for sample, patch in sources]
        stated = zip(names, _fill(source, rows), strict=True)
        keywords |= {name: [text] for name, text in stated if text}
    keywords |= {f"LGOMCCHANNEL{at:02}": [f"InkName = '{ink}'"] for ink, at in spot_numbers.items()}
    shared = agreed(
        MEASUREMENT_CONDITION=(spec.condition for spec in specs),
        GEOMETRY=(spec.geometry for spec in specs),
        BACKING=(spec.backing for spec in specs),
    )
    return tabulate(source, {**keywords, **shared}, samples)


def _for_each_ink(sample: Sample, inks: dict[str, dict[str, str]]) -> list[Sample]:
    """Gives a row for each spot ink that refers to the sample, or else the sample as it is."""
    return [replace(sample, cells=sample.cells | cells) for cells in inks.values()] or [sample]


def _file_tags(root: Element, patches: list[Patch]) -> dict[str, list[str]]:
    keywords: dict[str, list[str]] = {}
    for tag in root.iterfind("FileInformation//Tag"):
        keywords.setdefault(fold(tag.get("Name", "")), []).append(tag.get("Value", ""))
    # The file's date is that of the export, and a standard may be years older than the samples.
    measured = max(patch.created for patch in patches)
    if created := measured or text_of(root, "FileInformation", "CreationDate"):
        keywords.setdefault("CREATED", [created])
    return keywords


def _labels(patch: Patch) -> dict[str, str]:
    tags = patch.tags
    number = tags.get("SAMPLE_ID", "-1")  # i1Profiler's mark for none
    labels = {
        "SAMPLE_ID": patch.name if number in ("", "-1") else number,
        "SAMPLE_NAME": patch.name,
    }
    if tags:
        labels |= {name: tags[name] for name in _KEPT_TAGS if tags.get(name)}
        labels |= {name: value for name, value in tags.items() if is_fact(name)}
    return labels


def _tints(patch: Patch, spot_numbers: dict[str, int]) -> dict[str, str]:
    """A patch's tints as CGATS columns, where spot inks take numbered ones."""
    if patch.device is None:
        return {}
    inks = next((each for each in patch.device if each.tag in _TINTS), None)
    if inks is None:
        return {}
    cells = {f"CMYK_{ink}": text_of(inks, name.title()) for name, ink in PROCESS_INKS.items()}
    for spot in inks.findall("SpotColor"):
        name = text_of(spot, "Name").replace("'", "\N{RIGHT SINGLE QUOTATION MARK}")
        number = spot_numbers.setdefault(name, len(spot_numbers) + 1)
        cells[f"PC0_{number}"] = text_of(spot, "Percentage")
    return cells


def _spectral_sample(
    source: str, value: Element, spec: Spec, band_counts: dict[tuple[str, float], int]
) -> Sample:
    line = line_of(value)
    place = f"{source}, line {line}"
    if value.tag == "CustomSpectrum":
        bands = tuple(parse_numbers(place, [point.get("WL", "") for point in value]).tolist())
        return Sample(line, {}, bands, parse_numbers(place, [text_of(point) for point in value]))
    spectrum = parse_numbers(place, text_of(value).split())
    if not len(spectrum):
        return Sample(line)
    bands = _bands(place, value, spec, len(spectrum))
    # One lost number would shift every band after it.
    if (usual := band_counts.setdefault((spec.name, bands[0]), len(bands))) != len(bands):
        raise InputError(
            f"{place}: the spectrum has {len(bands)} values, but earlier ones of the same "
            f"specification have {usual}. Export it again."
        )
    return Sample(line, {}, bands, spectrum)


def _bands(place: str, value: Element, spec: Spec, count: int) -> Bands:
    stated = [value.get("StartWL") or spec.first_nm, value.get("Increment") or spec.step_nm]
    first_nm, step_nm = parse_numbers(place, stated).tolist()
    if math.isnan(step_nm):  # at most one of the permitted steps ends where spectra do
        low, high = _LAST_BAND_NM
        fitting = (step for step in STEPS_NM if low <= first_nm + step * (count - 1) <= high)
        step_nm = next(fitting, math.nan)
    if not math.isfinite(first_nm + step_nm):
        raise InputError(
            f"{place}: the spectrum's wavelengths are not stated. "
            "Give its ColorSpecification a WavelengthRange."
        )
    return even_bands(first_nm, step_nm, count)


def _coordinate_cells(patch: Patch) -> Iterator[tuple[_Statement, str, str]]:
    for value, spec in patch.values:
        if columns := _COORDINATES.get(value.tag):
            light = spec.illuminant, spec.observer
            for axis, column in columns.items():
                yield light, column, value.findtext(axis, "").strip()


def _density_cells(patch: Patch) -> Iterator[tuple[_Statement, str, str]]:
    for value, _ in patch.values:
        if value.tag != "ColorDensity":
            continue
        if column := _DENSITIES.get(value.findtext("Filter", "").strip().lower()):
            base = "paper" if value.findtext("BaseOffset", "").strip().strip("0.,") else ""
            status = value.findtext("Status", "").strip(), base
            yield status, column, value.findtext("Density", "").strip()


def _versions(source: str, patch: Patch, cells: Iterator[tuple[_Statement, str, str]]) -> _Versions:
    versions: _Versions = {}
    for statement, column, text in cells:
        if versions.setdefault(statement, {}).setdefault(column, text) != text:
            if patch.has_spectrum():
                return {}
            raise InputError(
                f"{source}, line {patch.line}: has two values of {column} for one condition. "
                "Give each measurement its own object."
            )
    return versions


def _fill(source: str, rows: list[tuple[Sample, _Versions]]) -> _Statement:
    """Gives the samples their cells for one set of conditions, and returns that.

    It must be one that all have, apart from samples whose spectrum can stand in.
    """
    offered = list(dict.fromkeys(statement for _, versions in rows for statement in versions))
    for sample, versions in rows:
        if versions and sample.spectrum is None:
            shared = [statement for statement in offered if statement in versions]
            if not shared:
                this, others = (_spelled(next(iter(each))) for each in (versions, offered))
                raise InputError(
                    f"{source}, line {sample.line}: its values are for {this}, but others are for "
                    f"{others}. Export one condition to a file, or export spectra."
                )
            offered = shared
    if not offered:
        return "", ""
    chosen = next((statement for statement in _USUAL if statement in offered), offered[0])
    for sample, versions in rows:
        sample.cells |= versions.get(chosen, {})
    return chosen


def _spelled(statement: _Statement) -> str:
    return " ".join(filter(None, statement)) or "no stated condition"
