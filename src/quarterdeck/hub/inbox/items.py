"""A person's inbox: reading it and marking its items."""

from typing import Annotated

import sqlalchemy as sa
from msgspec import Meta
from msgspec.structs import asdict

from quarterdeck.hub.board.issues import issue_keyed
from quarterdeck.hub.board.tables import comments
from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Input, Name
from quarterdeck.hub.core.operations import reads, writes
from quarterdeck.hub.core.records import Records
from quarterdeck.hub.runs.events import run_by_id
from quarterdeck.model.records import InboxItem, Issue
from quarterdeck.model.time import now

MAX_PAGE = 1000
MAX_DONE = 100
MAX_EXCERPT = 1000

inbox = Records(
    "inbox",
    InboxItem,
    *(sa.Column(name, sa.Text, nullable=False) for name in ("owner", "kind", "issue")),
    sa.Column("budget", sa.Text),
    sa.Column("done", sa.Boolean, nullable=False, info={"value": lambda item: item.done_at is not None}),
    sa.Index("inbox_by_issue", "workspace", "issue"),
    sa.Index("inbox_by_owner", "workspace", "owner", "done", "position"),
    sa.Index("inbox_by_budget", "workspace", "budget"),
    sa.Index("inbox_by_kind", "workspace", "kind", "owner"),
)

_columns = inbox.table.c
_NEWEST = (
    inbox.select.where(_columns.owner == sa.bindparam("owner"), _columns.done == sa.bindparam("done"))
    .order_by(_columns.position.desc())
    .limit(sa.bindparam("most"))
)


class InboxEntry(InboxItem, frozen=True, kw_only=True):
    title: str
    text: str
    """The start of the question, request, reason or comment."""


def entry_of(context: Context, item: InboxItem) -> InboxEntry:
    """An item holds no words of its own, so it keeps none that were edited away."""
    issue = issue_keyed(context, item.issue)
    text = _text(context, item, issue) or ""
    return InboxEntry(**asdict(item), title=issue.title, text=text[:MAX_EXCERPT])


def _text(context: Context, item: InboxItem, issue: Issue) -> str | None:
    if item.kind == "mention":
        comment = comments.find(context, id=item.comment) if item.comment else None
        return comment.body if comment else issue.body
    if item.run is None:
        changes = issue.changes
        return f"{issue.branch}: +{changes.additions:,} -{changes.deletions:,}" if changes else None
    run = run_by_id(context, item.run)
    if item.kind == "permission":
        return "; ".join(f"{one.tool}: {one.summary}" for one in run.requests if one.allowed is None)
    return {"question": run.question, "budget": run.reason, "failure": run.message}[item.kind]


class ListInbox(Input, frozen=True):
    done: Annotated[bool, Meta(description="Those marked done instead.")] = False
    limit: Annotated[int, Meta(ge=1, le=MAX_PAGE)] = 100


@reads(Grant.MANAGE, tool=True)
def list_inbox(context: Context, args: ListInbox) -> list[InboxEntry]:
    """What needs you, newest first. An item goes by itself once it is dealt with."""
    items = inbox.query(context, _NEWEST, owner=context.caller.name, done=args.done, most=args.limit)
    return [entry_of(context, item) for item in items]


class MarkInbox(Input, frozen=True):
    ids: Annotated[tuple[Name, ...], Meta(max_length=MAX_PAGE)]
    read: bool | None = None
    done: bool | None = None


@writes(Grant.MANAGE, tool=True)
def mark_inbox(context: Context, args: MarkInbox) -> list[InboxItem]:
    """Marks inbox items read or done, for you alone. This answers no agent."""
    # One at a time, as SQLite walks the whole table for a long list. One that is gone was dealt with.
    items = [item for id in dict.fromkeys(args.ids) for item in inbox.visible(context, id=id)]
    marked = []
    for item in items:
        read = item.read or bool(args.done) if args.read is None else args.read
        done_at = item.done_at if args.done is None else (item.done_at or now()) if args.done else None
        marked.append(inbox.change(context, item, read=read, done_at=done_at))
    if args.done:
        finished = inbox.all(context, owner=context.caller.name, done=True)
        for item in sorted(finished, key=lambda item: item.done_at or "")[:-MAX_DONE]:
            inbox.remove(context, item)
    return marked
