"""The live ink loop: it takes scans, commands and changes of job in turn, on one thread."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from chromaloop.config.errors import InputError
from chromaloop.drivers.errors import DeviceError
from chromaloop.drivers.instruments.contract import Instrument, Scan
from chromaloop.drivers.machines.contract import PressStatus
from chromaloop.firmware_bridge.press.build_view import build_view
from chromaloop.firmware_bridge.press.control.commands import COMMANDS
from chromaloop.firmware_bridge.press.control.controller import PressControl
from chromaloop.firmware_bridge.press.control.easing import warning_at_stop
from chromaloop.firmware_bridge.press.control.scale import Scale
from chromaloop.firmware_bridge.press.executor import Executor
from chromaloop.firmware_bridge.press.grey_balance import GreyScan
from chromaloop.firmware_bridge.press.jobs.start import JobStarter, ReadyJob
from chromaloop.firmware_bridge.press.learning.background import Learner
from chromaloop.firmware_bridge.press.link import PressLink
from chromaloop.firmware_bridge.press.records import Command, Decision, Fault, Scanned, Seen
from chromaloop.firmware_bridge.press.scans.feed import News, ScanFeed
from chromaloop.firmware_bridge.press.scans.few_zones import ZoneNeeds
from chromaloop.firmware_bridge.press.view import PressReply, View
from chromaloop.firmware_bridge.station.basis import Basis, new_id
from chromaloop.firmware_bridge.station.journal.recorder import Recorder, unrecordable
from chromaloop.firmware_bridge.station.mailbox import Mailbox


class PressLoop:
    def __init__(
        self,
        control: PressControl,
        first: Seen,
        link: PressLink,
        instrument: Instrument,
        repeats: int,
        recorder: Recorder,
        jobs: JobStarter,
        learn_command: Sequence[str],
        on_decision: Callable[[Decision], None],
    ) -> None:
        self._link, self._recorder, self._jobs = link, recorder, jobs
        self.key_step_pct = control.steps.key_pct
        self._tell = on_decision
        self._job_names: dict[str, bool] = {}
        self.job_faults: Callable[[], list[str]] = list
        posts = self._post_news, self._post_look, self._post_needs
        self._feed = ScanFeed(instrument, repeats, control.setup, *posts)
        self.needs_trigger = self._feed.needs_trigger
        self._mailbox = Mailbox()
        self.stop = self._mailbox.stop
        self._executor = Executor(link, recorder, on_decision)
        self.activity = self._executor.activity
        self._learner = Learner(learn_command, self._post_learnt) if learn_command else None
        self._begin(control, first)

    def _begin(self, control: PressControl, first: Seen) -> None:
        self.setup = control.setup
        self._executor.begin(control, first)
        self._job_id = new_id()
        if self._learner and self._jobs.can_learn:
            self._learner.begin()
        self._load_priors()

    @property
    def scale(self) -> Scale:
        return self._executor.control.scale

    def _load_priors(self) -> None:
        if not self._executor.control.is_under_way:
            priors = self._jobs.load_priors(self.setup, self._note)
            if priors != self._executor.control.priors:
                self._executor.apply(priors)

    def _note(self, text: str) -> None:
        self._tell(Decision(outcome="noted", reason=text))

    def _post_learnt(self, line: str) -> None:
        self._mailbox.send(self._load_priors)
        self._mailbox.send(partial(self._note, line))

    def run(self) -> None:
        """Runs the loop until `stop` is called. The keys then stay where they are."""
        self._feed.start()
        try:
            self._mailbox.serve(self._tick)
        finally:
            if self._learner:
                self._learner.stop()
            self._feed.stop()
            self._feed.join(1)
            if self._link.is_open:
                self._executor.with_press(lambda: self._link.predict([]))
            if warning := warning_at_stop(self._executor.control):
                self._note(warning)
            self._recorder.commit()

    def _tick(self) -> None:
        self._executor.with_press(partial(self._executor.poll, self._feed.ready.is_set()))
        self._recorder.commit()

    def ask(
        self, command: Command | None = None, asked_s: float | None = None, basis: object = None
    ) -> PressReply:
        """Carries out a command from another thread. Without one, it only returns the view.

        `basis` is that of the reply on which the command was decided, if its sender says so.
        """
        act = self._prepare(command, asked_s or time.monotonic(), basis)
        if not (command and COMMANDS.rules(command).urgent):  # a share can hang
            self._job_names = self._jobs.names()
        decision, view, token, greys = self._mailbox.ask(
            lambda: (act(), self._view(), self._basis().token, self._greys())
        )
        # They are worked out on the asker's thread, so that no scan queues behind them.
        grey = {scan.side: shown for scan, is_stale in greys if (shown := scan.view(is_stale))}
        view = view.model_copy(update={"grey": grey})
        return PressReply(decision=decision, view=view, basis=token)

    def view(self) -> View:
        """For another thread. Unlike `ask`, it reads no job files and works out no greys."""
        return self._mailbox.ask(self._view)

    def _greys(self) -> list[tuple[GreyScan, bool]]:
        """Each side's last scan that counted, and whether it is stale."""
        oldest = self._executor.seen.status.impression - self.setup.limits.max_scan_age_impressions
        return [
            (scan, not side.last_scan_is_latest or (side.scan_number or 0) < oldest)
            for side in self._executor.control.sides
            if (scan := self._executor.greys.get(side.name))
        ]

    def _basis(self) -> Basis:
        engagement = self._executor.control.engagement
        return Basis(self._job_id, engagement.holds, engagement.choices)

    def hold(self, by: str, then: Callable[[], None]) -> None:
        """Queues a hold from any thread. One queued before `run` is carried out before any scan."""

        def act() -> None:
            self._executor.handle(Command(action="hold", by=by))
            if not self._recorder.fault:
                then()

        self._mailbox.send(act)

    def _view(self) -> View:
        executor, jobs = self._executor, (self._job_names, self.job_faults())
        return build_view(
            executor.control,
            executor.seen,
            self._feed,
            executor.recent,
            *jobs,
            executor.alarms,
            self._recorder.disk,
            self.activity.counts,
        )

    def _prepare(
        self, command: Command | None, asked_s: float, basis: object
    ) -> Callable[[], Decision | None]:
        """Prepares a command's action. It reads files and awaits learning, so the loop need not."""
        if not command:
            return lambda: None
        if refusal := unrecordable(command):
            return partial(Decision, outcome="refused", reason=refusal)
        effect = COMMANDS.rules(command).effect
        is_preset = effect in ("preset", "plan")
        if basis is None and effect in ("preset", "recall"):  # much can change while they wait
            basis = self._basis().token
        if is_preset and self._learner and not self._executor.control.is_under_way:
            self._learner.await_presets()
        try:
            job = self._jobs.find(command.job or "") if effect == "job" else None
            sheet = command.sheet if effect == "recall" else None
            scan = (
                None if sheet is None else self._jobs.earlier_scan(self.setup, sheet, command.side)
            )
        except InputError as error:
            return partial(Decision, outcome="refused", reason=str(error))
        command = command.model_copy(update={"recalled": scan})  # never as a caller gives it
        return partial(self._handle_command, command, asked_s, basis, job)

    def trigger(self) -> None:
        """Measures the prompted patch now. It is called from another thread."""
        self._feed.trigger()

    def _post_news(self, news: News) -> None:
        if isinstance(news, Scan):
            self._mailbox.post(partial(self._take, Scanned.of(news)))
        elif isinstance(news, str):
            self._mailbox.post(partial(self._note, news))
        else:
            self._mailbox.post(partial(self._instrument_failed, news))

    def _post_look(self) -> PressStatus:
        self._mailbox.post(self._executor.look)
        return self._executor.seen.status

    def _post_needs(self) -> dict[str, ZoneNeeds] | None:
        return self._mailbox.post(lambda: self._executor.control.zone_needs(self._feed.side))

    def _instrument_failed(self, error: Exception) -> None:
        if not isinstance(error, DeviceError):
            raise error
        self._executor.handle(self._executor.fault("instrument", error))

    def _take(self, scan: Scanned) -> None:
        if scan.digest and self._recorder.journal.holds(scan.digest):
            return
        scan = scan.model_copy(update={"has_few_zones": self._feed.reads_few_zones})
        if self._feed.is_on_old_job:
            scan = scan.model_copy(update={"backlog": True})
        elif self._feed.is_restarting:
            scan = scan.model_copy(update={"problem": "It was begun before the last command."})
        decision = self._executor.act_on_scan(scan)
        if decision.side and (decision.inks or decision.outcome == "noted"):
            self._feed.end_turn(decision.side)

    def _handle_command(
        self, command: Command, asked_s: float, basis: object, job: ReadyJob | None
    ) -> Decision:
        if reason := COMMANDS.refusal(command, asked_s, basis, self._basis()):
            self._tell(refusal := Decision(outcome="refused", reason=reason))
            return refusal
        if (rules := COMMANDS.rules(command)).urgent:
            return self._executor.handle(command)
        match rules.effect:
            case "job" if job:
                return self._change_job(command, job)
            case "preset":
                self._load_priors()  # a model may have been rolled back
                return self._executor.preset(command)
            case "plan":
                self._load_priors()
                return COMMANDS.run(self._executor.control, command)
            case "whole_bar" if self._feed.reads_few_zones:
                self._feed.wants_whole_bar.set()
            case "whole_bar":
                return Decision(outcome="refused", reason="Every scan here has the whole bar.")
            case "measure" if command.side not in (None, *self.setup.sides):
                pass  # the controller refuses it
            case "measure" if self._names_side(command):
                self._feed.side = command.side
                reason = f"The next scan is taken as the {command.side}."
                return Decision(outcome="noted", reason=reason)
            case "measure" if self._feed.can_scan:
                self._feed.trigger()
                return COMMANDS.run(self._executor.control, command)
            case "calibrate" if self._feed.can_calibrate:
                self._feed.calibrate()
                return self._executor.handle(command)
            case "measure" | "calibrate":
                reason = f"The station cannot make this instrument {command.action} now."
                return Decision(outcome="refused", reason=f"{reason} Use its own controls.")
        decision = self._executor.act_on(command)
        if rules.effect == "restart_bar" and decision.outcome != "refused":
            self._feed.restart_bar()
        elif rules.effect == "learn":
            self._executor.record_points()
        return decision

    def _names_side(self, scan: Command) -> bool:
        """A change of side measures nothing, since the operator has yet to see its prompt."""
        is_prompted = scan.side == self._feed.side and self._feed.can_scan
        return bool(self.setup.back and scan.side and not is_prompted)

    def _change_job(self, command: Command, ready: ReadyJob) -> Decision:
        if not (first := self._executor.look_for_job(ready.setup)):
            return Decision(outcome="refused", reason=self._executor.control.link_fault or "")
        decision = self._executor.handle(command)
        first_sheet = first.status.impression + 1
        start, control, news = self._jobs.start(
            ready, first, self._executor.control.engagement, first_sheet
        )
        self._recorder.add(start)
        self._recorder.add(first)
        self._recorder.commit()
        self._link.setup = ready.setup
        self._feed.change_job(ready.setup)
        self._begin(control, first)
        if news:
            told = self._executor.handle(Fault(reason=news, is_notice=True))
            return told.model_copy(update={"reason": f"{decision.reason} {news}"})
        return decision
