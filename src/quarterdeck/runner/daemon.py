"""The runner's connection to the hub. Runs go on while it is down, and report when it is back."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

import msgspec
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException

from quarterdeck.client.home import Address
from quarterdeck.confine.checkup import examine
from quarterdeck.confine.temporary import sweep
from quarterdeck.model.errors import Forbidden, SignedOut, Unreachable, for_status
from quarterdeck.model.link import (
    HEARTBEAT_SECONDS,
    REFUSED,
    Answer,
    Claim,
    Drain,
    Examine,
    Examined,
    FromHub,
    Heartbeat,
    Hello,
    Park,
    Projects,
    Settled,
    Start,
    Stop,
    Tell,
)
from quarterdeck.model.records import Room
from quarterdeck.process.sandbox import sandbox_name
from quarterdeck.process.tree import ProcessTree, new_mark
from quarterdeck.providers.catalog import statuses
from quarterdeck.runner.attempt import Attempt, recover
from quarterdeck.runner.room import room
from quarterdeck.runner.spool import Progress, Spool
from quarterdeck.runner.workshop import Workshop

FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 0.02, 1.0
LAST_REPORT_SECONDS = 2

log = logging.getLogger(__name__)
_decode: msgspec.json.Decoder[FromHub] = msgspec.json.Decoder(FromHub)


class Daemon:
    def __init__(
        self, workshop: Workshop, name: str, slots: int, find_hub: Callable[[], Address], stop: asyncio.Event
    ) -> None:
        self._stop = stop
        self._fault: BaseException | None = None
        self._workshop = workshop
        self._name = name
        self._slots = slots
        self._find_hub = find_hub
        self._spools: dict[Claim, Spool] = {}
        self._attempts: dict[Claim, Attempt] = {}
        self._working: set[asyncio.Task[None]] = set()
        self._socket: ClientConnection | None = None
        self._draining = False
        self._ready_marks: list[str] = []

    async def serve(self) -> None:
        for spool in Spool.left_in(self._workshop.folder):
            self._spools[spool.progress.claim] = spool
            if not spool.is_finished:
                self._begin(recover(self._workshop, spool))
        self._begin(asyncio.to_thread(sweep))
        self._begin(self._get_ready())
        linked = asyncio.create_task(self._stay_connected())
        linked.add_done_callback(lambda _: self._stop.set())
        await self._stop.wait()
        await self._wind_down()
        if linked.done():
            linked.result()
        linked.cancel()
        await asyncio.wait([linked])
        if self._fault:
            raise self._fault

    async def _wind_down(self) -> None:
        """Stops the agents and delivers their work. The hub queues their runs again."""
        self._draining = True
        if self._socket:
            with suppress(ConnectionClosed):
                await self._socket.send(msgspec.json.encode(Drain()))
        for attempt in self._attempts.values():
            attempt.stop()
        await asyncio.gather(*self._working, return_exceptions=True)
        with suppress(TimeoutError):
            async with asyncio.timeout(LAST_REPORT_SECONDS):
                while self._spools and self._socket:
                    await asyncio.sleep(0.01)
        for mark in self._ready_marks:
            await ProcessTree.dismiss(mark)
        await self._workshop.close()

    async def _stay_connected(self) -> None:
        pause, last_problem = FIRST_RETRY_SECONDS, None
        while not self._draining:
            try:
                await self._connect(self._find_hub())
            except Unreachable:
                pause = FIRST_RETRY_SECONDS  # no local hub yet, and looking costs nothing
            except (OSError, WebSocketException) as error:
                problem = str(error)
                if isinstance(error, ConnectionClosed) and error.rcvd and error.rcvd.code > REFUSED:
                    refusal = for_status(error.rcvd.code - REFUSED, problem := error.rcvd.reason)
                    if isinstance(refusal, SignedOut | Forbidden):
                        raise type(refusal)(
                            "The hub refused this token; a runner's comes from `qd token create --runner`."
                        ) from None
                if problem != last_problem:
                    log.warning("No connection to the hub (%s); trying again.", problem.rstrip("."))
                pause = (
                    FIRST_RETRY_SECONDS if problem != last_problem else min(pause * 2, LONGEST_RETRY_SECONDS)
                )
                last_problem = problem
            await asyncio.sleep(pause)

    async def _connect(self, hub: Address) -> None:
        async with connect(
            hub.url.replace("http", "ws", 1) + "/api/runner",
            additional_headers={"Authorization": f"Bearer {hub.token}"},
            max_size=None,
            compression=None,
            proxy=None,
            close_timeout=1,
        ) as socket:
            providers = statuses(self._workshop.catalog)
            hello = Hello(
                self._name, self._slots, providers, tuple(self._spools), self._room(), sandbox_name()
            )
            await socket.send(msgspec.json.encode(hello))
            self._socket = socket
            try:
                async with asyncio.TaskGroup() as senders:
                    senders.create_task(self._send_heartbeats(socket))
                    for spool in self._spools.values():
                        senders.create_task(_send_spool(socket, spool))
                    while True:
                        message = _decode.decode(await socket.recv())
                        if isinstance(message, Examine):
                            senders.create_task(self._send_checkup(socket))
                        elif started := self._obey(message, hub):
                            senders.create_task(_send_spool(socket, started))
            except ExceptionGroup as errors:
                raise errors.exceptions[0] from None
            finally:
                self._socket = None

    def _obey(self, message: FromHub, hub: Address) -> Spool | None:
        """Gives the spool of a run that this starts."""
        match message:
            case Start():
                return self._start(message, hub)
            case Tell() if message.claim in self._attempts:
                self._attempts[message.claim].job.conversation.tell(message)
            case Answer() if message.claim in self._attempts:
                self._attempts[message.claim].job.requests.answer(message.request)
            case Park() if message.claim in self._attempts:
                self._attempts[message.claim].park()
            case Stop() if message.claim in self._attempts:
                self._attempts[message.claim].stop()
            case Settled() if message.claim in self._spools:
                self._attempts.pop(message.claim, None)
                self._spools.pop(message.claim).discard()
            case Projects() if not self._draining:
                self._begin(self._workshop.keep_warm(message.projects))
        return None

    def _start(self, start: Start, hub: Address) -> Spool:
        mark = self._ready_marks.pop() if self._ready_marks else new_mark()
        progress = Progress(start.claim, start.project.id, start.project.location, start.issue.id, mark)
        self._spools[start.claim] = spool = Spool.create(self._workshop.folder, progress, start.last_event)
        self._attempts[start.claim] = attempt = Attempt(self._workshop, spool, start, hub.url)
        if self._draining:  # it crossed our Drain on the way
            attempt.stop()
        self._begin(self._run(attempt, mark))
        return spool

    async def _run(self, attempt: Attempt, mark: str) -> None:
        try:
            await attempt.run()
        finally:
            await ProcessTree.dismiss(mark)
        await self._get_ready()

    async def _get_ready(self) -> None:
        if not (self._ready_marks or self._draining):
            self._ready_marks.append(await ProcessTree.start_ahead())

    def _begin(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._working.add(task)
        task.add_done_callback(self._end)

    def _end(self, task: asyncio.Task[None]) -> None:
        """An attempt that could not record its end would hold its lease for ever. A restart closes it."""
        self._working.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._fault = error
            self._stop.set()

    def _room(self) -> Room | None:
        at_work = sum(not spool.is_finished for spool in self._spools.values())
        return room(self._slots, at_work, self._workshop.reserve)

    async def _send_checkup(self, socket: ClientConnection) -> None:
        await socket.send(msgspec.json.encode(Examined(await examine(self._workshop.catalog))))

    async def _send_heartbeats(self, socket: ClientConnection) -> None:
        spent = self._workshop.reserve.spent
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(HEARTBEAT_SECONDS):
                    await spent.wait()  # the hub must hear of that before it sends the next run
            spent.clear()
            await socket.send(msgspec.json.encode(Heartbeat(statuses(self._workshop.catalog), self._room())))


async def _send_spool(socket: ClientConnection, spool: Spool) -> None:
    async for message in spool.messages():
        await socket.send(message)
