import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest
from pymodbus.constants import ExcCodes

from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.press.replay import replay
from chromaloop.simulators.press.console import State
from chromaloop.simulators.press.modbus import ModbusPress
from tests.firmware_bridge.press.rig import Rig, light_press, wait_for
from tests.plc_links import on_both_links


def is_latched(rig):
    writes = len(rig.console.key_writes)
    return rig.pull().outcome in ("held", "ignored") and len(rig.console.key_writes) == writes


@pytest.mark.fault(20, "press")
@pytest.mark.parametrize(
    ("name", "value"), [("remote_allowed", False), ("state", State.WASH_UP), ("state", State.FAULT)]
)
@on_both_links
def test_nothing_is_written_while_the_press_forbids_it(rigs, name, value):
    rig = rigs.running()
    sheet = rig.console.print_sheets(75)[-1]
    before = getattr(rig.console, name)
    setattr(rig.console, name, value)
    assert rig.scan(sheet).outcome == ("ignored" if value is State.WASH_UP else "held")
    setattr(rig.console, name, before)
    assert rig.console.await_heartbeat()
    assert not rig.console.key_writes
    assert rig.pull().outcome == "sent"


@pytest.mark.fault(18, "press")
def test_every_limit_holds_while_the_target_is_out_of_reach(rigs):
    limits = "[limits]\nmax_step_pct = 3\nmax_travel_pct = 8\nmax_key_pct = 50\nmove_sweep = false"
    rig = rigs.running(press=light_press(key_factor=0.7), station=limits)
    path = [rig.keys_pct]
    for _ in range(8):
        decision = rig.pull()
        path.append(rig.keys_pct)
    assert np.abs(np.diff(path, axis=0)).max() == pytest.approx(3, abs=0.06)
    assert np.abs(path[-1] - path[0]).max() == pytest.approx(8, abs=0.06)
    assert np.max(path) <= 50
    assert "at its limit" in " ".join(decision.inks[0].notes)


@pytest.mark.fault(15, "press", "latches")
@pytest.mark.parametrize("sheets", [10, 75])
@pytest.mark.parametrize("fault", ["reversed", "dead"])
def test_keys_that_do_not_move_the_colour_latch_within_a_budget(rigs, fault, sheets):
    rig = rigs.running()
    start = rig.keys_pct[2]
    if fault == "reversed":
        rig.press.ducts.reverse_keys(2)
    else:
        feed_um = rig.press.ducts.feed_um
        frozen = feed_um()[2]
        rig.press.ducts.feed_um = lambda: np.vstack([feed_um()[:2], frozen, feed_um()[3:]])
    while not rig.view.alarms:
        rig.pull(sheets)
        assert rig.press.impression < 500
    assert "The M keys moved, but the colour did not follow" in rig.view.alarms[0]
    assert np.abs(rig.keys_pct[2] - start).mean() <= 35
    assert is_latched(rig)


@pytest.mark.fault(16, "press")
@on_both_links
def test_a_jammed_key_is_locked(rigs):
    rig = rigs.running()
    rig.press.ducts.jam(3, 6)
    rig.pull()
    for _ in range(3):
        rig.console.print_sheets(2)
        rig.console.await_heartbeat()
    rig.console.print_sheets(40)
    assert wait_for(lambda: rig.view.locks) == {3: {6: "jammed"}}


@pytest.mark.fault(6, "press")
@on_both_links
def test_a_lost_acknowledgement_is_read_back_and_not_sent_again(rigs):
    rig = rigs.running()
    rig.console.fail_next_key_write("lost_acknowledgement")
    assert rig.pull().outcome == "held"
    wait_for(lambda: rig.view.press)
    assert [write.zone for write in rig.console.key_writes] == list(range(12))
    assert not rig.view.locks
    assert rig.console.await_finished_scan(75)
    assert rig.pull().outcome == "sent"
    assert not replay(rig.folder / "data").differences


@pytest.mark.fault(7, "press", "latches")
@pytest.mark.parametrize("fault", ["exception", "partial"])
@on_both_links
def test_a_refused_write_latches(rigs, fault):
    rig = rigs.running()
    rig.console.fail_next_key_write(fault)
    rig.pull()
    wait_for(lambda: rig.view.press)
    assert rig.view.keys_pct[0] == pytest.approx(rig.keys_pct[0], abs=0.05)
    assert is_latched(rig)
    rig.command("mode", mode="auto")
    assert rig.pull().outcome == "sent"


@pytest.mark.fault(8, "press", "latches")
@on_both_links
def test_a_reboot_that_resets_the_keys_latches(rigs):
    rig = rigs.running()
    rig.pull()
    rig.console.reboot(keys_pct=20)
    wait_for(lambda: "were reset" in " ".join(rig.view.alarms))
    assert not rig.view.locks
    assert is_latched(rig)


