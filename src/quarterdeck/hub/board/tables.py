import sqlalchemy as sa

from quarterdeck.hub.core.records import Records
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
    sa.Column("assignee", sa.Text),
    sa.Column("parent", sa.Text),
    # One label a line, with a line break before the first and after the last.
    sa.Column(
        "labels", sa.Text, nullable=False, info={"value": lambda issue: "\n".join(["", *issue.labels, ""])}
    ),
    sa.UniqueConstraint("workspace", "key", name="issues_by_key"),
    sa.Index("issues_by_number", "workspace", "project", "number"),
    sa.Index("issues_by_position", "workspace", "position"),
    sa.Index("issues_by_parent", "workspace", "parent", "position"),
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
