"""Works through many issues while hub, runner and agents are killed at random, and then takes stock."""

import os
import random
import shlex
import socket
import sys
import time
from collections import Counter, defaultdict
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

import httpx
import psutil

from benchmarks.bench import throwaway_machine
from tests.rig.crew import Crew, eventually

ISSUES, SLOTS = 200, 8
AGENT = Path(__file__).with_name("chaos_agent.py")
MEAN_SECONDS_BETWEEN_KILLS = 1.5
PATIENCE_SECONDS = 300
"""With no run ending for this long, the rest count as stuck."""


def measure():
    seed = int(os.environ.get("QD_CHAOS_SEED") or random.randrange(10**6))
    with throwaway_machine() as machine:
        started = time.monotonic()
        facts, faults = Chaos(machine, seed).run(ISSUES)
    kills = ", ".join(f"{name} {facts[name]} times" for name in ("hub", "runner", "agent"))
    yield f"Chaos, seed {seed}", f"{time.monotonic() - started:.0f} s; killed the {kills}", ""
    work = f"{facts['succeeded']} succeeded, {facts['failed']} failed, in {facts['attempts']} attempts"
    yield (
        f"{ISSUES} issues on {SLOTS} slots",
        f"{work}; {facts['files']:,} files, {facts['lines']:,} lines",
        "",
    )
    yield "Lines that a killed runner had not yet read", str(facts["unread"]), ""
    yield "Faults", ", ".join(f"{len(found)} {kind}" for kind, found in faults.items()), "none"
    assert not any(faults.values()), {kind: found[:10] for kind, found in faults.items() if found}


