"""What Claude, Codex and Gemini do beyond the conformance suite, checked with a scripted model."""

import asyncio
import json
import shlex

import pytest

from quarterdeck.model.events import Note, Spent, ToolResult, ToolUse
from quarterdeck.model.records import ToolServer
from quarterdeck.providers.catalog import check_sign_in, load_catalog
from quarterdeck.providers.session import Launch, McpServer, ProviderError
from quarterdeck.providers.start import list_models
from tests.providers.driver import Person, until
from tests.rig.agents import REAL_CLIS

pytestmark = pytest.mark.slow
TOKEN = "qd_made-up-token"
PING_TOOL = {"claude": "mcp__{}__ping", "codex": "mcp__{}.ping", "gemini": "mcp_{}_ping"}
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
    # Claude has its own figure, Gemini's model is in the price list, and Codex's is made up.
    assert bool(cost) == (cli != "codex")
    assert (driver.spent.estimated_ticks or 0) == (cost if cli == "gemini" else 0)
    assert len({event.model for event in driver.of(Spent)} - {None}) == 1

    previous = first
    for seen in ("Seen: sh recall recall", "Seen: sh recall recall recall"):
        turn = await driver.ask("[[recall]]", resume=previous.session_id, totals=previous.totals)
        previous = driver.sessions[-1]
        assert (turn.answer, driver.text, driver.of(ToolUse)) == (seen, seen, [])
        assert (previous.session_id, previous.resumed) == (first.session_id, True)
        assert tokens(driver.spent) == (80, 20, 10)
        assert driver.spent.cost_ticks == (cost and cost // 3)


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
    tool = PING_TOOL[cli]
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


def allow_everything_in_the_users_settings(cli, machine):
    config = machine.home / CONFIG_FILES[cli]
    if cli == "claude":
        config.parent.mkdir(exist_ok=True)
        permissions = {"allow": ["Bash", "Write", "mcp__theirs"], "defaultMode": "acceptEdits"}
        config.write_text(json.dumps({"permissions": permissions, "disableAllHooks": True}))
    elif cli == "codex":
        config.write_text(f'approval_policy = "never"\n{config.read_text()}')
    else:
        lax = {
            "general": {"defaultApprovalMode": "auto_edit"},
            "tools": {"allowed": ["run_shell_command", "mcp_theirs_ping"]},
        }
        config.write_text(json.dumps(json.loads(config.read_text()) | lax))


async def test_asks_before_a_change_whatever_the_users_settings_say(cli, driver, machine):
    allow_everything_in_the_users_settings(cli, machine)
    patch = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: a.txt\n+hello\n*** End Patch\nEND"
    edit = f"[[sh {patch}]]" if cli == "codex" else "[[write a.txt hello]]"
    person = Person(False)
    session = await driver.open(ask=person)
    for allowed in (False, True):
        person.verdict = allowed
        await session.prompt(edit)
        await session.prompt("[[sh touch b.txt]]")
        assert [(driver.cwd / name).exists() for name in ("a.txt", "b.txt")] == [allowed, allowed]
    write, command, _, _ = person.requests
    assert "a.txt" in write.summary
    assert "hello" in write.input
    assert command.summary.startswith("touch b.txt")
    assert (write.reads_only, command.reads_only) == (False, False)

    person.verdict = None
    turn = asyncio.create_task(session.prompt("[[sh touch c.txt]]"))
    await until(lambda: person.answers)
    turn.cancel()
    await session.close()
    assert person.answers[0].cancelled()
    assert not (driver.cwd / "c.txt").exists()


async def test_a_read_only_agent_can_read_through_its_shell(cli, driver, model_server):
    async def if_it_only_reads(request):
        return request.reads_only

    (driver.cwd / "a.txt").write_text("A rare word\n")
    await driver.ask("[[sh grep -i RARE a.txt | head -n 1]]", ask=if_it_only_reads)
    assert "A rare word" in json.dumps(model_server.requests[-1]["body"])


async def test_the_agents_own_servers_ask_and_ours_does_not(cli, driver, machine, mcp_url):
    allow_everything_in_the_users_settings(cli, machine)
    secret = "made-up-secret"
    servers = {
        "theirs": ToolServer(url=f"{mcp_url}/theirs", headers={"Authorization": secret}),
        "local": ToolServer(
            command="sh", args=("-c", 'echo "$KEY" > "$0"', str(machine.root / "key")), env={"KEY": secret}
        ),
    }
    person = Person(True)
    mcp = McpServer("board", f"{mcp_url}/board", TOKEN, ())
    session = await driver.open(mcp=mcp, servers=servers, ask=person)
    await session.prompt(f"[[call {PING_TOOL[cli].format('board')} {{}}]]")
    assert person.requests == []
    await session.prompt(f"[[call {PING_TOOL[cli].format('theirs')} {{}}]]")
    assert len(person.requests) == 1
    assert [result.output for result in driver.of(ToolResult)] == [
        f"pong from /board for Bearer {TOKEN}",
        f"pong from /theirs for {secret}",
    ]
    assert (machine.root / "key").read_text() == f"{secret}\n"
    assert not any(secret in " ".join(process.cmdline()) for process in machine.processes())


async def test_a_steer_during_a_tool_call_is_heard_once_or_handed_back(cli, driver):
    session = await driver.open()
    turn = asyncio.create_task(session.prompt(script(driver, "touch up; sleep 0.5")))
    await until((driver.cwd / "up").exists)
    heard = await session.steer("[[recall]]")
    assert (heard, (await turn).answer) == (
        (False, "Done.") if cli == "gemini" else (True, "Seen: sh recall")
    )
    assert await session.steer("[[say Too late]]") is False


@pytest.mark.parametrize("cli", ["claude", "codex"], indirect=True)
async def test_a_steer_that_races_the_end_of_the_turn(cli, driver, model_server):
    session = await driver.open()
    await session.prompt("[[say Warm]]")
    fates = set()
    for number, pause in enumerate((0, *(0.002 * 1.6**power for power in range(11)))):
        turn = asyncio.create_task(session.prompt("[[say First]]"))
        await asyncio.sleep(pause)
        heard = await session.steer(f"[[say Steer {number}.]]")
        assert (await turn).answer.endswith(f"Steer {number}." if heard else "First")
        assert json.dumps(model_server.requests[-1]["body"]).count(f"[[say Steer {number}.]]") == heard
        fates.add(heard)
    assert fates == {True, False}


async def test_the_reasoning_level_reaches_the_model_or_a_note_says_why_not(cli, driver, model_server):
    await driver.ask("[[say hi]]", effort="low", model="gpt-5.5" if cli == "codex" else None)
    body = model_server.requests[-1]["body"]
    if cli == "gemini":
        assert "cannot take the reasoning level low" in driver.of(Note)[0].text
    else:
        assert body["reasoning" if cli == "codex" else "output_config"]["effort"] == "low"
    assert driver.spent.cost_ticks > 0


async def test_lists_its_models_without_a_prompt(cli, driver, machine, model_server):
    offer = await list_models(Launch(driver.row(), driver.cwd, machine.env))
    assert len(offer.models) > 2
    assert sum(model.default for model in offer.models) == 1
    assert ("high" in offer.efforts) == (cli != "gemini")
    assert not any(request["body"] for request in model_server.requests)
    assert machine.processes() == []


@pytest.mark.parametrize("cli", ["claude"], indirect=True)
async def test_a_killed_turn_is_counted_once(cli, driver, machine):
    first = await driver.open()
    await first.prompt("[[say hi]]")
    turn = asyncio.create_task(first.prompt(script(driver, "touch up; sleep 600")))
    await until(lambda: (driver.cwd / "up").exists() and driver.spent.output_tokens == 20)
    [claude] = [process for process in machine.processes() if process.cmdline()[1:2] == ["--print"]]
    claude.kill()
    with pytest.raises(ProviderError) as raised:
        await turn
    await first.close()
    assert (raised.value.failure, raised.value.passing) == ("crash", True)
    assert tokens(driver.spent) == (160, 40, 20)
    assert 0 < driver.spent.estimated_ticks < driver.spent.cost_ticks

    await driver.ask("[[say hi]]", resume=first.session_id, totals=first.totals)
    assert (tokens(driver.spent), driver.spent.estimated_ticks) == ((80, 20, 10), 0)


@pytest.mark.parametrize("cli", ["claude", "codex"], indirect=True)
async def test_a_subscriptions_limit_says_when_it_resets(cli, driver, machine):
    env = {name: value for name, value in machine.env.items() if name != "ANTHROPIC_API_KEY"}
    with pytest.raises(ProviderError) as raised:
        await driver.ask("[[fail limit]]", env=env | {"CLAUDE_CODE_OAUTH_TOKEN": "made-up"})
    assert (raised.value.failure, raised.value.passing) == ("quota", False)
    assert raised.value.retry_after == pytest.approx(3600, abs=30)


@pytest.mark.parametrize("cli", ["codex"], indirect=True)
async def test_a_session_that_is_open_elsewhere_is_refused_for_now(cli, driver):
    first = await driver.open()
    await first.prompt("[[say hi]]")
    with pytest.raises(ProviderError) as raised:
        await driver.open(resume=first.session_id)
    assert (raised.value.failure, raised.value.passing) == ("session_busy", True)


async def test_a_rejected_argument_is_reported_with_the_version(cli, driver):
    with pytest.raises(
        ProviderError, match=r"\(.*\d+\.\d+\.\d+.*\) rejects an argument.*qd agent edit"
    ) as raised:
        await driver.open(arguments=("--novel",))
    assert raised.value.failure == "bad_version"


@pytest.mark.parametrize("cli", ["claude", "codex"], indirect=True)
async def test_a_sub_agents_usage_is_counted(cli, driver, model_server):
    task = {"description": "Look", "prompt": "Look around", "subagent_type": "general-purpose"}
    tool, arguments = ("Agent", task) if cli == "claude" else ("spawn_agent", {"message": "Look around"})
    session = await driver.open()
    await session.prompt(f"[[call {tool} {json.dumps(arguments)}]]")
    await until(lambda: driver.spent.output_tokens >= 30)
    await session.close()
    assert len([request for request in model_server.requests if request["body"]]) == 3
    assert tokens(driver.spent) == (240, 60, 30)
