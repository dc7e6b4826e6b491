"""What the ink loop makes of a scan: whether it counts, what it shows, and which keys to move."""

from dataclasses import replace
from typing import Any

from chromaloop.firmware_bridge.press.control import ductor, run_out
from chromaloop.firmware_bridge.press.control.advice import with_advice
from chromaloop.firmware_bridge.press.control.double_hit import shared
from chromaloop.firmware_bridge.press.control.easing import steps_by_unit
from chromaloop.firmware_bridge.press.control.manual import allow_for_silence
from chromaloop.firmware_bridge.press.control.moves import correction
from chromaloop.firmware_bridge.press.control.proposal import Moves, Proposal
from chromaloop.firmware_bridge.press.control.side import Side
from chromaloop.firmware_bridge.press.control.state import State
from chromaloop.firmware_bridge.press.control.targets import Target
from chromaloop.firmware_bridge.press.control.watches.shift import find_shift
from chromaloop.firmware_bridge.press.inking.planner import Goal
from chromaloop.firmware_bridge.press.records import Decision, Scanned
from chromaloop.firmware_bridge.press.scans.patches import UnusableScanError, condition_note
from chromaloop.firmware_bridge.press.scans.sheet import ScannedSheet, WrongInkError, read_sheet
from chromaloop.firmware_bridge.press.scans.which_side import which_side

_MOST_WRONG_INK_SCANS = 3
_TOLD_MOVES = 3
_HEADING_OUT = "Some zones are out or heading out."


def handle_scan(state: State, scan: Scanned) -> Decision:
    try:
        _screen(scan)
        (side,) = state.sides_named(which_side(scan, state.setup))
    except UnusableScanError as error:
        decision = _ignore(state, scan, error)
    else:
        decision = _handle_scan(state, side, scan)
    if not state.setup.is_manual:
        return decision
    # The clock knows only of scans that counted.
    return decision.model_copy(update={"is_sheet_known": scan.named_sheet is not None})


def _ignore(state: State, scan: Scanned, error: UnusableScanError) -> Decision:
    """Ignores a scan before its side is known, so it may be the latest of either."""
    sides = state.sides_named(scan.side) or state.sides
    for side in sides:
        side.last_scan_is_latest = False
    number, name = sides[0].clock.sheet_of(scan), sides[0].name and scan.side
    return state.decide("ignored", f"{scan.source}: {error}", impression=number, side=name)


def _handle_scan(state: State, side: Side, scan: Scanned) -> Decision:
    number, awaited = side.clock.sheet_of(scan), side.awaited_dry
    named, details = scan.named_sheet, {"impression": number, "side": side.name}
    side.last_scan_is_latest = False
    try:
        if scan.purpose == "dry" or (awaited and named in (None, awaited.sheet)):
            return state.retarget([side], _take_dry(state, side, scan), **details)
        if state.link_fault:
            raise UnusableScanError("It came while the press could not be reached.")
        side.clock.check(scan)
        ductor.check_scan(state, number)
        sheet = read_sheet(scan, side.setup)
        side.clock.check_fresh(sheet.patches.density)
    except UnusableScanError as error:
        side.wrong_inks += isinstance(error, WrongInkError)
        if isinstance(error, WrongInkError) and side.wrong_inks >= _MOST_WRONG_INK_SCANS:
            return _lose_ink(state, side, f"{scan.source}: {error}", **details)
        return state.decide("ignored", f"{scan.source}: {error}", **details)
    before, state.scanned_side = side.clock.last_scan, side
    if state.setup.is_manual:
        allow_for_silence(state, side)  # at the time of the advice, so before the clock goes on
    side.clock.accept(scan, sheet.patches.density)
    if state.setup.is_manual:
        state.status, state.pull_in_sheets = replace(state.status, impression=side.clock.now), None
    side.last_scan = _correct(state, side, scan, sheet, number)
    run_out.count_good(state, side, before, number)
    return side.last_scan


