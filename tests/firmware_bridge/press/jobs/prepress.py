"""A station that takes its jobs from prepress files in a hot folder."""

from itertools import count

from chromaloop.config.job import load_job
from chromaloop.config.resolving import resolve
from chromaloop.config.station import load_station
from chromaloop.firmware_bridge.press.jobs import hot_folder
from chromaloop.firmware_bridge.press.jobs.coverage import with_coverage
from chromaloop.firmware_bridge.press.jobs.job_files import press_jobs
from tests.drivers.files.prepress.making import jdf

RAMP = [0.1, 0.2, 0.3, 0.4]
FORM = {("A", "Front"): {"Black": RAMP, "Cyan": RAMP[::-1]}}


def write_station(folder, more="", inks=("K", "C"), zones=4):
    (folder / "station.toml").write_text(
        'name = "P"\n[instrument]\ndriver = "folder"\npath = "."\n[press]\ndriver = "modbus"\n'
        f'url = "tcp://127.0.0.1:5020"\ninks = {list(inks)}\nzones = {zones}\n'
        f"zone_width_mm = 32.5\n{more}"
    )
    return load_station(folder / "station.toml")


SECTION = "[hot_folder]\npath = 'in'\ntemplate = 'template.toml'"


class Shop:
    def __init__(self, folder, **press):
        self.inbox, self.template = folder / "in", folder / "template.toml"
        self.inbox.mkdir()
        self.template.write_text("aim = 'FOGRA51'\npaper = 'Gloss'")
        self.station, self.told, self.clock = (
            write_station(folder, SECTION, **press),
            [],
            count(0, 20),
        )
        self.restart()

    def restart(self):
        self.watch = hot_folder.HotFolder(self.station, self.station.hot_folder, self.told.append)

    def wait(self, polls=5):
        for _ in range(polls):
            self.watch.poll(next(self.clock))

    def drop(self, forms, name="job.jdf"):
        (self.inbox / name).write_text(jdf(forms))
        self.wait()

    @property
    def jobs(self):
        return press_jobs(self.station, self.inbox)

    def coverage(self, name):
        setup = resolve(self.station, with_coverage(self.station, load_job(self.jobs[name])))
        assert setup.paper_name == "Gloss"
        return {unit.name: unit.coverage_pct for unit in setup.units}
