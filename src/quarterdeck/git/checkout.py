"""A reusable working tree for runs.

    tree/           the files; a link to the issue's own folder while an agent works in them
    git/            for each repository in the tree, the runner's index and objects
    open.json       there from the agent's start until its work is delivered
    installed.json  what the setup command made, and in `fingerprint`, from what

Agents' sessions remember absolute paths, so an issue always gets the same one. So do virtual environments,
which is why the path that they were made under stays valid as a link.
"""

import asyncio
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from quarterdeck.git.branch import Task
from quarterdeck.git.collect import Collector
from quarterdeck.git.command import readable
from quarterdeck.git.delivery import Delivery
from quarterdeck.git.installed import Installed
from quarterdeck.git.lockfiles import fingerprint
from quarterdeck.git.origin import Origin
from quarterdeck.git.repository import Repository, find_repository
from quarterdeck.git.worktree import Opening, Worktree
from quarterdeck.model.link import Delivered
from quarterdeck.process.files import remove, write_private

T = TypeVar("T")

TOP = ""


class Work(Struct):
    task: Task
    openings: dict[str, Opening]
    """By the repository's prefix: empty for the project's own, `path/` for a submodule. Parents first."""
    private: list[str] = msgspec.field(default_factory=list)


class Result(NamedTuple):
    delivered: Delivered | None
    notices: list[str]


