"""What the first scan is taken to mean, on a plant that follows the filter's own model."""

from dataclasses import replace

import numpy as np
import pytest

from chromaloop.firmware_bridge.press.inking.estimator import Estimator
from chromaloop.firmware_bridge.press.inking.first_film import PlateChange
from chromaloop.firmware_bridge.press.inking.ink_train import InkTrain
from chromaloop.firmware_bridge.press.inking.key_history import KeyHistory
from tests.firmware_bridge.press.inking.plant import AT, USUAL_PACE, ZONES, random_unit

DENSITY = 1.4


def first_scan(seed, key_factor, sheet, *, began=0, is_at_rest=False):
    """The estimator, the film's true end, and the end that is expected."""
    state, form, setting = random_unit(np.random.default_rng(seed))
    zero, train = state[AT.key_zero], InkTrain(state, form)
    setting = replace(setting, keys_pct=zero + key_factor * (setting.keys_pct - zero))
    history, end = KeyHistory(0, setting.keys_pct, USUAL_PACE), train.steady_film(setting)
    left = end if is_at_rest else np.ones(ZONES)
    density = DENSITY * train.advance(left, history.stretches(0, sheet - train.delay)) ** 0.68
    estimator = Estimator.from_scan(history, form.coverage, sheet, density, DENSITY, began=began)
    return estimator, end, estimator.train.steady_film(setting)


@pytest.mark.parametrize("key_factor", [0.7, 1.3])
def test_a_film_that_has_left_the_target_is_expected_to_go_further(key_factor):
    def miss(began):
        scans = (first_scan(seed, key_factor, 90, began=began) for seed in range(6))
        return np.mean([abs((end - expected).mean()) for _, end, expected in scans])

    assert miss(began=0) < 0.8 * miss(began=None)


@pytest.mark.parametrize("seed", range(3))
def test_an_early_sheet_in_colour_leaves_open_where_the_keys_lead(seed):
    estimator, end, expected = first_scan(seed, 0.75, 10)
    variance = estimator.forecast_covariance(estimator._history.now, 5000).mean()
    assert abs((end - expected).mean()) < 2 * variance**0.5


@pytest.mark.parametrize("seed", range(3))
def test_an_early_sheet_far_from_the_target_is_taken_to_be_at_rest(seed):
    _, end, expected = first_scan(seed, 0.6, 10, is_at_rest=True)
    assert expected.mean() == pytest.approx(end.mean(), abs=0.08)


def test_keys_set_for_another_form_are_not_taken_to_fit():
    _, end, expected = first_scan(0, np.repeat([0.3, 2.5], ZONES // 2), 10)
    assert np.corrcoef(end, expected)[0, 1] > 0.9
    assert np.ptp(expected) > 0.5 * np.ptp(end)


def test_the_other_jobs_ink_adds_the_same_doubt_however_often_it_is_scanned():
    change = PlateChange(100, chance=1.0)
    whole = change.unforeseen(100, 400, 15, ZONES)
    parts = sum(change.unforeseen(at, at + 10, 15, ZONES) for at in range(100, 400, 10))
    assert whole.min() > 0
    assert parts == pytest.approx(whole)
    assert change.unforeseen(400, 10_000, 15, ZONES).max() < 1e-6
