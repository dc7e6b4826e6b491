"""Files to text, the same way for every reader; and other people's text, made safe to show."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import webencodings

from chromaloop.config.errors import InputError
from chromaloop.config.messages import phrase

PIECE_BYTES = 1 << 18
UNDECODED = "\N{REPLACEMENT CHARACTER}"

# Windows saves more letters under these names than the standards have.
_WINDOWS_CODECS = {
    "iso8859-1": "cp1252",
    "shift_jis": "cp932",
    "big5": "cp950",
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
}
_PLAIN = r"\u0041+a-"  # Python also has codecs for escapes, which would change this


def decode(content: bytes, encoding: str | None = None) -> str:
    """Decodes by the byte-order mark, else `encoding`, else UTF-8. Odd bytes become `UNDECODED`."""
    return webencodings.decode(content, encoding_named(encoding))[0]


def decode_pieces(pieces: Iterable[bytes], encoding: str | None = None) -> Iterator[str]:
    """Decodes a file that is too long to hold, by the rules of `decode`."""
    return iter(webencodings.iter_decode(pieces, encoding_named(encoding))[0])


def encoding_named(name: str | None) -> webencodings.Encoding:
    """The encoding that the web, Windows or Python knows by this name."""
    if name is None:
        return webencodings.UTF8
    with suppress(LookupError, ValueError):
        on_web = webencodings.lookup(name)
        label = on_web.codec_info.name if on_web else re.sub(r"(?i)^windows[-_ ]?", "cp", name)
        codec = codecs.lookup(label).name
        if codec.startswith("utf-16") or _PLAIN.encode().decode(codec, "replace") == _PLAIN:
            codec = "utf-16-le" if codec == "utf-16" else _WINDOWS_CODECS.get(codec, codec)
            return webencodings.Encoding(codec, codecs.lookup(codec))
    raise InputError(
        f"{name[:40]!r} is not a known encoding. Name one such as utf-8, cp1252 (Western), "
        "gbk or big5 (Chinese), shift_jis (Japanese) or cp949 (Korean)."
    )


class UndecodedError(InputError):
    """Text that is needed has letters that did not decode."""


def undecoded_at(place: str, said: str) -> UndecodedError:
    return UndecodedError(
        f"{place}: {said[:40]!r} has letters that could not be read. Save the file as UTF-8"
        + phrase(", or name its encoding with {encoding}, such as cp1252, gbk or shift_jis")
        + "."
    )


def undecoded_error(source: str, said: str, text: str) -> UndecodedError:
    """Names the first line of `text` that has the damaged word of `said`."""
    word = next(word for word in re.split(r'[\s"]', said) if UNDECODED in word)
    at = text.find(word if word in text else UNDECODED)
    line = 1 + len(re.findall(r"\r\n?|\n", text[:at]))
    return undecoded_at(f"{source}, line {line}", said)


def folded(name: str) -> str:
    """A name without its case and its kind of spacing: `Twill face` becomes `twill_face`."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def without_controls(text: str) -> str:
    """Blanks control characters, so that text cannot steer a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def only_printable(text: str, instead: str = " ") -> str:
    """Stricter: also without what is invisible, or cannot be written as UTF-8 or XML."""
    return "".join(letter if letter.isprintable() else instead for letter in text)


def read_text(path: Path, limit_bytes: int, encoding: str | None = None) -> str:
    return decode(join_within(path, read_pieces(path), limit_bytes), encoding)


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    """Raises `OSError` as it comes, for callers that will try again."""
    return join_within(path, _pieces(path), limit_bytes)


def read_pieces(path: Path) -> Iterator[bytes]:
    """Reads a file in pieces, of which all but the last have `PIECE_BYTES`."""
    try:
        yield from _pieces(path)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be read ({error.strerror}). Check the name and its permissions."
        ) from error


def join_within(path: Path, pieces: Iterable[bytes], limit_bytes: int) -> bytes:
    """Joins pieces up to a limit, since a pipe has no size to check beforehand."""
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
