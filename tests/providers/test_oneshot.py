"""CLIs that take one prompt and exit, with stand-ins that print what their documentation describes."""

import asyncio
import json
import re
from pathlib import Path

import pytest

from quarterdeck.model.events import ToolResult, ToolUse, Usage
from quarterdeck.providers.catalog import load_catalog
from quarterdeck.providers.session import ProviderError, ResumeRefused, Timeouts
from tests.providers.driver import until
from tests.rig.agents import RIG
from tests.rig.crew import Crew, states

DOCS = Path(__file__).parents[2] / "docs" / "providers.md"


def recording(name):
    return [json.loads(line) for line in (RIG / "recordings" / f"{name}.jsonl").read_text().splitlines()]


def amp(kind, block):
    usage = {"input_tokens": 80, "cache_read_input_tokens": 20, "output_tokens": 10}
    return {"type": kind, "parent_tool_use_id": None, "message": {"content": [block], "usage": usage}}


def agy(**step):
    return {"event": "step_update", "step_update": step}


def muse(kind, **payload):
    return {"stream": {"kind": "session", "id": "s"}, "payload_type": kind, "payload": payload}


def zcode(event, **payload):
    return {"type": event, "sessionId": "s", "payload": payload}


# For each row: a turn with a tool call that answers "Done.", what that spent, and a rate limit.
SAMPLES = {
    "amp": (
        [
            {"type": "system", "subtype": "init", "session_id": "s"},
            amp("assistant", {"type": "tool_use", "id": "t", "name": "Bash", "input": {"cmd": "ls"}}),
            amp("user", {"type": "tool_result", "tool_use_id": "t", "content": "a.txt"}),
            amp("assistant", {"type": "text", "text": "Done."}),
            {"type": "result", "subtype": "success", "is_error": False},
        ],
        Usage(160, 40, 20),
        {"type": "result", "subtype": "error_during_execution", "is_error": True, "error": "429"},
    ),
    "antigravity": (
        [
            {"event": "init", "conversation_id": "s", "init": {}},
            agy(step_index=0, state="ACTIVE", step_type="tool", tool_name="run_command"),
            agy(step_index=0, state="DONE", step_type="tool", tool_info={"output": "a.txt"}),
            agy(state="ACTIVE", step_type="agent_response", text_delta="Do"),
            agy(state="DONE", step_type="agent_response", text_delta="ne.", usage={"output_tokens": 10}),
            {"event": "result", "result": {"status": "SUCCESS", "usage": {"output_tokens": 999}}},
        ],
        Usage(output_tokens=10),
        {"event": "result", "result": {"status": "ERROR", "error": "429"}},
    ),
    "codearts": (
        recording("opencode-run-write"),
        Usage(160, 40, 20, 7_800_000),
        {"type": "error", "error": {"name": "APIError", "data": {"statusCode": 429}}},
    ),
    "muse": (
        [
            muse("run.model.configured"),
            muse("tool.result", call_id="t", text="a.txt", correlation_facts={"tool_name": "bash"}),
            muse("run.output.delta", text="Done."),
            muse("run.terminal.completed", text="Done."),
        ],
        Usage(),
        muse("run.terminal.failed", reason="429"),
    ),
    "zcode": (
        [
            zcode("turn.started"),
            zcode("tool.updated", kind="scheduled", toolCallId="t", toolName="Bash"),
            zcode(
                "tool.updated", kind="result", toolCallId="t", result={"success": True, "content": "a.txt"}
            ),
            zcode("model.streaming", kind="text_delta", delta="Done."),
            zcode("result"),
        ],
        Usage(),
        zcode("turn.failed", error={"message": "429"}),
    ),
}
each_row = pytest.mark.parametrize("cli", SAMPLES)


@pytest.fixture
def install(driver, machine):
    """Puts a stand-in for a row's program on PATH. It keeps its arguments and input in the home folder."""

    def install(cli, *messages, then=""):
        driver.provider = cli
        (machine.home / "output").write_text("".join(f"{json.dumps(message)}\n" for message in messages))
        write_program(machine, driver.row().argv[0], f"cat ~/output; {then}")

    return install


def write_program(machine, name, script):
    keep = 'printf "%s\\n" "$@" > ~/arguments; cat > ~/input'
    (machine.bin / name).write_text(f"#!/bin/sh\n{keep}\n{script}\n")
    (machine.bin / name).chmod(0o755)


def arguments(machine):
    return (machine.home / "arguments").read_text().splitlines()


@each_row
async def test_a_turn_and_the_next_in_the_same_session(cli, install, driver, machine):
    messages, spent, _ = SAMPLES[cli]
    install(cli, *messages)
    session = await driver.open()
    assert (await session.prompt("A private word")).answer == "Done."
    [use], [result] = driver.of(ToolUse), driver.of(ToolResult)
    assert (result.id, result.failed, bool(result.output)) == (use.id, False, True)
    assert driver.spent == spent
    assert "private" not in " ".join(arguments(machine))

    assert session.session_id not in arguments(machine)
    await session.prompt("Go on")
    assert session.session_id in arguments(machine)
    assert driver.spent == session.totals == spent + spent
    assert machine.processes() == list(machine.tmp.iterdir()) == []


@each_row
@pytest.mark.parametrize("lines", [0, 2, -1], ids=["nothing", "half a turn", "all but the end"])
async def test_exit_code_zero_is_no_success(cli, lines, install, driver):
    install(cli, *SAMPLES[cli][0][:lines])
    with pytest.raises(ProviderError, match="exited with code 0 before it finished"):
        await driver.ask("Go")


