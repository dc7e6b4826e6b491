"""XML read within limits. With no DOCTYPE there are no entities to expand or fetch."""

import re
from collections.abc import Iterator
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import webencodings

from chromaloop.config.errors import InputError

MAX_DEPTH = 64
MAX_TAGS = 8_000_000
MAX_TAG_BYTES = 2_000_000

_LINE = "#line"  # no real attribute can have this name
_PIECE_BYTES = 1 << 18
_LEGACY_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](?!utf|unicode|ucs)([\w-]+)""", re.I)
_DECLARATION = re.compile(r"\A(\s*)<\?xml\s[^>]*>")


def parse_xml(source: str, content: bytes) -> Element:
    """The root element. Names lose their namespace prefix."""
    if content.count(b"<") > MAX_TAGS:
        raise InputError(f"{source}: has more than the limit of {MAX_TAGS:,} tags. Split it.")
    parser, builder, depth = expat.ParserCreate("utf-8"), TreeBuilder(), 0
    local_names: dict[str, str] = {}

    def refuse(message: str) -> NoReturn:
        raise InputError(f"{source}, line {parser.CurrentLineNumber}: {message}")

    def start(name: str, attributes: dict[str, Any]) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_DEPTH:
            refuse(f"is nested deeper than the limit of {MAX_DEPTH} levels. Export it again.")
        if name not in local_names:
            local_names[name] = name.rpartition(":")[2]
        if attributes:
            attributes[_LINE] = parser.CurrentLineNumber
        builder.start(local_names[name], attributes)

    def end(name: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(local_names[name])

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    parser.StartDoctypeDeclHandler = lambda *_: refuse(
        "has a DOCTYPE, whose entities are not safe to read. Remove it."
    )
    at = 0
    try:
        for piece in _utf8_pieces(content):
            parser.Parse(piece, False)
            # Expat scans an unfinished tag again with each piece, which would be quadratic.
            if at - parser.CurrentByteIndex > MAX_TAG_BYTES:
                refuse(
                    f"a tag or comment is longer than the limit of {MAX_TAG_BYTES / 1e6:g} MB. "
                    "Remove it."
                )
            at += len(piece)
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        refuse(
            f"the XML is damaged or cut short ({expat.ErrorString(error.code)}). Export it again."
        )
    # These two and the parser hold each other, and would keep the tree alive.
    parser.StartElementHandler = parser.StartDoctypeDeclHandler = None
    return builder.close()


def line_of(element: Element) -> int:
    """The line on which an element that has attributes starts."""
    return int(element.get(_LINE, 1))


def text_of(element: Element, *path: str) -> str:
    """The text at the end of a path of child names; empty if there is none."""
    for name in path:
        if (child := element.find(name)) is None:
            return ""
        element = child
    return (element.text or "").strip()


def _utf8_pieces(content: bytes) -> Iterator[bytes]:
    """XML names its own encoding. Expat would stop at one odd byte in a comment."""
    named = _LEGACY_ENCODING.match(content[:200])
    encoding = named and webencodings.lookup(named[1].decode())
    pieces = (content[at : at + _PIECE_BYTES] for at in range(0, len(content), _PIECE_BYTES))
    texts = webencodings.iter_decode(pieces, encoding or webencodings.UTF8)[0]
    yield _DECLARATION.sub(r"\1", next(texts, "")).encode()
    yield from map(str.encode, texts)
