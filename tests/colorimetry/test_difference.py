import colour
import ndonnx
import numpy as np
import onnxruntime
import pytest

from chromaloop.colorimetry.cielab import lab_to_xyz, xyz_to_lab
from chromaloop.colorimetry.difference import ciede2000, cmc, de76, de94, local_metric
from chromaloop.colorimetry.tristimulus import white_point

STANDARD, SAMPLE = np.random.default_rng(0).uniform([0, -99, -99], [100, 99, 99], (2, 4000, 3))
SAMPLE[:2000] = STANDARD[:2000] + SAMPLE[:2000] / 30
STANDARD[::50, 1:] = SAMPLE[::75, 1:] = 0
FORMULAS = {"CIE 1976": de76, "CIE 1994": de94, "CMC": cmc, "CIE 2000": ciede2000}


@pytest.mark.parametrize("name", FORMULAS)
def test_agrees_with_colour_science(name):
    expected = colour.delta_E(STANDARD, SAMPLE, method=name)
    assert FORMULAS[name](STANDARD, SAMPLE) == pytest.approx(expected, abs=1e-6)


def test_cmc_takes_its_two_weights():
    expected = colour.delta_E(STANDARD, SAMPLE, method="CMC", l=1, c=1.5)
    assert cmc(STANDARD, SAMPLE, 1, 1.5) == pytest.approx(expected)


def test_sharmas_pairs_in_both_orders(reference_data):
    lines = (reference_data / "colordiff/sharma_ciede2000_34.txt").read_text().splitlines()
    pairs = np.loadtxt(lines[-34:])
    first, second, published = pairs[:, -7:-4], pairs[:, -4:-1], pairs[:, -1]
    assert ciede2000(first, second) == pytest.approx(published, abs=1e-4)
    assert ciede2000(second, first) == pytest.approx(published, abs=1e-4)


@pytest.mark.parametrize("formula", FORMULAS.values())
def test_broadcasts_and_keeps_missing_missing(formula):
    assert formula(STANDARD[:5, None], SAMPLE[:7]).shape == (5, 7)
    assert formula(STANDARD[1], STANDARD[1]) == 0
    holed = np.where(np.eye(3), np.nan, SAMPLE[1])
    assert np.isnan([formula(STANDARD[1], holed), formula(holed, STANDARD[1])]).all()


@pytest.mark.filterwarnings("error:.*lossy cast")
@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-6), ("float32", 1e-3)])
def test_the_same_code_runs_in_onnxruntime(dtype, tolerance):
    white = white_point()
    rows = {"standard": STANDARD.astype(dtype), "sample": SAMPLE.astype(dtype)}
    inputs = {name: ndonnx.argument(shape=("N", 3), dtype=getattr(ndonnx, dtype)) for name in rows}
    round_trip = xyz_to_lab(lab_to_xyz(inputs["sample"], white), white)
    graph = ndonnx.build(inputs, {"de": ciede2000(inputs["standard"], round_trip)})
    (found,) = onnxruntime.InferenceSession(graph.SerializeToString()).run(None, rows)
    assert found.dtype == dtype
    assert found == pytest.approx(ciede2000(STANDARD, SAMPLE), abs=tolerance)


def test_the_local_metric_gives_the_ciede2000_of_a_small_step():
    metric, step = local_metric(STANDARD), np.array([0.002, -0.004, 0.003])
    expected = ciede2000(STANDARD - step / 2, STANDARD + step / 2)
    assert np.sqrt(step @ metric @ step) == pytest.approx(expected, rel=0.01)
    assert (np.linalg.eigvalsh(metric) > 0).all()
