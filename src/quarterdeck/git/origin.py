"""Where a project's code comes from: a folder of the user's, or the runner's clone of a URL."""

import asyncio
import hashlib
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from quarterdeck.git.command import Git
from quarterdeck.git.repository import Repository, find_repository, is_url
from quarterdeck.process.files import remove


class Origin:
    def __init__(self, location: str, clones: Path) -> None:
        self._clones = clones
        self._turn = asyncio.Lock()
        self._location: str | None = None
        self.move_to(location)

    def move_to(self, location: str) -> None:
        if location != self._location:
            self._location = location
            self._url = location if is_url(location) else None
            clone = self._clones / f"clone-{hashlib.sha256(os.fsencode(location)).hexdigest()[:8]}"
            self.folder = clone if self._url else Path(location)
            self._repository: Repository | None = None

    @asynccontextmanager
    async def current(self) -> AsyncIterator[Repository]:
        """A clone is brought up to date first, and then used by one caller at a time."""
        if self._url is None:
            yield await self._find()
            return
        async with self._turn:
            await self._refresh(self._url)
            yield await self._find()

    async def share(self, repository: Repository, branch: str) -> None:
        """For a URL, the user's repository is the remote."""
        if self._url:
            if (repository.common_dir / "lfs/objects").exists():
                await repository.git.run("lfs", "push", "origin", branch)
            await repository.git.run("push", "-q", "origin", f"refs/heads/{branch}")

    async def _find(self) -> Repository:
        known = self._repository
        if not (known and (known.git_dir / "HEAD").exists() and self.folder.is_dir()):
            self._repository = known = await find_repository(self.folder)
        return known

    async def _refresh(self, url: str) -> None:
        if not self.folder.exists():
            draft = self.folder.with_suffix(".new")
            await asyncio.to_thread(remove, draft)
            await Git(draft.parent).run("clone", "-q", "--no-checkout", "--", url, os.fspath(draft))
            draft.rename(self.folder)
        await asyncio.to_thread(_remove_locks, self.folder / ".git")
        git = Git(self.folder)
        refspecs = ("+refs/heads/*:refs/remotes/origin/*", "+refs/heads/qd/*:refs/heads/qd/*")
        await git.run("fetch", "-q", "--prune", "origin", *refspecs)
        has_head = not (await git.run("remote", "set-head", "origin", "--auto", ok=(0, 1))).code
        if has_head:
            await git.run("checkout", "-q", "--force", "--detach", "origin/HEAD")
            if (self.folder / ".gitmodules").exists():
                await git.run("submodule", "update", "-q", "--init", "--recursive", "--force")


def _remove_locks(git_folder: Path) -> None:
    """Only one caller uses the clone at a time, so they are from a git that was killed."""
    for lock in list(git_folder.rglob("*.lock")):
        remove(lock)
