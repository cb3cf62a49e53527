"""Blockers, sub-issues, duplicates and the manual order."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.hub.board import links
from quarterdeck.hub.board.ranks import between
from quarterdeck.model.errors import Conflict, Invalid, NotFound


@pytest.fixture
async def blocked(board):
    """APP-3 is bot's, and blocked by APP-1 and APP-2."""
    for title in ("First", "Second"):
        await board.create_issue(title=title)
    await board.create_issue(title="Third", assignee="bot", blocked_by=["app-1", "APP-2"])
    return board


HELD, FREE = ["blocked", "bot waiting"], ["todo", "bot queued"]


async def test_an_agent_says_why_it_waits_and_starts_when_the_blockers_are_closed(blocked):
    board = blocked
    assert (await board.summary("APP-3"), await board.claim()) == (HELD, None)
    assert (await board.show_issue(key="APP-3"))["blocked_reason"].startswith("Blocked by APP-1, APP-2. bot")

    await board.update_issue(key="APP-1", status="done")
    await board.update_issue(key="APP-2", status="in_review")
    assert (await board.show_issue(key="APP-3"))["blocked_reason"].startswith("Blocked by APP-2. bot")
    assert [issue["key"] for issue in await board.list_issues(blocked=True)] == ["APP-3"]

    await board.update_issue(key="APP-2", status="cancelled")
    assert (await board.summary("APP-3"), await board.list_issues(blocked=True)) == (FREE, [])
    start = await board.claim()
    assert [(b.key, b.status) for b in start.blockers] == [("APP-1", "done"), ("APP-2", "cancelled")]


async def test_a_reopened_blocker_holds_only_a_run_that_has_not_begun(blocked):
    board = blocked
    await board.update_issue(key="APP-3", remove_blocked_by=["APP-2"])
    for status, expected in (("done", FREE), ("todo", HELD), ("done", FREE)):
        await board.update_issue(key="APP-1", status=status)
        assert await board.summary("APP-3") == expected
    start = await board.claim()
    await board.update_issue(key="APP-1", status="todo")
    assert await board.summary("APP-3") == ["in_progress", "bot running"]
    await board.finish(start, question="Which?")
    await board.say("That one", "APP-3")
    assert await board.summary("APP-3") == FREE


async def test_only_a_persons_mention_overrides_blockers(blocked):
    board = blocked
    await board.say("Mind the cache", "APP-3")
    await board.assign_issue(key="APP-3", assignee="bot")
    await board.say("@pal have a look", "APP-3")
    start = await board.claim()
    assert start.agent.name == "pal"
    await board.finish(start, "Over to @bot")
    assert await board.summary("APP-3") == [*HELD, "pal succeeded"]
    assert (await board.list_runs(issue="APP-3"))[0]["hops"] == 1

    await board.say("@bot go anyway", "APP-3")
    start = await board.claim()
    assert (start.agent.name, start.thread[0].body, start.run.hops) == ("bot", "Mind the cache", 0)
    await board.say("One more thing", "APP-3")
    await board.finish(start)
    assert (await board.run("APP-3"))["state"] == "queued"


async def test_a_cancelled_wait_stays_cancelled(blocked):
    await blocked.cancel_runs(key="APP-3")
    await blocked.update_issues(edits=[{"key": key, "status": "done"} for key in ("APP-1", "APP-2")])
    assert await blocked.summary("APP-3") == ["todo", "bot cancelled"]


async def test_a_raised_budget_does_not_get_past_a_blocker(board):
    await board.finish(await board.start())
    await board.set_limit(name="issue.runs", value=1)
    await board.say("Again")
    assert await board.claim() is None
    await board.create_issue(title="Blocker")
    await board.update_issue(key="APP-1", add_blocked_by=["APP-2"])
    await board.set_limit(name="issue.runs", value=None)
    await board.tick()
    assert (await board.claim(), (await board.run())["blockers"]) == (None, ["APP-2"])


async def test_an_agent_orders_its_sub_issues_and_the_hops_carry_over(board):
    token = (await board.start()).token
    await board.create_issue(title="Schema", token=token)
    await board.create_issue(title="API", assignee="pal", blocked_by=["APP-2"], token=token)
    await board.update_issue(key="APP-2", status="done")
    assert (await board.claim()).run.hops == 1


