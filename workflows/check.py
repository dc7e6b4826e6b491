"""Checks a station's files and devices, and reports everything that is wrong at once."""

import os
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from chromaloop.config.errors import InputError
from chromaloop.config.inks import PAPER
from chromaloop.config.job import load_job
from chromaloop.config.loom import LoomStation, load_loom_job
from chromaloop.config.setup import PressSetup
from chromaloop.config.station import Station
from chromaloop.drivers.errors import DeviceError
from chromaloop.drivers.instruments.contract import Instrument
from chromaloop.drivers.machines.contract import Press
from chromaloop.drivers.machines.loom_contract import Loom, PlcLoom
from chromaloop.drivers.registry import make_instrument, make_loom, make_press
from chromaloop.firmware_bridge.loom.assembly import STARTS as LOOM_STARTS
from chromaloop.firmware_bridge.loom.assembly import first_plan, load_models
from chromaloop.firmware_bridge.loom.colour.forecast import model_for
from chromaloop.firmware_bridge.loom.control.cloth import constructions
from chromaloop.firmware_bridge.loom.links.instrument import prepare_instrument
from chromaloop.firmware_bridge.loom.loop import current_stock
from chromaloop.firmware_bridge.press import link
from chromaloop.firmware_bridge.press.assembly import STARTS as PRESS_STARTS
from chromaloop.firmware_bridge.press.control.guard import press_refusal
from chromaloop.firmware_bridge.press.control.watches.scale import ScaleWatch
from chromaloop.firmware_bridge.press.jobs.form_jobs import load_template
from chromaloop.firmware_bridge.press.jobs.hot_folder import prepress_files
from chromaloop.firmware_bridge.press.jobs.resolving import resolve_job
from chromaloop.firmware_bridge.press.jobs.start import load_model
from chromaloop.firmware_bridge.station import remote
from chromaloop.firmware_bridge.station.journal.disk_space import DiskSpace
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.retention import Starts, outlook
from chromaloop.firmware_bridge.station.journal.runs import Start
from chromaloop.firmware_bridge.station.machine import Finding
from chromaloop.firmware_bridge.station.scan_folder import make_first_scan_folder
from chromaloop.workflows.bar_drawing import bar_findings

_T = TypeVar("_T")


def check_press(station: Station, job_path: Path | None) -> list[Finding]:
    mistakes: list[str] = []

    def attempt(step: Callable[[], _T]) -> _T | None:
        try:
            return step()
        except InputError as error:
            mistakes.append(str(error))
            return None

    job = attempt(lambda: load_job(job_path)) if job_path else None
    instrument = attempt(lambda: make_instrument(station.instrument))
    press = attempt(lambda: make_press(station.press))
    setup = attempt(lambda: resolve_job(station, job)[1]) if job else None
    if setup:
        attempt(lambda: load_model(setup))
    if hot := station.hot_folder:
        attempt(lambda: load_template(station, hot.template))
        attempt(lambda: prepress_files(hot.path))
    if mistakes or not (instrument and press):
        raise InputError("\n".join(dict.fromkeys(mistakes)))
    notes: list[Finding] = []
    trials = {"instrument": lambda: _instrument(instrument)}
    if station.press.is_manual:
        notes.append(Finding("press", True, "It is a manual press, so there is no link to try."))
    else:
        trials["press"] = lambda: _press(press, station, notes)
    make_first_scan_folder(station)
    return [
        Finding("station", True, station.name),
        *([Finding("job", True, job.name)] if job else []),
        *_aim_findings(setup),
        *bar_findings(station, setup),
        *_devices(station.data_dir, **trials),
        *notes,
        *_disk_findings(station, PRESS_STARTS),
    ]


def _aim_findings(setup: PressSetup | None) -> list[Finding]:
    """Shows what the job's files were taken to say."""
    if not setup or not (setup.aim_patches or setup.is_paper_corrected):
        return []
    labs = {PAPER: setup.paper_lab} | {unit.name: unit.aim_lab for unit in setup.units}
    colours = ", ".join(
        f"{name} {' '.join(f'{value:z.1f}' for value in lab)}" for name, lab in labs.items() if lab
    )
    corrected = ", corrected for the paper" * setup.is_paper_corrected
    return [Finding("aim", True, f"{setup.aim_name or 'Standards'}{corrected}. Lab: {colours}.")]


