"""Moves an issue's commits between the two places where they live:

in a checkout:   the user's HEAD - their uncommitted work - the issue's commits
on the branch:   the user's HEAD - the issue's commits
"""

from typing import NamedTuple

from msgspec.structs import replace

from quarterdeck.git.objects import Commit, Merge, Objects, excluding

AGENT_TRAILER = b"Quarterdeck-Agent: "
UNCOMMITTED_TRAILER = b"Quarterdeck-Uncommitted: true"
_UNCOMMITTED_MESSAGE = (
    b"The user's uncommitted work\n\n"
    b"Recorded so that an agent could build on it. Do not amend, merge or push this commit.\n\n"
    + UNCOMMITTED_TRAILER
    + b"\n"
)


class Carried(NamedTuple):
    commits: list[Commit]
    """Not written yet. They leave out what conflicts."""
    files: Merge
    """What the agent is to see: all of the issue's work, with markers where it conflicts."""


class Separated(NamedTuple):
    base: Commit
    """The user's HEAD, or on top of that, the uncommitted work that the commits cannot do without."""
    commits: list[Commit]


async def uncommitted_work(objects: Objects, head: Commit, tree: str) -> Commit:
    return (
        head
        if tree == head.tree
        else await objects.write(Commit(tree=tree, message=_UNCOMMITTED_MESSAGE), head)
    )


def is_uncommitted_work(commit: Commit) -> bool:
    return UNCOMMITTED_TRAILER in commit.message.splitlines()


async def own_commits(
    objects: Objects, tip: str, base: str | None, head: str | None
) -> tuple[Commit, list[Commit]]:
    """Where a branch leaves the user's history, and its commits since then."""
    commits = await objects.history(tip, *excluding(base, head))
    for position, commit in reversed(list(enumerate(commits))):
        if is_uncommitted_work(commit):  # a copy of `base`, after the user rebased the branch
            return commit, commits[position + 1 :]
    return await objects.fork_point(tip, base, head), commits


async def carry(objects: Objects, tip: str, base: str | None, head: Commit, present: str) -> Carried:
    """Puts a branch's work on top of `present`, the tree that the user has now."""
    fork, commits = await own_commits(objects, tip, base, head.id)
    files = await objects.merge(fork.tree, present, commits[-1].tree) if commits else Merge(present)
    if files == Merge(present):
        return Carried([], files)

    before = (await objects.commit(next(iter(commits[0].parents), None))).tree
    moved, _ = await _replay(objects, commits, before, present)
    moved[-1] = replace(moved[-1], tree=await objects.overlay(files.tree, present, files.conflicts))
    trees_before = [present, *(commit.tree for commit in moved)]
    kept = [
        commit
        for commit, tree_before in zip(moved, trees_before, strict=False)
        if commit.tree != tree_before or AGENT_TRAILER not in commit.message
    ]
    return Carried(kept, files)


async def separate(objects: Objects, commits: list[Commit], head: Commit, present: str) -> Separated:
    """Takes commits that were made on top of `present` off the user's uncommitted work, as far as can be."""
    needed: set[str] = set()
    while (base := await objects.overlay(head.tree, present, needed)) != present:
        moved, entangled = await _replay(objects, commits, present, base)
        if not entangled:
            # A clean merge can still lose a change, as when the agent deletes a file that is not committed.
            restored = await objects.merge(base, present, moved[-1].tree)
            entangled = {*restored.conflicts, *await objects.difference(restored.tree, commits[-1].tree)}
        if not entangled:
            return Separated(await uncommitted_work(objects, head, base), moved)
        if entangled <= needed:
            entangled = await _touched(objects, commits, present)
        if entangled <= needed:
            break
        needed |= entangled
    return Separated(await uncommitted_work(objects, head, present), commits)


async def _replay(
    objects: Objects, commits: list[Commit], before: str, onto: str
) -> tuple[list[Commit], set[str]]:
    """Applies each commit's changes to `onto`, but for the paths that conflict, which it gives too."""
    moved = []
    conflicts: set[str] = set()
    for commit in commits:
        merged = await objects.merge(before, onto, commit.tree)
        before, onto = commit.tree, await objects.overlay(merged.tree, onto, merged.conflicts)
        conflicts |= merged.conflicts
        moved.append(replace(commit, tree=onto))
    return moved, conflicts


async def _touched(objects: Objects, commits: list[Commit], present: str) -> set[str]:
    return {path for commit in commits for path in await objects.difference(present, commit.tree)}
