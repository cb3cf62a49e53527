"""All the repositories in a checkout: the project's own and its submodules."""

import hashlib
import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from quarterdeck.git.branch import Task
from quarterdeck.git.command import GitError, readable
from quarterdeck.git.planted import first_link
from quarterdeck.git.repository import Repository, find_repository
from quarterdeck.git.state import load, save
from quarterdeck.git.worktree import Opening, Worktree
from quarterdeck.process.files import remove

TOP = ""
"""The prefix of the project's own repository. A submodule's is its path and a slash."""


class Worktrees:
    def __init__(self, tree: Path, state: Path) -> None:
        self._tree = tree
        self._state = state
        self._all: dict[str, Worktree] = {}

    def submodules(self) -> set[str]:
        """The prefixes of those that have files in the tree."""
        return set(load(self._state / "submodules.json", list[str]) or ())

    async def find(self, top: Repository, prefix: str) -> Worktree:
        if prefix and not (top.root / prefix / ".git").exists():
            raise GitError(f"The submodule {readable(prefix[:-1])} is no longer checked out in {top.root}.")
        repository = await find_repository(top.root / prefix) if prefix else top
        state = self._state / hashlib.sha256(os.fsencode(prefix)).hexdigest()[:8]
        self._unlink_way_to(prefix)
        return Worktree(repository, self._tree / prefix, state)

    async def open(self, top: Repository, task: Task) -> dict[str, Opening]:
        """By prefix, parents first."""
        self._all = {}
        openings = {}
        waiting: list[tuple[str, str | None]] = [(TOP, None)]
        for prefix, pinned in waiting:
            self._all[prefix] = worktree = await self.find(top, prefix)
            openings[prefix] = await worktree.open(task, pinned)
            if (worktree.folder / ".gitmodules").exists():
                for path, commit in (await worktree.gitlinks()).items():
                    if (worktree.repository.root / path / ".git").exists():
                        waiting.append((f"{prefix}{path}/", commit))
                save(self._state / "submodules.json", [prefix for prefix, _ in waiting[1:]])
        return openings

    async def reset(self, top: Repository) -> list[str]:
        """Gives the folders that hold tracked files."""
        self._all = {prefix: await self.find(top, prefix) for prefix in [TOP, *sorted(self.submodules())]}
        return [prefix + path for prefix, worktree in self._all.items() for path in await worktree.reset()]

    async def restore(self, openings: Mapping[str, Opening]) -> None:
        """Undoes changes to tracked files."""
        for prefix, worktree in self._all.items():
            self._unlink_way_to(prefix)
            worktree.prepare()
            remove(worktree.folder / ".git")  # git would obey a submodule's
        for prefix, worktree in self._all.items():
            await worktree.fill(openings[prefix].files)

    async def clean(self, keep: Collection[str]) -> None:
        for prefix, worktree in self._all.items():
            await worktree.clean(below(prefix, keep))

    async def refresh(self) -> None:
        for worktree in self._all.values():
            await worktree.git.run("update-index", "-q", "--refresh", ok=(0, 1))

    async def untracked(self, *options: str) -> list[str]:
        """A folder that holds nothing tracked counts as one path."""
        return [
            prefix + path.rstrip("/")
            for prefix, worktree in self._all.items()
            for path in await worktree.untracked("--directory", *options)
        ]

    def borrowed(self) -> list[Path]:
        return [folder for one in self._all.values() for folder in (*one.object_folders, one.large_files)]

    async def listing(self) -> bytes:
        return b"".join([await worktree.listing() for worktree in self._all.values()])

    def create_git_folders(self, task: Task, openings: Mapping[str, Opening], ignored: list[str]) -> None:
        for prefix, worktree in self._all.items():
            worktree.create_git_folder(task, openings[prefix], below(prefix, ignored))

    def _unlink_way_to(self, prefix: str) -> None:
        """With a link in place of a submodule, our git calls would read and clean some other folder."""
        if link := first_link(self._tree, prefix):
            link.unlink()


def below(prefix: str, paths: Iterable[str]) -> list[str]:
    return [path.removeprefix(prefix) for path in paths if path.startswith(prefix)]
