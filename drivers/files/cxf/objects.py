"""The objects of a CxF3 document, each colour value tied to the conditions of its measurement."""

import re
from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from functools import lru_cache, partial
from xml.etree.ElementTree import Element

from chromaloop.config.errors import InputError
from chromaloop.config.messages import phrase
from chromaloop.drivers.files.names import normalise
from chromaloop.drivers.files.samples import check_count
from chromaloop.drivers.files.table import DENSITY_COLUMNS
from chromaloop.drivers.files.xml_tree import line_of, text_of

SPHERES = {"Specular_Included": "di:8", "Specular_Excluded": "de:8"}
MAX_LABEL_CHARS = 200  # of text that many rows repeat
SPECTRA = ("ReflectanceSpectrum", "CustomSpectrum")

_MEASURED = (*SPECTRA, "ColorCIELab", "ColorCIEXYZ", "ColorDensity")
_M_CONDITION = re.compile(r"M[0-3](?!\d)")
_MEASUREMENT = re.compile(r"(?:(M[0-3])_)?Measurement")
_NOT_REFLECTED = {"Emissive": "emission", "Transmittance": "transmittance"}


@dataclass(frozen=True)
class Spec:
    """A ColorSpecification. What it leaves unsaid is empty."""

    name: str = ""
    illuminant: str = ""
    observer: str = ""
    condition: str = ""
    geometry: str = ""
    backing: str = ""
    measurement_type: str = ""
    first_nm: str = ""
    step_nm: str = ""


@dataclass(slots=True)
class Patch:
    line: int
    name: str
    kind: str
    tags: dict[str, str]  # by normalised name
    device: Element | None
    values: list[tuple[Element, Spec]]
    created: str = ""

    def has_spectrum(self) -> bool:
        return any(value.tag in SPECTRA for value, _ in self.values)

    def is_bare_target(self) -> bool:
        return self.kind == "Target" and not self.has_spectrum()


def read_patches(source: str, root: Element, condition: str | None) -> list[Patch]:
    """The objects as measured under one M condition."""
    objects = root.findall("Resources/ObjectCollection/Object")
    if root.tag != "CxF" or not objects:
        raise InputError(f"{source}: is XML, but has no CxF3 objects. Export it as CxF3 or CGATS.")
    check_count(source, len(objects))
    specs = {each.get("Id", ""): _spec(each) for each in root.iter("ColorSpecification")}
    meaning = lru_cache(partial(_meaning, specs))
    patches = [_patch(source, each, meaning) for each in objects]
    if not any(patch.values or patch.tags.keys() & DENSITY_COLUMNS for patch in patches):
        raise InputError(
            f"{source}: has no spectra, Lab, XYZ or densities. Export it with measurements."
        )

    # An .mxf has one object for a patch's inks, and another for each of its measurements.
    targets: list[Patch] = []
    if any(_MEASUREMENT.fullmatch(patch.kind) for patch in patches):
        targets = [patch for patch in patches if patch.is_bare_target()]
        patches = [patch for patch in patches if not patch.is_bare_target()]
    patches = _under_condition(source, patches, condition)
    if targets:
        _join_targets(
            source, [each for each in patches if _MEASUREMENT.fullmatch(each.kind)], targets
        )
    return patches


def _spec(element: Element) -> Spec:
    measurement = _child(element, "MeasurementSpec")
    bands = _child(measurement, "WavelengthRange")
    illuminant = text_of(element, "TristimulusSpec", "Illuminant")
    observer = text_of(element, "TristimulusSpec", "Observer")
    if observer == "Custom_CMF" or element.find("TristimulusSpec/CustomIlluminant") is not None:
        illuminant = "Custom"
    spec = Spec(
        name=element.get("Id", ""),
        illuminant=illuminant,
        observer=observer,
        condition=_m_condition(_child(measurement, "Device"), element.get("Id", "")),
        geometry=SPHERES.get(text_of(measurement, "GeometryChoice", "SphereGeometry"), ""),
        backing=text_of(measurement, "Backing"),
        measurement_type=text_of(measurement, "MeasurementType"),
        first_nm=bands.get("StartWL", ""),
        step_nm=bands.get("Increment", ""),
    )
    return Spec(*(text[:MAX_LABEL_CHARS] for text in astuple(spec)))


