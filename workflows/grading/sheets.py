"""Judges measured sheets against an aim or a job, as a station and its report would."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from chromaloop.config.errors import InputError
from chromaloop.config.job import Job, load_job
from chromaloop.config.loading import validated
from chromaloop.config.messages import phrase
from chromaloop.config.setup import PressSetup
from chromaloop.drivers.files.options import ReadOptions
from chromaloop.drivers.instruments.contract import Scan
from chromaloop.firmware_bridge.press.measured_job import CountedSheet, MeasuredJob
from chromaloop.workflows.grading.sheet_files import conditions_of, read_scan, sheet_files
from chromaloop.workflows.grading.sheet_reading import read_graded
from chromaloop.workflows.grading.sheet_setup import setup_for
from chromaloop.workflows.reports.job import for_json
from chromaloop.workflows.reports.press.figures import Deviation, PressFigures


class GradedSheet(NamedTuple):
    file: str
    passed: bool
    deviation: list[Deviation]
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Grading:
    sheets: list[GradedSheet]

    @property
    def passed(self) -> bool:
        return all(sheet.passed for sheet in self.sheets)

    def fields(self) -> dict[str, object]:
        return {"pass": self.passed, "deviation": for_json(self.sheets[-1].deviation)}


def grade_sheets(
    places: Sequence[Path],
    aim: str | None,
    job_file: Path | None,
    options: ReadOptions,
    asked: Mapping[str, Any],
) -> Grading:
    if (aim is None) == (job_file is None):
        raise InputError(phrase("Say what to judge by: either {aim:FOGRA51} or {job:job.toml}."))
    job = load_job(job_file) if job_file else validated({"name": aim, "aim": aim}, Path(), Job)
    scans = [read_scan(path, options) for path in sheet_files(places)]
    setup = setup_for(scans, job, conditions_of(scans[0], asked))
    return Grading([_graded(scan, setup) for scan in scans])


def _graded(scan: Scan, setup: PressSetup) -> GradedSheet:
    _, bar, notes = read_graded(scan, setup)
    solids = [(*bar.of((unit.ink, 100)).lab, np.nan) for unit in setup.units]
    sheet = CountedSheet("", 1, False, False, solids)
    job = MeasuredJob(setup=setup, sheets=[sheet], reference=bar, reference_inks=[], sample=[])
    deviation = list(PressFigures(job).deviations())
    return GradedSheet(scan.source, all(each.within for each in deviation), deviation, notes)
