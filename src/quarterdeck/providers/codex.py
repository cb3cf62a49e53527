"""The protocol of `codex app-server`."""

import asyncio
import re
import shlex
import time
from collections.abc import Callable
from contextlib import suppress

from quarterdeck import __version__
from quarterdeck.model.events import Event, Failure, Usage
from quarterdeck.model.records import ToolServer
from quarterdeck.process.tree import ProcessTree
from quarterdeck.providers.commands import only_reads
from quarterdeck.providers.failures import classify
from quarterdeck.providers.launch import transport
from quarterdeck.providers.offer import Model, Offer
from quarterdeck.providers.permissions import Approval, PermissionRequest
from quarterdeck.providers.rpc import RpcSession
from quarterdeck.providers.session import QUESTION_PASSED_ON, Json, Launch, ProviderError
from quarterdeck.providers.usage import Meter, minus

ERROR_KINDS: dict[str, Failure] = {
    "contextWindowExceeded": "context_full",
    "usageLimitExceeded": "quota",
    "apiKeySpendLimitExceeded": "quota",
    "projectSpendLimitExceeded": "quota",
    "organizationSpendLimitExceeded": "quota",
    "rateLimitExceeded": "rate_limit",
    "serverOverloaded": "rate_limit",
    "unauthorized": "sign_in",
    # These count only without an HTTP status.
    "httpConnectionFailed": "network",
    "responseStreamConnectionFailed": "network",
    "responseStreamDisconnected": "network",
}
SHELL = re.compile(r"((/usr(/local)?|/opt/homebrew)?/bin/)?(ba|da|z)?sh")
TOOL_ITEMS = (
    "commandExecution",
    "fileChange",
    "mcpToolCall",
    "webSearch",
    "imageView",
    "collabAgentToolCall",
)


