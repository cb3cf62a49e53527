"""`qd run open` on a real terminal, with a shell standing in for a CLI's own interface."""

import json
import os
import pty
import shlex
import subprocess
import termios
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.rig.agents import SCRIPTED_COMMAND
from tests.rig.crew import Crew, eventually, one_sentence, states


@pytest.fixture
def crew(machine):
    home = Path(machine.env["QD_HOME"])
    home.mkdir()
    argv = json.dumps(["sh", "-c", f"exec {SCRIPTED_COMMAND}"])
    interface = json.dumps(["-c", "echo {session} > session; exec sh"])
    (home / "providers.toml").write_text(f'[bot]\nfamily = "acp"\nargv = {argv}\nopen_args = {interface}')
    with Crew(machine, machine.repository()) as crew:
        yield crew


@contextmanager
def opened(crew, key):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (30, 100))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen(["qd", "run", "open", key], env=crew.machine.env, **streams)
    try:
        eventually(lambda: list(crew.machine.home.glob("quarterdeck/data/runner/issues/*/session")))
        yield process, lambda line: os.write(ours, f"{line}\n".encode()), os.fstat(theirs).st_rdev
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def test_a_person_takes_over_from_a_running_agent_and_hands_back(crew, machine):
    key = crew.assign("[[sh echo agent > file]] [[hang]]")
    eventually(lambda: crew.outputs(key))
    with opened(crew, key) as (process, type_in, users_terminal):
        assert "hand the session back" in crew.show(key)["runs"][0]["reason"]
        type_in("python3 -c 'import os; print(*os.get_terminal_size(0), os.fstat(0).st_rdev)' > terminal")
        type_in(f"echo person >> file; touch {shlex.quote(str(crew.folder))}/escaped; exit")
        assert process.wait(30) == 0
        columns, lines, device = map(int, crew.git("show", "qd/PRO-1:terminal").split())
        assert (columns, lines, device == users_terminal) == (100, 30, False)

    assert states(crew.wait(key)) == ["succeeded", "succeeded"]
    assert crew.git("show", "qd/PRO-1:file") == "agent\nperson"
    assert {prompt["session"] for prompt in machine.prompts} == {crew.git("show", "qd/PRO-1:session")}
    assert not (crew.folder / "escaped").exists()


def test_the_session_comes_back_when_the_terminal_is_lost(crew):
    key = crew.assign("Hello")
    crew.wait(key)
    assert "needs a terminal" in one_sentence(crew.run("run", "open", key))
    with opened(crew, key) as (process, *_):
        process.kill()
        issue = crew.wait(key)
        assert (issue["branch"], issue["status"], crew.agent_processes()) == ("qd/PRO-1", "in_review", [])


def test_an_agent_is_not_paused_for_a_cli_that_cannot_be_opened(crew):
    crew.add_scripted_agent("plain")
    key = crew.assign("[[sh sleep 600]]", "plain")
    crew.wait_for_tool(key)
    with crew.http() as http:
        refusal = http.post("/api/open_run", json={"id": crew.show(key)["runs"][0]["id"]})
    assert "set `open_args` under [acp]" in refusal.json()["error"]
    assert [run["pausing"] for run in crew.show(key)["runs"]] == [None]
