"""Tallies a loom's run, and adds runs up to jobs with the rolls that their reports list."""

from collections.abc import Iterator, Sequence

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.firmware_bridge.loom.job_history import Reading, readings_of, standing
from chromaloop.firmware_bridge.loom.records import INSTRUMENT_IS_BACK, Fault, Started
from chromaloop.firmware_bridge.station.journal.entries import Journal
from chromaloop.firmware_bridge.station.journal.runs import Change, Run
from chromaloop.firmware_bridge.station.journal.tallies import (
    JobFigures,
    Pause,
    Tallies,
    Tally,
    seconds,
    where_and_when,
)

OVERRIDES = ("hold", "reject")


class LoomTally(Tally):
    conditions: Conditions
    readings: list[Reading]


def _tally(journal: Journal, run: Run[Started], pause: Pause) -> LoomTally:
    changes: list[Change] = []
    readings = []
    for reading, _ in readings_of(journal, run, changes):
        pause()
        readings.append(reading)
    # A fault that holds the loom is among the station's own holds.
    alarms = [each.at for each in changes if each.action == "held"]
    for _, at, fault in journal.records(Fault, after=run.first, before=run.end):
        if not fault.latch and fault.reason != INSTRUMENT_IS_BACK:
            alarms.append(at)
    job = run.start.job
    return LoomTally(
        **where_and_when(journal, run),
        job=job.name,
        job_id=job.job_id,
        customer=job.customer,
        overrides_s=[seconds(each.at) for each in changes if each.action in OVERRIDES],
        alarms_s=sorted(map(seconds, alarms)),
        conditions=run.start.conditions,
        readings=readings,
    )


def _figures(runs: Sequence[LoomTally]) -> Iterator[JobFigures]:
    for conditions in dict.fromkeys(run.conditions for run in runs):
        alike = [run for run in runs if run.conditions == conditions]
        readings = [reading for run in alike for reading in run.readings]
        rolls = [readings[places[-1]] for places in standing(runs[0].job, readings).values()]
        graded = [roll for roll in rolls if roll.passed is not None]
        yield JobFigures(
            alike,
            began_s=seconds(readings[0].at) if readings else alike[0].began_s,
            measured=len(rolls),
            judged_s=[seconds(roll.at) for roll in graded],
            passes=[bool(roll.passed) for roll in graded],
        )


TALLIES = Tallies(Started, LoomTally, _tally, _figures)
