"""The parent of every process tree on Linux. It stays outside the sandbox, and nothing below it gets away.

As a subreaper it inherits each orphan, whatever that did to its session or environment. When the first
process exits, or on TERM, it ends all that is left and exits as the first process did.

It is on the way to every agent's start, so it imports nothing heavy. Its arguments are NAME=VALUE options,
`--` and the command; `sandbox.command_line` writes them.
"""

import _signal as signal  # type: ignore[import-not-found]  # `signal` imports `enum`, which doubles our start
import os
import sys
import time
import warnings  # noqa: F401 - `execvpe` imports it, when the sandbox may already hide it

from quarterdeck.process import devices, landlock
from quarterdeck.process.syscalls import SET_CHILD_SUBREAPER, SET_DUMPABLE, prctl

GRACE_SECONDS = 1.0
GIVE_UP_SECONDS = 6.0
CANNOT_START = 127
AWAITED = {signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP}
FROM_KEYBOARD = {signal.SIGINT, signal.SIGQUIT}


def main() -> None:
    end = sys.argv.index("--")
    options: dict[str, list[str]] = {"writable": [], "hidden": [], "readable": []}
    for option in sys.argv[1:end]:
        name, _, value = option.partition("=")
        options.setdefault(name, []).append(value)
    report = int(options["report"][0]) if "report" in options else None

    prctl(SET_CHILD_SUBREAPER, 1)
    signal.pthread_sigmask(signal.SIG_BLOCK, AWAITED | FROM_KEYBOARD)
    first = os.fork()
    if not first:
        _become(sys.argv[end + 1 :], options, report)
    os.closerange(0, (report or 2) + 1)  # so that the pipes end when the tree's ends of them do

    statuses: dict[int, int] = {}
    while first not in statuses and signal.sigwait(AWAITED) == signal.SIGCHLD:
        statuses = _reap()
    statuses |= _end_descendants()
    _exit_as(statuses.get(first, signal.SIGKILL))


def _become(argv: list[str], options: dict[str, list[str]], report: int | None) -> None:
    """Why it could not start goes to the descriptor `report`, or else to the terminal."""
    try:
        if report:
            os.set_inheritable(report, False)
            os.setsid()  # a signal to its own group must not reach the warden
        environment = _original_environment()
        if "devices" in options:
            devices.make_private()
        if "landlock" in options:
            abi = int(options["landlock"][0])
            landlock.confine(abi, options["writable"], options["hidden"], options["readable"])
        for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT):  # Python has changed these
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        os.execvpe(argv[0], argv, environment)
    except OSError as error:
        problem = f"{error.errno} {error.strerror}" if report else f"{argv[0]}: {error.strerror}\n"
        os.write(report or 2, os.fsencode(problem))
    os._exit(CANNOT_START)


def _original_environment() -> dict[bytes, bytes]:
    """Python adds LC_CTYPE to its own."""
    with open("/proc/self/environ", "rb") as file:
        return dict(entry.partition(b"=")[::2] for entry in file.read().split(b"\0") if entry)


def _reap() -> dict[int, int]:
    """The status of each child that has ended."""
    statuses = {}
    while _has_children() and (ended := os.waitpid(-1, os.WNOHANG))[0]:
        statuses[ended[0]] = ended[1]
    return statuses


def _has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _end_descendants() -> dict[int, int]:
    """TERM, then KILL. What that does not end is stuck in the kernel, or is another user's."""
    statuses: dict[int, int] = {}
    asked: set[int] = set()
    started = time.monotonic()
    while _has_children() and (waited := time.monotonic() - started) < GIVE_UP_SECONDS:
        is_late = waited > GRACE_SECONDS
        for pid in _descendants():
            if is_late or pid not in asked:
                asked.add(pid)
                try:
                    os.kill(pid, signal.SIGKILL if is_late else signal.SIGTERM)
                except OSError:
                    continue
        signal.sigtimedwait({signal.SIGCHLD}, 0.05)
        statuses |= _reap()
    return statuses


def _descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
                parent = int(file.read(512).rpartition(b")")[2].split()[1])
        except (OSError, IndexError):
            continue
        children.setdefault(parent, []).append(int(pid))
    found = [os.getpid()]
    for member in found:
        found += children.pop(member, [])
    return found[1:]


def _exit_as(status: int) -> None:
    code = os.waitstatus_to_exitcode(status)
    if code < 0:
        prctl(SET_DUMPABLE, 0)  # no core file of ours in the checkout
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {-code})
        os.kill(os.getpid(), -code)
    os._exit(code)
