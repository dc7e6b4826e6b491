"""`chromaloop report` over a long job, as a whole command in a process of its own.

    python -m benchmarks.report [--scans 10000] [--keep DIR]

The press is simulated. The real controller decides the first scans, and the journal repeats the
last of those under new sheet numbers, as deciding them all would take minutes.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from chromaloop.config.aims import AIMS
from chromaloop.config.job import load_job
from chromaloop.config.resolving import resolve
from chromaloop.config.station import load_station
from chromaloop.drivers.files.read import parse_table
from chromaloop.drivers.files.scans import scan_from_table
from chromaloop.drivers.machines.contract import PressStatus
from chromaloop.firmware_bridge.press.control.controller import PressControl
from chromaloop.firmware_bridge.press.records import Command, Decision, Scanned, Seen, Started
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.recorder import Recorder
from chromaloop.inference.ink.runtime import InkLaw
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.machine import SimulatedPress
from chromaloop.simulators.press.scanner import Scanner, colour_bar

ZONES, PATCHES, DECIDED, REPEATED, SHEETS_A_SCAN, REPEATS = 32, 200, 60, 30, 25, 5
STATION = """name = "Simulated press"
[instrument]
driver = "folder"
path = "scans"
[press]
driver = "modbus"
url = "tcp://127.0.0.1:5020"
inks = {inks}
zones = {zones}
zone_width_mm = 32.5
"""


def make(folder: Path, scans: int) -> Path:
    inks = builtin_inks()
    names = [ink.name for ink in inks]
    station_file, job_file = folder / "station.toml", folder / "job.toml"
    station_file.write_text(STATION.format(inks=names, zones=ZONES))
    job_file.write_text('name = "Catalogue"\naim = "FOGRA51"\n')
    station = load_station(station_file)
    station.data_dir.mkdir()
    press, scanner = SimulatedPress(inks, [[20] * ZONES] * len(inks)), Scanner(inks)
    aims = AIMS["FOGRA51"]["white"].solids
    press.make_ready(np.array([ink.best_film_um(aims[ink.name]) for ink in inks]), 0.8)
    bar = colour_bar(names, ZONES)
    mixes = [kind for kind, _ in colour_bar(names, 1, full=True) if not isinstance(kind, str)]
    bar += [(mixes[at % len(mixes)], at % ZONES) for at in range(PATCHES - len(bar))]

    def look(count: int) -> Seen:
        keys = dict(enumerate(press.ducts.setpoints_pct.tolist()))
        return Seen(
            status=PressStatus("printing", True, count, 12_000, len(inks), ZONES, None),
            setpoints_pct=keys,
        )

    start = Started(setup=resolve(station, load_job(job_file)), mode="auto")
    control = PressControl(start, look(0), InkLaw(), None)
    with open_journal(station.data_dir, writable=True) as journal:
        recorder, decided = Recorder(journal), []
        recorder.begin(start, look(0))

        def apply(event: Seen | Scanned | Command) -> Decision | None:
            recorder.add(event)
            if decision := control.handle(event):
                recorder.add(decision)
            return decision

        for number in range(1, scans + 1):
            count = number * SHEETS_A_SCAN
            if number <= DECIDED:
                pile = press.print_sheets(SHEETS_A_SCAN)
                apply(look(count))
                text = scanner.cgats(pile[-1], bar)
                scan = Scanned.of(scan_from_table(parse_table("scan.txt", text.encode())))
                decided.append((scan, decision := apply(scan)))
                if decision.outcome == "sent":
                    for unit, keys in decision.keys_pct.items():
                        press.ducts.setpoints_pct[unit, list(keys)] = list(keys.values())
                    apply(look(count))
                if number == DECIDED - REPEATED:
                    apply(Command(action="ok_sheet", by="benchmark"))
            else:
                recorder.add(look(count))
                for record in decided[-1 - number % REPEATED]:
                    recorder.add(record.model_copy(update={"impression": count}))
            if number % 200 == 0 or number == scans:
                assert recorder.commit(), recorder.fault
    return station_file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scans", type=int, default=10_000)
    parser.add_argument("--keep", type=Path, help="a new folder for the journal and the report")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        station = make(folder, options.scans)
        program = "from chromaloop.console.cli import main; main()"
        command = [sys.executable, "-c", program, "report", station, "--out", folder / "report"]
        times_s = []
        for _ in range(REPEATS):
            began_s = time.perf_counter()
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            times_s.append(time.perf_counter() - began_s)
        size_mb = (folder / "data" / FILE_NAME).stat().st_size / 1e6
    print(
        f"{options.scans:,} simulated scans of {PATCHES} patches ({size_mb:.0f} MB): median "
        f"{statistics.median(times_s):.2f} s, from {min(times_s):.2f} to {max(times_s):.2f} s"
    )


if __name__ == "__main__":
    main()
