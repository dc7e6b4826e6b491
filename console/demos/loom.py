"""The weaver's five steps on simulators: a CM-700d on a serial line, and a loom on Modbus."""

import io
import json
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rich.console import Console

from chromaloop.colorimetry.readings import Floats, Spectra
from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.config.loom import load_loom_job, load_loom_station
from chromaloop.console.demos.page import demo_page, repeat_until_interrupted
from chromaloop.console.demos.training import train_apart
from chromaloop.console.output import tell
from chromaloop.console.running import in_background
from chromaloop.console.terminal.keyboard import Keyboard
from chromaloop.console.terminal.loom_view import decision_view, loom_view
from chromaloop.drivers.files.write import write_csv
from chromaloop.firmware_bridge.loom.assembly import open_loom_station
from chromaloop.firmware_bridge.loom.colour.yarns import Colour
from chromaloop.firmware_bridge.loom.records import Command, Decision
from chromaloop.inference.cloth.layout import CLOTH, WARP, WEAVES, WEFT, channels
from chromaloop.simulators.instruments.cm700d import SimulatedCm700d
from chromaloop.simulators.loom_plc import SimulatedLoomPlc
from chromaloop.simulators.looms.cloth import SHADES_PCT, WAVELENGTHS_NM, dyed_yarn, woven
from chromaloop.simulators.serial_link import SerialLink
from chromaloop.workflows.weaving import measure

_REED, _PICKS = 30.0, 30.0
_WARP, _WEFT = "ecru", "sky"
# The lot on the loom is dyed paler, and covers less, than the weft on the stock card.
_LOT_STRENGTH, _LOT_COVER = 0.93, 0.74
_UNREACHABLE = (70.0, -70.0, 60.0)
_NOISE = 0.0003
_MOST_CLOTHS = 6
_WEAVING_S = 0.3

_STATION = """
name = "Simulated loom"
[instrument]
driver = "cm700d"
port = {port}
readings = 3
[loom]
driver = "modbus"
url = "{url}"
"""
_JOB = f"""
name = "Demo shirting"
model = "fabric.onnx"
reed = {_REED}
picks = {_PICKS}
picks_range = [20, 40]
"""


class LoomDemoResult(NamedTuple):
    in_colour: bool
    cloths: int
    first_cmc: float
    last_cmc: float
    unreachable_reported: bool


def run_loom_demo(
    seed: int, report: Callable[[LoomDemoResult], None], *, live: bool, page_port: int | None = None
) -> LoomDemoResult:
    tell("Everything here is simulated: the loom, its yarns and the spectrophotometer.")
    rng, cones = np.random.default_rng(seed), {n: dyed_yarn(pct) for n, pct in SHADES_PCT.items()}
    on_loom = cones | {_WEFT: dyed_yarn(_LOT_STRENGTH * np.array(SHADES_PCT[_WEFT]))}
    screen = Console(stderr=True, quiet=not live)
    nobody = Keyboard(io.BytesIO(), attended=False)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="chromaloop-")))
        _train(folder, cones, rng)
        plc, reader = stack.enter_context(SimulatedLoomPlc()), SimulatedCm700d()
        port = json.dumps(stack.enter_context(SerialLink(reader)).port)
        selectors = "".join(f"{name} = {n}\n" for n, name in enumerate(list(cones)[:8], start=1))
        (folder / "station.toml").write_text(_STATION.format(port=port, url=plc.url), "utf-8")
        (folder / "job.toml").write_text(f"{_JOB}[selectors]\n{selectors}", "utf-8")
        station = load_loom_station(folder / "station.toml")
        loop = stack.enter_context(open_loom_station(station, load_loom_job(folder / "job.toml")))
        stack.enter_context(in_background(loop))
        if live:
            stack.enter_context(demo_page(loop, station, page_port))

        def place(sample: Floats) -> None:
            reader.place(Spectra(WAVELENGTHS_NM, rng.normal(sample, _NOISE)[None]))

        def step(title: str, sample: Floats | None = None, **fields: object) -> Decision:
            if sample is not None:
                place(sample)
                fields["colour"] = measure(station, title, nobody)
            reply = loop.ask(Command.model_validate(fields | {"by": "demo"}))
            assert reply.decision
            screen.rule(f"{title} (simulated)", align="left")
            screen.print(decision_view(reply.decision, station.measurement.conditions))
            if fields["action"] in ("draft", "choose"):
                screen.print(loom_view(reply.view, station.measurement.conditions))
            return reply.decision

        def weave() -> Floats:
            """The cloth comes from what the loom was told, not from what the station believes."""
            share = loop.ask().view.areas[0].area.warp_share
            weft = on_loom[list(cones)[plc.selector - 1]]
            return woven(cones[_WARP], weft, share, _REED, _LOT_COVER * plc.picks_per_cm)

        def weave_and_measure() -> Decision:
            return step("5. Measure the cloth", weave(), action="cloth")

        def keep_weaving() -> None:
            place(weave())
            time.sleep(_WEAVING_S)

        step("1. Measure the warp", cones[_WARP], action="warp", name=_WARP)
        step("1. Pick the weft", action="weft", name=_WEFT)
        step("2. Name the weave", action="draft", name="plain")
        far = step("3. A target out of reach", action="target", colour=Colour(lab=_UNREACHABLE))
        standard = woven(cones[_WARP], cones[_WEFT], WEAVES["plain"], _REED, _PICKS)
        step("3. Measure the customer's standard", standard, action="target")
        step("3. Take the best option", action="choose", number=1)
        step("4. Send it", action="send")
        step("4. Confirm what is set by hand", action="confirm")
        graded = [weave_and_measure()]
        while (grade := graded[-1].grade) and not grade.passed and len(graded) < _MOST_CLOTHS:
            if graded[-1].proposal:
                step("5. Approve", action="approve")
            elif trial := graded[-1].trial_picks_per_cm:
                step("5. Weave a trial", action="density", picks_per_cm=trial)
                step("4. Send it", action="send")
            else:
                break
            graded.append(weave_and_measure())
        first, last = graded[0].grade, graded[-1].grade
        assert first
        assert last
        result = LoomDemoResult(
            last.passed,
            len(graded),
            round(first.difference, 2),
            round(last.difference, 2),
            far.reachable is False,
        )
        report(result)
        if live:
            repeat_until_interrupted(keep_weaving)
    return result


def _train(folder: Path, cones: dict[str, Floats], rng: np.random.Generator) -> None:
    def lab(reflectance: Floats) -> Floats:
        return spectra_to_lab(Spectra(WAVELENGTHS_NM, reflectance), "D65", 10)

    stock = np.array(list(cones.values()))
    write_csv(folder / "yarns.csv", {"id": list(cones), **channels(CLOTH, lab(stock).round(2))})
    warp, weft = stock[np.indices((len(stock),) * 2).reshape(2, -1)]
    share, picks = rng.choice(list(WEAVES.values()), len(warp)), rng.choice([20, 30, 40], len(warp))
    cloth = rng.normal(woven(warp, weft, share, _REED, picks), _NOISE)
    colours = channels(WARP, lab(warp)) | channels(WEFT, lab(weft)) | channels(CLOTH, lab(cloth))
    settings = {"warp_share": share, "picks": picks, "geometry": np.full(len(warp), "di:8")}
    write_csv(folder / "swatches.csv", {**settings, **colours})
    tell(f"Training a fabric model on {len(warp)} swatches.")
    train_apart(folder, "fabric", "swatches.csv", "--out", "fabric.onnx", "--method", "law")
