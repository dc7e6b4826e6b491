"""Runs a station's loop, alone or beside a command that drives it."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Protocol, Self

if TYPE_CHECKING:
    from chromaloop.firmware_bridge.press.loop import PressLoop


class Loop(Protocol):
    def run(self) -> None: ...

    def stop(self) -> None: ...


def trigger_on_enter(loop: "PressLoop") -> None:
    """For an instrument that has no button of its own."""

    def listen() -> None:
        # Unbuffered: a thread that waits in sys.stdin would hold its lock at exit.
        with suppress(OSError):
            while typed := os.read(sys.stdin.fileno(), 1):
                if typed == b"\n":
                    loop.trigger()

    if loop.needs_trigger:
        threading.Thread(target=listen, name="keyboard", daemon=True).start()


class StopSignals:
    """Ctrl-C and SIGTERM interrupt nothing: they ask, and the station stops between two steps."""

    def __init__(self) -> None:
        self.received = False
        self._loop: Loop | None = None

    def __enter__(self) -> Self:
        is_main = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
        self._before = {number: signal.signal(number, self._receive) for number in numbers}
        return self

    def __exit__(self, *exception: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    def run(self, loop: Loop) -> None:
        self._loop = loop
        if self.received:
            loop.stop()
        loop.run()

    def _receive(self, *_: object) -> None:
        self.received = True
        if self._loop:
            self._loop.stop()


@contextmanager
def in_background(loop: Loop) -> Iterator[None]:
    with ThreadPoolExecutor(1, "station") as pool:
        running = pool.submit(loop.run)
        try:
            yield
        finally:
            loop.stop()
            running.result()
