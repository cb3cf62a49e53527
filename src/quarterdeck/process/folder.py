"""Works in a folder that a confined process can change at any moment, without ever following its links."""

import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import NamedTuple

IS_SUPPORTED = sys.platform != "win32"
MAX_FILE_BYTES = 32 << 20


class Content(NamedTuple):
    data: bytes
    modified_ns: int


class Folder:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    @classmethod
    @contextmanager
    def at(cls, path: Path) -> Iterator["Folder"]:
        """The path itself is trusted."""
        if path.stat().st_mode & stat.S_IRWXU != stat.S_IRWXU:
            path.chmod(0o700)  # its tenant may have locked it
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
        try:
            yield cls(descriptor)
        finally:
            os.close(descriptor)

    @contextmanager
    def below(self, path: PurePath | str) -> Iterator["Folder"]:
        """Makes real folders all the way, in place of anything else."""
        parts = PurePath(path).parts
        if not parts:
            yield self
            return
        found = self.stat(parts[0])
        if not (found and stat.S_ISDIR(found.st_mode)):
            with suppress(FileNotFoundError, IsADirectoryError):
                os.unlink(parts[0], dir_fd=self._descriptor)
            with suppress(FileExistsError):
                os.mkdir(parts[0], 0o700, dir_fd=self._descriptor)
        elif found.st_mode & stat.S_IRWXU != stat.S_IRWXU:
            os.chmod(parts[0], 0o700, dir_fd=self._descriptor, follow_symlinks=False)
        descriptor = os.open(parts[0], os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=self._descriptor)
        try:
            with Folder(descriptor).below(PurePath(*parts[1:])) as folder:
                yield folder
        finally:
            os.close(descriptor)

    def names(self) -> list[str]:
        return os.listdir(self._descriptor)

    def stat(self, name: str) -> os.stat_result | None:
        try:
            return os.lstat(name, dir_fd=self._descriptor)
        except FileNotFoundError:
            return None

    def link_target(self, name: str) -> str | None:
        try:
            return os.readlink(name, dir_fd=self._descriptor)
        except OSError:
            return None

    def read(self, name: str) -> Content | None:
        """None for anything but an ordinary file of a sensible size."""
        try:
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=self._descriptor)
        except OSError:
            return None
        try:
            found = os.fstat(descriptor)
            if not stat.S_ISREG(found.st_mode) or found.st_size > MAX_FILE_BYTES:
                return None
            return Content(os.read(descriptor, found.st_size), found.st_mtime_ns)
        finally:
            os.close(descriptor)

    def write(self, name: str, content: Content, mode: int = 0o600) -> None:
        """Replaces what is there in one step."""
        draft = f".{secrets.token_hex(8)}"
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=self._descriptor)
        with open(descriptor, "wb") as file:
            file.write(content.data)
            file.flush()
            os.utime(descriptor, ns=(content.modified_ns, content.modified_ns))
        if (found := self.stat(name)) and stat.S_ISDIR(found.st_mode):
            self.remove(name)
        os.replace(draft, name, src_dir_fd=self._descriptor, dst_dir_fd=self._descriptor)

    def link(self, name: str, target: Path) -> None:
        """Leaves what is there already."""
        with suppress(FileExistsError):
            os.symlink(target, name, dir_fd=self._descriptor)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            if (found := self.stat(name)) and stat.S_ISDIR(found.st_mode):
                shutil.rmtree(name, dir_fd=self._descriptor)
            else:
                os.unlink(name, dir_fd=self._descriptor)
