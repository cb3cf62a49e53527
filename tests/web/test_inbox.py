"""Answering from the inbox, and its notifications."""

import json

import pytest
from playwright.sync_api import expect

from tests.rig.crew import eventually
from tests.rig.push_service import running_push_service
from tests.web.pages import PHONE, button, field, region, scrolls_sideways

pytestmark = pytest.mark.slow

# Chromium subscribes only at Google's service, so this hands out the stand-in's subscription.
SUBSCRIBE = """
PushManager.prototype.getSubscription = async () => window.subscribed ?? null;
PushManager.prototype.subscribe = async () => {
    const {endpoint, ...keys} = %s;
    return (window.subscribed = {endpoint, toJSON: () => ({keys}), unsubscribe: async () => true});
};
"""
SHOWN = "async () => (await (await navigator.serviceWorker.ready).getNotifications()).map((one) => one.title)"


@pytest.fixture
def push_service(machine):
    with running_push_service() as service:
        machine.env["QD_PUSH_SERVICES"] = service.url
        yield service


def row(page, label):
    return page.get_by_role("main").get_by_role("listitem").filter(has_text=label)


def opened(page, label):
    row(page, label).get_by_role("button", expanded=False).first.click()
    return row(page, label)


def test_each_kind_is_answered_in_place_and_goes_for_everyone(app, browser):
    page = app.open("/inbox")
    expect(page.get_by_role("heading", name="Nothing needs you")).to_be_visible()
    phone = app.second_member(browser, viewport=PHONE)
    phone.goto(f"{app.url}/inbox")

    asking = '[[mcp ask_person {"question": "Which **port**?"}]]'
    app.file_issue("Serve it", body=f"@grace {asking}", assignee="ada")
    expect(row(page, "Question")).to_contain_text("Serve it")
    expect(page.get_by_role("link", name="Inbox")).to_contain_text("1")
    expect(opened(phone, "Question").locator("strong")).to_have_text("port")
    assert not scrolls_sideways(phone)
    field(phone, "Comment").fill("[[once fail 401]]")
    button(phone, "Send").click()
    expect(row(phone, "Mention")).to_be_hidden()
    expect(row(page, "Question")).to_be_hidden()

    app.call("set_limit", name="issue.tokens", value=1)
    button(opened(page, "Run failed"), "Try again").click()
    field(opened(page, "Budget used up"), "New limit").fill("none")
    button(page, "Raise and go on").click()
    expect(row(page, "Budget used up")).to_be_hidden()
    app.call("update_issue", key="APP-1", status="cancelled")

    app.call("reset_limit", name="issue.tokens")
    app.call("update_agent", name="ada", mode="ask")
    app.file_issue("Tidy up", body="[[ask echo one && echo two]] [[say Tidied.]]", assignee="ada")
    opened(page, "Permission request")
    expect(region(page, "Permission request").locator("pre")).to_contain_text("echo one && echo two")
    button(page, "Allow").click()

    expect(row(page, "Ready for review")).to_contain_text("Tidied.")
    assert "review" in app.qd("inbox")
    page.context.set_offline(True)
    button(row(page, "Ready for review"), "Mark done").click()
    expect(page.get_by_role("heading", name="Nothing needs you")).to_be_visible()
    page.context.set_offline(False)
    eventually(lambda: app.call("list_inbox", done=True))
    app.qd("inbox", "done", "app-2", "--undo")
    button(opened(page, "Ready for review"), "Close the issue").click()
    for screen in (page, phone):
        expect(screen.get_by_role("heading", name="Nothing needs you")).to_be_visible()
    eventually(lambda: app.show("APP-2")["status"] == "done")


def test_a_notification_is_asked_for_sent_and_shown(push_service, app, page):
    page.add_init_script(SUBSCRIBE % json.dumps(push_service.subscription))
    page.context.grant_permissions(["notifications"])
    devtools, registrations = page.context.new_cdp_session(page), []
    devtools.on("ServiceWorker.workerRegistrationUpdated", lambda e: registrations.extend(e["registrations"]))
    devtools.send("ServiceWorker.enable")
    app.open("/inbox")
    page.evaluate("async () => void (await navigator.serviceWorker.ready)")
    button(page, "Notify this device").click()
    expect(button(page, "Stop notifications")).to_be_enabled()

    app.file_issue("<b>Ship</b> it", body="[[fail 401]]", assignee="ada")
    (push,) = eventually(lambda: push_service.received)
    worker = {"origin": app.url, "registrationId": registrations[0]["registrationId"]}
    devtools.send("ServiceWorker.deliverPushMessage", worker | {"data": json.dumps(push["message"])})
    assert eventually(lambda: page.evaluate(SHOWN)) == ["Run failed: APP-1 <b>Ship</b> it"]

    button(page, "Stop notifications").click()
    expect(button(page, "Notify this device")).to_be_enabled()
