"""The filter on a plant that follows the filter's own model, drift and noise included."""

from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose

from chromaloop.firmware_bridge.press.inking import estimator as model
from chromaloop.firmware_bridge.press.inking.estimator import Estimator
from chromaloop.firmware_bridge.press.inking.first_guess import PRIOR, Belief
from chromaloop.firmware_bridge.press.inking.ink_train import Constant, InkTrain
from chromaloop.firmware_bridge.press.inking.key_history import KeyHistory
from tests.firmware_bridge.press.inking.plant import (
    AT,
    USUAL_PACE,
    ZONES,
    finite_differences,
    random_unit,
)

DENSITY, SHEETS, SCANS = 1.4, 60, 20


def filter_at_rest(rng):
    state, form, setting = random_unit(rng)
    sigma = np.empty(AT.size)
    sigma[: len(Constant)] = [0.4 * PRIOR[constant][1] for constant in Constant]
    sigma[Constant.LOG_GAIN] = sigma[AT.film] = sigma[AT.log_demand] = 0.04
    sigma[AT.key_zero] = 1
    history = KeyHistory(0, setting.keys_pct, USUAL_PACE)
    belief = Belief(form, state, np.diag(sigma**2))
    return Estimator(history, belief, 0, DENSITY), belief, history


def print_and_drift(truth, form, history, until, rng):
    def wander(variance, size=None):
        return rng.normal(0, (variance * SHEETS) ** 0.5, size)

    train, before = InkTrain(truth, form), truth[AT.film]
    end = until - train.delay
    film = train.advance(before, history.stretches(end - SHEETS, end))
    unit, zone = wander(model._UNIT_DRIFT), wander(model._ZONE_DRIFT, ZONES)
    misjudged = model._MODEL_ERROR * (film - before) * (rng.normal() + rng.normal(size=ZONES))
    truth[AT.film] = film * (1 + unit + zone) + wander(model._FILM_WANDER, ZONES) + misjudged
    truth[Constant.LOG_GAIN] += unit + wander(model._GAIN_WANDER)
    truth[AT.log_demand] += wander(model._DEMAND_WANDER, ZONES) - zone


class Scan(NamedTuple):
    innovation: np.ndarray  # whitened by the covariance that the filter expected
    error: np.ndarray  # of the state
    covariance: np.ndarray
    noise_density: float


def run(seed, noise_density=0.015):
    rng = np.random.default_rng(seed)
    estimator, belief, history = filter_at_rest(rng)
    truth = rng.normal(belief.state, belief.covariance.diagonal() ** 0.5)
    keys_pct, absorb, innovations = history.now.keys_pct, estimator._absorb, []
    estimator._absorb = lambda seen: innovations.append(absorb(seen)) or innovations[-1]
    for impression in SHEETS * np.arange(1, SCANS + 1):
        print_and_drift(truth, belief.form, history, impression, rng)
        density = DENSITY * truth[AT.film] ** np.exp(truth[Constant.LOG_EXPONENT])
        density += rng.normal(0, noise_density, ZONES) + rng.normal(0, model._SHEET_NOISE_DENSITY)
        estimator.update(impression, density)
        error, covariance = belief.state - truth, belief.covariance.copy()
        yield Scan(innovations[-1], error, covariance, estimator.noise_density)
        history.record(impression, keys_pct * rng.uniform(0.85, 1.15, ZONES), USUAL_PACE)


@pytest.fixture(scope="module")
def runs():
    return [list(run(seed)) for seed in range(30)]


def test_the_innovations_are_white_with_a_variance_of_one(runs):
    gaps = np.concatenate([scan.innovation for scans in runs for scan in scans])
    assert abs(gaps.mean()) < 0.06
    assert 0.85 < gaps.var() < 1.15
    assert abs(np.mean(gaps[ZONES:] * gaps[:-ZONES])) < 0.1  # a zone, from one scan to the next


@pytest.mark.parametrize("part", [AT.film, AT.log_demand, AT.key_zero, slice(Constant.SWEEP_POWER)])
def test_the_errors_are_as_large_as_the_filter_believes(runs, part):
    squares = [(s.error**2 / s.covariance.diagonal())[part] for scans in runs for s in scans]
    assert 0.7 < np.mean(squares) < 1.3


