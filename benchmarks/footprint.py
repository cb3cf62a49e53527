"""How long `qd up` takes to answer, and the memory that it holds when idle."""

import socket
import time
from contextlib import suppress
from http.client import HTTPConnection
from statistics import median

import psutil

from benchmarks.bench import ms, throwaway_machine
from tests.rig.crew import Crew, eventually

ROUNDS = 5


def measure():
    first, again = [], []
    for _ in range(ROUNDS):
        with throwaway_machine() as machine:
            crew = Crew(machine, machine.repository())
            first.append(_start(crew))
            crew.down()
            again.append(_start(crew))
            crew.down()
    for name, rounds in (("first start", first), ("later start", again)):
        answers, ready = (median(column) for column in zip(*rounds, strict=True))
        yield (
            f"`qd up`, {name}",
            f"answers in {ms(answers)}; sign-in link printed at {ms(ready)}",
            "answers within 1 s",
        )

    with throwaway_machine() as machine, Crew(machine, machine.repository()) as crew:
        yield "Idle memory after a first start", _memory(crew), "150 MB for hub and runner"
        crew.add_scripted_agent()
        for _ in range(20):
            crew.wait(crew.assign('[[sh touch file]] [[mcp add_comment {"body": "Hello"}]] [[burst 1000]]'))
        yield "Idle memory after 20 runs", _memory(crew), "150 MB for hub and runner"


def _start(crew):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    crew.log.write_text("")
    started = time.perf_counter()
    crew.start("up", "--no-browser", f"--port={port}")
    while not _is_healthy(port):
        assert time.perf_counter() - started < 30, crew.log.read_text()
        time.sleep(0.005)
    answers = time.perf_counter() - started
    eventually(lambda: "sign-in=" in crew.log.read_text())
    return answers, time.perf_counter() - started


def _is_healthy(port):
    connection = HTTPConnection("127.0.0.1", port)
    with suppress(OSError):
        connection.request("GET", "/api/health")
        return connection.getresponse().status == 200
    return False


def _memory(crew):
    time.sleep(3)
    status = crew.json("status")
    pids = (status["hub"]["pid"], status["runners"][0]["pid"], crew.supervisor.pid)
    hub, runner, up = (psutil.Process(pid).memory_info().rss / 1e6 for pid in pids)
    return f"{hub + runner:.0f} MB (hub {hub:.0f}, runner {runner:.0f}), and {up:.0f} MB for `qd up` itself"
