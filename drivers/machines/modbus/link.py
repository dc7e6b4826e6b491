"""Holding registers over Modbus TCP or RTU: pymodbus's frames on our own ports.

pymodbus's client is not used: it passes each request to another thread, which doubles the time,
and on RTU it would take a late reply for the answer to the next request.
"""

import logging
from collections.abc import Iterable, Mapping
from time import sleep
from typing import NamedTuple
from urllib.parse import urlsplit

from pydantic import Field, field_validator
from pymodbus import ModbusException
from pymodbus.framer.base import FramerRTU, FramerSocket
from pymodbus.pdu import ModbusPdu, PDUexception
from pymodbus.pdu.data_message import PDUreadHoldingRegisters as Read
from pymodbus.pdu.data_message import PDUwriteMultipleRegisters as Write

from chromaloop.config.schema import Table
from chromaloop.drivers.errors import BusyError, DeviceError
from chromaloop.drivers.machines.modbus.rtu import ReplyFinder
from chromaloop.drivers.machines.plc import BUSY_WAITS_S, runs
from chromaloop.drivers.port import Port
from chromaloop.drivers.serial_port import Parity, SerialPort
from chromaloop.drivers.tcp_port import TcpPort

_RTU = "rtu://"
TCP_PORT = 502
_NOT_MODBUS = "its reply is not Modbus. Check the url"
_REFUSALS = {
    1: "it does not offer this function. It must offer functions 3 and 16",
    2: "it has no such register, or it is read-only. Check the register map",
    3: "it does not accept the value. Check the map's scales, and that remote moves are allowed",
    4: "it failed while carrying it out. Look for a fault at its console",
    8: "its memory is faulty. Look for a fault at its console",
}
_ACCEPTED, _BUSY = 5, 6  # it is carrying the request out; it has not taken the request
_EXCEPTION = 0x80  # in the function code
_GATEWAY_FAILURES = {
    10: "the gateway has no path to it. Check the device id and the gateway's settings",
    11: "it does not answer the gateway. Check its power, cable and device id",
}

# Every failure is raised in our own words; pymodbus would also dump its frames on the terminal.
logging.getLogger("pymodbus").addHandler(logging.NullHandler())
logging.getLogger("pymodbus").propagate = False


class ModbusOptions(Table):
    url: str
    timeout_s: float = Field(default=0.5, ge=0.01, le=5)
    baud: int = Field(default=19200, ge=300, le=1_000_000)
    parity: Parity = "even"
    stop_bits: int = Field(default=1, ge=1, le=2)

    @field_validator("url")
    @classmethod
    def _names_a_port(cls, url: str) -> str:
        if url == _RTU or not (url.startswith(_RTU) or _tcp_address(url)):
            raise ValueError(
                f'"{url}" is not a Modbus address. '
                'Write it like "tcp://127.0.0.1:502", "rtu:///dev/ttyUSB0" or "rtu://COM3".'
            )
        return url

    @property
    def is_rtu(self) -> bool:
        return self.url.startswith(_RTU)


class _Shape(NamedTuple):
    """What an RTU reply tells of its request."""

    function: int
    registers: int
    address: int | None = None

    @classmethod
    def of(cls, pdu: ModbusPdu) -> "_Shape":
        return cls(pdu.function_code, pdu.count, pdu.address if isinstance(pdu, Write) else None)

    def rtu_sizes(self, device_id: int) -> dict[bytes, int]:
        """The length of each frame that can answer, by its first bytes."""
        sizes = {bytes([device_id, self.function | _EXCEPTION]): 5}
        head, data_bytes = bytes([device_id, self.function]), 2 * self.registers
        if self.address is None:
            return sizes | {head + bytes([data_bytes]): 5 + data_bytes}
        return sizes | {head + self.address.to_bytes(2) + self.registers.to_bytes(2): 8}


