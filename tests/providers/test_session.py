"""Starting, continuing and ending sessions, with the scripted agent."""

import asyncio
import json
import sys

import pytest

from quarterdeck.model.events import Text, Thinking, ToolResult, Usage
from quarterdeck.process.sandbox import Policy
from quarterdeck.providers import start
from quarterdeck.providers.catalog import load_catalog
from quarterdeck.providers.session import Launch, McpServer, ProviderError, ResumeRefused
from tests.providers.driver import Person, until
from tests.providers.scripts import Acp, replay, step
from tests.rig.agents import SCRIPTED_COMMAND as SCRIPTED


async def test_turns_and_a_resume(driver, machine):
    first = await driver.open(command=SCRIPTED)
    assert (await first.prompt("[[think Hm]] [[sh echo hi > a.txt]]")).answer == "Done."
    assert (await first.prompt("[[burst 2]]")).answer == "line 0\nline 1"
    await first.close()
    assert driver.of(Thinking) == [Thinking(text="Hm")]
    assert driver.spent == Usage(160, 40, 20)
    assert (driver.cwd / "a.txt").read_text() == "hi\n"

    await driver.ask("[[recall]]", command=SCRIPTED, resume=first.session_id)
    assert driver.text == "Prompts in this session: 3"
    assert machine.prompts[-1] == {"session": first.session_id, "cwd": str(driver.cwd), "text": "[[recall]]"}


async def test_an_unknown_session_is_refused_and_nothing_is_left(driver, machine):
    with pytest.raises(ResumeRefused):
        await driver.open(command=SCRIPTED, resume="gone")
    assert machine.processes() == []


async def test_a_large_prompt_arrives_whole(driver, machine):
    text = "é\u2028" * 1_000_000
    await driver.ask(text, command=SCRIPTED)
    assert machine.prompts[0]["text"] == text


async def test_mcp_over_http(driver, mcp_url):
    await driver.ask(
        '[[mcp ping {"a": [1]}]]', command=SCRIPTED, mcp=McpServer("board", f"{mcp_url}/mcp", "t", ())
    )
    assert driver.of(ToolResult)[0].output == "pong from /mcp for Bearer t"


async def test_variables_that_mean_nested_are_dropped(driver, machine):
    nested = {
        "CLAUDECODE": "1",
        "CLAUDE_CODE_ENTRYPOINT": "cli",
        "CODEX_SANDBOX": "seatbelt",
        "GEMINI_CLI": "1",
    }
    env = machine.env | nested | {"CLAUDE_CODE_USE_BEDROCK": "1"}
    await driver.ask("[[sh env | grep -E '^(CLAUDE|CODEX|GEMINI)']]", command=SCRIPTED, env=env)
    assert driver.of(ToolResult)[0].output == "CLAUDE_CODE_USE_BEDROCK=1\n"


@pytest.mark.parametrize(
    ("provider", "command", "message"),
    [
        ("codex", None, "`codex` was not found; install Codex with `npm install -g @openai/codex`."),
        ("acp", "nope --acp", "`nope` was not found; install it, or correct the agent's command."),
        ("acp", None, "Provider `acp` needs a command; give the agent one with --command."),
        ("acp", " ", "Provider `acp` needs a command"),
        ("acp", "say 'half", "The agent's command cannot be split into words (No closing quotation)"),
        ("acp", "./README.md", "`./README.md` cannot run ("),
    ],
)
async def test_a_command_that_cannot_start(driver, provider, command, message):
    driver.provider = provider
    with pytest.raises(ProviderError) as raised:
        await driver.open(command=command)
    assert raised.value.failure == "missing_cli"
    assert str(raised.value).startswith(message)


async def test_a_missing_folder_is_not_blamed_on_the_cli(driver):
    with pytest.raises(ProviderError) as raised:
        await driver.open(command=SCRIPTED, cwd=driver.cwd / "gone")
    assert raised.value.failure == "checkout"


async def test_a_signed_out_agent(driver):
    with pytest.raises(ProviderError) as raised:
        await driver.ask("[[fail 401]]", command=SCRIPTED)
    assert raised.value.failure == "sign_in"
    assert str(raised.value) == (
        "The agent is not signed in (401 Invalid API key); sign in to it in a terminal, then try again."
    )


async def test_a_crash_fails_this_prompt_and_any_later_one(driver):
    session = await driver.open(command=SCRIPTED)
    for _ in range(2):
        with pytest.raises(ProviderError, match=r"exited with code 3 .*told to exit"):
            await session.prompt("[[exit 3]]")


@pytest.mark.parametrize("script", ["sleep 600 & exit 4", "exec >&-; sleep 600"])
async def test_an_end_is_noticed_by_either_sign(driver, machine, script):
    with pytest.raises(ProviderError) as raised:
        await driver.open(command=f"sh -c '{script}'")
    assert raised.value.failure == "crash"
    assert machine.processes() == []


