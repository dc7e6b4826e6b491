"""What the page may see of a station, and ask of it. These calls block."""

from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.press.control.commands import COMMANDS
from chromaloop.firmware_bridge.press.loop import PressLoop
from chromaloop.firmware_bridge.press.records import Command
from chromaloop.firmware_bridge.station.journal.recorder import Record

if TYPE_CHECKING:
    from chromaloop.console.plant.outbox import Outbox

Json = dict[str, Any]


class Backend(Protocol):
    machine: str

    def look(self) -> Json: ...

    def handle_command(self, fields: Json) -> Record | None: ...


@runtime_checkable
class DraftBackend(Protocol):
    def draft(self) -> Json | None: ...

    def picture(self) -> bytes | None: ...


class Page:
    """A served page. Its `backend` can be replaced, and its screens stay logged in."""

    def __init__(self, backend: Backend, url: str) -> None:
        self.backend, self.url = backend, url
        self.outbox: Outbox | None = None  # of the station's MQTT messages, for the metrics


class PressBackend:
    machine = "press"

    def __init__(self, loop: PressLoop) -> None:
        self.loop = loop

    def look(self) -> Json:
        reply = self.loop.ask()
        return {"view": reply.view.model_dump(mode="json"), "basis": reply.basis}

    def handle_command(self, fields: Json) -> Record | None:
        basis = fields.pop("basis", None)
        command = Command.model_validate(fields)
        if not COMMANDS.rules(command).on_page:
            raise InputError("Keys cannot be moved directly. Use the press's own console.")
        return self.loop.ask(command, basis=basis).decision
