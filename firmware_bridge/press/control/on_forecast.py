"""Moves that wait for no scan: a preset, easing off, and the sweep that meets a new speed."""

import numpy as np

from chromaloop.config.messages import phrase
from chromaloop.firmware_bridge.press.control import ductor, easing, opening, pre_inking
from chromaloop.firmware_bridge.press.control.moves import (
    Move,
    overdriven,
    preset,
    step_toward,
    sweep_for_speed,
)
from chromaloop.firmware_bridge.press.control.on_press import run_at
from chromaloop.firmware_bridge.press.control.proposal import Moves, Proposal
from chromaloop.firmware_bridge.press.control.scale_trial import (
    awaits_trial,
    pause_preset,
    sweep_refusal,
    trial_goal,
)
from chromaloop.firmware_bridge.press.control.side import Side
from chromaloop.firmware_bridge.press.control.state import State
from chromaloop.firmware_bridge.press.control.unit import Unit
from chromaloop.firmware_bridge.press.inking.overdrive import Overdrive
from chromaloop.firmware_bridge.press.inking.unit_prior import Start, UnitPrior
from chromaloop.firmware_bridge.press.records import Decision, Priors

_UNKNOWN_WAIT_SHEETS, _LONGEST_WAIT_SHEETS = 150, 1000  # for the first scan
_SOURCES = {"learnt": "earlier jobs", "curve": "the station's curve", "usual": "a general curve"}


def load_priors(state: State, priors: Priors) -> None:
    state.priors = priors
    for index, prior in priors.outlooks.items():
        state.units[index].prior = prior
    if priors.sheets_per_hour and not state.sheets_per_hour:
        run_at(state, priors.sheets_per_hour)


def begin_preset(state: State, *, insist: bool) -> Decision:
    """The operator's asking is the approval, so in advise it is only shown."""
    advising, now = state.engagement.mode == "advise", state.status.impression
    done = () if insist else state.aiming.adjustments.in_colour_once
    waiting = {index: unit for index, unit in state.units.items() if index not in done}
    free = {i: unit for i, unit in waiting.items() if _is_free(state, unit)}
    starts = {index: start for index, unit in free.items() if (start := unit.start())}
    if refusal := _preset_refusal(bool(waiting), bool(free), bool(starts)) or (
        not advising
        and (state.refusal(approved=True) or state.ductor.refusal or sweep_refusal(state))
    ):
        return state.decide("refused", refusal)
    goal, words = _preset_goal(state, starts)
    if left := [unit.spec.name for index, unit in state.units.items() if index not in starts]:
        words.append(f"Left alone, as in colour, locked or without coverage: {', '.join(left)}.")
    if advising:
        return _show_preset(state, goal, " ".join(words))
    sides = state.sides_of(starts)
    wait = max(*map(state.interval, sides), state.priors.first_scan_wait or _UNKNOWN_WAIT_SHEETS)
    is_staged = opening.is_possible(state) and all(
        each.prior.source == "learnt" for each in starts.values()
    )
    wait = opening.SPAN_SHEETS if is_staged else min(wait, _LONGEST_WAIT_SHEETS)
    opening.begin(state, list(starts) if is_staged else [])
    steady = dict(goal)
    for index, start in starts.items():
        unit = free[index]
        goal[index], unit.estimator = overdriven(
            unit, start, goal[index], now, wait, state.steps, can_ease=state.is_auto
        )
        unit.overdrive = Overdrive(unit.keys_pct)
    state.began, state.first_scan_wait = now, None
    state.restart_good_count()  # the sheets so far may be of the old form
    state.pull_at = now + state.sheets_to_pull
    words.append(f"The first sheet worth pulling is {state.pull_at}.")
    for side in sides:
        state.expect_scan(side, wait)
        side.met_sheets_per_hour = state.sheets_per_hour
    state.preset = goal
    words.append(pre_inking.begin(state, starts, steady, wait))
    return _step(state, " ".join(words).rstrip())


def planned_preset(state: State) -> Decision:
    """Tells the preset that advise shows, also for units that are in colour. Nothing changes."""
    units = {i: unit for i, unit in state.units.items() if _is_free(state, unit)}
    starts = {index: start for index, unit in units.items() if (start := unit.start())}
    if refusal := _preset_refusal(True, bool(units), bool(starts)):
        return Decision(outcome="refused", reason=refusal)
    goal, words = _preset_goal(state, starts)
    if left := [unit.spec.name for index, unit in state.units.items() if index not in starts]:
        words.append(f"Left out, as locked or without coverage: {', '.join(left)}.")
    planned = Moves({}, {})
    for index, move in _in_console_steps(state, goal).items():
        planned.keys_pct[index] = dict(enumerate(move.keys_pct.tolist()))
        if move.sweep_pct:
            planned.sweeps_pct[index] = move.sweep_pct
    return Decision(outcome="noted", reason=" ".join(words), **planned._asdict())


def _is_free(state: State, unit: Unit) -> bool:
    """Whether the unit's locks leave anything to preset."""
    if state.setup.is_manual and unit.locks:
        return False  # the other keys would rest on a sweep and locked keys that nobody knows
    return bool((unit.counted & ~unit.locked).any())


