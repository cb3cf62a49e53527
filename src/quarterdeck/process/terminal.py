"""Runs an interactive program on a terminal of its own, relayed to the user's.

On the user's own terminal a confined program could push keystrokes, which their shell would then run.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

CHUNK_BYTES = 1 << 16


def run_on_terminal(argv: Sequence[str], cwd: str, env: Mapping[str, str]) -> None:
    if sys.platform == "win32":  # nothing is confined there
        subprocess.run(argv, cwd=cwd, env=env)
        return
    import termios
    import tty

    keyboard, (ours, theirs) = sys.stdin.fileno(), os.openpty()
    settings = termios.tcgetattr(keyboard)
    termios.tcsetattr(theirs, termios.TCSANOW, settings)

    def resize(*_: object) -> None:
        termios.tcsetwinsize(ours, termios.tcgetwinsize(keyboard))

    resize()
    process = subprocess.Popen(
        argv, cwd=cwd, env=env, preexec_fn=lambda: os.login_tty(theirs), pass_fds=[theirs]
    )
    os.close(theirs)
    earlier = signal.signal(signal.SIGWINCH, resize)
    tty.setraw(keyboard, termios.TCSANOW)
    try:
        with suppress(OSError):  # how Linux says that the program's end is closed
            _relay(keyboard, ours)
    finally:
        signal.signal(signal.SIGWINCH, earlier)
        os.close(ours)
        termios.tcsetattr(keyboard, termios.TCSAFLUSH, settings)
    process.wait()


def _relay(keyboard: int, program: int) -> None:
    """Typing waits in memory, since a program that is itself writing may not read."""
    import select

    os.set_blocking(program, False)
    typed = b""
    while True:
        readable, writable, _ = select.select([keyboard, program], [program] if typed else [], [])
        if writable:
            typed = typed[os.write(program, typed) :]
        for source in readable:
            if not (data := os.read(source, CHUNK_BYTES)):
                return
            if source == keyboard:
                typed += data
            else:
                sys.stdout.buffer.write(data)
                sys.stdout.buffer.flush()
