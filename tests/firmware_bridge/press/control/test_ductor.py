"""De-inking and pre-inking, through the real drivers and the simulated PLC."""

import numpy as np
import pytest

from chromaloop.config.errors import InputError
from chromaloop.config.station import load_station
from chromaloop.firmware_bridge.press.job_history import read_job_history
from chromaloop.firmware_bridge.press.replay import replay
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.console import State
from chromaloop.simulators.press.ductor_plc import REQUEST, Task
from tests.firmware_bridge.press.rig import light_press, wait_for
from tests.plc_links import on_both_links

CURVE = "[presets]\ncurve = [[0, 7], [10, 21], [25, 41], [40, 60]]\n"


def running(rigs, mode="auto", key_factor=1, **files):
    press = light_press(builtin_inks("KC"), key_factor)
    press.mount_plates(press.coverage_pct * [[2], [0.4]])
    press.make_ready(press.film_um.mean(axis=1))
    station = "[press.map]\nkey_step_pct = 0.1\nsweep_step_pct = 0.1\n[press.ductor]\n"
    station += "pre_inking = true\nde_inking = true\n"
    station += f"revolutions_per_stroke = {press.revolutions_per_stroke}\n{CURVE}"
    rig = rigs.idle(press, has_ductor=True, station=station, **files)
    return rigs.enter_context(rig.running(mode))


def requests(rig):
    return [write.values for write in rig.console.writes if write.address == REQUEST]


def running_out(rigs):
    rig = running(rigs)
    rig.pull()
    assert rig.command("run_out").outcome == "sent"
    assert not rig.press.ductor_on.any()
    return rig


def pre_inking(rigs):
    rig = running(rigs)
    rig.press.ductor_on[:] = False
    rig.console.print_sheets(60)
    rig.press.ductor_on[:] = True
    rig.pull(1)
    rig.console.state = State.OFF_IMPRESSION
    assert rig.command("preset", insist=True).outcome == "sent"
    assert rig.console.ductor.running == Task.PRE_INK
    assert "Pre-inking" in rig.view.prompt
    return rig


@pytest.mark.fault(53, "press", "ignores")
def test_the_quantity_starts_a_run_out_that_leaves_enough_good_sheets(rigs):
    rig = running(rigs, job="quantity = 200")
    assert rig.pull(50).in_colour
    assert rig.pull(150).in_colour
    assert "150 of 200" in rig.view.prompt
    while not requests(rig):
        assert rig.press.impression <= 250
        before = rig.press.density()
        rig.console.print_sheets(2)
        rig.settle()
    began, (_, task, sheets, _) = rig.press.impression, requests(rig)[0]
    assert (task, began > 225) == (Task.RUN_OUT, True)
    assert "after 250 are spoilt" in rig.view.prompt or "after 251 are" in rig.view.prompt
    rig.console.print_sheets(250 - began)
    assert np.abs(rig.press.density() - before).max() < 0.05
    keys_pct = rig.keys_pct
    assert rig.pull(3).outcome == "ignored"
    assert rig.pull(began + sheets - rig.press.impression).outcome == "ignored"
    assert (rig.press.density() - before).min() < -0.05
    assert rig.press.ductor_on.all()
    assert (rig.keys_pct == keys_pct).all()
    assert f"to {began + sheets}." in rig.view.prompt
    rig.console.print_sheets(300)
    rig.settle()
    assert len(requests(rig)) == 1
    changes = read_job_history(rig.folder / "data").changes
    assert any("It spoilt sheets" in str(change) for change in changes)
    assert not replay(rig.folder / "data").differences


def test_sheets_next_to_a_bad_scan_or_before_the_ok_sheet_do_not_count(rigs):
    rig = running(rigs, job="quantity = 5000")
    rig.pull(50), rig.pull(100)
    rig.command("nudge", ink="K", density=0.15)
    assert not rig.pull(20).in_colour
    assert "100 of 5000" in rig.view.prompt
    rig.command("nudge", ink="K", density=-0.15)
    rig.pull(10)
    assert rig.command("ok_sheet").outcome == "noted"
    assert ": 0 of 5000" in rig.view.prompt


def test_a_preset_begins_the_count_again_so_make_ready_starts_no_run_out(rigs):
    rig = running(rigs, job="quantity = 200")
    rig.pull(50), rig.pull(100)
    assert rig.command("preset", insist=True).outcome == "sent"
    rig.console.print_sheets(100)
    rig.settle()
    assert not requests(rig)
    assert ": 0 of 200" in rig.view.prompt


