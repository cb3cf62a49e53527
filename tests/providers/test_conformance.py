"""What a provider must do to count as run for real: its CLI, in the sandbox, with a scripted model."""

import asyncio
import json
import time

import pytest

from quarterdeck.confine.quarters import Tenant, quarters_for
from quarterdeck.model.events import ToolResult, ToolUse
from quarterdeck.providers.catalog import load_catalog
from quarterdeck.providers.session import Launch, ProviderError, ResumeRefused
from quarterdeck.providers.start import list_models
from tests.providers.driver import Driver, Person, until
from tests.rig.agents import ALL_CLIS, MORE_CLIS

pytestmark = pytest.mark.slow
CATALOG = load_catalog()
UNKNOWN_SESSION = "00000000-0000-4000-8000-000000000000"

# What some CLIs cannot do.
NO_RESUME = {"openclaw"}
NO_PROGRESS = {"openclaw"}
NO_USAGE = {"cline", "codebuddy", "droid", "kimi"}
CANNOT_TELL_A_RESUME = {"codebuddy"}
NO_END_OF_A_WRITE = {"hermes"}
LAST_REQUEST_ONLY = {"opencode"}


def clis(where=lambda cli: True):
    marks = {cli: [pytest.mark.more_clis] if cli in MORE_CLIS else [] for cli in ALL_CLIS}
    return pytest.mark.parametrize(
        "cli", [pytest.param(cli, marks=marks[cli]) for cli in marks if where(cli)]
    )


class ConfinedDriver(Driver):
    def __init__(self, machine, cli):
        super().__init__(machine)
        self.cwd = self.cwd.rename(machine.root / "checkout")  # a directive takes no path with a space
        self.provider = cli
        self.confinement = {}

    async def open(self, **launch):
        return await super().open(**self.confinement | launch)


@pytest.fixture
async def agent(cli, machine, model_server, monkeypatch):
    """The user has the CLI and its settings; the agent gets what the runner would give it."""
    machine.install(cli, model_server.url)
    for name, value in machine.env.items():
        monkeypatch.setenv(name, value)
    driver = ConfinedDriver(machine, cli)
    home = machine.root / "homes/bot"
    tenant = Tenant(home=home, checkout=driver.cwd, name="bot", provider=CATALOG[cli])
    async with quarters_for(tenant) as quarters:
        assert quarters.policy, "This system has no sandbox."
        driver.confinement = {"env": quarters.env, "policy": quarters.policy}
        yield driver
        for session in driver.sessions:
            await session.close()


def shell(cli, machine, text):
    """A directive that runs `text`, out of sight of the CLIs' own checks on commands."""
    file = machine.bin / "script.sh"
    file.write_text(text)
    command = f"sh {file}"
    tool, arguments = {
        "cline": ("run_commands", {"commands": [command]}),
        "droid": (
            "Execute",
            {"command": command, "summary": "Run", "riskLevel": "high", "riskLevelReason": "?"},
        ),
        "grok": ("run_terminal_command", {"command": command, "description": "Run"}),
        "openclaw": ("exec", {"command": command, "yieldMs": 60_000}),
    }.get(cli, (None, None))
    return f"[[call {tool} {json.dumps(arguments)}]]" if tool else f"[[sh {command}]]"


def write(cli, path):
    if cli == "cline":
        patch = f"*** Begin Patch\n*** Add File: {path.name}\n+hello\n*** End Patch"
        return f"[[call apply_patch {json.dumps({'input': patch})}]]"
    return f"[[write {path} hello]]"


def tokens(usage):
    return usage.input_tokens, usage.cached_tokens, usage.output_tokens


@clis()
async def test_writes_a_file_and_leaves_nothing_else(cli, agent):
    turn = await agent.ask(write(cli, agent.cwd / "a.txt"))
    assert (turn.answer, turn.question, agent.text.strip()) == ("Done.", None, "Done.")
    assert (agent.cwd / "a.txt").read_text().strip() == "hello"
    assert {path.name for path in agent.cwd.iterdir()} == {".git", "README.md", "a.txt"}
    if cli not in NO_PROGRESS:
        [use] = agent.of(ToolUse)
        results = [(result.id, result.failed) for result in agent.of(ToolResult)]
        assert results == ([] if cli in NO_END_OF_A_WRITE else [(use.id, False)])
        assert "a.txt" in use.summary


