"""Judges one sheet as a station does, and also those that a station could not steer by."""

from dataclasses import replace

import numpy as np

from chromaloop.colorimetry.cielab import lab_to_xyz
from chromaloop.colorimetry.readings import Floats, Mask
from chromaloop.config.errors import InputError
from chromaloop.config.inks import find_ink
from chromaloop.config.messages import phrase
from chromaloop.config.setup import PressSetup
from chromaloop.drivers.instruments.contract import Scan
from chromaloop.firmware_bridge.press.control.targets import Targets
from chromaloop.firmware_bridge.press.control.unit import name_zones
from chromaloop.firmware_bridge.press.control.verdict import judge_sheet
from chromaloop.firmware_bridge.press.measured_job import (
    CountedSheet,
    MeasuredJob,
    mean_solids,
    one_unit_per_ink,
)
from chromaloop.firmware_bridge.press.records import Scanned
from chromaloop.firmware_bridge.press.scans.bar_colours import BarColours, Colour, read_bar
from chromaloop.firmware_bridge.press.scans.patches import UnusableScanError, condition_note
from chromaloop.firmware_bridge.press.scans.sheet import ScannedSheet, WrongInkError, read_sheet

_MOST_NAMED_INKS = 5


def measured_sheet(
    scan: Scan, number: int, setup: PressSetup, targets: Targets
) -> tuple[MeasuredJob, list[str]]:
    """A job of this one sheet, and what else should be said of it."""
    has_density = scan.readings.spectra is not None or scan.readings.density is not None
    scanned = Scanned.of(_completed(scan))
    try:
        sheet = _read(scanned, setup)
        bar = read_bar(scanned, setup, sheet)
    except UnusableScanError as error:
        raise InputError(f"{scan.source}: {error}") from None
    found = targets.of(sheet)
    for target in () if has_density else found.values():
        target.density = None
    inks = judge_sheet(setup, found)
    if not has_density:
        inks = [ink.model_copy(update={"density": [None] * setup.zones}) for ink in inks]
        bar = _without_densities(bar)
    notes = [condition_note(scanned, setup.conditions), _unjudged_note(scan, setup)]
    notes += [_misread_note(ink, each.misread) for ink, each in bar.solids.items()]
    if _has_spectra_of_paper(sheet):
        notes += dict.fromkeys(each.unaimed or "" for each in found.values())
    elif any(ink.lab and ink.target_density is None for ink in inks):
        notes.append("A best density needs spectra, of the solids and of bare paper.")
    counted = CountedSheet(
        at=scan.dates[0] if scan.dates else "",
        impression=number if scan.impression is None else scan.impression,
        is_sheet_known=scan.impression is not None,
        in_colour=all(ink.in_colour for ink in inks),
        solids=mean_solids(inks, setup),
    )
    job = MeasuredJob(
        setup=one_unit_per_ink(setup),
        sheets=[counted],
        reference=bar,
        reference_inks=inks,
        sample=[],
    )
    return job, list(filter(None, notes))


def _read(scanned: Scanned, setup: PressSetup) -> ScannedSheet:
    """A wrong ink stops a station. Here it is measured all the same, and the sheet fails."""
    try:
        return read_sheet(scanned, setup)
    except WrongInkError:
        return read_sheet(scanned, setup, believe_inks=True)


def in_zones(scan: Scan) -> Scan:
    """Gives a chart one zone. With no station's bar, the file must name its own patches."""
    if not scan.tints_pct:
        raise InputError(
            f"{scan.source}: it does not say which ink each patch is. Export the CMYK values too, "
            "or add a column INK with names such as Cyan and Paper. If a [bar] describes it, "
            + phrase("give {station:station.toml}.")
        )
    if scan.zones is None or np.isnan(scan.zones).all():
        scan = replace(scan, zones=np.ones(len(scan.readings)))
    return scan


def _completed(scan: Scan) -> Scan:
    """Gives a file of Lab alone something in place of its densities."""
    readings = scan.readings
    if readings.spectra is None and readings.density is None and readings.lab is not None:
        scan = replace(scan, readings=replace(readings, density=_darkness(readings.lab)))
    return scan


def _darkness(lab: Floats) -> Floats:
    """Stands in for the four densities while solids are told from paper. It is never shown."""
    return -np.log10(np.maximum(lab_to_xyz(lab, np.ones(3))[:, [0, 1, 2, 1]], 1e-3))


def _without_densities(bar: BarColours) -> BarColours:
    patches = replace(bar.patches, density=bar.patches.density * np.nan)
    solids = {ink: replace(each, density=each.density * np.nan) for ink, each in bar.solids.items()}
    means = {recipe: Colour(each.lab, each.density * np.nan) for recipe, each in bar.means.items()}
    return replace(bar, patches=patches, solids=solids, means=means)


def _has_spectra_of_paper(sheet: ScannedSheet) -> bool:
    return bool(sheet.patches.spectra and sheet.paper_rows.any())


def _misread_note(ink: str, misread: Mask) -> str:
    zones = np.flatnonzero(misread).tolist()
    return f"{name_zones(zones)}: a patch is left out, as it is unlike {ink}." if zones else ""


def _unjudged_note(scan: Scan, setup: PressSetup) -> str:
    judged = [unit.ink for unit in setup.units]
    others = [
        ink for ink, pct in scan.tints_pct.items() if not find_ink(ink, judged) and (pct > 0).any()
    ]
    named = ", ".join(others[:_MOST_NAMED_INKS]) + ", ..." * (len(others) > _MOST_NAMED_INKS)
    return named and f"Not judged, for want of an aim in a job: {named}."
