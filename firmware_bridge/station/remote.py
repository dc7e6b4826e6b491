"""How commands reach a running station: one line of JSON each way, on loopback.

The port and a fresh secret stand in a file that only the station's own user can read. A request
says when it was made, by the monotonic clock, which all processes of a computer share.
"""

import getpass
import hmac
import json
import os
import secrets
import socket
import socketserver
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from chromaloop.config.errors import InputError
from chromaloop.drivers.errors import DeviceError

_ADDRESS_FILE = "station.json"
_LONGEST_REQUEST_BYTES = 16_000_000  # a large draft
_WAIT_S = 15.0
_NOT_STARTED, _INVALID = "not_started", "invalid"


class NotStartedError(DeviceError):
    """Raised by an `answer` while the station is waiting for its machine or for a job."""


class NoStationError(InputError):
    pass


class ClaimedError(InputError):
    pass


@contextmanager
def claim(data_dir: Path) -> Iterator[None]:
    """Be the only station that uses this folder."""
    from filelock import FileLock, Timeout  # not on the way of an operator's commands

    lock = FileLock(data_dir / "station.lock", blocking=False)
    try:
        data_dir.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise ClaimedError(
            f"{data_dir}: a station is already running or measuring here. Stop it first."
        ) from None
    except OSError as error:
        raise InputError(
            f"{data_dir}: {error.strerror}. Set data_dir to a folder that this user can write to."
        ) from None
    try:
        yield
    finally:
        lock.release()


class CommandPort(ExitStack):
    """Claims a station's folder, and stays open while who answers commands changes."""

    def __init__(self, data_dir: Path) -> None:
        super().__init__()
        self._data_dir, self._is_listening = data_dir, False

    def __enter__(self) -> Self:
        self.enter_context(claim(self._data_dir))
        return self

    def answer_with(self, answer: Callable[[str, float], str]) -> None:
        self._answer = answer
        if not self._is_listening:
            self.enter_context(_listening(self._data_dir, lambda *asked: self._answer(*asked)))
            self._is_listening = True


@contextmanager
def _listening(data_dir: Path, answer: Callable[[str, float], str]) -> Iterator[None]:
    from pydantic import ValidationError  # not on the way of an operator's commands

    from chromaloop.firmware_bridge.station.journal.recorder import first_mistake

    secret = secrets.token_hex(16)

    class Handler(socketserver.StreamRequestHandler):
        timeout = _WAIT_S

        def handle(self) -> None:
            if hmac.compare_digest(self.rfile.read(len(secret) + 1), f"{secret} ".encode()):
                line = self.rfile.readline(_LONGEST_REQUEST_BYTES).decode()
                asked_s, _, request = line.partition(" ")
                try:
                    reply = answer(request, float(asked_s))
                except NotStartedError as error:
                    reply = json.dumps({_NOT_STARTED: str(error)})
                except ValidationError as error:
                    reply = json.dumps({_INVALID: first_mistake(error)})
                self.wfile.write(reply.encode() + b"\n")

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads = True

        def handle_error(self, request: object, client_address: object) -> None:
            """A caller that went away is no concern of the station's."""

    path = data_dir / _ADDRESS_FILE
    with Server(("127.0.0.1", 0), Handler) as server:
        _publish(path, {"port": server.server_address[1], "secret": secret})
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield
        finally:
            with suppress(OSError):  # the disk may have turned read-only
                path.unlink()
            server.shutdown()


def _publish(path: Path, address: dict[str, object]) -> None:
    try:
        path.unlink(missing_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            json.dump(address, file)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). Free some disk space, and check that "
            "the disk is not read-only."
        ) from None


def user_name() -> str:
    """Names whoever runs this process, as the sender of a command."""
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return ""


def ask(data_dir: Path, request: str) -> str:
    path = data_dir / _ADDRESS_FILE
    try:
        address = json.loads(path.read_bytes())
        with socket.create_connection(("127.0.0.1", address["port"]), _WAIT_S) as link:
            link.sendall(f"{address['secret']} {time.monotonic()} {request}\n".encode())
            with link.makefile("rb") as replies:
                reply = replies.readline()
    except PermissionError:
        raise InputError(f"{path}: not readable. Run this as the station's own user.") from None
    except TimeoutError:
        raise DeviceError(
            f"{data_dir}: the station did not answer within {_WAIT_S:g} s. "
            "See where it stands with `chromaloop status`."
        ) from None
    except (OSError, ValueError):
        reply = b""
    if not reply:
        raise NoStationError(
            f"{data_dir}: no station answers here. Start it with `chromaloop run`."
        )
    if reply.startswith(f'{{"{_NOT_STARTED}"'.encode()):
        raise NotStartedError(json.loads(reply)[_NOT_STARTED])
    if reply.startswith(f'{{"{_INVALID}"'.encode()):
        raise InputError(json.loads(reply)[_INVALID])
    return reply.decode()