def test_sheets_across_a_wash_up_do_not_count(rigs):
    rig = running(rigs, job="quantity = 5000")
    rig.pull(50), rig.pull(100)
    for state in (State.WASH_UP, State.PRINTING):
        rig.console.state = state
        rig.settle()
    assert rig.pull(900).in_colour
    assert "100 of 5000" in rig.view.prompt


def test_sheets_after_a_nudge_out_of_tolerance_do_not_count(rigs):
    rig = running(rigs, job="quantity = 5000")
    rig.pull(50), rig.pull(100)
    rig.command("nudge", ink="K", density=0.15)
    rig.console.print_sheets(50)
    rig.settle()
    assert "100 of 5000" in rig.view.prompt


@pytest.mark.fault(51, "press")
@pytest.mark.parametrize("begin", [running_out, pre_inking])
@on_both_links
def test_a_hold_stops_the_ductor(rigs, begin):
    rig = begin(rigs)
    rig.command("hold")
    rig.settle()
    assert not rig.console.ductor.running
    assert rig.press.ductor_on.all()
    assert [request[1] for request in requests(rig)][1:] == [Task.STOP]
    assert begin is running_out or any("overdriven" in alarm for alarm in rig.view.alarms)
    assert not replay(rig.folder / "data").differences


@pytest.mark.fault(51, "press")
def test_the_plc_restores_the_ductors_without_a_heartbeat(rigs):
    rig = running_out(rigs)
    rig.console.print_sheets(5)
    rig.console.heartbeat_timeout_s = 0
    rig.console.print_sheets(5)
    assert rig.press.ductor_on.all()
    rig.settle()
    assert any("cut short after 5 sheets" in each.reason for each in rig.decisions)


@pytest.mark.fault(52, "press")
@on_both_links
def test_a_request_that_times_out_is_not_repeated_but_stopped(rigs):
    rig = running(rigs)
    rig.pull()
    rig.console.fail_next_key_write("lost_acknowledgement")
    assert rig.command("run_out").outcome == "held"
    wait_for(lambda: not rig.console.ductor.running)
    assert [request[1] for request in requests(rig)] == [Task.RUN_OUT, Task.STOP]


def test_pre_inking_fills_starved_rollers_before_the_first_sheet(rigs):
    rig = pre_inking(rigs)
    starved = rig.error_density[0].mean()
    rig.console.run_idle(60)
    rig.settle()
    assert "Pre-inking" not in (rig.view.prompt or "")
    rig.console.state = State.PRINTING
    rig.console.wait(10)
    rig.console.print_sheets(30)
    assert starved < -0.2
    assert abs(rig.error_density[0].mean()) < abs(starved) / 2
    ((_, _, *strokes),) = requests(rig)
    assert strokes[0] == strokes[1]
    assert not replay(rig.folder / "data").differences


@pytest.mark.fault(54, "press")
def test_going_on_impression_ends_pre_inking_and_brings_the_jobs_keys(rigs):
    rig = pre_inking(rigs)
    keys_pct = rig.keys_pct
    rig.console.run_idle(1)
    rig.console.state = State.PRINTING
    rig.settle()
    assert any("cut short after 1 strokes" in each.reason for each in rig.decisions)
    assert "The keys are in place" in rig.decisions[-1].reason
    assert (rig.keys_pct != keys_pct).any()


def test_a_key_that_an_operator_sets_during_pre_inking_stays_there(rigs):
    rig = pre_inking(rigs)
    wanted_pct = round(rig.keys_pct[1, 5] + 1, 1)
    assert rig.command("move", keys_pct={1: {5: wanted_pct}}).outcome == "sent"
    rig.settle()
    assert not rig.console.ductor.running
    rig.console.state = State.PRINTING
    rig.settle()
    assert rig.keys_pct[1, 5] == pytest.approx(wanted_pct)


def test_without_the_table_the_registers_are_left_alone(rigs):
    rig = rigs.running()
    rig.pull()
    assert "de_inking" in rig.command("run_out").reason
    assert not (requests(rig))
    assert not (rig.view.can_run_out)


@pytest.mark.parametrize(
    ("table", "remedy"),
    [("de_inking = true", "pre_inking too"), ("pre_inking = true", "revolutions_per_stroke")],
)
def test_an_incomplete_table_is_refused(rigs, table, remedy):
    with pytest.raises(InputError, match=remedy):
        load_station(rigs.idle(station=f"[press.ductor]\n{table}").station_file)
