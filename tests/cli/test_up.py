"""Starting, stopping and `qd do`."""

import json
import signal
import socket
import subprocess
from functools import partial

import httpx
import psutil
import pytest

from tests.rig.agents import SCRIPTED_COMMAND
from tests.rig.crew import Crew, eventually, one_sentence


def install_scripted_cli(machine, name="gemini"):
    (machine.bin / name).write_text(f"#!/bin/sh\nexec {SCRIPTED_COMMAND}\n")
    (machine.bin / name).chmod(0o755)


@pytest.fixture
def stopped(machine):
    """A crew that is not up yet."""
    crew = Crew(machine, machine.repository())
    yield crew
    crew.down()


def test_up_needs_no_configuration_and_opens_a_signed_in_browser(machine):
    install_scripted_cli(machine)
    opened = machine.root / "opened"
    (machine.bin / "browser").write_text(f'#!/bin/sh\necho "$1" > {opened}.new && mv {opened}.new {opened}\n')
    (machine.bin / "browser").chmod(0o755)
    machine.env["BROWSER"] = "browser"
    repository = machine.repository("my-web-shop")
    (repository / "src").mkdir()
    (repository / "Cargo.lock").touch()
    crew = Crew(machine, repository / "src")
    crew.start("up", "--port=0")
    try:
        eventually(opened.exists)
        url, _, code = opened.read_text().strip().partition("/#sign-in=")
        with httpx.Client(base_url=url, headers={"Origin": url}) as browser:
            assert browser.post("/api/list_projects").status_code == 401
            browser.post("/api/sign_in", json={"code": code})
            (project,) = browser.post("/api/list_projects").json()
        assert (project["key"], project["location"]) == ("MWS", str(repository))
        assert (project["setup"], project["proposed_setup"]) == (None, "cargo fetch --locked")
        assert [agent["name"] for agent in crew.json("agent", "list")] == ["gemini"]
        assert "qd project confirm MWS" in crew.log.read_text()
        assert crew.json("project", "confirm", "mws")["check"] == "cargo test"
    finally:
        crew.down()


def test_up_says_how_to_get_a_cli_and_notices_when_one_is_installed(machine):
    with Crew(machine, machine.repository()) as crew:
        eventually(lambda: "npm install -g @anthropic-ai/claude-code" in crew.log.read_text())
        install_scripted_cli(machine)
        assert [agent["name"] for agent in eventually(lambda: crew.json("agent", "list"))] == ["gemini"]


def test_everything_is_still_there_after_a_restart_and_nothing_twice(machine):
    install_scripted_cli(machine)
    with Crew(machine, machine.repository()) as crew:
        crew.qd("issue", "create", "Remember me")
        token = crew.json("token", "create", "script")["token"]
        crew.down()
        crew.up()
        assert [len(crew.json(noun, "list")) for noun in ("issue", "project", "agent")] == [1, 1, 1]
        with crew.http(token) as http:
            assert http.post("/api/whoami").status_code == 200


def test_up_outside_a_repository_says_so_and_still_starts(machine):
    with Crew(machine, machine.home) as crew:
        eventually(lambda: "is not in a git repository" in crew.log.read_text())
        assert "qd project add PATH" in one_sentence(crew.run("issue", "create", "Anything"))


def test_a_second_up_is_refused_and_the_first_goes_on(crew):
    for command in ("up", "hub", "runner"):
        assert "running" in one_sentence(crew.run(command))
    assert crew.url in crew.run("up").stderr
    assert crew.wait(crew.assign("Hello"))["status"] == "in_review"


def test_a_busy_port_is_one_sentence_and_leaves_nothing_running(stopped, machine):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        sentence = one_sentence(stopped.run("up", "--no-browser", "--port", port))
    assert sentence == f"Error: Port {port} is in use by another program; choose another with --port."
    assert machine.processes() == []


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("mysql://localhost/qd", "must start with postgresql://"),
        ("postgresql://qd:hunter2@/qd?host=/nowhere", "Cannot use the database"),
    ],
)
def test_a_database_that_cannot_be_opened_is_one_sentence(stopped, url, cause):
    sentence = one_sentence(stopped.run("up", "--no-browser", "--port=0", "--database", url))
    assert cause in sentence
    assert "hunter2" not in sentence


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_everything(crew, machine, number):
    for process in (supervisor := psutil.Process(crew.supervisor.pid), *supervisor.children()):
        process.send_signal(number)
    assert crew.supervisor.wait(20) == 0
    assert machine.processes() == []
    assert "qd up" in one_sentence(crew.run("status"))


