"""The live loom station: the loom and the weaver on one side, `LoomControl` on the other."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from chromaloop.config.errors import InputError
from chromaloop.config.loom import LoomJob, LoomStation
from chromaloop.drivers.errors import DeviceError, LinkError
from chromaloop.drivers.machines.loom_contract import Dobby, Loom, PlcLoom
from chromaloop.firmware_bridge.loom import records
from chromaloop.firmware_bridge.loom.cloth_table import add_cloth, remove_cloth
from chromaloop.firmware_bridge.loom.colour.yarns import Yarn, read_stock
from chromaloop.firmware_bridge.loom.control.by_hand import hand_changes, name_changes
from chromaloop.firmware_bridge.loom.control.cloth import planned_cloth
from chromaloop.firmware_bridge.loom.control.commands import COMMANDS, LoomRules
from chromaloop.firmware_bridge.loom.control.controller import LoomControl
from chromaloop.firmware_bridge.loom.control.restock import recoloured
from chromaloop.firmware_bridge.loom.control.sending import approval_refusal
from chromaloop.firmware_bridge.loom.links.instrument_watch import InstrumentWatch
from chromaloop.firmware_bridge.loom.links.picks import PickServer, Place
from chromaloop.firmware_bridge.loom.links.plc_link import PlcLink
from chromaloop.firmware_bridge.loom.links.stock_watch import StockWatch
from chromaloop.firmware_bridge.loom.records import Command, Decision, Fault
from chromaloop.firmware_bridge.loom.tallies import OVERRIDES
from chromaloop.firmware_bridge.loom.ticket import ticket
from chromaloop.firmware_bridge.loom.view import LoomReply, View, area_views, cloth_lines
from chromaloop.firmware_bridge.station.activity import Activity, Device
from chromaloop.firmware_bridge.station.backoff import FlapCounter
from chromaloop.firmware_bridge.station.basis import Basis, new_id
from chromaloop.firmware_bridge.station.journal.recorder import Recorder, entry_of, unrecordable
from chromaloop.firmware_bridge.station.mailbox import Mailbox


class LoomLoop:
    def __init__(
        self,
        station: LoomStation,
        control: LoomControl,
        loom: Loom,
        last_pick: int,
        recorder: Recorder,
        on_decision: Callable[[Decision], None],
    ) -> None:
        """Sets up the loop. Picks are served on a thread of their own, which waits for no model."""
        self._station, self._control, self._on_decision = station, control, on_decision
        self._recorder, self.job_folder = recorder, control.job.path.parent
        self._instrument = InstrumentWatch(station, self._tell_of_instrument)
        self._mailbox, self._flaps = Mailbox(), FlapCounter()
        self.stop = self._mailbox.stop
        self._report = control.report()
        self.activity = Activity[LoomJob, Decision]("passed_cloths", "failed_cloths")
        self._graded_at: datetime | None = None
        self._job_id, self._plans, self._rankings = new_id(), 0, 0
        self._latched_save_fault: str | None = None
        self._plc = PlcLink(loom) if isinstance(loom, PlcLoom) else None
        self._picks = (
            PickServer(loom, self._save_pick, self._tell) if isinstance(loom, Dobby) else None
        )
        if self._picks and control.plan.sent_lifts:
            lifts = control.plan.sent_lifts
            self._picks.load(lifts, min(last_pick, len(lifts)), confirmed=False)
        self._heed_latch()
        self._stock = StockWatch(station.stock, partial(current_stock, station), self._tell_stock)
        self._stock_news: str | None = None
        self._restock(control.stock)  # it may have been corrected since the last run

    def run(self) -> None:
        """Runs the loop until `stop` is called."""
        self._instrument.start()
        self._stock.start()
        try:
            self._mailbox.serve(self._poll)
        finally:
            self.close()

    def close(self) -> None:
        if self._picks:
            self._picks.stop()
        self._with_plc(lambda plc: plc.tell(None))
        self._instrument.stop()
        self._stock.stop()
        self._recorder.commit()
        self._picks = self._plc = None

    def ask(
        self, command: Command | None = None, asked_s: float | None = None, basis: object = None
    ) -> LoomReply:
        """Carries out a command from another thread. Without one, it only returns the view.

        `basis` is that of the reply on which the command was decided, if its sender says so.
        """
        since_s = asked_s or time.monotonic()
        refusal = command and unrecordable(command)
        rules = COMMANDS.rules(command) if command else LoomRules()
        if rules.uses_stock:
            refusal = refusal or self._stock.look(always=True)
        elif not (rules.urgent or rules.starts_picks):
            self._stock.look()

        def act() -> Decision | None:
            if not command:
                return None
            if reason := refusal or COMMANDS.refusal(command, since_s, basis, self._basis()):
                return Decision(outcome="refused", reason=reason)
            return self._handle_command(command)

        def reply() -> LoomReply:
            answer = LoomReply(decision=act(), view=self._view(), basis=self._basis().token)
            if answer.decision and answer.decision.outcome != "refused":
                self._stock_news = None
            return answer

        return self._mailbox.ask(reply)

    def view(self) -> View:
        """For another thread. Unlike `ask`, it does not look at the stock table."""
        return self._mailbox.ask(self._view)

    def _basis(self) -> Basis:
        engagement = self._control.engagement
        return Basis(
            self._job_id, engagement.holds, engagement.choices, self._plans, self._rankings
        )

    def hold(self, by: str, then: Callable[[], None]) -> None:
        """Queues a hold from any thread. One queued before `run` is carried out first."""

        def act() -> None:
            self._handle_command(Command(action="hold", by=by))
            if not self._recorder.fault:
                then()

        self._mailbox.send(act)

    def _save_pick(self, place: Place) -> None:
        self._recorder.journal.append([entry_of(records.Picked(pick=place.pick))])

    def _tell(self, news: str) -> None:
        self._mailbox.send(partial(self._hear, news))

    def _tell_of_instrument(self, news: str) -> None:
        self._mailbox.send(partial(self._handle_fault, Fault(reason=news)))

    def _tell_stock(self, stock: tuple[Yarn, ...]) -> None:
        self._mailbox.send(partial(self._restock, stock))

    def _hear(self, news: str) -> None:
        picks = self._picks
        assert picks
        if unsaved := news == picks.save_fault:
            self._latched_save_fault = news
        self._handle_fault(Fault(reason=news, latch=unsaved))

    def _poll(self) -> None:
        if self._with_plc(lambda plc: self._handle_status(plc.look())):
            self._with_plc(lambda plc: plc.tell(self._report))
        self._recorder.commit()

    def _handle_command(self, command: Command) -> Decision:
        if not (rules := COMMANDS.rules(command)).urgent:
            self._with_plc(lambda plc: self._handle_status(plc.look()))
        decision = self._apply(command)
        assert decision
        recorded = self._recorder.commit()
        if decision.outcome != "refused":
            self._report = self._control.report()
            if trouble := self._carry_out(command, decision, recorded):
                outcome = decision.outcome if rules.effect == "edit_table" else "held"
                decision = decision.model_copy(update={"outcome": outcome, "reason": trouble})
        self._heed_latch()
        self._count(command, decision)
        self._on_decision(decision)
        return decision

    def _count(self, command: Command, decision: Decision) -> None:
        control, counts = self._control, self.activity.counts
        counts["moves"] += decision.outcome == "sent"
        counts["overrides"] += command.action in OVERRIDES and decision.outcome != "refused"
        if decision.grade and len(control.plan.swatches) > len(control.before_command.swatches):
            counts["passed_cloths" if decision.grade.passed else "failed_cloths"] += 1
            self._graded_at = datetime.now(UTC)
            self.activity.on_verdict(control.job, decision)

    def _carry_out(self, command: Command, decision: Decision, recorded: bool) -> str | None:
        """Pass a decision to the loom or the cloth table. Returns what went wrong, if anything."""
        plan, picks, rules = self._control.plan, self._picks, COMMANDS.rules(command)
        if not recorded and (decision.outcome == "sent" or rules.starts_picks):
            unsent = decision.outcome == "sent"
            self._handle_fault(Fault(reason=self._recorder.fault or "", latch=True, unsent=unsent))
            return self._control.engagement.latched
        if settings := decision.settings:
            if not self._with_plc(lambda plc: plc.send(settings), writing=True):
                return "The settings may not have reached the loom. They will be read back."
            self._with_plc(lambda plc: self._handle_status(plc.look(), always=True))
            self._poll()
            return self._control.engagement.latched
        if picks and (decision.outcome == "sent" or rules.effect == "set_pick"):
            picks.pause()  # so that no answer is saved between the new place and its record
            if rules.effect == "set_pick":
                picks.confirm(COMMANDS.arguments(command)["pick"])
            else:
                picks.load(plan.sent_lifts)
            self._recorder.add(records.Picked(pick=picks.place.pick))
            self._recorder.commit()
        elif decision.withdrawn:
            try:
                remove_cloth(self._station, self._control.job, decision.withdrawn)
            except InputError as error:
                return f"{decision.reason} Delete its row from the training table by hand. {error}"
        elif len(plan.swatches) > len(self._control.before_command.swatches):
            try:
                add_cloth(self._station, self._control.job, plan.swatches[-1])
            except InputError as error:
                return f"{decision.reason} It is journalled, but not in the training table. {error}"
        return None

    def _heed_latch(self) -> None:
        if self._picks and self._control.engagement.latched:
            self._picks.pause()
        elif self._picks:
            self._picks.resume(self._latched_save_fault)
            self._latched_save_fault = None

    def _restock(self, stock: tuple[Yarn, ...]) -> None:
        control = self._control
        is_new = stock != control.stock or recoloured(control.plan, stock)[1]
        if is_new and (decision := self._apply(records.Stocked(stock=stock))):
            self._report, self._stock_news = control.report(), decision.reason
            self._on_decision(decision)

    def _handle_status(self, seen: records.Seen, *, always: bool = False) -> None:
        """A pick count that merely rises would only fill the journal."""
        known = self._control.seen
        same = known and (
            replace(known.status, pick_count=seen.status.pick_count),
            known.settings,
        ) == (seen.status, seen.settings)
        if (always or not same or self._control.link_fault) and (decision := self._apply(seen)):
            self._on_decision(decision)

    def _with_plc(self, action: Callable[[PlcLink], None], *, writing: bool = False) -> bool:
        if not (self._plc and self._plc.may_try):
            return False
        try:
            action(self._plc)
        except DeviceError as error:
            self._plc.drop()
            if not self._control.link_fault:
                refused = writing and not isinstance(error, LinkError)
                flapping = self._flaps.is_flapping_after_loss()
                reason = "The link to the loom keeps dropping. " * flapping + str(error)
                self._handle_fault(Fault(reason=reason, latch=flapping or refused, loom_lost=True))
            return False
        return True

    def _handle_fault(self, fault: Fault) -> None:
        if decision := self._apply(fault):
            self._on_decision(decision)
        self._heed_latch()

    def _apply(self, event: records.Event) -> Decision | None:
        before, was_latched = self._control.plan, self._control.engagement.latched
        ranking = self._control.last.options
        self._recorder.add(event)
        if decision := self._control.handle(event):
            self._recorder.add(decision)
        if self._control.plan is not before:
            self._recorder.add(self._control.plan)
            self._plans += planned_cloth(self._control.plan) != planned_cloth(before)
        self._rankings += self._control.last.options != ranking
        if (latched := self._control.engagement.latched) != was_latched:
            self._recorder.add(records.Latched(reason=latched))
        return decision

    def _links(self) -> dict[Device, bool]:
        links: dict[Device, bool] = {}
        if self._plc or self._picks:
            links["machine"] = (
                self._picks.connected if self._picks else not self._control.link_fault
            )
        if self._station.instrument_kind:
            links["instrument"] = not self._instrument.fault
        return links

    def _view(self) -> View:
        control, picks, disk = self._control, self._picks, self._recorder.disk
        latched = control.engagement.latched
        faults = control.link_fault, self._recorder.fault, picks.fault if picks else None
        alarms = [latched, *(fault for fault in faults if fault and fault not in (latched or ""))]
        alarms += [self._instrument.fault, self._stock.fault, self._stock_news, disk.warning]
        if picks and picks.needs_confirmation:
            alarms.append(
                f"The last pick was {picks.place.pick}, as far as the station knows. Look at the "
                "cloth, then confirm it or jump to another."
            )
        return View(
            job=control.job.name,
            mode=control.engagement.mode,
            alarms=[alarm for alarm in alarms if alarm],
            disk_days_left=disk.days_left,
            links=self._links(),
            counts=self.activity.counts,
            latched=latched,
            plan=control.plan,
            areas=area_views(control),
            report=self._report,
            formula=control.job.tolerance.formula,
            lc=control.job.tolerance.lc,
            limit=control.job.tolerance.limit,
            loom=None if control.link_fault else control.seen,
            last_pick=picks.place.pick if picks and control.plan.sent_lifts else None,
            pick_unconfirmed=bool(picks and picks.needs_confirmation),
            proposal=control.proposal_number,
            proposed=control.proposal,
            approval_refusal=approval_refusal(control),
            last=control.last,
            graded_at=self._graded_at,
            is_manual=control.limits.is_manual,
            is_dobby=control.limits.is_dobby,
            by_hand=name_changes(hand_changes(control.plan, control.limits)),
            cloths=cloth_lines(control.plan),
            ticket=ticket(control) if control.limits.is_manual else [],
        )


def current_stock(station: LoomStation) -> tuple[Yarn, ...]:
    """A weaver who measures every cone needs no stock file."""
    if not station.stock.exists():
        return ()
    return read_stock(station.stock, station.measurement.conditions, station.encoding)
