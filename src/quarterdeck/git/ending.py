"""Reads the state in which an agent left a worktree, whatever it did to its `.git` folder."""

import asyncio
import hashlib
import re
import stat
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from quarterdeck.git.branch import Refs, read_refs
from quarterdeck.git.command import Git, GitError, readable
from quarterdeck.git.objects import Commit, Entry, excluding, parse_difference
from quarterdeck.git.planted import adopt_large_files, first_link
from quarterdeck.git.snapshot import snapshot
from quarterdeck.git.worktree import Opening, Worktree
from quarterdeck.process.files import remove

SetAside = Callable[[Path, str], None]
"""Keeps a folder that cannot go onto a branch, and says what it is."""


class Ending(NamedTuple):
    head: Commit
    """The agent's last commit."""
    files: str
    """That commit's tree, with what is not committed."""
    tracked: str
    """That commit's tree, with what is staged."""
    visited: str | None
    """Another commit of the user's that the agent ended on, if it changed nothing there."""
    side_branches: list[Commit]
    stashes: list[Commit]


async def read_ending(
    worktree: Worktree, opening: Opening, submodules: Collection[str], set_aside: SetAside
) -> Ending:
    """`submodules` have worktrees of their own."""
    worktree.prepare()
    await worktree.read_settings()
    objects, folder = worktree.objects, worktree.folder / ".git"
    if not any(worktree.folder.iterdir()):  # without even its `.git`, it was lost; nobody deleted the project
        return Ending(opening.start, opening.files, opening.files, None, [], [])
    refs, staged = await _read_git_folder(worktree)
    head = await objects.commit(refs["HEAD"]) if "HEAD" in refs else opening.start
    tracked = await objects.edit(head.tree, staged)
    files = await _files_on_disk(worktree, tracked, submodules, set_aside)
    # Otherwise the reset would take what setup made for tracked files, and delete it.
    await worktree.git.run("read-tree", "--reset", opening.files)
    is_users = head.id != opening.start.id and not await is_new(worktree, opening, head.id)
    visited = head.id if is_users and files == head.tree else None

    tips = {commit for ref, commit in refs.items() if ref.startswith("refs/heads/")}
    side_branches = [await objects.commit(tip) for tip in sorted(tips - {head.id, *opening.users_tips})]
    own_tip = refs.get(f"refs/heads/{opening.agents_branch}", head.id)
    if own_tip != head.id:
        own = await objects.commit(own_tip)
        if any(folder.glob("rebase-*/head-name")):  # half of a rebase is not the result
            message = b"An unfinished rebase"
            side_branches.append(await objects.write(Commit(tree=files, message=message), head))
            head, files = own, own.tree
        elif not await is_new(worktree, opening, head.id, own_tip):  # it only went to look at a commit
            head, files = own, await objects.apply(head.tree, files, onto=own.tree)
    stashes = [await objects.commit(stash) for stash in await _stashes(worktree)] if refs else []
    return Ending(head, files, tracked, visited, side_branches, stashes)


async def is_new(worktree: Worktree, opening: Opening, commit: str, *known: str) -> bool:
    """Whether the agent made it, and it is not an ancestor of the known ones."""
    asked = "\n".join([commit, *excluding(*known, *opening.users_tips), ""]).encode()
    listing = ("rev-list", "-1", "--ignore-missing", "--stdin", "--not", "--all", "--")
    return bool(await worktree.git.text(*listing, stdin=asked))


