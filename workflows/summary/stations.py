"""Reads the past jobs of several stations, and counts each job once."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import NamedTuple

from chromaloop.config.errors import InputError
from chromaloop.config.messages import phrase
from chromaloop.config.mistakes import did_you_mean, shown
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.tallies import JobFigures, Tally
from chromaloop.firmware_bridge.station.machine import Machine
from chromaloop.workflows.machines import load_machine


class PastJob(NamedTuple):
    station: str  # no other station has this name
    kind: str  # "press" or "loom"
    is_simulated: bool
    is_latest: bool  # its station's last, which may still be running
    figures: JobFigures

    @property
    def make_ready(self) -> float | None:
        """In sheets or, on a manual press, scans. Infinite if the job never came into colour.

        None for a job that was never scanned, or may yet come into colour.
        """
        own = self.figures
        if own.scans_to_colour is not None:
            return own.scans_to_colour if own.is_manual else own.sheets_to_colour
        return inf if self.kind == "press" and own.measured and not self.is_latest else None


def by_press(jobs: Iterable[PastJob]) -> list[list[PastJob]]:
    """Each press's jobs that have a make-ready, in its journal's order, whatever its clock said.

    Jobs that were run by hand stand apart, since they count scans and not sheets.
    """
    presses: dict[tuple[str, bool], list[PastJob]] = {}
    for job in sorted(jobs, key=lambda job: job.figures.runs[0].span):
        if job.make_ready is not None:
            presses.setdefault((job.station, job.figures.is_manual), []).append(job)
    return [presses[key] for key in sorted(presses)]


@dataclass
class _Station:
    machine: Machine
    tallies: list[Tally] = field(default_factory=list)
    damage: str | None = None

    @property
    def name(self) -> str:
        return self.machine.station.name


def read_stations(machines: Sequence[Machine], job: str | None) -> tuple[list[PastJob], list[str]]:
    """Gives the jobs, or only those of one name, and notes on what is missing or left out."""
    notes: list[str] = []
    stations: list[_Station] = []
    owners: dict[tuple[int, float, str], _Station] = {}
    # Of a station and its backup, the one that goes on longest has each run whole.
    read = list(map(_read, machines))
    for new in sorted(read, key=lambda s: -s.tallies[-1].ended_s if s.tallies else 0):
        path = new.machine.station.path
        if not new.tallies:
            notes.append(f"{path} has run no job yet.")
        if new.damage:
            notes.append(f"{path}: {new.damage} Its figures may be incomplete.")
        if first := next(filter(None, (owners.get(_key(each)) for each in new.tallies)), None):
            other = first.machine.station.path
            notes.append(f"{path} has runs that {other} has too. They are counted once.")
        own = [each for each in new.tallies if _key(each) not in owners]
        if first and first.name == new.name:
            first.tallies = sorted([*own, *first.tallies], key=lambda each: each.span.first)
            new = first
        elif own:
            new.tallies = own
            stations.append(new)
        owners |= dict.fromkeys(map(_key, own), new)
    names = Counter(each.name for each in stations)
    jobs = [job for each in stations for job in _jobs(each, is_namesake=names[each.name] > 1)]
    known = {each.figures.runs[0].job for each in jobs}
    if job is not None and job not in known:
        raise InputError(
            f"No station has run a job named {shown(job)}.{did_you_mean(job, known)} "
            + phrase("Give {job} the name inside the job file.")
        )
    return [each for each in jobs if job in (None, each.figures.runs[0].job)], notes


def load_machines(paths: Sequence[Path]) -> list[Machine]:
    """A folder stands for its station.toml. A station that is given twice comes once."""
    machines: dict[Path, Machine] = {}
    for path in paths:
        if path.suffix.lower() == ".zip":
            raise InputError(f"{path}: unpack this backup into an empty folder, and name that.")
        machine = load_machine(path / "station.toml" if path.is_dir() else path)
        machines.setdefault(machine.station.data_dir.resolve(), machine)
    return list(machines.values())


def _read(machine: Machine) -> _Station:
    if not (machine.station.data_dir / FILE_NAME).exists():
        return _Station(machine)
    with open_journal(machine.station.data_dir) as journal:
        journal.freeze()
        return _Station(machine, machine.tallies().read(journal), journal.damage())


def _key(run: Tally) -> tuple[int, float, str]:
    return run.span.first, run.began_s, run.job


def _jobs(station: _Station, *, is_namesake: bool) -> Iterator[PastJob]:
    """A job that has no scan is simulated if all the others are."""
    machine, last = station.machine, station.tallies[-1]
    name = f"{station.name} ({machine.station.path})" if is_namesake else station.name
    jobs = machine.tallies().jobs(station.tallies)
    says_so = "simulat" in station.name.casefold()
    scanned = [job.is_simulated for job in jobs if job.measured]
    for job in jobs:
        is_simulated = job.is_simulated if job.measured else bool(scanned) and all(scanned)
        marked = f"{name} (simulated)" if is_simulated and not says_so else name
        yield PastJob(marked, machine.kind, is_simulated or says_so, job.runs[-1] is last, job)
