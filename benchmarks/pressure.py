"""How soon a cancel reaches an agent, and what a flood costs when its viewer never reads."""

import json
import shlex
import socket
import sys
import time
from pathlib import Path
from statistics import median

import psutil
from websockets.client import ClientProtocol
from websockets.uri import parse_uri

from benchmarks.bench import ms, throwaway_machine
from tests.rig.crew import Crew, eventually

AGENT = shlex.join([sys.executable, "-I", "-S", str(Path(__file__).with_name("clock_agent.py"))])
ROUNDS = 15
FLOOD_MEGABYTES = 500


def measure():
    with throwaway_machine() as machine, Crew(machine, machine.repository()) as crew, crew.http() as http:
        crew.add_scripted_agent()
        crew.qd("agent", "add", "clock", "--provider", "acp", "--command", AGENT)
        reached, stopped = zip(*(_cancel(crew, http) for _ in range(ROUNDS)), strict=True)
        yield "Cancel to the agent", f"median {ms(median(reached))}, slowest {ms(max(reached))}", "100 ms"
        yield "Cancel to no process left and the run cancelled", ms(median(stopped)), ""
        yield f"{FLOOD_MEGABYTES} MB to a viewer that never reads", _flood(crew, http), "under 50 MB more"


def _cancel(crew, http):
    key = crew.assign("[[clock until cancelled]]", "clock")
    eventually(lambda: crew.said(key))
    clicked = time.time()
    http.post("/api/cancel_runs", json={"key": key})
    http.post("/api/show_issue", json={"key": key, "wait": 60})
    stopped = time.time()
    return float(crew.said(key).split()[-1]) - clicked, stopped - clicked


def _flood(crew, http):
    status = crew.json("status")
    services = [psutil.Process(pid) for pid in (status["hub"]["pid"], status["runners"][0]["pid"])]

    def memory():
        return sum(process.memory_info().rss for process in services) / 1e6

    before = peak = memory()
    started = time.perf_counter()
    key = crew.assign(f"[[flood {FLOOD_MEGABYTES}]] [[sh true]]")
    (run,) = crew.show(key)["runs"]
    with _deaf_viewer(crew, http, run["id"]):
        while not (run := http.post("/api/show_run", json={"id": run["id"]}).json())["ended_at"]:
            peak = max(peak, memory())
            time.sleep(0.05)
    rate = FLOOD_MEGABYTES / (time.perf_counter() - started)
    size, after, page = 0, 0, {"ended": False}
    while not page["ended"]:
        page = http.post("/api/read_events", json={"run": run["id"], "after": after}).json()
        size += sum(len(event["text"]) for event in page["events"] if event["type"] == "text")
        after = page["events"][-1]["seq"]
    assert (run["state"], size) == ("succeeded", FLOOD_MEGABYTES << 20)
    return f"hub and runner grow by {peak - before:.0f} MB at most; stored whole, at {rate:.0f} MB a second"


def _deaf_viewer(crew, http, run):
    """Asks for a thousand pages over the WebSocket, and reads none."""
    uri = parse_uri(crew.url.replace("http", "ws") + "/api/socket")
    protocol, connection = ClientProtocol(uri), socket.create_connection((uri.host, uri.port))
    request = protocol.connect()
    request.headers["Authorization"] = http.headers["Authorization"]
    protocol.send_request(request)
    connection.sendall(b"".join(protocol.data_to_send()))
    protocol.receive_data(connection.recv(4096))
    for id in range(1000):
        page = {"run": run, "after": id * 30, "wait": 60}
        protocol.send_text(json.dumps({"id": id, "operation": "read_events", "input": page}).encode())
    connection.sendall(b"".join(protocol.data_to_send()))
    return connection
