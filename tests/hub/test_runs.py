"""What starts and stops runs, and what their ends do."""

import asyncio

import pytest

from quarterdeck.hub.runs.outcomes import MAX_INTERRUPTIONS
from quarterdeck.model.errors import TooLarge
from quarterdeck.model.events import Spent, Text, Usage
from quarterdeck.model.limits import RULES
from quarterdeck.model.link import Delivered, Resume
from quarterdeck.model.records import Changes

MAX_HOPS = RULES["hops"].default
CHANGES = Changes(base="a", tip="b", commits=1, files=1, additions=1, deletions=0)


async def test_an_assignment_becomes_a_branch_and_a_comment_continues_it(board):
    await board.create_issue(title="x", assignee="ada")
    assert await board.summary() == ["todo"]
    await board.assign_issue(key="APP-1", assignee="bot")
    assert await board.summary() == ["todo", "bot queued"]
    start = await board.claim()
    assert await board.summary() == ["in_progress", "bot running"]
    waiting = asyncio.create_task(board.show_issue(key="APP-1", wait=60))
    resume = Resume("claude", "session", 0, "digest")
    await board.finish(start, "Done.", resume=resume, delivered=Delivered("qd/APP-1", CHANGES, b"+\xff"))
    issue = await asyncio.wait_for(waiting, 5)
    assert (issue["status"], issue["branch"]) == ("in_review", "qd/APP-1")
    assert [(c["author"], c["kind"], c["body"]) for c in issue["comments"]] == [("bot", "answer", "Done.")]
    assert await board.get_diff(key="APP-1") == {"patch": "+\ufffd", "exact": "K/8="}

    await board.say("More")
    follow_up = await board.claim()
    assert (follow_up.resume, follow_up.thread[-1].body) == (resume, "More")
    await board.finish(follow_up, delivered=Delivered("qd/APP-1", CHANGES, None))
    with pytest.raises(TooLarge, match="git log"):
        await board.get_diff(key="APP-1")


async def test_assigning_again_starts_a_run_only_when_none_is_open(board):
    start = await board.start()
    await board.assign_issue(key="APP-1", assignee="bot")
    await board.finish(start)
    assert await board.summary() == ["in_review", "bot succeeded"]
    await board.assign_issue(key="APP-1", assignee="bot")
    await board.assign_issue(key="APP-1", assignee="bot")
    assert await board.summary() == ["in_review", "bot succeeded", "bot queued"]


async def test_a_comment_that_the_run_heard_starts_no_twin(board):
    start = await board.start()
    for _ in range(2):
        comment = await board.say("@bot also this", once="k")
    await board.finish(start, heard=comment["number"])
    assert await board.summary() == ["in_review", "bot succeeded"]


async def test_comments_that_just_miss_the_run_start_one_follow_up(board):
    start = await board.start()
    await board.say("One")
    await board.say("Two")
    await board.finish(start)
    await board.finish(await board.claim())
    assert await board.summary() == ["in_review", "bot succeeded", "bot succeeded"]


async def test_an_agent_does_not_wake_itself(board):
    start = await board.start()
    await board.say("Progress, says @bot", token=start.token)
    await board.finish(start, "@bot is done")
    assert await board.summary() == ["in_review", "bot succeeded"]


@pytest.mark.parametrize("by_tool", [True, False])
async def test_a_question_blocks_the_card_until_it_is_answered(board, by_tool):
    start = await board.start()
    if by_tool:
        await board.ask_person(question="Which?", token=start.token)
    await board.finish(start, question=None if by_tool else "Which?")
    assert await board.summary() == ["blocked", "bot waiting"]
    assert (await board.show_issue(key="APP-1"))["blocked_reason"] == "bot asks: Which?"
    await board.say("That one")
    again = await board.claim()
    assert (again.claim.run, again.claim.attempt, again.issue.blocked_reason) == (start.claim.run, 2, None)
    assert [comment.body for comment in again.thread] == ["Which?", "That one"]


