"""Starts a job: what the files say, and what the journal remembers."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from chromaloop.config.errors import InputError
from chromaloop.config.inks import find_ink
from chromaloop.config.job import Job, load_job
from chromaloop.config.mistakes import did_you_mean, shown
from chromaloop.config.setup import PressSetup, resolve
from chromaloop.config.station import Station
from chromaloop.firmware_bridge.engagement import Engagement
from chromaloop.firmware_bridge.journal import Journal
from chromaloop.firmware_bridge.model_store import keep_copy
from chromaloop.firmware_bridge.press.control import PressControl
from chromaloop.firmware_bridge.press.history import learnt_dry_back, past_runs
from chromaloop.firmware_bridge.press.job_shelf import job_files
from chromaloop.firmware_bridge.press.records import Adjustments, Seen, Started
from chromaloop.inference.ink.runtime import InkLaw, InkModel


@dataclass(frozen=True)
class ReadyJob:
    job: Job
    setup: PressSetup
    model: InkModel | None
    model_copy: str | None


class JobStarter:
    """`names`, `find` and `prepare` read files, and are for threads other than the loop's."""

    def __init__(
        self, station: Station, journal: Journal, key_step_pct: float, folder: Path, *, trial: bool
    ) -> None:
        self._station, self._journal, self._key_step_pct = station, journal, key_step_pct
        self._folders, self._trial = [folder], trial
        self._law = InkLaw()

    def names(self) -> list[str]:
        return list(job_files(self._folders))

    def find(self, name: str) -> ReadyJob:
        files = job_files(self._folders)
        if name not in files:
            raise InputError(
                f"There is no job {shown(name)} in {self._folders[0]}.{did_you_mean(name, files)}"
            )
        return self.prepare(load_job(files[name]))

    def prepare(self, job: Job) -> ReadyJob:
        setup = resolve(self._station, job)
        model = load_model(setup)
        return ReadyJob(job, setup, model, keep_copy(setup.model, self._station.data_dir))

    def start(
        self, ready: ReadyJob, first: Seen, engagement: Engagement, first_sheet: int
    ) -> tuple[Started, PressControl]:
        """The same job as the last goes on with its locks, nudges and OK sheet."""
        job, setup = ready.job, ready.setup
        keys = job.model_dump(mode="json", exclude_unset=True)
        last = next(past_runs(self._journal), None)
        same = last if last and _basis(last.start.setup) == _basis(setup) else None
        adjustments = same.adjustments if same else Adjustments()
        if not (same and same.start.job == keys):
            dry_back = learnt_dry_back(self._journal, setup)
            adjustments = adjustments.model_copy(update={"dry_back": dry_back})
        start = Started(
            setup=setup,
            mode=engagement.mode,
            latched=engagement.latched,
            key_step_pct=self._key_step_pct,
            locks=same.locks if same else {},
            adjustments=adjustments,
            job=keys,
            job_path=str(job.path.resolve()),
            model=ready.model_copy,
            first_sheet=first_sheet,
            trial=self._trial,
            release=version("chromaloop"),
        )
        return start, PressControl(start, first, self._law, ready.model)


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


def _basis(setup: PressSetup) -> object:
    """What a job must keep for its stored locks and densities to mean the same."""
    units = [(u.index, u.ink, u.aim_lab, u.density, u.coverage_pct) for u in setup.units]
    return setup.job_name, setup.conditions, setup.zones, units
