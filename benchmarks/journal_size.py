"""How many bytes one scan adds to the journal's file, with its decision, looks and indexes.

    python -m benchmarks.journal_size [--scans 200] [--keep DIR] [--python PATH]

The station is `chromaloop run` in auto mode, on simulated presses that are scanned every 25
sheets. An OK sheet is marked a quarter of the way, and the rest of the scans are measured.
`--python` runs the station of another release, for its size alone.
"""

import argparse
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from chromaloop.firmware_bridge.press.records import Scanned, parse_record
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.recorder import entry_of
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.machine import SimulatedPress
from chromaloop.simulators.press.modbus import ModbusPress
from chromaloop.simulators.press.scanner import Scanner, colour_bar

PROCESS = ["K", "C", "M", "Y"]
PRESSES = ((PROCESS, 40), ([*PROCESS, "Spot1", "Spot2", "Spot3", "Spot4"], 64))
SHEETS_A_SCAN = 25


def write_files(folder: Path, console: ModbusPress, coverage_pct: np.ndarray) -> None:
    inks = console.press.inks
    (folder / "station.toml").write_text(
        'name = "Size"\n[instrument]\ndriver = "folder"\npath = "scans"\n[press]\n'
        f'driver = "modbus"\nurl = "{console.url}"\ninks = {[ink.name for ink in inks]}\n'
        f"zones = {coverage_pct.shape[1]}\nzone_width_mm = 32.5\n[web]\nenabled = false\n"
    )
    job = 'name = "Size"\naim = "FOGRA51"\n'
    for ink, row in zip(inks, coverage_pct.tolist(), strict=True):
        job += f"[inks.{ink.name}]\nlab = {ink.lab(1.0)[0].tolist()}\ncoverage_pct = {row}\n"
    (folder / "job.toml").write_text(job)
    (folder / "scans").mkdir()


def file_bytes(folder: Path) -> int:
    """Of the journal, once its log has been written into it."""
    with closing(sqlite3.connect(f"file:{folder}/data/journal.sqlite?mode=ro", uri=True)) as db:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return db.execute(query).fetchone()[0]


def bytes_per_scan(folder: Path, inks: list[str], zones: int, scans: int, python: str) -> float:
    program = [python, "-m", "chromaloop.console"]
    coverage_pct = np.random.default_rng(0).uniform(10, 25, (len(inks), zones)).round(1)
    press = SimulatedPress(builtin_inks(inks), coverage_pct)
    press.make_ready(1.0, 0.8)
    scanner, bar = Scanner(press.inks), colour_bar(inks, zones)
    with ModbusPress(press) as console:
        write_files(folder, console, coverage_pct)
        command = [*program, "run", "station.toml", "--job", "job.toml", "--mode", "auto"]
        station = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
        try:
            assert console.await_heartbeat(60)
            for number in range(scans):
                if number == scans // 4:
                    subprocess.run(
                        [*program, "ok-sheet", "station.toml"],
                        cwd=folder,
                        check=True,
                        stdout=subprocess.DEVNULL,
                    )
                    before_bytes = file_bytes(folder)
                sheet = console.print_sheets(SHEETS_A_SCAN)[-1]
                path = scanner.drop(folder / "scans", sheet, bar)
                assert console.await_finished_scan(sheet.impression, 30)
                path.unlink()
        finally:
            station.terminate()
            station.wait()
    return (file_bytes(folder) - before_bytes) / (scans - scans // 4)


def writing_ms(folder: Path) -> float:
    """The processor's time to encode, check, compress and insert a scan with its other entries."""
    with open_journal(folder / "data") as journal:
        records = [parse_record(entry.body) for entry in journal.entries()]
    with (
        tempfile.TemporaryDirectory() as scratch,
        open_journal(Path(scratch), writable=True) as copy,
    ):
        began_s = time.process_time()
        copy.append([entry_of(record) for record in records])
        took_s = time.process_time() - began_s
    return 1000 * took_s / sum(isinstance(record, Scanned) for record in records)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scans", type=int, default=200)
    parser.add_argument("--keep", type=Path, help="a new folder for the stations")
    parser.add_argument("--python", default=sys.executable)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for inks, zones in PRESSES:
            folder = (options.keep or Path(scratch)).absolute() / f"{len(inks)}x{zones}"
            folder.mkdir(parents=True)
            size_kb = bytes_per_scan(folder, inks, zones, options.scans, options.python) / 1000
            patches = len(colour_bar(inks, zones))
            print(f"{len(inks)} units, {zones} zones, {patches} patches: {size_kb:.1f} kB a scan")
            if options.python == sys.executable:
                print(f"  written in {writing_ms(folder):.2f} ms")


if __name__ == "__main__":
    main()
