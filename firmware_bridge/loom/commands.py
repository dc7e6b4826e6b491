"""The table of a weaver's commands: each one's fields, rules and decision."""

from dataclasses import dataclass
from typing import Literal

from chromaloop.colorimetry.draft import Draft, named_weave
from chromaloop.drivers.machines.loom_contract import LoomSettings
from chromaloop.firmware_bridge.loom import guard
from chromaloop.firmware_bridge.loom.by_hand import (
    hand_changes,
    name_changes,
    unconfirmed,
    with_set,
)
from chromaloop.firmware_bridge.loom.cloth import (
    describe,
    draft_of_weave,
    name_settings,
    name_swatch,
    seen_under,
    stocked,
)
from chromaloop.firmware_bridge.loom.command_check import command_refusal
from chromaloop.firmware_bridge.loom.doubt import doubt_about
from chromaloop.firmware_bridge.loom.lot import Construction, Swatch
from chromaloop.firmware_bridge.loom.records import Command, Decision, Outcome
from chromaloop.firmware_bridge.loom.state import LoomState
from chromaloop.firmware_bridge.loom.yarns import Colour, Yarn
from chromaloop.firmware_bridge.station.basis import CONTROL
from chromaloop.firmware_bridge.station.commands import CommandTable, RefusedError, Rules
from chromaloop.firmware_bridge.station.engagement import Mode
from chromaloop.inference.cloth.layout import WEAVES

_MOST_COLOUR_NUMBER = 2**31 - 1


@dataclass(frozen=True)
class LoomRules(Rules):
    uses_stock: bool = False  # so the stock file is read again first
    starts_picks: bool = False  # so it must be journalled first, and never waits for the stock
    effect: Literal["set_pick", "edit_table"] | None = None  # what the live loop does afterwards


COMMANDS = CommandTable[LoomState, Decision, LoomRules](
    stored_as=dict.fromkeys(("colour_number", "option", "selector", "pick", "cloth"), "number")
)


def handle_command(state: LoomState, command: Command) -> Decision:
    if not COMMANDS.rules(command).urgent:
        _refuse_if(command_refusal(command))
    return COMMANDS.run(state, command)


@COMMANDS.add(LoomRules(uses_stock=True))
def warp(
    state: LoomState,
    name: str | None = None,
    colour: Colour | None = None,
    colour_number: int | None = None,
) -> Decision:
    return _set_yarn(state, "warp", name, colour, colour_number)


@COMMANDS.add(LoomRules(uses_stock=True))
def weft(
    state: LoomState,
    name: str | None = None,
    colour: Colour | None = None,
    colour_number: int | None = None,
) -> Decision:
    return _set_yarn(state, "weft", name, colour, colour_number)


def _set_yarn(
    state: LoomState, role: str, name: str | None, colour: Colour | None, colour_number: int | None
) -> Decision:
    if not 0 <= (colour_number or 0) <= _MOST_COLOUR_NUMBER:
        raise RefusedError(
            f"No draft has a colour {colour_number}. Give the number of one of its colours."
        )
    if colour:
        yarn = Yarn(id=name or f"measured {role}", colour=colour)
    else:
        yarn = stocked(state.stock, name or "")
    state.outdate("options", "nearest")
    if colour_number is None:
        state.change(**{role: yarn})
        return Decision(outcome="noted", reason=f"The {role} is {yarn.id}.")
    state.change(yarns=state.plan.yarns | {colour_number: yarn})
    return Decision(outcome="noted", reason=f"The draft's colour {colour_number} is {yarn.id}.")


@COMMANDS.add(LoomRules())
def draft(state: LoomState, name: str | None = None, draft: Draft | None = None) -> Decision:
    state.outdate("options", "nearest")
    before = state.plan
    if draft:
        state.change(draft=seen_under(draft, state.conditions), weave=None, draft_file=name)
        reason = f"The draft {f'{name} ' if name else ''}has {len(draft.lifts)} picks."
    else:
        named = draft_of_weave(name or "", state.limits.shafts)
        state.change(draft=named, weave=name, draft_file=None)
        reason = f"The weave is {name}."
    # A colour's number means something only in its own draft.
    if before.yarns and before.draft and not before.weave and before.draft != state.plan.draft:
        state.change(yarns={})
        reason += " The yarns given to the last draft's colour numbers no longer apply."
    return Decision(outcome="noted", reason=reason)


