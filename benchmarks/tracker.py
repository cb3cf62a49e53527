"""Filters, counts and edits on a board of 100,000 issues. The hub's operations are called in this process."""

import asyncio
import json
import tempfile
import time
import zlib
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.bench import ms
from quarterdeck.hub.board.issues import CreateIssue, create_issue
from quarterdeck.hub.board.statuses import BUILT_IN
from quarterdeck.hub.board.tables import PRIORITIES
from quarterdeck.hub.core.access import Grant, authorize_write
from quarterdeck.hub.core.store import Store
from quarterdeck.hub.core.vault import Vault
from quarterdeck.hub.migrations import migrate
from tests.hub.harness import Board

ISSUES = 100_000
STATUSES = (*BUILT_IN, "QA")
READS = [
    ("list_issues", {"order": "rank", "after": "APP-50000"}),
    ("list_issues", {"order": "priority", "open": True}),
    ("list_issues", {"label": "area 1"}),
    ("list_issues", {"status": ["QA", "todo"]}),
    ("list_issues", {"subscriber": "me", "order": "updated", "descending": True}),
    ("list_issues", {"blocked": True}),
    ("count_issues", {"by": "status"}),
    ("count_issues", {"by": "label", "open": True}),
    ("list_activity", {"key": "APP-50000"}),
]
WRITES = {
    "Adding a blocker": ("update_issue", {"key": "APP-1", "add_blocked_by": ["APP-50000"]}),
    "Giving an issue a parent": ("update_issue", {"key": "APP-2", "parent": "APP-50000"}),
    "Editing 1,000 issues at once": (
        "update_issues",
        {"edits": [{"key": f"APP-{n}", "status": "done"} for n in range(1, 1001)]},
    ),
    "Renaming a label of 5,000 issues": ("set_label", {"name": "area 1", "rename": "web"}),
}


def measure():
    with tempfile.TemporaryDirectory(prefix="qd-bench-") as folder:
        store = Store(f"sqlite:///{folder}/hub.db", Vault(Path(folder, "secret.key")))
        try:
            return asyncio.run(_measure(store))
        finally:
            store.close()


def _fill(token, first, transaction):
    context = authorize_write(transaction, token, Grant.MANAGE)
    for n in range(first, first + 1000):
        fields = {
            "status": STATUSES[n % len(STATUSES)],
            "priority": PRIORITIES[n % len(PRIORITIES)],
            "labels": (f"area {n % 20}",),
            "blocked_by": (f"APP-{n - 9}",) if n and n % 10 == 0 else (),
        }
        create_issue(context, CreateIssue(f"Something to do, number {n}", **fields))


async def _measure(store):
    await store.write(migrate)
    board = await (await Board.create(store)).furnish()
    await board.set_status(name="QA", group="in_review")
    for first in range(0, ISSUES, 1000):
        await store.write(partial(_fill, board.owner, first))

    async def timed(name, fields):
        start = time.perf_counter()
        await board.unchecked(name, **fields)
        return time.perf_counter() - start

    page = json.dumps(await board.list_issues(limit=1000), separators=(",", ":")).encode()
    size = f"{len(page) // 1000} bytes, {len(zlib.compress(page, 3)) // 1000} compressed"
    rows = [("An issue with no description, as JSON", size, "")]
    for name, fields in READS:
        took = median([await timed(name, fields) for _ in range(5)])
        rows.append((f"`{name}` with `{json.dumps(fields)}`", ms(took), ""))
    return rows + [(what, ms(await timed(*write)), "") for what, write in WRITES.items()]
