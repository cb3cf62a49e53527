"""Confines this process with Landlock. The warden imports this, so it imports nothing heavy."""

import os
import stat
import sys

from quarterdeck.process.syscalls import SET_NO_NEW_PRIVS, call, keep_capabilities, prctl

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
# The versions of Landlock that brought what we use.
WITH_TRUNCATE, WITH_IOCTL, WITH_SCOPES, WITH_SOCKETS = 3, 5, 6, 9

WRITE, READ, TRUNCATE, IOCTL, CONNECT = 1 << 1, 1 << 2, 1 << 14, 1 << 15, 1 << 16
MAKE_DEVICES = 1 << 6 | 1 << 11
CHANGE_FOLDER = sum(1 << bit for bit in (4, 5, 7, 8, 9, 10, 12, 13))
FILE_RIGHTS = WRITE | READ | TRUNCATE | IOCTL | CONNECT
ABSTRACT_SOCKETS_AND_SIGNALS = 0b11

DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm")
# Through these the C library looks up hosts and users.
NAME_SERVICES = ("/var/run/nscd", "/run/systemd/resolve", "/run/systemd/userdb", "/var/lib/sss/pipes/nss")
# What root needs to unpack archives and run servers: CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, SETGID,
# SETUID and NET_BIND_SERVICE. Most of the others lead out of the sandbox.
KEPT_CAPABILITIES = sum(1 << bit for bit in (0, 1, 3, 4, 5, 6, 7, 10))
CROWD = 2000


def version() -> int:
    """0 where the kernel has no Landlock, or has it switched off."""
    try:
        return call("syscall", CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def confine(abi: int, writable: list[str], hidden: list[str], readable: list[str]) -> None:
    """Holds for all that this process starts. The paths must be free of links."""
    rules = _Ruleset(abi, [*hidden, "/dev"])
    for path in ("/", *readable):
        rules.allow(path, READ)
    for path in (*writable, *(os.path.realpath(f"/dev/{name}") for name in DEVICES)):
        rules.allow(path, FILE_RIGHTS | CHANGE_FOLDER)
    for path in NAME_SERVICES:
        rules.allow(os.path.realpath(path), CONNECT)
    for stream in filter(os.isatty, range(3)):  # for /dev/stdout and the like
        rules.add(stream, FILE_RIGHTS)
    prctl(SET_NO_NEW_PRIVS, 1)
    keep_capabilities(KEPT_CAPABILITIES)
    call("syscall", RESTRICT_SELF, rules.descriptor, 0)


class _Ruleset:
    """Listing folders is not restricted: Node, Bun and esbuild read every parent of the current one."""

    def __init__(self, abi: int, hidden: list[str]) -> None:
        self._handled = READ | WRITE | TRUNCATE | CHANGE_FOLDER | MAKE_DEVICES
        self._handled |= (IOCTL if abi >= WITH_IOCTL else 0) | (CONNECT if abi >= WITH_SOCKETS else 0)
        scopes = ABSTRACT_SOCKETS_AND_SIGNALS if abi >= WITH_SCOPES else 0
        attributes = b"".join(word.to_bytes(8, sys.byteorder) for word in (self._handled, 0, scopes))
        self.descriptor = call("syscall", CREATE_RULESET, attributes, len(attributes), 0)
        self._hidden = set(hidden)
        self._ways_to_hidden: dict[str, set[str]] = {}
        for path in hidden:
            while path != "/":
                parent = os.path.dirname(path)
                self._ways_to_hidden.setdefault(parent, set()).add(path)
                path = parent

    def allow(self, path: str, rights: int) -> None:
        """Landlock only allows, so a folder with something hidden in it is allowed entry by entry."""
        if ways := self._ways_to_hidden.get(path):
            for entry in ways.union(_entries(path)) - self._hidden:
                self.allow(entry, rights)
            return
        try:
            # A link needs no rule: what it leads to has its own, or is hidden.
            target = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        except OSError:
            return
        self.add(target, rights)
        os.close(target)

    def add(self, target: int, rights: int) -> None:
        mode = os.fstat(target).st_mode
        rights &= self._handled if stat.S_ISDIR(mode) else self._handled & FILE_RIGHTS
        if rights and not stat.S_ISLNK(mode):
            rule = rights.to_bytes(8, sys.byteorder) + target.to_bytes(4, sys.byteorder)
            call("syscall", ADD_RULE, self.descriptor, 1, rule, 0)


def _entries(folder: str) -> list[str]:
    """Nothing for a crowded public folder such as /tmp, which would slow down every start."""
    found: list[str] = []
    try:
        is_public = os.stat(folder).st_mode & stat.S_ISVTX
        with os.scandir(folder) as entries:
            for entry in entries:
                if is_public and len(found) == CROWD:
                    return []
                found.append(entry.path)
    except OSError:
        return []
    return found
