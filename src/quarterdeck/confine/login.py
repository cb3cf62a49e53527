"""Keeps one login for the user's CLI and all agents, although refresh tokens rotate.

A link would not do: CLIs replace the file to change it, and what an agent writes into it must be looked at
before the user's CLI reads it. So while an agent runs, a file in its home is kept in step with the user's.
"""

import asyncio
import logging
import os
import time
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path, PurePosixPath

from quarterdeck.confine.tokens import renewed
from quarterdeck.process.files import write_private
from quarterdeck.process.folder import Content, Folder

INTERVAL_SECONDS = 0.05
WRITING_NS = 1_000_000_000
"""How long a file that is not whole may still be being written."""

log = logging.getLogger(__name__)
_runs_in: Counter[Path] = Counter()


class SharedFile:
    """The agent's file bears the time at which the user's changed, so the later writer is known, also after
    a crash."""

    def __init__(self, home: Path, part: str, users: Path) -> None:
        self._home = home
        self._part = PurePosixPath(part)
        self._users = users
        self._seen: object = None

    def keep_in_step(self, *, leaving: bool = False) -> None:
        try:
            with Folder.at(self._home) as home, home.below(self._part.parent) as folder:
                self._exchange(folder)
                if leaving:
                    folder.remove(self._part.name)
        except OSError as error:
            if self._seen != str(error):
                log.warning("Cannot keep %s in step with an agent's: %s", self._users, error)
            self._seen = str(error)

    def _exchange(self, folder: Folder) -> None:
        name = self._part.name
        if not self._users.is_file():  # signed out
            folder.remove(name)
            return
        changed, found = self._users.stat().st_ctime_ns, folder.stat(name)
        seen = (changed, found and (found.st_ino, found.st_ctime_ns, found.st_size))
        if seen == self._seen:
            return
        users, agents = self._users.read_bytes(), folder.read(name)
        if agents and agents.data != users and agents.modified_ns >= changed:
            merged = renewed(users, agents.data)
            if merged is None and 0 <= time.time_ns() - agents.modified_ns < WRITING_NS:
                return
            if merged is None:
                folder.write(name, Content(users, changed))
            elif merged != users:
                write_private(Path(os.path.realpath(self._users)), merged)
        elif not agents or agents.data != users:
            folder.write(name, Content(users, changed))
        # File times are coarse: a second write may follow under the same one.
        if time.time_ns() - max(changed, found.st_ctime_ns if found else 0) > WRITING_NS:
            self._seen = seen


@asynccontextmanager
async def sharing(home: Path, login: Mapping[str, Path], withheld: Mapping[str, Path]) -> AsyncIterator[None]:
    """Both have the user's files, by their paths in a home folder."""
    files = [SharedFile(home, part, users) for part, users in login.items()]

    async def watch() -> None:
        while files:
            await asyncio.sleep(INTERVAL_SECONDS)
            for file in files:
                file.keep_in_step()

    for file in files:
        file.keep_in_step()
    for part, users in withheld.items():
        if os.path.lexists(home / part) and not _runs_in[home]:  # a crash left it
            SharedFile(home, part, users).keep_in_step(leaving=True)
    _runs_in[home] += 1
    watching = asyncio.create_task(watch())
    try:
        yield
    finally:
        watching.cancel()
        _runs_in[home] -= 1
        for file in files:
            file.keep_in_step(leaving=not _runs_in[home])
