"""One sheet's colour, ink by ink and zone by zone."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from chromaloop.colorimetry.readings import Floats, Mask
from chromaloop.config.bar import PAPER
from chromaloop.config.setup import LEAST_COVERAGE_PCT, PressSetup, UnitSetup
from chromaloop.firmware_bridge.press.records import Scanned
from chromaloop.firmware_bridge.press.scans.patches import Patches, UnusableScanError, read_patches
from chromaloop.firmware_bridge.press.scans.placement import place

_MOST_MISREAD = 0.25
_TYPICAL_DENSITY = 0.13


class WrongInkError(UnusableScanError):
    """A bad scan, or an empty duct."""


@dataclass(frozen=True, eq=False)
class Solids:
    filter: int
    density: Floats  # by zone, as measured; NaN where there is no believable patch
    misread: Mask  # zones with a patch that is not this ink
    rows: Mask  # the believable patches in zones that count
    typical: Mask  # those of them near the median: one odd patch must not shift the target
    lab: Floats | None  # by zone, like `density`; None from a densitometer


@dataclass(frozen=True, eq=False)
class ScannedSheet:
    patches: Patches
    paper_rows: Mask
    solids: dict[int, Solids]  # by unit; only those that the scan shows


def zone_mask(setup: PressSetup, zones: Iterable[int]) -> Mask:
    mask = np.zeros(setup.zones, bool)
    if listed := list(zones):
        mask[listed] = True
    return mask


def counted_zones(unit: UnitSetup, setup: PressSetup) -> Mask:
    """Zones under the sheet that print enough of this ink for its colour to matter."""
    counted = zone_mask(setup, setup.sheet_zones)
    if unit.coverage_pct is not None:
        counted &= np.array(unit.coverage_pct) >= LEAST_COVERAGE_PCT
    return counted


def bar_zones(unit: UnitSetup, setup: PressSetup) -> Mask:
    """The zones that count, and in which the bar has a solid of this ink."""
    solids = (patch for strip in setup.bar.strips for patch in strip if patch.ink == unit.ink)
    zones = zone_mask(setup, (patch.zone for patch in solids if patch.zone is not None))
    return zones & counted_zones(unit, setup)


def read_sheet(scan: Scanned, setup: PressSetup, *, believe_inks: bool = False) -> ScannedSheet:
    """With `believe_inks`, a solid counts however unlike its ink it looks, and so can fail."""
    patches = read_patches(scan, setup)
    placement = place(scan, patches, setup)
    on_sheet = zone_mask(setup, setup.sheet_zones)[placement.zones] | (placement.zones < 0)
    rows = {ink: ink_rows & on_sheet for ink, ink_rows in placement.rows.items()}
    impossible = np.any(list(rows.values()), axis=0) & ~patches.possible
    if impossible.any():
        raise UnusableScanError(
            f"Patch {impossible.argmax() + 1} has a missing or impossible value. Scan again."
        )
    paper_rows = rows[PAPER] & patches.look_like_paper()
    if paper_rows.sum() < (1 - _MOST_MISREAD) * rows[PAPER].sum():
        raise UnusableScanError("Its paper patches are not bare paper. Check the bar, scan again.")
    paper_lab = None
    if patches.lab is not None and paper_rows.any():
        paper_lab = patches.lab[paper_rows].mean(axis=0)

    solids = {}
    for unit in setup.units:
        counts = rows[unit.ink] & counted_zones(unit, setup)[placement.zones]
        if not counts.any():
            continue
        good = rows[unit.ink] & (believe_inks or patches.look_like(unit, paper_lab))
        if np.count_nonzero(counts & ~good) > _MOST_MISREAD * np.count_nonzero(counts):
            raise WrongInkError(
                f"Its {unit.ink} patches do not look like {unit.ink}. "
                "Check the ink in the duct, and that the sheet is from this job."
            )
        filter_ = patches.filter_for(unit, good)
        if np.isnan(patches.density[good, filter_]).any():
            raise UnusableScanError(f"Its {unit.ink} patches were not all read through one filter.")
        zones = placement.zones[good]
        number = np.bincount(zones, minlength=setup.zones)
        divisor = np.where(number > 0, number, np.nan)
        density = np.bincount(zones, patches.density[good, filter_], setup.zones) / divisor
        misread = np.bincount(placement.zones[rows[unit.ink] & ~good], minlength=setup.zones) > 0
        believed, own = good & counts, patches.density[:, filter_]
        median = np.sort(own[believed])[np.count_nonzero(believed) // 2]
        typical = believed & (np.abs(own - median) < _TYPICAL_DENSITY)
        lab = None
        if patches.lab is not None:
            totals = [np.bincount(zones, each, setup.zones) for each in patches.lab[good].T]
            lab = (totals / divisor).T
        solids[unit.index] = Solids(filter_, density, misread, believed, typical, lab)
    if not solids:
        raise UnusableScanError("It shows no solid of this job's inks. Check the bar's patches.")
    return ScannedSheet(patches, paper_rows, solids)
