"""The port of every serial device: anything that pyserial opens."""

import errno
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Literal

import serial

from chromaloop.drivers.errors import LinkError
from chromaloop.drivers.port import READ_BYTES, Port

# pyserial's own errors are OSErrors, but it lets those of termios through, and they are not.
if sys.platform == "win32":
    _LINE_ERRORS = (OSError,)
else:
    import termios

    _LINE_ERRORS = (OSError, termios.error)

Parity = Literal["none", "even", "odd"]

# Changing pyserial's timeout reconfigures the line, so a long wait is made of short fixed ones.
_WAIT_SLICE_S = 0.01
_WRITE_TIMEOUT_S = 0.5
_REMEDIES = {
    errno.EAGAIN: "Another program is using it: close that one",
    errno.EACCES: "Give this user access to it (on Linux, the group dialout)",
}


class SerialPort(Port):
    def __init__(
        self, device: str, url: str, baud: int, parity: Parity = "none", stop_bits: int = 1
    ) -> None:
        super().__init__(f"{device} on {url}")
        self.baud = baud
        # Behind a raw network bridge, the line's rate is set in the bridge.
        self.sets_baud = not url.lower().startswith("socket://")
        self._is_rfc2217 = url.lower().startswith("rfc2217://")
        self._url = url
        self._parity = parity
        self._stop_bits = stop_bits
        self._line: serial.Serial | None = None

    def open(self) -> None:
        self.close()
        try:
            line = serial.serial_for_url(
                self._url,
                baudrate=self.baud,
                parity=self._parity[0].upper(),
                stopbits=self._stop_bits,
                timeout=_WAIT_SLICE_S,
                exclusive=True,
                do_not_open=True,
            )
            if not self._is_rfc2217:  # which refuses to have one
                line.write_timeout = _WRITE_TIMEOUT_S
            line.open()
        except (*_LINE_ERRORS, ValueError) as error:
            if isinstance(error, ValueError) and self._is_rfc2217:
                raise self._refused(self.baud, error) from error
            remedy = _REMEDIES.get(getattr(error, "errno", 0), "Check the cable and the port name")
            raise self.fail_with(error, "cannot open the port", remedy) from error
        self._line = line

    def find_baud(self, rates: Sequence[int], answers_at: Callable[[int], bool]) -> None:
        """Try the last rate used, then the others."""
        last_used = self.baud
        if not any(map(answers_at, dict.fromkeys([last_used, *(rates if self.sets_baud else ())]))):
            self.baud = last_used
            raise self.fail("no answer at any baud rate. Check its power and cable, and the port")

    def set_baud(self, baud: int) -> None:
        with self._using() as line:
            try:
                line.baudrate = baud
            except ValueError as error:
                raise self._refused(baud, error) from error
        self.baud = baud

    def send(self, data: bytes) -> None:
        with self._using() as line:
            line.write(data)

    def fail_with(self, error: Exception, problem: str, remedy: str) -> LinkError:
        # pyserial pastes the system's error, number and all, into the text of its own.
        while isinstance(error, serial.SerialException) and (
            isinstance(error.__context__, _LINE_ERRORS)
        ):
            error = error.__context__
        if isinstance(error, _LINE_ERRORS) and not isinstance(error, OSError):
            error = OSError(*error.args)
        return super().fail_with(error, problem, remedy)

    def _refused(self, baud: int, error: ValueError) -> LinkError:
        return self.fail(
            f"the port refuses {baud} baud, 8 data bits, parity {self._parity}, stop bits "
            f"{self._stop_bits} ({error}). Allow these in the bridge or adapter, or set the line "
            "in the bridge and use socket://"
        )

    def _read(self, wait_s: float) -> bytes:
        deadline = monotonic() + wait_s
        data = b""
        with self._using() as line:
            while not data and monotonic() < deadline:
                data = line.read(1)
            while len(data) < READ_BYTES and (waiting := line.in_waiting):
                data += line.read(waiting)
        return data

    def _disconnect(self) -> None:
        line, self._line = self._line, None
        if line is not None:
            with suppress(*_LINE_ERRORS):
                line.close()

    @contextmanager
    def _using(self) -> Iterator[serial.Serial]:
        if self._line is None:
            raise self.fail("not connected")
        try:
            yield self._line
        except _LINE_ERRORS as error:
            raise self.fail_with(error, "the link is lost", "Check the cable") from error
