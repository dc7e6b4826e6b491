"""The parts that every JDF and XJDF file that we write is made of."""

import re
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from chromaloop.config.text import only_printable

_NAMESPACES = {
    "JDF": "http://www.CIP4.org/JDFSchema_1_1",
    "XJDF": "http://www.CIP4.org/JDFSchema_2_0",
}
_VERSIONS = {"JDF": "1.8", "XJDF": "2.2"}
_NOT_IN_TOKEN = re.compile(r"[^A-Za-z0-9À-ÖØ-öø-ÿ._-]+")  # what every edition of XML allows
_LONGEST_TOKEN = 60  # CIP4 allows 63, which leaves room for a number


def root_element(tag: str, job_id: str, name: str, attributes: Mapping[str, str]) -> Element:
    """A `JDF` or `XJDF` root, under which our own attributes start with `chromaloop:`."""
    namespaces = {"xmlns": _NAMESPACES[tag], "xmlns:chromaloop": "urn:chromaloop:jdf"}
    names = {"JobID": token(job_id), "DescriptiveName": only_printable(name)}
    return Element(tag, {**namespaces, **names, **attributes, "Version": _VERSIONS[tag]})


def add_resource(resources: Element, part: dict[str, str]) -> Element:
    resource = SubElement(resources, "Resource")
    SubElement(resource, "Part", part)
    return resource


def add_colours(root: Element, names: Sequence[str]) -> dict[str, Element]:
    """Declares the inks of an XJDF file. Gives each one's `Color`, by its separation's token."""
    tokens = [token(name) for name in names]
    tokens = [t if tokens.count(t) == 1 else f"{t}:{n}" for n, t in enumerate(tokens, 1)]
    colours = SubElement(root, "ResourceSet", Name="Color", Usage="Input")
    return {
        own: SubElement(
            add_resource(colours, {"Separation": own}),
            "Color",
            ActualColorName=only_printable(name),
        )
        for own, name in zip(tokens, names, strict=True)
    }


def sheet_part(name: str, side: str | None) -> dict[str, str]:
    return {"SheetName": token(name), "Side": (side or "front").capitalize()}


def number(value: float, decimals: int = 6) -> str:
    return f"{value:z.{decimals}f}".rstrip("0").rstrip(".")


def token(name: str) -> str:
    return _NOT_IN_TOKEN.sub("_", name)[:_LONGEST_TOKEN]


def as_bytes(root: Element) -> bytes:
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'.encode()
