"""The weaver at the page, as the operator of the loom's instrument."""

import queue
import threading

from chromaloop.config.errors import InputError
from chromaloop.config.loom import LoomStation
from chromaloop.console.web.backend import Json
from chromaloop.drivers.errors import DeviceError
from chromaloop.firmware_bridge.loom.colour.yarns import Colour
from chromaloop.firmware_bridge.loom.records import Decision
from chromaloop.workflows import weaving

_CONFIRM_S = 300.0  # so that a page that was left does not keep the instrument
_STEP_S = 55.0  # less than the page waits for an answer
_STOPPED = "Calibration was stopped before its end. Calibrate again before measuring."


class PageInstrument:
    """Measures for the page, and calibrates on a thread that waits at each prompt for a tap."""

    attended = False

    def __init__(self, station: LoomStation) -> None:
        self._station = station
        self._asking: str | None = None  # for a file
        self._step = 0  # never repeats, so that a late tap confirms no later prompt
        self._instruction: str | None = None
        self._is_calibrating = False
        self._one_request = threading.Lock()
        self._taps: queue.Queue[bool] = queue.Queue()
        self._news: queue.Queue[Decision] = queue.Queue()

    def state(self) -> Json:
        prompt = self._instruction
        return {
            "kind": self._station.instrument_kind,
            "asking": self._asking,
            "calibration": prompt and {"step": self._step, "prompt": prompt},
        }

    def measure(self, is_standard: bool) -> Colour:
        if self._is_calibrating:
            raise InputError("The instrument is being calibrated. Finish that, or stop it.")
        try:
            return weaving.measure(self._station, "the sample", self, is_standard=is_standard)
        except InputError as error:
            instead = "Save a file that holds this sample alone."
            raise InputError(error.message.worded(lambda _: None, instead)) from None
        finally:
            self._asking = None

    def calibrate(self, step: object) -> Decision:
        """Begins a calibration or confirms its `step`, and gives the next prompt or the result."""
        with self._one_request:
            if step is None and not self._is_calibrating:
                self._is_calibrating = True
                self._taps, self._news = queue.Queue(), queue.Queue()
                threading.Thread(target=self._calibrate, name="calibration", daemon=True).start()
                return self._next_news()
            if step != self._step or not self._instruction:
                reason = "That step is not waiting. Look at the page, and follow its prompt."
                return Decision(outcome="refused", reason=reason)
            return self._tap(is_done=True)

    def cancel_calibration(self) -> Decision:
        with self._one_request:
            if not self._instruction:
                return Decision(outcome="refused", reason="No calibration is waiting for you.")
            return self._tap(is_done=False)

    def _tap(self, is_done: bool) -> Decision:
        self._instruction, self._news = None, queue.Queue()
        self._taps.put(is_done)
        return self._next_news()

    def _next_news(self) -> Decision:
        try:
            return self._news.get(timeout=_STEP_S)
        except queue.Empty:
            return Decision(outcome="noted", reason="The instrument is still working. Wait for it.")

    def _calibrate(self) -> None:
        result = Decision(outcome="refused", reason=_STOPPED)
        try:
            weaving.calibrate(self._station, self)
            result = Decision(outcome="noted", reason="Calibration is finished.")
        except EOFError:
            result = Decision(outcome="noted", reason=_STOPPED)
        except (DeviceError, InputError) as error:
            result = Decision(outcome="refused", reason=str(error))
        finally:
            news, self._instruction, self._is_calibrating = self._news, None, False
            news.put(result)

    def confirm(self, instruction: str) -> None:
        news = self._news
        self._step += 1
        self._instruction = instruction
        news.put(Decision(outcome="noted", reason=instruction))
        try:
            is_done = self._taps.get(timeout=_CONFIRM_S)
        except queue.Empty:
            is_done = False
        if not is_done:
            raise EOFError

    def prompt(self, text: str) -> None:
        self._asking = f"{text}."

    def tell(self, text: str) -> None:
        self._asking = text if self._asking else None

    def answer(self, wait_s: float) -> str | None:
        raise EOFError  # the page has no keyboard
