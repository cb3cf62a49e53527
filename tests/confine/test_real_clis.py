"""The pinned CLIs in the sandbox, for a user who has settings and is signed in. The logins are made up."""

import base64
import json
import os
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from quarterdeck.providers.catalog import load_catalog
from quarterdeck.providers.session import Launch
from quarterdeck.providers.start import open_session
from tests.git.bench import files_in

pytestmark = pytest.mark.slow
CATALOG = load_catalog()
INSTRUCTIONS = {"claude": ".claude/CLAUDE.md", "codex": ".codex/AGENTS.md", "gemini": ".gemini/GEMINI.md"}


def web_token(lifetime):
    account = {"chatgpt_account_id": "account", "chatgpt_plan_type": "plus"}
    claims = {"exp": int(time.time() + lifetime), "https://api.openai.com/auth": account}
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.made-up"


class Accounts(BaseHTTPRequestHandler):
    """What Codex asks of its maker's servers when it is signed in."""

    def do_GET(self):
        origin = f"https://127.0.0.1:{self.server.server_port}"
        routing = {"workspace_backend_origin": origin, "account_routing_override": "NO_CONSTRAINT"}
        self.answer("/accounts/check", {"accounts": [{"id": "account", **routing}]})

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        token = web_token(86400)
        self.answer("/token", {"id_token": token, "access_token": token, "refresh_token": "next"})

    def answer(self, path, body):
        self.send_response(200 if self.path.endswith(path) else 404)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def accounts_url():
    with ThreadingHTTPServer(("127.0.0.1", 0), Accounts) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def codex_login(lifetime):
    token = web_token(lifetime)
    tokens = {"id_token": token, "access_token": token, "refresh_token": "first", "account_id": "account"}
    last_refresh = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(min(time.time(), time.time() + lifetime)))
    return {"auth_mode": "chatgpt", "OPENAI_API_KEY": None, "tokens": tokens, "last_refresh": last_refresh}


def sign_in(house, cli, accounts_url, lifetime=86400):
    expiry = int(time.time() + lifetime) * 1000
    tokens = {"accessToken": "made-up", "refreshToken": "first", "expiresAt": expiry}
    login = {
        "claude": {"claudeAiOauth": tokens | {"scopes": ["user:inference"], "subscriptionType": "max"}},
        "codex": codex_login(lifetime),
        "gemini": {"access_token": "made-up", "refresh_token": "first", "expiry_date": expiry},
    }[cli]
    if cli == "codex":
        settings = house.home / ".codex/config.toml"
        text = re.sub("env_key.*", "requires_openai_auth = true", settings.read_text())
        settings.write_text(f'chatgpt_base_url = "{accounts_url}/backend-api"\n{text}')
    return house.write(CATALOG[cli].login[0], json.dumps(login))


async def ask(house, cli, prompt):
    async with house.quarters(provider=CATALOG[cli], catalog=CATALOG.values()) as quarters:
        launch = Launch(provider=CATALOG[cli], cwd=house.checkout, env=quarters.env, policy=quarters.policy)
        session = await open_session(launch, lambda event: None)
        try:
            await session.prompt(prompt)
        finally:
            await session.close()
    return quarters


@pytest.mark.parametrize(
    ("cli", "payer"),
    # Gemini's sign-in needs Google's own servers, so here its settings choose the key.
    [("claude", "subscription"), ("codex", "subscription"), ("gemini", "api_key")],
)
async def test_it_commits_with_the_users_settings_and_changes_none(
    house, machine, model_server, accounts_url, cli, payer
):
    machine.install(cli, model_server.url)
    os.environ.update(machine.env)
    sign_in(house, cli, accounts_url)
    house.write(INSTRUCTIONS[cli], "Always mind the gap.")
    house.write(".claude.json", '{"hasCompletedOnboarding": true}')
    house.write(f".{cli}/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Sweeps the deck.\n---\nSweep.")
    (house.checkout / "work.sh").write_text(
        f"cat {house.write('.ssh/key', 'private')} > key; git add key; git commit -qm Work"
    )
    before = files_in(house.home, skip="quarterdeck")

    quarters = await ask(house, cli, "Use $tidy. [[sh sh work.sh]]")

    assert quarters.payer == payer
    assert bool(set(CATALOG[cli].keys) & quarters.env.keys()) == (payer == "api_key")
    assert machine.run("git", "log", "-1", "--format=%s", cwd=house.checkout) == "Work\n"
    assert (house.checkout / "key").read_text() == ""
    sent = json.dumps(model_server.requests)
    assert "Always mind the gap." in sent
    assert "Sweeps the deck." in sent
    assert files_in(house.home, skip="quarterdeck") == before


async def test_codex_rotates_the_users_refresh_token_from_inside(house, machine, model_server, accounts_url):
    machine.install("codex", model_server.url)
    os.environ.update(machine.env, CODEX_REFRESH_TOKEN_URL_OVERRIDE=f"{accounts_url}/token")
    users = sign_in(house, "codex", accounts_url, lifetime=-30 * 86400)
    await ask(house, "codex", "[[say Hello]]")
    assert json.loads(users.read_text())["tokens"]["refresh_token"] == "next"
