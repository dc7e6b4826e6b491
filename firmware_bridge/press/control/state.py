"""What the ink loop knows of the whole press, and the one way from there to a key move."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.job import SheetSide
from chromaloop.config.setup import PressSetup, UnitSetup
from chromaloop.drivers.machines.contract import DuctorTask, PressStatus
from chromaloop.firmware_bridge.press.control.aiming import Aiming
from chromaloop.firmware_bridge.press.control.ductor_state import DuctorState
from chromaloop.firmware_bridge.press.control.guard import ductor_refusal, press_refusal
from chromaloop.firmware_bridge.press.control.moves import Move, Steps
from chromaloop.firmware_bridge.press.control.proposal import Moves, Proposal
from chromaloop.firmware_bridge.press.control.scale import Scale
from chromaloop.firmware_bridge.press.control.side import Side
from chromaloop.firmware_bridge.press.control.targets import Target, Targets
from chromaloop.firmware_bridge.press.control.unit import Unit
from chromaloop.firmware_bridge.press.control.verdict import report
from chromaloop.firmware_bridge.press.inking.assumed_keys import assumed_keys
from chromaloop.firmware_bridge.press.inking.key_history import LATE_SHEETS
from chromaloop.firmware_bridge.press.inking.overdrive import SteadyKeys
from chromaloop.firmware_bridge.press.inking.planner import SHORTEST_SPAN_SHEETS
from chromaloop.firmware_bridge.press.records import (
    Adjustments,
    Decision,
    InkReport,
    KeysByUnit,
    Locks,
    OperatingPoint,
    Outcome,
    Priors,
    Seen,
    Started,
)
from chromaloop.firmware_bridge.press.scans.manual_clock import ManualClock
from chromaloop.firmware_bridge.press.scans.sheet_clock import SheetClock
from chromaloop.firmware_bridge.station.engagement import Engagement
from chromaloop.inference.ink.runtime import InkLaw, InkModel

# The planner overdrives slow zones, counting on the next scan to ease off. These are the sheets
# that it allows for that: before the rhythm of scans is known, and when a person is in the loop.
_FIRST_INTERVAL_SHEETS = 90
_ATTENDED_INTERVAL_SHEETS = 150
_LONGEST_INTERVAL_SHEETS = 1000
_LATE_SHARE = 1.25  # of the interval: after this, the keys are eased off without the scan
_PULL_STEP_SHEETS, _PULL_RANGE_SHEETS = 25, (50, 150)
_RESUME = "Then choose a mode to resume."


class State:
    def __init__(self, start: Started, first: Seen, law: InkLaw, model: InkModel | None) -> None:
        self.setup = setup = start.setup
        self.engagement = Engagement(start.mode, start.latched)
        self.status: PressStatus = first.status
        self.link_fault: str | None = None
        self.priors = Priors(outlooks={})
        self.sheets_per_hour = printing_speed(first.status)  # the last known
        self.units = {
            spec.index: Unit(
                spec,
                setup.on(spec.side),
                self.status.impression,
                *_found_keys(spec, setup, first),
                self.sheets_per_hour,
            )
            for spec in setup.units
        }
        for unit in self.units.values():
            unit.partner = None if unit.spec.partner is None else self.units[unit.spec.partner]
        for index, locks in start.locks.items():
            self.units[index].locks.update(locks)
        self.take_scale(first.scale)
        self.steps = Steps(start.key_step_pct, start.sweep_step_pct)
        clock = ManualClock if setup.is_manual else SheetClock
        self.sides = [
            Side(
                name if setup.back else None,
                own := setup.on(name),
                {spec.index: self.units[spec.index] for spec in own.units},
                clock(own, first.status, start.first_sheet),
                Targets(own, law, model),
                self.sheets_per_hour,
            )
            for name in setup.sides
        ]
        self.scanned_side = self.sides[0]  # of the latest scan that counted
        self._proposal_number = 0  # the last that was given
        self.pull_in_sheets: int | None = None  # after the moves that a manual press has had
        self.pull_at: int | None = None  # the first sheet that shows a linked press's preset
        self.typed_points: dict[int, OperatingPoint] = {}  # and not yet journalled
        self.aiming = Aiming(setup, start.adjustments)
        self.sent = Moves({}, {})  # and not yet read back
        self.unseen = Moves({}, {})  # sent as the link failed, so the press may yet make them
        self.preset: dict[int, Move] = {}  # where its steps are leading
        self.opening: list[int] = []  # units whose preset goes on in stages until a scan
        self.next_stage_at = 0  # the impression
        self.began = self.status.impression  # or was preset
        self.first_scan_wait: int | None = None
        self.ductor = DuctorState(first.ductor)
        for index, by_zone in start.adjustments.eased_pct.items():
            keys_pct = self.units[index].keys_with(by_zone)
            harmless_pct = np.full_like(keys_pct, self.steps.key_pct)
            self.units[index].overdrive.ease_to(SteadyKeys(keys_pct, harmless_pct))

    @property
    def locks(self) -> Locks:
        return {index: dict(unit.locks) for index, unit in self.units.items() if unit.locks}

    @property
    def is_auto(self) -> bool:
        return self.engagement.mode == "auto"

    def sides_named(self, name: SheetSide | None) -> list[Side]:
        """The side with this name, or every side for None."""
        return [side for side in self.sides if name in (None, *side.setup.sides)]

    def sides_of(self, units: Iterable[int]) -> list[Side]:
        indexes = set(units)
        return [side for side in self.sides if indexes & side.units.keys()]

    @property
    def last_scan(self) -> Decision | None:
        """The latest scan that counted, with the latest report of the other side's units too."""
        scans = [side.last_scan for side in self.sides if side.last_scan]
        if len(scans) < 2:
            return next(iter(scans), None)
        inks = sorted((ink for scan in scans for ink in scan.inks), key=lambda ink: ink.unit)
        return (self.scanned_side.last_scan or scans[0]).model_copy(update={"inks": inks})

    @property
    def job_targets(self) -> dict[int, Target]:
        return {index: each for side in self.sides for index, each in side.job_targets.items()}

    @property
    def proposal(self) -> Proposal | None:
        """What waits on every side, as one. One that is too old gives way to one that is not."""
        waiting = [(side.proposal, side.is_proposal_stale) for side in self.sides if side.proposal]
        fresh = [proposal for proposal, is_stale in waiting if not is_stale]
        return Proposal.joined(fresh or [each for each, _ in waiting]) if waiting else None

    def offer(self, side: Side, proposal: Proposal) -> int:
        """Lets a proposal wait, and gives its number.

        That is its sheet's. But two sides share their sheets, so there the numbers only ever rise.
        """
        least = self._proposal_number + 1 if side.name else 0
        self._proposal_number = max(proposal.sheet, least)
        side.proposal = replace(proposal, number=self._proposal_number)
        return self._proposal_number

    @property
    def eased_pct(self) -> KeysByUnit:
        """The places to which overdriven keys should go if no scan follows the last move."""
        eased = {}
        for index, unit in () if self.setup.is_manual else self.units.items():
            keys_pct = unit.keys_with(self.sent.keys_pct.get(index, {}))
            wanted = unit.overdrive.eased_pct(keys_pct, unit.fixed)
            if zones := np.flatnonzero(np.abs(wanted - keys_pct) >= self.steps.key_pct).tolist():
                eased[index] = dict(zip(zones, wanted[zones].round(1).tolist(), strict=True))
        return eased

    @property
    def adjustments(self) -> Adjustments:
        return self.aiming.adjustments.model_copy(update={"eased_pct": self.eased_pct})

    def interval(self, side: Side) -> int:
        """Sheets until the side's next scan is expected."""
        least = 1 if self.is_auto else _ATTENDED_INTERVAL_SHEETS
        interval = side.clock.scan_interval or self.priors.scan_interval or _FIRST_INTERVAL_SHEETS
        return min(max(interval, least), _LONGEST_INTERVAL_SHEETS)

    @property
    def sheets_to_pull(self) -> int:
        """The sheets after which enough of a move shows for the next scan to judge it."""
        trains = [unit.estimator.train for unit in self.units.values() if unit.estimator]
        shows = [train.delay + LATE_SHEETS + train.lag_sheets / 2 for train in trains]
        sheets = np.clip(np.median(shows or [0]), *_PULL_RANGE_SHEETS)
        return _PULL_STEP_SHEETS * round(float(sheets) / _PULL_STEP_SHEETS)

    def expect_scan(self, side: Side, interval: int) -> None:
        """Sets when to ease off, for keys planned on a scan coming in so many sheets."""
        late_sheets = round(_LATE_SHARE * max(interval, SHORTEST_SPAN_SHEETS))
        side.ease_at = self.status.impression + late_sheets
        side.counts_on_easing = self.is_auto

    def decide(self, outcome: Outcome, reason: str, **details: Any) -> Decision:
        return Decision(
            outcome=outcome,
            reason=reason,
            locks=self.locks,
            adjustments=self.adjustments,
            latched=self.engagement.latched,
            is_sheet_known=self.scanned_side.clock.is_sheet_known,
            **details,
        )

    def take_scale(self, scale: Scale) -> None:
        self.scale = scale
        for unit in self.units.values():
            unit.scale = scale

    def drop_plans(self, sides: Sequence[Side] = ()) -> None:
        """Drops those of these sides, or else of all. Pre-inking is one plan for the press."""
        for side in sides or self.sides:
            side.proposal, side.is_easing_approved = None, False
            self.preset = {i: move for i, move in self.preset.items() if i not in side.units}
            self.opening = [index for index in self.opening if index not in side.units]
        if self.ductor.pre_inking:
            self.preset, self.opening = {}, []
        self.ductor.is_wanted, self.ductor.pre_inking = False, None

    def latch(self, reason: str, **details: Any) -> Decision:
        self.engagement.latch(f"{reason} {_RESUME}")
        self.drop_plans()
        return self.decide("held", f"{reason} {_RESUME}", **details)

    def may_sweep(self, unit: int) -> bool:
        both = {unit, self.units[unit].spec.partner}
        return both.isdisjoint(self.aiming.adjustments.locked_sweeps)

    def changes(self, moves: dict[int, Move]) -> Moves:
        changed = Moves({}, {})
        for index, (keys, sweep, _) in moves.items():
            unit = self.units[index]
            if zones := np.flatnonzero(keys != unit.keys_pct).tolist():
                changed.keys_pct[index] = dict(zip(zones, keys[zones].tolist(), strict=True))
            if sweep is not None and sweep != unit.sweep_pct:
                changed.sweeps_pct[index] = sweep
        return changed

    def reports(self, targets: dict[int, Target]) -> list[InkReport]:
        return [report(self.units[i], target) for i, target in targets.items()]

    def forget_verdict(self) -> None:
        """The last scans no longer say anything of the sheets to come."""
        for side in self.sides:
            side.last_scan, side.job_targets = None, {}
            side.last_scan_is_latest = side.is_last_scan_good = False

    def restart_good_count(self) -> None:
        for side in self.sides:
            side.good, side.is_last_scan_good = [], False

    def retarget(self, sides: Sequence[Side], reason: str, **details: Any) -> Decision:
        """Judges these sides' last scans by new targets or locks. The keys follow at the next."""
        self.drop_plans(sides)
        for side in sides:
            if side.last_scan:
                inks = self.reports(self.aiming.applied(side.job_targets))
                side.last_scan = side.last_scan.model_copy(update={"inks": inks})
        return self.decide("noted", reason, **details)

    def refusal(self, *, approved: bool, sides: Sequence[Side] = ()) -> str | None:
        """Why nothing may move on these sides, or else on all."""
        is_easing = all(side.is_easing_approved for side in sides or self.sides)
        latched = None if is_easing else self.engagement.refusal(approved=approved)
        return latched or self.link_fault or press_refusal(self.status)

    def send(self, moves: Moves, *, approved: bool, why: str = "", **details: Any) -> Decision:
        """The one way by which keys and sweeps are sent."""
        sides = self.sides_of([*moves.keys_pct, *moves.sweeps_pct]) or self.sides
        refusal = (
            self.refusal(approved=approved, sides=sides)
            or self._limit_refusal(moves.keys_pct)
            or self._sweep_refusal(moves.sweeps_pct)
        )
        if refusal:
            self.preset, self.opening, self.ductor.pre_inking = {}, [], None
            for side in sides:
                side.is_easing_approved = False
            return self.decide("refused" if approved else "held", refusal, **details)
        keys = {index: self.units[index].span(each) for index, each in moves.keys_pct.items()}
        self.sent = Moves(keys, moves.sweeps_pct)
        for side in sides:
            side.proposal = None
            if side.scan_due is None and keys.keys() & side.units.keys():
                wait = 2 * max(self.interval(side), _FIRST_INTERVAL_SHEETS)
                side.scan_due = self.status.impression + wait
        reason = f"{why} Moving {moves}.".lstrip()
        return self.decide("sent", reason, **self.sent._asdict(), **details)

    def correct(
        self, sides: Sequence[Side], moves: Moves, *, approved: bool, **details: Any
    ) -> Decision:
        """Send the move that these sides' last scans called for."""
        decision = self.send(moves, approved=approved, **details)
        for side in sides if decision.outcome == "sent" else ():
            side.clock.corrected()
            self.expect_scan(side, self.interval(side))
        return decision

    def ductor_refusal(
        self, task: DuctorTask, counts: dict[int, int], *, approved: bool
    ) -> str | None:
        if self.engagement.mode == "advise":
            return "Nothing is sent in advise mode. Choose another mode first."
        if not all(index in self.units and not self.units[index].locks for index in counts):
            return "That task names a unit that is locked, or that this job does not use."
        facts = self.status, self.setup.ductor, self.setup.limits
        barred = self.refusal(approved=approved) or self.ductor.refusal
        return barred or ductor_refusal(task, [*counts.values()], *facts)

    def send_ductor(
        self, task: DuctorTask, counts: dict[int, int], *, approved: bool, why: str, **details: Any
    ) -> Decision:
        """The one way by which a run-out or pre-inking is sent."""
        if refusal := self.ductor_refusal(task, counts, approved=approved):
            if task == "pre_ink":
                self.drop_plans()
            return self.decide("refused" if approved else "held", refusal)
        for side in self.sides:
            side.proposal = None
        self.ductor.is_wanted = True
        request = self.ductor.ask(task, tuple(counts.get(u, 0) for u in range(self.status.units)))
        return self.decide("sent", why, ductor=request, **details)

    def _sweep_refusal(self, sweeps_pct: dict[int, float]) -> str | None:
        for index, sweep_pct in sweeps_pct.items():
            window = self.units[index].sweep_window()
            if not (window and self.may_sweep(index)) or window.violations(np.r_[sweep_pct]).any():
                ink = self.units[index].spec.name
                return f"The {ink} sweep's move breaks a lock or one of the [limits]."
        return None

    def _limit_refusal(self, keys: KeysByUnit) -> str | None:
        for index, by_zone in keys.items():
            unit = self.units.get(index)
            if not (unit and by_zone) or not set(by_zone) <= set(self.setup.sheet_zones):
                return "That move names a unit or zone that this job does not use."
            if (barred := unit.window().violations(unit.keys_with(by_zone))).any():
                zones = unit.name_keys(np.flatnonzero(barred).tolist())
                return f"{zones}: the move breaks a lock or one of the [limits]."
        return None


def _found_keys(spec: UnitSetup, setup: PressSetup, first: Seen) -> tuple[Floats, float | None]:
    if setup.is_manual:
        return assumed_keys(spec.coverage_pct, setup.zones)
    return np.array(first.setpoints_pct[spec.index]), first.sweeps_pct.get(spec.index)


def printing_speed(status: PressStatus) -> int | None:
    return status.sheets_per_hour or None if status.state == "printing" else None
