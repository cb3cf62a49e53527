"""What the owner asked to share. `door.py` makes it so, and writes back how that went."""

import errno
import ipaddress
import re
import socket
import ssl
from typing import Annotated, Literal
from urllib.parse import urlsplit

import msgspec
import sqlalchemy as sa
from msgspec import Meta, Struct
from msgspec.structs import replace

from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Input, Name, Nothing, Wait
from quarterdeck.hub.core.operations import reads, writes
from quarterdeck.hub.core.records import topic
from quarterdeck.hub.core.store import metadata
from quarterdeck.hub.core.workspaces import workspace_column
from quarterdeck.model.errors import Conflict, Invalid

TOPIC = "sharing"
PROXY_PORT = 7421

FilePath = Annotated[str, Meta(max_length=4096, pattern=r"^[^\x00]*$")]

shares = sa.Table(
    "shares", metadata, workspace_column(primary_key=True), sa.Column("data", sa.Text, nullable=False)
)


class Share(Input, frozen=True):
    way: Literal["tailscale", "certificate", "proxy"]
    url: Annotated[Name, Meta(description="The address that devices open, such as https://desk.example.")]
    listen: Annotated[Name, Meta(description="Default: 0.0.0.0 with a certificate, or 127.0.0.1.")] = ""
    port: Annotated[int, Meta(ge=0, le=65535)] | None = None
    """By default the URL's with a certificate, or 7421. 0 takes a free one."""
    certificate: FilePath | None = None
    key: FilePath | None = None


class Sharing(Struct, frozen=True):
    share: Share | None = None
    settled: bool = True
    """The hub has acted on the last change."""
    problem: str | None = None


def sharing_of(context: Context) -> Sharing:
    stored = context.execute(sa.select(shares.c.data).where(shares.c.workspace == context.caller.workspace))
    return msgspec.json.decode(stored.scalar() or "{}", type=Sharing)


def keep(context: Context, sharing: Sharing) -> Sharing:
    context.execute(sa.delete(shares).where(shares.c.workspace == context.caller.workspace))
    context.execute(sa.insert(shares), data=msgspec.json.encode(sharing).decode())
    context.announce(topic(context, TOPIC))
    return sharing


class ShowSharing(Input, frozen=True):
    wait: Wait = 0


@reads(Grant.MANAGE)
def show_sharing(context: Context, args: ShowSharing) -> Sharing:
    """Where other devices reach this hub, if anywhere. `wait` waits until the last change has settled."""
    sharing = sharing_of(context)
    if not sharing.settled:
        context.waiting_for = topic(context, TOPIC)
    return sharing


@writes(Grant.OWN)
def start_sharing(context: Context, args: Share) -> Sharing:
    """Serves the hub at one HTTPS address, in place of any other. Whoever signs in there can run code on the
    runner's machine. With `tailscale` or `proxy`, the hub listens for that program and does not set it up."""
    own_tls = args.way == "certificate"
    if (bool(args.certificate), bool(args.key)) != (own_tls, own_tls):
        raise Invalid("Give both a certificate and a key with the way `certificate`, and neither otherwise.")
    url = _origin(args.url)
    usual_port = (urlsplit(url).port or 443) if own_tls else PROXY_PORT
    listen = _address(args.listen or ("0.0.0.0" if own_tls else "127.0.0.1"), own_tls=own_tls)
    share = replace(args, url=url, listen=listen, port=usual_port if args.port is None else args.port)
    tls_of(share)
    current = sharing_of(context).share
    if not (current and current.port == share.port):  # a refusal leaves the share that works alone
        with bind(share) as trial:
            share = replace(share, port=trial.getsockname()[1])
    return keep(context, Sharing(share, settled=False))


@writes(Grant.OWN)
def stop_sharing(context: Context, args: Nothing) -> Sharing:
    """Stops serving the shared address, and ends its open connections."""
    return keep(context, Sharing(settled=False))


def tls_of(share: Share) -> ssl.SSLContext | None:
    if not (share.certificate and share.key):
        return None
    from quarterdeck.hub.sharing.certificates import tls_context  # most hubs need no cryptography

    return tls_context(share.certificate, share.key, urlsplit(share.url).hostname or "")


def bind(share: Share) -> socket.socket:
    family = socket.AF_INET6 if ":" in share.listen else socket.AF_INET
    try:
        return socket.create_server(
            (share.listen, share.port), family=family, dualstack_ipv6=share.listen == "::"
        )
    except (OSError, ValueError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise Conflict(f"Port {share.port} is in use by another program; choose another.") from None
        cause = (getattr(error, "strerror", None) or str(error)).partition(" (")[0]
        raise Invalid(f"Cannot listen on port {share.port} of {share.listen} ({cause}).") from None


def _origin(url: str) -> str:
    """As a browser spells it in `Origin`."""
    problem = Invalid(f"{url[:80]!r} is not an address of the form https://HOST or https://HOST:PORT.")
    try:
        parts = urlsplit(url if "://" in url else f"https://{url}")
        name, port = parts.hostname or "", parts.port
        host = f"[{ipaddress.IPv6Address(name)}]" if ":" in name else name.encode("idna").decode()
    except ValueError:
        raise problem from None
    extras = parts.path.strip("/") or parts.query or parts.fragment or "@" in parts.netloc
    well_formed = re.fullmatch(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*|\[[0-9a-f:]+\]", host)
    if parts.scheme != "https" or extras or port == 0 or not well_formed:
        raise problem
    return f"https://{host}" if port in (None, 443) else f"https://{host}:{port}"


def _address(listen: str, *, own_tls: bool) -> str:
    try:
        address = ipaddress.ip_address(listen)
    except ValueError:
        raise Invalid(f"{listen[:80]!r} is not an IP address to listen on.") from None
    if not (own_tls or address.is_loopback):
        raise Invalid("Without a certificate the hub speaks plain HTTP, so it listens on loopback only.")
    return str(address)
