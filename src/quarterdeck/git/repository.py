"""Finding the user's repository."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from quarterdeck.git.command import Git, GitError
from quarterdeck.model.errors import Invalid

OLDEST_GIT = (2, 38)  # for merge-tree --write-tree


@dataclass(frozen=True)
class Repository:
    root: Path
    git_dir: Path
    common_dir: Path
    """Differs from `git_dir` in a linked worktree."""

    @property
    def git(self) -> Git:
        return Git(self.root)

    async def current_branch(self) -> str | None:
        """Read from the file where that tells, which spares a git call on the way to every start."""
        head = os.fsdecode((self.git_dir / "HEAD").read_bytes()).strip().removeprefix("ref: ")
        if head == "refs/heads/.invalid":  # refs are in a reftable
            head = await self.git.text("symbolic-ref", "-q", "HEAD", ok=(0, 1))
        return head.removeprefix("refs/heads/") if head.startswith("refs/heads/") else None


def is_url(location: str) -> bool:
    """As git reads it: a scheme, or `host:path` with no slash before the colon."""
    return bool(re.match(r"\w[\w+.@-]+:", location))


async def find_repository(folder: Path) -> Repository:
    if not folder.is_dir():
        raise Invalid(f"{folder} is not a folder; give the path of a git repository, or a clone URL.")
    asked = ("--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
    done = await Git(folder).run("rev-parse", *asked, ok=(0, 128))
    if "not a git repository" in done.stderr:
        raise Invalid(f"{folder} is not in a git repository; run `git init` there, or choose another folder.")
    if "must be run in a work tree" in done.stderr:
        raise Invalid(f"{folder} has no working tree; give a checkout's path, or the URL {folder.as_uri()}.")
    if done.code:
        raise Invalid(f"git cannot open {folder}: {done.stderr.splitlines()[0].removeprefix('fatal: ')}.")
    paths = os.fsdecode(done.stdout).removesuffix("\n").split("\n")
    if len(paths) != 3:
        raise Invalid("The repository's path holds a line break; rename that folder.")
    return Repository(*map(Path, paths))


async def git_version() -> str:
    """Raises if git is missing or too old."""
    version = (await Git(Path(os.sep)).text("version")).split()[2]
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        raise GitError(f"git {version} is too old; install git {'.'.join(map(str, OLDEST_GIT))} or newer.")
    return version
