"""The planner's constraints, on units whose state is known almost exactly."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from chromaloop.config.station import Limits
from chromaloop.firmware_bridge.press.control.guard import KeyWindow
from chromaloop.firmware_bridge.press.inking.estimator import Estimator
from chromaloop.firmware_bridge.press.inking.first_guess import Belief
from chromaloop.firmware_bridge.press.inking.ink_train import Constant
from chromaloop.firmware_bridge.press.inking.key_history import KeyHistory, moved_to
from chromaloop.firmware_bridge.press.inking.overdrive import Overdrive, SteadyKeys
from chromaloop.firmware_bridge.press.inking.planner import Goal, Planner
from tests.firmware_bridge.press.inking.plant import AT, USUAL_PACE, ZONES, random_unit

DENSITY, TOLERANCE, STEP_PCT = 1.4, 0.05, 0.01
EVERY, NONE, FOURTH = np.full(ZONES, True), np.full(ZONES, False), np.arange(ZONES) == 3
WIDE = Limits(max_step_pct=100, max_neighbour_pct=100, max_travel_pct=100)
pytestmark = pytest.mark.parametrize("seed", range(4))


class Unit:
    """It rests at a film of 1, and its target is `film`."""

    def __init__(self, seed, film, backlash_pct=0, locked=NONE, counted=EVERY, scans=3, **goal):
        state, form, self.setting = random_unit(np.random.default_rng(seed))
        state[Constant.BACKLASH_PCT] = backlash_pct
        self.keys_pct, self.film, self.locked = self.setting.keys_pct, film * EVERY, locked
        history = KeyHistory(0, self.keys_pct, USUAL_PACE)
        estimator = Estimator(history, Belief(form, state, 1e-8 * np.eye(AT.size)), 0, DENSITY)
        estimator.scans, self.train = scans, estimator.train
        goal = Goal(estimator.density_of(self.film), TOLERANCE, counted, locked, **goal)
        self.planner = Planner(estimator, self.setting, goal)

    def window(self, limits):
        return KeyWindow.around(self.keys_pct, self.keys_pct, self.locked, limits)

    def next_keys(self, limits=WIDE, interval=30, step_pct=STEP_PCT):
        return self.planner.next_keys(self.window(limits), 0, interval, step_pct)

    def rests_at(self, keys_pct):
        return self.train.steady_film(moved_to(self.setting, keys_pct, USUAL_PACE))


@pytest.mark.parametrize(("film", "way"), [(1.5, 1), (0.6, -1)])
def test_a_large_error_takes_the_whole_window_and_no_more(seed, film, way):
    unit = Unit(seed, film, backlash_pct=1)
    moves = unit.next_keys(Limits(max_step_pct=3), step_pct=0.5) - unit.keys_pct
    is_open = unit.train.lift_pct(unit.setting) > 3  # a key is not driven far past shut
    assert is_open.sum() >= ZONES - 1
    assert_allclose(moves[is_open], 3 * way, atol=1e-5)


def test_any_plan_is_inside_the_window_in_whole_steps(seed):
    rng, moved = np.random.default_rng(seed), 0
    for _ in range(15):
        film, locked = rng.uniform(0.5, 1.6, ZONES), rng.random(ZONES) < 0.2
        unit = Unit(seed, film, rng.uniform(0, 2), locked, can_ease=rng.random() < 0.5)
        step, neighbour, lowest, highest = rng.uniform([1, 3, 0, 35], [20, 30, 25, 70])
        limits = Limits(
            max_step_pct=step, max_neighbour_pct=neighbour, min_key_pct=lowest, max_key_pct=highest
        )
        before, after = unit.keys_pct, unit.next_keys(limits, rng.integers(5, 300), 0.5)
        moves = after - before
        assert np.abs(moves).max() <= step
        assert (after >= np.minimum(before, lowest)).all()
        assert (after <= np.maximum(before, highest)).all()
        assert (abs(np.diff(after)) <= np.maximum(abs(np.diff(before)), neighbour) + 1e-4).all()
        assert not moves[locked].any()
        assert_allclose(moves, (2 * moves).round() / 2, atol=1e-5)
        moved += moves.any()
    assert moved >= 12


def test_a_key_at_the_neighbour_limit_takes_its_neighbours_along(seed):
    unit = Unit(seed, 1 + 0.8 * FOURTH)
    limit_pct = np.abs(np.diff(unit.keys_pct)).max() + 3
    free, bound = (
        unit.next_keys(),
        unit.next_keys(Limits(max_step_pct=100, max_neighbour_pct=limit_pct)),
    )
    assert np.abs(np.diff(bound)).max() <= limit_pct < np.abs(np.diff(free)).max()
    assert bound[3] > unit.keys_pct[3] + 3


def test_neighbours_do_not_fight_a_locked_zone(seed):
    """The other zones are off by just what its key spills into them."""
    response = Unit(seed, 1).train.steady_response
    film = 1 - 0.3 * response[:, 3] / response[3, 3]
    locked = Unit(seed, film, locked=FOURTH)
    assert (locked.next_keys() == locked.keys_pct).all()
    assert_allclose(locked.planner.steady_keys(~FOURTH).keys_pct, locked.keys_pct, atol=1e-6)
    assert Unit(seed, film).next_keys()[3] < locked.keys_pct[3] - 3


def test_overdrive_that_the_station_can_ease_ends_at_most_80_percent_over(seed):
    unit = Unit(seed, 1.6, scans=0)  # as for a preset, whose moves are the boldest
    over = unit.rests_at(unit.next_keys()) / unit.film - 1
    assert over.max() == pytest.approx(0.8, abs=0.005)


@pytest.mark.parametrize("film", [0.75, 1.3])
def test_overdrive_that_needs_an_operator_ends_at_most_40_percent_of_the_error_over(seed, film):
    attended, eased = Unit(seed, film, can_ease=False), Unit(seed, film)
    shares = [(unit.rests_at(unit.next_keys()) - film) / (film - 1) for unit in (attended, eased)]
    assert shares[0].max() == pytest.approx(0.4, abs=0.005)
    assert shares[1].max() > 0.6


@pytest.mark.parametrize(
    ("tolerances", "resting", "moves"),
    [(0.1, False, False), (0.3, False, True), (0.5, True, False), (0.7, True, True)],
)
def test_the_dead_band_for_a_whole_unit_is_wider_at_rest(seed, tolerances, resting, moves):
    exponent = Unit(seed, 1).train.exponent
    unit = Unit(seed, (1 + tolerances * TOLERANCE / DENSITY) ** (1 / exponent), resting=resting)
    assert (unit.next_keys(interval=100) != unit.keys_pct).any() == moves


@pytest.mark.parametrize("resting", [False, True])
def test_one_zone_that_is_out_moves_only_the_keys_within_two_zones(seed, resting):
    unit = Unit(seed, 1 + 0.2 * FOURTH, resting=resting)
    moves = unit.next_keys() - unit.keys_pct
    assert moves[3] > 1
    assert not moves[[0, 6, 7]].any()


def test_a_zone_that_does_not_count_moves_no_key(seed):
    unit = Unit(seed, 1 + 0.5 * FOURTH, counted=~FOURTH)
    assert (unit.next_keys() == unit.keys_pct).all()


def test_a_move_makes_up_for_backlash(seed):
    tight, slack = Unit(seed, 1.1), Unit(seed, 1.1, backlash_pct=2)
    assert_allclose(slack.rests_at(slack.next_keys()), tight.rests_at(tight.next_keys()), atol=1e-3)


@pytest.mark.parametrize("film", [0.8, 1.2])
def test_the_steady_keys_bring_the_film_to_rest_on_target(seed, film):
    unit = Unit(seed, film)
    steady = unit.planner.steady_keys(EVERY)
    assert_allclose(unit.rests_at(steady.keys_pct), film, atol=0.02)  # moving has a cost too
    density = DENSITY * unit.rests_at(steady.keys_pct + steady.harmless_pct) ** unit.train.exponent
    assert np.abs(density - DENSITY * film**unit.train.exponent).max() < TOLERANCE


def test_the_steady_keys_keep_to_their_range_and_leave_fixed_keys(seed):
    unit = Unit(seed, 3, key_range_pct=(0, 70))
    keys_pct = unit.planner.steady_keys(~FOURTH).keys_pct
    assert keys_pct.max() == pytest.approx(70)
    assert keys_pct[3] == pytest.approx(unit.keys_pct[3])


def test_easing_off_only_goes_back_over_travel_that_was_made(seed):
    before, driven, steady = np.random.default_rng(seed).uniform(10, 60, (3, ZONES))
    overdrive = Overdrive(before)
    overdrive.aim(SteadyKeys(steady, np.ones(ZONES)), before, FOURTH)
    overdrive.moved(driven)
    back = steady.clip(np.minimum(before, driven), np.maximum(before, driven))
    assert_allclose(overdrive.eased_pct(driven, FOURTH), np.where(FOURTH, driven, back))
