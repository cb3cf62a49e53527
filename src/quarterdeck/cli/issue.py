"""qd issue"""

import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any

import click

from quarterdeck.cli import tracking
from quarterdeck.cli.arguments import (
    TEXT_MAY_START_WITH_DASH,
    given,
    issue_argument,
    issue_keys,
    member_names,
    project_here,
    project_keys,
    read_text,
)
from quarterdeck.cli.follow import wait_until_idle
from quarterdeck.cli.issue_options import field_options, filter_options, order_options, used, view_option
from quarterdeck.cli.issue_view import print_issue, print_issues, print_patch
from quarterdeck.cli.output import Json, json_option, print_json, report, say
from quarterdeck.cli.search import search
from quarterdeck.cli.transfer import export, import_
from quarterdeck.client.hub import Hub
from quarterdeck.model.errors import QuarterdeckError

PAGE = 1000
STOP_SECONDS = 60
CLEARABLE = ("parent", "start", "due", "duplicate_of", "assignee")


@click.group()
def issue() -> None:
    """File, assign, follow and read issues."""


for command in (search, import_, export, *tracking.COMMANDS):
    issue.add_command(command)


@issue.command()
@click.argument("title")
@click.option("--project", shell_complete=project_keys, help="Default: the one you are in, or the only one.")
@click.option(
    "--assign", "assignee", metavar="NAME", shell_complete=member_names, help="An agent starts at once."
)
@click.option("--label", "labels", multiple=True)
@field_options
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
    _report(hub, created["key"], as_json, f"Filed {created['key']}{assigned}.{_hold(created)}")


@issue.command()
@click.argument("keys", nargs=-1, required=True, envvar="QD_ISSUE", shell_complete=issue_keys)
@click.option("--title")
@field_options
@click.option("--not-blocked-by", "remove_blocked_by", metavar="KEY", multiple=True)
@click.option("--duplicate-of", metavar="KEY", help="Also cancels it.")
@click.option("--assign", "assignee", metavar="NAME", shell_complete=member_names)
@click.option("--label", "labels", multiple=True, help="Replaces the labels.")
@click.option("--add-label", "add_labels", multiple=True)
@click.option("--remove-label", "remove_labels", multiple=True)
@json_option
def edit(
    keys: tuple[str, ...], body: str | None, body_file: str | None, as_json: bool, **options: Any
) -> None:
    """Change one issue or many. If one is refused, none changes.

    An empty value clears a field. `--set NAME+=OPTION` and `NAME-=OPTION` change a part of a multi_select.
    """
    options["add_blocked_by"] = options.pop("blocked_by")
    fields = _property_edits(options.pop("properties") or {}) | _body(body, body_file)
    fields |= {name: (value or None) if name in CLEARABLE else value for name, value in used(options).items()}
    if "labels" in fields:
        fields["labels"] = list(filter(None, fields["labels"]))
    if not fields:
        raise click.UsageError("Say what to change, such as --status done.")
    hub = Hub()
    if len(keys) == 1:
        changed = hub.call("update_issue", key=keys[0], **fields)
        _report(hub, changed["key"], as_json, f"Changed {changed['key']}.{_hold(changed)}")
        return
    changed = hub.call("update_issues", edits=[{"key": key, **fields} for key in keys])
    report(as_json, changed, f"Changed {len(changed):,} issues.")


@issue.command("list")
@filter_options
@view_option
@order_options
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the first N.")
@json_option
def list_(as_json: bool, limit: int | None, **options: Any) -> None:
    """List issues, oldest first. A repeated filter matches any of its values."""
    found = list(
        islice(_pages("show_issues" if as_json else "list_issues", used(options), limit or PAGE), limit)
    )
    if as_json:
        print_json(found)
    else:
        print_issues(
            found,
            "No issue matches." if used(options) else "No issues yet; `qd issue create TITLE` files one.",
        )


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
    _report(hub, key, as_json, f"Assigned {assigned['key']} to {assigned['assignee']}.{_hold(assigned)}")


@issue.command()
@issue_argument
@json_option
def unassign(key: str, as_json: bool) -> None:
    """Take an issue from its assignee. An agent stops."""
    hub = Hub()
    _report(hub, key, as_json, f"{hub.call('update_issue', key=key, assignee=None)['key']} has no assignee.")


@issue.command(context_settings=TEXT_MAY_START_WITH_DASH)
@issue_argument
@click.argument("text")
@click.option("--reply-to", metavar="NUMBER", help="A reply to an agent's comment goes to that agent.")
@json_option
def comment(key: str, text: str, reply_to: str | None, as_json: bool) -> None:
    """Add a comment. It reaches the agent on the issue, or the one that it names with @.

    On a closed or unassigned issue, only @ wakes an agent. With - as TEXT, it is read from stdin.
    """
    hub, fields = (
        Hub(),
        {"issue": key, "body": read_text(text) if text == "-" else text, "reply_to": reply_to},
    )
    woken = [] if as_json else hub.call("preview_comment", **fields)
    added = hub.call("add_comment", **fields)
    held = (
        [run for run in hub.call("list_runs", issue=key) if run["blockers"] and run["agent"] in woken]
        if woken
        else []
    )
    later = f", later. {held[0]['reason']}" if held else "."
    reach = f"It goes to {', '.join(woken)}{later}" if woken else "It wakes no agent."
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


def _property_edits(values: Json) -> Json:
    edits: Json = {}
    for name, value in values.items():
        if field := {"+": "add_options", "-": "remove_options"}.get(name[-1:]):
            edits.setdefault(field, {})[name[:-1]] = value if isinstance(value, list) else [value]
        else:
            edits.setdefault("properties", {})[name] = value
    return edits


def _hold(issue: Json) -> str:
    return f" {issue['blocked_reason']}" if issue["blocked_by"] and issue["blocked_reason"] else ""


def _report(hub: Hub, key: str, as_json: bool, sentence: str) -> None:
    report(as_json, as_json and hub.call("show_issue", key=key), sentence)


def _pages(operation: str, filters: Json, size: int) -> Iterator[Json]:
    hub, after = Hub(), None
    while True:
        page = hub.call(operation, **filters, after=after, limit=min(size, PAGE))
        yield from page
        if len(page) < min(size, PAGE):
            return
        after = page[-1]["key"]
