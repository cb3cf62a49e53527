"""Moves an issue's commits between the two places where they live:

in a checkout:   the user's HEAD - their uncommitted work - the issue's commits
on the branch:   the user's HEAD - the issue's commits
"""

import re
from typing import NamedTuple

from msgspec.structs import replace

from quarterdeck.git.branch import Task
from quarterdeck.git.objects import Commit, Merge, Objects, excluding, signature

_MAX_ATTEMPTS = 20
_TRAILER = re.compile(rb"[\w-]+: .+")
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


def attributed(task: Task, commit: Commit) -> Commit:
    """Names the agent and the issue, whatever identity the agent committed under."""
    lines = [line for line in commit.message.strip().split(b"\n") if not line.startswith(b"Quarterdeck-")]
    text = b"\n".join(lines).strip()
    _, has_body, ending = text.rpartition(b"\n\n")
    gap = b"\n" if has_body and all(map(_TRAILER.fullmatch, ending.split(b"\n"))) else b"\n\n"
    message = text + gap + f"Quarterdeck-Issue: {task.key}\nQuarterdeck-Agent: {task.agent}\n".encode()
    agent = signature(task.agent)
    return Commit(tree=commit.tree, author=agent, committer=agent, encoding=commit.encoding, message=message)


def is_work_on(task: Task, commit: Commit) -> bool:
    return f"Quarterdeck-Issue: {task.key}".encode() in commit.message.splitlines()


async def own_commits(
    objects: Objects, tip: str, base: str | None, head: str | None
) -> tuple[Commit, list[Commit]]:
    """What a branch has of the user's own work, and its commits since then."""
    commits = await objects.history(tip, *excluding(base, head))
    fork = await objects.fork_point(tip, base, head)
    copy = next(filter(is_uncommitted_work, reversed(commits)), None)
    if copy:
        commits = commits[commits.index(copy) + 1 :]
    if base and await objects.contains(tip, base):
        uncommitted = await objects.commit(base)
    elif copy:  # the user rebased the branch
        uncommitted = copy
    else:
        return fork, commits
    if not is_uncommitted_work(uncommitted) or await objects.contains(head or "", uncommitted.id):
        return fork, commits
    fork = await objects.fork_point(tip, head)
    if await objects.contains(uncommitted.id, fork.id):
        return uncommitted, commits
    # The user merged newer commits into a branch that builds on uncommitted work.
    tree = await objects.apply((await objects.parent(uncommitted)).tree, fork.tree, onto=uncommitted.tree)
    return await uncommitted_work(objects, fork, tree), commits


async def carry(
    objects: Objects, task: Task, tip: str, base: str | None, head: Commit, present: str
) -> Carried:
    """Puts a branch's work on top of `present`, the tree that the user has now."""
    fork, commits = await own_commits(objects, tip, base, head.id)
    earlier = await _carry_work_below(objects, task, fork, head, present)
    if not commits:
        return earlier
    merged = await objects.merge(fork.tree, earlier.files.tree, commits[-1].tree)
    if merged == Merge(earlier.files.tree):
        return earlier

    files = Merge(merged.tree, merged.conflicts | earlier.files.conflicts)
    onto = earlier.commits[-1].tree if earlier.commits else present
    moved, _ = await replay(objects, commits, (await objects.parent(commits[0])).tree, onto)
    moved[-1] = replace(moved[-1], tree=await objects.overlay(files.tree, onto, files.conflicts))
    trees_before = [onto, *(commit.tree for commit in moved)]
    kept = [
        commit
        for commit, tree_before in zip(moved, trees_before, strict=False)
        if commit.tree != tree_before or not (is_work_on(task, commit) or len(commit.parents) > 1)
    ]
    return Carried(earlier.commits + kept, files)


async def _carry_work_below(
    objects: Objects, task: Task, fork: Commit, head: Commit, present: str
) -> Carried:
    """A run that started while the user tried out the issue's work has that work in its base."""
    base = tip = await objects.parent(fork) if is_uncommitted_work(fork) else fork
    while is_work_on(task, base) and not await objects.contains(head.id, base.id):
        base = await objects.parent(base)
    if base.id == tip.id:
        return Carried([], Merge(present))
    return await carry(objects, task, tip.id, base.id or None, head, present)


async def separate(objects: Objects, commits: list[Commit], head: Commit, present: str) -> Separated:
    """Takes commits that were made on top of `present` off the user's uncommitted work, as far as can be."""
    if not commits:
        return Separated(head, [])

    async def attempt(paths: set[str]) -> tuple[list[Commit], set[str]]:
        """The commits on top of only these uncommitted files, and the paths at which that fails."""
        base = await objects.overlay(head.tree, present, paths)
        moved, conflicts = await replay(objects, commits, present, base)
        if conflicts:
            return moved, conflicts
        # A clean merge can still lose a change, as when the agent deletes a file that is not committed.
        restored = await objects.merge(base, present, moved[-1].tree)
        return moved, {*restored.conflicts, *await objects.difference(restored.tree, commits[-1].tree)}

    uncommitted = set(await objects.difference(head.tree, present))
    needed: set[str] = set()
    guessed = False
    moved, entangled = await attempt(needed)
    while entangled:
        rest = uncommitted - needed
        if not (more := entangled & rest):
            # After a rename, or a swap of file and folder, git names another path than the one at fault.
            more = _overlapping(rest, await _touched(objects, commits, present)) or rest
            guessed = True
        needed |= more
        moved, entangled = await attempt(needed)
    if guessed:
        for group in _in_groups(sorted(needed)):
            fewer, entangled = await attempt(needed - group)
            if not entangled:
                moved, needed = fewer, needed - group
    base = await objects.overlay(head.tree, present, needed)
    return Separated(await uncommitted_work(objects, head, base), moved)


def _overlapping(paths: set[str], others: set[str]) -> set[str]:
    """The paths that are among the others, lie inside one, or hold one."""

    def with_folders(path: str) -> set[str]:
        return {path, *(path[: slash.start()] for slash in re.finditer("/", path))}

    held = {part for other in others for part in with_folders(other)}
    return {path for path in paths if path in held or with_folders(path) & others}


def _in_groups(paths: list[str]) -> list[set[str]]:
    size = len(paths) // _MAX_ATTEMPTS + 1
    return [set(paths[start : start + size]) for start in range(0, len(paths), size)]


async def replay(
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
