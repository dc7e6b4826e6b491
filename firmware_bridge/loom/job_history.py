"""One loom job as the journal tells it."""

from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from chromaloop.config.errors import InputError
from chromaloop.config.messages import phrase
from chromaloop.config.mistakes import shown
from chromaloop.firmware_bridge.loom.colour.lot import Swatch
from chromaloop.firmware_bridge.loom.colour.shade import Grade
from chromaloop.firmware_bridge.loom.colour.yarns import Colour
from chromaloop.firmware_bridge.loom.records import Command, Decision, Plan, Started
from chromaloop.firmware_bridge.loom.roll_names import automatic_name
from chromaloop.firmware_bridge.station.journal import FILE_NAME
from chromaloop.firmware_bridge.station.runs import STATION, UNNAMED, Change, decisions_of, open_job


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


def read_job_history(data_dir: Path, job: str | None = None) -> JobHistory:
    source = data_dir / FILE_NAME
    measured: list[Roll] = []
    taken: set[str] = set()
    changes: list[Change] = []
    name_of, basis_of = attrgetter("job.name"), attrgetter("conditions")
    with open_job(data_dir, job, Started, name_of, basis_of) as (journal, alike, left_out):
        last = alike[-1].start
        for run in alike:
            start, at, first, end = run
            changes.append(Change(at, STATION, "start", start.latched or "The station started."))
            plans = {
                each.id: each.record for each in journal.records(Plan, after=first, before=end)
            }
            for entry, command in decisions_of(journal, run, Command, Decision, changes):
                number, when, record = entry
                plan = plans.get(number + 1)  # a changed plan directly follows its decision
                if not command:
                    changes.append(Change(when, STATION, record.outcome, record.reason))
                elif record.outcome == "refused" or command.action == "identify":
                    continue
                elif command.action in ("cloth", "keep") and plan and not plan.doubted:
                    swatch = plan.swatches[-1]
                    in_lot = swatch.number or len(plan.swatches)
                    name = (
                        swatch.name or command.name or automatic_name(start.job.name, in_lot, taken)
                    )
                    taken.add(name)
                    measured.append(Roll(name, when, start, swatch, plan.target, record.grade))
                else:
                    if record.withdrawn:
                        _withdraw(measured, record.withdrawn)
                    by = command.by or UNNAMED
                    changes.append(Change(when, by, command.action, _result(command, record)))
        if not measured:
            raise InputError(
                f"{source}: no cloth of {shown(last.job.name)} has been measured yet. Measure one "
                + phrase("with `chromaloop loom cloth`, or name another job with {job}.")
            )
    rolls = _latest(measured)
    return JobHistory(last, len(alike), left_out, rolls, measured[0].at, changes, journal.damage())


def _withdraw(measured: list[Roll], gone: Swatch) -> None:
    """Removes the swatch's measurement. Its yarns may have been given other colours since."""
    for index, roll in reversed(list(enumerate(measured))):
        if roll.swatch.colour == gone.colour and roll.swatch.number in (0, gone.number):
            del measured[index]
            return


def _latest(measured: list[Roll]) -> list[Roll]:
    """The latest measurement of each roll. One name in two lots is two rolls."""
    rolls: dict[tuple[str, str], Roll] = {}
    for roll in measured:
        key = roll.start.job.lot, roll.name
        earlier = rolls.pop(key, None)
        rolls[key] = roll._replace(measurements=earlier.measurements + 1) if earlier else roll
    return list(rolls.values())


def _result(command: Command, decision: Decision) -> str:
    if command.action != "target":
        return decision.reason
    if not command.colour:
        return "The target is as before."
    return "The target is Lab {:.1f}, {:.1f}, {:.1f}.".format(*command.colour.lab)
