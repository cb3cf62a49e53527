"""Options for an issue's fields and for filters, which several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from quarterdeck.cli.arguments import custom_statuses, member_names, project_keys
from quarterdeck.cli.output import Json

F = TypeVar("F", bound=Callable[..., Any])

GROUPS = ("backlog", "todo", "in_progress", "in_review", "blocked", "done", "cancelled")
PRIORITY = click.Choice(["urgent", "high", "medium", "low", "none"], False)
GROUPING = click.Choice(["status", "priority", "assignee", "project", "parent", "label"], False)


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def status_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return [group for group in GROUPS if group.startswith(typed)] + custom_statuses(context, parameter, typed)


def _date(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    if not value:
        return value
    from datetime import date, timedelta

    try:
        if value == "today" or value.startswith("+"):
            return str(date.today() + timedelta(0 if value == "today" else int(value)))
        return str(date.fromisoformat(value))
    except (ValueError, OverflowError):
        raise click.BadParameter("give a date such as 2027-03-31, `today`, or +7 for in a week.") from None


def pairs(context: click.Context, parameter: click.Parameter, items: tuple[str, ...]) -> Json | None:
    """A name that is repeated gets a list."""
    found: dict[str, list[str]] = {}
    for name, equals, value in (item.partition("=") for item in items):
        if not equals:
            raise click.BadParameter(f"write it as {parameter.metavar}.")
        found.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in found.items()} or None


def date_option(name: str, help: str) -> Callable[[F], F]:
    return click.option(name, metavar="DATE", callback=_date, help=help)


def used(options: Json) -> Json:
    """Unlike `given`, it keeps what is empty or false."""
    return {name: value for name, value in options.items() if value is not None and value != ()}


field_options = together(
    click.option("--body", help="The description, in Markdown."),
    click.option("--body-file", metavar="FILE", help="Read the description from a file, or - for stdin."),
    click.option("--status", shell_complete=status_names, help=f"{', '.join(GROUPS)}, or a custom one."),
    click.option("--priority", type=PRIORITY),
    click.option("--parent", metavar="KEY", help="Make it a sub-issue."),
    click.option(
        "--blocked-by", metavar="KEY", multiple=True, help="Its agent waits until that issue is done."
    ),
    date_option("--start", "As for --due."),
    date_option("--due", "Such as 2027-03-31, `today`, or +7 for in a week."),
    click.option(
        "--set", "properties", metavar="NAME=VALUE", multiple=True, callback=pairs, help="A custom property."
    ),
)

filter_options = together(
    click.option("--project", shell_complete=project_keys),
    click.option(
        "--status", multiple=True, shell_complete=status_names, help="A built-in one takes in its group."
    ),
    click.option("--open/--closed", default=None, help="Closed is done or cancelled."),
    click.option("--priority", type=PRIORITY, multiple=True),
    click.option("--assignee", metavar="NAME", multiple=True, shell_complete=member_names, help="Or `me`."),
    click.option("--assigned/--unassigned", default=None),
    click.option("--creator", metavar="NAME", shell_complete=member_names),
    click.option("--subscriber", metavar="NAME", shell_complete=member_names),
    click.option("--label", multiple=True),
    click.option("--parent", metavar="KEY"),
    click.option("--blocked-by", metavar="KEY"),
    click.option("--blocked/--unblocked", default=None, help="By an issue that is still open."),
    date_option("--due-from", "Due on or after this day."),
    date_option("--due-until", "Due on or before this day."),
    date_option("--updated-since", "Changed on or after this day, in UTC."),
    click.option(
        "--where",
        "properties",
        metavar="NAME=VALUE",
        multiple=True,
        callback=pairs,
        help="A custom property. With no value, issues that lack it.",
    ),
)

order_options = together(
    click.option("--order", type=click.Choice(["created", "updated", "priority", "due", "rank"], False)),
    click.option("--descending/--ascending", default=None),
)

view_option = click.option("--view", metavar="NAME", help="A saved view. Other filters narrow it.")
