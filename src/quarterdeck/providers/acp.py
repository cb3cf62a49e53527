"""The Agent Client Protocol, which Gemini CLI and many other agents speak."""

import asyncio
import difflib
import re
import shutil
from collections.abc import Callable

from quarterdeck import __version__
from quarterdeck.model.events import Event, Usage
from quarterdeck.process.tree import ProcessTree
from quarterdeck.providers import permissions
from quarterdeck.providers.failures import classify, last_words
from quarterdeck.providers.rpc import RpcSession
from quarterdeck.providers.session import Json, Launch, McpServer, ProviderError, ResumeRefused
from quarterdeck.providers.transcript import as_text
from quarterdeck.providers.usage import ticks

LATE_ANSWER_SECONDS = 0.25
# Some agents end a failed turn like any other, with the error as their last words.
ERROR_AS_TEXT = re.compile(r"Error: |HTTP \d{3}: |API call failed")
RETRY_AS_THOUGHT = re.compile(r"\[Retry \d+/\d+\] ")
LOST_SESSION = re.compile(r"session not found|no session found|unknown session", re.IGNORECASE)


class AcpSession(RpcSession):
    def __init__(self, launch: Launch, tree: ProcessTree, emit: Callable[[Event], None]) -> None:
        super().__init__(launch, tree, emit)
        self._open_tools: dict[str, Json] = {}
        self._last_chunk = ""
        self._is_copilot = False
        # Some agents load any id without complaint, and object only to the first prompt.
        self._resume_in_doubt = bool(launch.resume)

    async def _handshake(self) -> None:
        client = {"name": "quarterdeck", "version": __version__}
        agent = await self._call(
            "initialize", {"protocolVersion": 1, "clientInfo": client, "clientCapabilities": {}}
        )
        self._is_copilot = (agent.get("agentInfo") or {}).get("name") == "Copilot"
        can = agent.get("agentCapabilities") or {}
        mcp, resume = self._launch.mcp, self._launch.resume
        place = {"cwd": str(self._launch.cwd), "mcpServers": [self._mcp_server(mcp, can)] if mcp else []}
        if resume:
            session = await self._call_to_resume(_resume_method(can), {"sessionId": resume, **place})
        else:
            session = await self._call("session/new", place)
        self.session_id = resume or session["sessionId"]
        if self._launch.model:
            try:
                await self._choose_model(self._launch.model, session.get("configOptions") or [])
            except ProviderError as error:
                advice = f"That was on choosing the model {self._launch.model}; `qd agent edit` changes it."
                raise ProviderError(error.failure, f"{error} {advice}") from None

    def _mcp_server(self, mcp: McpServer, can: Json) -> Json:
        if (can.get("mcpCapabilities") or {}).get("http"):
            header = {"name": "Authorization", "value": f"Bearer {mcp.token}"}
            return {"type": "http", "name": mcp.name, "url": mcp.url, "headers": [header]}
        env = self._launch.env
        program, *args = mcp.stdio_argv
        return {
            "name": mcp.name,
            "command": shutil.which(program, path=env.get("PATH")) or program,
            "args": args,
            "env": [{"name": name, "value": env[name]} for name in env if name.startswith("QD_")],
        }

    async def _choose_model(self, model: str, options: list[Json]) -> None:
        session = {"sessionId": self.session_id}
        if option := next((option for option in options if option.get("category") == "model"), None):
            await self._call(
                "session/set_config_option", {**session, "configId": option["id"], "value": model}
            )
        else:
            await self._call("session/set_model", {**session, "modelId": model})

    async def _converse(self, text: str) -> None:
        self._last_chunk = ""
        earlier_stderr = self._tree.stderr_tail
        prompt = {"sessionId": self.session_id, "prompt": [{"type": "text", "text": text}]}
        try:
            result = await self._call("session/prompt", prompt)
        except ProviderError as error:
            if LOST_SESSION.search(str(error)):
                self._doubt_resume()
            raise
        usage = _usage(result.get("usage") or {})
        self._transcript.spent(usage)
        if (reason := result["stopReason"]) != "end_turn":
            if reason == "refusal":
                self._doubt_resume()
            raise self._error(f"it stopped early with the reason `{reason}`")
        if not self._transcript.answer:
            await asyncio.sleep(LATE_ANSWER_SECONDS)
        if not self._transcript.answer:
            self._raise_if_known(last_words(self._tree.stderr_tail.removeprefix(earlier_stderr)))
        elif not usage.output_tokens and ERROR_AS_TEXT.match(self._last_chunk):
            self._raise_if_known(self._last_chunk)
        self._resume_in_doubt = False

    def _doubt_resume(self) -> None:
        if self._resume_in_doubt and self._transcript.is_empty:
            raise ResumeRefused(f"{self._launch.name} refused the first prompt after resuming.")

    def _raise_if_known(self, error: str) -> None:
        if classify(error) != "provider":
            raise self._error(error)

    def _cancel(self) -> None:
        self._notify("session/cancel", {"sessionId": self.session_id})

    def _refusal(self, error: Json) -> ProviderError:
        code, data = error.get("code"), error.get("data")
        status = code if code in range(400, 600) else None
        details = data.get("details", data) if isinstance(data, dict) else data
        return self._error(" ".join(str(part) for part in (status, error["message"], details) if part))

    def _notified(self, method: str, params: Json) -> None:
        # Outside a turn, updates are the history that a load replays.
        if method != "session/update" or not self._in_turn or params["sessionId"] != self.session_id:
            return
        match update := params["update"]:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": text}} if text:
                if self._is_copilot and text.startswith("Info: "):  # its own notice, not the model's words
                    self._transcript.note(text)
                else:
                    self._transcript.text(text)
                self._last_chunk = text
            case {"sessionUpdate": "agent_thought_chunk", "content": {"text": text}}:
                if retry := RETRY_AS_THOUGHT.match(text):
                    self._retrying(text[retry.end() :])
                else:
                    self._transcript.thinking(text)
            case {"sessionUpdate": "tool_call" | "tool_call_update"}:
                self._track_tool(update)
            case {"sessionUpdate": "usage_update", "cost": {"amount": amount, "currency": "USD"}}:
                self._count(Usage(cost_ticks=ticks(amount)))

    def _track_tool(self, update: Json) -> None:
        """A call is announced once, and then changes field by field."""
        id = update["toolCallId"]
        if id not in self._open_tools:
            if "title" not in update:
                return  # more about a call that has ended
            title = update["title"] or ""  # for Gemini, the only place that has the command
            arguments = update.get("rawInput") or f"{title}\n{_tool_text(update)}".strip()
            self._transcript.tool_use(id, update.get("kind") or "other", arguments, title)
        call = self._open_tools.setdefault(id, {})
        call.update((key, value) for key, value in update.items() if value)
        if call.get("status") in ("completed", "failed"):
            del self._open_tools[id]
            output = _tool_text(call) or call.get("rawOutput")
            self._transcript.tool_result(id, output, failed=call["status"] == "failed")

    def _asked(self, method: str, params: Json) -> Json | None:
        if method != "session/request_permission":
            return None
        call = params["toolCall"]
        allowed = permissions.allows(permissions.PermissionRequest(call.get("kind") or "other", call))
        offered = {option["kind"]: option["optionId"] for option in reversed(params["options"])}
        # "Always" is the last resort, as it can end up in the user's own settings.
        for kind in ("allow_once", "allow_always") if allowed else ("reject_once",):
            if kind in offered:
                return {"outcome": {"outcome": "selected", "optionId": offered[kind]}}
        return {"outcome": {"outcome": "cancelled"}}


def _resume_method(can: Json) -> str:
    if can.get("loadSession"):
        return "session/load"
    if "resume" in (can.get("sessionCapabilities") or {}):
        return "session/resume"
    raise ResumeRefused("The agent cannot resume sessions.")


def _tool_text(call: Json) -> str:
    return "\n".join(
        _diff(block) if block.get("type") == "diff" else as_text(block) for block in call.get("content") or []
    )


def _diff(block: Json) -> str:
    old, new = (block.get("oldText") or "").splitlines(), block["newText"].splitlines()
    return "\n".join(difflib.unified_diff(old, new, block["path"], block["path"], lineterm=""))


def _usage(turn: Json) -> Usage:
    sent, cached, output = turn.get("inputTokens"), turn.get("cachedReadTokens"), turn.get("outputTokens")
    if sent is None or output is None:
        return Usage()
    # Agents differ on whether the input holds the cached tokens. Only their total tells.
    if turn.get("totalTokens") in (sent + output, sent + output + (turn.get("thoughtTokens") or 0)):
        return Usage(sent - (cached or 0), cached, turn["totalTokens"] - sent)
    return Usage(sent + (turn.get("cachedWriteTokens") or 0), cached, output)
