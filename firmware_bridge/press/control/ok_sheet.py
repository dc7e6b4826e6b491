"""Marks a scanned sheet as OK: the last one, or an earlier one that the journal has supplied."""

from collections.abc import Sequence

import numpy as np

from chromaloop.firmware_bridge.press.control.side import Side
from chromaloop.firmware_bridge.press.control.state import State
from chromaloop.firmware_bridge.press.records import Decision, InkReport
from chromaloop.firmware_bridge.station.commands import RefusedError


def mark_last(state: State, sides: Sequence[Side], sheet: int | None) -> Decision:
    """Marks the sheet, by default the last, on each of these sides of which it is the last scan."""
    newest = state.scanned_side if state.scanned_side in sides else sides[0]
    last = newest.scan_number
    number = last if sheet is None else sheet
    scans = {s: s.last_scan for s in sides if s.last_scan and s.scan_number == number}
    if sheet is not None and not scans:
        latest = "" if last is None else f" The last is {newest.clock.name(last).lower()}."
        raise RefusedError(f"No scan of this job that counted has the number {sheet}.{latest}")
    if not scans:
        raise RefusedError(f"No scan{newest.of} has counted yet. Scan the sheet first.")
    if sheet is None and not all(side.last_scan_is_latest for side in scans):
        raise RefusedError(f"The latest scan did not count. Scan again, or name sheet {last}.")
    return mark(state, scans)


def mark(state: State, scans: dict[Side, Decision]) -> Decision:
    """Marks one sheet, from its scan of each of these sides."""
    side, scan = next(iter(scans.items()))
    number, inks = scan.impression or 0, [ink for each in scans.values() for ink in each.inks]
    name = f"{'Sheet' if scan.is_sheet_known else 'Scan'} {number}"
    for ink in inks:
        if ink.unfit or all(density is None for density in ink.density):
            raise RefusedError(ink.unfit or f"{name} shows no solid of {ink.ink}.")
    for each, own in scans.items():
        _hold_colour(state, each, own)
    is_alone = len(scans) == 1
    faults = "".join([*map(_unevenness, inks), *(_deviation(state, ink) for ink in inks)])
    locked = " Locked keys stay locked until released." * bool(state.locks)
    others = "".join(_kept(state, other) for other in state.sides if other not in scans)
    reason = f"{name} is the OK sheet{side.of if is_alone else ' of both sides'}."
    return state.retarget(
        list(scans),
        f"{reason}{others}{faults}{locked}",
        impression=number,
        side=side.name if is_alone else None,
    )


def _hold_colour(state: State, side: Side, scan: Decision) -> None:
    state.aiming.mark_ok(side.name, scan.impression or 0, scan.inks)
    if scan is side.last_scan:  # an earlier sheet says nothing of where the keys stand now
        others = {*state.aiming.adjustments.in_colour_once} - side.units.keys()
        state.aiming.note_in_colour([*others, *(ink.unit for ink in scan.inks)])
    for unit in side.units.values():
        unit.adopt()


def _kept(state: State, side: Side) -> str:
    number = state.aiming.ok_sheet(side.name)
    has = "has none yet" if number is None else f"keeps {side.clock.name(number).lower()}"
    return f" The {side.name} {has}."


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
