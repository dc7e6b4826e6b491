"""Where a press keeps each value: the `[press.map]` table of docs/reference/modbus.md."""

from collections.abc import Iterator
from itertools import product
from typing import ClassVar

from pydantic import Field

from chromaloop.drivers.machines.modbus_map import (
    Register,
    RegisterMap,
    StateCodes,
    Step,
    Stride,
    Word,
)

_SINGLE = ("state", "remote_allowed", "sheets_per_hour", "units", "zones", "heartbeat")
_DOUBLE = ("impression", "last_pull", "finished_scan")
_PER_ZONE = ("key_setpoint", "key_position")
_SWEEP = ("sweep_setpoint", "sweep_position")
_PREDICTION = ("target_density", "de_left", "error_bound", "prediction_valid")
_DUCTOR_HEADS = {"ductor_request": 2, "ductor_report": 5}  # the words before the counts


class PressStateCodes(StateCodes):
    stopped: tuple[Word, ...] = (0,)
    off_impression: tuple[Word, ...] = (1,)
    printing: tuple[Word, ...] = Field((2,), min_length=1)
    wash_up: tuple[Word, ...] = (3,)
    fault: tuple[Word, ...] = (4,)


class PressMap(RegisterMap):
    remedy: ClassVar[str] = "Change an address or a stride."

    state: Word = 0
    remote_allowed: Word = 1
    impression: Word = 2
    sheets_per_hour: Word = 4
    units: Word = 5
    zones: Word = 6
    last_pull: Word = 7
    heartbeat: Word = 20
    finished_scan: Word = 21
    ductor_request: Word = 30
    ductor_report: Word = 50

    # Of the first unit, and its first zone.
    key_setpoint: Word = 1000
    key_position: Word = 1064
    sweep_setpoint: Word = 1128
    sweep_position: Word = 1129
    target_density: Word = 1130
    de_left: Word = 1131
    error_bound: Word = 1132
    prediction_valid: Word = 1133

    zone_stride: Stride = 1
    unit_stride: Stride = 200
    sweep_unit_stride: Stride | None = None
    prediction_unit_stride: Stride | None = None

    key_step_pct: float = Field(0.1, ge=0.002, le=5)  # full travel must fit a register
    sweep_step_pct: Step = 0.1
    speed_step_per_hour: Step = 1
    density_step: Step = 0.001
    de_step: Step = 0.01
    error_bound_step: Step = 0.001

    states: PressStateCodes = PressStateCodes()

    def key_address(self, first: int, unit: int, zone: int) -> int:
        return first + unit * self.unit_stride + zone * self.zone_stride

    def sweep_address(self, first: int, unit: int) -> int:
        return self._in_unit(first, unit, self.sweep_unit_stride)

    def prediction_address(self, first: int, unit: int) -> int:
        return self._in_unit(first, unit, self.prediction_unit_stride)

    def registers(self, units: int, zones: int) -> Iterator[Register]:
        """Lists the registers that a press of this size takes up."""
        for key in (*_SINGLE, *_DOUBLE):
            yield Register(getattr(self, key), key)
        for key in _DOUBLE:
            yield Register(getattr(self, key) + 1, key, " (second word)")
        for unit in range(units):
            which = f" of unit {unit + 1}"
            for key in _SWEEP:
                yield Register(self.sweep_address(getattr(self, key), unit), key, which)
            for key in _PREDICTION:
                yield Register(self.prediction_address(getattr(self, key), unit), key, which)
            for key, zone in product(_PER_ZONE, range(zones)):
                address = self.key_address(getattr(self, key), unit, zone)
                yield Register(address, key, f"{which}, zone {zone + 1}")

    def ductor_block(self, key: str, units: int) -> range:
        """The addresses of the request or the report. Each ends with a count for every unit."""
        first = getattr(self, key)
        return range(first, first + _DUCTOR_HEADS[key] + units)

    def ductor_registers(self, units: int) -> Iterator[Register]:
        for key in _DUCTOR_HEADS:
            for word, address in enumerate(self.ductor_block(key, units), 1):
                yield Register(address, key, f" (word {word})")

    def _in_unit(self, first: int, unit: int, stride: int | None) -> int:
        return first + unit * (self.unit_stride if stride is None else stride)
