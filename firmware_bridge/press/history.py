"""What the journal remembers: the last run, and the solids that were scanned."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Floats, Readings, Spectra
from chromaloop.config.bar import PAPER
from chromaloop.config.errors import InputError
from chromaloop.config.setup import PressSetup
from chromaloop.firmware_bridge.journal import END, FILE_NAME, Journal, open_journal
from chromaloop.firmware_bridge.press.patches import UnusableScanError
from chromaloop.firmware_bridge.press.records import (
    Adjustments,
    Decision,
    Locks,
    Scanned,
    Seen,
    Started,
)
from chromaloop.firmware_bridge.press.sheet import read_sheet

_MOST_SCANS = 2000
_MOST_RUNS = 200
_ROWS_PER_INK = 300
_SHEETS_TO_SHOW = 30


@dataclass(frozen=True)
class LastRun:
    start: Started
    locks: Locks
    adjustments: Adjustments
    unfinished: bool  # a move was sent and never read back


def past_runs(journal: Journal) -> Iterator[LastRun]:
    """Newest first, each as it ended."""
    for start, first, end in _runs(journal):
        if start.trial:
            continue
        if final := journal.last("decision", after=first, before=end):
            last = Decision.model_validate_json(final.body)
            unfinished = last.outcome == "sent" and not journal.last(
                "seen", after=final.id, before=end
            )
            yield LastRun(start, last.locks, last.adjustments, unfinished)
        else:
            yield LastRun(start, start.locks, start.adjustments, False)


def learnt_dry_back(journal: Journal, setup: PressSetup) -> dict[str, float]:
    """From the latest jobs on this paper, for the inks that the job gives no figure for."""
    wanted = {unit.ink for unit in setup.units if unit.dry_back_density is None}
    found: dict[str, float] = {}
    for run in islice(past_runs(journal), _MOST_RUNS if setup.paper_name else 0):
        own = run.start.setup
        if (own.paper_name, own.conditions) == (setup.paper_name, setup.conditions):
            found = run.adjustments.dry_back | found
        if wanted <= found.keys():
            break
    return {ink: loss for ink, loss in found.items() if ink in wanted}


def first_new_sheet(journal: Journal, count_now: int) -> int:
    """A new run knows nothing of the last one's moves, so it must wait until they show."""
    for entry in islice(journal.entries("decision", newest_first=True), _MOST_SCANS):
        decision = Decision.model_validate_json(entry.body)
        if (decision.inks or decision.outcome == "sent") and (
            look := journal.last("seen", before=entry.id)
        ):
            count = Seen.model_validate_json(look.body).status.impression
            if count > count_now:  # the counter has been reset
                return 0
            return (
                count + _SHEETS_TO_SHOW
                if decision.outcome == "sent"
                else (decision.impression or 0) + 1
            )
    return 0


def _runs(journal: Journal) -> Iterator[tuple[Started, int, int]]:
    """Newest first, each with the entry numbers that its records lie between."""
    end = END
    for entry in journal.entries("started", newest_first=True):
        yield Started.model_validate_json(entry.body), entry.id, end
        end = entry.id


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
    for start, first, end in _runs(journal):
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
