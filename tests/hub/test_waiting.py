"""Retries, turns in a slot, requests for leave, and a person's own session."""

import pytest

from quarterdeck.model.errors import Conflict
from quarterdeck.model.events import Permission, Verdict
from quarterdeck.model.link import Resume
from quarterdeck.model.records import Room
from quarterdeck.model.time import seconds_since

PAUSED = {"failure": "interrupted", "paused": True}
SLOW_DOWN = {"failure": "rate_limit", "passing": True, "message": "It was told to slow down; try later."}
SESSION = Resume("claude", "session", 0, "digest")


async def pause_of(board):
    return -seconds_since((await board.run())["due_at"])


async def test_a_passing_fault_is_retried_ever_more_slowly_and_then_fails(board, later):
    start = await board.start()
    for least in (5, 20, 80):
        await board.finish(start, **SLOW_DOWN)
        run = await board.run()
        assert (run["state"], run["failure"]) == ("queued", "rate_limit")
        assert run["reason"].startswith("It was told to slow down. The run tries again")
        assert least - 1 < await pause_of(board) <= least * 1.2
        await board.tick()
        assert await board.claim() is None
        later(least * 1.2)
        await board.tick()
        start = await board.claim()
    await board.finish(start, **SLOW_DOWN)
    assert await board.summary() == ["blocked", "bot failed"]
    assert len(await board.notices()) == 1


async def test_a_fault_after_a_stretch_of_work_has_its_retries_afresh(board, later):
    await board.set_limit(name="retries", value=1)
    start = await board.start()
    for _ in range(3):
        await board.finish(start, seconds=3600, **SLOW_DOWN)
        later(10)
        await board.tick()
        start = await board.claim()
    assert start.claim.attempt == 4


@pytest.mark.parametrize(("reset", "least"), [(7200, 7200), (None, 900)])
async def test_a_used_up_quota_waits_for_its_reset(board, later, reset, least):
    await board.finish(await board.start(), failure="quota", retry_after=reset, message="No quota; wait.")
    assert await board.summary() == ["blocked", "bot waiting"]
    assert least - 5 < await pause_of(board) <= least * 1.2
    later(least * 1.2)
    await board.tick()
    assert await board.summary() == ["todo", "bot queued"]


async def test_only_a_person_cuts_a_wait_short(board):
    await board.finish(await board.start(), failure="quota")
    await board.say("@pal")
    await board.finish(await board.claim(), "@bot over to you")
    assert await board.summary() == ["blocked", "bot waiting", "pal succeeded"]
    await board.say("@bot I have bought more")
    assert (await board.claim()).agent.name == "bot"


async def test_a_persons_message_goes_first_but_not_for_ever(board, later):
    await board.create_issue(title="Urgent", assignee="bot", priority="urgent")
    await board.create_issue(title="Low", assignee="bot", priority="low")
    await board.create_issue(title="Also low", assignee="bot", priority="low")
    await board.say("Please", "APP-2")
    assert [(await board.claim()).issue.key for _ in range(2)] == ["APP-2", "APP-1"]
    later(3 * 3600 + 1)
    await board.create_issue(title="New", priority="urgent")
    await board.say("@bot", "APP-4")
    assert (await board.claim()).issue.key == "APP-3"


async def test_every_waiting_run_says_why(board):
    async def reasons():
        return [run["reason"] for run in await board.list_runs()]

    await board.start()
    await board.say("@pal")
    for _ in range(2):
        await board.create_issue(title="x", assignee="bot")
    assert (await reasons())[-1].startswith("No runner is online")
    await board.arrive()
    assert await reasons() == [
        None,
        "Waiting for bot to finish on this issue.",
        "Waiting for a free slot, next in line.",
        "Waiting for a free slot, 1 ahead.",
    ]
    await board.arrive(slots=8, room=Room(1, "memory"))
    assert (await reasons())[-1] == "Waiting for free memory, 1 ahead."


async def test_a_run_past_its_slice_is_parked_only_for_one_that_waits(board, later):
    await board.arrive(slots=2)
    oldest, _ = await board.start(priority="urgent"), await board.start()
    later(1801)
    await board.tick()
    assert [run["pausing"] for run in await board.list_runs()] == [None, None]

    await board.create_issue(title="Waits", assignee="bot", priority="low")
    for _ in range(2):
        await board.tick()
    assert [run["pausing"] for run in await board.list_runs()] == ["slice", None, None]
    await board.finish(oldest, resume=SESSION, **PAUSED)
    assert (await board.claim()).issue.key == "APP-3"
    again = await board.claim()
    assert (again.claim.run, again.resume, again.run.interruptions) == (oldest.claim.run, SESSION, 0)


async def test_a_request_is_answered_once(board):
    start = await board.start()
    await board.report(start, Permission("r", "Bash", "make", "make", "digest", seq=1))
    answered = await board.answer_request(run=start.claim.run, request="r", allow=False)
    assert [(request["allowed"], request["by"]) for request in answered["requests"]] == [(False, "ada")]
    with pytest.raises(Conflict):
        await board.answer_request(run=start.claim.run, request="r", allow=True)
    await board.report(start, Verdict("r", False, "ada", seq=2))
    assert (await board.run())["requests"] == []


async def test_a_request_that_nobody_answers_frees_the_slot_and_keeps(board):
    start = await board.start()
    await board.report(start, Permission("r", "Bash", "make", "make", "digest", seq=1))
    await board.finish(start, unanswered=True)
    assert (await board.show_issue(key="APP-1"))["blocked_reason"] == "bot needs your leave for Bash: make"
    await board.answer_request(run=start.claim.run, request="r", allow=True)
    assert [(request.digest, request.allowed) for request in (await board.claim()).run.requests] == [
        ("digest", True)
    ]


async def test_a_person_has_the_session_and_then_the_agent_goes_on(board):
    await board.set_limit(name="issue.runs", value=1)
    start = await board.start()
    await board.open_run(id=start.claim.run)
    with pytest.raises(Conflict, match="open already"):
        await board.open_run(id=start.claim.run)
    await board.finish(start, resume=SESSION, **PAUSED)
    opened = await board.claim()
    assert (opened.run.cause, opened.resume, await board.claim()) == ("opened", SESSION, None)
    await board.say("For the agent")
    await board.finish(opened, heard=None)
    assert (await board.claim()).claim.run == start.claim.run
    assert await board.summary() == ["in_progress", "bot running", "bot succeeded"]


@pytest.mark.parametrize("ending", [PAUSED, SLOW_DOWN, {"failure": "interrupted"}])
async def test_a_question_outlasts_an_interruption(board, ending):
    start = await board.start()
    await board.ask_person(question="Which?", token=start.token)
    await board.finish(start, **ending)
    assert (await board.summary(), (await board.run())["question"]) == (["blocked", "bot waiting"], "Which?")
