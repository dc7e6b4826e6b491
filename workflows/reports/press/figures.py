"""The figures of a press job's solids and paper. NaN is one that was not measured, or no limit."""

from collections.abc import Iterator
from math import isfinite, nan
from typing import NamedTuple

import numpy as np

from chromaloop.colorimetry import print_quality as quality
from chromaloop.colorimetry.difference import ciede2000, de76
from chromaloop.colorimetry.readings import Floats
from chromaloop.firmware_bridge.press.control.tolerance import worst_zone
from chromaloop.firmware_bridge.press.measured_job import MeasuredJob
from chromaloop.firmware_bridge.press.records import Cause, InkReport, Verdict
from chromaloop.firmware_bridge.press.scans.sheet import counted_zones

LEAST_SHARE_PCT = 68
_NO_LAB = (nan, nan, nan)


class Deviation(NamedTuple):
    ink: str
    aim_lab: list[float]
    lab: list[float]
    density: float
    de76: float
    de2000: float
    limit_de76: float  # NaN if the ink is judged in another formula
    within: bool | None  # in the mean and in every zone
    worst_zone: int | None  # from 1
    worst_de76: float
    lightest_density: float
    darkest_density: float
    formula: str  # of the limit and the differences below
    limit: float
    difference: float
    worst_difference: float
    zone_differences: list[float]
    zone_densities: list[float]
    best_density: float  # the controller's target, without nudge or dry-back
    de2000_left: float  # at that density
    verdict: Verdict | None
    cause: Cause | None
    finding: str

    @property
    def largest_difference(self) -> float:
        return float(np.fmax(self.difference, self.worst_difference))


class Paper(NamedTuple):
    aim_lab: list[float]
    lab: list[float]
    de2000: float
    within: bool | None


class Variation(NamedTuple):
    ink: str
    sheets: int
    mean_de76: float
    max_de76: float
    max_hue: float
    limit_de76: float
    limit_hue: float
    share_within_pct: float
    within: bool | None
    formula: str  # of the limit and the differences below
    limit: float
    mean_difference: float
    max_difference: float


