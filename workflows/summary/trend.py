"""Whether make-ready is getting shorter, by comparing each press's later jobs with its earlier.

The change is the median ratio over all such pairs of jobs (Hodges and Lehmann), and its interval
is that of the rank-sum test. No pair spans two presses, so a new press makes no trend.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from chromaloop.colorimetry.readings import Floats

LEAST_JOBS = 10
_Z_95, _Z_90 = 1.96, 1.645
_NEVER = 1e15  # stands for the sheets of a job that never came into colour
_LARGEST_RATIO = 1e6  # only such a job gives more

Verdict = Literal["falling", "rising", "unclear", "too few"]


class Trend(NamedTuple):
    verdict: Verdict
    jobs: int  # that were compared
    never_in_colour: tuple[int, int] = (0, 0)  # of the earlier and the later jobs
    # With its 95 % interval. None where jobs that never came into colour leave it unknown.
    change_pct: float | None = None
    low_pct: float | None = None
    high_pct: float | None = None

    @property
    def fails_more(self) -> bool:
        """Whether clearly more of the later jobs never came into colour."""
        earlier, later = self.never_in_colour
        return later - earlier > _Z_90 * math.sqrt(earlier + later)


def trend(presses: Iterable[Sequence[float]]) -> Trend:
    """Takes each press's make-readies in turn. Infinity is a job that never came into colour."""
    halves = [
        np.split(np.log(np.clip(jobs, 1, _NEVER)), [len(jobs) // 2])
        for jobs in presses
        if len(jobs) > 1
    ]
    sizes = np.array([[len(half) for half in both] for both in halves]).reshape(-1, 2)
    earlier, later = (
        sum(int((both[at] >= np.log(_NEVER) - 1).sum()) for both in halves) for at in (0, 1)
    )
    found = Trend("too few", int(sizes.sum()), (earlier, later))
    if found.jobs < LEAST_JOBS:
        return found
    pairs = int(sizes.prod(axis=1).sum())
    spread = math.sqrt((sizes.prod(axis=1) * (sizes.sum(axis=1) + 1)).sum() / 12)
    if (outside := math.floor(pairs / 2 - _Z_95 * spread + 0.5)) < 1:
        return found
    ordered = [(np.sort(before), after) for before, after in halves]
    ranks = outside, (pairs + 1) // 2, pairs // 2 + 1, pairs + 1 - outside
    low, *middle, high = (_difference(ordered, rank) for rank in ranks)
    verdict: Verdict = "falling" if high < 0 and not found.fails_more else "unclear"
    return found._replace(
        verdict="rising" if low > 0 else verdict,
        change_pct=_pct(sum(middle) / 2) if None not in map(_pct, middle) else None,
        low_pct=_pct(low),
        high_pct=_pct(high),
    )


def _difference(halves: Sequence[tuple[Floats, Floats]], rank: int) -> float:
    """The difference of that rank from 1, by bisection, as there may be millions of pairs."""
    low, high = -40.0, 40.0
    while high - low > 1e-9:
        guess = (low + high) / 2
        below = sum(
            int((len(before) - np.searchsorted(before, after - guess)).sum())
            for before, after in halves
        )
        low, high = (low, guess) if below >= rank else (guess, high)
    return round(high, 7)


def _pct(log_ratio: float) -> float | None:
    is_known = abs(log_ratio) < math.log(_LARGEST_RATIO)
    return round(100 * math.expm1(log_ratio), 1) if is_known else None
