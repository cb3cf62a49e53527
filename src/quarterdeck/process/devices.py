"""Gives a process terminals and shared memory of its own, in a mount namespace.

Landlock cannot tell a terminal that the process will make from one that the user is typing in.
"""

import os

from quarterdeck.process.syscalls import call

NEW_MOUNTS, NEW_USERS = 0x20000, 0x10000000
NO_SETUID, NO_DEVICES, RECURSIVE, RECEIVE_ONLY = 2, 4, 1 << 14, 1 << 19


def make_private() -> None:
    """Where the system forbids it, this may fail half way. Try it in a throwaway process first."""
    user, group = os.geteuid(), os.getegid()
    call("unshare", NEW_MOUNTS | (NEW_USERS if user else 0))
    if user:
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, text in maps.items():
            with open(f"/proc/self/{name}", "wb") as file:
                file.write(text.encode())
    call("mount", None, b"/", None, RECURSIVE | RECEIVE_ONLY, None)
    call("mount", b"devpts", b"/dev/pts", b"devpts", NO_SETUID, b"newinstance,ptmxmode=0666,mode=0600")
    call("mount", b"tmpfs", b"/dev/shm", b"tmpfs", NO_SETUID | NO_DEVICES, None)
