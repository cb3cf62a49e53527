"""Brings an agent's commits onto the issue's branch."""

from collections.abc import Iterable

from msgspec.structs import replace

from quarterdeck.git.branch import (
    Branch,
    Task,
    branches_for,
    find_branch,
    free_name,
    is_checked_out,
    is_pushed,
    number_of,
    publish,
    read_refs,
)
from quarterdeck.git.command import readable
from quarterdeck.git.objects import Commit
from quarterdeck.git.replay import attributed, is_uncommitted_work, own_commits, replay, separate
from quarterdeck.git.worktree import Opening, Worktree

_MARKER = "^<{7} "


class Delivery:
    def __init__(self, worktree: Worktree, opening: Opening, task: Task) -> None:
        self.notices: list[str] = []
        self._worktree = worktree
        self._opening = opening
        self._task = task
        self._git = worktree.git
        self._objects = worktree.objects

    async def deliver(self, made: list[Commit] | None) -> Branch | None:
        """Gives the issue's branch as it is afterwards, if there is one. `made` is None for an idle run."""
        opening = self._opening
        refs = await read_refs(self._git)
        current = await find_branch(self._git, refs, self._task)
        checked_out = current is not None and await is_checked_out(self._worktree.repository, current)
        pushed = await self._is_pushed()
        stays = checked_out or pushed or opening.conflicts or self._has_switched()
        can_move = current == opening.branch and not stays
        if made is None and not (opening.carried and can_move):
            return current

        made = made or []
        base, tip = await self._stack(made, pushed=pushed, checked_out=checked_out)
        await self._warn_of_conflicts(base, tip)
        if current is None:
            return await self._publish(free_name(refs, self._task), base, tip, was=None)
        if current.tip != (opening.branch and opening.branch.tip):
            joined = await self._join(current, base, tip, len(made))
            if joined is None:
                return await self._divert(current, base, tip, "got commits that conflict with this run's")
            tip = joined
        if tip.id == current.tip:
            return current
        if checked_out:
            return await self._divert(current, base, tip, "is checked out, so it was left where it is")
        return await self._publish(current.name, base, tip, was=current.tip)

    async def save_stray(self, commit: Commit) -> str:
        """Gives the name of the branch that holds it."""
        opening, task = self._opening, self._task
        base, commits = await separate(self._objects, [commit], opening.head, opening.present.tree)
        refs = await read_refs(self._git)
        for name in branches_for(refs, task):
            if (await self._objects.commit(refs[f"refs/heads/{name}"])).tree == commits[0].tree:
                break  # an earlier try saved it
        else:
            name = free_name(refs, task, after=1)
            branch = Branch(name, (await self._objects.chain(base, commits)).id, base.id)
            await publish(
                self._worktree.repository, self._git, self._worktree.state, branch, was=None, task=None
            )
        subject = commit.message.partition(b"\n")[0].decode(errors="replace")
        warning = ", on top of uncommitted work of yours" if is_uncommitted_work(base) else ""
        self.notices.append(
            f"{task.agent} left work in a stash or on another branch ({subject}). It is on `{name}`{warning}."
        )
        return name

    async def _stack(self, made: list[Commit], *, pushed: bool, checked_out: bool) -> tuple[Commit, Commit]:
        """The base and the tip of the issue's work on top of the user's HEAD."""
        opening, objects = self._opening, self._objects
        base, commits = await separate(objects, opening.carried + made, opening.head, opening.present.tree)
        if opening.branch is None or await objects.contains(base.id, opening.branch.tip):
            return base, await objects.chain(base, commits)

        old = await objects.commit(opening.branch.tip)
        carried = len(opening.carried)
        earlier = commits[carried - 1] if carried else base
        fork, own = await own_commits(objects, old.id, opening.branch.base, opening.head.id)
        has_base = await objects.contains(old.id, base.id)
        # Only a rewrite takes uncommitted work off a branch, which matters more than ids and signatures.
        had_uncommitted = is_uncommitted_work(await objects.commit(opening.branch.base))
        sheds_uncommitted = (had_uncommitted or is_uncommitted_work(fork)) and not (
            has_base and is_uncommitted_work(base)
        )
        is_up_to_date = earlier.tree == old.tree and fork.id == base.id
        keeps_ids = is_up_to_date or checked_out or any(commit.is_signed for commit in own)
        if not pushed and (sheds_uncommitted or not keeps_ids):
            return base, await objects.chain(base, commits)
        if not has_base:
            old = await self._merge_commit(earlier.tree, "Merge the newest work into", old, base)
        return base, await objects.chain(old, commits[carried:])

    async def _join(self, current: Branch, base: Commit, tip: Commit, made: int) -> Commit | None:
        """Combines the last `made` commits with what the user did to the branch while the agent worked."""
        objects, opened = self._objects, self._opening.branch
        theirs = await objects.commit(current.tip)
        before = await objects.commit(opened.tip) if opened else base
        merged = await objects.merge(before.tree, theirs.tree, tip.tree)
        if merged.conflicts:
            return None
        if merged.tree == theirs.tree:
            return theirs
        if not (made and await objects.contains(theirs.id, base.id)):
            return await self._merge_commit(merged.tree, "Merge the agent's work into", theirs, tip)
        new = await objects.history(f"--max-count={made}", tip.id)
        moved, _ = await replay(objects, new, (await objects.parent(new[0])).tree, theirs.tree)
        return await objects.chain(theirs, [*moved[:-1], replace(moved[-1], tree=merged.tree)])

    async def _merge_commit(self, tree: str, subject: str, *parents: Commit) -> Commit:
        commit = Commit(tree=tree, message=f"{subject} {self._task.key}".encode())
        return await self._objects.write(attributed(self._task, commit), *parents)

    async def _divert(self, current: Branch, base: Commit, tip: Commit, reason: str) -> Branch:
        name = free_name(await read_refs(self._git), self._task, after=number_of(self._task, current.name))
        self.notices.append(f"`{current.name}` {reason}. The issue goes on in `{name}`.")
        return await self._publish(name, base, tip, was=None)

    async def _publish(self, name: str, base: Commit, tip: Commit, *, was: str | None) -> Branch:
        opened, on = self._opening.branch, self._opening.on
        branch = Branch(name, tip.id, base.id or None, on or (opened.grew_from if opened else None))
        if opened and self._has_switched() and base.id != opened.base:
            self.notices.append(
                readable(
                    f"You were on `{on}`, so `{name}` now builds on that instead of `{opened.grew_from}`. "
                    f"Merging it brings along what `{on}` holds, which the diff here does not show."
                )
            )
        if opened and base.id == self._opening.head.id and await self._is_trying_out(opened):
            branch = replace(branch, base=opened.base)  # the earlier work still belongs in the diff
        await publish(
            self._worktree.repository, self._git, self._worktree.state, branch, was=was, task=self._task
        )
        return branch

    def _has_switched(self) -> bool:
        opening = self._opening
        before = opening.branch.grew_from if opening.branch else None
        return bool(before and opening.on and before != opening.on)

    async def _is_trying_out(self, branch: Branch) -> bool:
        """Whether the user's HEAD was the issue's own earlier work, and no branch of theirs had that."""
        head = self._opening.head.id
        _, commits = await own_commits(self._objects, branch.tip, branch.base, None)
        if not (commits and await self._objects.contains(head, commits[0].id)):
            return False
        asked = ("--format=%(refname:lstrip=2)", "--contains", commits[0].id, "refs/heads")
        holders = (await self._git.text("for-each-ref", *asked)).split()
        return bool(holders) and all(number_of(self._task, name) for name in holders)

    async def _is_pushed(self) -> bool:
        if (branch := self._opening.branch) is None:
            return False
        _, commits = await own_commits(self._objects, branch.tip, branch.base, self._opening.head.id)
        return bool(commits) and await is_pushed(self._git, commits[0].id)

    async def _warn_of_conflicts(self, base: Commit, tip: Commit) -> None:
        git, opening = self._git, self._opening
        marked = await git.fields("diff-tree", "-r", "-z", "--name-only", f"-G{_MARKER}", base.tree, tip.tree)
        if paths := [f":(literal){path}" for path in marked[:1000]]:
            hits = await git.fields("grep", "-lz", "-E", _MARKER, tip.id, "--", *paths, ok=(0, 1))
            if names := _listed(hit.partition(":")[2] for hit in hits):
                self.notices.append(f"The conflict is not resolved: markers are left in {names}.")
        if opening.branch and opening.conflicts:
            dropped = set(opening.conflicts) - (await self._objects.difference(base.tree, tip.tree)).keys()
            if names := _listed(sorted(dropped)):
                old = opening.branch.tip[:12]
                self.notices.append(
                    f"The conflict in {names} ended with your version; the issue's is in {old}."
                )


def _listed(paths: Iterable[str]) -> str:
    return ", ".join(f"`{readable(path)}`" for path in paths)