@pytest.mark.fault(5, "press", "latches")
@on_both_links
def test_a_link_that_keeps_dropping_latches(rigs):
    rig = rigs.running()
    for _ in range(5):
        rig.console.drop_link()
        assert rig.console.await_heartbeat()
    wait_for(lambda: "keeps dropping" in " ".join(rig.view.alarms))
    assert is_latched(rig)


@pytest.mark.fault(9, "press")
@on_both_links
def test_a_press_of_another_size_is_refused_before_anything_is_written(rigs):
    rig = rigs.idle(coverage=False)
    rig.station_file.write_text(rig.station_file.read_text().replace("zones = 12", "zones = 11"))
    with pytest.raises(InputError, match=r"4 units of 12 zones|array of 48"), rig.running():
        pass
    assert not rig.console.writes


def test_no_move_leaves_without_its_record_and_the_record_catches_up(rigs):
    rig = rigs.running()
    with closing(sqlite3.connect(rig.folder / "data" / "journal.sqlite")) as other:
        other.execute(
            "CREATE TRIGGER full BEFORE INSERT ON entries BEGIN SELECT RAISE(FAIL, 'full'); END"
        )
        assert rig.pull().outcome == "held"
        assert not rig.console.key_writes
        assert rig.command("hold").outcome == "held"
        other.execute("DROP TRIGGER full")
    assert is_latched(rig)
    rig.command("mode", mode="auto")
    assert rig.pull().outcome == "sent"
    assert not replay(rig.folder / "data").differences


def test_unmeasured_zones_keep_to_the_budget_too(rigs):
    rig = rigs.running()
    start = rig.keys_pct[2]
    rig.press.ducts.reverse_keys(2)
    for _ in range(15):
        rig.pull(10, bar=[patch for patch in rig.bar if patch[1] % 2])
    assert np.abs(rig.keys_pct[2] - start).max() <= 30.05


@on_both_links
def test_a_key_moved_while_a_write_is_in_doubt_is_the_operators(rigs):
    rig = rigs.running()
    move = rig.console._move

    def with_a_hand_on_a_key(setpoints, values):
        refusal = move(setpoints, values)
        rig.console.move_key(0, 3, 5)
        rig.console.move_key(2, 3, 5)
        return refusal

    rig.console._move = with_a_hand_on_a_key
    rig.console.fail_next_key_write("lost_acknowledgement")
    rig.pull()
    assert wait_for(lambda: rig.view.locks) == {0: {3: "operator"}, 2: {3: "operator"}}


def test_on_a_slow_line_a_key_moved_during_the_write_is_not_overwritten(rigs):
    rig = rigs.running()
    move = rig.console._move

    def slowly(setpoints, values):
        rig.console.move_key(3, 3, 5)
        time.sleep(0.03)
        return move(setpoints, values)

    rig.console._move = slowly
    assert rig.pull().outcome == "sent"
    assert (rig.keys_pct[3, 3], rig.view.locks) == (5, {3: {3: "operator"}})


@on_both_links
def test_a_register_that_is_always_refused_latches_once(rigs):
    rig = rigs.idle()
    write = rig.console._write
    rig.console._write = lambda address, values: (
        ExcCodes.ILLEGAL_ADDRESS if 1130 <= address <= 1133 else write(address, values)
    )
    with rig.running():
        assert rig.pull().outcome == "held"
        assert rig.console.await_heartbeat()
        assert rig.console.await_heartbeat()
    assert len(rig.decisions) == 2


@pytest.mark.fault(15, "press", "latches")
def test_an_empty_duct_latches_and_withdraws_the_predictions(rigs):
    rig = rigs.running()
    rig.pull()
    rig.press.ducts.empty(1)
    rig.press.settle()
    assert [rig.pull().outcome for _ in range(3)] == ["ignored", "ignored", "held"]
    assert "ink in the duct" in rig.view.alarms[0]
    assert rig.console.prediction(1) is None


@pytest.mark.fault(4, "press")
def test_a_late_reply_on_a_serial_line_is_not_taken_for_the_keys(rigs, tmp_path):
    console = rigs.enter_context(ModbusPress(light_press(), rtu=True))
    rig = rigs.enter_context(Rig(tmp_path, console, 'parity = "none"\ntimeout_s = 0.3').running())
    console.link.stall()
    wait_for(lambda: not rig.view.press)
    console.link.resume()
    wait_for(lambda: rig.view.press)
    assert (console.key_writes, rig.view.locks, rig.view.alarms) == ([], {}, [])
    assert rig.pull().outcome == "sent"
