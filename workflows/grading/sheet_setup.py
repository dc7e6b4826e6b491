"""The set-up that a station would have had, worked out from the sheets and the aim or job."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.config.bar import MAX_ZONES
from chromaloop.config.errors import InputError
from chromaloop.config.inks import find_ink
from chromaloop.config.job import Job, JobInk
from chromaloop.config.loading import validated
from chromaloop.config.resolving import resolve
from chromaloop.config.setup import PressSetup
from chromaloop.config.station import InstrumentSetup, Station
from chromaloop.drivers.instruments.contract import Scan
from chromaloop.firmware_bridge.press.jobs.resolving import read_aims

_ZONE_WIDTH_MM = 32.5  # no figure of a grade depends on it


def setup_for(file: Path, zones_named: int, job: Job, conditions: Conditions) -> PressSetup:
    """A file states its own patches and zones, so the job's bar and width play no part."""
    tables = {name: _on_one_side(ink, job, zones_named > 0) for name, ink in job.inks.items()}
    zones = max([zones_named, 1, *(len(each.coverage_pct or ()) for each in tables.values())])
    changes: dict[str, object] = {"bar": None, "sheet_width_mm": None, "inks": tables}
    if not job.units:  # unit numbers mean nothing without the station's order of inks
        changes |= {"unused_units": (), "back_units": (), "side": None}
    elif job.side:  # `tables` no longer holds the other side's settings
        numbers = range(1, len(job.units) + 1)
        others = (n for n in numbers if (n in job.back_units) != (job.side == "back"))
        changes["unused_units"] = (*job.unused_units, *others)
    press = {"inks": job.units or _inks(job), "zones": zones, "zone_width_mm": _ZONE_WIDTH_MM}
    measured = asdict(conditions)
    settings = {
        "name": "none",
        "instrument": {"driver": "folder"},
        "press": {"driver": "manual", **press},
        "measurement": {key: measured[key] for key in InstrumentSetup.model_fields},
    }
    station, job = validated(settings, file, Station), job.model_copy(update=changes)
    setup = resolve(station, job, read_aims(station, job))
    if not any(unit.aim_lab for unit in setup.units):
        raise InputError(
            f'{job.path}: no ink has a colour to be judged by. Add aim = "FOGRA51", or lab.'
        )
    return setup


def _inks(job: Job) -> list[str]:
    """The inks that every sheet must show, if the job does not list its units."""
    if job.unused_units:
        raise InputError(
            f"{job.path}, unused_units: with no station, it is not known which inks these are. "
            'Add the inks in unit order, as in units = ["K", "C", "M", "Y"].'
        )
    process = list("KCMY") if job.aim or not job.inks else []
    doubled = [ink for ink, own in job.inks.items() if own.on(job.one_side or "front").double_hit]
    return [*process, *(ink for ink in job.inks if not find_ink(ink, process)), *doubled]


def _on_one_side(ink: JobInk, job: Job, has_zones: bool) -> JobInk:
    """The ink's settings for the scanned side. Coverage is of no use without zones."""
    settings = ink.on(job.one_side or "front")
    coverage_pct = settings.coverage_pct
    if not has_zones and coverage_pct:
        coverage_pct = (max(coverage_pct),)
    return ink.model_copy(
        update={**dict(settings), "coverage_pct": coverage_pct, "front": None, "back": None}
    )


def last_zone(scan: Scan) -> int:
    """0 if the scan names no zones."""
    if scan.zones is None:
        return 0
    last = np.max(scan.zones, initial=0, where=np.isfinite(scan.zones))
    if last > MAX_ZONES:
        raise InputError(
            f"{scan.source}: its ZONE runs to {last:g}, and the limit is {MAX_ZONES}. "
            "Number the ink zones from 1, or remove that column."
        )
    return int(last)
