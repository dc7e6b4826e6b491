"""A press station that has printed some jobs and learnt from them."""

import shutil
from pathlib import Path

import numpy as np

from benchmarks import report
from benchmarks.commands.timing import SEED, Rows, command, free_port, running
from chromaloop.config.aims import AIMS
from chromaloop.config.job import load_job
from chromaloop.config.station import load_station
from chromaloop.console.running import in_background
from chromaloop.firmware_bridge.press.assembly import open_station
from chromaloop.firmware_bridge.station.model_store import FOLDER, LearntModels
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.forms import mount_printable_form
from chromaloop.simulators.press.machine import SimulatedPress
from chromaloop.simulators.press.modbus import ModbusPress
from chromaloop.simulators.press.scanner import Scanner, colour_bar

_INKS, _JOBS, _SCANS_A_JOB, _LONG_SCANS = ["K", "C", "M", "Y"], 2, 15, 1_000
_STEPS = (
    *("status", "status --json", "hold", "mode approve", "approve", "reject", "lock C 3"),
    *("release", "nudge M darker", "ok-sheet", "dry --cancel", "scan", "preset", "job"),
)
RUN = "run station.toml --job job.toml"


def new_press() -> ModbusPress:
    inks, no_form = builtin_inks(_INKS, seed=SEED), np.zeros((len(_INKS), report.ZONES))
    return ModbusPress(SimulatedPress(inks, no_form, seed=SEED))


def measure(folder: Path, scale: int) -> Rows:
    with new_press() as console:
        write_station(folder, console)
        (folder / "scans").mkdir()
        for number in range(_JOBS * scale):
            print_job(folder, console, SEED + number)
        history = f"{_JOBS} jobs of {_SCANS_A_JOB} scans"
        for line in ("learn", "replay", "report --out report", "backup --out all.zip"):
            yield f"{line.split()[0]}, {history}", command(folder, _at_station(line))
        yield "check", command(folder, "check station.toml --job job.toml")
        with running(folder, RUN) as station, station.page() as page:
            page.get("/api/state").raise_for_status()
            yield f"run with the page, {history}", station.so_far()
            scan(folder, console, 100)
            for path in ("/", "/api/session", "/api/state"):
                yield f"GET {path}", station.route(page, path)
            yield "POST /api/command", station.route(page, "/api/command", {"action": "hold"})
            for line in _STEPS:
                yield line, command(folder, _at_station(line))
        yield from _long_journal(folder, console, scale)
    if LearntModels(folder / "data").versions():
        yield (
            "rollback",
            command(folder, "rollback station.toml"),
        )


def _long_journal(learnt: Path, console: ModbusPress, scale: int) -> Rows:
    (folder := learnt / "long").mkdir()
    report.make(folder, _LONG_SCANS * scale)
    write_station(folder, console)
    shutil.copytree(learnt / "data" / FOLDER, folder / "data" / FOLDER, dirs_exist_ok=True)
    for line in ("report --out report", "backup --out all.zip"):
        yield f"{line.split()[0]}, {_LONG_SCANS:,} scans", command(folder, _at_station(line))
    with running(folder, RUN) as station, station.page() as page:
        page.get("/api/state").raise_for_status()
        yield f"run with the page, {_LONG_SCANS:,} scans and those models", station.so_far()


def _at_station(line: str) -> str:
    name, _, rest = line.partition(" ")
    return f"{name} station.toml {rest}"


def write_station(folder: Path, console: ModbusPress) -> None:
    text = report.STATION.format(inks=_INKS, zones=report.ZONES)
    text = text.replace("tcp://127.0.0.1:5020", console.url)
    (folder / "station.toml").write_text(f"{text}[web]\nport = {free_port()}\n")


def mount_job(folder: Path, console: ModbusPress, seed: int) -> str:
    """Mounts a new form with its keys far out, writes its job file, and returns its name."""
    press, aims = console.press, AIMS["FOGRA51"]["white"].solids
    best_um = np.array([ink.best_film_um(aims[ink.name]) for ink in press.inks])
    mount_printable_form(press, best_um, seed)
    press.start_badly(best_um, np.random.default_rng(seed))
    job = f'name = "Job {seed}"\naim = "FOGRA51"\n'
    for ink, coverage in zip(_INKS, press.coverage_pct.tolist(), strict=True):
        job += f"[inks.{ink}]\ncoverage_pct = {coverage}\n"
    (folder / "job.toml").write_text(job)
    return f"Job {seed}"


def print_job(folder: Path, console: ModbusPress, seed: int) -> None:
    mount_job(folder, console, seed)
    files = load_station(folder / "station.toml"), load_job(folder / "job.toml")
    with open_station(*files, "auto") as loop, in_background(loop):
        scan_job(folder, console)


def scan_job(folder: Path, console: ModbusPress) -> None:
    for _ in range(_SCANS_A_JOB):
        scan(folder, console, 60)


def scan(folder: Path, console: ModbusPress, after_sheets: int) -> None:
    sheet = console.print_sheets(after_sheets)[-1]
    scanner = Scanner(console.press.inks, seed=sheet.impression)
    (folder / "draft").write_text(scanner.cgats(sheet, colour_bar(_INKS, report.ZONES)))
    (folder / "draft").rename(folder / "scans" / f"{sheet.impression}.txt")
    assert console.await_finished_scan(sheet.impression)
