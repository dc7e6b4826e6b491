"""A scan's grey balance and mid-tone spread, and their cause. It is shown, and decides nothing."""

from functools import cached_property, partial
from math import nan
from typing import Literal, NamedTuple

import numpy as np

from chromaloop.colorimetry import g7, grey_cast
from chromaloop.colorimetry import print_quality as quality
from chromaloop.colorimetry.readings import Floats, Mask
from chromaloop.config.messages import decimals_beside
from chromaloop.firmware_bridge.press.control.side import Side
from chromaloop.firmware_bridge.press.records import Decision, InkReport, Scanned
from chromaloop.firmware_bridge.press.scans import bar_figures as figures
from chromaloop.firmware_bridge.press.scans.bar_colours import BarColours, read_bar
from chromaloop.firmware_bridge.press.view import GreyPatch, GreyView

_SPREAD_LIMIT_PCT = quality.MID_TONE_SPREAD_LIMIT_PCT
# Of a fault, for something to count as its cause. A press responds more than the model does.
_LEAST_SHARE = 1 / 3
_OFF_MID_TONE_PCT = 2.0


class _Cause(NamedTuple):
    kind: Literal["solids", "curves", "unknown"] | None
    inks: list[str]
    words: list[str]


class _Faults(NamedTuple):
    """Each is None if it is within its limit, or was not measured."""

    cast: Floats | None  # a and b of the worst grey, scaled to the mid grey's
    mid_tone_errors_pct: Floats | None

    def caused_by(self, effects: Floats, is_off: Mask) -> Mask:
        """The inks that are off and add to a fault, if together they account for every fault."""
        shares = []
        if self.cast is not None:
            shares.append(effects[:, :2] @ self.cast / (self.cast @ self.cast))
        if (errors := self.mid_tone_errors_pct) is not None:
            ends = (errors == errors.max()) * 1.0 - (errors == errors.min())
            shares.append(effects[:, 2] * ends / np.ptp(errors))
        by_ink = np.where(is_off, shares, 0)
        return np.asarray((by_ink > 0).any(axis=0) & (by_ink.sum(axis=1) >= _LEAST_SHARE).all())


class GreyScan:
    """Keeps a scan that counted. Its figures are worked out when they are first asked for."""

    def __init__(self, scan: Scanned, decision: Decision, side: Side) -> None:
        self._scan, self._decision, self._setup = scan, decision, side.setup
        self._job_densities = {unit: target.density for unit, target in side.job_targets.items()}
        self.side = side.setup.sides[0]

    def view(self, is_stale: bool) -> GreyView | None:
        """None if the bar has neither a grey nor the three mid-tones."""
        return self._view and self._view.model_copy(update={"is_stale": is_stale})

    @cached_property
    def _view(self) -> GreyView | None:
        if not set("CMY") <= {unit.ink for unit in self._setup.units}:
            return None
        bar = read_bar(self._scan, self._setup)
        tone = figures.mid_tone_pct(partial(figures.tint_tones_pct, bar))
        errors = figures.cmy_tvi_errors_pct(
            bar, tone, figures.cmy_tvi_aims_pct(bar, self._setup, tone)
        )
        spread, greys = float(quality.mid_tone_spread(errors)), _greys(bar)
        if not greys and np.isnan(spread):
            return None
        cast, words = _judge_greys(greys)
        if np.isfinite(spread):
            side = "over" if spread > _SPREAD_LIMIT_PCT else "within"
            limit = f"{side} its limit of {_SPREAD_LIMIT_PCT:g}"
            decimals = decimals_beside(spread, _SPREAD_LIMIT_PCT)
            words.append(f"The mid-tone spread is {spread:.{decimals}f} points, {limit}.")
        faults = _Faults(cast, errors if spread > _SPREAD_LIMIT_PCT else None)
        within = all(fault is None for fault in faults)
        cause = _Cause(None, [], []) if within else self._cause(bar, faults, errors)
        return GreyView(
            scan_number=self._decision.impression,
            patches=list(greys.values()),
            cast=None if cast is None else grey_cast.cast_name(*cast),
            spread_pct=spread if np.isfinite(spread) else None,
            spread_limit_pct=_SPREAD_LIMIT_PCT,
            within=within,
            cause=cause.kind,
            inks=cause.inks,
            findings=words + cause.words,
        )

    def _cause(self, bar: BarColours, faults: _Faults, errors_pct: Floats) -> _Cause:
        told = {ink.unit: ink for ink in self._decision.inks}
        by_ink = {unit.ink: told[unit.index] for unit in reversed(self._setup.units)}
        inks = [by_ink[ink] for ink in "CMY"]
        offsets = np.array([self._offset_density(bar, ink, by_ink[ink]) for ink in "CMY"])
        is_off = np.abs(offsets) > [ink.tolerance for ink in inks]
        effects = grey_cast.effects_of_solids(offsets, self._setup.conditions.density_status)
        if (guilty := faults.caused_by(effects, is_off)).any():
            what = _amounts(guilty, offsets, "{} is {:.2f} D {}", ("lighter", "darker"))
            words = f"The solids are the cause: {what} than the job's own target."
            return _Cause("solids", _names(guilty), [words, "Correct that before any plate curve."])
        is_unsettled = is_off | np.isnan(offsets) | [not ink.in_colour for ink in inks]
        if is_unsettled.any():
            solids = " and ".join(_names(is_unsettled))
            return _unknown(f"First bring {solids} into colour, at the job's own target.")
        if np.isnan(errors_pct).any():
            return _unknown("The solids are on target, but the bar lacks a mid-tone of C, M or Y.")
        effects = grey_cast.effects_of_mid_tones(errors_pct)
        if (guilty := faults.caused_by(effects, np.abs(errors_pct) >= _OFF_MID_TONE_PCT)).any():
            what = _amounts(guilty, errors_pct, "{} is {:.1f} points too {}", ("light", "heavy"))
            words = f"The plate curves are the cause: the solids are on target, but {what}"
            remedy = 'Keys cannot fix this. Make new curves with "chromaloop curves STATION".'
            return _Cause("curves", _names(guilty), [f"{words} in the mid-tone.", remedy])
        return _unknown("Neither solids nor mid-tones explain it. Check the inks and the trapping.")

    def _offset_density(self, bar: BarColours, name: str, ink: InkReport) -> float:
        """The solid less the job's own target, in the zones of the ink's tints and greys.

        A nudge or an OK sheet moves the target, but new plate curves should not make up for that.
        """
        target, own = ink.target_density, self._job_densities.get(ink.unit)
        if ink.held or target is None or own is None:
            return nan
        if ink.nudge or ink.zone_targets:
            target = own + ink.dry_back
        patches = zip(bar.zones, bar.recipes, strict=True)
        tinted = {zone for zone, recipe in patches if dict(recipe or ()).get(name, 100) < 100}
        read = {
            z: each for z, each in enumerate(ink.density) if ink.counted[z] and each is not None
        }
        densities = [read[zone] for zone in tinted & read.keys()] or list(read.values())
        return float(np.mean(densities)) - target if densities else nan


