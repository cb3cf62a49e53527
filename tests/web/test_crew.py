"""From a first visit to a finished issue, through the pages for projects, agents, runners and usage."""

import json
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.rig.agents import SCRIPTED_COMMAND
from tests.rig.crew import eventually
from tests.web.app import App
from tests.web.pages import button, card, expect_status, field, region

pytestmark = pytest.mark.slow

SECRET = "a-value-that-is-never-shown"


def go_to(page, title):
    page.get_by_role("navigation", name="Main").get_by_role("link", name=title, exact=True).click()


def test_a_newcomer_sets_everything_up_and_finishes_an_issue(machine, page):
    signed_out = machine.bin / "codex"  # a stand-in that only answers the status command
    signed_out.write_text("#!/bin/sh\nexit 1\n")
    signed_out.chmod(0o755)
    with App(machine, page) as app, closing(app.api):
        app.call("remove_project", key="APP")
        app.open("/")
        add_a_project(app, page)
        expect(page.get_by_role("listitem").filter(has_text="codex")).to_contain_text("codex login")
        page.get_by_role("link", name="Check the CLIs").click()
        expect(page.get_by_text("Not signed in")).to_be_visible()
        add_an_agent(app, page)
        finish_an_issue(app, page)
        read_usage_and_set_a_budget(app, page)
        change_the_provider_and_remove_the_agent(app, page)


def add_a_project(app, page):
    page.get_by_role("link", name="Add your first project").click()
    field(page, "Location").fill("app")
    button(page, "Add project").click()
    expect(page.get_by_role("alert")).to_contain_text("an absolute path or a clone URL")
    field(page, "Location").fill(str(app.folder))
    button(page, "Add project").click()
    expect(page.get_by_role("heading", name="No issues yet")).to_be_visible()

    go_to(page, "Projects")
    page.get_by_role("link", name="APP").click()
    field(page, "Check").fill("make test")
    app.call("update_project", key="APP", name="Renamed meanwhile")
    page.reload()
    button(page, "Save").click()
    expect(button(page, "Save")).to_be_hidden()
    project = app.call("show_project", key="APP")
    assert (project["name"], project["check"]) == ("Renamed meanwhile", "make test")
    go_to(page, "Board")


def add_an_agent(app, page):
    go_to(page, "Agents")
    button(page, "New agent").click()
    field(page, "Name").fill("ada")
    page.get_by_label("Provider").select_option("acp")
    field(page, "Command").fill(SCRIPTED_COMMAND)
    button(page, "Create agent").click()

    field(page, "Instructions").fill("Be brief.")
    field(page, "May read").fill("docs")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("not a full path")
    field(page, "May read").fill("/usr/share\n\n/usr/lib\n")
    button(page, "Save").click()
    expect(button(page, "Save")).to_be_hidden()

    button(page, "Add a variable").click()
    field(page, "Name").fill("GREETING")
    page.get_by_label("Value", exact=True).fill(SECRET)
    button(page, "Save").click()
    expect(region(page, "Variables")).to_contain_text("GREETING")
    button(page, "Add a server").click()
    field(page, "Name").fill("docs")
    field(page, "Program").fill("true")
    field(page, "Variables").fill(f"TOKEN={SECRET}")
    button(page, "Save").click()
    expect(region(page, "MCP servers")).to_contain_text("docs")
    assert SECRET not in page.content() + page.evaluate("JSON.stringify(localStorage)")
    assert SECRET not in json.dumps(app.call("get_state"))
    agent = app.json("agent", "show", "ada")
    assert (agent["instructions"], agent["may_read"]) == ("Be brief.", ["/usr/share", "/usr/lib"])


def finish_an_issue(app, page):
    go_to(page, "Board")
    button(page, "Write the first issue").click()
    field(page, "Title").fill("Greet")
    field(page, "Description").fill('[[sh printf %s "$GREETING" | wc -c > size.txt]] [[spend 5000 1.50]]')
    button(page, "Create and start").click()  # the agent that is ready is suggested
    expect(card(region(page, "In review"), "APP-1")).to_be_visible()
    page.get_by_role("link", name="Show me").click()
    app.machine.run(*page.get_by_text("git merge").inner_text().split(), cwd=app.folder)
    assert int((app.folder / "size.txt").read_text()) == len(SECRET)
    button(page, "Mark as done").click()
    expect_status(page, "Done")


def read_usage_and_set_a_budget(app, page):
    go_to(page, "Usage")
    expect(page.get_by_role("img", name="Billed by day").locator("canvas")).to_be_visible()
    page.get_by_text("Show as a table").click()
    for table in ("By day", "By agent", "By issue"):
        expect(page.get_by_role("table", name=table).get_by_role("cell").first).to_have_text("$1.50")
    assert app.qd("usage", "--by", "agent").splitlines()[1].split()[:3] == ["ada", "5,092", "$1.50"]

    budget = page.get_by_role("form", name="Money billed for all agents in a day")
    budget.get_by_role("textbox").fill("1")
    button(budget, "Set").click()
    expect(budget).to_contain_text("$1.50 of $1.00")
    app.file_issue("Held", assignee="ada")
    go_to(page, "Runners")
    expect(region(page, "Queue").get_by_role("link", name="APP-2")).to_contain_text("used up its budget")
    go_to(page, "Usage")
    button(budget, "Take this limit back").click()
    expect(budget.get_by_role("textbox")).to_have_value("$200.00")
    eventually(lambda: app.show("APP-2")["status"] == "in_review")


def change_the_provider_and_remove_the_agent(app, page):
    page.get_by_role("table", name="By agent").get_by_role("link", name="ada").click()
    page.get_by_label("Provider", exact=True).select_option("codex")
    button(page, "Save").click()
    expect(button(page, "Save")).to_be_hidden()
    button(page, "Remove docs").click()
    button(page, "Remove").click()
    expect(page.get_by_role("dialog", name="Remove docs")).to_be_hidden()
    agent = app.json("agent", "show", "ada")
    assert (agent["provider"], agent["command"], agent["server_names"]) == ("codex", None, [])

    button(page, "Remove ada").click()
    button(page, "Remove").click()
    expect(page.get_by_role("main").get_by_role("link")).to_contain_text(["Codex · Not signed in"])
    expect(page.get_by_role("link", name="ada")).to_be_hidden()
