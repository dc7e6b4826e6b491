"""What a loom cannot be sent, so that only the weaver can say that it is set."""

import re
from zlib import crc32

from chromaloop.firmware_bridge.loom.records import LoomLimits, Plan

_READ_FROM_A_PLC = ("weft", "density")
_MARK = re.compile(r" \(#[0-9a-f]{8}\)$")  # it means nothing to a weaver


def set_up_for(plan: Plan) -> dict[str, str]:
    """How a loom must be set to weave the plan, by part."""
    parts = {"warp": plan.warp and plan.warp.id, "weft": plan.weft and plan.weft.id}
    parts |= {f"colour {number}": yarn.id for number, yarn in plan.yarns.items()}
    if plan.weave:
        parts |= {"weave": plan.weave.replace("_", " "), "threading": "a straight draw"}
    elif draft := plan.draft:
        # The marks tell apart two drafts of one title.
        title = draft.title or "the draft"
        parts["weave"] = f"{title} (#{_mark(draft.lifts)})"
        parts["threading"] = f"the draft's (#{_mark(draft.threading)})"
    parts["density"] = f"{plan.picks_per_cm:g} picks per cm"
    return {part: setting for part, setting in parts.items() if setting}


def unconfirmed(plan: Plan, limits: LoomLimits) -> dict[str, str]:
    """The parts of the plan that the loom is not known to be set to."""
    if plan.set_up is None:
        return {}
    is_plc = not (limits.is_dobby or limits.is_manual)
    return {
        part: setting
        for part, setting in set_up_for(plan).items()
        if setting != plan.set_up.get(part) and not (is_plc and part in _READ_FROM_A_PLC)
    }


def hand_changes(plan: Plan, limits: LoomLimits) -> dict[str, str]:
    """The unconfirmed parts that no send will set."""
    parts = unconfirmed(plan, limits)
    return {part: to for part, to in parts.items() if not (limits.is_dobby and part == "weave")}


def with_set(plan: Plan, *parts: str) -> Plan:
    """The plan, with the loom known to be set to these parts of it."""
    if plan.set_up is None:
        return plan
    now = {part: setting for part, setting in set_up_for(plan).items() if part in parts}
    return plan.model_copy(update={"set_up": plan.set_up | now})


def name_changes(changes: dict[str, str]) -> str:
    return ", ".join(f"{part} to {_MARK.sub('', to)}" for part, to in changes.items())


def _mark(numbers: object) -> str:
    return f"{crc32(repr(numbers).encode()):08x}"
