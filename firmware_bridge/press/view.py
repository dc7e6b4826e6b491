"""What people are shown of a running press station."""

from collections import deque

from chromaloop.config.station import PressSide
from chromaloop.drivers.machines.contract import PressStatus
from chromaloop.firmware_bridge.engagement import Mode
from chromaloop.firmware_bridge.press.records import Command, Decision, InkReport, KeysByUnit, Locks
from chromaloop.firmware_bridge.recorder import Record

_TREND_SCANS = 40


class TrendPoint(Record):
    impression: int
    corrected: bool  # keys moved on this scan's word
    error: dict[int, float | None]  # the mean zone's density less its target, by unit


class View(Record):
    job: str
    jobs: list[str]
    mode: Mode
    alarms: list[str]
    latched: str | None  # why the keys are held until a mode is chosen
    prompt: str | None
    can_scan: bool
    can_calibrate: bool
    zone_1_side: PressSide
    inks: dict[int, str]
    press: PressStatus | None  # None while it cannot be reached
    keys_pct: dict[int, list[float]]
    locks: Locks
    proposal: int | None
    proposed_pct: KeysByUnit
    sweeps_pct: dict[int, float]
    proposed_sweeps_pct: dict[int, float]
    locked_sweeps: tuple[int, ...]
    can_preset: bool
    last_scan: Decision | None  # the last that counted
    ignored: str | None  # why the latest scan did not count
    ok_sheet: int | None
    awaited_dry: int | None
    sheets_to_show: int  # until the last key move shows
    trend: list[TrendPoint]


class Reply(Record):
    decision: Decision | None  # None if only the view was asked for
    view: View


class Request(Record):
    command: Command | None = None


class RecentScans:
    def __init__(self) -> None:
        self.trend: deque[TrendPoint] = deque(maxlen=_TREND_SCANS)
        self.ignored: str | None = None

    def add(self, decision: Decision) -> None:
        if decision.inks and (sheet := decision.impression) is not None:
            self.ignored = None
            if self.trend and sheet <= self.trend[-1].impression:  # the count was reset
                self.trend.clear()
            error = {ink.unit: _mean_error(ink) for ink in decision.inks}
            self.trend.append(TrendPoint(impression=sheet, corrected=False, error=error))
        if decision.outcome == "ignored":
            self.ignored = decision.reason
        elif decision.outcome == "sent" and self.trend:
            self.trend[-1] = self.trend[-1].model_copy(update={"corrected": True})


def _mean_error(ink: InkReport) -> float | None:
    errors = [ink.error(zone) for zone, counts in enumerate(ink.counted) if counts]
    known = [error for error in errors if error is not None]
    return round(sum(known) / len(known), 4) if known else None
