"""A move must be safe if no scan ever follows it."""

import re
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest

from chromaloop.firmware_bridge.press.replay import replay
from chromaloop.simulators.press.build import Build
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.console import State
from chromaloop.simulators.press.machine import SimulatedPress
from tests.firmware_bridge.press.rig import best_films_um, light_press, wait_for


def slow_press(key_factor=0.75, names="C"):
    """Its cyan covers 8 %, and starts about 0.2 D off."""
    inks = builtin_inks(names)
    press = SimulatedPress(inks, [[8] * 12] * len(inks), build=Build().steady())
    press.make_ready(best_films_um(inks), key_factor)
    return press


def overdriven(rigs, mode="auto", press=None):
    rig = rigs.running(mode, press=press or slow_press())
    rig.pull(10)
    rig.pull(10)
    return rig


def print_unscanned(rig):
    for sheets in (40, 160, 1300):
        rig.console.print_sheets(sheets)
        rig.settle()
    return np.abs(rig.error_density).mean()


@pytest.mark.fault(37, "press")
@pytest.mark.parametrize("key_factor", [0.75, 1.35])
def test_overdrive_is_eased_off_when_scans_stop(rigs, key_factor):
    rig = overdriven(rigs, press=slow_press(key_factor))
    assert np.abs(rig.error_density).mean() > 0.15
    assert print_unscanned(rig) < 0.05
    assert rig.view.alarms == ["The last move has not been followed up. Scan a sheet."]
    assert not replay(rig.folder / "data").differences


def test_an_ink_that_later_scans_leave_out_is_eased_off(rigs):
    rig = overdriven(rigs, press=slow_press(names="CM"))
    for _ in range(8):
        assert rig.pull(
            60, lambda text: re.sub(r"(?m)^(NUMBER_OF_SETS|\d+\t100).*\n", "", text)
        ).inks
    assert np.abs(rig.error_density).max() < 0.08
    assert not replay(rig.folder / "data").differences


def test_zones_that_later_scans_misread_are_eased_off(rigs):
    rig = overdriven(rigs)
    for _ in range(10):
        sheet = rig.console.print_sheets(60)[-1]
        rig.settle()  # or easing off would race with the scan
        film_um = sheet.film_um.copy()
        film_um[0, 4:7] = 0
        assert rig.scan(replace(sheet, film_um=film_um)).inks
    assert np.abs(rig.error_density).max() < 0.08


@pytest.mark.parametrize("at_the_press", [True, False])
def test_a_key_that_an_operator_sets_is_not_eased_off(rigs, at_the_press):
    rig = rigs.running(press=slow_press(1.0))
    rig.pull()
    rig.console.print_sheets(200)
    wanted_pct = round(rig.keys_pct[0, 5] + 12, 1)
    if at_the_press:
        rig.console.move_key(0, 5, wanted_pct)
        rig.command("release")
    else:
        rig.command("move", keys_pct={0: {5: wanted_pct}})
    rig.settle()
    assert rig.keys_pct[0, 5] == pytest.approx(wanted_pct)


def test_the_offer_keeps_its_number_through_scans_in_a_hold(rigs):
    rig = overdriven(rigs)
    rig.command("hold")
    offered = rig.view.proposal
    rig.pull(25)
    assert rig.command("approve", proposal=offered).outcome == "sent"


def test_a_presets_overdrive_is_eased_off_too(rigs):
    rig = rigs.running(press=slow_press(), station="[press.map]\nsweep_step_pct = 0.1")
    rig.pull(10)
    assert rig.command("preset").outcome == "sent"
    left_alone = deepcopy(rig.press)
    left_alone.print_sheets(1500)
    print_unscanned(rig)
    assert "Easing off" in " ".join(decision.reason for decision in rig.decisions)
    assert (left_alone.density() - rig.press.density()).min() > 0.05


@pytest.mark.parametrize("key_factor", [0.75, 1.35])
@pytest.mark.parametrize("mode", ["approve", "advise"])
def test_a_move_that_a_person_makes_ends_nearer_than_it_began(rigs, mode, key_factor):
    rig = rigs.running(mode, press=slow_press(key_factor))
    began = np.abs(rig.error_density).mean()
    for _ in range(2):
        advice = rig.pull(20).keys_pct
        if mode == "approve":
            rig.command("approve")
        for zone, pct in advice.get(0, {}).items() if mode == "advise" else ():
            rig.console.move_key(0, zone, pct)
        rig.settle()
    assert print_unscanned(rig) < 0.6 * began


@pytest.mark.fault(37, "press")
@pytest.mark.parametrize(
    "stop",
    [
        lambda rig: rig.command("hold"),
        lambda rig: rig.command("mode", mode="approve"),
        lambda rig: setattr(rig.press, "impression", 0),
    ],
)
def test_an_operator_who_stops_an_overdrive_is_told_and_offered_the_way_back(rigs, stop):
    rig = overdriven(rigs)
    told = len(rig.decisions)
    stop(rig)
    rig.settle()
    view, writes = rig.view, len(rig.console.key_writes)
    assert "C keys are overdriven" in rig.decisions[told].reason
    assert f"approve proposal {view.proposal} " in view.alarms[-1]
    if view.latched:
        assert rig.command("approve").outcome == "refused"
    assert len(rig.console.key_writes) == writes
    assert rig.command("approve", proposal=view.proposal).outcome == "sent"
    rig.settle()
    assert (rig.view.latched, rig.view.proposal) == (view.latched, None)
    assert print_unscanned(rig) < 0.05
    assert not replay(rig.folder / "data").differences


