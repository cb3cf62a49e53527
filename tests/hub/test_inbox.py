"""What comes into whose inbox, and what takes it out."""

import pytest

from quarterdeck.hub.inbox import causes, items
from quarterdeck.model.errors import Forbidden
from quarterdeck.model.events import Permission, Verdict
from tests.hub.server import on_sqlite


async def needs(board, token=None, **fields):
    return [f"{item['kind']} {item['issue']}" for item in await board.list_inbox(token=token, **fields)]


async def ids(board, **fields):
    return [item["id"] for item in await board.list_inbox(**fields)]


def request(id, seq):
    return Permission(id, "Bash", f"rm {id}", f"rm {id}", "digest", seq=seq)


async def test_a_question_reaches_those_who_follow_and_goes_for_all_once_one_answers(board):
    grace, linus = await board.add_person("grace"), await board.add_person("linus")
    start = await board.start()
    await board.say("Watching this", token=grace)
    await board.ask_person(question="Which port?", token=start.token)
    (item,) = await board.list_inbox()
    await board.finish(start, heard=9)
    assert await board.list_inbox() == [item | {"kind": "question", "actor": "bot", "text": "Which port?"}]
    assert (await needs(board, grace), await needs(board, linus)) == (["question APP-1"], [])
    assert [one["owner"] for one in (await board.get_state(token=grace))["inbox"]] == ["grace"]
    assert await board.mark_inbox(ids=[item["id"]], done=True, token=grace) == []

    await board.say("8080", token=linus)
    assert await needs(board) == await needs(board, grace) == []


async def test_a_runs_requests_are_one_item_and_a_new_one_is_news(board):
    start = await board.start()
    await board.report(start, request("a", 1))
    await board.mark_inbox(ids=await ids(board), done=True)
    await board.report(start, request("b", 2))
    (item,) = await board.list_inbox()
    assert (item["kind"], item["read"], item["text"]) == ("permission", False, "Bash: rm a; Bash: rm b")
    await board.answer_request(run=start.claim.run, request="b", allow=True)
    await board.report(start, Verdict("b", True, "ada", seq=3))
    await board.finish(start, unanswered=True)
    assert await board.list_inbox() == [item | {"text": "Bash: rm a"}]
    await board.cancel_runs(key="APP-1")
    assert await needs(board) == await needs(board, done=True) == []


@on_sqlite
@pytest.mark.parametrize(
    ("operation", "fields"),
    [
        ("assign_issue", {"key": "APP-1", "assignee": "bot"}),
        ("add_comment", {"issue": "APP-1", "body": "Once more"}),
        ("update_issue", {"key": "APP-1", "status": "backlog"}),
        ("update_issue", {"key": "APP-1", "status": "done"}),
    ],
)
@pytest.mark.parametrize(("end", "kind"), [({}, "review"), ({"failure": "sign_in"}, "failure")])
async def test_a_review_or_a_failure_stays_until_someone_acts(board, end, kind, operation, fields):
    await board.finish(await board.start(), **end)
    await board.update_issue(key="APP-1", title="Renamed", priority="high")
    assert await needs(board) == [f"{kind} APP-1"]
    await board.call(operation, **fields)
    assert await needs(board) == []


@on_sqlite
async def test_what_goes_on_by_itself_or_was_your_own_doing_needs_nobody(board):
    await board.finish(await board.start(), "Halfway", failure="interrupted")
    await board.finish(await board.claim(), failure="quota")
    await board.create_issue(title="Mine", body="Note to @ada")
    await board.update_issue(key="APP-2", status="in_review")
    assert (await board.summary(), await needs(board)) == (["blocked", "bot waiting"], [])


async def test_a_budget_is_one_item_however_many_runs_it_holds(board):
    await board.set_limit(name="agent.runs", value=1)
    for _ in range(4):
        await board.start()
    assert await needs(board) == ["budget APP-2"]
    await board.cancel_runs(key="APP-2")
    (item,) = await board.list_inbox()
    assert (item["issue"], item["run"]) == ("APP-4", (await board.run("APP-4"))["id"])
    await board.set_limit(name="agent.runs", value=9)
    await board.tick()
    assert await needs(board) == []


@on_sqlite
async def test_an_issues_own_budget_is_an_item_of_its_own_and_passes_to_an_heir(board):
    grace = await board.add_person()
    await board.set_limit(name="issue.runs", value=0)
    await board.start()
    await board.start(token=grace)
    await board.remove_person(name="grace")
    assert await needs(board) == ["budget APP-2", "budget APP-1"]
    await board.cancel_runs(key="APP-1")
    assert await needs(board) == ["budget APP-2"]


async def test_work_that_agents_filed_reaches_whoever_follows_the_issue_above(board):
    grace = await board.add_person()
    await board.create_issue(title="Hers", assignee="bot", token=grace)
    parent = await board.claim()
    await board.create_issue(title="A part", assignee="pal", token=parent.token)
    await board.finish(await board.claim(), question="Which?")
    assert (await needs(board, grace), await needs(board)) == (["question APP-2"], [])
    with pytest.raises(Forbidden):
        await board.list_inbox(token=parent.token)

    await board.remove_person(name="grace")
    assert await needs(board) == ["question APP-2"]
    assert len(await board.rows(items.inbox.table)) == 1


async def test_mentions_collapse_and_go_with_a_reply_or_their_cause(board, monkeypatch):
    monkeypatch.setattr(causes, "MAX_MENTIONS", 2)
    grace = await board.add_person()
    await board.create_issue(title="One", body="For @Grace")
    await board.say("Not `@grace` in code")
    assert [item["text"] for item in await board.list_inbox(token=grace)] == ["For @Grace"]
    await board.say("@grace, look")
    assert [item["text"] for item in await board.list_inbox(token=grace)] == ["@grace, look"]
    await board.say("Seen", token=grace)
    assert await needs(board, grace) == []

    for operation in ("delete_comment", "resolve_thread"):
        comment = await board.say("@grace again")
        assert await needs(board, grace) == ["mention APP-1"]
        await board.call(operation, comment=comment["id"])
        assert await needs(board, grace) == []

    for _ in range(3):
        await board.create_issue(title="More", body="@grace")
    assert await needs(board, grace) == ["mention APP-4", "mention APP-3"]


async def test_marks_can_be_taken_back_and_only_the_last_done_items_are_kept(board, monkeypatch):
    monkeypatch.setattr(items, "MAX_DONE", 2)
    for _ in range(3):
        await board.finish(await board.start())
    third, second, first = await ids(board)
    assert len(await board.mark_inbox(ids=[second, "gone meanwhile"], read=True)) == 1
    assert [item["read"] for item in await board.list_inbox()] == [False, True, False]
    for id in (third, first, second):
        await board.mark_inbox(ids=[id], done=True)
    assert (await ids(board), await ids(board, done=True)) == ([], [second, first])
    await board.mark_inbox(ids=[first], done=False)
    assert [(item["id"], item["read"]) for item in await board.list_inbox()] == [(first, True)]
