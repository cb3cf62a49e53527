"""On the path of every `qd` call, so it imports nothing heavy."""

import os
import sys


def is_alive(pid: int) -> bool:
    """Whether a process of this user has that id."""
    if sys.platform == "win32":  # there, os.kill ends the process whatever the signal
        import psutil

        return psutil.pid_exists(pid)
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True