def test_a_rejected_easing_move_is_not_offered_again(rigs):
    rig = overdriven(rigs)
    rig.command("hold")
    assert rig.command("reject").outcome == "noted"
    rig.settle()
    assert (rig.view.proposal, rig.view.alarms) == (None, [rig.view.latched])


def test_a_station_that_stops_in_an_overdrive_says_so_and_eases_off_when_it_is_back(rigs):
    rig = rigs.idle(slow_press())
    with rig.running():
        rig.pull(10)
    assert "by hand to these positions.\nC: 1:" in rig.decisions[-1].reason
    with rig.running(None, job=False):
        rig.settle()
        assert "overdriven" in rig.view.alarms[0]
        assert (rig.view.proposal, len(rig.view.proposed_pct[0])) == (None, 12)
        rig.command("mode", mode="auto")
        assert print_unscanned(rig) < 0.06


def test_keys_opened_on_a_dead_unit_can_be_put_back(rigs):
    rig = rigs.running(press=slow_press())
    start, frozen = rig.keys_pct, rig.press.ducts.feed_um()
    rig.press.ducts.feed_um = lambda: frozen
    first_sweep_pct = rig.press.ducts.sweep_pct.copy()

    def at_first_sweep_pct():
        return rig.keys_pct * (rig.press.ducts.sweep_setpoints_pct / first_sweep_pct)[:, None]

    while not rig.view.latched:
        rig.pull(150)
    assert (at_first_sweep_pct() - start).min() > 20
    rig.command("approve", proposal=rig.view.proposal)
    rig.settle()
    assert at_first_sweep_pct() == pytest.approx(start, abs=0.2)


@pytest.mark.fault(34, "press")
def test_scans_a_few_sheets_apart_move_a_key_by_one_step_in_all(rigs):
    rig = rigs.running(press=light_press(key_factor=0.6))
    start = rig.keys_pct
    outcomes = [rig.pull(1).outcome for _ in range(7)]
    assert outcomes == ["sent", *["steady"] * 6]
    assert np.abs(rig.keys_pct - start).max() == pytest.approx(15, abs=0.06)


def test_a_pile_scanned_while_the_press_stands_moves_a_key_by_one_step_in_all(rigs):
    rig = rigs.running(press=light_press(key_factor=0.6))
    pile = rig.console.print_sheets(100)
    assert [rig.scan(pile[each]).outcome for each in (20, 50, 80)] == ["sent", "steady", "steady"]


@pytest.mark.fault(39, "press")
@pytest.mark.parametrize("key_factor", [0.97, 1.0, 1.02])
@pytest.mark.parametrize("coverage", [True, False])
def test_a_first_sheet_in_tolerance_moves_no_key(rigs, key_factor, coverage):
    rig = rigs.running(press=light_press(key_factor=key_factor), coverage=coverage)
    assert np.abs(rig.error_density).max() < 0.05
    assert rig.pull().outcome == "steady"


def test_only_the_keys_near_a_zone_that_is_out_move(rigs):
    press = light_press(key_factor=1.0)
    press.ducts.place(press.ducts.setpoints_pct + 12 * (np.arange(48).reshape(4, 12) == 29))
    press.settle()
    rig = rigs.running(press=press)
    rig.pull()
    written = {(write.unit, write.zone) for write in rig.console.key_writes}
    assert (2, 5) in written
    assert written <= {(2, zone) for zone in range(1, 10)}


def test_a_small_nudge_moves_keys_that_were_at_rest(rigs):
    rig = rigs.running(press=light_press(key_factor=1.0))
    rig.pull()
    rig.command("nudge", ink="C", density=0.02)
    assert list(rig.pull().keys_pct) == [1]


@pytest.mark.fault(35, "press", "latches")
@pytest.mark.parametrize(("shift", "where"), [(1, "1 zone lower"), (-2, "2 zones higher")])
def test_a_shifted_bar_latches_before_the_sheet_is_striped(rigs, shift, where):
    inks = builtin_inks()
    press = SimulatedPress(inks, [[20] * 16] * 4, seed=2)
    press.start_badly(best_films_um(inks), np.random.default_rng(2))
    rig, seen_at = rigs.running(press=press), (np.arange(16) + shift).clip(0, 15)
    while not rig.view.latched:
        sheet = rig.console.print_sheets(75)[-1]
        rig.scan(replace(sheet, film_um=sheet.film_um[:, seen_at]))
        assert press.impression < 800
    assert f"the colour changed {where}" in rig.view.latched
    assert np.abs(np.diff(rig.error_density)).max() < 0.25


@pytest.mark.fault(44, "press")
@pytest.mark.parametrize(
    "event",
    [
        lambda rig: rig.console.reboot(keys_pct=20),
        lambda rig: setattr(rig.console, "state", State.WASH_UP),
    ],
)
def test_a_sheet_from_before_a_restart_or_a_wash_up_gives_no_verdict(rigs, event):
    rig = rigs.running(press=light_press(key_factor=1.0))
    assert rig.pull().in_colour
    event(rig)
    wait_for(lambda: not rig.view.last_scan)
    rig.command("mode", mode="auto")
    assert rig.view.last_scan is None
    assert rig.command("ok_sheet").outcome == "refused"
