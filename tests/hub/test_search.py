import random
import unicodedata

import pytest

from quarterdeck.hub.board.tables import comments
from quarterdeck.hub.core.access import Grant, authorize_write
from quarterdeck.hub.search import index
from quarterdeck.hub.search.terms import terms, wanted_by
from tests.hub.harness import Board
from tests.search.vectors import FORMS, VECTORS, random_texts


async def numbers(board, query, **options):
    return [int(found["key"].split("-")[1]) for found in await board.search_issues(query=query, **options)]


async def test_the_shared_searches_in_either_normal_form(board):
    for issue in VECTORS["issues"]:
        body = unicodedata.normalize("NFD", issue["body"])
        filed = await board.create_issue(title=issue["title"], body=body, labels=issue.get("labels", []))
        for comment in issue.get("comments", []):
            await board.say(comment, filed["key"])
    for query, expected in VECTORS["searches"]:
        for form in FORMS:
            assert await numbers(board, unicodedata.normalize(form, query)) == expected, query
    (found,) = await board.search_issues(query="그래프")
    assert (found["title"], found["comment"]) == ("睡眠の記録", 2)
    assert found["snippet"] == [{"text": "수면 ", "matches": False}, {"text": "그래프", "matches": True}]


async def test_random_queries_find_what_a_scan_finds(board):
    texts = list(random_texts())[:60]
    for text in texts:
        await board.unchecked("create_issue", title="-", body=text)
    pick = random.Random(1)
    for text in texts:
        start = pick.randrange(len(text) + 1)
        query = text[start : start + pick.randint(1, 5)]
        wanted = wanted_by(query)
        scanned = {
            n for n, t in enumerate(texts, 1) if wanted and all(any(map(w.fits, terms(t))) for w in wanted)
        }
        assert set(await numbers(board, f"{query} .", limit=100)) == scanned, query


async def test_the_index_follows_edits_removals_and_writes_that_fail(board):
    await board.create_issue(title="Apple", body="pear")
    await board.update_issue(key="APP-1", title="Quince", add_labels=["plum"])
    await board.say("cherry")
    assert [await numbers(board, word) for word in ("apple", "quince pear plum", "cherry")] == [[], [1], [1]]

    def remove_comment(transaction, fail):
        context = authorize_write(transaction, board.owner, Grant.MANAGE)
        comments.remove(context, comments.find(context))
        if fail:
            raise ValueError("late")

    with pytest.raises(ValueError, match="late"):
        await board.store.write(lambda transaction: remove_comment(transaction, True))
    assert await numbers(board, "cherry") == [1]
    await board.store.write(lambda transaction: remove_comment(transaction, False))
    assert await numbers(board, "cherry") == []


async def test_a_search_stays_in_its_workspace_and_project_and_fills_its_limit(board):
    await board.add_project(location="/code/lib", key="LIB")
    for project in ("APP", "APP", "LIB"):
        key = (await board.create_issue(title="Task", project=project))["key"]
        for _ in range(3):
            await board.say("needle", key)
    assert [found["key"] for found in await board.search_issues(query="needle", limit=2)] == [
        "LIB-1",
        "APP-2",
    ]
    assert await numbers(board, "needle", project="app") == [2, 1]
    assert [found["key"] for found in await board.search_issues(query="1")] == ["LIB-1", "APP-1"]
    other = await (await Board.create(board.store)).furnish()
    assert await numbers(other, "needle") == await numbers(other, "APP-1") == []


async def test_a_personal_record_is_found_by_its_owner_alone(board, monkeypatch):
    for owner in ("ada", "eve", None):
        monkeypatch.setattr(index, "owner_of", lambda record, owner=owner: owner)
        await board.create_issue(title="Diary")
    assert await numbers(board, "diary") == [3, 1]


async def test_the_largest_texts_are_indexed(board):
    pick = random.Random(1)
    rare = "".join(chr(pick.randrange(0x20000, 0x2A000)) for _ in range(200_000))
    await board.create_issue(title="Rare", body=rare)
    await board.create_issue(title="Plain", body="x" * 199_990 + " the end")
    assert (await numbers(board, rare[100:104]), await numbers(board, "end")) == ([1], [2])
