import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import f

from chromaloop.colorimetry.acceptance import best_cut, cross_validated_error
from chromaloop.colorimetry.fuzzy_rules import Step, Terms, apply_rules, suggested_threshold
from chromaloop.colorimetry.neighbours import Term
from chromaloop.colorimetry.stress import degrees_of_freedom, f_test, scale_factors, stress


def zadeh(x, a, c):
    t = np.clip((x - a) / (c - a), 0, 1)
    return np.where(t < 0.5, 2 * t**2, 1 - 2 * (1 - t) ** 2)


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from([3, 130, 700]), st.sampled_from([0, 1, 8]))
def test_the_index_agrees_with_comparing_all_couples(seed, count, spread):
    rng = np.random.default_rng(seed)
    points, (de, dv) = rng.normal(0, spread, (count, 3)), rng.uniform(0, 4, (2, count))
    found = apply_rules(points, de, dv, np.ones(count), Terms())
    dv = dv * (de @ dv) / (dv @ dv)
    close = 1 - zadeh(np.linalg.norm(points[:, None] - points, axis=2), 1, 5) - np.eye(count)
    is_worse = np.abs(de - dv)[:, None] > np.abs(de - dv)
    for rule, alike, unlike in (("FR1", de, dv), ("FR2", dv, de)):
        premise = close * (1 - zadeh(np.abs(alike[:, None] - alike), 0, 1))
        degrees = premise * zadeh(np.abs(unlike[:, None] - unlike), 1, 2) * is_worse
        assert found.neighbours[rule] == pytest.approx(premise.sum(axis=1), abs=1e-3)
        assert found.degree(rule) == pytest.approx(degrees.max(axis=1), abs=1e-5)
        with_partner = degrees[np.arange(count), found.blame[rule].partner]
        assert with_partner == pytest.approx(degrees.max(axis=1), abs=1e-5)


@given(st.floats(0, 99), st.floats(0.001, 99))
def test_a_term_is_exact_beyond_its_ends(low, width):
    """A threshold of 0 would take any rounding error for an inconsistency."""
    term, sizes = Term(low, low + width), np.float32([low - 0.01, low + width + 0.01])
    assert (term.large(sizes).tolist(), term.small(sizes).tolist()) == ([0, 1], [1, 0])


def test_twins_are_each_others_neighbours_and_both_are_blamed():
    de, dv = np.array([[1.0, 1, 5], [3, 3, 3]])
    found = apply_rules(np.zeros((3, 3)), dv, de, np.ones(3), Terms())
    assert found.degree("FR1").tolist() == [1, 1, 0]
    assert found.neighbours["FR2"].tolist() == [1, 1, 0]


def test_each_scale_factor_gives_the_same_stress():
    de, dv, w = np.random.default_rng(0).uniform(0.1, 3, (3, 50))
    f1, f2, _ = scale_factors(de, dv, w)
    squared = (stress(de, dv, w) / 100) ** 2
    assert w @ (de - f1 * dv) ** 2 / (w @ (f1 * dv) ** 2) == pytest.approx(squared)
    assert w @ (f2 * de - dv) ** 2 / (w @ dv**2) == pytest.approx(squared)


def test_the_f_test_is_two_sided_and_weights_add_no_evidence():
    assert degrees_of_freedom(np.full(100, 9.0)) == pytest.approx(99)
    assert f_test(30 * f.ppf(0.025, 99, 99) ** 0.5, 30, 99)[1] == pytest.approx(0.05)
    assert f_test(0, 0, 99) == pytest.approx((1, 1))


def test_the_suggestion_is_the_knee():
    rows = [(0, 900, 9.0), (0.25, 60, 19.0), (0.5, 10, 20.0), (0.75, 4, 26.0), (1, 0, 30.0)]
    assert suggested_threshold([Step(*row) for row in rows]) == 0.5
    assert suggested_threshold([Step(row[0], 0, 30.0) for row in rows]) == 1


def test_cross_validation_does_not_flatter_random_verdicts():
    fitted, tested = [], []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        data = {"CMC": rng.uniform(0, 3, 30)}, rng.random(30) < 0.5, np.ones(30)
        fitted.append(best_cut(*data).error)
        tested.append(cross_validated_error(*data, np.arange(30)))
    assert np.mean(fitted) < 0.42
    assert np.mean(tested) == pytest.approx(0.5, abs=0.05)
