"""Notices new and changed files, at a cost that barely grows with the folder.

It polls, because change notifications do not cross network shares. On Linux, a notification only
brings the next poll forward.
"""

import os
import stat
import sys
import time
import weakref
from collections import deque
from contextlib import suppress
from math import ceil
from pathlib import Path
from typing import NamedTuple

if sys.platform == "linux":
    from inotify_simple import INotify, flags

_RECENT_FILES = 16  # checked at every poll: these are the ones that get finished or overwritten
_SWEEP_S = 0.0003  # spent on the others at each poll, in turn
_LISTING_SHARE = 0.02  # of the time, for listings that the folder's date gave no reason for
_IGNORED_STARTS = (".", "~")
_IGNORED_ENDS = (
    *("~", ".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", ".swp", ".lock"),
    *(".db", ".ini", ".lnk", ".log", ".pdf", ".png", ".jpg", ".jpeg"),
)


def is_ignored(name: str) -> bool:
    """Whether a file of this name is hidden, temporary or plainly no measurement."""
    return name.startswith(_IGNORED_STARTS) or name.lower().endswith(_IGNORED_ENDS)


class FileDates(NamedTuple):
    modified_ns: int  # a copy may keep its original's
    changed_s: float


class FolderWatch:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names: set[str] = set()
        self._versions: dict[str, tuple[int, ...]] = {}
        self._recent: deque[str] = deque(maxlen=_RECENT_FILES)
        self._unswept: list[str] = []
        self._folder_dates: tuple[int, int] = (0, 0)  # at the last two polls
        self._list_at = 0.0
        self._notices: INotify | None = None
        self._notified: set[str] = set()

    def changes(self, *, thorough: bool = False) -> dict[str, FileDates]:
        """The files that differ from the last call, oldest first.

        Raises `OSError` if the folder cannot be read.
        """
        notified, self._notified = self._notified, set()
        new = self._new_names(thorough or not notified <= self._names) | (notified & self._names)
        changed: dict[str, FileDates] = {}
        for name in self._names if thorough else new.union(self._recent):
            self._check(name, changed)
        self._unswept = self._unswept or list(self._names)
        until = time.perf_counter() + _SWEEP_S
        while self._unswept:
            self._check(self._unswept.pop(), changed)
            if time.perf_counter() > until:
                break
        oldest_first = sorted(changed, key=changed.__getitem__)
        self._recent.extend(name for name in oldest_first if name not in self._recent)
        return {name: changed[name] for name in oldest_first}

    def wait(self, until: float) -> None:
        """Sleeps until that monotonic time, or until this computer saves a file in the folder."""
        left_s = max(until - time.monotonic(), 0)
        if sys.platform == "linux":
            with suppress(OSError):  # the folder has gone, or the system has no watch to spare
                if not self._notices:
                    self._notices = INotify()
                    # Closing takes milliseconds, which must not fall into a change of job.
                    weakref.finalize(self, self._notices.close)
                # Each time, since another folder may have taken its place.
                self._notices.add_watch(self._folder, flags.CLOSE_WRITE | flags.MOVED_TO)
                saved = self._notices.read(ceil(1000 * left_s))
                self._notified = {each.name for each in saved if not is_ignored(each.name)}
                return
        time.sleep(left_s)

    def _new_names(self, thorough: bool) -> set[str]:
        # A change is followed by a second listing, as two files may share one tick of the date.
        date, started = self._folder.stat().st_mtime_ns, time.monotonic()
        quiet = self._folder_dates == (date, date)
        self._folder_dates = (self._folder_dates[1], date)
        if quiet and started < self._list_at and not thorough:
            return set()
        names = set(os.listdir(self._folder))  # noqa: PTH208 (Path objects cost ten times as much)
        new = names - self._names
        if len(names) != len(self._names) + len(new):
            for gone in self._names - names:
                self._versions.pop(gone, None)
        self._names = names
        self._list_at = started + (time.monotonic() - started) / _LISTING_SHARE
        return new

    def _check(self, name: str, changed: dict[str, FileDates]) -> None:
        if is_ignored(name):
            return
        try:
            status = os.stat(f"{self._folder}{os.sep}{name}")  # noqa: PTH116
        except OSError:
            return  # gone, or out of reach until a later poll
        version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if stat.S_ISREG(status.st_mode) and self._versions.get(name) != version:
            self._versions[name] = version
            changed[name] = FileDates(status.st_mtime_ns, status.st_ctime)
