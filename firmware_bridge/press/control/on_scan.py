"""What the ink loop makes of a scan: whether it counts, what it shows, and which keys to move."""

from dataclasses import replace
from typing import Any

from chromaloop.firmware_bridge.press.control import ductor
from chromaloop.firmware_bridge.press.control.advice import with_advice
from chromaloop.firmware_bridge.press.control.easing import steps_by_unit
from chromaloop.firmware_bridge.press.control.manual import allow_for_silence
from chromaloop.firmware_bridge.press.control.moves import correction
from chromaloop.firmware_bridge.press.control.shift_watch import find_shift
from chromaloop.firmware_bridge.press.control.state import Moves, Proposal, State
from chromaloop.firmware_bridge.press.control.targets import Target
from chromaloop.firmware_bridge.press.inking.planner import Goal
from chromaloop.firmware_bridge.press.records import Decision, Scanned
from chromaloop.firmware_bridge.press.scans.patches import UnusableScanError, condition_note
from chromaloop.firmware_bridge.press.scans.sheet import ScannedSheet, WrongInkError, read_sheet

_MOST_WRONG_INK_SCANS = 3
_TOLD_MOVES = 3
_HEADING_OUT = "Some zones are out or heading out."


def handle_scan(state: State, scan: Scanned) -> Decision:
    decision = _handle_scan(state, scan)
    if not state.setup.is_manual:
        return decision
    # The clock knows only of scans that counted.
    return decision.model_copy(update={"is_sheet_known": scan.named_sheet is not None})


def _handle_scan(state: State, scan: Scanned) -> Decision:
    number, awaited = state.clock.sheet_of(scan), state.awaited_dry
    named = scan.named_sheet
    state.last_scan_is_latest = False
    try:
        _screen(scan)
        if scan.purpose == "dry" or (awaited and named in (None, awaited.sheet)):
            return _take_dry(state, scan, named, number)
        if state.link_fault:
            raise UnusableScanError("It came while the press could not be reached.")
        state.clock.check(scan)
        ductor.check_scan(state, number)
        sheet = read_sheet(scan, state.setup)
        state.clock.check_fresh(sheet.patches.density)
    except UnusableScanError as error:
        state.wrong_inks += isinstance(error, WrongInkError)
        if isinstance(error, WrongInkError) and state.wrong_inks >= _MOST_WRONG_INK_SCANS:
            return _lose_ink(state, f"{scan.source}: {error}", impression=number)
        return state.decide("ignored", f"{scan.source}: {error}", impression=number)
    before = state.clock.last_scan
    state.clock.accept(scan, sheet.patches.density)
    if state.setup.is_manual:
        allow_for_silence(state)
        now = state.clock.printed + state.setup.scan_delay_impressions
        state.status, state.pull_in_sheets = replace(state.status, impression=now), None
    state.last_scan = _correct(state, scan, sheet, number)
    ductor.count_good(state, before, number)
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
    return state.retarget(
        f"{state.clock.name(sheet or 0)} dried back by {losses} D.", impression=number
    )