def test_up_starts_after_everything_was_killed(crew, machine):
    for process in machine.processes():
        process.kill()
    crew.supervisor.wait()
    eventually(lambda: not machine.processes())
    crew.up()
    assert crew.wait(crew.assign("Hello"))["status"] == "in_review"


def test_state_is_private_to_its_owner(crew, machine):
    home = machine.home / "quarterdeck"
    assert [path.stat().st_mode & 0o077 for path in (home, home / "live/hub.json", home / "data")] == [
        0,
        0,
        0,
    ]


def test_the_demo_shows_the_flow_and_leaves_the_real_board_alone(machine):
    install_scripted_cli(machine)
    repository = machine.repository()
    with Crew(machine, repository, "--demo") as demo:
        assert [agent["name"] for agent in demo.json("agent", "list")] == ["demo"]
        done, asking = demo.wait("TIDE-1"), demo.wait("TIDE-2")
        assert (done["status"], asking["status"]) == ("in_review", "blocked")
        assert "The tests pass" in done["comments"][-1]["body"]
        assert "Scripted demo agent" in done["comments"][-1]["body"]
        assert "+    return HIGH_TIDES[harbour.strip().title()]" in demo.qd("issue", "diff", "TIDE-1")
        assert "demo is running" in one_sentence(demo.run("do", "Anything"))
    with Crew(machine, repository) as crew:
        assert crew.json("issue", "list") == []


def test_do_starts_what_is_needed_and_prints_the_branch(stopped, machine):
    install_scripted_cli(machine)
    done = stopped.run("do", "Add a file\n\n[[sh touch new]] [[say Added it.]]")
    assert (done.returncode, done.stdout) == (0, "qd/PRO-1\n")
    assert "touch new" in done.stderr
    assert "Added it." in done.stderr
    assert stopped.git("diff", "--name-only", "main", "qd/PRO-1") == "new"

    issue = stopped.json("do", "[[sh touch other]]", "--agent", "Gemini")
    assert (issue["key"], issue["branch"], issue["status"]) == ("PRO-2", "qd/PRO-2", "in_review")
    failed = stopped.run("do", "[[exit 1]]", "--json")
    assert (failed.returncode, json.loads(failed.stdout)["status"]) == (1, "blocked")


def test_several_dos_can_start_it_at_once(stopped, machine):
    install_scripted_cli(machine)
    started = [stopped.start("do", f"[[sh touch file-{number}]]") for number in range(3)]
    assert [process.wait(60) for process in started] == [0, 0, 0], stopped.log.read_text()
    assert len(stopped.git("branch", "--list", "qd/*").splitlines()) == 3


def test_ctrl_c_in_do_stops_the_agent_and_keeps_its_work(crew, machine):
    argv = ["qd", "do", "[[sh touch draft]] [[say working]] [[hang]]"]
    as_in_a_terminal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with subprocess.Popen(
        argv, cwd=crew.folder, env=machine.env, stdout=subprocess.PIPE, text=True, preexec_fn=as_in_a_terminal
    ) as process:
        eventually(lambda: machine.prompts and crew.said("PRO-1"))
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[0], process.returncode) == ("qd/PRO-1\n", 1)
    assert crew.show("PRO-1")["runs"][0]["state"] == "cancelled"


def test_do_refuses_without_a_repository_or_an_agent_and_files_nothing(stopped, machine):
    assert "is not in a git repository" in one_sentence(stopped.run("do", "Anything", cwd=machine.home))
    assert machine.processes() == []
    done = stopped.run("do", "Anything")
    assert (done.returncode, "npm install -g" in done.stderr) == (1, True)
    assert stopped.json("issue", "list") == []


def test_do_in_a_nested_repository_works_on_that_one(crew):
    crew.git("worktree", "add", "-q", "-b", "nested", "inner")
    (crew.folder / "inner/only-here").touch()
    issue = crew.json("do", "[[sh ls only-here > seen]]", cwd=crew.folder / "inner")
    assert (issue["key"], crew.git("show", f"{issue['branch']}:seen")) == ("INN-1", "only-here")


def test_state_inside_the_repository_stays_out_of_git_and_of_checkouts(machine):
    repository = machine.repository()
    machine.env["QD_HOME"] = str(repository / "state")
    with Crew(machine, repository) as crew:
        crew.add_scripted_agent()
        crew.wait(crew.assign("[[sh ls > seen]]"))
        assert crew.git("status", "--porcelain") == ""
        assert crew.git("show", "qd/PRO-1:seen").split() == ["README.md", "seen"]
