"""A real broker on loopback, and a subscriber that keeps what it hears."""

import getpass
import json
import signal
import socket
import subprocess
from contextlib import ExitStack, suppress

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.console.commands.running import free_port
from tests.firmware_bridge.press.rig import wait_for
from tests.programs import program

PASSWORD = "Walze 47 grün"
CERTIFY = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 "
    "-subj /CN=broker -addext subjectAltName=IP:127.0.0.1 -keyout broker.key -out broker.crt"
)


class Mosquitto(ExitStack):
    """It has an open port, one with TLS and a password, and one that wants a certificate.

    With a password, a station may write only below `chromaloop`.
    """

    def __init__(self, folder):
        super().__init__()
        self._command, self.folder = [program("mosquitto"), "-c", "broker.conf"], folder
        self.open_port, self.port, self.certificate_port = ports = [free_port() for _ in range(3)]
        subprocess.run(CERTIFY.split(), cwd=folder, check=True, capture_output=True)
        add_user = [program("mosquitto_passwd"), "-b", "-c", "users", "station", PASSWORD]
        subprocess.run(add_user, cwd=folder, check=True)
        (folder / "mqtt-password.txt").write_text(f"{PASSWORD}\r\n", encoding="utf-8-sig")
        (folder / "acl").write_text(
            "user station\ntopic write chromaloop/#\ntopic deny chromaloop/quiet/alarm\n"
        )
        tls = "certfile broker.crt\nkeyfile broker.key\n"
        (folder / "broker.conf").write_text(
            f"per_listener_settings true\nuser {getpass.getuser()}\nlog_dest none\n"
            "set_tcp_nodelay true\n"
            f"listener {ports[0]} 127.0.0.1\nallow_anonymous true\n"
            f"listener {ports[1]} 127.0.0.1\n{tls}password_file users\nacl_file acl\n"
            f"listener {ports[2]} 127.0.0.1\n{tls}cafile broker.crt\nrequire_certificate true\n"
            "use_identity_as_username true\n"
        )
        self.keys = {
            "host": "127.0.0.1",
            "port": self.port,
            "ca_file": str(folder / "broker.crt"),
            "username": "station",
            "password_file": str(folder / "mqtt-password.txt"),
        }

    def __enter__(self):
        self.start()
        self.callback(self.kill)
        return self

    def table(self, **changes):
        keys = (self.keys | changes).items()
        return "[mqtt]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in keys if v is not None)

    def start(self):
        self._process = subprocess.Popen(self._command, cwd=self.folder)
        wait_for(self._listens)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def listener(self):
        return self.enter_context(Listener(self.open_port))

    def _listens(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.certificate_port)):
            return True


class Listener:
    def __init__(self, port):
        self.heard, subscribed = [], []
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        client.on_message = lambda _, __, message: self.heard.append(message)
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.connect("127.0.0.1", port)
        client.subscribe("#", qos=1)
        client.loop_start()
        wait_for(lambda: subscribed)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._client.disconnect()

    def on(self, subtopic):
        """The payloads so far, decoded if they are JSON."""
        texts = [m.payload.decode() for m in self.heard if m.topic.endswith(f"/{subtopic}")]
        return [json.loads(text) if text.startswith("{") else text for text in texts]

    def await_state(self, condition):
        return wait_for(lambda: next(filter(condition, self.on("state")[-1:]), None))
