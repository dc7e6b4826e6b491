"""Serves a station's page from a thread of its own."""

import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn
from starlette.routing import BaseRoute

from chromaloop.config.errors import InputError
from chromaloop.config.loom import LoomStation
from chromaloop.config.station import Station
from chromaloop.console.web import routes
from chromaloop.console.web.access import Access, guarded, in_url
from chromaloop.console.web.connection import CappedConnection
from chromaloop.console.web.desks import Desk, PressDesk
from chromaloop.console.web.watcher import Watcher
from chromaloop.firmware_bridge.press.loop import PressLoop

if TYPE_CHECKING:
    from chromaloop.firmware_bridge.loom.loop import LoomLoop


class CannotListenError(InputError):
    """The page's address is taken, or is not this computer's."""


def serving(
    loop: "PressLoop | LoomLoop",
    station: Station | LoomStation,
    *,
    simulated: bool = False,
    port: int | None = None,
    job_folder: Path | None = None,
) -> AbstractContextManager[str]:
    """Yields the page's URL. Port 0 takes a free one.

    A loom's page offers the drafts in `job_folder`, by default the station file's.
    """
    if isinstance(loop, PressLoop):
        return serving_desk(PressDesk(loop), station, simulated, port)
    from chromaloop.console.web.loom_desk import LoomDesk

    assert isinstance(station, LoomStation)
    desk = LoomDesk(loop, station, job_folder or station.path.parent)
    return serving_desk(desk, station, simulated, port, partial(routes.draft_routes, desk))


@contextmanager
def serving_desk(
    desk: Desk,
    station: Station | LoomStation,
    simulated: bool = False,
    port: int | None = None,
    more_routes: Callable[[Watcher], list[BaseRoute]] = lambda _: [],
) -> Iterator[str]:
    watcher = Watcher(desk.look)
    with _listen(station, station.web.port if port is None else port) as listener:
        port = listener.getsockname()[1]
        access = Access(station.web, port)
        api = routes.station_routes(desk, watcher, station.name, simulated)
        app = routes.application(routes.session_routes(access) + api + more_routes(watcher))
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
            with watcher:
                yield f"http://{in_url(station.web.names[0])}:{port}"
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
