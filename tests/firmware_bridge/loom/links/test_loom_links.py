"""A busy PLC, and an instrument that a loom cannot use."""

import math

import pytest

from chromaloop.config.errors import InputError
from chromaloop.drivers import registry
from chromaloop.simulators.loom_plc import SimulatedLoomPlc
from chromaloop.workflows.machines import check_station
from tests.firmware_bridge.loom.shop import Shop
from tests.firmware_bridge.press.rig import wait_for


@pytest.fixture
def shop(stack, tmp_path, plc):
    return Shop(stack, tmp_path, f'driver = "modbus"\nurl = "{plc.url}"\n')


@pytest.mark.fault(47, "loom", "holds")
@pytest.mark.parametrize("code", [5, 6])
def test_a_busy_loom_gets_its_settings_once_and_never_latches(shop, plc, code):
    with shop.running(mode="auto") as loop:
        plc.be_busy(math.inf, code, at=[0])
        assert "stays busy" in wait_for(lambda: loop.ask().view.alarms)[0]
        plc.be_busy(0)
        wait_for(lambda: not loop.ask().view.alarms)
        read = plc._read

        def read_then_be_busy(address, count):
            plc.be_busy(1, code, at=[30])  # so the write, which follows a read, meets it
            return read(address, count)

        plc._read = read_then_be_busy
        assert shop.do("loom send")["outcome"] == "sent"
        assert (len(plc.setting_writes), loop.ask().view.alarms) == (1, [])


@pytest.mark.fault(49, "loom")
def test_check_and_run_refuse_an_instrument_that_measures_no_samples(shop, monkeypatch):
    monkeypatch.setitem(registry._INSTRUMENTS, "scanner", registry._INSTRUMENTS["folder"])
    text = shop.station.read_text().replace('"cm700d"\nport', '"scanner"\npath')
    shop.station.write_text(text)
    with pytest.raises(InputError, match="name a spot instrument"):
        check_station(shop.station, None)
    with pytest.raises(InputError, match="name a spot instrument"), shop.running():
        pass


@pytest.mark.parametrize("counts", [559, 762, 76])  # 22 and 30 per cm, in tenths or whole per inch
@pytest.mark.parametrize("is_stated", [False, True])
def test_a_loom_that_may_count_per_inch_gets_nothing_until_its_scale_is_given(
    stack, tmp_path, plc, counts, is_stated
):
    plc._write(31, [counts])
    scale = "[loom.map]\ndensity_step_per_cm = 0.1\n" * is_stated
    shop = Shop(stack, tmp_path, f'driver = "modbus"\nurl = "{plc.url}"\n{scale}')
    with shop.running():
        assert ("per inch" in shop.do("loom send")["reason"]) != is_stated
    assert len(plc.setting_writes[1:]) == is_stated


@pytest.mark.fault(48, "loom")
def test_a_loom_runs_through_an_echo_and_stray_bytes(stack, tmp_path):
    plc = stack.enter_context(SimulatedLoomPlc(rtu=True))
    plc.link.echoes, plc.link.stray_bytes, plc.link.chunk_bytes = True, b"\0", 7
    shop = Shop(stack, tmp_path, f'driver = "modbus"\nurl = "{plc.url}"\nparity = "none"')
    with shop.running():
        sent = shop.do("loom send")
    assert (sent["outcome"], sent["view"]["alarms"]) == ("sent", [])
    assert (len(plc.setting_writes), plc.selector, plc.picks_per_cm) == (1, 2, 30)
