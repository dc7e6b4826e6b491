"""The one verdict on an ink, which the loop, the page, `status`, `grade` and the report share."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from chromaloop.colorimetry.cielab import lab_to_lch
from chromaloop.colorimetry.print_quality import Tolerance, hue_difference
from chromaloop.colorimetry.readings import Floats, Mask
from chromaloop.colorimetry.substrate import substrate_corrected
from chromaloop.config.aims import Lab
from chromaloop.config.setup import UnitSetup
from chromaloop.firmware_bridge.press.control.targets import Target
from chromaloop.firmware_bridge.press.records import Cause, Verdict

_CHECKS: dict[Cause, str] = {
    "ink": "The likely cause is the ink, whose shade or strength is not the aim's.",
    "paper": "The likely cause is the paper, whose colour is not the aim's.",
    "dirt": "It is both darker and duller, so the likely cause is dirt. Wash the unit.",
    "target": "Check the job's density or density window, any nudge, and the dry-back.",
}
WITHIN_TOLERANCE = "Within tolerance"  # opens the finding if only the density is off
_LEAST_CHROMA = 20  # a greyer ink cannot look duller
_NOTICED_DE = 1.0
_MOST_NAMED_ZONES = 4


class Judgement(NamedTuple):
    verdict: Verdict | None  # None: it cannot be told yet
    cause: Cause | None
    finding: str


def worst_zone(
    tolerance: Tolerance, aim_lab: Lab | None, zone_lab: Floats | None, counted: Mask
) -> tuple[int | None, float]:
    """The counted zone that is furthest from the aim, from 0, and its difference or NaN."""
    if aim_lab is None or zone_lab is None:
        return None, math.nan
    differences = tolerance.difference(aim_lab, zone_lab)
    differences = np.where(counted & (differences >= 0), differences, -1)  # some are NaN
    zone = int(differences.argmax())
    return (zone, float(differences[zone])) if differences[zone] >= 0 else (None, math.nan)


def judge(
    spec: UnitSetup,
    target: Target,
    error: Floats,
    on_target: bool,
    locked: Collection[int] = (),
    *,
    is_steered: bool = True,
) -> Judgement:
    """An ink is in colour when it is on its target density and within its tolerance in dE.

    `error` is each zone's density less its target, and NaN where the zone does not count.
    Where no station steers, as in `grade`, the tolerance in dE is enough.
    """
    zone, aim, tolerance, what = None, spec.aim_lab, spec.deviation_tolerance, "its aim"
    if target.ok_lab and target.lab:
        aim, tolerance, what = target.ok_lab, spec.variation_tolerance, "the OK sheet"
        miss = float(tolerance.difference(aim, target.lab))
    else:
        zone, miss = worst_zone(tolerance, aim, target.zone_lab, np.isfinite(error))
    out = np.flatnonzero(np.abs(error) > spec.tolerance_density).tolist()
    zones = _zones_out([each for each in out if each in locked], error, "Locked zone")
    zones += _zones_out([each for each in out if each not in locked], error, "Zone")
    if not is_steered and miss <= tolerance.limit:
        advice = f" Its density is up to {_furthest(out, error)}." if out else ""
        return Judgement("in_colour", None, f"In colour.{advice}")
    if aim is None or not miss > tolerance.limit:
        if on_target:
            return Judgement("in_colour", None, f"In colour.{zones}")
        opening = f"{WITHIN_TOLERANCE} of {what}, but off" if math.isfinite(miss) else "Off"
        return Judgement("out", None, f"{opening} its target density; keys can fix it.{zones}")
    where = "" if zone is None or len(error) == 1 else f" in zone {zone + 1}"
    over = max(round(miss, 1), math.floor(tolerance.limit * 10 + 1) / 10)  # never the limit
    gap = f"{over:.1f} {tolerance.formula} from {what}{where}, limit {tolerance.limit:g}"
    if target.density is None:  # no spectra tell the cause
        return Judgement("out", None, f"Out: {gap}.")
    left = math.nan
    if target.best_lab and not target.ok_lab:
        left = float(tolerance.difference(aim, target.best_lab))
    cause = _cause(spec, target, aim, tolerance, left)
    if on_target and (zone not in out or left > tolerance.limit):
        finding = f"At its best density, but out of tolerance: {gap}. {_CHECKS[cause]}{zones}"
        return Judgement("at_best", cause, finding)
    if left > tolerance.limit:
        finding = f"Out: {gap}. Keys can bring it only to {left:.1f}. {_CHECKS[cause]}{zones}"
        return Judgement("out", cause, finding)
    once = " once they are released" * (zone in locked)
    return Judgement("out", None, f"Out: {gap}. Keys can fix it{once}.{zones}")


def _furthest(zones: list[int], error: Floats) -> str:
    worst = max(error[zones], key=abs)
    return f"{abs(worst):.2f} D {'dark' if worst > 0 else 'light'}"


def _zones_out(zones: list[int], error: Floats, noun: str) -> str:
    if not zones:
        return ""
    by = _furthest(zones, error)
    if len(error) == 1:  # a chart, which has no zones
        return f" It is {by}."
    if len(zones) == 1:
        return f" {noun} {zones[0] + 1} is {by}."
    if len(zones) > _MOST_NAMED_ZONES:
        return f" {len(zones)} {noun.lower()}s are out, up to {by}."
    return f" {noun}s {', '.join(str(zone + 1) for zone in zones)} are out, up to {by}."


def _cause(spec: UnitSetup, target: Target, aim: Lab, tolerance: Tolerance, left: float) -> Cause:
    """Why the ink would still be out of tolerance at its target density."""
    is_shifted = bool(target.nudge or target.dry_back) and not left > tolerance.limit
    if target.ok_lab:
        is_shifted = bool(target.nudge)
    elif spec.density is not None or target.at_window:
        is_shifted = True
    if is_shifted:
        return "target"
    lab = np.array((None if target.ok_lab else target.best_lab) or target.lab)
    if target.papers and not target.ok_lab:
        on_paper = substrate_corrected(aim, *target.papers, (0, 0, 0))
        is_large = tolerance.difference(aim, on_paper) > tolerance.difference(aim, lab) / 2
        if is_large and (on_paper - aim) @ (lab - aim) > 0:
            return "paper"
    wanted, found = lab_to_lch(np.array([aim, lab]))
    darker, duller = (wanted - found)[:2]
    # More ink is darker but stronger, so no density makes an ink both darker and duller.
    is_dirty = min(darker, duller) > _NOTICED_DE and wanted[1] > _LEAST_CHROMA
    return "dirt" if is_dirty and math.hypot(darker, duller) > hue_difference(aim, lab) else "ink"
