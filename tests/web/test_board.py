import pytest
from playwright.sync_api import expect

from tests.rig.crew import Crew
from tests.web.pages import (
    PHONE,
    button,
    card,
    comment,
    comments,
    field,
    pick,
    picker,
    region,
    scrolls_sideways,
    show_changes,
)

pytestmark = pytest.mark.slow


def start_issue(page):
    expect(button(page, "New issue")).to_be_enabled()
    page.keyboard.press("c")
    expect(field(page, "Title")).to_be_focused()


def test_an_issue_is_filed_and_assigned_with_the_keyboard_alone(app):
    page = app.open("/")
    start_issue(page)
    page.keyboard.type("Greet the user\n[[sh echo hello > hello.txt]]")
    for name, typed in (("Assignee", "ada"), ("Priority", "hi"), ("Labels", "Polish")):
        page.keyboard.press("Tab")
        expect(picker(page, name)).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.get_by_label(f"Search: {name}")).to_be_focused()
        page.keyboard.type(f"{typed}\n")
        if name == "Labels":
            page.keyboard.press("Escape")
        expect(picker(page, name)).to_be_focused()
    page.keyboard.press("Control+Enter")

    finished = card(region(page, "In review"), "APP-1")
    for text in ("Greet the user", "polish", "ada", "+1"):
        expect(finished).to_contain_text(text)
    expect(finished.get_by_role("img", name="High")).to_be_visible()


def test_a_draft_outlasts_a_refusal_a_close_and_a_reload(app):
    page = app.open("/")
    start_issue(page)
    field(page, "Description").fill("Long and careful words")
    button(page, "Create issue").click()
    expect(page.get_by_role("alert")).to_have_text("The title cannot be empty.")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.reload()

    start_issue(page)
    expect(field(page, "Description")).to_have_value("Long and careful words")
    page.keyboard.type("Kept")
    button(page, "Create issue").click()
    expect(card(page, "APP-1")).to_contain_text("Kept")
    start_issue(page)
    expect(field(page, "Description")).to_have_value("")


def test_keys_that_an_input_method_uses_neither_send_nor_close(app):
    page = app.open("/")
    start_issue(page)
    devtools = page.context.new_cdp_session(page)
    devtools.send("Input.imeSetComposition", {"text": "한", "selectionStart": 1, "selectionEnd": 1})
    for keys in ({"key": "Enter"}, {"key": "Enter", "ctrlKey": True}, {"key": "Escape"}):
        field(page, "Title").dispatch_event("keydown", {**keys, "isComposing": True})
    devtools.send("Input.insertText", {"text": "한글"})
    expect(field(page, "Title")).to_be_focused()
    page.keyboard.press("Control+Enter")
    expect(card(page, "APP-1")).to_contain_text("한글")
    assert [issue["title"] for issue in app.call("list_issues")] == ["한글"]


def test_a_card_is_assigned_in_place_and_shows_who_works(app):
    app.call("add_agent", name="absent", provider="codex")
    app.file_issue(body="[[hang]]")
    page = app.open("/")
    picker(card(page, "APP-1"), "Assignee").click()
    expect(page.get_by_role("option", name="absent")).to_contain_text("Codex is not installed")
    expect(page.get_by_role("group", name="People")).to_contain_text("signed in here")
    page.get_by_role("option", name="ada").click()
    expect(card(region(page, "In progress"), "APP-1")).to_contain_text("ada is working")

    pick(page, "Assignee", "Nobody")
    expect(card(region(page, "To do"), "APP-1")).to_contain_text("Assign")


def test_the_demo_agent_is_called_scripted_wherever_it_appears(machine, page):
    with Crew(machine, machine.home, "--demo") as crew:
        page.goto(crew.sign_in_link())
        expect(card(page, "TIDE-1")).to_contain_text("scripted demo")
        card(page, "TIDE-1").get_by_role("link").click()
        expect(comments(page, "answer").locator("header")).to_contain_text("scripted demo")
        expect(page.get_by_role("tabpanel").get_by_text("scripted demo", exact=True)).to_be_visible()
        picker(page, "Assignee").click()
        expect(page.get_by_role("option", name="demo")).to_contain_text("scripted demo")


def test_the_project_filter_narrows_the_board_and_new_issues_follow_it(app, machine):
    app.file_issue()
    page = app.open("/")
    expect(card(page, "APP-1")).to_be_visible()
    expect(picker(page, "Project")).to_be_hidden()
    app.call("add_project", location=str(machine.repository("site")), key="SITE")
    pick(page, "Project", "site")
    button(page, "Write the first issue").click()
    field(page, "Title").fill("For the site")
    button(page, "Create and start").click()
    expect(card(page, "SITE-1")).to_be_visible()
    expect(card(page, "APP-1")).to_be_hidden()


@pytest.mark.parametrize(
    ("choice", "kept"), [("Confirm", ["make deps", "make test"]), ("Dismiss", [None, None])]
)
def test_proposed_commands_are_edited_and_settled(app, choice, kept):
    app.call("update_project", key="APP", proposed_setup="make", proposed_check="make test")
    page = app.open("/")
    field(page, "Setup").fill("make deps")
    button(page, choice).click()
    expect(page.get_by_role("form", name="Proposed commands")).to_be_hidden()
    (project,) = app.call("list_projects")
    assert [project["setup"], project["check"]] == kept


def test_whatever_is_missing_comes_with_the_command_that_adds_it(app):
    page = app.open("/")
    app.call("remove_project", key="APP")
    expect(page.get_by_text("qd project add PATH")).to_be_visible()
    app.call("remove_agent", name="ada")
    expect(page.get_by_text("npm install -g @openai/codex")).to_be_visible()
    expect(page.get_by_role("definition")).to_have_count(3)
    with app.without("runner"):
        expect(page.get_by_text("No runner is online")).to_contain_text("qd runner")


def test_the_whole_job_fits_a_phone(app, page):
    page.set_viewport_size(PHONE)
    app.open("/")
    button(page, "New issue").click()
    field(page, "Title").fill("W" * 200)
    field(page, "Description").fill("[[sh seq -s '' 300 > wide.txt]]")
    pick(page, "Assignee", "ada")
    button(page, "Create and start").click()
    page.get_by_role("tab", name="In review 1").click()
    assert not scrolls_sideways(page)

    card(page, "APP-1").get_by_role("link").click()
    comment(page, "[[say From a phone.]]")
    expect(comments(page, "answer").last).to_contain_text("From a phone.")
    assert not scrolls_sideways(page)
    page.get_by_role("tab", name="Transcript").click()
    expect(region(page, "Transcript")).to_contain_text("From a phone.")
    expect(show_changes(page).get_by_text("299300")).to_be_in_viewport(ratio=1)
