"""Plate curves from a part of a real characterisation, judged on the whole of it.

    python -m benchmarks.curves DATA

The true press is SciPy's cubic radial-basis interpolant of all its patches, which shares nothing
with the product's model. Colour is absolute: the aim is not corrected for the paper.
"""

import subprocess
import sys
import tempfile
import time
from itertools import permutations, product
from pathlib import Path

import numpy as np
from scipy.interpolate import RBFInterpolator

from chromaloop.colorimetry import g7
from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.difference import ciede2000
from chromaloop.colorimetry.readings import Floats
from chromaloop.drivers.files.options import AS_FOUND
from chromaloop.drivers.files.read import read_table
from chromaloop.drivers.files.references import lab_from
from chromaloop.drivers.files.write import write_csv
from chromaloop.workflows.curves.planning import Method
from chromaloop.workflows.curves.result import plate_curves
from chromaloop.workflows.curves.sources import read_source

SETS = (
    *("APTEC_PC10_CardBoard_2023_v1.txt", "FOGRA51.txt", "FOGRA52.txt", "FOGRA39L.ti3"),
    *("ISO15339-CRPC6.txt", "TR002.ti3"),
)
SEEDS, NOISE_SIGMA_LAB = range(10), 0.2
STEPS_PCT = np.array([2, 4, 6, 8, *range(10, 100, 5), 98.0])
BAR = np.array(
    [
        (0, 0, 0, 0),
        *(pct * ink for ink in np.eye(4) for pct in (25, 50, 75, 100)),
        *((100, 100, 0, 0), (100, 0, 100, 0), (0, 100, 100, 0), (100, 100, 100, 0)),
        *((25, 19, 19, 0), (50, 40, 40, 0), (75, 66, 66, 0)),
    ]
)
ROWS: tuple[tuple[str, Method], ...] = (
    *(("bar", "tvi"), ("bar", "sctv"), ("bar", "g7"), ("bar", "optimal")),
    *(("spread", "tvi"), ("spread", "g7"), ("spread", "optimal")),
)


class Press:
    def __init__(self, path: Path) -> None:
        table, self.path = read_table(path), path
        self.tones_pct = np.column_stack(list(table.tints_pct().values()))
        self.lab, _ = lab_from(table.readings(), Conditions(), table.error)
        tones, group = np.unique(self.tones_pct, axis=0, return_inverse=True)
        means = [self.lab[group == at].mean(axis=0) for at in range(len(tones))]
        self.lab_at = RBFInterpolator(tones, means, kernel="cubic")

    def write_chart(self, kind: str, path: Path, seed: int | None = None) -> None:
        tones, lab = (BAR, self.lab_at(BAR))
        if kind == "spread":
            tones, lab = self.tones_pct[::6], self.lab[::6]
        if seed is not None:
            lab = lab + np.random.default_rng(seed).normal(0, NOISE_SIGMA_LAB, lab.shape)
        names = "CMYK_C", "CMYK_M", "CMYK_Y", "CMYK_K", "LAB_L", "LAB_A", "LAB_B"
        write_csv(path, dict(zip(names, np.hstack([tones, lab]).T, strict=True)))


def curves_for(press: Press, aim: Press, kind: str, method: Method, seed: int | None) -> Floats:
    with tempfile.TemporaryDirectory() as folder:
        press.write_chart(kind, chart := Path(folder, "chart.csv"), seed)
        source = read_source([chart], str(aim.path), None, None, AS_FOUND, {})
    return np.array(list(plate_curves(source, method, correct_for_paper=False).curves.values()))


def errors(press: Press, aim: Press, curves: Floats) -> tuple[float, float, float]:
    """The mean and 95th percentile of dE00, and the greys' mean weighted dCh."""

    def printed(tones_pct: Floats) -> Floats:
        inks = zip(tones_pct.T, curves, strict=True)
        plate = [np.interp(tones, range(101), curve) for tones, curve in inks]
        return np.asarray(press.lab_at(np.transpose(plate)))

    de00, partner = ciede2000(aim.lab, printed(aim.tones_pct)), g7.grey_partner_pct(STEPS_PCT)
    paper, solid = press.lab_at([(0, 0, 0, 0), (100, 100, 100, 0)])
    greys = printed(np.column_stack([STEPS_PCT, partner, partner, 0 * partner]))
    grey_aims = g7.grey_aim_lab(STEPS_PCT, paper, solid, "CMY")
    _, wdch = g7.weighted_differences(STEPS_PCT, grey_aims, greys)
    return de00.mean(), np.percentile(de00, 95), wdch.mean()


def score(press: Press, aim: Press, kind: str, method: Method, seed: int | None = None) -> Floats:
    return np.array(errors(press, aim, curves_for(press, aim, kind, method, seed)))


def one_pair(press: Press, aim: Press) -> None:
    print("Mean dE00, 95th, weighted dCh: clean; then the mean and the worst with noise")
    print("no curves", np.round(errors(press, aim, np.tile(np.arange(101.0), (4, 1))), 3))
    for row in ROWS:
        noisy = np.array([score(press, aim, *row, seed) for seed in SEEDS])
        print(*row, *np.round([score(press, aim, *row), noisy.mean(0), noisy.max(0)], 3))


def all_pairs(presses: list[Press]) -> None:
    for kind, seed in product(("bar", "spread"), (None, 0)):
        gains = {
            (press.path.stem, aim.path.stem): score(press, aim, kind, "tvi", seed)[0]
            - score(press, aim, kind, "optimal", seed)[0]
            for press, aim in permutations(presses, 2)
        }
        least = min(gains, key=gains.__getitem__)
        print(
            f"{kind}, {'clean' if seed is None else 'noisy'}: optimal beats tvi on "
            f"{sum(gain > 0 for gain in gains.values())} of {len(gains)} pairs, by "
            f"{np.mean(list(gains.values())):.2f} on average and {gains[least]:.3f} for {least}"
        )


def command_times(press: Press, aim: Path, profile: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        press.write_chart("bar", bar := Path(folder, "bar.csv"))
        outs = [f"--out={folder}/curves.{suffix}" for suffix in ("csv", "xml", "xjdf", "html")]
        for chart, each in product((bar, press.path), (aim.stem, aim, profile)):
            words = [chart, "--aim", each, "--force", *outs]
            command, times_s = [sys.executable, "-m", "chromaloop.console", "curves", *words], []
            for _ in range(3):
                start_s = time.perf_counter()
                subprocess.run(list(map(str, command)), check=True, capture_output=True)
                times_s.append(time.perf_counter() - start_s)
            print(f"{chart.name} onto {Path(each).name}: {np.median(times_s):.2f} s")


def main(data: Path) -> None:
    presses = [Press(data / "print" / name) for name in SETS]
    profile = data / "exchange" / "icc" / "ISOcoated_v2_300_bas.icc"
    command_times(presses[0], presses[1].path, profile)
    one_pair(*presses[:2])
    all_pairs(presses)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
