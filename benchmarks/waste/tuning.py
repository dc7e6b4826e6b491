"""Search a grid for the PI gains that waste least on the tuning seeds."""

import json
from collections.abc import Iterator
from dataclasses import asdict, astuple, replace
from functools import cache

from benchmarks.waste.baselines import GAINS_FILE, Gains, ZonePI, tuned_gains
from benchmarks.waste.harness import (
    GROUPS,
    IN_RUN_FROM,
    TUNING_SEEDS,
    Scenario,
    copy_of,
    play,
    set_up,
)

_LADDER = tuple(round(0.02 * 1.2**step, 3) for step in range(32))
GRID = {
    "proportional": _LADDER,
    "integral": _LADDER,
    "offset_pct": (0.5, 1, 2, 3, 5, 8, 12, 20, 35, 60, 100),
    "proportional_power": (-1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1, 1.25),
    # Shares: 0 turns the feature off, and 1 would never update or would wind up.
    "smoothing": (0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9),
    "carry": (0, 0.25, 0.5, 0.75, 0.9, 0.97),
}
_OPEN_ENDED = ("proportional", "integral", "offset_pct", "proportional_power")
_JOBS = {"make-ready": 24, "in run": 8}
_IN_RUN_SHEETS = {"inline": 2500, "pulls": 6000, "running": 8000}

Point = tuple[int, ...]


def tune(group: str, scenario: Scenario, figure: str) -> Gains:
    """Walks downhill over the grid, from the stored gains."""
    structures = GROUPS[group]
    seeds = TUNING_SEEDS[: _JOBS[figure]]
    jobs = {seed: set_up(seed, structures[seed % len(structures)]) for seed in seeds}
    long = replace(scenario, sheets=_IN_RUN_SHEETS[scenario.name])

    @cache
    def waste(point: Point, seed: int) -> int:
        press, job = jobs[seed]
        pi = ZonePI(job, _gains(point))
        if figure == "make-ready":
            return play(pi, copy_of(press), job, scenario, seed).make_ready
        outcome = play(pi, copy_of(press), job, long, seed, None)
        return int((~outcome.is_good(outcome.film_um[IN_RUN_FROM:])).sum())

    def is_better(near: Point, point: Point) -> bool:
        """Gains that are a tenth worse on the first third of the jobs are given up."""
        for share, margin in ((seeds[: len(seeds) // 3], 1.1), (seeds, 1)):
            new, old = (sum(waste(each, seed) for seed in share) for each in (near, point))
            if new >= margin * old:
                return False
        return True

    start = astuple(tuned_gains(structures[0], scenario.name, figure))
    point = tuple(axis.index(gain) for axis, gain in zip(GRID.values(), start, strict=True))
    while better := next((near for near in _around(point) if is_better(near, point)), None):
        point = better
    print(group, scenario.name, figure, sum(waste(point, s) for s in seeds), _gains(point))
    if on_edge(_gains(point)):
        raise SystemExit("The best gains lie on the edge of the grid. Widen it.")
    return _gains(point)


def store(group: str, scenario: Scenario, figure: str, gains: Gains) -> None:
    stored = json.loads(GAINS_FILE.read_text(encoding="utf-8"))
    stored[group][scenario.name][figure] = asdict(gains)
    GAINS_FILE.write_text(json.dumps(stored, indent=2) + "\n", encoding="utf-8")


def on_edge(gains: Gains) -> bool:
    return any(getattr(gains, name) not in GRID[name][1:-1] for name in _OPEN_ENDED)


def _gains(point: Point) -> Gains:
    return Gains(*(axis[index] for axis, index in zip(GRID.values(), point, strict=True)))


def _around(point: Point) -> Iterator[Point]:
    """A step along each axis, the diagonals of the two main gains, and double steps in those."""
    moves = [{axis: 1} for axis in range(len(point))]
    moves += [{0: 1, 1: 1}, {0: 1, 1: -1}, {0: 2}, {1: 2}]
    for move in moves:
        for sign in (1, -1):
            near = tuple(index + sign * move.get(axis, 0) for axis, index in enumerate(point))
            if all(0 <= index < len(axis) for index, axis in zip(near, GRID.values(), strict=True)):
                yield near
