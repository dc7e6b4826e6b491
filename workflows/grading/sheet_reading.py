"""Reads a sheet as a station does, and also those that a station could not steer by."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from chromaloop.colorimetry.cielab import lab_to_xyz
from chromaloop.colorimetry.readings import Floats
from chromaloop.config.errors import InputError
from chromaloop.config.inks import find_ink
from chromaloop.config.setup import PressSetup
from chromaloop.drivers.instruments.contract import Scan
from chromaloop.firmware_bridge.press.records import Scanned
from chromaloop.firmware_bridge.press.scans.bar_colours import BarColours, Colour, read_bar
from chromaloop.firmware_bridge.press.scans.patches import UnusableScanError, condition_note
from chromaloop.firmware_bridge.press.scans.sheet import ScannedSheet, read_sheet

_MOST_NAMED_INKS = 5


class ReadSheet(NamedTuple):
    sheet: ScannedSheet
    bar: BarColours
    notes: list[str]


def read_graded(scan: Scan, setup: PressSetup) -> ReadSheet:
    if not scan.tints_pct:
        raise InputError(
            f"{scan.source}: it does not say which ink each patch is. Export the CMYK values too, "
            "or add a column INK with names such as Cyan and Paper."
        )
    if scan.zones is None or np.isnan(scan.zones).all():
        if setup.zones > 1:
            raise InputError(
                f"{scan.source}: it has no ZONE, and other sheets have. Grade it on its own."
            )
        scan = replace(scan, zones=np.ones(len(scan.readings)))
    readings = scan.readings
    has_only_lab = readings.spectra is None and readings.density is None
    if has_only_lab:
        assert readings.lab is not None
        scan = replace(scan, readings=replace(readings, density=_darkness(readings.lab)))
    scanned = Scanned.of(scan)
    try:
        sheet, bar = read_sheet(scanned, setup), read_bar(scanned, setup)
    except UnusableScanError as error:
        raise InputError(f"{scan.source}: {error}") from None
    notes = [condition_note(scanned, setup.conditions), _unjudged_note(scan, setup)]
    if has_only_lab:
        sheet, bar = _without_densities(sheet, bar)
    if readings.spectra is None:
        notes.append("There are no spectra, so no best density can be given.")
    return ReadSheet(sheet, bar, list(filter(None, notes)))


def _darkness(lab: Floats) -> Floats:
    """Stands in for the four densities while solids are told from paper. It is never shown."""
    return -np.log10(np.maximum(lab_to_xyz(lab, np.ones(3))[:, [0, 1, 2, 1]], 1e-3))


def _without_densities(sheet: ScannedSheet, bar: BarColours) -> tuple[ScannedSheet, BarColours]:
    patches = replace(sheet.patches, density=sheet.patches.density * np.nan)
    by_unit = {
        at: replace(each, density=each.density * np.nan) for at, each in sheet.solids.items()
    }
    by_ink = {ink: replace(each, density=each.density * np.nan) for ink, each in bar.solids.items()}
    means = {recipe: Colour(each.lab, each.density * np.nan) for recipe, each in bar.means.items()}
    return (
        replace(sheet, patches=patches, solids=by_unit),
        replace(bar, patches=patches, solids=by_ink, means=means),
    )


def _unjudged_note(scan: Scan, setup: PressSetup) -> str:
    judged = [unit.ink for unit in setup.units]
    others = [
        ink for ink, pct in scan.tints_pct.items() if not find_ink(ink, judged) and (pct > 0).any()
    ]
    named = ", ".join(others[:_MOST_NAMED_INKS]) + ", ..." * (len(others) > _MOST_NAMED_INKS)
    return named and f"Not judged, for want of an aim in a job: {named}."
