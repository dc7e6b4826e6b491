"""The film that one job leaves is the next one's start, unless something has upset it."""

from datetime import timedelta

import numpy as np
import pytest

from chromaloop.firmware_bridge.press.jobs import start
from chromaloop.firmware_bridge.press.replay import replay
from chromaloop.simulators.press.console import State
from tests.firmware_bridge.press.rig import light_press, wait_for


def change_job(rig):
    """Gives what each unit then starts from."""
    text = rig.job_file.read_text().replace('name = "Job"', 'name = "Next"')
    (rig.folder / "next.toml").write_text(text)
    assert rig.command("job", job="Next").outcome == "noted"
    return [unit.start() for unit in rig.loop._executor.control.units.values()]


def test_a_job_that_ended_light_starts_the_next_one_light(rigs):
    rig = rigs.running("advise", light_press(key_factor=0.7))
    rig.pull()
    change_job(rig)
    rig.command("mode", mode="auto")
    assert rig.command("preset").outcome == "sent"
    for unit in rig.loop._executor.control.units.values():
        assert np.median(unit.estimator.film) == pytest.approx(0.7, abs=0.1)
    assert not replay(rig.folder / "data").differences


@pytest.mark.parametrize("upset", ["wash", "stop", "hand"])
def test_the_film_is_not_trusted_after_a_wash_a_long_stop_or_a_move_by_hand(
    rigs, monkeypatch, upset
):
    rig = rigs.running("approve")
    rig.pull()
    if upset == "wash":
        rig.console.state = State.WASH_UP
        wait_for(lambda: rig.view.press.state == "wash_up")
        rig.console.state = State.STOPPED
    elif upset == "stop":
        monkeypatch.setattr(start, "_LONGEST_STOP", timedelta(0))
    else:
        rig.press.ducts.setpoints_pct[0, 3] += 5
        wait_for(lambda: rig.view.locks)
    trusted = [each.prior.left is not None for each in change_job(rig)]
    assert trusted == [False, *[upset == "hand"] * 3]
