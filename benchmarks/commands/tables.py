"""The commands and Python entry points that take a file."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import convert
from benchmarks.commands.timing import SEED, Rows, Taken, call, command, process
from chromaloop.colorimetry.difference import ciede2000
from chromaloop.console import api
from chromaloop.drivers.files.write import write_csv
from chromaloop.workflows.models.examples import training_options

_TRAINED = {"ink": 230, "fabric": 230, "yarn": 230, "mixture": 230, "process": 43}
_PREDICTED, _COMPARED, _SPECTRA, _PAIRS, _YARNS = 7_000, 23, 7_000, 1_700, 50
_TARGETS = {
    "ink": "55,-34,-49",
    "fabric": "48,9,-12 --stock yarns.csv",
    "mixture": "35,8,14",
    "process": "upf=40:",
}
# It neither validates nor saves, and as it cannot save, it trains again to predict.
_PLAIN_FOREST = """
import sys, numpy as np
from sklearn.ensemble import RandomForestRegressor
known = np.loadtxt("plain.csv", delimiter=",")
forest = RandomForestRegressor(random_state=0).fit(known[:, :-3], known[:, -3:])
for name in sys.argv[1:]:
    rows = np.loadtxt(name, delimiter=",")
    np.savetxt("out.csv", np.hstack([rows, forest.predict(rows[:, :-3])]), "%.4f", ",")
"""


def files(folder: Path, scale: int) -> Rows:
    for suffix in ("txt", "csv"):
        convert.make(source := folder / f"in.{suffix}", _SPECTRA * scale)
        yield (
            f"convert, {_SPECTRA:,} in .{suffix}",
            command(folder, f"convert {source} out.csv --force"),
        )
    peer_s = convert.peer(source)[0]
    yield "  colour-science, by the clock and scaled up", Taken(float("nan"), peer_s)
    yield "convert to .cxf", command(folder, "convert in.csv out.cxf --force")
    yield "convert from .cxf", command(folder, "convert out.cxf back.csv --force")
    write_csv(folder / "pairs.csv", _pairs(_PAIRS * scale))
    yield f"audit, {_PAIRS:,} pairs", command(folder, "audit pairs.csv --out audit.html")
    for ink in ("Cyan", "Magenta", "Yellow", "Black"):
        tones = np.random.default_rng(SEED).integers(256, size=(700 * scale, 2000), dtype=np.uint8)
        Image.fromarray(tones).save(folder / f"form_{ink}.tif", dpi=(50, 50 * scale))
    yield "coverage, 4 plates of 1.4 Mpixel", command(folder, "coverage form_Cyan.tif")


def models(folder: Path, scale: int) -> Rows:
    write_stock(folder / "yarns.csv", _YARNS * scale)
    for recipe, rows in _TRAINED.items():
        told = " ".join(f"--{k} {','.join(v)}" for k, v in training_options(recipe).items())
        simulate = f"simulate table {recipe} --force --seed {SEED} --rows"
        command(folder, f"{simulate} {rows * scale} --out t.csv")
        train = f"train {recipe} t.csv --out m.onnx {told}"
        yield f"train {recipe}, {rows} rows", command(folder, train)
        many = f"{simulate} {_PREDICTED * scale} --out many.csv"
        yield f"simulate table {recipe}, {_PREDICTED:,} rows", command(folder, many)
        predict = "predict m.onnx many.csv --out out.csv --force"
        yield f"predict {recipe}, {_PREDICTED:,} rows", command(folder, predict)
        if target := _TARGETS.get(recipe):
            yield f"match {recipe}", command(folder, f"match m.onnx --target {target}")
        if recipe in ("fabric", "process"):
            yield f"explain {recipe}", command(folder, "explain m.onnx t.csv --out e.html")
    yield from _plain_forest(folder, scale)


def python(folder: Path, scale: int) -> Rows:
    """In this process, so a first call pays for whatever is not yet imported."""
    importing = sys.executable, "-c", "import chromaloop.console.api"
    yield "import api", process(folder, *importing)
    rows, model = _TRAINED["fabric"], folder / "m.onnx"
    table, many = (api.simulate_table("fabric", n * scale, SEED) for n in (rows, _PREDICTED))
    write_stock(stock := folder / "yarns.csv", _YARNS * scale)
    write_csv(folder / "many.csv", many)
    yield "api.simulate_table", call(api.simulate_table, "fabric", _PREDICTED * scale, SEED)
    yield "api.train", call(api.train, "fabric", table, model)
    yield "api.load", call(api.load, model)
    yield "api.predict", call(api.predict, model, many)
    yield (
        "api.predict_to_csv",
        call(partial(api.predict_to_csv, force=True), model, folder / "many.csv", folder / "o.csv"),
    )
    yield "api.match", call(api.match, model, "48,9,-12", stock=stock)
    yield "api.explain", call(api.explain, model, table)
    yield "api.audit", call(api.audit, _pairs(_PAIRS * scale))


def compare(folder: Path, scale: int) -> Rows:
    table, told = (
        api.simulate_table("process", _COMPARED * scale, SEED),
        training_options("process"),
    )
    taken = call(api.compare, "process", table, folder / "c.html", **told)
    yield f"api.compare process, {_COMPARED} rows", taken


def write_stock(path: Path, yarns: int) -> None:
    labs = np.random.default_rng(SEED).uniform((20, -25, -25), (85, 35, 40), (yarns, 3)).round(2)
    names = {"id": [f"yarn-{number}" for number in range(yarns)]}
    write_csv(path, names | dict(zip("Lab", labs.T, strict=True)))


def _plain_forest(folder: Path, scale: int) -> Rows:
    for name, rows in (("plain.csv", _TRAINED["fabric"]), ("many.csv", _PREDICTED)):
        table = api.simulate_table("fabric", rows * scale, SEED)
        table["weave"] = np.unique(table["weave"], return_inverse=True)[1]
        columns = [cells for cells in table.values() if cells.dtype.kind != "U"]
        np.savetxt(folder / name, np.column_stack(columns), "%g", ",")
    peer = sys.executable, "-c", _PLAIN_FOREST
    yield "  scikit-learn, train fabric", process(folder, *peer)
    yield "  scikit-learn, train and predict fabric", process(folder, *peer, "many.csv")


def _pairs(count: int) -> dict:
    rng = np.random.default_rng(SEED)
    standard = rng.uniform((20, -50, -50), (90, 50, 50), (count, 3))
    sample = rng.normal(standard, 1.3)
    seen = ciede2000(standard, sample) * rng.lognormal(0, 0.3, count)
    columns = np.column_stack([standard, sample, seen]).round(3).T
    return dict(zip(("L1", "a1", "b1", "L2", "a2", "b2", "dV"), columns, strict=True))
