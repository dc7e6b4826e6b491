"""The table of a press operator's commands: each one's fields, rules and decision."""

from dataclasses import dataclass
from typing import Literal

from chromaloop.config.job import SheetSide
from chromaloop.config.messages import phrase
from chromaloop.config.mistakes import shown
from chromaloop.firmware_bridge.press.control import ductor, easing, manual
from chromaloop.firmware_bridge.press.control.aiming import WET_SHEETS
from chromaloop.firmware_bridge.press.control.approval import TOO_OLD
from chromaloop.firmware_bridge.press.control.ok_sheet import mark, mark_last
from chromaloop.firmware_bridge.press.control.on_forecast import begin_preset, planned_preset
from chromaloop.firmware_bridge.press.control.proposal import Moves, Proposal, count_controls
from chromaloop.firmware_bridge.press.control.run_out import begin_run_out
from chromaloop.firmware_bridge.press.control.side import AwaitedDry, Side
from chromaloop.firmware_bridge.press.control.state import State
from chromaloop.firmware_bridge.press.control.unit import Unit
from chromaloop.firmware_bridge.press.hand_move import HandMove
from chromaloop.firmware_bridge.press.inking.overdrive import Overdrive
from chromaloop.firmware_bridge.press.records import Command, Decision, KeysByUnit
from chromaloop.firmware_bridge.station.basis import CONTROL
from chromaloop.firmware_bridge.station.commands import CommandTable, RefusedError, Rules
from chromaloop.firmware_bridge.station.engagement import OPERATOR_HOLDS_KEYS, Mode

_MOST_NUDGE_DENSITY = 0.3

_Effect = Literal[
    "preset",
    "plan",
    "measure",
    "whole_bar",
    "calibrate",
    "restart_bar",
    "job",
    "learn",
    "recall",
]


@dataclass(frozen=True)
class PressRules(Rules):
    on_page: bool = True
    # What the live loop does besides asking for the decision.
    effect: _Effect | None = None


COMMANDS = CommandTable[State, Decision, PressRules]()


def handle_command(state: State, command: Command) -> Decision:
    try:
        sides = _sides(state, command.side)
        if command.recalled and all(side.scan_number != command.sheet for side in sides):
            if len(sides) > 1:
                raise RefusedError(phrase("Name the side of an earlier sheet, with {side}."))
            return mark(state, {sides[0]: command.recalled})
        return COMMANDS.run(state, command)
    except RefusedError as refusal:
        return state.decide("refused", str(refusal))


@COMMANDS.add(PressRules(urgent=True))
def hold(state: State) -> Decision:
    state.engagement.latch(OPERATOR_HOLDS_KEYS)
    state.drop_plans()
    return state.decide("held", "The keys are held. Choose a mode to resume.")


@COMMANDS.add(PressRules(may_run_late=lambda asked: asked.mode == "advise", rests_on=CONTROL))
def mode(state: State, mode: Mode) -> Decision:
    if state.setup.is_manual and mode != "advise":
        raise RefusedError(manual.ONLY_ADVISES)
    state.engagement.engage(mode)
    state.drop_plans()
    for unit in state.units.values():
        unit.adopt()
    return state.decide("noted", f"The mode is {mode}, from the next scan.")


@COMMANDS.add(PressRules(may_run_late=True, rests_on=CONTROL, effect="job"))
def job(state: State, job: str) -> Decision:
    return state.decide("noted", f"{ductor.end_with_job(state)} The job is now {job}.".lstrip())


@COMMANDS.add(PressRules(rests_on=CONTROL, effect="preset"))
def preset(state: State, insist: bool = False) -> Decision:
    return begin_preset(state, insist=insist)


@COMMANDS.add(PressRules(on_page=False, effect="plan"))
def plan_preset(state: State) -> Decision:
    return planned_preset(state)


@COMMANDS.add(PressRules(rests_on=CONTROL))
def run_out(state: State) -> Decision:
    return begin_run_out(state, approved=True)


@COMMANDS.add(PressRules(effect="measure"))
def scan(state: State, side: SheetSide | None = None) -> Decision:
    _sides(state, side)
    return Decision(outcome="noted", reason="Measuring.")


@COMMANDS.add(PressRules(effect="whole_bar"))
def whole_bar(state: State) -> Decision:
    return state.decide("noted", "The station asks for the whole bar of this sheet.")


@COMMANDS.add(PressRules(effect="calibrate"))
def calibrate(state: State) -> Decision:
    return state.decide("noted", "Calibration begins. Follow the prompts.")


@COMMANDS.add(PressRules(on_page=False))
def move(state: State, keys_pct: KeysByUnit) -> Decision:
    decision = state.send(Moves(keys_pct, {}), approved=True)
    if decision.outcome == "sent":  # or a preset's next step would undo it
        state.drop_plans()
    for index, by_zone in state.sent.keys_pct.items():
        unit = state.units[index]
        wanted_pct = unit.keys_with(by_zone)
        unit.overdrive.leave(wanted_pct != unit.keys_pct, wanted_pct)
    return decision.model_copy(update={"adjustments": state.adjustments})


