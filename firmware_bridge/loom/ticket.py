"""The ticket from which a weaver sets a manual loom."""

from collections.abc import Iterator
from typing import NamedTuple

from chromaloop.colorimetry.draft import Draft
from chromaloop.firmware_bridge.loom.colour.yarns import Colour, Yarn
from chromaloop.firmware_bridge.loom.control.cloth import constructions
from chromaloop.firmware_bridge.loom.control.state import LoomState

_CM_PER_INCH = 2.54
_MOST_PICKS_LISTED = 16


class TicketLine(NamedTuple):
    label: str
    text: str


def ticket(state: LoomState) -> list[TicketLine]:
    """Lists the plan's yarns, weave and densities. It is empty until there is a weave."""
    if not (draft := state.plan.draft):
        return []
    job, plan = state.job, state.plan
    lines = {"Job": job.name, "Lot": job.lot, **dict(_yarns(state))}
    lines |= {"Draft": plan.draft_file or ""} | _weave(draft, plan.weave)
    lines |= {"Reed": _density(job.reed, "ends"), "Density": _density(plan.picks_per_cm, "picks")}
    if plan.target:
        light = f"{state.conditions.illuminant}/{state.conditions.observer}°"
        lines["Target"] = f"{_lab(plan.target)} under {light}"
        lines["Tolerance"] = f"{job.tolerance.limit:g} in {job.tolerance.formula_name}"
    return [TicketLine(label, text) for label, text in lines.items() if text]


def _yarns(state: LoomState) -> Iterator[tuple[str, str]]:
    """Names the warps and then the wefts, with the draft's colour numbers if it has several."""
    plan = state.plan
    areas = constructions(plan, state.job.reed)
    for role in ("warp", "weft"):
        yarns: dict[int, Yarn | None] = {}
        for area, construction in areas:
            number = getattr(area, f"{role}_colour")
            named = plan.yarns.get(number) if yarns else getattr(plan, role)
            yarns[number] = yarns.get(number) or getattr(construction, role, named)
        for number, yarn in sorted(yarns.items()):
            label = role.title() + f", colour {number}" * (len(yarns) > 1)
            yield label, f"{yarn.id} ({_lab(yarn.colour)})" if yarn else "not set"


def _weave(draft: Draft, weave: str | None) -> dict[str, str]:
    name = weave.replace("_", " ") if weave else draft.title or "the draft"
    lines = {
        "Weave": f"{name}, on {draft.shafts} shafts",
        "Threading": "straight draw from shaft 1" if weave else "as in the draft's file",
    }
    if len(draft.lifts) > _MOST_PICKS_LISTED:
        return lines | {"Picks": f"{len(draft.lifts)} to a repeat, as in the draft's file"}
    has_wefts = len(set(draft.weft_colours)) > 1
    for pick, (lift, colour) in enumerate(zip(draft.lifts, draft.weft_colours, strict=True), 1):
        shafts = " ".join(str(shaft + 1) for shaft in range(draft.shafts) if lift >> shaft & 1)
        lines[f"Pick {pick}"] = f"raise {shafts or 'none'}" + f", colour {colour}" * has_wefts
    return lines


def _density(per_cm: float, threads: str) -> str:
    return f"{per_cm:g} {threads} per cm ({per_cm * _CM_PER_INCH:.1f} per inch)"


def _lab(colour: Colour) -> str:
    return "Lab {:z.1f}, {:z.1f}, {:z.1f}".format(*colour.lab)
