"""Runs a project's setup command, shown in the transcript like a tool call."""

import asyncio
from collections.abc import Callable, Mapping
from pathlib import Path

from quarterdeck.model.events import Event, ToolResult, ToolUse
from quarterdeck.process.tree import ProcessTree

TIMEOUT_SECONDS = 30 * 60
OUTPUT_BYTES = 32 << 10


async def run_setup(
    command: str, cwd: Path, env: Mapping[str, str], mark: str, emit: Callable[[Event], None]
) -> str | None:
    """Gives what went wrong, if anything did."""
    emit(ToolUse("setup", "Setup", command.splitlines()[0], command))
    tree = await ProcessTree.start(["/bin/sh", "-c", f"exec 2>&1\n{command}"], cwd=cwd, env=env, mark=mark)
    tree.close_input()
    tail = b""

    async def keep_tail() -> None:
        nonlocal tail
        async for line in tree.lines():
            tail = (tail + line[-OUTPUT_BYTES:] + b"\n")[-OUTPUT_BYTES:]

    reading = asyncio.create_task(keep_tail())
    try:
        code = await asyncio.wait_for(tree.wait(), TIMEOUT_SECONDS)
        problem = f"exited with code {code}" if code else None
    except TimeoutError:
        problem = f"took over {TIMEOUT_SECONDS // 60} minutes"
    finally:
        await tree.stop()
        await asyncio.wait([reading], timeout=1)
        reading.cancel()
    output = tail.decode(errors="replace").replace("\0", "")
    emit(ToolResult("setup", output, failed=bool(problem)))
    last_line = output.strip().rpartition("\n")[2][-300:]
    return problem and f"The setup command `{command}` {problem}" + (f" ({last_line})" if last_line else "")
