"""Turns what an agent left, committed or not, into a row of commits on top of its start."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from quarterdeck.git.branch import Task
from quarterdeck.git.ending import Ending, is_new
from quarterdeck.git.objects import GITLINK, Commit, Entry, Objects, excluding
from quarterdeck.git.replay import attributed, is_uncommitted_work
from quarterdeck.git.worktree import Opening, Worktree


@dataclass(frozen=True)
class Collector:
    worktree: Worktree
    opening: Opening
    ending: Ending
    task: Task
    is_withheld: Callable[[str], bool]
    """Copied files and what setup made stay out, even if the agent committed them."""
    submodules: Mapping[str, str | None]
    """Those that have worktrees of their own, with the commit that each was delivered as, if any."""

    @property
    def _objects(self) -> Objects:
        return self.worktree.objects

    async def commits(self) -> list[Commit] | None:
        """None if the agent did nothing. Empty if it only settled a conflict in the user's favour."""
        start, head, files = self.opening.start, self.ending.head, self.ending.files
        made = await self._objects.history(head.id, *excluding(start.id)) if head.id != start.id else []
        if head.id != start.id and not (made and next(iter(made[0].parents), "") == start.id):
            # The agent amended, reset or switched branches, so only where it ended up can be trusted.
            files = await self._on_top_of_start(head, files)
            made = [replace(head, tree=files)] if made and not is_uncommitted_work(head) else []

        commits = [await self._deliverable(commit) for commit in made]
        delivered = {path: Entry(GITLINK, commit) for path, commit in self.submodules.items() if commit}
        files = await self._objects.edit(await self._without_withheld(files), delivered)
        if files == self.opening.files and all(commit.tree == start.tree for commit in commits):
            return None
        if files != (commits[-1] if commits else start).tree:
            subject = "Commit the remaining changes" if commits or self.opening.carried else self.task.title
            leftovers = Commit(tree=files, message=f"{self.task.key}: {subject}".encode())
            commits.append(attributed(self.task, leftovers))
        return commits

    async def strays(self) -> list[Commit]:
        """Work in the agent's stashes and other branches, as one commit each."""
        start, ending = self.opening.start, self.ending
        stashes = [await self._with_untracked(stash) for stash in ending.stashes]
        found = []
        for commit in [*ending.side_branches, *stashes]:
            if await is_new(self.worktree, self.opening, commit.id, ending.head.id, start.id):
                tree = await self._on_top_of_start(commit, commit.tree)
                stray = await self._deliverable(replace(commit, tree=tree))
                merged = await self._objects.merge(start.tree, ending.files, stray.tree)
                if merged.conflicts or merged.tree != ending.files:
                    found.append(stray)
        return found

    async def _with_untracked(self, stash: Commit) -> Commit:
        if len(stash.parents) < 3:
            return stash
        empty, untracked = await self._objects.commit(None), await self._objects.commit(stash.parents[2])
        return replace(stash, tree=await self._objects.apply(empty.tree, untracked.tree, onto=stash.tree))

    async def _on_top_of_start(self, commit: Commit, tree: str) -> str:
        """If `commit` does not build on what the user has, lacking that is not a change by the agent."""
        if await self._objects.contains(commit.id, self.opening.present.id):
            return tree
        fork = await self._objects.fork_point(commit.id, self.opening.start.id)
        return await self._objects.apply(fork.tree, tree, onto=self.opening.start.tree)

    async def _deliverable(self, commit: Commit) -> Commit:
        return attributed(self.task, replace(commit, tree=await self._without_withheld(commit.tree)))

    async def _without_withheld(self, tree: str) -> str:
        """Also puts submodules back: the agent's commits in those exist only in its checkout."""
        changed = await self._objects.difference(self.opening.start.tree, tree)
        restored = {
            path: old
            for path, (old, new) in changed.items()
            if self.is_withheld(path) or (path in self.submodules and new.mode == GITLINK)
        }
        return await self._objects.edit(tree, restored)
