"""Turns a plan for every key into moves that a person can carry out."""

from dataclasses import replace

import numpy as np

from chromaloop.firmware_bridge.press.control.moves import Move
from chromaloop.firmware_bridge.press.control.proposal import Proposal
from chromaloop.firmware_bridge.press.control.side import Side
from chromaloop.firmware_bridge.press.control.state import State
from chromaloop.firmware_bridge.press.control.unit import Unit
from chromaloop.firmware_bridge.press.hand_move import HandMove
from chromaloop.firmware_bridge.press.inking.ink_train import Constant
from chromaloop.firmware_bridge.press.inking.planner import Goal, Planner
from chromaloop.firmware_bridge.press.inking.runs import (
    MoveLimits,
    Run,
    UnitPlan,
    every_run,
    few_runs,
)

MOST_MOVES = 12
_MOST_SWEEP_SHARE = 0.4  # of where it stands


def with_advice(
    state: State, side: Side, proposal: Proposal, goals: dict[int, Goal], moves: dict[int, Move]
) -> Proposal:
    """Adds the dozen most useful moves by hand, and the full list, in the console's steps."""
    units = [state.units[index] for index in goals]
    plans = [_unit_plan(state, side, u, goals[u.spec.index], moves[u.spec.index]) for u in units]
    console, most_pct = state.setup.console, state.setup.limits.max_step_pct
    limits = MoveLimits(console.keys.step_pct, console.sweep.step_pct, most_pct)

    def by_hand(run: Run) -> HandMove:
        zones = run.zones and tuple(run.zones)
        return HandMove(ink=units[run.unit].spec.name, zones=zones, by_pct=round(run.by_pct, 4))

    every = (every_run(plan, place, limits) for place, plan in enumerate(plans))
    return replace(
        proposal,
        advice=tuple(map(by_hand, few_runs(plans, limits, MOST_MOVES))),
        full_advice=tuple(by_hand(run) for runs in every for run in runs),
    )


def _unit_plan(state: State, side: Side, unit: Unit, goal: Goal, move: Move) -> UnitPlan:
    assert unit.estimator
    train, setting, sweep_pct = unit.estimator.train, unit.history.now, unit.sweep_pct or 0
    power = unit.estimator.known(Constant.SWEEP_POWER)[0]
    open_pct = train.travel_to_shut_pct(setting)
    may_sweep = unit.limits.move_sweep and not (goal.locked.any() or unit.watch.unresponsive.any())
    return UnitPlan(
        move_pct=move.keys_pct - unit.keys_pct,
        sweep_move_pct=(move.sweep_pct or 0) - sweep_pct,
        effect=Planner(unit.estimator, setting, goal).effect(state.interval(side)),
        free=~(unit.off_sheet | goal.locked),
        sweep_as_keys_pct=open_pct * power / (sweep_pct or np.inf),
        most_sweep_pct=may_sweep
        * min(_MOST_SWEEP_SHARE * sweep_pct, state.setup.limits.max_step_pct),
    )
