"""Each machine's table of commands agrees with the record that its journal stores."""

import time
from functools import partial
from typing import get_args, get_type_hints

import pytest

from chromaloop.firmware_bridge.loom.control import commands as loom
from chromaloop.firmware_bridge.press.control import commands as press
from chromaloop.firmware_bridge.station.basis import Basis
from chromaloop.firmware_bridge.station.commands import RefusedError


def actions(machine):
    return get_args(machine.Command.model_fields["action"].annotation)


@pytest.mark.parametrize("machine", [press, loom])
def test_every_action_has_a_handler_whose_fields_are_stored_with_the_same_types(machine):
    table, stored = machine.COMMANDS, get_type_hints(machine.Command)
    assert set(table) == set(actions(machine))
    for entry in table.values():
        typed = get_type_hints(entry.handler)
        for name in entry.fields:
            assert typed[name] | None == stored[table.stored_as.get(name, name)] | None


@pytest.mark.parametrize(
    ("machine", "expected"), [(press, {"hold", "lock", "job", "mode"}), (loom, {"hold"})]
)
def test_only_these_commands_run_late(machine, expected):
    asked = [machine.Command(action=action, mode="advise") for action in actions(machine)]
    refusal = partial(machine.COMMANDS.refusal, quoted=None, now=Basis("job"))
    now_s = time.monotonic()
    assert {each.action for each in asked if not refusal(each, now_s - 20)} == expected
    assert not any(refusal(each, now_s) for each in asked)


@pytest.mark.parametrize("fields", [{"ink": "K"}, {"density": 0.1}, {"ink": "K", "density": 0}])
def test_a_command_without_a_required_field_never_reaches_its_handler(fields):
    with pytest.raises(RefusedError, match="This nudge command is incomplete"):
        press.COMMANDS.run(None, press.Command(action="nudge", **fields))
