"""qd token"""

import click

from quarterdeck.cli.output import json_option, local_time, print_json, report, say, table
from quarterdeck.client.hub import Hub


@click.group()
def token() -> None:
    """Make and revoke tokens for the HTTP API and MCP."""


@token.command()
@click.argument("name")
@click.option("--runner", is_flag=True, help="For `qd runner`: it can take runs and nothing else.")
@json_option
def create(name: str, runner: bool, as_json: bool) -> None:
    """Make a token for `Authorization: Bearer`. It acts as you."""
    created = Hub().call("create_token", name=name, runner=runner)
    report(as_json, created, created["token"])
    say("It is shown only now. Whoever has it can run code on this machine.", err=True, dim=True)


@token.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List your tokens."""
    tokens = Hub().call("list_tokens")
    if as_json:
        print_json(tokens)
        return
    rows = ((found["name"], found["kind"], local_time(found["created_at"])) for found in tokens)
    table(("Name", "Kind", "Created"), rows, empty="No tokens yet; `qd token create NAME` makes one.")


@token.command()
@click.argument("name")
@json_option
def revoke(name: str, as_json: bool) -> None:
    """End a token at once."""
    report(as_json, Hub().call("revoke_token", name=name), f"Revoked {name}.")
