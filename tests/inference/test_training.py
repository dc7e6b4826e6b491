import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chromaloop.config.errors import InputError
from chromaloop.inference import forests, training
from chromaloop.inference.hybrid import NO_FOREST, Shape, is_clear_gain, smallest_good
from chromaloop.inference.model_file import card_recipe
from chromaloop.inference.runtime import Model
from chromaloop.inference.validation import group_bound
from tests.inference.toy import TOY, Plane, toy_data

INK_MODEL = Path(__file__).parents[1] / "stored" / "format-1" / "models" / "ink.onnx"
DATA = toy_data()


@pytest.fixture(scope="module", autouse=True)
def _toy_recipe():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "fitting", lambda recipe: TOY)
        yield


@pytest.fixture(scope="module")
def trained(_toy_recipe):
    return {method: training.train("process", DATA, method) for method in TOY.methods}


@pytest.fixture(scope="module")
def models(trained):
    return {method: Model.from_bytes(each.onnx) for method, each in trained.items()}


def test_the_forest_mends_what_the_law_misses(trained):
    hybrid, law = (trained[each].card.held_out_groups for each in ("hybrid", "law"))
    assert all(hybrid.errors[n].mean < 0.5 * law.errors[n].mean for n in DATA.output_names)
    assert trained["hybrid"].card.forest.trees > 1
    assert trained["law"].card.forest is None


def test_no_forest_is_kept_where_the_law_is_right():
    assert isinstance(training.fit("process", toy_data(bump=0)), Plane)


def test_the_smallest_forest_within_one_percent_wins():
    large, small = Shape(64, 1, 1.0), Shape(8, 4, 0.5)
    assert smallest_good({NO_FOREST: 1.02, small: 1.009, large: 1.0}, 100) == small
    assert smallest_good({NO_FOREST: 1.02, small: 1.011, large: 1.0}, 100) == large


def test_the_grid_search_finds_the_deeper_forest(trained):
    assert trained["forest"].fitted.forest.max_depth is None


def test_held_out_groups_show_what_random_folds_hide():
    quirk = np.random.default_rng(0).normal(0, 5, 30)[DATA.groups]
    card = training.train("process", replace(DATA, outputs=quirk * [1, 1]), "forest").card
    assert card.held_out_groups.errors["small"].mean > 2 * card.random_folds.errors["small"].mean


@pytest.mark.parametrize("method", TOY.methods)
def test_stock_onnxruntime_agrees_even_on_thresholds(trained, method):
    fitted, rng = trained[method].fitted, np.random.default_rng(0)
    rows = rng.random((3000, 3))
    for column in range(3) if method != "law" else ():
        trees = [each.tree_ for each in fitted.forest]
        on = np.concatenate([tree.threshold[tree.feature == column] for tree in trees])
        beside = [np.nextafter(on.astype(np.float32), np.float32(way)) for way in (-1, 2)]
        rows[:, column] = rng.choice(np.concatenate([on, *beside]), len(rows))
    (found,) = onnxruntime.InferenceSession(trained[method].onnx).run(["outputs"], {"inputs": rows})
    np.testing.assert_allclose(found, fitted.predict(rows), rtol=0, atol=1e-6)


@pytest.mark.parametrize("method", TOY.methods)
def test_the_bound_covers_nine_rows_in_ten_of_new_groups(models, method):
    new = toy_data(seed=1, groups=500, rows_each=2)
    answer = models[method].predict(new.inputs)
    assert 0.85 <= (new.errors(answer.outputs) <= answer.error_bound).mean() <= 0.95
    assert answer.in_domain.mean() > 0.95


def test_the_bound_grows_and_the_domain_ends_away_from_the_data(models):
    answer = models["hybrid"].predict(DATA.inputs[0] * [1, 1, 0] + np.outer([1, 1.3, 3], [0, 0, 1]))
    assert (np.diff(answer.error_bound, axis=0) > 0).all()
    assert answer.in_domain.tolist() == [True, False, False]


