"""A session with an OPC UA server: who is at the other end, deadlines, and a clean end.

asyncua runs on a thread that lasts from `open` to `close`. No request is ever sent again.
"""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from time import monotonic
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from asyncua import Client, ua
from asyncua.crypto import security_policies
from asyncua.sync import ThreadLoop
from asyncua.ua.uaerrors import UaStatusCodeError
from cryptography import x509

from chromaloop.config.errors import InputError
from chromaloop.config.secrets import read_secret
from chromaloop.drivers.errors import DeviceError, LinkError, WrongDeviceError
from chromaloop.drivers.machines.opcua.certificates import Description, load_identity
from chromaloop.drivers.machines.opcua.failures import is_refusal, login_failure, trust_remedy
from chromaloop.drivers.machines.opcua.options import OpcuaOptions
from chromaloop.drivers.tcp_port import discard_unsent

_T = TypeVar("_T")

_POLICIES = (  # the strongest first
    security_policies.SecurityPolicyAes256Sha256RsaPss,
    security_policies.SecurityPolicyAes128Sha256RsaOaep,
    security_policies.SecurityPolicyBasic256Sha256,
)
_ENCRYPTED = ua.MessageSecurityMode.SignAndEncrypt
_HANDSHAKE_S = 10  # for each step: a PLC is slow at public-key arithmetic
_SESSION_S, _KEEP_ALIVE_S = 10, 3
_MOST_NODES = 100  # in a request; small PLCs refuse many more
_GONE = ("BadSessionIdInvalid", "BadSessionClosed")

# Every failure is raised in our own words. asyncua would also log it, and whole requests.
logging.getLogger("asyncua").addHandler(logging.NullHandler())
logging.getLogger("asyncua").propagate = False


class Offer(NamedTuple):
    """The best encryption that a server offers, and the certificate that it shows for it."""

    policy: type[security_policies.SecurityPolicy]
    certificate: x509.Certificate


class _Lost(NamedTuple):
    client: Client
    ends_s: float  # when the server will have dropped its session


