"""A press whose PLC or gateway offers its ink keys as Modbus holding registers."""

import math
from collections.abc import Mapping
from typing import Final, cast

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.station import PressSection
from chromaloop.drivers.errors import WrongDeviceError
from chromaloop.drivers.machines.contract import (
    DuctorReport,
    DuctorRequest,
    Prediction,
    PressState,
    PressStatus,
    Remedies,
)
from chromaloop.drivers.machines.modbus_link import ModbusLink, ModbusOptions
from chromaloop.drivers.machines.modbus_map import MAX_WORD, check_map
from chromaloop.drivers.machines.press_map import PressMap

_SHORT_SCALES = (100, 255)  # counts of full travel that are common in a PLC
_TASKS: Final = ("stop", "run_out", "pre_ink")
_PROGRESS: Final = ("done", "busy", "aborted")


class ModbusPressOptions(ModbusOptions):
    map: PressMap = PressMap()


class ModbusPress:
    remedies = Remedies(
        wrong_value="Check [press] and [press.map] in the station file.",
        count_jump="Check word_order in [press.map].",
    )

    def __init__(self, section: PressSection) -> None:
        options = section.options(ModbusPressOptions)
        self._map = options.map
        self._units, self._zones = range(len(section.inks)), range(section.zones)
        registers = list(self._map.registers(len(self._units), len(self._zones)))
        if section.ductor.pre_inking:
            registers += self._map.ductor_registers(len(self._units))
        check_map(section, self._map, registers, is_rtu=options.is_rtu)
        self._link = ModbusLink("Modbus press", options, self._map.device_id, self._map.impression)

    @property
    def key_step_pct(self) -> float:
        return self._map.key_step_pct

    @property
    def sweep_step_pct(self) -> float:
        return self._map.sweep_step_pct

    @property
    def short_key_ends_pct(self) -> tuple[float, ...]:
        return self._short_ends_pct("key_step_pct")

    @property
    def short_sweep_ends_pct(self) -> tuple[float, ...]:
        return self._short_ends_pct("sweep_step_pct")

    def open(self) -> str:
        self._link.open()
        return self._link.name

    def close(self) -> None:
        self._link.close()

    def read_status(self) -> PressStatus:
        at = self._map
        singles = (at.state, at.remote_allowed, at.sheets_per_hour, at.units, at.zones)
        doubles = (at.impression, at.impression + 1, at.last_pull, at.last_pull + 1)
        words = self._link.read(singles + doubles)
        return PressStatus(
            state=cast(PressState, at.states.meaning(words[at.state])),
            remote_allowed=words[at.remote_allowed] == 1,
            impression=at.join(words[at.impression], words[at.impression + 1]),
            sheets_per_hour=round(words[at.sheets_per_hour] * at.speed_step_per_hour),
            units=words[at.units],
            zones=words[at.zones],
            last_pull=at.join(words[at.last_pull], words[at.last_pull + 1]) or None,
        )

    def read_setpoints_pct(self, unit: int) -> Floats:
        return self._read_keys_pct(self._map.key_setpoint, unit)

    def read_positions_pct(self, unit: int) -> Floats:
        return self._read_keys_pct(self._map.key_position, unit)

    def read_sweep_setpoint_pct(self, unit: int) -> float:
        return self._read_sweep_pct(self._map.sweep_setpoint, unit)

    def read_sweep_position_pct(self, unit: int) -> float:
        return self._read_sweep_pct(self._map.sweep_position, unit)

    def write_sweep_pct(self, unit: int, sweep_pct: float) -> None:
        self._require(unit)
        counts = round(sweep_pct / self.sweep_step_pct) if 0 <= sweep_pct <= 100 else -1
        if not 0 <= counts <= MAX_WORD:
            raise ValueError(f"cannot set the sweep to {sweep_pct} %")
        self._link.write({self._map.sweep_address(self._map.sweep_setpoint, unit): counts})

    def write_setpoints_pct(self, unit: int, by_zone: Mapping[int, float]) -> None:
        self._require(unit)
        at = self._map
        fully_open = math.floor(round(100 / at.key_step_pct, 2))
        words = {}
        for zone, opening_pct in by_zone.items():
            if zone not in self._zones or not 0 <= opening_pct <= 100:
                raise ValueError(f"cannot set zone {zone} to {opening_pct} %")
            address = at.key_address(at.key_setpoint, unit, zone)
            words[address] = min(round(opening_pct / at.key_step_pct), fully_open)
        self._link.write(words)

    def write_prediction(self, unit: int, prediction: Prediction | None) -> None:
        self._require(unit)
        valid = self._map.prediction_address(self._map.prediction_valid, unit)
        words = self._prediction_words(unit, prediction) if prediction else {}
        self._link.write_flagged(words, valid)

    def write_heartbeat(self, count: int) -> None:
        self._link.write({self._map.heartbeat: count & MAX_WORD}, moves=False)

    def write_finished_scan(self, impression: int) -> None:
        words = self._map.split(impression)
        self._link.write(dict(enumerate(words, start=self._map.finished_scan)), moves=False)

    def read_ductor(self) -> DuctorReport:
        block = self._map.ductor_block("ductor_report", len(self._units))
        number, task, progress, first, second, *counts = self._link.read(block).values()
        if task >= len(_TASKS) or progress >= len(_PROGRESS):
            raise WrongDeviceError(
                f"The ductor's report has task {task} and progress {progress}, but both go from "
                "0 to 2. Check ductor_report in [press.map]."
            )
        began = self._map.join(first, second)
        return DuctorReport(number, _TASKS[task], _PROGRESS[progress], began, tuple(counts))

    def write_ductor(self, request: DuctorRequest) -> None:
        block = self._map.ductor_block("ductor_request", len(self._units))
        words = request.number, _TASKS.index(request.task), *request.counts
        self._link.write(dict(zip(block, words, strict=True)), moves=False)

    def _short_ends_pct(self, step: str) -> tuple[float, ...]:
        """Where full travel ends on each common short scale. Empty if the file states the step."""
        scales = () if step in self._map.model_fields_set else _SHORT_SCALES
        return tuple(counts * getattr(self._map, step) for counts in scales)

    def _read_keys_pct(self, first: int, unit: int) -> Floats:
        self._require(unit)
        addresses = [self._map.key_address(first, unit, zone) for zone in self._zones]
        words = self._link.read(addresses)
        counts_per_pct = 1 / self.key_step_pct  # 3 / 10 is 0.3, where 3 * 0.1 is not
        return np.array([words[address] / counts_per_pct for address in addresses])

    def _read_sweep_pct(self, first: int, unit: int) -> float:
        self._require(unit)
        address = self._map.sweep_address(first, unit)
        return self._link.read([address])[address] / (1 / self.sweep_step_pct)

    def _prediction_words(self, unit: int, prediction: Prediction) -> dict[int, int]:
        """Nothing if a register cannot hold its value: a clipped one would be untrue."""
        at = self._map
        counts = {
            at.target_density: prediction.density / at.density_step,
            at.de_left: prediction.de_left / at.de_step,
            at.error_bound: prediction.error_bound / at.error_bound_step,
        }
        if not all(0 <= count <= MAX_WORD for count in counts.values()):
            return {}
        return {at.prediction_address(first, unit): round(n) for first, n in counts.items()}

    def _require(self, unit: int) -> None:
        if unit not in self._units:
            raise ValueError(f"the press has no unit {unit}")
