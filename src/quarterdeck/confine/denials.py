"""Recognises the sandbox in a tool's output, and says how a person lifts the limit."""

import os
import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from quarterdeck.confine.places import UserHome
from quarterdeck.process.sandbox import Policy

REFUSALS = ("permission denied", "operation not permitted", "eacces", "eperm", "accessdenied")
ABSENCES = ("no such file", "enoent")
MAX_LINES = 20
MAX_LINE_LENGTH = 1000
_PATH = re.compile(
    r"""['"`\u2018]([~/][^'"`\u2019\n]*)['"`\u2019]|(?:(?<=unix://)|(?<![\w./~-]))((?:~|\.\.)?/[^\s:'"`,;()]+)"""
)
_WORD = re.compile(r"\b[A-Z][A-Z0-9_]{3,}\b")
_UNSET = ("not set", "unset", "unbound", "missing", "required", "undefined", "not defined", "keyerror")


@dataclass(frozen=True)
class Denials:
    edit_command: str | None
    policy: Policy | None
    """A resolved one."""
    user: UserHome
    home: Path
    checkout: Path
    own_data: Collection[Path]
    withheld: Collection[str]
    """Variables that the runner has and the process has not."""

    def explain(self, output: str) -> str | None:
        lowered = output.encode("ascii", "replace").lower().decode()  # as long as the output
        if self.policy:
            for line in _lines_with(REFUSALS, output, lowered):
                # A line starts with the program that complains, and ends with what about.
                for path in reversed(self._paths(line)):
                    if sentence := self._about(self.policy, path):
                        return sentence
                    if self.policy.access(path) == "writable" and not path.startswith("/dev/"):
                        break
            for line in _lines_with(ABSENCES, output, lowered):
                for path in self._paths(line):
                    if (users := self._users_own(path)) and self.policy.access(users) == "hidden":
                        return self._about(self.policy, users)
        for line in _lines_with(_UNSET, output, lowered):
            for name in _WORD.findall(line):
                if name in self.withheld:
                    return self._sentence(f"Quarterdeck withholds the variable {name}", "--pass-env", name)
        return None

    def _about(self, policy: Policy, path: str) -> str | None:
        access = policy.access(path)
        # Granting that would let an agent act as its owner, so it is not offered.
        is_ours = any(Path(path).is_relative_to(folder.resolve()) for folder in self.own_data)
        if is_ours and access != "writable" and not Path(path).is_relative_to(self.checkout):
            return f"The sandbox keeps Quarterdeck's own data and other runs' work from agents ({path})."
        if access == "hidden" and os.access(path, os.R_OK) and not Path(path).is_socket():
            return self._sentence(f"The sandbox hides {path}", "--may-read", path)
        # Only what exists can be granted. What the user may not write either is not the sandbox's doing.
        existing = next(str(place) for place in (Path(path), *Path(path).parents) if os.path.lexists(place))
        is_program = os.path.isfile(path) and os.access(path, os.X_OK)  # noqa: PTH113
        if access == "writable" or is_program or existing == os.sep or not os.access(existing, os.W_OK):
            return None
        if Path(path).is_relative_to(self.checkout):
            return f"The sandbox keeps {path} from being changed, because this agent is read-only."
        if Path(path).is_socket():
            return self._sentence(f"The sandbox closes the socket {path}", "--may-write", path)
        # Such a folder is a poor grant: it opens all that is there, and on Linux takes nothing new.
        holds_secrets = any(Path(hidden).is_relative_to(existing) for hidden in policy.hidden)
        if existing != path and holds_secrets:
            what = f"The sandbox keeps {path} from being made ($TMPDIR is open)"
            return self._sentence(what, "--may-write", path, "create it, and allow it")
        return self._sentence(f"The sandbox keeps {path} from being written", "--may-write", existing)

    def _sentence(self, what: str, option: str, value: str, how: str = "allow it") -> str:
        if not self.edit_command:
            return f"{what}."
        return f"{what}; a person can {how} with `{self.edit_command} {option} {shlex.quote(value)}`."

    def _paths(self, line: str) -> list[str]:
        text = line.replace("\0", "").encode(errors="replace").decode()
        written = (quoted or bare.rstrip(".") for quoted, bare in _PATH.findall(text))
        whole = (f"{self.home}{path[1:]}" if path.startswith("~") else path for path in islice(written, 4))
        return [os.path.realpath(self.checkout / path) for path in whole]

    def _users_own(self, path: str) -> str | None:
        """What is hidden has no link in the agent's home, so there it seems to be missing."""
        if not Path(path).is_relative_to(self.home):
            return None
        users = self.user.place(Path(path).relative_to(self.home).as_posix())
        return os.path.realpath(users) if os.path.lexists(users) else None


def _lines_with(phrases: Collection[str], output: str, lowered: str) -> Iterator[str]:
    for phrase in phrases:
        end = 0
        for _ in range(MAX_LINES):
            if (found := lowered.find(phrase, end)) < 0:
                break
            start = output.rfind("\n", 0, found) + 1
            end = after if (after := output.find("\n", found)) >= 0 else len(output)
            yield output[max(start, found - MAX_LINE_LENGTH) : min(end, found + MAX_LINE_LENGTH)]
