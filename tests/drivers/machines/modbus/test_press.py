import asyncio
import threading
from contextlib import closing, contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymodbus import DataType, FramerType, SimData, SimDevice
from pymodbus.server import ModbusTcpServer

from chromaloop.config.errors import InputError
from chromaloop.config.station import PressSection
from chromaloop.drivers.errors import DeviceError, LinkError
from chromaloop.drivers.machines.contract import Prediction, PressStatus
from chromaloop.drivers.registry import make_press

STATUS = dict(enumerate([2, 1, 1, 4464, 12000, 2, 4, 1, 4400]))
DEFAULT_REGISTERS = {
    **STATUS,
    **dict.fromkeys([20, 21, 22], 0),
    **{1000 + 200 * u + z: 300 + 100 * u + z for u in range(2) for z in range(4)},
    **{1064 + 200 * u + z: 250 + 100 * u + z for u in range(2) for z in range(4)},
    **{a + 200 * u: 500 + u if a == 1129 else 0 for u in range(2) for a in range(1128, 1134)},
}


def press_at(url, **keys):
    keys = {"inks": ["K", "C"], "zones": 4, "zone_width_mm": 32.5} | keys
    return closing(make_press(PressSection(driver="modbus", url=url, **keys)))


@contextmanager
def plc(registers, framer=FramerType.SOCKET, **keys):
    """A pymodbus server that refuses other addresses. Gives its driver and the writes it gets."""
    writes = []

    def note(sending, pdu):
        if not sending and pdu.function_code == 16:
            writes.append((pdu.address, list(pdu.registers)))
        return pdu

    async def start():
        data = [SimData(a, values=v, datatype=DataType.REGISTERS) for a, v in registers.items()]
        device = SimDevice(keys.get("map", {}).get("device_id", 1), simdata=data)
        server = ModbusTcpServer(device, address=("127.0.0.1", 0), framer=framer, trace_pdu=note)
        await server.serve_forever(background=True)
        return server

    with closing(asyncio.new_event_loop()) as loop:
        server = loop.run_until_complete(start())
        port = server.transport.sockets[0].getsockname()[1]
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        scheme = "tcp" if framer == FramerType.SOCKET else "rtu://socket"
        try:
            with press_at(f"{scheme}://127.0.0.1:{port}", timeout_s=5, **keys) as press:
                press.open()
                yield press, writes
        finally:
            asyncio.run_coroutine_threadsafe(server.shutdown(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()


@pytest.mark.parametrize("framer", [FramerType.SOCKET, FramerType.RTU])
def test_the_default_map(framer):
    with plc(DEFAULT_REGISTERS, framer) as (press, writes):
        assert press.read_status() == PressStatus("printing", True, 70000, 12000, 2, 4, 69936)
        assert press.read_setpoints_pct(1).tolist() == [40.0, 40.1, 40.2, 40.3]
        assert press.read_positions_pct(0).tolist() == [25.0, 25.1, 25.2, 25.3]
        assert press.read_sweep_position_pct(1) == 50.1
        assert writes == []
        press.write_setpoints_pct(1, {3: 100, 0: 12.34, 1: 0})
        press.write_setpoints_pct(1, {})
        press.write_prediction(1, Prediction(1.4, 2.5, 0.02))
        press.write_prediction(0, None)
        press.write_heartbeat(65537)
        press.write_finished_scan(70000)
        press.write_sweep_pct(1, 33.3)
        assert press.read_sweep_setpoint_pct(1) == 33.3
        assert press.read_setpoints_pct(1).tolist() == [12.3, 0, 40.2, 100]
    assert writes == [
        (1200, [123, 0]),
        (1203, [1000]),
        (1330, [1400, 250, 20, 1]),
        (1133, [0]),
        (20, [1]),
        (21, [1, 4464]),
        (1328, [333]),
    ]


def test_a_map_with_everything_changed():
    keys = {
        **{"device_id": 9, "word_order": "low_first", "states": {"printing": [7, 8], "fault": 2}},
        **{"state": 50, "remote_allowed": 52, "impression": 54, "sheets_per_hour": 57},
        **{"units": 59, "zones": 61, "last_pull": 63, "heartbeat": 70, "finished_scan": 72},
        **{"key_setpoint": 106, "key_position": 107, "zone_stride": -2, "unit_stride": 10},
        **{"sweep_setpoint": 200, "sweep_position": 202, "sweep_unit_stride": 1},
        **{"prediction_valid": 300, "target_density": 302, "de_left": 304, "error_bound": 306},
        **{"prediction_unit_stride": 1, "key_step_pct": 100 / 255, "sweep_step_pct": 1},
        **{"speed_step_per_hour": 10, "density_step": 0.01, "de_step": 0.1},
        "error_bound_step": 0.01,
    }
    registers = {50: 8, 52: 2, 54: 4464, 55: 1, 57: 1200, 59: 2, 61: 4, 63: 0, 64: 0, 203: 45}
    registers |= dict.fromkeys([70, 72, 73, 110, 112, 114, 116, 301, 303, 305, 307], 0)
    registers |= {117: 0, 115: 51, 113: 102, 111: 255}
    with plc(registers, map=keys) as (press, writes):
        assert press.read_status() == PressStatus("printing", False, 70000, 12000, 2, 4, None)
        assert press.read_positions_pct(1) == pytest.approx([0, 20, 40, 100])
        assert press.read_sweep_position_pct(1) == 45
        press.write_setpoints_pct(1, {0: 100, 1: 20})
        press.write_prediction(1, Prediction(1.4, 2.5, 0.02))
        press.write_heartbeat(3)
        press.write_finished_scan(70000)
    assert writes == [
        *[(114, [51]), (116, [255])],
        *[(301, [0]), (303, [140]), (305, [25]), (307, [2]), (301, [1])],
        *[(70, [3]), (72, [4464, 1])],
    ]


def test_exactly_the_zones_asked_for_are_written():
    with plc(dict.fromkeys(range(1000, 1064), 0), zones=64) as (press, writes):

        @given(st.dictionaries(st.integers(0, 63), st.integers(0, 1000)))
        def check(tenths):
            writes.clear()
            press.write_setpoints_pct(0, {zone: value / 10 for zone, value in tenths.items()})
            sent = [pair for at, values in writes for pair in enumerate(values, at - 1000)]
            assert sent == sorted(tenths.items())
            assert len(writes) == sum(zone - 1 not in tenths for zone in tenths)
            read_back = press.read_setpoints_pct(0)
            assert all(read_back[zone] == value / 10 for zone, value in tenths.items())

        check()


def test_a_refused_run_is_named_and_the_link_stays_up():
    registers = {a: v for a, v in DEFAULT_REGISTERS.items() if a != 1202}
    with plc(registers, zones=2, map={"zone_stride": 2}) as (press, writes):
        with pytest.raises(DeviceError, match=r"write register 1202 .*Check the register map") as e:
            press.write_setpoints_pct(1, {0: 10, 1: 20})
        assert not isinstance(e.value, LinkError)
        assert press.read_status().state == "printing"
    assert writes == [(1200, [100]), (1202, [200])]


def test_a_wrong_map_is_passed_on_undisguised_for_the_guard_to_judge():
    keys = {"word_order": "low_first", "key_step_pct": 1, "states": {"printing": 9}}
    with plc(DEFAULT_REGISTERS, zones=3, map=keys) as (press, _):
        status = press.read_status()
        assert (status.state, status.zones) == ("unknown", 4)
        assert status.impression == 4464 * 65536 + 1
        assert press.read_setpoints_pct(0).tolist() == [300, 301, 302]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"map": {"heartbeat": 3}}, r"\[press.map\] impression: .* at 3, as is heartbeat"),
        ({"map": {"key_position": 1003}}, "at 1003, as is key_setpoint of unit 1, zone 4"),
        ({"map": {"unit_stride": 64}}, "key_setpoint of unit 2, zone 1 is at 1064"),
        ({"map": {"zone_stride": 0}}, "zone 2 is at 1000"),
        ({"map": {"key_setpoint": 65400}}, "at 65600, outside 0 to 65535"),
        ({"map": {"finished_scan": 65535}}, "at 65536"),
        ({"map": {"state": -1}}, "state: -1 is below"),
        ({"map": {"key_step_pct": 0}}, "key_step_pct: 0 is below"),
        ({"map": {"states": {"printing": 4}}}, "fault: 4 also means printing"),
        ({"map": {"states": {"printing": True}}}, "not numbers"),
        ({"map": {"hartbeat": 30}}, "Did you mean heartbeat"),
        ({"url": "rtu://COM3", "map": {"device_id": 0}}, "every device at once"),
        *[
            ({"url": url}, r"\[press\] url: .*not a Modbus address")
            for url in ("127.0.0.1:502", "tcp://", "tcp://127.0.0.1:70000", "rtu://", "tcp://[")
        ],
    ],
)
def test_mistakes_in_the_station_file(keys, message):
    with pytest.raises(InputError, match=message):
        press_at(**{"url": "tcp://127.0.0.1:5020"} | keys)
