"""axe-core on every page of the web app's list, and on its dialogs."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.web.pages import DESK, PHONE, button, scrolls_sideways

pytestmark = pytest.mark.slow

WEB = Path(__file__).parents[2] / "web"
# A page with a new required parameter needs an example here.
EXAMPLES = {"key": "APP-1", "name": "ada", "project": "APP"}
SERIOUS_FINDINGS = """async (options) => {
    const { violations } = await axe.run({ resultTypes: ["violations"], ...options });
    return violations.filter(({ impact }) => ["serious", "critical"].includes(impact))
        .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.target} ${node.failureSummary}`));
}"""


def addresses():
    """Each page with its optional parameter left out, and with it given if there is an example."""
    for path in re.findall(r'path: "([^"]+)"', (WEB / "src/frame/pages.ts").read_text()):
        bare = re.sub(r"/:\w+\?", "", path)
        full = re.sub(r"/:(\w+)\?", lambda found: f"/:{found[1]}" * (found[1] in EXAMPLES), path)
        for address in dict.fromkeys([bare, full]):
            yield re.sub(r":(\w+)", lambda found: EXAMPLES[found[1]], address)


def findings(page, where):
    """The themes differ only in colour."""
    expect(page.locator(".loading:has(.spinner)")).to_have_count(0)
    found = []
    for theme, options in (("light", {}), ("dark", {"runOnly": ["color-contrast", "link-in-text-block"]})):
        page.emulate_media(color_scheme=theme)
        found += [f"{where}, {theme}: {finding}" for finding in page.evaluate(SERIOUS_FINDINGS, options)]
    return found


def test_no_page_has_a_serious_finding_in_either_theme_or_is_wider_than_a_phone(app, page):
    app.wait(app.file_issue(body="[[sh echo a > a]] [[spend 900 2]]", assignee="ada", labels=["bug"]))
    app.file_issue("Asks", body="[[ask ls]]", assignee="ada", priority="urgent")
    app.call("update_agent", name="ada", mode="ask", env={"TOKEN": "a-made-up-value"})
    app.open("/")
    expect(button(page, "New issue")).to_be_visible()
    page.evaluate((WEB / "node_modules/axe-core/axe.min.js").read_text())

    found = []
    for keys in ("c", "Control+k", "?"):
        page.keyboard.press(keys)
        expect(page.get_by_role("dialog")).to_be_visible()
        found += findings(page, f"the dialog of {keys}")
        page.keyboard.press("Escape")
        expect(page.get_by_role("dialog")).to_be_hidden()

    pages = list(addresses())
    assert {"/", "/issues/APP-1", "/agents", "/agents/ada", "/usage"} <= set(pages)
    for address in [*pages, "/nowhere"]:
        page.set_viewport_size(DESK)
        shown = page.title()
        page.evaluate("(address) => history.pushState(null, '', address)", address)
        if address != "/":
            expect(page).not_to_have_title(shown)
        expect(page.get_by_role("main")).to_be_visible()
        assert ("Not found" in page.title()) == (address == "/nowhere")
        found += findings(page, address)
        page.set_viewport_size(PHONE)
        expect(button(page, "More")).to_be_visible()
        assert not scrolls_sideways(page), address

    page.evaluate("history.pushState(null, '', '/')")
    found += findings(page, "the board on a phone")
    assert not found, "\n".join(found)
