"""An agent's requests for leave to use a tool, while they wait for their answers."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from typing import Any

from msgspec import Struct

from quarterdeck.providers.timeouts import Watchdog
from quarterdeck.providers.transcript import describe, one_line

REFUSAL = "This was not allowed. Do not try to do the same in another way."


class PermissionRequest(Struct, frozen=True):
    tool: str
    summary: str
    """One line: the command, or the file."""
    input: str
    """What a person needs to decide, never cut short."""
    reads_only: bool = False
    """It is known to change nothing."""

    @classmethod
    def of(
        cls, tool: str, arguments: object, summary: str = "", *, reads_only: bool = False
    ) -> "PermissionRequest":
        return cls(one_line(tool), *describe(arguments, summary), reads_only)


class Approval(Struct, frozen=True):
    """A request, with each answer in the protocol's words."""

    request: PermissionRequest
    granted: dict[str, Any]
    refused: dict[str, Any]
    dropped: dict[str, Any] | None = None
    """For a turn that is cancelled first, where the protocol wants an answer then."""


Reply = Callable[[dict[str, Any]], None]


class Approvals:
    def __init__(
        self,
        ask: Callable[[PermissionRequest], Awaitable[bool]] | None,
        watchdog: Watchdog,
        failed: Callable[[Exception], None],
    ) -> None:
        self.refusals = 0
        self._ask = ask
        self._watchdog = watchdog
        self._failed = failed
        self._open: dict[Hashable, tuple[asyncio.Task[None], Approval, Reply]] = {}
        self._closed = False

    def request(self, id: Hashable, approval: Approval, reply: Reply) -> None:
        if self._closed:
            reply(approval.dropped or approval.refused)
        elif self._ask is None:
            reply(approval.granted)
        elif id not in self._open:
            self._watchdog.hold()
            self._open[id] = asyncio.create_task(self._decide(id, approval, reply)), approval, reply

    def withdraw(self, id: Hashable) -> None:
        if id in self._open:
            self._forget(id).cancel()

    def withdraw_all(self) -> None:
        for id, (_, approval, reply) in list(self._open.items()):
            self.withdraw(id)
            if approval.dropped:
                reply(approval.dropped)

    def close(self) -> None:
        """From now on nothing is allowed."""
        self._closed = True
        self.withdraw_all()

    async def _decide(self, id: Hashable, approval: Approval, reply: Reply) -> None:
        assert self._ask
        try:
            allowed = await self._ask(approval.request)
        except Exception as error:  # the caller's to see
            self._failed(error)
            return
        if id in self._open:
            self._forget(id)
            self.refusals += not allowed
            reply(approval.granted if allowed else approval.refused)

    def _forget(self, id: Hashable) -> asyncio.Task[None]:
        task, _, _ = self._open.pop(id)
        if not self._open:
            self._watchdog.release()
        return task
