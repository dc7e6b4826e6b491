"""Takes back an overdrive when no scan comes, or offers that move where the station may not."""

from collections.abc import Iterable
from dataclasses import replace

from chromaloop.firmware_bridge.press.control.moves import Move, step_toward
from chromaloop.firmware_bridge.press.control.proposal import Moves, Proposal
from chromaloop.firmware_bridge.press.control.side import Side
from chromaloop.firmware_bridge.press.control.state import State
from chromaloop.firmware_bridge.press.records import Decision, KeysByUnit


def due_side(state: State, impression: int) -> Side | None:
    """A side that has a step to make, or an offer that has not been made."""
    return next((side for side in state.sides if _is_due(state, side, impression)), None)


def _is_due(state: State, side: Side, impression: int) -> bool:
    if not (side.is_easing_approved or _is_time(state, side, impression)):
        return False
    is_offered = _is_barred(state, side) and is_proposal_standing(side, impression)
    return not is_offered and bool(next_step(state, side))


def ease(state: State, side: Side) -> Decision:
    if _is_barred(state, side):
        side.is_easing_approved = False
        return state.decide("noted", f"No scan{side.of} has followed the last move.")
    why = "Easing off." if side.is_easing_approved else f"No scan{side.of} has come. Easing off."
    return state.send(next_step(state, side), approved=False, why=why)


def with_offer(state: State, decision: Decision | None) -> Decision | None:
    """Keeps the offers up to date after any event, and adds the news of one to its decision."""
    if not [side for side in state.sides if _renew_offer(state, side)]:
        return decision
    decision = decision or state.decide("noted", "")
    return decision.model_copy(update={"reason": f"{decision.reason} {alarm(state)}".lstrip()})


def _renew_offer(state: State, side: Side) -> bool:
    """Makes, updates or withdraws a side's offer, and says whether it is a new one."""
    offer, now = side.easing_offer, state.status.impression
    if state.sent or (is_proposal_standing(side, now) and not offer):
        return False
    if side.is_easing_approved and not next_step(state, side):
        side.is_easing_approved = False
    if not (_is_time(state, side, now) and _is_barred(state, side) and next_step(state, side)):
        side.proposal = None if offer else side.proposal
        return False
    moves = Moves(_eased_pct(state, side), {})
    if offer:
        side.proposal = replace(offer, moves=moves)
    else:
        sheet = max(now, (side.clock.last_scan or 0) + 1)  # no scan's proposal has had it
        state.offer(side, Proposal(sheet, moves, eases=True))
    return not offer


def alarm(state: State) -> str | None:
    if not (offers := [offer for side in state.sides if (offer := side.easing_offer)]):
        return None
    offer = Proposal.joined(offers)
    remedy = f"To ease them off, approve proposal {offer.number} by its number."
    if state.engagement.mode == "advise":
        remedy = "Ease them off by hand as advised, or choose another mode."
    units = [index for index in state.eased_pct if index in offer.moves.keys_pct]
    return f"{_overdriven(state, units)} {remedy}"


def warning_at_stop(state: State) -> str | None:
    if not (eased := state.eased_pct):
        return None
    lines = [
        f"{state.units[index].spec.name}: " + "  ".join(f"{z + 1}:{pct:g}" for z, pct in by.items())
        for index, by in eased.items()
    ]
    remedy = "Start the station again, or ease them off by hand to these positions."
    return "\n".join([f"{_overdriven(state, eased)} {remedy}", *lines])


def _overdriven(state: State, units: Iterable[int]) -> str:
    inks = ", ".join(state.units[index].spec.name for index in units)
    return f"The {inks} keys are overdriven: left alone, they take the colour past its target."


def _is_barred(state: State, side: Side) -> bool:
    return bool(state.refusal(approved=False, sides=[side]))


def _is_time(state: State, side: Side, impression: int) -> bool:
    """Keys planned for easing off cannot wait, once the station is kept from doing it."""
    is_prevented = side.counts_on_easing and _is_barred(state, side)
    is_being_preset = state.preset.keys() & side.units.keys()
    return not is_being_preset and (impression >= side.ease_at or is_prevented)


def is_proposal_standing(side: Side, impression: int) -> bool:
    if not (proposal := side.proposal):
        return False
    age = impression - proposal.sheet
    return proposal.eases or age <= side.setup.limits.max_scan_age_impressions


def _eased_pct(state: State, side: Side) -> KeysByUnit:
    return {index: keys for index, keys in state.eased_pct.items() if index in side.units}


def next_step(state: State, side: Side) -> Moves:
    return state.changes(steps_by_unit(state, side))


def steps_by_unit(state: State, side: Side) -> dict[int, Move]:
    """The next step of each of the side's units that is overdriven."""
    limits, steps = state.scale.key_limits(state.setup.limits), {}
    for index, by_zone in _eased_pct(state, side).items():
        unit = state.units[index]
        step = step_toward(unit, Move(unit.keys_with(by_zone), None), state.steps, limits)
        steps[index] = Move(step.keys_pct, None)
    return steps
