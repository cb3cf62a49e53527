"""Every waiting run says why, and offers the way on."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.rig.crew import Crew
from tests.web.pages import button, card, comment, comments, expect_status, field, region

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "subject"),
    [("issue.tokens", {"issue": "APP-1"}), ("agent.tokens", {"agent": "ada"}), ("workspace.tokens", {})],
)
def test_the_budget_that_holds_a_run_is_raised_in_place(app, name, subject):
    app.call("set_limit", name=name, value=500)
    app.wait(app.file_issue(body="[[say Working]] [[spend 600]] [[hang]]", assignee="ada"))
    page = app.open("/")
    expect(card(region(page, "Blocked"), "APP-1")).to_contain_text(f"{name} is 500")
    card(page, "APP-1").get_by_role("link").click()
    expect(page.get_by_text("Reaches ada once its budget lets it go on.")).to_be_visible()
    expect(field(page, "Comment")).to_have_attribute("placeholder", "Write a comment…")
    expect(page.get_by_text("600 used.")).to_be_visible()
    expect(button(page, "Try now")).to_be_hidden()

    expect(field(page, "New limit")).to_have_value("1,200")
    field(page, "New limit").fill("lots")
    button(page, "Raise and go on").click()
    expect(page.get_by_role("alert")).to_contain_text("write it like 50, 200k or 1.5M")
    field(page, "New limit").fill("2k")
    button(page, "Raise and go on").click()
    expect_status(page, "In review")
    (limit,) = (limit for limit in app.call("list_limits", **subject) if limit["name"] == name)
    assert (limit["value"], limit["set_for"]) == (2000, next(iter(subject.values()), "workspace"))


def test_a_quota_says_when_it_resets_in_the_viewers_time_and_can_be_tried_now(app, page):
    zone = "Asia/Kathmandu"
    devtools = page.context.new_cdp_session(page)
    devtools.send("Emulation.setTimezoneOverride", {"timezoneId": zone})
    (run,) = app.wait(app.file_issue(body="[[once fail quota 3600]]", assignee="ada"))["runs"]
    due = datetime.fromisoformat(run["due_at"]).astimezone(ZoneInfo(zone))
    app.open("/issues/APP-1")
    expect(page.get_by_text("Tries again").first).to_contain_text(f"at {due:%-I:%M %p}.")
    expect(region(page, "Transcript")).to_contain_text(f"Waiting. {run['reason']}")
    button(page, "Try now").click()
    expect_status(page, "In review")


def test_trying_a_mentioned_agent_now_does_not_assign_it(app):
    app.call("set_limit", name="retry.delay", value="1h")
    page = app.open_issue("For nobody")
    comment(page, "@ada [[once fail 429]]")
    expect(region(page, "Transcript")).to_contain_text("Back in the queue.")
    button(page, "Try now").click()
    expect(comments(page, "answer")).to_contain_text("Done.")
    assert app.show("APP-1")["assignee"] is None


def test_queued_runs_say_what_they_wait_for(machine, page):
    with Crew(machine, machine.repository(), "--slots=1") as crew:
        crew.add_scripted_agent()
        crew.add_scripted_agent("pal")
        first, second, third = (crew.assign("[[hang]]") for _ in range(3))
        page.goto(crew.sign_in_link())
        expect(card(page, second)).to_contain_text("Waiting for a free slot, next in line")
        expect(card(page, third)).to_contain_text("Waiting for a free slot, 1 ahead")

        card(page, first).get_by_role("link").click()
        field(page, "Comment").fill("@pal")
        expect(page.get_by_text("Reaches pal when it next starts.")).to_be_visible()
        comment(page, "@pal Look too.")
        expect(page.get_by_text("Waiting for bot to finish on this issue")).to_be_visible()
        expect(page.get_by_text("bot is working")).to_be_visible()
