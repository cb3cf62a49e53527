from typing import get_args

import sqlalchemy as sa

from quarterdeck.hub.core.records import Records
from quarterdeck.hub.core.store import metadata
from quarterdeck.hub.core.workspaces import workspace_column
from quarterdeck.model.records import (
    Attachment,
    Comment,
    CustomStatus,
    Issue,
    Label,
    Pin,
    Priority,
    Project,
    Property,
    View,
)

PRIORITIES: tuple[Priority, ...] = get_args(Priority)
NEVER = "9999-99-99"  # sorts after every date


def rank_of(issue: Issue) -> str:
    """Ids start with the time, so issues that nobody has moved are in the order of filing."""
    return issue.rank or issue.id


projects = Records(
    "projects",
    Project,
    sa.Column("key", sa.Text, nullable=False),
    sa.UniqueConstraint("workspace", "key", name="projects_by_key"),
)

issues = Records(
    "issues",
    Issue,
    sa.Column("key", sa.Text, nullable=False),
    sa.Column("project", sa.Text, nullable=False),
    sa.Column(
        "number", sa.Integer, nullable=False, info={"value": lambda issue: int(issue.key.split("-")[1])}
    ),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("assignee", sa.Text),
    sa.Column("parent", sa.Text),
    sa.Column("creator", sa.Text, nullable=False),
    sa.Column("updated_at", sa.Text, nullable=False),
    sa.Column(
        "priority", sa.Integer, nullable=False, info={"value": lambda issue: PRIORITIES.index(issue.priority)}
    ),
    sa.Column("due", sa.Text, nullable=False, info={"value": lambda issue: str(issue.due or NEVER)}),
    sa.Column(
        "rank",
        sa.Text().with_variant(sa.Text(collation="C"), "postgresql"),
        nullable=False,
        info={"value": rank_of},
    ),
    sa.UniqueConstraint("workspace", "key", name="issues_by_key"),
    sa.Index("issues_by_number", "workspace", "project", "number"),
    sa.Index("issues_by_status_and_priority", "workspace", "status", "priority", "position"),
    *(
        sa.Index(f"issues_by_{name}", "workspace", name, "position")
        for name in ("project", "status", "assignee", "parent", "priority", "due", "rank", "updated_at")
    ),
    sa.Index("issues_by_project_and_status", "workspace", "project", "status", "position"),
    sa.Index("issues_by_assignee_and_status", "workspace", "assignee", "status", "position"),
)

issue_terms = sa.Table(
    "issue_terms",
    metadata,
    workspace_column(primary_key=True),
    sa.Column("field", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, primary_key=True),
    sa.Column("position", sa.BigInteger, primary_key=True),  # the issue's
)

comments = Records(
    "comments",
    Comment,
    sa.Column("issue", sa.Text, nullable=False),
    sa.Column("number", sa.Integer, nullable=False),
    sa.UniqueConstraint("workspace", "issue", "number", name="comments_by_issue"),
)

attachments = Records(
    "attachments",
    Attachment,
    *(sa.Column(name, sa.Text, nullable=False) for name in ("issue", "digest")),
    *(sa.Index(f"attachments_by_{name}", "workspace", name) for name in ("issue", "digest")),
)

uploads = sa.Table(
    "uploads",
    metadata,
    workspace_column(primary_key=True),
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("size", sa.BigInteger, nullable=False),
    sa.Column("media_type", sa.Text, nullable=False),
    sa.Column("expires_at", sa.Text),  # null while an attachment has this content
    sa.Index("uploads_by_expiry", "workspace", "expires_at"),
)

statuses = Records("statuses", CustomStatus)
labels = Records(
    "labels",
    Label,
    sa.Column("name", sa.Text, nullable=False),
    sa.UniqueConstraint("workspace", "name", name="labels_by_name"),
)
properties = Records("properties", Property)
views = Records("views", View)
pins = Records("pins", Pin, sa.Column("owner", sa.Text, nullable=False))


def last_number(table: sa.Table, within: str) -> sa.Executable:
    scope = (table.c[name] == sa.bindparam(name) for name in ("workspace", within))
    return sa.select(sa.func.coalesce(sa.func.max(table.c.number), 0)).where(*scope)
