"""What every provider must do, checked with the real CLIs and a scripted model."""

import asyncio
import json
import shlex
import time

import pytest

from quarterdeck.model.events import ToolResult, ToolUse
from quarterdeck.providers.catalog import check_sign_in, load_catalog
from quarterdeck.providers.session import McpServer, ProviderError, ResumeRefused
from tests.providers.driver import until
from tests.rig.agents import REAL_CLIS

pytestmark = pytest.mark.slow
UNKNOWN_SESSION = "00000000-0000-4000-8000-000000000000"
TOKEN = "qd_made-up-token"
CONFIG_FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/config.toml",
    "gemini": ".gemini/settings.json",
}


@pytest.fixture(params=REAL_CLIS)
def cli(request, driver, machine, model_server):
    machine.install(request.param, model_server.url)
    driver.provider = request.param
    return request.param


def script(driver, text):
    """A directive that runs `text`, out of sight of the CLIs' own checks on commands."""
    file = driver.machine.root / "script.sh"
    file.write_text(text)
    return f"[[sh sh {file}]]"


def add_to_codex_config(machine, text):
    with (machine.home / CONFIG_FILES["codex"]).open("a") as config:
        print(text, file=config)


def tokens(usage):
    return usage.input_tokens, usage.cached_tokens, usage.output_tokens


async def test_writes_a_file_and_leaves_nothing_else(cli, driver, machine):
    config = machine.home / CONFIG_FILES[cli]
    before = config.exists() and config.read_text()
    turn = await driver.ask("[[write a.txt hello]]")
    assert (turn.answer, turn.question, driver.text) == ("Done.", None, "Done.")
    assert (driver.cwd / "a.txt").read_text() == "hello\n"
    [use], [result] = driver.of(ToolUse), driver.of(ToolResult)
    assert "a.txt" in use.summary
    assert (result.id, result.failed) == (use.id, False)
    assert {path.name for path in driver.cwd.iterdir()} == {".git", "README.md", "a.txt"}
    assert (config.exists() and config.read_text()) == before


async def test_commits_in_a_clone_that_borrows_its_objects(cli, driver, machine):
    clone = machine.root / "clone"
    machine.run("git", "clone", "-q", "--shared", driver.cwd, clone)
    env = machine.env | {"GIT_AUTHOR_NAME": "Agent"}
    await driver.ask("[[sh echo hi > a.txt && git add a.txt && git commit -m Greet]]", cwd=clone, env=env)
    assert machine.run("git", "log", "--format=%an: %s", cwd=clone) == "Agent: Greet\nTest User: Start\n"
    assert "git commit" in driver.of(ToolUse)[0].summary
    assert "git commit" in driver.of(ToolUse)[0].input
    assert "1 file changed" in driver.of(ToolResult)[0].output


async def test_the_shell_has_qd_its_variables_and_loopback(cli, driver, machine, model_server):
    if cli == "codex":
        add_to_codex_config(machine, '[shell_environment_policy]\ninherit = "core"')
    first = machine.root / "first"
    first.mkdir()
    (first / "qd").symlink_to(machine.bin / "qd")
    for startup_file in (".profile", ".bashrc"):
        (machine.home / startup_file).write_text(f"export PATH={machine.bin}\n")
    env = machine.env | {"PATH": f"{first}:{machine.bin}", "SHELL": str(machine.bin / "bash")}
    env |= {"QD_URL": model_server.url, "QD_TOKEN": TOKEN, "QD_ISSUE": "APP-1"}
    fetch = shlex.quote("import sys, urllib.request as web; print(web.urlopen(sys.argv[1]).status)")
    commands = f"command -v qd; echo $QD_TOKEN $QD_ISSUE; python3 -c {fetch} $QD_URL/v1/models"
    await driver.ask(script(driver, f"exec > seen.txt 2>&1; {commands}"), env=env)
    assert (driver.cwd / "seen.txt").read_text() == f"{first}/qd\n{TOKEN} APP-1\n200\n"


