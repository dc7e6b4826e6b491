"""What a sheet says of a unit: to the operator, and to the station's own learning."""

from typing import Any

import numpy as np

from chromaloop.colorimetry.readings import Floats, Mask
from chromaloop.config.setup import PressSetup, UnitSetup
from chromaloop.firmware_bridge.press.control.targets import Target
from chromaloop.firmware_bridge.press.control.tolerance import Judgement, judge
from chromaloop.firmware_bridge.press.control.unit import Unit, name_zones
from chromaloop.firmware_bridge.press.inking.unit_law import Settled
from chromaloop.firmware_bridge.press.records import InkReport, OperatingPoint, as_listed
from chromaloop.firmware_bridge.press.scans.sheet import counted_zones

_BAD_ZONE_SHARE = 0.1
_SETTLED_SCANS, _SETTLED_SHEETS = 4, 250  # until the estimate has settled
_SURPRISING_SPREAD = 0.045


def report(unit: Unit, target: Target) -> InkReport:
    notes = [*([target.hold] if target.hold else []), *target.notes]
    spec, tolerance, steady = unit.spec, unit.spec.tolerance_density, unit.filtered(target)
    unfit = target.unread
    if unit.odd_zones:
        unfit = f"{unit.name_keys(unit.odd_zones)}: the reading is odd. Scan another sheet."
    if target.density is None or target.hold:
        judgement, _ = _judge_as_read(spec, target, unit.counted)
        # Held keys fix nothing, so only a verdict with another cause stands.
        judged = judgement._asdict() if judgement.cause else {}
        return _report(spec, target, unit.counted, **judged, notes=notes, unfit=unfit)
    error = np.where(unit.counted, steady - target.by_zone, np.nan)
    # The operator answers for locked zones, unless nothing else is left to judge.
    ours = np.where(unit.locked, np.nan, error)
    on_target = _is_on_target(error if np.isnan(ours).all() else ours, tolerance)
    unconfirmed: list[int] = []
    if unit.zone_log.is_in_use:
        error = np.where(np.isnan(error), unit.error_since_read(target.by_zone), error)
        on_target, unconfirmed = _judge_few_zones(unit, error)
        notes += _few_zones_note(unit, unconfirmed)
    judgement = judge(spec, target, error, on_target or bool(unconfirmed), unit.binding_locks)
    if unconfirmed and judgement.verdict == "in_colour":
        judgement = Judgement(None, None, "In colour where it was measured.")
    elif unconfirmed:  # no further reading could put it in colour
        unconfirmed = []
    travel, limits = unit.keys_pct - unit.adopted_pct, unit.limits
    top = (unit.keys_pct >= limits.max_key_pct) | (travel > limits.max_travel_pct - 0.5)
    bottom = (unit.keys_pct <= limits.min_key_pct) | (travel < 0.5 - limits.max_travel_pct)
    limited = (top & (error < -tolerance)) | (bottom & (error > tolerance))
    zone_notes: dict[int, str] = {}
    for zones, note in (
        (unit.suspect, "an odd reading waits for the next scan"),
        (unit.watch.unresponsive, "the colour does not follow the key; check the duct"),
        (limited, "the key is at its limit"),
    ):
        if named := zones.nonzero()[0].tolist():
            notes.append(f"{name_zones(named)}: {note}.")
            zone_notes |= dict.fromkeys(named, f"{note.capitalize()}.")
    return _report(
        spec,
        target,
        unit.counted,
        **judgement._asdict(),
        steady_density=as_listed(steady),
        on_target=on_target,
        unconfirmed=unconfirmed,
        locked_out=on_target and not _is_on_target(error, tolerance),
        notes=notes,
        zone_notes=zone_notes,
        unfit=unfit,
    )


def judge_sheet(setup: PressSetup, targets: dict[int, Target]) -> list[InkReport]:
    """The verdicts on a sheet that no station has seen."""
    inks = []
    for spec in setup.units:
        target, counted = targets[spec.index], counted_zones(spec, setup)
        judgement, on_target = _judge_as_read(spec, target, counted, is_steered=False)
        inks.append(_report(spec, target, counted, **judgement._asdict(), on_target=on_target))
    return inks


