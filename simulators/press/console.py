"""The press's console: the default holding registers, over a simulated press."""

import threading
import time
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import numpy as np
from pymodbus.constants import ExcCodes

from chromaloop.colorimetry.readings import Floats
from chromaloop.simulators.press.ductor_plc import REPORT, REQUEST, DuctorPlc, Task
from chromaloop.simulators.press.machine import Pile, Sheet, SimulatedPress

MAX_UNITS, MAX_ZONES = 12, 64

_HEARTBEAT, _FINISHED_SCAN = 20, 21
_STATUS_SIZE = 23
_FIRST_UNIT, _UNIT_SIZE = 1000, 200
_POSITIONS, _SWEEP, _PREDICTION = 64, 128, 130  # within a unit

WriteFault = Literal["lost_acknowledgement", "exception", "partial"]


class State(IntEnum):
    STOPPED = 0
    OFF_IMPRESSION = 1
    PRINTING = 2
    WASH_UP = 3
    FAULT = 4


_STATE_FOR = {Task.RUN_OUT: State.PRINTING, Task.PRE_INK: State.OFF_IMPRESSION}


@dataclass(frozen=True)
class Write:
    impression: int
    address: int
    values: tuple[int, ...]


@dataclass(frozen=True)
class KeyWrite:
    impression: int
    unit: int
    zone: int
    opening_pct: float


