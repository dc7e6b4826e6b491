"""What the ink loop makes of a scan: whether it counts, what it shows, and which keys to move."""

from typing import Any

from chromaloop.firmware_bridge.press.moves import correction
from chromaloop.firmware_bridge.press.patches import UnusableScanError, condition_note
from chromaloop.firmware_bridge.press.records import Decision, Scanned
from chromaloop.firmware_bridge.press.sheet import Sheet, WrongInkError, read_sheet
from chromaloop.firmware_bridge.press.state import Moves, Proposal, State
from chromaloop.firmware_bridge.press.targets import Target

_MOST_WRONG_INK_SCANS = 3


def take_scan(state: State, scan: Scanned) -> Decision:
    number, awaited = state.clock.sheet_of(scan), state.awaited_dry
    named = None if scan.impression_guessed else scan.impression
    state.last_scan_is_latest = False
    try:
        _screen(scan)
        if scan.purpose == "dry" or (awaited and named in (None, awaited.sheet)):
            return _take_dry(state, scan, named, number)
        if state.link_fault:
            raise UnusableScanError("It came while the press could not be reached.")
        state.clock.check(number)
        sheet = read_sheet(scan, state.setup)
        state.clock.check_fresh(sheet.patches.density)
    except UnusableScanError as error:
        state.wrong_inks += isinstance(error, WrongInkError)
        if isinstance(error, WrongInkError) and state.wrong_inks >= _MOST_WRONG_INK_SCANS:
            return _lose_ink(state, f"{scan.source}: {error}", impression=number)
        return state.decide("ignored", f"{scan.source}: {error}", impression=number)
    state.last_scan = _correct(state, sheet, number, condition_note(scan, state.setup.conditions))
    return state.last_scan


def _screen(scan: Scanned) -> None:
    if scan.problem:
        raise UnusableScanError(scan.problem.removeprefix(f"{scan.source}: "))
    if scan.backlog:
        raise UnusableScanError("It was there before this job started.")
    if scan.purpose == "reference":
        raise UnusableScanError("It is marked as a reference scan.")


def _take_dry(state: State, scan: Scanned, named: int | None, number: int) -> Decision:
    """An unreadable scan leaves the wait on: its repeat must not pass for a fresh sheet."""
    sheet = state.aiming.ok_sheet if named is None else named
    if named is None and (awaited := state.awaited_dry):
        sheet = awaited.sheet
        if scan.purpose != "dry" and awaited.last_pull != state.status.last_pull:
            raise UnusableScanError(
                f"Sheet {sheet} is awaited, dry, but another has been pulled since. "
                "Ask for the dry scan again, or cancel it."
            )
    if not (wet := state.aiming.wet(sheet)):
        raise UnusableScanError("It is marked as a dry scan, of a sheet that was not scanned wet.")
    dry = state.targets.measured(read_sheet(scan, state.setup))
    losses = ", ".join(f"{k} {v:.2f}" for k, v in state.aiming.learn_dry_back(wet, dry).items())
    state.awaited_dry = None
    return state.retarget(f"Sheet {sheet} dried back by {losses} D.", impression=number)


def _correct(state: State, sheet: Sheet, number: int, note: str | None) -> Decision:
    state.wrong_inks, state.last_scan_is_latest = 0, True
    state.clock.accept(number, sheet.patches.density)
    state.first_scan_wait = state.first_scan_wait or max(state.status.impression - state.began, 1)
    state.drop_plans()
    state.job_targets = state.targets.of(sheet)
    state.aiming.remember_wet(
        number, {index: t.measured for index, t in state.job_targets.items() if not t.unread}
    )
    if note:
        for target in state.job_targets.values():
            target.notes.append(note)
    targets = state.aiming.applied(state.job_targets)
    usable = {index: target for index, target in targets.items() if not target.hold}
    deaf = []
    for index, target in usable.items():
        unit = state.units[index]
        unit.learn(number, sheet.solids[index], target, state.clock.surge_left(number))
        if unit.is_deaf(number, target) and state.engagement.mode != "advise":
            deaf.append(unit.spec.ink)
    inks = state.reports(targets)
    fine = (ink.unit for ink in inks if ink.in_colour)
    state.aiming.note_in_colour([*state.aiming.adjustments.in_colour_once, *fine])
    details = {"impression": number, "inks": inks}
    if deaf:
        return _lose_ink(
            state,
            f"The {', '.join(deaf)} keys moved, but the colour did not follow. "
            "Check the duct, the wiring, and that this paper can reach the aim.",
            **details,
        )
    if latched := state.engagement.latched:
        return state.decide("held", latched, **details)
    if moves := _plan(state, usable):
        return _offer(state, Proposal(number, moves), details)
    if holds := dict.fromkeys(target.hold for target in targets.values() if target.hold):
        return state.decide("held", " ".join(holds), **details)
    state.scan_due = None
    is_fine = all(ink.in_colour for ink in inks)
    reason = "No key needs to move." if is_fine else "No move would help now."
    return state.decide("steady", reason, **details)


def _lose_ink(state: State, reason: str, **details: Any) -> Decision:
    """What was learnt while the ink misbehaved would mislead after the repair."""
    for unit in state.units.values():
        unit.forget_film()
    return state.latch(reason, ink_lost=True, **details)


def _plan(state: State, targets: dict[int, Target]) -> Moves:
    """Advice covers what is locked too: the operator moves it all."""
    now, heed = state.status.impression, state.engagement.mode != "advise"
    state.met_sheets_per_hour = state.sheets_per_hour
    moves, limits = {}, state.setup.limits
    for index, target in targets.items():
        unit, sweep = state.units[index], state.may_sweep(index) or not heed
        density, surge_left = target.by_zone - unit.bare, state.clock.surge_left(now + 1)
        goal = unit.goal(density, surge_left, heed_locks=heed)
        moves[index] = correction(unit, goal, now, state.interval, state.steps, limits, sweep=sweep)
    return state.changes(moves)


def _offer(state: State, proposal: Proposal, details: dict[str, Any]) -> Decision:
    moves = proposal.moves
    if state.engagement.mode == "auto":
        return state.send(moves, approved=False, **details)
    state.proposal = proposal
    details |= moves._asdict()
    if state.engagement.mode == "advise":
        return state.decide("advised", f"Advice: move {moves}.", **details)
    return state.decide("proposed", f"Approve to move {moves}.", proposal=proposal.sheet, **details)
