"""Judges measured sheets against an aim or a job, as a station and its report would."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.config.errors import InputError
from chromaloop.config.job import SIDES, Job, SheetSide, load_job
from chromaloop.config.loading import validated
from chromaloop.config.messages import Option, phrase
from chromaloop.config.setup import PressSetup
from chromaloop.config.station import load_station
from chromaloop.drivers.files.options import ReadOptions
from chromaloop.drivers.instruments.contract import Scan
from chromaloop.firmware_bridge.press.control.targets import Targets
from chromaloop.firmware_bridge.press.jobs.resolving import resolve_job
from chromaloop.firmware_bridge.press.measured_job import MeasuredJob
from chromaloop.inference.ink.runtime import InkLaw, InkModel
from chromaloop.workflows.grading.one_sheet import in_zones, measured_sheet
from chromaloop.workflows.grading.sheet_files import conditions_of, of_side, read_scan, sheet_files
from chromaloop.workflows.grading.sheet_grades import GradedSheet, SheetGrades, SideGrades
from chromaloop.workflows.grading.sheet_setup import last_zone, setup_for
from chromaloop.workflows.reports.press.figures import PressFigures
from chromaloop.workflows.reports.press.outcome import outcome

_FEW_SHEETS = 10
_SHEETS_AT_ONCE = 2  # half of a sheet's time is in onnxruntime, which frees the interpreter
_SAMPLE_SHEETS = 50  # evenly spread, for the report's figures on tints, greys and overprints


def grade_sheets(
    places: Sequence[Path],
    aim: str | None,
    job_file: Path | None,
    options: ReadOptions,
    measured: Mapping[str, Any],
    station_file: Path | None = None,
    side: SheetSide | None = None,
) -> SheetGrades | SideGrades:
    """Each sheet is judged on its own. `measured` has the conditions that a person has given."""
    if (aim is None) == (job_file is None):
        raise InputError(phrase("Say what to judge by: either {aim:FOGRA51} or {job:job.toml}."))
    job = load_job(job_file) if job_file else _job_of(str(aim))
    if job.reprint_of and not station_file:
        raise InputError(
            f"{job.path}, reprint_of: only the station has that job's OK sheet. "
            + phrase("Give {station:station.toml}.")
        )
    scans = [read_scan(path, options) for path in sheet_files(places)]
    whole = None
    if station_file:
        if any(measured.values()):
            raise InputError(f"{station_file}: it states how sheets are measured. Give no others.")
        _, whole = resolve_job(load_station(station_file), job)
    conditions = whole.conditions if whole else conditions_of(scans, options, measured)
    if job.side != "both":
        _check_side(job, side, scans)
        return _graded(of_side(scans, side), job, conditions, whole)
    if not side and (unsaid := next((scan for scan in scans if not scan.side), None)):
        raise InputError(
            f"{unsaid.source}: it does not say which side it shows, and the job has two. Add the "
            + phrase("keyword SIDE with front or back, or grade one side with {side:front}.")
        )
    parts: dict[SheetSide, SheetGrades | None] = dict.fromkeys([side] if side else SIDES)
    for each in parts:
        if side or any(scan.side == each for scan in scans):
            part = _graded(of_side(scans, each), job.on(each), conditions, whole and whole.on(each))
            parts[each] = replace(part, job=replace(part.job, side=each))
    return SideGrades(job.name, parts)


def _check_side(job: Job, side: SheetSide | None, scans: Sequence[Scan]) -> None:
    """A job that names one side has nothing to judge the other by."""
    if not job.side:
        return
    if side not in (None, job.side):
        raise InputError(f'{job.path}, side: it controls only the {job.side}. Write side = "both".')
    if not side and (other := next((s for s in scans if s.side not in (None, job.side)), None)):
        raise InputError(
            f"{other.source}: it shows the {other.side}, and the job controls only the {job.side}. "
            + phrase("To leave such files out, give {}.", Option("side", job.side))
        )


def _graded(
    scans: Sequence[Scan], job: Job, conditions: Conditions, on_station: PressSetup | None
) -> SheetGrades:
    """Grades the sheets of one side."""
    by_width = {last_zone(scan): Path(scan.source) for scan in scans}
    setups = {
        last: on_station or setup_for(file, last, job, conditions)
        for last, file in by_width.items()
    }
    law = InkLaw(optimise=len(scans) > _FEW_SHEETS)
    model = InkModel.load(job.model, conditions) if job.model else None
    sampled = set(np.linspace(0, len(scans) - 1, _SAMPLE_SHEETS).round().tolist())
    graded: list[GradedSheet] = []
    sheets, sample, worst_at = [], [], 0

    def grade(at: int) -> tuple[MeasuredJob, GradedSheet]:
        scan = scans[at]
        setup = setups[last_zone(scan)]
        placed = scan if on_station else in_zones(scan)
        alone, notes = measured_sheet(placed, at + 1, setup, Targets(setup, law, model))
        figures = PressFigures(alone)
        deviations = list(figures.deviations())
        return alone, GradedSheet(
            scan.source, outcome(deviations), deviations, figures.paper(), notes
        )

    with ThreadPoolExecutor(_SHEETS_AT_ONCE) as pool:
        for at, (alone, sheet) in enumerate(pool.map(grade, range(len(scans)))):
            graded.append(sheet)
            if at == 0 or sheet.rank < graded[worst_at].rank:
                worst, worst_at = alone, at
            sheets += alone.sheets
            sample += [alone.reference] * (at in sampled)
    worst_sheet = worst_at if len(scans) > 1 else None
    return SheetGrades(
        graded, replace(worst, sheets=sheets, sample=sample, worst_sheet=worst_sheet)
    )


def _job_of(aim: str) -> Job:
    return validated({"name": "Graded sheets", "aim": aim}, Path("grade"), Job)
