import os
import socket

import pytest

from chromaloop.drivers.errors import LinkError
from chromaloop.drivers.port import MAX_BUFFER_BYTES
from chromaloop.drivers.serial_port import SerialPort
from chromaloop.drivers.tcp_port import TcpPort
from chromaloop.simulators.serial_link import SerialLink
from tests.drivers.wire import Transcript, needs_pty


def cut_line(data):
    line, end, _ = data.partition(b"\n")
    return (len(line) + 1, line) if end else (0, None)


@pytest.fixture
def link():
    with SerialLink(Transcript([])) as link:
        yield link


@pytest.fixture
def port(link):
    port = SerialPort("Meter", link.port, 9600)
    port.open()
    yield port
    port.close()


def test_joined_frames_come_one_by_one_and_a_fragment_waits(link, port):
    link.device.send(b"a\nb\nc")
    assert [port.receive(cut_line, 2), port.receive(cut_line, 2)] == [b"a", b"b"]
    assert port.poll(cut_line, 0.01) is None
    link.device.send(b"d\n")
    assert port.receive(cut_line, 2) == b"cd"


def test_a_trickle_does_not_extend_the_deadline(link, port):
    link.chunk_bytes = 1
    link.device.send(b"x" * 20_000 + b"\n")
    with pytest.raises(LinkError, match=r"Meter on .*no whole answer within 0\.05 s"):
        port.receive(cut_line, 0.05)


def test_nothing_is_sent_after_a_timeout_until_the_port_is_reopened(port):
    with pytest.raises(LinkError):
        port.receive(cut_line, 0.01)
    with pytest.raises(LinkError, match="not connected"):
        port.send(b"next")


def test_an_endless_frame_is_cut_off(link, port):
    link.device.send(b"x" * 2 * MAX_BUFFER_BYTES)
    with pytest.raises(LinkError, match="without end"):
        port.receive(cut_line, 60)
    assert port.unframed == b""


def test_drain_gives_up_on_a_line_that_never_falls_quiet(link, port):
    link.chunk_bytes = 1
    link.device.send(b"x" * 20_000)
    with pytest.raises(LinkError, match="keeps sending"):
        port.drain(1, 0.02)


@needs_pty
@pytest.mark.parametrize(
    "use",
    [
        lambda port: port.send(b"a"),
        lambda port: port.poll(cut_line, 0),
        lambda port: port.poll(cut_line, 1),
        lambda port: port.drain(0.1, 1),
        lambda port: port.set_baud(19200),
        lambda port: port.open(),
    ],
)
def test_every_use_of_an_unplugged_port_is_a_link_error(link, port, use):
    link.unplug()
    with pytest.raises(LinkError, match="Check the cable"):
        use(port)
    link.replug()
    port.open()
    link.device.send(b"back\n")
    assert port.receive(cut_line, 2) == b"back"


@needs_pty
def test_a_second_opener_is_refused(link, port):
    with pytest.raises(LinkError, match="Another program is using it"):
        SerialPort("Meter", link.port, 9600).open()


@pytest.mark.parametrize("url", ["nonsense://x", "socket://127.0.0.1:x", "a\0b", os.devnull])
def test_a_name_that_is_no_port_is_a_link_error(url):
    with pytest.raises(LinkError, match="cannot open the port"):
        SerialPort("Meter", url, 9600).open()


def test_a_missing_port_is_told_in_words_with_no_error_number(tmp_path):
    with pytest.raises(
        LinkError, match=r"the port \(No such file or directory\)\. Check the cable"
    ):
        SerialPort("Meter", str(tmp_path / "ttyUSB0"), 9600).open()


@pytest.mark.skipif(os.name == "nt", reason="needs termios")
def test_a_file_that_is_no_port_is_told_in_words_and_named_once(tmp_path):
    (path := tmp_path / "ttyUSB0").touch()
    with pytest.raises(LinkError, match=r"the port \([A-Za-z ]+\)\. Check") as raised:
        SerialPort("Meter", str(path), 9600).open()
    assert str(raised.value).count(str(path)) == 1


@pytest.mark.parametrize("is_bridge", [True, False])
def test_a_refused_connection_is_told_in_words_with_no_error_number(is_bridge):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        host, number = deaf.getsockname()
        bridge = SerialPort("Meter", f"socket://{host}:{number}", 9600)
        with pytest.raises(LinkError, match=r"\(Connection refused\)\. Check"):
            (bridge if is_bridge else TcpPort("Meter", host, number, 1)).open()
