"""Tells the tokens in a login file from the rest, which may name a command or a server."""

import json
import re
from collections.abc import Iterator
from typing import Any

RENEWED = re.compile(
    r"token|refresh|access|^key$|agent_?key|expir|scope|(updated|obtained|issued|created?)_?(at|time)"
    r"|subscription|tier|^(encrypted|ciphertext|iv|tag|nonce)$",
    re.IGNORECASE,
)
POINTS_ELSEWHERE = re.compile(r"ur[il]|endpoint|host|command|cmd|helper|exec|path|file|source", re.IGNORECASE)
# No `!command`, `$(command)`, `{file:path}` or URL.
INERT = re.compile(r"(?!.*://)[\w+=/-][\w+=/.~:;,@|*! -]*", re.ASCII)
OPAQUE = re.compile(rb"[\w+/.-]+=*(:[\w+/.-]+=*)*\s*")
ASSIGNMENT = re.compile(r"""(\s*([\w.-]+)\s*[:=]\s*)(["']?)(\S*?)\3(\s*)""")
SUBSCRIPTION = re.compile(r"refresh|access_?token|oauth_?token|^access$", re.IGNORECASE)
SECRET = re.compile(r"(token|key|secret|refresh|access)$", re.IGNORECASE)


def renewed(users: bytes, agents: bytes) -> bytes | None:
    """The user's file with the agent's tokens in it. None if the agent's is not a whole file of that kind."""
    try:
        old = json.loads(users)
    except ValueError:
        return _renewed_text(users, agents)
    try:
        new = json.loads(agents)
    except (ValueError, RecursionError):
        return None
    merged = _renewed_value("", old, new)
    return users if merged == old else agents if merged == new else json.dumps(merged, indent=2).encode()


def secrets_in(login: bytes) -> dict[str, str]:
    return {name: value for name, value in _fields(login) if SECRET.search(name)}


def is_subscription(login: bytes) -> bool:
    """Some CLIs keep an API key in the same file. One that cannot be looked into is taken for a sign-in."""
    if OPAQUE.fullmatch(login) or b"\0" in login:
        return True
    return any(value and SUBSCRIPTION.search(name) for name, value in _fields(login))


def _renewed_value(name: str, old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        merged = {key: _renewed_value(key, value, new.get(key, value)) for key, value in old.items()}
        return merged | {key: value for key, value in new.items() if key not in old and _may_pass(key, value)}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [_renewed_value(name, *pair) for pair in zip(old, new, strict=True)]
    return new if not isinstance(old, dict) and _may_pass(name, new) else old


def _may_pass(name: str, value: object) -> bool:
    if not RENEWED.search(name) or POINTS_ELSEWHERE.search(name):
        return False
    values = value if isinstance(value, list) else [value]
    return all(
        isinstance(one, int | float) or (isinstance(one, str) and INERT.fullmatch(one)) for one in values
    )


def _renewed_text(users: bytes, agents: bytes) -> bytes | None:
    """A bare token, or lines of `name = value` or `name: value`."""
    if OPAQUE.fullmatch(users):
        return agents if OPAQUE.fullmatch(agents) else None
    old, new = (data.decode("latin-1").split("\n") for data in (users, agents))
    if len(old) != len(new) or b"\0" in users:
        return None
    return "\n".join(map(_renewed_line, old, new)).encode("latin-1")


def _renewed_line(old: str, new: str) -> str:
    before, after = ASSIGNMENT.fullmatch(old), ASSIGNMENT.fullmatch(new)
    if not (before and after and before[1] == after[1] and _may_pass(after[2], after[4])):
        return old
    is_one_word = OPAQUE.fullmatch(after[4].encode())  # a shell may read this file
    return f"{before[1]}{before[3]}{after[4]}{before[3]}{before[5]}" if is_one_word else old


def _fields(login: bytes) -> Iterator[tuple[str, str]]:
    try:
        waiting = [("", json.loads(login))]
    except ValueError:
        lines = map(ASSIGNMENT.fullmatch, login.decode("latin-1").split("\n"))
        waiting = [(line[2], line[4]) for line in lines if line]
    for name, value in waiting:
        if isinstance(value, str):
            yield name, value
        elif isinstance(value, list):
            waiting += [(name, one) for one in value]
        elif isinstance(value, dict) and not name.startswith("mcp"):  # those sign in to tools
            waiting += value.items()
