"""Pi's RPC mode: commands and their responses, with events in between."""

import asyncio
from collections.abc import Callable
from itertools import count

from quarterdeck.model.events import Event, Usage
from quarterdeck.process.tree import ProcessTree
from quarterdeck.providers.failures import LOST_SESSION
from quarterdeck.providers.offer import Model, Offer
from quarterdeck.providers.session import Json, Launch, ProviderError, ResumeRefused, Session
from quarterdeck.providers.transcript import as_text
from quarterdeck.providers.usage import ticks

DIALOGS = ("select", "confirm", "input", "editor")
USUAL_LEVELS = ("off", "minimal", "low", "medium", "high")
EXTRA_LEVELS = ("xhigh", "max")


class PiSession(Session):
    RESERVED_FLAGS = (
        *("--print", "-p", "--continue", "-c", "--resume", "-r"),
        *("--session", "--session-id", "--no-session", "--fork"),
    )

    def __init__(self, launch: Launch, tree: ProcessTree, emit: Callable[[Event], None]) -> None:
        super().__init__(launch, tree, emit)
        self._ids = count(1)
        self._responses: dict[str, asyncio.Future[Json]] = {}
        self._state: Json = {}
        self._paused = asyncio.Event()
        self._is_retrying = False
        self._last_reply: Json = {}
        self._unheard: dict[str, str] = {}

    @staticmethod
    def arguments(launch: Launch) -> list[str]:
        # `--session` would work in the folder in which the session began, which may be another run's by now.
        return ["--fork", launch.resume] if launch.resume else []

    async def _handshake(self) -> None:
        self._state = await self._command("get_state")

    async def open(self) -> None:
        try:
            await super().open()
        except ProviderError:
            if self._launch.resume and LOST_SESSION.search(self._tree.stderr_tail):
                raise ResumeRefused(f"{self._launch.name} does not know the session.") from None
            raise

    async def _enter(self) -> None:
        self.session_id = self._state["sessionId"]
        if self._launch.own_servers:
            self._left_out("an agent's MCP servers")

    async def _list_models(self) -> Offer:
        current = self._state.get("model")
        return Offer.of(
            [
                Model(_id(model), model["name"], bool(current and _id(current) == _id(model)), _levels(model))
                for model in (await self._command("get_available_models"))["models"]
            ]
        )

    async def _converse(self, text: str) -> None:
        self._last_reply = {}
        self._paused.clear()
        if (await self._command("prompt", message=text)).get("disposition") == "handled":
            return  # by an extension, so no run follows
        await self._settle()
        if self._unheard:  # or they would reach the model with the next prompt too
            self._unheard.clear()
            self._send({"type": "clear_queue"})
        if (reason := self._last_reply.get("stopReason")) != "stop":
            error = self._last_reply.get("errorMessage")
            raise self._error(error or f"it stopped early with the reason `{reason}`")

    async def _settle(self) -> None:
        """A retry or a compaction may follow `agent_end`, and older versions have no later mark."""
        while True:
            await self._paused.wait()
            self._paused.clear()
            state = await self._command("get_state")
            if not (self._is_retrying or state["isStreaming"] or state["isCompacting"]):
                return

    def _steer(self, id: str, text: str) -> bool:
        self._unheard[id] = text
        self._send({"type": "steer", "id": id, "message": text})
        return True

    def _cancel(self) -> None:
        self._send({"type": "abort"})

    async def _command(self, type: str, **fields: object) -> Json:
        id = str(next(self._ids))
        self._responses[id] = asyncio.get_running_loop().create_future()
        self._send({"type": type, "id": id, **fields})
        try:
            response = await self._responses[id]
        finally:
            del self._responses[id]
        if not response["success"]:
            raise self._error(response["error"])
        return response.get("data") or {}

    def _receive(self, message: Json) -> None:
        match message:
            case {"type": "response", "id": id} if id in self._responses and not self._responses[id].done():
                self._responses[id].set_result(message)
            case {"type": "response", "id": id, "success": False} if self._unheard.pop(id, None):
                self._steered(id, heard=False)
            case {"type": "message_update", "assistantMessageEvent": {"type": "text_delta", "delta": text}}:
                self._transcript.text(text)
            case {"type": "message_update", "assistantMessageEvent": {"type": "thinking_delta"} as update}:
                self._transcript.thinking(update["delta"])
            case {"type": "message_end", "message": {"role": "assistant"} as reply}:
                self._replied(reply)
            case {"type": "message_end", "message": {"role": "user", "content": content}}:
                self._heard(as_text(content))
            case {"type": "tool_execution_start", "toolCallId": id}:
                self._transcript.tool_use(id, message["toolName"], message["args"])
            case {"type": "tool_execution_end", "toolCallId": id}:
                self._transcript.tool_result(id, message["result"], failed=message["isError"])
            case {"type": "auto_retry_start"}:
                self._is_retrying = True
                self._retrying(message["errorMessage"])
            case {"type": "agent_start"}:
                self._is_retrying = False
            case {"type": "auto_retry_end", "success": False}:
                self._is_retrying = False
                self._paused.set()
            case {"type": "compaction_end", "willRetry": True}:
                self._is_retrying = True
            case {"type": "agent_end" | "agent_settled" | "compaction_end"}:
                self._paused.set()
            case {"type": "extension_ui_request", "id": id, "method": method} if method in DIALOGS:
                self._transcript.note(f"An extension's question was dismissed: {message.get('title')}")
                self._send({"type": "extension_ui_response", "id": id, "cancelled": True})

    def _replied(self, reply: Json) -> None:
        self._last_reply = reply
        self._transcript.paragraph()
        used = reply["usage"]
        if used["totalTokens"]:
            cost = ticks(used["cost"]["total"] or None)  # zero for a model whose price it does not know
            usage = Usage(used["input"] + used["cacheWrite"], used["cacheRead"], used["output"], cost)
            self._meter.add(usage, reply["model"], cache_writes=used["cacheWrite"], one_request=True)

    def _heard(self, text: str) -> None:
        if id := next((id for id, sent in self._unheard.items() if sent == text), None):
            del self._unheard[id]
            self._steered(id, heard=True)


def _id(model: Json) -> str:
    return f"{model['provider']}/{model['id']}"


def _levels(model: Json) -> tuple[str, ...]:
    """A model's map takes a usual level away with null, and names the extra ones that it has."""
    names = dict.fromkeys(USUAL_LEVELS, "usual") | (model.get("thinkingLevelMap") or {})
    levels = (level for level in (*USUAL_LEVELS, *EXTRA_LEVELS) if names.get(level) is not None)
    return tuple(levels) if model.get("reasoning") else ()
