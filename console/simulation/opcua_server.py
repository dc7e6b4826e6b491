"""Serves a simulated PLC on OPC UA where a station file looks for it."""

from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from chromaloop.config.loading import DriverSection
from chromaloop.config.network import LOOPBACK_NAMES
from chromaloop.config.secrets import read_secret
from chromaloop.drivers.registry import require_extra

if TYPE_CHECKING:
    from chromaloop.simulators.opcua.server import OpcuaServer


def server_for(section: DriverSection) -> "OpcuaServer":
    """It has the file's port and login, and trusts this station's certificate alone."""
    require_extra(section)
    from chromaloop.drivers.machines.opcua.options import link_options
    from chromaloop.simulators.opcua.server import OpcuaServer

    options = link_options(section)
    url, login = urlsplit(options.url), None
    if url.hostname not in LOOPBACK_NAMES:
        remedy = 'Use "opc.tcp://127.0.0.1:4840".'
        raise section.error("url", f"a simulator is on this computer. {remedy}")
    if options.username and options.password_file:
        login = options.username, read_secret(options.password_file)
    return OpcuaServer(
        options.cert_file.parent,
        port=url.port or 0,
        trusted=[options.cert_file],
        login=login,
        is_encrypted=options.is_encrypted,
    )
