import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.density import density_weights, spectra_to_density
from chromaloop.colorimetry.difference import ciede2000
from chromaloop.colorimetry.readings import Spectra
from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.inference.ink.law import Ink, InkPath, Viewing, nearest
from chromaloop.inference.ink.runtime import LAW_FILE, InkLaw
from chromaloop.inference.model_file import Graph
from chromaloop.simulators.press.builtin_inks import WAVELENGTHS_NM, builtin_inks

INKS = {ink.name: ink for ink in builtin_inks(["C", "M", "Y", "K", "Orange"])}
LAW = InkLaw()
WIDE = (0.3, 2.6)


def best(ink, films_um, aim, window=WIDE):
    solids = ink.spectra(films_um)
    filters = [ink.filter] * len(solids.reflectance)
    return LAW.best(ink.spectra(0), solids, filters, aim, window, Conditions())


@pytest.mark.filterwarnings("ignore:overflow")  # float32 takes a black band for infinitely dark
def test_the_shipped_graph_is_current():
    rng, rows = np.random.default_rng(0), 300
    inks = rng.choice(list(INKS.values()), rows)
    ink = Ink(
        paper=np.stack([each.paper for each in inks]),
        solid=np.vstack([each.spectra(rng.uniform(0.1, 4)).reflectance for each in inks]),
        surface=rng.uniform(0, 0.04, (rows, 1)),
        inner=rng.uniform(0, 0.7, (rows, 1)),
        density_weights=density_weights(WAVELENGTHS_NM).T[[each.filter for each in inks]],
    )
    ink.solid[:20, -3:], ink.solid[:20, :3] = 1.2, 0  # the limits on reflectance count too
    aims = np.vstack([each.lab(rng.uniform(0.3, 4)) for each in inks]) + rng.normal(0, 3, (rows, 3))
    asked = {
        "which": np.arange(rows),
        "aim": aims,
        "window": rng.uniform([0.3, 1.3], [1.2, 2.6], (rows, 2)),
        "shift": rng.normal(size=(rows, 3)),
    }
    viewing = Viewing.of(WAVELENGTHS_NM, Conditions())
    shipped = Graph(LAW_FILE.read_bytes()).run(ink._asdict() | viewing._asdict() | asked)
    assert shipped["flat"].any()
    assert shipped["at_window"].any()
    for name, expected in nearest(ink, viewing, **asked)._asdict().items():
        remedy = f"{name}: run python -m scripts.generate_ink_law"
        np.testing.assert_allclose(shipped[name], expected, rtol=0, atol=1e-6, err_msg=remedy)


@pytest.mark.parametrize("name", INKS)
def test_no_film_in_the_window_is_nearer_than_the_one_found(name):
    each, rng, rows = INKS[name], np.random.default_rng(0), 100
    weights = density_weights(WAVELENGTHS_NM).T[[each.filter]]
    optics = np.array([[[0.007]], [[0.45]]])
    ink = Ink(each.paper[None], each.spectra(1).reflectance, *optics, weights)
    viewing = Viewing.of(WAVELENGTHS_NM, Conditions())
    aims = each.lab(rng.uniform(0.4, 2, rows)) + rng.normal(0, 1, (rows, 3))
    found = best(each, np.ones(rows), aims, (0.2, 1.7))
    path = InkPath(ink, viewing)
    thinnest, thickest = path.film_at(np.array([[0.2, 1.7]]))[0]
    films = np.linspace(thinnest, min(thickest, path.flat_film().item()), 1000)
    least = ciede2000(aims[:, None], path.colour(films[None])[0]).min(axis=1)
    assert found.de_left == pytest.approx(least, abs=0.03)


@given(st.sampled_from(list(INKS)), st.floats(0.6, 1.5))
def test_a_solid_that_is_on_aim_keeps_its_density(name, film_um):
    ink = INKS[name]
    answer = best(ink, film_um, ink.lab(film_um))
    assert answer.density[0] == pytest.approx(ink.density(film_um), abs=5e-4)
    assert answer.de_left[0] < 0.03
    assert answer.in_domain[0]
    assert not answer.flat[0]
    assert not answer.at_window[0]


