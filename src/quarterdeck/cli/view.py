"""qd view and qd pin"""

import shlex
from typing import Any

import click

from quarterdeck.cli.issue_options import GROUPING, filter_options, order_options, together, used
from quarterdeck.cli.issue_view import spelt
from quarterdeck.cli.output import json_option, print_json, report, table
from quarterdeck.client.hub import Hub

SETTINGS = ("shared", "layout", "group_by", "order", "descending", "rename")

pin_target = together(click.argument("key", required=False), click.option("--view", metavar="NAME"))


@click.group()
def view() -> None:
    """Save filters and an order under a name."""


@view.command("list")
@json_option
def list_views(as_json: bool) -> None:
    """List the shared views and your own."""
    found = Hub().call("list_views")
    if as_json:
        print_json(found)
        return
    rows = (
        (
            each["name"],
            "you" if each["owner"] else "everyone",
            each["layout"] + (f" by {each['group_by']}" if each["group_by"] else ""),
            each["order"] + ", descending" * each["descending"],
            "; ".join(
                f"{name}: {spelt(value)}"
                for name, value in each["filters"].items()
                if value or value is False
            ),
        )
        for each in found
    )
    empty = "No views yet; `qd view save Mine --assignee me --open` adds one."
    table(("View", "For", "Layout", "Order", "Filters"), rows, empty=empty, wide="Filters")


@view.command()
@click.argument("name")
@click.option("--shared/--personal", default=None, help="Default for a new view: personal.")
@click.option("--layout", type=click.Choice(["board", "list", "table", "swimlane", "timeline"], False))
@click.option("--group-by", type=GROUPING)
@order_options
@click.option("--rename", metavar="NAME")
@filter_options
@json_option
def save(name: str, as_json: bool, **options: Any) -> None:
    """Add or change a view. Any filter replaces all of its earlier ones."""
    settings = used({setting: options.pop(setting) for setting in SETTINGS})
    saved = Hub().call("save_view", name=name, **settings, **used({"filters": used(options) or None}))
    report(as_json, saved, f"Saved; `qd issue list --view {shlex.quote(saved['name'])}` shows it.")


@view.command("remove")
@click.argument("name")
@json_option
def remove_view(name: str, as_json: bool) -> None:
    """Remove a view."""
    report(as_json, Hub().call("remove_view", name=name), f"Removed the view {name}.")


@click.group()
def pin() -> None:
    """Keep issues and views at hand."""


@pin.command("list")
@json_option
def list_pins(as_json: bool) -> None:
    """List your pins."""
    hub = Hub()
    found = hub.call("list_pins")
    if as_json:
        print_json(found)
        return
    views = {each["id"]: each["name"] for each in hub.call("list_views")}
    rows = (
        (each["issue"], hub.call("show_issue", key=each["issue"])["title"])
        if each["issue"]
        else ("View", views.get(each["view"]))
        for each in found
    )
    table(("Pinned", "Title"), rows, empty="No pins yet; `qd pin add KEY` adds one.", wide="Title")


@pin.command()
@pin_target
@json_option
def add(key: str | None, view: str | None, as_json: bool) -> None:
    """Pin an issue, or with --view a view."""
    report(as_json, Hub().call("set_pin", issue=key, view=view), f"Pinned {key or view}.")


@pin.command("remove")
@pin_target
@json_option
def remove_pin(key: str | None, view: str | None, as_json: bool) -> None:
    """Unpin an issue or a view."""
    report(as_json, Hub().call("set_pin", issue=key, view=view, pinned=False), f"Unpinned {key or view}.")
