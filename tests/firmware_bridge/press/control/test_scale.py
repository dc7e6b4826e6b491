"""A PLC that counts 0-100 or 0-255, and one with low keys, under the default map."""

import numpy as np
import pytest

from chromaloop.firmware_bridge.press.commission import Commissioning
from chromaloop.firmware_bridge.press.control.watches import jam
from chromaloop.firmware_bridge.press.replay import replay
from chromaloop.workflows.machines import check_station
from tests.firmware_bridge.press.rig import light_press, wait_for


def low_press(keys_pct):
    press = light_press()
    press.ducts.place(keys_pct)
    return press


def largest_step_pct(rig, start_pct):
    keys, steps = start_pct.copy(), [0]
    for write in rig.console.key_writes:
        steps.append(abs(write.opening_pct - keys[write.unit, write.zone]))
        keys[write.unit, write.zone] = write.opening_pct
    return max(steps)


def run_motors_until(rig, condition):
    wait_for(lambda: rig.console.wait(5) or condition())


@pytest.mark.fault(38, "press")
@pytest.mark.parametrize("counts", [100, 255])
def test_the_step_limit_holds_in_real_travel_on_a_short_scale(rigs, counts):
    rig = rigs.idle(light_press(key_factor=0.5))
    rig.console.key_counts = rig.console.sweep_counts = counts
    start_pct = rig.keys_pct
    note = check_station(rig.station_file, None)[-1]
    assert note.verdict == "note"
    assert "key_step_pct" in note.text
    with rig.running():
        assert [rig.pull().outcome for _ in range(2)] == ["sent"] * 2
        assert "key scale is not proved" in rig.view.prompt
        probe = Commissioning(rig.loop, "", None).choose(0, rig.view.last_scan)
    assert 5 < largest_step_pct(rig, start_pct) <= 15 + 50 / counts
    assert 5 < abs(probe.to_pct - probe.from_pct) * 1000 / counts <= 15.001
    assert replay(rig.folder / "data").differences == []


def test_nothing_is_preset_for_a_sweep_on_a_short_scale(rigs):
    rig = rigs.idle()
    rig.console.sweep_counts = 100
    with rig.running():
        assert "sweep_step_pct" in rig.command("preset").reason
        assert rig.view.prompt.startswith("The sweep scale is not proved")
    assert rig.console.key_writes == []


def test_a_preset_from_closed_keys_proves_the_scale_and_a_restart_remembers(rigs):
    rig = rigs.idle(low_press(0))
    with rig.running():
        rig.command("preset")
        run_motors_until(rig, lambda: "keys are in place" in rig.decisions[-1].reason)
        assert rig.view.prompt is None
    assert rig.keys_pct.min() > 10
    assert replay(rig.folder / "data").differences == []
    rig.press.ducts.place(5)
    with rig.running():
        assert rig.view.prompt is None
    with rigs.idle(low_press(5)).running() as other_press:
        assert "not proved" in other_press.view.prompt


@pytest.mark.parametrize("checks_range", [True, False])
def test_a_preset_on_a_short_scale_opens_one_key_and_holds(rigs, monkeypatch, checks_range):
    monkeypatch.setattr(jam, "_PATIENCE_S", 0)
    rig = rigs.idle(low_press(0))
    rig.console.key_counts, rig.console.checks_range = 100, checks_range
    with rig.running():
        rig.command("preset")
        wait_for(lambda: rig.console.print_sheets(40) and rig.view.latched)
        assert "scale" in rig.view.latched
    assert largest_step_pct(rig, np.zeros_like(rig.keys_pct)) <= 15.001
    assert np.count_nonzero(rig.keys_pct) <= 3


def test_a_preset_that_cannot_prove_the_scale_moves_nothing(rigs):
    rig = rigs.running(press=low_press(5), station="[limits]\nmax_key_pct = 80")
    assert "key_step_pct" in rig.command("preset").reason
    assert rig.console.key_writes == []


def test_a_stated_scale_needs_no_proof(rigs):
    rig = rigs.running(press=low_press(5), station="[press.map]\nkey_step_pct = 0.1")
    assert rig.view.prompt is None
    assert rig.command("move", keys_pct={0: {0: 19}}).outcome == "sent"
