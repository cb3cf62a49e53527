"""What has happened to an issue, worked out from its versions in the change feed."""

from collections.abc import Iterator
from typing import Any

import msgspec
import sqlalchemy as sa
from msgspec import Struct

from quarterdeck.hub.board.issues import IssueKey, issue_keyed
from quarterdeck.hub.board.tables import issues
from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Cursor, Input
from quarterdeck.hub.core.operations import reads
from quarterdeck.hub.core.records import changes
from quarterdeck.model.records import Issue, PropertyValue
from quarterdeck.model.time import Timestamp

PAGE = 100
FIELDS = (
    "title",
    "priority",
    "labels",
    "assignee",
    "parent",
    "blocked_by",
    "duplicate_of",
    "start",
    "due",
    "branch",
)

_versions = sa.select(changes.c.seq, changes.c.at, changes.c.actor, changes.c.data).where(
    changes.c.workspace == sa.bindparam("workspace"),
    changes.c.record == sa.bindparam("id"),
    changes.c.kind == issues.kind,
)
_AFTER = _versions.where(changes.c.seq > sa.bindparam("after")).order_by(changes.c.seq).limit(PAGE)
_UP_TO = _versions.where(changes.c.seq <= sa.bindparam("after")).order_by(changes.c.seq.desc()).limit(1)


class Activity(Struct):
    at: Timestamp
    actor: str
    field: str
    """`created`, a field of the issue, or `properties.NAME`. An edit of `body` comes without the texts."""
    before: PropertyValue | None = None
    after: PropertyValue | None = None


class ActivityPage(Struct):
    activity: list[Activity]
    cursor: int
    """The next page's `after`."""
    ended: bool


class ListActivity(Input, frozen=True):
    key: IssueKey | None = None
    after: Cursor = 0


@reads(Grant.READ, folded=True)
def list_activity(context: Context, args: ListActivity) -> ActivityPage:
    """Who changed which of an issue's fields, oldest first, a page at a time."""
    where = {"id": issue_keyed(context, args.key).id, "after": args.after}
    known = context.execute(_UP_TO, **where).first()
    before = msgspec.json.decode(known.data, type=Issue) if known else None
    rows, activity = context.execute(_AFTER, **where).all(), []
    for row in rows:
        issue = msgspec.json.decode(row.data, type=Issue)
        activity += [Activity(row.at, row.actor, *change) for change in _differences(before, issue)]
        before = issue
    return ActivityPage(activity, rows[-1].seq if rows else args.after, len(rows) < PAGE)


def _differences(before: Issue | None, after: Issue) -> Iterator[tuple[str, Any, Any]]:
    if before is None:
        yield "created", None, None
        return
    if before.body != after.body:
        yield "body", None, None
    old, new = _facts(before), _facts(after)
    yield from ((name, old.get(name), new.get(name)) for name in old | new if old.get(name) != new.get(name))


def _facts(issue: Issue) -> dict[str, object]:
    return {
        "status": issue.custom_status or issue.status,
        **{name: getattr(issue, name) for name in FIELDS},
        **{f"properties.{name}": value for name, value in issue.properties.items()},
    }
