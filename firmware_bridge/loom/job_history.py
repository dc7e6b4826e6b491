"""One loom job as the journal tells it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from chromaloop.config.aims import Lab
from chromaloop.config.errors import InputError
from chromaloop.config.messages import phrase
from chromaloop.config.mistakes import shown
from chromaloop.firmware_bridge.loom.colour.lot import Swatch
from chromaloop.firmware_bridge.loom.colour.shade import Grade
from chromaloop.firmware_bridge.loom.colour.yarns import Colour
from chromaloop.firmware_bridge.loom.records import Command, Decision, Plan, Started
from chromaloop.firmware_bridge.loom.roll_names import automatic_name
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME, Journal
from chromaloop.firmware_bridge.station.journal.runs import (
    STATION,
    UNNAMED,
    Change,
    Run,
    decisions_of,
    open_job,
)


class Roll(NamedTuple):
    name: str
    at: str
    start: Started  # its lot and tolerance
    swatch: Swatch
    target: Colour | None
    grade: Grade | None
    measurements: int = 1  # the other fields are those of the latest


@dataclass(frozen=True)
class JobHistory:
    start: Started
    runs: int
    runs_left_out: int  # under this name, but measured under other conditions
    rolls: list[Roll]  # each once, in the order of their latest measurements
    first_measured_at: str
    changes: list[Change]
    damage: str | None  # names the entries that could not be read


class Reading(NamedTuple):
    """A cloth's measurement, or the withdrawal of one."""

    at: str
    lot: str
    name: str | None  # if the weaver gave one
    number: int  # in its lot; 0 in format 1
    swatches: int  # in the lot, with this one
    lab: Lab
    passed: bool | None = None
    is_withdrawal: bool = False


def read_job_history(data_dir: Path, job: str | None = None) -> JobHistory:
    source, changes = data_dir / FILE_NAME, list[Change]()
    name_of, basis_of = attrgetter("job.name"), attrgetter("conditions")
    with open_job(data_dir, job, Started, name_of, basis_of) as (journal, alike, left_out):
        last = alike[-1].start
        read = [each for run in alike for each in readings_of(journal, run, changes)]
        if not (measured := standing(last.job.name, [reading for reading, _ in read])):
            raise InputError(
                f"{source}: no cloth of {shown(last.job.name)} has been measured yet. Measure one "
                + phrase("with `chromaloop loom cloth`, or name another job with {job}.")
            )
    rolls = [
        read[places[-1]][1]._replace(name=name, measurements=len(places))
        for (_, name), places in measured.items()
    ]
    first_at = read[min(map(min, measured.values()))][0].at
    return JobHistory(last, len(alike), left_out, rolls, first_at, changes, journal.damage())


def readings_of(
    journal: Journal, run: Run[Started], changes: list[Change]
) -> Iterator[tuple[Reading, Roll]]:
    """Each with a roll that is yet to be named. All else that happened goes to `changes`."""
    start, at, first, end = run
    changes.append(Change(at, STATION, "start", start.latched or "The station started."))
    plans = {each.id: each.record for each in journal.records(Plan, after=first, before=end)}
    for (number, when, record), command in decisions_of(journal, run, Command, Decision, changes):
        plan = plans.get(number + 1)  # a changed plan directly follows its decision
        if not command:
            changes.append(Change(when, STATION, record.outcome, record.reason))
        elif record.outcome == "refused" or command.action == "identify":
            continue
        elif command.action in ("cloth", "keep") and plan and not plan.doubted:
            swatch, grade = plan.swatches[-1], record.grade
            told = swatch.name or command.name, swatch.number, len(plan.swatches)
            reading = Reading(
                when, start.job.lot, *told, swatch.colour.lab, grade.passed if grade else None
            )
            yield reading, Roll("", when, start, swatch, plan.target, grade)
        else:
            if gone := record.withdrawn:
                reading = Reading(when, "", None, gone.number, 0, gone.colour.lab, None, True)
                yield reading, Roll("", when, start, gone, None, None)
            by = command.by or UNNAMED
            changes.append(Change(when, by, command.action, _result(command, record)))


def standing(job: str, readings: Sequence[Reading]) -> dict[tuple[str, str], list[int]]:
    """The places of the measurements that were not withdrawn, by their roll's lot and name.

    The rolls are in the order of their latest measurements.
    """
    names: dict[int, str] = {}
    taken: set[str] = set()
    for at, new in enumerate(readings):
        if not new.is_withdrawal:
            names[at] = new.name or automatic_name(job, new.number or new.swatches, taken)
            taken.add(names[at])
            continue
        for place in reversed(names):
            if readings[place].lab == new.lab and readings[place].number in (0, new.number):
                del names[place]
                break
    rolls: dict[tuple[str, str], list[int]] = {}
    for at, name in names.items():
        key = readings[at].lot, name
        rolls[key] = [*rolls.pop(key, []), at]
    return rolls


def _result(command: Command, decision: Decision) -> str:
    if command.action != "target":
        return decision.reason
    if not command.colour:
        return "The target is as before."
    return "The target is Lab {:.1f}, {:.1f}, {:.1f}.".format(*command.colour.lab)
