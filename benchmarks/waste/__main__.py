"""Waste on simulated presses, beside an operator's rule and a tuned PI."""

from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial

from benchmarks.waste.baselines import Operator, tuned_pi
from benchmarks.waste.harness import MEASURES, SEEDS, Scenario, StartFilm, score
from benchmarks.waste.options import chosen_scenarios, make_parser
from benchmarks.waste.protocol import MakeController
from benchmarks.waste.tables import Row, Scores, against_pi, key_travel, print_table, stacked
from benchmarks.waste.tuning import tune


def main() -> None:
    parser = make_parser("benchmarks.waste", __doc__)
    parser.add_argument("--baselines", action="store_true", help="leave Chromaloop out")
    parser.add_argument(
        "--tune", action="store_true", help="search for the PI gains and store them"
    )
    options = parser.parse_args()
    scenarios = chosen_scenarios(options)

    with ProcessPoolExecutor(options.processes) as pool:
        if options.tune:
            for scenario in scenarios:
                tune(scenario, pool)
            return
        rows: dict[str, list[Row]] = {measure: [] for measure in MEASURES}
        for scenario in scenarios:
            play = partial(_play, pool, scenario, SEEDS[: options.seeds], options.start_film)
            operator = {} if scenario.name == "inline" else {"Operator": play(Operator)}
            ours = {} if options.baselines else {name: play(make) for name, make in _ours().items()}
            for measure in MEASURES:
                results = operator | {"PI": play(tuned_pi(scenario.name, measure))} | ours
                rows[measure] += [_row(scenario, name, results, measure) for name in results]
    for measure, title in MEASURES.items():
        print_table(f"{title}, over {options.seeds} simulated jobs", rows[measure], labels=2)


def _ours() -> dict[str, MakeController]:
    from benchmarks.waste.ours import Chromaloop

    return {
        "Chromaloop": Chromaloop,
        "Chromaloop without coverage": partial(Chromaloop, knows_coverage=False),
    }


def _play(
    pool: Executor,
    scenario: Scenario,
    seeds: tuple[int, ...],
    start_film: StartFilm,
    controller: MakeController,
) -> Scores:
    return stacked(pool.map(partial(score, controller, scenario, start_film=start_film), seeds))


def _row(scenario: Scenario, name: str, results: dict[str, Scores], measure: str) -> Row:
    waste, operator = results[name][measure], results.get("Operator")
    return {
        "Scenario": scenario.name,
        "Controller": name,
        **against_pi(results[name], results["PI"], measure),
        "Against operator": f"{waste.sum() / operator[measure].sum():.2f}" if operator else "-",
        **key_travel(results[name]),
    }


if __name__ == "__main__":
    main()