@COMMANDS.add(PressRules(rests_on=CONTROL))
def approve(
    state: State,
    proposal: int | None = None,
    moves: tuple[HandMove, ...] | None = None,
    side: SheetSide | None = None,
) -> Decision:
    """Sends the proposal or, on a manual press, takes its moves or these as made."""
    if state.setup.is_manual:
        answered = _waiting(state, proposal, side)
        for made in moves or ():
            (own,) = state.sides_of([_unit(state, made.ink).spec.index])
            if own.proposal and own not in answered:  # or the move would be counted twice
                raise RefusedError(
                    f"The advice{own.of} is proposal {own.proposal.number}, which this does not "
                    "answer. Look again, then say which moves were made."
                )
            _check_zones(state, made.zones)
        whole = Proposal.joined([*answered.values()])
        return manual.confirm(state, [*answered], whole, whole.advice if moves is None else moves)
    if moves is not None:
        raise RefusedError("This press tells the station of its own keys. Leave the moves out.")
    offers = [each.easing_offer for each in state.sides]
    # During a hold, only an approval that names the easing move can have meant it.
    names_offer = any(offer and offer.number == proposal for offer in offers)
    if not names_offer or state.engagement.mode == "advise":
        if state.engagement.latched:
            raise RefusedError(f"{state.engagement.latched} {easing.alarm(state) or ''}".rstrip())
        if state.engagement.mode != "approve":
            raise RefusedError(
                f"The mode is {state.engagement.mode}. Choose approve, then scan a sheet."
            )
    return _send_approved(state, _waiting(state, proposal, side))


def _send_approved(state: State, waiting: dict[Side, Proposal]) -> Decision:
    """Easing off is sent even in a hold, which stays on."""
    fresh = {side: each for side, each in waiting.items() if not side.is_proposal_stale}
    if not fresh:
        raise RefusedError(TOO_OLD)
    why = [f"The proposal{side.of} is too old." for side in waiting if side not in fresh]
    scanned, moves = [side for side, each in fresh.items() if not each.eases], []
    for side, each in fresh.items():
        side.is_easing_approved |= each.eases
        moves.append(easing.next_step(state, side) if each.eases else each.moves)
    why += ["Easing off."] * (len(scanned) < len(fresh))
    number = max(each.number for each in fresh.values())
    return state.correct(
        scanned, Moves.joined(moves), approved=True, why=" ".join(why), proposal=number
    )


@COMMANDS.add(PressRules())
def reject(state: State, proposal: int | None = None, side: SheetSide | None = None) -> Decision:
    waiting = _waiting(state, proposal, side)
    for each, own in waiting.items():
        each.proposal = None
        for unit in each.units.values() if own.eases else ():
            unit.overdrive = Overdrive(unit.keys_pct)
    whole = Proposal.joined([*waiting.values()])
    if state.setup.is_manual:
        return manual.decline(state, whole)
    return state.decide("noted", f"Proposal {whole.number} is rejected.")


@COMMANDS.add(PressRules(effect="learn"))
def keys(state: State, ink: str, keys: tuple[float, ...], sweep: float | None = None) -> Decision:
    """Takes a unit's final keys, as read off a manual press's console, to learn presets from."""
    if not state.setup.is_manual:
        raise RefusedError("This press tells the station of its own keys, so it learns by itself.")
    return manual.take_keys(state, _unit(state, ink), keys, sweep)


@COMMANDS.add(PressRules(may_run_late=True))
def lock(state: State, ink: str, zones: tuple[int, ...] | None = None) -> Decision:
    (unit, *_), every = _units(state, ink), range(state.setup.zones)
    _check_zones(state, zones)
    chosen = sorted(set(zones or every))
    for zone in chosen:
        unit.locks.setdefault(zone, "operator")
    what = unit.name_keys(chosen) if zones else f"All {unit.spec.name} keys"
    return state.retarget(state.sides_of([unit.spec.index]), f"{what}: locked until released.")


@COMMANDS.add(PressRules())
def release(state: State, ink: str | None = None, zones: tuple[int, ...] | None = None) -> Decision:
    """Unlock keys and, if no zones are named, the sweep too."""
    keys, sweeps = 0, set(state.aiming.adjustments.locked_sweeps)
    units = _units(state, ink) if ink else state.units.values()
    freed = set() if zones else sweeps & {unit.spec.index for unit in units}
    state.aiming.lock_sweeps(sweeps - freed)
    changed = set(freed)
    for unit in units:
        locked = [zone for zone in unit.locks if not zones or zone in zones]
        unit.release(locked)
        keys += len(locked)
        changed |= {unit.spec.index} if locked else set()
    if not (keys or freed):
        raise RefusedError("No such key is locked.")
    return state.retarget(state.sides_of(changed), f"Released {count_controls(keys, len(freed))}.")


