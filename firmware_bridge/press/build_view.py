"""Builds a press station's `View`. Apart from view.py, which commands import to read a reply."""

from collections import deque
from datetime import UTC, datetime

import numpy as np

from chromaloop.colorimetry.difference import ciede2000
from chromaloop.colorimetry.screen import lab_to_rgb, rgb_to_hex
from chromaloop.config.job import SheetSide
from chromaloop.config.setup import PressSetup, UnitSetup
from chromaloop.firmware_bridge.press.control import ductor, easing
from chromaloop.firmware_bridge.press.control.approval import approval_refusal
from chromaloop.firmware_bridge.press.control.controller import PressControl
from chromaloop.firmware_bridge.press.records import (
    Decision,
    Event,
    Scanned,
    Seen,
    as_listed,
)
from chromaloop.firmware_bridge.press.scans.feed import ScanFeed
from chromaloop.firmware_bridge.press.view import SideView, TrendPoint, UnitPreset, UnitView, View
from chromaloop.firmware_bridge.station.activity import Counted, Device
from chromaloop.firmware_bridge.station.journal.disk_space import DiskSpace

_TREND_SCANS = 40


class RecentScans:
    def __init__(self) -> None:
        self.trend: deque[TrendPoint] = deque(maxlen=_TREND_SCANS)
        self.ignored: str | None = None
        self.dry_back: str | None = None  # what the latest scan taught, if it was of a dry sheet
        self.scanned_at: dict[SheetSide | None, datetime] = {}
        self._sheets: dict[SheetSide | None, int] = {}  # the last of each side

    def add(self, event: Event, decision: Decision) -> None:
        if isinstance(event, Scanned):
            if event.is_old_file:
                return
            self.ignored = None
            self.dry_back = decision.reason if decision.outcome == "noted" else None
        if decision.inks and (sheet := decision.impression) is not None:
            self.scanned_at[decision.side] = datetime.now(UTC)
            if sheet <= self._sheets.get(decision.side, -1):  # the count was reset
                self.trend.clear()
                self._sheets.clear()
            self._sheets[decision.side] = sheet
            self._add_point(sheet, {ink.unit: ink.mean_error for ink in decision.inks})
        if decision.outcome == "ignored":
            self.ignored = decision.reason
        elif decision.is_move and self.trend:
            self.trend[-1] = self.trend[-1].model_copy(update={"corrected": True})

    def _add_point(self, sheet: int, error: dict[int, float | None]) -> None:
        """The two sides of a sheet share one point, and the points stay in the sheets' order."""
        points = {point.impression: point for point in self.trend}
        other = points.get(sheet, TrendPoint(impression=sheet, corrected=False, error={}))
        points[sheet] = other.model_copy(update={"error": other.error | error})
        self.trend = deque((points[each] for each in sorted(points)), _TREND_SCANS)


