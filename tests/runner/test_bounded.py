"""Budgets, time limits, retries and turns in a slot, through the whole product."""

import pytest

from tests.rig.crew import Crew, eventually, states

DRAFT = "[[sh echo half > draft.txt]]"


def ending(issue):
    return issue["runs"][-1]["state"], issue["runs"][-1]["failure"]


@pytest.mark.parametrize(
    ("limit", "value", "script", "failure", "words"),
    [
        ("run.tokens", "1k", "[[spend 1000]] [[sh sleep 600]]", "budget", "run.tokens is 1,000"),
        ("run.cost", "0.50", "[[spend 1 0.6]] [[hang]]", "budget", "run.cost is $0.50"),
        ("run.time", "2s", "[[hang]]", "timeout", "has worked for 2s"),
        ("timeout.tool", "1s", "[[sh sleep 600]]", "timeout", "sleep 600"),
        ("timeout.silence", "1s", "[[hang]]", "timeout", "timeout.silence"),
    ],
)
def test_a_run_that_passes_a_limit_stops_and_keeps_its_work(crew, limit, value, script, failure, words):
    crew.qd("limit", "set", limit, value, "--agent", "bot")
    issue = crew.wait(crew.assign(f"{DRAFT} {script}"))
    assert (ending(issue), crew.agent_processes()) == (("failed", failure), [])
    assert words in issue["blocked_reason"]
    assert crew.git("show", "qd/PRO-1:draft.txt") == "half"


def test_preparing_the_checkout_has_a_limit(crew):
    crew.qd("limit", "set", "timeout.checkout", "2s")
    crew.qd("project", "edit", "PRO", "--setup", "echo fetching; sleep 600")
    issue = crew.wait(crew.assign("Nothing"))
    assert (ending(issue), crew.outputs("PRO-1")) == (("failed", "timeout"), ["fetching\n"])
    assert "the setup command was still running" in issue["blocked_reason"]


def test_an_issues_budget_parks_its_run_until_it_is_raised(crew, machine):
    crew.qd("limit", "set", "issue.tokens", "500")
    key = crew.assign(f"{DRAFT} [[spend 600]] [[hang]]")
    issue = crew.wait(key)
    assert (ending(issue), issue["branch"]) == (("waiting", "budget"), "qd/PRO-1")
    assert "600 tokens, cost unknown" in crew.qd("run", "show", key)

    crew.qd("limit", "set", "issue.tokens", "2k", "--issue", key)
    eventually(lambda: states(crew.show(key)) == ["succeeded"])
    assert len({prompt["session"] for prompt in machine.prompts}) == 1
    assert "692" in next(line for line in crew.qd("limit", "list").split("\n") if "workspace.tokens" in line)


def test_do_fails_when_a_budget_holds_its_run(crew):
    crew.qd("limit", "set", "workspace.runs", "0")
    done = crew.run("do", "Anything", "--agent", "bot")
    assert (done.returncode, done.stderr.count("has used up its budget")) == (1, 1)


def test_resumed_runs_are_not_billed_again(crew):
    key = crew.assign("[[spend 0 1]]")
    crew.wait(key)
    crew.follow_up(key, "[[spend 0 1.5]]")
    runs = crew.follow_up(key, "[[spend 0 0.5]]")["runs"]
    assert [run["usage"]["cost_ticks"] / 1e10 for run in runs] == [1, 1.5, 0.5]


def test_a_rate_limit_is_retried_a_bounded_number_of_times(crew, machine):
    crew.qd("limit", "set", "retry.delay", "0.05")
    assert states(crew.wait(crew.assign("[[once fail 429]]"))) == ["succeeded"]
    crew.qd("limit", "set", "retries", "2")
    assert ending(crew.wait(crew.assign("[[fail 429]]"))) == ("failed", "rate_limit")
    assert len(machine.prompts) == 2 + 3


def test_a_used_up_quota_waits_for_its_reset_and_goes_on_in_the_same_session(crew, machine):
    crew.qd("limit", "set", "retry.delay", "0.05")
    key = crew.assign(f"{DRAFT} [[fail quota 4]]")
    issue = crew.wait(key)
    assert (ending(issue), issue["status"], issue["branch"]) == (("waiting", "quota"), "blocked", "qd/PRO-1")
    eventually(lambda: states(crew.show(key)) == ["succeeded"])
    assert len({prompt["session"] for prompt in machine.prompts}) == 1


def test_a_long_run_gives_its_slot_to_one_that_waits_and_is_resumed(machine):
    with Crew(machine, machine.repository(), "--slots=1") as crew:
        crew.add_scripted_agent()
        long = crew.assign(f"{DRAFT} [[hang]]")
        crew.wait_for_tool(long)
        short = crew.assign("[[sh touch file]]")
        assert "Waiting for a free slot, next in line." in crew.qd("issue", "show", short)
        crew.qd("limit", "set", "slice", "1s")

        assert (states(crew.wait(short)), states(crew.wait(long))) == (["succeeded"], ["succeeded"])
        first, _, again = machine.prompts
        assert (again["session"], crew.git("show", "qd/PRO-1:draft.txt")) == (first["session"], "half")
        assert "time slice" in crew.qd("run", "log", long)


@pytest.mark.slow
def test_twenty_agents_stream_while_cards_move_and_one_is_cancelled(machine):
    with Crew(machine, machine.repository(), "--slots=21") as crew, crew.http() as http:
        crew.add_scripted_agent()
        doomed = crew.assign("[[burst 200]] [[hang]]")
        script = {"title": "Stream", "body": "[[burst 200]] [[sh sleep 1]] " * 3, "assignee": "bot"}
        keys = [http.post("/api/create_issue", json=script).json()["key"] for _ in range(20)]
        for priority in ("low", "high") * 20:
            http.post("/api/update_issue", json={"key": doomed, "priority": priority}).raise_for_status()
        assert states(crew.json("issue", "cancel", doomed)) == ["cancelled"]
        for key in keys:
            assert states(crew.wait(key)) == ["succeeded"]
            assert crew.said(key) == "".join(f"line {number}\n" for number in range(200)) * 3
