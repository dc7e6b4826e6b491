"""The audit: its counts beside the published ones, finding corrupted rows, and its speed.

    python -m benchmarks.audit DATA

The long tables are made up, and each is audited by the command in a process of its own. Linux only.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.cloth_accuracy import buriram, dataset
from benchmarks.convert import COMMAND
from benchmarks.mixture_accuracy import watercolours
from chromaloop.colorimetry.difference import ciede2000
from chromaloop.console import api
from chromaloop.drivers.files.read import read_table
from chromaloop.drivers.files.write import write_csv
from chromaloop.inference.inconsistent import conflicts

LAB = ("L1", "a1", "b1", "L2", "a2", "b2")
SEEDS, CORRUPTED_SHARE, LONG = range(20), 0.02, 100_000
PUBLISHED = {
    ("rit_dupont_individual_828.csv", "FR1"): {0.1: 0},
    ("rit_dupont_individual_828.csv", "FR2"): {0.75: 3, 0.5: 4, 0.1: 25},
    ("lcam_wdc_284.csv", "both"): {0.95: 2, 0.75: 3, 0.5: 10},
}


def counts(folder: Path) -> None:
    for (name, rule), published in PUBLISHED.items():
        sweep = api.audit(folder / name, unweighted=True).fields["sweep"][rule]
        ours = {step["threshold"]: step["removed"] for step in sweep}
        drop = sweep[-1]["stress"] - sweep[10]["stress"]
        print(name, rule, {at: (ours[at], theirs) for at, theirs in published.items()}, end=" ")
        print(f"(ours, published); STRESS falls by {drop:.2f} at 0.5")


def corruption(com: Path, either_way: bool) -> None:
    table = read_table(com)
    clean, scores = {name: table.numbers(name) for name in (*LAB, "dV")}, {}
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        is_bad = rng.permutation(len(table)) < round(CORRUPTED_SHARE * len(table))
        factors = rng.uniform(3, 5, len(table)) ** rng.choice(
            [1, -1 if either_way else 1], len(table)
        )
        fields = api.audit(clean | {"dV": clean["dV"] * np.where(is_bad, factors, 1)}).fields
        pair = {name: np.array(values) for name, values in fields["each_pair"].items()}
        judged = np.maximum(pair["neighbours_FR1"], pair["neighbours_FR2"]) >= 1
        by_residual = np.argsort(-np.abs(pair["dE00"] - pair["scaled_dV"])[judged])
        bad = is_bad[judged]
        for rule, degree in (
            ("FR1", pair["degree_FR1"]),
            ("FR2", pair["degree_FR2"]),
            ("both", np.maximum(pair["degree_FR1"], pair["degree_FR2"])),
        ):
            flagged = np.flatnonzero(degree[judged] > 0.5)
            hits = bad[flagged].sum(), bad[by_residual[: len(flagged)]].sum()
            shares = [100 * hit / of for hit in hits for of in (len(flagged), bad.sum())]
            scores.setdefault(rule, []).append([len(flagged), *shares])
    print("dV multiplied" + " or divided" * either_way, "by 3-5: mean and SD of pairs removed;")
    print("  precision and recall of the rule; the same of as many largest residuals")
    for rule, rows in scores.items():
        figures = zip(np.mean(rows, axis=0), np.std(rows, axis=0), strict=True)
        print(f"  {rule:5}", *(f"{mean:6.0f} ± {sd:.0f}" for mean, sd in figures))


def speed(com: Path) -> None:
    times_s = []
    for _ in range(5):
        wall, cpu = time.perf_counter(), time.process_time()
        api.audit(com)
        times_s.append((time.perf_counter() - wall, time.process_time() - cpu))
    print("COM, read and swept: {:.2f} s, {:.2f} s of CPU".format(*np.median(times_s, axis=0)))
    for centres in (LONG, 200, 10):
        rng = np.random.default_rng(0)
        middles = rng.uniform((15, -60, -60), (90, 60, 60), (centres, 3))
        standard = middles[np.arange(LONG) % centres] + rng.normal(0, 0.5, (LONG, 3))
        sample = standard + rng.normal(0, 1, (LONG, 3))
        dv = ciede2000(standard, sample) * rng.lognormal(0, 0.25, LONG)
        values = np.column_stack([standard, sample, dv]).round(3)
        with tempfile.TemporaryDirectory() as folder:
            write_csv(path := Path(folder, "p.csv"), dict(zip((*LAB, "dV"), values.T, strict=True)))
            wall, before = time.perf_counter(), os.times()
            command = [sys.executable, "-c", COMMAND, "audit", path]
            printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        print(
            f"{LONG:,} pairs round {centres:,} centres: {time.perf_counter() - wall:.1f} s, "
            f"{sum(os.times()[2:4]) - sum(before[2:4]):.1f} s of CPU, "
            f"{int(printed.split()[-1]) / 1024:.0f} MB"
        )


def training_rows(folder: Path) -> None:
    tables = {"fabric": dataset("fabric", buriram(folder)), "mixture": watercolours(folder)}
    for recipe, data in tables.items():
        print(f"{recipe}: {len(conflicts(recipe, data, 0))} of {len(data)} real rows pointed out")


if __name__ == "__main__":
    data = Path(sys.argv[1])
    counts(data / "colordiff")
    for either_way in (False, True):
        corruption(data / "colordiff" / "com_3813.csv", either_way)
    training_rows(data)
    speed(data / "colordiff" / "com_3813.csv")
