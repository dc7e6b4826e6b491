"""Plays each row's jobs with every controller, each on its own copy of the press."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.waste import scores
from benchmarks.waste.baselines import Operator, ZonePI, tuned_gains
from benchmarks.waste.cache import cached, digest_of
from benchmarks.waste.floor import Floor
from benchmarks.waste.harness import (
    IN_RUN_TO,
    READY_SHEETS,
    Scenario,
    copy_of,
    draw_job,
    new_press,
    play,
)
from benchmarks.waste.ours import Memory
from benchmarks.waste.protocol import Controller, Job
from benchmarks.waste.shift import earlier_jobs, play_ours
from benchmarks.waste.tables import stacked
from chromaloop.simulators.press.build import Build
from chromaloop.simulators.press.machine import SimulatedPress

ROWS = {
    "first": "First job",
    "keys": "After ten, keys and sweep only",
    "preink": "After ten, with de-inking and pre-inking",
    "pull": "After ten, keys and sweep only, first sheet pulled when the station says",
    "run": "In run",
}
AFTER_TEN = ("keys", "preink", "pull")
JOBS_A_PRESS = 5  # eleventh jobs, which share a press and its ten earlier jobs

Results = dict[str, dict[str, float]]  # by controller, then figure


@dataclass(frozen=True)
class Contest:
    """What is played, and by whom besides the baselines."""

    scenario: Scenario
    structures: Sequence[str]  # which the seeds take in turn
    rows: Sequence[str]
    has_floor: bool = True
    has_ours: bool = True

    def on_press(self, seeds: Sequence[int]) -> dict[str, Results]:
        """By row. The first seed draws the press, and each seed a job."""
        structure = self.structures[seeds[0] % len(self.structures)]
        press = new_press(seeds[0], Build.random(seeds[0], structure))
        is_later = self.rows[0] in AFTER_TEN
        memory = earlier_jobs(press, self.scenario, seeds[0]) if is_later else None
        jobs = {seed: draw_job(press, seed) for seed in seeds}
        return {
            row: stacked(
                self._compare(row, structure, press, job, seed, memory)
                for seed, job in jobs.items()
            )
            for row in self.rows
        }

    def _compare(
        self,
        row: str,
        structure: str,
        press: SimulatedPress,
        job: Job,
        seed: int,
        memory: Memory | None,
    ) -> Results:
        scenario, figure, score = self.scenario, "make-ready", scores.make_ready
        once_ready: int | None = READY_SHEETS
        if row == "run":
            scenario, figure, score = replace(scenario, sheets=IN_RUN_TO), "in run", scores.in_run
            once_ready = None

        def other(
            make: Callable[[SimulatedPress], Controller], job: Job, about: object
        ) -> dict[str, float]:
            def played() -> dict[str, float]:
                twin = copy_of(press)
                return score(play(make(twin), twin, job, scenario, seed, once_ready))

            return cached(played, press, job, scenario, seed, about)

        gains = tuned_gains(structure, scenario.name, figure)
        results = {"PI": other(lambda _: ZonePI(job, gains), job, gains)}
        if scenario.name != "inline":  # nobody turns keys every ten sheets
            results["Operator"] = other(lambda _: Operator(job), job, "operator")
        own = replace(job, can_preink=row == "preink", pulls_when_told=row == "pull")
        if self.has_floor:
            presets, source = bool(memory), digest_of(Path(__file__).with_name("floor.py"))
            results["Floor"] = other(
                lambda twin: Floor(twin, own, scenario, presets), own, (source, presets)
            )
        if self.has_ours:
            outcome, ours = play_ours(copy_of(press), own, scenario, seed, memory, once_ready)
            results["Chromaloop"] = score(outcome) | {"latched": bool(ours.latched)}
        return results
