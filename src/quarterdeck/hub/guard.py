"""Whoever reaches this API can run code, so loopback alone is not enough: any web page can send requests
there. Host checks stop DNS rebinding, and Origin checks stop other sites, even on another local port."""

from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
SHARED_AT = "quarterdeck.shared_at"

SAFETY_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' data:; object-src 'none'; "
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
        if problem := _problem(HTTPConnection(scope)):
            app = JSONResponse({"error": problem}, 403) if scope["type"] == "http" else WebSocketClose()
        await app(scope, receive, send_safely)


def shared_at(connection: HTTPConnection) -> str | None:
    """The HTTPS address, for a connection that came by the listener of `qd share`. No header can claim it."""
    return connection.scope.get(SHARED_AT)


def own_origin(connection: HTTPConnection) -> str:
    return shared_at(connection) or f"http://{connection.headers.get('host', '')}"


def _problem(connection: HTTPConnection) -> str | None:
    headers, shared = connection.headers, shared_at(connection)
    name, port = _name_and_port(f"//{headers.get('host', '')}")
    if shared is None:
        if name not in LOOPBACK_NAMES:
            return "This hub answers only as 127.0.0.1 or localhost."
    else:
        shared_name, shared_port = _name_and_port(shared)
        if not name or name != shared_name or port not in (None, shared_port or 443):
            return "This hub is not shared under this name. A proxy must pass the Host header on."
        if "tailscale-funnel-request" in headers:
            return "This hub does not answer through Tailscale Funnel."
    if headers.get("origin") not in (None, own_origin(connection)):
        return "Pages of other sites may not call this hub."
    return None


def _name_and_port(url: str) -> tuple[str | None, int | None]:
    try:
        parts = urlsplit(url)
        return parts.hostname, parts.port
    except ValueError:
        return None, None


def cookie_name(connection: HTTPConnection) -> str:
    """Cookies ignore ports, and two hubs on one machine must not sign each other out. With the prefix, a
    browser takes the cookie only over HTTPS and from this very host."""
    if shared := shared_at(connection):
        return f"__Host-qd_{urlsplit(shared).port or 443}"
    return f"qd_{connection.scope['server'][1]}"


def token_of(connection: HTTPConnection) -> str | None:
    """A cookie counts only beside an Origin, which browsers add to every POST and WebSocket."""
    if authorization := connection.headers.get("authorization"):
        scheme, _, token = authorization.partition(" ")
        return token.strip() if scheme.lower() == "bearer" else None
    return connection.cookies.get(cookie_name(connection)) if "origin" in connection.headers else None