class Console:
    """Safe to call from any thread. Hold `lock` to reach into `press` while a station is on.

    `state`, `remote_allowed` and `last_pull` are there to be set. So are `key_counts` and
    `sweep_counts`, the counts of full travel, and `checks_range`: without it, a set-point past
    full travel is stored, and the motor stops at its end. With `has_ductor`, it offers de-inking
    and pre-inking.
    """

    def __init__(self, press: SimulatedPress) -> None:
        self.press = press
        self.lock = threading.Condition()
        self.state = State.PRINTING
        self.remote_allowed = True
        self.last_pull = 0
        self.key_counts = self.sweep_counts = 1000
        self.checks_range = True
        self.has_ductor, self.ductor = False, DuctorPlc(press)
        self.heartbeat_timeout_s, self._beat_at_s = 3.0, -float("inf")
        self.writes: list[Write] = []  # all that arrived, applied or not
        self._from_station: dict[int, int] = {}
        self._next_fault: WriteFault | None = None
        self._withhold_reply = False

    def print_sheets(self, count: int) -> Pile:
        with self.lock:
            piles = []
            while count and self._ductor_task() == Task.RUN_OUT:
                piles.append(self.press.print_sheets(1))
                self.ductor.count(1)
                count -= 1
            if count:
                piles.append(self.press.print_sheets(count))
            films = (
                np.concatenate(each)
                for each in zip(*((p.film_um, p.trend_um) for p in piles), strict=True)
            )
            return Pile(piles[0].first_impression, *films)

    def run_idle(self, strokes: int) -> None:
        """Run off impression for so many of the ductor's beats. It strokes only if asked to."""
        with self.lock:
            if self._ductor_task() == Task.PRE_INK:
                self.ductor.stroke(strokes)

    def wait(self, duration_s: float) -> None:
        """Keys reach their set-points only as simulated time passes, here or in printing."""
        with self.lock:
            self.press.wait(duration_s)

    def pull(self) -> Sheet:
        """Take the last sheet from the delivery."""
        with self.lock:
            self.last_pull = self.press.impression
            return self.press.last_sheet

    def move_key(self, unit: int, zone: int, opening_pct: float) -> None:
        """The operator moves a key at the console."""
        with self.lock:
            self.press.ducts.setpoints_pct[unit, zone] = opening_pct

    def fail_next_key_write(self, fault: WriteFault) -> None:
        """Spoils the next key write or ductor request. `partial` takes half of the keys, then
        gives an exception.
        """
        self._next_fault = fault

    @property
    def key_writes(self) -> list[KeyWrite]:
        with self.lock:
            return [
                KeyWrite(write.impression, unit, offset, 100 * value / self.key_counts)
                for write in self.writes
                for address, value in enumerate(write.values, write.address)
                for unit, offset in [divmod(address - _FIRST_UNIT, _UNIT_SIZE)]
                if unit >= 0 and offset < MAX_ZONES
            ]

    @property
    def heartbeat(self) -> int:
        return self._from_station.get(_HEARTBEAT, 0)

    @property
    def finished_scan(self) -> int:
        with self.lock:
            high, low = self._stored(_FINISHED_SCAN, 2)
        return high << 16 | low

    def await_heartbeat(self, timeout_s: float = 10) -> bool:
        with self.lock:
            before = self.heartbeat
            return self.lock.wait_for(lambda: self.heartbeat != before, timeout_s)

    def await_finished_scan(self, impression: int, timeout_s: float = 10) -> bool:
        with self.lock:
            return self.lock.wait_for(lambda: self.finished_scan == impression, timeout_s)

    def prediction(self, unit: int) -> tuple[float, float, float] | None:
        """Target density, CIEDE2000 left and error bound, if the station has marked them valid."""
        with self.lock:
            density, de_left, bound, valid = self._stored(_base(unit) + _PREDICTION, 4)
        return (density / 1000, de_left / 100, bound / 1000) if valid == 1 else None

    def _restart(self, keys_pct: float) -> None:
        with self.lock:
            self.press.ducts.place(keys_pct)
            self._from_station.clear()
            self.ductor.abort()
            self.ductor = DuctorPlc(self.press)
            self.last_pull = 0

    def _read(self, address: int, count: int) -> list[int] | ExcCodes:
        unit, offset = divmod(address - _FIRST_UNIT, _UNIT_SIZE)
        if self.has_ductor and REPORT <= address < _FIRST_UNIT:
            self._ductor_task()
            values = self.ductor.report[address - REPORT :][:count]
        elif self.has_ductor and REQUEST <= address < REPORT:
            values = self._stored(address, count)
        elif unit < 0:
            values = self._status()[address : address + count]
        else:
            values = self._unit(unit)[offset : offset + count] if unit < self.press.units else []
        return values if len(values) == count else ExcCodes.ILLEGAL_ADDRESS

    def _write(self, address: int, values: list[int]) -> ExcCodes | None:
        self.writes.append(Write(self.press.impression, address, tuple(values)))
        unit, offset = divmod(address - _FIRST_UNIT, _UNIT_SIZE)
        end = offset + len(values)
        exists = 0 <= unit < self.press.units
        ducts = self.press.ducts
        if self.has_ductor and (address, len(values)) == (REQUEST, 2 + self.press.units):
            self._from_station.update(enumerate(values, address))
            return self._ask_ductor(*values)
        if address == _HEARTBEAT and values[0] != self.heartbeat:
            self._ductor_task()
            self._beat_at_s = time.monotonic()
        if exists and end <= self.press.zones:
            return self._move(ducts.setpoints_pct[unit, offset:end], _pct(values, self.key_counts))
        if exists and (offset, end) == (_SWEEP, _SWEEP + 1):
            return self._move(
                ducts.sweep_setpoints_pct[unit : unit + 1], _pct(values, self.sweep_counts)
            )
        if (exists and _PREDICTION <= offset < end <= _PREDICTION + 4) or (
            _HEARTBEAT <= address <= _STATUS_SIZE - len(values)
        ):
            self._from_station.update(enumerate(values, address))
            self.lock.notify_all()
            return None
        return ExcCodes.ILLEGAL_ADDRESS

    def _move(self, setpoints_pct: Floats, values: Floats) -> ExcCodes | None:
        if not self.remote_allowed or self.state > State.PRINTING:
            return ExcCodes.ILLEGAL_FUNCTION  # Modbus's code for "not in this state"
        if self.checks_range and max(values) > 100:
            return ExcCodes.ILLEGAL_VALUE
        fault, self._next_fault = self._next_fault, None
        applied = {"exception": 0, "partial": len(values) // 2}.get(fault or "", len(values))
        setpoints_pct[:applied] = values[:applied]
        self._withhold_reply = fault == "lost_acknowledgement"
        return None if applied == len(values) else ExcCodes.DEVICE_FAILURE

    def _ask_ductor(self, number: int, task: int, *counts: int) -> ExcCodes | None:
        if task == Task.STOP:
            self.ductor.abort()
        elif task not in _STATE_FOR:
            return ExcCodes.ILLEGAL_VALUE
        elif number != self.ductor.number:
            if self._ductor_task() or not self._allows(Task(task)):
                return ExcCodes.ILLEGAL_FUNCTION
            fault, self._next_fault = self._next_fault, None
            if fault in ("exception", "partial"):
                return ExcCodes.DEVICE_FAILURE
            self._withhold_reply = fault == "lost_acknowledgement"
            self.ductor.begin(number, Task(task), list(counts))
        return None

    def _allows(self, task: Task) -> bool:
        is_alive = time.monotonic() - self._beat_at_s < self.heartbeat_timeout_s
        return is_alive and self.remote_allowed and self.state == _STATE_FOR[task]

    def _ductor_task(self) -> Task | None:
        """What the ductors are doing, once the interlocks have had their say."""
        if (task := self.ductor.running) and not self._allows(task):
            self.ductor.abort()
        return self.ductor.running

    def _status(self) -> list[int]:
        press = self.press
        values = [
            *(self.state.value, int(self.remote_allowed), *divmod(press.impression, 1 << 16)),
            press.sheets_per_hour if self.state in (State.OFF_IMPRESSION, State.PRINTING) else 0,
            *(press.units, press.zones, *divmod(self.last_pull, 1 << 16)),
        ]
        return values + self._stored(len(values), _STATUS_SIZE - len(values))

    def _unit(self, unit: int) -> list[int]:
        ducts, zones = self.press.ducts, self.press.zones
        percent = np.zeros(_PREDICTION)
        percent[:zones] = ducts.setpoints_pct[unit]
        percent[_POSITIONS : _POSITIONS + zones] = ducts.positions_pct[unit]
        percent[_SWEEP:] = ducts.sweep_setpoints_pct[unit], ducts.sweep_pct[unit]
        counts = np.where(np.arange(_PREDICTION) < _SWEEP, self.key_counts, self.sweep_counts)
        words: list[int] = np.rint(percent * (counts / 100)).astype(int).tolist()
        return words + self._stored(_base(unit) + _PREDICTION, 4)

    def _stored(self, address: int, count: int) -> list[int]:
        return [self._from_station.get(each, 0) for each in range(address, address + count)]


def _pct(values: list[int], full_counts: int) -> Floats:
    return np.multiply(values, 100) / full_counts


def _base(unit: int) -> int:
    return _FIRST_UNIT + _UNIT_SIZE * unit
