"""Whether the waiting proposal can be approved: so that no one offers it in vain."""

from chromaloop.drivers.machines.contract import PressStatus
from chromaloop.firmware_bridge.press.control.easing import is_proposal_standing
from chromaloop.firmware_bridge.press.control.guard import press_refusal
from chromaloop.firmware_bridge.press.control.state import State

TOO_OLD = "The proposal is too old. Scan a newer sheet."


def approval_refusal(state: State, status: PressStatus) -> str | None:
    """Why an approval would be refused at `status`, whose count may be ahead of the state's."""
    if not state.proposal or state.setup.is_manual or state.engagement.mode == "advise":
        return None
    if not any(is_proposal_standing(side, status.impression) for side in state.sides):
        return TOO_OLD
    return state.link_fault or press_refusal(status)
