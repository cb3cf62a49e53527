"""What was acknowledged is kept, and no work is dropped, when hub or runner go away."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from tests.rig.crew import Crew, eventually, states
from tests.rig.machine import HOST_ENV


def test_an_agent_keeps_working_while_the_hub_is_dead_and_reports_once(machine):
    crew = Crew(machine, machine.repository())
    hub = crew.start("hub", "--port=0")
    crew.start("runner")
    try:
        url = eventually(lambda: crew.run("status").returncode == 0 and crew.json("status")["url"])
        crew.qd("project", "add", ".")
        crew.add_scripted_agent()
        gate = machine.root / "gate"
        key = crew.assign(
            f"[[say one]] [[sh until test -e {gate}; do sleep 0.02; done; touch done]] [[burst 500]]"
        )
        crew.wait_for_tool(key, 1)

        hub.kill()
        hub.wait()
        gate.touch()
        eventually(lambda: crew.git("branch", "--list", "qd/*"))
        crew.start("hub", f"--port={url.rpartition(':')[2]}")
        eventually(lambda: crew.run("status").returncode == 0)

        issue = crew.wait(key)
        assert [(run["state"], run["attempt"]) for run in issue["runs"]] == [("succeeded", 1)]
        assert (issue["branch"], len(issue["comments"]), len(machine.prompts)) == ("qd/PRO-1", 1, 1)
        assert crew.said(key) == "one" + "".join(f"line {number}\n" for number in range(500))
    finally:
        crew.down()


def test_a_killed_runner_is_restarted_ends_its_orphans_saves_the_work_and_resumes(crew, machine):
    key = crew.assign("[[sh echo half > draft.txt]] [[sh sleep 600]]")
    crew.wait_for_tool(key, 2)
    os.kill(crew.json("status")["runners"][0]["pid"], signal.SIGKILL)

    issue = crew.wait(key)
    assert [(run["state"], run["attempt"]) for run in issue["runs"]] == [("succeeded", 2)]
    assert crew.git("show", "qd/PRO-1:draft.txt") == "half"
    assert len({prompt["session"] for prompt in machine.prompts}) == 1
    assert not crew.agent_processes()


def test_a_killed_hub_comes_back_at_the_same_address(crew):
    before = crew.json("status")
    os.kill(before["hub"]["pid"], signal.SIGKILL)
    assert crew.wait(crew.assign("[[sh touch file]]"))["branch"] == "qd/PRO-1"
    after = crew.json("status")
    assert (after["url"], after["hub"]["pid"] != before["hub"]["pid"]) == (before["url"], True)


def test_down_saves_running_work_and_up_goes_on_with_it(crew, machine):
    key = crew.assign("[[sh echo half > draft.txt]] [[sh sleep 600]]")
    crew.wait_for_tool(key, 2)
    crew.down()
    assert machine.processes() == []
    assert crew.git("show", "qd/PRO-1:draft.txt") == "half"

    crew.up()
    assert [run["state"] for run in crew.wait(key)["runs"]] == ["succeeded"]
    assert "Go on with PRO-1" in machine.prompts[1]["text"]


def test_a_run_waits_for_a_runner(machine):
    crew = Crew(machine, machine.repository())
    crew.start("hub", "--port=0")
    try:
        eventually(lambda: crew.run("status").returncode == 0)
        crew.qd("project", "add", ".")
        crew.add_scripted_agent()
        key = crew.assign("[[sh touch file]]")
        waited = crew.run("issue", "wait", key, "--timeout", "0.1")
        assert (waited.returncode, "still being worked on" in waited.stderr) == (1, True)
        assert "No runner is online" in crew.qd("status")

        crew.start("runner")
        assert crew.wait(key)["branch"] == "qd/PRO-1"
    finally:
        crew.down()


def test_the_whole_flow_works_on_postgresql(machine, postgres_url):
    with Crew(machine, machine.repository(), "--database", postgres_url) as crew:
        crew.add_scripted_agent()
        key = crew.assign("[[sh touch one]]")
        crew.wait(key)
        assert crew.follow_up(key, "[[sh touch two]]")["changes"]["files"] == 2
    assert not list(machine.home.rglob("quarterdeck.db"))


def test_orderly_stops_never_use_up_a_runs_retries(crew, machine):
    key = crew.assign("[[say Working]] [[hang]]")
    for stops in range(1, 5):
        eventually(lambda: crew.said(key).count("Working") == stops)  # noqa: B023
        crew.qd("issue", "comment", key, "[[say Working]] [[hang]]")
        crew.down()
        crew.up()
    assert [(run["state"], run["interruptions"]) for run in crew.show(key)["runs"]] == [("running", 0)]


def test_the_answer_of_a_finished_turn_outlives_the_runner(crew, machine):
    gate = machine.root / "gate"
    key = crew.assign(f"[[sh until test -e {gate}; do sleep 0.02; done]] [[say First answer]]")
    eventually(lambda: machine.prompts)
    crew.qd("issue", "comment", key, "[[sh sleep 600]]")
    gate.touch()
    crew.wait_for_tool(key, 2)
    os.kill(crew.json("status")["runners"][0]["pid"], signal.SIGKILL)
    assert [comment["body"] for comment in crew.wait(key)["comments"]].count("First answer") == 1


def test_down_ends_the_agents_of_a_runner_that_was_killed(crew, machine):
    key = crew.assign("[[sh sleep 600]]")
    crew.wait_for_tool(key, 1)
    runner = crew.json("status")["runners"][0]["pid"]
    crew.supervisor.kill()
    os.kill(runner, signal.SIGKILL)
    crew.down()
    eventually(lambda: not machine.processes())


def test_a_result_outlives_a_dead_hub_and_a_restart_of_the_runner(machine):
    crew = Crew(machine, machine.repository())
    hub, runner = crew.start("hub", "--port=0"), crew.start("runner")
    try:
        eventually(lambda: crew.run("status").returncode == 0)
        crew.qd("project", "add", ".")
        crew.add_scripted_agent()
        gate = machine.root / "gate"
        key = crew.assign(f"[[sh until test -e {gate}; do sleep 0.02; done; touch done]]")
        crew.wait_for_tool(key)
        hub.kill()
        gate.touch()
        eventually(lambda: list(machine.home.glob("quarterdeck/data/runner/spool/*/finish.json")))
        runner.kill()
        runner.wait()
        crew.start("runner")
        crew.start("hub", "--port=0")
        eventually(lambda: crew.run("status").returncode == 0)

        issue = crew.wait(key)
        assert (states(issue), issue["branch"], len(machine.prompts)) == (["succeeded"], "qd/PRO-1", 1)
    finally:
        crew.down()


@pytest.mark.parametrize("moment", ["read-tree --reset -u", "update-ref"])
def test_a_runner_that_dies_before_the_agent_starts_or_while_it_delivers(crew, machine, moment):
    crew.wait(crew.assign("Warm the pool"))
    (crew.folder / "mine").mkdir()
    for number in range(101):  # too many to be written by name
        (crew.folder / "mine" / str(number)).touch()
    git, struck = (machine.bin / "git").resolve(), machine.root / "struck"
    kill = f"mkdir {struck} 2>/dev/null && kill -9 {crew.json('status')['runners'][0]['pid']} && exit 1"
    eventually(lambda: not [process for process in machine.processes() if process.name() == "git"])
    (machine.bin / "git").unlink()
    (machine.bin / "git").write_text(
        f'#!/bin/sh\ncase "$*" in *"{moment}"*) {kill};; esac\nexec {git} "$@"\n'
    )
    (machine.bin / "git").chmod(0o755)

    issue = crew.wait(crew.assign("[[sh echo once >> file]]"))
    assert (struck.exists(), states(issue), len(machine.prompts)) == (True, ["succeeded"], 2)
    assert crew.git("show", "qd/PRO-2:file") == "once"


def test_an_agent_that_is_killed_is_resumed_with_its_work(crew, machine):
    crew.qd("limit", "set", "retry.delay", "0.1")
    key = crew.assign("[[sh echo half > draft.txt]] [[sh kill -9 $PPID; sleep 600]]")
    (run,) = crew.wait(key)["runs"]
    assert (run["state"], run["retries"], crew.agent_processes()) == ("succeeded", 1, [])
    assert crew.git("show", "qd/PRO-1:draft.txt") == "half"
    assert len({prompt["session"] for prompt in machine.prompts}) == 1


@pytest.mark.slow
def test_a_full_disk_fails_the_run_and_keeps_the_checkout(machine):
    disk = Path(machine.env["QD_HOME"], "data")
    disk.mkdir(parents=True)
    mount = f'{shutil.which("mount", path=HOST_ENV["PATH"])} -t tmpfs -o size=32m tmpfs {disk} && exec "$@"'
    unshare = shutil.which("unshare", path=HOST_ENV["PATH"])
    with Crew(machine, machine.repository(), under=(unshare, "-rm", "sh", "-c", mount, "sh")) as crew:
        crew.add_scripted_agent()
        key = crew.assign("[[sh echo half > draft.txt; cat /dev/zero > junk]] [[burst 100000]] [[hang]]")
        issue = crew.wait(key)
        assert [(run["state"], run["failure"]) for run in issue["runs"]] == [("failed", "disk_full")]
        numbers = [event["seq"] for event in crew.events(key)]
        assert numbers == list(range(1, len(numbers) + 1))

        crew.qd("issue", "comment", key, "[[sh cp draft.txt copy.txt]]")
        assert crew.show(key)["runs"][1]["reason"].startswith("Waiting for free disk space")
        kept = re.search(r"kept in (\S+);", issue["blocked_reason"])[1]
        Path(f"/proc/{crew.supervisor.pid}/root{kept}", "junk").unlink()
        assert crew.wait(key)["status"] == "in_review"
        assert crew.git("show", "qd/PRO-1:copy.txt") == "half"
