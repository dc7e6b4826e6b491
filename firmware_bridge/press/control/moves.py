"""Chooses one unit's move: a correction, a preset, or the answer to a new speed."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.station import Limits
from chromaloop.firmware_bridge.press.control.guard import KeyWindow
from chromaloop.firmware_bridge.press.control.unit import Unit
from chromaloop.firmware_bridge.press.inking.estimator import Estimator
from chromaloop.firmware_bridge.press.inking.ink_train import USUAL_SWEEP_PCT, Constant
from chromaloop.firmware_bridge.press.inking.key_history import moved_to
from chromaloop.firmware_bridge.press.inking.overdrive import SteadyKeys
from chromaloop.firmware_bridge.press.inking.planner import SHORTEST_SPAN_SHEETS, Goal, Planner
from chromaloop.firmware_bridge.press.inking.preset import WIDEST_SHARE, steady_preset
from chromaloop.firmware_bridge.press.inking.trim import trim
from chromaloop.firmware_bridge.press.inking.unit_prior import Start

_MOST_SWEEP_RATIO = 1.2  # in one correction, in case the sweep is not as proportional as it seems
_LEAST_SWEEP_RATIO = 1.03
_NARROW_SHARE = 0.2  # keys that all stay below this share of their range are too coarse
_OVERDRIVE_STEPS = 2  # the farthest that a learnt preset goes past its keys
_AMOUNT_SCANS, _LEAST_AMOUNT_ERROR = 3, 0.06
_MAKE_READY_SHEETS = 900  # until then small errors are left to the keys, which may be overdriven
_WIDE_SHARE = 0.85  # keys above this share should close, rather than the sweep
_KNOWN_SPEED_SIGMA = 0.06
_LEAST_SPEED_EFFECT = 0.01


class Steps(NamedTuple):
    """The finest changes of a set-point."""

    key_pct: float
    sweep_pct: float


class Move(NamedTuple):
    keys_pct: Floats
    sweep_pct: float | None
    steady: SteadyKeys | None = None  # of a preset


def correction(
    unit: Unit, goal: Goal, now: int, interval: int, steps: Steps, *, sweep: bool
) -> Move:
    """Keys that the goal does not lock may move; the sweep too, if `sweep` and they need it."""
    if unit.first_scan is not None and now - unit.first_scan > _MAKE_READY_SHEETS:
        goal = replace(goal, is_running=True)
    sweep_pct = _sweep_for_range(unit, goal, steps, unit.limits) if sweep else unit.sweep_pct
    if sweep and sweep_pct == unit.sweep_pct:
        sweep_pct = _sweep_for_amount(unit, goal, interval, steps)
    if sweep_pct != unit.sweep_pct:
        goal = replace(goal, resting=False)
    elif sweep and (trimmed_pct := _trimmed_sweep(unit, goal, now, interval, steps)):
        sweep_pct, goal = trimmed_pct, replace(goal, is_trimmed=True)
    window, planner = allowed_keys(unit, goal, sweep_pct), unit.planner(goal, sweep_pct)
    keys_pct = planner.next_keys(window.only(~unit.suspect), now, interval, steps.key_pct)
    if unit.misread_again.any():  # no scan may ever come to take their overdrive back
        eased_pct = unit.overdrive.eased_pct(unit.keys_pct, unit.fixed)
        keys_pct = window.nearest(np.where(unit.misread_again, eased_pct, keys_pct), steps.key_pct)
    return Move(keys_pct, sweep_pct)


def allowed_keys(unit: Unit, goal: Goal, sweep_pct: float | None) -> KeyWindow:
    """What the guard allows of a correction, and the colour's answers so far, at this sweep."""
    ratio, (lowest, highest) = unit.sweep_ratio(sweep_pct), unit.watch.budget_pct
    window = unit.window(heed_locks=bool(goal.locked.any()))
    return window.narrowed(lowest / ratio, highest / ratio)


