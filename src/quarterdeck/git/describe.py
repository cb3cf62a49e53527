"""What a branch holds of an issue's work: the diff and its figures."""

import re
import tempfile

from msgspec.structs import replace

from quarterdeck.git.branch import Branch, Task, read_refs
from quarterdeck.git.command import readable, together
from quarterdeck.git.objects import Commit, Objects, excluding
from quarterdeck.git.replay import is_uncommitted_work, is_work_on, own_commits
from quarterdeck.git.worktree import Worktree
from quarterdeck.model.link import MAX_PATCH_BYTES, Delivered
from quarterdeck.model.records import Changes


async def describe(worktree: Worktree, branch: Branch, task: Task, prefix: str) -> Delivered:
    """`prefix` is where this repository lies in the checkout."""
    git, objects = worktree.git.using("core.quotePath=false"), worktree.objects
    base = await _start_of_work(objects, branch, task)
    diff = ("diff-tree", "-r", "-M", "--ignore-submodules=none", base.tree, branch.tip)
    with tempfile.TemporaryFile(dir=worktree.state) as file:
        _, counts, commits = await together(
            git.run(*diff, "--binary", f"--src-prefix=a/{prefix}", f"--dst-prefix=b/{prefix}", stdout=file),
            git.text(*diff, "--shortstat"),
            git.text("rev-list", "--count", branch.tip, *excluding(base.id, branch.base), "--"),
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
        builds_on_uncommitted=tuple(readable(prefix + path) for path in await _uncommitted_in(objects, base)),
    )
    return Delivered(branch.name, changes, patch if len(patch) <= MAX_PATCH_BYTES else None)


def combined(top: Delivered, submodules: list[Delivered]) -> Delivered:
    """The project's own branch, with its submodules' changes in the diff."""
    patches = [part.patch for part in (top, *submodules)]
    every = [part.changes for part in (top, *submodules)]
    changes = replace(
        top.changes,
        **{name: sum(getattr(one, name) for one in every) for name in ("files", "additions", "deletions")},
        builds_on_uncommitted=tuple(path for one in every for path in one.builds_on_uncommitted),
    )
    return Delivered(top.branch, changes, None if None in patches else b"".join(filter(None, patches)))


async def _start_of_work(objects: Objects, branch: Branch, task: Task) -> Commit:
    """What the user brought into the branch from their HEAD is left out, unless that HEAD has the work."""
    base, commits = await own_commits(objects, branch.tip, branch.base, None)
    first = next((commit for commit in commits if is_work_on(task, commit)), None)
    head = (await read_refs(objects.git)).get("HEAD")
    if first and head and head != base.id and not await objects.contains(head, first.id):
        base, _ = await own_commits(objects, branch.tip, branch.base, head)
    return base


async def _uncommitted_in(objects: Objects, base: Commit) -> list[str]:
    if not is_uncommitted_work(base):
        return []
    return list(await objects.difference((await objects.parent(base)).tree, base.tree))
