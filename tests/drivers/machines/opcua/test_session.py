"""Who may be at the other end, and what becomes of a connection that fails."""

import select
import socket
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from asyncua import ua
from asyncua.server.uaprocessor import UaProcessor

from chromaloop.config.errors import InputError
from chromaloop.drivers.errors import LinkError, WrongDeviceError
from chromaloop.drivers.machines.opcua import session
from chromaloop.simulators.opcua.loom import OpcuaLoom
from chromaloop.simulators.opcua.server import OpcuaServer
from tests.plc_links import PASSWORD, loom_driver, press_driver

OTHER_PIN = ":".join(["AB"] * 32)


@pytest.fixture(autouse=True)
def _no_thread_is_left(opcua):
    before = set(threading.enumerate())
    yield
    for thread in set(threading.enumerate()) - before:
        thread.join(2)  # the one that read asyncua's files ends just after its event loop
    assert set(threading.enumerate()) <= before


@pytest.fixture
def plc(opcua):
    with opcua.loom() as made:
        yield made


def refused(driver, message, error=WrongDeviceError):
    with driver as machine, pytest.raises(error, match=message) as raised:
        machine.open()
    return str(raised.value)


@pytest.mark.parametrize("driver", [press_driver, loom_driver])
def test_a_server_that_is_not_the_pinned_one_never_gets_a_login(console, driver, monkeypatch):
    logins = []
    monkeypatch.setattr(console.server, "get_user", lambda *args, **keys: logins.append(keys))
    for pin, message in [(None, "not pinned"), (OTHER_PIN, "shows another certificate")]:
        refused(driver(console, server_fingerprint=pin), f"{message}.*`chromaloop certificates`")
    assert not logins


def test_a_server_that_only_shows_the_pinned_certificate_gets_no_session(plc, monkeypatch):
    from asyncua.crypto.cert_gen import generate_private_key

    for policy in plc.server._server._policies:
        monkeypatch.setattr(policy, "private_key", generate_private_key())
    monkeypatch.setattr(session, "_HANDSHAKE_S", 0.5)
    refused(loom_driver(plc), "broke off the handshake", LinkError)


@pytest.mark.parametrize(
    ("server", "keys", "message"),
    [
        ({"trusted": []}, {}, r"does not trust the station's .*Add \S+cert_file to the PLC's"),
        ({"login": ("colour", "other")}, {}, r"refuses the user colour .*password in \S+_file"),
        ({}, {"username": None, "password_file": None}, "wants a login .*Give username"),
        ({}, {"password_file": "nowhere.txt"}, "nowhere.txt"),
        ({}, {"key_file": "nowhere.pem"}, "nowhere.pem is missing"),
        ({}, {"key_file": "no.pem", "cert_file": "no.der"}, "no certificate .*to make one"),
        ({}, {"key_file": __file__}, "not an RSA key"),
        ({}, {"cert_file": __file__}, "not a certificate"),
    ],
)
def test_a_station_that_is_not_let_in_says_why(plc, monkeypatch, caplog, server, keys, message):
    for name, value in server.items():
        monkeypatch.setattr(plc.server, name, value)
    assert PASSWORD not in refused(loom_driver(plc, **keys), message) + caplog.text


def test_another_certificates_key_is_named(plc):
    refused(loom_driver(plc, cert_file=str(plc.server.cert_file)), "is not the key of")


def test_no_encryption_must_be_asked_for_and_a_restart_is_outlived(plc, tmp_path):
    plain = {"driver": "opcua", "security": "none"}
    refused(loom_driver(SimpleNamespace(url=plc.url), **plain), "insists on encryption")
    server = OpcuaServer(tmp_path, is_encrypted=False)
    with server, OpcuaLoom(server) as other:
        refused(loom_driver(plc, url=other.url), "offers no encryption")
        driver = loom_driver(other, **plain)
        assert driver.thing.open().endswith("(not encrypted)")
    with driver as loom:
        with pytest.raises(LinkError, match="connection is lost"):
            loom.read_status()
        with pytest.raises(LinkError, match=r"cannot connect .*server is switched on"):
            loom.open()
        with server:
            with pytest.raises(LinkError, match="cannot connect"):  # it has no nodes yet
                loom.open()
            with other:
                loom.open()
                assert loom.read_status().state == "weaving"
                loom.close()


