"""Large boards and transcripts. benchmarks/web.py times them."""

import pytest
from playwright.sync_api import expect

from tests.web.pages import card, region, scrolls_sideways

pytestmark = pytest.mark.slow

FIRST_LOAD_BYTES = 600_000
NOTE_COUNTS = """
    window.counts = new Set();
    new MutationObserver(() => {
        for (const count of document.querySelectorAll(".column .count")) counts.add(count.textContent);
    }).observe(document, { childList: true, subtree: true, characterData: true })"""
SCRIPT_BYTES = """performance.getEntriesByType("resource")
    .filter(({ name }) => name.endsWith(".js")).reduce((sum, script) => sum + script.decodedBodySize, 0)"""


def test_a_board_of_ten_thousand_issues_fits_counts_them_all_and_draws_few(app, page):
    app.file_many(10_000)
    page.add_init_script(NOTE_COUNTS)
    for visit in (lambda: app.open("/"), page.reload):
        visit()
        expect(page.get_by_role("heading", name="Backlog 1,429")).to_be_visible()
        assert set(page.evaluate("[...counts]")) == {"1,428", "1,429"}
        assert 0 < page.evaluate(SCRIPT_BYTES) < FIRST_LOAD_BYTES

    expect(page.get_by_role("heading", name="Cancelled 1,428")).to_be_in_viewport(ratio=1)
    assert not scrolls_sideways(page)
    assert page.get_by_role("article").count() < 150
    region(page, "Backlog").hover()
    page.mouse.wheel(0, 1_000_000)
    expect(card(region(page, "Backlog"), "APP-1")).to_be_visible()


def test_a_transcript_of_fifty_thousand_events_opens_at_its_end_and_draws_few(app):
    key = app.assign("[[burst 50000]]", "ada")
    app.wait(key)
    page = app.open(f"/issues/{key}")
    transcript = region(page, "Transcript")
    expect(transcript.get_by_text("Finished.")).to_be_in_viewport()
    assert transcript.inner_text().count("line") < 3000
