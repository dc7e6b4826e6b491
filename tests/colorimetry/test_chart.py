from itertools import product

import numpy as np
import pytest

from chromaloop.colorimetry.chart import Chart


def colour(tones):
    cyan, magenta = tones.T / 100
    light = 95 - 30 * cyan - 40 * magenta**2
    return np.column_stack([light, 70 * magenta - 30 * cyan, -50 * cyan**2])


def test_tones_between_patches_follow_a_smooth_print():
    grid = np.array(list(product(range(0, 101, 10), repeat=2)), dtype=float)
    tones = np.random.default_rng(1).uniform(0, 100, (30, 2))
    tones[:10, 1] = 0
    found = Chart.averaged(("C", "M"), grid, colour(grid)).lab_at(tones)
    assert found == pytest.approx(colour(tones), abs=0.1)


def test_a_tone_far_from_any_patch_or_beyond_them_is_not_known():
    tones = np.array([[0.0, 0], [50, 0], [90, 0], [0, 100]])
    chart = Chart.averaged(("C", "M"), tones, colour(tones))
    assert np.isnan(chart.lab_at(np.array([[25.0, 0], [100, 0], [50, 5]]))).all()