def test_the_covariance_stays_symmetric_and_positive(runs):
    covariances = np.array([scan.covariance for scans in runs for scan in scans])
    assert_allclose(covariances, covariances.transpose(0, 2, 1), atol=1e-12)
    assert np.linalg.eigvalsh(covariances).min() > 0


def test_moving_keys_teach_it_how_fast_the_unit_answers(runs):
    first, last = ([scans[at].error[Constant.LOG_STORAGE] for scans in runs] for at in (0, -1))
    assert np.std(last) < 0.6 * np.std(first)


@pytest.mark.parametrize("noise_density", [0.01, 0.025])
def test_it_learns_the_instruments_noise(noise_density):
    learnt = [list(run(seed, noise_density))[-1].noise_density for seed in range(4)]
    assert np.mean(learnt) == pytest.approx(noise_density, rel=0.2)


@pytest.mark.parametrize("surge_left", [0, 1])
def test_a_readings_derivative_by_the_state(surge_left):
    estimator, belief, history = filter_at_rest(np.random.default_rng(0))
    belief.state[AT.film] = np.linspace(0.7, 1.3, ZONES)

    def made(state):
        made = Estimator(history, Belief(belief.form, state, np.eye(AT.size)), 0, DENSITY)
        made._surge_left = surge_left
        return made

    density, measured = made(belief.state).density, np.full(ZONES, True)
    by_state = -finite_differences(lambda x: made(x)._compare(density, measured).gap, belief.state)
    used = made(belief.state)._compare(density, measured).shared  # since the covariance is 1
    # The filter leaves the surge, a few percent of the film, out of the other derivatives.
    assert_allclose(used, by_state, atol=1e-8 + 1.7 * estimator.train.surge * surge_left)


@pytest.mark.parametrize("sheets", [0, 50, 5000])
def test_the_forecasts_covariance_is_the_states_carried_forward(sheets):
    estimator, belief, history = filter_at_rest(np.random.default_rng(0))
    by_state = finite_differences(
        lambda x: InkTrain(x, belief.form).advance(x[AT.film], [(history.now, sheets)]),
        belief.state,
    )
    expected = by_state @ belief.covariance @ by_state.T
    assert_allclose(estimator.forecast_covariance(history.now, sheets), expected, atol=1e-9)


def test_an_odd_reading_counts_only_when_the_next_scan_repeats_it():
    estimator, *_ = filter_at_rest(np.random.default_rng(0))
    even, odd = np.full(ZONES, DENSITY), DENSITY + 0.3 * (np.arange(ZONES) == 3)
    estimator.update(60, even)
    estimator.update(120, odd)
    assert np.flatnonzero(estimator.doubted).tolist() == [3]
    assert_allclose(estimator.density, even, atol=0.005)
    estimator.update(180, odd)
    assert not estimator.doubted.any()
    assert_allclose(estimator.density, odd, atol=0.03)


def test_a_first_scan_fills_in_the_zones_that_it_lacks():
    _, form, setting = random_unit(np.random.default_rng(0))
    density = np.where(np.arange(ZONES) % 3, 1.3, np.nan)
    history = KeyHistory(0, setting.keys_pct, USUAL_PACE)
    estimator = Estimator.from_scan(history, form.coverage, 50, density, DENSITY)
    assert_allclose(estimator.density[np.isfinite(density)], 1.3, atol=0.01)
    assert_allclose(estimator.density, 1.3, atol=0.1)
    assert np.linalg.eigvalsh(estimator._belief.covariance).min() > 0


def test_the_ink_of_a_short_pre_inking_arrives_only_after_the_keys_delay():
    def films(opened_pct):
        estimator, _, history = filter_at_rest(np.random.default_rng(1))
        keys_pct, delay = history.now.keys_pct, estimator.train.delay
        history.record(100, keys_pct + opened_pct, USUAL_PACE)
        estimator.idle(100, int(delay) - 2, 0.2)
        history.record(100, keys_pct, USUAL_PACE)
        return np.array([estimator.forecast(100 + sheets) for sheets in (0, delay)])

    usual, opened = films(0), films(20)
    assert (usual[0] > 1.05).all()  # the old keys' ink came, and no sheet took it
    assert_allclose(opened[0], usual[0])
    assert (opened[1] > usual[1] + 0.03).all()
