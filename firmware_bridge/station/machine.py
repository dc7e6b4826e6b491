"""What the rest of the program asks of a station, whether it runs a press or a loom."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from chromaloop.config.job import SheetSide
from chromaloop.config.loading import Document
from chromaloop.config.loom import LoomStation
from chromaloop.config.station import Station
from chromaloop.firmware_bridge.station.engagement import Mode
from chromaloop.firmware_bridge.station.journal.entries import Journal
from chromaloop.firmware_bridge.station.journal.replay import Replay
from chromaloop.firmware_bridge.station.journal.selection import EVERYTHING, Selection
from chromaloop.firmware_bridge.station.restored import Tables

if TYPE_CHECKING:
    from chromaloop.firmware_bridge.station.journal.tallies import Tallies
    from chromaloop.firmware_bridge.station.standby import Standby


class Loop(Protocol):
    def run(self) -> None: ...

    def stop(self) -> None: ...

    def hold(self, by: str, then: Callable[[], None]) -> None: ...


class Finding(NamedTuple):
    part: str
    ok: bool
    text: str
    is_note: bool = False  # nothing failed, but nothing was proved

    @property
    def verdict(self) -> str:
        return "note" if self.is_note else "ok" if self.ok else "FAILED"


class Report(Protocol):
    @property
    def summary(self) -> str: ...

    @property
    def figures(self) -> Mapping[str, object]: ...

    def save(self, folder: Path, force: bool, *inputs: Path) -> list[Path]: ...


class Machine(Protocol):
    kind: str  # its table in the station file
    has_modes: bool
    job_type: type[Document]

    @property
    def station(self) -> Station | LoomStation: ...

    def open(
        self, job: Path | None, mode: Mode | None, standby: "Standby", learn_command: Sequence[str]
    ) -> AbstractContextManager[Loop]:
        """Gives a loop that is ready to run this job, or the last one."""

    def check(self, job: Path | None) -> list[Finding]:
        """Tries files and devices. Mistakes in files raise `InputError`; the rest are findings."""

    def replay(self, selection: Selection = EVERYTHING) -> Replay: ...

    def report(self, job: str | None, side: SheetSide | None = None) -> tuple[Report, str | None]:
        """Reports on the named job or the last, and names any damaged journal entries."""

    def tallies(self) -> "Tallies[Any, Any]":
        """Gives what reads the figures of past jobs from the journal."""

    def jobs(self) -> dict[str, Path]:
        """Lists the job files that an operator can choose, by name."""

    def job_places(self) -> str:
        """Says where to put a job, so that `jobs` offers it."""

    def watching_jobs(
        self, say: Callable[[str], None]
    ) -> AbstractContextManager[Callable[[], list[str]]]:
        """Makes jobs of any files that arrive meanwhile. It gives a function that lists faults."""

    def past_jobs(self, journal: Journal) -> Iterator[tuple[int, Tables, str]]:
        """Yields each run's first entry number, job and job file, newest first."""
