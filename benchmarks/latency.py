"""From a 200-patch scan landing in the folder to a journalled, read-back command.

    python -m benchmarks.latency [--training]

The station is `chromaloop run` in a process of its own, on a simulated press of 4 units and
40 zones on loopback. Linux only: memory is read from /proc.
"""

import argparse
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

import numpy as np

from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.machine import SimulatedPress
from chromaloop.simulators.press.modbus import ModbusPress
from chromaloop.simulators.press.scanner import Scanner, colour_bar

INKS, ZONES, SCANS = ["K", "C", "M", "Y"], 40, 600
_FIRST_PREDICTION = 1130  # the station's first write after it has journalled the read-back


class TimedPress(ModbusPress):
    done_s = 0.0

    def _write(self, address, values):
        if address == _FIRST_PREDICTION:
            self.done_s = time.perf_counter()
        return super()._write(address, values)


def measure(folder: Path, console: TimedPress) -> list[float]:
    scanner, bar = Scanner(console.press.inks), colour_bar(INKS, ZONES)
    rng, times_ms = np.random.default_rng(0), []
    for number in range(SCANS):
        sheet = console.print_sheets(50)[-1]
        draft = folder / "draft"
        draft.write_text(scanner.cgats(sheet, bar))
        writes = len(console.writes)
        time.sleep(rng.uniform(0.01, 0.05))  # land anywhere in the station's polling cycles
        start_s = time.perf_counter()
        draft.rename(folder / "scans" / f"{number}.txt")
        assert console.await_finished_scan(sheet.impression)
        if any(w.address >= 1000 and w.address % 200 < ZONES for w in console.writes[writes:]):
            times_ms.append(1000 * (console.done_s - start_s))
    return times_ms


@contextmanager
def running_station(web: str) -> Iterator[tuple[Path, TimedPress]]:
    """With these keys under [web]. At the end, it prints what the station took."""
    coverage = np.random.default_rng(0).uniform(10, 25, (len(INKS), ZONES))
    press = SimulatedPress(builtin_inks(INKS), coverage)
    press.make_ready(1.0, 0.8)
    with tempfile.TemporaryDirectory() as name, TimedPress(press) as console:
        folder = Path(name)
        (folder / "job.toml").write_text('name = "Timing"\naim = "FOGRA51"\n')
        (folder / "station.toml").write_text(
            'name = "Timing"\n[instrument]\ndriver = "folder"\npath = "scans"\n[press]\n'
            f'driver = "modbus"\nurl = "{console.url}"\ninks = {INKS}\nzones = {ZONES}\n'
            f"zone_width_mm = 32.5\n[web]\n{web}\n"
        )
        command = ["run", "station.toml", "--job", "job.toml", "--mode", "auto"]
        start_s = time.perf_counter()
        station = subprocess.Popen(
            [sys.executable, "-m", "chromaloop.console", *command],
            cwd=folder,
            stderr=subprocess.DEVNULL,
        )
        try:
            assert console.await_heartbeat(30)
            ready_s = time.perf_counter() - start_s
            yield folder, console
            status = Path(f"/proc/{station.pid}/status").read_text()
        finally:
            station.terminate()
            station.wait()
    peak_mb = int(status.split("VmHWM:")[1].split()[0]) / 1024
    print(f"ready after {ready_s:.2f} s; peak memory {peak_mb:.0f} MB")


@contextmanager
def training(folder: Path) -> Iterator[None]:
    """`chromaloop train` again and again, at the station's own priority."""
    command, done = [sys.executable, "-m", "chromaloop.console"], threading.Event()
    run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
    run([*command, "simulate", "table", "ink", "--out", "inks.csv"])

    def keep_training() -> None:
        while not done.is_set():
            run([*command, "train", "ink", "inks.csv", "--out", "inks.onnx"])

    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(keep_training)
        try:
            yield
        finally:
            done.set()
            work.result()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.latency")
    parser.add_argument("--training", action="store_true", help="while a model trains")
    beside = training if parser.parse_args().training else nullcontext
    with running_station("enabled = false") as (folder, console), beside(folder):
        times_ms = measure(folder, console)
    median_ms, p99_ms = np.percentile(times_ms, [50, 99])
    print(f"{len(times_ms)} of {SCANS} scans moved keys")
    print(f"scan to read-back: median {median_ms:.1f} ms, p99 {p99_ms:.1f} ms")


if __name__ == "__main__":
    main()
