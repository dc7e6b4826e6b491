"""Writes the files of a new format from simulated devices: `python -m tests.stored.make FOLDER`.

It leaves alone what the folder has. Once a format is released, its files never change.
"""

import json
import re
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy as np

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.config.loom import load_any_station
from chromaloop.console import api
from chromaloop.firmware_bridge.station import restored
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME, NewEntry
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.recorder import Gap, entry_of
from chromaloop.inference.dataset import TableOptions
from chromaloop.inference.preset.runtime import PlateMisses
from chromaloop.inference.preset.training import train_preset_forest
from chromaloop.inference.recipe import reader
from chromaloop.inference.training import train
from chromaloop.simulators.loom_plc import SimulatedLoomPlc
from chromaloop.workflows.backup import back_up
from chromaloop.workflows.learning.presets import learn
from chromaloop.workflows.machines import load_machine
from chromaloop.workflows.models.examples import training_options
from chromaloop.workflows.models.tables import open_table
from tests.firmware_bridge.loom.shop import JOB, Shop, two_swatches
from tests.firmware_bridge.press.rig import Rigs, mount, odd_press, wait_for
from tests.inference.cloth.swatches import swatches
from tests.stored.answers import RECIPES, answers


def make_models(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for recipe in RECIPES:
        path = folder / f"{recipe}.onnx"
        if path.exists():
            continue
        if recipe == "preset":
            coverages = np.random.default_rng(0).uniform(0.05, 0.5, (8, 12))
            plates = [PlateMisses("K", each, (each - 0.3) / 4) for each in coverages]
            path.write_bytes(train_preset_forest(plates, Conditions()))
        else:
            table = api.simulate_table(recipe, 20 if recipe == "process" else 60)
            api.train(recipe, table, path, **training_options(recipe))
    if not (folder / "answers.json").exists():
        found = {recipe: answers(folder / f"{recipe}.onnx") for recipe in RECIPES}
        (folder / "answers.json").write_text(json.dumps(found, indent=1) + "\n")


def run_press(work):
    with Rigs(work) as rigs:
        rig = rigs.idle(odd_press())
        for number in range(3):
            mount(rig, number)
            with rig.running():
                rig.command("preset")
                rig.console.wait(10)
                for _ in range(6):
                    rig.pull(120)
                if number == 2:
                    rig.command("nudge", ink="C", density=0.02)
                    rig.command("ok_sheet")
                    rig.command("lock", ink="K", zones=(3,))
                    rig.console.drop_link()
                    wait_for(lambda: "press" in rig.decisions[-1].reason)
            next(learn(load_any_station(rig.station_file)))


def run_loom(work):
    with ExitStack() as stack:
        plc = stack.enter_context(SimulatedLoomPlc())
        shop = Shop(stack, work, f'driver = "modbus"\nurl = "{plc.url}"')
        options = TableOptions(conditions=load_any_station(shop.station).measurement.conditions)
        table = reader("fabric").read_training(open_table(swatches()), options)
        (work / "fabric.onnx").write_bytes(train("fabric", table, "law").onnx)
        (work / "job.toml").write_text(f'model = "fabric.onnx"\n{JOB}')
        with shop.running():
            two_swatches(shop)
            *rows, _ = (work / "yarns.csv").read_bytes().splitlines(keepends=True)
            (work / "yarns.csv").write_bytes(b"".join(rows))
            assert shop.do("loom target", "--lab", "60,-5,-15")["options"]
            plc.fail_next_setting_write("exception")
            shop.do("loom send")


def _anonymous(entry, work):
    body = re.sub(r'"by":"[^"]*"', '"by":"operator"', entry.body.replace(f"{work}/", ""))
    return NewEntry(entry.at, entry.kind, body, json.loads(body).get("digest"))


def keep(work, folder):
    """The station's data, with paths that count from its folder."""
    with open_journal(work / "data") as journal:
        entries = [_anonymous(entry, work) for entry in journal.entries()]
    for path in (work / "data").glob(f"{FILE_NAME}*"):
        path.unlink()
    with open_journal(work / "data", writable=True) as journal:
        journal.append([*entries, entry_of(Gap(lost=3))])
    back_up(load_machine(work / "station.toml"), work / "backup.zip")
    with ZipFile(work / "backup.zip") as archive:
        archive.extractall(folder, [name for name in archive.namelist() if "data/" in name])
    (folder / "data" / restored.FILE_NAME).unlink()


def main(folder):
    make_models(folder / "models")
    for machine, run in (("press", run_press), ("loom", run_loom)):
        if not (folder / machine).exists():
            with TemporaryDirectory() as scratch:
                run(work := Path(scratch).resolve())
                keep(work, folder / machine)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
