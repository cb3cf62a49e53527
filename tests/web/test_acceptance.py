"""The main job, from a click to a branch, with each real agent CLI and a scripted model."""

import pytest
from playwright.sync_api import expect

from tests.rig.agents import REAL_CLIS
from tests.web.app import App
from tests.web.pages import button, card, comment, comments, expect_status, field, pick, region, show_changes

pytestmark = pytest.mark.slow

TURN_MS = 60_000


def commit(name):
    return f"[[sh echo {name} > {name}.txt && git add {name}.txt && git commit -m 'Add {name}']]"


def expect_answers(page, count):
    expect(comments(page, "answer")).to_have_count(count, timeout=TURN_MS)
    expect_status(page, "In review")


@pytest.mark.timeout(300)
@pytest.mark.parametrize("cli", REAL_CLIS)
def test_a_click_becomes_a_branch_and_comments_continue_the_session(machine, model_server, page, cli):
    machine.install(cli, model_server.url)
    with App(machine, page) as app:
        page.goto(app.sign_in_link())
        button(page, "New issue").click()
        field(page, "Title").fill("Add a file")
        field(page, "Description").fill(commit("first"))
        button(page, "Create issue").click()
        pick(page, "Assignee", cli, within=card(page, "APP-1"))
        card(page, "APP-1").get_by_role("link").click()

        expect_answers(page, 1)
        expect(region(page, "Transcript").get_by_role("button", name="first.txt")).to_be_visible()
        assert app.git("log", "--format=%s", "main..qd/APP-1") == "Add first"
        assert app.git("show", "qd/APP-1:first.txt") == "first"

        comment(page, "[[recall]]")
        expect_answers(page, 2)
        expect(comments(page, "answer").last).to_contain_text("Seen: sh recall")
        # A new session would be told the thread too, but only the old one has what git printed.
        recalls = [sent for sent in map(str, model_server.requests) if "[[recall]]" in sent]
        assert any("create mode 100644 first.txt" in sent for sent in recalls)

        comment(page, commit("second"))
        expect_answers(page, 3)
        assert app.git("log", "--format=%s", "main..qd/APP-1") == "Add second\nAdd first"
        expect(show_changes(page).get_by_role("button")).to_contain_text(["first.txt", "second.txt"])
        assert app.git("status", "--porcelain", "--branch") == "## main"
