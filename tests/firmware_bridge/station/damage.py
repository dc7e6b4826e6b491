"""The ways in which one entry of a journal can be damaged."""

import sqlite3
from contextlib import closing

from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME
from chromaloop.firmware_bridge.station.journal.opening import open_journal

DAMAGES = {
    "cut short": "body = substr(body, 1, length(body) / 2)",
    "invalid": """body = '{"surplus":1,' || substr(body, 2)""",
    "no text": "body = replace(body, 'kind', CAST(x'ff' AS TEXT))",
    "one byte": "body = CAST(substr(body, 1, 40) || x'ff00' || substr(body, 43) AS BLOB)",
    "bytes": "body = x'00ff'",
    "unknown kind": "kind = 'x' || kind",
    "kind is no text": "kind = CAST(x'ff27' AS TEXT)",
    "kind is bytes": "kind = CAST(kind AS BLOB)",
    "no date": "at = 'noon'",
}


def damage(data_dir, number, how):
    with closing(sqlite3.connect(data_dir / FILE_NAME)) as connection, connection:
        connection.execute(f"UPDATE entries SET {DAMAGES[how]} WHERE id = ?", (number,))


def alter_json(data_dir, statement):
    """Runs SQL on the journal, once its entries have been unpacked to text, as in format 1."""
    with open_journal(data_dir) as journal:
        bodies = [(entry.body, entry.id) for entry in journal.entries()]
    with closing(sqlite3.connect(data_dir / FILE_NAME)) as connection, connection:
        connection.executemany("UPDATE entries SET body = ? WHERE id = ?", bodies)
        assert connection.execute(statement).rowcount
