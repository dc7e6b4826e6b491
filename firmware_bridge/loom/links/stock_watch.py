"""Notices when the stock table is saved. It is read off the loop's thread: a share may hang."""

import threading
from collections.abc import Callable
from pathlib import Path

from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.loom.colour.yarns import Yarn

_LOOK_EVERY_S = 0.5


class StockWatch:
    """Runs from `start` until `stop`, and calls `tell` with each stock that it reads."""

    def __init__(
        self,
        path: Path,
        read: Callable[[], tuple[Yarn, ...]],
        tell: Callable[[tuple[Yarn, ...]], None],
    ) -> None:
        self.fault: str | None = None
        self._path, self._read, self._tell = path, read, tell
        self._read_version: tuple[int, ...] | None = None
        self._reading, self._stopping = threading.Lock(), threading.Event()
        self.start = threading.Thread(target=self._run, name="stock", daemon=True).start
        self.stop = self._stopping.set

    def look(self, *, always: bool = False) -> str | None:
        """Reads the table if it has changed, from any thread. Returns what is wrong with it."""
        with self._reading:
            if (version := self._version()) != self._read_version or always:
                self._read_version = version
                try:
                    self._tell(self._read())
                    self.fault = None
                except InputError as error:
                    self.fault = str(error)
                except OSError as error:
                    self.fault = f"{self._path}: cannot be read ({error.strerror}). Check it."
            return self.fault

    def _version(self) -> tuple[int, ...]:
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _run(self) -> None:
        before = None
        while not self._stopping.wait(_LOOK_EVERY_S):
            if (version := self._version()) == before:  # else it may be half saved
                self.look()
            before = version
