"""Gathers the files that a station and its jobs name, laid out to run from any folder."""

import hashlib
import json
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import tomlkit

from chromaloop.config.errors import InputError
from chromaloop.config.loading import MAX_FILE_BYTES, read_toml
from chromaloop.config.loom import LoomStation
from chromaloop.config.text import read_bytes, read_text
from chromaloop.drivers.files.prepress import plates
from chromaloop.drivers.machines.opcua.options import link_options
from chromaloop.firmware_bridge.press.jobs.form_jobs import is_sealed, sealed
from chromaloop.firmware_bridge.press.jobs.hot_folder import LEDGER
from chromaloop.firmware_bridge.station import restored
from chromaloop.firmware_bridge.station.journal.entries import Journal
from chromaloop.firmware_bridge.station.machine import Machine
from chromaloop.firmware_bridge.station.restored import Restored, Tables, as_restored, named_files

_STATION, _DATA = "station.toml", "data"
_MOST_RUNS = 200  # whose job folders are searched
_SECRET = "it holds a password, a token or a key"
_SECRET_FILES = ("password_file", "metrics_token_file", "key_file")
_CERTIFICATES = ("ca_file", "cert_file")
_MOST_CERTIFICATE_BYTES = 16 * 2**20  # a file may hold hundreds of authorities
# Only a driver from another package can have such options.
_SECRET_KEY = re.compile(r"passw|passphrase|secret|token|credential|api_?key", re.IGNORECASE)
_LOGIN_IN_URL = re.compile(r"(?<=://)[^/\s]*@")