def _preset_goal(state: State, starts: dict[int, Start]) -> tuple[dict[int, Move], list[str]]:
    """Works out these units' presets, and says what they rest on."""
    goal = {
        index: preset(state.units[index], start, state.setup.limits, sweep=state.may_sweep(index))
        for index, start in starts.items()
    }
    sources = dict.fromkeys(_source(start.prior) for start in starts.values())
    notes = [start.prior.note for start in starts.values() if start.prior.note]
    return goal, [f"Preset from {' and '.join(sources)}.", *notes]


def _source(prior: UnitPrior) -> str:
    return f"the settled keys of {prior.settled.job}" if prior.settled else _SOURCES[prior.source]


def _in_console_steps(state: State, goal: dict[int, Move]) -> dict[int, Move]:
    keys, sweep = state.setup.console.keys, state.setup.console.sweep
    return {
        index: Move(
            (np.round(move.keys_pct / keys.step_pct) * keys.step_pct).round(4),
            move.sweep_pct and round(sweep.pct(sweep.reading(move.sweep_pct)), 4),
        )
        for index, move in goal.items()
    }


def _show_preset(state: State, goal: dict[int, Move], why: str) -> Decision:
    """Offers a preset to be set by hand, in whole steps of the console."""
    goal = _in_console_steps(state, goal)
    for side in state.sides_of(goal):
        own = {index: move for index, move in goal.items() if index in side.units}
        if state.setup.is_manual:
            state.offer(side, Proposal(0, Moves({}, {}), preset=own))  # no scan has that number
        else:
            state.offer(side, Proposal(state.status.impression, state.changes(own), preset=own))
    if state.setup.is_manual:
        moves = Moves({}, {})
        how = "Set it at the console, then confirm that you have."
    else:
        moves = state.changes(goal)
        how = "Nothing is sent in advise mode. Set it by hand, or choose another mode."
    return state.decide("advised", f"{why} {how}", **moves._asdict())


def _preset_refusal(any_waiting: bool, any_free: bool, any_coverage: bool) -> str | None:
    if not any_waiting:
        remedy = phrase("If you are sure, ask again with {insist}.")
        return f"The job is in colour, and a preset would undo that. {remedy}"
    if not any_free:
        return "Locked keys leave nothing to preset. Release them first."
    return None if any_coverage else "A preset needs the form's coverage. Give it in the job file."


def _step(state: State, why: str) -> Decision:
    """A preset goes in steps, each journalled, guarded and read back like a correction."""
    pre_inking.end(state)
    for index in state.preset:
        state.units[index].adopt()
    if moves := _next_step(state):
        return state.send(moves, approved=True, why=why, preset_step=True)
    if not state.scale.keys_proved:
        return pause_preset(state, why)
    if plan := state.ductor.pre_inking:
        return pre_inking.stroke(state, plan, why)
    for index, move in state.preset.items():
        assert move.steady
        state.units[index].overdrive.ease_to(move.steady)
    state.preset = {}
    return state.decide("steady", f"{why} The keys are in place.")


def _next_step(state: State) -> Moves:
    steps, limits = state.steps, state.scale.key_limits(state.setup.limits)
    goals = (state.preset if state.scale.keys_proved else trial_goal(state)).items()
    return state.changes({i: step_toward(state.units[i], to, steps, limits) for i, to in goals})


def _for_speed(state: State, side: Side) -> Moves:
    speed, met, scanned = state.sheets_per_hour, side.met_sheets_per_hour, side.clock.last_scan
    if not (speed and met) or speed == met or state.refusal(approved=False):
        return Moves({}, {})
    if scanned is not None and side.clock.is_stale(scanned):
        return Moves({}, {})
    held = {ink.unit for ink in side.last_scan.inks if ink.held} if side.last_scan else set()
    units = {i: unit for i, unit in side.units.items() if state.may_sweep(i) and i not in held}
    sweeps = {i: sweep_for_speed(unit, speed / met, state.steps) for i, unit in units.items()}
    return state.changes({i: Move(units[i].keys_pct, sweep) for i, sweep in sweeps.items()})


def is_move_due(state: State, impression: int) -> bool:
    if ductor.is_due(state, impression):
        return True
    if state.preset:
        return not (awaits_trial(state) or state.ductor.is_busy)
    if opening.is_due(state, impression) or easing.due_side(state, impression):
        return True
    return any(_for_speed(state, side) for side in state.sides)


def make_due_move(state: State) -> Decision:
    if ductor.is_due(state, state.status.impression):
        return ductor.make_due_move(state)
    if state.preset:
        return _step(state, "Preset.")
    if opening.is_due(state, state.status.impression):
        return opening.next_stage(state)
    if side := easing.due_side(state, state.status.impression):
        return easing.ease(state, side)
    if not (moves := Moves.joined(_for_speed(state, side) for side in state.sides)):
        return state.decide("noted", "The move that was due is no longer needed.")
    for side in state.sides_of(moves.sweeps_pct):
        side.met_sheets_per_hour = state.sheets_per_hour
    return state.send(moves, approved=False, why="The speed has changed.")