async def _read_git_folder(worktree: Worktree) -> tuple[Refs, dict[str, Entry]]:
    """The agent's refs and what it has staged. Nothing, if it removed, replaced or broke the folder."""
    folder = worktree.folder / ".git"
    refs: Refs = {}
    staged: dict[str, tuple[Entry, Entry]] = {}
    if await asyncio.to_thread(worktree.reclaim_git_folder):
        worktree.prepare(folder / "objects")
        await asyncio.to_thread(adopt_large_files, folder / "lfs/objects", worktree.large_files)
        git = Git(worktree.folder).using("core.fsmonitor=false", GIT_DIR=folder)
        with suppress(GitError):
            refs = await read_refs(git)
            if (folder / "index").exists():
                asked = ("--cached", "-z", "--no-renames", "--ignore-submodules=none", "HEAD", "--")
                staged = parse_difference(await git.fields("diff-index", *asked))
    return refs, {path: new for path, (_, new) in staged.items()}


async def _files_on_disk(
    worktree: Worktree, tracked: str, submodules: Collection[str], set_aside: SetAside
) -> str:
    await worktree.git.run("read-tree", "--reset", tracked)
    await _dissolve_nested_repositories(worktree, submodules, set_aside)
    linked = (await worktree.gitlinks()).keys() & submodules if submodules else set()
    # To look at a submodule, git would run there with the `.git` folder and the index that the agent left.
    taken = await snapshot(worktree.git, but=linked)
    if taken.left_out:  # the agent may have taken away the right to read them
        for file in (worktree.folder / path for path in taken.left_out):
            if file.is_file() and not first_link(
                worktree.folder, file.relative_to(worktree.folder).as_posix()
            ):
                file.chmod(file.stat().st_mode | stat.S_IRUSR)
        taken = await snapshot(worktree.git)
    if taken.left_out:
        raise GitError(f"git cannot read {readable(taken.left_out[0])} in the checkout.")
    changed = await worktree.objects.difference(tracked, taken.tree)
    return await worktree.objects.edit(
        taken.tree, await asyncio.to_thread(_only_normalised, worktree.folder, changed)
    )


def _only_normalised(folder: Path, changed: dict[str, tuple[Entry, Entry]]) -> dict[str, Entry]:
    """A file that was committed against its attributes, as with CRLF, looks changed when it is not."""
    same = {}
    for path, (old, new) in changed.items():
        if old.mode == new.mode and old.mode.startswith("100"):
            header = b"blob %d\0" % (folder / path).stat().st_size
            digest = hashlib.new("sha1" if len(old.id) == 40 else "sha256", header)
            with (folder / path).open("rb") as file:
                if hashlib.file_digest(file, digest.copy).hexdigest() == old.id:
                    same[path] = old
    return same


async def _dissolve_nested_repositories(
    worktree: Worktree, submodules: Collection[str], set_aside: SetAside
) -> None:
    """git would record only a commit id for each, and the files would be lost."""
    git = worktree.git
    for path in (await worktree.gitlinks()).keys() - submodules:
        folder = worktree.folder / path
        if first_link(worktree.folder, path) or not folder.is_dir() or not any(folder.iterdir()):
            continue
        asked = ("--file", ".gitmodules", "-z", "--get-regexp", r"\.path$")
        if path in (
            setting.partition("\n")[2] for setting in await git.fields("config", *asked, ok=(0, 1, 128))
        ):
            set_aside(folder, "a submodule that you have not checked out")
        else:
            await git.run("update-index", "--force-remove", "--", path)
    while nested := [path for path in await worktree.untracked("--exclude-standard") if path.endswith("/")]:
        for folder in (worktree.folder / path for path in nested):
            link = folder / ".git"
            if link.is_file() and b"/.git/worktrees/" in link.read_bytes():
                # As files, this copy of the project would publish the user's uncommitted work.
                set_aside(folder, "a second worktree")
            else:
                remove(link)


async def _stashes(worktree: Worktree) -> list[str]:
    log = worktree.folder / ".git/logs/refs/stash"
    if not log.is_file():
        return []
    ids = b"".join(found + b"\n" for found in re.findall(rb"(?m)^\w+ ([0-9a-f]{40,64}) ", log.read_bytes()))
    kinds = await worktree.git.text("cat-file", "--batch-check", stdin=ids)
    return re.findall(r"(?m)^(\w+) commit ", kinds)
