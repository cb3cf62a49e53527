"""A phone and a second person, over real TLS on loopback."""

import pytest
from playwright.sync_api import expect

from tests.hub.test_sharing import free_port
from tests.rig.certificates import make_certificate
from tests.web.pages import PHONE, button, card, field, region, scrolls_sideways

pytestmark = pytest.mark.slow

IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) Version/18.0 Safari/604.1"


def offered_link(page, name):
    button(page, name).click()
    dialog = page.get_by_role("dialog", name=name)
    expect(dialog.get_by_role("img", name="QR code of the link")).to_be_visible()
    expect(dialog).to_contain_text("can run any code")
    link = dialog.locator("code").inner_text()
    button(dialog, "Close").click()
    return link


def confirm(page, scope, name):
    button(scope, name).click()
    button(page.get_by_role("dialog"), name).click()


def test_a_phone_is_added_and_revoked_and_a_person_joins_and_is_removed(app, browser, machine):
    app.file_issue("A private title")
    page = app.open("/devices")
    expect(page.get_by_text("Only its own machine can reach this hub")).to_be_visible()
    certificate, key = make_certificate(machine.tmp, "localhost")
    url = f"https://localhost:{free_port()}"
    app.qd("share", "certificate", url, "--cert", certificate, "--key", key, "--listen", "127.0.0.1")
    page.reload()
    expect(page.get_by_text(url)).to_be_visible()

    phone = browser.new_page(viewport=PHONE, user_agent=IPHONE, ignore_https_errors=True)
    phone.goto(offered_link(page, "Add a device"))
    expect(card(phone, "APP-1")).to_contain_text("A private title")
    confirm(
        page, region(page, "Devices").get_by_role("listitem").filter(has_text="Safari on iPhone"), "Revoke"
    )
    expect(phone.get_by_text("qd share", exact=True)).to_be_visible()
    assert "A private title" not in phone.content()

    phone.goto(offered_link(page, "Invite someone"))
    field(phone, "Your name").fill("ada")
    button(phone, "Join").click()
    expect(phone.get_by_role("alert")).to_contain_text("is taken")
    field(phone, "Your name").fill("grace")
    button(phone, "Join").click()
    expect(card(phone, "APP-1")).to_be_visible()
    phone.goto(f"{url}/devices")
    expect(region(phone, "Devices").get_by_role("listitem")).to_contain_text(["grace · This device"])
    expect(button(phone, "Invite someone")).to_be_hidden()
    assert not scrolls_sideways(phone)

    confirm(page, region(page, "People"), "Remove")
    expect(phone.get_by_text("qd share", exact=True)).to_be_visible()
    confirm(page, region(page, "Devices"), "Sign out")
    expect(page.get_by_text("qd open", exact=True)).to_be_visible()
    assert app.json("device", "list") == []
