"""What an operator waits for at a job change, on a press with a history."""

import json
import time
from pathlib import Path

from benchmarks.commands import press
from benchmarks.commands.timing import SEED, Rows, Running, Taken, command, running
from chromaloop.simulators.press.modbus import ModbusPress
from chromaloop.workflows.operating import send

_JOBS, _CHANGES = 20, 5


def measure(folder: Path, scale: int) -> Rows:
    with press.new_press() as console:
        press.write_station(folder, console)
        (folder / "scans").mkdir()
        for number in range(_JOBS * scale):
            press.print_job(folder, console, SEED + number)
            for scan in (folder / "scans").iterdir():  # or each start would read them all again
                scan.unlink()
        yield from after_history(folder, console, SEED + _JOBS * scale)


def after_history(folder: Path, console: ModbusPress, seed: int) -> Rows:
    yield f"learn, {_JOBS} jobs, for the first time", command(folder, "learn station.toml")
    press.mount_job(folder, console, seed)
    with running(folder, f"{press.RUN} --mode auto") as station:
        station.line_with("page is at")
        waits = []
        for number in range(1, _CHANGES + 1):
            _print(folder, console, station)
            waits.append(_change(folder, station, press.mount_job(folder, console, seed + number)))
        median = sorted(waits, key=lambda taken: taken.wall_s)[_CHANGES // 2]
        yield f"job command to preset, {_JOBS} jobs, median", median
        _print(folder, console, station)
    yield f"learn, {_JOBS} jobs, after the station's last", command(folder, "learn station.toml")


def _print(folder: Path, console: ModbusPress, station: Running) -> None:
    station.await_children()  # a real job takes minutes, which a simulated one does not
    press.scan_job(folder, console)


def _change(folder: Path, station: Running, job: str) -> Taken:
    """The CPU time is the station's alone, as the learner has yet to end."""
    cpu_s, wall_s = station.so_far().cpu_s, time.perf_counter()
    send(folder / "data", action="job", job=job)
    answer = json.loads(send(folder / "data", action="preset"))["decision"]
    assert answer["outcome"] == "sent", answer["reason"]
    assert "earlier jobs" in answer["reason"], answer["reason"]
    return Taken(station.so_far().cpu_s - cpu_s, time.perf_counter() - wall_s)
