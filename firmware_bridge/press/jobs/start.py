"""Starts a job: what the files say, and what the journal remembers."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path

from chromaloop.config.errors import InputError
from chromaloop.config.inks import find_ink
from chromaloop.config.job import Job, SheetSide, load_job
from chromaloop.config.mistakes import did_you_mean, shown
from chromaloop.config.setup import PressSetup
from chromaloop.config.station import Station
from chromaloop.firmware_bridge.press.control.controller import PressControl
from chromaloop.firmware_bridge.press.control.moves import Steps
from chromaloop.firmware_bridge.press.inking.unit_prior import LeftInk
from chromaloop.firmware_bridge.press.jobs.carry_over import (
    carry_over,
    is_scanned_alike,
    name_dropped,
    name_resumed,
    on_return,
)
from chromaloop.firmware_bridge.press.jobs.job_files import press_jobs
from chromaloop.firmware_bridge.press.jobs.left_ink import left_ink
from chromaloop.firmware_bridge.press.jobs.past_runs import (
    LastRun,
    learnt_dry_back,
    past_runs,
    runs_of_job,
    scanned_sheet,
)
from chromaloop.firmware_bridge.press.jobs.resolving import resolve_job
from chromaloop.firmware_bridge.press.learning.model_names import model_name
from chromaloop.firmware_bridge.press.learning.past_jobs import read_jobs, read_wiring_tests
from chromaloop.firmware_bridge.press.learning.priors import Knowledge, priors_for
from chromaloop.firmware_bridge.press.learning.settled_keys import with_settled_keys
from chromaloop.firmware_bridge.press.records import (
    Adjustments,
    Decision,
    Locks,
    Priors,
    Seen,
    Started,
)
from chromaloop.firmware_bridge.station.engagement import Engagement
from chromaloop.firmware_bridge.station.journal.entries import Journal
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.model_store import LearntModels, keep_copy
from chromaloop.inference.ink.runtime import InkLaw, InkModel

_SET_AGAIN = "Set again what you need, then choose a mode to resume."
_LONGEST_STOP = timedelta(minutes=45)  # since the last scan; after it, the ink has set and cooled


@dataclass(frozen=True)
class ReadyJob:
    job: Job
    setup: PressSetup
    model: InkModel | None
    model_copy: str | None


class JobStarter:
    """Finds and starts jobs. `names`, `find` and `prepare` read files: keep them off the loop."""

    def __init__(
        self, station: Station, journal: Journal, steps: Steps, folder: Path, *, trial: bool
    ) -> None:
        self._station, self._journal, self._steps = station, journal, steps
        self._folder, self._trial = folder, trial
        self._law, self._learnt = InkLaw(), LearntModels(station.data_dir)
        self._learns = station.presets.learn and not trial
        self._untouched: list[int] = []
        self._left_ink: dict[int, LeftInk] = {}
        self._running: tuple[Started, PressControl] | None = None

    def names(self) -> dict[str, bool]:
        """The jobs on offer, and whether each is the one that is running."""
        running = self._running[0].job_path if self._running else None
        files = press_jobs(self._station, self._folder)
        return {name: str(path.resolve()) == running for name, path in files.items()}

    def find(self, name: str) -> ReadyJob:
        files = press_jobs(self._station, self._folder)
        if name not in files:
            raise InputError(
                f"There is no job {shown(name)} in {self._folder}.{did_you_mean(name, files)} "
                "Give the name inside the job file."
            )
        return self.prepare(load_job(files[name]))

    def prepare(self, job: Job) -> ReadyJob:
        job, setup = resolve_job(self._station, job)
        if self._learns and not setup.model:
            with suppress(InputError, KeyError):  # the law will do, and learning tells of damage
                path = self._learnt.live()[model_name("inks", setup)]
                learnt = InkModel.load(path, setup.conditions)
                return ReadyJob(job, setup, learnt, keep_copy(path, self._station.data_dir))
        model = load_model(setup)
        return ReadyJob(job, setup, model, keep_copy(setup.model, self._station.data_dir))

    def start(
        self, ready: ReadyJob, first: Seen, engagement: Engagement, first_sheet: int
    ) -> tuple[Started, PressControl, str | None]:
        """Starts latched if an edit has cost the job a setting. The text says what is kept."""
        job, setup, latched = ready.job, ready.setup, engagement.latched
        locks, adjustments, told, loss = self._taken_up(setup)
        if loss and not self._trial:
            latched = loss = f"{loss} {latched or _SET_AGAIN}"
        news = " ".join(filter(None, [*told, loss])) or None
        dry_back = learnt_dry_back(self._journal, setup) | adjustments.dry_back
        left = self._journal.newest(Seen)
        before = left.record.setpoints_pct if left else {}
        self._untouched = [u for u, pct in first.setpoints_pct.items() if pct == before.get(u)]
        # A manual press tells of no keys, so nothing says that they have moved.
        kept = tuple(
            u for u in adjustments.in_colour_once if setup.is_manual or u in self._untouched
        )
        eased = {u: pct for u, pct in adjustments.eased_pct.items() if u in self._untouched}
        adjustments = adjustments.model_copy(
            update={"in_colour_once": kept, "dry_back": dry_back, "eased_pct": eased}
        )
        start = Started(
            setup=setup,
            mode=engagement.mode,
            latched=latched,
            key_step_pct=self._steps.key_pct,
            sweep_step_pct=self._steps.sweep_pct,
            locks=locks,
            adjustments=adjustments,
            job=job.model_dump(mode="json", exclude_unset=True),
            job_path=str(job.path.resolve()),
            model=ready.model_copy,
            first_sheet=first_sheet,
            trial=self._trial,
            release=version("chromaloop"),
        )
        control = PressControl(start, first, self._law, ready.model)
        self._left_ink = left_ink(self._running[1]) if self._running else {}
        self._running = start, control
        return start, control, None if self._trial else news

    def _taken_up(
        self, setup: PressSetup
    ) -> tuple[Locks, Adjustments, list[str | None], str | None]:
        """A job that goes on keeps all settings. After other jobs, it has only its colour back."""
        last = self._last_run()
        if last and last.start.setup.job_name == setup.job_name:
            locks, kept, loss = carry_over(last, setup)
            return locks, kept, [], loss
        left = last and name_dropped(last, {}, on_return(last).adjustments)
        ended = f"These end with the last job: {left}." if left else None
        own = next(runs_of_job(self._journal, setup.job_name), None)
        if not own or not _is_same_order(own.start.setup, setup):
            return {}, Adjustments(), [ended], None
        _, kept, loss = carry_over(on_return(own), setup)
        return {}, kept, [ended, name_resumed(setup, kept)], loss

    def earlier_scan(
        self, setup: PressSetup, number: int, side: SheetSide | None
    ) -> Decision | None:
        """Finds a scan of this job that may be its OK sheet. It is slow: keep it off the loop."""
        with open_journal(self._station.data_dir) as reader:
            if not (found := scanned_sheet(reader, setup.job_name, number, side)):
                return None
        before, scan = found
        if not is_scanned_alike(before, setup):
            raise InputError(
                f"Sheet {number} was scanned with other inks, zones or measuring conditions. "
                "Choose a later sheet."
            )
        return scan

    def _last_run(self) -> LastRun | None:
        """The last run, from memory if it is running, as a full disk leaves the journal behind."""
        if not self._running:
            return next(past_runs(self._journal), None)
        start, control = self._running
        return LastRun(start, control.locks, control.adjustments)

    @property
    def can_learn(self) -> bool:
        return self._learns and self._journal.last("scanned") is not None

    def load_priors(self, setup: PressSetup, warn: Callable[[str], None]) -> Priors:
        """Loads what earlier jobs predict for the job that was started last."""
        knowledge, jobs = Knowledge(), read_jobs(self._journal) if self._learns else []
        try:
            knowledge = Knowledge.load(self._learnt.live(), setup) if jobs else knowledge
        except InputError as error:
            warn(f"The learnt presets are not used. {error}")
        scan = self._journal.last("scanned")
        began = scan and self._journal.newest(Started, before=scan.id)
        last = began.record.setup if began else None
        is_recent = scan and scan.time and datetime.now(UTC) - scan.time < _LONGEST_STOP
        found = last, self._untouched, self._left_ink if is_recent else None
        tests = read_wiring_tests(self._journal) if self._learns else []
        priors = priors_for(setup, self._station.presets, knowledge, jobs, *found, tests)
        by_unit = priors.outlooks
        if setup.reprint_of:
            by_unit = with_settled_keys(by_unit, setup, self._journal, setup.reprint_of)
        is_return = self._learns and last and last.job_name != setup.job_name
        if is_return or setup.reprint_of:
            by_unit = with_settled_keys(by_unit, setup, self._journal, setup.job_name)
        return priors.model_copy(update={"outlooks": by_unit})


def _is_same_order(before: PressSetup, now: PressSetup) -> bool:
    """A name may be used again for other work, which another `job_id` gives away."""
    return not (before.job_id and now.job_id) or before.job_id == now.job_id


def load_model(setup: PressSetup) -> InkModel | None:
    if not setup.model:
        return None
    model = InkModel.load(setup.model, setup.conditions)
    if not any(find_ink(unit.ink, model.inks) for unit in setup.units):
        raise InputError(
            f"{setup.model}: it knows the inks {', '.join(model.inks)}, and this job prints none "
            "of them. Name another model in the job, or none."
        )
    return model
