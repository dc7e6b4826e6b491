"""The command-line options that these benchmarks share."""

import argparse

from benchmarks.waste.harness import SCENARIOS, SEEDS, TUNING_SEEDS, Scenario


def make_parser(module: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m {module}", description=description)
    parser.add_argument(
        "--tuning", action="store_true", help="play seeds from 1, which no published figure uses"
    )
    parser.add_argument(
        "--seeds", type=int, metavar="N", choices=range(1, len(SEEDS) + 1), help="jobs in a row"
    )
    parser.add_argument("--scenario", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    parser.add_argument("--processes", type=int, default=1, metavar="N")
    return parser


def chosen_scenarios(options: argparse.Namespace) -> list[Scenario]:
    return [SCENARIOS[name] for name in options.scenario]


def chosen_seeds(options: argparse.Namespace, usual: int) -> tuple[int, ...]:
    return (TUNING_SEEDS if options.tuning else SEEDS)[: options.seeds or usual]
