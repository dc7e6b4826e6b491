import numpy as np
import pytest

from benchmarks.cloth_accuracy import buriram, dataset
from benchmarks.lot_correction import MEASURED, instrument, replay
from chromaloop.colorimetry.difference import ciede2000


@pytest.fixture(scope="module")
def cloths(reference_data):
    return dataset("fabric", buriram(reference_data))


def test_the_instrument_reads_the_published_colours(cloths):
    published = np.vstack([cloths.inputs[:25, 3:6], cloths.outputs[::25]])
    with instrument() as bench:
        read = np.array([bench.measure(lab).lab for lab in published])
    assert ciede2000(published, read).max() < 0.1


def test_later_cloths_on_an_unseen_warp_improve_as_its_first_are_measured(cloths):
    darkest_middle_and_lightest = (0, 12, 24)
    with instrument() as bench:
        errors = [replay(cloths, warp, bench) for warp in darkest_middle_and_lightest]
    after = dict(zip(MEASURED, np.mean(errors, axis=0), strict=True))
    assert after[12] < after[4] < after[0]