class Session:
    """Any `LinkError` closes it."""

    def __init__(self, machine: str, options: OpcuaOptions) -> None:
        self.name = f"OPC UA {machine} at {urlsplit(options.url).netloc}"
        self._options = options
        self._thread: ThreadLoop | None = None
        self._client: Client | None = None
        self._lost: _Lost | None = None

    def fetch_offer(self) -> Offer:
        """Asks the server for its certificate, which proves nothing until a person has checked."""
        with ThreadLoop(None) as thread:
            return self._best_offer(thread.post(self._endpoints()))

    def open(self) -> None:
        self.close()
        self._thread = ThreadLoop(None)
        self._thread.daemon = True
        self._thread.start()
        try:
            self._client = self._thread.post(self._connect())
        except InputError as error:  # about a file, which a running station must outlive
            raise WrongDeviceError(f"{self.name}: {error}") from None
        finally:
            if not self._client:
                self.close()

    def close(self) -> None:
        if self._client:
            with suppress(DeviceError):
                self._ask(_end)
        self._client = None
        if thread := self._thread:
            self._thread = None
            thread.stop()

    def read(self, nodes: Sequence[ua.ReadValueId]) -> list[ua.DataValue]:
        values = []
        for start in range(0, len(nodes), _MOST_NODES):
            values += self._ask(partial(_read, list(nodes[start : start + _MOST_NODES])))
        return values

    def write(self, values: list[ua.WriteValue]) -> list[ua.StatusCode]:
        return self._ask(partial(_write, values))

    def _ask(self, request: Callable[[Client], Coroutine[Any, Any, _T]]) -> _T:
        if not (self._client and self._thread):
            raise LinkError(f"{self.name}: not connected.")
        try:
            return self._thread.post(self._answer(self._client, request))
        except LinkError:
            ends_s = monotonic() + self._client.session_timeout / 1000
            self._lost = _Lost(self._client, ends_s)
            self._client = None
            self.close()
            raise

    async def _answer(
        self, client: Client, request: Callable[[Client], Coroutine[Any, Any, _T]]
    ) -> _T:
        try:
            async with asyncio.timeout(self._options.timeout_s):
                return await request(client)
        except Exception as error:
            _abort(client)
            raise self._broken(error, self._options.timeout_s) from error

    def _broken(self, error: Exception, waited_s: float) -> LinkError:
        if isinstance(error, TimeoutError):
            problem = f"no answer within {waited_s:.3g} s. Check its power and cable"
        elif isinstance(error, UaStatusCodeError):
            name = ua.StatusCode(error.code).name
            problem = f"it ended the session ({name}). Check that it is running"
        elif isinstance(error, OSError):
            problem = "the connection is lost. Check that it is running, and the network"
        else:
            problem = "its reply is not valid OPC UA. Check the url"
        return LinkError(f"{self.name}: {problem}.")

    def _new_client(self) -> Client:
        client = Client(self._options.url, _HANDSHAKE_S, watchdog_intervall=_KEEP_ALIVE_S)
        client.name = client.description = "Chromaloop"
        client.product_uri = client.application_uri = "urn:chromaloop"
        client.session_timeout = 1000 * _SESSION_S
        return client

    @asynccontextmanager
    async def _channel(self, client: Client) -> AsyncIterator[None]:
        """A connection with no session. The greeting is quick, so a dead server is found soon."""
        waited_s = self._options.timeout_s
        try:
            async with asyncio.timeout(waited_s):
                try:
                    await client.connect_socket()
                except (OSError, UnicodeError) as error:
                    raise LinkError(
                        f"{self.name}: cannot connect ({_cause(error)}). Check its power and "
                        "address, and that its OPC UA server is switched on."
                    ) from error
                await client.send_hello()
            waited_s = _HANDSHAKE_S
            await client.open_secure_channel()
            yield
            await client.close_secure_channel()
            client.disconnect_socket()
        except DeviceError:
            raise
        except Exception as error:
            raise self._broken(error, waited_s) from error
        finally:
            _abort(client)

    async def _endpoints(self) -> list[ua.EndpointDescription]:
        async with self._channel(client := self._new_client()):
            return await client.get_endpoints() or []

    def _best_offer(self, endpoints: list[ua.EndpointDescription]) -> Offer:
        shown = {
            each.SecurityPolicyUri: each.ServerCertificate
            for each in endpoints
            if each.SecurityMode == _ENCRYPTED
        }
        for policy in _POLICIES:
            if chain := shown.get(policy.URI):
                first = chain[: 4 + int.from_bytes(chain[2:4])]  # by the length in its DER header
                with suppress(ValueError):
                    return Offer(policy, x509.load_der_x509_certificate(first))
        raise WrongDeviceError(
            f"{self.name} offers no encryption that the station accepts. In the PLC, switch on "
            "Sign & Encrypt with Basic256Sha256 or a newer policy."
        )

    async def _connect(self) -> Client:
        options, client = self._options, self._new_client()
        if options.is_encrypted and not options.server_fingerprint:
            raise WrongDeviceError(
                f"{self.name}: its certificate is not pinned. Run `chromaloop certificates` on "
                "the station file, check the fingerprint, and add server_fingerprint."
            )
        password = read_secret(options.password_file) if options.password_file else None
        endpoints = await self._endpoints()
        if options.is_encrypted:
            self._encrypt(client, self._best_offer(endpoints))
        elif all(each.SecurityMode != ua.MessageSecurityMode.None_ for each in endpoints):
            raise WrongDeviceError(f'{self.name} insists on encryption. Remove security = "none".')
        if options.username and password:
            client.set_user(options.username)
            client.set_password(password)
        await self._end_lost_session(password)
        try:
            await client.connect()
        except UaStatusCodeError as error:
            raise login_failure(self.name, options, ua.StatusCode(error.code)) from error
        except Exception as error:
            # Many servers say nothing to a stranger, and so does one that lacks the pinned key.
            remedy = trust_remedy(options) if options.is_encrypted else "Check that it is running"
            raise LinkError(f"{self.name} broke off the handshake. {remedy}.") from error
        return client

    def _encrypt(self, client: Client, offer: Offer) -> None:
        if Description.of(offer.certificate).sha256 != self._options.server_fingerprint:
            raise WrongDeviceError(
                f"{self.name} shows another certificate than server_fingerprint names. Check the "
                "url. If the PLC has been given a new one, check it with "
                "`chromaloop certificates`, pin it, and restart the station."
            )
        certificate, key, client.application_uri = load_identity(self._options)
        client.security_policy = offer.policy(offer.certificate, certificate, key, _ENCRYPTED)
        client.uaclient.set_security(client.security_policy)

    async def _end_lost_session(self, password: str | None) -> None:
        """Makes sure that no request of a lost connection can still be carried out.

        A request is valid only in its session. So that session is taken over and closed before
        anything is read back, or else left to time out.
        """
        if not (lost := self._lost):
            return
        is_ended = False
        with suppress(LinkError):
            async with self._channel(lost.client):
                try:
                    await lost.client.activate_session(self._options.username, password)
                    await lost.client.uaclient.close_session(True)
                    is_ended = True
                except UaStatusCodeError as error:
                    is_ended = ua.StatusCode(error.code).name in _GONE
        if not is_ended and (left_s := lost.ends_s - monotonic()) > 0:
            raise LinkError(
                f"{self.name} keeps the lost session open for another {left_s:.0f} s. "
                "The station waits, so that no old write can arrive."
            )
        self._lost = None


async def _read(nodes: list[ua.ReadValueId], client: Client) -> list[ua.DataValue]:
    values = await client.uaclient.read(ua.ReadParameters(0, ua.TimestampsToReturn.Neither, nodes))
    return [value for value, _ in zip(values, nodes, strict=True)]


async def _write(values: list[ua.WriteValue], client: Client) -> list[ua.StatusCode]:
    try:
        statuses = await client.uaclient.write(ua.WriteParameters(values))
    except UaStatusCodeError as error:
        if not is_refusal(status := ua.StatusCode(error.code)):
            raise
        statuses = [status] * len(values)
    return [status for status, _ in zip(statuses, values, strict=True)]


async def _end(client: Client) -> None:
    await client.close_session()
    await client.close_secure_channel()
    client.disconnect_socket()


def _abort(client: Client) -> None:
    if (protocol := client.uaclient.protocol) and (transport := protocol.transport):
        discard_unsent(transport.get_extra_info("socket"))
        transport.abort()
    client.disconnect_socket()


def _cause(error: Exception) -> object:
    """The system's own words. asyncio replaces them for a refused connection."""
    number = getattr(error, "errno", None) or 0
    return os.strerror(number) if number > 0 else getattr(error, "strerror", None) or "no answer"
