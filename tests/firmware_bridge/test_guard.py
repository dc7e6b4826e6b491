import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from chromaloop.config.station import Limits
from chromaloop.firmware_bridge.press.estimator import Estimator
from chromaloop.firmware_bridge.press.guard import KeyWindow
from chromaloop.firmware_bridge.press.key_history import KeyHistory
from chromaloop.firmware_bridge.press.planner import Goal, plan

KEYS = np.array([10.0, 30.0, 50.0, 95.0])
NONE = np.zeros(4, bool)


def barred(wanted, adopted=KEYS, fixed=NONE, **limits):
    window = KeyWindow.around(KEYS, np.array(adopted), np.array(fixed), Limits(**limits))
    return np.flatnonzero(window.violations(np.array(wanted, float))).tolist()


def test_each_limit_bars_what_it_should():
    assert barred([25, 15, 50, 100]) == []
    assert barred([25.1, 14.9, 50, 100.1]) == [0, 1, 3]
    assert barred([np.nan, 30, 50, 95]) == [0]
    assert barred([4, 30, 50, 95], min_key_pct=5) == [0]
    assert barred([10, 30, 51, 95], adopted=[10, 30, 30, 95], max_travel_pct=20) == [2]
    assert barred([10, 30.1, 50, 95], fixed=[False, True, False, False]) == [1]
    assert barred([5, 35, 50, 95], max_neighbour_pct=25) == [0, 1]


def test_keys_found_beyond_a_limit_may_only_come_back():
    assert barred([10, 30, 50, 85], max_key_pct=80, max_neighbour_pct=25) == []
    assert barred([10, 30, 50, 96], max_key_pct=80) == [3]
    assert barred([10, 30, 49, 95], max_neighbour_pct=25) == [2, 3]


@given(data=st.data(), zones=st.integers(1, 9), known=st.booleans())
def test_whatever_is_measured_the_plan_is_inside_the_window(data, zones, known):
    def draw(low, high):
        return data.draw(arrays(float, zones, elements=st.floats(low, high)))

    limits = Limits(
        max_step_pct=data.draw(st.floats(0.5, 40)), max_neighbour_pct=data.draw(st.floats(1, 100))
    )
    history, locked = KeyHistory(0, draw(0, 100).round(1), np.zeros(2)), draw(0, 1) > 0.8
    estimator = Estimator.from_scan(
        history, draw(0, 1) if known else None, 10, draw(0.05, 3.3), 1.3
    )
    goal = Goal(np.full(len(locked), 1.3), 0.05, draw(0, 1) < 0.9, locked)
    for now in range(20, 200, 45):
        window = KeyWindow.around(history.now.keys_pct, history.now.keys_pct, locked, limits)
        keys = plan(estimator, history.now, goal, window, now, 45, 0.1)
        assert not window.violations(keys).any()
        history.record(now, keys, np.zeros(2))
        estimator.update(now + 40, draw(0.05, 3.3))
        assert np.isfinite(estimator.film).all()
