from dataclasses import replace

import numpy as np
import pytest

from benchmarks.waste.baselines import Operator, ZonePI, tuned_gains
from benchmarks.waste.harness import (
    SCENARIOS,
    SEEDS,
    TUNING_SEEDS,
    copy_of,
    draw_job,
    new_press,
    play,
    run,
    set_up,
)
from benchmarks.waste.manual import ByHand, by_hand
from benchmarks.waste.protocol import Step
from benchmarks.waste.scores import in_run
from benchmarks.waste.tuning import on_edge
from chromaloop.firmware_bridge.press.hand_move import HandMove
from chromaloop.simulators.press.build import Build


class Greedy:
    def __init__(self, job):
        self.scans = []

    def correct(self, scan):
        self.scans.append((scan.impression, scan.impression_now))
        return scan.keys_pct + 100


class Scripted(Greedy):
    """Plays these steps, opens every key a little at sheet 30, and asks for sheet 40."""

    first_pull_sheets = 40

    def __init__(self, job, *steps):
        super().__init__(job)
        self.keys_pct, self.sweep_pct = job.start_keys_pct, job.sweep_pct
        self.steps, self.due_at = steps, 30

    def change_over(self):
        return (Step(self.keys_pct, self.sweep_pct, **step) for step in self.steps)

    def is_move_due(self, impression):
        return impression == self.due_at

    def make_due_move(self, impression):
        self.scans.append(impression)
        return self.keys_pct + 1


def scripted(*steps, sheets=100, **offered):
    press, job = set_up(1, "short")
    station = Scripted(job := replace(job, **offered), *steps)
    return play(station, press, job, replace(SCENARIOS["pulls"], sheets=sheets), 1), station


def test_no_job_is_both_tuned_on_and_judged():
    assert len(set(SEEDS) - set(TUNING_SEEDS)) == 50


@pytest.mark.parametrize(
    ("name", "first_scans", "sheets"),
    [
        ("inline", [(10, 15), (20, 25)], 1000),
        ("pulls", [(75, 75), (150, 150)], 1500),
        ("running", [(100, 160), (200, 260)], 2000),
    ],
)
def test_scans_arrive_on_time_and_steps_are_limited(name, first_scans, sheets):
    controller = Greedy(None)
    outcome = run(lambda job: controller, SCENARIOS[name], seed=1)
    assert controller.scans[:2] == first_scans
    assert np.diff(outcome.keys_pct, axis=0).max() == pytest.approx(15)
    assert outcome.keys_pct.max() == 100
    assert (outcome.ready_at, outcome.make_ready, len(outcome.film_um)) == (None, sheets, sheets)


def test_make_ready_is_counted_as_defined_and_ends_the_job():
    outcome = run(Operator, SCENARIOS["pulls"], seed=3)
    inked = outcome.job.coverage_pct >= 0.5
    bad = ((np.abs(outcome.error_density) > 0.05) & inked).sum(axis=2) / inked.sum(axis=1)
    sheets = "".join("x" if share > 0.1 else "." for share in bad.max(axis=1))
    assert 0 < outcome.make_ready == sheets.index("." * 50) >= len(sheets) - 50 - 75


def test_in_run_counts_noise_and_leaves_out_the_first_thousand_sheets():
    press, job = set_up(3)
    outcome = play(Operator(job), press, job, SCENARIOS["pulls"], 3, sheets_once_ready=None)
    noisy, calm = (outcome.is_good(film[1000:]) for film in (outcome.film_um, outcome.trend_um))
    late_moves = np.abs(np.diff(outcome.keys_pct[13:], axis=0))  # from the pull at sheet 1,050
    scores = in_run(outcome)
    assert scores["good_pct"] == 100 * noisy.mean() < 100 * calm.mean()
    assert scores["key_travel_pct"] == pytest.approx(2 * late_moves.sum(axis=0).mean())


def test_a_job_starts_on_the_last_jobs_ink():
    press, job = set_up(2, "long")
    left = copy_of(press).print_sheets(1).trend_um[0]
    outcome = play(Operator(job), press, job, replace(SCENARIOS["running"], sheets=150), 2)
    first, later = (np.abs(outcome.trend_um[sheet] - left).mean() for sheet in (0, -1))
    assert first < 0.01
    assert later > 0.1


@pytest.mark.parametrize(("is_told", "pulls"), [(False, [75]), (True, [40, 115])])
def test_a_station_moves_between_scans_and_may_name_the_first_pull(is_told, pulls):
    _, station = scripted(sheets=120, pulls_when_told=is_told)
    assert station.scans == [30, *((sheet, sheet) for sheet in pulls)]


def test_a_run_out_counts_the_sheets_that_it_spoils_and_leaves_the_noise_the_same():
    plain, _ = scripted()
    short, long = (
        scripted({"run_out_sheets": sheets, "ductor_on": False}, can_preink=True)[0]
        for sheets in (1, 100)
    )
    assert short.spoilt == 0 < long.spoilt < 100
    assert long.make_ready == long.spoilt + 100
    np.testing.assert_allclose(long.film_um / long.trend_um, plain.film_um / plain.trend_um)


def test_idle_strokes_add_ink_only_on_a_press_that_has_them():
    plain, inked = scripted()[0], scripted({"idle_strokes": 20}, can_preink=True)[0]
    assert inked.trend_um[10].mean() > 1.1 * plain.trend_um[10].mean()
    with pytest.raises(ValueError, match="neither de-ink nor pre-ink"):
        scripted({"idle_strokes": 20})


@pytest.mark.parametrize("figure", ["make-ready", "in run"])
@pytest.mark.parametrize("name", SCENARIOS)
@pytest.mark.parametrize("structure", ["long", "third"])
def test_the_stored_pi_lies_inside_its_grid_and_settles(structure, name, figure):
    gains = tuned_gains(structure, name, figure)
    assert not on_edge(gains)
    press = new_press(3, Build.random(3, structure).steady())
    job = draw_job(press, 3)
    outcome = play(ZonePI(job, gains), press, job, replace(SCENARIOS[name], sheets=4000), 3)
    assert outcome.ready_at


def test_the_careless_operator_skips_a_tenth_and_mis_sets_another():
    operator = ByHand(set_up(1)[1], SCENARIOS["pulls"], 1)
    move = HandMove(ink="C", zones=(3, 4), by_pct=4)
    made = [operator._as_made(move) for _ in range(4000)]
    assert np.mean([by_pct == 0 for _, by_pct in made]) == pytest.approx(0.1, abs=0.02)
    assert np.mean([each == ((3, 4), 4) for each in made]) == pytest.approx(0.8, abs=0.02)


def test_advice_by_hand_gets_a_job_ready_with_a_dozen_moves_a_scan():
    scenario = SCENARIOS["pulls"]
    sheets, moves = by_hand(scenario, {"is_careless": False}, 3)
    assert 0 < sheets < scenario.sheets / 2
    assert 6 < moves <= 12
