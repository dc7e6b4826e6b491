"""A TCP connection as a port.

pyserial's `socket://` would do, but it blocks for 5 s on connecting and 0.3 s on closing, and a
control loop cannot stand still that long.
"""

import socket
import struct
import sys
from contextlib import suppress

from chromaloop.drivers.errors import LinkError
from chromaloop.drivers.port import READ_BYTES, Port

_NO_LINGER = struct.pack("HH" if sys.platform == "win32" else "ii", 1, 0)


def discard_unsent(connection: socket.socket) -> None:
    """Makes closing final. Else the system delivers a lost write when the cable is back."""
    with suppress(OSError):
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _NO_LINGER)


class TcpPort(Port):
    def __init__(self, device: str, host: str, port: int, timeout_s: float) -> None:
        super().__init__(f"{device} at {host}:{port}")
        self._address = (host, port)
        self._timeout_s = timeout_s
        self._socket: socket.socket | None = None

    def open(self) -> None:
        self.close()
        try:
            self._socket = socket.create_connection(self._address, self._timeout_s)
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        except (OSError, UnicodeError) as error:
            raise self.fail_with(error, "cannot connect", "Check its power and address") from error

    def send(self, data: bytes) -> None:
        try:
            self._connection(self._timeout_s).sendall(data)
        except OSError as error:
            raise self.fail_with(error, "cannot send", "Check the network") from error

    def fail(self, problem: str) -> LinkError:
        if self._socket:
            discard_unsent(self._socket)
        return super().fail(problem)

    def _read(self, wait_s: float) -> bytes:
        try:
            data = self._connection(wait_s).recv(READ_BYTES)
        except (TimeoutError, BlockingIOError):
            return b""
        except OSError as error:
            raise self.fail_with(error, "the link is lost", "Check the network") from error
        if not data:
            raise self.fail("it closed the connection. Check that it is running")
        return data

    def _disconnect(self) -> None:
        connection, self._socket = self._socket, None
        if connection is not None:
            with suppress(OSError):
                connection.close()

    def _connection(self, timeout_s: float) -> socket.socket:
        if self._socket is None:
            raise self.fail("not connected")
        self._socket.settimeout(timeout_s)
        return self._socket
