"""The solids that the journal holds, as ink models learn from them."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Floats, Readings, Spectra
from chromaloop.config.bar import PAPER
from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.journal import FILE_NAME, Journal, open_journal
from chromaloop.firmware_bridge.press.history import runs
from chromaloop.firmware_bridge.press.patches import UnusableScanError
from chromaloop.firmware_bridge.press.records import (
    Scanned,
    Started,
)
from chromaloop.firmware_bridge.press.sheet import read_sheet

_MOST_SCANS = 2000
_ROWS_PER_INK = 300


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
                sheet = read_sheet(scan, start.setup)
                conditions = start.setup.conditions
                found.setdefault(PAPER, []).append(scan.reflectance[sheet.paper_rows])
                for unit in start.setup.units:
                    if solids := sheet.solids.get(unit.index):
                        found.setdefault(unit.ink, []).append(scan.reflectance[solids.rows])
    if not found:
        raise InputError(
            f"{data_dir / FILE_NAME}: it holds no usable scan with spectra on the last job's "
            "paper. Run the station and scan sheets at several inkings."
        )
    rows = {ink: _spread(np.vstack(parts)) for ink, parts in found.items()}
    inks = [ink for ink, spectra in rows.items() for _ in spectra]
    return inks, Readings(Spectra(wavelengths_nm, np.vstack(list(rows.values())))), conditions


def _like_the_last_job(journal: Journal) -> Iterator[tuple[Started, Scanned]]:
    """Newest first."""
    stock = None
    for start, first, end in runs(journal):
        own = (start.setup.conditions, start.setup.paper_name, start.setup.aim_name)
        if not start.trial and own == (stock := stock or own):
            for entry in journal.entries("scanned", after=first, before=end, newest_first=True):
                scan = Scanned.model_validate_json(entry.body)
                if scan.purpose == "production" and not scan.backlog:
                    yield start, scan


def _spread(spectra: Floats) -> Floats:
    """Most sheets are in colour; keep the light and dark ones, which show the ink's path."""
    if len(spectra) <= _ROWS_PER_INK:
        return spectra
    depth = -np.log(np.maximum(spectra, 1e-3)).mean(axis=1)
    order = np.argsort(depth)
    # Halfway between even steps in rank and even steps in depth.
    scale = np.linspace(0, 1, len(order)) + (depth[order] - depth.min()) / max(np.ptp(depth), 1e-9)
    picks = np.searchsorted(scale, np.linspace(0, scale[-1], _ROWS_PER_INK))
    return spectra[order[np.unique(picks)]]
