"""Removes a journal's old runs, if the station file asks for that."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.journal import Journal, open_journal

_KEPT_JOBS = 2  # the running one, and the one before
_LOOK_EVERY_S = 3600.0
# The loop can write only between slices, so each is small and a pause follows it.
_SLICE_ENTRIES, _PAUSE_S = 16, 0.02


class Starts(NamedTuple):
    """How a machine's journal tells where a run begins."""

    kind: str
    job_name: Callable[[str], str | None]  # from the entry's body; None if the run is no job


@contextmanager
def pruning(
    data_dir: Path, keep_days: int | None, starts: Starts, warn: Callable[[str], None]
) -> Iterator[None]:
    """Now and every hour, on a thread of its own. Without `keep_days`, nothing is removed."""
    if keep_days is None:
        yield
        return
    stopping = threading.Event()

    def prune() -> None:
        with open_journal(data_dir, writable=True) as journal:
            end = first_kept(journal, starts, datetime.now(UTC) - timedelta(days=keep_days))
            while journal.remove_oldest(_SLICE_ENTRIES, before=end):
                if stopping.wait(_PAUSE_S):
                    return

    def serve() -> None:
        while not stopping.is_set():
            try:
                prune()
            except InputError as error:
                warn(f"Old runs could not be removed. {error}")
            stopping.wait(_LOOK_EVERY_S)

    thread = threading.Thread(target=serve, name="retention", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def first_kept(journal: Journal, starts: Starts, since: datetime) -> int:
    """The start of the oldest run that was still going at `since`, or is of the last two jobs.

    Every later run stays too, so a clock that was set back for a while costs nothing.
    """
    newest_kept, jobs = 0, list[str]()
    for entry in journal.entries(starts.kind, newest_first=True):
        if (name := entry.parse(starts.job_name)) is not None and [name] != jobs[-1:]:
            jobs.append(name)
        if len(jobs) > _KEPT_JOBS:
            break
        newest_kept = entry.id
    kept = 0
    for entry in journal.entries(starts.kind, before=newest_kept + 1):
        ending = journal.last(before=entry.id)
        if kept and ending and datetime.fromisoformat(ending.at) >= since:
            break
        kept = entry.id
    return kept
