"""One loom job as the journal tells it."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from chromaloop.config.errors import InputError
from chromaloop.config.mistakes import shown
from chromaloop.firmware_bridge.journal import FILE_NAME, open_journal
from chromaloop.firmware_bridge.loom.lot import Swatch
from chromaloop.firmware_bridge.loom.records import Command, Decision, Plan, Started
from chromaloop.firmware_bridge.loom.shade import Grade
from chromaloop.firmware_bridge.loom.yarns import Colour
from chromaloop.firmware_bridge.runs import (
    STATION,
    UNNAMED,
    Change,
    all_runs,
    gap_noted,
    runs_of_job,
)


class Roll(NamedTuple):
    name: str
    at: str
    start: Started  # its lot and tolerance
    swatch: Swatch
    target: Colour | None
    grade: Grade | None


@dataclass(frozen=True)
class Chronicle:
    start: Started
    runs: int
    runs_left_out: int  # under this name, but measured under other conditions
    rolls: list[Roll]
    changes: list[Change]


def read_chronicle(data_dir: Path, job: str | None = None) -> Chronicle:
    source = data_dir / FILE_NAME
    rolls: list[Roll] = []
    changes: list[Change] = []
    with open_journal(data_dir) as journal:
        runs = all_runs(journal, "loom_started", Started.model_validate_json)
        named = runs_of_job(runs, lambda start: start.job.name, job, source)
        last = named[-1].start
        alike = [run for run in named if run.start.conditions == last.conditions]
        for start, at, first, end in alike:
            changes.append(Change(at, STATION, "start", start.latched or "The station started."))
            kinds = ("loom_command", "loom_decision", "loom_plan", "gap")
            entries = list(journal.entries(*kinds, after=first, before=end))
            by_number = {entry.id: entry for entry in entries}
            commands = {
                entry.id: entry.read(Command) for entry in entries if entry.kind == "loom_command"
            }
            # A decision directly follows its cause, and the changed plan follows it.
            for entry in (entry for entry in entries if entry.kind in ("loom_decision", "gap")):
                if entry.kind == "gap":
                    changes.append(gap_noted(entry))
                    continue
                decision = entry.read(Decision)
                command = commands.get(entry.id - 1)
                if not command:
                    changes.append(Change(entry.at, STATION, decision.outcome, decision.reason))
                elif decision.outcome == "refused" or command.action == "identify":
                    continue
                elif command.action == "cloth":
                    plan = by_number[entry.id + 1].read(Plan)
                    name = command.name or f"{start.job.name} {len(plan.swatches)}"
                    swatch = plan.swatches[-1]
                    rolls.append(Roll(name, entry.at, start, swatch, plan.target, decision.grade))
                else:
                    by = command.by or UNNAMED
                    changes.append(Change(entry.at, by, command.action, _result(command, decision)))
    if not rolls:
        raise InputError(
            f"{source}: no cloth of {shown(last.job.name)} has been measured yet. Measure one "
            "with `chromaloop loom cloth`, or name another job with --job."
        )
    return Chronicle(last, len(alike), len(named) - len(alike), rolls, changes)


def _result(command: Command, decision: Decision) -> str:
    if command.action != "target":
        return decision.reason
    if not command.colour:
        return "The target is as before."
    return "The target is Lab {:.1f}, {:.1f}, {:.1f}.".format(*command.colour.lab)
