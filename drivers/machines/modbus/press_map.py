"""Where a press keeps each value: the `[press.map]` table of docs/reference/modbus.md."""

from collections.abc import Iterator
from itertools import product
from typing import ClassVar

from chromaloop.drivers.machines.modbus.register_map import Place, Register, RegisterMap, Stride
from chromaloop.drivers.machines.plc import Word
from chromaloop.drivers.machines.plc_press import PressScales

_SINGLE = ("state", "remote_allowed", "sheets_per_hour", "units", "zones", "heartbeat")
_DOUBLE = ("impression", "last_pull", "finished_scan")
_PER_ZONE = ("key_setpoint", "key_position")
_SWEEP = ("sweep_setpoint", "sweep_position")
_PREDICTION = ("target_density", "de_left", "error_bound", "prediction_valid")
_DUCTOR_HEADS = {"ductor_request": 2, "ductor_report": 5}  # the words before the counts


class PressMap(PressScales, RegisterMap):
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

    def places(self, key: str, unit: int, units: int, zones: int) -> list[Place]:
        first = getattr(self, key)
        if key in _PER_ZONE:
            return [(self.key_address(first, unit, zone),) for zone in range(zones)]
        if key in _SWEEP:
            return [(self.sweep_address(first, unit),)]
        if key in _PREDICTION:
            return [(self.prediction_address(first, unit),)]
        if key not in _DUCTOR_HEADS:
            return [(first, first + 1) if key in _DOUBLE else (first,)]
        places: list[Place] = [(address,) for address in self.ductor_block(key, units)]
        if key == "ductor_report":
            places[3:5] = [(first + 3, first + 4)]  # the impression at which it began
        return places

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
