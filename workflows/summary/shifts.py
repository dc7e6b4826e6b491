"""Places moments in shifts and working days, by this computer's time zone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

import numpy as np
from numpy.typing import NDArray

from chromaloop.config.errors import InputError
from chromaloop.config.messages import Option, phrase

Ints = NDArray[np.int64]
_DAY_S = 86_400
_TIME = re.compile(r"([01]?\d|2[0-4])(?:[:.]?([0-5]\d))?")


@dataclass(frozen=True)
class Shifts:
    """A working day begins with its earliest shift, so that a night shift is never split."""

    starts: Sequence[time] = (time(6), time(14), time(22))  # rising

    @classmethod
    def typed(cls, text: str | None) -> "Shifts":
        if text is None:
            return cls()
        found = [_TIME.fullmatch(word) for word in re.split(r"[,;\s]+", text.strip())]
        if not all(found):
            raise InputError(
                phrase("{} is no list of times. ", Option("shifts", text[:40]))
                + "Give each shift's start by the 24-hour clock, as in 6:00,14:00,22:00."
            )
        return cls(sorted({time(int(at[1]) % 24, int(at[2] or 0)) for at in found if at}))

    @property
    def names(self) -> list[str]:
        ends = [*self.starts[1:], self.starts[0]]
        return [f"{start:%H:%M}-{end:%H:%M}" for start, end in zip(self.starts, ends, strict=True)]

    def place(self, times_s: Ints) -> tuple[Ints, Ints]:
        """The ordinal of each moment's working day, and the number of its shift."""
        near = (np.unique(times_s // _DAY_S)[:, None] + np.arange(-2, 2)).ravel()
        days = [date(1970, 1, 1) + timedelta(day) for day in np.unique(near).tolist()]
        starts_s = [datetime.combine(day, at).timestamp() for day in days for at in self.starts]
        # A start in the hour that the clocks skip may come out later than the next.
        rising_s = np.minimum.accumulate(starts_s[::-1])[::-1]
        day, shift = np.divmod(np.searchsorted(rising_s, times_s, "right") - 1, len(self.starts))
        return np.array([each.toordinal() for each in days], np.int64)[day], shift


def local(time_s: float) -> datetime:
    return datetime.fromtimestamp(int(time_s), UTC).astimezone()
