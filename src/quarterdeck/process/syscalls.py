"""The Linux calls that Python does not wrap. The warden imports this, so it imports nothing heavy."""

import ctypes
import os

_libc = ctypes.CDLL(None, use_errno=True)

SET_DUMPABLE, SET_CHILD_SUBREAPER, SET_NO_NEW_PRIVS = 4, 36, 38


def call(function: str, *arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(word) if isinstance(word, int) else word for word in arguments]
    result: int = getattr(_libc, function)(*words)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{function}: {os.strerror(number)}")
    return result


def prctl(option: int, value: int) -> None:
    call("prctl", option, value, 0, 0, 0)


def keep_capabilities(kept: int) -> None:
    """Drops all but those of the first 32 whose bits are set."""
    header = (ctypes.c_uint32 * 2)(0x20080522, 0)
    sets = (ctypes.c_uint32 * 6)()  # effective, permitted and inheritable; then their upper halves
    if _libc.capget(header, sets):
        raise OSError(ctypes.get_errno(), "capget failed")
    sets[:] = [sets[0] & kept, sets[1] & kept, 0, 0, 0, 0]
    call("capset", bytes(header), bytes(sets))