def _screen(scan: Scanned) -> None:
    if scan.problem:
        raise UnusableScanError(scan.problem.removeprefix(f"{scan.source}: "))
    if scan.backlog:
        raise UnusableScanError("It was there before this job started.")
    if scan.purpose == "reference":
        raise UnusableScanError("It is marked as a reference scan.")


def _take_dry(state: State, side: Side, scan: Scanned) -> str:
    """An unreadable scan leaves the wait on: its repeat must not pass for a fresh sheet."""
    named = scan.named_sheet
    sheet = state.aiming.ok_sheet(side.name) if named is None else named
    if named is None and (awaited := side.awaited_dry):
        sheet = awaited.sheet
        if scan.purpose != "dry" and awaited.last_pull != state.status.last_pull:
            raise UnusableScanError(
                f"Sheet {sheet} is awaited, dry, but another has been pulled since. "
                "Ask for the dry scan again, or cancel it."
            )
    if not (wet := state.aiming.wet(side.name, sheet)):
        raise UnusableScanError("It is marked as a dry scan, of a sheet that was not scanned wet.")
    dry = side.targets.measured(read_sheet(scan, side.setup))
    losses = ", ".join(f"{k} {v:.2f}" for k, v in state.aiming.learn_dry_back(wet, dry).items())
    side.awaited_dry = None
    return f"{side.clock.name(sheet or 0)} dried back by {losses} D."


def _correct(state: State, side: Side, scan: Scanned, sheet: ScannedSheet, number: int) -> Decision:
    side.wrong_inks, side.last_scan_is_latest = 0, True
    state.first_scan_wait = state.first_scan_wait or max(state.status.impression - state.began, 1)
    # In a hold the offer keeps its number, or scans would outrun the operator who types it.
    if not (state.engagement.latched and side.easing_offer):
        state.drop_plans([side])
    side.job_targets, state.pull_at = side.targets.of(sheet), None
    state.aiming.remember_wet(
        side.name,
        number,
        {index: t.measured for index, t in side.job_targets.items() if not t.unread},
    )
    if note := condition_note(scan, state.setup.conditions):
        for target in side.job_targets.values():
            target.notes.append(note)
    targets = state.aiming.applied(side.job_targets)
    usable = {index: target for index, target in targets.items() if not target.hold}
    clock, printed = side.clock, side.clock.printed
    for index, target in usable.items():
        side.units[index].learn(
            printed, sheet.solids[index], target, clock.surge_left(printed), is_timed=clock.is_timed
        )
        if scan.has_few_zones:
            side.units[index].zone_log.add(target.measured, side.units[index].keys_pct)
    fault = _wrong_response(state, side, printed, usable)
    inks = state.reports(targets)
    fine = {ink.unit for ink in inks if ink.on_target}
    unjudged = {ink.unit for ink in inks if ink.held or ink.unconfirmed}
    unjudged |= state.units.keys() - side.units.keys()
    state.aiming.note_in_colour(fine | unjudged & {*state.aiming.adjustments.in_colour_once})
    details = {"impression": number, "side": side.name, "inks": inks}
    if fault:
        return _lose_ink(state, side, fault, **details)
    side.scan_due, is_fine = None, all(ink.on_target for ink in inks)
    goals = {index: _goal(state, side, index, target) for index, target in usable.items()}
    if (latched := state.engagement.latched) or side.clock.is_too_soon(number):
        for index, goal in goals.items():
            side.units[index].planner(goal, side.units[index].sweep_pct)
        if latched:
            return state.decide("held", latched, **details)
        return state.decide("steady", "It is too soon after the last move for another.", **details)
    state.expect_scan(side, state.interval(side))
    if proposal := _plan(state, side, number, goals):
        return _offer(state, side, proposal, _HEADING_OUT * is_fine, details)
    if holds := dict.fromkeys(target.hold for target in targets.values() if target.hold):
        return state.decide("held", " ".join(holds), **details)
    reason = "No key needs to move." if is_fine else "No move would help now."
    if not is_fine and all(ink.on_target or ink.unconfirmed for ink in inks):
        reason = "The measured zones need no move. Measure another sheet, or the whole bar."
    return state.decide("steady", reason, **details)


