import json
import os
import shlex

import pytest

from quarterdeck.confine.payer import payer_of
from quarterdeck.confine.tokens import renewed
from quarterdeck.providers.catalog import load_catalog
from tests.confine.house import TOOL, soon


def login(generation, **more):
    return json.dumps({"oauth": {"refresh_token": f"refresh-{generation}", "expires": generation}, **more})


@pytest.fixture
def users(house):
    return house.write(".tool/auth.json", login(1))


@pytest.mark.parametrize("how", ["> auth.json", "> new; mv new auth.json"], ids=["in place", "by rename"])
async def test_an_agents_refresh_reaches_the_user_and_other_agents_during_the_run(house, users, how):
    async with house.quarters() as quarters, house.quarters("other"):
        for generation in (2, 3):
            await house.sh(quarters, f"cd ~/.tool; printf %s {shlex.quote(login(generation))} {how}")
            others = house.home_of("other") / ".tool/auth.json"
            await soon(lambda: others.read_text() == login(generation))  # noqa: B023
            assert users.read_text() == login(generation)
    assert users.stat().st_mode & 0o777 == 0o600
    assert list(house.data.rglob("auth.json")) == []


async def test_the_users_refresh_switch_of_account_and_sign_out_reach_the_agent(house, users):
    agents, older = house.home_of() / ".tool/auth.json", house.write("older", login(0))
    os.utime(older, (0, 0))
    async with house.quarters() as quarters:
        users.write_text(login(2))
        await soon(lambda: agents.read_text() == login(2))
        older.replace(users)
        await soon(lambda: agents.read_text() == login(0))
        assert (await house.sh(quarters, "cat ~/.tool/auth.json")).output == login(0)
        users.unlink()
        await soon(lambda: not agents.exists())
        await house.sh(quarters, f"echo {shlex.quote(login(5))} > ~/.tool/auth.json")
    assert not users.exists()


async def test_the_login_stays_while_another_run_of_the_agent_goes_on(house, users):
    async with house.quarters():
        await house.output("true")
        assert (house.home_of() / ".tool/auth.json").read_text() == login(1)


@pytest.mark.parametrize("payer", ["subscription", "api_key"])
async def test_a_refresh_that_a_dead_runner_missed_is_passed_on_at_the_next_start(house, users, payer):
    agents = house.write(house.home_of() / ".tool/auth.json", login(2))
    async with house.quarters(payer=payer):
        assert users.read_text() == login(2)
        assert agents.exists() == (payer == "subscription")


@pytest.mark.parametrize("script", ["rm auth.json", ": > auth.json", "mkfifo new; mv new auth.json"])
async def test_an_agent_cannot_sign_the_user_out(house, users, script):
    await house.output(f"cd ~/.tool; {script}; sleep 0.15")
    assert users.read_text() == login(1)


async def test_a_login_that_is_a_link_stays_one(house):
    real = house.write("dotfiles/auth.json", login(1))
    (house.home / ".tool").mkdir()
    (house.home / ".tool/auth.json").symlink_to(real)
    await house.output(f"printf %s {shlex.quote(login(2))} > ~/.tool/auth.json")
    assert (house.home / ".tool/auth.json").is_symlink()
    assert real.read_text() == login(2)


@pytest.mark.parametrize(
    "planted",
    [
        {"key": "!touch planted"},
        {"key": "$(touch planted)"},
        {"key": "{file:~/.ssh/key}"},
        {"key": {"command": "planted"}},
        {"type": "external_account"},
        {"apiKeyHelper": "planted"},
        {"token_command": "planted"},
        {"token_uri": "planted.example"},
        {"other": {"key": "planted"}},
    ],
)
async def test_only_tokens_travel_back(house, planted):
    users = house.write(".tool/auth.json", login(1, key="old", type="oauth"))
    written = login(2, **{"key": "old", "type": "oauth"} | planted)
    await house.output(f"echo {shlex.quote(written)} > ~/.tool/auth.json")
    assert json.loads(users.read_text()) == json.loads(login(2, key="old", type="oauth"))


