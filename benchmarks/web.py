"""The web app in Chromium at 1440 x 900: the first card on screen, and frames while the board changes."""

import statistics
import threading
from contextlib import closing, contextmanager

from benchmarks.bench import ms, percentile, throwaway_machine
from benchmarks.streaming import AGENT
from tests.rig.browser import running_browser
from tests.web.app import App
from tests.web.pages import DESK, region

SIZES = (10_000, 100_000)
VISITS = 5
AGENTS = 20
CHANGES_A_SECOND = 20

TIME_THE_BOARD = """
    const drawn = (selector) => new Promise((resolve) => {
        const observer = new MutationObserver(() => {
            if (!document.querySelector(selector)) return;
            observer.disconnect();
            requestAnimationFrame(() => resolve(performance.now() / 1000));
        });
        observer.observe(document, { childList: true, subtree: true });
    });
    window.moments = Promise.all([drawn("article"), drawn(".column .count")])"""
TIME_FRAMES = """async (list, step) => {
    const starts = [];
    while (starts.length <= 600) {
        list.scrollTop += step;
        starts.push(await new Promise(requestAnimationFrame));
    }
    return starts.slice(1).map((start, index) => (start - starts[index]) / 1000);
}"""
IS_STORED = """async () => {
    const done = (request) => new Promise((resolve) => { request.onsuccess = () => resolve(request.result) });
    const database = await done(indexedDB.open("quarterdeck"));
    await navigator.serviceWorker.ready;
    const count = await done(database.transaction("head").objectStore("head").count());
    database.close();
    return count === 1;
}"""


def measure():
    with (
        throwaway_machine() as machine,
        running_browser(machine) as browser,
        App(machine, None, f"--slots={AGENTS}") as app,
        closing(app.api),
    ):
        app.add_scripted_agent("ada")
        app.qd("agent", "add", "clock", "--provider", "acp", "--command", AGENT)
        yield from _transcript(app, browser)
        filed = 0
        for size in SIZES:
            app.file_many(size - filed)
            filed = size
            yield from _board(app, browser, f"{size:,} issues")


def _board(app, browser, size):
    firsts = []
    for _ in range(VISITS):
        if app.page:
            app.page.close()
        app.page = page = browser.new_page(viewport=DESK)
        page.add_init_script(TIME_THE_BOARD)
        firsts.append(app.open("/").evaluate("moments"))
    assert page.evaluate(IS_STORED)
    returns = [page.reload() and page.evaluate("moments") for _ in range(VISITS)]
    for visit, moments, target in (("a first visit", firsts, "500 ms"), ("a return", returns, "200 ms")):
        card, whole = map(statistics.median, zip(*moments, strict=True))
        yield f"First card on {visit}, {size}", f"{ms(card)}; all issues there at {ms(whole)}", target

    yield f"Frames while scrolling, {size}", _frames(region(page, "Backlog"), 60), "p99 17 ms"
    with _busy(app):
        frames = _frames(region(page, "Backlog"), 60)
    yield (
        f"The same while {AGENTS} agents stream and {CHANGES_A_SECOND} cards a second move",
        frames,
        "p99 17 ms",
    )


def _transcript(app, browser):
    key = app.assign("[[burst 50000]]", "ada")
    app.wait(key)
    app.page = browser.new_page(viewport=DESK)
    transcript = region(app.open(f"/issues/{key}"), "Transcript")
    transcript.get_by_text("Finished.").wait_for()
    yield (
        "End of a transcript of 50,000 events on screen",
        ms(app.page.evaluate("performance.now()") / 1000),
        "",
    )
    yield "Frames while scrolling it", _frames(transcript, -60), "p99 17 ms"


@contextmanager
def _busy(app):
    keys = [app.file_issue("[[clock 600 0.1]]", assignee="clock") for _ in range(AGENTS)]
    for key in keys:
        while not app.call("read_events", run=app.call("list_runs", issue=key)[0]["id"], after=0, wait=60)[
            "events"
        ]:
            pass
    stop = threading.Event()

    def move_cards():
        number = 10
        while not stop.wait(1 / CHANGES_A_SECOND):
            number += 1
            app.call("update_issue", key=f"APP-{number}", status=("todo", "backlog", "done")[number % 3])

    mover = threading.Thread(target=move_cards)
    mover.start()
    try:
        yield
    finally:
        stop.set()
        mover.join()
        for key in keys:
            app.call("cancel_runs", key=key)
            app.run("issue", "wait", key)


def _frames(rows, step):
    frames = rows.evaluate(TIME_FRAMES, step)
    return f"median {ms(percentile(frames, 0.5))}, p99 {ms(percentile(frames, 0.99))}"
