"""CxF/X-4: which spot ink each sample shows, at what tint and on what background."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from chromaloop.config.errors import InputError
from chromaloop.drivers.files.cxf.objects import MAX_LABEL_CHARS, SPECTRA
from chromaloop.drivers.files.samples import check_count
from chromaloop.drivers.files.table import SPOT_COLUMNS
from chromaloop.drivers.files.xml_tree import line_of

_MAX_LINKS = 1_000_000
_INK_ELEMENTS = ("SpotInkCharacterisation", "SpotInkCharacterization")

# The cells of a colour value, by ink. Several inks may share one measurement of the paper.
SpotCells = dict[Element, dict[str, dict[str, str]]]


@dataclass(frozen=True, slots=True)
class _Measurement:
    place: str
    ink: str
    tint_pct: str
    background: str
    spectrum_name: str


def read_spot_cells(source: str, root: Element) -> SpotCells:
    """Gives the `SPOT_COLUMNS` of each colour value that a spot ink refers to."""
    by_object: dict[str, list[_Measurement]] = {}
    for count, (object_id, measurement) in enumerate(_measurements(source, root), 1):
        check_count(source, count)
        by_object.setdefault(object_id, []).append(measurement)
    if not by_object:
        return {}
    objects: dict[str, list[Element]] = {}
    for each in root.iterfind("Resources/ObjectCollection/Object"):
        objects.setdefault(each.get("Id", ""), []).append(each)
    spec_ids = {spec.get("Id", "") for spec in root.iter("ColorSpecification")}
    cells: SpotCells = {}
    links = 0
    for object_id, measurements in by_object.items():
        found = objects.get(object_id, []) if object_id else []
        if len(found) != 1:
            raise InputError(
                f"{measurements[0].place}: ObjectRef {object_id[:40]!r} is the Id of "
                f"{len(found) or 'no'} objects. Make it name one object, or export the file again."
            )
        for value, measurement in _referred_values(found[0], measurements, spec_ids):
            links += 1
            if links > _MAX_LINKS:
                raise InputError(
                    f"{source}: its tints refer to more than the limit of {_MAX_LINKS:,} colour "
                    "values. Split it."
                )
            texts = measurement.ink, measurement.tint_pct, measurement.background
            new = dict(zip(SPOT_COLUMNS, texts, strict=True))
            if cells.setdefault(value, {}).setdefault(measurement.ink, new) != new:
                raise _ambiguous(measurement)
    return cells


def tint_level(place: str, text: str) -> str:
    """Checks a tint in percent, and gives it one spelling."""
    try:
        tint_pct = float(text.replace(",", ".").strip().removesuffix("%"))
    except ValueError:
        tint_pct = math.nan
    if not 0 <= tint_pct <= 100:
        raise InputError(
            f"{place}: the tint level {text[:40]!r} is not possible. "
            "Give it in percent, from 0 to 100."
        )
    return f"{tint_pct + 0.0:.15g}"


def _measurements(source: str, root: Element) -> Iterator[tuple[str, _Measurement]]:
    inks = (each for each in root.iterfind("CustomResources/*") if each.tag in _INK_ELEMENTS)
    for ink in inks:
        for group in ink.iterfind("MeasurementSet"):
            for each in group.iterfind("Measurement"):
                place = f"{source}, line {line_of(each)}"
                measurement = _Measurement(
                    place,
                    _label(place, ink, "SpotInkName"),
                    tint_level(place, each.get("TintLevel", "")),
                    _label(place, group, "Background"),
                    each.get("ReflectanceSpectrumNameRef", ""),
                )
                yield each.get("ObjectRef", ""), measurement


def _label(place: str, element: Element, attribute: str) -> str:
    if text := element.get(attribute, "")[:MAX_LABEL_CHARS].strip():
        return text
    raise InputError(
        f"{place}: this tint's {element.tag} has no {attribute}. Add it, or export the file again."
    )


def _referred_values(
    element: Element, measurements: list[_Measurement], spec_ids: set[str]
) -> Iterator[tuple[Element, _Measurement]]:
    """Pairs an object's colour values with the measurements that refer to them."""
    values = element.findall("ColorValues/*")
    if not values:
        raise InputError(
            f"{measurements[0].place}: its object has no colour values. "
            "Export the file with measurements."
        )
    named: dict[str, list[Element]] = {}
    for value in values:
        if name := value.get("Name"):
            named.setdefault(name, []).append(value)
    for each in measurements:
        # Some writers put a specification's id where the spectrum's name belongs.
        name = each.spectrum_name
        if named and name and name not in named and name not in spec_ids:
            raise InputError(
                f"{each.place}: its object has no spectrum named {name[:40]!r}. "
                "Correct ReflectanceSpectrumNameRef, or export the file again."
            )
    # One patch has the same tint under every M condition, whichever spectrum is named. Two
    # spectra of one specification are two patches.
    specs = [value.get("ColorSpecification") for value in values if value.tag in SPECTRA]
    has_one_tint = len({(each.tint_pct, each.background) for each in measurements}) == 1
    is_one_patch = has_one_tint and len(set(specs)) == len(specs)
    for each in measurements:
        if not is_one_patch and each.spectrum_name not in named:
            raise _ambiguous(each)
        for value in values if is_one_patch else named[each.spectrum_name]:
            yield value, each


def _ambiguous(measurement: _Measurement) -> InputError:
    return InputError(
        f"{measurement.place}: tints and spectra cannot be matched one to one. "
        "Give each tint its own ObjectRef or ReflectanceSpectrumNameRef."
    )
