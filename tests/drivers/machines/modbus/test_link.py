import logging.handlers
import struct
from contextlib import closing, contextmanager

import pytest
from pymodbus.framer import FramerRTU

from chromaloop.drivers.errors import BusyError, DeviceError, LinkError
from chromaloop.drivers.machines.modbus import link as modbus_link
from chromaloop.drivers.machines.modbus.link import ModbusLink, ModbusOptions
from chromaloop.simulators.serial_link import SerialLink
from tests.drivers.wire import Transcript


def tcp(transaction, pdu, device=17):
    pdu = bytes.fromhex(pdu)
    return struct.pack(">HHHB", transaction, 0, len(pdu) + 1, device) + pdu


def rtu(pdu, device=17):
    frame = bytes([device]) + bytes.fromhex(pdu)
    return frame + FramerRTU.compute_CRC(frame).to_bytes(2)


@contextmanager
def talking(framing, exchanges):
    """The whole transcript must take place, and nothing else: so no request is ever repeated."""
    device = Transcript(exchanges, baud=19200)
    with SerialLink(device, tcp=framing is tcp) as cable:
        url = cable.port.replace("socket", "tcp") if framing is tcp else f"rtu://{cable.port}"
        options = ModbusOptions(url=url, timeout_s=0.2, parity="none")
        with closing(ModbusLink("PLC", options, device_id=17, probe_address=2)) as link:
            link.open()
            yield link, cable
    assert device.finished


READ, WRITE, WRITTEN = "03 006B 0003", "10 0001 0002 04 000A 0102", "10 0001 0002"
VALUES, OTHER_VALUES = "03 06 AE41 5652 4340", "03 06 0001 0002 0003"
TCP_EXCHANGES = [
    (bytes.fromhex("0001 0000 0006 11" + READ), bytes.fromhex("0001 0000 0009 11" + VALUES)),
    (bytes.fromhex("0002 0000 000B 11" + WRITE), bytes.fromhex("0002 0000 0006 11" + WRITTEN)),
]
RTU_EXCHANGES = [
    (bytes.fromhex(f"11 {READ} 7687"), bytes.fromhex(f"11 {VALUES} 49AD")),
    (bytes.fromhex(f"11 {WRITE} C6F0"), bytes.fromhex(f"11 {WRITTEN} 1298")),
]


@pytest.mark.parametrize("chunk_bytes", [None, 1, 2, 3, 4, 5, 7, 8, 9])
@pytest.mark.parametrize(("framing", "exchanges"), [(tcp, TCP_EXCHANGES), (rtu, RTU_EXCHANGES)])
def test_bytes_in_any_split(framing, exchanges, chunk_bytes):
    with talking(framing, exchanges) as (link, cable):
        cable.chunk_bytes = chunk_bytes
        assert link.read([107, 108, 109]) == {107: 0xAE41, 108: 0x5652, 109: 0x4340}
        link.write({1: 0x000A, 2: 0x0102})


@pytest.mark.parametrize("chunk_bytes", [None, 1])
def test_an_exception_reply_is_put_in_words(chunk_bytes):
    with talking(tcp, [(tcp(1, READ), tcp(1, "83 04"))]) as (link, cable):
        cable.chunk_bytes = chunk_bytes
        with pytest.raises(DeviceError, match=r"read registers 107-109 \(exception 4\): it failed"):
            link.read([107, 108, 109])


def test_a_gateway_that_lost_its_device_is_a_link_error():
    with (
        talking(tcp, [(tcp(1, WRITE), tcp(1, "90 0B"))]) as (link, _),
        pytest.raises(LinkError, match="does not answer the gateway"),
    ):
        link.write({1: 0x000A, 2: 0x0102})


def test_a_write_stops_at_the_first_refusal():
    with (
        talking(rtu, [(rtu(WRITE), rtu("90 04"))]) as (link, _),
        pytest.raises(DeviceError, match="write registers 1-2"),
    ):
        link.write({1: 0x000A, 2: 0x0102, 9: 1})


def test_a_write_whose_acknowledgement_is_lost_is_sent_once():
    exchanges = [(tcp(1, WRITE), b""), (tcp(2, "03 0001 0002"), tcp(2, "03 04 000A 0102"))]
    with talking(tcp, exchanges) as (link, _):
        with pytest.raises(LinkError, match="no whole answer"):
            link.write({1: 0x000A, 2: 0x0102})
        link.open()
        assert link.read([1, 2]) == {1: 0x000A, 2: 0x0102}


def test_a_late_tcp_reply_is_skipped_without_a_word():
    exchanges = [(tcp(1, READ), b""), (tcp(2, READ), tcp(1, VALUES) + tcp(2, OTHER_VALUES))]
    with talking(tcp, exchanges) as (link, _):
        with pytest.raises(LinkError):
            link.read([107, 108, 109])
        link.open()
        logging.getLogger().addHandler(heard := logging.handlers.BufferingHandler(99))
        assert link.read([107, 108, 109])[107] == 1
        logging.getLogger().removeHandler(heard)
    assert heard.buffer == []


