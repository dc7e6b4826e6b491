import numpy as np
import pytest

from chromaloop.colorimetry.cielab import lab_to_xyz, xyz_to_lab
from chromaloop.colorimetry.substrate import substrate_corrected

WHITE = np.array([96.42, 100, 82.49])


def test_a_colour_moves_by_its_share_of_the_way_from_the_darkest_to_the_paper():
    old, new, darkest = xyz_to_lab(np.array([[82.0, 86, 74], [78, 80, 62], [2, 2, 2]]), WHITE)
    halfway = xyz_to_lab(np.array([42.0, 44, 38]), WHITE)
    moved = substrate_corrected([old, halfway, darkest], old, new, darkest)
    expected = np.array([[78, 80, 62], [40, 41, 32], [2, 2, 2]])
    assert lab_to_xyz(moved, WHITE) == pytest.approx(expected)
