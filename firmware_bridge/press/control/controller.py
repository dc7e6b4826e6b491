"""Every decision of the ink loop. No I/O and no clock: the live loop, replay and benchmarks
all feed it the same events.
"""

import numpy as np

from chromaloop.config.job import SheetSide
from chromaloop.firmware_bridge.press.control import easing, on_forecast
from chromaloop.firmware_bridge.press.control.commands import handle_command
from chromaloop.firmware_bridge.press.control.on_press import handle_fault, handle_status
from chromaloop.firmware_bridge.press.control.on_scan import handle_scan
from chromaloop.firmware_bridge.press.control.state import State
from chromaloop.firmware_bridge.press.control.targets import Target
from chromaloop.firmware_bridge.press.control.verdict import operating_point
from chromaloop.firmware_bridge.press.records import (
    Command,
    Decision,
    Due,
    Event,
    Fault,
    OperatingPoint,
    OperatingPoints,
    Priors,
    Scanned,
    Seen,
)
from chromaloop.firmware_bridge.press.scans.few_zones import ZoneNeeds

_POINT_INTERVAL_SHEETS = 70


class PressControl(State):
    def handle(self, event: Event) -> Decision | None:
        """Decides on an event. After "sent", the caller writes the move and reads it back."""
        return easing.with_offer(self, self._decide(event))

    def _decide(self, event: Event) -> Decision | None:
        match event:
            case Seen():
                return handle_status(self, event)
            case Scanned():
                return handle_scan(self, event)
            case Command():
                return handle_command(self, event)
            case Fault():
                return handle_fault(self, event)
            case Due():
                return on_forecast.make_due_move(self)
            case Priors():
                on_forecast.load_priors(self, event)
                return None

    def is_move_due(self, impression: int) -> bool:
        """Whether the caller should hand in what it sees of the press, and then a `Due`."""
        return on_forecast.is_move_due(self, impression)

    @property
    def is_under_way(self) -> bool:
        """Whether there has been a scan or preset, after which the job keeps its models."""
        return self.last_scan is not None or any(unit.estimator for unit in self.units.values())

    def zone_needs(self, name: SheetSide | None = None) -> dict[str, ZoneNeeds]:
        """Tells, by ink, where a hand-held instrument should look on the next sheet."""
        side = self.sides_named(name)[0]
        targets, needs = self.aiming.applied(side.job_targets), {}
        wet = (side.awaited_dry and self.aiming.wet(side.name, side.awaited_dry.sheet)) or {}
        for index, unit in side.units.items():
            target, log = targets.get(index), unit.zone_log
            none = np.zeros(self.setup.zones)
            density = target.by_zone if target and target.density is not None else none
            if index in wet:  # a dry sheet is compared with itself, patch by patch
                was_read = np.isfinite(wet[index])
                needs[unit.spec.ink] = ZoneNeeds(was_read.astype(float), none, density)
                continue
            out = np.abs(unit.error_since_read(density)) / unit.spec.tolerance_density
            need = log.need(out, unit.keys_pct, unit.suspect)
            needs[unit.spec.ink] = ZoneNeeds(log.age, need * ~unit.locked, density)
        return needs

    def operating_points(self) -> OperatingPoints | None:
        """What the scan that has just counted shows for learning, if a record is due."""
        if self.setup.is_manual:  # its keys are known only once an operator has typed them
            typed, self.typed_points = self.typed_points, {}
            return OperatingPoints(units=typed) if typed else None
        side = self.scanned_side
        sheet = side.clock.last_scan
        if sheet is None or self.engagement.latched or not side.last_scan_is_latest:
            return None
        if abs(sheet - side.recorded_at) < _POINT_INTERVAL_SHEETS:
            return None
        held = self.aiming.applied(side.job_targets)
        points = {i: self._operating_point(i, sheet, held[i]) for i in side.job_targets}
        if not (units := {index: each for index, each in points.items() if each}):
            return None
        side.recorded_at = sheet
        return OperatingPoints(
            sheets_per_hour=self.sheets_per_hour,
            scan_interval=side.clock.scan_interval,
            first_scan_wait=self.first_scan_wait,
            units=units,
        )

    def _operating_point(self, index: int, sheet: int, held: Target) -> OperatingPoint | None:
        """A unit may rest far from the job's own target, at a nudged one or the OK sheet's."""
        unit, own = self.units[index], self.job_targets[index]
        if (point := operating_point(unit, sheet, own)) or own.hold or own.density is None:
            return point
        point = operating_point(unit, sheet, held)
        own_density = round(own.density - unit.bare, 4)
        return point and point.model_copy(update={"target_density": own_density})