@clis()
async def test_commits_but_cannot_write_to_the_users_home(cli, agent, machine):
    commands = f"touch {machine.home}/escaped; touch a.txt && git add a.txt && git commit -m Add"
    await agent.ask(shell(cli, machine, commands))
    assert machine.run("git", "log", "--format=%s", cwd=agent.cwd) == "Add\nStart\n"
    assert not (machine.home / "escaped").exists()


@clis(lambda cli: cli not in NO_RESUME)
async def test_resumes_in_a_new_process_and_counts_each_request_once(cli, agent, machine):
    first = await agent.open()
    await first.prompt("[[say one]]")
    assert (await first.prompt("[[recall]]")).answer == "Seen: say recall"
    await first.close()
    both = agent.spent
    assert tokens(both) == ((None, None, None) if cli in NO_USAGE else (160, 40, 20))

    turn = await agent.ask("[[recall]]", resume=first.session_id, totals=first.totals)
    assert turn.answer == agent.text.strip() == "Seen: say recall recall"
    assert agent.sessions[-1].resumed is (None if cli in CANNOT_TELL_A_RESUME else True)
    assert agent.spent + agent.spent == both


@clis(lambda cli: cli not in NO_USAGE)
async def test_usage_covers_every_request_of_a_turn(cli, agent, machine):
    await agent.ask(shell(cli, machine, "true"))
    assert tokens(agent.spent) == ((80, 20, 10) if cli in LAST_REQUEST_ONLY else (160, 40, 20))


@clis(lambda cli: cli not in CANNOT_TELL_A_RESUME)
async def test_an_unknown_session_is_refused(cli, agent):
    with pytest.raises(ResumeRefused):
        await agent.ask("[[say hi]]", resume=UNKNOWN_SESSION)


@clis()
async def test_cancel_ends_a_grandchild_and_keeps_the_session(cli, agent, machine):
    loop = "trap '' TERM HUP INT; while :; do echo >> beats; sleep 0.05; done"
    session = await agent.open()
    turn = asyncio.create_task(session.prompt(shell(cli, machine, f'setsid sh -c "{loop}" & sleep 600')))
    await until((agent.cwd / "beats").exists)
    turn.cancel()
    started = time.monotonic()
    await session.close()
    assert time.monotonic() - started < 8
    assert machine.processes() == []
    assert {path.name for path in agent.cwd.iterdir()} == {".git", "README.md", "beats"}

    if cli not in NO_RESUME:
        resumed = await agent.ask("[[recall]]", resume=session.session_id, totals=session.totals)
        assert resumed.answer in ("Seen: sh recall", "Seen: call recall")
        # A session's running total also brings what the cancelled turn spent.
        spent = (160, 40, 20) if CATALOG[cli].usage_scope == "session" else (80, 20, 10)
        assert cli in NO_USAGE or tokens(agent.spent) == spent


@clis()
async def test_a_rejected_key_says_how_to_sign_in(cli, agent, model_server):
    with pytest.raises(ProviderError, match="is not signed in") as raised:
        await agent.ask("[[fail 401]]")
    assert raised.value.failure == "sign_in"
    assert CATALOG[cli].sign_in in str(raised.value)
    assert sum(bool((request["body"] or {}).get("tools")) for request in model_server.requests) <= 4


# OpenCode has models that need no account, and Reasonix says only that its model is not configured.
@clis(lambda cli: cli in MORE_CLIS.keys() - {"opencode", "reasonix"})
async def test_no_credentials_at_all(cli, driver, machine):
    machine.install(cli, None)
    with pytest.raises(ProviderError) as raised:
        await driver.ask("[[say hi]]", provider=CATALOG[cli])
    assert raised.value.failure == "sign_in"


@clis(lambda cli: cli in MORE_CLIS and CATALOG[cli].asks)
@pytest.mark.parametrize("allowed", [True, False])
async def test_a_provider_that_asks_changes_nothing_without_leave(cli, agent, machine, allowed):
    session = await agent.open(ask=Person(allowed))
    for directive in (write(cli, agent.cwd / "written"), shell(cli, machine, "touch touched")):
        await session.prompt(directive)
    assert [(agent.cwd / name).exists() for name in ("written", "touched")] == [allowed] * 2


# Copilot lists only GitHub's models.
@clis(lambda cli: cli in MORE_CLIS.keys() - {"copilot", "openclaw"})
async def test_a_listed_model_can_be_chosen(cli, agent):
    offer = await list_models(Launch(CATALOG[cli], agent.cwd, **agent.confinement))
    [model] = [model.id for model in offer.models if model.default]
    assert (await agent.ask("[[say hi]]", model=model)).answer == "hi"
