"""Writes a scan's arrays into JSON, compactly and exactly. See docs/reference/storage.md."""

from base64 import b64decode, b64encode
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainSerializer, PlainValidator

from chromaloop.colorimetry.readings import Floats
from chromaloop.firmware_bridge.station.journal.compression import compress, decompress

_COUNTS_IN_ONE = 10_000
_MISSING = -(2**24)  # the count that stands for NaN. Every other is nearer to 0


def rounded(readings: Floats) -> Floats:
    """Rounds to four decimals. Further digits are an instrument's noise, and cannot be packed."""
    with np.errstate(over="ignore"):
        return np.rint(readings * _COUNTS_IN_ONE) / _COUNTS_IN_ONE + 0.0  # never -0


def _unpack(value: Floats | dict[str, object]) -> Floats:
    """Round to what the journal keeps, so that a replay sees the very numbers that the loop saw."""
    if isinstance(value, dict):
        shape = np.asarray(value["shape"])
        if "steps" in value:
            counts = _counts_of(decompress(b64decode(str(value["steps"]))), *shape)
            value = counts / _COUNTS_IN_ONE
            value[counts == _MISSING] = np.nan
        else:
            value = np.frombuffer(b64decode(str(value["float32"])), "<f4").reshape(shape)
    with np.errstate(over="ignore"):
        return np.asarray(value, "<f4").astype(np.float64)


def _pack(array: Floats) -> dict[str, object]:
    single = array.astype("<f4")
    if array.ndim == 2 and array.size:
        counts, is_missing = np.rint(array * _COUNTS_IN_ONE), np.isnan(array)
        fits = (np.abs(counts) < -_MISSING) & ((counts / _COUNTS_IN_ONE).astype("<f4") == single)
        if (fits | is_missing).all():
            counts[is_missing] = _MISSING
            steps = compress(_steps_of(counts.astype(np.int32)))
            return {"shape": array.shape, "steps": b64encode(steps)}
    return {"shape": array.shape, "float32": b64encode(single.tobytes())}


def _steps_of(counts: NDArray[np.int32]) -> bytes:
    """Sorts like patches together. Differences between them and along bands leave only noise."""
    order = np.argsort(counts @ np.arange(1, counts.shape[1] + 1)).astype(np.int32)
    steps = counts[order]
    steps[1:] -= steps[:-1]
    steps[:, 1:] -= steps[:, :-1]
    unsigned = (steps << 1) ^ (steps >> 31)  # 0, -1, 1, -2 become 0, 1, 2, 3
    words = np.concatenate([unsigned.ravel(), order]).astype("<u4")
    return words.view(np.uint8).reshape(-1, 4).T.tobytes()  # the high bytes are mostly 0


def _counts_of(packed: bytes, rows: int, columns: int) -> NDArray[np.int32]:
    words = np.stack(list(np.frombuffer(packed, np.uint8).reshape(4, -1)), 1).view("<i4").ravel()
    unsigned, order = words[:-rows].reshape(rows, columns), words[-rows:]
    steps = (unsigned >> 1) ^ -(unsigned & 1)
    counts: NDArray[np.int32] = steps.cumsum(1, np.int32).cumsum(0, np.int32)[np.argsort(order)]
    return counts


Packed = Annotated[Floats, PlainValidator(_unpack), PlainSerializer(_pack)]
