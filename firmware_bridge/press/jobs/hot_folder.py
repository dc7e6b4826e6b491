"""Turns the files that prepress drops into a folder into jobs. It starts none of them."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from chromaloop.config.errors import InputError
from chromaloop.config.prepress import HotFolderSection
from chromaloop.config.saving import save_bytes
from chromaloop.config.station import Station
from chromaloop.config.text import only_printable
from chromaloop.drivers.files.prepress import plates
from chromaloop.drivers.files.prepress.read import SUFFIXES, read_forms
from chromaloop.firmware_bridge.press.jobs.form_jobs import forms_by_job, load_template, make_job

POLL_S = 1.0
QUIET_S = 3.0  # a file that has not changed for so long is taken to be complete
RETRY_S = 30.0
MAX_FORMS = 100

LEDGER = ".hot-folder.json"
_LEDGER_FORMAT = 1

Files = dict[str, list[int]]  # sizes and dates, by name


def prepress_files(folder: Path) -> list[Files]:
    """Grouped by source: the plates of a form belong together, and other files stand alone."""
    sources: dict[object, Files] = {}
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                path = Path(entry.name)
                if entry.name.startswith((".", "~")) or path.suffix.lower() not in SUFFIXES:
                    continue
                with suppress(FileNotFoundError):
                    if entry.is_file():
                        status, is_plate = entry.stat(), path.suffix.lower() in plates.SUFFIXES
                        files = sources.setdefault(
                            plates.plate_name(path)[:2] if is_plate else path, {}
                        )
                        files[entry.name] = [status.st_size, status.st_mtime_ns]
    except OSError as error:
        raise InputError(
            f"{folder}: the hot folder cannot be read ({error.strerror}). "
            "Make or connect it, or correct path under [hot_folder]."
        ) from error
    return list(sources.values())


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _told(text: str) -> str:
    lines = (only_printable(line, "?") for line in text.split("\n"))
    return "Hot folder: " + "\n".join(lines)


class HotFolder:
    def __init__(
        self, station: Station, section: HotFolderSection, tell: Callable[[str], None]
    ) -> None:
        self._station, self._section, self._tell = station, section, tell
        self._due_s: dict[str, float] = {}
        self._faults: dict[str, str] = {}  # as last told; "" is for the folder and template
        self._settings, self._done = self._read_ledger()
        self._jobs_identity = _identity(section.jobs)

    def faults(self) -> list[str]:
        """The faults that still stand. Any thread may ask."""
        return [_told(text) for text in list(self._faults.values())]

    def poll(self, now_s: float) -> None:
        """Takes at most one source, so that each is looked at afresh before it is read."""
        try:
            template = load_template(self._station, self._section.template)
            found = prepress_files(self._section.path)
            sources = {json.dumps(files, sort_keys=True): files for files in found}
            if (identity := _identity(self._section.jobs)) != self._jobs_identity:
                # Mounted late or replaced: the jobs made so far are not in this folder.
                self._jobs_identity = identity
                self._settings, self._done = self._read_ledger()
            self._forget_if_changed(template)
            self._due_s = {v: self._due_s.get(v, now_s + QUIET_S) for v in sources}
            ready = [
                v for v, due_s in self._due_s.items() if due_s <= now_s and v not in self._done
            ]
            if ready:
                version = max(ready, key=lambda v: max(date for _, date in sources[v].values()))
                self._due_s[version] = now_s + RETRY_S
                if self._take(version, sources[version], template):
                    self._done = self._done.intersection(sources) | {version}
                    self._write_ledger()
            self._faults = {v: text for v, text in self._faults.items() if v in sources}
        except InputError as error:
            self._report("", str(error))

    def _take(self, version: str, files: Files, template: dict[str, Any]) -> bool:
        """False if it is worth another try, as when a file is locked or the disk is full."""
        source, jobs = self._section.path / min(files), self._section.jobs
        try:
            forms = read_forms(source, self._station.prepress)
            if files not in prepress_files(self._section.path):
                return False  # it was still being written
            if len(forms) > MAX_FORMS:
                raise InputError(f"{source}: has over the limit of {MAX_FORMS} forms. Split it.")
            jobs.mkdir(parents=True, exist_ok=True)
            for own in forms_by_job(template, forms):
                if made := make_job(self._station, template, source, own, jobs):
                    self._tell(_told(made))
            for form in forms:
                if note := form.paper_note(source):
                    self._tell(_told(note))
            self._faults.pop(version, None)
        except InputError as error:
            self._report(version, str(error))
            return not isinstance(error.__cause__, OSError)
        except OSError as error:
            self._report(version, f"{jobs}: cannot be used ({error.strerror}). Check the folder.")
            return False
        except Exception as error:  # noqa: BLE001 - one strange file must not stop the rest
            self._report(version, f"{source}: cannot be read ({error!r}). Export it again.")
        return True

    def _report(self, version: str, text: str) -> None:
        if self._faults.get(version) != text:
            self._faults[version] = text
            self._tell(_told(text))

    def _forget_if_changed(self, template: dict[str, Any]) -> None:
        """Forgets which jobs were made, once the settings that they are made from have changed."""
        press = self._station.press.model_dump(include={"inks", "zones", "zone_width_mm"})
        settings = json.dumps([template, press, self._station.prepress.model_dump()])
        if settings != self._settings:
            self._settings, self._done, self._due_s = settings, set(), {}

    def _read_ledger(self) -> tuple[str, set[str]]:
        """Reads which plates are done, so that a restart neither rereads them nor revives jobs."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            ledger = json.loads((self._section.jobs / LEDGER).read_bytes())
            if ledger["format"] == _LEDGER_FORMAT:
                return ledger["settings"], set(ledger["done"])
        return "", set()

    def _write_ledger(self) -> None:
        ledger = {"format": _LEDGER_FORMAT, "settings": self._settings, "done": sorted(self._done)}
        with suppress(OSError):  # saving says what is wrong
            self._section.jobs.mkdir(parents=True, exist_ok=True)
        save_bytes(self._section.jobs / LEDGER, json.dumps(ledger).encode())


@contextmanager
def watching(station: Station, tell: Callable[[str], None]) -> Iterator[Callable[[], list[str]]]:
    """Runs any hot folder, and gives its `faults`. `tell` is called from another thread."""
    if not station.hot_folder:
        yield list
        return
    folder, stop = HotFolder(station, station.hot_folder, tell), threading.Event()

    def watch() -> None:
        while not stop.wait(POLL_S):
            folder.poll(time.monotonic())

    # A daemon, so that a plate half read does not delay a stop. Files are saved whole.
    threading.Thread(target=watch, name="hot folder", daemon=True).start()
    try:
        yield folder.faults
    finally:
        stop.set()
