"""Notices that a loom's instrument has gone, and that it is back.

The station does not keep the instrument open: whoever measures opens it, often in another process,
and other looms may share it. So while all is well, the watch sends it nothing, and only looks
whether its port is still there.
"""

import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from math import inf
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from chromaloop.config.errors import InputError
from chromaloop.config.loom import LoomStation
from chromaloop.drivers.errors import DeviceError, LinkError, WrongDeviceError
from chromaloop.drivers.registry import make_spot_reader
from chromaloop.firmware_bridge.loom.records import INSTRUMENT_IS_BACK
from chromaloop.firmware_bridge.station import remote

_LOOK_EVERY_S = 1.0
_GREET_EVERY_S = 30.0  # for an instrument that has no port to look at
_CONNECT_S = 2.0
_DOUBT_FILE = "doubted"


def instrument_dir(station: LoomStation) -> Path:
    """Whoever uses the instrument claims this folder, as the station claims its own."""
    return station.data_dir / "instrument"


@contextmanager
def watch_paused(station: LoomStation) -> Iterator[None]:
    """Pauses the watch on the instrument, so that it is never in the way of a claim."""
    with ExitStack() as stack:
        with suppress(OSError):  # the claim will say what is wrong with the disk
            stack.enter_context(FileLock(instrument_dir(station) / "look.lock"))
        yield


@contextmanager
def reporting_loss(station: LoomStation) -> Iterator[None]:
    """Tells the watch to reconnect an instrument that fails in this block."""
    try:
        yield
    except (LinkError, WrongDeviceError):
        with suppress(OSError):
            (instrument_dir(station) / _DOUBT_FILE).touch()
        raise


class InstrumentWatch:
    """Runs from `start` until `stop`, and calls `tell` from its own thread at each change."""

    def __init__(self, station: LoomStation, tell: Callable[[str], None]) -> None:
        self.fault: str | None = None
        self._station, self._tell = station, tell
        self._port = str((station.instrument.model_extra or {}).get("port", ""))
        self._greet_at_s = -inf
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="instrument", daemon=True)
        self.start = self._thread.start

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join(1)

    def _run(self) -> None:
        while not self._stopping.wait(_LOOK_EVERY_S):
            with suppress(InputError):  # somebody is measuring, or will be told what is wrong
                before, self.fault = self.fault, self._look()
                if bool(before) != bool(self.fault):
                    self._tell(self.fault or INSTRUMENT_IS_BACK)

    def _look(self) -> str | None:
        if self._station.instrument_kind != "spot":
            return _folder_fault(self._station)
        is_file, is_address = self._port.startswith("/"), "://" in self._port
        if is_file and not Path(self._port).exists():
            return f"The instrument is unplugged: there is no {self._port}. Plug it in again."
        doubt = instrument_dir(self._station) / _DOUBT_FILE
        is_due = time.monotonic() > self._greet_at_s or self.fault or doubt.exists()
        if not (is_due or is_address):
            return None
        with watch_paused(self._station), remote.claim(doubt.parent):
            if not is_due and _accepts(self._port):
                return None
            with suppress(OSError):
                doubt.unlink()
            self._greet_at_s = inf if is_file or is_address else time.monotonic() + _GREET_EVERY_S
            return self._greet()

    def _greet(self) -> str | None:
        try:
            with closing(make_spot_reader(self._station.instrument)) as instrument:
                instrument.open()
        except (DeviceError, InputError) as error:
            return f"The instrument cannot be used. {error}"
        return None


def _folder_fault(station: LoomStation) -> str | None:
    if station.instrument_kind is None:
        return None
    from chromaloop.drivers.instruments.folder import FolderOptions

    path = station.instrument.options(FolderOptions).path
    with suppress(OSError):
        if path.is_dir():
            return None
    return f"The instrument's folder {path} cannot be opened. Put it back, or connect its share."


def _accepts(url: str) -> bool:
    try:
        address = urlsplit(url)
        socket.create_connection((address.hostname, address.port or 0), _CONNECT_S).close()
    except (OSError, ValueError):
        return False
    return True
