"""What a confined process may touch."""

import os
from collections.abc import Callable
from functools import cache
from typing import Literal

from msgspec import Struct, structs

Access = Literal["hidden", "readable", "writable"]


class Policy(Struct, frozen=True):
    """Absolute paths, each with all that is below it. What is in no list can be read and not written.

    Inside a hidden path, only a readable or writable one that is at least as deep is open.
    """

    writable: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    readable: tuple[str, ...] = ()
    keychain: bool = False
    """Whether the macOS keychain answers."""

    def resolved(self) -> "Policy":
        """The systems judge a file by where it really is, so a hidden link hides what it leads to."""
        resolve = resolver()
        writable, hidden, readable = (
            tuple(dict.fromkeys(map(resolve, paths))) for paths in (self.writable, self.hidden, self.readable)
        )
        return structs.replace(self, writable=writable, hidden=hidden, readable=readable)

    def access(self, path: str) -> Access:
        """For a resolved policy, and a path that is free of links."""
        is_readable = False
        while path not in self.writable:
            is_readable = is_readable or path in self.readable
            if path in self.hidden:
                return "readable" if is_readable else "hidden"
            path = path.rpartition(os.sep)[0]
            if not path:
                return "writable" if os.sep in self.writable else "readable"
        return "writable"


def resolver() -> Callable[[str], str]:
    """`realpath` for many paths at one moment: it looks at each folder once."""

    @cache
    def resolve(path: str) -> str:
        parent, _, name = path.rpartition(os.sep)
        if not parent or name in ("", ".", "..") or os.path.islink(path):  # noqa: PTH114
            return os.path.realpath(path)
        return resolve(parent).removesuffix(os.sep) + os.sep + name

    return resolve
