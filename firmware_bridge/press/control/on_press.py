"""What the ink loop makes of the press's news: read-backs, an operator's moves, and faults."""

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.firmware_bridge.press.control import ductor
from chromaloop.firmware_bridge.press.control.proposal import Moves
from chromaloop.firmware_bridge.press.control.state import State, printing_speed
from chromaloop.firmware_bridge.press.control.unit import Unit
from chromaloop.firmware_bridge.press.inking.overdrive import Overdrive
from chromaloop.firmware_bridge.press.records import Decision, Fault, Seen
from chromaloop.firmware_bridge.press.scans.sheet_clock import SheetClock

_SPEED_NOISE = 0.02


def handle_status(state: State, seen: Seen) -> Decision | None:
    if state.setup.is_manual:
        return None
    return ductor.follow(state, seen, _handle_status(state, seen))


def _handle_status(state: State, seen: Seen) -> Decision | None:
    before, state.status = state.status, seen.status
    state.take_scale(seen.scale)
    now, (sent, swept), state.sent = seen.status.impression, state.sent, Moves({}, {})
    found = {index: np.array(seen.setpoints_pct[index]) for index in state.units}
    changed = {
        index: np.flatnonzero(keys != state.units[index].keys_pct).tolist()
        for index, keys in found.items()
    }
    sweeps = {index: seen.sweeps_pct.get(index) for index in state.units}
    if state.link_fault:
        # A unit that the write never reached is simply planned again at the next scan.
        state.unseen = Moves(state.unseen.keys_pct | sent, state.unseen.sweeps_pct | swept)
        sent = {index: keys for index, keys in sent.items() if changed[index]}
        swept = {i: pct for i, pct in swept.items() if sweeps[i] != state.units[i].sweep_pct}
        state.link_fault, state.ductor.is_stop_sent = None, False
    late = _take_late_moves(state, found, sweeps)
    sent, swept = late.keys_pct | sent, late.sweeps_pct | swept
    was_reset = any(
        len(changed[index]) > max(2, len(keys) / 2) and np.ptp(keys) == 0 and index not in sent
        for index, keys in found.items()
    )
    if now < before.impression or was_reset:
        for side in state.sides:
            side.clock, side.scan_due, side.ease_at = SheetClock(side.setup, seen.status), None, now
        state.forget_verdict()
        state.pull_at = None
        for index, unit in state.units.items():
            if changed[index] and index not in sent:
                unit.overdrive = Overdrive(found[index])
            unit.restart(now, found[index], sweeps[index], state.sheets_per_hour)
        if was_reset:
            state.aiming.note_in_colour(())
        what = "keys were reset" if was_reset else "impression count went back"
        return state.latch(f"The press's {what}. Check the keys and the job.")

    for side in state.sides:
        side.clock.update(seen.status)
    if speed := printing_speed(seen.status):
        run_at(state, speed)
    news, missed = [], []
    for index, unit in state.units.items():
        keys, own, sweep = found[index], sent.get(index, {}), sweeps[index]
        wrong = [z for z, pct in own.items() if abs(keys[z] - pct) >= state.steps.key_pct / 2]
        if wrong:
            missed.append(unit.name_keys(wrong))
        if foreign := [zone for zone in changed[index] if zone not in own or zone in wrong]:
            news.append(_yield_to_operator(state, unit, foreign, keys))
        if index not in swept and sweep != unit.sweep_pct:
            news.append(_yield_sweep(state, unit, sweep))
        elif index in swept and abs((sweep or 0) - swept[index]) >= state.steps.sweep_pct / 2:
            missed.append(f"the {unit.spec.name} sweep, which is now locked")
            _lock_sweep(state, index)
        if changed[index] or sweep != unit.sweep_pct:
            unit.moved(now, keys, sweep)
        if seen.status.state == "wash_up":
            unit.forget_film()
    if seen.status.state == "wash_up":
        state.forget_verdict()
    if seen.status.state == "wash_up" or (news and state.engagement.mode != "advise"):
        state.drop_plans()
    if missed:
        return state.latch(f"The press did not take the move of {'; '.join(missed)}. Check it.")
    return state.decide("noted", " ".join(news)) if news else None


