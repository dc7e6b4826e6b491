from copy import deepcopy
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.waste.__main__ import main
from benchmarks.waste.cache import cached
from benchmarks.waste.floor import Floor, left_alone, step_responses
from benchmarks.waste.harness import SCENARIOS, SEEDS, copy_of, draw_job, new_press, play, set_up
from benchmarks.waste.mismatch import build_with, settling
from benchmarks.waste.ours import Chromaloop, Memory
from benchmarks.waste.rows import Contest
from benchmarks.waste.shift import earlier_jobs, job_seed, play_ours
from benchmarks.waste.tables import ratio_with_interval
from chromaloop.simulators.press.build import Build

SHORT = replace(SCENARIOS["pulls"], sheets=450)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def test_no_two_jobs_can_draw_the_same_form():
    starts = [job_seed(seed, number) for seed in SEEDS for number in range(15)]
    forms = [start + step for start in starts for step in (500, *range(0, 100_000, 1000))]
    assert len(set(forms)) == len(forms)


def test_the_floors_forecast_is_what_the_press_then_prints():
    press = new_press(1, replace(Build().steady(), surge=0.1))
    press.ducts.setpoints_pct[:] *= 1.2
    press.ducts.move(10)
    film, drift = left_alone(press, stand_s=60)
    response, before = step_responses(press)[2, 319, :, 9], press.ducts.feed_um()
    moved = deepcopy(press)
    moved.ducts.setpoints_pct[2, 9] += 10
    for each in (press, moved):
        each.wait(60)
    still, stepped = (each.print_sheets(320).trend_um for each in (press, moved))
    np.testing.assert_allclose(film[[0, -1]], still[[8, 319]])
    flow = (moved.ducts.feed_um() - before).sum()
    np.testing.assert_allclose(flow * response * drift[-1, 2], (stepped - still)[319, 2], atol=1e-9)


def test_the_floor_is_below_the_controllers_on_the_same_job():
    results = Contest(SCENARIOS["pulls"], ["short"], ["first"]).on_press([3])["first"]
    sheets = {name: each["sheets"].item() for name, each in results.items()}
    assert 0 < sheets.pop("Floor") < min(sheets.values())
    assert set(sheets) == {"PI", "Operator", "Chromaloop"}


def test_a_preset_lowers_the_floor_and_ideal_rollers_waste_nothing():
    press, job = set_up(3, "short")

    def make_ready(job, presets):
        twin = copy_of(press)
        return play(Floor(twin, job, SHORT, presets), twin, job, SHORT, 3).make_ready

    ideal = make_ready(replace(job, can_preink=True), True)
    assert 0 == ideal < make_ready(job, True) < make_ready(job, False)


def test_earlier_jobs_reach_the_memory_and_leave_their_keys():
    press = new_press(3)
    memory = earlier_jobs(press, SCENARIOS["pulls"], 3, jobs=2)
    assert len(memory.jobs) == 2
    assert 600 < press.impression < 3000
    left = press.ducts.setpoints_pct.copy()
    outcome, _ = play_ours(press, draw_job(press, 3), replace(SHORT, sheets=10), 3, memory)
    np.testing.assert_allclose(outcome.job.start_keys_pct, left, atol=0.05)


def test_a_score_is_kept_until_the_press_or_the_gains_change():
    press, job = set_up(1)
    scores = ({"sheets": number} for number in range(9))
    kept = [cached(scores.__next__, press, job, gains) for gains in ("these", "these", "those")]
    press.print_sheets(1)
    kept.append(cached(scores.__next__, press, job, "these"))
    assert [each["sheets"] for each in kept] == [0, 0, 1, 2]


def test_tuning_prints_a_table_and_leaves_the_third_press_out(capsys):
    main(["--tuning", "--rows", "first", "--scenario", "pulls", "--seeds", "1"])
    title, _, heading, _, row, _ = capsys.readouterr().out.splitlines()
    assert title == "Make-ready on the short and long presses (simulated)"
    assert row.startswith("| First job | pulls | 1 | ")
    assert row.count("|") == heading.count("|")


def test_a_blank_plate_is_left_alone_and_the_rest_are_controlled():
    press, coverage = new_press(3), np.full((4, 32), 20.0)
    coverage[1] = 0.3
    job = draw_job(press, 3, coverage)
    outcome, ours = play_ours(press, job, SCENARIOS["pulls"], 3, Memory())
    assert list(ours.control.units) == [0, 2, 3]
    assert (outcome.keys_pct[:, 1] == job.start_keys_pct[1]).all()
    assert outcome.ready_at


def test_without_coverage_the_controller_is_told_none():
    ours = Chromaloop(set_up(1)[1], knows_coverage=False)
    assert [unit.coverage_pct for unit in ours.control.setup.units] == [None] * 4


def test_the_interval_resamples_presses_and_not_their_jobs():
    ours = np.array([[0, 100], [100, 0]])
    assert ratio_with_interval(ours, np.full((2, 2), 100)) == "0.50 (0.50-0.50)"


@pytest.mark.parametrize(
    ("bad", "latched", "expected"),
    [
        (np.r_[:50, 120:200], False, (200, True)),
        (np.r_[:50], True, (50, False)),
        (np.r_[:50, 900:940], False, (50, False)),
        (np.r_[:1000], False, (1000, False)),
    ],
)
def test_settling_needs_colour_that_lasts(bad, latched, expected):
    good = ~np.isin(range(1000), bad)
    outcome = SimpleNamespace(trend_um=None, is_good=lambda _: good, key_travel_pct=float)
    scores = settling(outcome, latched)
    assert (scores["sheets_to_colour"], scores["settled"]) == expected


def test_a_changed_press_differs_only_as_named():
    usual, changed = (new_press(1, build_with(name, 1)) for name in ("Usual", "Twice gain"))
    assert replace(changed.build, full_feed_um=Build().full_feed_um) == usual.build
    for press in (usual, changed):
        press.ducts.place(30, 50)
    np.testing.assert_allclose(changed.ducts.feed_um(), 2 * usual.ducts.feed_um())
