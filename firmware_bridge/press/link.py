"""The loop's end of the press: it reconnects, checks what it reads, and keeps the heartbeat."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.setup import PressSetup
from chromaloop.drivers.errors import DeviceError, LinkError, WrongDeviceError
from chromaloop.drivers.machines.contract import (
    DuctorReport,
    HasDuctor,
    Prediction,
    Press,
    PressStatus,
    Remedies,
)
from chromaloop.firmware_bridge.press.control.scale import Scale
from chromaloop.firmware_bridge.press.control.watches.scale import ScaleWatch
from chromaloop.firmware_bridge.press.records import Decision, InkReport, Seen
from chromaloop.firmware_bridge.station.backoff import MachineLink

_HEARTBEAT_S = 0.25
_FRESH_S = 0.02  # keys read longer ago are read again before they are written
_IMPOSSIBLE_STEP = 2**16  # sheets: only a misread count rises by a whole multiple of this


class PressLink(MachineLink):
    def __init__(self, press: Press, setup: PressSetup, last_scale: Scale | None = None) -> None:
        super().__init__(press.close)
        self.press, self.setup = press, setup
        self._scale, self._where = ScaleWatch(press, last_scale), ""
        self.beating = False
        self.refusal: str | None = None  # a fault of the settings, which reconnecting cannot cure
        self._looked_at_s = 0.0
        self._beats, self._beat_at_s = 0, 0.0
        self.stuck_sweeps: set[int] = set()  # their position is told, as the set-point misleads
        self._swept: set[int] = set()
        self._sweepless: set[int] = set()
        self._count: int | None = None

    def look(
        self, setup: PressSetup | None = None, known_sweeps: dict[int, float] | None = None
    ) -> Seen:
        """Reads the status, keys and unknown sweeps of the running job's units, or another's."""
        if not self.is_open:
            self._where = self.press.open()
        self._looked_at_s = time.monotonic()
        status, setup = self.press.read_status(), setup or self.setup
        check_size(self.press, status, setup.press_units, setup.zones)
        self._check_count(status.impression)
        units = () if setup.is_manual else setup.units
        setpoints = {unit.index: self._setpoints(unit.index) for unit in units}
        sweeps = (
            self._sweeps(setpoints) if known_sweeps is None or not self.is_open else known_sweeps
        )
        scale = self._scale.look(self._where, setpoints, sweeps)
        self.is_open = True
        return Seen(
            status=status,
            setpoints_pct=setpoints,
            sweeps_pct=sweeps,
            scale=scale,
            ductor=self._ductor(),
        )

    def _ductor(self) -> DuctorReport | None:
        if self.setup.ductor.pre_inking and isinstance(self.press, HasDuctor):
            return self.press.read_ductor()
        return None

    def _check_count(self, count: int) -> None:
        before, self._count = self._count, count
        if before is not None and count > before and (count - before) % _IMPOSSIBLE_STEP == 0:
            remedy = _remedies(self.press).count_jump
            self.refusal = f"The press's count jumped from {before} to {count}. {remedy}"

    def positions_pct(self, unit: int) -> Floats:
        self.beat()
        return self.press.read_positions_pct(unit)

    def send(self, before: Seen, move: Decision) -> tuple[int, ...]:
        """Returns the units left alone because an operator has moved them meanwhile."""
        if move.ductor and isinstance(self.press, HasDuctor):
            self.press.write_ductor(move.ductor)
        unsent = []
        for unit in sorted({*move.keys_pct, *move.sweeps_pct}):
            is_old = time.monotonic() - self._looked_at_s > _FRESH_S
            swept = (
                unit in move.sweeps_pct
                and self._sweeps([unit]).get(unit) != before.sweeps_pct[unit]
            )
            if swept or (is_old and self._setpoints(unit) != before.setpoints_pct[unit]):
                unsent.append(unit)
                continue
            if unit in move.keys_pct:
                self.press.write_setpoints_pct(unit, move.keys_pct[unit])
            if unit in move.sweeps_pct:
                self.press.write_sweep_pct(unit, move.sweeps_pct[unit])
        return tuple(unsent)

    def read_back(self, before: Seen, move: Decision) -> Seen:
        setpoints = before.setpoints_pct | {unit: self._setpoints(unit) for unit in move.keys_pct}
        sweeps = before.sweeps_pct | self._sweeps(move.sweeps_pct)
        ductor = self._ductor() if move.ductor else before.ductor
        return before.model_copy(
            update={"setpoints_pct": setpoints, "sweeps_pct": sweeps, "ductor": ductor}
        )

    def _sweeps(self, units: Iterable[int]) -> dict[int, float]:
        """A press that refuses to tell, or tells nonsense, has no sweep for the station."""
        sweeps = {}
        for unit in set(units) - self._sweepless:
            try:
                is_stuck, press = unit in self.stuck_sweeps, self.press
                read = press.read_sweep_position_pct if is_stuck else press.read_sweep_setpoint_pct
                sweeps[unit] = read(unit)
            except LinkError:
                raise
            except DeviceError:
                if unit in self._swept:
                    raise
                self._sweepless.add(unit)
        self._swept.update(sweeps)
        return {unit: sweep for unit, sweep in sweeps.items() if 0 < sweep <= 100}

    def predict(self, inks: list[InkReport]) -> None:
        """Writes each unit's prediction to the press, or marks the unit as having none."""
        known = {
            ink.unit: Prediction(ink.target_density, ink.de_left or 0.0, ink.error_bound or 0.0)
            for ink in inks
            if ink.target_density is not None and not ink.held
        }
        for unit in self.setup.units:
            with self._noting_refusal():
                self.press.write_prediction(unit.index, known.get(unit.index))
            self.beat()

    def beat(self) -> None:
        """Writes a heartbeat if due, also between requests: a serial round can take a second."""
        if self.beating and self.is_open and time.monotonic() >= self._beat_at_s:
            self._beats, self._beat_at_s = self._beats + 1, time.monotonic() + _HEARTBEAT_S
            with self._noting_refusal():
                self.press.write_heartbeat(self._beats)

    def finish(self, sheet: int) -> None:
        with self._noting_refusal():
            self.press.write_finished_scan(sheet)

    @contextmanager
    def _noting_refusal(self) -> Iterator[None]:
        """Keeps the press's refusal for the loop, since connecting again would not cure it."""
        try:
            yield
        except LinkError:
            raise
        except DeviceError as error:
            self.refusal = str(error)

    def _setpoints(self, unit: int) -> list[float]:
        self.beat()
        return checked_setpoints(self.press, unit)


def _remedies(press: Press) -> Remedies:
    return getattr(press, "remedies", Remedies())


def check_size(press: Press, status: PressStatus, units: int, zones: int) -> None:
    if (status.units, status.zones) != (units, zones):
        raise WrongDeviceError(
            f"The press reports {status.units} units of {status.zones} zones, but the station "
            f"file has {units} of {zones}. {_remedies(press).wrong_value}"
        )


def checked_setpoints(press: Press, unit: int) -> list[float]:
    keys: list[float] = press.read_setpoints_pct(unit).tolist()
    for key in keys:
        if not 0 <= key <= 100:
            remedy = _remedies(press).wrong_value
            raise WrongDeviceError(f"Unit {unit + 1} has a key at {key:g} %. {remedy}")
    return keys


def offered_sweep_pct(press: Press, unit: int) -> float | None:
    try:
        sweep_pct = press.read_sweep_setpoint_pct(unit)
    except LinkError:
        raise
    except DeviceError:
        return None
    return sweep_pct if 0 < sweep_pct <= 100 else None
