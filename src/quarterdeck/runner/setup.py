"""Runs a project's setup command, shown in the transcript like a tool call."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from quarterdeck.confine.quarters import Quarters
from quarterdeck.model.events import Event, ToolResult, ToolUse
from quarterdeck.process.tree import ProcessTree

OUTPUT_BYTES = 32 << 10


async def run_setup(
    command: str, cwd: Path, quarters: Quarters, mark: str, emit: Callable[[Event], None]
) -> str | None:
    """Gives what went wrong, if anything did."""
    emit(ToolUse("setup", "Setup", command.splitlines()[0], command))
    tree = await ProcessTree.start(
        ["/bin/sh", "-c", f"exec 2>&1\n{command}"],
        cwd=cwd,
        env=quarters.env,
        mark=mark,
        policy=quarters.policy,
    )
    tree.close_input()
    tail = b""

    async def keep_tail() -> None:
        nonlocal tail
        async for line in tree.lines():
            tail = (tail + line[-OUTPUT_BYTES:] + b"\n")[-OUTPUT_BYTES:]

    code = None
    reading = asyncio.create_task(keep_tail())
    try:
        code = await tree.wait()
    finally:
        await tree.stop()
        await asyncio.wait([reading], timeout=1)
        reading.cancel()
        output = tail.decode(errors="replace").replace("\0", "")
        emit(ToolResult("setup", output, failed=code != 0))
    last_line = output.strip().rpartition("\n")[2][-300:]
    problem = f"The setup command `{command}` exited with code {code}" + (
        f" ({last_line})" if last_line else ""
    )
    return problem if code else None
