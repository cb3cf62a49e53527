"""A workspace's row is also its write lock and the counter of its change feed."""

import sqlalchemy as sa

from quarterdeck.hub.core.store import metadata

workspaces = sa.Table(
    "workspaces",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("created_at", sa.Text, nullable=False),
    sa.Column("owner", sa.Text, nullable=False),
    sa.Column("cursor", sa.BigInteger, nullable=False),
)

_this_one = workspaces.c.id == sa.bindparam("workspace")
CURSOR = sa.select(workspaces.c.cursor).where(_this_one)
LOCK = CURSOR.with_for_update(key_share=True)  # FOR NO KEY UPDATE, which foreign keys need not wait for
# Numbers are taken under a lock that is held until commit. A sequence would let a later number become
# visible before an earlier one, and a reader would step over the gap.
ADVANCE = (
    sa.update(workspaces)
    .where(_this_one)
    .values(cursor=workspaces.c.cursor + 1)
    .returning(workspaces.c.cursor)
)


def workspace_column(*, primary_key: bool = False) -> sa.Column[str]:
    return sa.Column(
        "workspace", sa.Text, sa.ForeignKey(workspaces.c.id), nullable=False, primary_key=primary_key
    )
