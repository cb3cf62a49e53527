"""The Agent Client Protocol, which Gemini CLI and many other agents speak."""

import asyncio
import re
import shutil
from collections.abc import Callable

from quarterdeck import __version__
from quarterdeck.model.events import Event, Usage
from quarterdeck.model.records import ToolServer
from quarterdeck.process.tree import ProcessTree
from quarterdeck.providers import acp_shapes as shapes
from quarterdeck.providers.failures import LOST_SESSION
from quarterdeck.providers.launch import transport
from quarterdeck.providers.offer import Offer
from quarterdeck.providers.permissions import Approval
from quarterdeck.providers.rpc import RpcSession
from quarterdeck.providers.session import Json, Launch, McpServer, ProviderError, ResumeRefused
from quarterdeck.providers.transcript import describe
from quarterdeck.providers.usage import growth, ticks

PROTOCOL_VERSION = 1
QUIET_SECONDS = 0.25
MAX_QUIET_WAITS = 8
# Some agents end a failed turn like any other, with the error as their last words.
GAVE_UP = "API call failed after"
ERROR_AS_TEXT = re.compile(r"Error: |HTTP \d{3}: |API call failed")
RETRY_AS_THOUGHT = re.compile(r"\[Retry \d+/\d+\] ")
NO_CHOICE = {"outcome": {"outcome": "cancelled"}}


