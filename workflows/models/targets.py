"""What a person asks `match` for, as numbers: spans of values."""

import math
from collections.abc import Mapping, Sequence
from os import PathLike

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.errors import InputError
from chromaloop.config.messages import named

Span = tuple[float, float]
GivenSpan = float | str | tuple[float | None, float | None]  # 4, "4:6", "4:" or (4, None)
GivenSpans = Mapping[str, GivenSpan] | str  # as text: "upf=40:, loading=900"
Target = GivenSpans | Sequence[float] | Floats | PathLike[str]

_EXTREMES = {"max": (math.inf, math.inf), "min": (-math.inf, -math.inf)}


def names_properties(target: Target) -> bool:
    return isinstance(target, Mapping) or (isinstance(target, str) and "=" in target)


def spans(given: GivenSpans, option: str, extremes: bool = False) -> dict[str, Span]:
    """With `extremes`, "max" and "min" stand for a span with both ends at that infinity."""
    if isinstance(given, str):
        parts = [part.rpartition("=") for part in given.split(",") if part.strip()]
        pairs: list[tuple[str, GivenSpan]] = [(name.strip(), value) for name, _, value in parts]
    else:
        pairs = list(given.items())
    names = [name.casefold() for name, _ in pairs]
    if "" in names or len(set(names)) < len(names):
        raise InputError(
            named(option, str(given)) + ": give each name once, like NAME=4.5 or NAME=4:6, "
            "with decimal points."
        )
    words = _EXTREMES if extremes else {}
    return {
        name: words.get(str(value).strip().casefold()) or span(value, named(option) + f" {name}")
        for name, value in pairs
    }


def numbers(given: GivenSpans, option: str) -> dict[str, float]:
    found = spans(given, option)
    for name, (low, high) in found.items():
        if not 0 <= low == high:
            raise InputError(named(option) + f" {name}: give one number, from 0 up.")
    return {name: low for name, (low, _) in found.items()}


def span(given: GivenSpan, place: str) -> Span:
    """An end that is left out is infinite."""
    ends = np.atleast_1d(given.strip().split(":") if isinstance(given, str) else np.array(given))
    try:
        low, high = (
            open_end if end in (None, "") else float(end)
            for end, open_end in zip(
                np.broadcast_to(ends, 2).tolist(), (-math.inf, math.inf), strict=True
            )
        )
    except (TypeError, ValueError):
        low = high = math.nan
    if not (low <= high and (math.isfinite(low) or math.isfinite(high))):
        raise InputError(
            place + f": {given!r} is neither a number nor a range. Give 4.5, 4:6, 4: or :6."
        )
    return low, high
