"""The system's Chromium, driven by Playwright."""

import shutil
from contextlib import contextmanager

from tests.rig.machine import HOST_ENV

NAMES = ("chromium", "chromium-browser", "google-chrome")
MAC_APP = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
QUIET_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def find_chromium():
    for name in filter(None, (HOST_ENV.get("QD_TEST_CHROMIUM"), *NAMES, MAC_APP)):
        if found := shutil.which(name, path=HOST_ENV["PATH"]):
            return found
    raise RuntimeError("Chromium is not installed: run scripts/test without --fast, or set QD_TEST_CHROMIUM.")


@contextmanager
def running_browser(machine):
    """Sync Playwright keeps an event loop running in this thread, so it must not outlive a test."""
    from playwright.sync_api import sync_playwright

    env = {**machine.env, "PATH": HOST_ENV["PATH"]}  # distributions start Chromium from a shell script
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_chromium(), args=QUIET_FLAGS, env=env) as browser,
    ):
        yield browser
