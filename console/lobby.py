"""Stands in for a station that cannot start yet: on the page, to commands and to systemd."""

import json
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from chromaloop.config.errors import InputError, NoJobError
from chromaloop.config.job import load_job
from chromaloop.config.loom import LoomStation, load_loom_job
from chromaloop.config.mistakes import did_you_mean, shown
from chromaloop.config.station import Station
from chromaloop.console.running import StopSignals
from chromaloop.drivers.errors import DeviceError, LinkError
from chromaloop.firmware_bridge import remote
from chromaloop.firmware_bridge.press.job_shelf import job_files, press_jobs
from chromaloop.firmware_bridge.recorder import Record
from chromaloop.firmware_bridge.supervisor import Watchdog, notify_ready

if TYPE_CHECKING:
    from chromaloop.firmware_bridge.loom.loop import LoomLoop
    from chromaloop.firmware_bridge.press.loop import PressLoop

    _AnyLoop = LoomLoop | PressLoop

_TURN_S, _PRESS_RETRY_S, _START_RETRY_S = 0.05, 0.5, 10.0
_NO_JOB = "This station has run no job yet."

_T = TypeVar("_T")


class Answer(Record):
    outcome: str = "noted"
    reason: str


class Lobby(ExitStack):
    """It costs nothing until there is something to wait for. A stop signal ends the program."""

    def __init__(
        self, station: Station | LoomStation, signals: StopSignals, say: Callable[[str], None]
    ) -> None:
        super().__init__()
        self._station, self._signals, self._say = station, signals, say
        self.machine = "loom" if isinstance(station, LoomStation) else "press"
        self._watchdog = Watchdog()
        self._reason = ""
        self._offers_jobs = False
        self._chosen: Path | None = None
        self.job_faults: Callable[[], list[str]] = list

    def await_press(self, look: Callable[[], _T]) -> _T:
        with ExitStack() as stack:
            is_listening = False
            while True:
                try:
                    return look()
                except LinkError as error:
                    if not is_listening:
                        stack.enter_context(self._listening())
                        is_listening = True
                    self._announce(f"Waiting for the press. {error}")
                self._rest(_PRESS_RETRY_S)

    def await_start(
        self, start: Callable[[Path | None], "_AnyLoop"], job: Path | None
    ) -> "_AnyLoop":
        """A share may be mounted late, or a job's files be gone: try again, or take another."""
        while True:
            self._chosen = None
            try:
                return start(job)
            except NoJobError:
                reason, wait_s = _NO_JOB, float("inf")
            except (InputError, DeviceError) as error:
                reason, wait_s = f"The station cannot start. {error}", _START_RETRY_S
            with remote.claim(self._station.data_dir), self._listening():
                self._offers_jobs = True
                self._announce(reason)
                self._rest(wait_s)
                self._offers_jobs = False
            job = self._chosen or job

    def look(self) -> dict[str, Any]:
        reason = "\n".join([self._reason, *self.job_faults()])
        return {"waiting": {"reason": reason, "jobs": list(self._jobs())}}

    def obey(self, fields: dict[str, Any]) -> Answer:
        """From another thread. Only a job can be chosen."""
        jobs, name = self._jobs(), fields.get("job")
        if not (jobs and fields.get("action") == "job" and isinstance(name, str)):
            raise remote.NotStartedError(self._advice())
        if name not in jobs:
            reason = f"There is no job {shown(name)}.{did_you_mean(name, jobs)}"
            return Answer(outcome="refused", reason=reason)
        try:
            (load_loom_job if self.machine == "loom" else load_job)(jobs[name])
        except InputError as error:
            return Answer(outcome="refused", reason=str(error))
        self._chosen = jobs[name]
        return Answer(reason=f"Starting {name}.")

    def _listening(self) -> ExitStack:
        stack = ExitStack()
        with suppress(InputError):  # on a full disk, the page and systemd still say why
            stack.enter_context(remote.listening(self._station.data_dir, self._answer))
        return stack

    def _answer(self, line: str, asked_s: float) -> str:
        answer = self.obey(json.loads(line).get("command") or {})
        return json.dumps({"decision": answer.model_dump()})

    def _jobs(self) -> dict[str, Path]:
        station, folder = self._station, self._station.path.parent
        if not self._offers_jobs:
            return {}
        return press_jobs(station, folder) if isinstance(station, Station) else job_files([folder])

    def _advice(self) -> str:
        if not self._offers_jobs:
            return self._reason
        names = ", ".join(map(shown, self._jobs())) or "none yet; put one beside the station file"
        return f"{self._reason}\nChoose a job with `chromaloop job STATION NAME`: {names}."

    def _announce(self, reason: str) -> None:
        before, self._reason = self._reason, reason
        if reason == before:
            return
        if not before and self._station.web.enabled:
            from chromaloop.console.web.server import serving_desk

            url = self.enter_context(serving_desk(self, self._station))
            self._say(f"The operator's page is at {url}")
        self._say(self._advice())
        notify_ready(self._advice())

    def _rest(self, wait_s: float) -> None:
        until_s = time.monotonic() + wait_s
        while time.monotonic() < until_s and not (self._offers_jobs and self._chosen):
            if self._signals.received:
                raise SystemExit(0)
            self._watchdog.feed()
            time.sleep(_TURN_S)
