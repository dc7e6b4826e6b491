from dataclasses import dataclass
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from chromaloop.colorimetry import g7
from chromaloop.colorimetry.chart import Chart
from chromaloop.colorimetry.cielab import lab_to_xyz, xyz_to_lab
from chromaloop.colorimetry.curves import methods
from chromaloop.colorimetry.curves.methods import RAMP_PCT
from chromaloop.colorimetry.curves.print_model import MAX_PATCHES, fit_print
from chromaloop.colorimetry.curves.shape import Curves
from chromaloop.colorimetry.difference import ciede2000

PAPER = (95, 1, -4)
SOLIDS = ((56, -35, -52), (48, 75, -5), (89, -4, 92), (18, 0, 0))
BAR = np.array(
    [
        (0, 0, 0, 0),
        *(pct * ink for ink in np.eye(4) for pct in (25, 50, 75, 100)),
        *((100, 100, 0, 0), (100, 0, 100, 0), (0, 100, 100, 0), (100, 100, 100, 0)),
        *((25, 19, 19, 0), (50, 40, 40, 0), (75, 66, 66, 0)),
    ]
)
GRID = np.array(list(product((0.0, 20, 45, 70, 100), repeat=4)))


@dataclass
class Press:
    """Dots that grow by `gains_pct` at 50 %, and layers that filter each other's light."""

    gains_pct: tuple = (5, 5, 5, 5)
    inks: tuple = tuple("CMYK")

    def dots_pct(self, tones_pct):
        return tones_pct + self.gains_pct * np.sin(np.pi * tones_pct / 100)

    def lab_at(self, tones_pct):
        paper = lab_to_xyz(np.array(PAPER, float), np.ones(3))
        passed = (lab_to_xyz(np.array(SOLIDS, float), np.ones(3)) - 0.015) / (paper - 0.015)
        layers = 1 - self.dots_pct(tones_pct)[..., None] / 100 * (1 - passed**0.5)
        return xyz_to_lab(0.015 + (paper - 0.015) * layers.prod(axis=1) ** 2, np.ones(3))

    def chart(self, tones_pct):
        return Chart(self.inks, tones_pct, self.lab_at(tones_pct))


AIM, PRESS = Press(), Press((11, 2, 8, 15))


@pytest.fixture(scope="module")
def aim():
    return fit_print(AIM.chart(GRID)).model


def worst_dot_error_pct(curves):
    return np.abs(PRESS.dots_pct(curves.plate_pct(RAMP_PCT)) - AIM.dots_pct(RAMP_PCT)).max()


@given(arrays(float, (3, 7), elements=st.floats(-1.6, 1.6)))
def test_any_curve_rises_from_0_to_100(log_steps):
    plate = Curves(log_steps).plate_pct(np.arange(101.0)[:, None])
    assert plate[[0, -1]] == pytest.approx(np.repeat([[0], [100]], 3, axis=1))
    assert np.diff(plate, axis=0).min() > 0.04


def test_a_model_predicts_patches_that_its_chart_lacks(aim):
    tones = np.random.default_rng(0).uniform(0, 100, (200, 4))
    assert ciede2000(aim.lab_at(tones), AIM.lab_at(tones)).mean() < 0.15


@pytest.mark.parametrize("measure", [methods.tone_values_pct, methods.sctvs_pct])
@pytest.mark.parametrize("has_like", [True, False])
def test_a_bar_gives_the_curves_that_undo_the_extra_dot_gain(aim, measure, has_like):
    press, misread = fit_print(PRESS.chart(BAR), aim if has_like else None)
    assert not misread.any()
    assert worst_dot_error_pct(methods.by_tone(press, measure, measure(AIM, RAMP_PCT))) < 0.8


def test_least_colour_difference_finds_the_same_curves_without_paper_or_solids(aim):
    tones = np.random.default_rng(1).integers(1, 20, (150, 4)) * 5.0
    press = fit_print(PRESS.chart(tones), aim).model
    assert worst_dot_error_pct(methods.by_colour(press, aim, GRID)) < 0.8


def test_grey_curves_from_a_bar_make_the_true_press_neutral():
    scales = methods.GreyScales(PRESS)

    def errors(plate_pct):
        wdl, wdch = g7.weighted_differences(
            scales.steps_pct, scales.aim_lab, PRESS.lab_at(plate_pct)
        )
        return wdl.mean(), wdch[scales.is_cmy].mean()

    curves = methods.by_greys(fit_print(PRESS.chart(BAR)).model)
    assert min(errors(scales.tones_pct)) > 1
    assert max(errors(curves.plate_pct(scales.tones_pct))) < 0.3


@pytest.mark.parametrize("patch", [0, 2, 5, 7, 10, 14, 16, 22])
def test_a_misread_patch_is_named_and_changes_no_curve(aim, patch):
    chart = PRESS.chart(BAR)
    chart.lab[patch] = (chart.lab[patch] + chart.lab[patch - 2]) / 2  # read across two patches
    press, misread = fit_print(chart, aim)
    assert np.flatnonzero(misread).tolist() == [patch]
    aim_pct = methods.tone_values_pct(aim, RAMP_PCT)
    assert worst_dot_error_pct(methods.by_tone(press, methods.tone_values_pct, aim_pct)) < 1.5


def test_a_spot_ink_is_made_linear_from_three_tints():
    tones = np.arange(0.0, 101, 25)[:, None]
    ramp = Chart(("Orange",), tones, PRESS.lab_at(tones * (0, 0, 1, 0)))
    curves = methods.by_tone(fit_print(ramp).model, methods.sctvs_pct, RAMP_PCT)
    printed = methods.sctvs_pct(PRESS, curves.plate_pct(RAMP_PCT))[:, 2:3]
    assert np.abs(printed - RAMP_PCT).max() < 0.7


def test_a_huge_chart_is_thinned_and_its_misread_patches_are_found(aim):
    tones = np.random.default_rng(2).uniform(0, 100, (5 * MAX_PATCHES, 4)).round()
    chart = PRESS.chart(np.vstack([BAR, tones]))
    chart.lab[[2, 6]] += 8
    press, misread = fit_print(chart, aim)
    assert np.flatnonzero(misread).tolist() == [2, 6]
    assert ciede2000(press.lab_at(GRID), PRESS.lab_at(GRID)).mean() < 0.1
