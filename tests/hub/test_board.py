import pytest

from quarterdeck.hub.board import issues
from quarterdeck.model.errors import Conflict, Forbidden, Invalid, NotFound


async def test_filters_combine_and_page(board):
    await board.add_project(location="/code/lib")
    await board.create_issue(title="1", project="app", labels=["Bug", "bug", "ui"], status="backlog")
    await board.create_issue(title="2", project="lib", labels=["bug"], assignee="@Ada")
    await board.create_issue(title="3", parent="app-1", labels=["100%"], status="done")
    await board.create_issue(title="4", project="app", labels=["old"], status="backlog")
    await board.update_issue(key="APP-3", labels=["bug"])

    async def found(**filters):
        return "".join(issue["title"] for issue in await board.list_issues(**filters))

    assert await found() == "1234"
    assert await found(project="APP") == "134"
    assert await found(label="BUG") == "124"
    assert await found(label="old") == await found(label="%") == ""
    assert await found(assignee="ada") == "2"
    assert await found(parent="APP-1") == "3"
    assert await found(status=["done", "backlog"], limit=2) == "13"
    assert await found(status=["done", "backlog"], after="APP-2") == "4"
    assert await found(label="bug", status=["todo", "backlog"], project="APP", after="APP-1") == "4"


async def test_unknown_names_get_the_choices(board):
    with pytest.raises(NotFound, match="ada, bot, pal"):
        await board.create_issue(title="x", assignee="bto")
    await board.add_project(location="/code/lib")
    with pytest.raises(Invalid, match="APP, LIB"):
        await board.create_issue(title="x")


async def test_projects_get_a_name_and_a_free_key_from_any_location(board):
    expected = {
        "/other/app/": ("APP2", "app"),
        "/": ("QD", "QD"),
        "/code/ ": ("QD2", "QD2"),
        "/code/메모": ("QD3", "메모"),
        "/code/two\nlines\x1b": ("TL", "two lines"),
        "/code/site/.git": ("SITE", "site"),
        "C:\\code\\my tool": ("MT", "my tool"),
        "\\\\nas\\share\\docs": ("DOCS", "docs"),
        "git@example.test:team/shop.git": ("SHOP", "shop"),
        "ssh://git@example.test:22/a@b/cart": ("CART", "cart"),
        "https://me@[/odd": ("ODD", "odd"),
    }
    added = [await board.add_project(location=location) for location in expected]
    assert {project["location"]: (project["key"], project["name"]) for project in added} == expected


async def test_bad_project_settings_are_refused(board):
    for location in ("", "code/app", "~/app", "--upload-pack=x", "ext::sh", "/a\0"):
        with pytest.raises(Invalid, match="location"):
            await board.add_project(location=location)
    for scheme in ("https", "HTTPS", "ssh"):
        with pytest.raises(Invalid, match="password"):
            await board.update_project(key="APP", location=f"{scheme}://me:pw@example.test/app")
    for pattern in ("/x", "../x", "a/../../x", "..\\x", "C:/x", ":(top)x"):
        with pytest.raises(Invalid, match="leads out"):
            await board.update_project(key="APP", copy_files=[pattern])


async def test_a_project_with_issues_keeps_its_key_and_stays(board):
    assert (await board.add_project(location="/code/app", key="web"))["key"] == "WEB"
    await board.create_issue(title="x")
    assert (await board.add_project(location="/code/app", setup="make"))["key"] == "WEB"
    with pytest.raises(Conflict, match="belongs to"):
        await board.add_project(location="/code/lib", key="WEB")
    with pytest.raises(Conflict, match="has issues"):
        await board.remove_project(key="WEB")


async def test_agents_cannot_multiply_sub_issues_by_nesting(board, monkeypatch):
    monkeypatch.setattr(issues, "MAX_SUB_ISSUES_BY_AGENTS", 3)
    start = await board.start()
    await board.create_issue(title="A person's does not count", parent="APP-1")
    for _ in range(3):
        await board.create_issue(title="Deeper", assignee="bot", token=start.token)
        start = await board.claim()
    with pytest.raises(Forbidden, match="3 sub-issues under APP-1"):
        await board.create_issue(title="Deeper", token=start.token)


async def test_what_counts_as_a_mention(board):
    await board.create_issue(title="x")
    mentions = [
        "@bot",
        "Ask @BOT.",
        "(@bot), **@bot**",
        "@bot's turn",
        "`code` @bot `code`",
        "A lone ` and @bot",
        "`a\n\n@bot `",
        "```\ncode\n```\n@bot",
        "```a``` @bot",
        "- a\n\n    - @bot",
        "> @bot",
    ]
    others = [
        "me@bot",
        "me@bot.example",
        "@bot@example.test",
        "@bots @bot-two @bot.py @ada",
        "@bot/package @bot-x/package https://example.test/@bot",
        "\\@bot",
        "`@bot`",
        "``a ` @bot``",
        "```python\n@bot\n```",
        "````\n```\n@bot\n```\n````",
        "~~~\n@bot",
        "- ```\n  a\n\n  @bot\n  ```",
        "Code:\n\n    a\n\n    @bot\n    def f(): ...",
    ]
    woken = {body: await board.preview_comment(issue="APP-1", body=body) for body in mentions + others}
    assert woken == {body: ["bot"] if body in mentions else [] for body in woken}
