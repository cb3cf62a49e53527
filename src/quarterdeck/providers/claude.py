"""Claude Code's stream-json protocol."""

import asyncio
import json
from collections.abc import Callable

from msgspec.structs import replace

from quarterdeck.model.events import Event, Usage
from quarterdeck.process.tree import ProcessTree
from quarterdeck.providers import permissions
from quarterdeck.providers.failures import classify
from quarterdeck.providers.session import (
    QUESTION_PASSED_ON,
    WRONG_SHAPE,
    Json,
    Launch,
    ResumeRefused,
    Session,
)
from quarterdeck.providers.usage import ticks

TOKEN_VARIABLE = "QD_MCP_TOKEN"


class ClaudeSession(Session):
    def __init__(self, launch: Launch, tree: ProcessTree, emit: Callable[[Event], None]) -> None:
        super().__init__(launch, tree, emit)
        self._ready = asyncio.Event()
        self._results: asyncio.Queue[Json] = asyncio.Queue()
        self._streamed_message: str | None = None
        self._error_name = ""

    @staticmethod
    def arguments(launch: Launch) -> list[str]:
        arguments = []
        if launch.model:
            arguments.append(f"--model={launch.model}")
        if launch.resume:
            arguments.append(f"--resume={launch.resume}")
        if mcp := launch.mcp:
            # Claude expands the variable. Arguments are there for every user of the machine to read.
            headers = {"Authorization": f"Bearer ${{{TOKEN_VARIABLE}}}"}
            servers = {mcp.name: {"type": "http", "url": mcp.url, "headers": headers}}
            arguments += ["--mcp-config", json.dumps({"mcpServers": servers})]
        return arguments

    @staticmethod
    def variables(launch: Launch) -> dict[str, str]:
        return {TOKEN_VARIABLE: launch.mcp.token} if launch.mcp else {}

    async def _handshake(self) -> None:
        self._control("initialize")
        await self._ready.wait()

    async def _converse(self, text: str) -> None:
        self._error_name = ""
        self._send({"type": "user", "message": {"role": "user", "content": text}})
        result = await self._results.get()
        reason = result.get("terminal_reason") or "completed"
        if result.get("is_error") or result["subtype"] != "success" or reason != "completed":
            detail = _error_text(result)
            raise self._error(detail, classify(f"{self._error_name} {reason} {detail}"))
        if not self._transcript.answer and isinstance(answer := result.get("result"), str):
            self._transcript.text(answer)

    def _cancel(self) -> None:
        self._control("interrupt")

    def _control(self, subtype: str) -> None:
        self._send({"type": "control_request", "request_id": subtype, "request": {"subtype": subtype}})

    def _receive(self, message: Json) -> None:
        from_sub_agent = bool(message.get("parent_tool_use_id"))
        match message:
            case {"type": "stream_event", "event": event} if not from_sub_agent:
                self._stream(event)
            case {"type": "assistant", "error": str(name)}:
                self._error_name = name  # its text is no answer, and the result repeats it
            case {"type": "assistant" | "user", "message": {"content": list(blocks)} as body}:
                is_news = message["type"] == "assistant" and body.get("id", "") != self._streamed_message
                for block in blocks:
                    self._block(block, with_words=is_news and not from_sub_agent)
            case {"type": "system", "subtype": "init", "session_id": str(id)}:
                self.session_id = id
                self._ready.set()
            case {"type": "system", "subtype": "api_retry"}:
                self._retrying(f"{message.get('error_status') or 'connection error'}, {message.get('error')}")
            case {"type": "control_request", "request_id": id}:
                self._send(
                    {"type": "control_response", "response": {"request_id": id, **self._reply(message)}}
                )
            case {"type": "control_response"}:
                self._ready.set()
            case {"type": "result"}:
                self._result(message)

    def _stream(self, event: Json) -> None:
        match event:
            case {"type": "message_start", "message": {"id": id}}:
                self._streamed_message = id
            case {"type": "content_block_start"}:
                self._transcript.paragraph()
            case {"delta": {"type": "text_delta", "text": text}}:
                self._transcript.text(text)
            case {"delta": {"type": "thinking_delta", "thinking": text}}:
                self._transcript.thinking(text)

    def _block(self, block: Json, *, with_words: bool) -> None:
        match block:
            case {"type": "text", "text": text} if with_words:
                self._transcript.paragraph()
                self._transcript.text(text)
            case {"type": "thinking", "thinking": text} if with_words:
                self._transcript.thinking(text)
            case {"type": "tool_use", "id": id, "name": name, "input": arguments}:
                self._transcript.tool_use(id, name, arguments)
            case {"type": "tool_result", "tool_use_id": id}:
                self._transcript.tool_result(id, block.get("content"), failed=bool(block.get("is_error")))

    def _result(self, result: Json) -> None:
        if self._launch.resume and "No conversation found" in str(result.get("errors")):
            self._break(ResumeRefused(_error_text(result)))
        elif not self._ready.is_set():
            self._break(self._error(_error_text(result)))
        elif self._in_turn:
            self._results.put_nowait(result)
        if result.get("modelUsage"):
            self._count(_totals(result))
        elif "modelUsage" not in result and (usage := result.get("usage")):  # CLIs that imitate Claude
            totals = self.totals + _turn_usage(usage)
            self._count(replace(totals, cost_ticks=ticks(result.get("total_cost_usd"))))

    def _reply(self, message: Json) -> Json:
        """Claude waits for ever for a request that gets no reply."""
        try:
            request = message["request"]
            if request["subtype"] == "can_use_tool":
                return {
                    "subtype": "success",
                    "response": self._decide(request["tool_name"], request["input"]),
                }
        except WRONG_SHAPE:
            return {"subtype": "error", "error": "Invalid request"}
        return {"subtype": "error", "error": "Unknown request"}

    def _decide(self, tool: str, arguments: Json) -> Json:
        if tool == "AskUserQuestion":
            for question in arguments["questions"]:
                choices = [option["label"] for option in question.get("options") or []]
                self._transcript.question(question["question"], choices)
            return {"behavior": "deny", "message": QUESTION_PASSED_ON}
        if permissions.allows(permissions.PermissionRequest(tool, arguments)):
            return {"behavior": "allow", "updatedInput": arguments}
        return {"behavior": "deny", "message": permissions.REFUSAL}


def _error_text(result: Json) -> str:
    return " ".join(result.get("errors") or []) or result.get("result") or str(result.get("subtype"))


def _totals(result: Json) -> Usage:
    """For the whole session, with its sub-agents and earlier runs."""

    def total(key: str) -> int:
        return sum(model.get(key) or 0 for model in result["modelUsage"].values())

    return Usage(
        input_tokens=total("inputTokens") + total("cacheCreationInputTokens"),
        cached_tokens=total("cacheReadInputTokens"),
        output_tokens=total("outputTokens"),
        cost_ticks=ticks(result.get("total_cost_usd")),
    )


def _turn_usage(usage: Json) -> Usage:
    fresh = (usage.get("input_tokens") or 0) + (usage.get("cache_creation_input_tokens") or 0)
    return Usage(fresh, usage.get("cache_read_input_tokens") or 0, usage.get("output_tokens") or 0)
