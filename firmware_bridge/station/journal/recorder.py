"""Writes records to the journal, and keeps them while it cannot."""

from datetime import UTC, datetime
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import PydanticSerializationError

from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.station.journal.disk_space import DiskSpace, Growth
from chromaloop.firmware_bridge.station.journal.entries import Journal, JournalError, NewEntry
from chromaloop.firmware_bridge.station.journal.tables import START_KINDS

_MOST_BATCHES, _OLDEST_KEPT = 1000, 500


class Record(BaseModel):
    """The base of all records. Those that are journalled have a `kind`, and a scan a `digest`.

    Old journals must open: docs/explanation/architecture.md says how a field may change.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")


class Gap(Record):
    """Stands for records that could not be written to the journal."""

    kind: Literal["gap"] = "gap"
    lost: int


class _Batch(NamedTuple):
    """What one `commit` was given, so a cause and its decision are never parted."""

    first: int  # how many records the recorder had been given before these
    entries: list[NewEntry]


def entry_of(record: Record) -> NewEntry:
    """The one way into the journal. A record that would not read back is an `InputError`."""
    kind, digest = vars(record)["kind"], vars(record).get("digest")
    at = datetime.now(UTC).isoformat(timespec="milliseconds")
    try:
        body = record.model_dump_json()
        record.model_validate_json(body)
    except ValidationError as error:
        raise InputError(first_mistake(error)) from None
    except PydanticSerializationError:
        raise InputError("A name holds bytes that are no text. Type it again.") from None
    return NewEntry(at, kind, body, digest)


def unrecordable(command: Record) -> str | None:
    """Why it must be refused before anything acts on it, however it was made."""
    try:
        entry_of(command)
    except InputError as error:
        return str(error)
    return None


def first_mistake(error: ValidationError) -> str:
    first = error.errors()[0]
    return ": ".join([*map(str, first["loc"]), first["msg"]]) + ". Correct it."


class Recorder:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.growth = Growth()
        self._disk_fault: str | None = None
        self._left_out: dict[type[Record], str] = {}  # until a sound one of its class comes
        self._is_whole = True  # nothing has been left out since the last commit
        self._newest = _Batch(0, [])
        self._waiting: list[_Batch] = []

    @property
    def fault(self) -> str | None:
        return self._disk_fault or next(iter(self._left_out.values()), None)

    @property
    def disk(self) -> DiskSpace:
        return DiskSpace.now(self.journal.data_dir, self.growth)

    def add(self, record: Record) -> None:
        """One that would not read back leaves a `Gap` and a `fault`, and fails the next commit."""
        try:
            entry = entry_of(record)
            self._left_out.pop(type(record), None)
        except InputError as error:
            entry, self._is_whole = entry_of(Gap(lost=1)), False
            self._left_out[type(record)] = (
                f"A {vars(record)['kind']} record was left out of the journal, as it could not "
                f"be read again. {error}"
            )
        self._newest.entries.append(entry)

    def begin(self, *records: Record) -> None:
        """A station that cannot record its start does not start."""
        for record in records:
            self.add(record)
        if not self.commit():
            raise JournalError(self.fault)

    def commit(self) -> bool:
        """Whether the newest records are on the disk, and all before them or their `Gap`."""
        is_whole, self._is_whole = self._is_whole, True
        if (batch := self._newest).entries:
            self._waiting.append(batch)
            self._newest = _Batch(batch.first + len(batch.entries), [])
        if self._waiting:
            try:
                self.journal.append(_with_gaps(self._waiting))
            except JournalError as error:
                self._disk_fault = (
                    f"The journal cannot be written ({error}). Free some disk space, and check "
                    "that the disk is not read-only."
                )
                if len(self._waiting) > _MOST_BATCHES:
                    self._waiting = _thinned(self._waiting)
                return False
            self._waiting.clear()
        self._disk_fault = None
        return is_whole


def _thinned(batches: list[_Batch]) -> list[_Batch]:
    """The oldest show how the trouble began, starts tell which job the rest belong to, and the
    newest of each kind is what a restart takes up.
    """
    newest = {entry.kind: batch.first for batch in batches for entry in batch.entries}
    return batches[:_OLDEST_KEPT] + [
        batch
        for batch in batches[_OLDEST_KEPT:]
        if any(
            newest[each.kind] == batch.first or each.kind in START_KINDS for each in batch.entries
        )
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
