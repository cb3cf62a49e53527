"""Brings an agent's commits onto the issue's branch."""

import re
import tempfile
from dataclasses import dataclass, field

from msgspec.structs import replace

from quarterdeck.git.branch import (
    Branch,
    Task,
    find_branch,
    free_name,
    is_checked_out,
    is_for,
    is_pushed,
    publish,
    read_refs,
)
from quarterdeck.git.command import readable, together
from quarterdeck.git.objects import Commit, excluding, signature
from quarterdeck.git.replay import is_uncommitted_work, own_commits, separate
from quarterdeck.git.worktree import Opening, Worktree
from quarterdeck.model.link import MAX_PATCH_BYTES, Delivered
from quarterdeck.model.records import Changes


@dataclass
class Delivery:
    worktree: Worktree
    opening: Opening
    task: Task
    notices: list[str] = field(default_factory=list)
    published: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._git = self.worktree.git
        self._objects = self.worktree.objects

    async def deliver(self, made: list[Commit]) -> Branch | None:
        """Gives the issue's branch as it is afterwards, if there is one."""
        opening = self.opening
        refs = await read_refs(self._git)
        current = await find_branch(self._git, refs, self.task)
        checked_out = current is not None and await is_checked_out(self.worktree.repository, current)
        fixed = checked_out or await self._is_pushed(opening.branch)
        if not made and (fixed or opening.conflicts or not opening.carried or current != opening.branch):
            return current

        base, tip = await self._stack(made, append_only=fixed)
        await self._warn_of_markers(tip)
        if current and current.tip != (opening.branch and opening.branch.tip):
            joined = await self._join(current, base, tip)
            if joined is None:
                return await self._divert(current, base, tip, "got commits that conflict with this run's")
            tip = joined
        if current and tip.id == current.tip:
            return current
        if current and checked_out:
            return await self._divert(current, base, tip, "is checked out, so it was left where it is")
        name = current.name if current else free_name(refs, self.task)
        return await self._publish(name, base, tip, was=current.tip if current else None)

    async def save_stray(self, commit: Commit) -> None:
        base, commits = await separate(self._objects, [commit], self.opening.head, self.opening.present.tree)
        refs = await read_refs(self._git)
        name = free_name({**refs, f"refs/heads/qd/{self.task.key}": ""}, self.task)
        branch = Branch(name, (await self._objects.chain(base, commits)).id, base.id)
        await publish(self.worktree.repository, self._git, self.worktree.state, branch, was=None, task=None)
        self.published.append(name)
        subject = commit.message.partition(b"\n")[0].decode(errors="replace")
        self.notices.append(
            f"{self.task.agent} left work in a stash or on another branch ({subject}). It is on `{name}`."
        )

    async def describe(self, branch: Branch, prefix: str = "") -> Delivered:
        """`prefix` is where this repository lies in the checkout."""
        base, _ = await own_commits(self._objects, branch.tip, branch.base, None)
        sides = (base.tree, branch.tip)
        diff = self._git.using("core.quotePath=false")
        with tempfile.TemporaryFile(dir=self.worktree.state) as file:
            shape = ("--binary", f"--src-prefix=a/{prefix}", f"--dst-prefix=b/{prefix}")
            _, counts, commits = await together(
                diff.run("diff-tree", "-r", "-M", "--ignore-submodules=none", *shape, *sides, stdout=file),
                self._git.text("diff-tree", "-r", "-M", "--ignore-submodules=none", "--shortstat", *sides),
                self._git.text("rev-list", "--count", branch.tip, *excluding(base.id), "--"),
            )
            file.seek(0)
            patch = file.read(MAX_PATCH_BYTES + 1)
        found = {word: int(number) for number, word in re.findall(r"(\d+) (file|insertion|deletion)", counts)}
        changes = Changes(
            base=base.id or None,
            tip=branch.tip,
            commits=int(commits),
            files=found.get("file", 0),
            additions=found.get("insertion", 0),
            deletions=found.get("deletion", 0),
            builds_on_uncommitted=tuple(readable(prefix + path) for path in await self._uncommitted_in(base)),
        )
        return Delivered(branch.name, changes, patch if len(patch) <= MAX_PATCH_BYTES else None)

    async def _stack(self, made: list[Commit], *, append_only: bool) -> tuple[Commit, Commit]:
        """The base and the tip of the issue's work on top of the user's HEAD."""
        opening, objects = self.opening, self._objects
        base, commits = await separate(objects, opening.carried + made, opening.head, opening.present.tree)
        if opening.branch is None or await objects.contains(base.id, opening.branch.tip):
            return base, await objects.chain(base, commits)

        old = await objects.commit(opening.branch.tip)
        carried = len(opening.carried)
        earlier = commits[carried - 1] if carried else base
        fork, _ = await own_commits(objects, old.id, opening.branch.base, opening.head.id)
        if earlier.tree == old.tree and fork.id == base.id:
            return base, await objects.chain(old, commits[carried:])  # keeps ids and signatures
        if not append_only:
            return base, await objects.chain(base, commits)
        if not await objects.contains(old.id, base.id):
            old = await self._merge_commit(earlier.tree, "Merge the newest work into", old, base)
        return base, await objects.chain(old, commits[carried:])

    async def _join(self, current: Branch, base: Commit, tip: Commit) -> Commit | None:
        """Merges with what the user did to the branch while the agent worked."""
        theirs = await self._objects.commit(current.tip)
        before = await self._objects.commit(self.opening.branch.tip) if self.opening.branch else base
        merged = await self._objects.merge(before.tree, theirs.tree, tip.tree)
        if merged.conflicts:
            return None
        if merged.tree == theirs.tree:
            return theirs
        return await self._merge_commit(merged.tree, f"Merge the work of {self.task.agent} into", theirs, tip)

    async def _merge_commit(self, tree: str, subject: str, *parents: Commit) -> Commit:
        agent = signature(self.task.agent)
        message = f"{subject} {self.task.key}\n".encode()
        return await self._objects.write(
            Commit(tree=tree, author=agent, committer=agent, message=message), *parents
        )

    async def _divert(self, current: Branch, base: Commit, tip: Commit, reason: str) -> Branch:
        name = free_name(await read_refs(self._git), self.task)
        self.notices.append(f"`{current.name}` {reason}. The issue goes on in `{name}`.")
        return await self._publish(name, base, tip, was=None)

    async def _publish(self, name: str, base: Commit, tip: Commit, *, was: str | None) -> Branch:
        branch = Branch(name, tip.id, base.id or None)
        on = await self._git.text("symbolic-ref", "-q", "--short", "HEAD", ok=(0, 1))
        if self.opening.branch and base.id == self.opening.head.id and is_for(self.task, on):
            # The user's HEAD is the issue's own earlier work, which belongs in its diff.
            branch = replace(branch, base=self.opening.branch.base)
        await publish(
            self.worktree.repository, self._git, self.worktree.state, branch, was=was, task=self.task
        )
        self.published.append(name)
        return branch

    async def _is_pushed(self, branch: Branch | None) -> bool:
        if branch is None:
            return False
        _, commits = await own_commits(self._objects, branch.tip, branch.base, self.opening.head.id)
        return bool(commits) and await is_pushed(self._git, commits[0].id)

    async def _warn_of_markers(self, tip: Commit) -> None:
        if paths := [f":(literal){path}" for path in self.opening.conflicts[:1000]]:
            hits = await self._git.fields("grep", "-lz", "-E", "^<{7} ", tip.id, "--", *paths, ok=(0, 1))
            if names := ", ".join(f"`{readable(hit.partition(':')[2])}`" for hit in hits):
                self.notices.append(f"The conflict is not resolved: markers are left in {names}.")

    async def _uncommitted_in(self, base: Commit) -> list[str]:
        if not is_uncommitted_work(base):
            return []
        parent = await self._objects.commit(next(iter(base.parents), None))
        return list(await self._objects.difference(parent.tree, base.tree))
