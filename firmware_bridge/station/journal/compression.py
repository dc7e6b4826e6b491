"""Compresses entries against a dictionary of recent ones. See docs/reference/storage.md.

No entry is needed to read another, and each dictionary is stored twice. So one damaged row
costs at most itself.
"""

import re
import sqlite3
import threading
from contextlib import suppress
from functools import lru_cache

from zstandard import (
    DICT_TYPE_RAWCONTENT,
    ZstdCompressionDict,
    ZstdCompressor,
    ZstdDecompressor,
    ZstdError,
    frame_content_size,
)

from chromaloop.firmware_bridge.station.journal.tables import START_KINDS, has_table

_LEVEL = 1  # higher ones gain little on noisy readings
_LEAST_CHARS, _MOST_SAMPLE_CHARS = 256, 2**17
_MOST_BYTES = 2**28  # a damaged frame may claim any size
_FIRST_AFTER, _RENEW_AFTER = 12, 200  # entries
_NUMBER_BYTES = 8
_NOISE = re.compile(r'"[A-Za-z0-9+/=]{4000,}"')  # packed readings, which never come again


def compress(content: bytes) -> bytes:
    return _compressor().compress(content)


def decompress(frame: bytes, decompressor: ZstdDecompressor | None = None) -> bytes:
    if frame_content_size(frame) > _MOST_BYTES:
        raise ZstdError("the frame is too large")
    return (decompressor or ZstdDecompressor()).decompress(frame)


def _compressor(dictionary: ZstdCompressionDict | None = None) -> ZstdCompressor:
    return ZstdCompressor(_LEVEL, dictionary, write_checksum=True)


class Bodies:
    """Turns an entry's JSON into what the column `body` holds, and back."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._decompressor = lru_cache(8)(self._load)
        self.reset()

    def reset(self) -> None:
        """Begins afresh, as it must when a transaction has been undone."""
        self._number, self._until_renewal = 0, _FIRST_AFTER
        self._compressor = _compressor()
        self._samples: dict[str, str] = {}  # the longest body of each kind
        self._decompressor.cache_clear()

    def stored(self, kind: str, body: str) -> str | bytes:
        """Call it in the transaction that inserts the entry, just before that."""
        if kind in START_KINDS:  # they stay text, as SQL reads their job's name
            self.reset()
        if kind in START_KINDS or len(body) < _LEAST_CHARS:
            return body
        if len(self._samples.get(kind, "")) <= len(body) <= _MOST_SAMPLE_CHARS:
            self._samples[kind] = body
        self._until_renewal -= 1
        if self._until_renewal < 0 and self._samples:
            self._renew()
        frame = self._compressor.compress(body.encode())
        return self._number.to_bytes(_NUMBER_BYTES, "little") + frame

    def read(self, stored: object) -> str:
        """An entry's JSON, or nothing if it is too damaged to unpack."""
        if isinstance(stored, bytes):
            number = int.from_bytes(stored[:_NUMBER_BYTES], "little", signed=True)
            with suppress(ZstdError, UnicodeError):
                decompressor = self._decompressor(number, threading.get_ident())
                return decompress(stored[_NUMBER_BYTES:], decompressor).decode()
        return stored if isinstance(stored, str) else ""

    def _renew(self) -> None:
        content = _NOISE.sub('""', "".join(self._samples.values())).encode()
        execute, frame = self._connection.execute, compress(content)
        (self._number,) = execute("SELECT coalesce(max(id), 0) + 1 FROM entries").fetchone()
        for copy in (1, 2):
            row = self._number, copy, frame
            execute("INSERT OR REPLACE INTO dictionaries VALUES (?, ?, ?)", row)
        self._compressor = _compressor(ZstdCompressionDict(content, DICT_TYPE_RAWCONTENT))
        self._samples, self._until_renewal = {}, _RENEW_AFTER

    def _load(self, number: int, _thread: int) -> ZstdDecompressor:
        """A decompressor with the dictionary of that number. Two threads cannot share one."""
        if not number:
            return ZstdDecompressor()
        query = "SELECT CAST(body AS BLOB) FROM dictionaries WHERE first = ?"
        if has_table(self._connection, "dictionaries"):  # format 1 has none
            for (frame,) in self._connection.execute(query, (number,)).fetchall():
                with suppress(ZstdError):
                    dictionary = ZstdCompressionDict(decompress(frame), DICT_TYPE_RAWCONTENT)
                    return ZstdDecompressor(dictionary)
        raise ZstdError("its dictionary is lost")
