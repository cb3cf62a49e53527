"""Takes out of a tree what an agent or a setup command could have put there to mislead the runner.

The runner is not confined. It would follow a link to anywhere, wait on a pipe for ever, and its git would
obey the settings in a `.git` folder. All of this assumes that no process is working in the tree.
"""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from quarterdeck.process.files import remove

# Each can send git to another folder, or tell it untruths about commits.
_REDIRECTIONS = (
    *("config", "config.worktree", "commondir", "objects/info"),
    *("objects/pack/multi-pack-index", "objects/pack/multi-pack-index.d"),
)


def first_link(tree: Path, path: str | PurePosixPath) -> Path | None:
    """On the way from the tree to the path, that included."""
    for name in PurePosixPath(path).parts:
        if (tree := tree / name).is_symlink():
            return tree
    return None


def is_behind_link(tree: Path, path: str) -> bool:
    return first_link(tree, PurePosixPath(path).parent) is not None


def remove_pipes(tree: Path) -> None:
    """And sockets. git can record neither."""
    for entry in _odd_entries(tree):
        if not entry.is_symlink():
            Path(entry).unlink()


def disarm(git_folder: Path) -> None:
    """Leaves refs, index and objects, as plain files."""
    if git_folder.is_symlink() or not git_folder.is_dir():
        remove(git_folder)
        return
    for entry in _odd_entries(git_folder):
        Path(entry).unlink()
    for name in _REDIRECTIONS:
        with suppress(NotADirectoryError):
            remove(git_folder / name)


def adopt_large_files(source: Path, store: Path) -> None:
    """Adds to an LFS store the files that it lacks and that are what their names say."""
    for file in source.glob("*/*/*"):
        copy = store / file.name[:2] / file.name[2:4] / file.name
        if file.is_file() and not copy.exists():
            with file.open("rb") as content:
                is_genuine = hashlib.file_digest(content, "sha256").hexdigest() == file.name
            if is_genuine:
                copy.parent.mkdir(parents=True, exist_ok=True)
                Path(shutil.copyfile(file, copy.with_suffix(".part"))).replace(copy)


def _odd_entries(top: Path) -> Iterator[os.DirEntry[str]]:
    """All that is neither a file nor a folder."""
    waiting = [os.fspath(top)]
    while waiting:
        folder = waiting.pop()
        if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):  # git may reach what cannot be listed
            with suppress(OSError):
                Path(folder).chmod(Path(folder).stat().st_mode | 0o700)
        with suppress(FileNotFoundError, PermissionError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                elif not entry.is_file(follow_symlinks=False):
                    yield entry