def check_loom(station: LoomStation, job_path: Path | None) -> list[Finding]:
    instrument, loom = prepare_instrument(station), make_loom(station.loom)
    stock = current_stock(station)
    findings = [Finding("station", True, f"{station.name}, with {len(stock)} stocked yarns")]
    if job_path:
        job = load_loom_job(job_path)
        plan = first_plan(station, job, stock)
        models = load_models(job, station.measurement.conditions)
        findings.append(Finding("job", True, job.name))
        cloths = [cloth for _, cloth in constructions(plan, job.reed) if cloth]
        for key, model in zip(("model", "yarn_model"), models, strict=True):
            if model and (beyond := [each for each in cloths if not model_for(model, each)]):
                text = (
                    f"{getattr(job, key)} knows only cloths of one yarn, so it is not used for "
                    f"{beyond[0].weft.id} on {beyond[0].warp.id}: the uncalibrated law answers. "
                    "Train it on a table of warps and wefts."
                )
                findings.append(Finding(key, True, text, is_note=True))
    findings += _devices(
        station.data_dir, instrument=lambda: _instrument(instrument), loom=lambda: _loom(loom)
    )
    return findings + _disk_findings(station, LOOM_STARTS)


def _disk_findings(station: Station | LoomStation, starts: Starts[Start]) -> list[Finding]:
    """There are none until the station has run."""
    if not os.path.isfile(station.data_dir / FILE_NAME):  # noqa: PTH113 - it never raises
        return []
    try:
        with open_journal(station.data_dir) as journal:
            _, growth = outlook(journal, starts, station.journal.keep_days)
    except InputError as error:
        return [Finding("disk", True, str(error), is_note=True)]
    disk = DiskSpace.now(station.data_dir, growth)
    days = disk.days_left
    lasts = "" if days is None else f" That leaves room for {days:,} days."
    text = (
        f"{(disk.free_bytes or 0) / 1e9:,.1f} GB is free, and the journal grows by "
        f"{growth.bytes_per_day / 1e6:,.1f} MB a day."
        + (f" {disk.warning}" if disk.warning else lasts)
    )
    is_note = bool(disk.warning) and not disk.is_urgent
    return [Finding("disk", not disk.is_urgent, text, is_note)]


def _devices(data_dir: Path, **trials: Callable[[], str]) -> list[Finding]:
    """Tries each device, unless the station runs: a second caller could disturb them."""
    if not _is_running(data_dir):
        return [_try(part, describe) for part, describe in trials.items()]
    text = (
        "Not tried, because this station is running or measuring. "
        "See `chromaloop status`, or stop it and check again."
    )
    return [Finding(part, True, text, is_note=True) for part in trials]


def _is_running(data_dir: Path) -> bool:
    if not any(data_dir.glob("*.lock")):  # a claim would make files that a service cannot own
        return False
    try:
        with remote.claim(data_dir):
            return False
    except remote.ClaimedError:
        return True
    except InputError:  # the folder is another user's
        return False


def _loom(loom: Loom) -> str:
    with closing(loom):
        where = loom.open()
        return f"{where}, {loom.read_status().state}." if isinstance(loom, PlcLoom) else where


def _try(part: str, describe: Callable[[], str]) -> Finding:
    try:
        return Finding(part, True, describe())
    except DeviceError as error:
        return Finding(part, False, str(error))


def _instrument(instrument: Instrument | None) -> str:
    if instrument is None:
        return "There is none, so colours are typed or read from files."
    with closing(instrument):
        return instrument.open()


def _press(press: Press, station: Station, notes: list[Finding]) -> str:
    with closing(press):
        where, status = press.open(), press.read_status()
        link.check_size(press, status, len(station.press.inks), station.press.zones)
        keys = {unit: link.checked_setpoints(press, unit) for unit in range(status.units)}
        for unit in keys:
            press.read_positions_pct(unit)
        sweeps = {unit: pct for unit in keys if (pct := link.offered_sweep_pct(press, unit))}
        scale = ScaleWatch(press).look(where, keys, sweeps)
    if notice := scale.notice(has_sweeps=bool(sweeps)):
        notes.append(Finding("scale", True, notice, is_note=True))
    found = f"{where}, {status.state.replace('_', ' ')} at sheet {status.impression}."
    return f"{found} {press_refusal(status) or 'It allows remote key moves.'}"
