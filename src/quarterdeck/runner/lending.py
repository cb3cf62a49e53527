"""Lends an agent's session to a person on this machine, who continues it in the CLI's own interface.

The runner writes a ticket. `qd run open` holds a lock from before it takes the ticket until the CLI has
ended, so the session comes back however the person's terminal goes away.
"""

import asyncio
import time
from pathlib import Path

import filelock
import msgspec
from msgspec import Struct

from quarterdeck.model.link import Start
from quarterdeck.process.files import remove, write_private
from quarterdeck.process.sandbox import command_line
from quarterdeck.process.tree import MARK_VARIABLE, end_marked
from quarterdeck.providers.failures import ProviderError
from quarterdeck.providers.launch import Launch, environment

POLL_SECONDS = 0.05
TAKE_SECONDS = 30


class Ticket(Struct):
    argv: list[str]
    cwd: str
    env: dict[str, str]


def ticket_file(runner_folder: Path, run: str) -> Path:
    return runner_folder / "lent" / f"{run}.json"


def ticket_lock(ticket: Path) -> filelock.FileLock:
    ticket.parent.mkdir(parents=True, exist_ok=True)
    return filelock.FileLock(ticket.with_suffix(".lock"))


async def lend_session(runner_folder: Path, start: Start, launch: Launch) -> None:
    """Returns when the person has handed it back."""
    provider = launch.provider
    if not (start.resume and start.resume.provider == provider.id and launch.mark):
        raise ProviderError("provider", f"{start.agent.name} has no session on {start.issue.key} yet.")
    argv = [
        *launch.program,
        *(word.replace("{session}", start.resume.session_id) for word in provider.open_args),
        *(provider.open_confined_args if launch.policy else ()),
    ]
    env = environment(launch, {MARK_VARIABLE: launch.mark})
    file = ticket_file(runner_folder, start.run.id)
    lock = ticket_lock(file)
    try:
        write_private(
            file, msgspec.json.encode(Ticket(command_line(argv, launch.policy), str(launch.cwd), env))
        )
        deadline = time.monotonic() + TAKE_SECONDS
        while file.exists():
            if time.monotonic() > deadline:
                raise ProviderError(
                    "provider", "Nobody took the session; run `qd run open` on the runner's machine."
                )
            await asyncio.sleep(POLL_SECONDS)
        while _is_held(lock):
            await asyncio.sleep(POLL_SECONDS)
    finally:
        remove(file)
        await asyncio.shield(asyncio.to_thread(end_marked, launch.mark))
        remove(Path(lock.lock_file))


def _is_held(lock: filelock.FileLock) -> bool:
    try:
        with lock.acquire(timeout=0):
            return False
    except filelock.Timeout:
        return True
