"""qd issue"""

import sys
from collections.abc import Iterator
from typing import Any

import click

from quarterdeck.cli.arguments import (
    given,
    issue_argument,
    member_names,
    project_here,
    project_keys,
    read_text,
)
from quarterdeck.cli.follow import wait_until_idle
from quarterdeck.cli.issue_view import print_issue, print_patch
from quarterdeck.cli.output import Json, json_option, print_json, report, say, styled, table
from quarterdeck.cli.search import search
from quarterdeck.client.hub import Hub
from quarterdeck.model.errors import QuarterdeckError

PAGE = 1000
STOP_SECONDS = 60
STATUS = click.Choice(["backlog", "todo", "in_progress", "in_review", "blocked", "done", "cancelled"], False)
PRIORITY = click.Choice(["urgent", "high", "medium", "low", "none"], False)

body_option = click.option("--body", help="The description, in Markdown.")
body_file_option = click.option(
    "--body-file", metavar="FILE", help="Read the description from a file, or - for stdin."
)


@click.group()
def issue() -> None:
    """File, assign, follow and read issues."""


issue.add_command(search)


@issue.command()
@click.argument("title")
@click.option("--project", shell_complete=project_keys, help="Default: the one you are in, or the only one.")
@body_option
@body_file_option
@click.option(
    "--assign", "assignee", metavar="NAME", shell_complete=member_names, help="An agent starts at once."
)
@click.option("--status", type=STATUS)
@click.option("--priority", type=PRIORITY)
@click.option("--label", "labels", multiple=True)
@click.option("--parent", metavar="KEY", help="Make it a sub-issue.")
@json_option
def create(
    title: str, project: str | None, body: str | None, body_file: str | None, as_json: bool, **options: Any
) -> None:
    """File an issue."""
    hub = Hub()
    project = project or (None if options["parent"] else project_here(hub))
    created = hub.call(
        "create_issue", title=title, project=project, **_body(body, body_file), **given(**options)
    )
    assigned = f", assigned to {created['assignee']}" if created["assignee"] else ""
    _report(hub, created["key"], as_json, f"Filed {created['key']}{assigned}.")


@issue.command()
@issue_argument
@click.option("--title")
@body_option
@body_file_option
@click.option("--status", type=STATUS)
@click.option("--priority", type=PRIORITY)
@click.option("--label", "labels", multiple=True, help="Replaces the labels; an empty one clears them.")
@json_option
def edit(
    key: str, body: str | None, body_file: str | None, labels: tuple[str, ...], as_json: bool, **options: Any
) -> None:
    """Change an issue."""
    fields = {name: value for name, value in options.items() if value is not None} | _body(body, body_file)
    fields |= {"labels": list(filter(None, labels))} if labels else {}
    if not fields:
        raise click.UsageError("Say what to change, such as --status done.")
    hub = Hub()
    _report(hub, key, as_json, f"Changed {hub.call('update_issue', key=key, **fields)['key']}.")


@issue.command("list")
@click.option("--project", shell_complete=project_keys)
@click.option("--status", type=STATUS, multiple=True)
@click.option("--assignee", metavar="NAME", shell_complete=member_names)
@click.option("--label")
@json_option
def list_(as_json: bool, **filters: Any) -> None:
    """List issues, oldest first."""
    found = list(_pages("show_issues" if as_json else "list_issues", given(**filters)))
    if as_json:
        print_json(found)
        return
    rows = (
        (
            i["key"],
            styled(i["status"]),
            styled(i["priority"].replace("none", "")),
            i["assignee"],
            i["title"],
            i["branch"],
        )
        for i in found
    )
    empty = "No issue matches." if given(**filters) else "No issues yet; `qd issue create TITLE` files one."
    table(("Key", "Status", "Priority", "Assignee", "Title", "Branch"), rows, empty=empty, wide="Title")


@issue.command()
@issue_argument
@json_option
def show(key: str, as_json: bool) -> None:
    """Show an issue with its thread and runs."""
    (print_json if as_json else print_issue)(Hub().call("show_issue", key=key))


