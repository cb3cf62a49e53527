"""Calls the git program."""

import asyncio
import os
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.process.command import Completed, run, without_relative_searches

TIMEOUT_SECONDS = 30 * 60

# Variables that would point git at some other repository, as they are set inside a hook.
LOCATION_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "WORK_TREE", "COMMON_DIR", "INDEX_FILE", "OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES"),
        *("PREFIX", "NAMESPACE", "LITERAL_PATHSPECS"),
    )
)
_QUIET = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
# The user's settings apply, but for those that run hooks or write beside their index.
_SETTINGS = (f"core.hooksPath={os.devnull}", "core.splitIndex=false", "core.safecrlf=false", "gc.auto=0")


class GitError(QuarterdeckError):
    pass


def _environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in LOCATION_VARIABLES}
    return without_relative_searches(kept) | _QUIET


@dataclass(frozen=True)
class Git:
    cwd: Path
    env: Mapping[str, str] = field(default_factory=_environment)
    settings: tuple[str, ...] = _SETTINGS

    def using(self, *settings: str, **variables: str | Path) -> "Git":
        env = {**self.env, **{name: str(value) for name, value in variables.items()}}
        return replace(self, env=env, settings=self.settings + settings)

    async def run(
        self,
        *args: str,
        stdin: bytes | IO[bytes] = b"",
        stdout: IO[bytes] | None = None,
        ok: tuple[int, ...] = (0,),
    ) -> Completed:
        argv = ["git", *(word for setting in self.settings for word in ("-c", setting)), *args]
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                done = await run(argv, cwd=self.cwd, env=self.env, stdin=stdin, stdout=stdout)
        except TimeoutError:
            raise GitError(f"`git {args[0]}` took over {TIMEOUT_SECONDS // 60} minutes.") from None
        except FileNotFoundError as error:
            missing = (
                "git is not installed, or not on PATH" if error.filename == "git" else f"{self.cwd} is gone"
            )
            raise GitError(f"Cannot run git: {missing}.") from None
        if done.code not in ok:
            raise GitError(f"`git {args[0]}` failed: {' '.join(done.stderr.split())[-600:].rstrip('.')}.")
        return done

    async def text(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> str:
        return os.fsdecode((await self.run(*args, stdin=stdin, ok=ok)).stdout).removesuffix("\n")

    async def fields(self, *args: str, ok: tuple[int, ...] = (0,)) -> list[str]:
        """For a command that was given -z."""
        return os.fsdecode((await self.run(*args, ok=ok)).stdout).split("\0")[:-1]


def readable(text: str) -> str:
    """A file name may be any bytes; what people and JSON get must be text."""
    return os.fsencode(text).decode(errors="replace")


async def together(*steps: Awaitable[Any]) -> list[Any]:
    """Like gather, but nothing is still running when it raises."""
    tasks = [asyncio.ensure_future(step) for step in steps]
    try:
        return await asyncio.gather(*tasks)
    except BaseException:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        raise
