"""Whether the loop settles when a press's delay, storage and gain are not what it assumes."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.waste.baselines import ZonePI, tuned_gains
from benchmarks.waste.harness import Outcome, Scenario, copy_of, draw_job, new_press, play
from benchmarks.waste.options import chosen_scenarios, chosen_seeds, make_parser
from benchmarks.waste.ours import Memory
from benchmarks.waste.shift import EARLIER_JOBS, earlier_jobs, job_seed, play_ours
from benchmarks.waste.tables import Row, Scores, print_table, stacked
from chromaloop.simulators.press.build import Build

_CONSTANTS = {"delay": "duct_delay_sheets", "storage": "roller_size", "gain": "full_feed_um"}
CHANGES: dict[str, dict[str, float]] = {"Usual": {}} | {
    f"{word} {what}": dict.fromkeys(_CONSTANTS if what == "all three" else [what], factor)
    for what in (*_CONSTANTS, "all three")
    for word, factor in (("Half", 0.5), ("Twice", 2))
}
_JOBS_AFTER = 4
_HELD_SHEETS = 100
_END_SHEETS, _SETTLED_SHARE = 300, 0.9
_LEGEND = f"""Sheet-to-sheet noise is left out. A job is in colour from the first of \
{_HELD_SHEETS} good sheets in a row; one that never is counts its whole run. It has settled if it \
has not latched and {_SETTLED_SHARE:.0%} of its last {_END_SHEETS} sheets are good."""

Results = dict[tuple[str, str], dict[str, float]]  # by change and row


def main() -> None:
    options = make_parser("benchmarks.waste.mismatch", __doc__).parse_args()
    seeds = chosen_seeds(options, 10)
    parts = {
        "With no learning": (unlearnt, "Controller"),
        "The press changes after ten jobs, and each job starts from a preset": (changed, "Job"),
    }
    print(_LEGEND, end="\n\n")
    with ProcessPoolExecutor(options.processes) as pool:
        for title, (play_press, column) in parts.items():
            rows = []
            for scenario in chosen_scenarios(options):
                task = partial(play_press, scenario)
                results = stacked(pool.map(task, seeds))
                rows += [
                    {"Scenario": scenario.name, "Press": change, column: name, **_figures(scores)}
                    for (change, name), scores in results.items()
                ]
            print_table(f"{title}, over {len(seeds)} simulated presses", rows, labels=3)


def build_with(change: str, seed: int) -> Build:
    """The three constants are the middle build's, times the change. The seed draws the rest."""
    usual, factors = Build(), CHANGES[change]
    scaled = {
        name: getattr(usual, name) * factors.get(what, 1) for what, name in _CONSTANTS.items()
    }
    return replace(Build.random(seed), **scaled)


def unlearnt(scenario: Scenario, seed: int) -> Results:
    results = {}
    for change in CHANGES:
        press = new_press(seed, build_with(change, seed))
        job = draw_job(press, seed)
        pi = ZonePI(job, tuned_gains(None, scenario.name, "make-ready"))
        results[change, "PI"] = settling(play(pi, copy_of(press), job, scenario, seed, None))
        for name, memory in (("Chromaloop", None), ("Chromaloop with a preset", Memory())):
            outcome, ours = play_ours(
                copy_of(press), job, _named(scenario, change), seed, memory, None
            )
            results[change, name] = settling(outcome, latched=bool(ours.latched))
    return results


def changed(scenario: Scenario, seed: int) -> Results:
    """The seed gives the changed press the same keys and inks."""
    press = new_press(seed, build_with("Usual", seed))
    learnt, results = earlier_jobs(press, scenario, seed), {}
    for change in CHANGES:
        press = new_press(seed, build_with(change, seed))
        memory = Memory(jobs=list(learnt.jobs), files=dict(learnt.files))
        for number in range(1, _JOBS_AFTER + 1):
            own_seed = job_seed(seed, EARLIER_JOBS + number)
            job = draw_job(press, own_seed)
            outcome, ours = play_ours(press, job, _named(scenario, change), own_seed, memory, None)
            results[change, str(number)] = settling(outcome, latched=bool(ours.latched))
            if number < _JOBS_AFTER:
                memory.learn_from(ours)
    return results


def settling(outcome: Outcome, latched: bool = False) -> dict[str, float]:
    good = outcome.is_good(outcome.trend_um)
    held = sliding_window_view(good, _HELD_SHEETS).all(axis=1)
    return {
        "sheets_to_colour": int(held.argmax()) if held.any() else len(good),
        "settled": not latched and good[-_END_SHEETS:].mean() >= _SETTLED_SHARE,
        "latched": latched,
        "travel_pct": outcome.key_travel_pct(),
    }


def _named(scenario: Scenario, change: str) -> Scenario:
    """So that the report of a latch says which press it was."""
    return replace(scenario, name=f"{scenario.name}, {change.lower()}")


def _figures(scores: Scores) -> Row:
    median, unlucky = np.percentile(scores["sheets_to_colour"], [50, 90])
    return {
        "Sheets to colour, median": f"{median:.0f}",
        "90th percentile": f"{unlucky:.0f}",
        "Settled by the end, %": f"{100 * scores['settled'].mean():.0f}",
        "Latches": f"{scores['latched'].sum()}",
        "Key travel, %": f"{scores['travel_pct'].mean():.0f}",
    }


if __name__ == "__main__":
    main()
