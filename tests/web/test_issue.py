import pytest
from playwright.sync_api import expect

from tests.web.pages import button, card, comment, comments, expect_status, field, pick, picker, region

pytestmark = pytest.mark.slow


def test_every_field_is_edited_in_place(app):
    page = app.open_issue("Old words")
    button(page, "Edit title").click()
    field(page, "Title").fill("")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("The title cannot be empty.")
    page.keyboard.type("New title\n")
    expect(page.get_by_role("heading", name="New title")).to_be_visible()
    button(page, "Edit description").click()
    field(page, "Description").fill("**New** words")
    page.reload()
    button(page, "Save").click()
    expect(page.locator("strong", has_text="New")).to_be_visible()
    pick(page, "Status", "Backlog")
    pick(page, "Priority", "Urgent")
    picker(page, "Labels").click()
    page.get_by_label("Search: Labels").fill("docs")
    page.get_by_role("option").click()
    expect(picker(page, "Labels")).to_have_text("docs")

    wanted = {"title": "New title", "body": "**New** words", "status": "backlog", "priority": "urgent"}
    assert app.call("show_issue", key="APP-1").items() >= wanted.items()


def test_the_transcript_is_live_and_stop_keeps_the_work(app):
    script = (
        r"[[think Pondering.]] [[say Hel]] [[say lo.]] [[sh printf '\033[31m%s\033[0m' $((6*7)) | tee a]]"
    )
    page = app.open_issue(f"{script} [[hang]]")
    pick(page, "Assignee", "ada")
    transcript = region(page, "Transcript")
    expect(transcript.get_by_text("Hello.", exact=True)).to_be_visible()
    expect(transcript.get_by_role("button", name="Thinking")).to_contain_text("Pondering.")
    expect(transcript.locator("pre")).to_have_count(0)
    transcript.get_by_role("button", name="printf").click()
    expect(transcript.locator("pre").last).to_have_text("42")
    expect(
        page.get_by_text("Reaches ada now if its CLI can take it, or else at its next turn.")
    ).to_be_visible()

    button(page, "Stop").click()
    expect(transcript).to_contain_text("Stopped.")
    expect_status(page, "To do")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    button(page, "Copy qd/APP-1").click()
    expect(button(page, "Copied")).to_be_visible()
    assert "42" in app.git("show", page.evaluate("navigator.clipboard.readText()") + ":a")


def test_a_follow_up_is_a_second_run_of_the_same_session(app):
    page = app.open_issue("[[say First.]]", assignee="ada")
    expect_status(page, "In review")
    expect(page.get_by_text("80 tokens in · 20 cached · 10 out · cost unknown")).to_be_visible()
    comment(page, "[[recall]]")
    expect(comments(page, "answer")).to_contain_text(["First.", "Prompts in this session: 2"])
    expect(region(page, "Transcript")).to_contain_text("Prompts in this session: 2")
    pick(page, "Run", "Run 1")
    expect(region(page, "Transcript").locator(".markdown")).to_have_text(["First."])


def test_a_run_shows_its_cost_its_sandbox_and_what_that_denied(app):
    page = app.open_issue(f"[[spend 0 1.5]] [[sh touch {app.folder}/outside]]", assignee="ada")
    expect(page.get_by_text("10 out · $1.50")).to_be_visible()
    expect(region(page, "Transcript")).to_contain_text("Started in the Landlock sandbox.")
    expect(region(page, "Transcript")).to_contain_text("qd agent edit ada --may-write")
    expect(page.get_by_text("No sandbox")).to_be_hidden()
    button(page, "Details").click()
    expect(region(page, "Run details")).to_contain_text("Landlock")
    expect(button(page, "Copy qd run open APP-1")).to_be_visible()


def test_the_composer_says_who_will_be_woken(app):
    page = app.open_issue("For nobody")
    for text, words in (("Hi @ada", "Wakes ada."), ("Hi `@ada`", "Wakes no agent."), ("@ADA?", "Wakes ada.")):
        field(page, "Comment").fill(text)
        expect(page.get_by_text(words)).to_be_visible()


