"""Which sandbox this system has, and the command line that runs a program in it."""

import errno
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from quarterdeck.process import seatbelt
from quarterdeck.process.policy import Policy as Policy

HAS_WARDEN = sys.platform == "linux"
if HAS_WARDEN:
    from quarterdeck.process import landlock


@cache
def sandbox_name() -> str | None:
    """None also for a Landlock so old that it would let any file be emptied."""
    if HAS_WARDEN:
        return "Landlock" if landlock.version() >= landlock.WITH_TRUNCATE else None
    return "Seatbelt" if seatbelt.works() else None


def sandbox_gaps() -> list[str]:
    """What the sandbox leaves open here, and closes on other systems."""
    if sandbox_name() != "Landlock":
        return []
    abi = landlock.version()
    gaps = {
        "Agents can reach local sockets such as those of Docker, ssh-agent and D-Bus, and through some of"
        " them leave the sandbox; Linux 7.1 closes them.": abi < landlock.WITH_SOCKETS,
        "Agents can send signals to your other processes and reach abstract sockets such as X11's;"
        " Linux 6.12 stops that.": abi < landlock.WITH_SCOPES,
        "Agents can open your other terminals and shared memory, because this system does not let"
        " Quarterdeck make a mount namespace.": not _can_have_private_devices(),
    }
    return [gap for gap, is_open in gaps.items() if is_open]


def command_line(argv: Sequence[str], policy: Policy | None) -> list[str]:
    """Runs `argv` under the policy, and on Linux under the warden. It can be run on a terminal."""
    if HAS_WARDEN:
        return [*WARDEN, *warden_options(policy), "--", *argv]
    _require_sandbox(policy)
    return seatbelt.command_line(argv, policy.resolved()) if policy else list(argv)


def warden_options(policy: Policy | None) -> list[str]:
    _require_sandbox(policy)
    if policy is None:
        return []
    resolved = policy.resolved()
    paths = (
        f"{kind}={path}" for kind in ("writable", "hidden", "readable") for path in getattr(resolved, kind)
    )
    return [f"landlock={landlock.version()}", *(["devices"] if _can_have_private_devices() else []), *paths]


def _require_sandbox(policy: Policy | None) -> None:
    if policy and not sandbox_name():
        raise OSError(errno.ENOSYS, "This system has no sandbox")


@cache
def _can_have_private_devices() -> bool:
    return not subprocess.run(_bare_python("devices", "make_private"), capture_output=True).returncode


def _bare_python(module: str, function: str) -> list[str]:
    """It runs unconfined in an agent's folder, so it must import nothing from there or by its variables."""
    root = str(Path(__file__).parents[2])
    code = f"import sys; sys.path.append({root!a}); from quarterdeck.process.{module} import {function}"
    return [sys.executable, "-I", "-S", "-c", f"{code}; {function}()"]


WARDEN = _bare_python("warden", "main")