def test_a_gap_inside_the_ranges_and_a_change_to_a_fixed_input_are_out_of_domain():
    inputs = np.column_stack([DATA.inputs[:, [1, 1]], np.full(len(DATA), 40.0)])
    model = Model.from_bytes(training.train("process", replace(DATA, inputs=inputs), "law").onnx)
    answer = model.predict([[0.5, 0.5, 40], [0.1, 0.9, 40], [0.5, 0.5, 42]])
    assert answer.in_domain.tolist() == [True, False, False]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    method=st.sampled_from(TOY.methods),
    bad=st.dictionaries(st.integers(0, 2), st.sampled_from([np.nan, np.inf, -np.inf]), min_size=1),
    rows=st.sampled_from([1, 5, 300]),
)
def test_a_non_finite_input_voids_its_row_alone(models, method, bad, rows):
    inputs = np.full((rows, 3), 0.5)
    inputs[-1, list(bad)] = list(bad.values())
    outputs, bound, in_domain = models[method].predict(inputs)
    assert np.isnan([outputs[-1], bound[-1]]).all()
    assert np.isfinite([outputs[:-1], bound[:-1]]).all()
    assert in_domain.tolist() == [True] * (rows - 1) + [False]


def test_no_rows_give_no_answers_and_a_wrong_shape_is_refused(models):
    assert [len(each) for each in models["hybrid"].predict(np.empty((0, 3)))] == [0, 0, 0]
    with pytest.raises(InputError, match="takes rows of x, y, z"):
        models["hybrid"].predict([1, 2, 3])


def test_a_seed_gives_the_same_bytes_on_one_core_and_progress_runs_to_its_end(trained, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    steps = []
    again = training.train("process", DATA, "hybrid", 0, lambda *step: steps.append(step))
    assert again.onnx == trained["hybrid"].onnx
    assert [done for _, done, _ in steps] == list(range(steps[0][2] + 1))
    other = training.fit("process", DATA, "hybrid", seed=1)
    assert not np.allclose(
        other.predict(DATA.inputs + 0.01), again.fitted.predict(DATA.inputs + 0.01)
    )


@pytest.mark.parametrize("bump", [0.1, 0.2, 3.0])
def test_a_first_look_with_few_trees_chooses_as_the_whole_search_does(monkeypatch, bump):
    data = toy_data(bump=bump)
    quick = training.fit("process", data).predict(data.inputs)
    monkeypatch.setattr("chromaloop.inference.hybrid._FEW_TREES", 1000)
    np.testing.assert_array_equal(quick, training.fit("process", data).predict(data.inputs))


def test_one_group_is_validated_at_random_alone():
    card = training.train("process", replace(DATA, groups=DATA.groups * 0), "law").card
    assert card.held_out_groups is None
    assert card.random_folds.rows == len(DATA)


def test_too_few_rows_and_unknown_methods_are_refused():
    with pytest.raises(InputError, match=r"has 8 rows .* at least 9"):
        training.train("process", DATA.take(np.arange(8)))
    with pytest.raises(InputError, match="Choose from hybrid, law, forest"):
        training.train("process", DATA, "mlp")


def test_ink_models_are_told_apart():
    assert card_recipe(INK_MODEL) == "ink"
    with pytest.raises(InputError, match="recipe 'ink', but 'fabric' or"):
        Model.load(INK_MODEL)


def test_the_runtime_imports_nothing_that_trains():
    code = (
        "import sys, chromaloop.inference.runtime, chromaloop.inference.recipe; print(*sys.modules)"
    )
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "scipy", "onnx", "ndonnx"} & set(imported)


def test_few_groups_widen_the_bound():
    errors = np.linspace(0, 1, 1001)
    rows = np.arange(len(errors))
    assert group_bound(errors, rows) == pytest.approx(0.9, abs=0.002)
    assert group_bound(errors, rows % 5) == pytest.approx(0.933, abs=0.002)
    unlike_groups = rows * 5 // len(rows)  # their means run from 0.1 to 0.9
    assert group_bound(errors, unlike_groups) == pytest.approx(0.933 * 1.282, abs=0.005)


def test_few_trees_get_no_credit_for_luck():
    errors = {NO_FOREST: 1.0, Shape(2, 1, 1.0): 0.9, Shape(64, 1, 1.0): 1.0}
    assert smallest_good(errors, 100) == NO_FOREST


def test_a_published_forest_is_cut_down_to_fit_its_file(monkeypatch, trained):
    limit = len(trained["forest"].onnx) // 2
    monkeypatch.setattr(forests, "MAX_MODEL_BYTES", limit)
    assert len(training.train("process", DATA, "forest").onnx) <= limit


def test_a_forest_must_gain_on_new_groups_by_more_than_luck():
    steady = np.linspace(0.05, 0.15, 10)
    assert is_clear_gain(steady)
    assert not is_clear_gain(np.array([2.0, *-steady[1:]]))  # the same mean, from one group
    assert not is_clear_gain(steady[:1])
    assert not is_clear_gain(np.zeros(10))
