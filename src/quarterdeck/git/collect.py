"""Reads what an agent left in a worktree, committed or not, as a row of commits on top of its start."""

import asyncio
import re
import shutil
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from quarterdeck.git.branch import Task, read_refs
from quarterdeck.git.command import Git, GitError, readable
from quarterdeck.git.objects import GITLINK, Commit, Entry, excluding, signature
from quarterdeck.git.replay import AGENT_TRAILER, is_uncommitted_work
from quarterdeck.git.snapshot import snapshot
from quarterdeck.git.worktree import Opening, Worktree
from quarterdeck.process.files import remove

_TRAILER = re.compile(rb"[\w-]+: .+")


@dataclass
class Collector:
    worktree: Worktree
    opening: Opening
    task: Task
    private: Collection[str]
    """Ignored files that were copied in. They stay out even if the agent committed them."""
    installed: Callable[[str], bool]
    """Whether a file is as the setup command left it."""
    submodules: Mapping[str, str | None]
    """Those that have worktrees of their own, with the commit that each was delivered as, if any."""
    set_aside: Callable[[Path], None]
    """Keeps a folder that cannot go onto the branch."""

    def __post_init__(self) -> None:
        self._objects = self.worktree.objects
        self._agents_git = self.worktree.folder / ".git"

    async def read(self) -> None:
        """Sets `head`, the agent's last commit, and `files`, the tree on disk."""
        worktree = self.worktree
        self._refs = {}
        if (self._agents_git / "HEAD").is_file():
            worktree.prepare(self._agents_git / "objects")
            self._refs = await read_refs(Git(worktree.folder).using(GIT_DIR=self._agents_git))
            await asyncio.to_thread(_copy_missing, self._agents_git / "lfs/objects", self._users_lfs())
        else:
            worktree.prepare()
        self.head = (
            await self._objects.commit(self._refs["HEAD"]) if "HEAD" in self._refs else self.opening.start
        )
        # A folder that is wholly empty, without even its `.git`, was lost; nobody deleted the project.
        self.files = await self._files_on_disk() if any(worktree.folder.iterdir()) else self.opening.files

    async def existing_commit(self) -> str | None:
        """The user's commit that the agent checked out, if that is all it did, as to update a submodule."""
        if self.head.id == self.opening.start.id or self.files != self.head.tree:
            return None
        return None if await self._is_new(self.head.id) else self.head.id

    async def commits(self) -> list[Commit]:
        start, files = self.opening.start, self.files
        if self.head.id == start.id and files == self.opening.files and not any(self.submodules.values()):
            return []
        made = await self._objects.history(self.head.id, *excluding(start.id)) if self.head.id else []
        if self.head.id != start.id and not (
            made and made[0].parents[:1] == ((start.id,) if start.id else ())
        ):
            # The agent amended, reset or switched branches, so only where it ended up can be trusted.
            files = await self._on_top_of_start(self.head, files)
            described = made and not is_uncommitted_work(self.head)
            made = [replace(self.head, tree=files)] if described else []

        commits = [self._signed(commit, await self._without_private(commit.tree)) for commit in made]
        delivered = {path: Entry(GITLINK, commit) for path, commit in self.submodules.items() if commit}
        files = await self._objects.edit(await self._without_private(files), delivered)
        if files != (commits[-1] if commits else start).tree:
            subject = "Commit the remaining changes" if commits or self.opening.carried else self.task.title
            commits.append(
                self._signed(Commit(tree=files, message=f"{self.task.key}: {subject}".encode()), files)
            )
        return commits if any(commit.tree != start.tree for commit in commits) else []

    async def strays(self) -> list[Commit]:
        """Work in the agent's stashes and other branches, as one commit each."""
        stashes = self._agents_git / "logs/refs/stash"
        stashed = (
            [line.split()[1].decode() for line in stashes.read_bytes().splitlines()]
            if stashes.exists()
            else []
        )
        users = set((await read_refs(self.worktree.git)).values())
        tips = {commit for ref, commit in self._refs.items() if ref.startswith("refs/heads/")} - users
        found = []
        for tip in [*sorted(tips - {self.head.id}), *stashed]:
            if not await self._is_new(tip, self.head.id, self.opening.start.id):
                continue
            commit = await self._objects.commit(tip)
            tree = commit.tree
            if tip in stashed and len(commit.parents) == 3:  # its untracked files
                empty, untracked = (
                    await self._objects.commit(None),
                    await self._objects.commit(commit.parents[2]),
                )
                tree = (await self._objects.merge(empty.tree, tree, untracked.tree)).tree
            tree = await self._without_private(await self._on_top_of_start(commit, tree))
            if (await self._objects.merge(self.opening.start.tree, self.files, tree)).tree != self.files:
                found.append(self._signed(commit, tree))
        return found

    async def _is_new(self, commit: str, *known: str) -> bool:
        return bool(
            await self.worktree.git.text("rev-list", "-1", commit, *excluding(*known), "--not", "--all", "--")
        )

    async def _files_on_disk(self) -> str:
        git = self.worktree.git
        await git.run("read-tree", "--reset", self.head.tree)
        await self._dissolve_nested_repositories()
        taken = await snapshot(git)
        if taken.left_out:
            raise GitError(f"git cannot read {readable(taken.left_out[0])} in the checkout.")
        changed = await self._objects.difference(self.head.tree, taken.tree)
        return await self._objects.edit(
            taken.tree, {p: old for p, (old, _) in changed.items() if self.installed(p)}
        )

    async def _dissolve_nested_repositories(self) -> None:
        """git would record only a commit id for each, and the files would be lost."""
        git, folder = self.worktree.git, self.worktree.folder
        asked = ("--file", ".gitmodules", "-z", "--get-regexp", r"\.path$")
        listed = (
            await git.fields("config", *asked, ok=(0, 1, 128)) if (folder / ".gitmodules").exists() else []
        )
        declared = {setting.partition("\n")[2] for setting in listed}
        for path in (await self.worktree.gitlinks()).keys() - self.submodules.keys():
            if (
                (folder / path).is_symlink()
                or not (folder / path).is_dir()
                or not any((folder / path).iterdir())
            ):
                continue
            if path in declared:
                self.set_aside(folder / path)
            else:
                await git.run("update-index", "--force-remove", "--", path)
        while nested := [
            path for path in await self.worktree.untracked("--exclude-standard") if path.endswith("/")
        ]:
            for path in nested:
                remove(folder / path / ".git")

    async def _on_top_of_start(self, commit: Commit, tree: str) -> str:
        """If `commit` does not build on what the user has, lacking that is not a change by the agent."""
        if await self._objects.contains(commit.id, self.opening.present.id):
            return tree
        fork = await self._objects.fork_point(commit.id, self.opening.start.id)
        merged = await self._objects.merge(fork.tree, self.opening.start.tree, tree)
        return await self._objects.overlay(merged.tree, tree, merged.conflicts)

    async def _without_private(self, tree: str) -> str:
        """Also puts submodules back: the agent's commits in those exist only in its checkout."""
        if not self.private and not self.submodules:
            return tree
        changed = await self._objects.difference(self.opening.start.tree, tree)
        restored = {
            path: old
            for path, (old, new) in changed.items()
            if path in self.private or (path in self.submodules and new.mode == GITLINK)
        }
        return await self._objects.edit(tree, restored)

    def _signed(self, commit: Commit, tree: str) -> Commit:
        """Names the agent and the issue, whatever identity the agent committed under."""
        ours = (b"Quarterdeck-Issue: " + self.task.key.encode(), AGENT_TRAILER + self.task.agent.encode())
        lines = [line for line in commit.message.strip().split(b"\n") if not line.startswith(b"Quarterdeck-")]
        text = b"\n".join(lines).strip()
        _, has_body, ending = text.rpartition(b"\n\n")
        gap = b"\n" if has_body and all(map(_TRAILER.fullmatch, ending.split(b"\n"))) else b"\n\n"
        agent = signature(self.task.agent)
        message = text + gap + b"\n".join(ours) + b"\n"
        return Commit(tree=tree, author=agent, committer=agent, encoding=commit.encoding, message=message)

    def _users_lfs(self) -> Path:
        return self.worktree.repository.common_dir / "lfs/objects"


def _copy_missing(source: Path, target: Path) -> None:
    for file in source.glob("*/*/*"):
        if not (copy := target / file.relative_to(source)).exists() and not file.is_symlink():
            copy.parent.mkdir(parents=True, exist_ok=True)
            Path(shutil.copyfile(file, copy.with_suffix(".part"))).replace(copy)
