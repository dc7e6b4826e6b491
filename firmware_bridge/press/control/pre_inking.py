"""Takes a preset through pre-inking: its own keys, the strokes, and then the job's keys."""

import numpy as np

from chromaloop.firmware_bridge.press.control.ductor_state import PreInking
from chromaloop.firmware_bridge.press.control.moves import Move, overdriven
from chromaloop.firmware_bridge.press.control.state import State
from chromaloop.firmware_bridge.press.inking.ductor import best_strokes, pre_inking_plans
from chromaloop.firmware_bridge.press.inking.ink_train import KeySetting
from chromaloop.firmware_bridge.press.inking.unit_prior import Start
from chromaloop.firmware_bridge.press.records import Decision


def begin(state: State, starts: dict[int, Start], steady: dict[int, Move], wait: int) -> str:
    """Turns the waiting preset toward pre-inking keys, if that helps. Says what happens."""
    state.ductor.pre_inking = None
    if not (turns := state.setup.ductor.revolutions_per_stroke) or not state.ductor.report:
        return ""
    if state.status.state != "off_impression":
        return "It does not pre-ink, because the press is not running off impression."
    plans, now = {}, state.status.impression
    for index, start in starts.items():
        unit, move = state.units[index], state.preset[index]
        assert unit.estimator
        if unit.locks:
            continue
        rest_pct = np.where(unit.fixed, unit.keys_pct, steady[index].keys_pct)
        job = KeySetting(rest_pct, np.zeros_like(rest_pct), unit.pace_at(move.sweep_pct))
        plans[index] = pre_inking_plans(
            unit.estimator,
            unit.history,
            now,
            job,
            start.prior.film,
            unit.counted,
            unit.fixed,
            unit.limits,
            turns,
        )
    if not (count := best_strokes(list(plans.values()))):
        return "The rollers need no pre-inking."
    for index, by_strokes in plans.items():
        move = state.preset[index]
        assert move.steady
        state.preset[index] = move._replace(keys_pct=by_strokes[count].keys_pct)
        state.units[index].overdrive.ease_to(move.steady)
    state.ductor.pre_inking = PreInking(dict.fromkeys(plans, count), starts, steady, wait)
    for side in state.sides_of(starts):
        side.ease_at = now  # if the plan is dropped, no sheet should be printed on these keys
    return "It pre-inks first: stay off impression until the keys are in place."


def stroke(state: State, plan: PreInking, why: str) -> Decision:
    """Asks for the strokes, once the pre-inking keys have been set."""
    if not plan.strokes:
        return state.decide("steady", "The press is pre-inking.", preset_step=True)
    state.ductor.pre_inking = plan._replace(strokes={})
    why = f"{why} Pre-inking with up to {max(plan.strokes.values())} strokes."
    return state.send_ductor("pre_ink", plan.strokes, approved=True, why=why, preset_step=True)


def end(state: State) -> None:
    """Turns the preset to the job's keys, once the strokes are over or cannot be made."""
    plan, now = state.ductor.pre_inking, state.status.impression
    if (
        not plan
        or state.ductor.is_busy
        or (plan.strokes and state.status.state == "off_impression")
    ):
        return
    state.ductor.pre_inking = None
    for index, start in plan.starts.items():
        unit = state.units[index]
        state.preset[index], _ = overdriven(
            unit,
            start,
            plan.steady[index],
            now,
            plan.wait,
            state.steps,
            can_ease=state.is_auto,
            known=unit.estimator,
        )
    for side in state.sides_of(plan.starts):
        state.expect_scan(side, plan.wait)
