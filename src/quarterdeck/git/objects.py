"""Commits and trees, read, merged and written with no working tree."""

import io
import os
import time
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from quarterdeck.git.command import Git, together

GITLINK = "160000"


class Commit(Struct, frozen=True, kw_only=True):
    id: str = ""
    """Empty until it is written, and for the empty commit that stands for HEAD in a new repository."""
    tree: str
    parents: tuple[str, ...] = ()
    author: bytes = b"Quarterdeck <quarterdeck@quarterdeck.invalid> 946684800 +0000"
    committer: bytes = b"Quarterdeck <quarterdeck@quarterdeck.invalid> 946684800 +0000"
    encoding: bytes | None = None
    message: bytes = b""
    is_signed: bool = False


class Entry(NamedTuple):
    mode: str
    """All zeros when the path is absent."""
    id: str


class Merge(NamedTuple):
    tree: str
    """Holds conflict markers where it could not be merged."""
    conflicts: frozenset[str] = frozenset()


def signature(name: str) -> bytes:
    return f"{name} <{address(name)}> {int(time.time())} {time.strftime('%z')}".encode()


def address(name: str) -> str:
    return f"{name}@quarterdeck.invalid"


def excluding(*commits: str | None) -> list[str]:
    return [f"^{commit}" for commit in commits if commit]


class Objects:
    def __init__(self, git: Git, scratch_index: Path) -> None:
        self.git = git
        self._scratch = git.using(GIT_INDEX_FILE=scratch_index)

    async def commit(self, commit_id: str | None) -> Commit:
        """No id gives the empty commit."""
        return (await self._read([commit_id]))[0] if commit_id else Commit(tree=await self.git.text("mktree"))

    async def parent(self, commit: Commit) -> Commit:
        return await self.commit(next(iter(commit.parents), None))

    async def history(self, *revisions: str) -> list[Commit]:
        """Oldest first, along first parents."""
        return await self._read(
            (await self.git.text("rev-list", "--first-parent", "--reverse", *revisions, "--")).split()
        )

    async def fork_point(self, commit: str, *others: str | None) -> Commit:
        """The newest ancestor that `commit` shares with any of the others."""
        known = [other for other in others if other]
        return await self.commit(
            await self.git.text("merge-base", commit, *known, ok=(0, 1)) if known else None
        )

    async def contains(self, commit: str, ancestor: str) -> bool:
        if not ancestor or not commit:
            return not ancestor
        return not (await self.git.run("merge-base", "--is-ancestor", ancestor, commit, ok=(0, 1))).code

    async def write(self, commit: Commit, *parents: Commit) -> Commit:
        """The same content always gives the same id, so replaying what has not changed rewrites nothing."""
        ids = tuple(parent.id for parent in parents if parent.id)
        headers = [b"tree " + commit.tree.encode(), *(b"parent " + parent.encode() for parent in ids)]
        headers += [b"author " + commit.author, b"committer " + commit.committer]
        headers += [b"encoding " + commit.encoding] if commit.encoding else []
        content = b"\n".join(headers) + b"\n\n" + commit.message
        written = await self.git.text("hash-object", "-t", "commit", "-w", "--stdin", stdin=content)
        return replace(commit, id=written, parents=ids, is_signed=False)

    async def chain(self, parent: Commit, commits: list[Commit]) -> Commit:
        """Writes the commits in a row on top of `parent`, and gives the last."""
        for commit in commits:
            parent = await self.write(commit, parent)
        return parent

    async def merge(self, base: str, ours: str, theirs: str) -> Merge:
        """A three-way merge of trees."""
        if base == ours:
            return Merge(theirs)
        if theirs in (base, ours):
            return Merge(ours)
        # Before git 2.40, merge-tree cannot be told the base: it has to find it.
        root = await self.write(Commit(tree=base))
        sides = await together(self.write(Commit(tree=ours), root), self.write(Commit(tree=theirs), root))
        merging = self.git.using("merge.directoryRenames=false", "merge.conflictStyle=merge")
        options = ("--write-tree", "--name-only", "--no-messages", "-z")
        tree, *conflicts = await merging.fields(
            "merge-tree", *options, *(side.id for side in sides), ok=(0, 1)
        )
        return Merge(tree, frozenset(filter(None, conflicts)))

    async def apply(self, old: str, new: str, *, onto: str) -> str:
        """Makes the change from `old` to `new` in another tree. Where that conflicts, `new` wins."""
        merged = await self.merge(old, onto, new)
        return await self.overlay(merged.tree, new, merged.conflicts)

    async def difference(self, old: str, new: str) -> dict[str, tuple[Entry, Entry]]:
        if old == new:
            return {}
        options = ("-r", "-z", "--no-renames", "--ignore-submodules=none")
        return parse_difference(await self.git.fields("diff-tree", *options, old, new))

    async def edit(self, tree: str, entries: Mapping[str, Entry]) -> str:
        if not entries:
            return tree
        lines = "".join(f"{entry.mode} {entry.id}\t{path}\0" for path, entry in entries.items())
        await self._scratch.run("read-tree", tree)
        await self._scratch.run("update-index", "-z", "--index-info", stdin=os.fsencode(lines))
        return await self._scratch.text("write-tree")

    async def overlay(self, tree: str, source: str, paths: Collection[str]) -> str:
        """`tree`, with the given paths as they are in `source`."""
        differing = await self.difference(tree, source) if paths else {}
        return await self.edit(tree, {path: new for path, (_, new) in differing.items() if path in paths})

    async def _read(self, ids: list[str]) -> list[Commit]:
        if not ids:
            return []
        stream = io.BytesIO(
            (await self.git.run("cat-file", "--batch", stdin="\n".join([*ids, ""]).encode())).stdout
        )
        return [_parse(stream) for _ in ids]


def parse_difference(fields: list[str]) -> dict[str, tuple[Entry, Entry]]:
    """The old and the new entry of each path in a raw diff."""
    rows = ((path, line[1:].split()) for line, path in zip(fields[::2], fields[1::2], strict=True))
    return {path: (Entry(row[0], row[2]), Entry(row[1], row[3])) for path, row in rows}


def _parse(stream: io.BytesIO) -> Commit:
    commit_id, _, size = stream.readline().decode().split()
    header, _, message = stream.read(int(size) + 1)[:-1].partition(b"\n\n")
    pairs = [line.partition(b" ")[::2] for line in header.split(b"\n")]
    fields = dict(pairs)
    return Commit(
        id=commit_id,
        tree=fields[b"tree"].decode(),
        parents=tuple(value.decode() for name, value in pairs if name == b"parent"),
        author=fields[b"author"],
        committer=fields[b"committer"],
        encoding=fields.get(b"encoding"),
        message=message,
        is_signed=any(name.startswith(b"gpgsig") for name in fields),
    )
