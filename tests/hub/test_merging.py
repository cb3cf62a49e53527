"""Edits from clients that had not seen each other's."""

import pytest

from quarterdeck.model.errors import Conflict


async def test_different_fields_and_labels_merge(board):
    await board.create_issue(title="Old", body="Old", labels=["a", "b"])
    await board.update_issue(key="APP-1", title="New", seen={"title": "Old"}, add_labels=["C"])
    issue = await board.update_issue(key="APP-1", body="New", seen={"body": "Old"}, remove_labels=["a"])
    assert [issue[field] for field in ("title", "body", "labels", "other_versions")] == [
        "New",
        "New",
        ["b", "c"],
        [],
    ]


async def test_both_versions_of_a_text_are_kept_until_one_is_chosen(board):
    await board.create_issue(title="x", body="Old")
    await board.update_issue(key="APP-1", body="Theirs", seen={"body": "Old"})
    await board.update_issue(key="APP-1", body="Old", seen={"body": "Old"})
    await board.update_issue(key="APP-1", body="Draft", seen={"body": "Old"})
    issue = await board.update_issue(key="APP-1", body="Mine", seen={"body": "Draft"}, priority="high")
    (other,) = issue["other_versions"]
    assert (issue["body"], issue["priority"], other["text"], other["author"]) == (
        "Theirs",
        "high",
        "Mine",
        "ada",
    )

    issue = await board.update_issue(key="APP-1", body="Mine", seen={"body": "Theirs"}, settled=[other["id"]])
    assert (issue["body"], issue["other_versions"]) == ("Mine", [])


async def test_a_client_refers_to_what_it_filed_by_its_own_id(board):
    parent, child, comment = ("a" * 21, "b" * 21, "c" * 21)
    await board.create_issue(id=parent, title="Parent")
    assert (await board.create_issue(id=child, title="Child", parent=parent))["parent"] == "APP-1"
    assert (await board.say("Hello", child, id=comment))["id"] == comment
    with pytest.raises(Conflict, match="id"):
        await board.create_issue(id=parent, title="Again")
