"""The Spectrolino's protocol. No I/O.

A request is `;`, hex pairs and CR LF; a reply starts with `:`. The first byte is the message's
type, and numbers are little-endian. There is no checksum.
"""

import re
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np

from chromaloop.colorimetry.readings import Readings, Spectra
from chromaloop.drivers.errors import RESTART, CalibrationError, DeviceError

WAVELENGTHS_NM = tuple(float(nm) for nm in range(380, 731, 10))


@dataclass(frozen=True)
class Request:
    digits: str
    reply_start: str
    reply_layout: str  # of the rest, for `struct`

    def encode(self) -> bytes:
        return f";{self.digits}\r\n".encode()

    def decode(self, message: bytes) -> tuple[Any, ...] | None:
        """The fields of the reply; None if this message is not that reply."""
        start, layout = bytes.fromhex(self.reply_start), struct.Struct(f"<{self.reply_layout}")
        fits = message.startswith(start) and len(message) == len(start) + layout.size
        return layout.unpack_from(message, len(start)) if fits else None


PING = Request("00", "0B", "5x")
IDENTIFY = Request("2B", "31", "18sH12xB6x")  # name, serial number, type
SET_UP = (
    Request("4D1F", "1F", "H"),  # no handshake
    Request("4D9B", "1F", "H"),  # reflectance
    Request("1601010300", "1F", "H"),  # Status T, absolute white, D50, 2 degrees
    Request("33000000", "1F", "H"),  # measuring key on
)
CALIBRATE = Request("220907", "25", "B")
MEASURE = Request("20", "25", "B")
POLL = Request("07", "12", "Bx")
# Reflectance, whether it is valid, filter, white base, error mask.
FETCH_SPECTRUM = Request("B80900", "B90900", f"{4 * len(WAVELENGTHS_NM)}sBBBxH")

SPECTROLINO = 0x02
MEASURED, WHITE_OK = 0x00, 0x13
NEW_READING = 0x01
ABSOLUTE_WHITE = 0x01

_FRAME = re.compile(rb":((?:[0-9A-Fa-f]{2})+)\r\Z")
_CONDITIONS = {0x01: "M0", 0x02: "M3", 0x05: "M2"}  # by filter; 03, for D65, gives none
_WHITE_WARNING, _NO_WHITE = 0x32, 0x0002
_PROBLEMS = {
    0x01: f"its memory has failed. {RESTART}",
    0x02: "its power has failed. Check the power supply",
    0x04: f"its lamp has failed. {RESTART}",
    0x05: f"it has a hardware fault. {RESTART}",
    0x06: "its filter is out of position. Seat the filter properly",
    0x07: "it timed out while sending. Check the cable",
    0x08: f"its drive has failed. {RESTART}",
    0x09: f"measuring is disabled. {RESTART}",
    0x0E: "the reflectance is too high. Calibrate it and measure again",
    0x15: "it is not ready. Let it finish and try again",
    _WHITE_WARNING: "the white looks wrong. Clean its own white tile and calibrate again",
    0x37: "it has no valid measurement. Measure again",
}
_MASK_PROBLEMS = {
    _NO_WHITE: "it has no valid white. Calibrate it on its white tile",
    0x0400: "the reflectance is out of range. Calibrate it and measure again",
    0x0020: "it has no valid spectrum. Measure again",
    0x0001: f"it refuses the density standard. {RESTART}",
    0x0004: f"it refuses the illuminant. {RESTART}",
    0x0008: f"it refuses the observer. {RESTART}",
}
_FRAME_PROBLEMS = {
    b"\x26\x01": "it received a request without a start",
    b"\x26\x02": "it received an illegal character",
    b"\x26\x03": "it received a request of the wrong length",
    b"\x26\x04": "it does not know the request",
}


def cut_message(data: bytes) -> tuple[int, bytes | None]:
    """The message in the next line; empty if the line is no frame."""
    line, ended, _ = data.partition(b"\n")
    if not ended:
        return 0, None
    frame = _FRAME.search(line)
    return len(line) + 1, bytes.fromhex(frame[1].decode()) if frame else b""


def unexpected_problem(message: bytes) -> str:
    return _FRAME_PROBLEMS.get(message, "its reply is damaged or out of step") + ". Check the cable"


def to_readings(device: str, floats: bytes, filter_code: int) -> Readings:
    reflectance = np.frombuffer(floats, "<f4")
    if not np.isfinite(reflectance).all():
        raise DeviceError(f"{device}: the spectrum has missing values. Measure again.")
    if filter_code not in _CONDITIONS:
        raise DeviceError(
            f"{device}, filter {filter_code:02X}: it gives none of the M conditions. "
            "Fit the plain, UV-cut or polarising filter, and calibrate."
        )
    spectra = Spectra(WAVELENGTHS_NM, reflectance.astype(float)[None])
    return Readings(spectra, declared={"condition": _CONDITIONS[filter_code]})


def code_error(device: str, code: int) -> DeviceError:
    kind = CalibrationError if code == _WHITE_WARNING else DeviceError
    problem = _PROBLEMS.get(code, f"it reports a fault. {RESTART}")
    return kind(f"{device}, error {code:02X}: {problem}.")


def mask_error(device: str, mask: int) -> DeviceError:
    kind = CalibrationError if mask & _NO_WHITE else DeviceError
    problems = (problem for bit, problem in _MASK_PROBLEMS.items() if mask & bit)
    problem = next(problems, "it has no valid result. Calibrate it and measure again")
    return kind(f"{device}, error mask {mask:04X}: {problem}.")
