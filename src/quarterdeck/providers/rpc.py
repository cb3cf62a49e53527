"""JSON-RPC with one message on each line, as Codex and ACP agents speak it."""

import asyncio
import re
from abc import abstractmethod
from collections.abc import Callable
from itertools import count

from quarterdeck.model.events import Event
from quarterdeck.process.tree import ProcessTree
from quarterdeck.providers.permissions import Approval
from quarterdeck.providers.session import WRONG_SHAPE, Json, Launch, ProviderError, ResumeRefused, Session

METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
REPLY_OR_REQUEST = re.compile(rb'\{("(jsonrpc|method)": ?"[^"]*", ?)*"id":')


class RpcSession(Session):
    def __init__(self, launch: Launch, tree: ProcessTree, emit: Callable[[Event], None]) -> None:
        super().__init__(launch, tree, emit)
        self._ids = count(1)
        self._replies: dict[int, asyncio.Future[Json]] = {}

    @abstractmethod
    def _notified(self, method: str, params: Json) -> None: ...

    @abstractmethod
    def _asked(self, method: str, params: Json) -> Json | Approval | None:
        """The result for a request from the agent, what to ask a person, or None for an unknown method."""

    def _refusal(self, error: Json) -> ProviderError:
        return self._error(error["message"])

    async def _call(self, method: str, params: Json) -> Json:
        id = next(self._ids)
        self._replies[id] = asyncio.get_running_loop().create_future()
        self._send({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
        try:
            reply = await self._replies[id]
        finally:
            del self._replies[id]
        if error := reply.get("error"):
            if error.get("code") == METHOD_NOT_FOUND:
                raise self._error(f"it has no method `{method}`", "bad_version")
            raise self._refusal(error)
        return reply.get("result") or {}

    async def _call_to_resume(self, method: str, params: Json) -> Json:
        """CLIs agree on neither a code nor words for a lost session, so any unexplained error counts."""
        try:
            return await self._call(method, params)
        except ProviderError as error:
            if error.failure in ("provider", "bad_version", "context_full") and not error.passing:
                raise ResumeRefused(str(error)) from None
            raise

    def _expect_session(self, id: object) -> None:
        if id != self._launch.resume:
            raise ResumeRefused(f"{self._launch.name} opened another session than the one to resume.")

    def _is_awaited(self, line: bytes) -> bool:
        return bool(REPLY_OR_REQUEST.match(line))

    def _notify(self, method: str, params: Json) -> None:
        self._send({"jsonrpc": "2.0", "method": method, "params": params})

    def _receive(self, message: Json) -> None:
        match message:
            case {"method": method, "id": id}:
                self._answer(id, method, message.get("params") or {})
            case {"method": "$/cancel_request", "params": {"requestId": id}}:
                self._approvals.withdraw(id)
            case {"method": method}:
                self._notified(method, message.get("params") or {})
            case {"id": int(id)} if id in self._replies and not self._replies[id].done():
                self._replies[id].set_result(message)

    def _answer(self, id: int | str, method: str, params: Json) -> None:
        """An agent waits for ever for a request that gets no reply."""

        def reply(**fields: Json) -> None:
            self._send({"jsonrpc": "2.0", "id": id, **fields})

        try:
            result = self._asked(method, params)
        except WRONG_SHAPE:
            reply(error={"code": INVALID_PARAMS, "message": f"Invalid params for {method}"})
            return
        if isinstance(result, Approval):
            self._approvals.request(id, result, lambda verdict: reply(result=verdict))
        elif result is None:
            reply(error={"code": METHOD_NOT_FOUND, "message": f"Method not found: {method}"})
        else:
            reply(result=result)
