"""Who may use the page: the password, sessions, and the checks on every request."""

import secrets
import time
from collections import deque
from hashlib import sha256

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from chromaloop.config.errors import InputError
from chromaloop.config.network import LOOPBACK_NAMES, Web
from chromaloop.config.secrets import own_secret

_SHORTEST_PASSWORD = 12
_SHORTEST_TOKEN = 24  # wrong ones are not counted, or one scraper could lock out another
_MOST_FAILURES, _FAILURE_WINDOW_S = 5, 60
_MOST_SESSIONS = 64
_OPEN_ROUTES = ("/api/session", "/api/login")
_NO_TOKEN = "Send the token in [web] metrics_token_file, as Authorization: Bearer TOKEN."
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Access:
    def __init__(self, web: Web, port: int) -> None:
        self.csrf = secrets.token_urlsafe()
        self._password = self._metrics_token = ""
        if path := web.password_file:
            self._password = own_secret(path, "[web] password_file", _SHORTEST_PASSWORD)
        if path := web.metrics_token_file:
            self._metrics_token = own_secret(path, "[web] metrics_token_file", _SHORTEST_TOKEN)
            if self._metrics_token == self._password:
                raise InputError(
                    f"{path}: this is the page's password, with which a scraper could send "
                    "commands. Give [web] metrics_token_file a new file; the station makes it."
                )
        self._cookie = f"chromaloop_{port}"  # browsers share cookies between a host's ports
        self._hosts = {in_url(name) for name in (*LOOPBACK_NAMES, *web.names)}
        self._sessions: deque[str] = deque(maxlen=_MOST_SESSIONS)
        self._failures_s: deque[float] = deque(maxlen=_MOST_FAILURES)

    def login_needed(self, request: Request) -> bool:
        token = request.cookies.get(self._cookie, "")
        return bool(self._password) and not any(_same(token, known) for known in self._sessions)

    def log_in(self, password: str, request: Request, response: Response) -> None:
        """Failures count together, since an address proves nothing."""
        if not self._password:
            return
        now_s, failures_s = time.monotonic(), self._failures_s
        if len(failures_s) == _MOST_FAILURES and now_s - failures_s[0] < _FAILURE_WINDOW_S:
            raise HTTPException(429, "Too many wrong passwords. Wait a minute.")
        if not _same(password, self._password):
            failures_s.append(now_s)
            raise HTTPException(401, "That is not the password.")
        self._sessions.append(token := secrets.token_urlsafe())
        over_tls = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(self._cookie, token, httponly=True, samesite="strict", secure=over_tls)

    def refusal(self, request: Request) -> tuple[int, str] | None:
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        if (name if port.isdigit() else host) not in self._hosts:
            return 400, "The station is not known by this name. See [web] allowed_hosts."
        # A script sends no Origin; a browser cannot leave it out of a POST.
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return 403, "Requests from other sites are refused. A proxy must pass Host unchanged."
        if request.method not in ("GET", "HEAD"):
            if not _same(headers.get("x-csrf-token", ""), self.csrf):
                return 403, "The CSRF token is missing or out of date. Reload the page."
            if headers.get("content-type", "").split(";")[0].strip().lower() != "application/json":
                return 415, "Send JSON, as Content-Type: application/json."
        public = path in ("/", *_OPEN_ROUTES) or path.startswith("/static/")
        if public or not self.login_needed(request):
            return None
        if path != "/metrics":
            return 401, "Log in first."
        return None if self._is_scraper(request) else (401, _NO_TOKEN)

    def _is_scraper(self, request: Request) -> bool:
        header = request.headers.get("authorization", "").encode("latin-1").decode(errors="replace")
        scheme, _, token = header.partition(" ")
        is_bearer = bool(self._metrics_token) and scheme.lower() == "bearer"
        return is_bearer and _same(token.strip(), self._metrics_token)


def guarded(app: ASGIApp, access: Access) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = access.refusal(Request(scope))
        answer = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else app
        await answer(scope, receive, send_with_headers)

    return guard


def in_url(host: str) -> str:
    return f"[{host}]".lower() if ":" in host else host.lower()


def _same(given: str, secret: str) -> bool:
    """Whether the two texts are equal, compared in constant time whatever their lengths."""
    return secrets.compare_digest(*(sha256(text.encode()).digest() for text in (given, secret)))