class StationFiles:
    """The files that go into a backup: only those of a known kind, so that no secret does."""

    def __init__(self, machine: Machine, journal: Journal) -> None:
        self.files: dict[str, Path | bytes] = {}  # by name in the archive
        self.folders: set[str] = set()  # that the station needs, even if empty
        self.left_out: list[str] = []
        self._machine = machine
        self._station = station = machine.station
        self._home, self._data = station.path.parent.resolve(), station.data_dir.resolve()
        self._job_folders, self._has_drafts = {self._home}, False
        self._secrets = self._files_named(_SECRET_FILES)
        self._certificates = self._files_named(_CERTIFICATES)
        self._secrets |= {at: path for at, path in self._certificates.items() if _holds_key(path)}
        self._add_station()
        if not journal.partial:  # whose runs hold their own jobs, and no other customer's
            self._add_jobs(list(islice(machine.past_jobs(journal), _MOST_RUNS)))

    def _add_jobs(self, runs: Sequence[tuple[int, Tables, str]]) -> None:
        if not isinstance(self._station, LoomStation) and (hot := self._station.hot_folder):
            self._add(hot.jobs / LEDGER, needed=False)
        folders = self._job_folders | {
            as_restored(self._station, *run)[1].parent.resolve() for run in runs
        }
        folders.update(self._home / name for name in restored.read_restored(self._data).job_folders)
        for folder in sorted(folders):
            for path in sorted(folder.glob("[!.]*.toml")):
                self._add_job(path)
            for path in sorted(folder.glob("[!.]*.[wW][iI][fF]")) if self._has_drafts else ():
                self._add(path)
        if runs:
            record = Restored(
                run=runs[0][0],
                places=self._add_last_job(*runs[0]),
                job_folders=sorted(self._name(folder) for folder in folders if folder.is_dir()),
            )
            self.files[f"{_DATA}/{restored.FILE_NAME}"] = record.model_dump_json(indent=1).encode()

    def _files_named(self, keys: Sequence[str]) -> dict[tuple[str, str], Path]:
        """The files that the station's connections name by these keys, by heading and key."""
        station, kind = self._station, self._machine.kind
        tables: dict[str, object] = {"web": station.web, "mqtt": station.mqtt}
        if (link := getattr(station, kind)).driver == "opcua":
            with suppress(InputError):  # a mistake there must not stop a backup
                options = link_options(link)
                tables[kind] = options if options.is_encrypted else None
        return {
            (heading, key): path
            for heading, table in tables.items()
            for key in keys
            if (path := getattr(table, key, None))
        }

    def _name(self, path: Path) -> str:
        """A file's name in the archive. Files that lay together stay together."""
        path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
        if path.is_relative_to(self._data) and not self._home.is_relative_to(self._data):
            return Path(_DATA, path.relative_to(self._data)).as_posix()
        if path.is_relative_to(self._home):
            name = path.relative_to(self._home).as_posix()
            if name.partition("/")[0] not in (_DATA, _STATION):
                return name
        folder, name = (path, "") if path.is_dir() else (path.parent, path.name)
        digest = hashlib.sha256(os.fsencode(folder)).hexdigest()[:8]
        return Path("outside", f"{folder.name}-{digest}", name).as_posix()

    def _reference(self, path: Path) -> str:
        """The stored path of what is not copied. It moves with the station's folder if in it."""
        is_own = path.resolve().is_relative_to(self._home)
        return self._name(path) if is_own else str(path.resolve())

    def _add(self, path: Path, *, needed: bool = True) -> str:
        """Returns what a restored station should call it."""
        if self._is_secret(path):
            self._leave_out(path, _SECRET)
        elif not os.path.isfile(path):  # noqa: PTH113 - Path's own raises in a closed folder
            if needed:
                self._leave_out(path, "it cannot be found")
        elif re.search("[\ud800-\udfff]", name := self._name(path)):
            self._leave_out(path, "its name is not UTF-8")
        else:
            self.files.setdefault(name, path)
            return name
        return self._reference(path)

    def _is_secret(self, path: Path) -> bool:
        for secret in self._secrets.values():
            with suppress(OSError):
                if path.samefile(secret):
                    return True
        return False

    def _leave_out(self, what: object, why: str) -> None:
        if (text := f"{what}: {why}.") not in self.left_out:
            self.left_out.append(text)

    def _add_station(self) -> None:
        station, copy = self._station, _Copy(self._station.path, _STATION)
        top = copy.tables
        copy.point(top, "data_dir", _DATA, default=_DATA)
        if isinstance(station, LoomStation):
            self._has_drafts = True
            stock = self._add(station.stock, needed="stock" in top)
            copy.point(top, "stock", stock, default="yarns.csv")
            self._add(station.training_table, needed=False)
            table = self._name(station.training_table)
            copy.point(top, "training_table", table, default=f"{_DATA}/cloth.csv")
            self.folders.add(posixpath.dirname(table))
        elif hot := station.hot_folder:
            section, jobs = top["hot_folder"], self._name(hot.jobs)
            copy.point(section, "template", self._add(hot.template))
            copy.point(section, "jobs", jobs, default="jobs")
            self.folders.add(jobs)
            self._keep_watching(copy, section)
            self._job_folders.add(hot.jobs.resolve())
            self._add_job(hot.template)
            if not hot.jobs.parent.is_dir():
                self._leave_out(hot.jobs, "it cannot be found")
        if station.instrument.driver == "folder":
            self._keep_watching(copy, top["instrument"])
        for (heading, key), secret in self._secrets.items():
            copy.point(top[heading], key, place := self._reference(secret))
            self.folders.add(posixpath.dirname(place))
            if secret != station.web.password_file:  # for which a new one will do
                self._leave_out(secret, _SECRET)
        for (heading, key), certificate in self._certificates.items():
            if (heading, key) not in self._secrets:
                copy.point(top[heading], key, self._add(certificate))
        for heading in ("instrument", self._machine.kind):
            for key in _blank_secrets(top.get(heading, {})):
                self._leave_out(f"[{heading}] {key}", "type its password or token in again")
        self.folders = {f for f in self.folders if f not in ("", ".") and not Path(f).is_absolute()}
        self.files[_STATION] = copy.text().encode() if copy.is_changed else station.path

    def _keep_watching(self, copy: "_Copy", section: Tables) -> None:
        """Another program writes to this folder, so one elsewhere stays where it is."""
        if isinstance(typed := section.get("path"), str):
            copy.point(section, "path", place := self._reference(copy.meant(typed)))
            self.folders.add(place)

    def _add_job(self, path: Path) -> None:
        try:
            keys = read_toml(path).keys()
        except InputError:
            self._leave_out(path, "it cannot be read as a job")
            return
        if not keys <= self._machine.job_type.model_fields.keys():
            if "instrument" not in keys:  # else it is a station file
                self._leave_out(path, "it has keys that no job has")
            return
        if (name := self._add(path)) not in self.files:
            return
        copy, was_sealed = _Copy(path, name), is_sealed(path)
        for table, key in named_files(copy.tables):
            named = copy.meant(table[key])
            # The hot folder's job holds its coverage, and plates can take gigabytes.
            is_spent = was_sealed and table.get("filled")
            copy.point(
                table, key, self._reference(named) if is_spent else self._add_named(named, table)
            )
        if copy.is_changed:
            text = copy.text()
            self.files[name] = (sealed(text.partition("\n")[2]) if was_sealed else text).encode()

    def _add_named(self, path: Path, table: Tables) -> str:
        """Adds a file that a job names and, if it is a plate, the other plates of its form."""
        if path.suffix.lower() in plates.SUFFIXES:
            with suppress(OSError):
                for plate in plates.plate_files(path):
                    self._add(plate)
        return self._add(path, needed=not table.get("filled"))

    def _add_last_job(self, run: int, job: Tables, job_path: str) -> dict[str, str]:
        """Adds what the journal's copy of the job names, and returns the place of each path."""
        now, path = as_restored(self._station, run, job, job_path)
        if path.is_file():
            self._add_job(path)
        elif not path.parent.is_dir():
            self._leave_out(path.parent, "the last job's folder cannot be found")
        places = {job_path: self._name(path)}
        for (old, key), (table, _) in zip(named_files(job), named_files(now), strict=True):
            named = Path(table[key])
            if key != "source":
                places[old[key]] = self._add(named)
            else:  # the journal holds its coverage
                name = self._name(named)
                places[old[key]] = name if name in self.files else self._reference(named)
        return places