async def test_a_cycle_of_blockers_is_refused_and_shown(blocked, monkeypatch):
    board = blocked
    await board.create_issue(title="Fourth", blocked_by=["APP-3"])
    with pytest.raises(Conflict, match="APP-1 > APP-4 > APP-3 > APP-1"):
        await board.update_issue(key="APP-1", add_blocked_by=["APP-4"])
    with pytest.raises(Conflict, match="APP-4 > APP-4"):
        await board.update_issue(key="APP-4", add_blocked_by=["APP-4"])
    await board.update_issue(key="APP-4", add_blocked_by=["APP-1", "APP-3"])
    assert [issue["key"] for issue in await board.list_issues(blocked_by="APP-1")] == ["APP-3", "APP-4"]
    monkeypatch.setattr(links, "MAX_UPSTREAM", 1)
    with pytest.raises(Conflict, match="over 1 issues"):
        await board.update_issue(key="APP-2", add_blocked_by=["APP-4"])


async def test_a_duplicate_hands_over_what_it_blocks_and_who_follows_it(blocked):
    board, grace = blocked, await blocked.add_person()
    await board.update_issue(key="APP-2", add_subscribers=["grace"])
    await board.create_issue(title="Original", token=grace)
    await board.update_issue(key="APP-1", duplicate_of="APP-4")
    second = await board.update_issue(key="APP-2", duplicate_of="APP-1")
    assert (second["status"], second["duplicate_of"]) == ("cancelled", "APP-4")
    assert (await board.run("APP-3"))["blockers"] == ["APP-4"]
    assert (await board.show_issue(key="APP-4"))["subscribers"] == ["grace", "ada"]
    with pytest.raises(Conflict, match="its own original"):
        await board.update_issue(key="APP-4", duplicate_of="APP-2")
    assert (await board.update_issue(key="APP-2", status="todo"))["duplicate_of"] is None
    await board.say("@pal not the same after all")
    assert (await board.show_issue(key="APP-1"))["duplicate_of"] is None

    await board.update_issue(key="APP-4", duplicate_of="APP-3")
    assert await board.summary("APP-3") == FREE


async def test_sub_issues_move_with_their_own_within_the_depth_limit(board, monkeypatch):
    monkeypatch.setattr(links, "MAX_LEVELS", 3)
    for parent in (None, "APP-1", "APP-2", None, "APP-4"):
        await board.create_issue(title="x", parent=parent)
    with pytest.raises(Conflict, match="4 levels"):
        await board.create_issue(title="x", parent="APP-3")
    with pytest.raises(Conflict, match="4 levels"):
        await board.update_issue(key="APP-4", parent="APP-2")
    for parent in ("APP-1", "APP-3"):
        with pytest.raises(Conflict, match="part of itself"):
            await board.update_issue(key="APP-1", parent=parent)
    await board.update_issue(key="APP-4", parent="APP-1")
    await board.update_issue(key="APP-2", parent=None)
    assert [issue["key"] for issue in await board.list_issues(parent="APP-1")] == ["APP-4"]


async def test_an_agent_can_go_on_filing_under_its_issue_that_lost_its_parent(board):
    await board.create_issue(title="Part", assignee="pal", token=(await board.start()).token)
    await board.update_issue(key="APP-2", parent=None)
    assert (await board.create_issue(title="x", token=(await board.claim()).token))["parent"] == "APP-2"


async def test_many_edits_are_made_together_or_not_at_all(blocked):
    before = await blocked.get_state()
    edits = [{"key": "APP-1", "status": "done"}, {"key": "APP-2", "status": "done", "priority": "low"}]
    with pytest.raises(NotFound, match="Nothing was changed, because of APP-9"):
        await blocked.update_issues(edits=[*edits, {"key": "APP-9"}])
    assert await blocked.get_state() == before
    assert [issue["priority"] for issue in await blocked.update_issues(edits=edits)] == ["none", "low"]
    assert await blocked.summary("APP-3") == FREE


async def test_issues_are_placed_by_hand_or_by_a_clients_rank(board):
    for title in "abcd":
        await board.create_issue(title=title, id=title * 21)

    async def order():
        return "".join(issue["title"] for issue in await board.list_issues(order="rank"))

    await board.place_issue(key="APP-4", before="APP-1")
    await board.place_issue(key="APP-1", after="APP-2")
    assert await order() == "dbac"
    await board.update_issue(key="APP-3", rank="b" * 21 + "1")
    assert await order() == "dbca"
    for rank in ("b", "b" * 21 + "0", "b" * 21 + "\n", "B" * 21):
        with pytest.raises(Invalid, match="rank"):
            await board.update_issue(key="APP-3", rank=rank)


@given(st.lists(st.integers(0, 5), max_size=200))
def test_there_is_always_a_short_rank_between_two(places):
    ranks = ["1a000000000" + "0" * 10]
    for place in (min(place, len(ranks)) for place in places):
        ranks.insert(place, between(ranks[place - 1] if place else None, next(iter(ranks[place:]), None)))
    assert ranks == sorted(set(ranks))
    assert max(map(len, ranks)) <= 22 + len(places) // 4
