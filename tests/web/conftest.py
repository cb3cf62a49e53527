from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.web.app import App
from tests.web.pages import DESK

PATIENCE_MS = 20_000


@pytest.fixture
def page(browser):
    """A tab in which an uncaught error, or anything that the security policy had to stop, fails the test."""
    page = browser.new_page(viewport=DESK)
    page.set_default_timeout(PATIENCE_MS)
    expect.set_options(timeout=PATIENCE_MS)
    faults = []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    yield page
    assert faults == []


@pytest.fixture
def app(machine, page):
    """With the scripted agent, named ada."""
    with App(machine, page) as app, closing(app.api):
        app.add_scripted_agent("ada")
        yield app
