"""A short command whose output is wanted whole."""

import asyncio
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple


class Completed(NamedTuple):
    code: int
    stdout: bytes
    stderr: str


def without_relative_searches(env: Mapping[str, str]) -> dict[str, str]:
    """For an unconfined program that starts in an agent's folder, and must load nothing from there."""
    safe = dict(env)
    for name in safe.keys() & {"PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"}:
        safe[name] = os.pathsep.join(filter(os.path.isabs, env[name].split(os.pathsep))) or os.devnull
    return safe


async def run(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    stdin: bytes | IO[bytes] = b"",
    stdout: IO[bytes] | None = None,
) -> Completed:
    """Cancelling the call ends the command and its process group."""
    pipe = asyncio.subprocess.PIPE
    piped = stdin if isinstance(stdin, bytes) else None
    process = await asyncio.create_subprocess_exec(
        *argv,
        cwd=cwd,
        env=env,
        stdin=(pipe if stdin else asyncio.subprocess.DEVNULL) if isinstance(stdin, bytes) else stdin,
        stdout=stdout or pipe,
        stderr=pipe,
        start_new_session=True,
    )
    try:
        output, errors = await process.communicate(piped or None)
    except BaseException:
        await _end(process)
        raise
    return Completed(await process.wait(), output or b"", errors.decode(errors="replace"))


async def _end(process: asyncio.subprocess.Process) -> None:
    """TERM comes first, so that git removes its lock files."""
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGTERM)
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), 1)
            os.killpg(process.pid, signal.SIGKILL)
