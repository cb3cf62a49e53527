"""Large boards and transcripts. With `-s` these print the figures in docs/web.md."""

import json
import statistics
from typing import get_args

import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from quarterdeck.model.records import Status
from tests.web.pages import card, region, scrolls_sideways

pytestmark = pytest.mark.slow

FIRST_LOAD_BYTES = 600_000
TIME_FIRST_CARD = """
    window.firstCard = new Promise((resolve) => new MutationObserver(() => {
        if (document.querySelector("article")) requestAnimationFrame(() => resolve(performance.now()));
    }).observe(document, { childList: true, subtree: true }))"""
SCROLL_AND_TIME_FRAMES = """async (list, step) => {
    const starts = [];
    while (starts.length <= 300) {
        list.scrollTop += step;
        starts.push(await new Promise(requestAnimationFrame));
    }
    return starts.slice(1).map((start, index) => start - starts[index]);
}"""
SCRIPT_BYTES = """performance.getEntriesByType("resource")
    .filter(({ name }) => name.endsWith(".js")).reduce((sum, script) => sum + script.decodedBodySize, 0)"""


def file_issues(app, count):
    statuses = get_args(Status)
    address = f"{app.url.replace('http', 'ws')}/api/socket"
    with connect(address, additional_headers={"Authorization": app.api.headers["Authorization"]}) as socket:
        for first in range(0, count, 50):
            for number in range(first, first + 50):
                issue = {"title": f"Issue {number}", "body": "Words. " * 30, "status": statuses[number % 7]}
                socket.send(json.dumps({"id": number, "operation": "create_issue", "input": issue}))
            assert all("result" in json.loads(socket.recv()) for _ in range(50))


def report_scrolling(rows, step):
    frames = statistics.quantiles(rows.evaluate(SCROLL_AND_TIME_FRAMES, step), n=100)
    print(f"Frames while scrolling: median {frames[49]:.0f} ms, p99 {frames[98]:.0f} ms")


def test_a_board_of_ten_thousand_issues_fits_counts_them_all_and_draws_few(app, page):
    file_issues(app, 10_000)
    page.add_init_script(TIME_FIRST_CARD)
    first = app.open("/").evaluate("firstCard")
    script_bytes = page.evaluate(SCRIPT_BYTES)
    assert 0 < script_bytes < FIRST_LOAD_BYTES
    returns = [page.reload() and page.evaluate("firstCard") for _ in range(5)]
    print(f"\nFirst-load JavaScript: {script_bytes:,} bytes")
    print(f"First card: {first:.0f} ms on a first visit, {statistics.median(returns):.0f} ms on a return")

    expect(page.get_by_role("heading", name="Backlog 1,429")).to_be_visible()
    expect(page.get_by_role("heading", name="Cancelled 1,428")).to_be_in_viewport(ratio=1)
    assert not scrolls_sideways(page)
    report_scrolling(region(page, "Backlog"), 60)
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
    print(f"\nEnd of the transcript on screen within {page.evaluate('performance.now()'):.0f} ms")
    report_scrolling(transcript, -60)
    assert transcript.inner_text().count("line") < 3000