async def test_turns_and_resumes_continue_one_session_and_are_billed_once(cli, driver):
    first = await driver.open()
    assert (await first.prompt("[[sh true]]")).answer == "Done."
    assert tokens(driver.spent) == (160, 40, 20)
    assert (await first.prompt("[[recall]]")).answer == "Seen: sh recall"
    await first.close()
    assert tokens(driver.spent) == (240, 60, 30)
    cost = driver.spent.cost_ticks
    assert bool(cost) == (cli == "claude")

    previous = first
    for seen in ("Seen: sh recall recall", "Seen: sh recall recall recall"):
        turn = await driver.ask("[[recall]]", resume=previous.session_id, totals=previous.totals)
        previous = driver.sessions[-1]
        assert (turn.answer, driver.text, driver.of(ToolUse)) == (seen, seen, [])
        assert previous.session_id == first.session_id
        assert tokens(driver.spent) == (80, 20, 10)
        assert driver.spent.cost_ticks == (cost and cost // 3)


async def test_an_unknown_session_is_refused(cli, driver):
    with pytest.raises(ResumeRefused):
        await driver.ask("[[say hi]]", resume=UNKNOWN_SESSION)


async def test_cancel_ends_a_grandchild_and_the_session_can_be_resumed(cli, driver, machine):
    beats = driver.cwd / "beats"
    loop = "trap '' TERM HUP INT; while :; do echo >> beats; sleep 0.05; done"
    session = await driver.open()
    turn = asyncio.create_task(session.prompt(script(driver, f'setsid sh -c "{loop}" & sleep 600')))
    await until(beats.exists)
    turn.cancel()
    started = time.monotonic()
    await session.close()
    assert time.monotonic() - started < 8
    assert machine.processes() == []
    assert {path.name for path in driver.cwd.iterdir()} == {".git", "README.md", "beats"}

    resumed = await driver.ask("[[recall]]", resume=session.session_id, totals=session.totals)
    assert resumed.answer == "Seen: sh recall"
    assert tokens(driver.spent) == (80, 20, 10)


async def test_a_rejected_key_fails_soon_and_says_how_to_sign_in(cli, driver, model_server):
    with pytest.raises(ProviderError, match=f"is not signed in.*run `{cli}") as raised:
        await driver.ask("[[fail 401]]")
    assert raised.value.failure == "sign_in"
    assert len([request for request in model_server.requests if request["body"]]) <= 4
    assert driver.text == ""


@pytest.mark.parametrize("cli", ["claude", "codex"], indirect=True)
async def test_an_exhausted_quota_is_told_apart(cli, driver):
    with pytest.raises(ProviderError) as raised:
        await driver.ask("[[fail quota]]")
    assert raised.value.failure == "quota"


@pytest.mark.parametrize("name", REAL_CLIS)
async def test_no_credentials_at_all(name, driver, machine):
    machine.install(name, None)
    driver.provider = name
    assert await check_sign_in(load_catalog()[name], machine.env) is (None if name == "gemini" else False)
    with pytest.raises(ProviderError, match=f"is not signed in.*run `{name}") as raised:
        await driver.ask("[[say hi]]")
    assert raised.value.failure == "sign_in"


@pytest.mark.parametrize("cli", ["claude", "codex"], indirect=True)
async def test_a_sign_in_is_seen_without_asking_the_model(cli, machine, model_server):
    if cli == "codex":
        machine.run("sh", "-c", "echo made-up | codex login --with-api-key")
    assert await check_sign_in(load_catalog()[cli], machine.env) is True
    assert model_server.requests == []


async def test_the_chosen_model_is_asked_and_not_saved(cli, driver, machine, model_server):
    model = {"claude": "claude-made-up", "codex": "made-up", "gemini": "gemini-2.5-flash-lite"}[cli]
    config = machine.home / CONFIG_FILES[cli]
    await driver.ask("[[say hi]]", model=model)
    request = model_server.requests[-1]
    assert request["body"].get("model") == model or model in request["path"]
    assert not config.exists() or model not in config.read_text()


def add_users_own_mcp_server(cli, machine, url):
    if cli == "claude":
        (machine.home / ".claude.json").write_text(
            json.dumps({"mcpServers": {"own": {"type": "http", "url": url}}})
        )
    elif cli == "codex":
        add_to_codex_config(machine, f'[mcp_servers.own]\nurl = "{url}"\nrequired = true')
    else:
        config = machine.home / CONFIG_FILES[cli]
        config.write_text(
            json.dumps(json.loads(config.read_text()) | {"mcpServers": {"own": {"httpUrl": url}}})
        )


async def test_calls_mcp_over_http_beside_the_users_own_server(cli, driver, machine, mcp_url):
    add_users_own_mcp_server(cli, machine, f"{mcp_url}/own")
    mcp = McpServer("board", f"{mcp_url}/board", TOKEN, ("qd", "mcp"))
    tool = {"claude": "mcp__{}__ping", "codex": "mcp__{}.ping", "gemini": "mcp_{}_ping"}[cli]
    session = await driver.open(mcp=mcp)
    await session.prompt(f"[[call {tool.format('board')} {{}}]]")
    await session.prompt(f"[[call {tool.format('own')} {{}}]]")
    assert [result.output for result in driver.of(ToolResult)] == [
        f"pong from /board for Bearer {TOKEN}",
        "pong from /own for None",
    ]
    assert not any(TOKEN in " ".join(process.cmdline()) for process in machine.processes())
    await session.close()
    assert machine.run("git", "status", "--porcelain", "--ignored", cwd=driver.cwd) == ""

    next_run = McpServer("board", mcp.url, "another-token", mcp.stdio_argv)
    await driver.ask(f"[[call {tool.format('board')} {{}}]]", mcp=next_run, resume=session.session_id)
    assert driver.of(ToolResult)[0].output == "pong from /board for Bearer another-token"


@pytest.mark.parametrize("cli", ["claude", "codex"], indirect=True)
async def test_the_clis_own_question_tool_reaches_a_person(cli, driver, machine, model_server):
    if cli == "codex":  # otherwise it has the tool in plan mode only
        add_to_codex_config(machine, "[features]\ndefault_mode_request_user_input = true")
    options = [{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cold"}]
    question = {"question": "Which colour?", "header": "Colour", "options": options}
    tool, extra = {
        "claude": ("AskUserQuestion", {"multiSelect": False}),
        "codex": ("request_user_input", {"id": "c"}),
    }[cli]
    turn = await driver.ask(f"[[call {tool} {json.dumps({'questions': [question | extra]})}]]")
    assert turn.question == "Which colour?\n- Red\n- Blue"
    assert "passed on to a person" in json.dumps(model_server.requests[-1]["body"])


@pytest.mark.parametrize("cli", ["gemini"], indirect=True)
async def test_gemini_in_github_actions_hides_the_token_from_its_shell_but_has_mcp(
    cli, driver, machine, mcp_url
):
    env = machine.env | {"GITHUB_SHA": "0" * 40, "QD_TOKEN": TOKEN}
    session = await driver.open(env=env, mcp=McpServer("board", f"{mcp_url}/board", TOKEN, ()))
    await session.prompt(script(driver, "echo ${QD_TOKEN:-hidden} > seen.txt"))
    await session.prompt("[[call mcp_board_ping {}]]")
    assert (driver.cwd / "seen.txt").read_text() == "hidden\n"
    assert driver.of(ToolResult)[-1].output == f"pong from /board for Bearer {TOKEN}"
