"""The page's files, the JSON API and the metrics."""

import mimetypes
import time
from importlib.metadata import version
from pathlib import Path

import orjson
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from chromaloop.config.errors import InputError
from chromaloop.console.plant import metrics
from chromaloop.console.plant.status import PATIENCE_S, Status
from chromaloop.console.web.access import Access
from chromaloop.console.web.backend import DraftBackend, Json, Page
from chromaloop.console.web.watcher import Watcher
from chromaloop.drivers.errors import DeviceError

_STATIC = Path(__file__).with_name("static")
_LONGEST_BODY_BYTES = 65_536  # holds a wide press's full list of moves
_NO_DRAFT = "There is no draft yet. Load one, or name a weave."


def application(routes: list[BaseRoute]) -> Starlette:
    # Windows may have it down as plain text, which a browser will not run as a module.
    mimetypes.add_type("text/javascript", ".js")
    files = [
        Route("/", lambda _: FileResponse(_STATIC / "index.html")),
        Mount("/static", StaticFiles(directory=_STATIC)),
    ]
    errors = (HTTPException, ValidationError, InputError, DeviceError, ClientDisconnect)
    return Starlette(routes=routes + files, exception_handlers=dict.fromkeys(errors, _explain))


def session_routes(access: Access) -> list[BaseRoute]:
    async def session(request: Request) -> Response:
        return _json({"csrf": access.csrf, "login_needed": access.login_needed(request)})

    async def login(request: Request) -> Response:
        password = (await _fields(request)).get("password")
        if not isinstance(password, str):
            raise InputError("password: give it as text.")
        response = _json({"csrf": access.csrf, "login_needed": False})
        access.log_in(password, request, response)
        return response

    return [Route("/api/session", session), Route("/api/login", login, methods=["POST"])]


def station_routes(
    page: Page, watcher: Watcher[Json], name: str, simulated: bool
) -> list[BaseRoute]:
    about = {"machine": page.backend.machine, "station": name, "simulated": simulated}

    async def state(request: Request) -> Response:
        try:
            after = int(request.query_params.get("after", 0))
        except ValueError:
            raise InputError("after: give the version of the last state.") from None
        seen = await watcher.snapshot(after)
        age_s = round(time.monotonic() - seen.answered_s, 3)
        return _json({"version": seen.version, **about, "age_s": age_s, **seen.fields})

    async def command(request: Request) -> Response:
        sender = f"page at {request.client.host}" if request.client else "page"
        fields = await _fields(request) | {"by": sender}
        decision = await run_in_threadpool(page.backend.handle_command, fields)
        assert decision
        return _json({"decision": decision.model_dump(mode="json")})

    return [Route("/api/state", state), Route("/api/command", command, methods=["POST"])]


def metrics_route(page: Page, watcher: Watcher[Status], name: str, simulated: bool) -> BaseRoute:
    about = {
        "name": name,
        "machine": page.backend.machine,
        "release": version("chromaloop"),
        "simulated": str(simulated).lower(),
    }

    async def scrape(_: Request) -> Response:
        seen = await watcher.fresh(PATIENCE_S)
        text = metrics.exposition(about, seen.fields if seen else None, page.outbox)
        return Response(text, media_type=metrics.CONTENT_TYPE)

    return Route("/metrics", scrape)


def draft_routes(page: Page, watcher: Watcher[Json]) -> list[BaseRoute]:
    async def backend() -> DraftBackend:
        await watcher.snapshot()
        if not isinstance(page.backend, DraftBackend):
            raise HTTPException(404, _NO_DRAFT)
        return page.backend

    async def draft(_: Request) -> Response:
        if not (fields := await run_in_threadpool((await backend()).draft)):
            raise HTTPException(404, _NO_DRAFT)
        return _json(fields)

    async def picture(_: Request) -> Response:
        if not (png := await run_in_threadpool((await backend()).picture)):
            raise HTTPException(404, _NO_DRAFT)
        return Response(png, media_type="image/png")

    return [Route("/api/draft", draft), Route("/api/cloth.png", picture)]


async def _fields(request: Request) -> Json:
    body = b""
    async for piece in request.stream():
        body += piece
        if len(body) > _LONGEST_BODY_BYTES:
            raise HTTPException(413, f"A request holds at most {_LONGEST_BODY_BYTES} bytes.")
    try:
        fields = orjson.loads(body)
    except orjson.JSONDecodeError:
        fields = None
    if not isinstance(fields, dict):
        raise InputError("The request is not a JSON object.")
    return fields


def _json(fields: Json, status: int = 200) -> Response:
    body = orjson.dumps(fields, option=orjson.OPT_NON_STR_KEYS)
    return Response(body, status, media_type="application/json")


async def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json({"error": error.detail}, error.status_code)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return _json({"error": ": ".join([*map(str, first["loc"]), first["msg"]]) + "."}, 400)
    return _json({"error": str(error)}, 503 if isinstance(error, DeviceError) else 400)
