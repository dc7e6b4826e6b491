"""Copies what a station cannot make again into one ZIP file, also while it runs."""

import os
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from chromaloop.config.errors import InputError
from chromaloop.config.messages import phrase
from chromaloop.config.saving import Kind, replacing, saving
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME, Journal
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.recorder import Record
from chromaloop.firmware_bridge.station.journal.selection import EVERYTHING, Selection, some_spans
from chromaloop.firmware_bridge.station.machine import Machine
from chromaloop.firmware_bridge.station.model_store import LearntModels
from chromaloop.workflows.backup_files import StationFiles

# An earlier backup may hold the only copy of a job, a table or a run.
_BACKUP = Kind(".zip", is_ours=lambda old: False)
_JOURNAL = f"data/{FILE_NAME}"
# So that it replaces nothing, even if it is unpacked into the station's own folder.
_PARTIAL_FOLDER = "partial-backup/"


class Backup(NamedTuple):
    entries: int
    files: list[str]
    size_bytes: int
    left_out: list[str]  # each with its reason
    partial: str | None  # the runs that it holds, unless it holds all


def back_up(
    machine: Machine, out: Path, force: bool = False, selection: Selection = EVERYTHING
) -> Backup:
    """Writes a backup of the station. `out` appears only once it has been read back."""
    with open_journal(machine.station.data_dir) as journal:
        chosen = None if selection.is_everything else str(selection)
        partial = ", among the ".join(filter(None, [chosen, journal.partial])) or None
    if partial and _is_whole_backup(out):
        raise InputError(
            f"{out}: this is a whole backup, which a partial one never replaces. "
            + phrase("Name another file with {out}.")
        )
    with saving([(out, _BACKUP)], force, [machine.station.path]) as drafts:
        return _write(machine, drafts[out], selection, partial)


def _is_whole_backup(path: Path) -> bool:
    if os.path.isfile(path):  # noqa: PTH113 - Path's own raises in a closed folder
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return _JOURNAL in archive.namelist()
    return False


def _write(machine: Machine, out: Path, selection: Selection, partial: str | None) -> Backup:
    data_dir, top = machine.station.data_dir, _PARTIAL_FOLDER if partial else ""
    with replacing(out) as file, TemporaryDirectory(prefix=".", dir=out.parent) as scratch:
        snapshot, started = Path(scratch, FILE_NAME), machine.tallies().started
        with open_journal(data_dir) as journal:
            if selection.is_everything:
                journal.copy_to(snapshot)
            else:
                journal.freeze()
                journal.copy_to(snapshot, some_spans(journal, started, selection), partial or "")
        with open_journal(Path(scratch)) as copy:
            entries = copy.checked_count()
            own = StationFiles(machine, copy)
            used = _models_used(copy, started) if partial else None
        with zipfile.ZipFile(
            file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive:
            archive.write(snapshot, top + _JOURNAL)
            # Models are saved before anything names them, so each that the copy names is here.
            for name, content in LearntModels(data_dir).contents(used):
                if f"data/{name}" not in own.files:
                    archive.writestr(f"{top}data/{name}", content)
            for name, file_or_content in own.files.items():
                _add(archive, top + name, file_or_content)
            for name in sorted(own.folders):
                archive.mkdir(top + name, 0o755)
        file.flush()
        _read_back(Path(file.name), out)
    files = [each.filename for each in archive.infolist() if not each.is_dir()]
    return Backup(entries, files, out.stat().st_size, own.left_out, partial)


def _models_used(journal: Journal, started: type[Record]) -> set[str]:
    starts = [vars(each.record) for each in journal.records(started)]
    return {path for start in starts for key in ("model", "yarn_model") if (path := start.get(key))}


def _add(archive: zipfile.ZipFile, name: str, source: Path | bytes) -> None:
    if isinstance(source, bytes):
        archive.writestr(name, source)
    elif os.access(source, os.R_OK):
        archive.write(source, name)
    else:
        raise InputError(f"{source}: cannot be read. Run this as the station's own user.")


def _read_back(draft: Path, out: Path) -> None:
    try:
        with zipfile.ZipFile(draft) as archive:
            is_whole = archive.testzip() is None
    except (zipfile.BadZipFile, zlib.error):
        is_whole = False
    if not is_whole:
        raise InputError(f"{out}: it did not read back as written. Use another disk.")
