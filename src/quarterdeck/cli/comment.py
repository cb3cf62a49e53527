"""qd comment"""

import click

from quarterdeck.cli.arguments import TEXT_MAY_START_WITH_DASH, issue_argument, read_text
from quarterdeck.cli.issue_options import together
from quarterdeck.cli.output import json_option, report
from quarterdeck.client.hub import Hub

comment_arguments = together(issue_argument, click.argument("number", type=click.IntRange(min=1)))


@click.group()
def comment() -> None:
    """Edit, delete, resolve and react to comments.

    `qd issue comment` writes one, and `qd issue show` gives their numbers.
    """


@comment.command(context_settings=TEXT_MAY_START_WITH_DASH)
@comment_arguments
@click.argument("text")
@json_option
def edit(key: str, number: int, text: str, as_json: bool) -> None:
    """Change a comment of yours. With - as TEXT, it is read from stdin."""
    body = read_text(text) if text == "-" else text
    edited = Hub().call("edit_comment", comment=f"{key}#{number}", body=body)
    report(as_json, edited, f"Changed comment {number} on {edited['issue']}.")


@comment.command()
@comment_arguments
@json_option
def delete(key: str, number: int, as_json: bool) -> None:
    """Erase a comment of yours or an agent's. Its replies stay."""
    deleted = Hub().call("delete_comment", comment=f"{key}#{number}")
    report(as_json, deleted, f"Deleted comment {number} on {deleted['issue']}.")


@comment.command()
@comment_arguments
@click.option("--undo", is_flag=True, help="Open it again.")
@json_option
def resolve(key: str, number: int, undo: bool, as_json: bool) -> None:
    """Mark a comment's thread as settled."""
    first = Hub().call("resolve_thread", comment=f"{key}#{number}", resolved=not undo)
    report(as_json, first, f"The thread of comment {first['number']} is {'open' if undo else 'resolved'}.")


@comment.command()
@comment_arguments
@click.argument("emoji", default="👍")
@click.option("--undo", is_flag=True, help="Take it back.")
@json_option
def react(key: str, number: int, emoji: str, undo: bool, as_json: bool) -> None:
    """React to a comment, by default with a thumbs-up."""
    changed = Hub().call("react", comment=f"{key}#{number}", emoji=emoji, on=not undo)
    report(as_json, changed, f"{'Took back' if undo else 'Reacted with'} {emoji}.")
