"""The station's permanent record: an append-only SQLite table of compressed JSON entries."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import BaseModel

from chromaloop.firmware_bridge.station.journal.compression import Bodies
from chromaloop.firmware_bridge.station.journal.tables import (
    RUNS,
    copy_runs,
    has_table,
)

FILE_NAME = "journal.sqlite"
END = 2**63 - 1  # beyond every entry number
# An entry of any other kind is damaged, and may have been of any of these.
KINDS = frozenset({
    "started", "briefed", "lesson", "seen", "scanned", "command", "fault", "due", "decision", "gap",
    "loom_started", "loom_seen", "loom_command", "loom_fault", "loom_decision", "loom_plan",
    "loom_stocked", "loom_pick", "loom_latch",
})  # fmt: skip
_ROW_BYTES = 200  # its other columns, its indexes and its share of part-filled pages
_MOST_NAMED = 10

_T = TypeVar("_T")
_Record = TypeVar("_Record", bound=BaseModel)


class JournalError(Exception):
    """The journal could not be written, or is damaged."""


class NewEntry(NamedTuple):
    at: str
    kind: str
    body: str
    digest: str | None = None


class Entry(NamedTuple):
    id: int
    at: str
    kind: str
    body: str

    @property
    def time(self) -> datetime | None:
        """When the entry was written, or None if its time is damaged."""
        return _time_of(self.at)


def _time_of(at: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(at)
    except (ValueError, TypeError):
        return None
    return time if time.tzinfo else None


class Span(NamedTuple):
    """A run's first entry number, and the next run's."""

    first: int
    end: int


class Stored(NamedTuple, Generic[_T]):
    id: int
    at: str
    record: _T


@cache
def kind_of(record: type[BaseModel]) -> str:
    return str(record.model_fields["kind"].default)


class Journal:
    """Reads records with `records`, `newest` and `read`, which pass over a damaged entry.

    Whoever reads must then show `damage` to the user.
    """

    def __init__(self, connection: sqlite3.Connection, data_dir: Path) -> None:
        self._connection, self.data_dir = connection, data_dir
        self._writing, self._bodies = threading.Lock(), Bodies(connection)
        self.damaged: set[int] = set()  # the numbers of the entries passed over so far

    def append(self, entries: Sequence[NewEntry]) -> None:
        """Appends all the entries or none. They are on the disk when this returns."""
        insert = "INSERT INTO entries (at, kind, body, digest) VALUES (?, ?, ?, ?)"
        with self._writing:
            try:
                with self._connection as connection:
                    for at, kind, body, digest in entries:
                        stored = self._bodies.stored(kind, body)
                        connection.execute(insert, (at, kind, stored, digest))
            except sqlite3.Error as error:
                self._bodies.reset()
                raise JournalError(str(error)) from error

    def holds(self, digest: str) -> bool:
        """Whether the journal holds the scan with this digest, or held it before pruning."""
        query = (
            "SELECT 1 FROM entries WHERE digest = :digest "
            "UNION ALL SELECT 1 FROM removed_scans WHERE digest = :digest"
        )
        return self._connection.execute(query, {"digest": digest}).fetchone() is not None

    def entries(
        self, *kinds: str, after: int = 0, before: int = END, newest_first: bool = False
    ) -> Iterator[Entry]:
        """The entries of these kinds, or of every kind, between two entry numbers."""
        return self._select([f"'{kind}'" for kind in kinds], after, before, newest_first)

    def spans(self, started: type[BaseModel], job: str | None = None) -> list[Span]:
        """Where all runs lie, or those of one job, oldest first. No run is read."""
        kind, execute = kind_of(started), self._connection.execute
        if job is None:
            firsts = {row[0] for row in execute("SELECT id FROM entries WHERE kind = ?", (kind,))}
            firsts.update(entry.id for entry in self._of_unknown_kind(kind))
            return list(map(Span._make, pairwise([*sorted(firsts), END])))
        query = f"SELECT id FROM {self._runs} WHERE kind = ? AND job = ? ORDER BY id"
        return [
            Span(first, next((each.id for each in self.candidates(started, after=first)), END))
            for (first,) in execute(query, (kind, job.encode(errors="replace").decode()))
        ]

    def times(self, span: Span) -> list[datetime]:
        """When a run's first and last entries were written, as far as that can be read."""
        rows = self._connection.execute(
            "SELECT at FROM entries WHERE id IN (?, (SELECT max(id) FROM entries WHERE id < ?))",
            span,
        )
        return [time for (at,) in rows if (time := _time_of(at))]

    def job_names(self, started: type[BaseModel]) -> list[str]:
        query = f"SELECT DISTINCT job FROM {self._runs} WHERE kind = ?"
        rows = self._connection.execute(query, (kind_of(started),))
        return [name for (name,) in rows if isinstance(name, str)]

    @property
    def _runs(self) -> str:
        return "runs" if has_table(self._connection, "runs") else f"({RUNS})"

    def _of_unknown_kind(self, kind: str) -> Iterator[Entry]:
        others = tuple(f'{{"kind":"{each}"' for each in KINDS - {kind})
        found = self._select(self._unknown_kinds, 0, END, False) if self._unknown_kinds else ()
        return (entry for entry in found if not entry.body.startswith(others))

    def keep_signed(self, job: str, body: str) -> None:
        """Keeps a job's signed colours apart from the entries, where no removal reaches them."""
        table = "signed_jobs (name TEXT PRIMARY KEY, body TEXT NOT NULL)"
        try:
            with self._writing, self._connection as connection:
                connection.execute(f"CREATE TABLE IF NOT EXISTS {table}")
                connection.execute("INSERT OR REPLACE INTO signed_jobs VALUES (?, ?)", (job, body))
        except sqlite3.Error as error:
            raise JournalError(str(error)) from error

    def kept_signed(self, job: str) -> str | None:
        rows = self._kept("body", "signed_jobs", job)
        return rows[0][0] if rows else None

    def keep_tally(self, first: int, job: str, body: str) -> None:
        """Keeps the tally of the run that starts at that entry, where no removal reaches it."""
        texts = ", ".join(f"CAST(x'{text.encode().hex()}' AS TEXT)" for text in (job, body))
        self._run_unsynced(f"""
            CREATE TABLE IF NOT EXISTS tallies (
                first INTEGER PRIMARY KEY, name TEXT NOT NULL, body TEXT NOT NULL
            );
            CREATE INDEX IF NOT EXISTS tallies_by_job ON tallies (name);
            INSERT OR REPLACE INTO tallies VALUES ({first:d}, {texts});
        """)

    def tallied(self) -> set[int]:
        """The first entry numbers of the runs whose tallies are kept."""
        return {first for (first,) in self._kept("first", "tallies")}

    def kept_tallies(self, job: str | None = None) -> list[tuple[int, str]]:
        return self._kept("first, body", "tallies", job)

    def _kept(self, columns: str, table: str, job: str | None = None) -> list[Any]:
        """The rows of a table that is made only when it is first written."""
        execute, query = self._connection.execute, f"SELECT {columns} FROM {table}"
        if not has_table(self._connection, table):
            return []
        return list(execute(query) if job is None else execute(f"{query} WHERE name = ?", (job,)))

    def candidates(
        self,
        *records: type[BaseModel],
        after: int = 0,
        before: int = END,
        newest_first: bool = False,
    ) -> Iterator[Entry]:
        """The entries that may hold these records: those of their kinds, and those of an unknown
        kind whose body does not tell of another.
        """
        kinds = [kind_of(record) for record in records]
        others = tuple(f'{{"kind":"{kind}"' for kind in KINDS.difference(kinds))
        kinds_sql = [f"'{kind}'" for kind in kinds] + self._unknown_kinds
        return (
            entry
            for entry in self._select(kinds_sql, after, before, newest_first)
            if entry.kind in kinds or not entry.body.startswith(others)
        )

    def read(self, entry: Entry, *records: type[_Record]) -> _Record | None:
        """The record in an entry, which is damaged unless it holds one of these."""
        for record in records:
            if kind_of(record) == entry.kind and entry.time:
                with suppress(Exception):  # given garbage, a validator may raise anything
                    return record.model_validate_json(entry.body)
        self.damaged.add(entry.id)
        return None

    def records(
        self, *records: type[_Record], after: int = 0, before: int = END, newest_first: bool = False
    ) -> Iterator[Stored[_Record]]:
        """The sound records of these classes, between two entry numbers."""
        for entry in self.candidates(
            *records, after=after, before=before, newest_first=newest_first
        ):
            if (record := self.read(entry, *records)) is not None:
                yield Stored(entry.id, entry.at, record)

    def newest(
        self, *records: type[_Record], after: int = 0, before: int = END
    ) -> Stored[_Record] | None:
        return next(self.records(*records, after=after, before=before, newest_first=True), None)

    def numbered(self, record: type[_Record], number: int) -> Stored[_Record] | None:
        return self.newest(record, after=number - 1, before=number + 1)

    def damage(self, after: int = 0) -> str | None:
        """A sentence that names the entries passed over so far, if any came after that one."""
        if not (numbers := sorted(number for number in self.damaged if number > after)):
            return None
        if len(numbers) == 1:
            return f"Entry {numbers[0]} of the journal is damaged, and was passed over."
        named = ", ".join(map(str, numbers[:_MOST_NAMED]))
        more = f" and {len(numbers) - _MOST_NAMED} more" * (len(numbers) > _MOST_NAMED)
        return f"Entries {named}{more} of the journal are damaged, and were passed over."

    @cached_property
    def _unknown_kinds(self) -> list[str]:
        """The unknown kinds, as SQL since they need not be text. Each costs one index look-up."""
        rows = self._connection.execute(
            """
            WITH RECURSIVE kinds(kind) AS (
                SELECT min(kind) FROM entries UNION ALL
                SELECT (SELECT min(kind) FROM entries WHERE kind > kinds.kind)
                FROM kinds WHERE kind IS NOT NULL
            )
            SELECT kind, hex(kind) FROM kinds WHERE kind IS NOT NULL
            """
        )
        return [
            f"CAST(x'{digits}' AS {'BLOB' if isinstance(kind, bytes) else 'TEXT'})"
            for kind, digits in rows
            if kind not in KINDS
        ]

    def _select(
        self, kinds_sql: list[str], after: int, before: int, newest_first: bool
    ) -> Iterator[Entry]:
        of_kind = f"AND kind IN ({', '.join(kinds_sql)})" if kinds_sql else ""
        rows = self._connection.execute(
            f"SELECT id, at, kind, body FROM entries WHERE id > ? AND id < ? {of_kind} "
            f"ORDER BY id {'DESC' if newest_first else 'ASC'}",
            (after, before),
        )
        return (Entry(number, at, kind, self._bodies.read(body)) for number, at, kind, body in rows)

    def last(self, *kinds: str, after: int = 0, before: int = END) -> Entry | None:
        return next(self.entries(*kinds, after=after, before=before, newest_first=True), None)

    def sizes(self, first: int, count: int) -> list[int]:
        """About how many bytes of the disk each of some entries takes."""
        query = "SELECT length(CAST(body AS BLOB)) FROM entries WHERE id >= ? ORDER BY id LIMIT ?"
        return [size + _ROW_BYTES for (size,) in self._connection.execute(query, (first, count))]

    def freeze(self) -> None:
        """Hides from this reader whatever a station adds or removes after the next read."""
        self._connection.execute("BEGIN")

    def remove_oldest(self, most: int, *, before: int) -> bool:
        """Whether there were any. Their space goes back to the disk."""
        oldest = f"SELECT id FROM entries WHERE id < {before:d} ORDER BY id LIMIT {most:d}"
        return self._run_unsynced(f"""
            DELETE FROM entries WHERE id IN ({oldest});
            DELETE FROM dictionaries WHERE first < (
                SELECT max(first) FROM dictionaries WHERE first <= (SELECT min(id) FROM entries)
            );
            PRAGMA incremental_vacuum;
        """)

    def _run_unsynced(self, statements: str) -> bool:
        """Whether any row changed. What a power cut undoes of this is only done again."""
        # As a script, it never waits for another Python thread while the loop waits for it.
        script = f"PRAGMA synchronous = NORMAL; {statements} PRAGMA synchronous = FULL;"
        with self._writing:
            changes = self._connection.total_changes
            try:
                self._connection.executescript(script)
            except sqlite3.Error as error:
                self._connection.execute("PRAGMA synchronous = FULL")
                raise JournalError(str(error)) from error
            return self._connection.total_changes > changes

    @property
    def partial(self) -> str | None:
        """Which runs it holds, if it is of a partial backup."""
        rows = self._kept("holds", "partial")
        return str(rows[0][0]) if rows else None

    def copy_to(self, path: Path, spans: Sequence[Span] = (), holds: str = "") -> None:
        """Copies a snapshot of the journal, or else of some runs, into one file.

        `holds` says which runs those are. A fault of that file is an OSError.
        """
        try:
            if spans:
                copy_runs(self._connection, path, spans, holds)
            else:
                self._connection.execute("VACUUM INTO ?", (str(path),))
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname not in ("SQLITE_FULL", "SQLITE_IOERR_WRITE"):
                raise
            raise OSError(None, str(error)) from error

    def checked_count(self) -> int:
        """Counts the entries, after checking every page and index."""
        (verdict,) = self._connection.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict != "ok":
            raise JournalError(verdict)
        return int(self._connection.execute("SELECT count(*) FROM entries").fetchone()[0])
