"""What the ink loop makes of the press's news: read-backs, an operator's moves, and faults."""

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.firmware_bridge.press.records import Decision, Fault, Seen
from chromaloop.firmware_bridge.press.sheet_clock import SheetClock
from chromaloop.firmware_bridge.press.state import State
from chromaloop.firmware_bridge.press.unit import Unit


def see(state: State, seen: Seen) -> Decision | None:
    before, state.status = state.status, seen.status
    now, sent, state.sent = seen.status.impression, state.sent, {}
    found = {index: np.array(seen.setpoints_pct[index]) for index in state.units}
    changed = {
        index: np.flatnonzero(keys != state.units[index].keys_pct).tolist()
        for index, keys in found.items()
    }
    if state.link_fault:
        # A unit that the write never reached is simply planned again at the next scan.
        sent = {index: keys for index, keys in sent.items() if changed[index]}
        state.link_fault = None
    was_reset = any(
        len(changed[index]) > max(2, len(keys) / 2) and np.ptp(keys) == 0 and index not in sent
        for index, keys in found.items()
    )
    if now < before.impression or was_reset:
        state.clock, state.scan_due = SheetClock(state.setup, seen.status), None
        for index, unit in state.units.items():
            unit.restart(now, found[index])
        what = "keys were reset" if was_reset else "impression count went back"
        return state.latch(f"The press's {what}. Check the keys and the job.")

    state.clock.see(seen.status)
    news, missed = [], []
    for index, unit in state.units.items():
        keys, own = found[index], sent.get(index, {})
        wrong = [z for z, pct in own.items() if abs(keys[z] - pct) >= state.key_step_pct / 2]
        if wrong:
            missed.append(unit.name_keys(wrong))
        if foreign := [zone for zone in changed[index] if zone not in own or zone in wrong]:
            news.append(_yield_to_operator(state, unit, foreign, keys))
        if changed[index]:
            unit.moved(now, keys)
        if seen.status.state == "wash_up":
            unit.forget_film()
    if seen.status.state == "wash_up" or (news and state.engagement.mode != "advise"):
        state.proposal = None
    if missed:
        return state.latch(f"The press did not take the move of {'; '.join(missed)}. Check it.")
    return state.decide("noted", " ".join(news)) if news else None


def _yield_to_operator(state: State, unit: Unit, zones: list[int], keys_pct: Floats) -> str:
    """Lock what the operator moved, unless that only followed the station's own advice."""
    advice = {}
    if state.proposal and state.engagement.mode == "advise":
        advice = state.proposal.keys_pct.get(unit.spec.index, {})
    before = unit.keys_pct
    own = [
        z for z in zones if (advice.get(z, before[z]) - before[z]) * (keys_pct[z] - before[z]) <= 0
    ]
    unit.locks.update(dict.fromkeys(own, "operator"))
    if not own:
        return f"{unit.name_keys(zones)}: moved as advised."
    return f"{unit.name_keys(own)}: moved at the press, and now locked."


def suffer(state: State, fault: Fault) -> Decision:
    for index, zones in fault.jammed.items():
        state.units[index].locks.update(dict.fromkeys(zones, "jammed"))
    state.sent = {unit: keys for unit, keys in state.sent.items() if unit not in fault.unsent}
    if fault.press_lost:
        state.link_fault = fault.reason
    if fault.press_lost or fault.jammed:
        state.proposal = None
    return state.latch(fault.reason) if fault.latch else state.decide("noted", fault.reason)
