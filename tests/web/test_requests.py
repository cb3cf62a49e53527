"""An agent asks for permission, and a person answers in the browser."""

import pytest
from playwright.sync_api import expect

from tests.rig.crew import Crew
from tests.rig.no_sandbox import WITHOUT_SANDBOX
from tests.web.pages import PHONE, button, card, comment, expect_status, region, scrolls_sideways

pytestmark = pytest.mark.slow


@pytest.fixture
def app(app):
    app.call("update_agent", name="ada", mode="ask")
    return app


def request(page):
    return region(page, "Permission request")


def test_a_request_shows_on_the_board_and_each_answer_counts_for_one_call(app):
    app.file_issue(body="[[ask touch refused]] [[ask touch allowed]]", assignee="ada")
    page = app.open("/")
    expect(card(page, "APP-1")).to_contain_text("ada asks for permission")
    expect(card(page, "APP-1")).to_contain_text("touch refused")
    page.get_by_role("status").get_by_role("link", name="APP-1").click()
    expect(page.get_by_text("Reaches ada after you allow or deny its request.")).to_be_visible()

    expect(request(page).locator("pre")).to_contain_text("touch refused")
    button(page, "Deny").click()
    expect(request(page).locator("pre")).to_contain_text("touch allowed")
    button(page, "Allow").click()
    expect_status(page, "In review")
    expect(request(page)).to_be_hidden()
    assert app.git("diff", "--name-only", "main", "qd/APP-1") == "allowed"

    me = app.call("whoami")["name"]
    transcript = region(page, "Transcript")
    expect(transcript.get_by_role("button", name="Asks permission")).to_have_count(2)
    expect(transcript).to_contain_text(f"Denied by {me}: touch refused")
    expect(transcript).to_contain_text(f"Allowed by {me}: touch allowed")


def test_a_phone_shows_all_of_a_parked_request_as_text_and_answers_it(app, page):
    page.set_viewport_size(PHONE)
    app.call("set_limit", name="timeout.permission", value=0.2)
    command = f"echo '<b>bold</b> \u202e {'x' * 3000}' > the-very-end"
    app.wait(app.file_issue(body=f"[[ask {command}]]", assignee="ada"))
    app.open("/issues/APP-1")
    expect(request(page).locator("pre")).to_contain_text(command.replace("\u202e", "<U+202E>"))
    expect(page.get_by_text("Wakes ada, and drops its open request.")).to_be_visible()
    expect(button(page, "Allow")).not_to_be_in_viewport()
    assert not scrolls_sideways(page)

    app.call("update_issue", key="APP-1", title="An edited issue is told again, so the agent asks again")
    button(page, "Allow").click()
    expect_status(page, "In review")
    assert app.git("diff", "--name-only", "main", "qd/APP-1") == "the-very-end"


def test_a_comment_drops_a_parked_request(app):
    app.call("set_limit", name="timeout.permission", value=0.2)
    page = app.open_issue("[[say Working]] [[ask touch file]]", assignee="ada")
    expect_status(page, "Blocked")
    expect(request(page)).to_be_visible()
    comment(page, "Leave that file alone.")
    expect_status(page, "In review")
    expect(request(page)).to_be_hidden()


def test_a_long_request_is_shown_whole(app):
    page = app.open_issue(f"[[ask echo {'x ' * 40_000}; the end]]", assignee="ada")
    expect(request(page).locator("pre")).to_contain_text("the end")


def test_a_runner_without_a_sandbox_is_warned_of(machine, page):
    with Crew(machine, machine.repository(), under=WITHOUT_SANDBOX) as crew:
        crew.add_scripted_agent()
        key = crew.assign("[[ask touch file]]")
        page.goto(crew.sign_in_link())
        expect(page.get_by_text("No sandbox on")).to_be_visible()
        card(page, key).get_by_role("link").click()
        expect(request(page)).to_contain_text("touch file")
        expect(region(page, "Transcript")).to_contain_text("Started with no sandbox.")