class _Copy:
    """A TOML file as it goes into the archive under `name`, with its comments and layout."""

    def __init__(self, path: Path, name: str) -> None:
        self._path, self._folder = path, posixpath.dirname(name)
        self._original = re.sub(r"\r\n?", "\n", read_text(path, MAX_FILE_BYTES))
        self.tables = tomlkit.parse(self._original)
        self._notes: list[str] = []

    def meant(self, typed: str) -> Path:
        return self._path.absolute().parent / os.path.expanduser(typed)  # noqa: PTH111 (never raises)

    def point(self, table: Tables, key: str, place: str, default: str = "") -> None:
        """Makes a key name this place in the archive, or this absolute path."""
        if not Path(place).is_absolute():
            place = posixpath.relpath(f"/{place}", f"/{self._folder}")
        if Path(typed := table.get(key, default)) != Path(place):
            table[key] = place
            self._notes.append(f"# Before the backup, {key} was {json.dumps(str(typed))}.\n")

    @property
    def is_changed(self) -> bool:
        return self.tables.as_string() != self._original

    def text(self) -> str:
        return self.tables.as_string().rstrip("\n") + "\n" + "".join(self._notes)


def _holds_key(certificate: Path) -> bool:
    """A PEM file may have its private key after the certificate."""
    try:
        return b"PRIVATE KEY-----" in read_bytes(certificate, _MOST_CERTIFICATE_BYTES)
    except FileNotFoundError:
        return False
    except (InputError, OSError):  # then nobody can tell
        return True


def _blank_secrets(section: Tables) -> Iterator[str]:
    """Yields the key of each that it blanks."""
    for key, value in list(section.items()):
        if isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in _blank_secrets(section[key]))
        elif _SECRET_KEY.search(key) and not key.endswith("_file"):
            section[key] = ""
            yield key
        elif isinstance(value, str) and _LOGIN_IN_URL.search(value):
            section[key] = _LOGIN_IN_URL.sub("", value)
            yield key
