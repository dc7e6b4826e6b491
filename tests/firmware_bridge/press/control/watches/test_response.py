"""Telling a slow press from a broken one, through sheet noise and drift."""

import numpy as np
import pytest

from tests.firmware_bridge.press.long_job import LongJob, light_form_pct


@pytest.mark.parametrize(
    ("seed", "rhythm", "options"),
    [
        (1149, "slow", {"knows_coverage": False, "bar_every": 2}),
        (1249, "running", {"knows_coverage": False}),
        (5101, "slow", {}),
        (1130, "pulls", {"knows_coverage": False, "bar_every": 3}),
    ],
)
def test_a_very_light_form_on_a_very_slow_press_never_latches(seed, rhythm, options):
    job = LongJob(seed, "Twice all three", light_form_pct(seed), **options)
    assert job.run(rhythm).latched is None


@pytest.mark.parametrize(
    ("seed", "change", "unit", "fault", "rhythm", "options"),
    [
        (1090, "Half all three", 0, "dead", "inline", {"form": light_form_pct(1090)}),
        (
            1067,
            "Usual",
            2,
            "dead",
            "pulls",
            {"form": light_form_pct(1067), "knows_coverage": False},
        ),
        (1246, "Twice delay", 1, "reversed", "inline", {"knows_coverage": False, "bar_every": 2}),
        (101, "Usual", 1, "empty", "running", {}),
    ],
)
def test_noise_does_not_pass_for_an_answer(seed, change, unit, fault, rhythm, options):
    job = LongJob(seed, change, **options)
    ducts = job.press.ducts
    start, feed_um, frozen = ducts.setpoints_pct[unit].copy(), ducts.feed_um, ducts.feed_um()
    if fault == "dead":
        ducts.feed_um = lambda: np.where(np.arange(4)[:, None] == unit, frozen, feed_um())
    else:
        (ducts.empty if fault == "empty" else ducts.reverse_keys)(unit)
    assert f" {'KCMY'[unit]} " in job.run(rhythm, sheets=1600).latched
    assert np.abs(ducts.setpoints_pct[unit] - start).mean() <= 35
