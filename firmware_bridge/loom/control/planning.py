"""The commands that change the plan. None of them moves the loom."""

from chromaloop.colorimetry.draft import Draft, named_weave
from chromaloop.firmware_bridge.loom.colour.lot import Construction
from chromaloop.firmware_bridge.loom.colour.yarns import Colour, Yarn
from chromaloop.firmware_bridge.loom.control import guard
from chromaloop.firmware_bridge.loom.control.cloth import (
    describe,
    draft_of_weave,
    seen_under,
    stocked,
)
from chromaloop.firmware_bridge.loom.control.state import LoomState
from chromaloop.firmware_bridge.loom.records import Decision
from chromaloop.firmware_bridge.station.commands import RefusedError, refuse_if
from chromaloop.inference.cloth.layout import WEAVES

_MOST_COLOUR_NUMBER = 2**31 - 1


def warp(
    state: LoomState,
    name: str | None = None,
    colour: Colour | None = None,
    colour_number: int | None = None,
) -> Decision:
    return _set_yarn(state, "warp", name, colour, colour_number)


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
    drawn = None if state.plan.weave else state.plan.draft
    if drawn and colour_number not in (None, *drawn.warp_colours, *drawn.weft_colours):
        raise RefusedError(
            f"This draft has no colour {colour_number}. Give the number of one of its colours, "
            "or load the other draft first."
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


def density(state: LoomState, picks_per_cm: float | None = None) -> Decision:
    state.change(picks_per_cm=allowed_density(state, picks_per_cm))
    how = "Beat to that." if state.limits.is_dobby else _next_step(state)
    reason = f"The density is {state.plan.picks_per_cm:g} picks per cm. {how}"
    return Decision(outcome="noted", reason=reason)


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


def choose(state: LoomState, option: int | None = None) -> Decision:
    options = state.last.options.options if state.last.options else []
    if not 1 <= (option or 0) <= len(options):
        raise RefusedError(f"There is no option {option}. Give the target again.")
    chosen = options[(option or 0) - 1].construction
    adopt(state, chosen)
    return Decision(outcome="noted", reason=f"Chosen: {describe(chosen)}. {_next_step(state)}")


def _next_step(state: LoomState) -> str:
    return "Set the loom to it by hand." if state.limits.is_manual else "Send it to the loom."


def adopt(state: LoomState, construction: Construction) -> None:
    state.change(weft=construction.weft, picks_per_cm=allowed_density(state, construction.picks))
    if construction.weave and construction.weave != state.plan.weave:
        draft = draft_of_weave(construction.weave, state.limits.shafts)
        state.change(draft=draft, weave=construction.weave)


def allowed_density(state: LoomState, picks_per_cm: float | None) -> float:
    if picks_per_cm is None:
        raise RefusedError("That names no density. Give picks per cm.")
    step, (low, high) = state.limits.density_step_per_cm, state.job.picks_range
    refuse_if(guard.density_refusal(picks_per_cm, (low, high)))
    near = (round((round(picks_per_cm / step) + more) * step, 6) for more in (0, -1, 1))
    return next(
        (each for each in near if not guard.density_refusal(each, (low, high))), picks_per_cm
    )
