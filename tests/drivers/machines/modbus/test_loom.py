import re
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from pymodbus.client import ModbusTcpClient

from chromaloop.config.errors import InputError
from chromaloop.config.loom import LoomSection
from chromaloop.drivers.machines.loom_contract import (
    ColourReport,
    LoomSettings,
    LoomStatus,
)
from chromaloop.drivers.machines.modbus.loom_map import LoomMap
from chromaloop.drivers.registry import make_loom
from chromaloop.simulators.loom_plc import SimulatedLoomPlc

REPORT = ColourReport((69.42, -2.7, -9.82), 0.85, passed=True)


@contextmanager
def connected(**keys):
    with SimulatedLoomPlc() as plc:
        section = LoomSection(driver="modbus", url=plc.url, **keys)
        with closing(make_loom(section)) as loom:
            loom.open()
            yield plc, loom


def test_another_client_sees_the_documented_registers():
    with connected() as (plc, loom), ModbusTcpClient("127.0.0.1", port=plc.port) as client:
        loom.write_report(REPORT)
        words = client.read_holding_registers(40, count=6).registers
        assert words == [6942, 65266, 64554, 85, 1, 1]
        loom.write_report(ColourReport(REPORT.lab, None, passed=True))
        assert client.read_holding_registers(43, count=3).registers == [32767, 0, 1]
        assert client.write_registers(1, [1]).exception_code == 2


def test_a_report_in_pieces_is_valid_only_when_whole():
    with connected(map={"heartbeat": 40, "lab_l": 20}) as (plc, loom):
        loom.write_report(REPORT)
        assert [write.address for write in plc.writes] == [45, 20, 41, 45]
        assert (plc.writes[0].values, plc.writes[-1].values) == ((0,), (1,))


def test_another_map():
    table = {"word_order": "low_first", "first_selector_code": 0, "density_step_per_cm": 0.5}
    with connected(map=table | {"states": {"weaving": [7, 8], "stopped": 1}}) as (plc, loom):
        plc.weave(1)
        assert loom.read_status() == LoomStatus("stopped", True, 65_536)
        plc.state = "stopped"
        assert loom.read_status().state == "unknown"
        loom.write_settings(LoomSettings(3, 24.4))
        assert plc.writes == [(30, (2, 49))]
        assert loom.read_settings() == LoomSettings(3, 24.5)


def test_two_values_at_one_address_are_refused():
    section = LoomSection(driver="modbus", url="tcp://127.0.0.1", map={"passed": 31})
    with pytest.raises(InputError, match=r"\[loom.map\] passed: .* at 31, as is picks_per_cm"):
        make_loom(section)


def test_the_manual_gives_the_default_addresses():
    page = (Path(__file__).parents[4] / "docs/reference/modbus.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| ([\d, ]+)\S* \| (`.*?`) \|", page.split("## The Modbus loom")[1])
    described = {
        key.strip("`"): int(address)
        for addresses, keys in rows
        for address, key in zip(addresses.split(", "), keys.split(", "), strict=True)
    }
    assert described == {each.key: each.address for each in LoomMap().registers() if not each.which}
