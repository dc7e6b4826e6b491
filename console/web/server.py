"""Serves a station's page from a thread of its own."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn

from chromaloop.config.errors import InputError
from chromaloop.config.loom import LoomStation
from chromaloop.config.station import Station
from chromaloop.console.plant.status import status_of
from chromaloop.console.web import routes
from chromaloop.console.web.access import Access, guarded, in_url
from chromaloop.console.web.backend import Backend, Page, PressBackend
from chromaloop.console.web.connection import CappedConnection
from chromaloop.console.web.watcher import Watcher
from chromaloop.firmware_bridge.press.loop import PressLoop
from chromaloop.firmware_bridge.station.machine import Loop


class CannotListenError(InputError):
    """Raised when the page's address is taken, or is not this computer's."""


@contextmanager
def serving(
    loop: Loop,
    station: Station | LoomStation,
    *,
    simulated: bool = False,
    port: int | None = None,
) -> Iterator[str]:
    """Yields the page's URL. Port 0 takes a free one."""
    with serving_backend(backend_of(loop, station), station, simulated, port) as page:
        yield page.url


def backend_of(
    loop: Loop, station: Station | LoomStation, job_folder: Path | None = None
) -> Backend:
    """Puts a loop behind the page, which for a loom offers the drafts in `job_folder`."""
    if isinstance(loop, PressLoop):
        return PressBackend(loop)
    from chromaloop.console.web.loom_backend import LoomBackend
    from chromaloop.firmware_bridge.loom.loop import LoomLoop

    assert isinstance(loop, LoomLoop)
    assert isinstance(station, LoomStation)
    own = loop.job_folder if loop.job_folder.is_dir() else station.path.parent
    return LoomBackend(loop, station, job_folder or own)


@contextmanager
def serving_backend(
    backend: Backend,
    station: Station | LoomStation,
    simulated: bool = False,
    port: int | None = None,
) -> Iterator[Page]:
    with _listen(station, station.web.port if port is None else port) as listener:
        port = listener.getsockname()[1]
        page = Page(backend, f"http://{in_url(station.web.names[0])}:{port}")
        watcher, access = Watcher(lambda: page.backend.look()), Access(station.web, port)
        api = routes.station_routes(page, watcher, station.name, simulated)
        # While a station waits, its backend has no loop, and stands in for one.
        statuses = Watcher(lambda: status_of(getattr(page.backend, "loop", page.backend)))
        api.append(routes.metrics_route(page, statuses, station.name, simulated))
        if backend.machine == "loom":
            api += routes.draft_routes(page, watcher)
        app = routes.application(routes.session_routes(access) + api)
        config = uvicorn.Config(
            guarded(app, access),
            loop="asyncio",
            http=CappedConnection,
            ws="none",
            lifespan="off",
            proxy_headers=False,
            server_header=False,
            log_config=None,
            log_level="error",
            access_log=False,
            timeout_graceful_shutdown=1,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), name="page", daemon=True)
        thread.start()
        try:
            with watcher, statuses:
                yield page
        finally:
            server.should_exit = True
            thread.join(3)


def _listen(station: Station | LoomStation, port: int) -> socket.socket:
    host = station.web.host
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise CannotListenError(
            f"{station.path}, [web]: the page cannot be served at {in_url(host)}:{port} ({cause}). "
            "Choose another port or host, or set enabled = false."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # its connections inherit this
    return listener
