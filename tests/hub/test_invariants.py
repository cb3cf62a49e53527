"""Seeded random sequences of what people, agents and runners do."""

import os
import random
from contextlib import suppress
from functools import partial

import pytest

from quarterdeck.hub.core.access import tokens
from quarterdeck.hub.runs.tables import OPEN, leases
from quarterdeck.model.errors import Conflict, Forbidden, NotFound, SignedOut
from quarterdeck.model.events import Permission, Spent, Usage
from quarterdeck.model.limits import RULES

SEEDS = int(os.environ.get("QD_TEST_SEEDS", "3"))
AGENTS = ("bot", "pal")
BODIES = ("Hello", "@bot", "@pal", "@bot @pal")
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
    key, agent = pick(("APP-1", "APP-2")), pick(AGENTS)

    async def claim():
        try:
            starts.extend(filter(None, [await board.claim()]))
        except NotFound as error:
            pytest.fail(f"The queue is stuck: {error}")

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
        lambda: board.update_issue(key=key, status=pick(("backlog", "todo", "in_review", "blocked", "done"))),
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
            lambda: board.create_issue(title="Part", assignee=agent, token=start.token),
        ]
    with suppress(Conflict, Forbidden, NotFound, SignedOut):
        await pick(actions)()


async def check(board):
    records = {kind: list(by_id.values()) for kind, by_id in board.replica.records.items()}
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
    for agent in AGENTS:
        await board.create_issue(title="x", assignee=agent)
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
