from itertools import combinations

import numpy as np
import pytest

from chromaloop.colorimetry.difference import ciede2000
from chromaloop.colorimetry.readings import Spectra
from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.config.errors import InputError
from chromaloop.console import api
from chromaloop.inference.mixture.matching import match_formula

NM = np.arange(400, 701, 10.0)
DYES = ("yellow", "red", "blue", "olive")
ABSORPTION = 0.1 + 2 * np.exp(-(((NM - np.array([[430], [530], [620], [470]])) / 50) ** 2))


def reflectance(amounts):
    """Beer's law on paper, which is not the recipe's."""
    return 0.02 + 0.85 * np.exp(-np.asarray(amounts) @ ABSORPTION)


def lab(amounts):
    return spectra_to_lab(Spectra(tuple(NM), np.atleast_2d(reflectance(amounts))))


def table():
    rng, rows = np.random.default_rng(0), []
    for used in [*combinations(range(4), 1), *combinations(range(4), 2)]:
        if used != (0, 2):
            rows += [np.isin(range(4), used) * rng.uniform(0.05, 1, 4) for _ in range(10)]
    bands = {f"R{nm:g}": band for nm, band in zip(NM, reflectance(rows).T, strict=True)}
    return dict(zip(DYES, np.transpose(rows), strict=True)) | bands


@pytest.fixture(scope="module")
def model():
    return api.train("mixture", table(), method="law")


def test_a_pair_that_was_never_mixed_is_predicted(model):
    green = [[0.6, 0, 0.5, 0], [0.2, 0, 0.8, 0]]
    assert ciede2000(lab(green), model.predict(green).outputs).max() < 1


def test_match_finds_the_two_dyes_that_made_a_colour(model):
    found = match_formula(model, lab([0, 0.5, 0.3, 0])[0])
    assert found.reached
    assert found.formulas[0].amounts == pytest.approx({"red": 0.5, "blue": 0.3}, abs=0.05)


def test_match_keeps_to_limits_and_says_when_they_put_the_target_out_of_reach(model):
    found = match_formula(model, lab([0, 0.5, 0.3, 0])[0], limits={"red": (0, 0.1)})
    assert not found.reached
    assert all(formula.amounts.get("red", 0) <= 0.1 for formula in found.formulas)
    with pytest.raises(InputError, match="no ingredient 'mauve'"):
        match_formula(model, [50, 0, 0], limits={"mauve": (0, 1)})


def test_a_negative_amount_is_refused():
    wrong = table()
    wrong["red"][3] = -1
    with pytest.raises(InputError, match="cannot be negative"):
        api.train("mixture", wrong, method="law")


def test_a_row_with_an_ingredient_never_seen_is_outside_the_domain(model):
    rows = dict(zip(DYES, [[0.5] * 2, [0.4] * 2, [0] * 2, [0] * 2], strict=True))
    assert api.predict(model, rows | {"mauve": [0, 0.3]})["in_domain"].tolist() == [True, False]


@pytest.mark.parametrize(
    ("tried", "untried"),
    [
        ([0.5, 0.4, 0, 0], [0.5, 0.4, 0, 0.1]),  # a third dye
        ([0.1, 0, 0, 0], [1e-4, 0, 0, 0]),  # a trace
        ([0.5, 0.2, 0, 0], [0.5, 7e-5, 0, 0]),
    ],
)
def test_a_kind_of_formula_never_tried_is_outside_the_domain_and_less_sure(model, tried, untried):
    answer = model.predict([tried, untried])
    assert answer.in_domain.tolist() == [True, False]
    assert answer.error_bound[1] > 1.5 * answer.error_bound[0]


def test_every_training_row_is_in_the_domain(model):
    assert api.predict(model, table())["in_domain"].all()


@pytest.mark.parametrize("amount", [-1e-9, -0.01, np.nan, np.inf, -np.inf])
def test_an_impossible_amount_is_never_in_the_domain(model, amount):
    rows = np.where(np.eye(4), amount, [0.5, 0.4, 0, 0])
    answer = model.predict(rows)
    assert not answer.in_domain.any()
    assert np.isnan(answer.error_bound).all()
