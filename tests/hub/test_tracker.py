"""Custom statuses, labels and properties; filters, counts, views and pins."""

from collections import defaultdict

import pytest
import sqlalchemy as sa

from quarterdeck.hub.board import activity
from quarterdeck.model.errors import Conflict, Invalid, NotFound
from tests.hub.harness import Board, opened


async def titles(board, **filters):
    return "".join(issue["title"] for issue in await board.list_issues(**filters))


async def test_a_custom_status_acts_as_its_group(board):
    await board.set_status(name="QA", group="in_review")
    await board.set_status(name="Shipped", group="done")
    issue = await board.create_issue(title="a", status="qa")
    assert (issue["status"], issue["custom_status"]) == ("in_review", "QA")
    await board.create_issue(title="b", status="In review")
    assert (await titles(board, status=["QA"]), await titles(board, status=["in_review"])) == ("a", "ab")
    assert (await board.count_issues(by="status"))["groups"] == {"QA": 1, "in_review": 1}

    await board.assign_issue(key="APP-1", assignee="bot")
    assert (await board.claim()).issue.custom_status is None
    await board.update_issue(key="APP-1", status="shipped")
    assert (await board.run())["stopping"]
    with pytest.raises(Invalid, match="cancelled, QA, Shipped"):
        await board.update_issue(key="APP-1", status="Testing")
    with pytest.raises(Conflict, match="group cannot change"):
        await board.set_status(name="Shipped", group="todo")
    for name in ("In-Progress", "shipped"):
        with pytest.raises(Conflict, match="choose another name"):
            await board.set_status(name="QA", rename=name)


async def test_issues_and_views_follow_a_new_name(board):
    await board.set_status(name="QA", group="in_review")
    await board.set_label(name="Bug", colour="#ff0000")
    await board.set_property(name="Os", type="multi_select", add_options=["Mac", "Win", "Amiga"])
    await board.create_issue(title="a", status="QA", labels=["bug", "fault"], properties={"os": "mac,win"})
    await board.create_issue(title="b", labels=["fault"], properties={"os": ["Amiga"]})
    await board.save_view(name="V", filters={"status": ["qa"], "label": "BUG", "properties": {"os": "mac"}})

    await board.set_status(name="QA", rename="Testing")
    await board.set_label(name="bug", rename="fault")
    await board.set_property(
        name="Os", rename="System", rename_options={"mac": "macOS"}, remove_options=["amiga"]
    )
    (issue,) = await board.list_issues(view="v")
    assert (issue["custom_status"], issue["labels"]) == ("Testing", ["fault"])
    assert [issue["properties"] for issue in await board.list_issues()] == [{"System": ["macOS", "Win"]}, {}]
    assert await board.list_labels() == [{"name": "fault", "colour": "#ff0000", "issues": 2}]

    await board.remove_status(name="testing")
    await board.remove_property(name="system")
    (issue,) = await board.list_issues(view="v")
    assert (issue["status"], issue["custom_status"], issue["properties"]) == ("in_review", None, {})
    await board.remove_label(name="fault")
    assert (await board.list_labels(), await titles(board, label="fault")) == ([], "")
    with pytest.raises(NotFound, match="no label"):
        await board.remove_label(name="fault")


VALUES = {
    "text": ([(" two\nwords ", "two words"), ("", None)], [5, "x" * 501, ["a"], "\x1b"]),
    "number": ([("3", 3), (2.5, 2.5), (4.0, 4), (0, 0)], ["nan", "inf", "1e400", True, 2**53 + 1, "three"]),
    "select": ([("s", "S")], ["XL", ["S"], 1]),
    "multi_select": ([("l, s", ["L", "S"]), (["S", "s"], ["S"]), ([], None)], [["XL"], True]),
    "date": ([("2028-02-29", "2028-02-29")], ["2027-02-29", "1/2/2027", 20270101]),
    "checkbox": ([("Yes", True), (False, None)], ["maybe", 1]),
    "url": (
        [("https://a.example/?q=1", "https://a.example/?q=1")],
        ["javascript:alert(1)", "//a", "http://a b"],
    ),
    "member": ([("@BOT", "bot"), (None, None)], ["nobody", 1]),
}


async def test_each_type_of_property_takes_only_its_own_values(board):
    await board.create_issue(title="a")
    for kind, (good, bad) in VALUES.items():
        await board.set_property(name=kind, type=kind, add_options=["S", "L"] * ("select" in kind))
        for value, stored in good:
            issue = await board.update_issue(key="APP-1", properties={kind: value})
            assert issue["properties"].get(kind) == stored
            assert await titles(board, properties={kind: "" if value is None else value}) == "a"
        for value in bad:
            with pytest.raises((Invalid, NotFound)):
                await board.update_issue(key="APP-1", properties={kind: value})
    await board.update_issue(key="APP-1", add_options={"multi_select": ["S", "L"]})
    issue = await board.update_issue(key="APP-1", remove_options={"multi_select": ["s"]})
    assert issue["properties"]["multi_select"] == ["L"]
    assert await titles(board, properties={"select": ["l", "s"], "number": ["7", "0.0"]}) == "a"
    assert await titles(board, properties={"number": ["7", "8"]}) == ""
    with pytest.raises(Conflict, match="cannot change"):
        await board.set_property(name="text", type="number")
    with pytest.raises(Invalid, match="51 options"):
        await board.set_property(name="select", add_options=list(map(str, range(49))))