@COMMANDS.add(LoomRules())
def density(state: LoomState, picks_per_cm: float | None = None) -> Decision:
    state.change(picks_per_cm=_allowed(state, picks_per_cm))
    how = "Beat to that." if state.limits.is_dobby else _next_step(state)
    reason = f"The density is {state.plan.picks_per_cm:g} picks per cm. {how}"
    return Decision(outcome="noted", reason=reason)


@COMMANDS.add(LoomRules(uses_stock=True))
def target(state: LoomState, colour: Colour | None = None) -> Decision:
    if not (target := colour or state.plan.target):
        raise RefusedError("There is no target yet. Give its Lab, or measure it.")
    state.change(target=target)
    ranking = state.shade_model.rank(state.problem(target, state.construction()), _weaves(state))
    if target != state.before_command.target:
        state.outdate("grade")
    return Decision(
        outcome="noted",
        reason=ranking.note or "The target is within reach. Choose a cloth.",
        options=ranking.options,
        reachable=ranking.reachable,
    )


def _weaves(state: LoomState) -> list[str]:
    """The named weaves that fit this loom's shafts. A weaver's own draft is never replaced."""
    fit = (
        name for name in WEAVES if not guard.lifts_refusal(named_weave(name).lifts, state.limits)
    )
    return list(fit) if state.plan.weave else []


@COMMANDS.add(LoomRules(rests_on=("ranking",)))
def choose(state: LoomState, option: int | None = None) -> Decision:
    options = state.last.options.options if state.last.options else []
    if not 1 <= (option or 0) <= len(options):
        raise RefusedError(f"There is no option {option}. Give the target again.")
    chosen = options[(option or 0) - 1].construction
    _adopt(state, chosen)
    return Decision(outcome="noted", reason=f"Chosen: {describe(chosen)}. {_next_step(state)}")


def _next_step(state: LoomState) -> str:
    return "Set the loom to it by hand." if state.limits.is_manual else "Send it to the loom."


def _adopt(state: LoomState, construction: Construction) -> None:
    state.change(weft=construction.weft, picks_per_cm=_allowed(state, construction.picks))
    if construction.weave and construction.weave != state.plan.weave:
        draft = draft_of_weave(construction.weave, state.limits.shafts)
        state.change(draft=draft, weave=construction.weave)


def _allowed(state: LoomState, picks_per_cm: float | None) -> float:
    if picks_per_cm is None:
        raise RefusedError("That names no density. Give picks per cm.")
    step, (low, high) = state.limits.density_step_per_cm, state.job.picks_range
    _refuse_if(guard.density_refusal(picks_per_cm, (low, high)))
    near = (round((round(picks_per_cm / step) + more) * step, 6) for more in (0, -1, 1))
    return next(
        (each for each in near if not guard.density_refusal(each, (low, high))), picks_per_cm
    )


@COMMANDS.add(LoomRules(rests_on=(*CONTROL, "plan")))
def send(state: LoomState, selector: int | None = None) -> Decision:
    _refuse_if(state.engagement.refusal(approved=True) or _selector_refusal(state, selector))
    if state.limits.is_manual:
        return _issue_ticket(state)
    if not state.limits.is_dobby:
        return _send_settings(state, selector)
    if not state.plan.draft:
        raise RefusedError("There is no weave yet. Load a draft, or name a weave.")
    lifts = state.plan.draft.lifts
    _refuse_if(guard.lifts_refusal(lifts, state.limits))
    state.plan = with_set(state.plan, "weave")
    if lifts == state.plan.sent_lifts:
        return _asking(state, "noted", "The loom has this draft, and keeps its place.")
    state.change(sent_lifts=lifts)
    reason = f"The loom gets {len(lifts)} picks. Beat to {state.plan.picks_per_cm:g} per cm."
    return _asking(state, "sent", reason)


