"""Make-ready and the share of good sheets on simulated presses, beside baselines and a floor."""

import argparse
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from itertools import product

from threadpoolctl import threadpool_limits

from benchmarks.waste.harness import GROUPS
from benchmarks.waste.options import chosen_scenarios, chosen_seeds, make_parser
from benchmarks.waste.rows import AFTER_TEN, JOBS_A_PRESS, ROWS, Contest
from benchmarks.waste.tables import Row, Scores, print_table, ratio_with_interval, stacked
from benchmarks.waste.tuning import store, tune

_JOBS, _TUNING_JOBS = 50, 20
_IN_RUN_JOBS, _TUNING_IN_RUN_JOBS = {"inline": 4, "pulls": 8, "running": 8}, 2


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parse(arguments)
    groups = {name: GROUPS[name] for name in GROUPS if name != "third" or not options.tuning}
    if options.structure:
        groups = {options.structure: (options.structure,)}
    with ProcessPoolExecutor(options.processes, initializer=_use_one_thread) as pool:
        if options.search_gains:
            figures = {"in run" if row == "run" else "make-ready" for row in options.rows}
            searches = list(product(GROUPS, chosen_scenarios(options), sorted(figures)))
            found = pool.map(tune, *zip(*searches, strict=True))
            for search, gains in zip(searches, found, strict=True):
                store(*search, gains)
            return
        for group, structures in groups.items():
            later = [row for row in AFTER_TEN if row in options.rows and not options.baselines]
            stages = [["first"] * ("first" in options.rows), later]
            rows = (row for each in stages for row in _rows(pool, options, structures, each))
            if any(stages):
                print_table(f"Make-ready on the {group} presses (simulated)", rows, labels=2)
            if "run" in options.rows:
                rows = (row for row in _rows(pool, options, structures, ["run"]))
                print_table(f"In run on the {group} presses (simulated)", rows, labels=1)


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = make_parser("benchmarks.waste", __doc__)
    parser.epilog = (
        f"With --tuning, the third press and the floor are left out, and a row has {_TUNING_JOBS} "
        f"jobs ({_TUNING_IN_RUN_JOBS} in run). After ten, each {JOBS_A_PRESS} jobs share a press."
    )
    meanings = "; ".join(f"{name}: {title.lower()}" for name, title in ROWS.items())
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS), help=meanings)
    parser.add_argument("--structure", choices=GROUPS["short and long"], help="only this one")
    parser.add_argument("--floor", action=argparse.BooleanOptionalAction)
    parser.add_argument("--each", action="store_true", help="add each job's figure")
    parser.add_argument(
        "--baselines", action="store_true", help="leave out Chromaloop, and so the rows after ten"
    )
    parser.add_argument(
        "--search-gains", action="store_true", help="search for the PI's gains, and store them"
    )
    return parser.parse_args(arguments)


def _use_one_thread() -> None:
    threadpool_limits(1)


def _rows(
    pool: Executor, options: argparse.Namespace, structures: Sequence[str], names: Sequence[str]
) -> Iterator[Row]:
    """These rows are played together, since they share their presses."""
    is_run = "run" in names
    has_floor = not options.tuning if options.floor is None else options.floor
    for scenario in chosen_scenarios(options):
        if not (rows := [row for row in names if (row, scenario.name) != ("pull", "inline")]):
            continue
        usual = (_IN_RUN_JOBS[scenario.name], _TUNING_IN_RUN_JOBS)
        seeds = chosen_seeds(options, (usual if is_run else (_JOBS, _TUNING_JOBS))[options.tuning])
        size = min(JOBS_A_PRESS, len(seeds)) if rows[0] in AFTER_TEN else 1
        presses = [seeds[at : at + size] for at in range(0, len(seeds) - size + 1, size)]
        contest = Contest(scenario, structures, rows, has_floor, not options.baselines)
        for name, results in stacked(pool.map(contest.on_press, presses)).items():
            labels = {} if is_run else {"Row": ROWS[name]}
            row = labels | {"Scenario": scenario.name, "Jobs": f"{len(presses) * size}"}
            row |= (_in_run if is_run else _make_ready)(results) | _wear(results)
            if options.each:
                each = results.get("Chromaloop", results["PI"])["good_pct" if is_run else "sheets"]
                row["Each job"] = " ".join(f"{figure:.0f}" for figure in each.flat)
            yield row


def _make_ready(results: dict[str, Scores]) -> Row:
    pi, ours = results["PI"]["sheets"], results.get("Chromaloop")
    others = {name: results.get(name) for name in ("Floor", "Operator")}
    return {
        "Against the PI (95 % interval)": ratio_with_interval(ours["sheets"], pi) if ours else "",
        **{n: f"{e['sheets'].sum() / pi.sum():.2f}" if e else "" for n, e in others.items()},
        "Sheets: ours, PI": _pair(results, "sheets", ".0f"),
        "Of ours, spoilt in run-out": f"{ours['spoilt'].mean():.0f}" if ours else "",
        "Never ready: ours, PI": _pair(results, "never_ready", ".0f", times=pi.size),
    }


def _in_run(results: dict[str, Scores]) -> Row:
    names = {"Chromaloop": "Good sheets, %"} | {name: name for name in ("Floor", "PI", "Operator")}
    row = {
        column: f"{results[name]['good_pct'].mean():.1f}" if name in results else ""
        for name, column in names.items()
    }
    ours, pi = results.get("Chromaloop"), 100 - results["PI"]["good_pct"]
    ratio = ratio_with_interval(100 - ours["good_pct"], pi) if ours else ""
    return row | {"Waste against the PI (95 % interval)": ratio}


def _wear(results: dict[str, Scores]) -> Row:
    ours = results.get("Chromaloop")
    return {
        "Key travel, %: ours, PI": _pair(results, "key_travel_pct", ".1f"),
        "Sweep travel, %: ours, PI": _pair(results, "sweep_travel_pct", ".1f"),
        "Latches": f"{ours['latched'].sum()}" if ours else "",
    }


def _pair(results: dict[str, Scores], figure: str, style: str, times: int = 1) -> str:
    both = [results[name][figure] for name in ("Chromaloop", "PI") if name in results]
    return ", ".join(format(each.mean() * times, style) for each in both)


if __name__ == "__main__":
    main()
