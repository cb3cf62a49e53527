"""Whoever reaches this API can run code, so loopback alone is not enough: any web page can send requests
there. Host checks stop DNS rebinding, and Origin checks stop other sites, even on another local port."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")

SAFETY_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
        b"base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *SAFETY_HEADERS]
            await send(message)

        app = self._app
        if problem := _problem(Headers(scope=scope)):
            app = JSONResponse({"error": problem}, 403) if scope["type"] == "http" else WebSocketClose()
        await app(scope, receive, send_safely)


def _problem(headers: Headers) -> str | None:
    host = headers.get("host", "")
    try:
        name = urlsplit(f"//{host}").hostname
    except ValueError:
        name = None
    if name not in LOOPBACK_NAMES:
        return "This hub answers only as 127.0.0.1 or localhost."
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return "Pages of other sites may not call this hub."
    return None


def cookie_name(connection: HTTPConnection) -> str:
    """Cookies ignore ports, and two hubs on one machine must not sign each other out."""
    return f"qd_{connection.scope['server'][1]}"


def token_of(connection: HTTPConnection) -> str | None:
    """A cookie counts only beside an Origin, which browsers add to every POST and WebSocket."""
    if authorization := connection.headers.get("authorization"):
        scheme, _, token = authorization.partition(" ")
        return token.strip() if scheme.lower() == "bearer" else None
    return connection.cookies.get(cookie_name(connection)) if "origin" in connection.headers else None
