"""A real station between a scan folder and a simulated press."""

import re
import threading
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from chromaloop.config.aims import AIMS
from chromaloop.config.job import load_job
from chromaloop.config.station import load_station
from chromaloop.console.running import in_background
from chromaloop.firmware_bridge.press.assembly import open_station
from chromaloop.firmware_bridge.press.records import Command
from chromaloop.simulators.press.build import Build
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.machine import SimulatedPress
from chromaloop.simulators.press.scanner import Scanner, colour_bar
from tests.plc_links import ModbusLink, link_text

AIM = AIMS["FOGRA51"]["white"].solids
COVERAGE_PCT = [14, 18, 22, 20, 16, 15, 19, 24, 21, 17, 15, 13]


def wait_for(condition, timeout_s=10):
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "timed out"
        time.sleep(0.005)
    return value


def best_films_um(inks):
    return np.array([ink.best_film_um(AIM.get(ink.name, ink.lab(1.0)[0])) for ink in inks])


def light_press(inks=None, key_factor=0.78):
    """No drift or sheet noise, and every zone prints too light."""
    inks = inks or builtin_inks()
    press = SimulatedPress(inks, [COVERAGE_PCT] * len(inks), build=Build().steady())
    press.make_ready(best_films_um(inks), key_factor)
    return press


class Rig:
    def __init__(self, folder, console, station="", job="", instrument=None, coverage=True):
        self.folder, self.console, self.press = folder, console, console.press
        self.scans = folder / "scans"
        self.scans.mkdir(exist_ok=True)
        self.scanner = Scanner(self.press.inks, seed=5)
        self.names = [ink.name for ink in self.press.inks]
        self.bar = colour_bar(self.names, self.press.zones)
        self.decisions = []
        self.station_file, self.job_file = folder / "station.toml", folder / "job.toml"
        instrument = instrument or 'driver = "folder"\npath = "scans"'
        web = "" if "[web]" in station else "[web]\nenabled = false\n"
        self.station_file.write_text(
            f'name = "Rig"\n[instrument]\n{instrument}\n[press]\n{link_text(console)}'
            f"inks = {self.names}\nzones = {self.press.zones}\n"
            f"zone_width_mm = 32.5\n{station}\n{web}"
        )
        aim = "" if "geometry" in station else 'aim = "FOGRA51"'
        job = f'name = "Job"\n{aim}\n{job}\n'
        for name, row in zip(self.names, self.press.coverage_pct.tolist(), strict=True):
            job += f"[inks.{name}]\ncoverage_pct = {row}\n" * coverage
        self.job_file.write_text(job)

    @contextmanager
    def running(self, mode="auto", job=True, **options):
        files = load_station(self.station_file), load_job(self.job_file) if job else None
        station = open_station(*files, mode, self.decisions.append, **options)
        with station as loop, in_background(loop):
            self.loop = loop
            assert self.console.await_heartbeat()
            yield self

    def pull(self, sheets=75, edit=lambda text: text, bar=None):
        """Print, scan the last sheet, and return what the station made of it."""
        self.console.print_sheets(sheets)
        return self.scan(self.console.pull(), edit, bar)

    def scan(self, sheet, edit=lambda text: text, bar=None):
        return self.drop(edit(self.scanner.cgats(sheet, bar or self.bar)))

    def drop(self, text):
        count = len(self.decisions)
        (self.scans / f"scan_{time.monotonic_ns()}.txt").write_text(text)
        wait_for(lambda: any(d.impression is not None for d in self.decisions[count:]))
        self.loop.ask()  # the loop has finished with the scan by the time it answers
        return next(d for d in self.decisions[count:] if d.impression is not None)

    def command(self, action, **fields):
        return self.loop.ask(Command(action=action, **fields)).decision

    def settle(self):
        """Poll now, not in a tenth of a second, until the station has nothing left to do."""
        for _ in range(30):
            count = len(self.decisions)
            wait_for(lambda: self.loop._mailbox.post(self.loop._tick) or self.view.press)
            if count == len(self.decisions):
                return
        raise AssertionError(f"it does not settle: {self.decisions[-1].reason}")

    @property
    def view(self):
        return self.loop.ask().view

    @property
    def keys_pct(self):
        return self.press.ducts.setpoints_pct.copy()

    @property
    def error_density(self):
        return self.press.density() - self.press.density(best_films_um(self.press.inks)[:, None])


class Rigs(ExitStack):
    def __init__(self, folder, link=None):
        super().__init__()
        self._folder, self._link = folder, link or ModbusLink()

    def idle(self, press=None, has_ductor=False, **files):
        console = self._link.press(press or light_press())
        console.has_ductor = has_ductor
        return Rig(self._folder, self.enter_context(console), **files)

    def running(self, mode="auto", press=None, **files):
        return self.enter_context(self.idle(press, **files).running(mode))


def set_cells(rows, column, value):
    """An edit for `pull`: overwrite cells of these data rows, from `column` to the last."""

    def edit(text):
        lines = text.split("\n")
        first = lines.index("BEGIN_DATA") + 1
        for row in rows:
            cells = lines[first + row].split("\t")
            lines[first + row] = "\t".join([*cells[:column], *map(value, cells[column:])])
        return "\n".join(lines)

    return edit


def with_keyword(line):
    return lambda text: text.replace("NUMBER_OF_FIELDS", f"{line}\nNUMBER_OF_FIELDS")


def unnumbered(text):
    return re.sub(".*IMPRESSION.*\n", "", text)


def dated_a_week_ago(text):
    then = datetime.now() - timedelta(days=7)
    return with_keyword(f'CREATED "{then:%B %d, %Y}"')(unnumbered(text))


def count_zones_from(first):
    row = re.compile(r"^((?:\d+\t){5})(\d+)", re.MULTILINE)
    return lambda text: row.sub(lambda cells: f"{cells[1]}{int(cells[2]) + first - 1}", text)


@contextmanager
def printing(rig):
    stop = threading.Event()

    def work():
        while not stop.is_set():
            if rig.console.heartbeat:
                sheet = rig.console.print_sheets(50)[-1]
                rig.scanner.drop(rig.scans, sheet, rig.bar)
                rig.console.await_finished_scan(sheet.impression, 0.5)
            time.sleep(0.02)

    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def odd_press():
    """Far from the general curve."""
    build = replace(Build().steady(), full_feed_um=1.1, key_zero_sigma_pct=3, key_gain_scatter=0.1)
    press = SimulatedPress(builtin_inks("KC"), [COVERAGE_PCT] * 2, build=build, seed=4)
    press.make_ready(best_films_um(press.inks))
    return press


def mount(rig, number, keys=""):
    """New plates, on the keys and ink that the last job left."""
    rng = np.random.default_rng(number)
    waves = np.sin(np.arange(12) / 2 + rng.uniform(0, 6, (2, 1)))
    coverage = (rng.uniform(8, 25, (2, 1)) * (1 + 0.5 * waves)).round(1)
    rig.press.mount_plates(coverage)
    inks = zip(rig.names, coverage.tolist(), strict=True)
    tables = "".join(f"[inks.{ink}]\ncoverage_pct = {row}\n{keys}\n" for ink, row in inks)
    rig.job_file.write_text(f'name = "Job {number}"\naim = "FOGRA51"\n{tables}')
