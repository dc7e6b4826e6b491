"""Passes each event to `PressControl`, journals the decision, and only then writes to the press."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import is_not
from statistics import median_high

from chromaloop.config.job import SheetSide
from chromaloop.config.setup import PressSetup
from chromaloop.drivers.errors import CalibrationError, DeviceError, LinkError, WrongDeviceError
from chromaloop.firmware_bridge.press.build_view import RecentScans
from chromaloop.firmware_bridge.press.control.controller import PressControl
from chromaloop.firmware_bridge.press.control.watches.jam import JamWatch
from chromaloop.firmware_bridge.press.grey_balance import GreyScan
from chromaloop.firmware_bridge.press.link import PressLink
from chromaloop.firmware_bridge.press.records import (
    Command,
    Decision,
    Due,
    Event,
    Fault,
    InkReport,
    OperatingPoints,
    Scanned,
    Seen,
)
from chromaloop.firmware_bridge.press.tallies import is_override
from chromaloop.firmware_bridge.station.activity import Activity
from chromaloop.firmware_bridge.station.backoff import FlapCounter
from chromaloop.firmware_bridge.station.journal.recorder import Recorder

_KEPT_COUNT_STEPS = 50


class Executor:
    """Carries out the controller's decisions. Only the loop's own thread may call it."""

    def __init__(
        self, link: PressLink, recorder: Recorder, tell: Callable[[Decision], None]
    ) -> None:
        self._link, self._recorder, self._tell = link, recorder, tell
        self._count_steps: deque[int] = deque(maxlen=_KEPT_COUNT_STEPS)
        self._flaps = {"press": FlapCounter(), "instrument": FlapCounter()}
        self.activity = Activity[PressSetup, Decision]("scans", "ignored_scans")
        if not link.setup.is_manual:
            self.activity.counts["sheets"] = 0

    def begin(self, control: PressControl, first: Seen) -> None:
        self.control = control
        self._last_decision = control.decide("noted", "")  # which tells of the locks
        self.activity.job_starts += 1
        self.seen = self._journalled = first
        self._jams = JamWatch(self._link, {} if control.setup.is_manual else control.units)
        self.recent = RecentScans()
        self.greys: dict[SheetSide | None, GreyScan] = {}
        # The last writes for a scan move nothing, so they can wait for a lost link.
        self._unwritten_inks: list[InkReport] | None = None
        self._unwritten_sheet: int | None = None
        self._overdue: list[str] = []

    @property
    def alarms(self) -> list[str | None]:
        return [self._recorder.fault, *self._overdue]

    def look(self) -> None:
        self.with_press(lambda: self._handle_status(self._link.look()))

    def look_for_job(self, setup: PressSetup) -> Seen | None:
        """Take a last look for the running job, and give the first for the next."""
        looks: list[Seen] = []

        def look_anew() -> None:
            self._handle_status(self._link.look(), always=True)
            looks.append(self._link.look(setup))
            self._link.predict([])

        return looks[0] if self.with_press(look_anew) else None

    def act_on_scan(self, scan: Scanned) -> Decision:
        decision = self.act_on(scan)
        if decision.outcome == "held" and not decision.inks:
            self._unwritten_inks = []
        self._unwritten_sheet = decision.impression
        self.with_press(self._finish)
        self.record_points()
        if decision.inks:
            self.greys[decision.side] = GreyScan(scan, decision, self.control.scanned_side)
            self.activity.counts["scans"] += 1
            self.activity.on_verdict(self.control.scanned_side.setup, decision)
        elif decision.outcome in ("ignored", "held") and not scan.is_old_file:
            self.activity.counts["ignored_scans"] += 1
        return decision

    def record_points(self) -> None:
        if points := self.control.operating_points():
            step = median_high(self._count_steps) if self._count_steps else None
            self._recorder.add(points.model_copy(update={"count_step": step}))

    def _finish(self) -> None:
        if self._unwritten_inks is not None:
            self._link.predict(self._unwritten_inks)
            self._unwritten_inks = None
        if self._unwritten_sheet is not None:
            self._link.finish(self._unwritten_sheet)
            self._unwritten_sheet = None

    def preset(self, command: Command) -> Decision:
        """Send a preset step by step, and report where it ends."""
        first = step = self.act_on(command)
        while step.outcome == "sent" and self.control.preset:
            step = self.act_on(Due())
        if first.outcome != "sent" or step.outcome not in ("sent", "steady"):
            return step
        keys = {unit: dict(enumerate(pct)) for unit, pct in self.seen.setpoints_pct.items()}
        return first.model_copy(update={"keys_pct": keys, "sweeps_pct": self.seen.sweeps_pct})

    def act_on(self, event: Scanned | Command | Due) -> Decision:
        # Sweeps seldom change, and are read again before they are written.
        look = partial(self._link.look, known_sweeps=self.seen.sweeps_pct)
        self.with_press(lambda: self._handle_status(look(), always=True))
        self._latch_on_refusal()
        before = [side.last_scan for side in self.control.sides]
        decision = self._decide(event)
        after = [side.last_scan for side in self.control.sides]
        if (judged := self.control.last_scan) and any(map(is_not, before, after)):
            self._unwritten_inks = judged.inks
        recorded = self._recorder.commit()
        is_stop = decision.ductor is not None and decision.ductor.task == "stop"  # needs no record
        is_sent = decision.outcome == "sent" or is_stop
        if is_sent and (trouble := self._write(decision, recorded or is_stop)):
            decision = decision.model_copy(update={"outcome": "held", "reason": trouble})
            if decision.inks:
                self.control.scanned_side.last_scan = decision
        self.activity.counts["moves"] += decision.is_move
        self.recent.add(event, decision)
        self._tell(decision)
        return decision

    def _write(self, move: Decision, recorded: bool) -> str | None:
        """Write a move and read it back. Returns what went wrong, if anything."""
        if not recorded:
            unsent = (*move.keys_pct, *move.sweeps_pct)
            fault = Fault(reason=self._recorder.fault or "", latch=True, unsent=unsent)
            return self._decide(fault).reason

        was_latched = self.control.engagement.latched  # easing off may be approved in a hold
        self._jams.follow_sweeps(move.sweeps_pct.keys())

        def send() -> None:
            if unsent := self._link.send(self.seen, move):
                reason = "Part of the move was dropped: an operator is moving the same keys."
                self.handle(Fault(reason=reason, unsent=unsent))

        if not self.with_press(send, writing=True):
            return "The move may not have reached the press. It will be read back, not sent again."
        self.with_press(
            lambda: self._handle_status(self._link.read_back(self.seen, move), always=True)
        )
        self._recorder.commit()
        return None if was_latched else self.control.engagement.latched

    def poll(self, is_instrument_ready: bool) -> None:
        self._handle_status(self._link.look())
        if not self._link.beating and is_instrument_ready:
            self._link.predict([])
            self._link.beating = True
        self._finish()
        for jam in self._jams.faults(self.seen):
            self.handle(jam)
        self._link.backoff.reset()
        self._latch_on_refusal()
        if self.control.is_move_due(self.seen.status.impression):
            self.act_on(Due())
        overdue = [
            f"The last move{side.of} has not been followed up. Scan a sheet."
            for side in self.control.sides
            if side.is_scan_overdue(self.seen.status.impression)
        ]
        for reason in overdue:
            if reason not in self._overdue:
                self.handle(Fault(reason=reason))
        self._overdue = overdue

    def _latch_on_refusal(self) -> None:
        refusal, self._link.refusal = self._link.refusal, None
        if refusal and not self.control.engagement.latched:
            self.handle(Fault(reason=refusal, latch=True))

    def _handle_status(self, seen: Seen, *, always: bool = False) -> None:
        """Pass on what matters. A count that merely rises would only fill the journal."""
        before, self.seen = self.seen, seen
        if (step := seen.status.impression - before.status.impression) > 0:
            self._count_steps.append(step)
            if not self.control.setup.is_manual:  # whose count is only an estimate
                self.activity.counts["sheets"] += step
        rising = seen.status.impression >= before.status.impression
        same = replace(seen.status, impression=0, sheets_per_hour=0) == replace(
            before.status, impression=0, sheets_per_hour=0
        )
        speed_change = abs(seen.status.sheets_per_hour - self._journalled.status.sheets_per_hour)
        news = (
            not (rising and same)
            or speed_change > seen.status.sheets_per_hour / 50
            or seen.setpoints_pct != before.setpoints_pct
            or seen.sweeps_pct != before.sweeps_pct
            or seen.scale != before.scale
            or _stage(seen) != _stage(before)
            or self.control.link_fault
        )
        if not (news or always):
            return
        # The look before a change says how long the old state lasted.
        for look in (before, seen) if news and before != self._journalled else (seen,):
            self._journalled = look
            if decision := self.apply(look):
                self._tell(decision)

    def with_press(self, action: Callable[[], None], *, writing: bool = False) -> bool:
        """Talk to the press, and say whether it worked. A lost press is retried now and then."""
        if not self._link.may_try:
            return False
        try:
            if not self._link.is_open:
                self._handle_status(self._link.look())
            action()
        except DeviceError as error:
            self._link.drop()
            known = self.control.link_fault
            if not known or (isinstance(error, WrongDeviceError) and known != str(error)):
                fault = self.fault("press", error)
                refused = writing and not isinstance(error, LinkError)
                self.handle(
                    fault.model_copy(update={"press_lost": True, "latch": fault.latch or refused})
                )
            return False
        return True

    def fault(self, device: str, error: DeviceError) -> Fault:
        lost = device == "press" or isinstance(error, LinkError)
        if lost and self._flaps[device].is_flapping_after_loss():
            return Fault(reason=f"The link to the {device} keeps dropping. {error}", latch=True)
        return Fault(
            reason=str(error), latch=isinstance(error, WrongDeviceError | CalibrationError)
        )

    def apply(self, event: Event) -> Decision | None:
        self._recorder.add(event)
        if decision := self.control.handle(event):
            self._recorder.add(decision)
            self.activity.counts["overrides"] += is_override(event, decision, self._last_decision)
            self._last_decision = decision
            if decision.ink_lost:
                self._recorder.add(OperatingPoints())
        return decision

    def _decide(self, event: Scanned | Command | Fault | Due) -> Decision:
        decision = self.apply(event)
        assert decision
        return decision

    def handle(self, event: Command | Fault) -> Decision:
        decision = self._decide(event)
        self._recorder.commit()
        self._tell(decision)
        return decision


def _stage(seen: Seen) -> object:
    """The ductor's report, less the counts that rise while it is busy."""
    return seen.ductor and (seen.ductor.number, seen.ductor.progress)
