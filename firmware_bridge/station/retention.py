"""Removes a journal's old runs, if the station file asks for that."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Generic, NamedTuple

from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.station.journal import Journal, JournalError, open_journal
from chromaloop.firmware_bridge.station.runs import Start

_KEPT_JOBS = 2  # the running one, and the one before
_LOOK_EVERY_S = 3600.0
# The loop can write only between slices, so each is small and a pause follows it.
_SLICE_ENTRIES, _PAUSE_S = 16, 0.02


class Starts(NamedTuple, Generic[Start]):
    """How a machine's journal tells where a run begins."""

    record: type[Start]
    job_name: Callable[[Start], str | None]  # None if the run is no job


@contextmanager
def pruning(
    writer: Journal,
    keep_days: int | None,
    starts: Starts[Start],
    warn: Callable[[str], None],
    before_removal: Callable[[Journal, int], None] | None = None,
) -> Iterator[None]:
    """Removes old entries now and hourly, on its own thread. Without `keep_days`, all are kept.

    `before_removal` gets a reader and the number of the first entry that will stay.
    """
    if keep_days is None:
        yield
        return
    stopping = threading.Event()

    def prune() -> None:
        with open_journal(writer.data_dir) as reader:
            end = first_kept(reader, starts, datetime.now(UTC) - timedelta(days=keep_days))
            if before_removal:
                before_removal(reader, end)
        if damage := reader.damage():
            warn(damage)
        while writer.remove_oldest(_SLICE_ENTRIES, before=end):
            if stopping.wait(_PAUSE_S):
                return

    def serve() -> None:
        while not stopping.is_set():
            try:
                prune()
            except (InputError, JournalError) as error:
                warn(f"Old runs could not be removed. {error}")
            stopping.wait(_LOOK_EVERY_S)

    thread = threading.Thread(target=serve, name="retention", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def first_kept(journal: Journal, starts: Starts[Start], since: datetime) -> int:
    """The start of the oldest run that was still going at `since`, or is of the last two jobs.

    Every later run stays too, so a clock that was set back for a while costs nothing. A run whose
    start is damaged stays and goes with the one before.
    """
    newest_kept, jobs = 0, list[str]()
    for entry in journal.records(starts.record, newest_first=True):
        if (name := starts.job_name(entry.record)) is not None and [name] != jobs[-1:]:
            jobs.append(name)
        if len(jobs) > _KEPT_JOBS:
            break
        newest_kept = entry.id
    kept = 0
    for entry in journal.records(starts.record, before=newest_kept + 1):
        ending = journal.last(before=entry.id)
        if kept and ending and (ending.time or datetime.fromisoformat(entry.at)) >= since:
            break
        kept = entry.id
    return kept
