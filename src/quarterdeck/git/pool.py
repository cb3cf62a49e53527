"""Keeps a project's checkouts warm, so that starting a run costs what changed."""

import asyncio
import logging
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from quarterdeck.git.checkout import Checkout
from quarterdeck.git.origin import Origin
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.process.files import remove

MAX_IDLE = 4
SPARE_DELAY_SECONDS = 2

log = logging.getLogger(__name__)


@dataclass
class _Idle:
    checkout: Checkout
    ready: asyncio.Task[None]
    settled: asyncio.Task[None]


class Pool:
    def __init__(self, root: Path, location: str, name: str) -> None:
        self._root = root
        self._folder = root / "pools" / name
        self._folder.mkdir(parents=True, exist_ok=True)
        self.origin = Origin(location, self._folder)
        self._idle: list[_Idle] = []
        self._undelivered: dict[str, Checkout] = {}
        self._spare: asyncio.TimerHandle | None = None
        self._wiping: set[asyncio.Task[None]] = set()
        folders = sorted(self._folder.glob("[0-9]*"))
        self._numbers = count(max((int(folder.name) for folder in folders), default=0) + 1)
        for folder in folders:
            self.give_back(self._checkout(folder))

    def warm(self) -> None:
        """Has one checkout ready, or on its way."""
        if not self._idle:
            self.give_back(self._new())

    def warm_soon(self) -> None:
        """For the next run, but not while this one's agent is starting."""
        if self._spare:
            self._spare.cancel()
        self._spare = asyncio.get_running_loop().call_later(SPARE_DELAY_SECONDS, self.warm)

    async def take(self) -> Checkout:
        if not self._idle:
            return self._new()
        # Waiting for a reset is quicker than running setup again.
        idle = max(reversed(self._idle), key=lambda idle: (idle.checkout.is_set_up, idle.ready.done()))
        self._idle.remove(idle)
        try:
            await asyncio.shield(idle.ready)
            idle.settled.cancel()
            await asyncio.wait([idle.settled])
        except asyncio.CancelledError:
            self._idle.append(idle)
            raise
        return idle.checkout

    def take_undelivered(self, issue_id: str) -> Checkout | None:
        """The checkout that still holds work of this issue, after a crash or a failed delivery."""
        return self._undelivered.pop(issue_id, None)

    def give_back(self, checkout: Checkout) -> None:
        if work := checkout.undelivered():
            self._undelivered[work.task.issue_id] = checkout
        elif len(self._idle) >= MAX_IDLE:
            wiping = asyncio.create_task(checkout.wipe())
            self._wiping.add(wiping)
            wiping.add_done_callback(self._wiping.discard)
        else:
            ready = asyncio.create_task(_reset(checkout))
            self._idle.append(_Idle(checkout, ready, asyncio.create_task(_settle(checkout, ready))))

    async def close(self) -> None:
        if self._spare:
            self._spare.cancel()
        tasks = [task for idle in self._idle for task in (idle.ready, idle.settled)]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, *self._wiping, return_exceptions=True)

    async def discard(self) -> None:
        await self.close()
        if not any(self._folder.glob("*/open.json")):
            await asyncio.to_thread(remove, self._folder)

    def _new(self) -> Checkout:
        return self._checkout(self._folder / str(next(self._numbers)))

    def _checkout(self, folder: Path) -> Checkout:
        return Checkout(folder, self.origin, self._root / "kept")


async def _reset(checkout: Checkout) -> None:
    try:
        await checkout.reset()
    except (QuarterdeckError, OSError) as error:
        log.info("Starting a checkout afresh: %s", error)
        await checkout.wipe()


async def _settle(checkout: Checkout, ready: asyncio.Task[None]) -> None:
    await asyncio.shield(ready)
    if checkout.folder.exists():
        try:
            await checkout.settle()
        except QuarterdeckError as error:
            log.info("Could not refresh a checkout: %s", error)
