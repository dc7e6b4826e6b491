"""A loom station with a fabric model, a stock of yarns and a draft."""

from pathlib import Path

import numpy as np

from benchmarks.commands.tables import write_stock
from benchmarks.commands.timing import SEED, Rows, command, free_port, running
from chromaloop.colorimetry.readings import Spectra
from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.console import api
from chromaloop.inference.cloth.layout import CLOTH, WARP, WEAVES, WEFT, channels
from chromaloop.simulators.instruments.cm700d import SimulatedCm700d
from chromaloop.simulators.loom_plc import SimulatedLoomPlc
from chromaloop.simulators.looms.cloth import WAVELENGTHS_NM, dyed_yarn, woven
from chromaloop.simulators.serial_link import SerialLink

_YARNS, _ENDS, _PICKS, _SWATCHES = 50, 600, 300, 170
_STATION = """name = "Loom"
stock = "yarns.csv"
instrument = {{ driver = "cm700d", port = "{port}" }}
loom = {{ driver = "modbus", url = "{url}" }}
web = {{ port = {page} }}
"""
_JOB = """name = "Shirting"
model = "fabric.onnx"
weave = "plain"
reed = 30
picks = 27
picks_range = [19, 37]
warp = "yarn-0"
weft = "yarn-1"
"""
_STEPS = (
    *("loom yarn {} weft --stock yarn-2", "loom target {} --lab 48,9,-12", "loom choose {} 1"),
    *("loom density {} 28", "loom send {} --selector 1", "loom confirm {}"),
    *("loom cloth {}", "loom keep {}", "loom identify {}"),  # the reading is far from the plan
    *("status {}", "approve {}", "hold {}", "loom resume {}", "loom pick {}"),
    *("loom draft {} cloth.wif --picture cloth.png",),
)


def measure(folder: Path, scale: int) -> Rows:
    write_stock(folder / "yarns.csv", _YARNS * scale)
    _write_draft(folder / "cloth.wif", _PICKS * scale)
    api.train("fabric", _swatches(), folder / "fabric.onnx", method="law")
    (folder / "job.toml").write_text(_JOB)
    reader = SimulatedCm700d()
    reader.place(Spectra(WAVELENGTHS_NM, dyed_yarn(np.array([[0.2, 0.1, 0.3]]))))
    with SimulatedLoomPlc() as plc, SerialLink(reader) as cable:
        text = _STATION.format(port=cable.port, url=plc.url, page=free_port())
        (folder / "station.toml").write_text(text)
        with running(folder, "run station.toml --job job.toml") as station, station.page() as page:
            page.get("/api/state").raise_for_status()
            yield f"loom: run with the page, {_YARNS} yarns", station.so_far()
            for line in _STEPS:
                before, taken = station.so_far(), command(folder, line.format("station.toml"))
                cpu_s = taken.cpu_s + station.so_far().cpu_s - before.cpu_s
                yield (
                    f"{line.split(' {}')[0]}, with the station's share",
                    taken._replace(cpu_s=cpu_s),
                )
            for path in ("/api/state", "/api/draft", "/api/cloth.png"):
                yield f"loom: GET {path}, {_PICKS} picks", station.route(page, path)
    yield "loom: report", command(folder, "report station.toml --out report")
    yield "loom: replay", command(folder, "replay station.toml")


def _swatches() -> dict:
    rng = np.random.default_rng(SEED)
    cones = dyed_yarn(10 ** rng.uniform(-2.3, 0.3, (13, 3)))
    warp, weft = cones[rng.integers(len(cones), size=(2, _SWATCHES))]
    share, picks = rng.choice(list(WEAVES.values()), _SWATCHES), rng.choice([19, 37], _SWATCHES)
    table = {"warp_share": share, "picks": picks, "geometry": np.full(_SWATCHES, "di:8")}
    for names, light in ((WARP, warp), (WEFT, weft), (CLOTH, woven(warp, weft, share, 30, picks))):
        table |= channels(names, spectra_to_lab(Spectra(WAVELENGTHS_NM, light), "D65", 10))
    return table


def _write_draft(path: Path, picks: int) -> None:
    rng = np.random.default_rng(SEED)
    lines = ["[WIF]", "Version=1.1", "[WEAVING]", "Shafts=16", "Rising Shed=true"]
    lines += ["[WARP]", f"Threads={_ENDS}", "[WEFT]", f"Threads={picks}", "[THREADING]"]
    lines += [f"{end + 1}={end % 16 + 1}" for end in range(_ENDS)]
    lines.append("[LIFTPLAN]")
    for pick in range(picks):
        lines.append(f"{pick + 1}={','.join(map(str, rng.choice(16, 7, replace=False) + 1))}")
    path.write_text("\n".join(lines))
