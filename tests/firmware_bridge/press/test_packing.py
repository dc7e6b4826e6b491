import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from chromaloop.colorimetry.readings import Readings, Spectra
from chromaloop.drivers.instruments.contract import Scan
from chromaloop.firmware_bridge.press.records import Scanned

DECIMALS = st.integers(-(2**25), 2**25).map(lambda count: count / 10_000) | st.just(np.nan)


@settings(max_examples=60)
@given(st.sampled_from([DECIMALS, st.floats()]), array_shapes(max_dims=2, min_side=0), st.data())
def test_any_array_reads_back_as_the_loop_saw_it(elements, shape, data):
    scan = Scanned(source="", lab=data.draw(arrays(float, shape, elements=elements)))
    np.testing.assert_array_equal(Scanned.model_validate_json(scan.model_dump_json()).lab, scan.lab)


@pytest.mark.parametrize(("decimals", "most_change"), [(4, 1e-7), (8, 0.0000501)])
def test_spectra_are_rounded_before_the_decision_and_take_about_a_byte_each(decimals, most_change):
    rng, bands = np.random.default_rng(0), tuple(range(380, 740, 10))
    spectra = np.tile(rng.uniform(0.02, 0.9, (5, 36)), (40, 1)) + rng.normal(0, 5e-4, (200, 36))
    spectra = spectra.round(decimals)
    spectra[7] = np.nan
    scan = Scanned.of(Scan(readings=Readings(Spectra(bands, spectra)), source="scan.txt"))
    assert np.nanmax(np.abs(scan.reflectance - spectra)) < most_change
    stored = scan.model_dump_json()
    assert len(stored) < 1.3 * spectra.size
    np.testing.assert_array_equal(Scanned.model_validate_json(stored).reflectance, scan.reflectance)
