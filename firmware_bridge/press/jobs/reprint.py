"""Aims a reprint at the colour of an earlier job's OK sheet."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from chromaloop.config.aims import Lab
from chromaloop.config.errors import InputError
from chromaloop.config.inks import find_ink
from chromaloop.config.job import Job
from chromaloop.config.mistakes import did_you_mean, input_error, shown
from chromaloop.config.schema import Mistake
from chromaloop.config.setup import PressSetup, UnitSetup
from chromaloop.config.station import Station
from chromaloop.config.windows import ANY_INK, Window
from chromaloop.firmware_bridge.press.jobs.past_runs import LastRun, runs_of_job, scanned_sheet
from chromaloop.firmware_bridge.press.records import Started
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME, Journal
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.runs import naming_damage

# The conditions that bear on Lab. Densities are not compared.
_LAB_CONDITIONS = ("condition", "illuminant", "observer", "backing", "geometry")
_ROOM_DENSITY = 0.25  # around the signed density, for another batch of ink


def as_reprint(station: Station, job: Job, name: str, setup: PressSetup) -> PressSetup:
    """The setup with the named job's signed colours as its aims."""
    if name == job.name:
        raise _error(job, "this is the job's own name. Give the reprint another name.")
    if not (station.data_dir / FILE_NAME).exists():
        raise _error(job, f"this station has run no job yet, so it cannot know {shown(name)}.")
    with open_journal(station.data_dir) as journal, naming_damage(journal):
        before, signed = _signed_colours(journal, job, name)
    if changed := [
        f"{key} = {shown(was)}"
        for key in _LAB_CONDITIONS
        if (was := getattr(before.conditions, key)) != getattr(setup.conditions, key)
    ]:
        raise _error(
            job,
            f"the OK sheet of {shown(name)} was measured with {' and '.join(changed)}, so its "
            f"colours cannot be compared with today's. Set that in {station.path}, or remove this.",
        )
    by_side = len(before.sides) > 1 or len(setup.sides) > 1
    earlier = {unit.index: _earlier_unit(unit, signed, by_side=by_side) for unit in setup.units}

    def named(units: Iterable[UnitSetup]) -> str:
        return ", ".join(dict.fromkeys(u.ink + f" {u.side}" * by_side for u in units))

    if unaimed := [u for u in setup.units if not (earlier[u.index] or u.aim_lab or u.density)]:
        raise _error(
            job,
            f"the OK sheet of {shown(name)} has no {named(unaimed)}: it has "
            f"{named(signed)}. Give each other ink an aim, or list it in unused_units.",
        )
    if not any(earlier.values()):
        raise _error(job, f"{shown(name)} printed {named(signed)}, and this job none of them.")
    is_same_sheet = (before.zones, before.sheet_zones) == (setup.zones, setup.sheet_zones)
    units = []
    for unit in setup.units:
        if old := earlier[unit.index]:
            own = job.inks.get(find_ink(unit.ink, job.inks) or "")
            window = own.on(unit.side).density_window if own else None
            unit = _aimed_at(unit, old, window, is_same_sheet=is_same_sheet)
        units.append(unit)
    return setup.model_copy(update={"reprint_of": name, "units": tuple(units)})


def _earlier_unit(
    unit: UnitSetup, signed: Sequence[UnitSetup], *, by_side: bool
) -> UnitSetup | None:
    """The signed unit of this ink; of a double hit, at best the one with the same number."""
    alike = [
        old
        for old in signed
        if find_ink(unit.ink, [old.ink]) and (old.side == unit.side or not by_side)
    ]
    return min(alike, key=lambda old: old.index != unit.index, default=None)


def _aimed_at(
    unit: UnitSetup, signed: UnitSetup, own_window: Window | None, *, is_same_sheet: bool
) -> UnitSetup:
    return unit.model_copy(
        update={
            "aim_lab": signed.aim_lab,
            "is_signed": True,
            "density": None,
            "density_window": own_window or signed.density_window,
            "coverage_pct": unit.coverage_pct or (signed.coverage_pct if is_same_sheet else None),
        }
    )


def _signed_colours(
    journal: Journal, job: Job, name: str
) -> tuple[PressSetup, Sequence[UnitSetup]]:
    """The earlier job's setup, and its signed units, each aimed at its colour on the OK sheet."""
    if run := next(runs_of_job(journal, name), None):
        setup = run.start.setup
        if not run.adjustments.ok_sheet:
            first = setup.reprint_of and f" It was itself a reprint of {shown(setup.reprint_of)}."
            remedy = "Go back to it and mark one, or remove this."
            raise _error(job, f"{shown(name)} has no OK sheet.{first or ''} {remedy}")
        if not (units := _signed_units(journal, run)):
            raise _error(
                job, f"the OK sheet of {shown(name)} has densities but no colours. Remove this."
            )
        return setup, units
    if kept := journal.kept_signed(name):
        with suppress(ValueError):  # if it is damaged, the journal no longer holds the job
            setup = PressSetup.model_validate_json(kept)
            return setup, setup.units
    # A reprint that has begun has its aims, whatever became of the earlier job.
    if (run := next(runs_of_job(journal, job.name), None)) and run.start.setup.reprint_of == name:
        return run.start.setup, [u for u in run.start.setup.units if u.is_signed]
    raise _error(
        job,
        f"the journal holds no job {shown(name)}.{did_you_mean(name, journal.job_names(Started))} "
        "Give the name inside the earlier job's file.",
    )


def keep_signed_colours(writer: Journal, reader: Journal, end: int) -> None:
    """Keeps what a reprint needs of each job that has a run before entry `end`."""
    starts = reader.records(Started, before=end)
    for name in {start.record.setup.job_name for start in starts}:
        run = next(runs_of_job(reader, name), None)
        if run and (units := _signed_units(reader, run)):
            signed = run.start.setup.model_copy(update={"units": tuple(units)})
            writer.keep_signed(name, signed.model_dump_json())


def _signed_units(journal: Journal, run: LastRun) -> list[UnitSetup]:
    """Empty if the run has no OK sheet with colours."""
    setup = run.start.setup
    if not (ok_sheet := run.adjustments.ok_sheet):
        return []
    labs: dict[int, Lab] = ok_sheet.lab
    if not labs and (found := scanned_sheet(journal, setup.job_name, ok_sheet.number)):
        setup, labs = found[0], {ink.unit: ink.lab for ink in found[1].inks if ink.lab}  # format 1
    units = []
    for unit in setup.units:
        if unit.index in labs and unit.index in ok_sheet.density:
            density, (low, high) = (
                float(np.median(ok_sheet.density[unit.index])),
                unit.density_window,
            )
            low = max(min(low, density - _ROOM_DENSITY), ANY_INK[0])
            window = round(low, 2), round(max(high, density + _ROOM_DENSITY), 2)
            aimed = {"aim_lab": labs[unit.index], "density_window": window}
            units.append(unit.model_copy(update=aimed))
    return units


def _error(job: Job, text: str) -> InputError:
    return input_error(job.path, [Mistake(("reprint_of",), text)])