class PressFigures:
    def __init__(self, history: MeasuredJob) -> None:
        self._history = history
        self.inks = [unit.ink for unit in history.setup.units]
        self._counted = [counted_zones(unit, history.setup) for unit in history.setup.units]
        solids = np.array([sheet.solids for sheet in history.sheets])
        self.lab, self.density = solids[..., :3], solids[..., 3]  # by sheet, then ink
        self.aim_lab = np.array([unit.aim_lab or _NO_LAB for unit in history.setup.units], float)
        aims = np.broadcast_to(self.aim_lab, self.lab.shape)
        self.de76, self.de2000 = de76(aims, self.lab), ciede2000(aims, self.lab)

    def differences(self) -> Floats:
        """From the aim in each ink's own formula, by ink and then sheet."""
        return np.array(
            [
                unit.deviation_tolerance.difference(self.aim_lab[at], self.lab[:, at])
                for at, unit in enumerate(self._history.setup.units)
            ]
        )

    def deviations(self) -> Iterator[Deviation]:
        sheet = self._history.reference_at
        told = {ink.unit: ink for ink in self._history.reference_inks}
        for at, unit in enumerate(self._history.setup.units):
            tolerance, aim, ink = unit.deviation_tolerance, self.aim_lab[at], told.get(unit.index)
            zone_lab, densities = self._zones(at, self.density[sheet, at])
            zone, worst = worst_zone(tolerance, unit.aim_lab, zone_lab, self._counted[at])
            difference = float(tolerance.difference(aim, self.lab[sheet, at]))
            _, lightest, darkest = summary(densities)
            best_density, left = _best(ink)
            yield Deviation(
                ink=unit.ink,
                aim_lab=aim.tolist(),
                lab=self.lab[sheet, at].tolist(),
                density=self.density[sheet, at],
                de76=self.de76[sheet, at],
                de2000=self.de2000[sheet, at],
                limit_de76=_limit_de76(tolerance),
                within=is_within(np.fmax(difference, worst), tolerance.limit),
                worst_zone=None if zone is None else zone + 1,
                worst_de76=nan if zone is None else float(de76(aim, zone_lab[zone])),
                lightest_density=lightest,
                darkest_density=darkest,
                formula=tolerance.formula,
                limit=tolerance.limit,
                difference=difference,
                worst_difference=worst,
                zone_differences=tolerance.difference(aim, zone_lab).tolist(),
                zone_densities=densities.tolist(),
                best_density=best_density,
                de2000_left=left,
                verdict=ink.verdict if ink else None,
                cause=ink.cause if ink else None,
                finding=ink.finding if ink else "",
            )

    def _zones(self, at: int, mean_density: float) -> tuple[Floats, Floats]:
        """Each counted zone's Lab, and its density in the base of the mean."""
        counted = self._counted[at]
        lab, density = np.full((len(counted), 3), nan), np.full(len(counted), nan)
        if solids := self._history.reference.solids.get(self.inks[at]):
            density[counted] = solids.density[counted]
            if solids.lab is not None:
                lab[counted] = solids.lab[counted]
        return lab, density - summary(density)[0] + mean_density

    def paper(self) -> Paper:
        aim = np.array(self._history.setup.paper_lab or _NO_LAB)
        lab = self._history.reference.of().lab
        within = is_within(np.max(np.abs(lab - aim) / quality.PAPER_LIMITS_LAB), 1)
        return Paper(aim.tolist(), lab.tolist(), float(ciede2000(aim, lab)), within)

    def variations(self) -> Iterator[Variation]:
        if (ok_sheet := self._history.ok_sheet) is None:
            return
        for at, unit in enumerate(self._history.setup.units):
            standard, later = self.lab[ok_sheet, at], self.lab[ok_sheet + 1 :, at]
            later = later[np.isfinite(later + standard).all(axis=1)]
            tolerance, hue_limit = unit.variation_tolerance, nan
            if tolerance.formula == "dEab":  # ISO's limits, which include one on hue
                hue_limit = quality.SOLID_TOLERANCES[unit.ink].variation_hue or nan
            difference = tolerance.difference(standard, later)
            hue = quality.hue_difference(standard, later)
            inside = (difference <= tolerance.limit) & ~(hue > hue_limit)
            share_pct = 100 * float(inside.mean()) if len(later) else nan
            mean_de76, _, max_de76 = summary(de76(standard, later))
            mean, _, most = summary(difference)
            yield Variation(
                ink=unit.ink,
                sheets=len(later),
                mean_de76=mean_de76,
                max_de76=max_de76,
                max_hue=summary(hue)[2],
                limit_de76=_limit_de76(tolerance),
                limit_hue=hue_limit,
                share_within_pct=share_pct,
                within=share_pct >= LEAST_SHARE_PCT if len(later) else None,
                formula=tolerance.formula,
                limit=tolerance.limit,
                mean_difference=mean,
                max_difference=most,
            )


def is_within(value: float, limit: float) -> bool | None:
    return bool(abs(value) <= limit) if isfinite(value + limit) else None


def _limit_de76(tolerance: quality.Tolerance) -> float:
    return tolerance.limit if tolerance.formula == "dEab" else nan


def _best(ink: InkReport | None) -> tuple[float, float]:
    """The best density and the ΔE00 left there. A target from an earlier OK sheet is not it."""
    if not ink or ink.target_density is None or ink.held or ink.zone_targets:
        return nan, nan
    left = nan if ink.de_left is None else ink.de_left
    return ink.target_density - ink.nudge - ink.dry_back, left


def summary(values: Floats) -> tuple[float, float, float]:
    known = values[np.isfinite(values)]
    return (known.mean(), known.min(), known.max()) if len(known) else (nan, nan, nan)