def _asking(
    state: LoomState, outcome: Outcome, reason: str, settings: LoomSettings | None = None
) -> Decision:
    """The decision on a send, which also names what the send has left to the weaver."""
    if changes := hand_changes(state.plan, state.limits):
        reason += f" Change by hand: {name_changes(changes)}. Confirm it when that is done."
    return Decision(outcome=outcome, reason=reason, settings=settings)


@COMMANDS.add(LoomRules(rests_on=("plan",)))
def confirm(state: LoomState) -> Decision:
    if not (changes := hand_changes(state.plan, state.limits)):
        return Decision(outcome="noted", reason="No change by hand is waiting to be confirmed.")
    state.plan = with_set(state.plan, *changes)
    return Decision(outcome="noted", reason=f"Changed by hand: {name_changes(changes)}.")


def _selector_refusal(state: LoomState, selector: int | None) -> str | None:
    if selector is not None and (state.limits.is_dobby or state.limits.is_manual):
        return "Only a PLC loom has weft selectors. Leave the selector out."
    return None


def _issue_ticket(state: LoomState) -> Decision:
    planned, plan = state.construction(), state.plan
    assert plan.draft
    _refuse_if(guard.lifts_refusal(plan.draft.lifts, state.limits))
    # Not through `change`, since a ticket leaves a proposal waiting.
    state.plan = plan.model_copy(update={"sent_lifts": plan.draft.lifts})
    return _asking(state, "noted", f"Set the loom by hand: {describe(planned)}.")


def _send_settings(state: LoomState, selector: int | None) -> Decision:
    """The one way to a PLC loom's set-points."""
    weft, plan = state.construction().weft, state.plan
    lifts = plan.draft.lifts if plan.draft else ()
    _refuse_if(state.link_fault or guard.lifts_refusal(lifts, state.limits))
    if not state.seen:
        raise RefusedError("The loom has not answered yet. Check its link.")
    selector = plan.selectors.get(weft.id) if selector is None else selector
    if selector is None:
        raise RefusedError(f"No selector is known for {weft.id}. Give its selector's number.")
    wanted = LoomSettings(selector, _allowed(state, plan.picks_per_cm))
    is_ours = not guard.density_refusal(state.seen.settings.picks_per_cm, state.job.picks_range)
    weaving = state.seen.settings if plan.sent_settings and is_ours else None
    _refuse_if(guard.settings_refusal(wanted, weaving, state.seen.status, state.limits))
    densities = state.seen.settings.picks_per_cm, wanted.picks_per_cm
    assumed = state.job.picks_range if state.limits.is_scale_assumed else None
    _refuse_if(guard.scale_refusal(*densities, assumed))
    others = {name: number for name, number in plan.selectors.items() if number != selector}
    state.change(
        sent_lifts=lifts,
        sent_settings=wanted,
        selectors=others | {weft.id: selector},
    )
    state.unread = wanted
    return _asking(state, "sent", f"Sent: {name_settings(wanted)}.", wanted)


@COMMANDS.add(LoomRules(starts_picks=True, rests_on=(*CONTROL, "plan"), effect="set_pick"))
def pick(state: LoomState, pick: int | None = None) -> Decision:
    count = len(state.plan.sent_lifts)
    if not (count and state.limits.is_dobby):
        raise RefusedError("No draft has been sent to a dobby. Send one.")
    if pick is None:
        return Decision(outcome="noted", reason="The last pick is confirmed.")
    if not 0 <= pick <= count:
        raise RefusedError(f"The draft has {count} picks. Name the last one woven, or 0.")
    return Decision(outcome="noted", reason=f"Pick {pick} is taken as the last woven.")


@COMMANDS.add(LoomRules(uses_stock=True, rests_on=("plan",), effect="edit_table"))
def cloth(
    state: LoomState,
    colour: Colour | None = None,
    picks_per_cm: float | None = None,
    name: str | None = None,
) -> Decision:
    woven, colour = _woven(state, picks_per_cm), _measured(colour)
    swatch = Swatch(construction=woven, colour=colour, name=name)
    dropped = " The doubtful reading before it is dropped." * bool(state.plan.doubted)
    if not (doubt := state.doubts_readings and doubt_about(state, swatch)):
        decision = _learn(state, swatch)
        return decision.model_copy(update={"reason": decision.reason + dropped})
    state.change(doubted=swatch)
    state.outdate("grade")
    return Decision(
        outcome="noted",
        reason=f"{describe(woven)}: NOT LEARNT. {doubt} Keep the reading if it is right, or else "
        f"withdraw it.{dropped}",
        grade=state.plan.target and state.shade_model.grade(state.plan.target, colour),
    )


