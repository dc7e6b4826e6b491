"""Where a loom keeps each value: the `[loom.map]` table. docs/reference/modbus.md describes it."""

from collections.abc import Iterator
from typing import ClassVar

from chromaloop.drivers.machines.modbus.register_map import Place, Register, RegisterMap
from chromaloop.drivers.machines.plc import Word
from chromaloop.drivers.machines.plc_loom import LAB, LoomScales

_ADDRESSES = (
    *("state", "remote_allowed", "pick_count", "heartbeat", "weft_selector", "picks_per_cm"),
    *("lab_l", "lab_a", "lab_b", "difference", "passed", "report_valid"),
)


class LoomMap(LoomScales, RegisterMap):
    signed: ClassVar[tuple[str, ...]] = (*LAB, "difference")

    state: Word = 0
    remote_allowed: Word = 1
    pick_count: Word = 2
    heartbeat: Word = 20
    weft_selector: Word = 30
    picks_per_cm: Word = 31
    lab_l: Word = 40
    lab_a: Word = 41
    lab_b: Word = 42
    difference: Word = 43
    passed: Word = 44
    report_valid: Word = 45

    def places(self, key: str, _unit: int) -> list[Place]:
        first = getattr(self, key)
        return [(first, first + 1) if key == "pick_count" else (first,)]

    def registers(self) -> Iterator[Register]:
        for key in _ADDRESSES:
            yield Register(getattr(self, key), key)
        yield Register(self.pick_count + 1, "pick_count", " (second word)")
