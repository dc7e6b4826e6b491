"""Between a learnt preset and the first scan, the keys follow the forecast film in stages.

Each zone's overdrive then lasts as long as that zone needs it, and not until a scan comes.
"""

from chromaloop.firmware_bridge.press.control.moves import Move, preset_goal
from chromaloop.firmware_bridge.press.control.state import State
from chromaloop.firmware_bridge.press.inking.planner import Planner
from chromaloop.firmware_bridge.press.records import Decision

SPAN_SHEETS = 56  # that each stage plans for; any shorter, and it overshoots
_STAGE_SHEETS = 20
_LONGEST_SHEETS = 240  # by then, whatever is left is eased off


def is_possible(state: State) -> bool:
    """A press whose count comes in large jumps would print past the end of a stage."""
    return state.is_auto and (state.priors.count_step or 0) <= _STAGE_SHEETS


def begin(state: State, units: list[int]) -> None:
    state.opening, state.next_stage_at = units, state.status.impression + _STAGE_SHEETS


def is_due(state: State, impression: int) -> bool:
    is_time = state.next_stage_at <= impression <= state.began + _LONGEST_SHEETS
    return bool(state.opening) and is_time and not state.refusal(approved=False)


def next_stage(state: State) -> Decision:
    """Like easing off, it only moves keys over travel that the preset has made or planned."""
    now, steps = state.status.impression, {}
    for index in state.opening:
        unit = state.units[index]
        if unit.estimator and unit.prior:
            goal = preset_goal(unit, unit.estimator, unit.prior.film)
            planner = Planner(unit.estimator, unit.history.now, goal)
            window = unit.window().narrowed(*unit.overdrive.travelled_pct)
            keys_pct = planner.next_keys(window, now, SPAN_SHEETS, state.steps.key_pct)
            steps[index] = Move(keys_pct, None)
    sides = state.sides_of(state.opening)
    if not (moves := state.changes(steps)) and not {*sides} & {*state.sides_of(state.eased_pct)}:
        state.opening = []
        return state.decide("noted", "The preset has settled. Scan a sheet.")
    state.next_stage_at = now + _STAGE_SHEETS
    for side in sides:
        state.expect_scan(side, SPAN_SHEETS)
    if not moves:
        return state.decide("noted", "The preset's ink is still on its way.")
    return state.send(moves, approved=False, why="The preset eases off.")
