"""The commands that bring a measured cloth: to grade, learn from, withdraw or identify."""

from chromaloop.firmware_bridge.loom.colour.lot import Construction, Swatch
from chromaloop.firmware_bridge.loom.colour.yarns import Colour
from chromaloop.firmware_bridge.loom.control import guard
from chromaloop.firmware_bridge.loom.control.by_hand import (
    name_changes,
    unconfirmed,
)
from chromaloop.firmware_bridge.loom.control.cloth import (
    describe,
    name_settings,
    name_swatch,
)
from chromaloop.firmware_bridge.loom.control.doubt import doubt_about
from chromaloop.firmware_bridge.loom.control.state import LoomState
from chromaloop.firmware_bridge.loom.records import Decision
from chromaloop.firmware_bridge.station.commands import RefusedError, refuse_if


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


def keep(state: LoomState) -> Decision:
    if not (swatch := state.plan.doubted):
        raise RefusedError("No doubtful reading is waiting. Measure the cloth.")
    return _learn(state, swatch)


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
    refuse_if(guard.woven_refusal(woven.picks, state.job.picks_range))
    return woven


def identify(state: LoomState, colour: Colour | None = None) -> Decision:
    nearest, certainty, note = state.shade_model.identify(
        _measured(colour), state.construction(), state.stock, state.plan.swatches
    )
    return Decision(outcome="noted", reason=note, nearest=nearest, certainty=certainty)


def _measured(colour: Colour | None) -> Colour:
    if not colour:
        raise RefusedError("Nothing was measured. Measure the cloth.")
    return colour
