"""A reusable working tree for runs.

    tree/      the files; a link to the issue's own folder while an agent works in them
    git/       for each repository in the tree, the runner's index and objects
    setup/     what the setup command made, and from what
    open.json  there from the agent's start until its work is delivered

Agents' sessions remember absolute paths, so an issue always gets the same one. So do virtual environments,
which is why the path that they were made under stays valid as a link.
"""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from pathlib import Path

from quarterdeck.git.branch import Task
from quarterdeck.git.command import GitError
from quarterdeck.git.copied import copy_ignored, listed_files
from quarterdeck.git.handback import Handback, Work, keep
from quarterdeck.git.handback import Result as Result
from quarterdeck.git.installed import Setup
from quarterdeck.git.lockfiles import fingerprint
from quarterdeck.git.origin import Origin
from quarterdeck.git.planted import first_link, remove_pipes
from quarterdeck.git.repository import Repository
from quarterdeck.git.state import load, save
from quarterdeck.git.worktrees import TOP, Worktrees
from quarterdeck.process.files import remove


class Checkout:
    work: Work

    def __init__(self, folder: Path, origin: Origin, kept: Path) -> None:
        self.folder = folder
        self._origin = origin
        self._kept = kept
        self._tree = folder / "tree"
        self._worktrees = Worktrees(self._tree, folder / "git")
        self._setup = Setup(self._tree, folder / "setup")
        self._project_folder = Path()
        self._folder_times: dict[str, int | None] = {}

    @property
    def cwd(self) -> Path:
        """The project's folder, which may lie below the top of the repository."""
        return self.top / self._project_folder

    @property
    def top(self) -> Path:
        """The top of the tree. It moves when the checkout is handed over."""
        return self._tree.resolve()

    @property
    def borrowed(self) -> list[Path]:
        """What git must be able to read outside the tree, once the checkout is open."""
        return self._worktrees.borrowed()

    @property
    def is_set_up(self) -> bool:
        return self._setup.succeeded

    @property
    def has_earlier_work(self) -> bool:
        return self.work.openings[TOP].branch is not None

    @property
    def conflicts(self) -> list[str]:
        """A submodule that has a worktree is merged there, file by file."""
        openings = self.work.openings
        paths = (prefix + path for prefix, opening in openings.items() for path in opening.conflicts)
        return [path for path in paths if f"{path}/" not in openings]

    @property
    def left_out(self) -> list[str]:
        return [prefix + path for prefix, opening in self.work.openings.items() for path in opening.left_out]

    def undelivered(self) -> Work | None:
        return load(self.folder / "open.json", Work)

    async def open(self, task: Task, copy_files: Iterable[str] = ()) -> None:
        # A file that someone put into the idle tree would pass for the agent's.
        if await asyncio.to_thread(self._times_of, self._folder_times) != self._folder_times:
            await self.wipe()
        async with self._origin.current() as repository:
            known = self._worktrees.submodules()
            openings = await self._worktrees.open(repository, task)
            if known - openings.keys():  # a submodule is gone, and git leaves its files behind
                await self.wipe()
                openings = await self._worktrees.open(repository, task)
        self.work = Work(task, openings, private=[])
        self._project_folder = self._origin.folder.resolve().relative_to(repository.root)
        if not first_link(self._tree, self._project_folder.as_posix()):
            self.cwd.mkdir(parents=True, exist_ok=True)
        if copy_files:
            self.work.private = await self._copy_in(repository, copy_files)

    async def set_up(self, command: str | None, run: Callable[[str, Path], Awaitable[bool]]) -> None:
        """Calls `run` unless what the same command installed for the same lock files is still there."""
        if not command and not self.is_set_up:
            return
        worktrees, private = self._worktrees, self.work.private
        wanted = fingerprint(command or "", await worktrees.listing())
        if self._setup.is_for(wanted):
            return
        self._setup.forget()
        await worktrees.clean(keep=private)
        if not command:
            return
        self._create_git_folders()
        succeeded = await run(command, self.cwd)
        await asyncio.to_thread(remove_pipes, self._tree)
        await worktrees.restore(self.work.openings)  # what setup did to tracked files is not the agent's
        made, unignored = await worktrees.untracked(), await worktrees.untracked("--exclude-standard")
        await asyncio.to_thread(self._setup.record, wanted if succeeded else None, made, unignored, private)

    def hand_over(self, issue_folder: Path) -> None:
        """From here on the checkout may hold an agent's work, so it must be delivered before it is reset."""
        self._create_git_folders()
        save(self.folder / "open.json", self.work)
        issue_folder.parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(issue_folder):  # it may hold work from before the project was moved
            keep(issue_folder, self._kept, self.work.task)
        self._tree.rename(issue_folder)
        self._tree.symlink_to(issue_folder)

    async def deliver(self) -> Result:
        """Can be tried again after a failure or a crash."""
        work = self.undelivered()
        assert work
        if not self._tree.exists():
            self._take_back_tree()
        await asyncio.to_thread(remove_pipes, self._tree)
        installed = await asyncio.to_thread(self._setup.installed)
        is_installed = partial(installed.is_untouched, self._tree)
        handback = Handback(work, self._origin, is_installed, self._setup.summary().unignored, self._kept)
        try:
            result = await handback.deliver(self._worktrees)
        except GitError:
            await self._give_up_if_start_is_gone(work)
            raise
        (self.folder / "open.json").unlink()
        return result

    async def reset(self) -> None:
        """Leaves nothing of the last run but what setup installed."""
        self._take_back_tree()
        await asyncio.to_thread(remove_pipes, self._tree)  # a setup command may have been cut short
        async with self._origin.current() as repository:
            folders = await self._worktrees.reset(repository)
        await asyncio.to_thread(self._setup.restore)
        installed = self._setup.summary().roots
        await self._worktrees.clean(keep=installed)
        self._folder_times = await asyncio.to_thread(self._times_of, [*folders, *installed])

    async def settle(self) -> None:
        """git reads every file that is as new as the index. Refreshing it a second later ends that."""
        await asyncio.sleep(1.1)
        await self._worktrees.refresh()

    async def wipe(self) -> None:
        self._take_back_tree()
        await asyncio.to_thread(remove, self.folder)
        self._folder_times = {}

    async def _give_up_if_start_is_gone(self, work: Work) -> None:
        """No later try could succeed, and the issue must not wait for one for ever."""
        start = work.openings[TOP].head.id
        async with self._origin.current() as repository:
            if not start or not (await repository.git.run("cat-file", "-e", start, ok=(0, 1))).code:
                return
        kept = keep(self._tree.resolve(), self._kept, work.task)
        await self.wipe()
        raise GitError(
            f"the commit that the run started from is gone from your repository. Its files are in {kept}"
        )

    async def _copy_in(self, repository: Repository, patterns: Iterable[str]) -> list[str]:
        paths = await asyncio.to_thread(listed_files, repository.root, self._project_folder, patterns)
        # A file that the issue's earlier work deleted is missing too, but not because it is ignored.
        opening, objects = self.work.openings[TOP], (await self._worktrees.find(repository, TOP)).objects
        changed = await objects.difference(opening.present.tree, opening.files)
        paths = [path for path in paths if path not in changed]
        installed = self._setup.summary().roots
        return await asyncio.to_thread(copy_ignored, repository.root, self._tree.resolve(), paths, installed)

    def _create_git_folders(self) -> None:
        ignored = self._setup.summary().unignored
        self._worktrees.create_git_folders(self.work.task, self.work.openings, ignored)

    def _times_of(self, folders: Iterable[str]) -> dict[str, int | None]:
        """A folder's time changes when a file is added to it or removed."""
        times: dict[str, int | None] = {}
        for folder in folders:
            try:
                times[folder] = os.lstat(f"{self._tree}/{folder}").st_mtime_ns
            except OSError:
                times[folder] = None
        return times

    def _take_back_tree(self) -> None:
        if self._tree.is_symlink():
            issue_folder = self._tree.readlink()
            self._tree.unlink()
            if issue_folder.is_dir():
                issue_folder.rename(self._tree)
