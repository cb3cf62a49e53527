"""Runs a command as on a system with no Landlock: a seccomp filter answers its calls with ENOSYS.

subprocess.run([*WITHOUT_SANDBOX, "qd", "doctor"])
"""

import ctypes
import errno
import os
import struct
import sys

WITHOUT_SANDBOX = (sys.executable, "-I", "-S", __file__)

FIRST_CALL, LAST_CALL = 444, 446
LOAD, JUMP_IF_ABOVE, JUMP_IF_AT_LEAST, RETURN = 0x20, 0x25, 0x35, 0x06
FAIL, ALLOW = 0x00050000, 0x7FFF0000
SET_SECCOMP, SET_NO_NEW_PRIVS, FILTER_MODE = 22, 38, 2


def remove_landlock():
    steps = [
        (LOAD, 0, 0, 0),
        (JUMP_IF_AT_LEAST, 0, 2, FIRST_CALL),
        (JUMP_IF_ABOVE, 1, 0, LAST_CALL),
        (RETURN, 0, 0, FAIL | errno.ENOSYS),
        (RETURN, 0, 0, ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    prctl, word = ctypes.CDLL(None, use_errno=True).prctl, ctypes.c_long
    if prctl(SET_NO_NEW_PRIVS, *map(word, (1, 0, 0, 0))) or prctl(SET_SECCOMP, word(FILTER_MODE), program):
        raise OSError(ctypes.get_errno(), "Cannot install the seccomp filter")


if __name__ == "__main__":
    remove_landlock()
    os.execvp(sys.argv[1], sys.argv[1:])
