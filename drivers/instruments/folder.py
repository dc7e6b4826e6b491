"""The `folder` instrument: takes the files that scanner software saves, and changes none."""

import hashlib
import heapq
import os
import re
import time
from collections import OrderedDict, deque
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import PositiveInt

from chromaloop.colorimetry.conditions import MCondition
from chromaloop.colorimetry.readings import Readings
from chromaloop.config import schema
from chromaloop.config.errors import InputError
from chromaloop.config.loading import DriverSection
from chromaloop.config.messages import as_key
from chromaloop.config.text import decode, read_bytes
from chromaloop.drivers.errors import LinkError
from chromaloop.drivers.files.cgats.read import read_keywords
from chromaloop.drivers.files.options import DecimalMark, ReadOptions, Scale
from chromaloop.drivers.files.read import finished_content, parse_table, read_table
from chromaloop.drivers.files.scan_facts import read_impression
from chromaloop.drivers.files.scans import scan_from_table
from chromaloop.drivers.files.table import Table
from chromaloop.drivers.instruments.contract import Scan
from chromaloop.drivers.instruments.folder_dates import Arrival, Dates
from chromaloop.drivers.instruments.folder_watch import FolderWatch

MAX_SCAN_BYTES = 8_000_000
POLL_S = 0.02
QUIET_S = 2.0  # unchanged for this long, a file with no sure end is taken to be whole
PATIENCE_S = 30.0  # and for this long, an unfinished one is reported
TOGETHER_S = 0.2  # files that come within this of each other arrive together
BLIND_S = 60.0  # after so long without a look, nobody knows when the new files came
_MOST_FILES_OF_A_SCAN = 2
_REMEMBERED_TABLES = 64
_VARIANT = re.compile(r"([_ -]M[0-3])?\.\w+$")  # of one scan's name, for each format and condition
_REMEMBERED_SCANS = 100_000
_END_BYTES = 2048  # of each end of a file, to know it again without reading it all
_LAST_ROW_BYTES = 256

_GROWN = "It still holds the rows of an earlier scan. Save one file for each sheet."
_COPIED = (
    "It names no sheet and came with several other files at once, so it may be an old copy. "
    "Scan a fresh sheet."
)


class FolderOptions(schema.Table):
    path: schema.RelativePath
    scale: Scale | None = None
    decimal: DecimalMark | None = None
    condition: MCondition | None = None
    sheet: schema.Name | None = None
    table: PositiveInt | None = None
    encoding: schema.EncodingName | None = None


@dataclass
class _Batch:
    """Files that arrived together."""

    names: set[str] = field(default_factory=set)
    last_at: float = 0.0

    @property
    def is_copy(self) -> bool:
        return len(self.names) > _MOST_FILES_OF_A_SCAN

    @property
    def may_grow(self) -> bool:
        return time.monotonic() - self.last_at < TOGETHER_S


@dataclass(order=True)
class _File:
    """One version of a file. The least is next: fresh before backlog, then the oldest."""

    backlog: bool
    modified_ns: int
    name: str
    arrived_s: float = field(compare=False)  # by the clock of the computer that holds the folder
    batch: _Batch = field(compare=False)
    noticed_at: float = field(default_factory=time.monotonic, compare=False)


class _NotYetError(Exception):
    """Raised for a file that may still be being written."""


class _Backlog:
    """Knows a waiting file again if it is touched, renamed, copied or finished before its turn."""

    def __init__(self) -> None:
        self._prints: set[int] = set()
        self._begun: dict[Path, bytes] = {}  # the start of each file that had no end yet

    def add(self, path: Path) -> None:
        try:
            with path.open("rb", buffering=0) as file:
                head, size = file.read(_END_BYTES), file.seek(0, os.SEEK_END)
                file.seek(max(0, size - _END_BYTES))
                tail = file.read(_END_BYTES)
        except FileNotFoundError:
            return
        except OSError:
            head, size, tail = b"", 0, b""  # locked by its writer: whatever it holds is backlog
        self._prints.add(hash((size, head, tail)))
        if "END_DATA" not in decode(head[:2] + tail).replace("END_DATA_", ""):  # 2: for UTF-16
            self._begun[path] = head

    def holds(self, path: Path, content: bytes) -> bool:
        begun = self._begun.pop(path, None)
        if begun is not None and content.startswith(begun):
            return True
        return hash((len(content), content[:_END_BYTES], content[-_END_BYTES:])) in self._prints


