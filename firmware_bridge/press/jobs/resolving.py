"""From a job to its setup, with every file that the job names."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from chromaloop.config.errors import InputError
from chromaloop.config.job import Job
from chromaloop.config.job_aims import JobAims
from chromaloop.config.mistakes import input_error
from chromaloop.config.resolving import resolve, scanned_settings
from chromaloop.config.schema import Mistake
from chromaloop.config.setup import PressSetup
from chromaloop.config.station import Station
from chromaloop.drivers.files.aims import read_aim, read_paper, read_standard


def resolve_job(station: Station, job: Job) -> tuple[Job, PressSetup]:
    """The job with its prepress file's coverage, and its setup."""
    if job.prepress:  # the prepress readers are slow to import
        from chromaloop.firmware_bridge.press.jobs.coverage import with_coverage

        job = with_coverage(station, job)
    setup, *back = (resolve(station, each, read_aims(station, each)) for each in job.by_side())
    if back:
        setup = setup.with_back(*back)
    if job.reprint_of:
        from chromaloop.firmware_bridge.press.jobs.reprint import as_reprint

        setup = as_reprint(station, job, job.reprint_of, setup)
    return job, setup


def read_aims(station: Station, job: Job) -> JobAims:
    """Reads the job's aim, paper and standards, and reports all that is wrong with them at once."""
    conditions = station.measurement.conditions
    mistakes: list[Mistake] = []

    @contextmanager
    def at(*place: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            mistakes.append(Mistake(place, str(error)))

    aim, standards = None, {}
    with at("aim"):
        aim = read_aim(job.aim, conditions) if job.aim else None
    if aim and (paper := job.correct_for_paper):
        with at("correct_for_paper"):
            aim = aim.on_paper(read_paper(paper, conditions) if isinstance(paper, Path) else paper)
    for ink, own in scanned_settings(station, job).items():
        if own.standard:
            with at("inks", ink, "standard"):
                standards[ink] = read_standard(own.standard, ink, own.sample, conditions)
    if mistakes:
        raise input_error(job.path, mistakes)
    return JobAims(aim, standards)
