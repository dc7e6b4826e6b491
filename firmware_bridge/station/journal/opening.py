"""Opens the journal's file, for its one writer or for any number of readers."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from pathlib import Path

from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME, Journal, JournalError
from chromaloop.firmware_bridge.station.journal.tables import FORMAT_VERSION, prepare


@contextmanager
def open_journal(data_dir: Path, *, writable: bool = False) -> Iterator[Journal]:
    """Opens the journal. There is only ever one writer, which a station's threads share.

    SQLite before 3.51.3 can corrupt its log when two connections write or checkpoint at once.
    A reader does neither, even when it is the last to close.
    """
    with (
        _only_writer(data_dir) if writable else nullcontext(),
        _open(data_dir, writable) as journal,
    ):
        yield journal


@contextmanager
def _only_writer(data_dir: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout  # readers start without it

    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(data_dir / "journal.lock", blocking=False))
        except Timeout:
            raise InputError(
                f"{data_dir / FILE_NAME}: a station is writing this journal. Stop it first."
            ) from None
        except OSError as error:
            raise InputError(
                f"{data_dir}: {error.strerror}. Check the disk and the folder's permissions."
            ) from None
        yield


@contextmanager
def _open(data_dir: Path, writable: bool) -> Iterator[Journal]:
    path = data_dir / FILE_NAME
    none_yet = InputError(f"{path}: there is no journal yet. Start one with `chromaloop run`.")
    if not writable and not path.exists():
        raise none_yet
    uri = f"{path.resolve().as_uri()}?mode={'rwc' if writable else 'ro'}"
    if not writable and _cannot_change(path):
        uri += "&immutable=1"
    try:
        connection = sqlite3.connect(uri, uri=True, timeout=0.5, check_same_thread=False)
        # Bytes that are no text then fail their own entry's validation, and not the whole query.
        connection.text_factory = lambda raw: raw.decode(errors="surrogateescape")
        with closing(connection):
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT_VERSION:
                raise InputError(
                    f"{path}: this journal has format {version}, and this release reads up to "
                    f"{FORMAT_VERSION}. Upgrade Chromaloop."
                )
            journal = Journal(connection, data_dir)
            if writable and journal.partial:
                raise InputError(
                    f"{path}: this is a partial backup, with only the {journal.partial}. Later "
                    "holds and locks are not in it, so no station runs on it. Restore a whole "
                    "backup, or move this file aside."
                )
            if writable:
                prepare(connection, version)
            elif version == 0:  # the first start was cut short
                raise none_yet
            yield journal
    except (sqlite3.Error, JournalError) as error:
        raise InputError(
            f"{path}: the journal cannot be used ({error}). Check the disk's free space and the "
            "folder's permissions. If the file is damaged, move it aside and keep it."
        ) from error


def _cannot_change(path: Path) -> bool:
    """Closed, and on a read-only disk, where SQLite cannot make the log that it reads through."""
    is_read_only = hasattr(os, "statvfs") and os.statvfs(path).f_flag & os.ST_RDONLY
    return bool(is_read_only) and not Path(f"{path}-wal").exists()
