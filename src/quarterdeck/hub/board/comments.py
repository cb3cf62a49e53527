"""An issue's thread."""

import re
from typing import Annotated, Literal

import sqlalchemy as sa
from msgspec import Meta

from quarterdeck.hub.accounts.secrets import masked
from quarterdeck.hub.board.issues import IssueKey, issue_in_reach, issue_keyed
from quarterdeck.hub.board.subscribers import with_subscribers
from quarterdeck.hub.board.tables import comments, issues, last_number
from quarterdeck.hub.core.access import QUARTERDECK, Context, Grant
from quarterdeck.hub.core.inputs import MAX_TEXT, Input, Name, NewId, text
from quarterdeck.hub.core.operations import writes
from quarterdeck.model.errors import Invalid, NotFound
from quarterdeck.model.records import Comment
from quarterdeck.model.time import now

_LAST_NUMBER = last_number(comments.table, "issue")
_NEWEST = (
    comments.select.where(
        comments.table.c.issue == sa.bindparam("issue"), comments.table.c.number > sa.bindparam("after")
    )
    .order_by(comments.table.c.number.desc())
    .limit(200)
)


class AddComment(Input, frozen=True):
    body: Annotated[str, Meta(description="Markdown.")]
    issue: IssueKey | None = None
    reply_to: Annotated[Name, Meta(description="A comment's number or id.")] | None = None
    id: NewId | None = None


@writes(Grant.CONTRIBUTE, tool=True)
def add_comment(context: Context, args: AddComment) -> Comment:
    """Adds to an issue's thread: how an agent posts progress. `@name` or a reply wakes that agent,
    and a person's other comments go to the one on the issue."""
    issue = issue_in_reach(context, args.issue)
    earlier = replied_to(context, issue.key, args.reply_to)
    return post(
        context,
        issue.key,
        comment_text(context, args.body),
        context.caller.name,
        "comment",
        context.caller.run,
        args.id,
        reply_to=earlier.id if earlier else None,
        thread=(earlier.thread or earlier.id) if earlier else None,
    )


def comment_by_id(context: Context, name: str) -> Comment:
    """Or by issue and number, as in APP-1#3."""
    if numbered := re.fullmatch(r"(.+)#([0-9]{1,9})", name):
        comment = comments.find(context, issue=issue_keyed(context, numbered[1]).key, number=int(numbered[2]))
    else:
        comment = comments.find(context, id=name)
    if comment is None:
        raise NotFound(f"There is no comment {name[:40]!r}; `qd issue show KEY` shows their numbers.")
    return comment


def replied_to(context: Context, issue: str, name: str | None) -> Comment | None:
    if not name:
        return None
    comment = comment_by_id(
        context, f"{issue}#{name.lstrip('#')}" if re.fullmatch(r"#?[0-9]{1,9}", name) else name
    )
    if comment.issue != issue:
        raise Invalid(f"That comment is on {comment.issue}, so reply to it there.")
    return comment


def subscribe(context: Context, key: str, author: str | None, body: str, body_before: str = "") -> None:
    issue = issue_keyed(context, key)
    issues.change(
        context, issue, subscribers=with_subscribers(context, issue.subscribers, [author], body, body_before)
    )


def comment_text(context: Context, body: str) -> str:
    if not body.strip():
        raise Invalid("A comment cannot be empty.")
    return masked(context, text("comment", body))


def post(
    context: Context,
    issue: str,
    body: str,
    author: str = QUARTERDECK,
    kind: Literal["comment", "question", "answer", "notice"] = "notice",
    run: str | None = None,
    id: str | None = None,
    *,
    reply_to: str | None = None,
    thread: str | None = None,
) -> Comment:
    if len(body) > MAX_TEXT:
        body = body[:MAX_TEXT] + "\n\n*Cut here; the run's transcript has the rest.*"
    number = context.execute(_LAST_NUMBER, issue=issue).scalar_one() + 1
    comment = Comment(
        id=comments.free_id(context, id),
        created_at=now(),
        issue=issue,
        number=number,
        author=author,
        kind=kind,
        body=body,
        run=run,
        reply_to=reply_to,
        thread=thread,
    )
    if kind != "notice":
        subscribe(context, issue, author, body)
    if thread:  # or the new words would be folded away unread
        comments.change(context, comment_by_id(context, thread), resolved_by=None)
    return comments.add(context, comment)


def recent_thread(context: Context, issue: str, after: int = 0) -> tuple[Comment, ...]:
    """With the older comments that these reply to, as they read now."""
    recent = comments.query(context, _NEWEST, issue=issue, after=after)
    older = {comment.reply_to for comment in recent} - {comment.id for comment in recent} - {None}
    recent += comments.all(context, id=tuple(older)) if older else []
    return tuple(sorted(recent, key=lambda comment: comment.number))
