"""The commands of `qd issue` for counting, ordering, following and files."""

import os
import stat
import sys
from pathlib import Path
from typing import Any

import click

from quarterdeck.cli.arguments import issue_argument, member_names
from quarterdeck.cli.issue_options import GROUPING, filter_options, used, view_option
from quarterdeck.cli.issue_view import print_activity
from quarterdeck.cli.output import Json, json_option, print_json, report, say, table
from quarterdeck.client.home import find_hub
from quarterdeck.client.hub import Hub
from quarterdeck.model.errors import Conflict, Invalid, NotFound, TooLarge
from quarterdeck.model.files import FILES_PATH, MAX_FILE_BYTES, OPAQUE, TOO_LARGE


@click.command()
@filter_options
@view_option
@click.option("--by", type=GROUPING)
@json_option
def count(as_json: bool, **options: Any) -> None:
    """Count the issues that match."""
    counts = Hub().call("count_issues", **used(options))
    if as_json or not options["by"]:
        report(as_json, counts, str(counts["total"]))
        return
    groups = sorted(counts["groups"].items(), key=lambda group: -group[1])
    rows = [(name or "(none)", f"{number:,}") for name, number in [*groups, ("(all)", counts["total"])]]
    table((options["by"].capitalize(), "Issues"), rows)


@click.command()
@issue_argument
@click.option("--before", metavar="KEY")
@click.option("--after", metavar="KEY")
@json_option
def place(key: str, as_json: bool, **beside: str | None) -> None:
    """Move an issue in the manual order. `qd issue list --order rank` shows that."""
    if len(used(beside)) != 1:
        raise click.UsageError("Give either --before KEY or --after KEY.")
    placed = Hub().call("place_issue", key=key, **beside)
    ((side, other),) = used(beside).items()
    report(as_json, placed, f"{placed['key']} now comes just {side} {other.upper()}.")


@click.command()
@issue_argument
@json_option
def activity(key: str, as_json: bool) -> None:
    """Show who changed what, oldest first."""
    hub, found = Hub(), []
    page = {"cursor": 0, "ended": False}
    while not page["ended"]:
        found += (page := hub.call("list_activity", key=key, after=page["cursor"]))["activity"]
    (print_json if as_json else print_activity)(found)


def _subscription(name: str, field: str, help: str) -> click.Command:
    @click.command(name, help=help)
    @issue_argument
    @click.argument("person", required=False, shell_complete=member_names)
    @json_option
    def command(key: str, person: str | None, as_json: bool) -> None:
        hub = Hub()
        changed = hub.call("update_issue", key=key, **{field: [person or hub.call("whoami")["name"]]})
        report(
            as_json,
            changed,
            f"Subscribed to {changed['key']}: {', '.join(changed['subscribers']) or 'nobody'}.",
        )

    return command


@click.command()
@issue_argument
@click.argument(
    "files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@json_option
def attach(key: str, files: tuple[Path, ...], as_json: bool) -> None:
    """Put files on an issue, and print Markdown links to them.

    Each can be 100 MiB. An agent gets them when it next starts or hears a comment.
    """
    from quarterdeck.client.files import upload

    for path in files:
        if not stat.S_ISREG(path.stat().st_mode):
            raise Invalid(f"{path} is not an ordinary file; save its content to one first.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise TooLarge(f"{path} has {path.stat().st_size:,} bytes. {TOO_LARGE}")
    hub, attached = Hub(), []
    key = hub.call("show_issue", key=key)["key"]
    for path in files:
        with path.open("rb") as file:
            digest = upload(*find_hub(), file)
        name = os.fsencode(path.name).decode(errors="replace")
        attached.append(hub.call("add_attachment", issue=key, name=name, digest=digest))
        if not as_json:
            say(_markdown_link(attached[-1]))
    if as_json:
        print_json(attached)


@click.command()
@issue_argument
@click.argument("name")
@click.option("-o", "--output", metavar="FILE", help="Or - for stdout. Default: its name, in this folder.")
@json_option
def download(key: str, name: str, output: str | None, as_json: bool) -> None:
    """Save an attachment, given by its name or id. No file is overwritten."""
    from quarterdeck.client import files

    attachment = _attachment(Hub(), key, name)
    if output == "-":
        files.download(*find_hub(), attachment["digest"], sys.stdout.buffer)
        return
    path = Path(output or Path(attachment["name"]).name)
    if os.path.lexists(path):
        raise Conflict(f"{path} exists already; choose another place with --output.")
    with path.open("xb") as file:
        try:
            files.download(*find_hub(), attachment["digest"], file)
        except BaseException:
            file.close()
            path.unlink()
            raise
    report(as_json, attachment | {"path": str(path.absolute())}, f"Saved {path}.")


@click.command()
@issue_argument
@click.argument("name")
@json_option
def detach(key: str, name: str, as_json: bool) -> None:
    """Remove an attachment, given by its name or id."""
    hub = Hub()
    attachment = _attachment(hub, key, name)
    hub.call("remove_attachment", attachment=attachment["id"])
    report(as_json, attachment, f"Removed {attachment['name']} from {attachment['issue']}.")


def _attachment(hub: Hub, key: str, name: str) -> Json:
    """Of several with one name, the newest."""
    issue = hub.call("show_issue", key=key)
    found: list[Json] = [file for file in issue["attachments"] if name in (file["id"], file["name"])]
    if not found:
        names = ", ".join(file["name"] for file in issue["attachments"]) or "none"
        raise NotFound(f"{issue['key']} has no attachment {name!r}; it has: {names}.")
    return found[-1]


def _markdown_link(attachment: Json) -> str:
    text = "".join(f"\\{letter}" if letter in "[]`&" else letter for letter in attachment["name"])
    return f"{'' if attachment['media_type'] == OPAQUE else '!'}[{text}]({FILES_PATH}/{attachment['digest']})"


COMMANDS = (
    count,
    place,
    activity,
    attach,
    download,
    detach,
    _subscription("subscribe", "add_subscribers", "Follow an issue, or have another person follow it."),
    _subscription("unsubscribe", "remove_subscribers", "Stop following an issue."),
)
