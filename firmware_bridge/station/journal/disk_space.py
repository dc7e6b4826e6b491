"""Works out from the journal's growth how long the disk will last."""

import math
import shutil
from bisect import bisect_left
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME, Journal

_NOTICE_DAYS, _ALARM_DAYS = 60, 7
_RESERVE_BYTES = 50e6  # for the journal's log, models and the removal of runs
_DAY = timedelta(days=1)
_MEASURED = 14 * _DAY  # so that weekends count
_SAMPLES, _SAMPLE_ENTRIES = 20, 40
_LONGEST_RUN_DAYS = 7  # a longer one is taken to go on for ever, and cannot be removed


class Growth(NamedTuple):
    bytes_per_day: float = 0
    most_bytes: float = math.inf  # that it will add before removal makes up for it


class DiskSpace(NamedTuple):
    free_bytes: int | None = None
    growth: Growth = Growth()

    @classmethod
    def now(cls, data_dir: Path, growth: Growth) -> "DiskSpace":
        with suppress(OSError):
            return cls(shutil.disk_usage(data_dir).free, growth)
        return cls()

    @property
    def days_left(self) -> int | None:
        """None if the journal does not grow, or will stop growing before the disk is full."""
        if self.free_bytes is None:
            return None
        if (room_bytes := self.free_bytes - _RESERVE_BYTES) <= 0:
            return 0
        if not self.growth.bytes_per_day or self.growth.most_bytes < room_bytes:
            return None
        return int(room_bytes / self.growth.bytes_per_day)

    @property
    def is_urgent(self) -> bool:
        return self.days_left is not None and self.days_left <= _ALARM_DAYS

    @property
    def warning(self) -> str | None:
        if (days := self.days_left) is None or days > _NOTICE_DAYS:
            return None
        when = {0: "within a day", 1: "in about a day"}.get(days, f"in about {days} days")
        return (
            f"The disk will be full {when}, and the station then stops moving the machine. "
            "Make room on it, or set a short keep_days under [journal] in the station file."
        )


def measure_growth(journal: Journal, keep_days: int | None, first_kept: int = 0) -> Growth:
    """Measures the journal's last two weeks. Removal leaves the entries from `first_kept` on."""
    oldest, newest = next(journal.entries(after=first_kept - 1), None), journal.last()
    if not (oldest and newest and (ended := newest.time)):
        return Growth()

    def time_of(number: int) -> datetime:
        entry = next(journal.entries(after=number - 1), newest)
        return entry.time or ended

    numbers = range(oldest.id, newest.id + 1)
    recent = numbers[bisect_left(numbers, ended - _MEASURED, key=time_of) :]
    step = max(len(recent) // _SAMPLES, _SAMPLE_ENTRIES)
    sizes = [size for first in recent[::step] for size in journal.sizes(first, _SAMPLE_ENTRIES)]
    days = max((ended - time_of(recent[0])) / _DAY, 1)
    per_day = sum(sizes) / max(len(sizes), 1) * len(recent) / days
    age_days = (ended - time_of(oldest.id)) / _DAY
    if keep_days is None or age_days > keep_days + _LONGEST_RUN_DAYS:
        return Growth(per_day)
    held_bytes = (journal.data_dir / FILE_NAME).stat().st_size
    return Growth(per_day, max(per_day * keep_days - held_bytes, per_day * (keep_days - age_days)))
