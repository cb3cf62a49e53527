"""qd limit"""

from collections.abc import Callable

import click

from quarterdeck.cli.arguments import issue_keys, member_names
from quarterdeck.cli.output import Cell, Json, json_option, print_json, report, table
from quarterdeck.client.hub import Hub
from quarterdeck.model.limits import RULES, spell

name_argument = click.argument(
    "name",
    shell_complete=lambda context, parameter, typed: [name for name in RULES if name.startswith(typed)],
)


def subject_options(command: Callable[..., None]) -> Callable[..., None]:
    agent = click.option("--agent", metavar="NAME", shell_complete=member_names, help="For this agent.")
    issue = click.option("--issue", metavar="KEY", shell_complete=issue_keys, help="For this issue.")
    return agent(issue(json_option(command)))


@click.group()
def limit() -> None:
    """See and set budgets and time limits."""


@limit.command("list")
@subject_options
def list_(as_json: bool, **subject: str | None) -> None:
    """List the limits in force, and how much of each budget is used."""
    found = Hub().call("list_limits", **subject)
    if as_json:
        print_json(found)
        return
    rows = (
        (row["name"], spell(row["name"], row["value"]), _used(row), row["set_for"], row["meaning"])
        for row in found
    )
    table(("Limit", "Value", "Used", "Set for", "Meaning"), rows, wide="Meaning")


@limit.command("set")
@name_argument
@click.argument("value")
@subject_options
def set_(as_json: bool, **fields: str | None) -> None:
    """Set a limit, for the workspace unless you name an agent or an issue.

    VALUE is a count (50, 2M), dollars (20, 0.50), a time (90s, 30m, 2h) or `none`.
    """
    _report(as_json, Hub().call("set_limit", **fields))


@limit.command()
@name_argument
@subject_options
def reset(as_json: bool, **fields: str | None) -> None:
    """Take back a limit that you set."""
    _report(as_json, Hub().call("reset_limit", **fields))


def _used(row: Json) -> Cell:
    if row["used"] is None:
        return None
    return spell(row["name"], row["used"]), "red" if row["value"] is not None and row["used"] >= row[
        "value"
    ] else ""


def _report(as_json: bool, row: Json) -> None:
    whose = {None: "by default", "workspace": "for the workspace"}.get(
        row["set_for"], f"for {row['set_for']}"
    )
    report(as_json, row, f"{row['name']} is {spell(row['name'], row['value'])} {whose}.")
