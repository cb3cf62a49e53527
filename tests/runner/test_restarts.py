"""What was acknowledged is kept, and no work is dropped, when hub or runner go away."""

import os
import signal

from tests.rig.crew import Crew, eventually


def is_in_tool(crew, key, number):
    return sum(event["type"] == "tool_use" for event in crew.events(key)) >= number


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
        eventually(lambda: is_in_tool(crew, key, 1))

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
    eventually(lambda: is_in_tool(crew, key, 2))
    os.kill(crew.json("status")["runners"][0]["pid"], signal.SIGKILL)

    issue = crew.wait(key)
    assert [(run["state"], run["attempt"]) for run in issue["runs"]] == [("succeeded", 2)]
    assert crew.git("show", "qd/PRO-1:draft.txt") == "half"
    assert len({prompt["session"] for prompt in machine.prompts}) == 1
    assert not [process for process in machine.processes() if "QD_ISSUE" in process.environ()]


def test_a_killed_hub_comes_back_at_the_same_address(crew):
    before = crew.json("status")
    os.kill(before["hub"]["pid"], signal.SIGKILL)
    assert crew.wait(crew.assign("[[sh touch file]]"))["branch"] == "qd/PRO-1"
    after = crew.json("status")
    assert (after["url"], after["hub"]["pid"] != before["hub"]["pid"]) == (before["url"], True)


def test_down_saves_running_work_and_up_goes_on_with_it(crew, machine):
    key = crew.assign("[[sh echo half > draft.txt]] [[sh sleep 600]]")
    eventually(lambda: is_in_tool(crew, key, 2))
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
    eventually(lambda: is_in_tool(crew, key, 2))
    os.kill(crew.json("status")["runners"][0]["pid"], signal.SIGKILL)
    assert [comment["body"] for comment in crew.wait(key)["comments"]].count("First answer") == 1


def test_down_ends_the_agents_of_a_runner_that_was_killed(crew, machine):
    key = crew.assign("[[sh sleep 600]]")
    eventually(lambda: is_in_tool(crew, key, 1))
    runner = crew.json("status")["runners"][0]["pid"]
    crew.supervisor.kill()
    os.kill(runner, signal.SIGKILL)
    crew.down()
    eventually(lambda: not machine.processes())