class AcpSession(RpcSession):
    RESERVED_FLAGS = (
        "--prompt",
        "--output-format",
        "--input-format",
        "--resume",
        "--yolo",
        "--approval-mode",
    )

    def __init__(self, launch: Launch, tree: ProcessTree, emit: Callable[[Event], None]) -> None:
        super().__init__(launch, tree, emit)
        self._can: Json = {}
        self._open_tools: dict[str, Json] = {}
        self._last_chunk = ""
        self._chunks = 0
        self._counted = Usage()
        self._is_copilot = False
        # Some agents load any id without complaint, and object only to the first prompt.
        self._resume_in_doubt = bool(launch.resume)

    # Opening.

    async def _handshake(self) -> None:
        client = {"name": "quarterdeck", "version": __version__}
        agent = await self._call(
            "initialize",
            {"protocolVersion": PROTOCOL_VERSION, "clientInfo": client, "clientCapabilities": {}},
        )
        about = agent.get("agentInfo") or {}
        self._version, self._is_copilot = about.get("version"), about.get("name") == "Copilot"
        self._can = agent.get("agentCapabilities") or {}
        if isinstance(version := agent.get("protocolVersion"), int) and version > PROTOCOL_VERSION:
            raise self._error(f"it speaks version {version} of ACP, not {PROTOCOL_VERSION}", "bad_version")

    async def _enter(self) -> None:
        launch, row = self._launch, self._launch.provider
        session = await self._open_session()
        # Before the model: a change of mode may bring the mode's own.
        if mode := row.ask_mode if launch.ask else row.auto_mode:
            await self._configure("session/set_mode", modeId=mode)
        for id, value in (row.ask_options if launch.ask else row.auto_options).items():
            await self._configure("session/set_config_option", configId=id, value=value)
        if launch.model and not row.model_args:
            session |= await self._choose_model(launch.model, session)
        if launch.effort and not row.effort_args:
            await self._choose_effort(launch.effort, session)
        self._meter.use_model((row.sets_model and launch.model) or shapes.current_model(session))

    async def _list_models(self) -> Offer:
        return shapes.offer(await self._open_session())

    async def _open_session(self) -> Json:
        await self._authenticate()
        place: Json = {"cwd": str(self._launch.cwd), "mcpServers": self._mcp_servers()}
        if key := self._launch.provider.cwd_meta:
            place["_meta"] = {key: place["cwd"]}
        if resume := self._launch.resume:
            session = await self._call_to_resume(self._resume_method(), {"sessionId": resume, **place})
            self._expect_session(shapes.session_named(session) or resume)
        else:
            session = await self._call("session/new", place)
        self.session_id = resume or session["sessionId"]
        return session

    async def _authenticate(self) -> None:
        for method, variable in self._launch.provider.auth_methods.items():
            if not variable or self._launch.env.get(variable):
                try:
                    await self._call("authenticate", {"methodId": method, "_meta": {"headless": True}})
                except ProviderError as error:
                    if error.failure != "provider" or error.passing:
                        raise
                    raise self._error(f"it refused the method `{method}`", "sign_in") from None
                return

    def _resume_method(self) -> str:
        if self._can.get("loadSession"):
            return "session/load"
        if self._has("resume"):
            return "session/resume"
        raise ResumeRefused("The agent cannot resume sessions.")

    def _has(self, capability: str) -> bool:
        return (self._can.get("sessionCapabilities") or {}).get(capability) not in (None, False)

    def _mcp_servers(self) -> list[Json]:
        advertised = [kind for kind, has in (self._can.get("mcpCapabilities") or {}).items() if has]
        named = self._launch.provider.mcp_transports
        takes = ("stdio", *advertised) if named is None else named
        mcp = self._launch.mcp
        ours = {mcp.name: self._our_server(mcp, over_http="http" in takes)} if mcp else {}
        servers = []
        for name, server in (ours | self._launch.own_servers).items():
            if transport(server) in takes:
                servers.append(self._mcp_server(name, server))
            else:
                self._left_out(f"the MCP server `{name}`", f"it has no MCP over {transport(server)}")
        return servers

    def _our_server(self, mcp: McpServer, *, over_http: bool) -> ToolServer:
        if over_http:
            return ToolServer(url=mcp.url, headers={"Authorization": f"Bearer {mcp.token}"})
        env = {name: value for name, value in self._launch.env.items() if name.startswith("QD_")}
        return ToolServer(command=mcp.stdio_argv[0], args=mcp.stdio_argv[1:], env=env)

    def _mcp_server(self, name: str, server: ToolServer) -> Json:
        if transport(server) != "stdio":
            return {
                "type": transport(server),
                "name": name,
                "url": server.url,
                "headers": _pairs(server.headers),
            }
        program = shutil.which(server.command or "", path=self._launch.env.get("PATH")) or server.command
        return {"name": name, "command": program, "args": server.args, "env": _pairs(server.env)}

    async def _configure(self, method: str, **params: str) -> Json:
        try:
            return await self._call(method, {"sessionId": self.session_id, **params})
        except ProviderError as error:
            self._doubt_resume(error)
            raise

    async def _choose_model(self, model: str, session: Json) -> Json:
        """The options that come with the model."""
        if not self._launch.provider.sets_model:
            self._left_out(f"the model {model}", "choose it in the CLI's own settings")
            return {}
        try:
            if option := shapes.option_for(session, "model"):
                return await self._configure("session/set_config_option", configId=option["id"], value=model)
            return await self._configure("session/set_model", modelId=model)
        except ProviderError as error:
            error.args = (f"{error} That was on choosing the model {model}; `qd agent edit` changes it.",)
            raise

    async def _choose_effort(self, effort: str, session: Json) -> None:
        option = shapes.option_for(session, *shapes.EFFORT_OPTIONS)
        levels = [choice["value"] for choice in shapes.choices(option)]
        if option and effort in levels:
            await self._configure("session/set_config_option", configId=option["id"], value=effort)
        else:
            self._left_out(f"the reasoning level {effort}", f"it offers {', '.join(levels) or 'none'}")

    # A turn.

    async def _converse(self, text: str) -> None:
        self._last_chunk = ""
        if self._launch.provider.usage_scope == "turn":
            self._counted = Usage()
        before, refusals = self.totals, self._approvals.refusals
        prompt = {"sessionId": self.session_id, "prompt": [{"type": "text", "text": text}]}
        try:
            result = await self._call("session/prompt", prompt)
        except ProviderError as error:
            self._doubt_resume(error)
            raise
        self._meter.use_model(shapes.model_that_worked(result))
        self._count_tokens(shapes.counts_in(result))
        reason = result["stopReason"]
        # An agent may take a refusal, or a question that got no choice, as a cancel.
        if reason == "cancelled" and self._approvals.refusals > refusals and not self._is_cancelled:
            self._transcript.note(f"{self._launch.name} ended its turn at the refusal.")
        elif reason != "end_turn" and not (reason == "cancelled" and self._transcript.questions):
            if reason == "refusal":
                self._doubt_resume()
            raise self._error(f"it stopped early with the reason `{reason}`")
        if self._launch.provider.late_text or not self._transcript.answer:
            await self._await_quiet()
        if failure := self._hidden_failure(has_output=self.totals.output_tokens != before.output_tokens):
            raise failure
        self._resume_in_doubt = False

    async def _await_quiet(self) -> None:
        for _ in range(MAX_QUIET_WAITS):
            chunks = self._chunks
            await asyncio.sleep(QUIET_SECONDS)
            if self._chunks == chunks:
                return

    def _hidden_failure(self, *, has_output: bool) -> ProviderError | None:
        if not self._transcript.answer:
            return None if self._transcript.questions else self._error_on_stderr()
        # Tokens of output show that a model said the words, unless they paid for a tool call.
        may_be_the_clis = not has_output or (
            self._transcript.used_tools and self._last_chunk.startswith(GAVE_UP)
        )
        return (
            self._known_error(self._last_chunk)
            if may_be_the_clis and ERROR_AS_TEXT.match(self._last_chunk)
            else None
        )

    def _doubt_resume(self, error: ProviderError | None = None) -> None:
        is_lost = error is None or LOST_SESSION.search(str(error))
        if is_lost and self._resume_in_doubt and self._transcript.is_empty:
            raise ResumeRefused(f"{self._launch.name} turned out not to have the session.")

    def _cancel(self) -> None:
        self._notify("session/cancel", {"sessionId": self.session_id})

    def _leave(self) -> None:
        """Some agents lease a session to one process, until that closes it."""
        if self.session_id and self._has("close"):
            params = {"sessionId": self.session_id}
            self._send({"jsonrpc": "2.0", "id": "close", "method": "session/close", "params": params})

    def _refusal(self, error: Json) -> ProviderError:
        code, data = error.get("code"), error.get("data")
        fields = data if isinstance(data, dict) else {}
        codes = (code, fields.get("status"), fields.get("statusCode"), fields.get("http_status"))
        status = next((number for number in codes if number in range(400, 600)), None)
        parts = (status, error["message"], fields.get("details", data))
        return self._error(" ".join(str(part) for part in parts if part), status=status)

    # Updates.

    def _notified(self, method: str, params: Json) -> None:
        if params.get("sessionId") != (self.session_id or self._launch.resume):
            return
        if method in ("session/update", "session/notification"):
            kind, update = shapes.kind_and_fields(params["update"])
            if kind == "usage_update":
                self._count_cost(update)
            if self._in_turn:  # outside one, updates are the history that a load replays
                self._updated(kind, update)
        elif method == "_reasonix.io/session/status_update" and self._in_turn:
            self._count_tokens(shapes.counts_in_status(params["status"]))
        elif method == "_session/retrying" and self._in_turn:
            self._retrying(f"{params.get('detail')}, {params.get('category')}")

    def _updated(self, kind: str, update: Json) -> None:
        match kind, update:
            case "agent_message_chunk", {"content": {"text": text}} if text:
                if self._is_copilot and text.startswith("Info: "):  # its own notice, not the model's words
                    self._transcript.note(text)
                else:
                    self._transcript.text(text)
                self._last_chunk = text
                self._chunks += 1
            case "agent_thought_chunk", {"content": {"text": text}}:
                if retry := RETRY_AS_THOUGHT.match(text):
                    self._retrying(text[retry.end() :])
                else:
                    self._transcript.thinking(text)
            case "tool_call" | "tool_call_update", _:
                self._track_tool(update)
            case "plan", _:
                self._watchdog.progress()
            case "agent_message_chunk" | "usage_update" | "turn_end", _:
                self._count_tokens(shapes.counts_in(update))

    def _track_tool(self, update: Json) -> None:
        """A call is announced once, and then changes field by field."""
        id = update["toolCallId"]
        if id not in self._open_tools:
            if "title" not in update:
                return  # more about a call that has ended
            self._open_tools[id] = {"firstTitle": update["title"] or ""}
            self._watchdog.progress()
        call = self._open_tools[id]
        call.update((key, value) for key, value in update.items() if value)
        has_ended = call.get("status") in ("completed", "failed")
        if "isShown" not in call and (
            has_ended or call.get("rawInput") or not shapes.is_draft(call | update)
        ):
            self._show_tool(id, call)
        if has_ended:
            del self._open_tools[id]
            output = shapes.tool_text(call) or call.get("rawOutput")
            self._transcript.tool_result(id, output, failed=call["status"] == "failed")

    def _show_tool(self, id: str, call: Json) -> None:
        call["isShown"] = True
        title = call.get("title") or ""  # for Gemini, the only place that has the command
        arguments = call.get("rawInput") or f"{title}\n{shapes.tool_text(call)}".strip()
        # A title of one word is the tool's name, and its arguments say more.
        summary = title if " " in title else describe(arguments)[0] or title
        self._transcript.tool_use(id, call.get("kind") or "other", arguments, summary)

    # Usage.

    def _count_cost(self, update: Json) -> None:
        """A cost of zero is what agents report for a model that they have no price for."""
        match update:
            case {"cost": {"amount": amount, "currency": "USD"}} if total := ticks(amount):
                self._meter.estimates = False
                if self._in_turn:
                    self._meter.reach_cost(total)
                elif self._turn is None:  # a load says where the session stood
                    self._meter.rebase_cost(total)

    def _count_tokens(self, counts: Json) -> None:
        if not counts:
            return
        usage, writes = shapes.usage(counts), shapes.cache_writes(counts)
        match self._launch.provider.usage_scope:
            case "request":
                self._meter.add(usage, cache_writes=writes, one_request=True)
            case "session":
                self._meter.reach_tokens(usage)
                if usage.cost_ticks:
                    self._meter.reach_cost(usage.cost_ticks)
            case "turn" | "process":  # each figure repeats the earlier ones of its scope
                if usage.tokens >= self._counted.tokens:
                    self._meter.add(growth(self._counted, usage), cache_writes=writes)
                    self._counted = usage

    # Requests.

    def _asked(self, method: str, params: Json) -> Json | Approval | None:
        if method != "session/request_permission":
            return None
        options, asked = params["options"], params["toolCall"]
        # A request may hold as little as the id of a call that was announced before.
        call = {"firstTitle": asked.get("title")} | self._open_tools.get(asked.get("toolCallId"), {})
        call.update((key, value) for key, value in asked.items() if value)
        if (draft := self._open_tools.get(call.get("toolCallId", ""))) and "isShown" not in draft:
            draft.update(call)
            self._show_tool(call["toolCallId"], draft)
        if shapes.is_question(call, options):
            answers = [option["name"] for option in options if not option["optionId"].endswith(":cancel")]
            self._transcript.question(shapes.tool_text(call) or call["title"], answers)
            return NO_CHOICE
        # "Always" is the last resort, as it can end up in the user's own settings.
        granted = _choice(options, "allow_once", "allow_always")
        if self._launch.mcp and shapes.calls_server(call, self._launch.mcp.name):
            return granted
        request = shapes.permission_request(call, command_in_title=self._launch.provider.command_in_title)
        return Approval(request, granted, _choice(options, "reject_once"), NO_CHOICE)


def _choice(options: list[Json], *kinds: str) -> Json:
    for kind in kinds:
        for option in options:
            if option["kind"] == kind:
                return {"outcome": {"outcome": "selected", "optionId": option["optionId"]}}
    return NO_CHOICE


def _pairs(values: dict[str, str]) -> list[Json]:
    return [{"name": name, "value": value} for name, value in values.items()]
