"""Everyday calls through `qd`, HTTP and MCP, on a small board and a large one."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from statistics import median

from benchmarks.bench import ms, seconds, throwaway_machine
from tests.rig.crew import Crew

ROUNDS = 31
CLIENTS = 16
LARGE = 10_000


def measure():
    with throwaway_machine() as machine, Crew(machine, machine.repository()) as crew:
        token = crew.json("token", "create", "benchmark")["token"]

        def post(path, body, times=1):
            connection = HTTPConnection(crew.url.removeprefix("http://"))
            for _ in range(times):
                connection.request("POST", path, json.dumps(body), {"Authorization": f"Bearer {token}"})
                response = connection.getresponse()
                assert response.status == 200, response.read()
                response.read()
            connection.close()

        issue = {"title": "Something to do", "body": "A few words about it. " * 10}
        post("/api/create_issue", issue, 10)
        for command in (
            ("status",),
            ("issue", "show", "PRO-1"),
            ("issue", "list"),
            ("issue", "create", "New"),
        ):
            yield _against_python(machine, crew, command)

        with ThreadPoolExecutor(CLIENTS) as clients:
            took = seconds(
                lambda: list(
                    clients.map(lambda _: post("/api/create_issue", issue, LARGE // CLIENTS), range(CLIENTS))
                )
            )
        yield f"Issues created over HTTP by {CLIENTS} clients", f"{LARGE / took:,.0f} a second", ""

        show = {"name": "show_issue", "arguments": {"key": "PRO-1"}}
        calls = {
            "HTTP `show_issue`": ("/api/show_issue", show["arguments"]),
            "MCP `show_issue`": ("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": show}),
            "HTTP `list_issues`, a page of 1,000": ("/api/list_issues", {"limit": 1000}),
        }
        for name, call in calls.items():
            yield f"{name}, {LARGE:,} issues", ms(median(seconds(post, *call) for _ in range(ROUNDS))), ""
        for options in ((), ("--json",)):
            took = median(seconds(crew.qd, "issue", "list", *options) for _ in range(5))
            yield f"`{' '.join(('qd issue list', *options))}`, all {LARGE:,} issues", ms(took), ""


def _against_python(machine, crew, command):
    def run(*argv):
        subprocess.run(argv, cwd=crew.folder, env=machine.env, check=True, stdout=subprocess.DEVNULL)

    pairs = [
        (seconds(run, "qd", *command, "--json"), seconds(run, sys.executable, "-c", ""))
        for _ in range(ROUNDS)
    ]
    qd, python = (median(column) for column in zip(*pairs, strict=True))
    return (
        f"`qd {' '.join(command)} --json`",
        f"{ms(qd)}, {qd / python:.1f} Python start-ups ({ms(python)})",
        "8 at most",
    )
