"""One repository's part of a checkout: the project's own, or a submodule's.

The runner never works through the `.git` folder that the agent sees and can change. It uses the user's git
folder for settings and refs, with an index and an object folder of its own.
"""

import asyncio
import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from msgspec import Struct

from quarterdeck.git import drivers
from quarterdeck.git.branch import (
    Branch,
    Refs,
    Task,
    find_branch,
    free_name,
    is_on_another_issue,
    number_of,
    read_refs,
)
from quarterdeck.git.command import Git, together
from quarterdeck.git.objects import GITLINK, Commit, Merge, Objects, address
from quarterdeck.git.planted import disarm, first_link
from quarterdeck.git.replay import Carried, carry, is_uncommitted_work, uncommitted_work
from quarterdeck.git.repository import Repository
from quarterdeck.git.snapshot import snapshot_of
from quarterdeck.process.files import remove

FEW_FILES = 100

# What decides how files on disk become blobs. Remotes are left out, so a stray push has nowhere to go.
_SHARED_SETTINGS = (
    r"^(filter\.|extensions\.objectformat"
    r"|core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|excludesfile|attributesfile)$)"
)
_FORMAT_VERSION = "core.repositoryformatversion\n1"
_SHARED_FILES = ("shallow", "info/exclude", "info/attributes")
_SHARED_REFS = ("refs/heads/", "refs/tags/", "refs/remotes/")
_WHOLE_TREE = (
    *("core.sparseCheckout=false", "index.sparse=false", "core.ignoreStat=false", "core.fsmonitor=false"),
    *("core.untrackedCache=false", "submodule.recurse=false", "lfs.skipDownloadErrors=true"),
)


class Opening(Struct, frozen=True):
    """What the agent started from. Delivery needs it, so it is kept on disk."""

    head: Commit
    """The user's."""
    on: str | None
    """The user's branch, unless HEAD is detached or on an issue's work."""
    present: Commit
    """The user's uncommitted work on top of their HEAD, or that HEAD itself."""
    branch: Branch | None
    carried: list[Commit]
    start: Commit
    """The agent's HEAD: the carried commits on top of `present`."""
    files: str
    """The tree on disk. It differs from the start's only by conflicts."""
    conflicts: list[str]
    left_out: list[str]
    agents_branch: str
    """The name of the branch that the agent starts on."""
    users_tips: list[str]
    """Where the user's branches were. The agent has copies of them, which are not its work."""


