"""A PLC's values as OPC UA nodes. Each is read and written in the type that the PLC gives it.

An integer node holds counts, as a register does. A floating-point node holds the value itself.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from time import sleep
from typing import NamedTuple

from asyncua import ua

from chromaloop.config.loading import DriverSection
from chromaloop.config.text import only_printable
from chromaloop.drivers.errors import BusyError, DeviceError, LinkError, WrongDeviceError
from chromaloop.drivers.machines.opcua.failures import is_refusal, node_failure
from chromaloop.drivers.machines.opcua.nodes import Node, NodeMap, Value, lay_out
from chromaloop.drivers.machines.opcua.options import OpcuaOptions
from chromaloop.drivers.machines.opcua.session import Session
from chromaloop.drivers.machines.plc import BUSY_WAITS_S, Counts, runs

_TYPE = ua.VariantType
_FLOATS = {_TYPE.Float: range(-(2**24), 2**24), _TYPE.Double: range(-(2**53), 2**53)}
_SPANS = {  # the counts that each type holds exactly
    _TYPE.Boolean: range(2),
    _TYPE.SByte: range(-128, 128),
    _TYPE.Byte: range(256),
    **{ua.VariantType[f"Int{bits}"]: range(-(2**bits) // 2, 2**bits // 2) for bits in (16, 32, 64)},
    **{ua.VariantType[f"UInt{bits}"]: range(2**bits) for bits in (16, 32, 64)},
    **_FLOATS,
}
_VALUE, _ACCESS = ua.AttributeIds.Value, ua.AttributeIds.UserAccessLevel


class _Found(NamedTuple):
    """A node as this server has it."""

    name: str
    node: Node
    id: ua.NodeId
    type: ua.VariantType
    counts_per_one: float

    def __str__(self) -> str:
        return f"{self.name} at {self.node.text}"


class OpcuaPlc:
    def __init__(
        self,
        section: DriverSection,
        options: OpcuaOptions,
        at: NodeMap,
        values: Mapping[str, Value],
    ) -> None:
        self._layout = lay_out(section, at, values)
        self._map, self._values, self._table = at, values, f"[{section.heading}.map]"
        self._session = Session(section.heading, options)
        self._name = self._session.name
        self._where = self._name if options.is_encrypted else f"{self._name} (not encrypted)"
        self._found: dict[tuple[str, int], list[_Found]] = {}
        self._written: dict[tuple[str, int], Mapping[int, int]] = {}

    def open(self) -> str:
        """Also looks at every node again, since a restarted PLC may have another program."""
        self._session.open()
        self._written.clear()
        try:
            self._found = self._find_nodes()
        except DeviceError:
            self.close()
            raise
        return self._where

    def close(self) -> None:
        self._session.close()

    def read(self, names: Iterable[str], unit: int = 0) -> list[list[int]]:
        values = [self._nodes(name, unit) for name in names]
        asked = [_to_read(found) for nodes in values for found in nodes]
        replies = iter(self._session.read(asked))
        return [
            [count for found in nodes for count in self._counts(found, next(replies))]
            for nodes in values
        ]

    def write(self, counts: Counts, unit: int = 0, *, moves: bool = True) -> None:
        """A write that `moves` something, if only accepted, is read back until it shows."""
        if not (parts := list(self._parts(counts, unit))):
            return
        statuses = self._session.write([value for _, value in parts])
        failures = [
            node_failure(self._name, "write", str(found), status)
            for (found, _), status in zip(parts, statuses, strict=True)
            if not status.is_good()
        ]
        if failures:
            raise min(failures, key=lambda failure: isinstance(failure, LinkError))
        self._written.update({(name, unit): by_index for name, by_index in counts.items()})
        if moves and any(status.name == "GoodCompletesAsynchronously" for status in statuses):
            self._await(counts, unit)

    def span(self, name: str, unit: int = 0) -> range:
        return _SPANS[self._nodes(name, unit)[0].type]

    def may_mix(self, counts: Counts, unit: int = 0) -> bool:
        """A server may write a request's nodes in any order, which matters if any is new."""
        return any(self._written.get((name, unit)) != each for name, each in counts.items())

    def _await(self, counts: Counts, unit: int) -> None:
        for wait_s in BUSY_WAITS_S:
            sleep(wait_s)
            shown = zip(counts.values(), self.read(counts, unit), strict=True)
            if all(now[at] == count for sent, now in shown for at, count in sent.items()):
                return
        raise BusyError(f"{self._name} accepted a move, and has not made it. Look at its console.")

    def _nodes(self, name: str, unit: int) -> list[_Found]:
        if not self._found:
            raise LinkError(f"{self._name}: not connected.")
        return self._found[name, unit]

    def _parts(self, counts: Counts, unit: int) -> Iterator[tuple[_Found, ua.WriteValue]]:
        """One for each run of adjacent elements, so that no other is overwritten."""
        for name, by_index in counts.items():
            nodes = self._nodes(name, unit)
            for run in runs(by_index, nodes[0].node.size):
                found, first = (nodes[run[0]], 0) if len(nodes) > 1 else (nodes[0], run[0])
                numbers = [_number(found, by_index[index]) for index in run]
                variant = ua.Variant(numbers if found.node.length else numbers[0], found.type)
                part = _index_range(found.node, first, len(run))
                # Siemens refuses a value that comes with a status or a timestamp.
                yield found, ua.WriteValue(found.id, _VALUE, part, ua.DataValue(variant, None))

    def _counts(self, found: _Found, reply: ua.DataValue) -> list[int]:
        variant = self._good(str(found), reply)
        numbers = variant.Value if isinstance(variant.Value, list) else [variant.Value]
        if (variant.VariantType, len(numbers)) != (found.type, found.node.size):
            raise WrongDeviceError(
                f"{self._name}: {found} has changed its type or length. Check the PLC's program."
            )
        if found.type not in _FLOATS:
            return list(map(int, numbers))
        is_whole = not self._values[found.name].step
        for number in numbers:
            if not abs(number) < 2**53 or (is_whole and number != math.floor(number)):
                raise DeviceError(
                    f"{self._name}: {found} reads {number:g}, which it cannot be. "
                    "Check its sensor, and the PLC's program."
                )
        return [round(number * found.counts_per_one) for number in numbers]

    def _good(self, what: str, reply: ua.DataValue) -> ua.Variant:
        if reply.StatusCode and not reply.StatusCode.is_good():
            raise node_failure(self._name, "read", what, reply.StatusCode)
        return reply.Value or ua.Variant()

    def _find_nodes(self) -> dict[tuple[str, int], list[_Found]]:
        (reply,) = self._session.read([ua.ReadValueId(ua.NodeIds.Server_NamespaceArray, _VALUE)])
        namespaces = self._good("its namespaces", reply).Value or []
        ids = {
            node.text: self._resolved(node, namespaces)
            for nodes in self._layout.values()
            for node in nodes
        }
        asked = [ua.ReadValueId(each, part) for each in ids.values() for part in (_VALUE, _ACCESS)]
        replies = self._session.read(asked)
        looks = dict(zip(ids, zip(replies[::2], replies[1::2], strict=True), strict=True))
        return {
            (name, unit): [self._checked(name, n, ids[n.text], *looks[n.text]) for n in nodes]
            for (name, unit), nodes in self._layout.items()
        }

    def _resolved(self, node: Node, namespaces: list[str]) -> ua.NodeId:
        uri, index = node.id.NamespaceUri, node.id.NamespaceIndex
        if uri and uri not in namespaces:
            offered = only_printable(", ".join(map(str, namespaces[1:])))
            raise WrongDeviceError(
                f"{self._name} has no namespace {uri}. Name its nodes in {self._table}, "
                f"under one of these: {offered}."
            )
        return ua.NodeId(node.id.Identifier, namespaces.index(uri) if uri else index)

    def _checked(
        self, name: str, node: Node, node_id: ua.NodeId, reply: ua.DataValue, access: ua.DataValue
    ) -> _Found:
        what, value = f"{name} at {node.text}", self._values[name]
        if (status := reply.StatusCode) and is_refusal(status):
            raise WrongDeviceError(str(node_failure(self._name, "read", what, status)))
        variant = self._good(what, reply)
        if problem := self._misfit(value, node, variant) or _read_only(value, access):
            raise WrongDeviceError(f"{self._name}: {what} {problem}.")
        step = getattr(self._map, value.step) if value.step else 1
        node = node._replace(length=_length(variant))  # an array of one does for a number
        return _Found(name, node, node_id, variant.VariantType, 1 / step)

    def _misfit(self, value: Value, node: Node, variant: ua.Variant) -> str | None:
        kind, needed = variant.VariantType, value.counts
        fitting = [t for t, span in _SPANS.items() if needed[0] in span and needed[-1] in span]
        if kind not in fitting:
            names = ", ".join(each.name for each in fitting)
            return f"has the type {kind.name}. In the PLC, give it one of {names}"
        length = _length(variant)
        if len(variant.Dimensions or ()) > 1:
            return f"has several dimensions. In {self._table}, name its rows or elements"
        if length != node.length and {length, node.length} != {1, None}:
            return (
                f"is {_shape(length)}, but should be {_shape(node.length)}. "
                f"Check {self._table}, the machine's size in the station file, and the PLC"
            )
        usual = value.step and type(self._map).model_fields[value.step].default
        if kind in _FLOATS and value.step and getattr(self._map, value.step) != usual:
            return (
                f"is a {kind.name}, which holds the value itself and not counts. "
                f"Remove {value.step} from {self._table}, or use an integer node"
            )
        return None


def _read_only(value: Value, access: ua.DataValue) -> str | None:
    level = access.Value.Value if access.Value else None
    if value.is_written and isinstance(level, int) and not level & ua.AccessLevel.CurrentWrite.mask:
        return "is read-only. In the PLC, make it writable for the station's user"
    return None


def _length(variant: ua.Variant) -> int | None:
    return len(variant.Value) if isinstance(variant.Value, list) else None


def _shape(length: int | None) -> str:
    return "a single number" if length is None else f"an array of {length}"


def _to_read(found: _Found) -> ua.ReadValueId:
    return ua.ReadValueId(found.id, _VALUE, _index_range(found.node, 0, found.node.size))


def _index_range(node: Node, first: int, count: int) -> str | None:
    if node.length in (None, count):
        return None
    start = node.first + first
    return f"{start}:{start + count - 1}" if count > 1 else str(start)


def _number(found: _Found, count: int) -> float:
    if found.type in _FLOATS:
        return count / found.counts_per_one
    return bool(count) if found.type == _TYPE.Boolean else count
