"""What the ink loop knows between events, and the one way from there to a key move."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from chromaloop.drivers.machines.contract import PressStatus
from chromaloop.firmware_bridge.engagement import Engagement
from chromaloop.firmware_bridge.press.aiming import Aiming
from chromaloop.firmware_bridge.press.guard import press_refusal
from chromaloop.firmware_bridge.press.records import (
    Decision,
    InkReport,
    KeysByUnit,
    Locks,
    Outcome,
    Seen,
    Started,
)
from chromaloop.firmware_bridge.press.sheet_clock import SheetClock
from chromaloop.firmware_bridge.press.targets import Target, Targets
from chromaloop.firmware_bridge.press.unit import Unit
from chromaloop.inference.ink.runtime import InkLaw, InkModel

# The planner overdrives slow zones, counting on the next scan to ease off. These are the sheets
# that it allows for that: before the rhythm of scans is known, and when a person is in the loop.
_FIRST_INTERVAL_SHEETS = 90
_ATTENDED_INTERVAL_SHEETS = 150
_LONGEST_INTERVAL_SHEETS = 1000
_RESUME = "Then choose a mode to resume."


@dataclass(frozen=True)
class Proposal:
    sheet: int  # also its name: a sheet is acted on once
    keys_pct: KeysByUnit


class AwaitedDry(NamedTuple):
    sheet: int
    last_pull: int | None  # when the operator asked


class State:
    def __init__(self, start: Started, first: Seen, law: InkLaw, model: InkModel | None) -> None:
        self.setup = setup = start.setup
        self.engagement = Engagement(start.mode, start.latched)
        self.status: PressStatus = first.status
        self.link_fault: str | None = None
        self.proposal: Proposal | None = None
        self.units = {
            spec.index: Unit(
                spec, setup, self.status.impression, np.array(first.setpoints_pct[spec.index])
            )
            for spec in setup.units
        }
        for index, locks in start.locks.items():
            self.units[index].locks.update(locks)
        self.key_step_pct = start.key_step_pct
        self.clock = SheetClock(setup, first.status, start.first_sheet)
        self.targets = Targets(setup, law, model)
        self.aiming = Aiming(setup, start.adjustments)
        self.sent: KeysByUnit = {}  # and not yet read back
        self.wrong_inks = 0  # scans in a row
        self.scan_due: int | None = None
        self.awaited_dry: AwaitedDry | None = None
        self.last_scan_is_latest = False  # no scan has been ignored since
        self.last_scan: Decision | None = None  # that counted, judged by the targets of now
        self.job_targets: dict[int, Target] = {}  # on that sheet, before any adjustment

    @property
    def locks(self) -> Locks:
        return {index: dict(unit.locks) for index, unit in self.units.items() if unit.locks}

    @property
    def interval(self) -> int:
        """Sheets until the next scan is expected."""
        least = 1 if self.engagement.mode == "auto" else _ATTENDED_INTERVAL_SHEETS
        interval = self.clock.scan_interval or _FIRST_INTERVAL_SHEETS
        return min(max(interval, least), _LONGEST_INTERVAL_SHEETS)

    def is_scan_overdue(self, impression: int) -> bool:
        """Keys moved, perhaps overdriven, and the scan that should ease them off has not come."""
        return self.scan_due is not None and impression > self.scan_due

    def decide(self, outcome: Outcome, reason: str, **details: Any) -> Decision:
        adjustments = self.aiming.adjustments
        return Decision(
            outcome=outcome, reason=reason, locks=self.locks, adjustments=adjustments, **details
        )

    def latch(self, reason: str, **details: Any) -> Decision:
        self.engagement.latch(f"{reason} {_RESUME}")
        self.proposal = None
        return self.decide("held", f"{reason} {_RESUME}", **details)

    def reports(self, targets: dict[int, Target]) -> list[InkReport]:
        return [self.units[index].report(target) for index, target in targets.items()]

    def retarget(self, reason: str, **details: Any) -> Decision:
        """After a change of targets or locks. The keys follow at the next scan."""
        self.proposal = None
        if self.last_scan:
            inks = self.reports(self.aiming.applied(self.job_targets))
            self.last_scan = self.last_scan.model_copy(update={"inks": inks})
        return self.decide("noted", reason, **details)

    def send(self, keys: KeysByUnit, *, approved: bool, **details: Any) -> Decision:
        """The one way to the outcome "sent"."""
        refusal = (
            self.engagement.refusal(approved=approved)
            or self.link_fault
            or press_refusal(self.status)
            or self._limit_refusal(keys)
        )
        if refusal:
            return self.decide("refused" if approved else "held", refusal, **details)
        self.sent = {index: self.units[index].span(by_zone) for index, by_zone in keys.items()}
        self.proposal = None
        self.clock.acted()
        self.scan_due = self.status.impression + 2 * max(self.interval, _FIRST_INTERVAL_SHEETS)
        return self.decide("sent", f"Moving {count_keys(keys)}.", keys_pct=self.sent, **details)

    def _limit_refusal(self, keys: KeysByUnit) -> str | None:
        for index, by_zone in keys.items():
            unit = self.units.get(index)
            if not (unit and by_zone) or not set(by_zone) <= set(self.setup.sheet_zones):
                return "That move names a unit or zone that this job does not use."
            wanted = unit.keys_pct.copy()
            wanted[list(by_zone)] = list(by_zone.values())
            if (barred := unit.window().violations(wanted)).any():
                zones = unit.name_keys(np.flatnonzero(barred).tolist())
                return f"{zones}: the move breaks a lock or one of the [limits]."
        return None


def count_keys(keys: KeysByUnit) -> str:
    count = sum(map(len, keys.values()))
    return f"{count} key{'s' * (count > 1)}"