def _correct(state: State, scan: Scanned, sheet: ScannedSheet, number: int) -> Decision:
    state.wrong_inks, state.last_scan_is_latest = 0, True
    state.first_scan_wait = state.first_scan_wait or max(state.status.impression - state.began, 1)
    # In a hold the offer keeps its number, or scans would outrun the operator who types it.
    if not (state.engagement.latched and state.easing_offer):
        state.drop_plans()
    state.job_targets, state.pull_at = state.targets.of(sheet), None
    state.aiming.remember_wet(
        number, {index: t.measured for index, t in state.job_targets.items() if not t.unread}
    )
    if note := condition_note(scan, state.setup.conditions):
        for target in state.job_targets.values():
            target.notes.append(note)
    targets = state.aiming.applied(state.job_targets)
    usable = {index: target for index, target in targets.items() if not target.hold}
    clock, printed = state.clock, state.clock.printed
    for index, target in usable.items():
        state.units[index].learn(
            printed, sheet.solids[index], target, clock.surge_left(printed), is_timed=clock.is_timed
        )
        if scan.has_few_zones:
            state.units[index].zone_log.add(target.measured, state.units[index].keys_pct)
    fault = _wrong_response(state, printed, usable)
    inks = state.reports(targets)
    fine = {ink.unit for ink in inks if ink.on_target}
    unjudged = {ink.unit for ink in inks if ink.held or ink.unconfirmed}
    state.aiming.note_in_colour(fine | unjudged & {*state.aiming.adjustments.in_colour_once})
    details = {"impression": number, "inks": inks}
    if fault:
        return _lose_ink(state, fault, **details)
    state.scan_due, is_fine = None, all(ink.on_target for ink in inks)
    goals = {index: _goal(state, index, target) for index, target in usable.items()}
    if (latched := state.engagement.latched) or state.clock.is_too_soon(number):
        for index, goal in goals.items():
            state.units[index].planner(goal, state.units[index].sweep_pct)
        if latched:
            return state.decide("held", latched, **details)
        return state.decide("steady", "It is too soon after the last move for another.", **details)
    state.expect_scan(state.interval)
    if proposal := _plan(state, number, goals):
        return _offer(state, proposal, _HEADING_OUT * is_fine, details)
    if holds := dict.fromkeys(target.hold for target in targets.values() if target.hold):
        return state.decide("held", " ".join(holds), **details)
    reason = "No key needs to move." if is_fine else "No move would help now."
    if not is_fine and all(ink.on_target or ink.unconfirmed for ink in inks):
        reason = "The measured zones need no move. Measure another sheet, or the whole bar."
    return state.decide("steady", reason, **details)


def _wrong_response(state: State, sheet: int, targets: dict[int, Target]) -> str | None:
    """Why the colour cannot be trusted to follow the keys, if so."""
    units = [state.units[index] for index in targets]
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
    state.ease_at = state.status.impression
    return f"The {', '.join(unit.spec.ink for unit in wrong)} keys moved, but {what}"


def _lose_ink(state: State, reason: str, **details: Any) -> Decision:
    """What was learnt while the ink misbehaved would mislead after the repair."""
    for unit in state.units.values():
        unit.forget_film()
    return state.latch(reason, ink_lost=True, **details)


def _goal(state: State, index: int, target: Target) -> Goal:
    """The planner's goal for a unit. Advice covers locked keys too, as the operator moves all."""
    unit, now = state.units[index], state.status.impression
    return replace(
        unit.goal(target.by_zone - unit.bare),
        locked=unit.locked & (state.engagement.mode != "advise" or state.setup.is_manual),
        resting=unit.is_resting(now, state.interval),
        can_ease=state.is_auto,
        by_hand=state.setup.is_manual,
        surge_left=state.clock.surge_left(now + 1),
    )


def _plan(state: State, sheet: int, goals: dict[int, Goal]) -> Proposal | None:
    state.met_sheets_per_hour = state.sheets_per_hour
    now, is_advising = state.status.impression, state.engagement.mode == "advise"
    # For a unit that it says nothing of, this scan is as good as none.
    moves = steps_by_unit(state) if len(goals) < len(state.units) else {}
    for index, goal in goals.items():
        unit, sweep = state.units[index], state.may_sweep(index) or is_advising
        moves[index] = correction(unit, goal, now, state.interval, state.steps, sweep=sweep)
    if not (proposal := Proposal(sheet, state.changes(moves))).moves:
        return None
    if not is_advising:
        return proposal
    proposal = with_advice(state, proposal, goals, moves)
    if state.setup.is_manual:  # its keys are never shown
        proposal = replace(proposal, moves=Moves({}, {}))
    return proposal if proposal.advice else None


def _offer(state: State, proposal: Proposal, why: str, details: dict[str, Any]) -> Decision:
    moves = proposal.moves
    if state.is_auto:
        return state.correct(moves, approved=False, why=why, **details)
    state.proposal = proposal
    details |= moves._asdict()
    if state.engagement.mode == "advise":
        words = "; ".join(move.words(state.setup.console) for move in proposal.advice[:_TOLD_MOVES])
        if more := len(proposal.advice[_TOLD_MOVES:]):
            words += f"; and {more} more"
        reason = f"{why} Advice: {words}.".lstrip()
        return state.decide("advised", reason, advice=list(proposal.advice), **details)
    reason = f"{why} Approve to move {moves}.".lstrip()
    return state.decide("proposed", reason, proposal=proposal.sheet, **details)
