"""The ways in which ACP agents differ."""

import json
import shlex

import pytest

from quarterdeck.model.events import Note, Thinking, ToolResult, ToolUse, Usage
from quarterdeck.model.records import ToolServer
from quarterdeck.providers.offer import Model, Offer
from quarterdeck.providers.session import Launch, McpServer, ProviderError, ResumeRefused
from quarterdeck.providers.start import list_models
from tests.providers.driver import Person
from tests.providers.scripts import Acp, received, recorded, replay, step

acp = Acp()


@pytest.mark.parametrize(
    ("agent", "usage"),
    [
        ("copilot", Usage(160, 40, 20)),
        ("hermes", Usage(160, 40, 20)),
        ("opencode", Usage(80, 20, 10, 7_800_000)),
    ],
)
async def test_a_recorded_turn(driver, machine, agent, usage):
    turn = await driver.ask("Go", command=replay(machine, recorded(f"{agent}-write")))
    assert turn.answer == "Done."
    assert len(driver.of(ToolUse)) == 1
    assert driver.spent == usage


@pytest.mark.parametrize("agent", ["copilot", "hermes"])
@pytest.mark.parametrize(("status", "failure"), [(401, "sign_in"), (429, "rate_limit")])
async def test_an_error_passed_off_as_an_answer_fails(driver, machine, agent, status, failure):
    with pytest.raises(ProviderError) as raised:
        await driver.ask("Go", command=replay(machine, recorded(f"{agent}-error-{status}")))
    assert raised.value.failure == failure


@pytest.mark.parametrize("before", [[], acp.tool("")], ids=["at once", "after a tool"])
async def test_an_error_only_on_stderr_fails(driver, machine, before):
    with pytest.raises(ProviderError) as raised:
        await driver.ask("Go", command=replay(machine, acp.script(*before, acp.end(), stderr="HTTP 429\n")))
    assert raised.value.failure == "rate_limit"


async def test_geminis_retries_are_notes_until_they_are_too_many(driver, machine):
    with pytest.raises(ProviderError) as raised:
        await driver.ask("Go", command=replay(machine, recorded("gemini-error-429")))
    assert raised.value.failure == "rate_limit"
    assert (len(driver.of(Note)), driver.of(Thinking)) == (5, [])


async def test_a_turn_that_is_cut_short_fails(driver, machine):
    with pytest.raises(ProviderError, match="max_tokens"):
        await driver.ask("Go", command=replay(machine, acp.script(acp.text("Half"), acp.end("max_tokens"))))


async def test_an_answer_may_trail_the_end_of_the_turn(driver, machine):
    assert (
        await driver.ask("Go", command=replay(machine, acp.script(acp.end(), acp.text("Late"))))
    ).answer == "Late"


async def test_an_edit_is_shown_as_a_diff(driver, machine):
    diff = {"type": "diff", "path": "a.txt", "oldText": "old\n", "newText": "new\n"}
    call = acp.update("tool_call", toolCallId="t", title="Edit a.txt", status="failed", content=[diff])
    await driver.ask("Go", command=replay(machine, acp.script(call, acp.end())))
    assert driver.of(ToolResult) == [
        ToolResult(id="t", output="--- a.txt\n+++ a.txt\n@@ -1 +1 @@\n-old\n+new", failed=True)
    ]


@pytest.mark.parametrize(
    "steps",
    [
        [step({"id": 1, "result": {}})],
        acp.script(acp.end("refusal")),
        acp.script({"id": 3, "error": {"code": -32602, "message": "Session not found: s"}}),
    ],
    ids=["cannot load", "refuses the prompt", "misses the session late"],
)
async def test_a_resume_that_did_not_resume(driver, machine, steps):
    with pytest.raises(ResumeRefused):
        await driver.ask("Go", command=replay(machine, steps), resume="s")


