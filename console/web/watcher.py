"""One thread looks at the loop on behalf of all who watch it, and only while one is asking."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, NamedTuple, Self, TypeVar

import orjson

from chromaloop.drivers.errors import LinkError

_LEAST_REST_S, _MOST_REST_S = 0.04, 0.5
_PATIENCE_S, _WAKE_S = 1.0, 0.01

_Fields = TypeVar("_Fields")


class Snapshot(NamedTuple, Generic[_Fields]):
    version: int
    fields: _Fields
    asked_s: float
    answered_s: float


class Watcher(Generic[_Fields]):
    def __init__(self, look: Callable[[], _Fields]) -> None:
        self._look = look
        self._latest: Snapshot[_Fields] | None = None
        self._wanted, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._watch, name="page watcher", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._wanted.set()
        self._thread.join(1)

    async def snapshot(self, after: int | None = None) -> Snapshot[_Fields]:
        """One taken from now on, of another version than `after`; or, in a second, the latest."""
        if not (seen := await self.fresh(_PATIENCE_S, after) or self._latest):
            raise LinkError("The station has not answered yet. Try again.")
        return seen

    async def fresh(self, patience_s: float, after: int | None = None) -> Snapshot[_Fields] | None:
        """One taken from now on, of another version than `after`, if it comes in time."""
        start_s = time.monotonic()
        while time.monotonic() < start_s + patience_s and not self._stopping.is_set():
            latest = self._latest
            if latest and latest.asked_s >= start_s and latest.version != after:
                return latest
            self._wanted.set()
            await asyncio.sleep(_WAKE_S)
        return None

    def _watch(self) -> None:
        version, known = 0, b""
        with suppress(LinkError):  # the station has stopped, and the snapshot's age will show it
            while self._wanted.wait() and not self._stopping.is_set():
                self._wanted.clear()
                asked_s = time.monotonic()
                fields = self._look()
                answered_s = time.monotonic()
                if (text := orjson.dumps(fields)) != known:
                    version, known = version + 1, text
                self._latest = Snapshot(version, fields, asked_s, answered_s)
                # A view that is slow to make is made less often.
                self._stopping.wait(min(max(answered_s - asked_s, _LEAST_REST_S), _MOST_REST_S))
