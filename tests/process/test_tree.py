import asyncio
import os
import signal
import subprocess
import sys
import time

import pytest

from quarterdeck.process.sandbox import Policy
from quarterdeck.process.tree import GRACE_SECONDS, MAX_LINE_BYTES, ProcessTree, end_marked, new_mark

STUBBORN = """
import os, signal, time
os.setsid()
signal.signal(signal.SIGTERM, signal.SIG_IGN)
print("up", flush=True)
while True:
    with open("beats", "a") as beats:
        beats.write(".")
    time.sleep(0.01)
"""


@pytest.fixture
def start(machine):
    (machine.home / "stubborn.py").write_text(STUBBORN)
    return lambda *argv, **options: ProcessTree.start(argv, cwd=machine.home, env=machine.env, **options)


@pytest.mark.parametrize(
    "script",
    [
        "python3 stubborn.py & wait",
        "(python3 stubborn.py &); read line",
        "(env -i HOME=$HOME PATH=$PATH python3 stubborn.py &); read line",
        "env -u QD_PROCESS_MARK python3 stubborn.py & wait",
    ],
    ids=["grandchild", "orphan", "unmarked orphan", "unmarked"],
)
async def test_stop_ends_a_process_in_its_own_session_that_ignores_term(start, machine, script):
    tree = await start("sh", "-c", script)
    assert await anext(tree.lines()) == b"up"
    await tree.stop()
    assert machine.processes() == []
    beats = (machine.home / "beats").read_text()
    await asyncio.sleep(0.05)
    assert (machine.home / "beats").read_text() == beats


async def test_a_remembered_process_is_ended_after_it_lost_its_parent_and_its_mark(start, machine):
    tree = await start("sh", "-c", "env -u QD_PROCESS_MARK python3 stubborn.py & read line")
    await anext(tree.lines())
    await tree.remember_members()
    tree.close_input()
    await tree.wait()
    await tree.stop()
    assert machine.processes() == []


async def test_stop_is_quick_repeatable_and_spares_other_trees(start, machine):
    tree, other = await start("sleep", "600"), await start("sleep", "601")
    started = time.monotonic()
    await tree.stop()
    assert time.monotonic() - started < GRACE_SECONDS
    await tree.stop()
    assert {process.cmdline()[-1] for process in machine.processes() if process.name() == "sleep"} == {"601"}
    assert len(machine.processes()) == 2  # with its warden
    await other.stop()


async def test_stop_is_quick_when_nobody_reads_the_output(start):
    tree = await start("cat", "/dev/zero")
    await asyncio.sleep(0.1)
    async with asyncio.timeout(GRACE_SECONDS):
        await tree.stop()
    assert await tree.wait() < 0


async def test_a_stored_mark_is_enough_to_end_a_tree(start, machine):
    mark = new_mark()
    tree = await start("sh", "-c", "sleep 600 & wait", mark=mark)
    await asyncio.to_thread(end_marked, mark)
    assert machine.processes() == []
    await tree.stop()


async def test_wait_does_not_wait_for_a_child_that_holds_the_pipes(start):
    tree = await start("sh", "-c", "sleep 600 & echo oops >&2; exit 3")
    assert await tree.wait() == 3
    await tree.stop()
    assert tree.stderr_tail == "oops\n"


async def test_long_lines_are_whole_up_to_the_limit(start):
    sizes = [100 << 10, 0, 11 << 20, 40 << 20, MAX_LINE_BYTES + 100_000, 1]
    tree = await start(sys.executable, "-c", f"print(*('x' * size for size in {sizes}), sep='\\n', end='')")
    assert [len(line) async for line in tree.lines()] == [min(size, MAX_LINE_BYTES) for size in sizes]
    await tree.stop()


async def test_a_large_input_does_not_deadlock_against_output(start):
    tree = await start("cat")
    tree.write(b"line\n" * 200_000)
    tree.close_input()
    assert len([line async for line in tree.lines()]) == 200_000
    await tree.stop()