class CodexSession(RpcSession):
    RESERVED_FLAGS = ("--listen",)

    def __init__(self, launch: Launch, tree: ProcessTree, emit: Callable[[Event], None]) -> None:
        super().__init__(launch, tree, emit)
        self._turn_id: str | None = None
        self._completed: asyncio.Queue[Json] = asyncio.Queue()
        self._streamed_item: str | None = None
        self._patches: dict[str, tuple[str, str]] = {}
        self._recorded_steers: list[str] = []
        self._limits: Json = {}
        self._sub_agents: dict[str, Meter] = {}

    async def _handshake(self) -> None:
        client = {"name": "quarterdeck", "title": "Quarterdeck", "version": __version__}
        await self._call("initialize", {"clientInfo": client, "capabilities": {"experimentalApi": True}})
        self._notify("initialized", {})

    async def _enter(self) -> None:
        account = await self._call("account/read", {})
        if account.get("requiresOpenaiAuth") and not account.get("account"):
            raise self._error("", "sign_in")
        settings = {
            "cwd": str(self._launch.cwd),
            "model": self._launch.model,
            "config": self._config(),
            # Its own sandbox makes .git read-only, cuts off the hub, and inside ours skips commands silently.
            "sandbox": "danger-full-access",
            "approvalPolicy": "untrusted" if self._launch.ask else "on-request",
            "approvalsReviewer": "user",
        }
        if resume := self._launch.resume:
            # The turns would all come on one line, however long the thread is.
            thread = {"threadId": resume, "excludeTurns": True}
            opened = await self._call_to_resume("thread/resume", {**settings, **thread})
            self._expect_session(opened["thread"]["id"])
        else:
            opened = await self._call("thread/start", settings)
        self.session_id = opened["thread"]["id"]
        self._meter.use_model(opened.get("model"))

    async def _list_models(self) -> Offer:
        page = await self._call("model/list", {})
        models = page["data"]
        while cursor := page.get("nextCursor"):
            page = await self._call("model/list", {"cursor": cursor})
            models += page["data"]
        return Offer.of([_model(model) for model in models])

    def _config(self) -> Json:
        """Laid over the user's config.toml for this thread alone."""
        env = self._launch.env
        config: Json = {
            # Otherwise Codex records each checkout in config.toml.
            "projects": {str(self._launch.cwd): {"trust_level": "trusted"}},
            # A login shell resets PATH, and the user's policy may drop variables that look like secrets.
            "allow_login_shell": False,
            **{
                f"shell_environment_policy.set.{name}": value
                for name, value in {**env, **self._tree.mark_variable}.items()
                if name == "PATH" or name.startswith("QD_")
            },
        }
        for name, server in self._launch.own_servers.items():
            if transport(server) == "sse":
                self._left_out(f"the MCP server `{name}`", "it has no SSE")
            else:
                config[f"mcp_servers.{name}"] = _server(server, asks=bool(self._launch.ask))
        if mcp := self._launch.mcp:
            ours = ToolServer(url=mcp.url, headers={"Authorization": f"Bearer {mcp.token}"})
            # Unless it is required, the first turn may begin without its tools.
            config[f"mcp_servers.{mcp.name}"] = _server(ours, asks=False) | {"required": True}
        return config

    async def _converse(self, text: str) -> None:
        self._turn_id = None
        await self._call("turn/start", self._input(text) | {"effort": self._launch.effort})
        turn = await self._completed.get()
        if turn["status"] != "completed":
            raise self._failure(turn.get("error") or {"message": f"its turn ended as `{turn['status']}`"})

    def _input(self, text: str) -> Json:
        return {"threadId": self.session_id, "input": [{"type": "text", "text": text}]}

    def _failure(self, error: Json) -> ProviderError:
        detail = error.get("additionalDetails") or error["message"]
        kind, status = error.get("codexErrorInfo"), None
        if isinstance(kind, dict):
            [(kind, fields)] = kind.items()
            status = fields.get("httpStatusCode")
        elif kind == "internalServerError":
            status = 500
        failure = (not status and ERROR_KINDS.get(kind or "")) or classify(detail, status)
        return self._error(detail, failure, status=status, retry_after=self._seconds_until_reset())

    def _seconds_until_reset(self) -> float | None:
        """Work can go on when the last of the full windows has reset."""
        windows = (self._limits.get(name) or {} for name in ("primary", "secondary"))
        resets = [
            window["resetsAt"]
            for window in windows
            if window.get("resetsAt") and window["usedPercent"] >= 100
        ]
        return max(max(resets) - time.time(), 0) if resets else None

    def _steer(self, id: str, text: str) -> bool:
        if self._turn_id is None:
            return False
        self._spawn(self._offer_steer(id, text))
        return True

    async def _offer_steer(self, id: str, text: str) -> None:
        steer = {"expectedTurnId": self._turn_id, "clientUserMessageId": id}
        try:
            await self._call("turn/steer", self._input(text) | steer)
        except ProviderError:
            self._steered(id, heard=False)

    def _confirm_steers(self) -> None:
        """A turn may record a steer as it ends. Only a later word of the model shows that it was heard."""
        while self._recorded_steers:
            self._steered(self._recorded_steers.pop(), heard=True)

    def _cancel(self) -> None:
        params = {"threadId": self.session_id, "turnId": self._turn_id}
        self._send({"id": "cancel", "method": "turn/interrupt", "params": params})

    def _notified(self, method: str, params: Json) -> None:
        match method:
            case "account/rateLimits/updated":
                self._limits |= {key: value for key, value in params["rateLimits"].items() if value}
            case "serverRequest/resolved":
                self._approvals.withdraw(params["requestId"])
            case "item/started" | "item/completed":
                self._item_changed(params["item"], has_ended=method == "item/completed")
        if params.get("threadId") == (self.session_id or self._launch.resume):
            self._thread_notified(method, params)
        elif method == "thread/tokenUsage/updated" and self.session_id:  # sub-agents share the pipe
            self._count_sub_agent(params)

    def _count_sub_agent(self, params: Json) -> None:
        """Its thread has a total of its own, which may start from its parent's."""
        thread, usage = params["threadId"], params["tokenUsage"]
        if thread not in self._sub_agents:
            self._sub_agents[thread] = Meter(self._emit, minus(_usage(usage["total"]), _usage(usage["last"])))
            self._sub_agents[thread].use_model(self._meter.model)
        _count(self._sub_agents[thread], usage)

    def _thread_notified(self, method: str, params: Json) -> None:
        match method:
            case "turn/started":
                self._turn_id = params["turn"]["id"]
            case "turn/completed":
                self._completed.put_nowait(params.get("turn") or {})
            case "item/agentMessage/delta":
                self._streamed_item = params["itemId"]
                self._transcript.text(params["delta"])
            case "item/reasoning/summaryTextDelta" | "item/reasoning/textDelta":
                self._transcript.thinking(params["delta"])
            case "item/reasoning/summaryPartAdded" if params["summaryIndex"]:
                self._transcript.thinking("\n\n")
            case "item/started" if params["item"]["type"] == "userMessage":
                self._recorded_steers.append(params["item"].get("clientId"))
            case "item/started" if params["item"]["type"] in ("agentMessage", "reasoning"):
                self._confirm_steers()
            case "item/started" if params["item"]["type"] in TOOL_ITEMS:
                self._confirm_steers()
                self._tool_started(params["item"])
            case "item/completed" if params["item"]["type"] in TOOL_ITEMS:
                self._tool_ended(params["item"])
            case "item/completed" if params["item"]["type"] == "agentMessage":
                self._message_ended(params["item"])
            case "thread/tokenUsage/updated" if params["turnId"] == self._turn_id:
                _count(self._meter, params["tokenUsage"])
            case "thread/tokenUsage/updated":  # a resume repeats where the thread stood
                self._meter.rebase_tokens(_usage(params["tokenUsage"]["total"]))
            case "model/rerouted":
                self._meter.use_model(params["toModel"])
            case "error" if params["willRetry"]:
                error = params["error"]
                self._retrying(error.get("additionalDetails") or error["message"], self._failure(error))

    def _item_changed(self, item: Json, *, has_ended: bool) -> None:
        """In any thread: the work of a sub-agent is progress, and it asks for leave too."""
        if item["type"] != "userMessage":
            self._watchdog.progress()
        if has_ended:
            self._patches.pop(item["id"], None)
        elif item["type"] == "fileChange":
            self._patches[item["id"]] = _patch(item["changes"])  # a request for leave only has the item's id

    def _message_ended(self, item: Json) -> None:
        if item["id"] != self._streamed_item:
            self._transcript.text(item["text"])
        self._transcript.paragraph()
        for question in item.get("questions") or []:
            self._transcript.question(question["title"], question.get("options") or [])

    def _tool_started(self, item: Json) -> None:
        match item:
            case {"type": "commandExecution", "commandActions": [{"command": unwrapped}]}:
                self._transcript.tool_use(item["id"], "shell", item["command"], unwrapped)
            case {"type": "commandExecution", "command": command}:
                self._transcript.tool_use(item["id"], "shell", command, command)
            case {"type": "fileChange", "changes": changes}:
                self._transcript.tool_use(item["id"], "edit", *_patch(changes))
            case {"type": "mcpToolCall", "server": server, "tool": tool}:
                self._transcript.tool_use(item["id"], f"{server}.{tool}", item["arguments"])
            case _:
                self._transcript.tool_use(item["id"], item["type"], item)

    def _tool_ended(self, item: Json) -> None:
        output = (
            item.get("aggregatedOutput") or item.get("result") or (item.get("error") or {}).get("message")
        )
        self._transcript.tool_result(item["id"], output, failed=item.get("status") in ("failed", "declined"))

    def _asked(self, method: str, params: Json) -> Json | Approval | None:
        accept, decline = {"decision": "accept"}, {"decision": "decline"}
        match method:
            case "item/commandExecution/requestApproval":
                return Approval(_command_request(params), accept, decline)
            case "item/fileChange/requestApproval":
                patch = self._patches.get(params["itemId"]) or (params, params.get("reason") or "")
                return Approval(PermissionRequest.of("edit", *patch), accept, decline)
            case "item/permissions/requestApproval":
                wanted = params["permissions"]
                request = PermissionRequest.of("permissions", wanted, params.get("reason") or "")
                return Approval(request, {"permissions": wanted, "scope": "turn"}, {"permissions": {}})
            case "mcpServer/elicitation/request":
                # An empty form asks for leave to call a tool. Nobody is here to fill in any other.
                if (params.get("requestedSchema") or {}).get("properties") != {}:
                    return {"action": "decline"}
                arguments = (params.get("_meta") or {}).get("tool_params") or {}
                request = PermissionRequest.of(params["serverName"], arguments, params["message"])
                return Approval(request, {"action": "accept", "content": {}}, {"action": "decline"})
            case "item/tool/requestUserInput":
                for question in params["questions"]:
                    choices = [option["label"] for option in question.get("options") or []]
                    self._transcript.question(question["question"], choices)
                reply = {"answers": [QUESTION_PASSED_ON]}
                return {"answers": {question["id"]: reply for question in params["questions"]}}
        return None


