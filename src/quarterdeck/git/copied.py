"""Copies the ignored files that a project lists, such as `.env`."""

import os
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from quarterdeck.git.planted import is_behind_link
from quarterdeck.process.files import remove


def listed_files(root: Path, project_folder: Path, patterns: Iterable[str]) -> list[str]:
    """The files that match in the project's folder, by their path from the top of the repository."""
    inside = (Path(pattern) for pattern in patterns if not Path(pattern).is_absolute())
    matches = (match for path in inside if path.parts for match in (root / project_folder).glob(str(path)))
    files = (file for match in matches for file in (match.rglob("*") if match.is_dir() else [match]))
    names = (Path(os.path.relpath(file, root)) for file in files if file.is_file())
    return sorted({name.as_posix() for name in names if not {".git", ".."} & set(name.parts)})


def copy_ignored(root: Path, tree: Path, paths: Iterable[str], installed: Collection[str]) -> list[str]:
    """What is in the checkout already is not ignored, unless the setup command made it."""
    copied = []
    for path in paths:
        copy = tree / path
        if (path in installed or not os.path.lexists(copy)) and not is_behind_link(tree, path):
            copy.parent.mkdir(parents=True, exist_ok=True)
            remove(copy)
            shutil.copy2(root / path, copy)
            copied.append(path)
    return copied
