"""`grade`, on one simulated sheet of 32 zones and on a folder of them."""

from pathlib import Path

import numpy as np

from benchmarks.commands.timing import SEED, Rows, command
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.forms import mount_printable_form
from chromaloop.simulators.press.machine import SimulatedPress
from chromaloop.simulators.press.scanner import Scanner, colour_bar

_INKS, _ZONES, _SHEETS = ["K", "C", "M", "Y"], 32, 100


def measure(folder: Path, scale: int) -> Rows:
    inks = builtin_inks(_INKS)
    press = SimulatedPress(inks, np.zeros((len(inks), _ZONES)), seed=SEED)
    mount_printable_form(press, np.ones(len(inks)), SEED)
    press.start_badly(1.0, np.random.default_rng(SEED))
    scanner, bar = Scanner(inks, seed=SEED), colour_bar(_INKS, _ZONES)
    (scans := folder / "scans").mkdir()
    for _ in range(_SHEETS * scale):
        last = scanner.drop(scans, press.print_sheets(5)[-1], bar)
    one = f"grade scans/{last.name} --aim FOGRA51"
    command(folder, f"{one} --out first")  # compiles
    yield "grade, one sheet", command(folder, one)
    yield "grade --out, one sheet", command(folder, f"{one} --out one")
    yield f"grade --json, {_SHEETS} sheets", command(folder, "grade scans --aim FOGRA51 --json")