def _judge_as_read(
    spec: UnitSetup, target: Target, counted: Mask, *, is_steered: bool = True
) -> tuple[Judgement, bool]:
    """Judges by this scan alone, and tells whether the ink is on target."""
    if target.unread or (target.density is None and target.lab is None):
        return Judgement(None, None, target.hold or ""), False
    error = np.where(counted & np.isfinite(target.measured), 0.0, np.nan)
    on_target = True  # with no target density, the colour alone decides
    if target.density is not None:
        error += target.measured - target.by_zone
        on_target = _is_on_target(error, spec.tolerance_density)
    return judge(spec, target, error, on_target, is_steered=is_steered), on_target


def _report(spec: UnitSetup, target: Target, counted: Mask, **judged: Any) -> InkReport:
    return InkReport(
        unit=spec.index,
        ink=spec.name,
        density=as_listed(target.measured),
        counted=counted.tolist(),
        tolerance=spec.tolerance_density,
        lab=target.lab,
        target_density=target.density,
        zone_targets=None if target.zone_density is None else target.by_zone.round(4).tolist(),
        nudge=target.nudge,
        dry_back=target.dry_back,
        error_bound=target.error_bound,
        de_now=target.de_now,
        de_left=target.de_left,
        model=target.model,
        in_colour=judged.get("verdict") == "in_colour",
        held=bool(target.hold),
        **judged,
    )


def _judge_few_zones(unit: Unit, error: Floats) -> tuple[bool, list[int]]:
    """Judges each zone of the bar by its latest reading, and lists any that the verdict awaits."""
    ours, tolerance = unit.on_bar & ~unit.locked, unit.spec.tolerance_density
    ours = ours if ours.any() else unit.on_bar
    is_fresh = ours & (unit.zone_log.age == 0)
    # When the whole unit drifts, a few fresh readings must not be outvoted by many old ones.
    if is_fresh.any() and np.median(np.abs(error[is_fresh])) > tolerance:
        return False, []
    if np.isfinite(error[ours]).all() and _is_on_target(error[ours], tolerance):
        return True, []
    awaited = ours & ~(np.abs(error) <= tolerance)
    return False, [] if (awaited & is_fresh).any() else np.flatnonzero(awaited).tolist()


def _few_zones_note(unit: Unit, unconfirmed: list[int]) -> list[str]:
    fresh, zones = (unit.on_bar & (unit.zone_log.age == 0)).sum(), unit.on_bar.sum()
    if unconfirmed:
        left = f"{len(unconfirmed)} of the bar's {zones}"
        return [f"The measured zones are in colour, but {left} have yet to be seen so."]
    return [f"{fresh} of the bar's {zones} zones were measured on this sheet."] * int(fresh < zones)


def _is_on_target(error: Floats, tolerance: float) -> bool:
    out = np.abs(error[np.isfinite(error)]) > tolerance
    return bool(out.size and np.count_nonzero(out) <= _BAD_ZONE_SHARE * out.size)


def operating_point(unit: Unit, sheet: int, target: Target) -> OperatingPoint | None:
    """Where a sound unit near the job's own target comes to rest, without its locked zones."""
    estimator, setting = unit.estimator, unit.history.now
    if target.hold or target.density is None or unit.coverage is None or unit.first_scan is None:
        return None
    assert estimator
    if estimator.scans < _SETTLED_SCANS or sheet - unit.first_scan < _SETTLED_SHEETS:
        return None
    left_out = np.convolve(unit.locked, [1, 1, 1])[1:-1] > 0  # their ink spills
    sound = np.isfinite(target.measured) & ~(left_out | unit.suspect | unit.off_sheet)
    error = np.abs(target.measured - target.density)[sound & unit.counted]
    if (
        unit.watch.unresponsive.any()
        or len(error) < 2
        or np.median(error) > 2 * unit.spec.tolerance_density
    ):
        return None
    train = estimator.train
    keys_pct = train.lift_pct(setting) + train.key_zero_pct
    steady, surprised = train.steady_film(setting), False
    if (prior := unit.prior) and prior.source == "learnt":
        film = np.where(sound, np.maximum(steady, 0.1), np.nan)
        settled = Settled(unit.coverage, keys_pct, setting.pace, film)
        miss = settled.misses(prior.law, np.array(prior.log_demand))[sound & unit.counted]
        surprised = bool(miss.std() > max(_SURPRISING_SPREAD, 2.5 * prior.law.error))
    return OperatingPoint(
        keys_pct=keys_pct.round(2).tolist(),
        sweep_pct=unit.sweep_pct,
        steady_density=as_listed(np.where(sound, estimator.density_of(steady), np.nan)),
        target_density=round(target.density - unit.bare, 4),
        bare_density=round(unit.bare, 4),
        evidence=estimator.evidence(),
        surprised=surprised,
    )