@each_row
async def test_an_empty_turn_fails(cli, install, driver):
    install(cli, SAMPLES[cli][0][-1])
    with pytest.raises(ProviderError, match="without a word or a tool call"):
        await driver.ask("Go")


async def test_an_empty_last_step_is_no_end(install, driver):
    *messages, _, last = SAMPLES["codearts"][0]
    install("codearts", *messages, last | {"part": {"reason": "unknown"}})
    with pytest.raises(ProviderError, match="before it finished"):
        await driver.ask("Go")


@each_row
async def test_an_error_in_the_output_fails_whatever_follows(cli, install, driver):
    messages, _, error = SAMPLES[cli]
    install(cli, *messages[:-1], error, messages[-1])
    with pytest.raises(ProviderError) as raised:
        await driver.ask("Go")
    assert raised.value.failure == "rate_limit"


async def test_a_recorded_rejected_key(install, driver):
    install("codearts", *recording("opencode-run-error-401"))
    with pytest.raises(ProviderError, match="is not signed in"):
        await driver.ask("Go")


async def test_a_rejected_flag_is_a_bad_version(install, driver):
    install("amp", then="echo \"error: unknown option '--executor'\" >&2; exit 1")
    with pytest.raises(ProviderError, match="--executor") as raised:
        await driver.ask("Go")
    assert raised.value.failure == "bad_version"


async def test_a_missing_program_says_how_to_install_it(driver):
    driver.provider = "amp"
    with pytest.raises(ProviderError, match="npm install -g @ampcode/cli"):
        await driver.ask("Go")


async def test_a_cli_that_stays_after_its_end_is_stopped(install, driver, machine):
    install("amp", *SAMPLES["amp"][0], then="sleep 600")
    assert (await (await driver.open()).prompt("Go")).answer == "Done."
    assert machine.processes() == []


async def test_a_cancel_ends_the_process_and_keeps_the_session(install, driver, machine):
    install("amp", *SAMPLES["amp"][0][:2], then="sleep 600")
    session = await driver.open()
    turn = asyncio.create_task(session.prompt("Go"))
    await until(lambda: driver.of(ToolUse))
    assert not await session.steer("Wait")
    turn.cancel()
    await session.close()
    assert (machine.processes(), session.session_id) == ([], "s")


@pytest.mark.parametrize(
    ("messages", "then"),
    [(SAMPLES["antigravity"][0], ""), ([], "echo 'Error: Session not found' >&2; exit 1")],
    ids=["starts another", "says so"],
)
async def test_a_lost_session_is_refused(install, driver, messages, then):
    install("antigravity", *messages, then=then)
    with pytest.raises(ResumeRefused):
        await driver.ask("Go", resume="lost")
    assert driver.of(ToolUse) == []


async def test_a_cli_that_takes_any_id_cannot_tell_whether_it_resumed(install, driver):
    install("muse")
    assert (await driver.open(resume="s")).resumed is None


async def test_a_prompt_goes_as_a_json_line_or_in_a_file(install, driver, machine):
    text = 'Two\nlines, "quoted", with {prompt} and é' * 10_000
    install("antigravity", *SAMPLES["antigravity"][0])
    await driver.ask(text)
    assert json.loads((machine.home / "input").read_text())["message"] == {"content": text}

    install("muse", *SAMPLES["muse"][0][:-1], then='for last; do :; done; cp "$last" ~/file')
    with pytest.raises(ProviderError):
        await driver.ask(text)
    assert (machine.home / "file").read_text() == text


async def test_a_silent_cli_without_sessions_is_reminded_of_earlier_turns(driver, machine):
    driver.provider = "openclaw"
    document = json.dumps({"ok": True, "final": "Red", "usage": {"input": 8, "output": 1}}, indent=2)
    write_program(machine, "openclaw", f"echo starting; sleep 0.3; echo '{document}'")
    session = await driver.open(timeouts=Timeouts(first_progress=0.1))
    assert (await session.prompt("Name a colour")).answer == "Red"
    await session.prompt("Another")
    assert re.fullmatch("Name a colour.*Red.*Another\n", (machine.home / "input").read_text(), re.DOTALL)
    assert driver.spent == Usage(16, None, 2)
    with pytest.raises(ResumeRefused):
        await driver.open(resume="s")


async def test_the_row_in_the_docs_works(driver, machine, tmp_path):
    [example] = [block for block in DOCS.read_text().split("```") if block.startswith("toml\n[mine]")]
    (tmp_path / "providers.toml").write_text(example.removeprefix("toml"))
    say = """printf '{"type": "message", "text": "%s"}\\n{"type": "end", "ok": true}\\n' "$4\""""
    write_program(machine, "mine", say)
    turn = await driver.ask("Hello", provider=load_catalog(tmp_path / "providers.toml")["mine"])
    assert turn.answer == "Hello"


def test_an_issue_becomes_a_branch_and_a_comment_resumes_the_session(machine):
    lines = "".join(f"{json.dumps(message)}\n" for message in SAMPLES["zcode"][0])
    # The brief is in the file that follows `--attach`.
    script = (
        'for word; do [ "$last" = --attach ] && cp "$word" brief; last=$word; done; echo "$*" > arguments'
    )
    write_program(machine, "zcode", f"{script}; printf '%s' '{lines}'")
    with Crew(machine, machine.repository()) as crew:
        key = crew.assign("Paint it red", agent="zcode")
        assert states(crew.wait(key)) == ["succeeded"]
        assert "Paint it red" in crew.git("show", f"qd/{key}:brief")

        assert states(crew.follow_up(key, "Now blue")) == ["succeeded"] * 2
        assert "--resume s" in crew.git("show", f"qd/{key}:arguments")
        assert "Paint it red" not in crew.git("show", f"qd/{key}:brief")
