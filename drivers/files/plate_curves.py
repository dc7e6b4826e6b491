"""Plate curves as CSV, as XML in the manner of ISO 18620, and as XJDF."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.errors import InputError
from chromaloop.config.inks import INK_NAMES, find_ink, normal_ink
from chromaloop.config.mistakes import shown
from chromaloop.config.text import decode, join_within, only_printable, read_pieces
from chromaloop.drivers.files.options import ReadOptions
from chromaloop.drivers.files.prepress import jdf_tree
from chromaloop.drivers.files.read import parse_table
from chromaloop.drivers.files.table import Table
from chromaloop.drivers.files.write import csv_bytes
from chromaloop.drivers.files.xml_tree import line_of, parse_xml

FILE_TONES_PCT = np.arange(101.0)
PlateCurves = Mapping[str, Floats]  # by ink, the plate tones for `FILE_TONES_PCT`
Points = tuple[Floats, Floats]  # rising file tones from 0 to 100, and their plate tones

_FOR_OTHER_INKS = ("All", "Default")
_MAX_FILE_BYTES = 8_000_000
_MOST_UNSTATED_END_PCT, _MOST_CHANGE_PCT = 10, 50
_UNIT = re.compile(r"[(\[]?%[)\]]?$")


def as_csv(curves: PlateCurves) -> bytes:
    return csv_bytes(["input", *curves], [range(101), *(c.round(2) for c in curves.values())])


def as_iso_18620(curves: PlateCurves) -> bytes:
    root = Element(
        "TransferCurveSet", xmlns="http://www.npes.org/schema/ISO18620/", Creator="Chromaloop"
    )
    for ink, plate_pct in curves.items():
        name = only_printable(INK_NAMES.get(ink, ink))
        SubElement(root, "TransferCurve", Separation=name, Curve=_pairs(plate_pct))
    return jdf_tree.as_bytes(root)


def as_xjdf(curves: PlateCurves) -> bytes:
    root = jdf_tree.root_element("XJDF", "curves", "Plate curves", {"Types": "ImageSetting"})
    separations = jdf_tree.add_colours(root, [INK_NAMES.get(ink, ink) for ink in curves])
    resources = SubElement(root, "ResourceSet", Name="TransferCurve", Usage="Input")
    for separation, plate_pct in zip(separations, curves.values(), strict=True):
        part = {"Separation": separation, "TransferCurveName": "Plate"}
        SubElement(jdf_tree.add_resource(resources, part), "TransferCurve", Curve=_pairs(plate_pct))
    return jdf_tree.as_bytes(root)


WRITERS = {".csv": as_csv, ".xml": as_iso_18620, ".xjdf": as_xjdf}


def _pairs(plate_pct: Floats) -> str:
    pairs = np.column_stack([FILE_TONES_PCT, plate_pct.round(2)]) / 100
    return " ".join(map(jdf_tree.number, pairs.flat))


def read_curves(path: Path, inks: Collection[str], options: ReadOptions) -> dict[str, Points]:
    """Every ink's curve, spelt as in `inks`. Those of them that the file omits get its `All`."""
    content = join_within(path, read_pieces(path), _MAX_FILE_BYTES)
    if decode(content[:1000], options.encoding).lstrip().startswith("<"):
        found = _in_xml(str(path), parse_xml(str(path), content))
    else:
        found = _in_table(parse_table(str(path), content, options), inks)
    curves: dict[str, Points] = {}
    for name, points in found:
        ink = find_ink(name, [*inks, *_FOR_OTHER_INKS]) or normal_ink(name)
        if not np.array_equal(curves.setdefault(ink, points), points):
            raise InputError(
                f"{path}: has two curves for {shown(name)}. Keep the one that made the plate."
            )
    if not curves:
        raise InputError(f"{path}: holds no plate curve. Give CSV with the columns input,C,M,Y,K.")
    others = [curves.pop(name) for name in _FOR_OTHER_INKS if name in curves]
    return dict.fromkeys(inks, others[0]) | curves if others else curves


def _in_table(table: Table, inks: Collection[str]) -> Iterator[tuple[str, Points]]:
    names = {
        at: name
        for at, heading in enumerate(table.headings)
        if (name := _UNIT.sub("", heading.strip()).strip())
    }
    first = next((at for at, name in names.items() if name.casefold() == "input"), None)
    first = min(names, default=0) if first is None else first
    if find_ink(names.pop(first, ""), inks):
        raise table.error("has no column of file tones. Add one that is headed input.")
    tones = table.numbers(first)
    scale = 100 if np.fmax.reduce(tones) <= 1 else 1

    def points(at: int) -> Points:
        plate = table.numbers(at)
        if (is_astray := np.isnan(tones) & ~np.isnan(plate)).any():
            raise table.error("has no file tone. Fill it in.", int(is_astray.argmax()), first)
        pairs = np.column_stack([tones, plate])[~np.isnan(plate)]
        return _checked(scale * pairs, lambda text: table.error(text, column=at))

    for at, name in names.items():
        if find_ink(name, [*inks, *INK_NAMES, *_FOR_OTHER_INKS]):
            yield name, points(at)
        else:
            with suppress(InputError):  # a column of notes
                yield name, points(at)


def _in_xml(source: str, root: Element) -> Iterator[tuple[str, Points]]:
    """ISO 18620 names a curve's ink on the curve, and XJDF on a `Part` beside it."""
    names = {
        part.get("Separation"): colour.get("ActualColorName")
        for resource in root.iter("Resource")
        for colour in resource.findall("Color")
        for part in resource.findall("Part")
    }
    for parent in root.iter():
        for curve in parent.findall("TransferCurve"):
            for part in parent.findall("Part") or [curve]:
                if part.get("TransferCurveName", parent.get("Name")) not in ("Press", "Proof"):
                    name = part.get("Separation", "All")
                    yield names.get(name) or name, _xml_points(source, curve)


def _xml_points(source: str, curve: Element) -> Points:
    def error(text: str) -> InputError:
        return InputError(f"{source}, line {line_of(curve)}: {text}")

    try:
        pairs = np.array(curve.get("Curve", "").split(), dtype=float).reshape(-1, 2)
    except ValueError:
        raise error("its Curve is not pairs of numbers from 0 to 1. Export it again.") from None
    return _checked(100 * pairs, error)


def _checked(pairs_pct: Floats, error: Callable[[str], InputError]) -> Points:
    tones, plate = np.unique(pairs_pct.round(6), axis=0).T
    is_tone = (pairs_pct >= 0) & (pairs_pct <= 100)
    if not is_tone.all() or (np.abs(plate - tones) > _MOST_CHANGE_PCT).any():
        raise error(
            "these are not tones from 0 to 100 %. Give the plate tone for each file tone, on the "
            "same scale, and not the change."
        )
    if not len(tones) or max(tones[0], 100 - tones[-1]) > _MOST_UNSTATED_END_PCT:
        raise error("the curve does not run from 0 to 100 %. Give the whole curve.")
    if (is_wrong := (np.diff(tones) == 0) | (np.diff(plate) < 0)).any():
        at = tones[1:][is_wrong][0]
        raise error(f"the curve falls, or has two values, at {at:g} %. Correct it.")
    ends = [(end, end) for end in (0, 100) if end not in tones]
    tones, plate = np.array(sorted([*zip(tones, plate, strict=True), *ends])).T
    return tones, plate
