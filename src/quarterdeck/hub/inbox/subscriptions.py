"""The devices that have asked for Web Push. A subscription's row goes when its device does."""

import base64
import os
import re
from typing import Annotated

import msgspec
import sqlalchemy as sa
from msgspec import Meta, Struct

from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Input, Name, Nothing
from quarterdeck.hub.core.operations import reads, writes
from quarterdeck.hub.core.store import metadata
from quarterdeck.hub.core.workspaces import CURSOR
from quarterdeck.model.errors import Invalid
from quarterdeck.model.records import InboxKind

# Those of Chrome and its relatives, Firefox, Safari and Edge.
PUSH_SERVICES = re.compile(
    r"https://(fcm\.googleapis\.com|([a-z0-9-]+\.)+(push\.services\.mozilla|push\.apple|notify\.windows)\.com)"
)
# So strict that no two URL parsers can disagree about the host.
_ENDPOINT = re.compile(r"(https?://[a-z0-9.-]+(?::\d{1,5})?)/[\w/?&=%:+.~-]*", re.ASCII)

subscriptions = sa.Table(
    "push_subscriptions",
    metadata,
    sa.Column("device", sa.Text, sa.ForeignKey("devices.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("sealed", sa.LargeBinary, nullable=False),
    sa.Column("told_until", sa.BigInteger, nullable=False),  # a place in the change feed
)


class Subscription(Input, frozen=True):
    """The values of the browser's `PushSubscription.toJSON()`."""

    endpoint: Annotated[str, Meta(max_length=2000)]
    p256dh: Name
    auth: Name
    labels: dict[InboxKind, Annotated[str, Meta(max_length=40)]] = msgspec.field(default_factory=dict)
    """What each kind of item is called, in the browser's language."""


def service_of(endpoint: str) -> str | None:
    """Its origin, if the hub may call it."""
    origin = match[1] if (match := _ENDPOINT.fullmatch(endpoint)) else ""
    allowed = PUSH_SERVICES.fullmatch(origin) or origin in os.environ.get("QD_PUSH_SERVICES", "").split()
    return origin if allowed else None


def from_base64(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")


class PushSettings(Struct):
    public_key: str
    """The `applicationServerKey` to subscribe with."""
    subscribed: bool


@reads(Grant.MANAGE)
def show_push(context: Context, args: Nothing) -> PushSettings:
    """Whether this browser gets notifications, and the key that it needs for them."""
    from quarterdeck.hub.inbox.webpush import public_key

    found = context.execute(sa.select(subscriptions).where(subscriptions.c.device == context.caller.device))
    return PushSettings(public_key(context.transaction.vault), found.first() is not None)


@writes(Grant.MANAGE)
def subscribe_push(context: Context, args: Subscription) -> None:
    """Sends this browser a notification of what comes into your inbox from now on."""
    from quarterdeck.hub.inbox.webpush import check_keys

    device = context.caller.device
    if device is None:
        raise Invalid("Only a signed-in browser can get notifications; turn them on in its inbox.")
    if service_of(args.endpoint) is None:
        raise Invalid(
            f"The hub does not know the push service at {args.endpoint[:50]!r}; "
            "its owner can add that origin to QD_PUSH_SERVICES."
        )
    check_keys(args)
    unsubscribe_push(context, Nothing())
    sealed = context.transaction.vault.seal(device, msgspec.json.encode(args))
    cursor = context.execute(CURSOR).scalar_one()
    context.execute(sa.insert(subscriptions).values(device=device, sealed=sealed, told_until=cursor))


@writes(Grant.MANAGE)
def unsubscribe_push(context: Context, args: Nothing) -> None:
    """Stops this browser's notifications."""
    context.execute(sa.delete(subscriptions).where(subscriptions.c.device == context.caller.device))