class Folder:
    def __init__(self, section: DriverSection) -> None:
        keys = section.options(FolderOptions)
        self._path = keys.path
        sheet = str(keys.table) if keys.table else keys.sheet
        self._options = ReadOptions(keys.scale, keys.decimal, keys.condition, sheet, keys.encoding)
        self._identity: tuple[int, int] | None = None
        self._mount: Path | None = None
        self._looked_at = 0.0
        self._dates, self._batch = Dates(), _Batch()
        self._tables: dict[str, tuple[int, str, set[float]]] = {}  # size, digest and zones, by name
        self._watch = FolderWatch(self._path)
        self._pending: dict[str, _File] = {}
        self._ready: list[_File] = []  # both are heaps, and may hold superseded versions
        self._later: list[tuple[float, _File]] = []
        self._given: OrderedDict[str, None] = OrderedDict()  # digests
        self._backlog = _Backlog()
        self._endings: deque[tuple[str, int, bytes]] = deque(maxlen=64)

    def open(self) -> str:
        """Starts watching the folder. Whatever is waiting there now becomes backlog."""
        self._identity = None
        self._notice()
        return f"folder {self._path}"

    def waiting(self) -> set[str]:
        """Names the files that have been noticed, and not yet dealt with."""
        return set(self._pending)

    def table_of(self, scan: Scan) -> Table:
        """Reads a scan's file as a table of samples, which need not make a colour bar."""
        return read_table(self._path / scan.source, self._options)

    def _begin_backlog(self) -> None:
        for file in self._pending.values():
            if not file.backlog:
                file.backlog = True
                self._backlog.add(self._path / file.name)
        self._ready, self._later = sorted(self._pending.values()), []
        self._batch = _Batch()

    def close(self) -> None:
        """Does nothing, since no file is held open."""

    def next_scan(self, wait_s: float) -> Scan | None:
        deadline = time.monotonic() + wait_s
        while True:
            self._notice()
            while self._later and self._later[0][0] <= time.monotonic():
                heapq.heappush(self._ready, heapq.heappop(self._later)[1])
            poll_at = time.monotonic() + POLL_S
            while self._ready and time.monotonic() < poll_at:
                if scan := self._take(heapq.heappop(self._ready)):
                    return scan
            if time.monotonic() >= deadline:
                return None
            self._watch.wait(min(poll_at, deadline))

    def _notice(self) -> None:
        try:
            changes = self._watch.changes()
            # After the listing, so that no file of another folder can pass for a new one.
            status = self._path.stat()
            identity = status.st_dev, status.st_ino
            is_other = identity != self._identity or time.monotonic() - self._looked_at > BLIND_S
            if is_other:
                self._check_mount()
                changes |= self._watch.changes(thorough=True)
        except OSError as error:
            raise self._unreachable(error.strerror) from error
        self._identity, self._looked_at = identity, time.monotonic()
        if changes and not self._batch.may_grow:
            self._batch = _Batch()
        for name, (modified_ns, changed_s) in changes.items():
            if (stem := _VARIANT.sub("", name)) not in self._batch.names:
                self._batch.names.add(stem)
                self._batch.last_at = self._looked_at
            arrived_s = max(changed_s, status.st_mtime)
            self._pending[name] = file = _File(False, modified_ns, name, arrived_s, self._batch)
            heapq.heappush(self._ready, file)
        if is_other:
            self._begin_backlog()

    def _check_mount(self) -> None:
        """A share that has gone leaves an empty folder where it was mounted."""
        if self._mount and not os.path.ismount(self._mount):
            raise self._unreachable(f"nothing is mounted at {self._mount}")
        path = self._path.resolve()
        self._mount = next(filter(os.path.ismount, (path, *path.parents)), None)

    def _unreachable(self, cause: str | None) -> LinkError:
        return LinkError(
            f"The scan folder {self._path} cannot be opened ({cause}). Put it back, connect its "
            "network share or make it; or correct [instrument] path in the station file."
        )

    def _take(self, file: _File) -> Scan | None:
        if self._pending.get(file.name) is not file:
            return None
        now = time.monotonic()
        quiet_s = now - file.noticed_at
        try:
            scan = self._read(file, quiet_s)
        except _NotYetError:
            # A change brings it back at once; this is for a lock that lifts, and for giving up.
            heapq.heappush(self._later, (now + max(POLL_S, quiet_s / 4), file))
            return None
        if not file.backlog and quiet_s < QUIET_S:
            # Look once more: a share's coarse dates can hide a quick second save.
            heapq.heappush(self._later, (file.noticed_at + QUIET_S, file))
        else:
            del self._pending[file.name]
        if scan is None or scan.digest in self._given:
            return None
        self._given[str(scan.digest)] = None
        if len(self._given) > _REMEMBERED_SCANS:
            self._given.popitem(last=False)
        return scan

    def _read(self, file: _File, quiet_s: float) -> Scan | None:
        name = file.name.encode(errors="replace").decode()
        try:
            content = read_bytes(self._path / file.name, MAX_SCAN_BYTES)
        except InputError as error:
            return _unread(name, file, str(error))
        except OSError as error:
            if isinstance(error, FileNotFoundError) and self._path.exists():
                return None
            if quiet_s < PATIENCE_S:  # on Windows, a writer locks its file
                raise _NotYetError from error
            problem = f"{name}: cannot be read ({error.strerror}). Check its permissions."
            return _unread(name, file, problem)

        whole = finished_content(content, self._options.encoding)
        digest = _digest(whole or content)
        if digest in self._given:
            return None
        # A save in place that does not truncate still ends as the scan before it did.
        ending = (file.name, len(content), content[-_LAST_ROW_BYTES:])
        if quiet_s < QUIET_S and (whole is None or ending in self._endings):
            raise _NotYetError
        scan, is_table = _parse(name, content, self._options, finished=whole is not None)
        if whole is None and quiet_s < PATIENCE_S and not (is_table and _ends_a_line(content)):
            raise _NotYetError
        is_alone, is_numbered = not file.batch.is_copy, scan.impression is not None
        arrival = Arrival(file.noticed_at, file.arrived_s, is_alone, is_numbered)
        dates = file.modified_ns / 1e9, scan.dates, arrival
        may_be_first_of_many = is_alone and file.batch.may_grow and not file.backlog
        if may_be_first_of_many and not (
            scan.problem or (is_numbered and self._dates.are_usual(*dates))
        ):
            raise _NotYetError
        self._endings.append(ending)
        if is_alone and file.batch is self._batch and not scan.problem:
            self._batch = _Batch()  # the next scan may follow at once
        has_grown = whole is None and self._has_grown(file.name, content, digest, scan)
        backlog = self._backlog.holds(self._path / file.name, content)
        if backlog or scan.problem:
            return replace(scan, backlog=backlog, digest=digest)
        if has_grown:
            doubt: str | None = _GROWN
        else:
            doubt = self._dates.doubt(*dates) if is_alone or is_numbered else _COPIED
        return replace(scan, backlog=bool(doubt), problem=doubt, digest=digest)

    def _has_grown(self, name: str, content: bytes, digest: str, scan: Scan) -> bool:
        """Whether rows were added to a table that had all these zones already."""
        zones = set() if scan.zones is None else set(scan.zones[np.isfinite(scan.zones)].tolist())
        size, earlier_digest, earlier = self._tables.pop(name, (0, "", set()))
        self._tables[name] = len(content), digest, zones
        if len(self._tables) > _REMEMBERED_TABLES:
            del self._tables[next(iter(self._tables))]
        return bool(zones) and zones == earlier and _digest(content[:size]) == earlier_digest


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _ends_a_line(content: bytes) -> bool:
    return decode(content).endswith(("\r", "\n"))


def _unread(name: str, file: _File, problem: str) -> Scan:
    digest = _digest(problem.encode(errors="replace"))
    return Scan(name, Readings(), backlog=file.backlog, problem=problem, digest=digest)


def _parse(name: str, content: bytes, options: ReadOptions, *, finished: bool) -> tuple[Scan, bool]:
    """The scan, and whether the file holds a table at all."""
    table = None
    try:
        table = parse_table(name, content, options)
        return scan_from_table(table), True
    except InputError as error:
        scan = Scan(name, Readings(), problem=error.message.worded(partial(as_key, "instrument")))
    # An unfinished file names no sheet, or the whole one would count as its second scan.
    if finished:
        with suppress(InputError):
            stated = read_keywords(decode(content, options.encoding)).get("IMPRESSION", ())
            scan = replace(scan, impression=read_impression(name, stated))
    return scan, table is not None