def _sweep_for_amount(unit: Unit, goal: Goal, interval: int, steps: Steps) -> float | None:
    """Early in a job, one sweep mends a wrong amount of ink that every key would travel for."""
    estimator, sweep_pct = unit.estimator, unit.sweep_pct
    if not (estimator and sweep_pct and _may_set_level(unit, goal)):
        return sweep_pct
    if estimator.scans > _AMOUNT_SCANS or interval < SHORTEST_SPAN_SHEETS:
        return sweep_pct
    ratio = float(np.median(_lack(unit, estimator, goal)[goal.counted]))
    would_widen = ratio < 1 and unit.keys_pct.max() > _WIDE_SHARE * unit.limits.max_key_pct
    if abs(math.log(ratio)) < _LEAST_AMOUNT_ERROR or would_widen:
        return sweep_pct
    ratio = min(max(ratio, 1 / _MOST_SWEEP_RATIO), _MOST_SWEEP_RATIO)
    return toward_sweep(unit, sweep_pct * ratio, steps)


def _lack(unit: Unit, estimator: Estimator, goal: Goal) -> Floats:
    """The wanted film over the one at which the keys come to rest."""
    steady = estimator.train.steady_film(unit.history.now)
    return estimator.film_for(goal.density) / np.maximum(steady, 0.1)


def _may_set_level(unit: Unit, goal: Goal) -> bool:
    is_allowed = goal.can_ease and unit.limits.move_sweep and not _must_keep_sweep(unit)
    return is_allowed and bool(goal.counted.any())


def _trimmed_sweep(unit: Unit, goal: Goal, now: int, interval: int, steps: Steps) -> float | None:
    """The sweep that holds the unit's level in the run, or None if that is left to the keys."""
    estimator, sweep_pct = unit.estimator, unit.sweep_pct
    if not (estimator and sweep_pct and goal.is_running and _may_set_level(unit, goal)):
        return None
    planner = Planner(estimator, unit.history.now, goal)
    if (change := trim(planner, goal, now, interval, steps.sweep_pct / sweep_pct)) is None:
        return None
    wanted_pct = sweep_pct * math.exp(change)
    if abs(wanted_pct - sweep_pct) < steps.sweep_pct / 2:
        return sweep_pct
    allowed_pct = toward_sweep(unit, wanted_pct, steps)
    return allowed_pct if allowed_pct and abs(allowed_pct - wanted_pct) < steps.sweep_pct else None


def _must_keep_sweep(unit: Unit) -> bool:
    """The sweep moves every zone, so none may be locked or in doubt."""
    return any(
        each.locks or each.keys_assumed or each.suspect.any() or each.watch.unresponsive.any()
        for each in filter(None, (unit, unit.partner))
    )


def _sweep_for_range(unit: Unit, goal: Goal, steps: Steps, limits: Limits) -> float | None:
    """Another sweep, if the keys could not hold the colour at this one."""
    estimator, setting, sweep_pct = unit.estimator, unit.history.now, unit.sweep_pct
    if not (estimator and sweep_pct) or _must_keep_sweep(unit):
        return sweep_pct
    train, counted = estimator.train, goal.counted
    lift = np.maximum(train.lift_pct(setting), 0)
    lack = _lack(unit, estimator, goal)
    needed = (setting.keys_pct + lift * (lack - 1))[counted]
    span = limits.max_key_pct - limits.min_key_pct
    ratio = needed.max() / (limits.min_key_pct + WIDEST_SHARE * span)
    is_off = (np.abs(estimator.density - goal.density)[counted] > goal.tolerance).any()
    if needed.max() > limits.max_key_pct:
        widest = setting.keys_pct * unit.sweep_ratio(sweep_pct * _MOST_SWEEP_RATIO)
        if (widest > unit.watch.budget_pct[1]).any():
            return sweep_pct
    elif not (is_off and needed.max() < limits.min_key_pct + _NARROW_SHARE * span):
        return sweep_pct
    # The keys must be able to make up for it in the same correction.
    most = min(_MOST_SWEEP_RATIO, 1 + limits.max_step_pct / max(lift.max(), 1))
    if most < _LEAST_SWEEP_RATIO:
        return sweep_pct
    return toward_sweep(unit, sweep_pct * min(max(ratio, 1 / most), most), steps)


def toward_sweep(unit: Unit, wanted_pct: float | None, steps: Steps) -> float | None:
    if wanted_pct is None or not (window := unit.sweep_window()):
        return unit.sweep_pct
    return float(window.nearest(np.array([wanted_pct]), steps.sweep_pct)[0])


