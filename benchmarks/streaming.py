"""From an agent printing a line to a client that follows the run over the WebSocket, as the web app does."""

import json
import shlex
import sys
import time
from pathlib import Path

from websockets.sync.client import connect

from benchmarks.bench import ms, percentile, throwaway_machine
from tests.rig.crew import Crew

AGENT = shlex.join([sys.executable, "-I", "-S", str(Path(__file__).with_name("clock_agent.py"))])
BURST = 50_000


def measure():
    with throwaway_machine() as machine, Crew(machine, machine.repository(), "--slots=20") as crew:
        crew.qd("agent", "add", "clock", "--provider", "acp", "--command", AGENT)
        for agents, target in ((1, "p95 under 5 ms"), (20, "")):
            delays = [received - sent for sent, received in _follow(crew, agents, lines=500, pause=0.02)]
            spread = f"median {ms(percentile(delays, 0.5))}, p95 {ms(percentile(delays, 0.95))}"
            yield f"Agent line to client, {agents} at once, 50 lines a second each", spread, target
        burst = _follow(crew, 1, lines=BURST, pause=0)
        rate = f"{BURST / (burst[-1][1] - burst[0][0]):,.0f} lines a second"
        yield f"A burst of {BURST:,} lines", f"whole and in order, {rate}", "whole and in order"


def _follow(crew, agents, lines, pause):
    """When each line was printed and received. Fails if one is missing or out of order."""
    with crew.http() as http:
        issue = {"title": f"[[clock {lines} {pause}]]", "assignee": "clock"}
        for _ in range(agents):
            http.post("/api/create_issue", json=issue)
        runs = [run["id"] for run in http.post("/api/list_runs", json={"limit": agents}).json()]
        headers = {"Authorization": http.headers["Authorization"]}
    times, numbers = [], [[] for _ in runs]
    with connect(
        crew.url.replace("http", "ws") + "/api/socket", additional_headers=headers, max_size=None, proxy=None
    ) as socket:

        def ask(index, after):
            page = {"run": runs[index], "after": after, "wait": 60}
            socket.send(json.dumps({"id": index, "operation": "read_events", "input": page}))

        for index in range(agents):
            ask(index, 0)
        while agents:
            reply = json.loads(socket.recv())
            received, page = time.time(), reply["result"]
            for event in page["events"]:
                if event["type"] == "text":
                    number, sent = event["text"].split()
                    numbers[reply["id"]].append(int(number))
                    times.append((float(sent), received))
            if page["ended"]:
                agents -= 1
            else:
                ask(reply["id"], page["events"][-1]["seq"])
    assert all(seen == list(range(lines)) for seen in numbers)
    return times
