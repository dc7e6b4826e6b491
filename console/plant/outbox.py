"""Keeps a station's messages until the broker has them. Nobody who adds one ever waits."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, Self

from chromaloop.config.errors import InputError
from chromaloop.drivers.errors import DeviceError
from chromaloop.drivers.mqtt import Broker, Connection, RefusedTopicError

MOST_EVENTS = 1000
_IDLE_S, _GOODBYE_S = 0.5, 2.0
_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.25, 10.0
_STEADY_S = 60.0  # two stations with one client id throw each other off sooner than this
_CONNECTION = "connection"


class _Event(NamedTuple):
    subtopic: str
    payload: bytes


class Outbox:
    """Sends from a thread of its own, one message at a time: any new state, then the events.

    paho's own queue is not used. It drops the newest message, and would replay old states.
    """

    def __init__(self, broker: Broker, say: Callable[[str], None]) -> None:
        self._broker, self._say = broker, say
        self.is_connected, self.dropped = False, 0
        self._state: bytes | None = None
        self._events: deque[_Event] = deque()
        self._lock = threading.Lock()
        self._has_news, self._stopping = threading.Event(), threading.Event()
        self._told: str | None = None
        self._thread = threading.Thread(target=self._run, name="mqtt", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._has_news.set()
        self._thread.join(_GOODBYE_S)
        if self._events:
            self._say(f"Events that never reached the MQTT broker: {self.queued}.")

    @property
    def queued(self) -> int:
        return len(self._events)

    def set_state(self, payload: bytes) -> None:
        self._state = payload
        self._has_news.set()

    def add_event(self, subtopic: str, payload: bytes) -> None:
        """A full queue drops its oldest verdict or, if it has none, its oldest event."""
        with self._lock:
            self._events.append(_Event(subtopic, payload))
            if is_full := len(self._events) > MOST_EVENTS:
                verdicts = (each for each in self._events if each.subtopic == "verdict")
                self._events.remove(next(verdicts, self._events[0]))
                self.dropped += 1
        if is_full and self.dropped % MOST_EVENTS == 1:
            self._say("The queue for the MQTT broker is full, so its oldest verdicts are dropped.")
        self._has_news.set()

    def _run(self) -> None:
        retry_s = _FIRST_RETRY_S
        while not self._stopping.is_set():
            tried_s = time.monotonic()
            try:
                with Connection(self._broker, will=(_CONNECTION, b"offline")) as connection:
                    self._send_until_stopped(connection)
            except (DeviceError, InputError) as error:
                self.is_connected = False
                self._tell(f"{error} Colour control goes on, and the station keeps trying.")
                if time.monotonic() - tried_s > _STEADY_S:
                    retry_s = _FIRST_RETRY_S
                self._stopping.wait(retry_s)
                retry_s = min(2 * retry_s, _LONGEST_RETRY_S)

    def _send_until_stopped(self, connection: Connection) -> None:
        # The state goes first, so that "online" never vouches for an old one.
        if sent := self._state:
            connection.publish("state", sent, retain=True)
        connection.publish(_CONNECTION, b"online", retain=True)
        self.is_connected = True
        self._tell(f"Publishing to {self._broker.address}, under {self._broker.topic}")
        while True:
            self._has_news.clear()
            is_stopping = self._stopping.is_set()
            if (state := self._state) and state is not sent:
                connection.publish("state", sent := state, retain=True)
            elif self._events:
                self._send_oldest(connection)
            elif is_stopping:  # after a goodbye, the broker does not publish the will
                return connection.publish(_CONNECTION, b"offline", retain=True)
            else:
                self._has_news.wait(_IDLE_S)
                connection.keep_alive()

    def _send_oldest(self, connection: Connection) -> None:
        with self._lock:
            event = self._events[0]
        is_refused = False
        try:
            connection.publish(*event)
        except RefusedTopicError as error:  # to keep it would hold up all the rest
            is_refused = True
            self._tell(str(error))
        with self._lock, suppress(ValueError):  # a full queue may have dropped it meanwhile
            self._events.remove(event)
            self.dropped += is_refused

    def _tell(self, news: str) -> None:
        if news != self._told:
            self._told = news
            self._say(news)
