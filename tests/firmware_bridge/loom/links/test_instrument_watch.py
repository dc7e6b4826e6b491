"""A loom's instrument that goes away raises an alarm, until it is back."""

import pytest

from chromaloop.drivers.errors import LinkError
from chromaloop.drivers.instruments import cm700d
from chromaloop.firmware_bridge.loom.links import instrument_watch
from chromaloop.simulators.serial_link import SerialLink
from chromaloop.workflows.measuring import bench
from tests.console.commands.running import call
from tests.firmware_bridge.loom.shop import Shop, cloth
from tests.firmware_bridge.press.rig import wait_for


@pytest.fixture
def shop(stack, tmp_path, plc, monkeypatch):
    monkeypatch.setattr(instrument_watch, "_LOOK_EVERY_S", 0.01)
    return Shop(stack, tmp_path, f'driver = "modbus"\nurl = "{plc.url}"')


@pytest.mark.fault(49, "loom")
@pytest.mark.parametrize("tcp", [False, True])
def test_a_looms_unplugged_instrument_raises_an_alarm_until_it_is_back(shop, stack, tcp):
    cable = stack.enter_context(SerialLink(shop.reader, tcp=tcp))
    shop.station.write_text(shop.station.read_text().replace(shop.cable.port, cable.port))
    with shop.running() as loop:
        shop.do("loom send")
        for _ in range(1 if tcp else 3):  # the watch is never in a weaver's way
            assert shop.do("loom cloth", sample=cloth(30))["view"]["alarms"] == []
        cable.unplug()
        wait_for(lambda: loop.ask().view.alarms)
        assert "! The instrument" in call("status", shop.station).stdout
        assert not loop.ask().view.latched
        cable.replug()
        wait_for(lambda: not loop.ask().view.alarms)
        assert shop.do("loom cloth", sample=cloth(30))["outcome"] == "noted"
    assert shop.replay_agrees()


def test_an_instrument_that_is_switched_off_raises_it_at_the_next_reading(shop, monkeypatch):
    monkeypatch.setattr(bench, "UNATTENDED_PATIENCE_S", 0)
    with shop.running() as loop:
        shop.do("loom send")
        shop.do("loom cloth", sample=cloth(30))
        with monkeypatch.context() as meanwhile:
            meanwhile.setattr(cm700d, "REPLY_S", 0.05)
            meanwhile.setattr(shop.cable, "distort", lambda _: b"")
            with pytest.raises(LinkError):
                shop.do("loom cloth")
            wait_for(lambda: loop.ask().view.alarms)
        wait_for(lambda: not loop.ask().view.alarms)
