"""A simulated PLC's registers as OPC UA variables, so that it behaves alike on both links."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import NamedTuple, Self

from asyncua import ua
from pymodbus.constants import ExcCodes

from chromaloop.simulators.opcua.server import Offered, OpcuaServer

_STATUS = {
    None: ua.StatusCodes.Good,
    ExcCodes.ILLEGAL_FUNCTION: ua.StatusCodes.BadInvalidState,
    ExcCodes.ILLEGAL_ADDRESS: ua.StatusCodes.BadNotWritable,
    ExcCodes.ILLEGAL_VALUE: ua.StatusCodes.BadOutOfRange,
    ExcCodes.DEVICE_FAILURE: ua.StatusCodes.BadDeviceFailure,
}


class Variable(NamedTuple):
    type: str  # such as "Float"
    elements: Sequence[range]  # the register of each, or its two with the high word first
    is_array: bool = False
    is_writable: bool = False
    counts_per_one: int = 1  # matters only to a Float or Double
    is_signed: bool = False

    def number(self, words: list[int]) -> float:
        count = int.from_bytes(b"".join(w.to_bytes(2) for w in words), signed=self.is_signed)
        if self.type in ("Float", "Double"):
            return count / self.counts_per_one
        return bool(count) if self.type == "Boolean" else count

    def words(self, number: float, size: int) -> list[int]:
        count = round(number * self.counts_per_one) if isinstance(number, float) else number
        data = count.to_bytes(2 * size, signed=self.is_signed)
        return [int.from_bytes(data[at : at + 2]) for at in range(0, len(data), 2)]


def at(*addresses: int, words: int = 1) -> list[range]:
    return [range(address, address + words) for address in addresses]


class OpcuaGateway(ABC):
    """A context manager. Inside, the running `server` offers this machine.

    Call `offer` with other `variables` for another layout or other types. What is put in
    `spoilt`, by identifier, is read in a variable's place.
    """

    lock: threading.Condition

    def __init__(self, server: OpcuaServer) -> None:
        self.server = server
        self.spoilt: dict[str, ua.DataValue] = {}
        self._withhold_reply = False  # `_write` may set it, to lose its acknowledgement

    @property
    def url(self) -> str:
        return self.server.url

    def __enter__(self) -> Self:
        self.offer(self.default_variables())
        return self

    def __exit__(self, *exception: object) -> None:
        self.drop_link()

    def offer(self, variables: dict[str, Variable]) -> None:
        self.variables = variables
        offered = [
            Offered(name, partial(self._value, name, each), each.is_writable)
            for name, each in variables.items()
        ]
        self.server.offer(offered, self._carry_out)

    def drop_link(self) -> None:
        self.server.drop_link()

    @abstractmethod
    def default_variables(self) -> dict[str, Variable]: ...

    @abstractmethod
    def _read(self, address: int, count: int) -> list[int] | ExcCodes: ...

    @abstractmethod
    def _write(self, address: int, values: list[int]) -> ExcCodes | None: ...

    def _value(self, name: str, variable: Variable) -> ua.DataValue:
        if name in self.spoilt:
            return self.spoilt[name]
        words: dict[int, int] = {}
        with self.lock:
            for run in _adjacent(address for each in variable.elements for address in each):
                if isinstance(read := self._read(run[0], len(run)), ExcCodes):
                    return ua.DataValue(StatusCode=ua.StatusCode(ua.StatusCodes.BadNotReadable))
                words.update(zip(run, read, strict=True))
        numbers = [variable.number([words[a] for a in each]) for each in variable.elements]
        kind = ua.VariantType[variable.type]
        return ua.DataValue(ua.Variant(numbers if variable.is_array else numbers[0], kind))

    async def _carry_out(self, values: list[ua.WriteValue]) -> list[int]:
        """Adjacent registers reach the PLC as one write, as they do on Modbus."""
        each_words = [self._words(value) for value in values]
        words = {address: word for some in each_words for address, word in some.items()}
        refusals: dict[int, ExcCodes | None] = {}
        is_reply_lost = False
        with self.lock:
            for run in _adjacent(sorted(words)):
                self._withhold_reply = False
                refusals |= dict.fromkeys(run, self._write(run[0], [words[a] for a in run]))
                is_reply_lost |= self._withhold_reply
        if is_reply_lost:
            await asyncio.Event().wait()  # until the connection ends
        return [
            _STATUS[next(filter(None, map(refusals.get, some)), None)]
            if some
            else ua.StatusCodes.BadOutOfRange
            for some in each_words
        ]

    def _words(self, value: ua.WriteValue) -> dict[int, int]:
        """Nothing if the registers cannot hold it."""
        variable, given = self.variables[str(value.NodeId.Identifier)], value.Value.to_python()
        numbers = given if isinstance(given, list) else [given]
        first = int((value.IndexRange or "0").partition(":")[0])
        elements = variable.elements[first : first + len(numbers) if value.IndexRange else None]
        with suppress(ValueError, OverflowError):
            return {
                address: word
                for element, number in zip(elements, numbers, strict=True)
                for address, word in zip(element, variable.words(number, len(element)), strict=True)
            }
        return {}


def _adjacent(addresses: Iterable[int]) -> Iterator[list[int]]:
    for _, run in groupby(enumerate(addresses), lambda pair: pair[1] - pair[0]):
        yield [address for _, address in run]
