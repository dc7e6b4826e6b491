"""An operator's requests to a running station, from any process on its machine."""

import getpass
import json
from contextlib import suppress
from pathlib import Path

from chromaloop.config.loom import load_any_station
from chromaloop.config.station import load_station
from chromaloop.firmware_bridge import remote
from chromaloop.firmware_bridge.press.records import Command
from chromaloop.firmware_bridge.press.view import Reply, Request


def user_name() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return ""


def ask(station: Path, command: Command | None = None) -> Reply:
    signed = command and command.model_copy(update={"by": user_name()})
    request = Request(command=signed).model_dump_json()
    return Reply.model_validate_json(remote.ask(load_station(station).data_dir, request))


def start_job(station: Path, name: str) -> dict[str, str] | None:
    """The answer of a station that is waiting to start; None if it has started."""
    data_dir = load_any_station(station).data_dir
    with suppress(remote.NotStartedError):
        remote.ask(data_dir, "{}")
        return None
    request = json.dumps({"command": {"action": "job", "job": name}})
    answer: dict[str, str] = json.loads(remote.ask(data_dir, request))["decision"]
    return answer
