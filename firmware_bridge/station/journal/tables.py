"""The journal's tables. See docs/reference/storage.md."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

_IDLE_LOG_BYTES = 8 * 2**20
_PAGE_BYTES = 1024  # entries would leave a tenth of larger pages empty
# By the kind of entry that starts a run.
_JOB_NAME_PATHS = {"started": "$.setup.job_name", "loom_started": "$.job.name"}
START_KINDS = tuple(_JOB_NAME_PATHS)
_JOB_NAMES = "".join(
    f"WHEN '{kind}' THEN json_extract(body, '{path}') " for kind, path in _JOB_NAME_PATHS.items()
)
# What the table `runs` holds. Readers of format 1 ask this in its place.
RUNS = (
    f"SELECT id, kind, CASE WHEN json_valid(body) THEN CASE kind {_JOB_NAMES}END END AS job "
    f"FROM entries WHERE kind IN {START_KINDS}"
)
# Script n takes a journal from format version n to n + 1. Released scripts never change.
MIGRATIONS = (
    """
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY,
        at TEXT NOT NULL,
        kind TEXT NOT NULL,
        digest TEXT,
        body TEXT NOT NULL
    );
    CREATE INDEX entries_by_kind ON entries (kind, id);
    CREATE INDEX entries_by_digest ON entries (digest) WHERE digest IS NOT NULL;
    -- A removed scan's file may still lie in its folder, and must not be journalled again.
    CREATE TABLE removed_scans (digest TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TRIGGER remember_scan AFTER DELETE ON entries WHEN old.digest IS NOT NULL
    BEGIN INSERT OR IGNORE INTO removed_scans VALUES (old.digest); END;
    """,
    # A table, because making an index on `entries` would read the whole of an old journal.
    f"""
    CREATE TABLE runs (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, job TEXT);
    CREATE INDEX runs_by_job ON runs (kind, job);
    INSERT INTO runs {RUNS};
    CREATE TRIGGER list_run AFTER INSERT ON entries WHEN new.kind IN {START_KINDS}
    BEGIN INSERT OR REPLACE INTO runs {RUNS} AND id = new.id; END;
    CREATE TRIGGER unlist_run AFTER DELETE ON entries
    BEGIN DELETE FROM runs WHERE id = old.id; END;
    CREATE TABLE dictionaries (
        first INTEGER NOT NULL,
        copy INTEGER NOT NULL,
        body BLOB NOT NULL,
        PRIMARY KEY (first, copy)
    );
    """,
)
FORMAT_VERSION = len(MIGRATIONS)


def prepare(connection: sqlite3.Connection, version: int) -> None:
    """Sets up a writer's connection, and brings the tables up to today's format."""
    if version == 0:  # later, it would take a rewrite of the whole file
        connection.execute(f"PRAGMA page_size = {_PAGE_BYTES}")
        connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
    connection.execute("PRAGMA journal_mode = WAL")
    (page_bytes,) = connection.execute("PRAGMA page_size").fetchone()
    connection.execute(f"PRAGMA wal_autocheckpoint = {_IDLE_LOG_BYTES // 2 // page_bytes}")
    # The log swells while a backup or a replay reads, and should shrink again afterwards.
    connection.execute(f"PRAGMA journal_size_limit = {_IDLE_LOG_BYTES}")
    # NORMAL can lose the last commits at a power cut, and with them a write that the press got.
    connection.execute("PRAGMA synchronous = FULL")
    for reached, script in enumerate(MIGRATIONS[version:], start=version + 1):
        connection.executescript(f"BEGIN; {script} PRAGMA user_version = {reached}; COMMIT;")


def has_table(connection: sqlite3.Connection, name: str) -> bool:
    query = "SELECT 1 FROM main.sqlite_master WHERE name = ?"
    return bool(connection.execute(query, (name,)).fetchall())


def copy_runs(
    source: sqlite3.Connection, path: Path, spans: Sequence[tuple[int, int]], holds: str
) -> None:
    """Makes a journal of some runs alone, with their entry numbers. `holds` says which they are."""
    with closing(sqlite3.connect(path)) as copy, copy:
        tables = f"{''.join(MIGRATIONS)} CREATE TABLE partial (holds TEXT NOT NULL);"
        copy.executescript(f"BEGIN; {tables} PRAGMA user_version = {FORMAT_VERSION};")
        copy.execute("INSERT INTO partial VALUES (?)", (holds,))
    statements = ["INSERT INTO copy.entries SELECT * FROM main.entries WHERE id >= ? AND id < ?"]
    if has_table(source, "dictionaries"):  # a run never uses those of the run before
        statements.append(
            "INSERT INTO copy.dictionaries SELECT * FROM main.dictionaries "
            "WHERE first >= ? AND first < ?"
        )
    source.execute("ATTACH ? AS copy", (str(path),))
    with source:
        for statement in statements:
            source.executemany(statement, spans)
