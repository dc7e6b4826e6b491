"""A loom's PLC or gateway with the default holding registers, and eight weft selectors."""

import threading
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pymodbus.constants import ExcCodes

from chromaloop.config.aims import Lab
from chromaloop.simulators.modbus_server import ModbusServer

State = Literal["stopped", "weaving", "fault"]
WriteFault = Literal["lost_acknowledgement", "exception", "partial"]

_STATE_CODES = {"stopped": 0, "weaving": 1, "fault": 2}
_HEARTBEAT, _SELECTOR, _DENSITY = 20, 30, 31
_REPORT = range(40, 46)
_NO_TARGET = 32767
_ACCEPTED = {_SELECTOR: range(1, 9), _DENSITY: range(5, 3001)}


class Write(NamedTuple):
    address: int
    values: tuple[int, ...]


class Report(NamedTuple):
    lab: Lab
    difference: float | None
    passed: bool


class LoomPanel:
    """The weaver sets `state`, `remote_allowed`, `selector` and `picks_per_cm` here."""

    def __init__(self, selector: int = 1, picks_per_cm: float = 22.0) -> None:
        self.lock = threading.Condition()
        self.state: State = "weaving"
        self.remote_allowed = True
        self.selector = selector
        self.picks_per_cm = picks_per_cm
        self.pick_count = 0
        self.writes: list[Write] = []  # all that arrived, applied or not
        self._from_station = dict.fromkeys((_HEARTBEAT, *_REPORT), 0)
        self._next_fault: WriteFault | None = None
        self._withhold_reply = False

    @property
    def heartbeat(self) -> int:
        return self._from_station[_HEARTBEAT]

    @property
    def report(self) -> Report | None:
        """The station's prediction, if it has marked it valid."""
        with self.lock:
            words = np.array([self._from_station[address] for address in _REPORT], np.uint16)
        lightness, a, b, difference, passed, valid = words.view(np.int16).tolist()
        if valid != 1:
            return None
        lab = (lightness / 100, a / 100, b / 100)
        return Report(lab, None if difference == _NO_TARGET else difference / 100, passed == 1)

    @property
    def setting_writes(self) -> list[Write]:
        """The writes that would move the loom."""
        with self.lock:
            return [write for write in self.writes if write.address in _ACCEPTED]

    def weave(self, picks: int) -> None:
        with self.lock:
            if self.state == "weaving":
                self.pick_count += picks

    def fail_next_setting_write(self, fault: WriteFault) -> None:
        """Spoils the next write. `partial` takes the first register, then gives an exception."""
        self._next_fault = fault

    def _read(self, address: int, count: int) -> list[int] | ExcCodes:
        high, low = divmod(self.pick_count % 2**32, 2**16)
        registers = {
            **dict(enumerate([_STATE_CODES[self.state], int(self.remote_allowed), high, low])),
            _SELECTOR: self.selector,
            _DENSITY: round(self.picks_per_cm * 10),
            **self._from_station,
        }
        asked = range(address, address + count)
        if not registers.keys() >= set(asked):
            return ExcCodes.ILLEGAL_ADDRESS
        return [registers[each] for each in asked]

    def _write(self, address: int, values: list[int]) -> ExcCodes | None:
        self.writes.append(Write(address, tuple(values)))
        words = dict(enumerate(values, address))
        if words.keys() <= _ACCEPTED.keys():
            return self._adjust(words)
        if not words.keys() <= self._from_station.keys():
            return ExcCodes.ILLEGAL_ADDRESS
        self._from_station.update(words)
        return None

    def _adjust(self, words: dict[int, int]) -> ExcCodes | None:
        if not self.remote_allowed or self.state == "fault":
            return ExcCodes.ILLEGAL_FUNCTION  # Modbus's code for "not in this state"
        if any(value not in _ACCEPTED[address] for address, value in words.items()):
            return ExcCodes.ILLEGAL_VALUE
        fault, self._next_fault = self._next_fault, None
        applied = dict(list(words.items())[: {"exception": 0, "partial": 1}.get(fault or "")])
        self.selector = applied.get(_SELECTOR, self.selector)
        if _DENSITY in applied:
            self.picks_per_cm = applied[_DENSITY] / 10
        self._withhold_reply = fault == "lost_acknowledgement"
        return ExcCodes.DEVICE_FAILURE if fault in ("exception", "partial") else None


class SimulatedLoomPlc(LoomPanel, ModbusServer):
    def __init__(
        self,
        *,
        selector: int = 1,
        picks_per_cm: float = 22.0,
        port: int = 0,
        rtu: bool = False,
        symlink: Path | None = None,
    ) -> None:
        LoomPanel.__init__(self, selector, picks_per_cm)
        ModbusServer.__init__(self, port=port, rtu=rtu, symlink=symlink)
