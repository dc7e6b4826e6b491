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
from chromaloop.firmware_bridge.press.scans import bar_figures as figures
from chromaloop.firmware_bridge.press.scans.bar_colours import BarColours, Recipe
from chromaloop.workflows.reports.press.figures import is_within, summary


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
        self.curve = figures.tvi_curve(history.setup)

    def tone_value_increases(self) -> Iterator[Tone]:
        for ink, tone in self._tints(process=True):
            measured = self._spread(figures.tvi_pct, ink, tone)
            aim = figures.tvi_aim_pct(self._history.reference, self._history.setup, ink, tone)
            tolerance = float(quality.tvi_tolerance_pct(tone))
            within = is_within(measured.reference - aim, tolerance)
            yield Tone(ink, tone, measured, aim, tolerance, within)

    def spot_tones(self) -> Iterator[Tone]:
        for ink, tone in self._tints(process=False):
            measured = self._spread(_sctv, ink, tone)
            aim = float(quality.sctv_pct(*figures.aim_ramp(self._history.setup, ink, tone)))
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
        tone = figures.mid_tone_pct(self._tones)
        aims = figures.cmy_tvi_aims_pct(self._history.reference, self._history.setup, tone)
        return self._spread(
            lambda bar: quality.mid_tone_spread(figures.cmy_tvi_errors_pct(bar, tone, aims))
        )

    def greys(self) -> Iterator[Grey]:
        if set("CMY") <= set(self.inks):
            for tones in figures.GREYS_PCT:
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
        return sorted({tone for bar in bars for tone in figures.tint_tones_pct(bar, ink)}) or [50]

    def _tints(self, *, process: bool) -> list[tuple[str, float]]:
        inks = [ink for ink in self.inks if (ink in FILTERS) == process]
        return [(ink, tone) for ink in inks for tone in self._tones(ink)]

    def _spread(self, measure: Callable[..., Floats | float], *arguments: object) -> Spread:
        run = np.array([measure(bar, *arguments) for bar in self._history.sample], float)
        return Spread(float(measure(self._history.reference, *arguments)), *summary(run))


def patch_name(recipe: Recipe | None) -> str:
    if recipe is None:
        return "other"
    return " + ".join(f"{ink} {tone:g}" for ink, tone in sorted(recipe)) or "paper"


def _contrast(bar: BarColours, ink: str, tone_pct: float) -> Floats:
    return quality.print_contrast_pct(*figures.tint_and_solid(bar, ink, tone_pct))


def _sctv(bar: BarColours, ink: str, tone_pct: float) -> Floats:
    return quality.sctv_pct(bar.of().lab, bar.of((ink, tone_pct)).lab, bar.of((ink, 100)).lab)


def _trapping(bar: BarColours, first: str, second: str) -> Floats:
    under, over = (first, 100), (second, 100)
    return quality.trapping_pct(
        figures.density(bar, second, under, over),
        figures.density(bar, second, under),
        figures.density(bar, second, over),
    )


def _grey(bar: BarColours, scale: g7.Scale, tones_pct: tuple[float, ...], part: int) -> Floats:
    """The weighted difference in lightness (part 0) or chromaticness (1)."""
    aim, lab = figures.grey_aim_and_lab(bar, scale, tones_pct)
    return g7.weighted_differences(tones_pct[0], aim, lab)[part]
