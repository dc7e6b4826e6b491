"""Writing CxF3 that is valid against its core schema."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from html import escape
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chromaloop.colorimetry.conditions import Declared
from chromaloop.colorimetry.density import FILTERS
from chromaloop.colorimetry.readings import Floats, Readings, Spectra
from chromaloop.config.errors import InputError
from chromaloop.config.inks import PROCESS_INKS
from chromaloop.config.messages import Option, phrase
from chromaloop.config.saving import replacing
from chromaloop.drivers.files.cxf.objects import SPHERES
from chromaloop.drivers.files.cxf.spot_inks import tint_level
from chromaloop.drivers.files.samples import even_bands

# What the schema permits.
STEPS_NM = (1, 2, 5, 10, 20)
_FIRST_NM = range(360, 401)
_REFLECTANCE = (-0.1, 3.0)
_ILLUMINANT = re.compile(r"[ABCE]|D(50|55|60|65|75)|F([2379]|1[012])|9300|TL8[34]|UL(30|35|50)")
_STATUSES = ("A", "E", "I", "M", "T", "DIN")
_LAMPS = {"M0": "M0_Incandescent", "M1": "M1_Daylight", "M2": "M2_UVExcluded", "M3": "M3_Polarized"}
_FILTER_NAMES = ("Cyan", "Magenta", "Yellow", "Visual")

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_KEPT_SPACES = str.maketrans({"\t": "&#9;", "\n": "&#10;", "\r": "&#13;"})
_SPEC = ' ColorSpecification="CS1"'


def write_cxf(
    path: Path,
    ids: Sequence[str],
    readings: Readings,
    tints_pct: Mapping[str, Floats],
    tags: Mapping[str, Sequence[str]] = {},
) -> None:
    """What `readings` does not declare, the file does not state. `tags` has a text for each id."""
    count, declared = len(readings), readings.declared
    _check_ranges(path, ids, readings, tints_pct)
    for name, tint in zip(ids, tags.get("SPOT_TINT_PCT", ()), strict=False):
        if tint:
            tint_level(f"{path}, sample {name[:40]!r}", tint)
    unstated = [key for key in ("illuminant", "observer") if key not in declared]
    if readings.lab is not None and len(unstated) == 1:
        raise InputError(
            f"{path}: CxF3 states illuminant and observer together, but the {unstated[0]} "
            "of this Lab is not known. " + phrase("Give {}.", Option(unstated[0]))
        )
    created = _element("CreationDate", datetime.now(UTC).isoformat(timespec="seconds"))
    base = _tag("DENSITY_BASE", declared["density_base"]) if "density_base" in declared else ""
    nothing = [""] * count
    has_status = declared.get("density_status") in _STATUSES
    densities = nothing if readings.density is None else _densities(readings.density, declared)
    objects = zip(
        ids,
        _spectra(readings.spectra) if readings.spectra else nothing,
        nothing if readings.lab is None else _labs(readings.lab),
        densities,
        _devices(tints_pct, count) if tints_pct else nothing,
        _tag_collections(tags) if tags else nothing,
        strict=True,
    )
    with replacing(path) as file:
        file.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            '<CxF xmlns="http://colorexchangeformat.com/CxF3-core">\n'
            f"<FileInformation><Creator>Chromaloop</Creator>{created}{base}</FileInformation>\n"
            "<Resources>\n<ObjectCollection>\n".encode()
        )
        for number, (name, spectrum, lab, density, device, own) in enumerate(objects, 1):
            values, more = (density, "") if has_status else ("", density)
            file.write(
                f'<Object ObjectType="Standard" Name="{_escaped(name)}" Id="c{number}">{created}'
                f"{_element('ColorValues', spectrum + lab + values)}{device}{more}{own}"
                "</Object>\n".encode()
            )
        specs = _element("ColorSpecificationCollection", _specification(readings))
        file.write(f"</ObjectCollection>\n{specs}\n</Resources>\n</CxF>\n".encode())


def _check_ranges(
    path: Path, ids: Sequence[str], readings: Readings, tints_pct: Mapping[str, Floats]
) -> None:
    faults: dict[str, NDArray[np.bool_] | np.bool_] = {}
    if readings.lab is not None:
        faults["a negative L"] = readings.lab[:, 0] < 0
    if tints_pct:
        tints = np.stack(list(tints_pct.values()), axis=1)
        faults["a tint outside 0-100"] = ((tints < 0) | (tints > 100)).any(axis=1)
        faults["only some of its tints"] = np.isnan(tints).any(axis=1) & ~np.isnan(tints).all(
            axis=1
        )
    for fault, rows in faults.items():
        if rows.any():
            name = ids[int(rows.argmax())][:40]
            raise InputError(
                f"{path}: sample {name!r} has {fault}, which CxF3 cannot hold. "
                "Correct it, or write CSV."
            )


def _spectra(spectra: Spectra) -> Iterator[str]:
    """Spectra that the schema's plain list cannot hold go point by point."""
    low, high = _REFLECTANCE
    in_range = ((spectra.reflectance > low) & (spectra.reflectance < high)).all(axis=1)
    is_even, first_nm = bool(_even_step_nm(spectra)), spectra.wavelengths_nm[0]
    for row, plain in zip(spectra.reflectance, np.asarray(in_range), strict=True):
        if plain and is_even:
            text = " ".join(map(repr, row.tolist()))
            yield _element("ReflectanceSpectrum", text, f' StartWL="{first_nm:.0f}"{_SPEC}')
        elif np.isnan(row).all():
            yield ""
        else:
            points = (
                _element("SpectralPoint", _number(value), f' WL="{nm}"')
                for nm, value in zip(spectra.wavelengths_nm, row.tolist(), strict=True)
            )
            yield _element("CustomSpectrum", "".join(points), _SPEC)