async def test_a_refusal_after_a_tool_ran_is_no_reason_to_start_afresh(driver, machine):
    with pytest.raises(ProviderError, match="refusal"):
        await driver.ask(
            "Go", command=replay(machine, acp.script(*acp.tool(""), acp.end("refusal"))), resume="s"
        )


async def test_a_signed_out_agent_keeps_its_session(driver, machine):
    steps = [
        acp.handshake[0],
        step({"id": 2, "error": {"code": -32000, "message": "Authentication required"}}),
    ]
    with pytest.raises(ProviderError, match="is not signed in"):
        await driver.open(command=replay(machine, steps), resume="s")


async def test_mcp_goes_over_stdio_when_the_agent_has_no_http(driver, machine):
    variables = {"QD_HOME": machine.env["QD_HOME"], "QD_URL": "http://127.0.0.1:1", "QD_TOKEN": "t"}
    mcp = McpServer("board", "http://127.0.0.1:1/mcp", "t", ("qd", "mcp"))
    await driver.open(command=replay(machine, acp.handshake), mcp=mcp, env=machine.env | variables)
    assert received(machine)[-1]["params"]["mcpServers"] == [
        {
            "name": "board",
            "command": str(machine.bin / "qd"),
            "args": ["mcp"],
            "env": [{"name": name, "value": value} for name, value in variables.items()],
        }
    ]


async def test_the_model_is_set_as_an_option_where_one_is_offered(driver, machine):
    session = {"sessionId": "s", "configOptions": [{"id": "engine", "category": "model"}]}
    steps = [acp.handshake[0], step({"id": 2, "result": session}), step({"id": 3, "result": {}})]
    await driver.open(command=replay(machine, steps), model="large")
    assert received(machine)[-1]["params"] == {"sessionId": "s", "configId": "engine", "value": "large"}


def agreeable(count, *, first=None, session=None):
    """An agent that answers `count` requests, of which `session/new` is the second."""
    results = [first or {}, {"sessionId": "s", **(session or {})}, *[{"sessionId": "s"}] * (count - 2)]
    return [step({"id": id, "result": result}) for id, result in enumerate(results, 1)]


def calls(machine):
    return [(message["method"], message["params"]) for message in received(machine)]


OPTIONS = {
    "configOptions": [
        {
            "id": "engine",
            "category": "model",
            "currentValue": "small",
            "options": [{"group": "all", "options": [{"value": "small", "name": "Small"}, {"value": "big"}]}],
        },
        {"id": "thinking", "options": [{"value": "low"}, {"value": "high"}]},
    ]
}


async def test_lists_the_models_and_levels_among_its_options(driver, machine):
    command = replay(machine, agreeable(2, session=OPTIONS))
    offer = await list_models(Launch(driver.row(), driver.cwd, machine.env, command=command, model="gone"))
    assert offer == Offer((Model("small", "Small", default=True), Model("big", "big")), ("low", "high"))


async def test_the_reasoning_level_is_an_option(driver, machine):
    await driver.open(command=replay(machine, agreeable(3, session=OPTIONS)), effort="high")
    assert calls(machine)[-1][1] == {"sessionId": "s", "configId": "thinking", "value": "high"}


async def test_what_an_agent_cannot_take_is_left_out_with_a_note(driver, machine):
    servers = {"far": ToolServer(url="http://127.0.0.1:1"), "near": ToolServer(command="cat", env={"A": "b"})}
    command = replay(machine, agreeable(2, session=OPTIONS))
    await driver.open(
        command=command, provider=driver.row(sets_model=False), servers=servers, model="big", effort="max"
    )
    assert calls(machine)[-1][1]["mcpServers"] == [
        {
            "name": "near",
            "command": str(machine.bin / "cat"),
            "args": [],
            "env": [{"name": "A", "value": "b"}],
        }
    ]
    assert [note.text.partition("cannot take ")[2] for note in driver.of(Note)] == [
        "the MCP server `far` (it has no MCP over http), so it is left out.",
        "the model big (choose it in the CLI's own settings), so it is left out.",
        "the reasoning level max (it offers low, high), so it is left out.",
    ]