def test_a_question_blocks_the_card_until_it_is_answered(app):
    page = app.open_issue('[[mcp ask_person {"question": "Metres or feet?"}]]', assignee="ada")
    expect(comments(page, "question")).to_contain_text("Metres or feet?")
    expect(region(page, "Transcript")).to_contain_text("Waiting for an answer.")
    page.get_by_label("Breadcrumb").get_by_role("link", name="Board").click()
    expect(card(region(page, "Blocked"), "APP-1")).to_contain_text("ada asks: Metres or feet?")
    page.go_back()
    expect(region(page, "Transcript")).to_contain_text("Waiting for an answer.")

    comment(page, "Metres. [[say Metres it is.]]")
    expect_status(page, "In review")
    expect(region(page, "Transcript").locator(".markdown").last).to_have_text("Metres it is.")


def test_a_failure_says_why_and_can_be_tried_again(app):
    app.call("set_limit", name="retries", value=0)
    page = app.open_issue("[[fail 500]]", assignee="ada")
    expect(comments(page, "notice")).to_contain_text("ada could not finish.")
    expect(region(page, "Transcript")).to_contain_text("Failed.")
    expect_status(page, "Blocked")
    app.call("update_issue", key="APP-1", body="[[say Better.]]")
    button(page, "Try again").click()
    expect(comments(page, "answer")).to_contain_text("Better.")
    expect(button(page, "Try again")).to_be_hidden()


def test_a_sub_issue_and_its_parent_link_to_each_other(app):
    page = app.open_issue('[[mcp create_issue {"title": "The rest"}]]', assignee="ada")
    region(page, "Sub-issues").get_by_role("link", name="The rest").click()
    expect(page.get_by_role("heading", name="The rest")).to_be_visible()
    expect(region(page, "Part of")).to_contain_text("APP-1")


def test_a_long_transcript_follows_its_end_until_the_reader_scrolls_up(app, machine):
    gate = machine.tmp / "gate"
    wait = f"[[sh until test -e {gate}; do sleep 0.05; done]]"
    page = app.open_issue(f"[[burst 50000]] {wait} [[say The end.]]", assignee="ada")
    transcript = region(page, "Transcript")
    expect(transcript.get_by_role("button", name="until")).to_be_in_viewport()
    expect(transcript).to_contain_text("line 49999")
    assert transcript.inner_text().count("line") < 3000

    transcript.hover()
    page.mouse.wheel(0, -600)
    expect(button(page, "Jump to the end")).to_be_visible()
    gate.touch()
    expect(transcript).to_contain_text("Finished.")
    expect(transcript.get_by_text("The end.")).not_to_be_in_viewport()
    button(page, "Jump to the end").click()
    expect(transcript.get_by_text("Finished.")).to_be_in_viewport()


def test_a_very_long_comment_is_shown_whole_on_request(app):
    page = app.open_issue("For nobody")
    comment(page, "Many words. " * 1000 + "The last ones.")
    expect(comments(page, "comment")).not_to_contain_text("The last ones.")
    button(page, "Show the whole comment").click()
    expect(comments(page, "comment")).to_contain_text("The last ones.")


def test_hostile_markdown_stays_text(app):
    hostile = (
        "<script>document.title = 'taken'</script> <img src=/taken onerror=\"document.title = 'taken'\"> "
        f"[click](javascript:document.title='taken') ![pixel]({app.url}/pixel.png) **bold**"
    )
    title = "<img src=/taken> & <b>title</b>"
    page = app.open_issue(f"{hostile} [[say {hostile} ]]", title=title, labels=["<i>"], assignee="ada")
    for place in (page.locator(".details"), comments(page, "answer"), region(page, "Transcript")):
        expect(place.locator(".markdown strong").first).to_have_text("bold")
        expect(place).to_contain_text("<script>document.title = 'taken'</script>")
    expect(page.get_by_role("heading", level=1)).to_have_text(title)
    expect(page.locator("main").locator("img, script, b, i, [href^=javascript]")).to_have_count(0)
    expect(page.get_by_role("link", name="Image: pixel")).to_have_count(4)
    expect(page).to_have_title(f"APP-1 {title} · Quarterdeck")
