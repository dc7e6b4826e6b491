"""Runs a station's loop, alone or beside a command that drives it."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from types import FrameType
from typing import TYPE_CHECKING, Protocol, Self, runtime_checkable

if TYPE_CHECKING:
    from chromaloop.firmware_bridge.station.machine import Loop

_M_ARENA_MAX = -8  # as in malloc.h


@runtime_checkable
class _Triggered(Protocol):
    needs_trigger: bool

    def trigger(self) -> None: ...


def share_free_memory() -> None:
    """Makes all threads allocate from one heap. Call it before any of them starts.

    Otherwise glibc keeps what a thread has freed, such as the megabytes that loading a model
    takes, for that thread alone. Each command comes on a new thread, so the station would grow.
    """
    if sys.platform == "linux":  # where onnxruntime needs glibc anyway
        import ctypes

        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def trigger_on_enter(loop: object) -> None:
    """Lets the Enter key start a scan, if the loop's instrument has no button of its own."""
    if not (isinstance(loop, _Triggered) and loop.needs_trigger):
        return

    def listen() -> None:
        # Unbuffered: a thread that waits in sys.stdin would hold its lock at exit.
        with suppress(OSError):
            while typed := os.read(sys.stdin.fileno(), 1):
                if typed == b"\n":
                    loop.trigger()

    threading.Thread(target=listen, name="keyboard", daemon=True).start()


@contextmanager
def _on_ending(handler: Callable[[int, FrameType | None], object], *more: int) -> Iterator[None]:
    """Calls the handler on SIGTERM, and on a lost terminal unless the program is under nohup."""
    numbers = [signal.SIGTERM, *more]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in numbers if is_main}
    try:
        yield
    finally:
        for number, own in before.items():
            signal.signal(number, own)


def unwinding_at_end() -> AbstractContextManager[None]:
    """Unwinds the stack on SIGTERM, to put a tested key back and remove half-written files."""
    is_unwinding = False

    def unwind(number: int, _: object) -> None:
        nonlocal is_unwinding
        if not is_unwinding:  # a lost terminal signals twice, which would cut it short
            is_unwinding = True
            sys.exit(128 + number)

    return _on_ending(unwind)


class StopSignals(ExitStack):
    """Ctrl-C and SIGTERM interrupt nothing: they ask, and the station stops between two steps."""

    def __init__(self) -> None:
        super().__init__()
        self.received = False
        self._loop: Loop | None = None

    def __enter__(self) -> Self:
        self.enter_context(_on_ending(self._receive, signal.SIGINT))
        return self

    def run(self, loop: "Loop") -> None:
        self._loop = loop
        if self.received:
            loop.stop()
        loop.run()

    def _receive(self, *_: object) -> None:
        self.received = True
        if self._loop:
            self._loop.stop()


@contextmanager
def in_background(loop: "Loop") -> Iterator[None]:
    with ThreadPoolExecutor(1, "station") as pool:
        running = pool.submit(loop.run)
        try:
            yield
        finally:
            loop.stop()
            running.result()