ESCAPE = "(env -i HOME=$HOME PATH=$PATH python3 stubborn.py &); "


@pytest.mark.parametrize("confined", [False, True])
async def test_nothing_outlives_the_first_process_even_if_nobody_stops_the_tree(start, machine, confined):
    policy = Policy(writable=(str(machine.home),)) if confined else None
    tree = await start("sh", "-c", ESCAPE + "read line; exit 3", policy=policy)
    assert await anext(tree.lines()) == b"up"
    tree.close_input()
    assert await tree.wait() == 3
    assert machine.processes() == []
    await tree.stop()


async def test_a_stored_mark_ends_an_unmarked_orphan_after_the_runner_was_killed(start, machine):
    runner = f"""
import asyncio, os
from quarterdeck.process.tree import ProcessTree
async def main():
    argv = ["sh", "-c", {ESCAPE + "sleep 600"!r}]
    tree = await ProcessTree.start(argv, cwd=".", env=os.environ, mark="stored")
    await anext(tree.lines())
    os.kill(os.getpid(), 9)
asyncio.run(main())
"""
    mark = new_mark()
    killed = subprocess.run([sys.executable, "-c", runner.replace("stored", mark)], cwd=machine.home)
    assert killed.returncode == -signal.SIGKILL
    assert any("stubborn.py" in process.cmdline() for process in machine.processes())
    end_marked(mark)
    assert machine.processes() == []


async def test_stop_ends_a_tree_whose_warden_was_killed(start, machine):
    tree = await start("sh", "-c", "echo $PPID; (python3 stubborn.py &); sleep 600")
    lines = tree.lines()
    warden = int(await anext(lines))
    assert warden != os.getpid()
    await anext(lines)
    os.kill(warden, signal.SIGKILL)
    assert await tree.wait() == -signal.SIGKILL
    await tree.stop()
    assert machine.processes() == []


@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGINT", "SIGPIPE", "SIGSEGV"])
async def test_the_signal_that_ended_the_first_process_is_passed_on(start, name):
    tree = await start("sh", "-c", f"ulimit -c 0; kill -{name[3:]} 0; sleep 5")
    assert await tree.wait() == -signal.Signals[name]
    await tree.stop()


async def test_the_program_gets_its_environment_and_streams_and_nothing_else(machine):
    tree = await ProcessTree.start([str(machine.bin / "env")], cwd=machine.home, env={"A": "b=c"}, mark="m")
    assert [line async for line in tree.lines()] == [b"A=b=c", b"QD_PROCESS_MARK=m"]
    await tree.stop()
    argv = ["sh", "-c", "ls /proc/$$/fd"]
    tree = await ProcessTree.start(argv, cwd=machine.home, env=machine.env, policy=Policy())
    assert [line async for line in tree.lines()] == [b"0", b"1", b"2"]
    await tree.stop()


@pytest.mark.parametrize("policy", [None, Policy()])
async def test_a_program_that_cannot_run_raises(start, machine, policy):
    with pytest.raises(FileNotFoundError, match="no-such-program"):
        await start("no-such-program", policy=policy)
    with pytest.raises(PermissionError):
        await start("./stubborn.py", policy=policy)
    assert machine.processes() == []


@pytest.mark.parametrize("fate", ["used", "dismissed", "killed and then used"])
async def test_a_warden_that_was_started_ahead(machine, fate):
    mark = await ProcessTree.start_ahead()
    (warden,) = machine.processes()
    if fate == "killed and then used":
        warden.kill()
        await asyncio.sleep(0.1)
    if fate != "dismissed":
        script = "echo $PPID $PWD $WORD"
        tree = await ProcessTree.start(
            ["/bin/sh", "-c", script], cwd=machine.tmp, env={"WORD": "a=b"}, mark=mark
        )
        (line,) = [line.decode().split() async for line in tree.lines()]
        await tree.stop()
        assert (line[0] == str(warden.pid), line[1:]) == (fate == "used", [str(machine.tmp), "a=b"])
    await ProcessTree.dismiss(mark)
    assert machine.processes() == []
