"""The parent of every process tree on Linux. It stays outside the sandbox, and nothing below it gets away.

As a subreaper it inherits each orphan, whatever that did to its session or environment. When the first
process exits, or on TERM, it ends all that is left and exits as the first process did.

It may be on the way to an agent's start, so it imports nothing heavy. Its order is NAME=VALUE options, `--`
and the command. Those are its arguments, or they come from the socket that its one argument names.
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
    report = None if "--" in sys.argv else int(sys.argv[1])
    order = _read_order(report) if report else sys.argv[1:]
    if "--" not in order:  # it was started ahead, and is not needed
        return
    end = order.index("--")
    options: dict[str, list[str]] = {"writable": [], "hidden": [], "readable": []}
    for option in order[:end]:
        name, _, value = option.partition("=")
        options.setdefault(name, []).append(value)

    prctl(SET_CHILD_SUBREAPER, 1)
    signal.pthread_sigmask(signal.SIG_BLOCK, AWAITED | FROM_KEYBOARD)
    first = os.fork()
    if not first:
        _become(order[end + 1 :], options, report)
    os.closerange(0, (report or 2) + 1)  # so that the pipes end when the tree's ends of them do

    statuses: dict[int, int] = {}
    while first not in statuses and signal.sigwait(AWAITED) == signal.SIGCHLD:
        statuses = _reap()
    statuses |= _end_descendants()
    _exit_as(statuses.get(first, signal.SIGKILL))


def _read_order(socket: int) -> list[str]:
    """Nothing unless it is whole, which its last word shows: its sender may have died."""
    with open(socket, "rb", closefd=False) as stream:
        *words, ending, rest = ["", "", *os.fsdecode(stream.read()).split("\0")]
    return words[2:] if (ending, rest) == ("end", "") else []


def _become(argv: list[str], options: dict[str, list[str]], report: int | None) -> None:
    """Why it could not start goes to the descriptor `report`, or else to the terminal."""
    try:
        if report:
            os.set_inheritable(report, False)
            os.setsid()  # a signal to its own group must not reach the warden
            os.chdir(options["cwd"][0])
        environment = dict(entry.split("=", 1) for entry in options.get("env") or _original_environment())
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


def _original_environment() -> list[str]:
    """Python adds LC_CTYPE to its own."""
    with open("/proc/self/environ", "rb") as file:
        return [entry for entry in os.fsdecode(file.read()).split("\0") if "=" in entry]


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
