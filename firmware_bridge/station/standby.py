"""Keeps a station's page and command port open, and answers there until the station can start."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from chromaloop.config.errors import InputError, NoJobError
from chromaloop.config.loading import load
from chromaloop.config.mistakes import did_you_mean, shown
from chromaloop.config.saving import save_bytes
from chromaloop.drivers.errors import DeviceError, LinkError
from chromaloop.firmware_bridge.station import remote
from chromaloop.firmware_bridge.station.basis import Basis, new_id
from chromaloop.firmware_bridge.station.journal.recorder import Record
from chromaloop.firmware_bridge.station.machine import Loop, Machine
from chromaloop.firmware_bridge.station.supervisor import Watchdog, notify_ready

_TURN_S, _PRESS_RETRY_S, _START_RETRY_S = 0.05, 0.5, 10.0
_NO_JOB = "This station has run no job yet."
_HELD = "The station is held. When it starts, it moves nothing until you resume."
_HOLD_FILE = "held"  # it is there while a hold is not in the journal yet

_T = TypeVar("_T")


class Answer(Record):
    outcome: str = "noted"
    reason: str


class Standby(ExitStack):
    """Stands in for the loop until it starts. It serves nothing unless it has to wait.

    `show_page` puts this on the operator's page and gives the URL, if there is a page. The
    program ends if `is_stopping` during a wait. With `ends_hold`, an earlier process's hold is
    not applied, and the caller reports it as ended.
    """

    def __init__(
        self,
        machine: Machine,
        say: Callable[[str], None],
        show_page: Callable[["Standby"], str | None],
        is_stopping: Callable[[], bool],
        *,
        ends_hold: bool,
    ) -> None:
        super().__init__()
        self._machine, self.machine, self.say = machine, machine.kind, say
        self._show_page, self._is_stopping = show_page, is_stopping
        self._watchdog = Watchdog()
        self._reason = ""
        self._offers_jobs = False
        self._chosen: Path | None = None
        self._basis, self._choosing = Basis(new_id()), threading.Lock()
        self.job_faults: Callable[[], list[str]] = list
        self._url: str | None = None
        self._loop: Loop | None = None
        self._handing_over = threading.Lock()
        self._hold_file, self._ends_hold = machine.station.data_dir / _HOLD_FILE, ends_hold
        self._held_by: str | None = None
        self.was_held = False

    def __enter__(self) -> Self:
        self.port = self.enter_context(remote.CommandPort(self._machine.station.data_dir))
        if self._hold_file.exists():
            self.was_held, self._held_by = self._ends_hold, None if self._ends_hold else ""
        return self

    def hand_over(self, loop: Loop) -> None:
        """Passes on any hold. Call it before the loop runs, so that the hold precedes any scan."""
        with self._handing_over:
            if self._held_by is not None:
                loop.hold(self._held_by, then=self._forget_hold)
            else:
                self._forget_hold()
            self._loop = loop

    def await_press(self, look: Callable[[], _T]) -> _T:
        while True:
            try:
                return look()
            except LinkError as error:
                self._announce(f"Waiting for the press. {error}")
            self._rest(_PRESS_RETRY_S)

    def await_start(
        self, start: Callable[[Path | None], Loop], job: Path | None, *, retries: bool
    ) -> Loop:
        """Starts this job or the last one. If there is none, it waits for one to be chosen.

        With `retries`, it also outwaits a failure: a share may be late, or files be gone.
        """
        while True:
            self._chosen = None
            try:
                return start(job)
            except NoJobError:
                reason, wait_s = _NO_JOB, float("inf")
                retries = True  # whoever chooses a job that fails can choose another
            except (InputError, DeviceError) as error:
                if not retries:
                    raise
                reason, wait_s = f"The station cannot start. {error}", _START_RETRY_S
            self._offers_jobs = True
            self._announce(reason)
            self._rest(wait_s)
            self._offers_jobs = False
            job = self._chosen or job

    @property
    def reason(self) -> str:
        return "\n".join([self._reason, *self.job_faults()])

    @property
    def is_held(self) -> bool:
        return self._held_by is not None

    def look(self) -> dict[str, Any]:
        places = self._machine.job_places() if self._offers_jobs else None
        jobs = {"jobs": list(self._jobs()), "job_places": places}
        waiting = {"reason": self.reason, "held": self.is_held, **jobs}
        return {"waiting": waiting, "basis": self._basis.token}

    def handle_command(self, fields: dict[str, Any]) -> Answer:
        """Takes a hold or the choice of a job, from another thread, and refuses all else."""
        if fields.get("action") == "hold":
            return self._hold(str(fields.get("by", "")))
        with self._choosing:
            if refusal := self._basis.refusal(fields.get("basis")):
                return Answer(outcome="refused", reason=refusal)
            return self._choose_job(fields)

    def _choose_job(self, fields: dict[str, Any]) -> Answer:
        jobs, name = self._jobs(), fields.get("job")
        if not (jobs and fields.get("action") == "job" and isinstance(name, str)):
            raise remote.NotStartedError(self._advice())
        if self._chosen:
            return Answer(outcome="refused", reason="Another job is being started. Look again.")
        if name not in jobs:
            reason = f"There is no job {shown(name)}.{did_you_mean(name, jobs)}"
            return Answer(outcome="refused", reason=reason)
        try:
            load(jobs[name], self._machine.job_type)
        except InputError as error:
            return Answer(outcome="refused", reason=str(error))
        self._chosen, self._basis = jobs[name], Basis(new_id())
        return Answer(reason=f"Starting {name}.")

    def _hold(self, by: str) -> Answer:
        with self._handing_over:
            if self._loop:  # it has started since this request came in
                self._loop.hold(by, then=self._forget_hold)
            else:
                self._held_by = by
                with suppress(InputError):  # on a full disk, this process still keeps it
                    save_bytes(self._hold_file, b"")
        self.say(_HELD)
        return Answer(outcome="held", reason=_HELD)

    def _forget_hold(self) -> None:
        with suppress(OSError):
            self._hold_file.unlink()

    def _answer(self, line: str, asked_s: float) -> str:
        answer = self.handle_command(json.loads(line).get("command") or {})
        return json.dumps({"decision": answer.model_dump()})

    def _jobs(self) -> dict[str, Path]:
        return self._machine.jobs() if self._offers_jobs else {}

    def _advice(self) -> str:
        lines = [self._reason]
        if self._offers_jobs:
            names = ", ".join(map(shown, self._jobs())) or "none yet"
            lines.append(f"Choose a job with `chromaloop job STATION NAME`: {names}.")
            lines.append(self._machine.job_places())
        return "\n".join(lines + [_HELD] * self.is_held)

    def _announce(self, reason: str) -> None:
        before, self._reason = self._reason, reason
        with suppress(InputError):  # on a full disk, the page and systemd still say why
            self.port.answer_with(self._answer)
        if not self._url and (url := self._show_page(self)):
            self._url = url
            self.say(f"The operator's page is at {url}")
        if reason != before:
            advice = self._advice()
            self.say(advice)
            notify_ready(advice)

    def _rest(self, wait_s: float) -> None:
        until_s = time.monotonic() + wait_s
        while time.monotonic() < until_s and not (self._offers_jobs and self._chosen):
            if self._is_stopping():
                raise SystemExit(0)
            self._watchdog.feed()
            time.sleep(_TURN_S)
