"""The default mixture model against two scikit-learn forests through stock skl2onnx.

    python -m benchmarks.model_speed [--cache FOLDER] [--formulas N]

One forest has the default settings. The other is the smallest that comes within 5 % of the best
error of any that is tried, on a fifth of the training rows.

All learn the same 29,000 simulated formulas, and are scored on 5,000 others drawn alike. Each runs
on one thread, in alternating rounds, on rows that change from call to call. Ours goes through
`Model.predict`, with its law, bound and domain; a peer is a bare onnxruntime call.
The default forest's export takes minutes and 3 GB, so `--cache` keeps it. Linux only.
"""

import argparse
import hashlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType
from sklearn.ensemble import RandomForestRegressor

from chromaloop.inference.dataset import Dataset, TableOptions
from chromaloop.inference.forests import first_trees
from chromaloop.inference.recipe import reader
from chromaloop.inference.runtime import Model
from chromaloop.inference.training import train
from chromaloop.simulators.tables.mixture import SETTINGS, table
from chromaloop.workflows.models.tables import open_table

ROWS, TEST_ROWS, ROUNDS = 29_000, 5_000, 21
CALLS = {1: 500, 128: 20}  # in a round, by rows in a call
TREES, LEAVES = (1, 2, 4, 6, 8, 12, 16, 24, 32, 48, 64, 100), (1000, 2000, 4000, 8000, None)
NEAR_BEST = 1.05

# Each runs in a process of its own, and prints its CPU seconds and then its peak memory in kB.
_TIMED = """
import atexit, sys, time, pathlib
{imports}
start = time.process_time()
peak_kb = lambda: open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
atexit.register(lambda: print(time.process_time() - start, peak_kb()))
{work}
"""
_LOAD_OURS = (
    "from chromaloop.inference.runtime import Model",
    "Model.load(pathlib.Path(sys.argv[1]))",
)
_LOAD_STOCK = "import onnxruntime", "onnxruntime.InferenceSession(sys.argv[1])"
_COMMAND = "from chromaloop.console.cli import main", "main()"


def in_new_process(code: tuple[str, str], *arguments: str | Path) -> str:
    command = [sys.executable, "-c", _TIMED.format(imports=code[0], work=code[1]), *arguments]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    seconds, peak_kb = map(float, printed.split()[-2:])
    return f"{seconds:.2f} CPU s, peak {peak_kb / 1024:.0f} MB"


def smallest_near_best(data: Dataset) -> dict:
    """The settings with the fewest leaves in all. A forest's first trees are a smaller forest."""
    scored, seen = map(data.take, np.split(np.arange(len(data)), [len(data) // 5]))
    tried = []
    for most in LEAVES:
        forest = RandomForestRegressor(TREES[-1], max_leaf_nodes=most, random_state=0, n_jobs=-1)
        forest.fit(seen.inputs, seen.outputs)
        errors = scored.errors(first_trees(forest, scored.inputs, TREES)).mean(axis=(1, 2))
        for trees, error in zip(TREES, errors, strict=True):
            leaves = sum(tree.get_n_leaves() for tree in forest[:trees])
            tried.append((leaves, error, {"n_estimators": trees, "max_leaf_nodes": most}))
    limit = NEAR_BEST * min(error for _, error, _ in tried)
    return min((each for each in tried if each[1] <= limit), key=lambda each: each[:2])[2]


def stock_model(data: Dataset, settings: dict, cache: Path) -> Path:
    key = hashlib.sha256(data.inputs.tobytes() + data.outputs.tobytes() + repr(settings).encode())
    path = cache / f"stock-{key.hexdigest()[:12]}.onnx"
    if not path.exists():
        forest = RandomForestRegressor(random_state=0, **settings).fit(data.inputs, data.outputs)
        example, lab = data.inputs[:1].astype(np.float32), FloatTensorType([None, 3])
        path.write_bytes(to_onnx(forest, example, final_types=[("lab", lab)]).SerializeToString())
    return path


def stock_runner(path: Path) -> Callable:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    return lambda rows: session.run(["lab"], {"X": rows})[0]


def median_us(engines: list[tuple[Callable, np.ndarray]], rows: int) -> np.ndarray:
    rng, rounds = np.random.default_rng(0), []
    for _ in range(ROUNDS):
        picks = rng.integers(TEST_ROWS, size=(CALLS[rows], rows))
        for run, inputs in engines:
            batches = list(inputs[picks])
            start = time.thread_time()
            for batch in batches:
                run(batch)
            rounds.append((time.thread_time() - start) / len(batches) * 1e6)
    return np.median(np.reshape(rounds, (ROUNDS, -1)), axis=0)


def stream(model: Path, data: Dataset, formulas: int) -> str:
    """Through `chromaloop predict`, from a CSV file to another."""
    source, out = model.with_name("formulas.csv"), model.with_name("colours.csv")
    lines = [",".join(f"{value:g}" for value in row) + "\n" for row in data.inputs]
    with source.open("w") as file:
        file.write(",".join(data.input_names) + "\n")
        file.writelines(lines[row % len(lines)] for row in range(formulas))
    return in_new_process(_COMMAND, "predict", model, source, "--out", out, "--force")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--formulas", type=int, default=9_000_000)
    options = parser.parse_args()
    columns = open_table(table(0, ROWS + TEST_ROWS))
    everything = reader("mixture").read_training(columns, TableOptions(settings=SETTINGS))
    order = np.random.default_rng(0).permutation(len(everything))
    data, test = everything.take(order[:ROWS]), everything.take(order[ROWS:])

    with tempfile.TemporaryDirectory() as folder:
        start, path = time.perf_counter(), Path(folder, "mixture.onnx")
        path.write_bytes(train("mixture", data).onnx)
        ours = Model.load(path)
        print(f"training: {time.perf_counter() - start:.0f} s; forest: {ours.card.forest}")
        answer = ours.predict(test.inputs)
        errors = test.errors(answer.outputs)
        print(f"ours:  mean dE00 {errors.mean():.3f}, file {path.stat().st_size / 1e6:.1f} MB")
        print(f"       {(errors <= answer.error_bound).mean():.1%} within the bound")
        print(f"       loads in {in_new_process(_LOAD_OURS, path)}")
        for formulas in (options.formulas // 100, options.formulas):
            print(f"       {formulas:,} formulas in {stream(path, data, formulas)}", flush=True)

        engines, single = {"ours": (ours.predict, test.inputs)}, test.inputs.astype(np.float32)
        for name, settings in ("small", smallest_near_best(data)), ("stock", {}):
            path = stock_model(data, settings, options.cache or Path(folder))
            engines[name] = (run := stock_runner(path)), single
            error = test.errors(run(single).astype(float)).mean()
            size_mb = path.stat().st_size / 1e6
            print(f"{name}: mean dE00 {error:.3f}, file {size_mb:.1f} MB, settings {settings}")
            print(f"       loads in {in_new_process(_LOAD_STOCK, path)}", flush=True)
    for rows in CALLS:
        times = zip(engines, median_us(list(engines.values()), rows), strict=True)
        print(f"{rows} a call:", ", ".join(f"{name} {us:.0f} us" for name, us in times))


if __name__ == "__main__":
    main()
