"""From the pedal of a simulated dobby loom until it has the whole lift.

    python -m benchmarks.pick_latency [--picks N] [--journal-in FOLDER]

The loom is in a process of its own, on a pseudo-terminal: the time on a 9600-baud wire (15 ms for
a Seguin's request and lift, 4 ms for a 24-shaft Toika's) is not counted. Every place is synced to
a real journal. The pedal comes 20-40 ms after the last lift, far faster than by hand.
It needs two free cores: with fewer, the slowest picks time the operating system's queue.
"""

import argparse
import multiprocessing
import tempfile
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from chromaloop.config.loom import LoomSection
from chromaloop.drivers.registry import make_loom
from chromaloop.firmware_bridge.loom.links.picks import PickServer, Place
from chromaloop.firmware_bridge.loom.records import Picked
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.recorder import entry_of
from chromaloop.inference.dataset import TableOptions
from chromaloop.inference.recipe import reader
from chromaloop.inference.runtime import Model
from chromaloop.inference.training import train
from chromaloop.simulators.looms.seguin import SimulatedSeguin
from chromaloop.simulators.looms.toika import SimulatedToika
from chromaloop.simulators.serial_link import SerialLink
from chromaloop.simulators.tables.fabric import table
from chromaloop.workflows.models.tables import open_table

SHAFTS = 24
LOOMS = {"seguin": SimulatedSeguin, "toika": SimulatedToika}
LIFTS = np.random.default_rng(0).integers(2**SHAFTS, size=97).tolist()


def weave(driver: str, picks: int, station: Connection) -> None:
    lifted, times_ms = threading.Event(), []

    class TimedLoom(LOOMS[driver]):
        def _take(self, lift: int) -> bool:
            times_ms.append(1000 * (time.perf_counter() - pedal_s))
            lifted.set()
            return super()._take(lift)

    loom = TimedLoom(SHAFTS)
    with SerialLink(loom) as link:
        station.send(link.port)
        station.recv()
        for pause_s in np.random.default_rng(1).uniform(0.02, 0.04, picks):
            time.sleep(pause_s)
            lifted.clear()
            pedal_s = time.perf_counter()
            loom.pedal()
            assert lifted.wait(5)
        with loom.lock:
            station.send((times_ms, loom.lifts))
        station.recv()


def measure(driver: str, picks: int, folder: Path, work: Callable[[], object]) -> list[float]:
    processes = multiprocessing.get_context("spawn")
    weaver, station = processes.Pipe()
    process = processes.Process(target=weave, args=(driver, picks, station), daemon=True)
    process.start()
    station.close()
    section = LoomSection(driver=driver, port=weaver.recv(), shafts=SHAFTS)
    with open_journal(folder, writable=True) as journal:

        def save(place: Place) -> None:
            journal.append([entry_of(Picked(pick=place.pick))])

        server = PickServer(make_loom(section), save, tell=print)
        server.load(LIFTS)
        while not server.connected:
            time.sleep(0.01)
        weaver.send("start")
        finished = threading.Event()

        def keep_working() -> None:
            while not finished.is_set():
                work()

        worker = threading.Thread(target=keep_working, daemon=True)
        worker.start()
        times_ms, lifts = weaver.recv()
        finished.set()
        worker.join()
        server.stop()
        assert lifts == np.resize(LIFTS, picks).tolist()
        assert len(list(journal.entries("loom_pick"))) == picks
    weaver.send("stop")
    process.join()
    return times_ms


def workloads(folder: Path) -> dict[str, Callable[[], object]]:
    data = reader("fabric").read_training(open_table(table(0)), TableOptions())
    path = folder / "fabric.onnx"
    path.write_bytes(train("fabric", data).onnx)
    model = Model.load(path)

    def predict_and_rank() -> object:
        labs = model.predict(data.inputs).outputs.tolist()
        return [min(labs, key=lambda lab: abs(lab[0] - lightness)) for lightness in range(100)]

    return {
        "idle": lambda: time.sleep(0.1),
        "model and Python": predict_and_rank,
        "Python alone": lambda: sum(number * number for number in range(100_000)),
    }


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--picks", type=int, default=1000)
    parser.add_argument("--journal-in", type=Path, help="a folder on the station's own disk")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.journal_in) as name:
        for title, work in workloads(Path(name)).items():
            for driver in LOOMS:
                folder = Path(tempfile.mkdtemp(dir=name))
                times_ms = measure(driver, options.picks, folder, work)
                median, p99, worst = np.percentile(times_ms, [50, 99, 100])
                figures = f"median {median:.2f} ms, p99 {p99:.2f}, worst {worst:.2f}"
                print(f"{driver:7}{title:17}{figures}", flush=True)


if __name__ == "__main__":
    main()
