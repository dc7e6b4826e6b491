"""One job after another on the same press, with Chromaloop learning from each."""

import sys
from dataclasses import replace

from benchmarks.waste.harness import READY_SHEETS, Outcome, Scenario, draw_job, play
from benchmarks.waste.ours import Chromaloop, Memory
from benchmarks.waste.protocol import Job
from chromaloop.simulators.press.machine import SimulatedPress

EARLIER_JOBS = 10
_SHEETS_IN_COLOUR, _SCANS_IN_COLOUR = 250, 4  # a shorter job would teach nothing
_SEEDS_A_JOB = 100_000  # the search for a printable form stays within this


def job_seed(press_seed: int, number: int) -> int:
    return press_seed + number * _SEEDS_A_JOB


def play_ours(
    press: SimulatedPress,
    job: Job,
    scenario: Scenario,
    seed: int,
    memory: Memory | None,
    sheets_once_ready: int | None = READY_SHEETS,
) -> tuple[Outcome, Chromaloop]:
    """After an earlier job, the keys start where it left them."""
    if memory and memory.last:
        keys, sweep = press.ducts.setpoints_pct.round(1), press.ducts.sweep_setpoints_pct.copy()
        job = replace(job, start_keys_pct=keys, sweep_pct=sweep)
    ours = Chromaloop(job, memory=memory)
    outcome = play(ours, press, job, scenario, seed, sheets_once_ready)
    if ours.latched:
        print(f"Latched, {scenario.name}, job seed {seed}: {ours.latched}", file=sys.stderr)
    return outcome, ours


def earlier_jobs(
    press: SimulatedPress, scenario: Scenario, press_seed: int, jobs: int = EARLIER_JOBS
) -> Memory:
    """The first starts from the wrong keys, and the others from a preset."""
    memory = Memory()
    sheets = max(_SHEETS_IN_COLOUR, _SCANS_IN_COLOUR * scenario.scan_every + scenario.arrives_after)
    for number in range(1, jobs + 1):
        seed = job_seed(press_seed, number)
        known = memory if memory.last else None
        _, ours = play_ours(press, draw_job(press, seed), scenario, seed, known, sheets)
        memory.learn_from(ours)
    return memory
