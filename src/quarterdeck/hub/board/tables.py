import sqlalchemy as sa

from quarterdeck.hub.core.records import Records
from quarterdeck.hub.core.store import metadata
from quarterdeck.hub.core.workspaces import workspace_column
from quarterdeck.model.records import Comment, Issue, Project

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
    sa.Column("priority", sa.Text, nullable=False),
    sa.Column("assignee", sa.Text),
    sa.Column("parent", sa.Text),
    sa.UniqueConstraint("workspace", "key", name="issues_by_key"),
    sa.Index("issues_by_number", "workspace", "project", "number"),
    sa.Index("issues_by_status_and_priority", "workspace", "status", "priority", "position"),
    *(
        sa.Index(f"issues_by_{name}", "workspace", name, "position")
        for name in ("project", "status", "assignee", "parent")
    ),
    sa.Index("issues_by_project_and_status", "workspace", "project", "status", "position"),
    sa.Index("issues_by_assignee_and_status", "workspace", "assignee", "status", "position"),
)

issue_labels = sa.Table(
    "issue_labels",
    metadata,
    workspace_column(primary_key=True),
    sa.Column("label", sa.Text, primary_key=True),
    sa.Column("position", sa.BigInteger, primary_key=True),  # the issue's
)

comments = Records(
    "comments",
    Comment,
    sa.Column("issue", sa.Text, nullable=False),
    sa.Column("number", sa.Integer, nullable=False),
    sa.UniqueConstraint("workspace", "issue", "number", name="comments_by_issue"),
)


def last_number(table: sa.Table, within: str) -> sa.Executable:
    scope = (table.c[name] == sa.bindparam(name) for name in ("workspace", within))
    return sa.select(sa.func.coalesce(sa.func.max(table.c.number), 0)).where(*scope)
