"""Whether this machine has the memory and the disk space for another agent."""

import asyncio
import errno
import os
import shutil
from pathlib import Path

import psutil

from quarterdeck.model.records import Room

AGENT_BYTES = 512 << 20  # the largest CLIs take that before they run a command
RESERVE_BYTES = 4 << 20


def is_disk_full(error: BaseException) -> bool:
    """Also for an error that only quotes git."""
    return any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT))


class Reserve:
    """Space to give up when the disk is full, so that a hub on the same disk can store the news."""

    def __init__(self, file: Path) -> None:
        self.spent = asyncio.Event()
        self._file = file

    def spend(self) -> None:
        self._file.unlink(missing_ok=True)
        self.spent.set()

    def refill(self) -> bool:
        """False while the disk is all but full."""
        if shutil.disk_usage(self._file.parent).free < RESERVE_BYTES * (1 if self._file.exists() else 2):
            return False
        try:
            if not self._file.exists():
                self._file.write_bytes(bytes(RESERVE_BYTES))
        except OSError:  # a quota, which free space does not show
            self._file.unlink(missing_ok=True)
            return False
        return True


def room(slots: int, at_work: int, reserve: Reserve) -> Room | None:
    """None if all slots can be used. However little memory is free, one agent may work."""
    if not reserve.refill():
        return Room(0, "disk space")
    agents = max(at_work + psutil.virtual_memory().available // AGENT_BYTES, 1)
    return Room(agents, "memory") if agents < slots else None
