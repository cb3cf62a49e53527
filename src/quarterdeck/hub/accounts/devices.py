"""Signed-in browsers. A device is the token in its cookie, and its row goes when that token does."""

import re
from collections.abc import Collection

import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import replace

from quarterdeck.hub.core.access import Caller, Context, Grant, digest_of, end_tokens, issue_token, tokens
from quarterdeck.hub.core.inputs import Input, Name, Nothing, one_line
from quarterdeck.hub.core.operations import reads, writes
from quarterdeck.hub.core.records import new_id
from quarterdeck.hub.core.store import Transaction, metadata
from quarterdeck.model.errors import NotFound
from quarterdeck.model.time import Timestamp, now

IDLE_SECONDS = 30 * 24 * 3600

# The first match counts: Edge also calls itself Chrome, Chrome also Safari, and Android also Linux.
BROWSERS = {
    "Edge": r"Edg\w*/",
    "Opera": r"OPR/",
    "Samsung Internet": r"SamsungBrowser/",
    "Firefox": r"Firefox/|FxiOS/",
    "Chrome": r"Chrome/|CriOS/",
    "Safari": r"Safari/",
}
SYSTEMS = {
    "iPhone": r"iPhone",
    "iPad": r"iPad",
    "Android": r"Android",
    "ChromeOS": r"CrOS",
    "Mac": r"Macintosh",
    "Windows": r"Windows",
    "Linux": r"Linux",
}

devices = sa.Table(
    "devices",
    metadata,
    sa.Column("id", sa.Text, sa.ForeignKey("tokens.device", ondelete="CASCADE"), primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("origin", sa.Text, nullable=False),
    sa.Column("last_used_at", sa.Text, nullable=False),
)


class Browser(Struct):
    """What a request to sign in tells of its sender."""

    user_agent: str
    origin: str
    cookie: str | None = None


class Device(Struct):
    id: str
    name: str
    origin: str
    """The address at which it signed in."""
    last_used_at: Timestamp
    member: str
    created_at: Timestamp
    current: bool
    """It made this call."""


def add_device(context: Context, person: Caller, browser: Browser) -> str:
    """Gives the token for its cookie."""
    id = new_id()
    token = issue_token(context, replace(person, device=id), seconds=IDLE_SECONDS)
    name = readable_name(browser.user_agent)
    context.execute(sa.insert(devices).values(id=id, name=name, origin=browser.origin, last_used_at=now()))
    return token


def readable_name(user_agent: str) -> str:
    browser, system = (
        next((name for name, mark in marks.items() if re.search(mark, user_agent[:500])), None)
        for marks in (BROWSERS, SYSTEMS)
    )
    return " on ".join(filter(None, (browser or "A browser", system)))


def note_use(transaction: Transaction, cookies: Collection[str]) -> None:
    """A device that is in use stays signed in."""
    theirs = tokens.c.digest.in_(map(digest_of, cookies)) & tokens.c.device.is_not(None)
    used = devices.c.id.in_(sa.select(tokens.c.device).where(theirs))
    transaction.connection.execute(sa.update(tokens).where(theirs).values(expires_at=now(IDLE_SECONDS)))
    transaction.connection.execute(sa.update(devices).where(used).values(last_used_at=now()))


@reads(Grant.MANAGE)
def list_devices(context: Context, args: Nothing) -> list[Device]:
    """The browsers that are signed in as you, oldest first. The owner gets everyone's."""
    caller = context.caller
    rows = context.execute(
        sa.select(devices, tokens.c.name, tokens.c.created_at)
        .join(tokens)
        .where(tokens.c.workspace == caller.workspace, tokens.c.expires_at > now())
        .where(sa.true() if caller.is_owner else tokens.c.name == caller.name)
        .order_by(tokens.c.created_at)
    )
    return [Device(*(*row, row.id == caller.device)) for row in rows]


class NameDevice(Input, frozen=True):
    id: Name


class RenameDevice(NameDevice, frozen=True):
    name: Name


@writes(Grant.MANAGE)
def rename_device(context: Context, args: RenameDevice) -> Device:
    """Gives a device a name that tells it from the others."""
    device = replace(_device(context, args.id), name=one_line("device's name", args.name, 100))
    context.execute(sa.update(devices).where(devices.c.id == device.id).values(name=device.name))
    return device


@writes(Grant.MANAGE)
def revoke_device(context: Context, args: NameDevice) -> Device:
    """Signs a browser out at once, and ends its connections and notifications."""
    device = _device(context, args.id)
    end_tokens(context.transaction, tokens.c.device == device.id)
    return device


def _device(context: Context, id: str) -> Device:
    for device in list_devices(context, Nothing()):
        if device.id == id:
            return device
    raise NotFound(f"You have no device {id[:80]!r}; `qd device list` shows the ids.")