async def test_filters_orders_pages_and_counts(board):
    await board.create_issue(title="a", priority="low", due="2027-03-02", labels=["x", "y"], assignee="me")
    await board.create_issue(title="b", priority="urgent", status="done", labels=["y"])
    await board.create_issue(title="c", priority="low", due="2027-03-01", token=await board.add_person())
    await board.update_issue(key="APP-2", title="b", start="2027-01-01")
    expected = [
        ({"open": True}, "ac"),
        ({"open": False}, "b"),
        ({"assigned": False}, "bc"),
        ({"assignee": ["me", "bot"]}, "a"),
        ({"creator": "Grace"}, "c"),
        ({"subscriber": "me"}, "ab"),
        ({"priority": ["low"], "label": ["x", "y"]}, "a"),
        ({"due_from": "2027-03-02"}, "a"),
        ({"due_until": "2027-03-01"}, "c"),
        ({"updated_since": "2000-01-01"}, "abc"),
        ({"updated_since": "9000-01-01"}, ""),
    ]
    for filters, found in expected:
        assert (await titles(board, **filters), filters) == (found, filters)
        assert (await board.count_issues(**filters))["total"] == len(found)

    for order, found in {"created": "abc", "priority": "bac", "due": "cab", "updated": "acb"}.items():
        for descending in (False, True):
            seen, page = (
                "",
                {"order": order, "descending": descending, "status": ["todo", "done"], "limit": 1},
            )
            while issues := await board.list_issues(**page):
                seen, page["after"] = seen + issues[0]["title"], issues[0]["key"]
            assert seen == (found[::-1] if descending else found)

    assert await board.count_issues(by="label") == {"total": 3, "groups": {"x": 1, "y": 2, "": 1}}
    assert (await board.count_issues(by="priority", open=True))["groups"] == {"low": 2}
    assert (await board.count_issues(by="assignee"))["groups"] == {"ada": 1, "": 2}
    with pytest.raises(Invalid, match="before the start"):
        await board.update_issue(key="APP-2", due="2026-12-31")


async def test_views_and_pins_are_personal_unless_shared(board):
    grace = await board.add_person()
    for title, assignee in zip("abc", ("ada", "grace", "grace"), strict=True):
        await board.create_issue(title=title, assignee=assignee)
    await board.save_view(name="Mine", shared=True, filters={"assignee": "me"}, descending=True)
    await board.save_view(name="Secret")
    assert (await titles(board, view="mine"), await titles(board, view="mine", token=grace)) == ("a", "cb")
    with pytest.raises(NotFound, match="no view"):
        await board.list_issues(view="Secret", token=grace)
    with pytest.raises(Conflict, match="already"):
        await board.save_view(name="New", shared=False, rename="secret")

    for _ in range(2):
        await board.set_pin(view="Mine", token=grace)
        await board.set_pin(issue="APP-1")
    hers = await board.get_changes(after=0, token=grace)
    assert ({view["name"] for view in hers["views"]}, len(hers["pins"])) == ({"Mine"}, 1)
    assert [pin["issue"] for pin in await board.list_pins()] == ["APP-1"]
    await board.remove_view(name="Mine")
    await board.set_pin(issue="APP-1", pinned=False)
    assert await board.list_pins() == await board.list_pins(token=grace) == []


async def test_activity_says_who_changed_what(board, monkeypatch):
    monkeypatch.setattr(activity, "PAGE", 2)
    await board.set_property(name="Points", type="number")
    await board.start()
    await board.create_issue(title="Another")
    await board.update_issue(key="APP-1", body="New", due="2027-03-01", properties={"points": 3})
    found, page = [], {"cursor": 0, "ended": False}
    while not page["ended"]:
        found += (page := await board.list_activity(key="APP-1", after=page["cursor"]))["activity"]
    assert [(a["actor"], a["field"], a["before"], a["after"]) for a in found] == [
        ("ada", "created", None, None),
        ("quarterdeck", "status", "todo", "in_progress"),
        ("ada", "body", None, None),
        ("ada", "due", None, "2027-03-01"),
        ("ada", "properties.Points", None, 3),
    ]


async def test_finding_and_counting_take_work_in_step_with_the_board(tmp_path):
    """Counts SQLite's steps, which do not depend on the machine."""
    steps, taken = [], defaultdict(list)
    async with opened(f"sqlite:///{tmp_path}/hub.db") as store:
        board = await (await Board.create(store)).furnish()
        await board.set_status(name="QA", group="in_review")
        sa.event.listen(
            store.engine,
            "checkout",
            lambda sqlite, *_: sqlite.set_progress_handler(lambda: steps.append(1), 10),
        )
        for _ in range(2):
            for _ in range(100):
                blockers = [issue["key"] for issue in await board.unchecked("list_issues", limit=1)]
                await board.unchecked(
                    "create_issue", title="x", status="QA", labels=["a"], blocked_by=blockers
                )
            for by in ("status", "label"):
                for filters in (
                    {},
                    {"open": True},
                    {"label": "a"},
                    {"blocked": True},
                    {"status": ["QA", "todo"]},
                ):
                    steps.clear()
                    await board.count_issues(by=by, **filters)
                    await board.list_issues(order="rank", **filters)
                    taken[by, str(filters)].append(len(steps))
    assert {query for query, (small, large) in taken.items() if not 0 < large < 2.3 * small} == set()