@pytest.mark.parametrize("name", INKS)
def test_anchoring_on_each_scan_closes_in_on_an_ink_with_other_physics(name):
    ink = INKS[name]
    aim = ink.lab(1.0)[0] + [0.5, -1, 0.7]
    truth, films = ink.best_density(aim), ink.best_film_um(aim) * np.array([0.7, 1.3])
    first = best(ink, films, aim)
    assert np.all(np.abs(first.density - truth) <= np.minimum(first.error_bound, 0.05))
    second = best(ink, ink.film_for(first.density), aim)
    assert second.density == pytest.approx(truth, abs=0.01)
    assert second.de_left == pytest.approx(ciede2000(aim, second.lab), abs=0.01)
    assert second.de_left == pytest.approx(
        ciede2000(aim, ink.lab(ink.film_for(truth)))[0], abs=0.05
    )


def test_a_polarised_reading_has_no_surface_term():
    ink = INKS["C"]
    strength = ink.spectra(1).reflectance / ink.paper
    on_press, aimed = (Spectra(WAVELENGTHS_NM, ink.paper * strength**t) for t in (1.0, 1.3))

    def miss(condition):
        under = Conditions(condition=condition)
        answer = LAW.best(ink.spectra(0), on_press, [0], spectra_to_lab(aimed), WIDE, under)
        return abs(answer.density[0] - spectra_to_density(aimed)[0, 0])

    assert miss("M3") < 0.02 < miss("M1")


@pytest.mark.parametrize("name", INKS)
def test_the_target_moves_smoothly_with_the_aim(name):
    ink, films = INKS[name], np.linspace(0.7, 1.3, 400)
    # Not the hue opposite to the black's own, where CIEDE2000 itself has a step.
    steps = np.diff(best(ink, np.ones(400), ink.lab(films) + np.array([0, 1, -1])).density)
    assert steps.min() > 0
    assert np.abs(np.diff(steps)).max() < 3e-4


def test_the_window_holds_the_target_and_says_so():
    ink = INKS["M"]
    answer = best(ink, [1, 1, 1], ink.lab([0.5, 1, 1.6]), window=(1.3, 1.55))
    assert answer.density == pytest.approx([1.3, float(ink.density(1.0)), 1.55], abs=5e-4)
    assert answer.at_window.tolist() == [True, False, True]
    assert answer.de_left[0] > 3


def test_an_aim_that_no_film_reaches_stops_where_more_ink_barely_helps():
    answer = best(INKS["K"], 1.0, [0, 0, 0], window=(1, 3.5))
    assert answer.flat[0]
    assert not answer.at_window[0]
    assert 1.9 < answer.density[0] < 2.2


def test_bare_paper_is_not_taken_for_a_solid():
    assert not best(INKS["C"], 0.0, INKS["C"].lab(1.0)).in_domain[0]


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("where", ["paper", "solid", "aim", "window"])
def test_a_non_finite_input_voids_its_own_row(where, bad):
    ink = INKS["C"]
    given = {
        "paper": ink.spectra([0, 0]).reflectance,
        "solid": ink.spectra([1, 1]).reflectance,
        "aim": ink.lab([1, 1]),
        "window": np.array([WIDE, WIDE]),
    }
    given[where][0, 1] = bad
    paper, solid = (Spectra(WAVELENGTHS_NM, given[name]) for name in ("paper", "solid"))
    answer = LAW.best(paper, solid, [0, 0], given["aim"], given["window"], Conditions())
    for numbers in (answer.density, answer.de_left, answer.error_bound, answer.lab[:, 0]):
        assert np.isnan(numbers).tolist() == [True, False]
    assert answer.in_domain.tolist() == [False, True]


def test_the_runtime_imports_nothing_that_training_needs():
    script = (
        "import sys; from chromaloop.inference.ink.runtime import InkLaw; InkLaw();"
        "print(*sorted({'onnx', 'ndonnx', 'scipy', 'sklearn', 'colour'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
