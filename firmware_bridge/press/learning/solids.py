"""The solids that the journal holds, as ink models learn from them."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Floats, Readings, Spectra
from chromaloop.config.bar import PAPER
from chromaloop.config.errors import InputError
from chromaloop.config.setup import PressSetup
from chromaloop.firmware_bridge.press.records import Decision, Scanned, Started
from chromaloop.firmware_bridge.press.scans.patches import UnusableScanError
from chromaloop.firmware_bridge.press.scans.placement import place
from chromaloop.firmware_bridge.press.scans.sheet import ScannedSheet, read_sheet, zone_mask
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME, Entry, Journal
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.runs import Run, newest_runs

_MOST_SCANS = 2000
_ROWS_PER_INK = 300
# Make-ready shows the ink's path, and the end of the run shows the ink as it is now.
_FIRST_SCANS, _LAST_SCANS = 16, 16
_COUNTED = ("sent", "proposed", "advised", "steady")


@dataclass(frozen=True, eq=False)
class ScannedJob:
    number: int  # of its first journal entry
    setup: PressSetup
    sheets: list[
        ScannedSheet
    ]  # oldest first, each with spectra of paper and of the solids that counted


def scanned_job(journal: Journal, run: Run[Started]) -> ScannedJob:
    """The first and last scans of a run. Of two sides, whose papers may differ, the front's."""
    start, _, first, end = run
    setup = start.setup.on(None)
    entries = {
        entry
        for newest_first, most in ((False, _FIRST_SCANS), (True, _LAST_SCANS))
        for entry in islice(
            journal.candidates(Scanned, after=first, before=end, newest_first=newest_first), most
        )
    }
    sheets = (_counted_sheet(journal, entry, setup) for entry in sorted(entries))
    return ScannedJob(first, setup, [sheet for sheet in sheets if sheet])


def _counted_sheet(journal: Journal, entry: Entry, setup: PressSetup) -> ScannedSheet | None:
    """Reads a scan that counted, without its held inks and locked zones."""
    answer = journal.newest(Decision, after=entry.id, before=entry.id + 2)
    if not (answer and (scan := journal.read(entry, Scanned))):
        return None
    decision = answer.record
    is_other_side = decision.side not in (None, *setup.sides)
    if decision.outcome not in _COUNTED or scan.reflectance is None or is_other_side:
        return None
    try:
        sheet = read_sheet(scan, setup)
    except UnusableScanError:  # an earlier release let it pass
        return None
    zones, solids = place(scan, sheet.patches, setup).zones, {}
    for ink in decision.inks:
        if not ink.held and (own := sheet.solids.get(ink.unit)):
            free = ~zone_mask(setup, decision.locks.get(ink.unit, ()))[zones]
            if (own.typical & free).any():
                solids[ink.unit] = replace(own, rows=own.rows & free, typical=own.typical & free)
    return replace(sheet, solids=solids) if solids and sheet.paper_rows.any() else None


def solids_table(
    wavelengths_nm: tuple[float, ...], found: Mapping[str, Sequence[Floats]]
) -> tuple[list[str], Readings]:
    """Builds the ink recipe's table from reflectances by ink: each row's ink, and the readings."""
    rows = {ink: _spread(np.vstack(parts)) for ink, parts in found.items()}
    inks = [ink for ink, spectra in rows.items() for _ in spectra]
    return inks, Readings(Spectra(wavelengths_nm, np.vstack(list(rows.values()))))


def journalled_solids(data_dir: Path) -> tuple[list[str], Readings, Conditions]:
    """Solids and paper from recent scans on the last job's paper and under its conditions."""
    found: dict[str, list[Floats]] = {}
    wavelengths_nm: tuple[float, ...] = ()
    with open_journal(data_dir) as journal:
        for count, (start, scan) in enumerate(_like_the_last_job(journal)):
            if count == _MOST_SCANS:
                break
            wavelengths_nm = wavelengths_nm or scan.wavelengths_nm
            if scan.reflectance is None or scan.wavelengths_nm != wavelengths_nm:
                continue
            with suppress(UnusableScanError):
                setup = start.setup.on(None)
                sheet, conditions = read_sheet(scan, setup), setup.conditions
                found.setdefault(PAPER, []).append(scan.reflectance[sheet.paper_rows])
                for ink, unit in {unit.ink: unit.index for unit in setup.units}.items():
                    if solids := sheet.solids.get(unit):
                        found.setdefault(ink, []).append(scan.reflectance[solids.rows])
    if damage := journal.damage():
        logging.getLogger(__name__).warning(damage)
    if not found:
        raise InputError(
            f"{data_dir / FILE_NAME}: it holds no usable scan with spectra on the last job's "
            "paper. Run the station and scan sheets at several inkings."
        )
    return *solids_table(wavelengths_nm, found), conditions


def _like_the_last_job(journal: Journal) -> Iterator[tuple[Started, Scanned]]:
    """Yields scans on the last job's stock and conditions, newest first."""
    stock = None
    for start, _, first, end in newest_runs(journal, Started):
        own = (start.setup.conditions, start.setup.paper_name, start.setup.aim_name)
        if not start.trial and own == (stock := stock or own):
            for _, _, scan in journal.records(Scanned, after=first, before=end, newest_first=True):
                is_back = start.setup.back and scan.side == "back"  # its paper may differ
                if scan.purpose == "production" and not (scan.backlog or is_back):
                    yield start, scan


def _spread(spectra: Floats) -> Floats:
    """Thins spectra out, and keeps the light and dark ones, which show the ink's path."""
    if len(spectra) <= _ROWS_PER_INK:
        return spectra
    depth = -np.log(np.maximum(spectra, 1e-3)).mean(axis=1)
    order = np.argsort(depth)
    # Halfway between even steps in rank and even steps in depth.
    scale = np.linspace(0, 1, len(order)) + (depth[order] - depth.min()) / max(np.ptp(depth), 1e-9)
    picks = np.searchsorted(scale, np.linspace(0, scale[-1], _ROWS_PER_INK))
    return spectra[order[np.unique(picks)]]
