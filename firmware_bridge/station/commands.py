"""The table in which a machine lists its operator commands, and the messages that carry them."""

import inspect
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from chromaloop.firmware_bridge.station.basis import Basis, Part
from chromaloop.firmware_bridge.station.journal.recorder import Record

_LATE_S = 12.0  # more than a preset waits for learning, less than a caller waits for its answer


class RefusedError(Exception):
    """A refusal of a command. Its message says why, and what to do."""


def refuse_if(reason: str | None) -> None:
    if reason:
        raise RefusedError(reason)


@dataclass(frozen=True)
class Rules:
    """How the live loop treats a command. Each machine adds rules of its own."""

    urgent: bool = False  # it waits for no file and no machine, and is never late or outdated
    may_run_late: bool | Callable[[Any], bool] = False  # or a test of the command
    rests_on: tuple[Part, ...] = ()  # besides the process and the job


_State = TypeVar("_State")
_Command = TypeVar("_Command", bound=Record)
_Decision = TypeVar("_Decision", bound=Record)
_View = TypeVar("_View", bound=Record)
_Rules = TypeVar("_Rules", bound=Rules)
_Handler = Callable[..., _Decision]


class Request(Record, Generic[_Command]):
    command: _Command | None = None


class Reply(Record, Generic[_Decision, _View]):
    decision: _Decision | None  # None if only the view was asked for
    view: _View
    basis: str = ""  # the token of what the view shows


@dataclass(frozen=True)
class CommandSpec(Generic[_Decision, _Rules]):
    handler: _Handler[_Decision]
    fields: dict[str, inspect.Parameter]
    rules: _Rules


class CommandTable(dict[str, CommandSpec[_Decision, _Rules]], Generic[_State, _Decision, _Rules]):
    """One machine's commands, by action.

    A handler is named after its action. It takes the controller's state, and then the command's
    fields by name; one without a default is required. `stored_as` gives the field of the journalled
    record for each parameter that has another name.
    """

    def __init__(self, stored_as: Mapping[str, str] | None = None) -> None:
        self.stored_as = stored_as or {}

    def add(self, rules: _Rules) -> Callable[[_Handler[_Decision]], _Handler[_Decision]]:
        def register(handler: _Handler[_Decision]) -> _Handler[_Decision]:
            _, *fields = inspect.signature(handler).parameters.items()
            self[handler.__name__] = CommandSpec(handler, dict(fields), rules)
            return handler

        return register

    def rules(self, command: Record) -> _Rules:
        return self[vars(command)["action"]].rules

    def arguments(self, command: Record) -> dict[str, Any]:
        """Give the command's fields under the names that its handler uses."""
        stored = vars(command)
        return {n: stored[self.stored_as.get(n, n)] for n in self[stored["action"]].fields}

    def run(self, state: _State, command: Record) -> _Decision:
        """Call the command's handler, or raise `RefusedError`. Every command passes here."""
        action, arguments = vars(command)["action"], self.arguments(command)
        for name, field in self[action].fields.items():
            if field.default is field.empty and not arguments[name]:
                raise RefusedError(f"This {action} command is incomplete.")
        return self[action].handler(state, **arguments)

    def refusal(self, command: Record, asked_s: float, quoted: object, now: Basis) -> str | None:
        """Refuse a command that is outdated, or so late that its sender may have walked away."""
        if (rules := self.rules(command)).urgent:
            return None
        if outdated := now.refusal(quoted, rules.rests_on):
            return outdated
        may_run = (
            rules.may_run_late(command) if callable(rules.may_run_late) else rules.may_run_late
        )
        if may_run or time.monotonic() - asked_s <= _LATE_S:
            return None
        return "The station was busy for too long to act on this. Look again, then ask again."
