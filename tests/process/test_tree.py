import asyncio
import sys
import time

import pytest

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
    assert {process.cmdline()[-1] for process in machine.processes()} == {"601"}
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
