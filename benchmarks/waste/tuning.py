"""Search a grid for the PI gains that waste least on the tuning seeds."""

import json
from dataclasses import asdict, astuple, replace
from functools import cache
from itertools import cycle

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
# Steps by axis, both ways: the diagonals of the two main gains, and then each axis alone.
_MOVES = [
    {axis: sign * step for axis, step in move.items()}
    for move in ({0: 1, 1: 1}, {0: 1, 1: -1}, *({axis: 1} for axis in range(len(GRID))))
    for sign in (-1, 1)
]
_JOBS = {"make-ready": 24, "in run": 8}
_IN_RUN_SHEETS = {"inline": 2000, "pulls": 5000, "running": 5000}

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
        """Gains that do worse on the first jobs are given up early."""
        for part, margin in ((1 / 4, 1.04), (1 / 2, 1.01), (1, 0.995)):
            share = seeds[: round(part * len(seeds))]
            new, old = (sum(waste(each, seed) for seed in share) for each in (near, point))
            if new >= margin * old:
                return False
        return True

    start = astuple(tuned_gains(structures[0], scenario.name, figure))
    point = tuple(axis.index(gain) for axis, gain in zip(GRID.values(), start, strict=True))
    moves, failures = cycle(_MOVES), 0
    while failures < len(_MOVES):
        move, failures = next(moves), failures + 1
        while (near := _moved(point, move)) and is_better(near, point):
            point, failures = near, 1
    total = sum(waste(point, seed) for seed in seeds)
    print(f"{group}, {scenario.name}, {figure}: {total} sheets, {_gains(point)}", flush=True)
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


def _moved(point: Point, move: dict[int, int]) -> Point | None:
    near = tuple(index + move.get(axis, 0) for axis, index in enumerate(point))
    is_inside = all(0 <= at < len(axis) for at, axis in zip(near, GRID.values(), strict=True))
    return near if is_inside else None
