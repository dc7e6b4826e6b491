"""The table of a weaver's commands: each one's handler and rules."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from chromaloop.firmware_bridge.loom.control import measuring, planning, sending
from chromaloop.firmware_bridge.loom.control.command_check import command_refusal
from chromaloop.firmware_bridge.loom.control.state import LoomState
from chromaloop.firmware_bridge.loom.records import Command, Decision
from chromaloop.firmware_bridge.station.basis import CONTROL
from chromaloop.firmware_bridge.station.commands import CommandTable, Rules, refuse_if


@dataclass(frozen=True)
class LoomRules(Rules):
    uses_stock: bool = False  # so the stock file is read again first
    starts_picks: bool = False  # so it must be journalled first, and never waits for the stock
    effect: Literal["set_pick", "edit_table"] | None = None  # what the live loop does afterwards


_RULES: dict[Callable[..., Decision], LoomRules] = {
    planning.warp: LoomRules(uses_stock=True),
    planning.weft: LoomRules(uses_stock=True),
    planning.draft: LoomRules(),
    planning.density: LoomRules(),
    planning.target: LoomRules(uses_stock=True),
    planning.choose: LoomRules(rests_on=("ranking",)),
    sending.send: LoomRules(rests_on=(*CONTROL, "plan")),
    sending.confirm: LoomRules(rests_on=("plan",)),
    sending.pick: LoomRules(starts_picks=True, rests_on=(*CONTROL, "plan"), effect="set_pick"),
    measuring.cloth: LoomRules(uses_stock=True, rests_on=("plan",), effect="edit_table"),
    measuring.keep: LoomRules(uses_stock=True, rests_on=("plan",), effect="edit_table"),
    measuring.withdraw: LoomRules(uses_stock=True, effect="edit_table"),
    measuring.identify: LoomRules(uses_stock=True),
    sending.approve: LoomRules(rests_on=(*CONTROL, "plan")),
    sending.reject: LoomRules(),
    sending.hold: LoomRules(urgent=True),
    sending.resume: LoomRules(starts_picks=True, rests_on=(*CONTROL, "plan")),
    sending.mode: LoomRules(starts_picks=True, rests_on=(*CONTROL, "plan")),
}
COMMANDS = CommandTable[LoomState, Decision, LoomRules](
    stored_as=dict.fromkeys(("colour_number", "option", "selector", "pick", "cloth"), "number")
)
for handler, rules in _RULES.items():
    COMMANDS.add(rules)(handler)


def handle_command(state: LoomState, command: Command) -> Decision:
    if not COMMANDS.rules(command).urgent:
        refuse_if(command_refusal(command))
    return COMMANDS.run(state, command)
