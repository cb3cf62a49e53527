"""A temporary folder for one run. Its path is short, because a Unix socket's may have only 104 bytes."""

import asyncio
import logging
import os
import secrets
import stat
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import filelock

from quarterdeck.model.errors import Invalid
from quarterdeck.process.files import remove

LONGEST_BASE = 24

log = logging.getLogger(__name__)


@asynccontextmanager
async def temporary_folder() -> AsyncIterator[Path]:
    """Its parent holds those of all this user's runs."""
    folder = _parent() / secrets.token_hex(4)
    try:
        with filelock.FileLock(folder.with_suffix(".lock")):
            folder.mkdir(mode=0o700)
            yield folder
    finally:
        await asyncio.to_thread(sweep)


def sweep() -> None:
    """Removes the folders whose runs are over. The system frees a lock however its holder ends."""
    for folder in _parent().glob("?" * 8):
        lock = folder.with_suffix(".lock")
        try:
            with suppress(filelock.Timeout), filelock.FileLock(lock, timeout=0):
                remove(folder)
                lock.unlink(missing_ok=True)
        except OSError as error:
            log.warning("Cannot remove %s: %s", folder, error)


def _parent() -> Path:
    if not hasattr(os, "getuid"):
        parent = Path(tempfile.gettempdir(), "qd")
        parent.mkdir(exist_ok=True)
        return parent
    base = os.environ.get("TMPDIR", "")
    parent = Path(base if base.startswith("/") and len(base) <= LONGEST_BASE else "/tmp", f"qd-{os.getuid()}")
    parent.mkdir(mode=0o700, exist_ok=True)
    found = parent.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():
        raise Invalid(f"{parent} is not a folder of yours; remove it, or set TMPDIR to another short path.")
    return parent.resolve()
