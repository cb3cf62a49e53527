"""What a setup command installed in a checkout, so that it can be kept and nothing else with it."""

import os
import stat
from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec import Struct, field

from quarterdeck.git.planted import is_behind_link
from quarterdeck.git.state import load, save
from quarterdeck.process.files import remove

Stamp = tuple[int, int, int]


class Installed(Struct):
    roots: list[str] = field(default_factory=list)
    """The untracked files and folders that the command made."""
    stamps: dict[str, Stamp] = field(default_factory=dict)
    """For everything in those."""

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


class Summary(Struct):
    """Kept apart from the stamps, which are too many to read on the way to every start."""

    fingerprint: str | None = None
    """None unless the command succeeded."""
    roots: list[str] = field(default_factory=list)
    unignored: list[str] = field(default_factory=list)
    """What git would offer the agent to commit."""


class Setup:
    """The record of the last setup command in a tree."""

    def __init__(self, tree: Path, state: Path) -> None:
        self._tree = tree
        self._state = state

    @property
    def succeeded(self) -> bool:
        return self.summary().fingerprint is not None

    def summary(self) -> Summary:
        return load(self._state / "summary.json", Summary) or Summary()

    def installed(self) -> Installed:
        return load(self._state / "installed.json", Installed) or Installed()

    def is_for(self, fingerprint: str) -> bool:
        summary = self.summary()
        roots_exist = all(os.path.lexists(self._tree / root) for root in summary.roots)
        return summary.fingerprint == fingerprint and roots_exist

    def record(
        self, fingerprint: str | None, made: list[str], unignored: list[str], copied: Collection[str]
    ) -> None:
        copied = set(copied)
        roots = [root for root in made if root not in copied]
        stamps = {path: stamp for path, stamp in _walk(self._tree, roots) if path not in copied}
        self._state.mkdir(exist_ok=True)
        save(self._state / "installed.json", Installed(roots, stamps))
        save(self._state / "summary.json", Summary(fingerprint, roots, unignored))

    def restore(self) -> None:
        """Removes what a run added to the installed files, or forgets them if it changed any."""
        if not (self.succeeded and self.installed().restore(self._tree)):
            self.forget()

    def forget(self) -> None:
        for name in ("summary.json", "installed.json"):
            (self._state / name).unlink(missing_ok=True)


def _stamp(path: Path | str) -> Stamp:
    found = os.lstat(path)
    return (
        (found.st_mode, 0, 0)
        if stat.S_ISDIR(found.st_mode)
        else (found.st_mode, found.st_size, found.st_mtime_ns)
    )


def _walk(tree: Path, roots: list[str]) -> Iterator[tuple[str, Stamp]]:
    """A folder comes before what it holds, and may be removed in between."""
    waiting = [root for root in roots if not is_behind_link(tree, root)]
    while waiting:
        path = waiting.pop()
        try:
            stamp = _stamp(f"{tree}/{path}")
            yield path, stamp
            if stat.S_ISDIR(stamp[0]):
                waiting += (f"{path}/{entry.name}" for entry in os.scandir(f"{tree}/{path}"))
        except (FileNotFoundError, NotADirectoryError):
            continue