@COMMANDS.add(PressRules())
def nudge(state: State, ink: str, density: float) -> Decision:
    spec = _units(state, ink)[0].spec
    index, ink = spec.index, spec.name if spec.partner is None else spec.ink
    total = round(state.aiming.adjustments.nudges.get(index, 0.0) + density, 3)
    if abs(total) > _MOST_NUDGE_DENSITY:
        raise RefusedError(
            f"A target can be nudged by {_MOST_NUDGE_DENSITY:.2f} D in all. "
            f"Give {ink} another aim in the job."
        )
    target, (side,) = state.job_targets.get(index), state.sides_of([index])
    if target and target.density is not None and state.aiming.ok_sheet(side.name) is None:
        low, high = target.window
        if target.density + total > high if density > 0 else target.density + total < low:
            raise RefusedError(f"That would take {ink} out of its density window.")
    state.aiming.nudge(index, total)
    if spec.partner is not None:
        state.aiming.nudge(spec.partner, total)
    return state.retarget(
        [side], f"The {ink} target is nudged by {total:+.2f} D, from the next scan."
    )


@COMMANDS.add(PressRules(effect="recall"))
def ok_sheet(state: State, sheet: int | None = None, side: SheetSide | None = None) -> Decision:
    return mark_last(state, _sides_of_sheet(state, side), sheet)


@COMMANDS.add(PressRules())
def clear_ok_sheet(state: State, side: SheetSide | None = None) -> Decision:
    sides = [each for each in _sides(state, side) if state.aiming.ok_sheet(each.name) is not None]
    if not sides:
        raise RefusedError("No sheet is marked as OK.")
    for each in sides:
        state.aiming.clear_ok(each.name)
    name, of = (sides[0].name, sides[0].of) if len(sides) == 1 else (None, "")
    reason = f"The job's own targets{of} hold again, from the next scan."
    return state.retarget(sides, reason, side=name)


@COMMANDS.add(PressRules(effect="restart_bar"))
def dry(state: State, sheet: int | None = None, side: SheetSide | None = None) -> Decision:
    sheet = state.aiming.ok_sheet(side) if sheet is None else sheet
    if sheet is None:
        raise RefusedError("No sheet is marked as OK. Name the sheet that was scanned wet.")
    sides = [each for each in _sides_of_sheet(state, side) if state.aiming.wet(each.name, sheet)]
    if not sides:
        raise RefusedError(
            f"Sheet {sheet} is neither the OK sheet nor among this run's last {WET_SHEETS} scans."
        )
    for each in sides:
        each.awaited_dry = AwaitedDry(sheet, state.status.last_pull)
    what = f"sheet {sheet}" if sides[0].clock.is_sheet_known else f"the sheet of scan {sheet}"
    if names := [each.name for each in sides if each.name]:
        what = f"the {' and '.join(names)} of {what}"
    return state.decide("noted", f"Scan {what} now. It is taken as dry, and moves no key.")


@COMMANDS.add(PressRules(effect="restart_bar"))
def cancel_dry(state: State, side: SheetSide | None = None) -> Decision:
    if not (sides := [each for each in _sides(state, side) if each.awaited_dry]):
        raise RefusedError("No dry sheet is awaited.")
    for each in sides:
        each.awaited_dry = None
    return state.decide("noted", "The next scan counts as a fresh sheet.")


def _sides(state: State, name: SheetSide | None) -> list[Side]:
    if not (sides := state.sides_named(name)):
        raise RefusedError(f"This job does not control the {name}.")
    return sides


def _sides_of_sheet(state: State, name: SheetSide | None) -> list[Side]:
    """Scans that name no sheet are counted by side, so one number may be two different sheets."""
    sides = _sides(state, name)
    if len(sides) > 1 and any(each.last_scan and not each.clock.is_sheet_known for each in sides):
        raise RefusedError(phrase("These scans name no sheet, so name the side, with {side}."))
    return sides


def _units(state: State, ink: str) -> list[Unit]:
    """The unit with this name, or both of the double hit that it names."""
    found = state.setup.units_called(ink)
    if len(found) == 2 and found[0].partner == found[1].index:
        return [state.units[unit.index] for unit in found]
    return [_unit(state, ink)]


def _unit(state: State, ink: str) -> Unit:
    found = state.setup.units_called(ink)
    names = ", ".join(unit.name for unit in found or state.setup.units)
    if not found:
        raise RefusedError(f"This job has no ink {shown(ink)}. It has {names}.")
    if len(found) > 1:
        raise RefusedError(f"{shown(ink)} is in more than one unit. Name one of: {names}.")
    return state.units[found[0].index]


def _check_zones(state: State, zones: tuple[int, ...] | None) -> None:
    if not set(zones or ()) <= set(range(state.setup.zones)):
        raise RefusedError(f"The press has no such zone: it has {state.setup.zones}.")


def _waiting(state: State, named: int | None, side: SheetSide | None) -> dict[Side, Proposal]:
    """The named proposal, and the other side's if that is older, so was shown together with it."""
    if not (waiting := {each: each.proposal for each in _sides(state, side) if each.proposal}):
        raise RefusedError("No proposal is waiting. Scan a sheet.")
    numbers = [each.proposal.number for each in state.sides if each.proposal]
    shown = {each: own for each, own in waiting.items() if named is None or own.number <= named}
    if named not in (None, *numbers) or not shown:
        raise RefusedError(f"Proposal {named} is out of date. Look at proposal {max(numbers)}.")
    return shown
