"""What takes no input: help, setting up, the simulators and the demos."""

import time
from pathlib import Path

from benchmarks.commands.timing import SEED, Rows, command, running

_BENCH = 'name = "Bench"\n[instrument]\ndriver = "cm700d"\nport = "{port}"\n'
# What each demo's first picture in a terminal has, and where its page's state has the same.
_PICTURES = {"press": ("keys beneath", "last_scan"), "loom": ("Loom:", "areas")}


def quick(folder: Path, _scale: int) -> Rows:
    command(folder, "--help")  # compiles
    for line in ("--help", "train --help", "init press press", "init loom loom", "ports"):
        yield line, command(folder, line)
    for device in ("modbus --port 0", "modbus-loom --port 0", "seguin", "toika", "dtp41"):
        with running(folder, f"simulate {device}") as simulator:
            simulator.line_with("Simulated")
            yield f"simulate {device}, until ready", simulator.so_far()
    (folder / "bench.toml").write_text(_BENCH.format(port=folder / "port"))
    with running(folder, f"simulate cm700d --link {folder / 'port'}") as simulator:
        simulator.line_with("Simulated")
        yield "calibrate", command(folder, "calibrate bench.toml", "\n" * 5)
        yield "measure, 10 samples", command(folder, "measure bench.toml --out t.csv", "\n" * 10)


def demos(folder: Path, _scale: int) -> Rows:
    for machine, (words, field) in _PICTURES.items():
        line = f"demo {machine} --seed {SEED}"
        with running(folder, line, FORCE_COLOR="1", TERM="xterm", COLUMNS="120") as demo:
            demo.line_with(words)
            yield f"demo {machine}, first picture in the terminal", demo.so_far()
        with running(folder, line) as demo, demo.page() as page:
            while not page.get("/api/state").json()["view"][field]:
                time.sleep(0.02)
            yield f"demo {machine}, first picture on the page", demo.so_far()
        yield f"demo {machine} --headless", command(folder, f"{line} --headless")
