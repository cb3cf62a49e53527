import sqlalchemy as sa

from quarterdeck.hub.core.store import metadata
from quarterdeck.hub.core.workspaces import workspace_column

# An import under way: first the parts of its file, then the steps that are still to take.
pieces = sa.Table(
    "import_pieces",
    metadata,
    workspace_column(primary_key=True),
    sa.Column("upload", sa.Text, primary_key=True),
    sa.Column("stage", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("created_at", sa.Text, nullable=False),
    sa.Column("data", sa.LargeBinary, nullable=False),
)

imported = sa.Table(
    "imported",
    metadata,
    workspace_column(primary_key=True),
    sa.Column("mark", sa.Text, primary_key=True),
    sa.Column("issue", sa.Text, nullable=False),
    sa.Column("awaits_links", sa.Boolean, nullable=False),
    sa.Index("imported_by_issue", "workspace", "issue"),
)
