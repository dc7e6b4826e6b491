"""Reads the instrument on a thread of its own, so that the loop never waits for it."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import cast

from chromaloop.config.job import SheetSide
from chromaloop.config.setup import PressSetup
from chromaloop.drivers.errors import CalibrationError, DeviceError, LinkError, WrongDeviceError
from chromaloop.drivers.instruments.contract import (
    Instrument,
    Scan,
    Scanner,
    SpotReader,
    StripReader,
)
from chromaloop.drivers.machines.contract import PressStatus
from chromaloop.firmware_bridge.press.scans.bar_reader import BarReader, Strips
from chromaloop.firmware_bridge.press.scans.spots import AskNeeds, Spots
from chromaloop.firmware_bridge.station.backoff import Backoff

_WAIT_S = 0.2
_OPERATOR_PATIENCE_S = 300

News = Scan | Exception | str  # a string is a new prompt for the operator


class ScanFeed(threading.Thread):
    """Reads the instrument and calls `deliver`, which returns when the loop has dealt with it."""

    def __init__(
        self,
        instrument: Instrument,
        repeats: int,
        setup: PressSetup,
        deliver: Callable[[News], object],
        look: Callable[[], PressStatus],
        ask_needs: AskNeeds,
    ) -> None:
        super().__init__(name="instrument", daemon=True)
        self.ready = threading.Event()
        self.fault: str | None = None
        self._asked: str | None = None
        self._notice: str | None = None  # stands before the prompt until the next reading
        self._instrument, self._repeats = instrument, repeats
        self._deliver, self._look, self._ask_needs = deliver, look, ask_needs
        self.wants_whole_bar = threading.Event()
        self._stopping, self._confirmed = threading.Event(), threading.Event()
        self._calibrating = self.is_restarting = False
        self._name: str | None = None
        self._setup = self._wanted_setup = setup
        self.side = self._first_side(setup)  # of the next scan, in a job that controls both
        self._bar = self._bar_reader()

    @property
    def prompt(self) -> str | None:
        named = f"The next scan is taken as the {self.side}." if self.side and not self._bar else ""
        return " ".join(filter(None, (self._notice, self._asked, named))) or None

    @property
    def needs_trigger(self) -> bool:
        return isinstance(self._instrument, SpotReader) and not self._instrument.has_button

    @property
    def can_calibrate(self) -> bool:
        return self._is_spot_reader and self._name is not None and not self._calibrating

    @property
    def is_connected(self) -> bool:
        return self._name is not None

    @property
    def can_scan(self) -> bool:
        if self._calibrating:
            return True
        return self.can_calibrate and cast(SpotReader, self._instrument).has_trigger

    @property
    def is_on_old_job(self) -> bool:
        return self._setup is not self._wanted_setup

    @property
    def reads_few_zones(self) -> bool:
        return self._is_spot_reader and not self._setup.whole_bar

    @cached_property
    def _is_spot_reader(self) -> bool:
        return isinstance(self._instrument, SpotReader)

    def trigger(self) -> None:
        """What the prompt asks for is in place."""
        if self._calibrating:
            self._confirmed.set()
        elif self._bar and isinstance(self._bar.parts, Spots) and self._name:
            self._bar.parts.trigger.set()

    def calibrate(self) -> None:
        self._calibrating = True

    def restart_bar(self) -> None:
        """The patches read so far are of another sheet."""
        self.is_restarting = self._bar is not None

    def change_job(self, setup: PressSetup) -> None:
        self._wanted_setup, self.side = setup, self._first_side(setup)

    def _first_side(self, setup: PressSetup) -> SheetSide | None:
        """Prompts take the sides in turn. A scanner's own files say which they show."""
        is_prompted = isinstance(self._instrument, SpotReader | StripReader)
        return "front" if setup.back and is_prompted else None

    def end_turn(self, scanned: SheetSide) -> None:
        """A scan of this side has counted."""
        self.side = ("back" if scanned == "front" else "front") if self._bar else None

    def stop(self) -> None:
        self._stopping.set()

    def run(self) -> None:
        backoff = Backoff()
        try:
            while not self._stopping.is_set():
                try:
                    self._read()
                    backoff.reset()
                except DeviceError as error:
                    self._report(error)
                    self._stopping.wait(backoff.next_s())
        except Exception as error:  # noqa: BLE001 - the loop must not run on without scans
            self._deliver(error)
        finally:
            self._instrument.close()

    def _bar_reader(self) -> BarReader | None:
        instrument, side = self._instrument, self.side
        setup, names_side = self._setup.on(side), side is not None
        if isinstance(instrument, StripReader):
            return BarReader(Strips(instrument, setup), setup, self._look, names_side=names_side)
        if isinstance(instrument, SpotReader):
            spots = Spots(instrument, setup, self._repeats, self._ask_needs, self.wants_whole_bar)
            return BarReader(spots, setup, self._look, names_side=names_side)
        return None

    def _read(self) -> None:
        if self.is_on_old_job:
            self._setup, self._asked = self._wanted_setup, None
            self._bar = self._bar_reader()
            if not self._bar:  # opened again, a scanner marks what it holds as backlog
                self._instrument.close()
                self._name = None
        if self.is_restarting or (self._bar and self._bar.side != self.side):
            self._bar, self.is_restarting = self._bar_reader(), False
        if self._name is None:
            self._name, self.fault = self._instrument.open(), None
            self.ready.set()
        if self._calibrating:
            self._calibrate()
        if self._bar:
            if (prompt := self._bar.prompt) and prompt != self._asked:
                self._asked = prompt
                self._deliver(prompt)
            scan = self._bar.next_scan(self._name, _WAIT_S)
            if self._asked != self._bar.prompt:
                self.fault = self._notice = None
        else:
            assert isinstance(self._instrument, Scanner)
            scan = self._instrument.next_scan(_WAIT_S)
            scan = scan and replace(scan, side=scan.side or self.side)
        if scan:
            self.fault = None
            self._deliver(scan)

    def _calibrate(self) -> None:
        self._bar = self._bar_reader()  # patches read so far would not match the rest
        self._notice = None
        try:
            cast(SpotReader, self._instrument).calibrate(self._await_operator)
        except LinkError:
            raise
        except DeviceError as error:
            raise CalibrationError(f"Calibration failed. {error}") from error
        finally:
            self._calibrating, self._asked = False, None
        self.fault, self._notice = None, "Calibration is finished."
        self._deliver(self._notice)

    def _await_operator(self, instruction: str) -> None:
        self._confirmed.clear()
        self._asked = f"{instruction} Then press {'Enter or ' * self.needs_trigger}Scan."
        self._deliver(self._asked)
        deadline_s = time.monotonic() + _OPERATOR_PATIENCE_S
        while not self._confirmed.wait(_WAIT_S):
            if self._stopping.is_set() or time.monotonic() > deadline_s:
                raise DeviceError("Nobody confirmed its step. Calibrate again.")

    def _report(self, error: DeviceError) -> None:
        lost = isinstance(error, LinkError | WrongDeviceError)
        if lost:
            self._name = None
            self._instrument.close()
            if self._bar:  # the operator may be on another sheet by the time it is back
                self._bar.restart()
        # Each bad reading is told, but a lost link only once.
        if not lost or str(error) != self.fault:
            self.fault = str(error)
            self._deliver(error)
        self._asked = None  # so that it is said again
