"""The protocol of `codex app-server`."""

import asyncio
from collections.abc import Callable

from quarterdeck import __version__
from quarterdeck.model.events import Event, Usage
from quarterdeck.process.tree import ProcessTree
from quarterdeck.providers import permissions
from quarterdeck.providers.failures import classify
from quarterdeck.providers.rpc import RpcSession
from quarterdeck.providers.session import QUESTION_PASSED_ON, Json, Launch

TOOL_ITEMS = (
    "commandExecution",
    "fileChange",
    "mcpToolCall",
    "webSearch",
    "imageView",
    "collabAgentToolCall",
)


class CodexSession(RpcSession):
    def __init__(self, launch: Launch, tree: ProcessTree, emit: Callable[[Event], None]) -> None:
        super().__init__(launch, tree, emit)
        self._turn_id: str | None = None
        self._completed: asyncio.Queue[Json] = asyncio.Queue()
        self._streamed_item: str | None = None

    async def _handshake(self) -> None:
        client = {"name": "quarterdeck", "title": "Quarterdeck", "version": __version__}
        await self._call("initialize", {"clientInfo": client, "capabilities": {"experimentalApi": True}})
        self._notify("initialized", {})
        account = await self._call("account/read", {})
        if account.get("requiresOpenaiAuth") and not account.get("account"):
            raise self._error("", "sign_in")
        settings = {
            "cwd": str(self._launch.cwd),
            "model": self._launch.model,
            "config": self._config(),
            **permissions.CODEX_POLICY,
        }
        if resume := self._launch.resume:
            # The turns would all come on one line, however long the thread is.
            thread = {"threadId": resume, "excludeTurns": True}
            opened = await self._call_to_resume("thread/resume", {**settings, **thread})
        else:
            opened = await self._call("thread/start", settings)
        self.session_id = opened["thread"]["id"]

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
        if mcp := self._launch.mcp:
            config[f"mcp_servers.{mcp.name}"] = {
                "url": mcp.url,
                "http_headers": {"Authorization": f"Bearer {mcp.token}"},
                "required": True,  # or the first turn may begin without its tools
            }
        return config

    async def _converse(self, text: str) -> None:
        await self._call(
            "turn/start", {"threadId": self.session_id, "input": [{"type": "text", "text": text}]}
        )
        turn = await self._completed.get()
        if turn["status"] != "completed":
            error = turn.get("error") or {"message": f"its turn ended as `{turn['status']}`"}
            raise self._error(error["message"], classify(f"{error.get('codexErrorInfo')} {error['message']}"))

    def _cancel(self) -> None:
        params = {"threadId": self.session_id, "turnId": self._turn_id}
        self._send({"id": "cancel", "method": "turn/interrupt", "params": params})

    def _notified(self, method: str, params: Json) -> None:
        if params.get("threadId") != (self.session_id or self._launch.resume):
            return  # sub-agents share the pipe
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
            case "item/started" if params["item"]["type"] in TOOL_ITEMS:
                self._tool_started(params["item"])
            case "item/completed" if params["item"]["type"] in TOOL_ITEMS:
                self._tool_ended(params["item"])
            case "item/completed" if params["item"]["type"] == "agentMessage":
                self._message_ended(params["item"])
            case "thread/tokenUsage/updated" if params["turnId"] == self._turn_id:
                self._count(_totals(params))
            case "thread/tokenUsage/updated":  # a resume repeats where the thread stood
                self.totals = _totals(params)
            case "error" if params["willRetry"]:
                self._retrying(params["error"].get("additionalDetails") or params["error"]["message"])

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
                patch = "\n".join(f"{change['path']}\n{change['diff']}" for change in changes)
                paths = ", ".join(change["path"] for change in changes)
                self._transcript.tool_use(item["id"], "edit", patch, paths)
            case {"type": "mcpToolCall", "server": server, "tool": tool}:
                self._transcript.tool_use(item["id"], f"{server}.{tool}", item["arguments"])
            case _:
                self._transcript.tool_use(item["id"], item["type"], item)

    def _tool_ended(self, item: Json) -> None:
        output = (
            item.get("aggregatedOutput") or item.get("result") or (item.get("error") or {}).get("message")
        )
        self._transcript.tool_result(item["id"], output, failed=item.get("status") in ("failed", "declined"))

    def _asked(self, method: str, params: Json) -> Json | None:
        def allowed() -> bool:
            return permissions.allows(permissions.PermissionRequest(method, params))

        match method:
            case "item/commandExecution/requestApproval" | "item/fileChange/requestApproval":
                return {"decision": "accept" if allowed() else "decline"}
            case "item/permissions/requestApproval":
                return {"permissions": params["permissions"] if allowed() else {}, "scope": "turn"}
            case "mcpServer/elicitation/request":
                # An empty form asks for leave to call a tool. Nobody is here to fill in any other.
                is_approval = (params.get("requestedSchema") or {}).get("properties") == {}
                return (
                    {"action": "accept", "content": {}}
                    if is_approval and allowed()
                    else {"action": "decline"}
                )
            case "item/tool/requestUserInput":
                for question in params["questions"]:
                    choices = [option["label"] for option in question.get("options") or []]
                    self._transcript.question(question["question"], choices)
                reply = {"answers": [QUESTION_PASSED_ON]}
                return {"answers": {question["id"]: reply for question in params["questions"]}}
        return None


def _totals(params: Json) -> Usage:
    total = params["tokenUsage"]["total"]
    cached = total["cachedInputTokens"]
    return Usage(total["inputTokens"] - cached, cached, total["outputTokens"])