def _take_late_moves(
    state: State, found: dict[int, Floats], sweeps: dict[int, float | None]
) -> Moves:
    """The unseen moves that now show exactly. Any change of their controls ends the wait."""
    late, steps = Moves({}, {}), state.steps
    for index, keys in list(state.unseen.keys_pct.items()):
        if any(found[index][zone] != state.units[index].keys_pct[zone] for zone in keys):
            del state.unseen.keys_pct[index]
            if all(abs(found[index][zone] - pct) < steps.key_pct / 2 for zone, pct in keys.items()):
                late.keys_pct[index] = keys
    for index, pct in list(state.unseen.sweeps_pct.items()):
        if sweeps[index] != state.units[index].sweep_pct:
            del state.unseen.sweeps_pct[index]
            if abs((sweeps[index] or 0) - pct) < steps.sweep_pct / 2:
                late.sweeps_pct[index] = pct
    return late


def run_at(state: State, sheets_per_hour: int) -> None:
    if abs((state.sheets_per_hour or 0) / sheets_per_hour - 1) > _SPEED_NOISE:
        state.sheets_per_hour = sheets_per_hour
        for side in state.sides:
            side.met_sheets_per_hour = side.met_sheets_per_hour or sheets_per_hour
        for unit in state.units.values():
            unit.speed_changed(state.status.impression, sheets_per_hour)


def _is_advised(state: State, unit: Unit, zone: int | None, change_pct: float) -> bool:
    """Whether the standing advice, short or full, moves this key that way. None is the sweep."""
    (side,) = state.sides_of([unit.spec.index])
    if not (proposal := side.proposal) or state.engagement.mode != "advise":
        return False
    index, moves = unit.spec.index, proposal.moves
    if zone is None:
        before, wanted = unit.sweep_pct or 0, moves.sweeps_pct.get(index)
    else:
        before, wanted = unit.keys_pct[zone], moves.keys_pct.get(index, {}).get(zone)
    ways = [
        m.by_pct for m in proposal.advice if m.ink == unit.spec.name and zone in (m.zones or [None])
    ]
    return any(way * change_pct > 0 for way in [*ways, 0 if wanted is None else wanted - before])


def _lock_sweep(state: State, unit: int) -> None:
    state.aiming.lock_sweeps({*state.aiming.adjustments.locked_sweeps, unit})


def _yield_sweep(state: State, unit: Unit, sweep_pct: float | None) -> str:
    index = unit.spec.index
    if _is_advised(state, unit, None, (sweep_pct or 0) - (unit.sweep_pct or 0)):
        return f"The {unit.spec.name} sweep moved as advised."
    _lock_sweep(state, index)
    return f"The {unit.spec.name} sweep is not where the station left it, and is now locked."


def _yield_to_operator(state: State, unit: Unit, zones: list[int], keys_pct: Floats) -> str:
    """Lock what the operator moved, unless that only followed the station's own advice."""
    own = [z for z in zones if not _is_advised(state, unit, z, keys_pct[z] - unit.keys_pct[z])]
    unit.locks.update(dict.fromkeys(own, "operator"))
    if not own:
        return f"{unit.name_keys(zones)}: moved as advised."
    return f"{unit.name_keys(own)}: moved at the press, and now locked."


def handle_fault(state: State, fault: Fault) -> Decision:
    for index, zones in fault.jammed.items():
        state.units[index].locks.update(dict.fromkeys(zones, "jammed"))
    for unit in fault.unsent:
        state.sent = Moves(
            {index: keys for index, keys in state.sent.keys_pct.items() if index != unit},
            {index: sweep for index, sweep in state.sent.sweeps_pct.items() if index != unit},
        )
    if fault.press_lost:
        state.link_fault = fault.reason
    if fault.press_lost or fault.jammed:
        state.drop_plans()
    return state.latch(fault.reason) if fault.latch else state.decide("noted", fault.reason)
