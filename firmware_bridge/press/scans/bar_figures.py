"""One bar's tone values and greys, for the report and the live view alike. NaN is not measured."""

from collections.abc import Callable, Collection
from math import nan

import numpy as np

from chromaloop.colorimetry import g7
from chromaloop.colorimetry import print_quality as quality
from chromaloop.colorimetry.readings import Floats
from chromaloop.config.setup import PressSetup
from chromaloop.firmware_bridge.press.scans.bar_colours import BarColours

GREYS_PCT = ((25, 19, 19), (50, 40, 40), (75, 66, 66))
# The other aims were not made on one of the 2013 curves.
_TVI_CURVE_OF_AIM = {"FOGRA51": "A", "FOGRA52": "C"}


def tvi_curve(setup: PressSetup) -> str | None:
    return _TVI_CURVE_OF_AIM.get(setup.aim_name or "")


def tint_tones_pct(bar: BarColours, ink: str) -> set[float]:
    tints = (min(recipe) for recipe in bar.means if len(recipe) == 1)
    return {tone for own, tone in tints if own == ink and tone < 100}


def mid_tone_pct(tones_of: Callable[[str], Collection[float]]) -> float:
    """The mid-tone that C, M and Y all have."""
    return next((tone for tone in (50, 40) if all(tone in tones_of(ink) for ink in "CMY")), 50)


def density(bar: BarColours, through: str, *tones_pct: tuple[str, float]) -> float:
    """Through the filter of one ink."""
    solids = bar.solids.get(through)
    return bar.of(*tones_pct).density[solids.filter] if solids else nan


def tint_and_solid(bar: BarColours, ink: str, tone_pct: float) -> tuple[float, float]:
    return density(bar, ink, (ink, tone_pct)), density(bar, ink, (ink, 100))


def tvi_pct(bar: BarColours, ink: str, tone_pct: float) -> Floats:
    return quality.tone_value_pct(*tint_and_solid(bar, ink, tone_pct)) - tone_pct


def aim_ramp(setup: PressSetup, ink: str, tone_pct: float) -> Floats:
    """The aims of the paper, this tint and the solid."""
    patches: tuple[dict[str, float], ...] = ({}, {ink: tone_pct}, {ink: 100.0})
    return np.array([setup.aim_lab_of(each) or (nan,) * 3 for each in patches])


def tvi_aim_pct(bar: BarColours, setup: PressSetup, ink: str, tone_pct: float) -> float:
    """The curve's or, with none, the increase at which the tint would have the aim's tone.

    An aim has no densities, so print and aim are compared by their tone values in XYZ.
    """
    if curve := tvi_curve(setup):
        return float(quality.tvi_aim_pct(tone_pct, curve))
    printed = bar.of().lab, bar.of((ink, tone_pct)).lab, bar.of((ink, 100)).lab
    aim_pct = quality.xyz_tone_value_pct(ink, *aim_ramp(setup, ink, tone_pct))
    print_pct = quality.xyz_tone_value_pct(ink, *printed)
    return float(tvi_pct(bar, ink, tone_pct) + aim_pct - print_pct)


def cmy_tvi_aims_pct(bar: BarColours, setup: PressSetup, tone_pct: float) -> Floats | None:
    """None unless all three have one."""
    aims = np.array([tvi_aim_pct(bar, setup, ink, tone_pct) for ink in "CMY"])
    return aims if np.isfinite(aims).all() else None


def cmy_tvi_errors_pct(bar: BarColours, tone_pct: float, aims_pct: Floats | None) -> Floats:
    """Each ink counts from its own aim. With none, C, M and Y are taken to share one."""
    increases = np.array([tvi_pct(bar, ink, tone_pct) for ink in "CMY"])
    return increases - (np.median(increases) if aims_pct is None else aims_pct)


def grey_aim_and_lab(
    bar: BarColours, scale: g7.Scale, tones_pct: tuple[float, ...]
) -> tuple[Floats, Floats]:
    paper, tone = bar.of().lab, tones_pct[0]
    solid = bar.of(*((ink, 100) for ink in scale)).lab
    if tone <= 50:  # the solid's cast plays no part here, so the bar may lack it
        solid = np.array([solid[0], 0, 0])
    lab = bar.of(*zip(scale, tones_pct, strict=True)).lab
    return g7.grey_aim_lab(tone, paper, solid, scale), lab