@pytest.mark.parametrize("late", [rtu(VALUES), rtu("83 04"), b""], ids=["data", "refusal", "lost"])
def test_a_late_rtu_reply_is_outwaited(late):
    exchanges = [
        (rtu(READ), b""),
        (rtu("03 0002 0001"), late + rtu("03 02 0007")),
        (rtu("03 00C8 0003"), rtu(OTHER_VALUES)),
    ]
    with talking(rtu, exchanges) as (link, _):
        with pytest.raises(LinkError):
            link.read([107, 108, 109])
        link.open()
        assert link.read([200, 201, 202]) == {200: 1, 201: 2, 202: 3}


def test_the_late_reply_to_a_probe_is_outwaited_too():
    exchanges = [
        (rtu(READ), b""),
        (rtu("03 0002 0001"), b""),
        (rtu("03 0002 0002"), rtu(VALUES) + rtu("03 02 0007") + rtu("03 04 0007 0008")),
        (rtu("03 00C8 0001"), rtu("03 02 0063")),
    ]
    with talking(rtu, exchanges) as (link, _):
        for _ in range(2):
            with pytest.raises(LinkError):
                link.read([107, 108, 109])
            link.open()
        assert link.read([200]) == {200: 99}


@pytest.mark.parametrize(
    ("framing", "reply"),
    [
        (rtu, rtu(VALUES).replace(b"\x41", b"\x42")),
        (rtu, rtu(VALUES, device=18)),
        (rtu, rtu("04" + VALUES[2:])),
        (tcp, tcp(1, "03 04 0001 0002")),
        (tcp, tcp(1, "03 06 0001")),
        (tcp, tcp(1, "03 03 E8 0004")),
        (tcp, b"HTTP/1.1 400 Bad Request\r\n\r\n"),
    ],
    ids=[
        "checksum",
        "other device",
        "other function",
        "other length",
        "short",
        "odd",
        "not Modbus",
    ],
)
def test_a_wrong_reply_gives_no_values(framing, reply):
    request = tcp(1, READ) if framing is tcp else rtu(READ)
    with talking(framing, [(request, reply)]) as (link, _), pytest.raises(LinkError):
        link.read([107, 108, 109])


@pytest.mark.parametrize("framing", [tcp, rtu])
def test_a_cable_pulled_mid_frame(framing):
    exchanges = TCP_EXCHANGES if framing is tcp else RTU_EXCHANGES
    with talking(framing, exchanges) as (link, cable):
        cable.unplug_after(6)
        with pytest.raises(LinkError):
            link.read([107, 108, 109])
        cable.replug()
        link.open()
        link.write({1: 0x000A, 2: 0x0102})


def test_a_write_that_was_not_taken_is_sent_again_and_an_accepted_one_is_read_back():
    back = rtu("03 0001 0002")
    exchanges = [
        (rtu(WRITE), rtu("90 06")),
        (rtu(WRITE), rtu("90 05")),
        (back, rtu("83 06")),
        (back, rtu("03 04 0000 0000")),
        (back, rtu("03 04 000A 0102")),
    ]
    with talking(rtu, exchanges) as (link, _):
        link.write({1: 0x000A, 2: 0x0102})


def test_an_accepted_write_that_never_shows_is_not_sent_again(monkeypatch):
    monkeypatch.setattr(modbus_link, "BUSY_WAITS_S", (0.001,))
    exchanges = [(rtu(WRITE), rtu("90 05")), (rtu("03 0001 0002"), rtu("03 04 0000 0000"))]
    with talking(rtu, exchanges) as (link, _), pytest.raises(BusyError, match="stays busy"):
        link.write({1: 0x000A, 2: 0x0102})


@pytest.mark.parametrize("chunk_bytes", [None, 1, 3])
@pytest.mark.parametrize("echoes", [False, True])
@pytest.mark.parametrize("stray", ["", "00", "FF11", "110306", "1183", "1110"])
def test_stray_bytes_and_an_echo_change_nothing(stray, echoes, chunk_bytes):
    """The values, read and written, spell an exception reply."""
    words = rtu("83 03").hex() + "00"
    values = dict(enumerate(struct.unpack(">3H", bytes.fromhex(words)), 107))
    exchanges = [
        (rtu(READ), rtu(f"03 06 {words}")),
        (rtu(f"10 006B 0003 06 {words}"), rtu("10 006B 0003")),
        (rtu("03 03E8 0001"), rtu("83 02")),
    ]
    with talking(rtu, exchanges) as (link, cable):
        cable.stray_bytes, cable.echoes = bytes.fromhex(stray), echoes
        cable.chunk_bytes = chunk_bytes
        assert link.read(values) == values
        link.write(values)
        with pytest.raises(DeviceError, match="exception 2"):
            link.read([1000])


@pytest.mark.parametrize("echoes", [False, True])
def test_a_write_that_starts_with_its_own_reply(echoes):
    address = next(a for a in range(65536) if rtu(f"10 {a:04X} 0001")[6] == 2)
    written = rtu(f"10 {address:04X} 0001")
    request = rtu(f"10 {address:04X} 0001 02 {written[7]:02X}00")
    exchanges = [RTU_EXCHANGES[0], (request, written), (request, rtu("90 04"))]
    with talking(rtu, exchanges) as (link, cable):
        cable.echoes, cable.chunk_bytes = echoes, 1
        link.read([107, 108, 109])
        link.write({address: written[7] << 8})
        with pytest.raises(DeviceError, match="exception 4"):
            link.write({address: written[7] << 8})
