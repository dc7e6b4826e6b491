from dataclasses import replace
from functools import cache

import numpy as np
import onnxruntime
import pytest

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.density import spectra_to_density
from chromaloop.colorimetry.readings import Readings, Spectra
from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.config.errors import InputError
from chromaloop.inference.ink.law import Viewing, nearest
from chromaloop.inference.ink.runtime import InkModel
from chromaloop.inference.ink.training import train_ink
from chromaloop.simulators.press.builtin_inks import WAVELENGTHS_NM, builtin_inks
from chromaloop.simulators.press.scanner import Scanner

INKS = {ink.name: ink for ink in builtin_inks(["C", "Y"], seed=21)}
CYAN = INKS["C"]


def series(names=("C", "Y"), rows=70, paper_rows=2, seed=0):
    scanner, films = Scanner(list(INKS.values()), seed=seed), np.linspace(0.7, 1.35, rows)
    parts = [scanner.read_series(name, films) for name in names]
    parts.append(scanner.read_series("C", np.zeros(paper_rows)))
    inks = [name for name in names for _ in films] + ["paper"] * paper_rows
    return inks, Readings(Spectra(WAVELENGTHS_NM, np.vstack([p.reflectance for p in parts])))


@cache
def trained(method):
    return train_ink(*series(), Conditions(), method=method)


@cache
def model(method):
    return InkModel.from_bytes(trained(method).onnx)


def rmse(model, ink, zero=0.0):
    aims = ink.lab(np.linspace(0.8, 1.2, 8)) + np.resize([[1, 1.2, -1.2], [-1, -1.7, 0]], (8, 3))
    truth = [ink.best_density(aim) - zero for aim in aims]
    return np.sqrt(np.mean((model.predict([ink.name] * 8, aims).density - truth) ** 2))


@pytest.mark.parametrize("method", ["hybrid", "law"])
@pytest.mark.parametrize("name", INKS)
def test_it_finds_the_best_density_for_aims_off_the_path(method, name):
    assert rmse(model(method), INKS[name]) < 0.008


def test_lab_and_density_are_enough_without_paper():
    inks, readings = series(["C"], paper_rows=0)
    lab, density = spectra_to_lab(readings.spectra), spectra_to_density(readings.spectra)[:, 0]
    content = train_ink(inks, Readings(lab=lab), Conditions(), density=density).onnx
    assert rmse(InkModel.from_bytes(content), CYAN) < 0.008


def test_densities_may_be_relative_to_paper():
    content = train_ink(*series(["C"]), Conditions(density_base="paper"), method="law").onnx
    assert rmse(InkModel.from_bytes(content), CYAN, zero=CYAN.density(0.0)) < 0.008


def test_a_few_misread_patches_do_not_move_the_target():
    inks, readings = series(["C"])
    readings.spectra.reflectance[[10, 30, 50]] += 0.1 * CYAN.paper  # partly off the patch
    assert rmse(InkModel.from_bytes(train_ink(inks, readings, Conditions()).onnx), CYAN) < 0.008


def test_the_hybrid_reaches_beyond_its_data_and_the_plain_forest_admits_that_it_cannot():
    films = np.array([1.0, 1.5, 1.7])
    hybrid, forest = (model(m).predict(["C"] * 3, CYAN.lab(films)) for m in ("hybrid", "forest"))
    assert hybrid.density == pytest.approx(CYAN.density(films), abs=0.02)
    assert CYAN.density(1.7) - forest.density[2] > 0.1
    for answer in (hybrid, forest):
        assert answer.in_domain.tolist() == [True, False, False]
        assert np.all(np.diff(answer.error_bound) > 0)
        assert np.all(np.abs(answer.density - CYAN.density(films)) <= answer.error_bound)


@pytest.mark.parametrize("method", ["hybrid", "forest"])
def test_the_bound_covers_about_nine_new_readings_in_ten(method):
    inks, readings = series(rows=300, paper_rows=0, seed=1)
    answer = model(method).predict(inks, spectra_to_lab(readings.spectra))
    measured = spectra_to_density(readings.spectra)[np.arange(600), np.repeat([0, 2], 300)]
    assert 0.84 <= np.mean(np.abs(answer.density - measured) <= answer.error_bound) <= 0.97


def test_another_inks_colour_is_out_of_domain():
    dirty = CYAN.lab(1.0)[0] + [0, 12, 4]
    answer = model("hybrid").predict(["cyan", "C"], [CYAN.lab(1.0)[0], dirty])
    assert answer.in_domain.tolist() == [True, False]
    assert answer.de_left[0] < 0.2 < 3 < answer.de_left[1]


