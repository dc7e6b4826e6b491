from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.inference.dataset import TableOptions
from chromaloop.inference.mixture.calibration import _Problem
from chromaloop.inference.mixture.correction import correct_batch
from chromaloop.inference.mixture.fitting import fit_law
from chromaloop.inference.mixture.law import Constants, MixtureLaw, band_weights
from chromaloop.inference.mixture.matching import Goal, match_formula
from chromaloop.inference.mixture.table import read_training
from chromaloop.inference.runtime import Model
from chromaloop.inference.training import fit, train
from chromaloop.workflows.models.summary import validation_lines
from chromaloop.workflows.models.tables import open_table
from chromaloop.workflows.recipes.recipe import find_recipe

NM = np.arange(400, 701, 10)
PAINTS = ("white", "yellow", "red", "blue")
K = np.vstack([np.full(31, 0.01), 0.02 + 4 * np.exp(-(((NM - [[430], [530], [620]]) / 55) ** 2))])
S = np.array([[3.0], [0.8], [0.3], [0.1]])


def opaque_paint(rows, seed, grams=1.0):
    rng = np.random.default_rng(seed)
    used = rng.random((rows, 4)).argsort(axis=1) < rng.integers(1, 4, (rows, 1))
    amounts = grams * used * rng.uniform(0.1, 1, used.shape)
    return painted(amounts)


def painted(amounts):
    ratio = (amounts @ K) / (amounts @ S)
    reflectance = 1 + ratio - np.sqrt(ratio**2 + 2 * ratio)
    bands = {f"R{nm}": band for nm, band in zip(NM, reflectance.T, strict=True)}
    columns = dict(zip(PAINTS, amounts.T, strict=True)) | bands
    return read_training(open_table(columns), TableOptions())


@settings(max_examples=30)
@given(st.floats(0.01, 20), st.floats(0.01, 20), st.floats(0.01, 0.99), st.floats(0, 0.9))
def test_the_law_is_the_textbook_formula(k, s, ground, inner):
    a = 1 + k / s
    b_coth = np.sqrt(a * a - 1) / np.tanh(np.sqrt(a * a - 1) * s)
    inside = (1 - ground * (a - b_coth)) / (a - ground + b_coth)
    reflectance = 0.02 + (1 - inner) * inside / (1 - inner * inside)
    parts = np.array([[0.4], [0.2]]) * np.ones(16)  # two units of the ingredient, and the medium
    constants = Constants(k * parts, s * parts, np.full(16, ground), 0.02, inner)
    lab = MixtureLaw.of(constants, 1, Conditions()).predict(np.array([[2.0, -7.0]]))
    assert lab[0] == pytest.approx([116 * np.cbrt(reflectance) - 16, 0, 0], abs=1e-6)


def test_the_slope_is_that_of_the_loss():
    data, rng = opaque_paint(30, 0), np.random.default_rng(0)
    problem = _Problem(data.inputs, data.outputs, data.spectra, band_weights(data.conditions))
    start = problem.start(1.0)
    step = 1e-6 * rng.normal(size=start.shape)
    rise = problem._loss(start + step)[0] - problem._loss(start - step)[0]
    assert (problem._loss(start)[1] * step).sum() == pytest.approx(rise / 2, rel=1e-5)


@pytest.mark.parametrize("has_spectra", [True, False])
@pytest.mark.parametrize("grams", [0.001, 1000])
def test_opaque_paint_is_learnt_in_any_unit_and_does_not_change_with_the_batch(grams, has_spectra):
    seen, unseen = opaque_paint(80, 0, grams), opaque_paint(100, 1, grams)
    law = fit_law(seen if has_spectra else replace(seen, spectra=None), 0)
    assert unseen.errors(law.predict(unseen.inputs)).mean() < 0.4
    assert unseen.errors(law.predict(10 * unseen.inputs)).mean() < 0.4


