"""Fetching a large state in parts, and noticing that the history has changed."""

import pytest

from quarterdeck.hub.board import first_screen
from quarterdeck.hub.core import feed
from quarterdeck.model.errors import Conflict, Invalid
from tests.hub.harness import Replica


async def test_pages_of_a_changing_state_and_the_feed_add_up_to_the_state(board, monkeypatch):
    monkeypatch.setattr(feed, "STATE_PAGE", 3)
    for number in range(7):
        await board.create_issue(title=f"Issue {number}")
    await board.set_limit(name="run.time", value="2h")
    replica, pages = Replica(), []
    while not pages or pages[-1]["next"]:
        pages.append(await board.get_state_page(after=pages[-1]["next"] if pages else None))
        replica.apply(pages[-1]["state"])
        assert sum(len(pages[-1]["state"][kind]) for kind in replica.records) <= 3
        await board.update_issue(key="APP-1", title=f"During page {len(pages)}")
        await board.add_comment(issue="APP-7", body="Meanwhile")
        await board.reset_limit(name="run.time")

    first = pages[0]["state"]
    replica.apply(await board.get_changes(after=first["cursor"], stamp=first["stamp"]))
    assert len(pages) > 3
    assert (replica.records, replica.cursor) == (board.replica.records, await board.get_cursor())
    with pytest.raises(Invalid, match="no kind of record 'ships'"):
        await board.get_state_page(after={"kind": "ships", "position": 0})


async def test_a_page_of_long_texts_is_cut_by_size(board):
    for _ in range(12):
        await board.unchecked("create_issue", title="Long", body="x" * 200_000)
    page = await board.get_state_page()
    rest = await board.get_state_page(after=page["next"])
    assert (len(page["state"]["issues"]), len(rest["state"]["issues"]), rest["next"]) == (11, 1, None)


async def test_a_cursor_from_another_history_is_refused(board):
    earlier = await board.get_state()
    await board.create_issue(title="x")
    changes = await board.get_changes(after=earlier["cursor"], stamp=earlier["stamp"])
    assert changes["stamp"] == (await board.get_state())["stamp"]
    with pytest.raises(Conflict, match="fetch the state again"):
        await board.get_changes(after=changes["cursor"], stamp=earlier["stamp"])


async def test_the_first_screen_has_the_top_of_each_column(board, monkeypatch):
    monkeypatch.setattr(first_screen, "CARDS_IN_COLUMN", 3)
    for priority in ("urgent", "none", "low", "none", "none"):
        await board.create_issue(title="x", priority=priority)
    await board.create_issue(title="x", status="done")
    await board.add_comment(issue="APP-1", body="Not on the board")
    screen, state = await board.get_first_screen(), await board.get_state()
    assert [issue["key"] for issue in screen["issues"]] == ["APP-1", "APP-3", "APP-5", "APP-6"]
    assert screen == state | {"issues": screen["issues"], "comments": []}