def _server(server: ToolServer, *, asks: bool) -> Json:
    if transport(server) == "stdio":
        place: Json = {"command": server.command, "args": server.args, "env": server.env}
    else:
        place = {"url": server.url, "http_headers": server.headers}
    return place | {"default_tools_approval_mode": "prompt" if asks else "approve"}


def _model(model: Json) -> Model:
    efforts = tuple(level["reasoningEffort"] for level in model["supportedReasoningEfforts"])
    return Model(model["model"], model["displayName"], model["isDefault"], efforts)


def _patch(changes: list[Json]) -> tuple[str, str]:
    """The whole of it, and its paths."""
    whole = "\n".join(f"{change['path']}\n{change['diff']}" for change in changes)
    return whole, ", ".join(change["path"] for change in changes)


def _command_request(params: Json) -> PermissionRequest:
    """Codex's own reading of a command leaves parts out, so it decides nothing here."""
    command = params.get("command") or ""
    script = command
    with suppress(ValueError):
        match shlex.split(command):
            case [shell, "-c" | "-lc", inner] if SHELL.fullmatch(shell):
                script = inner
    whole = "\n".join(
        filter(None, (command, params.get("cwd") and f"in {params['cwd']}", params.get("reason")))
    )
    return PermissionRequest.of("shell", whole, script, reads_only=only_reads(script))


def _count(meter: Meter, usage: Json) -> None:
    writes = (usage.get("last") or {}).get("cacheWriteInputTokens") or 0
    meter.reach_tokens(_usage(usage["total"]), cache_writes=writes, one_request=True)


def _usage(counts: Json) -> Usage:
    cached = counts["cachedInputTokens"]
    return Usage(counts["inputTokens"] - cached, cached, counts["outputTokens"])
