"""Claude Code's stream-json protocol."""

import asyncio
import json
import time
from collections.abc import Callable

import msgspec

from quarterdeck.model.events import Event, Failure
from quarterdeck.process.tree import ProcessTree
from quarterdeck.providers.claude_usage import ClaudeUsage, model_name
from quarterdeck.providers.commands import only_reads
from quarterdeck.providers.failures import classify
from quarterdeck.providers.launch import transport
from quarterdeck.providers.offer import Model, Offer
from quarterdeck.providers.permissions import REFUSAL, Approval, PermissionRequest
from quarterdeck.providers.session import (
    QUESTION_PASSED_ON,
    WRONG_SHAPE,
    Json,
    Launch,
    ProviderError,
    ResumeRefused,
    Session,
)

TOKEN_VARIABLE = "QD_MCP_TOKEN"
READING_TOOLS = {"Read", "Glob", "Grep", "WebFetch", "WebSearch", "ToolSearch", "TodoWrite"}
SUB_AGENT_TOOLS = {"Task", "Agent"}  # their own calls are asked about one by one
ERROR_KINDS: dict[str, Failure] = {
    "authentication_failed": "sign_in",
    "billing_error": "quota",
    "prompt_too_long": "context_full",
    "blocking_limit": "context_full",
}
ERROR_STATUSES = {"rate_limit": 429, "overloaded": 529, "server_error": 500}


