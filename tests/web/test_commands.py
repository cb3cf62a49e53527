"""The palette, the shortcuts, and the settings of the frame."""

import pytest
from playwright.sync_api import expect

from tests.web.pages import button, card, field, region

pytestmark = pytest.mark.slow


def palette(page):
    return page.get_by_role("dialog", name="Commands")


def answer(page, question, typed):
    expect(palette(page).get_by_role("combobox", name=question)).to_be_focused()
    page.keyboard.type(f"{typed}\n")


def press_in_korean(page, letter, code, **more):
    event = {"key": letter, "code": code, "bubbles": True, **more}
    page.evaluate("(init) => document.activeElement.dispatchEvent(new KeyboardEvent('keydown', init))", event)


def test_the_board_is_worked_by_keys_and_the_palette(app):
    app.file_issue("Older")
    app.file_issue("Newer")
    page = app.open("/")
    older = card(page, "APP-1").get_by_role("link")
    expect(older).to_be_visible()

    page.keyboard.press("s")  # with no card in focus, it does not apply
    page.keyboard.type("jjs")
    expect(palette(page)).to_contain_text("APP-1")
    answer(page, "Change status", "back")
    expect(card(region(page, "Backlog"), "APP-1").get_by_role("link")).to_be_focused()
    page.keyboard.press("l")
    answer(page, "Add or remove a label", "polish")
    expect(card(page, "APP-1")).to_contain_text("polish")
    expect(older).to_be_focused()

    page.keyboard.press("ArrowRight")
    page.keyboard.press("Control+k")
    answer(page, "Search or run a command", "우선순위")  # a spoken phrase finds it too
    answer(page, "Change priority", "urg")
    expect(card(page, "APP-2").get_by_role("img", name="Urgent")).to_be_visible()

    page.keyboard.press("o")
    expect(page.get_by_role("heading", name="Newer")).to_be_visible()
    page.keyboard.press("Control+k")
    answer(page, "Search or run a command", "write a c")
    expect(field(page, "Comment")).to_be_focused()
    page.keyboard.type("gb c?")
    expect(field(page, "Comment")).to_have_value("gb c?")
    field(page, "Comment").blur()

    press_in_korean(page, "ㅊ", "KeyC", isComposing=True)
    press_in_korean(page, "ㅎ", "KeyG")
    press_in_korean(page, "ㅠ", "KeyB")
    expect(older).to_be_visible()
    expect(page.get_by_role("dialog")).to_have_count(0)

    page.keyboard.press("?")
    expect(field(page, "Search the shortcuts")).to_be_focused()
    page.keyboard.type("diff")
    expect(page.get_by_role("dialog").get_by_role("term")).to_have_text(["Show the changes"])
    page.keyboard.press("Escape")

    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    button(page, "Change theme").click()
    answer(page, "Change theme", "dark")
    assert page.evaluate(background) != light
    assert not page.evaluate("performance.getEntries().some(({ name }) => name.includes('korean'))")
    button(page, "Change language").click()
    answer(page, "Change language", "ko")
    expect(card(region(page, "백로그"), "APP-1")).to_be_visible()
    expect(page.locator("html")).to_have_attribute("lang", "ko")
    assert page.evaluate(background) != light
