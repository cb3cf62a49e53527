"""An issue and its diff, as people read them in a terminal."""

import click

from quarterdeck.cli.output import STYLES, Json, count, local_time, printable, say, styled, table, usage_text

_VERBS = {"comment": "commented", "question": "asked", "answer": "answered", "notice": "noted"}
_PATCH_COLOURS = {"+": "green", "-": "red", "@": "cyan", "d": "yellow"}


def print_issue(issue: Json) -> None:
    say(f"{issue['key']}  {issue['title']}", bold=True)
    say(issue["status"].replace("_", " "), nl=False, fg=STYLES.get(issue["status"]))
    facts = [
        f"assigned to {issue['assignee']}" if issue["assignee"] else "unassigned",
        f"{issue['priority']} priority" if issue["priority"] != "none" else "",
        ", ".join(issue["labels"]),
        f"part of {issue['parent']}" if issue["parent"] else "",
    ]
    say("".join(f" · {fact}" for fact in facts if fact), dim=True)
    if issue["blocked_reason"]:
        say(issue["blocked_reason"], fg="red")
    print_branch(issue)
    if issue["body"].strip():
        say("\n" + issue["body"].strip())
    for comment in issue["comments"]:
        say(f"\n{comment['author']} {_VERBS[comment['kind']]}", bold=True, nl=False)
        say(f"  {local_time(comment['created_at'])}", dim=True)
        say("\n".join(f"  {line}" for line in comment["body"].strip().split("\n")))
    if issue["runs"]:
        say()
        print_runs(issue["runs"])
    for run in issue["runs"]:
        if run["state"] != "waiting" or run["due_at"] or run["requests"] or not issue["blocked_reason"]:
            print_wait(run)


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
