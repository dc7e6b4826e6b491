"""Writes a measured sheet and its result as an XJDF 2.2 `QualityControlResult`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from numpy.typing import ArrayLike

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Floats
from chromaloop.config.inks import INK_NAMES
from chromaloop.config.text import only_printable
from chromaloop.drivers.files.prepress import jdf_tree as tree

Figures = Mapping[str, str | float | None]  # what XJDF has no attribute for


class QualityInk(NamedTuple):
    name: str
    aim_lab: Sequence[float]  # NaN if it has none
    figures: Figures


class QualityPatch(NamedTuple):
    tones_pct: Mapping[str, float] | None  # by ink; empty for paper, and None if not known
    zone: int | None  # from 1
    lab: Floats | None
    density: float | None  # absolute
    spectrum: Floats | None  # rows of nm and reflectance


@dataclass(frozen=True, eq=False, kw_only=True)
class QualityResult:
    job_name: str
    job_id: str | None
    customer: str | None
    side: str
    sheet: int | None
    measured_at: str
    conditions: Conditions
    passed: bool | None
    figures: Figures
    inks: Sequence[QualityInk]
    patches: Sequence[QualityPatch]


def quality_bytes(result: QualityResult) -> bytes:
    """Gives a whole XJDF file. A value that is missing or not finite is left out."""
    job_id = result.job_id or result.job_name
    root = tree.root_element("XJDF", job_id, result.job_name, {"Types": "QualityControl"})
    root.attrib |= _own({"JobID": result.job_id})  # as typed, where the token had to change it
    colours = tree.add_colours(root, [INK_NAMES.get(i.name, i.name) for i in result.inks])
    for colour, ink in zip(colours.values(), result.inks, strict=True):
        colour.attrib |= _numbers(Lab=ink.aim_lab) | _own(ink.figures)
    if result.customer:
        customers = SubElement(root, "ResourceSet", Name="CustomerInfo", Usage="Input")
        named = SubElement(customers, "Resource", DescriptiveName=only_printable(result.customer))
        SubElement(named, "CustomerInfo")
    results = SubElement(root, "ResourceSet", Name="QualityControlResult", Usage="Output")
    resource = tree.add_resource(results, tree.sheet_part(result.job_name, result.side))
    summary = SubElement(resource, "QualityControlResult", _summary(result))
    strip = SubElement(SubElement(summary, "ColorMeasurement"), "ColorControlStrip")
    SubElement(strip, "ColorMeasurementConditions", _conditions(result.conditions))
    separations = dict(zip((ink.name for ink in result.inks), colours, strict=True))
    for place, patch in enumerate(result.patches, 1):
        _add_patch(strip, place, patch, separations)
    return tree.as_bytes(root)


def _summary(result: QualityResult) -> dict[str, str]:
    methods = {
        "Colorimetry": "lab",
        "ColorSpectrophotometry": "spectrum",
        "ColorDensitometry": "density",
    }
    used = [
        method
        for method, field in methods.items()
        if any(getattr(patch, field) is not None for patch in result.patches)
    ]
    stated = {
        "Measurements": "1",
        "Passed": str(int(result.passed is True)),
        "Failed": str(int(result.passed is False)),
        "MeasurementUsage": "Standard",
        "QualityControlMethods": " ".join(used),
        "Sample": None if result.sheet is None else f"{result.sheet} {result.sheet}",
        "Start": _moment(result.measured_at),
        "End": _moment(result.measured_at),
    }
    return {name: text for name, text in stated.items() if text} | _own(result.figures)


def _moment(text: str) -> str | None:
    """XJDF takes only a date with its time, and a measurement file may state less."""
    try:
        return datetime.fromisoformat(text).isoformat() if ":" in text else None
    except ValueError:
        return None


def _conditions(light: Conditions) -> dict[str, str]:
    angles = {"IlluminationAngle": "45", "MeasurementAngle": "0"}
    return {
        "MeasurementMode": light.condition,
        "Illumination": light.illuminant,
        "Observer": str(light.observer),
        "DensityStandard": f"ANSI{light.density_status}",
        "WhiteBase": "Absolute",  # Substrate would make the Lab values relative, too
        "SampleBacking": light.backing.capitalize(),
        **(angles if light.geometry == "45:0" else _own({"Geometry": light.geometry})),
    }


def _add_patch(
    strip: Element, place: int, patch: QualityPatch, separations: Mapping[str, str]
) -> None:
    # A colour patch with no tint is bare paper, so one of unknown inks cannot be called that.
    usage = "Ignore" if patch.tones_pct is None else "Color"
    element = SubElement(strip, "Patch", PatchUsage=usage, ExternalID=str(place))
    element.attrib |= _numbers(Lab=patch.lab, Density=patch.density, Spectrum=patch.spectrum)
    element.attrib |= _own({"Zone": patch.zone})
    for ink, tone_pct in (patch.tones_pct or {}).items():
        tint = tree.number(tone_pct / 100)
        SubElement(element, "SeparationTint", Name=separations[ink], Tint=tint)


def _numbers(**values: ArrayLike | None) -> dict[str, str]:
    arrays = {name: np.asarray(each, float).ravel() for name, each in values.items()}
    return {
        name: " ".join(tree.number(value, 4) for value in each.tolist())
        for name, each in arrays.items()
        if np.isfinite(each).all()
    }


def _own(figures: Figures) -> dict[str, str]:
    texts = {name: only_printable(each) for name, each in figures.items() if isinstance(each, str)}
    texts |= _numbers(**{name: each for name, each in figures.items() if name not in texts})
    return {f"chromaloop:{name}": text for name, text in texts.items() if text}
