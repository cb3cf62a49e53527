"""qd statuses, qd label and qd property"""

import re
from typing import Any

import click

from quarterdeck.cli.arguments import given
from quarterdeck.cli.issue_options import GROUPS, pairs
from quarterdeck.cli.output import json_option, print_json, report, styled, table
from quarterdeck.client.hub import Hub

TYPES = ("text", "number", "select", "multi_select", "date", "checkbox", "url", "member")


def _colour(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    if value and not re.fullmatch(r"#?[0-9a-fA-F]{6}", value):
        raise click.BadParameter("give six hexadecimal digits, such as d73a4a.")
    return value and f"#{value.lstrip('#').lower()}"


colour_option = click.option(
    "--colour", "--color", "colour", metavar="HEX", callback=_colour, help="Such as d73a4a. Empty clears it."
)
rename_option = click.option("--rename", metavar="NAME", help="Issues and views follow.")


@click.group()
def statuses() -> None:
    """Add statuses of your own, such as QA."""


@statuses.command("list")
@json_option
def list_statuses(as_json: bool) -> None:
    """List the custom statuses."""
    found = Hub().call("list_statuses")
    if as_json:
        print_json(found)
        return
    rows = ((status["name"], styled(status["group"]), status["colour"]) for status in found)
    empty = "Only the built-in ones; `qd statuses set QA --group in_review` adds one."
    table(("Status", "Group", "Colour"), rows, empty=empty)


@statuses.command("set")
@click.argument("name")
@click.option("--group", type=click.Choice(GROUPS, False), help="The built-in status that it counts as.")
@colour_option
@rename_option
@json_option
def set_status(name: str, as_json: bool, **options: Any) -> None:
    """Add or change a custom status."""
    status = Hub().call("set_status", name=name, **given(**options))
    report(as_json, status, f"{status['name']} is a status in the group {status['group']}.")


@statuses.command("remove")
@click.argument("name")
@json_option
def remove_status(name: str, as_json: bool) -> None:
    """Remove a custom status. Its issues keep the status of its group."""
    report(as_json, Hub().call("remove_status", name=name), f"Removed the status {name}.")


@click.group()
def label() -> None:
    """Colour, rename and remove labels."""


@label.command("list")
@json_option
def list_labels(as_json: bool) -> None:
    """List the labels, with how many issues carry each."""
    found = Hub().call("list_labels")
    if as_json:
        print_json(found)
        return
    rows = ((use["name"], f"{use['issues']:,}", use["colour"]) for use in found)
    table(
        ("Label", "Issues", "Colour"),
        rows,
        empty="No labels yet; `qd issue edit KEY --add-label NAME` adds one.",
    )


@label.command("set")
@click.argument("name")
@colour_option
@rename_option
@json_option
def set_label(name: str, as_json: bool, **options: Any) -> None:
    """Add or change a label. Renaming it to another label merges the two."""
    saved = Hub().call("set_label", name=name, **given(**options))
    report(as_json, saved, f"Saved the label {saved['name']}.")


@label.command("remove")
@click.argument("name")
@json_option
def remove_label(name: str, as_json: bool) -> None:
    """Take a label off every issue."""
    report(as_json, Hub().call("remove_label", name=name), f"Removed the label {name}.")


@click.group("property")
def property_() -> None:
    """Give issues fields of your own."""


@property_.command("list")
@json_option
def list_properties(as_json: bool) -> None:
    """List the custom properties."""
    found = Hub().call("list_properties")
    if as_json:
        print_json(found)
        return
    rows = ((each["name"], each["type"], ", ".join(each["options"])) for each in found)
    empty = "No properties yet; `qd property set Points --type number` adds one."
    table(("Property", "Type", "Options"), rows, empty=empty, wide="Options")


@property_.command("set")
@click.argument("name")
@click.option("--type", type=click.Choice(TYPES, False), help="Fixed once the property exists.")
@click.option("--option", "add_options", multiple=True, help="Add one to a select or multi_select.")
@click.option("--remove-option", "remove_options", multiple=True, help="Issues that have it lose it.")
@click.option("--rename-option", "rename_options", metavar="OLD=NEW", multiple=True, callback=pairs)
@rename_option
@json_option
def set_property(name: str, as_json: bool, **options: Any) -> None:
    """Add or change a custom property. `qd issue edit KEY --set NAME=VALUE` gives it a value."""
    saved = Hub().call("set_property", name=name, **given(**options))
    listed = f": {', '.join(saved['options'])}" if saved["options"] else ""
    report(as_json, saved, f"{saved['name']} is a {saved['type']} property{listed}.")


@property_.command("remove")
@click.argument("name")
@json_option
def remove_property(name: str, as_json: bool) -> None:
    """Remove a custom property, and its value from every issue."""
    report(as_json, Hub().call("remove_property", name=name), f"Removed the property {name}.")