class Worktree:
    def __init__(self, repository: Repository, folder: Path, state: Path) -> None:
        self.repository = repository
        self.folder = folder
        self.state = state
        self._plain_git = self.git = Git(folder).using(
            *_WHOLE_TREE,
            GIT_DIR=repository.git_dir,
            GIT_WORK_TREE=folder,
            GIT_INDEX_FILE=state / "index",
            GIT_OBJECT_DIRECTORY=state / "objects",
        )
        self._refs: Refs = {}
        self._settings: list[str] = []

    @property
    def objects(self) -> Objects:
        return Objects(self.git, self.state / "scratch-index")

    @property
    def large_files(self) -> Path:
        return self.repository.common_dir / "lfs/objects"

    @property
    def object_folders(self) -> tuple[Path, Path]:
        """The agent's clone borrows from these."""
        return self.state / "objects", self.repository.common_dir / "objects"

    async def open(self, task: Task, pinned: str | None = None) -> Opening:
        """Fills the folder with what the user has now, and the issue's commits on top.
        `pinned` is the commit that the superproject wants, if this is a submodule."""
        self.prepare()
        snapshot, (head, branch), intact = await together(
            snapshot_of(self.repository, self.state / "objects", self.state / "user-index"),
            self._look_around(task),
            self._is_intact(),
        )
        tree, on = snapshot.tree, await self.repository.current_branch()
        if branch and is_on_another_issue(self._refs, task, on) and on != (branch.grew_from or ""):
            # The user is reviewing that. Building on it would slip its commits into this branch unseen.
            head = await self.objects.commit(branch.base)
            head = await self.objects.parent(head) if is_uncommitted_work(head) else head
            tree, on = (await self.objects.commit(branch.base)).tree, None
        if pinned and pinned != head.id and not branch:  # an earlier run chose another commit
            head = await self.objects.commit(pinned)
            tree = head.tree
        carried = (
            await carry(self.objects, task, branch.tip, branch.base, head, tree)
            if branch
            else Carried([], Merge(tree))
        )
        fill = self._catch_up if intact else self.fill
        present, _ = await together(uncommitted_work(self.objects, head, tree), fill(carried.files.tree))
        return Opening(
            head=head,
            on=None if on and number_of(task, on) else on,
            present=present,
            branch=branch,
            carried=carried.commits,
            start=await self.objects.chain(present, carried.commits),
            files=carried.files.tree,
            conflicts=sorted(carried.files.conflicts),
            left_out=snapshot.left_out,
            agents_branch=branch.name if branch else free_name(self._refs, task),
            users_tips=[commit for ref, commit in self._refs.items() if ref.startswith("refs/heads/")],
        )

    async def read_settings(self) -> None:
        """Must come before any call that reads or writes the tree's files, or merges."""
        asked = ("--show-scope", "-z", "--get-regexp", f"{_SHARED_SETTINGS}|{drivers.COMMANDS}")
        fields = await self._plain_git.fields("config", *asked, ok=(0, 1))
        scopes, settings = fields[::2], fields[1::2]
        self._settings = [
            setting
            for scope, setting in zip(scopes, settings, strict=True)
            if scope == "local" and not setting.startswith("merge.")
        ]
        (empty := self.state / "empty").mkdir(exist_ok=True)
        self.git = self._plain_git.using(*drivers.relocated(settings, self.repository, empty))

    async def fill(self, tree: str) -> None:
        """Writes only what differs, and also restores what was changed or deleted on disk."""
        await self.git.using("checkout.workers=0").run("read-tree", "--reset", "-u", tree)

    async def reset(self) -> list[str]:
        """Back to the user's last commit, with no trace of a run in its files. Gives their folders."""
        await asyncio.to_thread(_forget_objects, self.state / "objects")
        self.prepare()
        await self.read_settings()
        tree = (await self.objects.commit((await read_refs(self.git)).get("HEAD"))).tree
        await self.fill(tree)
        folders = ["", *await self.git.fields("ls-tree", "-r", "-d", "-z", "--name-only", tree)]
        await asyncio.to_thread(self._remove_git_folders, folders)
        return folders

    async def clean(self, keep: Iterable[str] = ()) -> None:
        await self.git.run("clean", "-ffdxq", *(f"--exclude={_pattern(path)}" for path in keep))

    async def untracked(self, *options: str) -> list[str]:
        return await self.git.fields("ls-files", "-z", "--others", *options)

    async def listing(self) -> bytes:
        return (await self.git.run("ls-files", "-z", "--stage")).stdout

    async def gitlinks(self) -> dict[str, str]:
        """The commit of each submodule, by path."""
        found = re.findall(rb"\x00%s (\w+) \d\t([^\0]+)" % GITLINK.encode(), b"\0" + await self.listing())
        return {os.fsdecode(path): commit.decode() for commit, path in found}

    def prepare(self, *also: Path) -> None:
        """Lets our git calls see the user's objects, and those in the given folders."""
        self.folder.mkdir(parents=True, exist_ok=True)
        for lock in self.state.glob("*.lock"):  # from a git that was killed
            lock.unlink()
        _write_alternates(self.state / "objects", self.repository.common_dir / "objects", *also)

    def create_git_folder(self, task: Task, opening: Opening, ignored: Iterable[str] = ()) -> None:
        """Gives the agent a clone of its own. Written directly, because this is on the way to every start."""
        git = self.folder / ".git"
        remove(git)
        branch = f"refs/heads/{opening.agents_branch}"
        _write_alternates(git / "objects", *self.object_folders)
        (git / "info").mkdir()
        (git / branch).parent.mkdir(parents=True)
        (git / "HEAD").write_text(f"ref: {branch}\n")
        if opening.start.id:
            (git / branch).write_text(f"{opening.start.id}\n")
        shared = (f"{commit} {ref}\n" for ref, commit in self._refs.items() if ref.startswith(_SHARED_REFS))
        (git / "packed-refs").write_bytes(os.fsencode("".join(shared)))
        own = [
            *(_FORMAT_VERSION, "commit.gpgsign\nfalse", "tag.gpgsign\nfalse", "gc.auto\n0"),
            *(f"user.name\n{task.agent}", f"user.email\n{address(task.agent)}"),
        ]
        (git / "config").write_bytes(os.fsencode("".join(map(_config_entry, self._settings + own))))
        for name in _SHARED_FILES:
            with suppress(FileNotFoundError):
                shutil.copyfile(self.repository.common_dir / name, git / name)
        with (git / "info/exclude").open("ab") as exclude:
            exclude.write(os.fsencode("\n".join(["", *map(_pattern, ignored), ""])))
        shutil.copy2(self.state / "index", git / "index")

    def reclaim_git_folder(self) -> bool:
        """Makes the agent's clone safe to read. False if the agent removed or replaced it."""
        git = self.folder / ".git"
        is_ours = (git / "objects/info/alternates").is_file() and not first_link(self.folder, ".git/objects")
        disarm(git)
        if is_ours:
            _write_alternates(git / "objects", *self.object_folders)
            formats = [setting for setting in self._settings if setting.startswith("extensions.")]
            (git / "config").write_text("".join(map(_config_entry, [_FORMAT_VERSION, *formats])))
        return is_ours

    async def _is_intact(self) -> bool:
        """Whether the files are as the index says. On one core, which the snapshot mostly leaves free."""
        await self.read_settings()
        if not (self.state / "index").exists():
            return False
        quiet = self.git.using("core.preloadIndex=false")
        return not (await quiet.run("diff-files", "--quiet", "--ignore-submodules", ok=(0, 1))).code

    async def _catch_up(self, tree: str) -> None:
        """`fill` for an intact folder. Naming a few files takes a quarter of the time of looking at all."""
        asked = ("--cached", "-z", "--no-renames", "--ignore-submodules=none")
        fields = await self.git.fields("diff-index", *asked, tree)
        modes, paths = fields[::2], set(fields[1::2])
        if len(paths) > FEW_FILES or any(GITLINK in line[:14] for line in modes) or _has_nested(paths):
            await self.fill(tree)
        elif paths:
            asked = ("--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul")
            listed = os.fsencode("\0".join(paths))
            await self.git.using(GIT_LITERAL_PATHSPECS="1").run(
                "restore", f"--source={tree}", *asked, stdin=listed
            )

    def _remove_git_folders(self, folders: list[str]) -> None:
        """`git clean` does not see one that lies beside tracked files."""
        for folder in folders:
            if os.path.lexists(git := self.folder / folder / ".git") and not first_link(self.folder, folder):
                remove(git)

    async def _look_around(self, task: Task) -> tuple[Commit, Branch | None]:
        self._refs = await read_refs(self.git)
        head = await self.objects.commit(self._refs.get("HEAD"))
        return head, await find_branch(self.git, self._refs, task)


