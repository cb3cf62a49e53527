"""qd device"""

import click

from quarterdeck.cli.output import json_option, local_time, print_json, report, table
from quarterdeck.client.hub import Hub


@click.group()
def device() -> None:
    """List and sign out browsers."""


@device.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the browsers that are signed in. The owner sees everyone's."""
    devices = Hub().call("list_devices")
    if as_json:
        print_json(devices)
        return
    rows = (
        (found["id"], found["name"], found["member"], local_time(found["last_used_at"]), found["origin"])
        for found in devices
    )
    empty = "No browser is signed in; `qd open` signs in one here, and `qd share` a phone."
    table(("Id", "Name", "Member", "Last used", "Address"), rows, empty=empty, wide="Address")


@device.command()
@click.argument("id")
@click.argument("name")
@json_option
def rename(id: str, name: str, as_json: bool) -> None:
    """Give a device another name."""
    renamed = Hub().call("rename_device", id=id, name=name)
    report(as_json, renamed, f"It is now called {renamed['name']}.")


@device.command()
@click.argument("id")
@json_option
def revoke(id: str, as_json: bool) -> None:
    """Sign a device out at once."""
    revoked = Hub().call("revoke_device", id=id)
    report(as_json, revoked, f"Signed out {revoked['name']}, of {revoked['member']}.")
