"""Furnishes an agent's home folder: links to what the user has, and room for what tools write."""

import posixpath
from collections.abc import Collection
from pathlib import Path

from quarterdeck.confine.places import CACHES, COPIED, EXTENSIBLE, UserHome, entries, is_within, parents_of
from quarterdeck.confine.state import SETTINGS_FILES, State
from quarterdeck.process.folder import Content, Folder
from quarterdeck.process.policy import Policy, resolver


class Furnisher:
    def __init__(
        self, user: UserHome, state: State, own: Collection[str], granted: Collection[Path], policy: Policy
    ) -> None:
        """`own` is where the CLI keeps its state. The policy is a resolved one."""
        self._user = user
        self._state = state
        self._granted = granted
        self._policy = policy
        self._resolve = resolver()
        self._own = {*CACHES, *own}
        self._copied = {*COPIED, *state.settings_files}
        self._shown = {*EXTENSIBLE, *state.settings_folders}
        folders = {*self._shown, *state.folders, *user.moved}
        self._real = folders | parents_of(self._own | self._copied | folders)
        self._needed = {*state.folders, *user.moved} | parents_of((*state.folders, *user.moved))

    def furnish(self, folder: Folder, part: str = "", is_own: bool = False) -> None:
        is_own = part not in self._shown and (is_own or part in self._own)
        present = set(folder.names())
        users = {entry.name for entry in entries(self._user.place(part))}
        needed = {posixpath.basename(inner) for inner in self._needed if posixpath.dirname(inner) == part}
        for name in present | users | needed:
            inner = posixpath.join(part, name)
            source = self._user.place(inner)
            if inner in self._needed or (inner in self._real and self._is_folder_to_enter(source)):
                with folder.below(name) as below:
                    self.furnish(below, inner, is_own)
            elif inner in self._copied and source.is_file() and self._is_open(source):
                _copy(source, folder, name)
            elif name in users and self._is_linked(inner, source, is_own):
                if name not in present:
                    folder.link(name, source)
            elif folder.link_target(name) == str(source) or self._is_stale_setting(part, name):
                folder.remove(name)

    def _is_folder_to_enter(self, source: Path) -> bool:
        return source.is_dir() and source not in self._granted

    def _is_linked(self, part: str, source: Path, is_own: bool) -> bool:
        """Tools cope better with a file that is missing than with one that they may not read."""
        if any(is_within(str(path), str(source)) for path in self._granted if not is_own or path == source):
            return part not in self._own or source in self._granted
        return not is_own and part not in self._own and self._is_open(source)

    def _is_open(self, source: Path) -> bool:
        return self._policy.access(self._resolve(str(source))) != "hidden"

    def _is_stale_setting(self, part: str, name: str) -> bool:
        """The user has no such file, so they deleted it or an agent wrote it."""
        return part in self._state.folders and bool(SETTINGS_FILES.fullmatch(name))


def _copy(source: Path, folder: Folder, name: str) -> None:
    try:
        found = source.stat()
        content = Content(source.read_bytes(), found.st_mtime_ns)
    except OSError:  # the user's own tools cannot read it either
        return
    if folder.read(name) != content:
        folder.write(name, content, found.st_mode & 0o700 | 0o600)