class Chaos:
    def __init__(self, machine, seed):
        self.machine = machine
        self.crew = Crew(machine, machine.repository())
        self.random = random.Random(seed)
        self.facts = Counter()
        self.stray_mark = f"9999.{os.getpid()}"
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.crew.url = f"http://127.0.0.1:{port}"
        self.commands = {"hub": ("hub", f"--port={port}"), "runner": ("runner", f"--slots={SLOTS}")}
        self.services = {}

    def run(self, issues, **limits):
        crew = self.crew
        before = self._make_a_mess()
        try:
            self.services = {name: crew.start(*command) for name, command in self.commands.items()}
            eventually(lambda: crew.run("status").returncode == 0)
            crew.qd("project", "add", ".")
            command = shlex.join([sys.executable, "-I", "-S", str(AGENT), self.stray_mark])
            crew.qd("agent", "add", "bot", "--provider", "acp", "--command", command)
            with crew.http() as self.http:
                for name, value in limits.items():
                    self._call("set_limit", name=name, value=value)
                runs = self._work_under_fire(issues)
                faults = self._take_stock(runs, issues)
            after = _contents(crew.folder)
            faults["changes to the user's checkout"] = sorted(dict(before.items() ^ after.items()))
            faults["stray processes"] = [
                process.pid for process in {*crew.agent_processes(), *self._strays()}
            ]
        finally:
            crew.down()
        return self.facts, faults

    def _make_a_mess(self):
        for name in ("staged", "untracked", "README.md"):
            (self.crew.folder / name).write_text("The user's own\n")
        self.crew.git("add", "staged")
        return _contents(self.crew.folder)

    def _work_under_fire(self, issues):
        filed, ended, progressed = 0, 0, time.monotonic()
        while ended < issues and time.monotonic() - progressed < PATIENCE_SECONDS:
            for filed in range(filed + 1, min(filed + 20, issues) + 1):  # noqa: B020
                self._call("create_issue", once=f"issue-{filed}", title="Work", assignee="bot")
            time.sleep(self.random.expovariate(1 / MEAN_SECONDS_BETWEEN_KILLS))
            self._strike()
            runs = self._call("list_runs", limit=1000)
            if (now_ended := sum(bool(run["ended_at"]) for run in runs)) > ended:
                ended, progressed = now_ended, time.monotonic()
        return runs

    def _strike(self):
        victims = self.random.choice([["hub"], ["hub"], ["runner"], ["hub", "runner"], *[["agent"]] * 4])
        if victims == ["agent"]:
            with suppress(psutil.Error, IndexError):
                agents = [p for p in self.crew.agent_processes() if p.cmdline()[3:4] == [str(AGENT)]]
                self.random.choice(agents).kill()
                self.facts["agent"] += 1
            return
        for name in victims:
            self.services[name].kill()
            self.services[name].wait()
            self.facts[name] += 1
        time.sleep(self.random.uniform(0, 2))
        self.services |= {name: self.crew.start(*self.commands[name]) for name in victims}

    def _call(self, operation, once=None, **fields):
        def reply():
            with suppress(httpx.TransportError):
                headers = {"Idempotency-Key": once} if once else {}
                return [
                    self.http.post(f"/api/{operation}", json=fields, headers=headers)
                    .raise_for_status()
                    .json()
                ]
            return None

        return eventually(reply, 60)[0]

    def _take_stock(self, runs, issues):
        kinds = ("lost files", "lost events", "doubled events", "stuck runs")
        faults = {kind: [] for kind in kinds}
        assert sorted(run["issue"] for run in runs) == sorted(f"PRO-{n + 1}" for n in range(issues))
        ledgers = {
            file.stem: file.read_text().splitlines()
            for file in self.machine.home.glob("*/data/runner/homes/*/*.ledger")
        }
        for run in runs:
            self.facts.update({run["state"]: 1, "attempts": run["attempt"]})
            if run["state"] == "failed":
                print(f"{run['issue']} failed: {run['message']}", file=sys.stderr)
            if not run["ended_at"]:
                faults["stuck runs"].append(run)
            ledger = defaultdict(list)
            for line in ledgers.get(run["issue"], []):
                verb, _, what = line.partition(" ")
                ledger[verb].append(what)
            self._check_files(run, ledger["wrote"], faults)
            self._check_events(run, ledger["said"], faults)
        return faults

    def _check_files(self, run, written, faults):
        branch = self._call("show_issue", key=run["issue"])["branch"]
        found = self.crew.git("grep", "", branch, "--", "work-*").splitlines() if branch else []
        faults["lost files"] += [name for name in written if f"{branch}:{name}:{name}" not in found]
        self.facts["files"] += len(written)

    def _check_events(self, run, said, faults):
        """A runner that is killed takes with it what is still in the pipe: the end of one agent's words."""
        events, page = [], {"ended": False}
        while not page["ended"] and run["ended_at"]:
            page = self._call("read_events", run=run["id"], after=len(events))
            events += page["events"]
        lines, cut_off = [], set()
        for event in events:
            if event["type"] == "text":
                lines += event["text"].splitlines()
            elif event["type"] == "outcome" and "runner died" in (event["message"] or "") and lines:
                cut_off.add(lines[-1].split()[0])
        heard = defaultdict(list)
        for process, number in map(str.split, lines):
            heard[process].append(int(number))
        in_order = [event["seq"] for event in events] == list(range(1, len(events) + 1))
        outcomes = sum(event["type"] == "outcome" for event in events)
        missing = set(said) - set(lines)
        unread = {
            line
            for line in missing
            if line.split()[0] in cut_off or (line.split()[0] not in heard and run["interruptions"])
        }
        gaps = [
            process
            for process, numbers in heard.items()
            if sorted(set(numbers)) != list(range(1, max(numbers) + 1))
        ]
        faults["lost events"] += [
            *(missing - unread),
            *gaps,
            *[run["id"]] * (not in_order or outcomes < run["attempt"]),
        ]
        faults["doubled events"] += [
            process for process, numbers in heard.items() if numbers != sorted(set(numbers))
        ]
        faults["doubled events"] += [run["id"]] * (outcomes > run["attempt"])
        self.facts.update(lines=len(lines), unread=len(unread))

    def _strays(self):
        return [
            p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", self.stray_mark]
        ]


def _contents(folder):
    """Every file, but for the objects and refs that issues add."""
    ours = ("*/.git/objects/*", "*/.git/*refs/heads/qd/*", "*/.git/refs/quarterdeck/*")
    files = (file for file in folder.rglob("*") if file.is_file() and not any(fnmatch(file, p) for p in ours))
    return {str(file): (file.read_bytes(), file.stat().st_mode) for file in files}