@pytest.mark.parametrize(
    ("users", "agents", "result"),
    [
        (b"old-token\n", b"new-token\n", b"new-token\n"),
        (b"old-token\n", b"!command\n", None),
        (b'token = "a"\nshell = "sh"\n', b'token = "b"\nshell = "mine"\n', b'token = "b"\nshell = "sh"\n'),
        (b"A_TOKEN=a\n", b"A_TOKEN=a;command\n", b"A_TOKEN=a\n"),
        (b"A_TOKEN=a\n", b"A_TOKEN=a\nNODE_OPTIONS=x\n", None),
        (b"SQLite\0a", b"SQLite\0b", None),
    ],
)
def test_logins_that_are_not_json(users, agents, result):
    assert renewed(users, agents) == result


@pytest.mark.parametrize(
    ("has", "options", "payer", "gets"),
    [
        ("login key", {}, "subscription", "login"),
        ("login key", {"payer": "api_key"}, "api_key", "key"),
        ("login key", {"passed_env": ["TOOL_API_KEY"]}, "api_key", "key"),
        ("login", {"env": {"TOOL_API_KEY": "the agent's"}}, "api_key", "key"),
        ("login", {"payer": "api_key"}, "api_key", ""),
        ("key", {}, "api_key", "key"),
        ("key", {"payer": "subscription"}, "subscription", ""),
        ("", {}, None, ""),
    ],
)
async def test_who_pays(house, has, options, payer, gets):
    if "login" in has:
        house.write(".tool/auth.json", login(1))
    if "key" in has:
        os.environ["TOOL_API_KEY"] = "made-up-key"
    async with house.quarters(**options) as quarters:
        script = 'test ! -e ~/.tool/auth.json || printf login; printf "${TOOL_API_KEY:+key}"'
        assert (quarters.payer, (await house.sh(quarters, script)).output) == (payer, gets)


@pytest.mark.parametrize(
    ("files", "variables", "payer"),
    [
        ({"auth.json": '{"API_KEY": "k", "tokens": null}'}, [], "api_key"),
        ({"auth.json": '{"mcpOAuth": {"a": {"refreshToken": "r"}}}'}, ["TOOL_API_KEY"], "api_key"),
        (
            {"auth.json": login(1), "settings.json": '{"selectedType": "x-api-key"}'},
            ["TOOL_API_KEY"],
            "api_key",
        ),
        ({"auth.json": login(1), "config.toml": 'env_key = "TOOL_API_KEY"'}, ["TOOL_API_KEY"], "api_key"),
        ({"config.toml": 'env_key = "GATEWAY_KEY"'}, ["GATEWAY_KEY"], "api_key"),
        ({}, ["TOOL_API_KEY", "TOOL_OAUTH_TOKEN"], "subscription"),
    ],
)
def test_the_payer_follows_the_users_settings(house, files, variables, payer):
    for name, text in files.items():
        house.write(f".tool/{name}", text)
    assert payer_of(TOOL, {**os.environ, **dict.fromkeys(variables, "made-up")}) == payer


@pytest.mark.parametrize(
    ("settings", "variables", "payer"),
    [
        ({"apiKeyHelper": "echo made-up"}, {}, "api_key"),
        ({"env": {"ANTHROPIC_API_KEY": "made-up-0123456789"}}, {}, "api_key"),
        ({}, {"CLAUDE_CODE_USE_BEDROCK": "1"}, "api_key"),
        ({"env": {"CLAUDE_CODE_USE_VERTEX": "0"}}, {"ANTHROPIC_API_KEY": "withheld"}, "subscription"),
    ],
)
async def test_a_key_that_cannot_be_withheld_pays_and_is_masked(house, settings, variables, payer):
    house.write(".claude/.credentials.json", login(1))
    house.write(".claude/settings.json", json.dumps(settings))
    os.environ.update(variables)
    async with house.quarters(provider=load_catalog()["claude"], payer="subscription") as quarters:
        assert quarters.payer == payer
        assert quarters.secrets.get("ANTHROPIC_API_KEY") == settings.get("env", {}).get("ANTHROPIC_API_KEY")
