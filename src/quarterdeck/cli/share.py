"""qd share"""

import shutil
from pathlib import Path

import click

from quarterdeck.cli import tailscale
from quarterdeck.cli.links import WARNING, show_link
from quarterdeck.cli.output import Json, json_option, print_json, report, say
from quarterdeck.cli.status import describe_share
from quarterdeck.client.home import local_process
from quarterdeck.client.hub import Hub
from quarterdeck.model.errors import Invalid, QuarterdeckError, Unreachable

WAYS = """Say how other devices are to reach this hub:
  qd share tailscale                                 inside your tailnet
  qd share certificate URL --cert FILE --key FILE    with your own certificate
  qd share proxy URL                                 behind your reverse proxy"""

file_type = click.Path(exists=True, dir_okay=False, path_type=Path)
port_type = click.IntRange(0, 65535)
local_port_option = click.option(
    "--port", type=port_type, help="The port on 127.0.0.1 that it forwards to. Default: 7421."
)


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def share(context: click.Context, as_json: bool) -> None:
    """Reach the hub from a phone, over HTTPS.

    Once it is shared, this shows a QR code that signs one more device in. Whoever is signed in can run any
    code on this machine.
    """
    if context.invoked_subcommand is None:
        hub = Hub()
        sharing = hub.call("show_sharing")
        if not sharing["share"]:
            found = " Tailscale is installed, and needs the least." if shutil.which("tailscale") else ""
            raise Invalid(f"Nothing is shared yet.{found} {WAYS}")
        _offer_sign_in(hub, sharing, as_json)


@share.command("tailscale")
@local_port_option
@json_option
def through_tailscale(port: int | None, as_json: bool) -> None:
    """Share inside your tailnet, through `tailscale serve`."""
    hub = Hub()
    earlier = hub.call("show_sharing")["share"]
    if (local_process("hub") or {}).get("url") != hub.url:
        raise Invalid("Run this on the hub's own machine, without QD_URL.")
    url = tailscale.free_url(earlier)
    if port is None and earlier and earlier["way"] == "tailscale":
        port = earlier["port"]
    sharing = _start(hub, way="tailscale", url=url, port=port)
    try:
        tailscale.serve(sharing["share"])
    except QuarterdeckError:
        _settle(hub, "start_sharing" if earlier else "stop_sharing", **earlier or {})
        raise
    _offer_sign_in(hub, sharing, as_json)


@share.command()
@click.argument("url")
@click.option("--cert", required=True, type=file_type, help="The certificate and its chain, in PEM form.")
@click.option("--key", required=True, type=file_type, help="Its private key, in PEM form.")
@click.option("--listen", metavar="ADDRESS", default="0.0.0.0", show_default=True, help="`::` adds IPv6.")
@click.option("--port", type=port_type, help="The port to listen on. Default: the URL's.")
@json_option
def certificate(url: str, cert: Path, key: Path, listen: str, port: int | None, as_json: bool) -> None:
    """Share at URL, such as https://desk.example:8443, with your own certificate."""
    hub = Hub()
    # Not resolved: a renewal points the same link at a new file.
    files = {"certificate": str(cert.absolute()), "key": str(key.absolute())}
    _offer_sign_in(hub, _start(hub, way="certificate", url=url, listen=listen, port=port, **files), as_json)


@share.command()
@click.argument("url")
@local_port_option
@json_option
def proxy(url: str, port: int | None, as_json: bool) -> None:
    """Share at URL, behind a reverse proxy on this machine.

    The proxy must pass the Host header and WebSockets on.
    """
    hub = Hub()
    _offer_sign_in(hub, _start(hub, way="proxy", url=url, port=port), as_json)


@share.command()
@json_option
def off(as_json: bool) -> None:
    """Stop sharing, and end the connections of other devices."""
    hub = Hub()
    earlier = hub.call("show_sharing")["share"]
    _settle(hub, "stop_sharing")
    _leave_tailscale(earlier)
    said = f"{earlier['url']} no longer leads to this hub." if earlier else "Nothing was shared."
    report(as_json, {"stopped": bool(earlier)}, said)


def _start(hub: Hub, **wanted: object) -> Json:
    earlier = hub.call("show_sharing")["share"]
    sharing = _settle(hub, "start_sharing", **wanted)
    if sharing["share"] != earlier:
        _leave_tailscale(earlier)
    return sharing


def _settle(hub: Hub, operation: str, **fields: object) -> Json:
    hub.call(operation, **fields)
    sharing: Json = hub.call("show_sharing", wait=30)
    if not sharing["settled"]:
        raise Unreachable("The hub has not acted on this yet; `qd status` shows when it has.")
    return sharing


def _leave_tailscale(share: Json | None) -> None:
    if share and share["way"] == "tailscale":
        try:
            tailscale.unserve(share)
        except QuarterdeckError as error:
            left = f"Tailscale may still forward {share['url']} to port {share['port']}"
            say(f"{left}; see `tailscale serve status`. {error}", err=True, fg="yellow")


def _offer_sign_in(hub: Hub, sharing: Json, as_json: bool) -> None:
    if sharing["problem"]:
        raise Invalid(sharing["problem"])
    link = f"{sharing['share']['url']}/#sign-in={hub.call('create_sign_in_code')['code']}"
    if as_json:
        print_json({**sharing["share"], "link": link})
    else:
        say(f"Shared at {describe_share(sharing['share'])}", bold=True)
        show_link(link, "It signs one device in as you, within ten minutes. `qd share off` ends sharing.")
    say(f"Whoever signs in with it {WARNING}", err=True, fg="yellow")
