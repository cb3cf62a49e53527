"""The ways in which ACP agents differ."""

import pytest

from quarterdeck.model.events import Note, Thinking, ToolResult, ToolUse, Usage
from quarterdeck.providers.session import McpServer, ProviderError, ResumeRefused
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
