"""Notices that an ink's colour has changed, and keeps only the scans since."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from chromaloop.colorimetry.readings import Floats, Spectra
from chromaloop.config.inks import find_ink
from chromaloop.firmware_bridge.press.learning.solids import ScannedJob
from chromaloop.firmware_bridge.press.scans.sheet import ScannedSheet, Solids
from chromaloop.inference.ink.runtime import InkLaw

_RECENT_SCANS, _SCANS_IN_A_ROW = 5, 3
# In CIELAB units. The law itself errs a little in carrying a colour to another density.
_SAME_INK, _SAME_INK_PER_DENSITY = 0.3, 3.0


class InkScan(NamedTuple):
    job: ScannedJob
    sheet: ScannedSheet
    solids: Solids
    spectra: Spectra  # of the whole sheet


def scans_of(ink: str, jobs: Sequence[ScannedJob]) -> list[InkScan]:
    """Lists an ink's scans, newest first as `jobs` are, on the bands of the newest sheet."""
    newest = jobs[0].sheets[-1].patches.spectra if jobs else None
    scans = [
        InkScan(job, sheet, sheet.solids[unit.index], sheet.patches.spectra)
        for job in jobs
        for unit in job.setup.units
        if find_ink(ink, [unit.ink]) and (unit.partner or 0) <= unit.index  # a double hit once
        for sheet in reversed(job.sheets)
        if unit.index in sheet.solids and sheet.patches.spectra
    ]
    return [s for s in scans if newest and s.spectra.wavelengths_nm == newest.wavelengths_nm]


def present_batch(scans: list[InkScan], law: InkLaw) -> list[InkScan]:
    """Back to where the ink had another colour at the same density."""
    if len(scans) <= _RECENT_SCANS:
        return scans
    density = np.array(
        [s.sheet.patches.density[s.solids.typical, s.solids.filter].mean() for s in scans]
    )
    usual = float(np.median(density[:_RECENT_SCANS]))
    lab = _colours_at(usual, scans, law)
    change = np.linalg.norm(lab - np.median(lab[:_RECENT_SCANS], axis=0), axis=1)
    unlike = change > _SAME_INK + _SAME_INK_PER_DENSITY * np.abs(density - usual)
    for_good = sliding_window_view(unlike, _SCANS_IN_A_ROW).all(axis=1)
    return scans[: for_good.argmax()] if for_good.any() else scans


def _colours_at(density: float, scans: list[InkScan], law: InkLaw) -> Floats:
    bands = scans[0].spectra.wavelengths_nm
    paper = [s.spectra.reflectance[s.sheet.paper_rows].mean(axis=0) for s in scans]
    solids = [s.spectra.reflectance[s.solids.typical].mean(axis=0) for s in scans]
    return law.best(
        Spectra(bands, np.array(paper)),
        Spectra(bands, np.array(solids)),
        [scans[0].solids.filter] * len(scans),
        aim_lab=(50, 0, 0),  # any will do: the window leaves no choice
        window=(density, density),
        conditions=scans[0].job.setup.conditions,
    ).lab