@pytest.mark.parametrize(
    ("heard", "expected"),
    [(2, ["in_review", "bot succeeded"]), (0, ["in_progress", "bot succeeded", "bot queued"])],
)
async def test_an_answer_before_the_turn_ends_blocks_nothing(board, heard, expected):
    start = await board.start()
    await board.ask_person(question="Which?", token=start.token)
    await board.say("That one")
    await board.finish(start, heard=heard)
    assert await board.summary() == expected


async def test_an_answer_goes_to_the_agent_that_asked(board):
    await board.create_issue(title="x")
    await board.say("@bot @pal")
    await board.finish(await board.claim(), question="Which?")
    await board.finish(await board.claim(), question="And which?")
    await board.say("@bot that one")
    assert await board.preview_comment(issue="APP-1", body="The other") == ["pal"]


@pytest.mark.parametrize(("message", "reason"), [("Signed out.", "Signed out."), (None, "failure: sign_in")])
async def test_a_failure_blocks_the_card_with_the_reason(board, message, reason):
    await board.finish(await board.start(), failure="sign_in", message=message)
    issue = await board.show_issue(key="APP-1")
    assert (issue["status"], issue["runs"][0]["failure"]) == ("blocked", "sign_in")
    assert reason in issue["blocked_reason"]
    assert reason in issue["comments"][0]["body"]


@pytest.mark.parametrize("state", ["queued", "running", "waiting"])
@pytest.mark.parametrize(
    ("operation", "fields", "expected"),
    [
        ("cancel_runs", {"key": "APP-1"}, ["todo", "bot cancelled"]),
        ("update_issue", {"key": "APP-1", "status": "done"}, ["done", "bot cancelled"]),
        ("update_issue", {"key": "APP-1", "assignee": "ada"}, ["todo", "bot cancelled"]),
        ("remove_agent", {"name": "bot"}, ["todo", "bot cancelled"]),
    ],
)
async def test_what_stops_a_run(board, state, operation, fields, expected):
    await board.create_issue(title="x", assignee="bot")
    start = None if state == "queued" else await board.claim()
    if state == "waiting":
        await board.finish(start, question="Which?")
    await board.call(operation, **fields)
    if state == "running":
        assert (await board.show_run(id=start.claim.run))["stopping"]
        await board.finish(start, "@pal go on", delivered=Delivered("qd/APP-1", CHANGES, b"+"))
        assert (await board.get_diff(key="APP-1"))["patch"] == "+"
    assert await board.summary() == expected
    (run,) = await board.list_runs()
    assert (run["question"], run["stopping"]) == (None, False)
    assert (await board.read_events(run=run["id"]))["events"][-1]["state"] == "cancelled"


async def test_a_stopped_run_wakes_nobody(board):
    start = await board.start()
    await board.say("Unheard")
    await board.remove_agent(name="bot")
    await board.say("@pal take over", token=start.token)
    await board.create_issue(title="Part", assignee="pal", token=start.token)
    await board.finish(start, failure="delivery", message="The disk is full.")
    assert await board.summary() == ["blocked", "bot failed"]
    assert await board.claim() is None


async def test_only_a_persons_mention_reopens_a_closed_issue(board):
    start = await board.start()
    await board.create_issue(title="Part", parent="APP-1", status="done", assignee="pal")
    await board.say("@pal", "APP-2", token=start.token)
    await board.say("Thanks", "APP-2")
    assert await board.summary("APP-2") == ["done"]
    await board.say("@pal", "APP-2")
    assert await board.summary("APP-2") == ["todo", "pal queued"]


async def test_a_new_assignee_starts_once_the_old_one_has_stopped(board):
    start = await board.start()
    await board.assign_issue(key="APP-1", assignee="pal")
    assert await board.claim() is None
    await board.finish(start)
    await board.finish(await board.claim())
    assert await board.summary() == ["in_review", "bot cancelled", "pal succeeded"]


async def test_two_agents_on_one_issue_take_turns(board):
    start = await board.start()
    await board.say("@pal review this")
    assert (await board.start()).issue.key == "APP-2"
    await board.finish(start, question="Which?")
    assert await board.summary() == ["in_progress", "bot waiting", "pal queued"]
    await board.remove_agent(name="pal")
    assert await board.summary() == ["blocked", "bot waiting", "pal cancelled"]


