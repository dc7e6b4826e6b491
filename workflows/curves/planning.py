"""Chooses a method for a chart and its aims, finds the curves, and predicts what they change."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Literal

import numpy as np

from chromaloop.colorimetry import g7
from chromaloop.colorimetry.chart import Chart, Printing
from chromaloop.colorimetry.curves import methods
from chromaloop.colorimetry.curves.methods import RAMP_PCT
from chromaloop.colorimetry.curves.print_model import FittedPrint, PrintModel, fit_print
from chromaloop.colorimetry.curves.shape import Curves
from chromaloop.colorimetry.difference import de76
from chromaloop.colorimetry.print_quality import tvi_aim_pct
from chromaloop.colorimetry.readings import Floats, Mask
from chromaloop.config.aims import Lab, as_lab
from chromaloop.config.errors import InputError
from chromaloop.config.inks import INK_NAMES
from chromaloop.config.messages import phrase
from chromaloop.workflows.curves.aims import CurveAims

Method = Literal["tvi", "g7", "sctv", "optimal"]

_MANY_MIXED_TINTS = 100
_OFF_GREY_PCT = 8
_FAINTEST_SOLID_DE76, _MOST_REVERSAL_PCT = 5, 5
_TVI_CURVES_OF_CMY_AND_K = {
    "FOGRA51": ("A", "A"),
    "FOGRA52": ("C", "C"),
    "FOGRA39": ("FOGRA39 CMY", "FOGRA39 K"),
}


@dataclass(frozen=True, eq=False)
class Correction:
    """The curves of all process inks, or of one spot ink."""

    method: Method
    reason: str
    curves: Curves
    press: PrintModel
    misread_pct: Floats  # the tones of the patches that were left out
    tone_aims_pct: Floats  # tone values or, for sctv, SCTVs at `RAMP_PCT`; NaN without an aim
    colour_aims: Chart | None


def corrections(
    chart: Chart, aims: CurveAims, method: Method | None = None, correct_for_paper: bool = True
) -> list[Correction]:
    """Leaves out the process inks together, or a spot ink, if the chart has only their solids."""
    process = [ink for ink in chart.inks if ink in INK_NAMES]
    groups = [process, *([ink] for ink in chart.inks if ink not in process)]
    charts = [chart.of(inks) for inks in groups if inks]
    tinted = [each for each in charts if (each.tones_pct % 100).any()]
    if not tinted:
        raise InputError("The chart has no tints. Add 25, 50 and 75 % of each ink to it.")
    return [_Inks(each, aims).correction(method, correct_for_paper) for each in tinted]


def patch_name(inks: Sequence[str], tones_pct: Floats) -> str:
    named = (f"{ink} {pct:g}" for ink, pct in zip(inks, tones_pct, strict=True) if pct)
    return " + ".join(named) or "paper"


@dataclass(frozen=True, eq=False)
class _Inks:
    """Inks that are modelled together."""

    chart: Chart
    aims: CurveAims

    @cached_property
    def aim_patches(self) -> Chart | None:
        return self.aims.patches(self.chart.inks)

    @cached_property
    def aim_model(self) -> PrintModel | None:
        return _fitted(self.aim_patches, self.aims.name).model if self.aim_patches else None

    def correction(self, asked: Method | None, correct_for_paper: bool) -> Correction:
        chart, (method, reason) = self.chart, self._method(asked)
        self._check_aim(method)
        _check_patches(chart, method)
        press, misread = _fitted(chart, "The chart", self._like(method))
        if misread.any():
            kept = Chart(chart.inks, chart.tones_pct[~misread], chart.lab[~misread])
            names = ", ".join(patch_name(chart.inks, each) for each in chart.tones_pct[misread])
            _check_patches(kept, method, f" These look misread, so measure them again: {names}.")
        paper_lab = press.lab_at(np.zeros((1, len(chart.inks))))[0]
        aim = self._on_paper(as_lab(paper_lab) if correct_for_paper else self.aims.paper)
        measure = tone_measure(method)
        tone_aims = np.column_stack([self._tone_aim(i, measure, paper_lab) for i in chart.inks])
        colours = None
        if aim and self.aim_patches:
            tones = self.aim_patches.tones_pct
            colours = Chart(chart.inks, tones, aim.lab_at(tones))
        if method == "g7":
            curves = methods.by_greys(press)
        elif method == "optimal" and aim and colours:
            curves = methods.by_colour(press, aim, colours.tones_pct)
        else:
            curves = methods.by_tone(press, measure, tone_aims)
        left_out = chart.tones_pct[misread]
        return Correction(method, reason, curves, press, left_out, tone_aims, colours)

    def _method(self, asked: Method | None) -> tuple[Method, str]:
        chart, name = self.chart, self.aims.name
        if chart.inks[0] not in INK_NAMES:
            has_tints = self.aim_patches or self.aims.standard(chart.inks[0])
            aim = "its standard's tints" if has_tints else "the file's tones"
            return "sctv", f"it is a spot ink. It aims at {aim}"
        if asked:
            is_linear = asked == "sctv" and not self.aim_patches
            return asked, "you asked for it" + ". It aims at the file's tones" * is_linear
        is_on_aim = not any(map(self.aims.standard, chart.inks))
        if is_on_aim and self.aim_patches and all(map(_is_rich, (chart, self.aim_patches))):
            return "optimal", "the chart has many mixed tints, and the aim gives their colours"
        if is_on_aim and _greys(chart).any():
            if name.startswith("CRPC"):
                return "g7", f"{name} is based on G7, and the chart has greys"
            if not self._has_tone_aims():
                return "g7", "no aim gives tone values, and the chart has greys"
        if _is_rich(chart):
            return "tvi", "the aim gives tone values, but few or no colours of mixed tints"
        return "tvi", "the aim gives tone values, and the chart has few mixed tints"

    def _has_tone_aims(self) -> bool:
        return bool(
            self.aim_patches
            or self.aims.name in _TVI_CURVES_OF_CMY_AND_K
            or all(map(self.aims.standard, self.chart.inks))
        )

    def _check_aim(self, method: Method) -> None:
        if method == "optimal" and not self.aim_patches:
            need, other = "colours of tints, which optimal needs", phrase("{method:tvi}.")
        elif method == "tvi" and not self._has_tone_aims():
            need, other = "tone values", phrase("{method:g7} on a chart with greys.")
        else:
            return
        lack = f"{self.aims.name} gives no" if self.aims.name else "No aim gives the"
        remedy = phrase("Give a characterisation file or a profile with {aim}, or use ")
        raise InputError(f"{lack} {need}. " + remedy + other)

    def _like(self, method: Method) -> PrintModel | None:
        """G7 aims at the print's own paper and solids, and does better without another print."""
        ends = 100 * np.eye(len(self.chart.inks) + 1)[:, 1:]
        lacks = ends[np.isnan(self.chart.lab_at(ends)).any(axis=1)]
        if len(lacks) and not self.aim_patches:
            names = ", ".join(patch_name(self.chart.inks, each) for each in lacks)
            raise InputError(
                f"The chart lacks these patches: {names}. "
                + phrase("Measure them too, or give a characterisation file with {aim}.")
            )
        return self.aim_model if len(lacks) or method != "g7" else None

    def _on_paper(self, paper: Lab | None) -> Printing | None:
        if not (paper and self.aims.aim and self.aim_model):
            return self.aim_model
        return replace(self.aims.aim, printing=self.aim_model).on_paper(paper).printing

    def _tone_aim(self, ink: str, measure: methods.ToneMeasure, paper_lab: Floats) -> Floats:
        """Both measures are relative to the aim's own paper, so they need no correction."""
        if ramp := self.aims.standard(ink):
            tones, lab = ramp.tones_pct, ramp.lab
            if tones.all():
                tones, lab = np.vstack([[0], tones]), np.vstack([paper_lab, lab])
            standard = _fitted(Chart((ink,), tones, lab), "The ink's standard").model
            return measure(standard, RAMP_PCT)[:, 0]
        if self.aim_model:
            return measure(self.aim_model, RAMP_PCT)[:, self.chart.inks.index(ink)]
        steps = RAMP_PCT[:, 0]
        if measure is methods.sctvs_pct:
            return steps
        curves = _TVI_CURVES_OF_CMY_AND_K.get(self.aims.name)
        return steps + (tvi_aim_pct(steps, curves[ink == "K"]) if curves else np.nan)


