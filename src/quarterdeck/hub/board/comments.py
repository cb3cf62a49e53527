"""An issue's thread."""

from typing import Annotated, Literal

import sqlalchemy as sa
from msgspec import Meta

from quarterdeck.hub.accounts.secrets import masked
from quarterdeck.hub.board.issues import IssueKey, issue_in_reach
from quarterdeck.hub.board.tables import comments, last_number
from quarterdeck.hub.core.access import QUARTERDECK, Context, Grant
from quarterdeck.hub.core.inputs import MAX_TEXT, Input, NewId, text
from quarterdeck.hub.core.operations import writes
from quarterdeck.model.errors import Invalid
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
    id: NewId | None = None


@writes(Grant.CONTRIBUTE, tool=True)
def add_comment(context: Context, args: AddComment) -> Comment:
    """Adds to an issue's thread: how an agent posts progress. `@name` wakes that agent, and a person's
    comment that names no agent goes to the one on the issue."""
    issue = issue_in_reach(context, args.issue)
    return post(
        context,
        issue.key,
        comment_text(context, args.body),
        context.caller.name,
        "comment",
        context.caller.run,
        args.id,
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
    )
    return comments.add(context, comment)


def recent_thread(context: Context, issue: str, after: int = 0) -> tuple[Comment, ...]:
    return tuple(reversed(comments.query(context, _NEWEST, issue=issue, after=after)))
