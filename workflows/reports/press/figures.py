"""A press job's figures. NaN is a figure that was not measured, or a limit that is not set.

The reference sheet is the OK sheet, or else the last. `run` figures are of production sheets.
"""

from collections.abc import Callable, Iterator
from itertools import combinations
from math import isfinite, nan
from typing import NamedTuple

import numpy as np

from chromaloop.colorimetry import g7
from chromaloop.colorimetry import print_quality as quality
from chromaloop.colorimetry.density import FILTERS
from chromaloop.colorimetry.difference import ciede2000, de76
from chromaloop.colorimetry.readings import Floats
from chromaloop.firmware_bridge.press.measured_job import MeasuredJob
from chromaloop.firmware_bridge.press.records import Cause, InkReport, Verdict
from chromaloop.firmware_bridge.press.scans.bar_colours import BarColours
from chromaloop.firmware_bridge.press.scans.sheet import counted_zones

# The other aims were not made on one of the 2013 curves.
TVI_CURVE_OF_AIM = {"FOGRA51": "A", "FOGRA52": "C"}
LEAST_SHARE_PCT = 68
_GREYS_PCT = ((25, 19, 19), (50, 40, 40), (75, 66, 66))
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


class Spread(NamedTuple):
    """One figure on the reference sheet, and over the sample of production."""

    reference: float
    run_mean: float
    run_min: float
    run_max: float


class Tone(NamedTuple):
    ink: str
    tone_pct: float
    measured: Spread  # the increase for a process ink, and SCTV for a spot ink
    aim: float
    tolerance: float
    within: bool | None


class Grey(NamedTuple):
    scale: str
    patch: str
    wdl: Spread
    wdch: Spread


class PressFigures:
    def __init__(self, history: MeasuredJob) -> None:
        self._history = history
        self.inks = [unit.ink for unit in history.setup.units]
        self._counted = [counted_zones(unit, history.setup) for unit in history.setup.units]
        self.curve = TVI_CURVE_OF_AIM.get(history.setup.aim_name or "")
        solids = np.array([sheet.solids for sheet in history.sheets])
        self.lab, self.density = solids[..., :3], solids[..., 3]  # by sheet, then ink
        self.aim_lab = np.array([unit.aim_lab or _NO_LAB for unit in history.setup.units], float)
        aims = np.broadcast_to(self.aim_lab, self.lab.shape)
        self.de76, self.de2000 = de76(aims, self.lab), ciede2000(aims, self.lab)

    def deviations(self) -> Iterator[Deviation]:
        sheet = -1 if self._history.ok_sheet is None else self._history.ok_sheet
        told = {ink.ink: ink for ink in self._history.reference_inks}
        for at, unit in enumerate(self._history.setup.units):
            tolerance, aim, ink = unit.deviation_tolerance, self.aim_lab[at], told.get(unit.ink)
            zone_lab, densities = self._zones(at, self.density[sheet, at])
            by_zone = tolerance.difference(aim, zone_lab)
            worst = _summary(by_zone)[2]
            zone = int(np.nanargmax(by_zone)) if isfinite(worst) else None
            difference = float(tolerance.difference(aim, self.lab[sheet, at]))
            _, lightest, darkest = _summary(densities)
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
        return lab, density - _summary(density)[0] + mean_density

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
            mean_de76, _, max_de76 = _summary(de76(standard, later))
            mean, _, most = _summary(difference)
            yield Variation(
                ink=unit.ink,
                sheets=len(later),
                mean_de76=mean_de76,
                max_de76=max_de76,
                max_hue=_summary(hue)[2],
                limit_de76=_limit_de76(tolerance),
                limit_hue=hue_limit,
                share_within_pct=share_pct,
                within=share_pct >= LEAST_SHARE_PCT if len(later) else None,
                formula=tolerance.formula,
                limit=tolerance.limit,
                mean_difference=mean,
                max_difference=most,
            )

    def tone_value_increases(self) -> Iterator[Tone]:
        for ink, tone in self._tints(process=True):
            measured, aim = self._spread(_increase, ink, tone), self._tvi_aim(tone)
            tolerance = float(quality.tvi_tolerance_pct(tone))
            within = is_within(measured.reference - aim, tolerance)
            yield Tone(ink, tone, measured, aim, tolerance, within)

    def spot_tones(self) -> Iterator[Tone]:
        for ink, tone in self._tints(process=False):
            yield Tone(ink, tone, self._spread(_sctv, ink, tone), tone, nan, None)

    def mid_tone_spread(self) -> Spread:
        """C, M and Y share an aim, so it cancels."""
        tone = next((t for t in (50, 40) if all(t in self._tones(ink) for ink in "CMY")), 50)
        return self._spread(
            lambda bar: quality.mid_tone_spread([_increase(bar, ink, tone) for ink in "CMY"])
        )

    def greys(self) -> Iterator[Grey]:
        if set("CMY") <= set(self.inks):
            for tones in _GREYS_PCT:
                wdl, wdch = (self._spread(_grey, "CMY", tones, part) for part in (0, 1))
                yield Grey("CMY", "/".join(map(str, tones)), wdl, wdch)
        for tone in self._tones("K") if "K" in self.inks else ():
            wdl = self._spread(_grey, "K", (tone,), 0)
            yield Grey("K", f"{tone:g}", wdl, Spread(nan, nan, nan, nan))

    def trapping(self) -> dict[str, Spread]:
        """The trapping of each pair of C, M and Y, in the printing order of their units."""
        order = [ink for ink in self.inks if ink in ("C", "M", "Y")]
        return {
            f"{second} over {first}": self._spread(_trapping, first, second)
            for first, second in combinations(order, 2)
        }

    def print_contrast(self) -> dict[str, Spread]:
        tones = {
            ink: next((tone for tone in (75, 70, 80) if tone in self._tones(ink)), 75)
            for ink in self.inks
        }
        return {f"{ink} {t} %": self._spread(_contrast, ink, t) for ink, t in tones.items()}

    def _tones(self, ink: str) -> list[float]:
        """The ink's tints on the bar or, with none, the mid-tone, to be shown as missing."""
        bars = (self._history.reference, *self._history.sample)
        tints = {min(recipe) for bar in bars for recipe in bar.means if len(recipe) == 1}
        return sorted(tone for own, tone in tints if own == ink and tone < 100) or [50]

    def _tints(self, *, process: bool) -> list[tuple[str, float]]:
        inks = [ink for ink in self.inks if (ink in FILTERS) == process]
        return [(ink, tone) for ink in inks for tone in self._tones(ink)]

    def _tvi_aim(self, tone_pct: float) -> float:
        return float(quality.tvi_aim_pct(tone_pct, self.curve)) if self.curve else nan

    def _spread(self, measure: Callable[..., Floats | float], *arguments: object) -> Spread:
        run = np.array([measure(bar, *arguments) for bar in self._history.sample], float)
        return Spread(float(measure(self._history.reference, *arguments)), *_summary(run))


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