def _wrong_response(state: State, side: Side, sheet: int, targets: dict[int, Target]) -> str | None:
    """Why the colour cannot be trusted to follow the keys, if so."""
    units = [side.units[index] for index in targets]
    wrong = [unit for unit in units if unit.is_unresponsive(sheet, targets[unit.spec.index])]
    what = "the colour did not follow. Check the duct, the wiring, and that this paper can reach"
    what += " the aim."
    if shift := find_shift([unit.shift_watch for unit in units]):
        wrong = [units[place] for place in shift.units]
        what = (
            f"the colour changed {shift.where}. Check the zone numbers of the colour bar, "
            "the sheet's place in the scanner, and the wiring."
        )
    # A person may not have made the moves. Only a shift cannot come from that.
    if not wrong or (state.engagement.mode == "advise" and not shift):
        return None
    for unit in wrong:
        unit.ease_to_last_response(state.steps.key_pct)
    side.ease_at = side.clock.now
    return f"The {', '.join(unit.spec.name for unit in wrong)} keys moved, but {what}"


def _lose_ink(state: State, side: Side, reason: str, /, **details: Any) -> Decision:
    """What was learnt while the ink misbehaved would mislead after the repair."""
    for unit in side.units.values():
        unit.forget_film()
    return state.latch(reason, ink_lost=True, **details)


def _goal(state: State, side: Side, index: int, target: Target) -> Goal:
    """The planner's goal for a unit. Advice covers locked keys too, as the operator moves all."""
    unit, now = side.units[index], side.clock.now
    return replace(
        unit.goal(target.by_zone - unit.bare),
        locked=unit.locked & (state.engagement.mode != "advise" or state.setup.is_manual),
        resting=unit.is_resting(now, state.interval(side)),
        can_ease=state.is_auto,
        by_hand=state.setup.is_manual,
        surge_left=side.clock.surge_left(now + 1),
    )


def _plan(state: State, side: Side, sheet: int, goals: dict[int, Goal]) -> Proposal | None:
    side.met_sheets_per_hour = state.sheets_per_hour
    now, is_advising = side.clock.now, state.engagement.mode == "advise"
    # For a unit that it says nothing of, this scan is as good as none.
    moves = steps_by_unit(state, side) if len(goals) < len(side.units) else {}
    for index, goal in goals.items():
        unit, sweep = side.units[index], state.may_sweep(index) or is_advising
        moves[index] = correction(unit, goal, now, state.interval(side), state.steps, sweep=sweep)
    moves = shared(state.units, goals, moves, state.steps)
    if not (proposal := Proposal(sheet, state.changes(moves))).moves:
        return None
    if not is_advising:
        return proposal
    proposal = with_advice(state, side, proposal, goals, moves)
    if state.setup.is_manual:  # its keys are never shown
        proposal = replace(proposal, moves=Moves({}, {}))
    return proposal if proposal.advice else None


def _offer(
    state: State, side: Side, proposal: Proposal, why: str, details: dict[str, Any]
) -> Decision:
    moves = proposal.moves
    if state.is_auto:
        return state.correct([side], moves, approved=False, why=why, **details)
    number = state.offer(side, proposal)
    details |= moves._asdict()
    if state.engagement.mode == "advise":
        words = "; ".join(move.words(state.setup.console) for move in proposal.advice[:_TOLD_MOVES])
        if more := len(proposal.advice[_TOLD_MOVES:]):
            words += f"; and {more} more"
        reason = f"{why} Advice: {words}.".lstrip()
        details["proposal"] = number if side.name else None
        return state.decide("advised", reason, advice=list(proposal.advice), **details)
    reason = f"{why} Approve to move {moves}.".lstrip()
    for other in state.sides:
        if other is not side and other.proposal and not other.is_proposal_stale:
            reason += f" That also moves {other.proposal.moves}{other.of}."
    return state.decide("proposed", reason, proposal=number, **details)
