"""The routes by which a browser gets a cookie and gives it up, and the note of when each was last used."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, Response

from quarterdeck.hub.accounts.devices import Browser, note_use
from quarterdeck.hub.accounts.people import Join, join
from quarterdeck.hub.accounts.tokens import SignInCode, redeem_sign_in_code
from quarterdeck.hub.core.access import end_token
from quarterdeck.hub.core.inputs import parse
from quarterdeck.hub.core.store import Store, Transaction
from quarterdeck.hub.guard import cookie_name, own_origin, shared_at
from quarterdeck.model.errors import TooMany, Unreachable

# The longest that browsers allow. The token in it ends sooner, once it is left unused.
COOKIE_SECONDS = 400 * 24 * 3600
REFUSALS_A_MINUTE = 10
NOTE_USE_SECONDS = 30


class Entrance:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._refusals: Counter[tuple[str | None, str | None]] = Counter()
        self._counting_since = 0.0
        self._used_cookies: set[str] = set()

    async def sign_in(self, request: Request, body: bytes) -> Response:
        code = parse("sign-in request", body, SignInCode).code
        return await self._admit(request, lambda at, browser: redeem_sign_in_code(at, code, browser))

    async def join(self, request: Request, body: bytes) -> Response:
        args = parse("request to join", body, Join)
        return await self._admit(request, lambda at, browser: join(at, args, browser))

    async def sign_out(self, request: Request) -> Response:
        token = request.cookies.get(cookie_name(request), "")
        await self._store.write(lambda transaction: end_token(transaction, token))
        return _with_cookie(request, "", 0)

    def saw(self, connection: HTTPConnection) -> None:
        """For a connection whose token was just accepted."""
        if "authorization" not in connection.headers:
            self._used_cookies.add(connection.cookies[cookie_name(connection)])

    async def keep_noting_use(self) -> None:
        """Now and then, so that no read waits for a write."""
        while True:
            await asyncio.sleep(NOTE_USE_SECONDS)
            used, self._used_cookies = self._used_cookies, set()
            if used:
                with suppress(Unreachable):
                    await self._store.write(partial(note_use, cookies=used))

    async def _admit(self, request: Request, redeem: Callable[[Transaction, Browser], str]) -> Response:
        if time.monotonic() - self._counting_since > 60:
            self._refusals, self._counting_since = Counter(), time.monotonic()
        # By the peer's own address: anyone can write X-Forwarded-For.
        sender, refusals = (shared_at(request), request.client and request.client.host), self._refusals
        if refusals[sender] >= REFUSALS_A_MINUTE:
            raise TooMany("There were too many wrong codes; wait a minute, then open the link again.")
        refusals[sender] += 1  # beforehand, or tries that overlap would not count
        held = request.cookies.get(cookie_name(request))
        browser = Browser(request.headers.get("user-agent", ""), own_origin(request), held)
        token = await self._store.write(lambda transaction: redeem(transaction, browser))
        refusals[sender] -= 1
        return _with_cookie(request, token, COOKIE_SECONDS)


def _with_cookie(request: Request, token: str, seconds: int) -> Response:
    response, secure = JSONResponse(None, headers={"cache-control": "no-store"}), bool(shared_at(request))
    path = "/" if secure else "/api"  # as the prefix __Host- demands
    response.set_cookie(
        cookie_name(request), token, seconds, path=path, secure=secure, httponly=True, samesite="strict"
    )
    return response