def _even_step_nm(spectra: Spectra) -> int | None:
    bands = spectra.wavelengths_nm
    steps = STEPS_NM if bands[0] in _FIRST_NM else ()
    return next((step for step in steps if bands == even_bands(bands[0], step, len(bands))), None)


def _labs(lab: Floats) -> Iterator[str]:
    for light, a, b in lab.tolist():
        axes = f"<L>{light}</L><A>{_number(a)}</A><B>{_number(b)}</B>"
        yield "" if math.isnan(light) else _element("ColorCIELab", axes, _SPEC)


def _densities(density: Floats, declared: Declared) -> Iterator[str]:
    """Writes each row's densities: as ColorDensity if their status is known, else as tags."""
    status = declared.get("density_status")
    for row in density.tolist():
        known = [(at, value) for at, value in enumerate(row) if not math.isnan(value)]
        if status in _STATUSES:
            yield "".join(
                f"<ColorDensity{_SPEC}><Density>{value}</Density><Status>{status}</Status>"
                f"<Filter>{_FILTER_NAMES[at]}</Filter></ColorDensity>"
                for at, value in known
            )
        else:
            tags = "".join(_tag(f"D_{FILTERS[at]}", str(value)) for at, value in known)
            yield _element("TagCollection", tags, ' Name="Density"')


def _tag_collections(tags: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for row in zip(*tags.values(), strict=True):
        filled = (_tag(name, value) for name, value in zip(tags, row, strict=True) if value)
        yield _element("TagCollection", "".join(filled), ' Name="Scan"')


def _devices(tints_pct: Mapping[str, Floats], count: int) -> Iterator[str]:
    spots = {ink: _escaped(ink) for ink in tints_pct if ink not in FILTERS}
    unused = np.zeros(count)
    tints = np.stack(
        [tints_pct.get(ink, unused) for ink in (*PROCESS_INKS.values(), *spots)], axis=1
    )
    process_names = [name.title() for name in PROCESS_INKS]
    for row in tints.tolist():
        inks = [f"<{name}>{tint}</{name}>" for name, tint in zip(process_names, row, strict=False)]
        inks += (
            f"<SpotColor><Name>{name}</Name><Percentage>{tint}</Percentage></SpotColor>"
            for name, tint in zip(spots.values(), row[len(process_names) :], strict=True)
        )
        colour = _element("ColorCMYKPlusN" if spots else "ColorCMYK", "".join(inks), _SPEC)
        yield "" if math.isnan(sum(row)) else _element("DeviceColorValues", colour)


def _specification(readings: Readings) -> str:
    declared, spectra = readings.declared, readings.spectra
    spheres = {geometry: name for name, geometry in SPHERES.items()}
    geometry = _element("SphereGeometry", spheres.get(declared.get("geometry", ""), ""))
    measurement = [
        _element("MeasurementType", f"{'Spectrum' if spectra else 'Colorimetric'}_Reflectance"),
        _element("GeometryChoice", geometry or _element("UnknownGeometry", "Unknown")),
    ]
    if spectra and (step_nm := _even_step_nm(spectra)):
        first_nm = spectra.wavelengths_nm[0]
        measurement.append(f'<WavelengthRange StartWL="{first_nm:.0f}" Increment="{step_nm}"/>')
    lamp = _element("DeviceIllumination", _LAMPS.get(declared.get("condition", ""), ""))
    measurement += (
        _element("Backing", _escaped(declared.get("backing", ""))),
        _element("Device", lamp),
    )
    parts = _tristimulus(declared) + _element("MeasurementSpec", "".join(measurement))
    return _element("ColorSpecification", parts, ' Id="CS1"')


def _tristimulus(declared: Declared) -> str:
    if "illuminant" not in declared or "observer" not in declared:
        return ""
    name = declared["illuminant"]
    if _ILLUMINANT.fullmatch(name):
        illuminant = _element("Illuminant", name)
    else:
        illuminant = _element("Illuminant", "Custom", f' Name="{_escaped(name)}"')
    observer = _element("Observer", f"{declared['observer']}_Degree")
    return _element("TristimulusSpec", illuminant + observer + _element("Method", "unknown"))


def _element(name: str, content: str, attributes: str = "") -> str:
    """Nothing, if there is no content."""
    return f"<{name}{attributes}>{content}</{name}>" if content else ""


def _tag(name: str, value: str) -> str:
    return f'<Tag Name="{name}" Value="{_escaped(value)}"/>'


def _number(value: float) -> str:
    return "NaN" if math.isnan(value) else repr(value)


def _escaped(text: str) -> str:
    return escape(_NOT_XML.sub("\N{REPLACEMENT CHARACTER}", text)).translate(_KEPT_SPACES)