def _greys(bar: BarColours) -> dict[float, GreyPatch]:
    """Those that were measured, by their cyan tone."""
    greys: dict[float, GreyPatch] = {}
    for tones in figures.GREYS_PCT:
        aim, lab = figures.grey_aim_and_lab(bar, "CMY", tones)
        if np.isfinite(wdch := float(g7.weighted_differences(tones[0], aim, lab)[1])):
            _, da, db = (lab - aim).tolist()
            greys[tones[0]] = GreyPatch(patch="/".join(map(str, tones)), da=da, db=db, wdch=wdch)
    return greys


def _judge_greys(greys: dict[float, GreyPatch]) -> tuple[Floats | None, list[str]]:
    """The cast, if there is one, and its words. As in the report, only all three have a mean."""
    if not greys:
        return None, []
    tone, worst = max(greys.items(), key=lambda each: each[1].wdch)
    sizes = f"its weighted dCh is {worst.wdch:.2f} at {worst.patch} (limit {g7.MAX_LIMIT:.1f})"
    is_cast = worst.wdch > g7.MAX_LIMIT
    if len(greys) == len(figures.GREYS_PCT):
        mean = np.mean([grey.wdch for grey in greys.values()])
        sizes += f" and {mean:.2f} on average (limit {g7.MEAN_LIMIT:.1f})"
        is_cast |= bool(mean > g7.MEAN_LIMIT)
    if not is_cast:
        return None, [f"The grey is neutral: {sizes}."]
    # A cast grows with the tone up to the middle, beyond which G7's weight about evens it out.
    cast = np.array([worst.da, worst.db]) * g7.weight(tone) * 50 / min(tone, 50)
    return cast, [f"The grey is too {grey_cast.cast_name(*cast)}: {sizes}."]


def _unknown(advice: str) -> _Cause:
    return _Cause("unknown", [], ["The cause is not yet known.", advice])


def _names(chosen: Mask) -> list[str]:
    return [ink for ink, is_chosen in zip("CMY", chosen, strict=True) if is_chosen]


def _amounts(chosen: Mask, amounts: Floats, form: str, ways: tuple[str, str]) -> str:
    """`form` takes an ink, the size of its amount, and the way for one below or above zero."""
    named = zip(_names(chosen), amounts[chosen].tolist(), strict=True)
    return " and ".join(form.format(ink, abs(amount), ways[amount > 0]) for ink, amount in named)