def _child(element: Element, name: str) -> Element:
    child = element.find(name)
    return Element(name) if child is None else child


def _m_condition(device: Element, spec_name: str) -> str:
    # A filter changes what the lamp's name alone would mean.
    if text_of(device, "DevicePolarization").lower() in ("true", "1"):
        return "M3"
    named = _M_CONDITION.match(text_of(device, "DeviceIllumination"))
    if text_of(device, "DeviceFilter") == "Filter_UVExcluded" and (not named or named[0] == "M0"):
        return "M2"
    named = named or _M_CONDITION.match(spec_name)
    return named[0] if named else ""


def _meaning(specs: dict[str, Spec], kind: str, tag: str, spec_id: str) -> Spec | str:
    """A colour value's conditions; or what it holds in place of reflectance; or else nothing."""
    spec = specs.get(spec_id) or Spec()
    origin = tag if tag == "ReflectanceSpectrum" else tag + spec.measurement_type
    light = next((word for mark, word in _NOT_REFLECTED.items() if mark in origin), "")
    if light or tag not in _MEASURED:
        return light
    typed = _MEASUREMENT.fullmatch(kind)
    return replace(spec, condition=typed[1]) if typed and typed[1] else spec


def _patch(source: str, element: Element, meaning: Callable[[str, str, str], Spec | str]) -> Patch:
    kind, line = element.get("ObjectType", ""), line_of(element)
    values, unusable = [], ""
    for value in _child(element, "ColorValues"):
        meant = meaning(kind, value.tag, value.get("ColorSpecification", ""))
        if isinstance(meant, Spec):
            values.append((value, meant))
        elif meant:
            unusable = meant
    patch = Patch(
        line,
        element.get("Name") or element.get("Id", ""),
        kind,
        {normalise(tag.get("Name", "")): tag.get("Value", "") for tag in element.iter("Tag")},
        element.find("DeviceColorValues"),
        values,
        text_of(element, "CreationDate"),
    )
    if unusable and not patch.has_spectrum():
        raise InputError(
            f"{source}, line {line}: holds {unusable}, not reflectance. Export reflectance."
        )
    return patch


def _under_condition(source: str, patches: list[Patch], wanted: str | None) -> list[Patch]:
    stated = sorted({spec.condition for patch in patches for _, spec in patch.values} - {""})
    wanted = wanted and wanted.upper()
    if wanted and stated and wanted not in stated:
        raise InputError(
            f"{source}: has no {wanted} measurements, only {' and '.join(stated)}. "
            + phrase("Name one that it has with {condition}.")
        )
    if len(stated) < 2:
        return patches
    if not wanted:
        raise InputError(
            f"{source}: holds measurements for {' and '.join(stated)}. "
            + phrase("Choose one with {condition}.")
        )
    for patch in patches:
        patch.values = [(value, spec) for value, spec in patch.values if spec.condition == wanted]
    return [patch for patch in patches if patch.values]


def _join_targets(source: str, measured: list[Patch], targets: list[Patch]) -> None:
    """Pairs measurements with targets by their place on the chart, or else by order."""
    by_place = {_place(target): target for target in targets}
    places = set(map(_place, measured))
    distinct = len(by_place) == len(targets) and len(places) == len(measured)
    if distinct and places <= by_place.keys():
        targets = [by_place[_place(patch)] for patch in measured]
    elif len(targets) != len(measured) or (len(by_place) > 1 and len(places) > 1):
        raise InputError(
            f"{source}: its {len(measured)} measurements cannot be matched to its "
            f"{len(targets)} targets by page, row and column. Export it again, or as CGATS."
        )
    for patch, target in zip(measured, targets, strict=True):
        patch.name, patch.tags = target.name, target.tags | patch.tags
        patch.device = target.device if patch.device is None else patch.device


def _place(patch: Patch) -> tuple[str | None, ...]:
    return tuple(patch.tags.get(name) for name in ("PAGE", "ROW", "COLUMN"))