@COMMANDS.add(LoomRules(uses_stock=True, rests_on=("plan",), effect="edit_table"))
def keep(state: LoomState) -> Decision:
    if not (swatch := state.plan.doubted):
        raise RefusedError("No doubtful reading is waiting. Measure the cloth.")
    return _learn(state, swatch)


@COMMANDS.add(LoomRules(uses_stock=True, effect="edit_table"))
def withdraw(state: LoomState, cloth: int | None = None, name: str | None = None) -> Decision:
    plan, swatch = state.plan, None
    if plan.doubted and cloth is None and name in (None, plan.doubted.name):
        state.change(doubted=None)
        reason = "The doubtful reading is withdrawn."
    else:
        found = [s for s in plan.swatches if cloth in (None, s.number) and name in (None, s.name)]
        if not found:
            raise RefusedError("This lot has no such cloth. Give the number of one that is listed.")
        swatch = found[-1]
        rest = tuple(each for each in plan.swatches if each is not swatch)
        state.change(swatches=rest, withdrawals=plan.withdrawals + 1)
        reason = f"Withdrawn: {name_swatch(swatch)}."
    state.outdate("options", "nearest", "grade")
    decision = Decision(outcome="noted", reason="")
    if not state.plan.doubted and (rest := state.plan.swatches) and _is_on_loom(state, rest[-1]):
        decision = _judge(state, rest[-1])
        reason += f" The last cloth is now number {rest[-1].number}, "
    return decision.model_copy(update={"reason": reason + decision.reason, "withdrawn": swatch})


def _is_on_loom(state: LoomState, swatch: Swatch) -> bool:
    try:
        return swatch.construction == _woven(state, None)
    except RefusedError:
        return False


def _learn(state: LoomState, swatch: Swatch) -> Decision:
    numbered = swatch.model_copy(update={"number": state.cloths_learnt + 1})
    state.change(swatches=(*state.plan.swatches, numbered), doubted=None)
    state.outdate("options", "grade")
    return _judge(state, swatch)


def _judge(state: LoomState, swatch: Swatch) -> Decision:
    """Grades a cloth, and advises on a failed one if it is the cloth that is planned."""
    plan, woven = state.plan, swatch.construction
    if not plan.target:
        return Decision(
            outcome="noted", reason=f"{describe(woven)}: there is no target to grade it by."
        )
    grade = state.shade_model.grade(plan.target, swatch.colour)
    verdict = f"{describe(woven)}: {'passed' if grade.passed else 'FAILED'}."
    if grade.passed or state.engagement.latched or not woven.is_like(state.construction()):
        return Decision(outcome="noted", reason=verdict, grade=grade)
    problem = state.problem(plan.target, woven)
    advice = state.shade_model.propose(problem, state.limits.max_step_per_cm)
    state.proposal = advice.construction
    return Decision(
        outcome="proposed" if state.proposal else "noted",
        reason=f"{verdict} {advice.reason}",
        grade=grade,
        proposal=state.proposal_number,
        trial_picks_per_cm=advice.trial_picks,
    )


def _woven(state: LoomState, picks_per_cm: float | None) -> Construction:
    """The construction just woven: what the loom is set to, unless the weaver says otherwise."""
    construction, plan = state.construction(), state.plan
    changes = unconfirmed(plan, state.limits)
    is_other_weave = plan.sent_lifts and plan.draft and plan.draft.lifts != plan.sent_lifts
    if is_other_weave and (plan.set_up is None or state.limits.is_dobby or "weave" in changes):
        had = "The last ticket had" if state.limits.is_manual else "The loom was sent"
        raise RefusedError(f"{had} another weave. Load that again, or send this.")
    if state.limits.is_dobby and "weave" in changes:
        raise RefusedError("The loom has not been sent this weave. Send it.")
    if picks_per_cm is not None:
        changes.pop("density", None)
    if changes:
        raise RefusedError(
            f"These changes by hand are not confirmed: {name_changes(changes)}. If this cloth "
            "has them, confirm them. If not, set the plan back to what was woven."
        )
    if picks_per_cm is None and state.seen:
        settings = state.seen.settings
        selector = plan.selectors.get(construction.weft.id)
        if settings.picks_per_cm <= 0 or settings.weft_selector != selector:
            raise RefusedError(
                f"The loom is on {name_settings(settings)}, which is not known to be "
                f"{construction.weft.id}. Set the weft that it weaves, or give the picks per "
                "cm of this cloth."
            )
        picks_per_cm = settings.picks_per_cm
    woven = construction.at(picks_per_cm or construction.picks)
    _refuse_if(guard.woven_refusal(woven.picks, state.job.picks_range))
    return woven


