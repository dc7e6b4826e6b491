import numpy as np
import pytest

from chromaloop.colorimetry.difference import ciede2000
from chromaloop.colorimetry.readings import Spectra
from chromaloop.colorimetry.textile import metamerism_index
from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.config.errors import InputError
from chromaloop.console import api
from chromaloop.workflows.recipes.recipe import find_recipe

NM = np.arange(400, 701, 10.0)
NAMES = ("yellow", "red", "blue", "grey", "base")
ABSORPTION = np.vstack(
    [0.1 + 2 * np.exp(-(((NM - np.array([[430], [530], [620]])) / 50) ** 2)), np.ones(len(NM))]
)
FORMULA = {"yellow": 6, "red": 5, "blue": 3, "base": 100}


def spectra(formula):
    colorants = np.array([formula.get(name, 0) for name in NAMES[:-1]]).T
    depth = np.atleast_2d(10 * colorants / formula["base"] @ ABSORPTION)
    return Spectra(tuple(NM), 0.02 + 0.85 * np.exp(-depth))


def lab(formula):
    return spectra_to_lab(spectra(formula))[0]


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    used = rng.random((48, 4)).argsort(axis=1) < rng.integers(1, 4, (48, 1))
    table = dict(zip(NAMES, (used * rng.uniform(0.5, 9, used.shape)).round(1).T, strict=False))
    bands = spectra(table | {"base": 100}).reflectance.T
    table |= {f"R{nm:g}": band for nm, band in zip(NM, bands, strict=True)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("chromaloop.inference.training._SHORT_TABLE_FOLDS", 2)  # for speed
        return api.train("mixture", table | {"base": np.full(48, 100.0)}, method="law")


@pytest.fixture
def standards(tmp_path):
    rows = [["id", *(f"R{nm:g}" for nm in NM)]]
    for name, formula in {"slate": FORMULA, "pale": FORMULA | {"red": 2.2}}.items():
        rows.append([name, *map(str, spectra(formula).reflectance[0])])
    path = tmp_path / "standards.csv"
    path.write_text("\n".join(map(",".join, rows)))
    return path


def test_a_spectral_target_puts_the_formula_first_that_holds_under_another_light(model, standards):
    cost = dict.fromkeys(NAMES, 1) | {"grey": 0}
    assert "grey" in api.match(model, lab(FORMULA), cost=cost).formulas[0].amounts
    found = api.match(model, standards, sample="slate", cost=cost).formulas
    assert found[0].amounts == pytest.approx(FORMULA, abs=0.3)
    true = [metamerism_index(spectra(FORMULA), spectra(f.amounts), "D50", "A", 2) for f in found]
    assert [each.metamerism for each in found] == pytest.approx(true, abs=0.4)
    assert max(true) > 0.5


def test_doses_keep_to_the_step_and_the_least_and_the_cheapest_comes_first(model):
    cost = dict.fromkeys(NAMES, 0.1) | {"grey": 50}
    found = api.match(model, lab(FORMULA), least_dose=1, step=0.25, cost=cost, tolerance=3).formulas
    assert "grey" not in found[0].amounts
    assert [each.cost for each in found] == sorted(each.cost for each in found)
    assert all(x >= 1 and x % 0.25 == 0 for each in found for x in each.amounts.values())


def test_formulas_keep_to_the_ingredient_count_and_doses_of_training(model):
    least = dict(zip(NAMES, model.card.details["least_doses"], strict=True))
    for each in api.match(model, lab(FORMULA | {"red": 0.05, "grey": 2}), tolerance=0.1).formulas:
        assert len(each.amounts) <= 4
        assert all(x >= least[name] for name, x in each.amounts.items())


@pytest.mark.parametrize(("strength", "size"), [(0.7, 1), (1.3, 50)])
def test_one_addition_more_than_halves_a_batchs_error(model, strength, size):
    def made(formula):
        return lab(formula | {"red": formula["red"] * strength})

    batch = {name: size * amount for name, amount in FORMULA.items()}
    found = api.match(model, lab(FORMULA), batch=batch, measured=made(batch))
    first = found.additions[0]
    assert found.reached
    assert min(first.amounts.values()) > 0
    assert first.new_total == pytest.approx(sum(batch.values()) + sum(first.amounts.values()))
    assert ciede2000(lab(FORMULA), made(first.new_formula)) < found.batch_de00 / 2


def test_a_good_batch_is_left_alone(model, standards):
    files = {"sample": "slate", "measured": str(standards), "measured_sample": "slate"}
    found = api.match(model, str(standards), batch=FORMULA, **files)
    assert found.reached
    assert find_recipe("mixture").match_lines(found)[-1].endswith("Add nothing.")


@pytest.mark.parametrize(
    ("wishes", "message"),
    [
        ({"batch": FORMULA}, "colour in `measured`"),
        ({"batch": {"red": 1}, "measured": "50,0,0"}, "has no base"),
        ({"batch": {"red": -1}, "measured": "50,0,0"}, "from 0 up"),
        ({"batch": FORMULA, "measured": "50,0,0", "total": 100}, "already totals 114"),
        ({"cost": {"red": 1}}, "no cost is given for yellow"),
        ({"step": 0}, "above 0"),
        ({"sample": "slate"}, "names none"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(model, wishes, message):
    with pytest.raises(InputError, match=message):
        api.match(model, "50,0,0", **wishes)


def test_an_absent_ingredient_is_0_but_a_misspelt_one_or_the_base_is_not(model):
    told, row = [], {"red": [2], "base": [100]}
    answer = api.predict(model, row, progress=told.append)
    assert answer["pred_a"] == pytest.approx(model.predict([[0, 2, 0, 0, 100]])[0][:, 1], abs=1e-3)
    assert "yellow, blue, grey" in told[0]
    with pytest.raises(InputError, match="no column 'blue', but has 'bleu'"):
        api.predict(model, row | {"bleu": [1]})
    with pytest.raises(InputError, match="base"):
        api.predict(model, {"red": [2]})


def test_a_process_property_can_be_made_as_large_or_small_as_the_others_allow():
    x = np.linspace(0, 10, 12)
    runs = {"x": x, "y": 20 - (x - 6) ** 2, "z": x + 1}
    model = api.train("process", runs, inputs="x", outputs="y,z", method="law")
    for target, best in (("y=max", 6), ("y=min", 0), ("y=max,z=:4", 3)):
        found = api.match(model, target)
        assert found.reached
        assert found.settings["x"] == pytest.approx(best, abs=0.2)


def test_the_bare_base_has_a_bound(model):
    assert np.isfinite(model.predict([[0, 0, 0, 0, 100]]).error_bound).all()
