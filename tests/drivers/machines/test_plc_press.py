"""What a press's driver does on any link."""

import math
from contextlib import contextmanager

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chromaloop.drivers.errors import DeviceError, LinkError
from chromaloop.drivers.machines.contract import (
    DuctorReport,
    DuctorRequest,
    Prediction,
    PressStatus,
)
from tests.drivers.machines.presses import small_press
from tests.plc_links import on_both_links, on_links, press_driver


@contextmanager
def connected(link, **keys):
    console = link.press(small_press())
    console.has_ductor = "ductor" in keys
    with console, press_driver(console, **keys) as press:
        press.open()
        yield console, press


@on_both_links
def test_reading_moves_nothing_and_every_value_arrives(plc_link):
    with connected(plc_link) as (console, press):
        console.press.impression = 70_000
        console.move_key(1, 2, 33.3)
        assert press.read_status() == PressStatus("printing", True, 70_000, 12_000, 2, 4, None)
        assert press.read_setpoints_pct(1).tolist() == [0, 0, 33.3, 0]
        assert press.read_positions_pct(1).tolist() == [0, 0, 0, 0]
        assert not console.writes
        press.write_sweep_pct(1, 61.7)
        press.write_prediction(1, Prediction(1.412, 0.85, 0.009))
        press.write_heartbeat(65_539)
        press.write_finished_scan(70_000)
        assert (press.read_sweep_setpoint_pct(1), press.read_sweep_position_pct(1)) == (61.7, 45)
        assert (console.prediction(0), console.prediction(1)) == (None, (1.412, 0.85, 0.009))
        assert (console.heartbeat, console.finished_scan) == (3, 70_000)


@on_both_links
def test_only_the_zones_asked_for_are_written_and_they_read_back_exactly(plc_link):
    with connected(plc_link) as (console, press):

        @settings(max_examples=20)
        @given(st.integers(0, 1), st.dictionaries(st.integers(0, 3), st.integers(0, 1000)))
        def check(unit, tenths):
            console.writes.clear()
            wanted = {zone: value / 10 for zone, value in tenths.items()}
            press.write_setpoints_pct(unit, wanted)
            written = [(write.unit, write.zone) for write in console.key_writes]
            assert written == [(unit, zone) for zone in sorted(wanted)]
            read_back = press.read_setpoints_pct(unit)
            assert {zone: read_back[zone] for zone in wanted} == wanted

        check()


@on_both_links
def test_impossible_values_never_reach_the_press(plc_link):
    with connected(plc_link) as (console, press):
        for by_zone in ({0: 5, 2: math.nan}, {0: -0.1}, {0: 100.1}, {4: 5}, {-1: 5}):
            with pytest.raises(ValueError, match="cannot set"):
                press.write_setpoints_pct(0, by_zone)
        with pytest.raises(ValueError, match="no unit"):
            press.write_setpoints_pct(2, {0: 5})
        press.write_prediction(0, Prediction(math.nan, 1, 0.02))
        press.write_prediction(0, Prediction(1.4, 1, math.inf))
    assert [(write.address, write.values) for write in console.writes] == [(1133, (0,))] * 2


@on_links("modbus", "rtu", "opcua")
@pytest.mark.parametrize(
    ("fault", "error", "read_back"),
    [
        ("lost_acknowledgement", LinkError, [10, 20]),
        ("partial", DeviceError, [10, 0]),
        ("exception", DeviceError, [0, 0]),
    ],
)
def test_a_failed_write_is_sent_once_and_can_be_read_back(plc_link, fault, error, read_back):
    with connected(plc_link, timeout_s=0.3) as (console, press):
        console.fail_next_key_write(fault)
        with pytest.raises(DeviceError) as raised:
            press.write_setpoints_pct(1, {0: 10, 1: 20, 3: 30})
        assert raised.type is error
        press.close()
        press.open()
        # On OPC UA one request carries every run. Modbus stops at the first that fails.
        last = [3] * console.url.startswith("opc")
        assert press.read_setpoints_pct(1).tolist() == [*read_back, 0, 30 * len(last)]
        assert [write.zone for write in console.key_writes] == [0, 1, *last]


@on_both_links
def test_a_ductor_request_is_one_write_and_shows_in_the_report(plc_link):
    ductor = {"pre_inking": True, "revolutions_per_stroke": 3}
    with connected(plc_link, ductor=ductor) as (console, press):
        console.press.impression = 70_000
        press.write_heartbeat(1)
        press.write_ductor(DuctorRequest(65_535, "run_out", (5, 2)))
        console.print_sheets(3)
        assert press.read_ductor() == DuctorReport(65_535, "run_out", "busy", 70_000, (3, 2))
        assert [write.values for write in console.writes[1:]] == [(65_535, 1, 5, 2)]
