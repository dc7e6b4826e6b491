"""The figures of a press job's tints, greys and overprints. NaN is one that was not measured."""

from collections.abc import Callable, Iterator
from itertools import combinations
from math import nan
from typing import NamedTuple

import numpy as np

from chromaloop.colorimetry import g7
from chromaloop.colorimetry import print_quality as quality
from chromaloop.colorimetry.density import FILTERS
from chromaloop.colorimetry.difference import ciede2000
from chromaloop.colorimetry.readings import Floats
from chromaloop.firmware_bridge.press.measured_job import MeasuredJob
from chromaloop.firmware_bridge.press.scans.bar_colours import BarColours, Recipe
from chromaloop.workflows.reports.press.figures import is_within, summary

# The other aims were not made on one of the 2013 curves.
TVI_CURVE_OF_AIM = {"FOGRA51": "A", "FOGRA52": "C"}
_GREYS_PCT = ((25, 19, 19), (50, 40, 40), (75, 66, 66))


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


class AimedPatch(NamedTuple):
    """A tint, overprint or grey of the reference sheet that has an aim."""

    patch: str
    aim_lab: list[float]
    lab: list[float]
    de2000: float


class TintFigures:
    def __init__(self, history: MeasuredJob) -> None:
        self._history = history
        self.inks = [unit.ink for unit in history.setup.units]
        self.curve = TVI_CURVE_OF_AIM.get(history.setup.aim_name or "")

    def tone_value_increases(self) -> Iterator[Tone]:
        for ink, tone in self._tints(process=True):
            measured, aim = self._spread(_increase, ink, tone), self._tvi_aim(ink, tone)
            tolerance = float(quality.tvi_tolerance_pct(tone))
            within = is_within(measured.reference - aim, tolerance)
            yield Tone(ink, tone, measured, aim, tolerance, within)

    def spot_tones(self) -> Iterator[Tone]:
        for ink, tone in self._tints(process=False):
            measured = self._spread(_sctv, ink, tone)
            aim = float(quality.sctv_pct(*self._aim_ramp(ink, tone)))
            if np.isnan(aim):
                yield Tone(ink, tone, measured, tone, nan, None)
                continue
            tolerance = float(quality.tvi_tolerance_pct(tone))
            within = is_within(measured.reference - aim, tolerance)
            yield Tone(ink, tone, measured, aim, tolerance, within)

    def aimed_patches(self) -> Iterator[AimedPatch]:
        means = self._history.reference.means
        for recipe in sorted(means, key=lambda recipe: (len(recipe), sorted(recipe))):
            is_mixed = len(recipe) > 1 or any(tone < 100 for _, tone in recipe)
            if is_mixed and (aim := self._history.setup.aim_lab_of(dict(recipe))):
                lab = means[recipe].lab
                difference = float(ciede2000(np.array(aim), lab))
                yield AimedPatch(patch_name(recipe), list(aim), lab.tolist(), difference)

    def mid_tone_spread(self) -> Spread:
        """Each ink counts from its own aim. With none, C, M and Y are taken to share one."""
        tone = next((t for t in (50, 40) if all(t in self._tones(ink) for ink in "CMY")), 50)
        aims = np.array([self._tvi_aim(ink, tone) for ink in "CMY"])
        aims = aims if np.isfinite(aims).all() else np.zeros(3)
        return self._spread(
            lambda bar: quality.mid_tone_spread([_increase(bar, ink, tone) for ink in "CMY"] - aims)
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

    def _tvi_aim(self, ink: str, tone_pct: float) -> float:
        """The curve's or, with none, the increase at which the tint would have the aim's tone.

        An aim has no densities, so print and aim are compared by their tone values in XYZ.
        """
        if self.curve:
            return float(quality.tvi_aim_pct(tone_pct, self.curve))
        bar = self._history.reference
        printed = bar.of().lab, bar.of((ink, tone_pct)).lab, bar.of((ink, 100)).lab
        aim_pct = quality.xyz_tone_value_pct(ink, *self._aim_ramp(ink, tone_pct))
        print_pct = quality.xyz_tone_value_pct(ink, *printed)
        return float(_increase(bar, ink, tone_pct) + aim_pct - print_pct)

    def _aim_ramp(self, ink: str, tone_pct: float) -> Floats:
        """The aims of the paper, this tint and the solid."""
        patches: tuple[dict[str, float], ...] = ({}, {ink: tone_pct}, {ink: 100.0})
        return np.array([self._history.setup.aim_lab_of(each) or (nan,) * 3 for each in patches])

    def _spread(self, measure: Callable[..., Floats | float], *arguments: object) -> Spread:
        run = np.array([measure(bar, *arguments) for bar in self._history.sample], float)
        return Spread(float(measure(self._history.reference, *arguments)), *summary(run))


def patch_name(recipe: Recipe | None) -> str:
    if recipe is None:
        return "other"
    return " + ".join(f"{ink} {tone:g}" for ink, tone in sorted(recipe)) or "paper"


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