@issue.command()
@issue_argument
@click.argument("name", shell_complete=member_names)
@json_option
def assign(key: str, name: str, as_json: bool) -> None:
    """Give an issue to a person or an agent. An agent starts at once."""
    hub = Hub()
    assigned = hub.call("assign_issue", key=key, assignee=name)
    _report(hub, key, as_json, f"Assigned {assigned['key']} to {assigned['assignee']}.")


@issue.command()
@issue_argument
@json_option
def unassign(key: str, as_json: bool) -> None:
    """Take an issue from its assignee. An agent stops."""
    hub = Hub()
    _report(hub, key, as_json, f"{hub.call('update_issue', key=key, assignee=None)['key']} has no assignee.")


# So that a Markdown list, which starts with a dash, is text.
@issue.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@issue_argument
@click.argument("text")
@json_option
def comment(key: str, text: str, as_json: bool) -> None:
    """Add a comment. It reaches the agent on the issue, or the one that it names with @.

    On a closed or unassigned issue, only @ wakes an agent. With - as TEXT, it is read from stdin.
    """
    hub, fields = Hub(), {"issue": key, "body": read_text(text) if text == "-" else text}
    woken = [] if as_json else hub.call("preview_comment", **fields)
    added = hub.call("add_comment", **fields)
    reach = f"It goes to {', '.join(woken)}." if woken else "It wakes no agent."
    report(as_json, added, f"Commented on {added['issue']}. {reach}")


@issue.command()
@click.argument("question")
@json_option
def ask(question: str, as_json: bool) -> None:
    """For an agent inside a run: ask a person, then end your turn."""
    asked = Hub().call("ask_person", question=question)
    report(as_json, asked, "Asked. End your turn now; the answer will be your next message.")


@issue.command()
@issue_argument
@json_option
def cancel(key: str, as_json: bool) -> None:
    """Stop the agent. What it wrote so far goes to the branch."""
    hub = Hub()
    stopped = hub.call("cancel_runs", key=key)
    online = {runner["name"] for runner in hub.call("list_runners") if runner["online"]}
    reachable = all(run["runner"] in online for run in stopped if run["state"] == "running")
    found, idle = wait_until_idle(hub, key, STOP_SECONDS if stopped and reachable else 0)
    if not stopped:
        sentence = f"Nothing is running on {found['key']}."
    elif not idle:
        sentence = f"Asked the runner to stop {found['key']}; it has not confirmed yet."
    else:
        sentence = f"Stopped {found['key']}." + (
            f" Its work is on {found['branch']}." if found["branch"] else ""
        )
    report(as_json, found, sentence)


@issue.command()
@issue_argument
@click.option("--timeout", type=click.FloatRange(min=0), metavar="SECONDS", help="Give up, with exit code 1.")
@json_option
def wait(key: str, timeout: float | None, as_json: bool) -> None:
    """Wait until nothing is queued or running for an issue."""
    found, idle = wait_until_idle(Hub(), key, timeout)
    (print_json if as_json else print_issue)(found)
    if not idle:
        raise QuarterdeckError(
            f"{found['key']} is still being worked on after {timeout:g} s; wait again, or cancel it."
        )


@issue.command()
@issue_argument
@json_option
def diff(key: str, as_json: bool) -> None:
    """Print the agent's changes as a patch."""
    found = Hub().call("get_diff", key=key)
    if as_json:
        print_json(found)
    elif not found["patch"]:
        say(f"{key.upper()} has no changes.", err=True)
    elif sys.stdout.isatty():
        print_patch(found["patch"])
    else:
        from binascii import a2b_base64

        sys.stdout.buffer.write(a2b_base64(found["exact"]) if found["exact"] else found["patch"].encode())


def _body(body: str | None, file: str | None) -> dict[str, str]:
    if body is not None and file:
        raise click.UsageError("Give --body or --body-file, not both.")
    return {"body": read_text(file)} if file else {} if body is None else {"body": body}


def _report(hub: Hub, key: str, as_json: bool, sentence: str) -> None:
    report(as_json, as_json and hub.call("show_issue", key=key), sentence)


def _pages(operation: str, filters: Json) -> Iterator[Json]:
    hub, after = Hub(), None
    while True:
        page = hub.call(operation, **filters, after=after, limit=PAGE)
        yield from page
        if len(page) < PAGE:
            return
        after = page[-1]["key"]
