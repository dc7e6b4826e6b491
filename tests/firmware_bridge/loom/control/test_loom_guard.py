import math

import pytest

from chromaloop.drivers.machines.loom_contract import LoomSettings, LoomStatus
from chromaloop.firmware_bridge.loom.control import guard
from chromaloop.firmware_bridge.loom.records import LoomLimits


def limits(shafts=None, driver_shafts=None):
    return LoomLimits(
        is_dobby=False,
        shafts=shafts,
        driver_shafts=driver_shafts,
        selectors=8,
        max_step_per_cm=4,
        density_step_per_cm=0.1,
    )


def test_a_density_must_be_in_the_jobs_range():
    densities = [19.9, 20, 40, 40.1, math.nan]
    assert [each for each in densities if not guard.density_refusal(each, (20, 40))] == [20, 40]


def test_a_density_of_another_scale_is_refused_but_an_unset_one_is_not():
    assert [each for each in (0, 2.2, 8, 100, 220) if guard.scale_refusal(each, 30)] == [2.2, 220]


def test_a_draft_must_fit_the_loom_and_its_driver():
    assert not guard.lifts_refusal((), limits(8))
    assert not guard.lifts_refusal((1 << 40,), limits())
    assert not guard.lifts_refusal((1, 1 << 7), limits(8, 8))
    assert "has 8" in guard.lifts_refusal((1, 1 << 8), limits(8))
    assert "at most 32" in guard.lifts_refusal((1 << 32,), limits(40, 32))


@pytest.mark.parametrize(
    ("selector", "picks", "state", "remote", "why"),
    [
        (1, 34, "weaving", True, None),
        (8, 26, "stopped", True, None),
        (1, 30, "weaving", False, "does not allow"),
        (1, 30, "fault", True, "state fault"),
        (1, 30, "unknown", True, "state unknown"),
        (0, 30, "weaving", True, "no selector 0"),
        (9, 30, "weaving", True, "no selector 9"),
        (1, 34.1, "weaving", True, "in steps"),
        (1, 25.9, "weaving", True, "in steps"),
        (1, math.nan, "weaving", True, "in steps"),
    ],
)
def test_each_limit_of_the_settings_bars_what_it_should(selector, picks, state, remote, why):
    wanted, status = LoomSettings(selector, picks), LoomStatus(state, remote, 0)
    refusal = guard.settings_refusal(wanted, LoomSettings(1, 30), status, limits())
    assert why in refusal if why else refusal is None


def test_the_first_density_of_a_job_may_be_any_distance_away():
    status = LoomStatus("weaving", True, 0)
    assert guard.settings_refusal(LoomSettings(1, 60), None, status, limits()) is None


def test_a_woven_density_may_miss_the_jobs_range_but_not_by_a_decimal_place():
    densities = [2.4, 15, 35, 240, math.nan]
    assert [each for each in densities if not guard.woven_refusal(each, (18, 28))] == [15, 35]


def test_a_reading_that_fits_the_job_only_per_inch_is_refused_while_the_unit_is_assumed():
    readings = [6.1, 12, 16, 24, 40, 61]
    assert [each for each in readings if guard.scale_refusal(each, 28, (18, 28))] == [6.1, 61]
