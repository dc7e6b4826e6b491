"""One connection to an MQTT broker, which only publishes. Every call has a deadline."""

import socket
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from hashlib import sha256
from pathlib import Path
from typing import Self
from urllib.parse import quote

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from chromaloop.config.errors import InputError
from chromaloop.config.network import Mqtt
from chromaloop.config.secrets import read_secret
from chromaloop.drivers.errors import DeviceError, LinkError

ANSWER_S = 5.0
_KEEPALIVE_S = 20  # the broker publishes the will after one and a half times this
_MACHINE_ID = Path("/etc/machine-id")


class RefusedTopicError(DeviceError):
    """Raised when the broker will not take a message."""


class Broker:
    """Says where a station publishes, and as whom.

    Stations may share a name, or be copies of one folder. By default, the computer and the data
    folder therefore tell them apart.
    """

    def __init__(self, settings: Mqtt, name: str, data_dir: Path) -> None:
        machine_id = b""
        with suppress(OSError):  # only Linux has one
            machine_id = _MACHINE_ID.read_bytes()
        own = sha256(repr((socket.gethostname(), machine_id, data_dir.resolve())).encode())
        self.settings, self.station_id = settings, own.hexdigest()[:12]
        self.topic = settings.topic or f"chromaloop/{_as_level(name)}/{self.station_id}"
        self.client_id = settings.client_id or f"chromaloop{self.station_id}"
        self.address = ":".join(map(str, settings.address))

    def check(self) -> str:
        """Publishes one message under the station's topic, and leaves its state alone."""
        trial = copy(self)
        # Under the station's own id, it would throw a running station off the broker.
        trial.client_id = f"{self.client_id}c"
        with Connection(trial) as connection:
            connection.publish("check", b"check")
        how = "over TLS" if self.settings.tls else "without encryption"
        return f"{self.address}, {how}. The station publishes under {self.topic}"


class Connection:
    """Calls raise `DeviceError`, or `InputError` for a file that the settings name.

    `will` is a subtopic and the text that the broker retains there if the connection breaks.
    """

    def __init__(self, broker: Broker, will: tuple[str, bytes] | None = None) -> None:
        self._broker, self._will = broker, will
        self._name = f"The MQTT broker at {broker.address}"
        self._answers: list[ReasonCode] = []

    def __enter__(self) -> Self:
        # Only MQTT 5 says when a message is refused.
        answer = self._connect(MQTTProtocolVersion.MQTTv5)
        if answer == "Unsupported protocol version":
            answer = self._connect(MQTTProtocolVersion.MQTTv311)
        if answer.is_failure:
            raise DeviceError(
                f"{self._name} refuses the station ({answer}). "
                "Check [mqtt] username and password_file, and the broker's log."
            )
        return self

    def __exit__(self, error: object, *_: object) -> None:
        """After an error it says no goodbye, so that the broker publishes the will."""
        if not error:
            self._client.disconnect()
        self._close()

    def publish(self, subtopic: str, payload: bytes, *, retain: bool = False) -> None:
        """Returns once the broker has acknowledged the message."""
        topic = f"{self._broker.topic}/{subtopic}"
        answer = self._ask(lambda: self._client.publish(topic, payload, qos=1, retain=retain))
        if answer.is_failure:
            raise RefusedTopicError(
                f"{self._name} refuses messages to {topic} ({answer}). "
                "Let this user write there, or change [mqtt] topic."
            )

    def keep_alive(self) -> None:
        if self._client.loop(0):
            raise self._closed()

    def _connect(self, protocol: MQTTProtocolVersion) -> ReasonCode:
        broker, settings = self._broker, self._broker.settings
        self._client = client = Client(
            CallbackAPIVersion.VERSION2,
            broker.client_id,
            protocol=protocol,
            reconnect_on_failure=False,
        )
        client.connect_timeout = ANSWER_S
        # A callback that held `self` would make a cycle, and paho's sockets would outlast it.
        hear = self._answers.append
        client.on_connect = client.on_publish = lambda _, __, ___, answer, *____: hear(answer)
        if settings.tls:
            client.tls_set_context(_tls_context(settings))
        if settings.username:
            password = read_secret(settings.password_file) if settings.password_file else None
            client.username_pw_set(settings.username, password)
        if self._will:
            client.will_set(f"{broker.topic}/{self._will[0]}", self._will[1], qos=1, retain=True)
        try:
            return self._ask(lambda: client.connect(*settings.address, _KEEPALIVE_S))
        except ssl.SSLCertVerificationError as error:
            raise DeviceError(
                f"{self._name} has a certificate that is not trusted ({error.verify_message}). "
                "Give its authority's certificate as [mqtt] ca_file, and its own name as host."
            ) from None
        except (OSError, UnicodeError) as error:  # the latter is for a name that DNS cannot hold
            raise LinkError(
                f"{self._name} cannot be reached ({getattr(error, 'strerror', None) or error}). "
                "Check that it runs, and [mqtt] host, port and tls."
            ) from None

    def _ask(self, send: Callable[[], object]) -> ReasonCode:
        self._answers.clear()
        send()
        deadline_s = time.monotonic() + ANSWER_S
        while not self._answers:
            if (left_s := deadline_s - time.monotonic()) <= 0:
                self._close()
                raise LinkError(f"{self._name} does not answer. Check it, and the network.")
            if self._client.loop(left_s) and not self._answers:
                raise self._closed()
        return self._answers[0]

    def _closed(self) -> LinkError:
        return LinkError(
            f"{self._name} has closed the connection. Check its log, [mqtt] port and tls, "
            "whether it wants a cert_file, and that no other station has this client_id."
        )

    def _close(self) -> None:
        if link := self._client.socket():
            link.close()


def _tls_context(settings: Mqtt) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise _unusable(settings.ca_file, error, "ca_file, a certificate") from None
    try:
        if settings.cert_file:  # without a password, OpenSSL would ask at the terminal
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    except OSError as error:
        what = "cert_file and key_file, a certificate and its unencrypted key"
        raise _unusable(settings.cert_file, error, what) from None
    return context


def _unusable(path: Path | None, error: OSError, what: str) -> InputError:
    cause = "not what is needed" if isinstance(error, ssl.SSLError) else error.strerror
    return InputError(f"{path}: cannot be used ({cause}). Give [mqtt] {what} in PEM format.")


def _as_level(name: str) -> str:
    """Percent-encodes what means something in a topic, or what a broker may refuse there."""
    return "".join(
        quote(each, safe="") if each in "/+#%" or not each.isprintable() else each for each in name
    )
