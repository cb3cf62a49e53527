"""The product as users install it: outside the checkout, with no Node."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.rig.crew import Crew

CHECKOUT = Path(__file__).parents[2]


def assert_serves_the_web_app(url):
    page = httpx.get(url).text
    script = page.partition('src="')[2].partition('"')[0]
    assert script.startswith("/assets/")
    assert httpx.get(url + script).status_code == 200


@pytest.mark.network
@pytest.mark.timeout(600)
def test_it_installs_from_a_git_url_and_does_its_main_job(machine, registry_env):
    source = machine.root / "source"
    tracked = machine.run(
        "git", "-c", "safe.directory=*", "ls-files", "-zco", "--exclude-standard", cwd=CHECKOUT
    ).split("\0")[:-1]
    for name in tracked:
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(CHECKOUT / name, source / name)
    for command in (("init", "-q"), ("add", "."), ("commit", "-qm", "Copy")):
        machine.run("git", *command, cwd=source)
    assert shutil.which("node") is None

    tools = machine.root / "tools"
    uv = [Path(sys.executable).with_name("uv"), "tool", "install", "--python", sys.executable]
    env = registry_env | {"UV_TOOL_BIN_DIR": str(tools)}
    subprocess.run([*uv, f"git+{source.as_uri()}"], env=env, cwd=machine.home, check=True)
    shutil.rmtree(source)
    machine.link("qd", tools / "qd")

    with Crew(machine, machine.repository()) as crew:
        crew.add_scripted_agent()
        assert crew.qd("do", "[[sh touch new]] [[sh qd issue comment $QD_ISSUE Progress]]") == "qd/PRO-1\n"
        assert crew.show("PRO-1")["comments"][0]["body"] == "Progress"
        assert_serves_the_web_app(crew.url)


@pytest.fixture
def installed(machine):
    """Not started, and with the wheel that scripts/test installed as its `qd`."""
    machine.link("qd", os.environ["QD_TEST_INSTALLED_QD"])
    crew = Crew(machine, machine.repository())
    yield crew
    crew.down()


@pytest.mark.slow
@pytest.mark.parametrize("cli", ["claude", "codex", "gemini"])
def test_do_from_a_wheel_takes_a_real_cli_to_a_branch_and_a_follow_up(installed, machine, model_server, cli):
    machine.install(cli, model_server.url)
    (installed.folder / "mine.txt").write_text("uncommitted\n")
    work = "cp mine.txt copy.txt; git add .; git commit -m Copy; qd issue comment $QD_ISSUE Progress"

    assert installed.qd("do", f"Copy my file\n\n[[sh {work}]]") == "qd/PRO-1\n"
    assert installed.git("log", "--format=%an %s", "main..qd/PRO-1") == f"{cli} Copy"
    assert installed.git("diff", "--name-only", "main", "qd/PRO-1") == "copy.txt"

    tool = {"claude": "mcp__quarterdeck__", "codex": "mcp__quarterdeck.", "gemini": "mcp_quarterdeck_"}[cli]
    installed.follow_up("PRO-1", f'[[call {tool}create_issue {{"title": "Part two"}}]]')
    issue = installed.follow_up("PRO-1", "[[recall]]")
    said = [comment["body"] for comment in issue["comments"] if comment["author"] == cli]
    assert said == ["Progress", "Done.", "Done.", "Seen: sh call recall"]
    assert installed.show("PRO-2")["creator"] == cli
    assert_serves_the_web_app(installed.json("status")["url"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cli", "advice"),
    [("claude", "claude auth login"), ("codex", "codex login"), ("gemini", "GEMINI_API_KEY")],
)
def test_a_signed_out_cli_gets_one_sentence(installed, machine, cli, advice):
    machine.install(cli, None)
    assert installed.run("do", "Anything").returncode == 1
    issue = installed.show("PRO-1")
    assert (issue["status"], issue["runs"][0]["failure"]) == ("blocked", "sign_in")
    assert advice in issue["blocked_reason"]
    assert "\n" not in issue["blocked_reason"]
