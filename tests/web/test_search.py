import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.web.pages import PHONE, button, card, region, scrolls_sideways
from tests.web.test_accessibility import WEB, findings
from tests.web.test_offline import ready_for_offline

pytestmark = pytest.mark.slow

SAMPLES = Path(__file__).parents[1] / "transfer"


def run_command(page, *steps):
    page.keyboard.press("ControlOrMeta+k")
    for name in steps:
        page.get_by_role("option", name=name).click()


def test_the_hub_answers_until_a_large_board_is_indexed(app, machine):
    file = machine.root / "many.csv"
    file.write_text("Title\n" + "".join(f"Task {number}\n" for number in range(1, 1101)))
    app.qd("issue", "import", file)
    app.page.add_init_script("window.Worker = class { postMessage() {} }")  # it never gets done
    page = app.open("/")
    expect(page.get_by_role("article").first).to_be_visible()
    page.keyboard.press("/")
    page.get_by_role("dialog").get_by_role("combobox").fill("task 1099")
    expect(page.locator(".search-hit mark")).to_have_text(["Task", "1099"])


def test_issues_are_imported_exported_and_found_offline(app, machine):
    page = app.open("/")
    expect(button(page, "New issue").first).to_be_visible()
    run_command(page, "Import issues")
    chooser, vague = page.get_by_label("Choose a file"), machine.root / "vague.csv"
    vague.write_text("Title,Due,Notes\n로그인 화면,03/04/2026,<img src=x> menu\n", "utf-8")
    chooser.set_input_files(vague)
    expect(page.get_by_role("alert")).to_contain_text("Row 2: '03/04/2026' could have")
    page.get_by_role("combobox", name="Dates").click()
    page.get_by_role("option", name="Day first").click()
    button(page, "Import").click()
    expect(page.get_by_role("heading", name="Added 1 issue")).to_be_visible()

    page.get_by_label("vague.csv").set_input_files(SAMPLES / "jira.csv")
    expect(region(page, "Preview")).to_contain_text("3 issues and 2 comments to add to APP")
    assert len(app.call("list_issues")) == 1
    button(page, "Import").click()
    page.get_by_role("link", name="Go to the board").click()
    expect(card(page, "APP-4")).to_be_visible()

    with page.expect_download() as download:
        run_command(page, "Export issues", "JSON")
    assert [issue["number"] for issue in json.loads(download.value.path().read_bytes())] == [1, 2, 3, 4]

    hits, field = page.locator(".search-hit"), page.get_by_role("dialog").get_by_role("combobox")
    page.keyboard.press("/")
    field.fill("men")
    expect(hits.locator(".key")).to_have_text(["APP-4", "APP-2", "APP-1"])
    expect(hits.last.locator("small")).to_have_text("<img src=x> menu")
    app.call("update_issue", key="APP-3", title="Drop the old typeface")
    expect(page.locator("article", has_text="Drop the old typeface")).to_be_attached()

    page.evaluate((WEB / "node_modules/axe-core/axe.min.js").read_text())
    assert findings(page, "the results") == []

    ready_for_offline(page, "typeface")
    with app.without("hub"):
        page.reload()
        button(page, "New issue").click()
        page.get_by_role("textbox", name="Title").fill("Unsent thought")
        button(page, "Create issue").click()
        expect(page.get_by_role("textbox", name="Title")).to_be_hidden()
        page.keyboard.press("/")
        field.fill("unsent")
        expect(hits).to_contain_text(["Unsent thought"])
        field.fill("typeface")
        expect(hits.locator("mark")).to_have_text(["typeface"])
        field.fill("old font")
        expect(hits).to_have_count(0)

        field.clear()
        input_method = page.context.new_cdp_session(page)
        for typed, marked in (("록", "로그"), ("로긍", "로그인")):
            place = {"selectionStart": len(typed), "selectionEnd": len(typed)}
            input_method.send("Input.imeSetComposition", {"text": typed, **place})
            expect(hits.locator("mark")).to_have_text([marked])
        input_method.send("Input.insertText", {"text": "로그인"})

        page.set_viewport_size(PHONE)
        field.fill("menu")
        expect(hits).to_have_count(3)
        assert not scrolls_sideways(page)
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        expect(page).to_have_url(f"{app.url}/issues/APP-2")
