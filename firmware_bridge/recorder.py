"""Writes records to the journal, and keeps them while it cannot."""

from datetime import UTC, datetime
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from chromaloop.firmware_bridge.journal import Journal, JournalError, NewEntry

_MOST_BATCHES, _OLDEST_KEPT = 1000, 500
_STARTS = ("started", "loom_started")


class Record(BaseModel):
    """Those that are journalled have a `kind`, and a scan has a `digest`.

    Old journals must open: docs/architecture.md says how a field may change.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")


class Gap(Record):
    """Stands for records that were dropped while the journal could not be written."""

    kind: Literal["gap"] = "gap"
    lost: int


class _Batch(NamedTuple):
    """What one `commit` was given, so a cause and its decision are never parted."""

    first: int  # how many records the recorder had been given before these
    entries: list[NewEntry]


def entry_of(record: Record) -> NewEntry:
    kind, digest = vars(record)["kind"], vars(record).get("digest")
    at = datetime.now(UTC).isoformat(timespec="milliseconds")
    return NewEntry(at, kind, record.model_dump_json(), digest)


class Recorder:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.fault: str | None = None
        self._newest = _Batch(0, [])
        self._waiting: list[_Batch] = []

    def add(self, record: Record) -> None:
        self._newest.entries.append(entry_of(record))

    def begin(self, *records: Record) -> None:
        """A station that cannot record its start does not start."""
        for record in records:
            self.add(record)
        if not self.commit():
            raise JournalError(self.fault)

    def commit(self) -> bool:
        """Whether everything added so far is on the disk, or accounted for by a `Gap`."""
        if (batch := self._newest).entries:
            self._waiting.append(batch)
            self._newest = _Batch(batch.first + len(batch.entries), [])
        if self._waiting:
            try:
                self.journal.append(_with_gaps(self._waiting))
            except JournalError as error:
                self.fault = (
                    f"The journal cannot be written ({error}). Free some disk space, and check "
                    "that the disk is not read-only."
                )
                if len(self._waiting) > _MOST_BATCHES:
                    self._waiting = _thinned(self._waiting)
                return False
            self._waiting.clear()
        self.fault = None
        return True


def _thinned(batches: list[_Batch]) -> list[_Batch]:
    """The oldest show how the trouble began, starts tell which job the rest belong to, and the
    newest of each kind is what a restart takes up.
    """
    newest = {entry.kind: batch.first for batch in batches for entry in batch.entries}
    return batches[:_OLDEST_KEPT] + [
        batch
        for batch in batches[_OLDEST_KEPT:]
        if any(newest[each.kind] == batch.first or each.kind in _STARTS for each in batch.entries)
    ]


def _with_gaps(batches: list[_Batch]) -> list[NewEntry]:
    entries: list[NewEntry] = []
    expected = batches[0].first
    for first, own in batches:
        if first > expected:
            entries.append(entry_of(Gap(lost=first - expected))._replace(at=own[0].at))
        entries += own
        expected = first + len(own)
    return entries
