"""Shares each correction between the two units of a double hit.

One reading shows the sum of two films, so nothing would stop one from growing while the other
starved. Each unit plans as if the film were all its own, which is true in proportion while both
change alike. Both then go to the same multiple of the opening that an operator last adopted.
"""

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.firmware_bridge.press.control.moves import Move, Steps, allowed_keys, toward_sweep
from chromaloop.firmware_bridge.press.control.unit import Unit
from chromaloop.firmware_bridge.press.inking.planner import Goal

_LEAST_OPENING_PCT = 3.0  # so that a key that was adopted shut takes a share too

_Plans = list[tuple[Unit, Move]]


def shared(
    units: dict[int, Unit], goals: dict[int, Goal], moves: dict[int, Move], steps: Steps
) -> dict[int, Move]:
    """The same moves, with those of each double hit made even."""
    even = dict(moves)
    for index, goal in goals.items():
        if (partner := units[index].spec.partner) is not None and partner in goals:
            plans = [(units[each], moves[each]) for each in (index, partner)]
            even[index] = _share(units[index], goal, plans, steps)
    return even


def _share(unit: Unit, goal: Goal, plans: _Plans, steps: Steps) -> Move:
    sweep_pct = _shared_sweep(unit, plans, steps)
    change = np.mean([(to.keys_pct - each.adopted_pct) / _opening(each) for each, to in plans], 0)
    is_planned = np.any([to.keys_pct != each.keys_pct for each, to in plans], axis=0)
    is_doubted = np.any([each.suspect & ~each.misread_again for each, _ in plans], axis=0)
    window = allowed_keys(unit, goal, sweep_pct).only(np.asarray(is_planned & ~is_doubted))
    keys_pct = window.nearest(unit.adopted_pct + change * _opening(unit), steps.key_pct)
    unit.planner(goal, sweep_pct)  # so that easing off suits the sweep that is sent
    return Move(keys_pct, sweep_pct)


def _opening(unit: Unit) -> Floats:
    return np.maximum(unit.adopted_pct, _LEAST_OPENING_PCT)


def _shared_sweep(unit: Unit, plans: _Plans, steps: Steps) -> float | None:
    ratios = [(to.sweep_pct or 0) / (each.adopted_sweep_pct or np.inf) for each, to in plans]
    is_planned = any(to.sweep_pct != each.sweep_pct for each, to in plans)
    if not (is_planned and unit.adopted_sweep_pct and all(ratios)):
        return unit.sweep_pct
    return toward_sweep(unit, unit.adopted_sweep_pct * float(np.mean(ratios)), steps)
