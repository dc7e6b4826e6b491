"""The commands that set the loom to the plan, and those that hold and resume it."""

from chromaloop.drivers.machines.loom_contract import LoomSettings
from chromaloop.firmware_bridge.loom.colour.lot import Construction
from chromaloop.firmware_bridge.loom.control import guard
from chromaloop.firmware_bridge.loom.control.by_hand import (
    hand_changes,
    name_changes,
    with_set,
)
from chromaloop.firmware_bridge.loom.control.cloth import (
    describe,
    name_settings,
)
from chromaloop.firmware_bridge.loom.control.planning import adopt, allowed_density
from chromaloop.firmware_bridge.loom.control.state import LoomState
from chromaloop.firmware_bridge.loom.records import Decision, Outcome
from chromaloop.firmware_bridge.station.commands import RefusedError, refuse_if
from chromaloop.firmware_bridge.station.engagement import Mode


def send(state: LoomState, selector: int | None = None) -> Decision:
    refuse_if(state.engagement.refusal(approved=True) or _selector_refusal(state, selector))
    if state.limits.is_manual:
        return _issue_ticket(state)
    if not state.limits.is_dobby:
        return _send_settings(state, selector)
    if not state.plan.draft:
        raise RefusedError("There is no weave yet. Load a draft, or name a weave.")
    lifts = state.plan.draft.lifts
    refuse_if(guard.lifts_refusal(lifts, state.limits))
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
    refuse_if(guard.lifts_refusal(plan.draft.lifts, state.limits))
    # Not through `change`, since a ticket leaves a proposal waiting.
    state.plan = plan.model_copy(update={"sent_lifts": plan.draft.lifts})
    return _asking(state, "noted", f"Set the loom by hand: {describe(planned)}.")


def _send_settings(state: LoomState, selector: int | None) -> Decision:
    """The one way to a PLC loom's set-points."""
    weft, plan = state.construction().weft, state.plan
    lifts = plan.draft.lifts if plan.draft else ()
    refuse_if(state.link_fault or guard.lifts_refusal(lifts, state.limits))
    if not state.seen:
        raise RefusedError("The loom has not answered yet. Check its link.")
    selector = plan.selectors.get(weft.id) if selector is None else selector
    if selector is None:
        raise RefusedError(f"No selector is known for {weft.id}. Give its selector's number.")
    wanted = LoomSettings(selector, allowed_density(state, plan.picks_per_cm))
    is_ours = not guard.density_refusal(state.seen.settings.picks_per_cm, state.job.picks_range)
    weaving = state.seen.settings if plan.sent_settings and is_ours else None
    refuse_if(guard.settings_refusal(wanted, weaving, state.seen.status, state.limits))
    densities = state.seen.settings.picks_per_cm, wanted.picks_per_cm
    assumed = state.job.picks_range if state.limits.is_scale_assumed else None
    refuse_if(guard.scale_refusal(*densities, assumed))
    others = {name: number for name, number in plan.selectors.items() if number != selector}
    state.change(
        sent_lifts=lifts,
        sent_settings=wanted,
        selectors=others | {weft.id: selector},
    )
    state.unread = wanted
    return _asking(state, "sent", f"Sent: {name_settings(wanted)}.", wanted)


def pick(state: LoomState, pick: int | None = None) -> Decision:
    count = len(state.plan.sent_lifts)
    if not (count and state.limits.is_dobby):
        raise RefusedError("No draft has been sent to a dobby. Send one.")
    if pick is None:
        return Decision(outcome="noted", reason="The last pick is confirmed.")
    if not 0 <= pick <= count:
        raise RefusedError(f"The draft has {count} picks. Name the last one woven, or 0.")
    return Decision(outcome="noted", reason=f"Pick {pick} is taken as the last woven.")


def approve(state: LoomState, proposal: int | None = None, selector: int | None = None) -> Decision:
    refuse_if(state.engagement.refusal(approved=True) or _selector_refusal(state, selector))
    waiting = _waiting(state, proposal)
    adopt(state, waiting)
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


def hold(state: LoomState) -> Decision:
    effect = "This does not stop it: it keeps its settings, and may weave on."
    if state.limits.is_dobby:
        effect = "The dobby gets no more picks."
    elif state.limits.is_manual:
        effect = "It has no link, so this does not stop it."
    held = state.latch(f"An operator holds the loom. {effect}")
    return Decision(outcome="noted", reason=held.reason)


def resume(state: LoomState, mode: Mode | None = None) -> Decision:
    reason = "The hold is lifted." if state.engagement.latched else "The loom is not held."
    state.engagement.engage(mode or state.engagement.mode)
    return Decision(outcome="noted", reason=reason)


def mode(state: LoomState, mode: Mode | None = None) -> Decision:
    alike = "In every mode, a loom gets only what a weaver sends or approves."
    return Decision(outcome="noted", reason=f"{resume(state, mode).reason} {alike}")
