"""A real station between a simulated instrument and a simulated loom."""

import json
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np

from chromaloop.colorimetry.readings import Spectra
from chromaloop.config.loom import load_loom_job, load_loom_station
from chromaloop.console.running import in_background
from chromaloop.drivers.files.write import write_csv
from chromaloop.firmware_bridge.loom.assembly import open_loom_station
from chromaloop.firmware_bridge.loom.colour.yarns import Colour
from chromaloop.firmware_bridge.loom.links.picks import PickServer
from chromaloop.inference.cloth.layout import CLOTH, channels
from chromaloop.simulators.instruments.cm700d import SimulatedCm700d
from chromaloop.simulators.looms.cloth import SHADES_PCT, WAVELENGTHS_NM, dyed_yarn, woven
from chromaloop.simulators.serial_link import SerialLink
from tests.console.commands.running import call
from tests.firmware_bridge.press.rig import wait_for
from tests.inference.cloth.swatches import STOCK, lab

JOB = """name = "Shirting"
reed = 30
picks = 30
picks_range = [20, 40]
warp = "ecru"
weft = "sky"
weave = "plain"
[selectors]
sky = 2
"""


def cone(name):
    return dyed_yarn(SHADES_PCT[name])


def cloth(picks, weft="sky"):
    return woven(cone("ecru"), cone(weft), 0.5, 30, picks)


class Shop:
    def __init__(self, stack, folder, loom_keys):
        self.folder, self.station, self.reader = folder, folder / "station.toml", SimulatedCm700d()
        self.cable = stack.enter_context(SerialLink(self.reader))
        port = self.cable.port
        self.station.write_text(
            'name = "Loom"\n[web]\nenabled = false\n'
            f'[instrument]\ndriver = "cm700d"\nport = "{port}"\n[loom]\n{loom_keys}'
        )
        (folder / "job.toml").write_text(JOB)
        colours = channels(CLOTH, np.array(list(STOCK.values())))
        write_csv(folder / "yarns.csv", {"id": list(STOCK), **colours})

    @contextmanager
    def running(self, job=True, mode="advise"):
        files = load_loom_station(self.station), job and load_loom_job(self.folder / "job.toml")
        with open_loom_station(files[0], files[1] or None, mode) as loop, in_background(loop):
            yield loop

    def do(self, command, *arguments, sample=None):
        if sample is not None:
            self.reader.place(Spectra(WAVELENGTHS_NM, sample[None]))
        result = call(*command.split(), self.station, *arguments, "--json")
        reply = json.loads(result.stdout)
        outcome = reply["decision"] and reply["decision"]["outcome"]
        assert result.exit_code == (outcome in ("refused", "held"))
        return {**(reply["decision"] or {}), "view": reply["view"]}

    def replay_agrees(self):
        return call("replay", self.station).exit_code == 0


def weave_picks(dobby, count):
    for _ in range(count):
        before = len(dobby.lifts)
        dobby.pedal()
        wait_for(lambda before=before: len(dobby.lifts) > before)


def two_swatches(mill):
    """The target lies further than one step from either."""
    mill.do("loom target", "--lab", ",".join(map(str, lab(cloth(22)[None])[0])))
    mill.do("loom send")
    first = mill.do("loom cloth", sample=cloth(30))
    mill.do("loom density", 28)
    if mill.do("loom send")["view"]["by_hand"]:
        mill.do("loom confirm")
    return first, mill.do("loom cloth", sample=cloth(28))


def pedal_is_ignored(dobby):
    """Waits until the station has heard the pedal and decided, however long that takes."""
    before, answer, answered = dobby.lifts + dobby.dropped, PickServer._answer, []

    def noting(server, request):
        answered.append(answer(server, request))
        return answered[-1]

    with patch.object(PickServer, "_answer", noting):
        dobby.pedal()
        wait_for(lambda: any(answered) or len(answered) > 1)  # a waiting request is tried again
    return not any(answered) and dobby.lifts + dobby.dropped == before


def colour(picks):
    return Colour(lab=tuple(lab(cloth(picks)[None])[0]))