class ModbusLink:
    """One request at a time. None is sent again, unless the device answers that it is busy.

    `probe_address` is that of any two adjacent readable registers; see `_outwait`.
    """

    def __init__(
        self, device: str, options: ModbusOptions, device_id: int, probe_address: int
    ) -> None:
        self._port: Port
        if address := _tcp_address(options.url):
            self._port = TcpPort(device, *address, options.timeout_s)
            self._frame_gap_s = 0.0
        else:
            url = options.url.removeprefix(_RTU)
            self._port = SerialPort(device, url, options.baud, options.parity, options.stop_bits)
            self._frame_gap_s = max(3.5 * 11 / options.baud, 0.00175)
        self.name = self._port.name
        self._is_rtu = options.is_rtu
        self._framer = (FramerRTU if self._is_rtu else FramerSocket)(False, None)
        self._timeout_s = options.timeout_s
        self._device_id = device_id
        self._probe_address = probe_address
        self._transaction = 0
        self._finder = ReplyFinder()
        self._unanswered: list[_Shape] = []  # oldest first

    def open(self) -> None:
        self._port.open()
        if self._is_rtu:
            self._port.drain(self._frame_gap_s, self._timeout_s)
        else:
            self._unanswered.clear()  # their replies went with the old connection

    def close(self) -> None:
        self._port.close()

    def read(self, addresses: Iterable[int]) -> dict[int, int]:
        """Read these registers and no others, in as few requests as that allows."""
        values: dict[int, int] = {}
        for run in runs(addresses, Read.MAX_COUNT):
            reply = self._exchange(Read(True, self._device_id, address=run[0], count=len(run)))
            values.update(zip(run, reply.registers, strict=True))
        return values

    def write(self, values: Mapping[int, int], *, moves: bool = True) -> None:
        """Write these registers and no others, lowest address first, up to the first failure.

        A write that `moves` something, once accepted, is read back until it shows.
        """
        for run in runs(values, Write.MAX_COUNT):
            registers = [values[address] for address in run]
            request = Write(True, self._device_id, address=run[0], registers=registers)
            self._exchange(request, moves=moves)

    def _exchange(self, request: ModbusPdu, *, moves: bool = False) -> ModbusPdu:
        asked = request
        for wait_s in (0, *BUSY_WAITS_S):
            if wait_s:
                sleep(wait_s)
            if not self._outwait(_Shape.of(asked)):
                continue
            reply = self._ask(asked)
            if not isinstance(reply, PDUexception):
                if asked is request or list(reply.registers) == list(request.registers):
                    return reply
                continue
            self._require_busy(asked, reply)
            if moves and reply.exception_code == _ACCEPTED:
                asked = Read(True, self._device_id, address=request.address, count=request.count)
        raise BusyError(
            f"{self.name} stays busy (exception 5 or 6). Nothing moves until it is free. "
            "If this lasts, look at its console."
        )

    def _outwait(self, shape: _Shape) -> bool:
        """Make sure that no reply of this shape is still to come, unless the device is busy.

        RTU replies carry no request number, but they keep their order. So once a later read of
        another length has been answered, an earlier request never will be.
        """
        while shape in self._unanswered:
            count = max((1, 2), key=lambda count: self._place(_Shape(Read.function_code, count)))
            probe = Read(True, self._device_id, address=self._probe_address, count=count)
            if isinstance(reply := self._ask(probe), PDUexception):
                self._require_busy(probe, reply)
                return False
        return True

    def _place(self, shape: _Shape) -> int:
        return [*self._unanswered, shape].index(shape)

    def _ask(self, request: ModbusPdu) -> ModbusPdu:
        self._transaction = self._framer.next_transaction_id(self._transaction)
        request.transaction_id = self._transaction
        frame = self._framer.buildFrame(request)
        if self._is_rtu:
            sleep(self._frame_gap_s)
            self._port.drain(0, self._timeout_s)
            self._finder.sent(frame)
        self._port.send(frame)
        self._unanswered.append(_Shape.of(request))
        return self._port.receive(self._cut_reply, self._timeout_s)

    def _cut_rtu(self, data: bytes) -> tuple[int, ModbusPdu | None]:
        sizes: dict[bytes, int] = {}
        for shape in self._unanswered:
            sizes |= shape.rtu_sizes(self._device_id)
        used, frame = self._finder.cut(data, sizes)
        return used, self._decode(frame)[1] if frame else None

    def _cut_tcp(self, data: bytes) -> tuple[int, ModbusPdu | None]:
        used, reply = self._decode(data)
        if isinstance(reply, PDUexception):
            # pymodbus also makes one up, for a frame that it cannot decode.
            ending = bytes([3, self._device_id, reply.function_code | _EXCEPTION])
            if not data[: used - 1].endswith(ending):
                raise self._port.fail(_NOT_MODBUS)
        return used, reply

    def _decode(self, data: bytes) -> tuple[int, ModbusPdu | None]:
        try:
            return self._framer.handleFrame(data, self._device_id, self._transaction)
        except ModbusException as error:
            raise self._port.fail(_NOT_MODBUS) from error

    def _cut_reply(self, data: bytes) -> tuple[int, ModbusPdu | None]:
        used, reply = self._cut_rtu(data) if self._is_rtu else self._cut_tcp(data)
        if isinstance(reply, PDUexception):
            function = reply.function_code & 0x7F
            fits = [asked.function == function for asked in self._unanswered]
            if not any(fits):
                return used, None
            del self._unanswered[: fits.index(True) + 1]
            return used, None if self._unanswered else reply
        if not isinstance(reply, Read | Write) or _Shape.of(reply) not in self._unanswered:
            return used, None
        shape = _Shape.of(reply)
        awaited = shape == self._unanswered[-1]  # a repeated probe is as good as the last
        del self._unanswered[: self._place(shape) + 1]
        return used, reply if awaited else None

    def _require_busy(self, request: ModbusPdu, reply: PDUexception) -> None:
        if reply.exception_code not in (_ACCEPTED, _BUSY):
            raise self._refusal(request, reply.exception_code)

    def _refusal(self, request: ModbusPdu, code: int) -> DeviceError:
        if code in _GATEWAY_FAILURES:
            return self._port.fail(_GATEWAY_FAILURES[code])
        verb = "write" if isinstance(request, Write) else "read"
        first, last = request.address, request.address + request.count - 1
        place = f"register {first}" if first == last else f"registers {first}-{last}"
        reason = _REFUSALS.get(code, "look the code up in its manual")
        return DeviceError(f"{self.name} refused to {verb} {place} (exception {code}): {reason}.")


def _tcp_address(url: str) -> tuple[str, int] | None:
    try:
        parts = urlsplit(url)
        port = TCP_PORT if parts.port is None else parts.port
    except ValueError:
        return None
    plain = parts.scheme == "tcp" and parts.path in ("", "/") and not parts.query
    return (parts.hostname, port) if plain and parts.hostname and port else None
