"""The sweep holds a unit's level in the run, through a real station and Modbus."""

import numpy as np
import pytest

from chromaloop.simulators.press.builtin_inks import builtin_inks
from tests.firmware_bridge.press.rig import light_press


def in_the_run(rigs, **files):
    rig = rigs.running(press=light_press(builtin_inks("K"), key_factor=1.0), **files)
    for _ in range(4):
        rig.pull(250)
    rig.pull(150)
    return rig


def drift_light(rig, scans=9):
    """The duct passes a little less ink at every scan, and an eighth less in the end."""
    for _ in range(scans):
        rig.press.ducts.blade = rig.press.ducts.blade * 0.985
        rig.pull(150)


def test_the_sweep_answers_a_drift_of_the_whole_unit(rigs):
    rig = in_the_run(rigs)
    keys_pct, sweep_pct = rig.keys_pct, rig.press.ducts.sweep_setpoints_pct[0]
    drift_light(rig)
    assert rig.press.ducts.sweep_setpoints_pct[0] > 1.09 * sweep_pct
    assert np.abs(rig.keys_pct / keys_pct - 1).mean() < 0.03
    assert np.abs(rig.error_density).max() < 0.04


@pytest.mark.parametrize("cause", ["limits", "lock"])
def test_the_keys_answer_it_where_the_sweep_must_stay(rigs, cause):
    rig = in_the_run(rigs, station="[limits]\nmove_sweep = false" * (cause == "limits"))
    if cause == "lock":
        rig.command("lock", ink="K", zones=(1,))
    keys_pct, sweep_pct = rig.keys_pct, rig.press.ducts.sweep_setpoints_pct[0]
    drift_light(rig)
    assert rig.press.ducts.sweep_setpoints_pct[0] == sweep_pct
    assert (rig.keys_pct / keys_pct).mean() > 1.06
    assert np.abs(rig.error_density[0, 2:]).max() < 0.05


def test_scanner_noise_alone_hardly_moves_the_sweep(rigs):
    rig = in_the_run(rigs)
    path = [(rig.pull(), rig.press.ducts.sweep_setpoints_pct[0])[1] for _ in range(16)]
    assert (np.diff(path) != 0).mean() < 0.15
