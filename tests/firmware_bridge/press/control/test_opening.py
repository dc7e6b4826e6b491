"""A learnt preset eases off in stages, until a scan or an operator takes over."""

import numpy as np
import pytest

from chromaloop.firmware_bridge.press.replay import replay
from tests.firmware_bridge.press.rig import light_press


@pytest.fixture
def rig(rigs):
    """Has been preset for a form with 1.6 times the coverage of the one that it learnt from."""
    rig = rigs.running(press=light_press(key_factor=1))
    for _ in range(5):
        print_stages(rig, 4)
        rig.pull(10)
    old, new = rig.press.coverage_pct[0].tolist(), (1.6 * rig.press.coverage_pct).round(1)
    text = rig.job_file.read_text().replace(str(old), str(new[0].tolist()))
    (rig.folder / "next.toml").write_text(text.replace('"Job"', '"Next"'))
    rig.command("job", job="Next")
    rig.press.mount_plates(new)
    assert "earlier jobs" in rig.command("preset").reason
    rig.console.wait(10)
    return rig


def print_stages(rig, count):
    for _ in range(count):
        rig.console.print_sheets(20)
        rig.settle()


def test_the_form_comes_into_colour_and_stays_there_with_no_scan(rig):
    overdriven_pct = rig.keys_pct
    print_stages(rig, 2)
    assert (rig.keys_pct - overdriven_pct).mean() < -2
    print_stages(rig, 3)
    assert np.abs(rig.error_density).mean() < 0.05
    print_stages(rig, 10)
    rig.console.print_sheets(500)
    assert np.abs(rig.error_density).mean() < 0.05
    assert not replay(rig.folder / "data").differences


def test_a_hold_ends_the_stages_and_the_easing_is_offered(rig):
    rig.command("hold")
    held_pct = rig.keys_pct
    print_stages(rig, 3)
    assert (rig.keys_pct == held_pct).all()
    assert any("overdriven" in alarm for alarm in rig.view.alarms)