def tone_measure(method: Method) -> methods.ToneMeasure:
    return methods.sctvs_pct if method == "sctv" else methods.tone_values_pct


def _fitted(chart: Chart, name: str, like: PrintModel | None = None) -> FittedPrint:
    """Refuses a print whose ramps do not run from paper to solid, as when rows have slipped."""
    fitted, count = fit_print(chart, like), len(chart.inks)
    measure = methods.tone_values_pct if chart.inks[0] in INK_NAMES else methods.sctvs_pct
    ramps = np.vstack([np.zeros(count), measure(fitted.model, RAMP_PCT), np.full(count, 100)])
    ends = fitted.model.lab_at(100 * np.eye(count + 1)[:, 1:])
    is_sound = (np.maximum.accumulate(ramps) - ramps).max(axis=0) <= _MOST_REVERSAL_PCT
    is_sound &= de76(ends[0], ends[1:]) >= _FAINTEST_SOLID_DE76
    if not is_sound.all():
        raise InputError(
            f"{name} does not show {', '.join(compress(chart.inks, ~is_sound))} growing from paper "
            "to solid. Check that its readings are in the order of its patches, or measure again."
        )
    return fitted


def _check_patches(chart: Chart, method: Method, remedy: str = "") -> None:
    for lack, usual_remedy in _lacks(chart, method):
        raise InputError(f"The chart has no {lack}, which {method} needs.{remedy or usual_remedy}")


def _lacks(chart: Chart, method: Method) -> Iterator[tuple[str, str]]:
    if method == "g7" and not _greys(chart).any():
        yield "greys of C, M and Y", " Add 25/19/19, 50/40/40 and 75/66/66 to it."
    for ink in chart.without_tints():
        is_in_mixtures = _is_rich(chart) and (chart.tones_pct[:, chart.inks.index(ink)] % 100).any()
        if not is_in_mixtures and (method != "g7" or ink == "K"):
            yield f"tints of {ink}", " Add 25, 50 and 75 % of each ink to it."


def _greys(chart: Chart) -> Mask:
    if chart.inks[:3] != tuple("CMY"):
        return np.zeros(len(chart.lab), dtype=bool)
    cyan, others, black = np.split(chart.tones_pct, [1, 3], axis=1)
    is_near = (np.abs(others - g7.grey_partner_pct(cyan)) <= _OFF_GREY_PCT) & (others > 0)
    return np.asarray((is_near & (cyan >= 10) & (cyan <= 90)).all(axis=1) & ~black.any(axis=1))


def _is_rich(chart: Chart) -> bool:
    """Whether it has many mixed tints besides greys."""
    is_mixed = (np.count_nonzero(chart.tones_pct, axis=1) > 1) & (chart.tones_pct % 100).any(axis=1)
    return bool((is_mixed & ~_greys(chart)).sum() >= _MANY_MIXED_TINTS)
