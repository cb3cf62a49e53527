"""An issue and its diff, as people read them in a terminal."""

from typing import Any

import click

from quarterdeck.cli.output import (
    STYLES,
    Cell,
    Json,
    count,
    local_time,
    printable,
    say,
    styled,
    table,
    usage_text,
)

_VERBS = {"comment": "commented", "question": "asked", "answer": "answered", "notice": "noted"}
_PATCH_COLOURS = {"+": "green", "-": "red", "@": "cyan", "d": "yellow"}


def print_issue(issue: Json) -> None:
    say(f"{issue['key']}  {issue['title']}", bold=True)
    say(_status_name(issue), nl=False, fg=STYLES.get(issue["status"]))
    facts = [
        f"assigned to {issue['assignee']}" if issue["assignee"] else "unassigned",
        f"{issue['priority']} priority" if issue["priority"] != "none" else "",
        ", ".join(issue["labels"]),
        f"part of {issue['parent']}" if issue["parent"] else "",
        f"duplicate of {issue['duplicate_of']}" if issue["duplicate_of"] else "",
        f"blocked by {spelt(issue['blocked_by'])}" if issue["blocked_by"] else "",
        f"starts {issue['start']}" if issue["start"] else "",
        f"due {issue['due']}" if issue["due"] else "",
    ]
    say("".join(f" · {fact}" for fact in facts if fact), dim=True)
    for name, value in issue["properties"].items():
        say(f"{name}: {spelt(value)}", dim=True)
    for file in issue["attachments"]:
        say(f"Attached: {file['name']} ({count(file['size'], 'byte')}, from {file['author']})", dim=True)
    if issue["blocked_reason"]:
        say(issue["blocked_reason"], fg="red")
    print_branch(issue)
    if issue["body"].strip():
        say("\n" + issue["body"].strip())
    numbers = {comment["id"]: comment["number"] for comment in issue["comments"]}
    for comment in sorted(issue["comments"], key=lambda comment: numbers[comment["thread"] or comment["id"]]):
        _print_comment(comment)
    if issue["runs"]:
        say()
        print_runs(issue["runs"])
    for run in issue["runs"]:
        if run["state"] != "waiting" or run["due_at"] or run["requests"] or not issue["blocked_reason"]:
            print_wait(run)


def _print_comment(comment: Json) -> None:
    margin = "    " if comment["thread"] else ""
    facts = [
        f"#{comment['number']}",
        local_time(comment["created_at"]),
        "edited" if comment["edited_at"] else "",
        f"resolved by {comment['resolved_by']}" if comment["resolved_by"] else "",
        *(f"{emoji} {spelt(names)}" for emoji, names in comment["reactions"].items()),
    ]
    say(f"\n{margin}{comment['author']} {_VERBS[comment['kind']]}", bold=True, nl=False)
    say("  " + " · ".join(filter(None, facts)), dim=True)
    body = "(deleted)" if comment["deleted"] else comment["body"].strip()
    say("\n".join(f"{margin}  {line}" for line in body.split("\n")))


def print_issues(issues: list[Json], empty: str) -> None:
    is_dated = any(issue["due"] for issue in issues)

    def row(issue: Json) -> list[Cell]:
        status = _status_name(issue), STYLES.get(issue["status"], "")
        priority = styled(issue["priority"].replace("none", ""))
        due = [issue["due"]] * is_dated
        return [issue["key"], status, priority, issue["assignee"], *due, issue["title"], issue["branch"]]

    headings = ("Key", "Status", "Priority", "Assignee", *["Due"] * is_dated, "Title", "Branch")
    table(headings, map(row, issues), empty=empty, wide="Title")


def print_activity(activity: list[Json]) -> None:
    def what(change: Json) -> str:
        name = change["field"].removeprefix("properties.")
        fixed = {"created": "filed it", "body": "edited the description"}.get(change["field"])
        return fixed or f"{name}: {spelt(change['before'])} → {spelt(change['after'])}"

    rows = ((local_time(change["at"]), change["actor"], what(change)) for change in activity)
    table(("When", "Who", "What"), rows, wide="What")


def spelt(value: Any) -> str:
    if isinstance(value, dict):
        value = [f"{name}={spelt(item)}" for name, item in value.items()]
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (", ".join(value) if isinstance(value, list) else "" if value is None else str(value)) or "none"


def _status_name(issue: Json) -> str:
    return str(issue["custom_status"] or issue["status"].replace("_", " "))


def print_wait(run: Json, *, err: bool = False) -> None:
    """What a run waits for, if anything."""
    requests = [request for request in run["requests"] if request["allowed"] is None]
    for request in requests:
        say(f"{run['agent']} asks to use {request['tool']}: {request['summary']}", err=err, fg="yellow")
    if requests:
        say(
            f"`qd run log {run['id']}` has it in full. Answer with `qd run allow {run['issue']}` or `deny`.",
            err=err,
        )
    elif run["reason"]:
        when = f" Next: {local_time(run['due_at'])}." if run["due_at"] else ""
        say(run["reason"] + when, err=err, fg="yellow")


def print_branch(issue: Json, *, err: bool = False) -> None:
    if changes := issue["changes"]:
        size = f"{count(changes['files'], 'file')}, +{changes['additions']:,} -{changes['deletions']:,}"
        say(f"Branch {issue['branch']}: {count(changes['commits'], 'commit')}, {size}", err=err)
        if needed := changes["builds_on_uncommitted"]:
            names = ", ".join(needed[:5]) + (f" and {len(needed) - 5} more" if len(needed) > 5 else "")
            say(
                f"It builds on your uncommitted work in {names}, so do not merge or push it yet. Commit "
                "yours, then comment on the issue: that moves the branch onto your commit.",
                err=err,
                fg="yellow",
            )


def print_runs(runs: list[Json]) -> None:
    rows = (
        (
            run["id"],
            run["issue"],
            run["agent"],
            styled(run["state"]),
            local_time(run["created_at"]),
            usage_text(run["usage"], run["payer"]),
        )
        for run in runs
    )
    table(("Run", "Issue", "Agent", "State", "Queued", "Usage"), rows, empty="No runs yet.")


def print_patch(patch: str) -> None:
    lines = printable(patch).removesuffix("\n").split("\n")
    click.echo("\n".join(click.style(line, fg=_PATCH_COLOURS.get(line[:1])) for line in lines))