def test_black_white_and_an_unused_ingredient_stay_finite():
    columns = {"ink": [0, 1, 9, 9], "clear": [1, 1, 1, 0], "unused": [0] * 4}
    columns["hex"] = ["#FFFFFF", "#500000", "#060202", "#000000"]
    five_of_each = {name: 5 * cells for name, cells in columns.items()}
    data = read_training(open_table(five_of_each), TableOptions())
    law = fit_law(data, 0)
    assert data.errors(law.predict(data.inputs)).max() < 4
    assert np.isfinite(law.predict(np.array([[0, 0, 0], [1e6, 0, 5.0]]))).all()


def in_white(doses, makes_up_100):
    return painted(np.column_stack([100 - makes_up_100 * doses.sum(axis=1), doses]))


def ladders(*doses):
    return np.vstack([np.zeros(3), *(dose * np.eye(3) for dose in doses)])


RECIPES = np.random.default_rng(0).uniform(0.3, 4, (12, 3))


@pytest.mark.parametrize("makes_up_100", [True, False])
@pytest.mark.parametrize("doses", [[2], [0.5, 4]])
def test_a_base_and_tints_of_each_colorant_predict_their_mixtures(doses, makes_up_100):
    law, unseen = fit_law(in_white(ladders(*doses), makes_up_100), 0), in_white(RECIPES, False)
    assert unseen.errors(law.predict(unseen.inputs)).mean() < 1


@pytest.mark.parametrize("makes_up_100", [True, False])
def test_a_colorant_in_its_base_is_no_mixture_and_stays_in_training(makes_up_100):
    data = in_white(np.vstack([ladders(1), RECIPES]), makes_up_100)
    assert (data.groups[:, 0] < 0).tolist() == [True] * 4 + [False] * 12


def test_a_fixed_base_changes_no_prediction():
    data = in_white(ladders(0.5, 4), False)
    without = replace(data, inputs=data.inputs[:, 1:], input_names=PAINTS[1:])
    without = replace(without, details={"ingredients": PAINTS[1:]})
    found = fit_law(data, 0).predict(in_white(RECIPES, False).inputs)
    assert found == pytest.approx(fit_law(without, 0).predict(RECIPES), abs=1e-6)


def test_ladders_alone_train_and_match_mixtures_that_they_call_unvalidated():
    model = Model.from_bytes(train("mixture", in_white(ladders(0.5, 1, 4), False), "law").onnx)
    best = match_formula(model, painted(np.array([[100, 3, 0, 2]])).outputs[0]).formulas[0]
    assert best.amounts == pytest.approx({"white": 100, "yellow": 3, "blue": 2}, rel=0.15)
    assert not best.in_domain
    card = model.card
    assert card.held_out_groups.folds == 3  # one for each step of the ladders
    assert validation_lines(card)[-1].startswith("No mixture was validated")


def test_ladders_get_no_forest_even_where_one_would_mend_them():
    data = in_white(ladders(*np.linspace(0.5, 4, 24)), False)
    data = replace(data, outputs=data.outputs + 5 * np.sin(3 * data.inputs[:, 1:]))
    unseen = in_white(RECIPES, False).inputs
    assert fit("mixture", data).predict(unseen) == pytest.approx(fit_law(data, 0).predict(unseen))


def test_paint_that_is_too_strong_in_one_colour_is_enlarged_with_the_others(monkeypatch):
    monkeypatch.setattr("chromaloop.inference.training._SHORT_TABLE_FOLDS", 2)  # for speed
    model = Model.from_bytes(train("mixture", opaque_paint(60, 0), "law").onnx)
    aim, made = painted(np.array([[0.5, 0.4, 0, 0.2], [0.5, 0.4, 0, 0.28]])).outputs
    batch = {"white": 0.5, "yellow": 0.4, "blue": 0.2}
    found = correct_batch(model, Goal(aim, 0.3), batch, made)
    assert found.additions[0].amounts == pytest.approx({"white": 0.2, "yellow": 0.16}, abs=0.04)
    barred = correct_batch(model, Goal(aim), batch, made, {"white": (0, 0), "yellow": (0, 0)})
    assert "diluent" in find_recipe("mixture").match_lines(barred)[-1]