class ClaudeSession(Session):
    RESERVED_FLAGS = (
        *("-p", "-r", "--resume", "-c", "--continue", "--session-id", "--fork-session"),
        *("--no-session-persistence", "--permission-prompts", "--dangerously-skip-permissions"),
        *("-w", "--worktree", "--bg", "--background", "--cloud"),
    )

    def __init__(self, launch: Launch, tree: ProcessTree, emit: Callable[[Event], None]) -> None:
        super().__init__(launch, tree, emit)
        self._usage = ClaudeUsage(self._meter)
        self._replies: dict[str, asyncio.Future[Json]] = {}
        self._greeting: Json | None = None
        self._results: asyncio.Queue[Json] = asyncio.Queue()
        self._streamed_message: str | None = None
        self._error_kind = ""
        self._limit: Json = {}
        self._takes_steers = False
        self._is_working = False
        """It has taken up a steer, and the result that covers it is still to come."""

    @staticmethod
    def arguments(launch: Launch) -> list[str]:
        arguments = []
        if launch.model and not launch.provider.model_args:
            arguments.append(f"--model={launch.model}")
        if launch.effort and not launch.provider.effort_args:
            arguments.append(f"--effort={launch.effort}")
        if launch.resume:
            arguments.append(f"--resume={launch.resume}")
        if mcp := launch.mcp:
            # Claude expands the variable. Arguments are there for every user of the machine to read.
            headers = {"Authorization": f"Bearer ${{{TOKEN_VARIABLE}}}"}
            servers = {mcp.name: {"type": "http", "url": mcp.url, "headers": headers}}
            arguments.append(f"--mcp-config={json.dumps({'mcpServers': servers})}")
        return arguments

    @staticmethod
    def variables(launch: Launch) -> dict[str, str]:
        return {TOKEN_VARIABLE: launch.mcp.token} if launch.mcp else {}

    async def _handshake(self) -> None:
        # Only a hook is heard before the user's own rules allow a call.
        hooks = {"hooks": {"PreToolUse": [{"hookCallbackIds": ["ask"]}]}} if self._launch.ask else {}
        reply = await self._call("initialize", **hooks)
        if hooks and reply.get("subtype") == "error":
            raise self._error(f"it takes no hook: {reply.get('error')}", "bad_version")
        self._greeting = reply.get("response") or {}

    async def _enter(self) -> None:
        """The agent's servers go through the protocol, where its shell cannot read their secrets."""
        servers = {
            name: {key: value for key, value in msgspec.to_builtins(server).items() if value}
            | {"type": transport(server)}
            for name, server in self._launch.own_servers.items()
        }
        if servers:
            reply = await self._call("mcp_set_servers", servers=servers)
            if reply["subtype"] == "error":
                errors = dict.fromkeys(servers, reply["error"])
            else:
                errors = reply["response"].get("errors") or {}
            for name, reason in errors.items():
                self._left_out(f"the MCP server `{name}`", str(reason))

    async def _list_models(self) -> Offer:
        return Offer.of(
            [
                Model(
                    model["value"],
                    model["displayName"],
                    default=model["value"] == "default",
                    efforts=tuple(model.get("supportedEffortLevels") or ()),
                )
                for model in (self._greeting or {}).get("models") or []
            ]
        )

    async def _converse(self, text: str) -> None:
        self._error_kind = ""
        self._send(_user_message(text))
        try:
            self._judge(await self._results.get())
            # A message that came too late for its turn starts another, which belongs to this prompt.
            while self._steers or self._is_working or not self._results.empty():
                self._judge(await self._results.get())
        except ProviderError:
            if self._steers:
                self._cancel()
            raise
        finally:
            self._takes_steers = False

    def _judge(self, result: Json) -> None:
        reason = result.get("terminal_reason") or "completed"
        if result.get("is_error") or result["subtype"] != "success" or reason != "completed":
            kind = reason if reason in ERROR_KINDS else self._error_kind
            raise self._failure(_error_text(result), kind, result.get("api_error_status"))
        if not self._transcript.answer and isinstance(answer := result.get("result"), str):
            self._transcript.text(answer)

    def _failure(
        self, detail: str, kind: str, status: int | None, wait: float | None = None
    ) -> ProviderError:
        status = status or ERROR_STATUSES.get(kind)
        failure = ERROR_KINDS.get(kind) or classify(detail, status)
        if failure in ("quota", "rate_limit") and self._limit.get("status") == "rejected":
            failure = "quota"
            if resets_at := self._limit.get("resetsAt"):
                wait = max(resets_at - time.time(), 0)
        return self._error(detail, failure, status=status, retry_after=wait)

    def _steer(self, id: str, text: str) -> bool:
        if self._takes_steers:
            self._send(_user_message(text) | {"uuid": id})
        return self._takes_steers

    def _cancel(self) -> None:
        self._control("interrupt", cancel_queued=True)

    def _control(self, subtype: str, **fields: object) -> None:
        self._send(
            {"type": "control_request", "request_id": subtype, "request": {"subtype": subtype, **fields}}
        )

    async def _call(self, subtype: str, **fields: object) -> Json:
        self._replies[subtype] = asyncio.get_running_loop().create_future()
        self._control(subtype, **fields)
        return await self._replies[subtype]

    def _replied(self, id: str, reply: Json) -> None:
        if (waiting := self._replies.pop(id, None)) and not waiting.done():
            waiting.set_result(reply)

    def _is_awaited(self, line: bytes) -> bool:
        return line.startswith((b'{"type":"control_', b'{"type": "control_'))

    def _receive(self, message: Json) -> None:
        from_sub_agent = bool(message.get("parent_tool_use_id"))
        match message:
            case {"type": "stream_event", "event": event} if not from_sub_agent:
                self._stream(event)
            case {"type": "assistant", "error": str(kind)}:
                self._error_kind = kind  # its text is no answer, and the result repeats it
            case {"type": "assistant" | "user", "message": {"content": list(blocks)} as body}:
                is_news = message["type"] == "assistant" and body.get("id", "") != self._streamed_message
                for block in blocks:
                    self._block(block, with_words=is_news and not from_sub_agent)
                if is_news:
                    self._usage.message(body)
            case {"type": "system", "subtype": "init", "session_id": str(id)}:
                self.session_id = id
                self._meter.use_model(model_name(message.get("model")))
                # Without these reports, nothing would tell whether a message was heard.
                self._takes_steers = "msg_lifecycle_v1" in (message.get("capabilities") or [])
                self._replied("initialize", {})  # CLIs that imitate Claude may give no other answer
            case {"type": "system", "subtype": "api_retry"}:
                status, kind = message.get("error_status"), message.get("error") or ""
                detail = f"{status or 'connection error'}, {kind}"
                wait = (message.get("retry_delay_ms") or 0) / 1000 or None
                self._retrying(detail, self._failure(detail, kind, status, wait))
            case {"type": "rate_limit_event", "rate_limit_info": dict(limit)}:
                self._limit = limit
            case {"type": "command_lifecycle", "command_uuid": id, "state": state} if state != "queued":
                self._is_working |= state == "started" and id in self._steers
                self._steered(id, heard=state == "started")
            case {"type": "control_request", "request_id": id}:
                self._answer(id, message)
            case {"type": "control_cancel_request", "request_id": id}:
                self._approvals.withdraw(id)
            case {"type": "control_response"}:
                reply = message.get("response") or {}
                self._replied(reply.get("request_id", "initialize"), reply)
            case {"type": "result"}:
                self._result(message)

    def _stream(self, event: Json) -> None:
        match event:
            case {"delta": {"type": "text_delta", "text": text}}:
                self._transcript.text(text)
            case {"delta": {"type": "thinking_delta", "thinking": text}}:
                self._transcript.thinking(text)
            case {"delta": {"type": "input_json_delta"}}:
                self._watchdog.progress()  # a long file takes minutes to write out
            case {"type": "content_block_start"}:
                self._transcript.paragraph()
            case {"type": "message_start", "message": {"id": id} as message}:
                self._streamed_message = id
                self._usage.stream_began(message)
            case {"type": "message_delta", "usage": usage}:
                self._usage.stream_ended(usage)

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
        self._is_working = False
        if self._launch.resume and "No conversation found" in str(result.get("errors")):
            self._break(ResumeRefused(_error_text(result)))
        elif "initialize" in self._replies:
            self._break(self._error(_error_text(result)))
        elif self._in_turn:
            self._results.put_nowait(result)
        self._usage.result(result)

    def _answer(self, id: str, message: Json) -> None:
        """Claude waits for ever for a request that gets no reply."""

        def reply(subtype: str, **fields: object) -> None:
            self._send(
                {"type": "control_response", "response": {"request_id": id, "subtype": subtype, **fields}}
            )

        try:
            result = self._asked(message["request"])
        except WRONG_SHAPE:
            result = None
        if isinstance(result, Approval):
            self._approvals.request(id, result, lambda verdict: reply("success", response=verdict))
        elif result is None:
            reply("error", error="Unknown request")
        else:
            reply("success", response=result)

    def _asked(self, request: Json) -> Json | Approval | None:
        match request:
            case {"subtype": "hook_callback", "input": {"tool_name": tool, "tool_input": arguments}}:
                if self._is_ours(tool) or _reads_only(tool, arguments):
                    return {}
                return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}
            case {"subtype": "can_use_tool", "tool_name": "AskUserQuestion", "input": arguments}:
                for question in arguments["questions"]:
                    choices = [option["label"] for option in question.get("options") or []]
                    self._transcript.question(question["question"], choices)
                return {"behavior": "deny", "message": QUESTION_PASSED_ON}
            case {"subtype": "can_use_tool", "tool_name": tool, "input": arguments}:
                granted = {"behavior": "allow", "updatedInput": arguments}
                if self._is_ours(tool):
                    return granted
                asked = PermissionRequest.of(tool, arguments, reads_only=_reads_only(tool, arguments))
                return Approval(asked, granted, {"behavior": "deny", "message": REFUSAL})
        return None

    def _is_ours(self, tool: str) -> bool:
        mcp = self._launch.mcp
        return mcp is not None and tool.rpartition("__")[0] == f"mcp__{mcp.name}"


def _user_message(text: str) -> Json:
    return {"type": "user", "message": {"role": "user", "content": text}}


def _reads_only(tool: str, arguments: Json) -> bool:
    if tool == "Bash":
        return only_reads(arguments.get("command"))
    return tool in READING_TOOLS or (tool in SUB_AGENT_TOOLS and not arguments.get("isolation"))


def _error_text(result: Json) -> str:
    return " ".join(result.get("errors") or []) or result.get("result") or str(result.get("subtype"))