async def test_a_handshake_of_the_wrong_shape(driver, machine):
    with pytest.raises(ProviderError, match="broke its protocol"):
        await driver.open(command=replay(machine, [Acp.handshake[0], step({"id": 2, "result": {}})]))


@pytest.mark.parametrize("pauses", range(1, 12, 2))
async def test_a_cancelled_start_leaves_nothing(driver, machine, pauses):
    opening = asyncio.create_task(driver.open(command="sleep 600"))
    for _ in range(pauses):
        await asyncio.sleep(0)
    opening.cancel()
    with pytest.raises(asyncio.CancelledError):
        await opening
    assert machine.processes() == []


async def test_close_ends_a_prompt_that_is_still_awaited(driver):
    session = await driver.open(command=SCRIPTED)
    turn = asyncio.create_task(session.prompt("[[say Working]] [[hang]]"))
    await until(lambda: driver.text)
    await session.close()
    with pytest.raises(ProviderError):
        await turn


async def test_close_ends_a_command_that_dropped_the_mark(driver, machine):
    session = await driver.open(command=SCRIPTED)
    turn = asyncio.create_task(
        session.prompt("[[sh exec env -u QD_PROCESS_MARK sh -c 'touch up; sleep 600']]")
    )
    await until((driver.cwd / "up").exists)
    turn.cancel()
    await session.close()
    assert machine.processes() == []


async def test_an_error_from_emit_reaches_the_caller(machine):
    def emit(event):
        raise OSError("No space left on device")

    launch = Launch(load_catalog()["acp"], machine.home, machine.env, command=SCRIPTED)
    session = await start.open_session(launch, emit)
    with pytest.raises(OSError, match="No space"):
        await session.prompt("[[say Hi]] [[hang]]")
    await session.close()


async def test_the_command_line_and_variables_of_an_agent_that_asks(driver, machine):
    row = driver.row(
        argv=("unused", "--protocol"),
        ask_args=("--ask",),
        auto_args=("--auto",),
        ask_env={"CONFIG": '{"permission": "ask"}'},
        model_args=("-m", "{model}"),
        effort_args=("--think={effort}",),
        last_args=("stdio",),
    )
    env = machine.env | {"CONFIG": '{"permission": "allow", "theme": "dark"}'}
    launch = {"provider": row, "command": SCRIPTED, "env": env, "arguments": ("--own", "a b")}
    session = await driver.open(**launch, model="big", effort="low", ask=Person())
    await session.prompt("[[sh echo $CONFIG]]")
    assert json.loads(driver.of(ToolResult)[0].output) == {"permission": "ask", "theme": "dark"}
    tail = ["--protocol", "--ask", "-m", "big", "--think=low", "--own", "a b", "stdio"]
    assert any(process.cmdline()[-len(tail) :] == tail for process in machine.processes())


@pytest.mark.parametrize(
    ("provider", "argument"),
    [
        ("claude", "--output-format=text"),
        ("claude", "--continue"),
        ("codex", "--listen"),
        ("gemini", "--yolo"),
    ],
)
async def test_an_argument_that_would_change_the_protocol_is_refused(driver, provider, argument):
    driver.provider = provider
    with pytest.raises(ProviderError, match=f"argument `{argument.partition('=')[0]}` would change how"):
        await driver.open(arguments=(argument,))


async def test_a_flood_arrives_whole_and_its_answer_is_cut(driver):
    turn = await driver.ask("[[flood 3]]", command=SCRIPTED)
    assert sum(len(event.text) for event in driver.of(Text)) == 3 << 20
    assert len(turn.answer) == 1 << 20
    assert turn.answer.endswith("[truncated: 3,145,728 bytes in all]")


async def test_the_policy_holds_for_the_cli_and_for_the_question_of_its_version(driver, machine):
    cli = machine.root / "cli.sh"
    cli.write_text(
        'touch "$HOME/outside" "inside$1"; [ "$1" = --version ] && echo 1.2 || echo unknown flag >&2'
    )
    with pytest.raises(ProviderError, match=r"\(1\.2\) rejects an argument"):
        await driver.open(command=f"sh {cli}", policy=Policy(writable=(str(driver.cwd),)))
    assert {path.name for path in driver.cwd.glob("inside*")} == {"inside", "inside--version"}
    assert not (machine.home / "outside").exists()


def test_no_heavy_library_is_imported(machine):
    code = "import sys, quarterdeck.providers.start; print(*sys.modules)"
    assert not {"pydantic", "genai_prices", "httpx", "mcp", "acp"} & set(
        machine.run(sys.executable, "-c", code).split()
    )
