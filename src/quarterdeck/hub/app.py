"""The hub's routes."""

import asyncio
import logging
from contextlib import suppress

import msgspec
from starlette.applications import Starlette
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.middleware import Middleware
from starlette.middleware.gzip import DEFAULT_EXCLUDED_CONTENT_TYPES, GZipMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from quarterdeck.hub import mcp, openapi, pages
from quarterdeck.hub.core.access import identify, token_topic
from quarterdeck.hub.core.inputs import parse
from quarterdeck.hub.core.operations import call
from quarterdeck.hub.core.store import Store
from quarterdeck.hub.entrance import Entrance
from quarterdeck.hub.files import Files
from quarterdeck.hub.guard import Guard, token_of
from quarterdeck.hub.runs.link import Link
from quarterdeck.model.errors import Invalid, QuarterdeckError, TooLarge
from quarterdeck.model.files import FILES_PATH, OPAQUE
from quarterdeck.model.link import REFUSED

MAX_BODY_BYTES = 2 << 20
MAX_CALLS_IN_FLIGHT = 64
COMPRESS_FROM_BYTES = 8 << 10
UNEXPECTED = "The hub could not do that; its log has the cause."

log = logging.getLogger(__name__)


class PagePath(PathConvertor):
    """Any path that is neither the API's nor a file's. The web app knows which of them are pages."""

    regex = r"(?:(?!(?:api|mcp|assets)(?:/|$))[a-z-]+(?:/.*)?)?"


register_url_convertor("page", PagePath())


class SocketCall(msgspec.Struct):
    id: int
    operation: str
    input: msgspec.Raw
    key: str | None = None


class Routes:
    def __init__(self, store: Store, entrance: Entrance) -> None:
        self._store = store
        self._entrance = entrance
        self._connected_runners: set[tuple[str, str]] = set()

    async def operation(self, request: Request) -> Response:
        name, key = request.path_params["name"], request.headers.get("idempotency-key")
        reply = await call(self._store, token_of(request), name, await _body(request), key)
        self._entrance.saw(request)
        return _json(msgspec.Raw(reply))

    async def sign_in(self, request: Request) -> Response:
        return await self._entrance.sign_in(request, await _body(request))

    async def join(self, request: Request) -> Response:
        return await self._entrance.join(request, await _body(request))

    async def mcp(self, request: Request) -> Response:
        token = token_of(request)
        caller = await self._store.read(lambda transaction: identify(transaction, token).caller)
        reply = await mcp.respond(self._store, token, caller, await _body(request))
        return Response(status_code=202) if reply is None else _json(reply)

    async def socket(self, socket: WebSocket) -> None:
        """The same operations, many at a time, so that a client can wait on the feed and on runs at once."""
        token = token_of(socket)
        room = asyncio.Semaphore(MAX_CALLS_IN_FLIGHT)

        sending = asyncio.Lock()

        async def drained() -> None:
            while sending.locked():
                async with sending:
                    pass

        async def answer(request: SocketCall) -> None:
            reply: dict[str, object]
            try:
                body = _within_limit(bytes(request.input))
                reply = {
                    "result": msgspec.Raw(
                        await call(self._store, token, request.operation, body, request.key, drained)
                    )
                }
            except QuarterdeckError as error:
                reply = {"error": str(error), "status": error.status}
            except Exception:
                log.exception("%s failed", request.operation)
                reply = {"error": UNEXPECTED, "status": 500}
            async with sending:
                await socket.send_text(msgspec.json.encode({"id": request.id, **reply}).decode())
            room.release()

        async def end_with_token(ended: asyncio.Event) -> None:
            await ended.wait()
            if calls:  # each is refused now, and gets to say so
                await asyncio.wait(calls, timeout=1)
            await self._store.read(lambda transaction: identify(transaction, token))

        calls: set[asyncio.Task[None]] = set()
        await socket.accept()
        try:
            with self._store.signals.follow(token_topic(token)) as ended:
                await self._store.read(lambda transaction: identify(transaction, token))
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(end_with_token(ended))
                    while await room.acquire():
                        self._entrance.saw(socket)
                        request = parse("call", await socket.receive_text(), SocketCall)
                        calls.add(task := tasks.create_task(answer(request)))
                        task.add_done_callback(calls.discard)
        except* Exception as errors:
            await _hang_up(socket, errors)

    async def runner(self, socket: WebSocket) -> None:
        await socket.accept()
        try:
            await Link(self._store, socket, token_of(socket)).serve(self._connected_runners)
        except* Exception as errors:
            await _hang_up(socket, errors)


def create_app(store: Store, entrance: Entrance, files: Files) -> Starlette:
    routes = Routes(store, entrance)
    return Starlette(
        routes=[
            Route("/api/health", _health),
            Route("/api/openapi.json", lambda _: _json(openapi.document())),
            Route("/api/sign_in", routes.sign_in, methods=["POST"]),
            Route("/api/join", routes.join, methods=["POST"]),
            Route("/api/sign_out", entrance.sign_out, methods=["POST"]),
            WebSocketRoute("/api/socket", routes.socket),
            WebSocketRoute("/api/runner", routes.runner),
            Route(FILES_PATH, files.upload, methods=["POST"]),
            Route(FILES_PATH + "/{digest}", files.download),
            Route("/api/{name}", routes.operation, methods=["POST"]),
            Route("/mcp", routes.mcp, methods=["POST"]),
            Mount("/assets", pages.Assets()),
            Route("/{name}.{suffix}", pages.top_file),
            Route("/{path:page}", pages.page),
        ],
        middleware=[
            Middleware(Guard),
            Middleware(
                GZipMiddleware,
                COMPRESS_FROM_BYTES,
                compresslevel=3,
                exclude_content_types=(*DEFAULT_EXCLUDED_CONTENT_TYPES, OPAQUE),
            ),
        ],
        exception_handlers={
            QuarterdeckError: _refusal,
            ClientDisconnect: lambda *_: Response(status_code=400),
            404: lambda *_: _json({"error": "There is nothing at this address."}, 404),
            405: lambda *_: _json({"error": "Operations are called with POST."}, 405),
            Exception: lambda *_: _json({"error": UNEXPECTED}, 500),
        },
    )


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, {"cache-control": "no-store"}, "application/json")


async def _health(request: Request) -> Response:
    return _json({"ok": True})


async def _refusal(request: Request, error: Exception) -> Response:
    assert isinstance(error, QuarterdeckError)
    return _json({"error": str(error)}, error.status)


async def _body(request: Request) -> bytes:
    body = b""
    async for chunk in request.stream():
        body = _within_limit(body + chunk)
    return body


def _within_limit(body: bytes) -> bytes:
    if len(body) > MAX_BODY_BYTES:
        raise TooLarge(f"A request can be {MAX_BODY_BYTES >> 20} MiB at most.")
    return body


async def _hang_up(socket: WebSocket, errors: ExceptionGroup[Exception]) -> None:
    error = errors.exceptions[0]
    if isinstance(error, QuarterdeckError):
        code, reason = REFUSED + error.status, str(error)
    elif isinstance(error, msgspec.DecodeError | UnicodeError | RecursionError | KeyError):
        code, reason = (
            REFUSED + Invalid.status,
            "This hub does not understand that message; do the versions match?",
        )
    else:
        if not errors.subgroup(WebSocketDisconnect):
            log.error("A connection failed", exc_info=errors)
        code, reason = 1011, UNEXPECTED
    with suppress(RuntimeError, WebSocketDisconnect):
        await socket.close(code, reason.encode()[:120].decode(errors="ignore"))
