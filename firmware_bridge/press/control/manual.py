"""What an operator says of a manual press's keys. It is taken as evidence, not as fact."""

from collections.abc import Sequence

import numpy as np

from chromaloop.firmware_bridge.press.control.proposal import Proposal
from chromaloop.firmware_bridge.press.control.side import Side
from chromaloop.firmware_bridge.press.control.state import State
from chromaloop.firmware_bridge.press.control.unit import Unit
from chromaloop.firmware_bridge.press.hand_move import HandMove
from chromaloop.firmware_bridge.press.records import Decision, OperatingPoint, as_listed
from chromaloop.firmware_bridge.press.scans.manual_clock import ManualClock
from chromaloop.firmware_bridge.station.commands import RefusedError

ONLY_ADVISES = "This press has no link, so the station can only advise. Choose advise."
# The share of a move that is taken as made, and its standard deviation.
_DONE, _NOT_DONE, _UNANSWERED = (1.0, 0.4), (0.0, 0.1), (0.5, 0.5)
_UNTOLD_SIGMA_PCT = 0.15  # of each key at each scan, for moves that nobody mentions
_PRESET_SIGMA_PCT = 1.0
_PAST_SHUT_PCT, _LEAST_SWEEP_PCT = 1.0, 5.0


def confirm(
    state: State, sides: Sequence[Side], proposal: Proposal, moves: Sequence[HandMove]
) -> Decision:
    """Takes these moves as made, in answer to these sides, and says when to pull the next sheet."""
    for side in sides:
        side.proposal = None
        for index in proposal.preset.keys() & side.units.keys():
            unit, preset, now = side.units[index], proposal.preset[index], side.clock.now
            unit.keys_assumed = False
            unit.restart(now, preset.keys_pct, preset.sweep_pct, None)
            if start := unit.start():
                unit.estimator = unit.expect(start, unit.history.now, now)
                unit.estimator.doubt_keys(_PRESET_SIGMA_PCT)
    _record(state, moves, *_DONE)
    state.pull_in_sheets = state.sheets_to_pull
    for side in sides:
        side.clock.corrected()
        assert isinstance(side.clock, ManualClock)
        side.clock.wait_sheets = state.pull_in_sheets
    made = "the preset" if proposal.preset else f"{len(moves)} move{'s' * (len(moves) != 1)}"
    reason = f"Noted: {made}. Print about {state.pull_in_sheets} sheets, then pull one."
    number = 0 if proposal.preset else proposal.number  # by which a report knows a preset
    return state.decide("noted", reason, advice=list(moves), proposal=number)


def decline(state: State, proposal: Proposal) -> Decision:
    """Takes the advice as not followed."""
    _record(state, proposal.advice, *_NOT_DONE)
    return state.decide("noted", "Noted: no moves.", proposal=proposal.number)


def allow_for_silence(state: State, side: Side) -> None:
    """Allows for a side's advice that was never answered, and for keys moved without a word."""
    _record(state, side.proposal.advice if side.proposal else (), *_UNANSWERED)
    for unit in side.units.values():
        if unit.estimator:
            unit.estimator.doubt_keys(_UNTOLD_SIGMA_PCT)


def take_keys(state: State, unit: Unit, keys: Sequence[float], sweep: float | None) -> Decision:
    """Joins a unit's keys, in the console's numbers, to the colour that they are known to give."""
    console, index, ink = state.setup.console, unit.spec.index, unit.spec.name
    if len(keys) != state.setup.zones:
        raise RefusedError(f"That is {len(keys)} keys. Give all {state.setup.zones}, from zone 1.")
    if not all(0 <= key <= console.keys.full for key in keys) or not any(keys):
        raise RefusedError(f"Keys run from 0 to {console.keys.full:g}. Check them, or key_scale.")
    if sweep is not None and not 0 < sweep <= console.sweep.full:
        raise RefusedError(
            f"The sweep runs up to {console.sweep.full:g}. Check it, or sweep_scale."
        )
    if unit.coverage is None:
        raise RefusedError(f"Keys teach nothing without {ink}'s coverage. Give it in the job file.")
    inks, target = state.last_scan.inks if state.last_scan else [], state.job_targets.get(index)
    on_target = any(each.unit == index and each.on_target for each in inks)
    if not (on_target and unit.estimator and target and target.density):
        raise RefusedError(f"{ink} is not in colour on the last scan. Give its keys once it is.")
    steady = unit.estimator.density_of(unit.estimator.train.steady_film(unit.history.now))
    state.typed_points[index] = OperatingPoint(
        keys_pct=[round(console.keys.pct(key), 2) for key in keys],
        sweep_pct=sweep and console.sweep.pct(sweep),
        steady_density=as_listed(np.where(unit.off_sheet, np.nan, steady)),
        target_density=round(target.density - unit.bare, 4),
        bare_density=round(unit.bare, 4),
        evidence={} if unit.keys_assumed else unit.estimator.evidence(),
        surprised=False,
    )
    return state.decide("noted", f"The {ink} keys are kept, and the next job's preset uses them.")


def _record(state: State, moves: Sequence[HandMove], share: float, sigma: float) -> None:
    for unit in state.units.values():
        own = [move for move in moves if unit.spec in state.setup.units_called(move.ink)]
        if not (own and unit.estimator):
            continue
        runs = np.zeros((len(own), state.setup.zones))
        for run, move in zip(runs, own, strict=True):
            run[list(move.zones or ())] = move.by_pct
        before = unit.sweep_pct or _LEAST_SWEEP_PCT
        swept = sum(move.by_pct for move in own if move.zones is None)
        for run, move in zip(runs, own, strict=True):
            unit.estimator.doubt_move(
                sigma * run, 0 if move.zones else sigma * move.by_pct / before
            )
        if share:
            # A console stops at 0, so a shut key cannot be closed any further.
            train = unit.estimator.train
            to_shut = train.travel_to_shut_pct(unit.history.now)
            way_pct = np.maximum(share * runs.sum(axis=0), -to_shut - _PAST_SHUT_PCT)
            now = state.sides_of([unit.spec.index])[0].clock.now
            sweep_pct = max(before + share * swept, _LEAST_SWEEP_PCT)
            unit.moved(now, unit.keys_pct + way_pct, sweep_pct)