@pytest.mark.parametrize("method", ["hybrid", "forest", "law"])
def test_a_window_holds_and_non_finite_input_gives_no_number(method):
    lab = np.vstack([CYAN.lab([1.3, 0.7]), [[np.nan, 0, 0], [50, np.inf, 0]]])
    answer = model(method).predict(["C"] * 4, lab, window=(1.3, 1.45))
    assert answer.density[:2] == pytest.approx([1.45, 1.3], abs=5e-4)
    assert answer.at_window.tolist() == [True, True, False, False]
    assert np.isnan([answer.density[2:], answer.de_left[2:], answer.error_bound[2:]]).all()
    assert not answer.in_domain[2:].any()


@pytest.mark.parametrize("method", ["hybrid", "forest"])
@pytest.mark.parametrize("index", [0, 1])
def test_stock_onnxruntime_equals_scikit_learn(method, index):
    fitted, name = trained(method).fitted[index], list(INKS)[index]
    rng = np.random.default_rng(0)
    lab = spectra_to_lab(series([name], paper_rows=0)[1].spectra)
    lab = np.vstack([lab, lab + rng.normal(size=lab.shape)])
    trees = [each.tree_ for each in fitted.forest.estimators_[:8]]
    splits = [(f, t) for tree in trees for f, t in zip(tree.feature, tree.threshold, strict=True)]
    features, thresholds = np.array([split for split in splits if split[0] >= 0]).T
    on_splits = lab[rng.integers(len(lab), size=len(thresholds))]
    window = np.tile([0.3, 2.5], (len(lab) + len(on_splits), 1))
    if method == "forest":
        on_splits[np.arange(len(on_splits)), features.astype(int)] = thresholds
        lab = np.vstack([lab, on_splits])
        expected = fitted.forest.predict(lab)
    else:
        window[len(lab) :] = thresholds[:, None]  # pins the law's density, the forest's feature
        lab, viewing = np.vstack([lab, on_splits]), Viewing.of(WAVELENGTHS_NM, Conditions())
        asked = fitted.law, viewing, np.zeros(len(lab), int), lab, window
        feature = nearest(*asked, np.zeros_like(lab)).density
        found = nearest(*asked, fitted.forest.predict(feature[:, None]))
        expected = found.density

    session = onnxruntime.InferenceSession(trained(method).onnx)
    inputs = {"ink": np.full(len(lab), index), "lab": lab, "window": window}
    density, colour = session.run(["pred_density", "pred_lab"], inputs)
    assert density == pytest.approx(expected, abs=1e-4)
    if method == "hybrid":
        assert colour == pytest.approx(found.lab, abs=1e-4)


def test_the_card_reports_the_published_split():
    cyan = model("forest").card.inks[0]
    assert (cyan.name, cyan.rows, cyan.validation.rows) == ("C", 70, 18)
    assert cyan.density_range == pytest.approx(CYAN.density([0.7, 1.35]), abs=0.03)
    assert 0.95 < cyan.validation.r2 < 1
    assert 0 < cyan.validation.mae < cyan.validation.rmse < 0.03


def test_a_seed_gives_the_same_file_again():
    first, again, other = (train_ink(*series(["C"], 12), Conditions(), seed=s) for s in (1, 1, 2))
    assert first.onnx == again.onnx
    assert first.card.inks != other.card.inks


def test_an_unknown_ink_is_refused():
    with pytest.raises(InputError, match="knows the inks C, Y, but not 'M'"):
        model("law").predict(["M"], [[50, 70, 0]])


def test_tables_that_cannot_be_learnt_from_are_refused():
    inks, spectral = series(["C"], rows=10, paper_rows=0)
    lab, density = spectra_to_lab(spectral.spectra), np.linspace(1, 1.6, 10)
    hole = np.where(np.arange(10) == 3, np.nan, 1)
    for message, names, readings, given in [
        ("has 5 solids", ["C", "M"] * 5, spectral, None),
        ("solids of 0 inks", ["paper"] * 10, spectral, None),
        ("no densities", inks, Readings(lab=lab), None),
        ("no colours", inks, Readings(density=np.ones((10, 4))), None),
        ("differ by only 0.000", inks, Readings(lab=lab), np.ones(10)),
        ("reading 4 has no density", inks, Readings(lab=lab), density * hole),
        ("reading 1 has no density", inks, Readings(lab=lab), density * 100),
        ("reading 4 has no colour", inks, Readings(lab=lab * hole[:, None]), density),
    ]:
        with pytest.raises(InputError, match=message):
            train_ink(names, readings, Conditions(), density=given)
    with pytest.raises(InputError, match="no bare paper"):
        train_ink(inks, spectral, replace(Conditions(), density_base="paper"))
