"""The press and the loom as a `Machine`. Each method loads only the code that it needs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chromaloop.config.errors import InputError
from chromaloop.config.job import Job, SheetSide, load_job
from chromaloop.config.loading import Document, load, read_toml
from chromaloop.config.loom import LoomJob, LoomStation, load_any_station, load_loom_job
from chromaloop.config.messages import phrase
from chromaloop.config.station import Station
from chromaloop.drivers.errors import DeviceError
from chromaloop.firmware_bridge.press.jobs.job_files import job_files, press_jobs
from chromaloop.firmware_bridge.station.engagement import Mode
from chromaloop.firmware_bridge.station.journal.entries import Journal
from chromaloop.firmware_bridge.station.journal.replay import Replay
from chromaloop.firmware_bridge.station.journal.runs import newest_runs
from chromaloop.firmware_bridge.station.journal.selection import EVERYTHING, Selection
from chromaloop.firmware_bridge.station.machine import Finding, Loop, Machine, Report
from chromaloop.firmware_bridge.station.restored import Tables
from chromaloop.firmware_bridge.station.standby import Standby

if TYPE_CHECKING:
    from chromaloop.firmware_bridge.station.journal.tallies import Tallies


def load_machine(station_file: Path) -> Machine:
    station = load_any_station(station_file)
    return LoomMachine(station) if isinstance(station, LoomStation) else PressMachine(station)


def check_station(station_file: Path, job: Path | None) -> list[Finding]:
    """Runs `Machine.check`. If the station file has mistakes, the job's are listed with them."""
    try:
        machine = load_machine(station_file)
    except InputError as error:
        mistakes, job_type = [str(error)], PressMachine.job_type
        with suppress(InputError):
            job_type = LoomJob if "loom" in read_toml(station_file) else Job
        try:
            if job:
                load(job, job_type)
        except InputError as job_error:
            mistakes.append(str(job_error))
        raise InputError("\n".join(dict.fromkeys(mistakes))) from None
    return machine.check(job) + _broker_findings(machine.station)


def _broker_findings(station: Station | LoomStation) -> list[Finding]:
    if not station.mqtt:
        return []
    from chromaloop.drivers.mqtt import Broker

    try:
        return [
            Finding("broker", True, Broker(station.mqtt, station.name, station.data_dir).check())
        ]
    except (DeviceError, InputError) as error:
        return [Finding("broker", False, str(error))]


def refuse_scan_folder(machine: Machine, out: Path) -> None:
    """Refuses to write in a folder whose files the station would take for scans."""
    from chromaloop.drivers.instruments.folder import FolderOptions

    instrument = machine.station.instrument
    if instrument.driver == "folder" and (
        out.resolve() == instrument.options(FolderOptions).path.resolve()
    ):
        raise InputError(
            f"{out}: the station takes files in this folder for scans. "
            + phrase("Name another with {out}.")
        )


def _job_place(station: Station | LoomStation) -> str:
    return f"To add a job, put its .toml file in {station.path.parent.absolute()}"


@dataclass
class PressMachine:
    station: Station
    kind: str = "press"
    has_modes: bool = True
    job_type: type[Document] = Job

    @contextmanager
    def open(
        self, job: Path | None, mode: Mode | None, standby: Standby, learn_command: Sequence[str]
    ) -> Iterator[Loop]:
        from chromaloop.firmware_bridge.press.assembly import open_station
        from chromaloop.firmware_bridge.press.log_lines import decision_logger

        with open_station(
            self.station,
            load_job(job) if job else None,
            mode,
            decision_logger(standby.say, self.station.press.console),
            await_press=standby.await_press,
            learn_command=learn_command,
            port=standby.port,
            was_held=standby.was_held,
        ) as loop:
            loop.job_faults = standby.job_faults
            yield loop

    def check(self, job: Path | None) -> list[Finding]:
        from chromaloop.workflows.check import check_press

        return check_press(self.station, job)

    def replay(self, selection: Selection = EVERYTHING) -> Replay:
        from chromaloop.firmware_bridge.press.replay import replay

        return replay(self.station.data_dir, selection)

    def report(self, job: str | None, side: SheetSide | None = None) -> tuple[Report, str | None]:
        from chromaloop.workflows.reports.press.report import journal_report

        return journal_report(self.station, job, side)

    def tallies(self) -> "Tallies[Any, Any]":
        from chromaloop.firmware_bridge.press.tallies import TALLIES

        return TALLIES

    def jobs(self) -> dict[str, Path]:
        return press_jobs(self.station, self.station.path.parent)

    def job_places(self) -> str:
        hot = self.station.hot_folder
        prepress = f", or its prepress files in {hot.path.absolute()}" if hot else ""
        return f"{_job_place(self.station)}{prepress}."

    def watching_jobs(
        self, say: Callable[[str], None]
    ) -> AbstractContextManager[Callable[[], list[str]]]:
        from chromaloop.firmware_bridge.press.jobs.hot_folder import watching

        return watching(self.station, say)

    def past_jobs(self, journal: Journal) -> Iterator[tuple[int, Tables, str]]:
        from chromaloop.firmware_bridge.press.records import Started

        for start, _, first, _ in newest_runs(journal, Started):
            if not start.trial:
                yield first, start.job, start.job_path


@dataclass
class LoomMachine:
    station: LoomStation
    kind: str = "loom"
    has_modes: bool = False
    job_type: type[Document] = LoomJob

    def open(
        self, job: Path | None, mode: Mode | None, standby: Standby, learn_command: Sequence[str]
    ) -> AbstractContextManager[Loop]:
        from chromaloop.firmware_bridge.loom.assembly import open_loom_station

        order, say = load_loom_job(job) if job else None, standby.say
        return open_loom_station(
            self.station, order, mode or "advise", lambda d: say(d.reason), port=standby.port
        )

    def check(self, job: Path | None) -> list[Finding]:
        from chromaloop.workflows.check import check_loom

        return check_loom(self.station, job)

    def replay(self, selection: Selection = EVERYTHING) -> Replay:
        from chromaloop.firmware_bridge.loom.replay import replay

        return replay(self.station.data_dir, selection)

    def report(self, job: str | None, side: SheetSide | None = None) -> tuple[Report, str | None]:
        from chromaloop.firmware_bridge.loom.job_history import read_job_history
        from chromaloop.workflows.reports.loom_job import loom_report

        if side:
            raise InputError(phrase("A loom's job has no sides. Leave out {side}."))
        history = read_job_history(self.station.data_dir, job)
        return loom_report(history, self.station.name), history.damage

    def tallies(self) -> "Tallies[Any, Any]":
        from chromaloop.firmware_bridge.loom.tallies import TALLIES

        return TALLIES

    def jobs(self) -> dict[str, Path]:
        return job_files([self.station.path.parent])

    def job_places(self) -> str:
        return f"{_job_place(self.station)}."

    def watching_jobs(
        self, say: Callable[[str], None]
    ) -> AbstractContextManager[Callable[[], list[str]]]:
        return nullcontext(list)

    def past_jobs(self, journal: Journal) -> Iterator[tuple[int, Tables, str]]:
        from chromaloop.firmware_bridge.loom.records import Started

        for start, _, first, _ in newest_runs(journal, Started):
            yield first, start.job.model_dump(mode="json"), start.job_path
