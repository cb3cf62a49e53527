"""Quarterdeck's folder on this machine, and how a process finds its hub.

live/         a card for each of `up`, `hub` and `runner` while it runs; the hub's has its address and keys
data/, demo/  the store and the runner's checkouts: the real ones, and the demo's
"""

import json
import os
from pathlib import Path
from typing import Any, Literal, NamedTuple

from quarterdeck.model.errors import Invalid, SignedOut, Unreachable
from quarterdeck.process.liveness import is_alive

# Not the system's folder for application data: on macOS that has a space, which breaks many builds.
DEFAULT_HOME = "~/.quarterdeck"


class Address(NamedTuple):
    url: str
    token: str


def home() -> Path:
    return Path(os.environ.get("QD_HOME") or DEFAULT_HOME).expanduser().absolute()


def private_folder(name: str) -> Path:
    """QD_HOME itself may be a folder that others can read, or lie inside a repository."""
    folder = home() / name
    try:
        home().mkdir(parents=True, exist_ok=True, mode=0o700)
        folder.mkdir(mode=0o700, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
    except OSError as error:
        raise Invalid(
            f"Cannot create {folder} ({error.strerror}); set QD_HOME to a folder of yours."
        ) from None
    return folder.resolve()


def data_folder(*, demo: bool) -> Path:
    return private_folder("demo" if demo else "data")


def own_data() -> list[Path]:
    """What no agent may read, also of a Quarterdeck in the usual place when this one is elsewhere."""
    parts = ("data", "demo", "live", "providers.toml")
    return [folder / part for folder in {home(), Path(DEFAULT_HOME).expanduser()} for part in parts]


def card_of(name: str) -> Path:
    return home() / "live" / f"{name}.json"


def local_process(name: str) -> dict[str, Any] | None:
    """The card of `up`, `hub` or `runner`, if that process is still there."""
    try:
        found: dict[str, Any] = json.loads(card_of(name).read_bytes())
    except (OSError, ValueError):
        return None
    return found if is_alive(found["pid"]) else None


def find_hub(role: Literal["owner", "runner"] = "owner") -> Address:
    url, token = os.environ.get("QD_URL", "").rstrip("/"), os.environ.get("QD_TOKEN", "").strip()
    if url and not url.startswith(("http://", "https://")):
        raise Invalid(f"QD_URL must start with http:// or https://, and {url!r} does not.")
    if not (token.isascii() and token.isprintable()):
        raise Invalid("QD_TOKEN holds characters that no token has; copy it again.")
    if url and token:
        return Address(url, token)
    if not token and "QD_ISSUE" in os.environ:
        raise SignedOut("Inside a run, `qd` acts only with that run's QD_TOKEN, and it is not set.")
    local = local_process("hub")
    if url and not (local and local["url"] == url.replace("//localhost:", "//127.0.0.1:")):
        raise SignedOut(f"QD_URL points at {url}; set QD_TOKEN to a token from `qd token create` there.")
    if local is None:
        raise Unreachable("Quarterdeck is not running; start it with `qd up`.")
    return Address(local["url"], token or local[role])
