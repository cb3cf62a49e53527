"""Threads, edits, reactions and subscribers."""

import pytest

from quarterdeck.model.errors import Conflict, Forbidden, Invalid


async def test_a_reply_goes_to_the_agent_and_its_answer_joins_the_thread(board):
    grace = await board.add_person()
    await board.finish(await board.start(), "Done")
    await board.say("@pal review it")
    await board.finish(await board.claim(), "Looks wrong")
    assert await board.preview_comment(issue="APP-1", body="Why?") == ["bot"]
    assert await board.preview_comment(issue="APP-1", body="@bot see this", reply_to="3") == ["bot"]
    assert await board.preview_comment(issue="APP-1", body="I agree", reply_to="2", token=grace) == []

    first = await board.resolve_thread(comment="APP-1#3")
    assert first["resolved_by"] == "ada"
    await board.say("Why?", reply_to=first["id"])
    start = await board.claim()
    await board.finish(start, "Because")
    *_, first, reply, answer = (await board.show_issue(key="APP-1"))["comments"]
    assert (start.agent.name, first["resolved_by"]) == ("pal", None)
    assert reply["thread"] == answer["thread"] == (await board.resolve_thread(comment=answer["id"]))["id"]
    await board.create_issue(title="Another")
    with pytest.raises(Invalid, match="on APP-1"):
        await board.say("Hi", "APP-2", reply_to=first["id"])


async def test_agents_that_reply_to_each_other_run_out_of_hops(board):
    await board.set_limit(name="hops", value=2)
    await board.finish(await board.start(), "@pal your turn")
    while start := await board.claim():
        await board.say("No, yours", reply_to=start.thread[-1].id, token=start.token)
        await board.finish(start)
    assert [run["agent"] for run in await board.list_runs()] == ["bot", "pal", "bot"]


async def test_an_edit_wakes_only_the_newly_mentioned_and_crossed_edits_keep_both(board):
    await board.create_issue(title="x")
    comment = await board.say("@bot look")
    await board.finish(await board.claim())
    await board.edit_comment(comment=comment["id"], body="@bot look closely", seen={"body": "@bot look"})
    crossed = await board.edit_comment(comment=comment["id"], body="@pal look", seen={"body": "@bot look"})
    assert (crossed["body"], crossed["other_versions"][0]["text"]) == ("@bot look closely", "@pal look")
    assert await board.claim() is None

    await board.edit_comment(comment=comment["id"], body="@bot and @pal look")
    start = await board.claim()
    assert (start.agent.name, start.thread[-1].reply_to) == ("pal", comment["id"])
    await board.finish(start)
    assert await board.claim() is None
    grace = await board.add_person()
    for operation in (board.edit_comment, board.delete_comment):
        with pytest.raises(Forbidden, match="Only ada"):
            await operation(comment=comment["id"], token=grace)


async def test_a_deleted_comment_leaves_the_feed_and_search_but_keeps_its_number(board):
    await board.finish(await board.start())
    await board.say("The password is hunter2")
    await board.edit_comment(comment="APP-1#1", body="It is hunter2")
    await board.delete_comment(comment="APP-1#1")
    assert "hunter2" not in str(await board.get_changes(after=0))
    assert await board.search_issues(query="hunter2") == []
    await board.finish(await board.claim())
    assert await board.claim() is None
    assert (await board.say("Next"))["number"] == 2
    with pytest.raises(Conflict, match="deleted"):
        await board.edit_comment(comment="APP-1#1", body="Back")


async def test_reactions_are_emoji_and_repeating_one_changes_nothing(board):
    start = await board.start()
    await board.say("Hi")
    for token in (None, None, start.token):
        await board.react(comment="APP-1#1", emoji="👍", token=token)
    for emoji in ("❤️", "👩🏽‍💻", "🇰🇷", "1️⃣"):
        await board.react(comment="APP-1#1", emoji=emoji)
        comment = await board.react(comment="APP-1#1", emoji=emoji, on=False)
    assert comment["reactions"] == {"👍": ["ada", "bot"]}
    for emoji in ("", "ok", "<b>", "👍\n", "👍" * 40, "\u202e"):
        with pytest.raises(Invalid, match="emoji"):
            await board.react(comment="APP-1#1", emoji=emoji)


async def test_what_subscribes_a_person(board):
    grace = await board.add_person()

    async def subscribers():
        found = (await board.show_issue(key="APP-1"))["subscribers"]
        await board.update_issue(key="APP-1", remove_subscribers=["Grace"])
        return found

    start = await board.start(body="For @grace and @pal")
    assert await subscribers() == ["ada", "grace"]
    await board.update_issue(key="APP-1", body="Still for @grace")
    await board.say("`@grace` is code")
    assert await subscribers() == ["ada"]
    for cause in (
        lambda: board.say("Hi", token=grace),
        lambda: board.edit_comment(comment="APP-1#1", body="@grace"),
        lambda: board.finish(start, "Ask @grace"),
        lambda: board.assign_issue(key="APP-1", assignee="grace"),
        lambda: board.update_issue(key="APP-1", add_subscribers=["grace"]),
    ):
        await cause()
        assert await subscribers() == ["ada", "grace"]
    with pytest.raises(Invalid, match="only people"):
        await board.update_issue(key="APP-1", add_subscribers=["bot"])
