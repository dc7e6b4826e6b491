"""Writes a job's preset to a file, whether or not its station runs. It sends nothing to a press."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from chromaloop.config.errors import InputError
from chromaloop.config.inks import INK_NAMES
from chromaloop.config.job import Job, load_job
from chromaloop.config.messages import phrase
from chromaloop.config.saving import Kind, save_bytes, saving
from chromaloop.config.setup import PressSetup
from chromaloop.config.station import Station
from chromaloop.drivers.files.prepress.form import Form, Separation
from chromaloop.drivers.files.prepress.write_jdf import jdf_bytes, xjdf_bytes
from chromaloop.drivers.files.write import csv_bytes
from chromaloop.drivers.machines.contract import PressStatus
from chromaloop.firmware_bridge.press.control.moves import Steps
from chromaloop.firmware_bridge.press.control.on_forecast import planned_preset
from chromaloop.firmware_bridge.press.jobs.last_job import last_job
from chromaloop.firmware_bridge.press.jobs.past_runs import past_runs
from chromaloop.firmware_bridge.press.jobs.resolving import resolve_job
from chromaloop.firmware_bridge.press.jobs.start import JobStarter, ReadyJob
from chromaloop.firmware_bridge.press.records import Decision, Seen, Started
from chromaloop.firmware_bridge.press.view import PressReply
from chromaloop.firmware_bridge.station import remote
from chromaloop.firmware_bridge.station.engagement import Engagement
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME, Journal
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.runs import naming_damage
from chromaloop.workflows.operating import send

_COVERAGE_WRITERS = {".jdf": jdf_bytes, ".xjdf": xjdf_bytes}
_HEADINGS = ["unit", "ink", "zone", "key_pct", "key_console", "sweep_pct", "sweep_console"]
_UNUSED_STEPS = Steps(0.1, 0.1)  # a planned preset is in the console's steps


class _Preset(NamedTuple):
    setup: PressSetup
    plan: Decision


def write_preset(
    station: Station, job_file: Path | None, out: Path, force: bool, note: Callable[[str], None]
) -> str:
    """Writes the preset of this job, or else of the running or last one. Returns the job's name."""
    if (suffix := out.suffix.lower()) not in (".csv", *_COVERAGE_WRITERS):
        raise InputError(
            f"{out}: end its name in .csv for keys and sweeps, or in .jdf or .xjdf for coverage."
        )
    job = load_job(job_file) if job_file else None
    with _journal(station) as journal, naming_damage(journal):
        if job or not (preset := _of_running_job(station, journal)):
            job = job or last_job(station, next(past_runs(journal), None), note)
            preset = _of_job(station, journal, job, note)
        else:
            job = _running_job(journal)
    if suffix == ".csv":
        content = _keys_csv(preset)
        note(preset.plan.reason)
    else:
        content = _COVERAGE_WRITERS[suffix](_forms(station, preset.setup, note))
    inputs = [station.path, job.path, job.prepress and job.prepress.source]
    with saving([(out, Kind(suffix))], force, inputs) as drafts:
        save_bytes(drafts[out], content)
    return preset.setup.job_name


@contextmanager
def _journal(station: Station) -> Iterator[Journal]:
    """Opens the station's journal for reading or, if it has never run, an empty one elsewhere."""
    with ExitStack() as stack:
        is_new = not (station.data_dir / FILE_NAME).exists()
        folder = Path(stack.enter_context(TemporaryDirectory())) if is_new else station.data_dir
        yield stack.enter_context(open_journal(folder, writable=is_new))


def _of_running_job(station: Station, journal: Journal) -> _Preset | None:
    with suppress(remote.NoStationError, remote.NotStartedError):
        send(station.data_dir)  # a waiting station would refuse the command in words alone
        reply = PressReply.model_validate_json(send(station.data_dir, action="plan_preset"))
        start = journal.newest(Started)
        if not (reply.decision and start and start.record.setup.job_name == reply.view.job):
            raise InputError(
                f"{station.path}: the running job is not the journal's last. "
                + phrase("Try again, or name the job with {job}.")
            )
        return _Preset(start.record.setup, reply.decision)
    return None


def _running_job(journal: Journal) -> Job:
    start = journal.newest(Started)
    assert start
    return Job.model_validate(start.record.job, context=Path(start.record.job_path))


def _of_job(station: Station, journal: Journal, job: Job, note: Callable[[str], None]) -> _Preset:
    """Starts the job in memory, on the press as the journal last saw it."""
    job, setup = resolve_job(station, job)
    planned = setup
    last = journal.newest(Seen)
    known = last.record.setpoints_pct if last else {}
    if last and all(len(known.get(unit.index, ())) == setup.zones for unit in setup.units):
        seen = last.record
    else:  # its keys are as unknown as a manual press's
        status = PressStatus("printing", False, 0, 0, setup.press_units, setup.zones, None)
        seen = Seen(status=status, setpoints_pct={})
        planned = setup.model_copy(update={"is_manual": True})
    jobs = JobStarter(station, journal, _UNUSED_STEPS, job.path.parent, trial=False)
    _, control, _ = jobs.start(ReadyJob(job, planned, None, None), seen, Engagement("advise"), 0)
    control.handle(jobs.load_priors(setup, note))
    return _Preset(setup, planned_preset(control))


def _keys_csv(preset: _Preset) -> bytes:
    setup, plan = preset
    if plan.outcome == "refused":
        raise InputError(f"{setup.job_name}: {plan.reason}")
    rows, console = [], setup.console
    for unit in (unit for unit in setup.units if unit.index in plan.keys_pct):
        sweep_pct = plan.sweeps_pct.get(unit.index)
        sweep = _cells(sweep_pct, console.sweep.reading)
        for zone in range(setup.zones):
            key = _cells(plan.keys_pct[unit.index].get(zone), console.keys.reading)
            rows.append((str(unit.index + 1), unit.name, str(zone + 1), *key, *sweep))
    return csv_bytes(_HEADINGS, list(zip(*rows, strict=True)))


def _cells(pct: float | None, reading: Callable[[float], float]) -> tuple[str, str]:
    return ("", "") if pct is None else (f"{round(pct, 2) + 0.0:g}", f"{reading(pct):g}")


def _forms(station: Station, setup: PressSetup, note: Callable[[str], None]) -> list[Form]:
    """Gives each side's coverage in the press's zones, from the left of the form."""
    from_left = 1 if station.prepress.zone_1_edge == "left" else -1
    size_mm = setup.zones * setup.zone_width_mm, station.prepress.print_length_mm
    forms = []
    for side in setup.sides:
        # The units of a double hit share one separation.
        by_ink = {unit.ink: unit.coverage_pct for unit in setup.on(side).units}
        separations = tuple(
            Separation(INK_NAMES.get(ink, ink), np.array(pct)[::from_left] / 100, *size_mm)
            for ink, pct in by_ink.items()
            if pct is not None
        )
        if separations:
            forms.append(Form(setup.job_name, side, separations))
    if not forms:
        raise InputError(f"{setup.job_name}: no ink has coverage. Give it in the job file.")
    if left := [unit.name for unit in setup.units if unit.coverage_pct is None]:
        note(f"Left out, as without coverage: {', '.join(left)}.")
    return forms
