"""Watches a journal's growth, tallies its runs, and removes old ones if the station file says."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any, Generic, NamedTuple

from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.station.journal.disk_space import Growth, measure_growth
from chromaloop.firmware_bridge.station.journal.entries import Journal, JournalError, kind_of
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.recorder import Recorder
from chromaloop.firmware_bridge.station.journal.runs import Start
from chromaloop.firmware_bridge.station.journal.tallies import Tallies

_KEPT_JOBS = 2  # the running one, and the one before
_LOOK_EVERY_S, _TALLY_EVERY_S = 3600.0, 10.0
# The loop can write only between slices, so each is small and a pause follows it.
_SLICE_ENTRIES, _PAUSE_S = 16, 0.02
_TALLY_PAUSE_S = 0.005  # after each slice that is read, to leave the loop the processor


class _StoppedError(Exception):
    """The station stops while a run is being tallied."""


class Starts(NamedTuple, Generic[Start]):
    """How a machine's journal tells where a run begins."""

    record: type[Start]
    job_name: Callable[[Start], str | None]  # None if the run is no job


@contextmanager
def pruning(
    recorder: Recorder,
    keep_days: int | None,
    starts: Starts[Start],
    tallies: Tallies[Start, Any],
    warn: Callable[[str], None],
    before_removal: Callable[[Journal, int], None] | None = None,
) -> Iterator[None]:
    """Measures growth and removes old entries, now and hourly, on its own thread.

    In between, it tallies each run that ends. Without `keep_days`, all entries are kept.
    `before_removal` gets a reader and the number of the first entry that will stay.
    """
    writer, stopping = recorder.journal, threading.Event()
    entries_read, tallied_before = count(1), 0

    def pause() -> None:
        if next(entries_read) % _SLICE_ENTRIES == 0 and stopping.wait(_TALLY_PAUSE_S):
            raise _StoppedError

    def tally() -> None:
        nonlocal tallied_before
        with open_journal(writer.data_dir) as reader:
            newest = reader.last(kind_of(starts.record))
            if newest and newest.id != tallied_before:
                tallies.keep(writer, reader, pause)
                tallied_before = newest.id

    def prune() -> None:
        with open_journal(writer.data_dir) as reader:
            end, recorder.growth = outlook(reader, starts, keep_days)
            if end and before_removal:
                before_removal(reader, end)
        if damage := reader.damage():
            warn(damage)
        if end:
            tally()
        while end and writer.remove_oldest(_SLICE_ENTRIES, before=end):
            if stopping.wait(_PAUSE_S):
                return

    def look() -> None:
        try:
            prune()
        except (InputError, JournalError, OSError) as error:
            undone = "Old runs could not be removed" if keep_days else "The disk is not watched"
            warn(f"{undone}. {error}")
        next_look_s = time.monotonic() + _LOOK_EVERY_S
        while time.monotonic() < next_look_s and not stopping.wait(_TALLY_EVERY_S):
            with suppress(InputError):  # the entries still tell, and it is tried again
                tally()

    def serve() -> None:
        with suppress(_StoppedError):
            while not stopping.is_set():
                look()

    thread = threading.Thread(target=serve, name="retention", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def outlook(journal: Journal, starts: Starts[Start], keep_days: int | None) -> tuple[int, Growth]:
    """The number of the first entry to keep, or 0 to keep all, and how the journal grows."""
    end = first_kept(journal, starts, datetime.now(UTC) - timedelta(keep_days)) if keep_days else 0
    return end, measure_growth(journal, keep_days, end)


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
