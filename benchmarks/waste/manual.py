"""Make-ready on a press with no link, where a careless operator follows the advice by hand."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from benchmarks.waste.baselines import Operator
from benchmarks.waste.harness import Scenario, play, run, set_up
from benchmarks.waste.options import chosen_scenarios, chosen_seeds, make_parser
from benchmarks.waste.ours import Chromaloop
from benchmarks.waste.protocol import Job, Scan
from benchmarks.waste.tables import Row, print_table, ratio_with_interval
from chromaloop.colorimetry.readings import Floats
from chromaloop.firmware_bridge.press.hand_move import HandMove
from chromaloop.firmware_bridge.press.records import Command

_SKIPPED_SHARE = _MIS_SET_SHARE = 0.1
_VARIANTS = {
    "A dozen moves": {},
    "A dozen moves; scans name no sheet": {"names_sheets": False},
    "A dozen moves; no coverage": {"knows_coverage": False},
    "A dozen moves, all made exactly": {"is_careless": False},
    "The full list": {"follows_all": True},
}


class ByHand(Chromaloop):
    """The station is told of no key or count, and the operator says Done whatever they did."""

    is_manual = True

    def __init__(
        self,
        job: Job,
        scenario: Scenario,
        seed: int,
        *,
        knows_coverage: bool = True,
        names_sheets: bool = True,
        is_careless: bool = True,
        follows_all: bool = False,
    ) -> None:
        self.scan_delay_impressions = scenario.arrives_after
        super().__init__(job, knows_coverage)
        self._inks, self._rng = job.inks, np.random.default_rng([seed, 7])
        self._names_sheets, self._is_careless = names_sheets, is_careless
        self._follows_all = follows_all
        self.moves_a_scan: list[int] = []

    def correct(self, scan: Scan) -> Floats:
        keys_pct, moves = super().correct(scan), ()
        if proposal := self.control.proposal:
            moves = proposal.full_advice if self._follows_all else proposal.advice
            self._act_on(Command(action="approve", moves=moves))
        self.moves_a_scan.append(len(moves))
        for move in moves:
            unit, (zones, by_pct) = self._inks.index(move.ink), self._as_made(move)
            if zones is None:
                self.sweep_pct[unit] = np.clip(self.sweep_pct[unit] + by_pct, 1, 100)
            else:
                keys_pct[unit, [zone for zone in zones if 0 <= zone < keys_pct.shape[1]]] += by_pct
        return keys_pct

    def is_move_due(self, impression: int) -> bool:
        """The operator looks at the advice only after a scan."""
        return False

    def _sheet_named(self, scan: Scan) -> int | None:
        return scan.impression if self._names_sheets else None

    def _as_made(self, move: HandMove) -> tuple[Sequence[int] | None, float]:
        """A mis-set move is halved, doubled, made the wrong way, or made one zone to the side."""
        luck = self._rng.random() if self._is_careless else 1
        if luck < _SKIPPED_SHARE:
            return move.zones, 0
        if luck >= _SKIPPED_SHARE + _MIS_SET_SHARE:
            return move.zones, move.by_pct
        if move.zones and self._rng.random() < 1 / 4:
            return (np.array(move.zones) + self._rng.choice([-1, 1])).tolist(), move.by_pct
        return move.zones, move.by_pct * self._rng.choice([0.5, 2, -1])


def by_hand(scenario: Scenario, variant: dict[str, bool], seed: int) -> tuple[int, float]:
    """Make-ready, and the mean number of moves for each scan during it."""
    press, job = set_up(seed)
    operator = ByHand(job, scenario, seed, **variant)
    sheets = play(operator, press, job, scenario, seed).make_ready
    return sheets, float(np.mean(operator.moves_a_scan[: max(sheets // scenario.scan_every, 1)]))


def by_rule(scenario: Scenario, seed: int) -> tuple[int, float]:
    outcome = run(Operator, scenario, seed)
    scans = max(outcome.make_ready // scenario.scan_every, 1)
    moved = np.count_nonzero(np.diff(outcome.keys_pct[: scans + 1], axis=0), axis=(1, 2))
    return outcome.make_ready, float(moved.mean())


def main() -> None:
    options = make_parser("benchmarks.waste.manual", __doc__).parse_args()
    seeds = chosen_seeds(options, 50)
    rows: list[Row] = []
    with ProcessPoolExecutor(options.processes) as pool:
        for scenario in (each for each in chosen_scenarios(options) if each.name != "inline"):
            tasks = {"The operator's rule": partial(by_rule, scenario)}
            tasks |= {name: partial(by_hand, scenario, each) for name, each in _VARIANTS.items()}
            results = {
                name: np.array(list(pool.map(task, seeds))).T for name, task in tasks.items()
            }
            base = results["The operator's rule"][0]
            rows += [
                {
                    "Scenario": scenario.name,
                    "Follows": name,
                    "Make-ready, sheets": f"{sheets.mean():.0f}",
                    "Against the rule (95 % interval)": ratio_with_interval(sheets, base),
                    "Never ready": f"{np.count_nonzero(sheets == scenario.sheets)}",
                    "Moves a scan": f"{moves.mean():.0f}",
                }
                for name, (sheets, moves) in results.items()
            ]
    print_table(f"Make-ready by hand, over {len(seeds)} simulated jobs", rows, labels=2)


if __name__ == "__main__":
    main()
