"""Seeded random sequences of what people, agents and runners do."""

import os
import random
from contextlib import suppress
from functools import partial
from graphlib import TopologicalSorter

import pytest

from quarterdeck.hub.board.issues import CLOSED
from quarterdeck.hub.core.access import tokens
from quarterdeck.hub.runs.tables import OPEN, leases
from quarterdeck.model.errors import Conflict, Forbidden, NotFound, SignedOut
from quarterdeck.model.events import Permission, Spent, Usage
from quarterdeck.model.limits import RULES

SEEDS = int(os.environ.get("QD_TEST_SEEDS", "3"))
AGENTS = ("bot", "pal")
KEYS = ("APP-1", "APP-2", "APP-3")
STATUSES = ("backlog", "todo", "in_review", "blocked", "done", "cancelled", "QA")
BODIES = ("Hello", "Hello", "@bot", "@pal", "@bot @pal")
ENDINGS = (
    {},
    {"question": "Which?"},
    {"heard": 10**6},
    {"heard": None, "failure": "setup"},
    *({"failure": failure} for failure in ("crash", "interrupted", "delivery", "quota")),
    {"failure": "network", "passing": True},
    {"failure": "interrupted", "paused": True},
    {"unanswered": True},
)
REPORTS = (partial(Spent, Usage(5)), partial(Permission, "r", "Bash", "ls", "ls", "digest"))


async def act(board, starts, pick, later):
    key, other, agent = pick(KEYS), pick(KEYS), pick(AGENTS)

    async def claim():
        try:
            start = await board.claim()
        except NotFound as error:
            pytest.fail(f"The queue is stuck: {error}")
        if start:
            starts.append(start)
            may_pass = start.run.summoned or start.run.attempt > 1 or start.run.cause == "opened"
            assert may_pass or all(blocker.status in CLOSED for blocker in start.blockers)

    async def let_time_pass():
        later(pick((1, 60, 3600, 90_000)))
        await board.tick()

    async def answer():
        for run in await board.list_runs(issue=key):
            for request in run["requests"]:
                await board.answer_request(run=run["id"], request=request["id"], allow=True)

    actions = [
        let_time_pass,
        answer,
        lambda: board.set_limit(name=pick(("issue.runs", "agent.tokens")), value=pick((1, None, None))),
        *[claim] * 5,
        *[lambda: board.say(pick(BODIES), key)] * 3,
        *[lambda: board.add_agent(name=agent, provider="claude")] * 2,
        lambda: board.assign_issue(key=key, assignee=pick((*AGENTS, "ada"))),
        *[lambda: board.update_issue(key=key, status=pick(STATUSES))] * 2,
        *[lambda: board.update_issue(key=key, add_blocked_by=[other])] * 2,
        lambda: board.update_issue(key=key, remove_blocked_by=[other]),
        lambda: board.update_issue(key=key, **{pick(("parent", "duplicate_of")): pick((other, None))}),
        lambda: board.update_issues(edits=[{"key": each, "status": pick(STATUSES)} for each in (key, other)]),
        lambda: board.say(pick(BODIES), key, reply_to=pick("123")),
        lambda: board.edit_comment(comment=f"{key}#{pick('123')}", body=pick(BODIES)),
        lambda: board.update_issue(key=key, priority=pick(("urgent", "low"))),
        lambda: board.cancel_runs(key=key),
        lambda: board.remove_agent(name=agent),
        board.let_leases_run_out,
    ]
    if starts:
        start = pick(starts[-2:])
        actions += [
            *[lambda: board.finish(start, pick(BODIES), **pick(ENDINGS))] * 6,
            lambda: board.add_comment(body=pick(BODIES), token=start.token),
            lambda: board.open_run(id=start.claim.run),
            lambda: board.report(start, pick(REPORTS)(seq=start.last_event + 1)),
            lambda: board.ask_person(question="Which?", token=start.token),
            lambda: board.create_issue(
                title="Part", assignee=agent, blocked_by=pick(([], [other])), token=start.token
            ),
        ]
    with suppress(Conflict, Forbidden, NotFound, SignedOut):
        await pick(actions)()


async def check_links(board, issues, runs):
    for links in (lambda i: i["blocked_by"], lambda i: [i["parent"]], lambda i: [i["duplicate_of"]]):
        TopologicalSorter({issue["key"]: links(issue) for issue in issues}).prepare()  # refuses a cycle
    still_open = {issue["key"] for issue in issues if issue["status"] not in CLOSED}
    blockers = {issue["key"]: still_open & set(issue["blocked_by"]) for issue in issues}
    assert {i["key"] for i in await board.list_issues(blocked=True)} == {
        key for key in blockers if blockers[key]
    }
    for issue in issues:
        assert issue["status"] == "cancelled" or not issue["duplicate_of"]
        assert issue["status"] == "in_review" or not issue["custom_status"]
    for run in runs:
        is_exempt = run["attempt"] or run["summoned"] or run["budget"] or run["cause"] == "opened"
        is_held = run["state"] in OPEN and not is_exempt
        assert set(run["blockers"]) == (blockers[run["issue"]] if is_held else set())
        assert run["state"] == "waiting" or not run["blockers"]
        assert all(key in run["reason"] for key in run["blockers"])


async def check(board):
    records = {kind: list(by_id.values()) for kind, by_id in board.replica.records.items()}
    await check_links(board, records["issues"], records["runs"])
    removed = {member["name"] for member in records["members"] if member["archived"]}
    for issue in records["issues"]:
        runs = [run for run in records["runs"] if run["issue"] == issue["key"] and run["state"] in OPEN]
        states = [run["state"] for run in runs]
        wanted = [run["agent"] for run in runs if not run["stopping"] and run["cause"] != "opened"]
        assert states.count("running") <= 1
        assert len(wanted) == len(set(wanted))
        assert not removed & {issue["assignee"], *wanted}
        assert issue["status"] != "in_progress" or {"queued", "running"} & set(states)
        assert issue["status"] != "done" or not wanted
        assert issue["status"] == "blocked" or not issue["blocked_reason"]
    for run in records["runs"]:
        assert run["hops"] <= RULES["hops"].default
        assert (run["state"] in OPEN) == (run["ended_at"] is None)
        assert run["state"] in ("running", "waiting") or not run["question"]
        assert bool(run["reason"]) == (run["state"] == "waiting" or bool(run["due_at"]))
        assert run["state"] in ("queued", "waiting") or not run["due_at"]
        assert run["state"] in OPEN or not run["requests"]
        assert run["state"] == "running" or not run["pausing"]
    running = sorted(run["id"] for run in records["runs"] if run["state"] == "running")
    assert sorted(row.run for row in await board.rows(leases)) == running
    assert sorted(row.run for row in await board.rows(tokens) if row.run) == running


@pytest.mark.parametrize("seed", range(SEEDS))
async def test_the_invariants_hold_after_every_step(board, seed, later):
    pick, starts = random.Random(seed).choice, []
    await board.set_status(name="QA", group="in_review")
    for assignee in (*AGENTS, None):
        await board.create_issue(title="x", assignee=assignee)
    for _ in range(300):
        await act(board, starts, pick, later)
        await check(board)

    await board.let_leases_run_out()
    later(90_000)
    await board.tick()
    while start := await board.claim():
        await board.finish(start)
    await check(board)
    assert await board.list_issues(status=["in_progress"]) == []
    for run in await board.list_runs(limit=1000):
        page = await board.read_events(run=run["id"])
        assert [event["seq"] for event in page["events"]] == list(range(1, len(page["events"]) + 1))
        assert page["events"][-1]["state"] == run["state"]