def build_view(
    control: PressControl,
    seen: Seen,
    feed: ScanFeed,
    recent: RecentScans,
    jobs: dict[str, bool],
    job_faults: list[str],
    loop_alarms: list[str | None],
    disk: DiskSpace,
    counts: dict[Counted, int],
) -> View:
    proposal, latched = control.proposal, control.engagement.latched
    feed_fault = None if feed.fault and feed.fault in (latched or "") else feed.fault
    alarms = [latched, easing.alarm(control), control.link_fault, feed_fault, *loop_alarms]
    prompts = [feed.prompt] if feed.prompt else []
    awaited = {side: side.awaited_dry.sheet for side in control.sides if side.awaited_dry}
    prompts[:0] = [
        f"The next scan{side.of} is taken as {side.clock.name(sheet).lower()}, dry."
        for side, sheet in awaited.items()
    ]
    if recent.dry_back and not awaited:
        prompts.insert(0, f"Dry-back is learnt. {recent.dry_back}")
    if notice := seen.scale.notice(has_sweeps=bool(seen.sweeps_pct)):
        prompts.append(notice)
    if notice := ductor.notice(control, seen.status.impression):
        prompts.append(notice)
    if disk.warning:
        (alarms if disk.is_urgent else prompts).append(disk.warning)
    shows_at = max(unit.last_move_shows_at for unit in control.units.values())
    is_manual, scan = control.setup.is_manual, control.last_scan
    to_pull = (control.pull_at or 0) - seen.status.impression
    can_approve = is_manual or control.engagement.mode != "advise"
    if scan and not scan.is_sheet_known:
        scan = scan.model_copy(update={"impression": None})
    links: dict[Device, bool] = {} if is_manual else {"machine": not control.link_fault}
    return View(
        job=control.setup.job_name,
        jobs=list(jobs),
        running_job=next((name for name, is_running in jobs.items() if is_running), None),
        job_faults=job_faults,
        mode=control.engagement.mode,
        alarms=[alarm for alarm in alarms if alarm],
        disk_days_left=disk.days_left,
        links=links | {"instrument": feed.is_connected},
        counts=counts,
        latched=latched,
        prompt=" ".join(prompts) or None,
        can_scan=feed.can_scan,
        can_calibrate=feed.can_calibrate,
        reads_few_zones=feed.reads_few_zones,
        zone_1_side=control.setup.zone_1_side,
        zones=control.setup.zones,
        inks={index: unit.spec.name for index, unit in control.units.items()},
        units={unit.index: _unit_view(unit, control.setup) for unit in control.setup.units},
        press=None if control.link_fault or is_manual else seen.status,
        keys_pct=seen.setpoints_pct,
        locks=control.locks,
        proposal=proposal.number if proposal and can_approve else None,
        approval_refusal=approval_refusal(control, seen.status),
        proposed_pct=proposal.moves.keys_pct if proposal else {},
        sweeps_pct=seen.sweeps_pct,
        proposed_sweeps_pct=proposal.moves.sweeps_pct if proposal else {},
        nudges=control.aiming.adjustments.nudges,
        locked_sweeps=control.aiming.adjustments.locked_sweeps,
        can_preset=any(unit.prior for unit in control.units.values()),
        preset_skips=control.aiming.adjustments.in_colour_once,
        can_run_out=control.setup.ductor.de_inking,
        last_scan=scan,
        by_side={
            side.setup.sides[0]: SideView(
                scan_number=side.scan_number,
                scanned_at=recent.scanned_at.get(side.name),
                ok_sheet=control.aiming.ok_sheet(side.name),
                awaited_dry=awaited.get(side),
            )
            for side in control.sides
        },
        scanned_at=max(recent.scanned_at.values(), default=None),
        de_by_zone=_de_by_zone(control) if scan else {},
        ignored=recent.ignored,
        ok_sheet=control.aiming.ok_sheet(),
        awaited_dry=max(awaited.values(), default=None),
        sheets_to_show=0 if is_manual else max(shows_at - seen.status.impression, 0),
        trend=list(recent.trend),
        is_manual=is_manual,
        console=control.setup.console,
        advice=list(proposal.advice) if proposal else [],
        full_advice=list(proposal.full_advice) if proposal else [],
        preset={
            index: UnitPreset(keys_pct=move.keys_pct.tolist(), sweep_pct=move.sweep_pct)
            for index, move in (proposal.preset if proposal else {}).items()
        },
        scan_number=control.last_scan.impression if control.last_scan else None,
        pull_in_sheets=control.pull_in_sheets or max(to_pull, 0) or None,
    )


def _unit_view(unit: UnitSetup, setup: PressSetup) -> UnitView:
    srgb = None
    if unit.aim_lab:
        light = setup.conditions
        rgb = lab_to_rgb(np.array([unit.aim_lab]), light.illuminant, light.observer)
        srgb = str(rgb_to_hex(rgb)[0]).lower()
    return UnitView(ink=unit.ink, side=unit.side, aim_srgb=srgb)


def _de_by_zone(control: PressControl) -> dict[int, list[float | None]]:
    return {
        index: as_listed(ciede2000(np.array(aim), target.zone_lab).round(2))
        for index, target in control.job_targets.items()
        if (aim := control.units[index].spec.aim_lab) and target.zone_lab is not None
    }
