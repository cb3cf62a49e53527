"""Working without the hub: two browsers, two tabs, and what becomes of the data."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.rig.crew import eventually
from tests.web.line import Line
from tests.web.pages import (
    DESK,
    PHONE,
    button,
    card,
    comment,
    comments,
    field,
    pick,
    region,
    scrolls_sideways,
)

pytestmark = pytest.mark.slow

EVERYTHING_STORED = """async () => {
    const done = (request) => new Promise((resolve) => { request.onsuccess = () => resolve(request.result) });
    const kept = [{ ...localStorage }];
    for (const { name } of await indexedDB.databases()) {
        const database = await done(indexedDB.open(name));
        for (const store of database.objectStoreNames)
            kept.push(await done(database.transaction(store).objectStore(store).getAll()));
        database.close();
    }
    for (const name of await caches.keys())
        kept.push((await (await caches.open(name)).keys()).map((r) => r.url));
    return JSON.stringify(kept);
}"""
BLOCK_STORAGE = """for (const name of ["indexedDB", "localStorage"])
    Object.defineProperty(window, name, { get() { throw new DOMException("Denied", "SecurityError") } })"""
LOSE_FIRST_REPLY = """() => {
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (message) {
        send.call(this, message);
        const { id, key } = JSON.parse(message);
        if (!key) return;
        WebSocket.prototype.send = send;
        const receive = this.onmessage;
        this.onmessage = (event) => {
            if (JSON.parse(event.data).id !== id) return receive(event);
            window.lostAReply = true;
            this.close();
        };
    };
}"""


@pytest.fixture
def page(browser, page):
    """In a context that can open further tabs."""
    tab = browser.new_context(viewport=DESK).new_page()
    tab.set_default_timeout(20_000)
    faults = []
    tab.context.on("weberror", lambda error: faults.append(error.error.stack))
    page.close()
    yield tab
    assert faults == []


@pytest.fixture
def line(app, page):
    """By which `page` reaches the hub. It is signed in, on the board."""
    with closing(Line(app.url)) as line:
        page.goto(app.link_to("/").replace(app.url, line.url))
        yield line


def ready_for_offline(page, text):
    page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    eventually(lambda: text in page.evaluate(EVERYTHING_STORED))


def go_offline(page, line):
    line.cut()
    expect(page.get_by_text("Offline.")).to_be_visible()


def rewrite(page, text):
    button(page, "Edit description").click()
    field(page, "Description").fill(text)
    button(page, "Save").click()
    expect(field(page, "Description")).to_be_hidden()


def file_issue(page, title):
    page.get_by_role("button", name="New issue").click()
    field(page, "Title").fill(title)
    page.get_by_role("button", name="Create issue").click()


def ask_to_sign_out(page):
    if page.viewport_size == PHONE:
        button(page, "More").click()
    button(page, "Sign out").click()
    return page.get_by_role("dialog", name="Sign out of this browser?")


@pytest.mark.parametrize("viewport", [DESK, PHONE], ids=["desk", "phone"])
def test_an_offline_spell_loses_nothing_and_signing_out_leaves_nothing(app, page, line, browser, viewport):
    keys = [app.file_issue(f"Day {day}", body="As it was") for day in (1, 2, 3)]
    page.set_viewport_size(viewport)
    ready_for_offline(page, "Day 3")
    go_offline(page, line)

    for key in keys:
        page.goto(f"{line.url}/issues/{key}")
        rewrite(page, f"Mine for {key}")
    file_issue(page, "Day 4")
    page.get_by_role("link", name="Open it").click()
    expect(page).to_have_url(re.compile("APP-NEW"))
    rewrite(page, "Before it had a key")
    comment(page, "A comment too")
    field(page, "Comment").fill("A draft")
    page.reload()
    expect(page.get_by_text("6 edits wait to be sent")).to_be_visible()

    tab = page.context.new_page()
    tab.goto(f"{line.url}/issues/APP-1")
    pick(tab, "Priority", "Urgent")
    expect(page.get_by_text("7 edits wait to be sent")).to_be_visible()
    tab.close()

    other = app.second_member(browser, viewport=viewport)
    other.goto(f"{app.url}/issues/APP-2")
    rewrite(other, "Grace's for APP-2")
    app.call("update_issue", key="APP-1", title="Day one")

    page.evaluate(LOSE_FIRST_REPLY)
    line.up = True
    expect(page).to_have_url(f"{line.url}/issues/APP-4")
    expect(page.get_by_text("to be sent")).to_be_hidden()
    expect(field(page, "Comment")).to_have_value("A draft")
    expect(comments(page, "comment")).to_have_count(1)
    assert page.evaluate("window.lostAReply")
    eventually(lambda: app.call("show_issue", key="APP-1")["priority"] == "urgent")
    assert [(issue["title"], issue["body"]) for issue in app.call("list_issues")] == [
        ("Day one", "Mine for APP-1"),
        ("Day 2", "Grace's for APP-2"),
        ("Day 3", "Mine for APP-3"),
        ("Day 4", "Before it had a key"),
    ]

    page.goto(f"{line.url}/issues/APP-2")
    for each in (page, other):
        expect(each.get_by_text("Grace's for APP-2")).to_be_visible()
        expect(each.get_by_role("region", name="Version by")).to_contain_text("Mine for APP-2")
        assert not scrolls_sideways(each)
    button(other, "Use this version").click()
    expect(page.get_by_role("region", name="Version by")).to_be_hidden()
    expect(page.locator(".markdown")).to_have_text("Mine for APP-2")

    # An editor that was only open, on a device whose clock is wrong.
    page.clock.set_system_time(datetime.now() + timedelta(days=1))
    button(page, "Edit description").click()
    go_offline(page, line)
    rewrite(other, "Newer")
    cursor = app.call("get_cursor")
    line.up = True
    expect(page.get_by_text("Offline.")).to_be_hidden()
    button(page, "Save").click()
    expect(page.locator(".markdown")).to_have_text("Newer")
    assert app.call("get_cursor") == cursor

    go_offline(page, line)
    comment(page, "Too long. " * 20_001)
    line.up = True
    page.get_by_text("The hub refused 1 edit").click()
    refused = page.get_by_role("list", name="The hub refused 1 edit")
    expect(refused).to_contain_text("the limit is 200,000")
    expect(refused).to_contain_text("Too long. Too long.")

    tab = page.context.new_page()
    tab.goto(line.url)
    expect(card(tab, "APP-4")).to_be_visible()
    question = ask_to_sign_out(page)
    expect(question).to_contain_text("will be lost: 1")
    button(question, "Discard them and sign out").click()
    for each in (page, tab):
        expect(each.get_by_text("qd open", exact=True)).to_be_visible()
        expect(each.get_by_text("unsent edit")).to_be_hidden()
    eventually(lambda: not re.search("Day|draft|Too long", page.evaluate(EVERYTHING_STORED)))

    ready_for_offline(other, "Newer")
    app.call("remove_person", name="grace")
    expect(other.get_by_text("qd open", exact=True)).to_be_visible()
    eventually(lambda: "Day" not in other.evaluate(EVERYTHING_STORED))


def test_the_app_installs_opens_without_the_hub_and_outlasts_a_backup_an_upgrade_and_bad_storage(
    app, page, line, machine
):
    app.file_issue("In the backup")
    (live,) = machine.root.rglob("quarterdeck.db")
    backup = machine.tmp / "backup.db"
    with closing(sqlite3.connect(live)) as source, closing(sqlite3.connect(backup)) as target:
        expect(card(page, "APP-1")).to_be_visible()
        source.backup(target)
    app.file_issue("After the backup")
    ready_for_offline(page, "After the backup")
    devtools = page.context.new_cdp_session(page)
    manifest = devtools.send("Page.getAppManifest")
    assert manifest["errors"] == []
    assert all(page.request.get(line.url + icon["src"]).ok for icon in json.loads(manifest["data"])["icons"])

    with app.without("hub"):
        page.goto(f"{line.url}/issues/APP-1")
        comment(page, "While it was down")
        page.goto("about:blank")
        for file in live.parent.glob("quarterdeck.db-*"):
            file.unlink()
        shutil.copy(backup, live)
    eventually(lambda: app.run("status").returncode == 0)
    for title in ("Another history", "That goes further"):
        app.file_issue(title)
    page.goto(line.url)
    expect(card(page, "APP-2")).to_contain_text("Another history")
    expect(page.get_by_role("article")).to_have_count(3)
    eventually(lambda: [c["body"] for c in app.call("get_state")["comments"]] == ["While it was down"])
    eventually(lambda: "After the backup" not in page.evaluate(EVERYTHING_STORED))

    page.goto(f"{line.url}/issues/APP-1")
    field(page, "Comment").fill("Half a thought")
    (version,) = page.evaluate("caches.keys()")
    newer = "app-".ljust(len(version), "0")
    line.rewrite = lambda data: data.replace(version.encode(), newer.encode())
    go_offline(page, line)
    line.up = True
    with page.expect_event("load"):
        button(page, "Reload").click()
    expect(field(page, "Comment")).to_have_value("Half a thought")
    eventually(lambda: page.evaluate("caches.keys()") == [newer])
    page.goto(line.url)

    page.evaluate("() => { IDBObjectStore.prototype.put = () => { throw new QuotaExceededError() } }")
    go_offline(page, line)
    file_issue(page, "With no room")
    expect(page.get_by_text("Keep this tab open")).to_be_visible()
    line.up = True
    expect(card(region(page, "To do"), "APP-4")).to_contain_text("With no room")
    expect(page.get_by_text("Keep this tab open")).to_be_hidden()

    page.add_init_script(BLOCK_STORAGE)
    page.reload()
    expect(page.get_by_text("the app needs the hub to open")).to_be_visible()
    file_issue(page, "With no storage")
    expect(card(page, "APP-5")).to_be_visible()