@pytest.mark.parametrize(("ask", "mode", "value"), [(Person(), "careful", "off"), (None, "free", "on")])
async def test_the_row_says_how_to_make_it_ask_or_not(driver, machine, ask, mode, value):
    row = driver.row(
        ask_mode="careful", ask_options={"all": "off"}, auto_mode="free", auto_options={"all": "on"}
    )
    await driver.open(command=replay(machine, agreeable(4)), provider=row, ask=ask)
    assert calls(machine)[2:] == [
        ("session/set_mode", {"sessionId": "s", "modeId": mode}),
        ("session/set_config_option", {"sessionId": "s", "configId": "all", "value": value}),
    ]


@pytest.mark.parametrize(("env", "method"), [({"ITS_KEY": "made-up"}, "key"), ({}, "cached")])
async def test_authenticates_with_the_first_method_that_fits(driver, machine, env, method):
    row = driver.row(auth_methods={"key": "ITS_KEY", "cached": ""})
    await driver.open(command=replay(machine, agreeable(3)), provider=row, env=machine.env | env)
    assert [name for name, _ in calls(machine)] == ["initialize", "authenticate", "session/new"]
    assert calls(machine)[1][1]["methodId"] == method


async def test_closes_its_session_where_the_agent_can(driver, machine):
    can = {"agentCapabilities": {"sessionCapabilities": {"close": {}}}}
    await (await driver.open(command=replay(machine, agreeable(2, first=can)))).close()
    assert calls(machine)[-1] == ("session/close", {"sessionId": "s"})


async def test_the_other_shapes_of_an_update(driver, machine):
    updates = [
        {"type": "agent_message_chunk", "content": {"text": "a"}},
        {"sessionUpdate": "agentMessageChunk", "content": {"text": "b"}},
        {"AgentMessageChunk": {"content": {"text": "c"}}},
    ]
    notices = (
        {"method": "session/notification", "params": {"sessionId": "s", "update": each}} for each in updates
    )
    assert (await driver.ask("Go", command=replay(machine, acp.script(*notices, acp.end())))).answer == "abc"


async def test_the_rest_of_an_answer_may_trail_where_the_row_says_so(driver, machine):
    steps = acp.script(acp.text("Early"), acp.end(), b"#" * 500_000, acp.text(", late"))
    turn = await driver.ask("Go", command=replay(machine, steps), provider=driver.row(late_text=True))
    assert turn.answer == "Early, late"


async def test_hermes_shows_which_session_it_opened(driver, machine):
    command = replay(machine, recorded("hermes-resume"))
    assert (await driver.open(command=command, resume="8988a615-5133-45d0-9f03-7bd347ca4e82")).resumed
    with pytest.raises(ResumeRefused, match="another session"):
        await driver.open(command=command, resume="gone")


@pytest.mark.parametrize(("resume", "resumed"), [("s", None), (None, False)])
async def test_a_provider_that_cannot_tell_whether_it_resumed(driver, machine, resume, resumed):
    row = driver.row(confirms_resume=False)
    assert (
        await driver.open(command=replay(machine, acp.handshake), provider=row, resume=resume)
    ).resumed is resumed


async def test_an_agent_may_end_its_turn_at_a_refusal(driver, machine):
    agent = replay(machine, acp.script(*acp.tool(""), acp.request("r", "rm a")))
    # The stand-in answers only requests, so the shell ends the turn after the fourth line, the refusal.
    script = f"for n in 1 2 3 4; do read -r line; printf '%s\\n' \"$line\"; done | {agent}"
    script += f"; echo '{json.dumps(acp.end('cancelled'))}'; cat"
    turn = await driver.ask("Go", command=shlex.join(["sh", "-c", script]), ask=Person(False))
    assert turn.answer == ""
    assert "at the refusal" in driver.of(Note)[0].text
