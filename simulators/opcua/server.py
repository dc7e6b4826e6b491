"""asyncua's OPC UA server on loopback, set up as a PLC's is: encrypted, and for known clients."""

import asyncio
import logging
import os
import threading
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from asyncua import Node, Server, ua
from asyncua.common.utils import ServiceError
from asyncua.crypto import cert_gen
from asyncua.crypto.permission_rules import User, UserRole
from asyncua.sync import ThreadLoop
from cryptography import x509
from cryptography.x509.oid import ExtendedKeyUsageOID

from chromaloop.config.errors import InputError
from chromaloop.config.saving import make_folder

NAMESPACE = "urn:chromaloop:plc"
_APPLICATION = "urn:chromaloop:simulator"
_ANYONE = User(UserRole.User)

logging.getLogger("asyncua").addHandler(logging.NullHandler())
logging.getLogger("asyncua").propagate = False

Writer = Callable[[list[ua.WriteValue]], Awaitable[list[int]]]
"""Carries out a request's well-formed writes, and gives a status code for each."""


class Offered(NamedTuple):
    identifier: str
    read: Callable[[], ua.DataValue]
    is_writable: bool


class OpcuaServer:
    """A context manager. It takes seconds to start, so one may serve several machines in turn.

    It listens from the first `offer`, so that a waiting station never finds it without nodes.
    Its certificate stays in `folder`, so that a pin outlasts a restart. It trusts the clients
    whose certificates are in the files of `trusted`. `login` is a user name and a password.
    """

    def __init__(
        self,
        folder: Path,
        *,
        port: int = 0,
        trusted: Sequence[Path] = (),
        login: tuple[str, str] | None = None,
        is_encrypted: bool = True,
    ) -> None:
        self.port, self.trusted, self.login = port, trusted, login
        self.cert_file, self._key_file = folder / "simulator.der", folder / "simulator-key.pem"
        self._is_encrypted = is_encrypted

    @property
    def url(self) -> str:
        return f"opc.tcp://127.0.0.1:{self.port}"

    def __enter__(self) -> Self:
        make_folder(self.cert_file.parent)
        with ExitStack() as cleanup:
            self._thread = ThreadLoop(None)
            self._thread.daemon = True
            cleanup.enter_context(self._thread)
            try:
                self._thread.post(self._set_up())
            except OSError as error:
                text = f"{error.filename}: {error.strerror}. Give another folder."
                raise InputError(text) from error
            cleanup.callback(lambda: self._thread.post(self._server.stop()))
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def offer(self, variables: Sequence[Offered], write: Writer) -> None:
        """Replaces the variables in `NAMESPACE`."""
        self._write = write
        self._thread.post(self._replace_nodes(variables))
        if not self._server.bserver:
            self._thread.post(self._listen())

    def drop_link(self) -> None:
        """Cuts every connection. A station may connect again at once."""
        self._thread.post(self._hang_up())

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Inside, nothing is read or answered. What has arrived is carried out afterwards."""
        stopped, woken = threading.Event(), threading.Event()

        def stand_still() -> None:
            stopped.set()
            woken.wait()

        assert self._thread.loop
        self._thread.loop.call_soon_threadsafe(stand_still)
        stopped.wait()
        try:
            yield
        finally:
            woken.set()

    def get_user(
        self, iserver: Any, username: str | None, password: str | None, certificate: bytes | None
    ) -> User | None:
        """asyncua asks this at each login."""
        return _ANYONE if (username, password) == (self.login or (None, None)) else None

    async def _set_up(self) -> None:
        server = self._server = Server(user_manager=self)
        self._nodes: list[Node] = []
        await server.init()
        await server.set_application_uri(_APPLICATION)
        server.set_endpoint(self.url)
        server.set_server_name("Chromaloop's simulated PLC")
        self.namespace_index = await server.register_namespace(NAMESPACE)
        policy = ua.SecurityPolicyType.NoSecurity
        if self._is_encrypted:
            policy = ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt
            await self._load_certificate()
            server.set_certificate_validator(self._check_client)
        server.set_security_policy([policy])
        service = server.iserver.attribute_service
        service.write = partial(self._check_and_write, service.write)  # type: ignore[method-assign]

    async def _listen(self) -> None:
        try:
            await self._server.start()
        except OSError as error:
            text = f"Port {self.port}: {os.strerror(error.errno or 0)}. Stop what listens there."
            raise InputError(text) from error
        assert self._server.bserver
        self.port = self._server.bserver.port or self.port

    async def _load_certificate(self) -> None:
        uses = [ExtendedKeyUsageOID.SERVER_AUTH]
        await cert_gen.setup_self_signed_certificate(
            self._key_file, self.cert_file, _APPLICATION, "localhost", uses, {}
        )
        self._key_file.chmod(0o600)
        await self._server.load_certificate(self.cert_file)
        await self._server.load_private_key(self._key_file)

    async def _check_client(
        self, certificate: x509.Certificate, description: ua.ApplicationDescription
    ) -> None:
        if certificate not in [_certificate(path) for path in self.trusted if path.exists()]:
            raise ServiceError(ua.StatusCodes.BadCertificateUntrusted)
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        uris = names.get_values_for_type(x509.UniformResourceIdentifier)
        if description.ApplicationUri not in uris:
            raise ServiceError(ua.StatusCodes.BadCertificateUriInvalid)

    async def _replace_nodes(self, variables: Sequence[Offered]) -> None:
        server, index = self._server, self.namespace_index
        part = ua.NodeId(ua.ObjectIds.HasComponent)
        for old in self._nodes:  # or asyncua would search all its own nodes for each
            await server.nodes.objects.delete_reference(old.nodeid, part)
        gone = [ua.DeleteNodesItem(old.nodeid, False) for old in self._nodes]
        await server.iserver.isession.delete_nodes(ua.DeleteNodesParameters(gone))
        self._nodes = []
        for name, read, is_writable in variables:
            node = await server.nodes.objects.add_variable_with_id(
                ua.NodeId(name, index), ua.QualifiedName(name, index), read().Value or ua.Variant()
            )
            await node.set_writable(is_writable)
            server.set_attribute_value_callback(node.nodeid, lambda *_, read=read: read())
            server.set_attribute_value_setter(node.nodeid, lambda *_: None)
            self._nodes.append(node)

    async def _check_and_write(
        self, check: Callable[..., Awaitable[list[ua.StatusCode]]], request: Any, user: User
    ) -> list[ua.StatusCode]:
        """asyncua checks rights, types and ranges. Its setters then store nothing."""
        statuses = await check(request, user)
        if user is not _ANYONE:  # the server's own
            return statuses
        values = request.NodesToWrite
        for place, each in enumerate(values):
            if each.Value.SourceTimestamp or each.Value.ServerTimestamp:  # as Siemens does
                statuses[place] = ua.StatusCode(ua.StatusCodes.BadWriteNotSupported)
        fit = [place for place, status in enumerate(statuses) if status.is_good()]
        for place, code in zip(fit, await self._write([values[at] for at in fit]), strict=True):
            statuses[place] = ua.StatusCode(code)
        return statuses

    async def _hang_up(self) -> None:
        for transport in list(self._server.iserver.asyncio_transports):
            transport.abort()
        await asyncio.sleep(0)  # lets the sockets close


def _certificate(path: Path) -> x509.Certificate:
    """asyncua's own reader goes by the file's name, and leaves a thread behind."""
    if b"-----BEGIN" in (data := path.read_bytes()):
        return x509.load_pem_x509_certificate(data)
    return x509.load_der_x509_certificate(data)
