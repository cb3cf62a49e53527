"""Long-lived processes of which there may be only one: finding, stopping and being stopped.

Each holds a lock, and beside it writes a card: a JSON file with its process id and how to reach it.
"""

import asyncio
import json
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
import psutil

from quarterdeck.model.errors import Conflict
from quarterdeck.process.files import write_private

# With -P, a folder named like one of our imports in the current repository is not imported.
QD = (sys.executable, "-P", "-m", "quarterdeck")
STOP_SECONDS = 30
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def only_one(card: Path, complaint: str) -> Iterator[None]:
    """The system releases the lock however the process ends, so a stale file never blocks a start."""
    lock = filelock.FileLock(card.with_suffix(".lock"))
    try:
        lock.acquire(timeout=0.2)  # `holder` may have it for a moment
    except filelock.Timeout:
        raise Conflict(complaint) from None
    try:
        card.unlink(missing_ok=True)
        yield
    finally:
        card.unlink(missing_ok=True)
        lock.release()


def write_card(card: Path, **facts: object) -> None:
    write_private(card, json.dumps({"pid": os.getpid(), **facts}).encode())


def holder(card: Path) -> int | None:
    if not card.exists():
        return None
    try:
        with filelock.FileLock(card.with_suffix(".lock"), timeout=0):
            return None
    except filelock.Timeout:
        with suppress(OSError, ValueError):
            return int(json.loads(card.read_bytes())["pid"])
    return None


def stop_holder(card: Path) -> bool:
    """Returns once it has ended. False if there was none."""
    pid = holder(card)
    if pid is None:
        return False
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        process.terminate()
        try:
            with filelock.FileLock(card.with_suffix(".lock"), timeout=STOP_SECONDS):
                pass
        except filelock.Timeout:
            process.kill()
    return True


def stop_requested(*, supervised: bool) -> asyncio.Event:
    """A supervised process leaves the terminal's signals to its supervisor, which stops things in order."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in STOP_SIGNALS:
        action = (lambda: None) if supervised and number != signal.SIGTERM else stop.set
        if sys.platform == "win32":
            signal.signal(number, lambda *_, action=action: loop.call_soon_threadsafe(action))
        else:
            loop.add_signal_handler(number, action)
    return stop
