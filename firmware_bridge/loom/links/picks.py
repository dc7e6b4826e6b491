"""Feeds a dobby loom its draft, pick by pick, from a thread that does nothing else."""

import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from chromaloop.config.errors import InputError
from chromaloop.drivers.errors import DeviceError
from chromaloop.drivers.machines.loom_contract import Dobby, PickRequest
from chromaloop.firmware_bridge.station.backoff import Backoff
from chromaloop.firmware_bridge.station.journal.entries import JournalError

_POLL_S = 0.02
# An answer takes some eight system calls, and after each this thread waits a whole switch interval
# for any other that is running Python. The interpreter's default is 5 ms.
_SWITCH_INTERVAL_S = 0.00005


@dataclass(frozen=True)
class Place:
    pick: int = 0  # the last one answered, from 1; 0 before the first
    forward: bool = True
    answers: int = 0  # since the draft was loaded

    def after(self, request: PickRequest, picks: int) -> "Place":
        back = self.pick - 1 if self.pick > 1 else picks
        pick = self.pick % picks + 1 if request.forward else back
        return Place(pick, request.forward, self.answers + 1)


class PickServer:
    """Runs from its creation until `stop`, and calls `save` and `tell` from its own thread.

    A place is saved before its lift leaves. Only faults are told, each once.
    The methods wait for an answer in progress and its `save`. Reading an attribute never waits.
    """

    def __init__(
        self, dobby: Dobby, save: Callable[[Place], None], tell: Callable[[str], None]
    ) -> None:
        self.place = Place()
        self.needs_confirmation = False
        self.paused = False
        self.save_fault: str | None = None
        self.connected = False
        self._dobby, self._save, self._tell = dobby, save, tell
        self._lifts: tuple[int, ...] = ()
        self._loom_fault: str | None = None
        self._lock = threading.RLock()
        self._stopping = threading.Event()
        self._usual_switch_interval_s = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        self._thread = threading.Thread(target=self._run, name="picks", daemon=True)
        self._thread.start()

    @property
    def fault(self) -> str | None:
        if not self._thread.is_alive() and not self._stopping.is_set():
            return "Picks are no longer being answered. Restart the station."
        return self._loom_fault or self.save_fault

    def load(self, lifts: Sequence[int], pick: int = 0, confirmed: bool = True) -> None:
        _check_in_draft(pick, lifts)
        with self._lock:
            self._lifts, self.place = tuple(lifts), Place(pick)
            self.needs_confirmation = bool(lifts) and not confirmed

    def confirm(self, pick: int | None = None) -> None:
        """Agree with the last pick, or jump so that `pick` was the last."""
        with self._lock:
            if pick is not None:
                _check_in_draft(pick, self._lifts)
                self.place = replace(self.place, pick=pick)
            self.needs_confirmation = False

    def pause(self) -> None:
        with self._lock:
            self.paused = True

    def resume(self, known_fault: str | None = None) -> None:
        """A failed save that the caller has not heard of yet goes on stopping the picks."""
        with self._lock:
            self.paused = False
            if known_fault == self.save_fault:
                self.save_fault = None

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()
        sys.setswitchinterval(self._usual_switch_interval_s)

    def _run(self) -> None:
        backoff = Backoff()
        while not self._stopping.is_set():
            try:
                self._dobby.open()
                self.connected, self._loom_fault = True, None
                self._serve(backoff)
            except DeviceError as error:
                self._lose(error)
            finally:
                self.connected = False
                self._dobby.close()
            self._stopping.wait(backoff.next_s())

    def _serve(self, backoff: Backoff) -> None:
        request = None  # the loom takes one lift however often it asks, so only the last counts
        while not self._stopping.is_set():
            request = self._dobby.next_request(_POLL_S) or request
            if request and self._answer(request):
                request = None
                backoff.reset()

    def _answer(self, request: PickRequest) -> bool:
        with self._lock:
            if not self._lifts or self.paused or self.save_fault or self.needs_confirmation:
                return False
            place = self.place.after(request, len(self._lifts))
            try:
                self._save(place)
            except JournalError as error:
                self.save_fault = fault = (
                    f"Pick {place.pick} could not be saved ({error}), so it was not sent. "
                    "Check the disk's free space."
                )
            else:
                self._dobby.send_lift(self._lifts[place.pick - 1])
                self.place = place
                return True
        self._tell(fault)
        return False

    def _lose(self, error: DeviceError) -> None:
        with self._lock:
            if self.connected and self._lifts:
                self.needs_confirmation = True  # the last lift may never have reached the shafts
            told, self._loom_fault = self._loom_fault, str(error)
        if told != self._loom_fault:
            self._tell(str(error))


def _check_in_draft(pick: int, lifts: Sequence[int]) -> None:
    if not 0 <= pick <= len(lifts):
        raise InputError(
            f"There is no pick {pick}: the draft has {len(lifts)}. "
            "Give the last pick woven, or 0 to start again."
        )
