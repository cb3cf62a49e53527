"""What the benchmarks share. They run on the tests' throwaway machine, so they find no real agent CLI."""

import random
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.rig.machine import Machine


@contextmanager
def throwaway_machine():
    with tempfile.TemporaryDirectory(prefix="qd-bench-") as folder:
        machine = Machine(Path(folder))
        try:
            yield machine
        finally:
            machine.kill_leftovers()


def large_repository(machine, files):
    """Files of 4 kB, 50 to a folder, packed as in a clone."""
    repository = machine.repository()
    words = random.Random(files)
    for number in range(files):
        file = source_file(repository, number)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"{words.getrandbits(156):039x}\n" for _ in range(100)))
    time.sleep(1.1)  # or git would take every file for one that may just have changed
    for command in (("add", "."), ("commit", "-qm", "Fill"), ("repack", "-adq", "--window=0")):
        machine.run("git", *command, cwd=repository)
    return repository


def source_file(repository, number):
    return repository / f"part{number // 2500}" / f"folder{number // 50}" / f"file{number}.txt"


def seconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def ms(duration):
    return f"{duration * 1000:,.{1 if duration < 0.02 else 0}f} ms"


def percentile(values, share):
    return sorted(values)[int(len(values) * share)]
