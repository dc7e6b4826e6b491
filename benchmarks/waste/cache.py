"""Keeps the scores of the baselines and the floor, which no change to Chromaloop can alter."""

import hashlib
import json
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from benchmarks.waste.protocol import Job
from chromaloop.colorimetry import density
from chromaloop.simulators.press import machine

_OWN_SOURCES = ("baselines.py", "harness.py", "scores.py")


def cached(
    score: Callable[[], dict[str, float]], press: machine.SimulatedPress, job: Job, *about: object
) -> dict[str, float]:
    """`about` is whatever else the score depends on, such as gains and scenario."""
    state = press.build, press.impression, press.film_um.round(9).tolist()
    start = job.coverage_pct.tolist(), job.start_keys_pct.tolist(), job.can_preink
    name = hashlib.sha256(repr((_sources(), state, start, about)).encode()).hexdigest()
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "chromaloop-waste"
    if not (path := folder / f"{name}.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps(score()), encoding="utf-8")
        draft.replace(path)
    scores: dict[str, float] = json.loads(path.read_text(encoding="utf-8"))
    return scores


@cache
def digest_of(*files: Path) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


@cache
def _sources() -> str:
    simulator = Path(machine.__file__).parent
    wires = {"console.py", "modbus.py", "scan_desk.py"}
    physics = sorted(file for file in simulator.rglob("*.py") if file.name not in wires)
    return digest_of(*physics, Path(density.__file__), *map(Path(__file__).with_name, _OWN_SOURCES))
