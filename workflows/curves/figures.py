"""The measured solids, and what the model of the press predicts before and after the curves."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from chromaloop.colorimetry import g7
from chromaloop.colorimetry.chart import Chart
from chromaloop.colorimetry.curves.methods import RAMP_PCT, GreyScales
from chromaloop.colorimetry.difference import ciede2000
from chromaloop.colorimetry.readings import Floats
from chromaloop.workflows.curves.aims import CurveAims
from chromaloop.workflows.curves.planning import Correction, tone_measure


class Solid(NamedTuple):
    ink: str
    difference: float
    formula: str
    limit: float
    within: bool


class Tones(NamedTuple):
    """One ink's tone value or SCTV, in percent, at each file tone."""

    ink: str
    measure: str
    file_pct: list[float]
    aim: list[float]
    before: list[float]
    after: list[float]


class Figure(NamedTuple):
    name: str
    before: float
    after: float


def solids(chart: Chart, aims: CurveAims) -> Iterator[Solid]:
    """Those that were measured and have an aim."""
    for ink, lab in zip(chart.inks, chart.lab_at(100 * np.eye(len(chart.inks))), strict=True):
        aim_lab, tolerance = aims.solid(ink)
        if aim_lab and np.isfinite(lab).all():
            difference = float(tolerance.difference(aim_lab, lab))
            yield Solid(ink, difference, *tolerance, difference <= tolerance.limit)


def tones(each: Correction) -> Iterator[Tones]:
    measure, name = tone_measure(each.method), "SCTV" if each.method == "sctv" else "tone value"
    before, after = (measure(each.press, at) for at in (RAMP_PCT, each.curves.plate_pct(RAMP_PCT)))
    for at, ink in enumerate(each.press.inks):
        columns = RAMP_PCT[:, 0], each.tone_aims_pct[:, at], before[:, at], after[:, at]
        yield Tones(ink, name, *(column.round(2).tolist() for column in columns))


def figures(each: Correction) -> Iterator[Figure]:
    inks = each.press.inks

    def printed_lab(tones_pct: Floats) -> Floats:
        plates = tones_pct, each.curves.plate_pct(tones_pct)
        return np.array([each.press.lab_at(plate) for plate in plates])

    if aims := each.colour_aims:
        de00 = ciede2000(aims.lab, printed_lab(aims.tones_pct))
        yield Figure(f"dE00 of {''.join(inks)}, mean", *de00.mean(axis=1).tolist())
        yield Figure(f"dE00 of {''.join(inks)}, 95th", *np.percentile(de00, 95, axis=1).tolist())
    if inks[:3] == tuple("CMY"):
        scales = GreyScales(each.press)
        lab, is_cmy = printed_lab(scales.tones_pct), scales.is_cmy
        wdl, wdch = g7.weighted_differences(scales.steps_pct, scales.aim_lab, lab)
        by_name = {"dCh of greys": wdch[:, is_cmy], "dL of greys": wdl[:, is_cmy]}
        for name, errors in (by_name | {"dL of black": wdl[:, ~is_cmy]}).items():
            if errors.size:
                yield Figure(f"G7 weighted {name}, mean", *errors.mean(axis=1).tolist())
                yield Figure(f"G7 weighted {name}, largest", *errors.max(axis=1).tolist())
    for ink in tones(each):
        misses = np.abs(np.subtract([ink.before, ink.after], ink.aim)).max(axis=1)
        if np.isfinite(misses).all():
            yield Figure(f"{ink.ink} {ink.measure}, largest error", *misses.tolist())