class Checkout:
    work: Work

    def __init__(self, folder: Path, origin: Origin, kept: Path) -> None:
        self.folder = folder
        self._origin = origin
        self._kept = kept
        self._tree = folder / "tree"
        self._worktrees: dict[str, Worktree] = {}
        self._project_folder = Path()

    @property
    def cwd(self) -> Path:
        """The project's folder, which may lie below the top of the repository."""
        return self._tree.resolve() / self._project_folder

    @property
    def is_set_up(self) -> bool:
        return (self.folder / "fingerprint").exists()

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
        return _load(self.folder / "open.json", Work)

    async def open(self, task: Task, copy_files: Iterable[str] = ()) -> None:
        async with self._origin.current() as repository:
            known = self._known_submodules()
            openings = await self._open_all(repository, task)
            if known - openings.keys():  # a submodule is gone, and git leaves its files behind
                await self.wipe()
                openings = await self._open_all(repository, task)
        self.work = Work(task, openings)
        project = self._origin.folder.resolve()
        self._project_folder = project.relative_to(repository.root)
        self.cwd.mkdir(parents=True, exist_ok=True)
        if copy_files:
            files = await asyncio.to_thread(_copy_ignored, project, self.cwd, copy_files)
            self.work.private = [(self._project_folder / file).as_posix() for file in files]

    async def set_up(self, command: str | None, run: Callable[[str, Path], Awaitable[bool]]) -> None:
        """Calls `run` unless what the same command installed for the same lock files is still there."""
        stamp = self.folder / "fingerprint"
        if not command and not self.is_set_up:
            return
        listings = [
            (await worktree.git.run("ls-files", "-z", "--stage")).stdout
            for worktree in self._worktrees.values()
        ]
        wanted = fingerprint(command or "", b"".join(listings))
        if self.is_set_up and stamp.read_text() == wanted and self._roots_exist():
            return
        self._forget_setup()
        await self._clean(self.work.private)
        if not command:
            return
        self._create_git_folders()
        succeeded = await run(command, self.cwd)
        roots, unignored = [], []
        for prefix, worktree in self._worktrees.items():
            await worktree.fill(
                self.work.openings[prefix].files
            )  # what setup did to tracked files is not the agent's
            roots += [prefix + path.rstrip("/") for path in await worktree.untracked("--directory")]
            unignored += [
                prefix + path for path in await worktree.untracked("--directory", "--exclude-standard")
            ]
        roots = [root for root in roots if root not in self.work.private]
        installed = await asyncio.to_thread(Installed.survey, self._tree, roots)
        for path in self.work.private:
            installed.stamps.pop(path, None)
        _save(self.folder / "installed.json", installed)
        _save(self.folder / "roots.json", _Roots(roots, unignored))
        if succeeded:
            stamp.write_text(wanted)

    def hand_over(self, issue_folder: Path) -> None:
        """From here on the checkout may hold an agent's work, so it must be delivered before it is reset."""
        self._create_git_folders()
        _save(self.folder / "open.json", self.work)
        issue_folder.parent.mkdir(parents=True, exist_ok=True)
        remove(issue_folder)
        self._tree.rename(issue_folder)
        self._tree.symlink_to(issue_folder)

    async def deliver(self) -> Result:
        """Can be tried again after a failure or a crash."""
        work = self.undelivered()
        assert work
        if not self._tree.exists():
            self._take_back_tree()
        installed = await asyncio.to_thread(_load, self.folder / "installed.json", Installed) or Installed()
        notices: list[str] = []
        links: dict[str, str | None] = {}
        parts: list[Delivered] = []
        async with self._origin.current() as repository:
            for prefix in reversed(work.openings):
                worktree = await self._worktree(repository, prefix)
                collector = Collector(
                    worktree,
                    work.openings[prefix],
                    work.task,
                    private=set(_below(prefix, work.private)),
                    installed=lambda path, at=prefix: installed.is_untouched(self._tree, at + path),  # type: ignore[misc]
                    submodules={path: links.pop(prefix + path) for path in _below(prefix, list(links))},
                    set_aside=lambda folder: notices.append(self._set_aside(folder, work.task)),
                )
                links[prefix.removesuffix("/")], part = await self._deliver_part(collector, prefix, notices)
                parts += [part] if part else []
        (self.folder / "open.json").unlink()
        return Result(_combined(parts) if links[TOP] else None, notices)

    async def reset(self) -> None:
        """Leaves nothing of the last run but what setup installed."""
        self._take_back_tree()
        installed = await asyncio.to_thread(_load, self.folder / "installed.json", Installed)
        async with self._origin.current() as repository:
            prefixes = [TOP, *sorted(self._known_submodules())]
            self._worktrees = {prefix: await self._worktree(repository, prefix) for prefix in prefixes}
            for worktree in self._worktrees.values():
                await worktree.reset()
        if not (installed and self.is_set_up and await asyncio.to_thread(installed.restore, self._tree)):
            self._forget_setup()
        await self._clean(self._roots().all)

    async def settle(self) -> None:
        """git reads every file that is as new as the index. Refreshing it a second later ends that."""
        await asyncio.sleep(1.1)
        for worktree in self._worktrees.values():
            await worktree.git.run("update-index", "-q", "--refresh", ok=(0, 1))

    async def wipe(self) -> None:
        self._take_back_tree()
        await asyncio.to_thread(remove, self.folder)

    async def _deliver_part(
        self, collector: Collector, prefix: str, notices: list[str]
    ) -> tuple[str | None, Delivered | None]:
        """The commit that this repository ended at, if it moved, and its branch, if it has one."""
        worktree = collector.worktree
        await collector.read()
        if prefix and (chosen := await collector.existing_commit()):
            return chosen, None
        delivery = Delivery(worktree, collector.opening, collector.task)
        branch = await delivery.deliver(await collector.commits())
        for stray in await collector.strays():
            await delivery.save_stray(stray)
        for name in delivery.published:
            await self._origin.share(worktree.repository, name)
        if prefix and branch and delivery.published:
            notices.append(
                f"The changes in the submodule `{readable(prefix[:-1])}` are on its own `{branch.name}`."
            )
        notices += delivery.notices
        return (branch.tip, await delivery.describe(branch, prefix)) if branch else (None, None)

    async def _open_all(self, repository: Repository, task: Task) -> dict[str, Opening]:
        self._worktrees = {}
        openings = {}
        waiting: list[tuple[str, str | None]] = [(TOP, None)]
        for prefix, pinned in waiting:
            self._worktrees[prefix] = worktree = await self._worktree(repository, prefix)
            openings[prefix] = await worktree.open(task, pinned)
            if (worktree.folder / ".gitmodules").exists():
                links = (await worktree.gitlinks()).items()
                users = worktree.repository.root
                waiting += [
                    (f"{prefix}{path}/", commit) for path, commit in links if (users / path / ".git").exists()
                ]
                _save(self.folder / "submodules.json", [prefix for prefix, _ in waiting[1:]])
        return openings

    async def _worktree(self, top: Repository, prefix: str) -> Worktree:
        repository = await find_repository(top.root / prefix) if prefix else top
        state = self.folder / "git" / hashlib.sha256(os.fsencode(prefix)).hexdigest()[:8]
        return Worktree(repository, self._tree / prefix, state)

    def _known_submodules(self) -> set[str]:
        return set(_load(self.folder / "submodules.json", list[str]) or ())

    def _create_git_folders(self) -> None:
        ignored = self._roots().unignored
        for prefix, worktree in self._worktrees.items():
            worktree.create_git_folder(self.work.task, self.work.openings[prefix], _below(prefix, ignored))

    async def _clean(self, keep: list[str]) -> None:
        for prefix, worktree in self._worktrees.items():
            await worktree.clean(_below(prefix, keep))

    def _roots(self) -> "_Roots":
        return _load(self.folder / "roots.json", _Roots) or _Roots([], [])

    def _roots_exist(self) -> bool:
        return all(os.path.lexists(self._tree / root) for root in self._roots().all)

    def _forget_setup(self) -> None:
        for name in ("fingerprint", "roots.json", "installed.json"):
            (self.folder / name).unlink(missing_ok=True)

    def _take_back_tree(self) -> None:
        if self._tree.is_symlink():
            issue_folder = self._tree.readlink()
            self._tree.unlink()
            if issue_folder.is_dir():
                issue_folder.rename(self._tree)

    def _set_aside(self, folder: Path, task: Task) -> str:
        self._kept.mkdir(parents=True, exist_ok=True)
        kept = folder.rename(Path(tempfile.mkdtemp(prefix=f"{task.key}-", dir=self._kept), folder.name))
        folder.mkdir()
        return readable(
            f"Your repository has no checkout of the submodule `{folder.name}`, so changes inside it "
            f"cannot go onto a branch. What {task.agent} had there is kept in `{kept}`."
        )


