"""Finds one job's runs in the journal, and what people did in them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from chromaloop.config.errors import InputError
from chromaloop.config.messages import phrase
from chromaloop.config.mistakes import shown
from chromaloop.firmware_bridge.station.journal.entries import END, FILE_NAME, Journal, Stored
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.recorder import Gap, Record

Start = TypeVar("Start", bound=Record)
_Command = TypeVar("_Command", bound=Record)
_Decision = TypeVar("_Decision", bound=Record)
STATION, UNNAMED = "station", "operator (unnamed)"
_MOST_NAMED = 10


class Run(NamedTuple, Generic[Start]):
    start: Start
    at: str
    first: int  # its records lie between these entry numbers
    end: int


class Change(NamedTuple):
    at: str
    by: str
    action: str
    result: str


def newest_runs(journal: Journal, started: type[Start]) -> Iterator[Run[Start]]:
    """The runs, newest first. One whose start is damaged is left out, as its job is unknown."""
    end = END
    for entry in journal.candidates(started, newest_first=True):
        if start := journal.read(entry, started):
            yield Run(start, entry.at, entry.id, end)
        end = entry.id


@contextmanager
def naming_damage(journal: Journal) -> Iterator[None]:
    """What an `InputError` finds missing may have been in a damaged entry."""
    try:
        yield
    except InputError as error:
        if damage := journal.damage():
            raise type(error)(f"{error} {damage}") from None
        raise


@contextmanager
def open_job(
    data_dir: Path,
    job: str | None,
    started: type[Start],
    name_of: Callable[[Start], str | None],
    basis_of: Callable[[Start], object],
) -> Iterator[tuple[Journal, list[Run[Start]], int]]:
    """Opens the journal at the named job, or the last. A run that has no name is of no job.

    It yields the journal, the job's runs that share the basis of its last, oldest first, and
    the number of its other runs. A running station's later entries do not show.
    """
    source = data_dir / FILE_NAME
    with open_journal(data_dir) as journal, naming_damage(journal):
        journal.freeze()
        runs = list(newest_runs(journal, started))
        names = list(dict.fromkeys(name for run in runs if (name := name_of(run.start))))
        if not names:
            raise InputError(f"{source}: it holds no job of this machine. Run one first.")
        if job is not None and job not in names:
            raise InputError(
                f"{source}: it holds no job named {shown(job)}. "
                + phrase("Give {job} the name inside the job file.")
                + f" The latest are {', '.join(map(shown, names[:_MOST_NAMED]))}."
            )
        named = [run for run in reversed(runs) if name_of(run.start) == (job or names[0])]
        alike = [run for run in named if basis_of(run.start) == basis_of(named[-1].start)]
        yield journal, alike, len(named) - len(alike)


def decisions_of(
    journal: Journal,
    run: Run[Start],
    command: type[_Command],
    decision: type[_Decision],
    changes: list[Change],
) -> Iterator[tuple[Stored[_Decision], _Command | None]]:
    """Yields a run's decisions, each with any command that it answers. Gaps go to `changes`."""
    found = journal.records(command, after=run.first, before=run.end)
    commands = {entry.id: entry.record for entry in found}
    for number, at, record in journal.records(decision, Gap, after=run.first, before=run.end):
        if isinstance(record, Gap):
            what = f"{record.lost} records are missing here, as the journal could not be written."
            changes.append(Change(at, STATION, "gap", what))
        elif isinstance(record, decision):  # it directly follows its cause
            yield Stored(number, at, record), commands.get(number - 1)
