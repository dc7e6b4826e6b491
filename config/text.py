"""Files to text, the same way for every reader; and other people's text, made safe to show."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import webencodings

from chromaloop.config.errors import InputError

PIECE_BYTES = 1 << 18


def decode(content: bytes) -> str:
    """UTF-8, or whatever a byte-order mark says. A byte that fits neither becomes U+FFFD."""
    return webencodings.decode(content, webencodings.UTF8)[0]


def decode_pieces(pieces: Iterable[bytes]) -> Iterator[str]:
    """As `decode`, for a file too long to hold."""
    return iter(webencodings.iter_decode(pieces, webencodings.UTF8)[0])


def without_controls(text: str) -> str:
    """So that it cannot steer a terminal. It keeps the joiners and spaces that spell a name."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def only_printable(text: str, instead: str = " ") -> str:
    """Stricter: also without what is invisible, or cannot be written as UTF-8 or XML."""
    return "".join(letter if letter.isprintable() else instead for letter in text)


def read_text(path: Path, limit_bytes: int) -> str:
    return decode(join_within(path, read_pieces(path), limit_bytes))


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    """Raises `OSError` as it comes, for callers that will try again."""
    return join_within(path, _pieces(path), limit_bytes)


def read_pieces(path: Path) -> Iterator[bytes]:
    """Each but the last has `PIECE_BYTES`."""
    try:
        yield from _pieces(path)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be read ({error.strerror}). Check the name and its permissions."
        ) from error


def join_within(path: Path, pieces: Iterable[bytes], limit_bytes: int) -> bytes:
    """In pieces, because a pipe has no size to check beforehand."""
    content = bytearray()
    for piece in pieces:
        content += piece
        if len(content) > limit_bytes:
            raise InputError(
                f"{path}: is larger than the limit of {limit_bytes / 1e6:.3g} MB. "
                "Check that it is the right file, or split it."
            )
    return bytes(content)


def _pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while piece := file.read(PIECE_BYTES):
            yield piece
