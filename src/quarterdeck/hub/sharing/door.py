"""The second listener, through which other devices come. The hub's own port never answers to their host."""

import asyncio
import logging
import socket
import ssl
from contextlib import suppress
from functools import partial

from starlette.types import ASGIApp, Receive, Scope, Send

from quarterdeck.hub.accounts.owner import every_workspace
from quarterdeck.hub.core.records import topic
from quarterdeck.hub.core.store import Store, Transaction
from quarterdeck.hub.guard import SHARED_AT
from quarterdeck.hub.http import Server
from quarterdeck.hub.sharing.settings import TOPIC, Share, Sharing, bind, keep, sharing_of, tls_of
from quarterdeck.model.errors import Conflict, Invalid, Unreachable

CHECK_SECONDS = 60
MAX_CONNECTIONS = 500

log = logging.getLogger(__name__)


class _Door(Server):
    def __init__(self, app: ASGIApp, share: Share, tls: ssl.SSLContext | None) -> None:
        self.share, self.tls, self._app = share, tls, app
        factory = (lambda *_: self._first_context()) if tls else None
        super().__init__(
            self._enter, interface="asgi3", ssl_context_factory=factory, limit_concurrency=MAX_CONNECTIONS
        )
        self._serving = asyncio.create_task(self.serve([bind(share)]))

    def _first_context(self) -> ssl.SSLContext:
        """Each handshake goes on with the newest certificate, so a renewal cuts nobody off."""
        assert self.tls
        self.tls.sni_callback = lambda connection, *_: setattr(connection, "context", self.tls)
        return self.tls

    async def _enter(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A handshake that began before closing can end after it. No request is for the empty address.
        await self._app({**scope, SHARED_AT: "" if self.should_exit else self.share.url}, receive, send)

    async def close(self) -> None:
        self.should_exit = True
        await self._serving

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.transport.abort()


class Doorkeeper:
    def __init__(self, store: Store, app: ASGIApp) -> None:
        self._store, self._app = store, app
        self._door: _Door | None = None

    async def keep_in_step(self) -> None:
        """Also looks by the clock, for a renewed certificate or a port that has come free."""
        changes = await self._store.read(lambda transaction: topic(every_workspace(transaction)[0], TOPIC))
        try:
            with self._store.signals.follow(changes) as changed:
                while True:
                    changed.clear()
                    with suppress(Unreachable):
                        await self.settle()
                    with suppress(TimeoutError):
                        await asyncio.wait_for(changed.wait(), CHECK_SECONDS)
        finally:
            if self._door:
                await self._door.close()

    async def settle(self) -> None:
        asked = await self._store.read(lambda transaction: sharing_of(every_workspace(transaction)[0]))
        if self._door and self._door.share != asked.share:
            await self._door.close()
            self._door = None
        problem = None
        try:
            if self._door:
                self._door.tls = tls_of(self._door.share)
            elif asked.share:
                self._door = _Door(self._app, asked.share, tls_of(asked.share))
        except (Invalid, Conflict) as error:
            problem = str(error)
        if (outcome := Sharing(asked.share, problem=problem)) != asked:
            if problem:
                log.warning("Sharing does not work: %s", problem)
            await self._store.write(partial(_write_back, asked=asked, outcome=outcome))


def _write_back(transaction: Transaction, asked: Sharing, outcome: Sharing) -> None:
    context = every_workspace(transaction)[0]
    context.lock()
    if sharing_of(context) == asked:
        keep(context, outcome)
