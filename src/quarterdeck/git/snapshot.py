"""Captures a working tree, uncommitted work included, as git objects."""

import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from quarterdeck.git.command import Git
from quarterdeck.git.repository import Repository

_LEFT_OUT = re.compile(
    r"^\w+: (?:unable to index file|adding embedded git repository:|could not open directory)"
    r" '?(.+?)'?(?:: Permission denied)?$"
    r"|^error: '(.+)' does not have a commit checked out$",
    re.M,
)


class Snapshot(NamedTuple):
    tree: str
    left_out: list[str]
    """Paths that could not be read, and other repositories inside this one."""


async def snapshot(git: Git, but: Iterable[str] = ()) -> Snapshot:
    """Updates the index that `git` uses, so that must be one of ours."""
    excluded = (f":(exclude,literal){path}" for path in but)
    added = await git.run("add", "--all", "--sparse", "--ignore-errors", "--", *excluded, ok=(0, 1))
    left_out = {"".join(groups).rstrip("/") for groups in _LEFT_OUT.findall(added.stderr)}
    return Snapshot(await git.text("write-tree"), sorted(left_out))


async def snapshot_of(repository: Repository, objects: Path, scratch_index: Path) -> Snapshot:
    """Writes nothing into the repository. New objects go to `objects`, which must borrow from its own."""
    scratch_index.unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        # With its time, by which git tells which files it must read again.
        shutil.copy2(repository.git_dir / "index", scratch_index)
    short_lived = repository.git.using("core.looseCompression=0", "index.skipHash=true")
    return await snapshot(short_lived.using(GIT_INDEX_FILE=scratch_index, GIT_OBJECT_DIRECTORY=objects))
