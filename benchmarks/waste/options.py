"""The command-line options that these benchmarks share."""

import argparse
from typing import get_args

from benchmarks.waste.harness import SCENARIOS, SEEDS, Scenario, StartFilm


def make_parser(
    module: str, description: str | None, seeds: int = len(SEEDS)
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m {module}", description=description)
    parser.add_argument(
        "--seeds", type=int, default=seeds, metavar="N", choices=range(1, len(SEEDS) + 1)
    )
    parser.add_argument("--scenario", choices=SCENARIOS, help="only this one")
    parser.add_argument("--start-film", choices=get_args(StartFilm), default="keys")
    parser.add_argument("--processes", type=int, choices=(1, 2), default=2)
    return parser


def chosen_scenarios(options: argparse.Namespace) -> list[Scenario]:
    return [SCENARIOS[options.scenario]] if options.scenario else list(SCENARIOS.values())
