"""The hub's end of a runner's WebSocket. It pushes work at once, and derives what to push from the store,
so a new connection picks up exactly where a broken one left off."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import msgspec
from starlette.websockets import WebSocket, WebSocketDisconnect

from quarterdeck.hub.board.comments import recent_thread
from quarterdeck.hub.board.tables import attachments, projects
from quarterdeck.hub.core.access import Caller, Context, Grant, authorize, authorize_write, token_topic
from quarterdeck.hub.core.inputs import one_line
from quarterdeck.hub.core.records import topic
from quarterdeck.hub.core.store import Store, Transaction
from quarterdeck.hub.runs import queue, runners
from quarterdeck.hub.runs.tables import runners as runners_table
from quarterdeck.hub.runs.tables import runs
from quarterdeck.model.errors import Conflict
from quarterdeck.model.link import (
    Answer,
    Claim,
    Drain,
    Examine,
    Examined,
    Finish,
    FromHub,
    FromRunner,
    Hello,
    Park,
    Projects,
    Report,
    Settled,
    Stop,
    Tell,
)
from quarterdeck.model.records import Run

T = TypeVar("T")

BACKSTOP_SECONDS = 15
INBOX_MESSAGES = 32
BATCH_BYTES = 256 << 10

_decode: msgspec.json.Decoder[FromRunner] = msgspec.json.Decoder(FromRunner)


class Link:
    def __init__(self, store: Store, socket: WebSocket, token: str | None) -> None:
        self._store = store
        self._socket = socket
        self._token = token
        self._inbox: asyncio.Queue[bytes] = asyncio.Queue(INBOX_MESSAGES)
        self._told: dict[Claim, int] = {}
        self._ordered: set[Stop | Park | Answer] = set()
        self._projects: Projects | None = None
        self._examining = False

    async def serve(self, connected: set[tuple[str, str]]) -> None:
        context = await self._store.read(lambda transaction: authorize(transaction, self._token, Grant.SERVE))
        hello = msgspec.json.decode(await self._socket.receive_bytes(), type=Hello)
        self._hello = msgspec.structs.replace(hello, name=one_line("runner's name", hello.name, 100))
        identity = (context.caller.workspace, self._hello.name)
        if identity in connected:
            raise Conflict(f"A runner named {self._hello.name} is connected already; give this one a --name.")
        connected.add(identity)
        try:
            with self._store.signals.follow(
                *(topic(context, records.kind) for records in (runs, projects, runners_table)),
                token_topic(self._token),
            ) as changed:
                await self._send(await self._write(self._greet))
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(self._push(changed))
                    tasks.create_task(self._listen())
                    tasks.create_task(self._work_through_inbox())
        finally:
            try:
                await self._store.write(lambda transaction: self._leave(transaction, context.caller))
            finally:
                connected.discard(identity)

    async def _write(self, work: Callable[[Context], T]) -> T:
        return await self._store.write(
            lambda transaction: work(authorize_write(transaction, self._token, Grant.SERVE))
        )

    async def _send(self, messages: list[FromHub]) -> None:
        for message in messages:
            await self._socket.send_bytes(msgspec.json.encode(message))

    def _check_in(self, context: Context) -> None:
        runners.arrive(context, self._hello)
        queue.renew_leases(context, self._hello.name)

    def _greet(self, context: Context) -> list[FromHub]:
        self._check_in(context)
        held = {queue.claim_of(run): run for run in queue.held_by(context, self._hello.name)}
        for claim, run in held.items():
            if claim not in self._hello.holding:
                queue.take_back(context, run)
        return [Stop(claim) for claim in self._hello.holding if claim not in held]

    def _leave(self, transaction: Transaction, caller: Caller) -> None:
        """Needs no valid token: a revoked one is a reason for leaving."""
        context = Context(transaction, caller)
        context.lock()
        runners.leave(context, self._hello.name)

    async def _push(self, changed: asyncio.Event) -> None:
        while True:
            changed.clear()
            await self._send(await self._write(self._news))
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), BACKSTOP_SECONDS)

    def _news(self, context: Context) -> list[FromHub]:
        news: list[FromHub] = []
        if (current := Projects(tuple(projects.all(context)))) != self._projects:
            self._projects = current
            news.append(current)
        if not self._examining and runners.is_examining(context, self._hello.name):
            self._examining = True
            news.append(Examine())
        held = {queue.claim_of(run): run for run in queue.held_by(context, self._hello.name)}
        orders = [order for run in held.values() for order in _orders(run)]
        news += (order for order in orders if order not in self._ordered)
        self._ordered = set(orders)
        # A lease can also run out under a runner that is connected but silent.
        news += map(Stop, self._told.keys() - held.keys())
        self._told = {claim: self._told.get(claim, 0) for claim in held}
        for claim, run in held.items():
            if run.last_message > self._told[claim]:
                thread = recent_thread(context, run.issue, self._told[claim])
                files = tuple(attachments.all(context, issue=run.issue))
                news.append(Tell(claim, thread, run.last_message, files))
                self._told[claim] = run.last_message
        slots = self._hello.room.agents if self._hello.room else self._hello.slots
        free = slots - sum(run.cause != "opened" for run in held.values())
        while self._hello.slots and (start := queue.claim_next(context, self._hello.name, has_slot=free > 0)):
            free -= start.run.cause != "opened"
            self._told[start.claim] = start.thread[-1].number if start.thread else 0
            news.append(start)
        return news

    async def _listen(self) -> None:
        try:
            while True:
                await self._inbox.put(await self._socket.receive_bytes())
        except WebSocketDisconnect:
            await self._inbox.join()
            raise

    async def _work_through_inbox(self) -> None:
        """All that arrived during one write goes into the next, so a busier runner makes larger writes."""
        while True:
            batch = [await self._inbox.get()]
            while not self._inbox.empty() and sum(map(len, batch)) < BATCH_BYTES:
                batch.append(self._inbox.get_nowait())
            messages = _joined(map(_decode.decode, batch))
            await self._send(await self._write(partial(self._take, messages)))
            for _ in batch:
                self._inbox.task_done()

    def _take(self, messages: list[FromRunner], context: Context) -> list[FromHub]:
        settled: list[FromHub] = []
        for message in messages:
            if isinstance(message, Report):
                queue.record(context, self._hello.name, message)
            elif isinstance(message, Finish):
                queue.finish(context, self._hello.name, message)
                settled.append(Settled(message.claim))
            elif isinstance(message, Examined):
                runners.keep_checkup(context, self._hello.name, message.checkup)
                self._examining = False
            elif isinstance(message, Drain):
                self._hello = msgspec.structs.replace(self._hello, slots=0)
            else:
                self._hello = msgspec.structs.replace(
                    self._hello, providers=message.providers, room=message.room
                )
                self._check_in(context)
        return settled


def _orders(run: Run) -> list[Stop | Park | Answer]:
    claim = queue.claim_of(run)
    if run.stopping or run.pausing:
        return [Park(claim) if run.pausing == "slice" and not run.stopping else Stop(claim)]
    return [Answer(claim, request) for request in run.requests if request.allowed is not None]


def _joined(messages: Iterable[FromRunner]) -> list[FromRunner]:
    """With each attempt's reports as one."""
    joined: list[FromRunner] = []
    reports: dict[Claim, Report] = {}
    for message in messages:
        if isinstance(message, Report) and reports.setdefault(message.claim, message) is not message:
            reports[message.claim].events.extend(message.events)
        else:
            joined.append(message)
    return joined
