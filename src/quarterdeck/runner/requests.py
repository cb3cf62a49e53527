"""Passes an agent's permission requests to a person, and their answers back."""

import asyncio
import hashlib
import secrets
from collections.abc import Callable

from quarterdeck.model.events import Event, Note, Permission, Verdict
from quarterdeck.model.link import Start
from quarterdeck.model.records import Request
from quarterdeck.providers.permissions import PermissionRequest

MAX_INPUT_CHARACTERS = 1_000_000


class Requests:
    def __init__(self, start: Start, emit: Callable[[Event], None]) -> None:
        self.overdue = asyncio.Event()
        """Nobody has answered in time. The request stays open, and the run should give up its slot."""
        self._emit = emit
        self._patience = start.limits["timeout.permission"]
        self._answered_meanwhile = {request.digest: request for request in start.run.requests}
        self._open: dict[str, asyncio.Future[Request]] = {}

    async def ask(self, asked: PermissionRequest) -> bool:
        if len(asked.input) > MAX_INPUT_CHARACTERS:
            self._emit(
                Note(f"A request to use {asked.tool} was refused, as it is too long for a person to read.")
            )
            return False
        digest = hashlib.sha256(f"{asked.tool}\0{asked.summary}\0{asked.input}".encode()).hexdigest()[:32]
        answer = self._answered_meanwhile.pop(digest, None)
        if answer is None:
            answer = await self._wait(
                Permission(secrets.token_hex(4), asked.tool, asked.summary, asked.input, digest)
            )
        self._emit(Verdict(answer.id, bool(answer.allowed), answer.by))
        return bool(answer.allowed)

    def answer(self, request: Request) -> None:
        if (waiting := self._open.get(request.id)) and not (waiting.done() or self.overdue.is_set()):
            waiting.set_result(request)

    async def _wait(self, permission: Permission) -> Request:
        loop = asyncio.get_running_loop()
        self._open[permission.id] = loop.create_future()
        self._emit(permission)
        timer = loop.call_later(self._patience, self.overdue.set) if self._patience else None
        try:
            return await self._open[permission.id]
        except asyncio.CancelledError:
            if not self.overdue.is_set():
                self._emit(Verdict(permission.id, False, None))
            raise
        finally:
            del self._open[permission.id]
            if timer:
                timer.cancel()
