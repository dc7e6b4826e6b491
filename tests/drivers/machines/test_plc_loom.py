"""What a loom's driver does on any link."""

from contextlib import contextmanager

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chromaloop.drivers.errors import DeviceError, LinkError
from chromaloop.drivers.machines.loom_contract import (
    ColourReport,
    LoomSettings,
    LoomStatus,
    PlcLoom,
)
from tests.drivers.wire import needs_pty
from tests.plc_links import loom_driver, on_both_links, on_links

REPORT = ColourReport((69.42, -2.7, -9.82), 0.85, passed=True)


@contextmanager
def connected(link, **keys):
    with link.loom() as plc, loom_driver(plc, **keys) as loom:
        loom.open()
        yield plc, loom


@on_links("modbus", pytest.param("rtu", marks=needs_pty), "opcua")
def test_reading_moves_nothing_and_settings_go_in_one_write(plc_link):
    with connected(plc_link) as (plc, loom):
        assert isinstance(loom, PlcLoom)
        plc.weave(70_000)
        assert loom.read_status() == LoomStatus("weaving", True, 70_000)
        assert loom.read_settings() == LoomSettings(1, 22)
        assert not plc.writes
        loom.write_settings(LoomSettings(3, 24.3))
        loom.write_heartbeat(65_537)
        assert plc.writes == [(30, (3, 243)), (20, (1,))]
        assert (plc.selector, plc.picks_per_cm) == (3, 24.3)
        assert loom.read_settings() == LoomSettings(3, 24.3)


@on_both_links
def test_any_colour_arrives_within_half_a_count(plc_link):
    chroma = st.floats(-150, 150)
    with connected(plc_link) as (plc, loom):

        @settings(max_examples=40)
        @given(st.tuples(st.floats(0, 100), chroma, chroma), st.floats(0, 300), st.booleans())
        def arrives(lab, difference, passed):
            loom.write_report(ColourReport(lab, difference, passed))
            got = plc.report
            assert (*got.lab, got.difference) == pytest.approx((*lab, difference), abs=0.00501)
            assert got.passed == passed

        arrives()


@pytest.mark.parametrize(
    "report",
    [None, ColourReport((50, 400, 0), 1, True), ColourReport((50, 0, 0), float("nan"), True)],
)
@on_both_links
def test_what_cannot_be_sent_truly_is_marked_not_valid(plc_link, report):
    with connected(plc_link) as (plc, loom):
        loom.write_report(REPORT)
        loom.write_report(report)
        assert plc.report is None


@pytest.mark.parametrize(
    "wanted", [(0, 22), (9, 22), (1, 0), (1, -3), (1, 7000), (1, float("nan"))]
)
@on_both_links
def test_impossible_settings_are_never_sent(plc_link, wanted):
    with connected(plc_link) as (plc, loom):
        with pytest.raises(ValueError, match="cannot write"):
            loom.write_settings(LoomSettings(*wanted))
        assert not plc.writes


@pytest.mark.parametrize(("key", "value"), [("remote_allowed", False), ("state", "fault")])
@on_both_links
def test_the_loom_refuses_settings_but_takes_a_report(plc_link, key, value):
    with connected(plc_link) as (plc, loom):
        setattr(plc, key, value)
        assert getattr(loom.read_status(), key) == value
        with pytest.raises(DeviceError, match=r"refused to write (registers 30-31|weft_selector)"):
            loom.write_settings(LoomSettings(2, 25))
        loom.write_report(REPORT)
        assert (plc.selector, plc.picks_per_cm, plc.report.passed) == (1, 22, True)


@pytest.mark.parametrize(
    ("fault", "error", "left"),
    [
        ("lost_acknowledgement", LinkError, (2, 25)),
        ("partial", DeviceError, (2, 22)),
        ("exception", DeviceError, (1, 22)),
    ],
)
@on_both_links
def test_a_failed_write_is_not_repeated(plc_link, fault, error, left):
    with connected(plc_link, timeout_s=0.3) as (plc, loom):
        plc.fail_next_setting_write(fault)
        with pytest.raises(error):
            loom.write_settings(LoomSettings(2, 25))
        loom.open()
        assert loom.read_settings() == LoomSettings(*left)
        assert len(plc.setting_writes) == 1
