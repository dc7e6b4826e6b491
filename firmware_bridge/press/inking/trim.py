"""Holds the level of a unit that is in colour with its sweep. Errors are in tolerances.

Water and warmth move all zones together. The sweep answers that without the backlash and the coarse
steps by which keys would roughen the profile.
"""

import numpy as np

from chromaloop.firmware_bridge.press.inking.dead_band import is_level_off, level
from chromaloop.firmware_bridge.press.inking.planner import SHORTEST_SPAN_SHEETS, Goal, Planner

# Where the level is judged, in scan intervals after the move arrives: through two, and at rest.
_MOMENTS = np.array([1 / 6, 1 / 2, 5 / 6, 7 / 6, 3 / 2, 11 / 6, 1000])
_MOVE_COST = 0.03
_MOST_OVERDRIVE = 0.6  # nothing eases the sweep off, so the unit must come to rest in tolerance
_FURTHEST, _COARSEST_STEP = 1.25, 0.5  # past either, the keys do better


def trim(planner: Planner, goal: Goal, now: int, interval: int, step: float) -> float | None:
    """The change of the sweep's logarithm, whose finest is `step`. None leaves it to the keys."""
    if interval < SHORTEST_SPAN_SHEETS:  # keys then do better, as they may be overdriven further
        return None
    ours, sheets = goal.counted & ~goal.locked, interval * _MOMENTS
    # As for the keys, a second move is planned for the next scan.
    effects = planner.sweep_effect(np.concatenate([sheets, np.maximum(sheets - interval, 0)]))
    levels = level(np.concatenate([planner.errors(now, sheets), effects]), ours).reshape(3, -1)
    error, effect = levels[0], levels[1:].T
    effect, gain = effect[:-1], effect[-1, 0]
    if np.abs(error).max() > _FURTHEST or not 0 < gain * step < _COARSEST_STEP:
        return None
    coming = error[:-1] + planner.mean_surge(interval) * gain
    if not is_level_off(coming, resting=goal.resting):
        return 0.0
    caution = _MOVE_COST * gain**2 * np.eye(2)
    move = np.linalg.solve(effect.T @ effect + caution, -effect.T @ coming)[0]
    least, most = ((end - error[-1]) / gain for end in (-_MOST_OVERDRIVE, _MOST_OVERDRIVE))
    return float(min(max(move, least), most))
