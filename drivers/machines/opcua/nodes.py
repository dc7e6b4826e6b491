"""Which nodes hold each of a machine's values: the `map` table of docs/reference/opcua.md."""

import struct
from collections.abc import Iterator, Mapping
from typing import Annotated, NamedTuple

from asyncua import ua
from asyncua.ua.uaerrors import UaError
from pydantic import BeforeValidator

from chromaloop.config.loading import DriverSection
from chromaloop.config.mistakes import shown
from chromaloop.config.schema import Table

FLAG, SMALL, COUNTER = range(2), range(128), range(2**31)  # counts that a type may have to hold


def _text_or_list(typed: object) -> object:
    texts = typed if isinstance(typed, list) else [typed]
    if not (texts and all(isinstance(text, str) for text in texts)):
        raise ValueError("give a node id between single quotes, as in 'ns=4;i=27'.")
    return tuple(texts)


NodeIds = Annotated[tuple[str, ...], BeforeValidator(_text_or_list)]
"""One node id, which may have places to fill in, or one for each unit."""


class NodeMap(Table):
    """A subclass has a key for each value, which overrides the patterns."""

    nodes: str = "nsu=urn:chromaloop:plc;s={name}"


class Value(NamedTuple):
    """What the station needs of one of the PLC's values."""

    counts: range  # that its type must hold
    is_written: bool = False
    step: str | None = None  # the key that says what a count is worth; without one, it is whole
    size: int = 1
    units: int = 0  # how many have one each; 0 if the machine has only one
    is_per_zone: bool = False


class Node(NamedTuple):
    """A node, and the part of it that holds a value or one of its counts."""

    text: str
    id: ua.ExpandedNodeId
    length: int | None  # of the array; None for a single number
    first: int = 0
    size: int = 1


def lay_out(
    section: DriverSection, at: NodeMap, values: Mapping[str, Value]
) -> dict[tuple[str, int], list[Node]]:
    """The nodes of each value and unit, in order. It refuses two values in one place."""
    layout: dict[tuple[str, int], list[Node]] = {}
    owners: dict[tuple[str, int], str] = {}
    for name, value in values.items():
        pattern = "unit_nodes" if value.units and getattr(at, "unit_nodes", None) else "nodes"
        key = name if getattr(at, name) else pattern
        texts = getattr(at, name) or (getattr(at, pattern),)
        for unit in range(value.units or 1):
            try:
                layout[name, unit] = nodes = list(_nodes(name, value, unit, texts, at))
            except ValueError as error:
                raise section.error(f"map.{key}", str(error)) from None
            for node in nodes:
                if other := owners.get(place := (node.id.to_string(), node.first)):
                    text = f"{name} is at {node.text}, as is {other}. Give each its own node."
                    raise section.error(f"map.{key}", text)
                owners[place] = name
    return layout


def _nodes(
    name: str, value: Value, unit: int, texts: tuple[str, ...], at: NodeMap
) -> Iterator[Node]:
    if len(texts) not in (1, value.units):
        wanted = f"one for each of the {value.units} units" if value.units else "one"
        raise ValueError(f"it lists {len(texts)} nodes. Give {wanted}.")
    is_listed = len(texts) > 1
    text = texts[unit * is_listed].replace("{name}", name)
    is_shared = bool(value.units) and not is_listed and "{unit}" not in text
    if value.units and "{unit}" in text:
        text = _numbered(text, "unit", unit, at)
    if value.is_per_zone and "{zone}" in text:
        for zone in range(value.size):
            own = _numbered(text, "zone", zone, at)
            yield Node(own, _parsed(own), None)
    elif is_shared:
        yield Node(text, _parsed(text), value.units * value.size, unit * value.size, value.size)
    else:
        is_array = value.is_per_zone or value.size > 1
        yield Node(text, _parsed(text), value.size if is_array else None, 0, value.size)


def _numbered(text: str, what: str, index: int, at: NodeMap) -> str:
    """There is no default, since a wrong guess would move the neighbour's keys."""
    if (first := getattr(at, f"first_{what}")) is None:
        raise ValueError(f"add first_{what}: the PLC's number for the first {what}, such as 1.")
    return text.replace(f"{{{what}}}", str(first + index))


def _parsed(text: str) -> ua.ExpandedNodeId:
    if "{" in text:
        raise ValueError(
            f"{shown(text)} has a place that cannot be filled in. Use {{name}}; {{unit}} only for "
            "a unit's value; and {zone} only for key_setpoint and key_position."
        )
    try:
        node = ua.ExpandedNodeId.from_string(text)
        ua.NodeId(node.Identifier, node.NamespaceIndex, node.NodeIdType).to_binary()
    except (UaError, ValueError, struct.error):
        raise ValueError(
            f"{shown(text)} is not a node id. Write it like 'ns=4;i=27', 'ns=4;s=MAIN.Keys' or "
            '\'nsu=URI;s="Block"."Tag"\'.'
        ) from None
    if node.ServerIndex:
        raise ValueError(f"{shown(text)} is on another server than url names. Remove svr=.")
    return node
