"""A scan's patches as colours, and whether each can be the ink that it is said to be."""

from dataclasses import dataclass

import numpy as np

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.density import FILTERS, ink_filter, spectra_to_density
from chromaloop.colorimetry.readings import Floats, Mask, Spectra
from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.config.aims import AIMS
from chromaloop.config.setup import PressSetup, UnitSetup
from chromaloop.firmware_bridge.press.records import Scanned

_TYPICAL = AIMS["FOGRA51"]["white"]
# Brighteners lift white paper above 1, and noise takes a deep black a little below 0.
_REFLECTANCE_RANGE = (-0.02, 2.0)
_DENSITY_RANGE = (-0.3, 3.5)
_DARKEST_PAPER_DENSITY = 0.55
_FAINTEST_SOLID_DENSITY = 0.2
# Seen from the paper, a solid lies within this angle of its aim at any film thickness.
_LEAST_COSINE = np.cos(np.radians(36))


class UnusableScanError(Exception):
    """Why this scan must not count, and what to do."""


@dataclass(frozen=True, eq=False)
class Patches:
    spectra: Spectra | None
    lab: Floats | None
    density: Floats  # (patches, filters); NaN where a filter was not sent
    possible: Mask  # finite, and within what a print can be
    is_relative: bool = False  # the instrument has taken the paper off its densities

    @property
    def _darkest(self) -> Floats:
        return np.asarray(np.fmax.reduce(self.density, axis=1))

    def look_like_paper(self) -> Mask:
        return np.asarray(self._darkest < _DARKEST_PAPER_DENSITY)

    def look_like(self, unit: UnitSetup, paper_lab: Floats | None = None) -> Mask:
        aim = unit.aim_lab or _TYPICAL.solids.get(unit.ink)
        own = self.density[:, self.filter_for(unit)] if aim else self._darkest
        inked = own > _FAINTEST_SOLID_DENSITY
        if aim is None:
            return inked
        if self.lab is None:
            return np.asarray(inked & (own > self._darkest - 0.25))
        paper = np.array(_TYPICAL.paper) if paper_lab is None else paper_lab
        seen, wanted = self.lab - paper, aim - paper
        lengths = np.sqrt(np.vecdot(seen, seen) * (wanted @ wanted))
        return np.asarray(inked & (seen @ wanted > lengths * _LEAST_COSINE))

    def filter_for(self, unit: UnitSetup, rows: Mask | None = None) -> int:
        if unit.ink in FILTERS:
            return FILTERS.index(unit.ink)
        if unit.aim_lab is not None:
            return ink_filter(unit.ink, unit.aim_lab)
        solids = self.density[self.possible if rows is None else rows]
        return int(np.nansum(solids, axis=0).argmax())


def read_patches(scan: Scanned, setup: PressSetup) -> Patches:
    readings, conditions = scan.readings, setup.conditions
    _check_conditions(scan, conditions, "condition", "backing", "geometry")
    if spectra := readings.spectra:
        try:
            with np.errstate(all="ignore"):
                lab = spectra_to_lab(spectra, conditions.illuminant, conditions.observer)
                density = spectra_to_density(spectra, conditions.density_status)
        except ValueError as error:
            raise UnusableScanError(str(error)) from error
        possible = _within(spectra.reflectance, _REFLECTANCE_RANGE) & _within(
            density, _DENSITY_RANGE
        )
        return Patches(spectra, lab, density, possible)
    if readings.density is None:
        raise UnusableScanError("It has neither spectra nor densities. Export spectra.")
    _check_conditions(scan, conditions, "density_status", "density_base")
    # A densitometer may send only the filter that the patch calls for.
    sent = ~np.isnan(readings.density)
    possible = sent.any(axis=1) & _within(np.where(sent, readings.density, 0), _DENSITY_RANGE)
    if readings.lab is not None:
        _check_conditions(scan, conditions, "illuminant", "observer")
        possible &= _within(readings.lab, (-200, 200))
    return Patches(
        None, readings.lab, readings.density, possible, conditions.density_base == "paper"
    )


def condition_note(scan: Scanned, conditions: Conditions) -> str:
    """M0 and M1 differ only through brighteners, so the loop accepts the pair and says so."""
    if {scan.declared.get("condition"), conditions.condition} != {"M0", "M1"}:
        return ""
    return f"Measured as {scan.declared['condition']}, judged as {conditions.condition}."


def _check_conditions(scan: Scanned, conditions: Conditions, *names: str) -> None:
    for name in names:
        expected = getattr(conditions, name)
        declared = scan.declared.get(name, expected)
        if declared != expected and {declared, expected} != {"M0", "M1"}:
            raise UnusableScanError(
                f"Its {name} is {declared}, but the station's is {expected}. "
                "Change the instrument's setting, or [measurement] in the station file."
            )


def _within(values: Floats, bounds: tuple[float, float]) -> Mask:
    return np.asarray(((values > bounds[0]) & (values < bounds[1])).all(axis=1))
