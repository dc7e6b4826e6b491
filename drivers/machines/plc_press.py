"""A press behind a PLC or gateway: what its values mean, on any link."""

import math
from collections.abc import Mapping
from typing import Final, cast

import numpy as np
from pydantic import Field

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.schema import Table
from chromaloop.config.station import PressSection
from chromaloop.drivers.errors import WrongDeviceError
from chromaloop.drivers.machines.contract import (
    DuctorReport,
    DuctorRequest,
    Prediction,
    PressState,
    PressStatus,
)
from chromaloop.drivers.machines.plc import Plc, PlcMachine, StateCodes, Step, Word

_TASKS: Final = ("stop", "run_out", "pre_ink")
_PROGRESS: Final = ("done", "busy", "aborted")


class PressStateCodes(StateCodes):
    stopped: tuple[Word, ...] = (0,)
    off_impression: tuple[Word, ...] = (1,)
    printing: tuple[Word, ...] = Field((2,), min_length=1)
    wash_up: tuple[Word, ...] = (3,)
    fault: tuple[Word, ...] = (4,)


class PressScales(Table):
    """The keys of `[press.map]` that say what a count means."""

    key_step_pct: float = Field(0.1, ge=0.002, le=5)  # full travel must fit a register
    sweep_step_pct: Step = 0.1
    speed_step_per_hour: Step = 1
    density_step: Step = 0.001
    de_step: Step = 0.01
    error_bound_step: Step = 0.001

    states: PressStateCodes = PressStateCodes()


class PlcPress(PlcMachine):
    short_scales: tuple[int, ...] = (100, 255)  # counts of full travel that are common in a PLC

    def __init__(self, section: PressSection, plc: Plc, scales: PressScales) -> None:
        super().__init__(plc)
        self._scales = scales
        self._units, self._zones = range(len(section.inks)), range(section.zones)

    @property
    def key_step_pct(self) -> float:
        return self._scales.key_step_pct

    @property
    def sweep_step_pct(self) -> float:
        return self._scales.sweep_step_pct

    @property
    def short_key_ends_pct(self) -> tuple[float, ...]:
        return self._short_ends_pct("key_step_pct")

    @property
    def short_sweep_ends_pct(self) -> tuple[float, ...]:
        return self._short_ends_pct("sweep_step_pct")

    def read_status(self) -> PressStatus:
        state, allowed, impression, speed, units, zones, last_pull = self._read_each(
            *("state", "remote_allowed", "impression", "sheets_per_hour"),
            *("units", "zones", "last_pull"),
        )
        return PressStatus(
            state=cast(PressState, self._scales.states.meaning(state)),
            remote_allowed=allowed == 1,
            impression=impression,
            sheets_per_hour=round(speed * self._scales.speed_step_per_hour),
            units=units,
            zones=zones,
            last_pull=last_pull or None,
        )

    def read_setpoints_pct(self, unit: int) -> Floats:
        return self._read_pct("key_setpoint", unit, self.key_step_pct)

    def read_positions_pct(self, unit: int) -> Floats:
        return self._read_pct("key_position", unit, self.key_step_pct)

    def read_sweep_setpoint_pct(self, unit: int) -> float:
        return self._read_pct("sweep_setpoint", unit, self.sweep_step_pct).item()

    def read_sweep_position_pct(self, unit: int) -> float:
        return self._read_pct("sweep_position", unit, self.sweep_step_pct).item()

    def write_sweep_pct(self, unit: int, sweep_pct: float) -> None:
        self._require(unit)
        counts = round(sweep_pct / self.sweep_step_pct) if 0 <= sweep_pct <= 100 else -1
        if not 0 <= counts < self._plc.span("sweep_setpoint", unit).stop:
            raise ValueError(f"cannot set the sweep to {sweep_pct} %")
        self._plc.write({"sweep_setpoint": {0: counts}}, unit)

    def write_setpoints_pct(self, unit: int, by_zone: Mapping[int, float]) -> None:
        self._require(unit)
        step_pct, counts = self.key_step_pct, {}
        most = fully_open(step_pct)
        for zone, opening_pct in by_zone.items():
            if zone not in self._zones or not 0 <= opening_pct <= 100:
                raise ValueError(f"cannot set zone {zone} to {opening_pct} %")
            counts[zone] = min(round(opening_pct / step_pct), most)
        self._plc.write({"key_setpoint": counts}, unit)

    def write_prediction(self, unit: int, prediction: Prediction | None) -> None:
        self._require(unit)
        scales = self._scales
        counts = prediction and {
            "target_density": prediction.density / scales.density_step,
            "de_left": prediction.de_left / scales.de_step,
            "error_bound": prediction.error_bound / scales.error_bound_step,
        }
        self._write_flagged(counts or {}, "prediction_valid", unit)

    def write_finished_scan(self, impression: int) -> None:
        wrap = self._plc.span("finished_scan").stop
        self._plc.write({"finished_scan": {0: impression % wrap}}, moves=False)

    def read_ductor(self) -> DuctorReport:
        ((number, task, progress, began, *counts),) = self._plc.read(["ductor_report"])
        if not (0 <= task < len(_TASKS) and 0 <= progress < len(_PROGRESS)):
            raise WrongDeviceError(
                f"The ductor's report has task {task} and progress {progress}, but both go from "
                "0 to 2. Check ductor_report in [press.map]."
            )
        return DuctorReport(number, _TASKS[task], _PROGRESS[progress], began, tuple(counts))

    def write_ductor(self, request: DuctorRequest) -> None:
        if len(request.counts) != len(self._units):
            raise ValueError(f"cannot write {request}")
        counts = request.number, _TASKS.index(request.task), *request.counts
        self._plc.write({"ductor_request": dict(enumerate(counts))}, moves=False)

    def _short_ends_pct(self, step: str) -> tuple[float, ...]:
        """Where full travel ends on each common short scale. Empty if the file states the step."""
        scales = () if step in self._scales.model_fields_set else self.short_scales
        return tuple(counts * getattr(self._scales, step) for counts in scales)

    def _read_pct(self, name: str, unit: int, step_pct: float) -> Floats:
        self._require(unit)
        (counts,) = self._plc.read([name], unit)
        counts_per_pct = 1 / step_pct  # 3 / 10 is 0.3, where 3 * 0.1 is not
        return np.array([count / counts_per_pct for count in counts])

    def _require(self, unit: int) -> None:
        if unit not in self._units:
            raise ValueError(f"the press has no unit {unit}")


def fully_open(step_pct: float) -> int:
    """The counts of full travel."""
    return math.floor(round(100 / step_pct, 2))
