"""Feeds a journal's inputs to today's controller, and compares its decisions with the stored."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

from chromaloop.firmware_bridge.station.journal.entries import Entry, Journal
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.recorder import Gap, Record
from chromaloop.firmware_bridge.station.journal.selection import Selection, some_spans


class RunStart(Protocol):
    @property
    def release(self) -> str: ...


class Decided(Protocol):
    @property
    def outcome(self) -> str: ...

    @property
    def reason(self) -> str: ...


_S = TypeVar("_S", bound=RunStart)
_D = TypeVar("_D", bound=Decided)


@dataclass(frozen=True)
class Difference:
    entry: int
    at: str
    stored: str
    replayed: str


@dataclass
class Replay:
    runs: int = 0
    decisions: int = 0
    unchecked: int = 0  # decisions whose run has lost some of its earlier records
    damage: str | None = None  # names the entries that could not be read
    partial: str | None = None  # the runs of a partial backup
    releases: set[str] = field(default_factory=set)
    differences: list[Difference] = field(default_factory=list)


def replay_journal(
    data_dir: Path,
    records: Sequence[type[Record]],
    started: type[_S],
    decision: type[_D],
    controller_for: Callable[[Path, _S], Callable[[object], _D | None]],
    same: Callable[[_D, _D], bool],
    selection: Selection,
) -> Replay:
    """Replays the chosen runs. Its controller is given each record that is not a decision."""
    result = Replay()
    decide: Callable[[object], _D | None] | None = None
    replayed: _D | None = None  # what the entry before led to
    with open_journal(data_dir) as journal:
        result.partial = journal.partial
        for entry in _chosen_entries(journal, started, selection):
            record: object = journal.read(entry, *records)
            if record is None or isinstance(record, Gap):
                decide = replayed = None
                continue
            stored = record if isinstance(record, decision) else None
            if stored and not decide:
                result.unchecked += 1
                continue
            result.decisions += stored is not None
            if not (same(stored, replayed) if stored and replayed else stored is replayed):
                difference = Difference(entry.id, entry.at, _brief(stored), _brief(replayed))
                result.differences.append(difference)
            if isinstance(record, started):
                decide, replayed = controller_for(data_dir, record), None
                result.runs += 1
                result.releases.add(record.release)
            else:
                replayed = decide(record) if decide and not stored else None
        result.damage = journal.damage()
    return result


def _chosen_entries(journal: Journal, started: type[Any], selection: Selection) -> Iterator[Entry]:
    if selection.is_everything:  # also what is left of a run without its start
        return journal.entries()
    journal.freeze()
    spans = some_spans(journal, started, selection)
    return (each for first, end in spans for each in journal.entries(after=first - 1, before=end))


def _brief(decision: Decided | None) -> str:
    return f"{decision.outcome}: {decision.reason}" if decision else "no decision"
