"""From the request that assigns an issue to the agent's process, against a plain `git worktree add`."""

import os
import random
import shlex
import time
from contextlib import suppress
from datetime import datetime
from statistics import median

import psutil

from benchmarks.bench import large_repository, ms, seconds, source_file, throwaway_machine
from tests.rig.agents import SCRIPTED_COMMAND
from tests.rig.crew import Crew

TARGETS = {10: "", 5_000: "4x", 50_000: "8x"}
ROUNDS = 7


def measure():
    for files, target in TARGETS.items():
        with throwaway_machine() as machine, Crew(machine, large_repository(machine, files)) as crew:
            rounds = list(_rounds(crew, files))
        start, finish, plain = (median(column) for column in zip(*rounds, strict=True))
        ratio = f"{plain / start:.1f}x as fast as `git worktree add` ({ms(plain)})"
        yield f"Assign to agent process, {files:,} files", f"{ms(start)}, {ratio}", target
        yield f"Agent's last line to card in review, {files:,} files", ms(finish), ""


def _rounds(crew, files):
    clock = crew.machine.root / "clock"
    clock.touch()
    stamped = shlex.join(["bash", "-c", f"echo $EPOCHREALTIME > {clock}; exec {SCRIPTED_COMMAND}"])
    crew.qd("agent", "add", "timed", "--provider", "acp", "--command", stamped, "--may-write", clock)
    pick = random.Random(0)
    with crew.http() as http:
        for number in range(ROUNDS):
            # New uncommitted work each round, which the agent must see: ten edited files and three new ones.
            crew.git("checkout", "-q", ".")
            crew.git("clean", "-fdq")
            changed = [source_file(crew.folder, n) for n in pick.sample(range(files), 10)]
            changed += [crew.folder / f"new-{number}-{n}.txt" for n in range(3)]
            for file in changed:
                file.write_text(f"round {number}\n")
            names = " ".join(str(file.relative_to(crew.folder)) for file in changed)
            script = {"title": "Look", "body": f"[[sh cat {names} > seen.txt]]"}
            key = http.post("/api/create_issue", json=script).json()["key"]
            _let_the_pool_warm_up(crew)

            assigned = time.time()
            http.post("/api/assign_issue", json={"key": key, "assignee": "timed"})
            issue = http.post("/api/show_issue", json={"key": key, "wait": 60}).json()
            in_review = time.time()
            assert crew.git("show", f"{issue['branch']}:seen.txt").split("\n") == [f"round {number}"] * 13
            last_line = [event for event in crew.events(key) if event["type"] == "text"][-1]

            _let_the_pool_warm_up(crew)
            worktree = crew.machine.root / "worktree"
            plain = seconds(crew.git, "worktree", "add", "-q", "-b", f"plain-{number}", worktree)
            crew.git("worktree", "remove", "--force", worktree)
            yield float(clock.read_text()) - assigned, in_review - _epoch(last_line["at"]), plain


def _let_the_pool_warm_up(crew):
    """Until no git has run for longer than the pool ever pauses."""
    quiet_since = time.monotonic()
    while time.monotonic() - quiet_since < 1.5:
        if any(_is_git(process) for process in crew.machine.processes()):
            quiet_since = time.monotonic()
        time.sleep(0.05)
    os.sync()


def _is_git(process):
    with suppress(psutil.Error):
        return process.name() == "git"
    return False


def _epoch(timestamp):
    return datetime.fromisoformat(timestamp).timestamp()
