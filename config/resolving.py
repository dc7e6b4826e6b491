"""Checks a job against its station, and merges the two into a `PressSetup`."""

from pathlib import Path

from chromaloop.config.aims import built_in_aim
from chromaloop.config.errors import InputError
from chromaloop.config.job import (
    InkSettings,
    Job,
)
from chromaloop.config.job_aims import JobAims
from chromaloop.config.mistakes import input_error
from chromaloop.config.pairing import Pairing
from chromaloop.config.pairing_mistakes import pairing_mistakes
from chromaloop.config.schema import Mistake
from chromaloop.config.setup import PressSetup, UnitSetup
from chromaloop.config.station import Station


def resolve(station: Station, job: Job, aims: JobAims | None = None) -> PressSetup:
    """`aims` holds what the job's files say. Only a job that names no such file may go without."""
    if job.side == "both":
        front, back = (resolve(station, each, aims) for each in job.by_side())
        return front.with_back(back)
    pairing = Pairing(station, job, aims or _built_in_aims(station, job))
    if mistakes := list(pairing_mistakes(pairing)):
        raise input_error(job.path, mistakes)
    whole_bar, aim, bar = station.measurement.whole_bar, pairing.aim, pairing.bar()
    on_bar = (patch.tints_pct for strip in bar.strips for patch in strip)
    return PressSetup(
        job_name=job.name,
        customer=job.customer,
        job_id=job.job_id,
        quantity=job.quantity,
        aim_name=aim.name if aim else None,
        paper_name=job.paper,
        paper_lab=aim.paper if aim else None,
        is_paper_corrected=job.correct_for_paper is not None,
        aim_patches=pairing.aims.patches(pairing.inks_on_aim(), on_bar),
        model=job.model,
        conditions=pairing.conditions,
        scan_delay_impressions=station.measurement.scan_delay_impressions,
        whole_bar=not station.press.is_manual if whole_bar is None else whole_bar,
        limits=station.limits,
        ductor=station.press.ductor,
        units=pairing.units,
        press_units=len(station.press.inks),
        zones=station.press.zones,
        zone_width_mm=station.press.zone_width_mm,
        zone_1_side=station.press.zone_1_side,
        is_manual=station.press.is_manual,
        console=station.press.console,
        sheet_zones=pairing.sheet.zones,
        bar=bar,
        is_perfecting=len(set(pairing.sides.values())) > 1,
    )


def scanned_units(station: Station, job: Job) -> tuple[UnitSetup, ...]:
    """The units in use on the controlled sides, even with a blank plate. It checks nothing."""
    return tuple(u for each in job.by_side() for u in Pairing(station, each, JobAims()).scanned)


def scanned_settings(station: Station, job: Job) -> dict[str, InkSettings]:
    """The job's table for each ink under control, of a job that controls one side."""
    pairing = Pairing(station, job, JobAims())
    return {unit.ink: pairing.settings(unit.ink) for unit in pairing.units}


def _built_in_aims(station: Station, job: Job) -> JobAims:
    standards = (own.standard for own in scanned_settings(station, job).values())
    if isinstance(job.aim, Path) or job.correct_for_paper or any(standards):
        raise InputError(f"{job.path}: its aims have not been read. Call resolve_job.")
    try:
        return JobAims(job.aim and built_in_aim(job.aim, station.measurement.conditions))
    except ValueError as error:
        raise input_error(job.path, [Mistake(("aim",), str(error))]) from None
