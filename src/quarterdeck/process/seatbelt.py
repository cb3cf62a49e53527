"""Confines a command with Seatbelt, the sandbox of macOS."""

import os
import subprocess
from collections.abc import Sequence

from quarterdeck.process.policy import Policy

PROGRAM = "/usr/bin/sandbox-exec"

# Any other service could act for the process: start a program, read the clipboard, change a setting.
SERVICES = (
    *("system.opendirectoryd.libinfo", "system.opendirectoryd.membership", "bsd.dirhelper"),
    *("system.notification_center", "system.logger", "logd", "FSEvents", "PowerManagement.control"),
    *("SystemConfiguration.configd", "SystemConfiguration.DNSConfiguration", "dnssd.service", "networkd"),
    *("trustd", "trustd.agent", "ocspd", "sysmond", "fonts"),
)
KEYCHAIN_SERVICES = ("SecurityServer", "securityd.xpc")

BASE = """\
(version 1)
(allow default)
(deny file-write* file-link appleevent-send lsopen job-creation user-preference-write mach-lookup)
(deny signal mach-priv-task-port)
(allow signal mach-priv-task-port (target same-sandbox))
(deny network-outbound (remote unix-socket))
(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))
(deny file-read-data (regex #"^/dev/(r?disk|tty.|bpf)"))
(allow file-read-data file-write-data
    (regex #"^/dev/(null|zero|tty|ptmx|dtracehelper|stdout|stderr|fd/[0-9]+)$"))
(allow file-read-data file-write*
    (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))"""

RULES = {
    "hidden": (
        "(deny file-write* file-link (subpath {0}))\n"
        "(deny file-read-data (require-all (subpath {0}) (require-not (vnode-type DIRECTORY))))\n"
        "(deny network-outbound (remote unix-socket (subpath {0})))"
    ),
    "readable": "(allow file-read-data (subpath {0}))",
    "writable": (
        "(allow file-read-data file-write* file-link (subpath {0}))\n"
        "(allow network-outbound (remote unix-socket (subpath {0})))\n"
        # The runner trusts that this is still the folder that it made, and not a link.
        "(deny file-write-unlink (require-all (literal {0}) (vnode-type DIRECTORY)))"
    ),
}


def command_line(argv: Sequence[str], policy: Policy) -> list[str]:
    """For a resolved policy. Paths are parameters, so none needs quoting."""
    services = SERVICES + (KEYCHAIN_SERVICES if policy.keychain else ())
    names = " ".join(f'(global-name "com.apple.{service}")' for service in services)
    profile, parameters = [BASE, f"(allow mach-lookup {names})"], []
    # The last rule that matches decides, so deeper paths come later.
    rules = [(path, rule) for kind, rule in RULES.items() for path in getattr(policy, kind)]
    for number, (path, rule) in enumerate(sorted(rules, key=lambda pair: pair[0].count(os.sep))):
        profile.append(rule.format(f'(param "PATH{number}")'))
        parameters += ["-D", f"PATH{number}={path}"]
    return [PROGRAM, "-p", "\n".join(profile), *parameters, "--", *argv]


def works() -> bool:
    """It does not inside another sandbox, nor where the system refuses one of our kinds of rule."""
    paths = ("/private/var/empty",)
    return _succeeds(command_line(["/usr/bin/true"], Policy(paths, paths, paths)))


def keychain_has(item: str) -> bool:
    """Asks only whether it is there, which needs no password."""
    return _succeeds(["/usr/bin/security", "find-generic-password", "-s", item])


def _succeeds(argv: Sequence[str]) -> bool:
    return os.access(argv[0], os.X_OK) and not subprocess.run(argv, capture_output=True).returncode