async def test_a_card_that_a_person_moved_stays(board):
    start = await board.start()
    await board.update_issue(key="APP-1", status="backlog")
    await board.finish(start)
    assert await board.summary() == ["backlog", "bot succeeded"]


@pytest.mark.parametrize("everyone", ["@bot @pal", "@bot @pal @cub"])
async def test_agents_that_wake_each_other_stop_with_one_notice(board, everyone):
    await board.add_agent(name="cub", provider="claude")
    await board.create_issue(title="x")
    for times in (1, 2):
        await board.say("@bot")
        turns = 0
        while start := await board.claim():
            await board.say(everyone, token=start.token)
            await board.finish(start, everyone)
            turns += 1
            assert turns <= 2 * (MAX_HOPS + 1)
        assert turns > MAX_HOPS
        assert len(await board.notices()) == times


async def test_hops_count_through_sub_issues(board):
    start = await board.start()
    for _ in range(MAX_HOPS + 1):
        last = await board.create_issue(title="Deeper", assignee="bot", token=start.token)
        await board.finish(start)
        start = await board.claim()
    assert start is None
    assert [notice["issue"] for notice in await board.notices()] == [last["key"]]


async def test_priority_is_a_head_start_so_nothing_starves(board, later):
    for priority in ("low", "none", "urgent", "low"):
        await board.create_issue(title="x", assignee="bot", priority=priority)
    await board.update_issue(key="APP-4", priority="high")
    assert [(await board.claim()).issue.key for _ in range(3)] == ["APP-3", "APP-4", "APP-2"]
    later(3601)
    assert (await board.start(priority="urgent")).issue.key == "APP-1"


async def test_a_lost_run_is_tried_again_and_its_old_holder_is_refused(board):
    old = await board.start()
    await board.let_leases_run_out(was_away=True)
    assert await board.summary() == ["in_progress", "bot running"]
    await board.let_leases_run_out()
    new = await board.claim()
    for start, runner in ((old, "desk"), (new, "laptop")):
        await board.report(start, Text("Late", seq=5), runner=runner)
        await board.finish(start, "Late", runner=runner)
    assert await board.summary() == ["in_progress", "bot running"]
    assert [event["type"] for event in (await board.read_events(run=new.claim.run))["events"]] == ["outcome"]

    for _ in range(MAX_INTERRUPTIONS):
        assert await board.summary() == ["in_progress", "bot running"]
        await board.let_leases_run_out()
        await board.claim()
    assert await board.summary() == ["blocked", "bot failed"]


async def test_events_and_usage_count_once_when_sent_again(board):
    start = await board.start()
    events = [Text("a", seq=1), Spent(Usage(input_tokens=5), seq=2), Text("\0", seq=3), Text("c", seq=4)]
    for batch in (events[:2], events[:3], [*events, events[3], events[0], Text("d", seq=10**30)], events):
        await board.report(start, *batch)
    for _ in range(2):
        await board.finish(start, "Done\0")
    page = await board.read_events(run=start.claim.run)
    assert ([event["seq"] for event in page["events"]], page["ended"]) == ([1, 2, 3, 4, 5], True)
    issue = await board.show_issue(key="APP-1")
    assert (issue["runs"][0]["usage"]["input_tokens"], len(issue["comments"])) == (5, 1)


async def test_events_are_followed_live_and_read_by_page(board):
    start = await board.start()
    run = start.claim.run
    waiting = asyncio.create_task(board.read_events(run=run, wait=60))
    await asyncio.sleep(0.05)
    for first in range(1, 1001, 100):
        await board.report(start, *(Text("x" * 2000, seq=seq) for seq in range(first, first + 100)))
    assert (await asyncio.wait_for(waiting, 5))["events"][0]["seq"] == 1
    await board.finish(start)
    pages = [await board.read_events(run=run, after=50)]
    while not pages[-1]["ended"]:
        pages.append(await board.read_events(run=run, after=pages[-1]["events"][-1]["seq"]))
    assert len(pages) > 2
    assert [event["seq"] for page in pages for event in page["events"]] == list(range(51, 1002))