def sweep_for_speed(unit: Unit, speed_ratio: float, steps: Steps) -> float | None:
    """The sweep that keeps the ink as it was, once the speed's effect has been measured."""
    if not (unit.estimator and unit.sweep_pct):
        return unit.sweep_pct
    power, sigma = unit.estimator.known(Constant.SPEED_POWER)
    effect = power * math.log(speed_ratio)
    if sigma > _KNOWN_SPEED_SIGMA or abs(effect) < _LEAST_SPEED_EFFECT:
        return unit.sweep_pct
    ratio = math.exp(-effect / unit.estimator.known(Constant.SWEEP_POWER)[0])
    return toward_sweep(unit, unit.sweep_pct * ratio, steps)


def preset(unit: Unit, start: Start, limits: Limits, *, sweep: bool) -> Move:
    """The keys and sweep at which the form comes to rest in colour."""
    assert unit.coverage is not None
    before = unit.history.now
    sweep = sweep and limits.move_sweep and bool(unit.sweep_pct) and not unit.locks
    found_pct = before.keys_pct * (not unit.keys_assumed)
    if (settled := start.prior.settled) and (
        (sweep and settled.sweep_pct) or settled.sweep_pct in (None, unit.sweep_pct)
    ):
        keys = np.clip(settled.keys_pct, limits.min_key_pct, limits.max_key_pct)
        keys = np.where(unit.fixed, found_pct, keys)
        sweep_pct = settled.sweep_pct or unit.sweep_pct
        is_allowed = not sweep or limits.min_sweep_pct <= (sweep_pct or 0) <= limits.max_sweep_pct
        if is_allowed and np.abs(np.diff(keys)).max(initial=0) <= limits.max_neighbour_pct:
            return Move(keys, sweep_pct)
    keys, pace = steady_preset(
        start.prior,
        unit.coverage,
        unit.counted,
        ~unit.fixed,
        found_pct,
        before.pace,
        limits,
        move_sweep=sweep,
    )
    return Move(keys, USUAL_SWEEP_PCT * math.exp(pace[0]) if sweep else unit.sweep_pct)


def overdriven(
    unit: Unit,
    start: Start,
    move: Move,
    now: int,
    interval: int,
    steps: Steps,
    *,
    can_ease: bool,
    known: Estimator | None = None,
) -> tuple[Move, Estimator]:
    """Fits a preset to the backlash, and overdrives it for the film that is on the rollers."""
    before, fixed, limits = unit.history.now, unit.fixed, unit.limits
    keys, pace = move.keys_pct, unit.pace_at(move.sweep_pct)
    slack = moved_to(before, keys, pace).slack
    backlash = start.prior.law.guess(Constant.BACKLASH_PCT)[0] / 2 * slack * ~fixed
    keys = np.where(fixed, keys, (keys + backlash).clip(limits.min_key_pct, limits.max_key_pct))
    working = moved_to(before, keys, pace)
    estimator = known or unit.expect(start, working, now)
    goal = preset_goal(unit, estimator, start.prior.film)
    if can_ease and start.prior.source == "learnt":
        limits = limits.model_copy(update={"max_step_pct": _OVERDRIVE_STEPS * limits.max_step_pct})
    window = KeyWindow.around(keys, keys, fixed, limits)
    planner = Planner(estimator, working, replace(goal, can_ease=can_ease))
    keys = planner.next_keys(window, now, interval, steps.key_pct)
    return Move(keys, move.sweep_pct, planner.steady_keys(~fixed)), estimator


def preset_goal(unit: Unit, estimator: Estimator, film: float) -> Goal:
    """The goal before any scan has given a target."""
    return unit.goal(estimator.density_of(np.full(len(unit.keys_pct), film)))


def step_toward(unit: Unit, goal: Move, steps: Steps, limits: Limits) -> Move:
    """Goes as far toward a goal as one correction may, in a line so neighbours stay in reach."""
    way = goal.keys_pct - unit.keys_pct
    sweep_way = goal.sweep_pct - unit.sweep_pct if goal.sweep_pct and unit.sweep_pct else 0.0
    longest = min(limits.max_step_pct, limits.max_travel_pct)
    share = longest / max(float(np.abs(way).max()), abs(sweep_way), longest)
    keys = unit.window().nearest(unit.keys_pct + share * way, steps.key_pct)
    return Move(keys, toward_sweep(unit, (unit.sweep_pct or 0) + share * sweep_way, steps))
