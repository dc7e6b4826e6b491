"""A million impressions with random faults and operator actions. Do memory and scan time grow?

    python -m benchmarks.soak [--impressions N] [--seed N]

The station is `chromaloop run` in a process of its own, on a simulated press of 8 units and
64 zones on loopback. It exits 1 if the press received a move that it should not have. Linux only:
memory and CPU time are read from /proc. Its temporary files are deleted at the end.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks.soak_shift import INKS, LIMITS, ZONES, CheckingPress, Shift
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.machine import SimulatedPress

SHEETS_PER_SCAN, PARTS = 500, 10
_HEADINGS = (
    *("impressions", "memory MB", "threads", "open files", "scan ms median", "scan ms p95"),
    *("CPU ms a scan", "key moves", "journal MB"),
)


@contextmanager
def running_station(station_file: Path, console: CheckingPress) -> Iterator[Path]:
    """Yields its folder in /proc."""
    limits = "".join(f"{key} = {value}\n" for key, value in LIMITS.items())
    station_file.write_text(
        'name = "Soak"\n[instrument]\ndriver = "folder"\npath = "scans"\n[press]\n'
        f'driver = "modbus"\nurl = "{console.url}"\ninks = {INKS}\nzones = {ZONES}\n'
        f"zone_width_mm = 32.5\n[limits]\n{limits}[web]\nenabled = false\n"
    )
    command = ["run", station_file.name, "--job", "0.toml", "--mode", "auto"]
    log = station_file.with_name("log")
    with log.open("w") as file:
        station = subprocess.Popen(
            [sys.executable, "-m", "chromaloop.console", *command],
            cwd=station_file.parent,
            stderr=file,
        )
    try:
        if not console.await_heartbeat(60):
            raise TimeoutError("The station did not start.")
        yield Path(f"/proc/{station.pid}")
    finally:
        station.terminate()
        if station.wait():
            print(f"The station exited {station.returncode}:\n{log.read_text()[-2000:]}")
    if station.returncode:
        sys.exit(1)


def cpu_s(process: Path) -> float:
    user, system = (process / "stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def holdings(process: Path) -> tuple[float, int, int]:
    """Resident megabytes, threads and open files."""
    pages = int((process / "statm").read_text().split()[1])
    threads, files = (len(list((process / name).iterdir())) for name in ("task", "fd"))
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6, threads, files


def soak(shift: Shift, process: Path, impressions: int) -> None:
    console, data_dir = shift.console, shift.station_file.with_name("data")
    print(*_HEADINGS, sep=" | ")
    for part in range(1, PARTS + 1):
        if part % 2 and part > 1:
            shift.change_job()
        cpu_before_s, moves_before, times_s = cpu_s(process), console.key_moves, []
        while console.press.impression < impressions * part / PARTS:
            times_s.append(shift.print_and_scan(SHEETS_PER_SCAN))
        row = (
            console.press.impression,
            *holdings(process),
            *np.nanpercentile(times_s, [50, 95]) * 1000,
            (cpu_s(process) - cpu_before_s) * 1000 / len(times_s),
            console.key_moves - moves_before,
            sum(path.stat().st_size for path in data_dir.glob("journal*")) / 1e6,
        )
        cells = (f"{cell:{len(title)}.0f}" for cell, title in zip(row, _HEADINGS, strict=True))
        print(*cells, sep=" | ", flush=True)


def listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.most_common()) or "none"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--impressions", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.impressions < (least := 2 * PARTS * SHEETS_PER_SCAN):
        parser.error(f"--impressions must be at least {least}.")
    press = SimulatedPress(builtin_inks(INKS), np.full((len(INKS), ZONES), 15), seed=options.seed)
    start_s = time.monotonic()
    with tempfile.TemporaryDirectory() as name, CheckingPress(press) as console:
        shift = Shift(console, Path(name, "station.toml"), options.seed)
        with running_station(shift.station_file, console) as process:
            soak(shift, process, options.impressions)
    print(f"Simulated, in {time.monotonic() - start_s:.0f} s. Events: {listed(shift.events)}.")
    print(f"{console.key_moves} key moves and {console.sweep_moves} sweep moves were checked.")
    print(f"Breaches: {listed(console.breaches)}.")
    if console.breaches or not console.key_moves:
        sys.exit(1)


if __name__ == "__main__":
    main()
