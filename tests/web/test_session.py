"""Signing in, and staying in step with a hub that goes away."""

import pytest
from playwright.sync_api import expect

from tests.web.pages import button, card, comment, comments, expect_status, region

pytestmark = pytest.mark.slow


def test_signed_out_the_page_says_what_to_run_and_a_link_then_signs_it_in(app, page):
    app.file_issue("A private title")
    page.goto(app.url)
    expect(page.get_by_text("qd open", exact=True)).to_be_visible()
    assert "A private title" not in page.content()

    page.goto(app.link_to("/"))
    expect(card(page, "APP-1")).to_contain_text("A private title")
    assert page.url == f"{app.url}/"


def test_a_spent_link_works_only_where_it_was_used(app, page, browser):
    app.file_issue("Deep link")
    link = app.link_to("/issues/APP-1")
    for _ in range(2):
        page.goto("about:blank")
        page.goto(link)
        expect(page.get_by_role("heading", name="Deep link")).to_be_visible()
        assert page.url == f"{app.url}/issues/APP-1"

    stranger = browser.new_page()
    stranger.goto(link)
    expect(stranger.get_by_text("has expired or was used already")).to_be_visible()


def test_an_unknown_issue_leads_back_to_the_board(app):
    page = app.open("/issues/APP-9")
    expect(page.get_by_role("heading", name="There is no issue APP-9")).to_be_visible()
    page.get_by_role("link", name="Back to the board").click()
    expect(page.get_by_role("heading", name="No issues yet")).to_be_visible()


def test_the_page_and_a_live_transcript_outlast_a_restart_of_the_hub(app, machine):
    gate = machine.tmp / "gate"
    wait = f"[[sh until test -e {gate}; do sleep 0.05; done]]"
    page = app.open_issue(f"[[say Before.]] {wait} [[say After.]]", assignee="ada")
    transcript = region(page, "Transcript")
    expect(transcript).to_contain_text("Before.")

    with app.without("hub"):
        expect(page.get_by_text("Offline")).to_be_visible()
        button(page, "Stop").click()
        expect(page.get_by_text("this cannot be sent later").first).to_be_visible()
        gate.touch()

    expect(page.get_by_text("Offline")).to_be_hidden()
    expect_status(page, "In review")
    expect(transcript.locator(".markdown")).to_have_text(["Before.", "After."])
    comment(page, "[[say Heard.]]")
    expect(comments(page, "answer").last).to_contain_text("Heard.")
    expect(comments(page, "comment")).to_have_count(1)
