"""What a person sees and does in the web app, by role and name."""

from playwright.sync_api import expect

DESK = {"width": 1440, "height": 900}
PHONE = {"width": 390, "height": 844}


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def field(scope, name):
    return scope.get_by_role("textbox", name=name, exact=True)


def card(scope, key):
    return scope.get_by_role("article", name=key, exact=True)


def picker(scope, name):
    return scope.locator(f"button[role=combobox][aria-label^='{name}:']")


def pick(page, name, option, within=None):
    picker(within or page, name).click()
    page.get_by_role("option").filter(has=page.get_by_text(option, exact=True)).click()


def comment(page, text):
    field(page, "Comment").fill(text)
    button(page, "Send").click()
    expect(field(page, "Comment")).to_have_value("")


def comments(page, kind):
    return region(page, "Thread").locator(f"[data-kind={kind}]")


def expect_status(page, status):
    expect(picker(page, "Status")).to_have_text(status)


def show_changes(page):
    page.get_by_role("tab", name="Changes").click()
    return region(page, "Changes")


def scrolls_sideways(page):
    return page.evaluate(
        """[document.documentElement, ...document.querySelectorAll(".columns, .conversation-scroll, .page")]
            .some((element) => element.scrollWidth > element.clientWidth)"""
    )
