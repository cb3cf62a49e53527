"""Import, export and search on boards of made-up issues: in the hub, and key by key in Chromium."""

import csv
import random
from itertools import accumulate
from statistics import median

from benchmarks.bench import ms, percentile, seconds, throwaway_machine
from tests.rig.browser import running_browser
from tests.rig.crew import Crew

SIZES = (10_000, 100_000)
KEY_EVERY_MS = 120
HANGUL_STEPS = ("ㄹ", "로", "록", "로그", "로긍", "로그이", "로그인")

# The results have answered a keystroke at their last change before the next one.
WATCH = """() => {
    window.watched = { waits: [], frames: [] };
    const HAS_HIT = "[role=group]:has(.search-hit), [role=option]:has(.search-hit)";
    let typedAt, last = performance.now();
    addEventListener("input", (event) => { typedAt = event.timeStamp; watched.waits.push(null); }, true);
    new MutationObserver((changes) => {
        const nodes = changes.flatMap(({ target, addedNodes }) => [target.parentElement, ...addedNodes]);
        if (typedAt && nodes.some((node) => node?.closest?.(".search-hit") || node?.matches?.(HAS_HIT))) {
            watched.waits[watched.waits.length - 1] = performance.now() - typedAt;
        }
    }).observe(document.body, { childList: true, characterData: true, subtree: true });
    requestAnimationFrame(function frame(time) {
        watched.frames.push(time - last);
        last = time;
        requestAnimationFrame(frame);
    });
}"""
TAKE = "() => ({ waits: watched.waits.splice(0), frames: watched.frames.splice(0) })"


def measure():
    for size in SIZES:
        with throwaway_machine() as machine, Crew(machine, machine.repository()) as crew:
            file = machine.root / "issues.csv"
            words = _write_issues(file, size)
            took = seconds(lambda file=file: crew.qd("issue", "import", file, timeout=900))
            yield f"`qd issue import`, {size:,} issues and {size // 2:,} comments", f"{took:.1f} s", ""
            took = seconds(crew.qd, "issue", "export", "--output", file)
            yield f"`qd issue export`, {size:,} issues", f"{took:.1f} s", ""
            queries = [
                f"{words[0]} {words[1]}",
                f"{words[30]} {words[2]}",
                words[400],
                words[9000],
                "PRO-777",
            ]
            yield _in_the_hub(crew, size, [*queries, words[0][0], "로그인", "로"])
            yield from _in_the_browser(machine, crew, size, queries)


def _write_issues(file, size):
    """Words have Zipf's distribution, and a fifth are Korean. Gives the others, the commonest first."""
    pick = random.Random(size)
    syllables = [chr(pick.randrange(0xAC00, 0xD7A4)) for _ in range(800)]
    words = [
        "".join(
            pick.choices("abcdefghijklmnoprstuvw", k=pick.randint(3, 9))
            if rank % 5
            else pick.choices(syllables, k=3)
        )
        for rank in range(1, 30_001)
    ]
    words[49] = "로그인"
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def text(length):
        return " ".join(pick.choices(words, cum_weights=weights, k=length))

    with file.open("w", encoding="utf-8", newline="") as stream:
        rows = ((text(7), text(40), text(20) if number % 2 else "") for number in range(size))
        csv.writer(stream).writerows([("Title", "Description", "Comment"), *rows])
    return [word for word in words if word.isascii()]


def _in_the_hub(crew, size, queries):
    with crew.http() as http:

        def search(query):
            assert http.post("/api/search_issues", json={"query": query}).json(), query

        times = [median(seconds(search, query) for _ in range(5)) for query in queries]
    return (
        f"HTTP `search_issues`, {size:,} issues",
        f"median {ms(median(times))}, slowest query {ms(max(times))}",
        "",
    )


def _in_the_browser(machine, crew, size, queries):
    with running_browser(machine) as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(300_000)
        page.goto(crew.sign_in_link())
        page.get_by_role("heading", name=f"To do {size:,}").wait_for()
        page.evaluate(WATCH)
        page.keyboard.press("/")
        field = page.get_by_role("dialog").get_by_role("combobox")
        field.fill(f"PRO-{size}")
        took = seconds(page.locator(".search-hit").first.wait_for)
        frames = page.evaluate(TAKE)["frames"]
        yield (
            f"Browser: first search on a first visit, {size:,} issues",
            f"{took:.1f} s; {_frames(frames)}",
            "",
        )

        page.wait_for_timeout(size // 5)  # until the index is built, the hub answers
        page.evaluate(TAKE)
        input_method = page.context.new_cdp_session(page)
        for _ in range(3):
            for query in queries:
                field.clear()
                page.keyboard.type(query, delay=KEY_EVERY_MS)
            field.clear()
            for text in HANGUL_STEPS:
                place = {"selectionStart": len(text), "selectionEnd": len(text)}
                input_method.send("Input.imeSetComposition", {"text": text, **place})
                page.wait_for_timeout(KEY_EVERY_MS)
            input_method.send("Input.insertText", {"text": HANGUL_STEPS[-1]})
        watched = page.evaluate(TAKE)
    waits = [wait / 1000 for wait in watched["waits"] if wait]
    spread = f"median {ms(median(waits))}, p95 {ms(percentile(waits, 0.95))}, of {len(waits)} keystrokes"
    yield f"Browser: keystroke to results, {size:,} issues", spread, "30 ms"
    yield f"Browser: while typing, {size:,} issues", _frames(watched["frames"]), "p99 17 ms"


def _frames(frames):
    return f"frames p99 {percentile(frames, 0.99):.0f} ms, longest {max(frames):.0f} ms"