def _summary(values: Floats) -> tuple[float, float, float]:
    known = values[np.isfinite(values)]
    return (known.mean(), known.min(), known.max()) if len(known) else (nan, nan, nan)


def _density(bar: BarColours, through: str, *tones_pct: tuple[str, float]) -> float:
    """Through the filter of one ink."""
    solids = bar.solids.get(through)
    return bar.of(*tones_pct).density[solids.filter] if solids else nan


def _tint_and_solid(bar: BarColours, ink: str, tone_pct: float) -> tuple[float, float]:
    return _density(bar, ink, (ink, tone_pct)), _density(bar, ink, (ink, 100))


def _increase(bar: BarColours, ink: str, tone_pct: float) -> Floats:
    return quality.tone_value_pct(*_tint_and_solid(bar, ink, tone_pct)) - tone_pct


def _contrast(bar: BarColours, ink: str, tone_pct: float) -> Floats:
    return quality.print_contrast_pct(*_tint_and_solid(bar, ink, tone_pct))


def _sctv(bar: BarColours, ink: str, tone_pct: float) -> Floats:
    return quality.sctv_pct(bar.of().lab, bar.of((ink, tone_pct)).lab, bar.of((ink, 100)).lab)


def _trapping(bar: BarColours, first: str, second: str) -> Floats:
    under, over = (first, 100), (second, 100)
    return quality.trapping_pct(
        _density(bar, second, under, over),
        _density(bar, second, under),
        _density(bar, second, over),
    )


def _grey(bar: BarColours, scale: g7.Scale, tones_pct: tuple[float, ...], part: int) -> Floats:
    """The weighted difference in lightness (part 0) or chromaticness (1)."""
    paper, tone = bar.of().lab, tones_pct[0]
    solid = bar.of(*((ink, 100) for ink in scale)).lab
    if tone <= 50:  # the solid's cast plays no part here, so the bar may lack it
        solid = np.array([solid[0], 0, 0])
    lab = bar.of(*zip(scale, tones_pct, strict=True)).lab
    return g7.weighted_differences(tone, g7.grey_aim_lab(tone, paper, solid, scale), lab)[part]
