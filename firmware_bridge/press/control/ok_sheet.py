"""Marks a scanned sheet as OK: the last one, or an earlier one that the journal has supplied."""

import numpy as np

from chromaloop.firmware_bridge.press.control.state import State
from chromaloop.firmware_bridge.press.records import Decision, InkReport
from chromaloop.firmware_bridge.station.commands import RefusedError


def mark_last(state: State, sheet: int | None) -> Decision:
    last = state.last_scan.impression if state.last_scan else None
    if sheet not in (None, last):
        latest = "" if last is None else f" The last is {state.clock.name(last).lower()}."
        raise RefusedError(f"No scan of this job that counted has the number {sheet}.{latest}")
    if not state.last_scan or last is None:
        raise RefusedError("No scan has counted yet. Scan the sheet first.")
    if sheet is None and not state.last_scan_is_latest:
        raise RefusedError(f"The latest scan did not count. Scan again, or name sheet {last}.")
    return mark(state, state.last_scan)


def mark(state: State, scan: Decision) -> Decision:
    number, inks = scan.impression or 0, scan.inks
    name = f"{'Sheet' if scan.is_sheet_known else 'Scan'} {number}"
    for ink in inks:
        if ink.unfit or all(density is None for density in ink.density):
            raise RefusedError(ink.unfit or f"{name} shows no solid of {ink.ink}.")
    state.aiming.mark_ok(number, inks)
    if scan is state.last_scan:  # an earlier sheet says nothing of where the keys stand now
        state.aiming.note_in_colour(ink.unit for ink in inks)
    for unit in state.units.values():
        unit.adopt()
    faults = "".join([*map(_unevenness, inks), *(_deviation(state, ink) for ink in inks)])
    locked = " Locked keys stay locked until released." * bool(state.locks)
    return state.retarget(f"{name} is the OK sheet.{faults}{locked}", impression=number)


def _deviation(state: State, ink: InkReport) -> str:
    """Names an ink whose colour is outside its tolerance from the job's aim."""
    spec = state.units[ink.unit].spec
    if not (spec.aim_lab and ink.lab):
        return ""
    formula, limit = tolerance = spec.deviation_tolerance
    if (miss := float(tolerance.difference(spec.aim_lab, ink.lab))) <= limit:
        return ""
    shown = np.ceil(miss * 10) / 10 if round(miss, 1) <= limit else miss
    return f" {ink.ink} is {shown:.1f} {formula} from its aim, over the limit of {limit:g}."


def _unevenness(ink: InkReport) -> str:
    """Names an ink that no one target would hold within twice its tolerance, across the sheet."""
    zones = [(d, z + 1) for z, d in enumerate(ink.density) if d is not None and ink.counted[z]]
    if not zones or max(zones)[0] - min(zones)[0] <= 4 * ink.tolerance:
        return ""
    ends = " to ".join(f"{d:.2f} D in zone {zone}" for d, zone in (min(zones), max(zones)))
    return f" {ink.ink} runs from {ends}, and will be kept that uneven."