def test_a_frozen_server_is_given_up_and_its_write_is_not_repeated(console):
    with press_driver(console, timeout_s=0.3) as press:
        press.open()
        with console.server.frozen():
            with pytest.raises(LinkError, match=r"no answer within 0\.3 s. Check its power"):
                press.write_setpoints_pct(0, {0: 10})
            with pytest.raises(LinkError, match="no answer"):
                press.open()
        press.open()
        assert press.read_setpoints_pct(0)[0] == 10 * len(console.key_writes) <= 10


@contextmanager
def slow_network(server):
    """A relay. What a station sends while it `holds` stays on the way until `deliver`."""
    relay, peers, held = SimpleNamespace(holds=False), {}, {}

    def work():
        while not done.is_set():
            for ready in select.select([listener, *peers], [], [], 0.01)[0]:
                if ready is listener:
                    near, far = listener.accept()[0], socket.create_connection(address)
                    peers.update({near: far, far: near})
                    sockets.extend([near, far])
                elif ready in peers:
                    forward(ready, peers[ready])

    def forward(source, target):
        try:
            data = source.recv(65536)
        except ConnectionResetError:
            data = b""
        if data and not relay.holds:
            target.sendall(data)
            return
        del peers[source], peers[target]
        if data:
            held[target] = data
        else:
            target.close()

    def deliver():
        """Returns once the server has dealt with it."""
        ((far, data),) = held.items()
        far.settimeout(5)
        far.sendall(data)
        far.recv(65536)

    address, done = ("127.0.0.1", server.port), threading.Event()
    sockets = [listener := socket.create_server(("127.0.0.1", 0))]
    relay.url, relay.deliver = f"opc.tcp://127.0.0.1:{listener.getsockname()[1]}", deliver
    (thread := threading.Thread(target=work)).start()
    try:
        yield relay
    finally:
        done.set()
        thread.join()
        for each in sockets:
            each.close()


@contextmanager
def with_a_write_on_its_way(console):
    with (
        slow_network(console.server) as network,
        press_driver(console, url=network.url, timeout_s=0.3) as press,
    ):
        press.open()
        network.holds = True
        with pytest.raises(LinkError):
            press.write_setpoints_pct(0, {0: 10})
        network.holds = False
        yield network, press


@pytest.mark.fault(6, "press")
def test_a_write_that_arrives_after_the_read_back_cannot_undo_an_operators_move(console):
    with with_a_write_on_its_way(console) as (network, press):
        press.open()
        console.move_key(0, 0, 55)
        network.deliver()
        assert (press.read_setpoints_pct(0)[0], console.key_writes) == (55, [])


def test_a_lost_session_that_cannot_be_closed_is_waited_out(console, monkeypatch):
    def refuse(*_):
        raise ua.uaerrors.BadServiceUnsupported

    monkeypatch.setattr(UaProcessor, "_check_session_move", refuse)
    with with_a_write_on_its_way(console) as (_, press):
        with pytest.raises(LinkError, match="so that no old write can arrive"):
            press.open()
        now_s = session.monotonic()
        monkeypatch.setattr(session, "monotonic", lambda: now_s + 11)
        press.open()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"url": "tcp://127.0.0.1:4840"}, "not an OPC UA address"),
        ({"url": "opc.tcp://127.0.0.1:70000"}, "not an OPC UA address"),
        ({"url": "opc.tcp://["}, "not an OPC UA address"),
        ({"url": f"opc.tcp://me:{PASSWORD}@127.0.0.1"}, "take the login out"),
        ({"password": PASSWORD}, "password_file"),
        ({"password_file": None}, "username: add password_file"),
        ({"username": None}, "password_file: add the username"),
        ({"server_fingerprint": "ab" * 20}, "not a SHA-256 fingerprint"),
        ({"server_fingerprint": ""}, "not a SHA-256 fingerprint"),
        ({"security": "none"}, "(?s)server_fingerprint: it needs encryption.*username: it needs"),
    ],
)
def test_mistakes_in_the_station_file(plc, keys, message):
    with pytest.raises(InputError, match=message) as raised:
        loom_driver(plc, **keys)
    assert PASSWORD not in str(raised.value)


def test_without_the_extra_the_install_command_is_named(plc, monkeypatch):
    monkeypatch.setitem(sys.modules, "asyncua", None)
    with pytest.raises(InputError, match=r"driver: .*pip install 'chromaloop\[opcua\]'"):
        loom_driver(plc)