def _forget_objects(objects: Path) -> None:
    """But for what git fetched for a partial clone: files that stay in the tree need their blobs."""
    fetched = {mark.stem for mark in objects.glob("pack/*.promisor")}
    for path in [*objects.glob("pack/*"), *objects.glob("*")]:
        if path.stem not in fetched and not (fetched and path.name == "pack"):
            remove(path)


def _has_nested(paths: set[str]) -> bool:
    """As when a file gives way to a folder."""
    return any(str(folder) in paths for path in paths for folder in PurePosixPath(path).parents)


def _write_alternates(objects: Path, *sources: Path) -> None:
    (objects / "info").mkdir(parents=True, exist_ok=True)
    (objects / "info/alternates").write_bytes(b"".join(os.fsencode(source) + b"\n" for source in sources))


def _pattern(path: str) -> str:
    """An ignore pattern for exactly this path."""
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path).replace("\n", "?")


def _config_entry(setting: str) -> str:
    """From the `name\\nvalue` that `git config -z` prints."""
    name, has_value, value = setting.partition("\n")
    section, _, rest = name.partition(".")
    subsection, _, key = rest.rpartition(".")
    header = f"[{section} {_quoted(subsection)}]" if subsection else f"[{section}]"
    return f"{header}\n\t{key} = {_quoted(value) if has_value else 'true'}\n"


def _quoted(value: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", value).replace("\n", "\\n") + '"'
