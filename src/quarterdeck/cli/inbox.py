"""qd inbox"""

import click

from quarterdeck.cli.output import Json, count, json_option, local_time, print_json, report, say, table
from quarterdeck.client.hub import Hub
from quarterdeck.model.errors import NotFound

MOST = 1000

# Each kind's colour, and the command that deals with it.
KINDS = {
    "question": ("yellow", "qd issue comment {issue} ANSWER"),
    "permission": ("yellow", "qd run allow {issue}, or deny; qd issue show {issue} has the request"),
    "budget": ("yellow", "qd limit list --issue {issue}"),
    "failure": ("red", "qd issue assign {issue} {actor}"),
    "review": ("cyan", "qd issue diff {issue}"),
    "mention": ("", "qd issue show {issue}"),
}

which_argument = click.argument("which", metavar="[KEY_OR_ID]...", nargs=-1)
all_option = click.option("--all", "everything", is_flag=True, help="Every item.")


@click.group(invoke_without_command=True)
@click.option("--done", is_flag=True, help="Show those marked done instead.")
@json_option
@click.pass_context
def inbox(context: click.Context, done: bool, as_json: bool) -> None:
    """Show what needs you: questions, requests, reviews, failures, mentions."""
    if context.invoked_subcommand:
        return
    items = Hub().call("list_inbox", done=done, limit=MOST)
    if as_json:
        print_json(items)
        return
    rows = (
        (
            "" if item["read"] else "*",
            item["issue"],
            (item["kind"], KINDS[item["kind"]][0]),
            item["actor"],
            local_time(item["created_at"]),
            ": ".join(filter(None, (item["title"], item["text"][:200]))),
        )
        for item in items
    )
    empty = "Nothing is marked done." if done else "Nothing needs you."
    table(("", "Issue", "Needs", "From", "Since", "About"), rows, empty=empty, wide="About")
    if items and not done:
        say(f"For the first: {KINDS[items[0]['kind']][1].format(**items[0])}", err=True, dim=True)
    if len(items) == MOST:
        say(f"These are the newest {MOST:,}.", err=True)


@inbox.command()
@which_argument
@all_option
@click.option("--undo", is_flag=True, help="Mark them unread.")
@json_option
def read(which: tuple[str, ...], everything: bool, undo: bool, as_json: bool) -> None:
    """Mark items read."""
    marked = _mark(which, everything, among_done=False, read=not undo)
    report(as_json, marked, f"Marked {count(len(marked), 'item')} {'unread' if undo else 'read'}.")


@inbox.command()
@which_argument
@all_option
@click.option("--undo", is_flag=True, help="Bring them back.")
@json_option
def done(which: tuple[str, ...], everything: bool, undo: bool, as_json: bool) -> None:
    """Take items out of your inbox. An agent that waits goes on waiting."""
    marked = _mark(which, everything, among_done=undo, done=not undo)
    report(as_json, marked, f"Marked {count(len(marked), 'item')} {'not done' if undo else 'done'}.")


def _mark(which: tuple[str, ...], everything: bool, *, among_done: bool, **marks: bool) -> list[Json]:
    if bool(which) == everything:
        raise click.UsageError("Name issues or items, or use --all.")
    hub = Hub()
    items = hub.call("list_inbox", done=among_done, limit=MOST)
    chosen = {item["id"] for item in items} if everything else set()
    for name in which:
        found = {item["id"] for item in items if name.lower() in (item["id"], item["issue"].lower())}
        if not found:
            raise NotFound(f"There is no item for {name[:80]!r}; `qd inbox` shows yours.")
        chosen |= found
    marked: list[Json] = hub.call("mark_inbox", ids=sorted(chosen), **marks)
    return marked