@COMMANDS.add(LoomRules(uses_stock=True))
def identify(state: LoomState, colour: Colour | None = None) -> Decision:
    nearest, certainty, note = state.shade_model.identify(
        _measured(colour), state.construction(), state.stock, state.plan.swatches
    )
    return Decision(outcome="noted", reason=note, nearest=nearest, certainty=certainty)


@COMMANDS.add(LoomRules(rests_on=(*CONTROL, "plan")))
def approve(state: LoomState, proposal: int | None = None, selector: int | None = None) -> Decision:
    _refuse_if(state.engagement.refusal(approved=True) or _selector_refusal(state, selector))
    waiting = _waiting(state, proposal)
    _adopt(state, waiting)
    if state.limits.is_manual:
        state.plan = with_set(state.plan, "weft", "density")
        return Decision(outcome="noted", reason=f"Set by hand: {describe(state.construction())}.")
    if state.limits.is_dobby:
        reason = f"Approved: {describe(waiting)}. A dobby cannot be told that: set it by hand."
        return _asking(state, "noted", reason)
    try:
        return _send_settings(state, selector)
    except RefusedError:
        state.proposal = waiting
        raise


@COMMANDS.add(LoomRules())
def reject(state: LoomState, proposal: int | None = None) -> Decision:
    waiting, state.proposal = _waiting(state, proposal), None
    return Decision(outcome="noted", reason=f"Not made: {describe(waiting)}. The plan stays.")


def approval_refusal(state: LoomState) -> str | None:
    """Why a PLC loom cannot take the waiting proposal now."""
    if not (state.proposal and state.seen):
        return None
    return state.link_fault or guard.loom_refusal(state.seen.status)


def _waiting(state: LoomState, proposal: int | None) -> Construction:
    if not state.proposal:
        raise RefusedError("No proposal is waiting. Measure the cloth.")
    if proposal not in (None, state.proposal_number):
        raise RefusedError(f"Proposal {proposal} is out of date. Look at {state.proposal_number}.")
    return state.proposal


@COMMANDS.add(LoomRules(urgent=True))
def hold(state: LoomState) -> Decision:
    effect = "This does not stop it: it keeps its settings, and may weave on."
    if state.limits.is_dobby:
        effect = "The dobby gets no more picks."
    elif state.limits.is_manual:
        effect = "It has no link, so this does not stop it."
    held = state.latch(f"An operator holds the loom. {effect}")
    return Decision(outcome="noted", reason=held.reason)


@COMMANDS.add(LoomRules(starts_picks=True, rests_on=(*CONTROL, "plan")))
def resume(state: LoomState, mode: Mode | None = None) -> Decision:
    reason = "The hold is lifted." if state.engagement.latched else "The loom is not held."
    state.engagement.engage(mode or state.engagement.mode)
    return Decision(outcome="noted", reason=reason)


@COMMANDS.add(LoomRules(starts_picks=True, rests_on=(*CONTROL, "plan")))
def mode(state: LoomState, mode: Mode | None = None) -> Decision:
    alike = "In every mode, a loom gets only what a weaver sends or approves."
    return Decision(outcome="noted", reason=f"{resume(state, mode).reason} {alike}")


def _measured(colour: Colour | None) -> Colour:
    if not colour:
        raise RefusedError("Nothing was measured. Measure the cloth.")
    return colour


def _refuse_if(reason: str | None) -> None:
    if reason:
        raise RefusedError(reason)
