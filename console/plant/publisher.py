"""Turns what a station does into MQTT messages: its state, verdicts, alarms and job ends."""

import asyncio
import itertools
import threading
import time
from collections import deque
from contextlib import ExitStack
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Self, cast

import orjson

from chromaloop.config.setup import PressSetup
from chromaloop.console.plant.job_ends import JobEnds
from chromaloop.console.plant.outbox import Outbox
from chromaloop.console.plant.status import (
    PATIENCE_S,
    STARTING,
    Cloth,
    Status,
    all_in_colour,
    ink_of,
    status_of,
)
from chromaloop.console.web.watcher import Watcher
from chromaloop.drivers.mqtt import Broker
from chromaloop.firmware_bridge.station.activity import Activity
from chromaloop.firmware_bridge.station.basis import new_id
from chromaloop.firmware_bridge.station.machine import Loop, Machine
from chromaloop.firmware_bridge.station.standby import Standby

if TYPE_CHECKING:
    from chromaloop.config.loom import LoomJob
    from chromaloop.firmware_bridge.loom import records as loom
    from chromaloop.firmware_bridge.loom.loop import LoomLoop
    from chromaloop.firmware_bridge.press import records as press
    from chromaloop.firmware_bridge.press.loop import PressLoop

LOOK_EVERY_S = 1.0
# A broker that crashes publishes no wills, so only a state's age shows that its station is gone.
REPEAT_EVERY_S = 60.0

_Fields = dict[str, object]


class Publisher(ExitStack):
    """Looks at the station once a second, from a thread of its own, as a browser would."""

    def __init__(self, machine: Machine, standby: Standby) -> None:
        super().__init__()
        station = machine.station
        assert station.mqtt
        broker = Broker(station.mqtt, station.name, station.data_dir)
        self.outbox = Outbox(broker, standby.say)
        self._about = {"station": station.name, "machine": machine.kind}
        self._station_id, start = broker.station_id, new_id()
        self._ids = (f"{self._station_id}-{start}-{number}" for number in itertools.count(1))
        self._source: Standby | Loop = standby
        self._watcher = Watcher(lambda: status_of(self._source))
        self._verdicts: deque[tuple[datetime, Any, Any]] = deque()  # emptied at every look
        self._job_ends, self._job_starts = JobEnds(machine), -1
        self._activity: Activity[Any, Any] | None = None
        self._shown: Status | None = None
        self._repeat_at_s = 0.0
        self._alarms: list[str] = []
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        self._show(Status(waiting=STARTING))
        self.callback(self._mark_job_ends)
        self.enter_context(self.outbox)
        self.callback(self._add_verdicts)
        thread = threading.Thread(target=self._run, name="publisher", daemon=True)
        thread.start()
        self.callback(thread.join, 1)
        self.enter_context(self._watcher)
        self.callback(self._stopping.set)
        return self

    def follow(self, loop: Loop) -> None:
        """Call it before the loop runs, so that no verdict is missed."""
        activity = cast("PressLoop | LoomLoop", loop).activity
        activity.on_verdict = lambda job, decision: self._verdicts.append((_now(), job, decision))
        self._source, self._activity = loop, activity

    def _run(self) -> None:
        with asyncio.Runner() as runner:
            while True:
                seen = runner.run(self._watcher.fresh(PATIENCE_S))
                if self._stopping.is_set():
                    return
                self._add_job_ends()
                self._add_verdicts()
                self._show(seen.fields if seen else None)
                self._stopping.wait(LOOK_EVERY_S)

    def _show(self, status: Status | None) -> None:
        if status == self._shown and time.monotonic() < self._repeat_at_s:
            return
        self._shown, self._repeat_at_s = status, time.monotonic() + REPEAT_EVERY_S
        state = {"loop_up": bool(status), **(vars(status) if status else {})}
        self.outbox.set_state(self._payload(_now(), state))
        if status:
            self._add_alarms(status)

    def _add_alarms(self, status: Status) -> None:
        before, self._alarms = self._alarms, status.alarms
        for alarm in dict.fromkeys([*before, *status.alarms]):
            if (is_active := alarm in status.alarms) != (alarm in before):
                self._add("alarm", _now(), {"job": status.job, "alarm": alarm, "active": is_active})

    def _add_verdicts(self) -> None:
        while self._verdicts:
            at, job, decision = self._verdicts.popleft()
            describe = _scan if isinstance(job, PressSetup) else _cloth
            self._add("verdict", at, describe(job, decision))

    def _add_job_ends(self) -> None:
        if not self._activity:
            return
        self._mark_job_ends()
        before, self._job_starts = self._job_starts, self._activity.job_starts
        if self._job_ends.is_waiting or self._job_starts != before:
            for job in self._job_ends.take():
                last = job.runs[-1]
                # It may be published again after a restart, and must then have the same id.
                own_id = f"{self._station_id}-{last.began_s:.0f}-{last.span.first}"
                fields = {"id": own_id, **self._job_ends.fields(job)}
                self._add("job_end", datetime.fromtimestamp(last.ended_s, UTC), fields)

    def _mark_job_ends(self) -> None:
        if not self.outbox.queued:
            self._job_ends.save()

    def _add(self, subtopic: str, at: datetime, fields: _Fields) -> None:
        self.outbox.add_event(subtopic, self._payload(at, {"id": next(self._ids), **fields}))

    def _payload(self, at: datetime, fields: _Fields) -> bytes:
        return orjson.dumps({**self._about, "at": at, **fields})


def _scan(side: PressSetup, decision: "press.Decision") -> _Fields:
    reports = {ink.unit: ink for ink in decision.inks}
    inks = [ink_of(unit.index, unit.ink, reports.get(unit.index)) for unit in side.units]
    return {
        "job": side.job_name,
        "sheet": decision.impression if decision.is_sheet_known else None,
        "side": side.sides[0],
        "in_colour": all_in_colour(inks),
        "inks": inks,
        "outcome": decision.outcome,
    }


def _cloth(job: "LoomJob", decision: "loom.Decision") -> _Fields:
    assert decision.grade
    cloth = Cloth.of(decision.grade, job.tolerance)
    return {"job": job.name, "lot": job.lot, **vars(cloth), "outcome": decision.outcome}


def _now() -> datetime:
    return datetime.now(UTC)
