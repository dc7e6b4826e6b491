"""The broker as `chromaloop check` finds it."""

import gc
import json
import socket
import threading

import pytest

from chromaloop.config.errors import InputError
from chromaloop.config.loom import load_any_station
from chromaloop.config.network import Mqtt
from chromaloop.drivers import mqtt
from chromaloop.drivers.errors import DeviceError
from tests.console.commands.running import call, free_port
from tests.firmware_bridge.press.rig import wait_for
from tests.mosquitto import PASSWORD, Mosquitto


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with Mosquitto(tmp_path_factory.mktemp("broker")) as running:
        yield running


@pytest.fixture
def check(tmp_path):
    station = tmp_path / "station.toml"

    def checked(table, name="Loom"):
        station.write_text(f'name = "{name}"\n[loom]\ndriver = "manual"\n{table}')
        result = call("check", station, "--json")
        assert PASSWORD not in result.output
        finding = json.loads(result.stdout)["checks"][-1]
        assert (finding["part"], result.exit_code) == ("broker", not finding["ok"])
        return f"{finding['ok']}: {finding['text']}"

    return checked


def test_a_name_stays_one_level_of_the_topic(broker, check):
    listener = broker.listener()
    assert check(broker.table(), "A/B + #1 100% ü\ufffe").startswith("True: 127.0.0.1")
    message = wait_for(lambda: listener.heard)[-1]
    root, name, _, leaf = message.topic.split("/")
    assert (root, name, leaf) == ("chromaloop", "A%2FB %2B %231 100%25 ü%EF%BF%BE", "check")


def test_stations_of_one_name_keep_apart_and_keep_their_identity(tmp_path, monkeypatch):
    def identity(folder):
        broker = mqtt.Broker(Mqtt(host="broker"), "Press 1", tmp_path / folder)
        return {broker.topic, broker.client_id}

    first = identity("a")
    assert first == identity("a")
    assert first.isdisjoint(identity("b"))
    monkeypatch.setattr(socket, "gethostname", lambda: "another computer")
    assert first.isdisjoint(identity("a"))


def test_each_way_in_works(broker, check):
    anonymous = dict.fromkeys(("username", "password_file"))
    plain = broker.table(port=broker.open_port, tls=False, ca_file=None, **anonymous)
    assert "True" in check(plain)
    assert "without encryption" in check(plain)
    own = {"cert_file": broker.keys["ca_file"], "key_file": str(broker.folder / "broker.key")}
    assert "True" in check(broker.table(port=broker.certificate_port, **own, **anonymous))


def test_each_failure_names_its_remedy(broker, check):
    certificate, other = broker.keys["ca_file"], str(broker.folder / "users")
    for changes, words in [
        ({"ca_file": None}, "certificate that is not trusted"),
        ({"host": "localhost"}, "certificate that is not trusted"),
        ({"port": broker.open_port}, "port and tls"),
        ({"tls": False, "ca_file": None}, "port and tls"),
        ({"port": broker.certificate_port}, "cert_file"),
        ({"port": free_port()}, "cannot be reached (Connection refused)"),
        ({"password_file": other}, "username and password_file"),
        ({"password_file": certificate}, "the password alone"),
        ({"password_file": "missing.txt"}, "missing.txt: cannot be read"),
        ({"ca_file": "missing.crt"}, "No such file"),
        ({"ca_file": other}, "PEM"),
        ({"cert_file": certificate, "key_file": other}, "unencrypted key"),
        ({"topic": "elsewhere/press"}, "refuses messages to elsewhere/press/check"),
    ]:
        found = check(broker.table(**changes))
        assert found.startswith("False"), changes
        assert words in found


def test_a_refused_connection_leaves_no_socket_open(broker, tmp_path):
    def open_sockets():
        return {id(s) for s in gc.get_objects() if type(s) is socket.socket and s.fileno() >= 0}

    stranger = mqtt.Broker(Mqtt(**broker.keys | {"username": "stranger"}), "Press", tmp_path)
    gc.disable()  # in a station that has run for long, a full collection is rare
    try:
        before = open_sockets()
        with pytest.raises(DeviceError, match="refuses the station"):
            stranger.check()
        assert open_sockets() <= before
    finally:
        gc.enable()


def test_a_web_server_at_the_brokers_port_gets_the_remedy(check):
    def serve(server):
        with server.accept()[0] as link:
            link.recv(999)
            link.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n" + b"Bad Request " * 20)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, args=(server,), daemon=True).start()
        port = server.getsockname()[1]
        assert "port and tls" in check(f'[mqtt]\nhost = "127.0.0.1"\nport = {port}\ntls = false')


def test_mistakes_in_the_table_are_refused(tmp_path):
    station = tmp_path / "station.toml"
    for keys, words in [
        ('host = "mqtt://broker:1883"', "no mqtt://"),
        (f'host = "mqtts://me:{PASSWORD}@broker"', "no mqtt://"),
        (f'host = "127.0.0.1"\npassword = "{PASSWORD}"', "password_file"),
        ('host = "127.0.0.1"\npassword_file = "p"', "Add username"),
        ('host = "127.0.0.1"\ntls = false\nca_file = "p"', "needs TLS"),
        ('host = "127.0.0.1"\ntls = "perhaps"', "[mqtt] tls"),
        ('host = "127.0.0.1"\ntopic = "plant/#"', "[mqtt] topic"),
        ('host = "127.0.0.1"\ntopic = "plant/"', "[mqtt] topic"),
        ("port = 8883", "host"),
        ('host = "127.0.0.1"\n[web]\nmetrics_token_file = "t"', "could send commands"),
    ]:
        station.write_text(f'name = "Loom"\n[loom]\ndriver = "manual"\n[mqtt]\n{keys}')
        with pytest.raises(InputError) as refusal:
            load_any_station(station)
        (mistake,) = str(refusal.value).splitlines()
        assert words in mistake
        assert PASSWORD not in mistake
    assert [Mqtt(host="a", **keys).address[1] for keys in ({}, {"tls": False})] == [8883, 1883]


def test_a_broker_that_knows_only_mqtt_3_is_spoken_to_in_that(check):
    versions = []

    def serve(server):
        for refusal in (1, 0):
            with server.accept()[0] as link:
                versions.append(link.recv(999).partition(b"MQTT")[2][0])
                link.sendall(bytes([0x20, 2, 0, refusal]))  # CONNACK
                if link.recv(999).endswith(b"\x00\x01check"):
                    link.sendall(bytes([0x40, 2, 0, 1]))  # PUBACK

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, args=(server,), daemon=True).start()
        port = server.getsockname()[1]
        assert "True" in check(f'[mqtt]\nhost = "127.0.0.1"\nport = {port}\ntls = false')
    assert versions == [5, 4]
