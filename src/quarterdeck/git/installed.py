"""What a setup command installed in a checkout, so that it can be kept and nothing else with it."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct, field

from quarterdeck.process.files import remove

Stamp = tuple[int, int, int]


class Installed(Struct):
    roots: list[str] = field(default_factory=list)
    """The untracked files and folders that the command made."""
    stamps: dict[str, Stamp] = field(default_factory=dict)
    """For everything in those."""

    @classmethod
    def survey(cls, tree: Path, roots: list[str]) -> "Installed":
        return cls(roots, dict(_walk(tree, roots)))

    def is_untouched(self, tree: Path, path: str) -> bool:
        try:
            return path in self.stamps and self.stamps[path] == _stamp(tree / path)
        except OSError:
            return False

    def restore(self, tree: Path) -> bool:
        """Removes what a run added. False if it changed or deleted something, so setup must run again."""
        intact = 0
        for path, stamp in _walk(tree, self.roots):
            if path not in self.stamps:
                remove(tree / path)
            elif stamp == self.stamps[path]:
                intact += 1
            else:
                return False
        return intact == len(self.stamps)


def _stamp(path: Path | str) -> Stamp:
    found = os.lstat(path)
    return (
        (found.st_mode, 0, 0)
        if stat.S_ISDIR(found.st_mode)
        else (found.st_mode, found.st_size, found.st_mtime_ns)
    )


def _walk(tree: Path, roots: list[str]) -> Iterator[tuple[str, Stamp]]:
    """A folder comes before what it holds, and may be removed in between."""
    waiting = list(roots)
    while waiting:
        path = waiting.pop()
        try:
            stamp = _stamp(f"{tree}/{path}")
            yield path, stamp
            if stat.S_ISDIR(stamp[0]):
                waiting += (f"{path}/{entry.name}" for entry in os.scandir(f"{tree}/{path}"))
        except (FileNotFoundError, NotADirectoryError):
            continue