class _Roots(Struct):
    all: list[str]
    unignored: list[str]


def _below(prefix: str, paths: Iterable[str]) -> list[str]:
    return [path.removeprefix(prefix) for path in paths if path.startswith(prefix)]


def _combined(parts: list[Delivered]) -> Delivered:
    """The project's own branch, which comes last, with its submodules' changes in the diff."""
    patches = [part.patch for part in reversed(parts)]
    every = [part.changes for part in parts]
    changes = msgspec.structs.replace(
        every[-1],
        **{name: sum(getattr(one, name) for one in every) for name in ("files", "additions", "deletions")},
        builds_on_uncommitted=tuple(path for one in every for path in one.builds_on_uncommitted),
    )
    patch = None if None in patches else b"".join(filter(None, patches))
    return Delivered(parts[-1].branch, changes, patch)


def _copy_ignored(project: Path, target: Path, patterns: Iterable[str]) -> list[Path]:
    """What is not ignored is in the checkout already."""
    matches = [match for pattern in patterns for match in project.glob(pattern)]
    copied = []
    for file in (file for match in matches for file in (match.rglob("*") if match.is_dir() else [match])):
        name = file.relative_to(project)
        copy = target / name
        missing = not os.path.lexists(copy) and copy.resolve().is_relative_to(target)
        if missing and file.is_file() and ".git" not in name.parts:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, copy)
            copied.append(name)
    return copied


def _save(path: Path, value: object) -> None:
    # With json, because it can write file names that are not text.
    write_private(path, json.dumps(msgspec.to_builtins(value)).encode())


def _load(path: Path, kind: type[T]) -> T | None:
    try:
        loaded: Any = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    return msgspec.convert(loaded, kind)
