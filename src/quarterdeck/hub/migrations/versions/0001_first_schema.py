"""Workspaces, members, the board, the change feed and the run queue."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _text(name: str, *, null: bool = False, key: bool = False, to: str | None = None) -> sa.Column[str]:
    references = [sa.ForeignKey(to)] if to else []
    return sa.Column(name, sa.Text, *references, nullable=null, primary_key=key)


def _workspace(*, key: bool = False) -> sa.Column[str]:
    return _text("workspace", key=key, to="workspaces.id")


def _records(name: str, *extras: sa.schema.SchemaItem) -> None:
    position = sa.Column("position", sa.BigInteger, nullable=False)
    op.create_table(name, _text("id", key=True), _workspace(), position, _text("data"), *extras)
    op.create_index(f"{name}_by_position", name, ["workspace", "position"])


def _search() -> None:
    op.create_table(
        "search_entries",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        _workspace(),
        *map(_text, ("record", "kind", "subject", "terms")),
        _text("owner", null=True),
        sa.UniqueConstraint("record", "kind", name="search_entries_by_record"),
    )
    if op.get_bind().dialect.name == "postgresql":
        # Stored, because a plan that passes over the index would work it out again for every row.
        op.execute(
            "ALTER TABLE search_entries ADD search_terms tsvector "
            "GENERATED ALWAYS AS (array_to_tsvector(string_to_array(terms, ' '))) STORED"
        )
        op.execute("CREATE INDEX search_terms ON search_entries USING gin (search_terms)")
        return
    op.execute(
        "CREATE VIRTUAL TABLE search_terms USING fts5(terms, content=search_entries, content_rowid=number, "
        """detail=none, columnsize=0, tokenize="ascii tokenchars '_'")"""
    )
    add = "INSERT INTO search_terms(rowid, terms) VALUES (new.number, new.terms);"
    drop = "INSERT INTO search_terms(search_terms, rowid, terms) VALUES ('delete', old.number, old.terms);"
    for event, steps in {"insert": add, "update": drop + add, "delete": drop}.items():
        op.execute(f"CREATE TRIGGER search_{event} AFTER {event} ON search_entries BEGIN {steps} END")


def upgrade() -> None:
    op.create_table(
        "workspaces",
        _text("id", key=True),
        _text("created_at"),
        _text("owner"),
        sa.Column("cursor", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "changes",
        _workspace(key=True),
        sa.Column("seq", sa.BigInteger, primary_key=True),
        *map(_text, ("at", "actor", "kind", "record", "data")),
        _text("owner", null=True),
        sa.Index("changes_by_record", "workspace", "record", "seq"),
    )
    op.create_table(
        "receipts",
        _workspace(key=True),
        _text("caller", key=True),
        _text("key", key=True),
        _text("request"),
        sa.Column("reply", sa.LargeBinary),
        _text("created_at"),
        sa.Index("ix_receipts_created_at", "created_at"),
    )
    op.create_table(
        "tokens",
        _text("digest", key=True),
        _workspace(),
        *map(_text, ("kind", "name", "created_at")),
        *(_text(name, null=True) for name in ("run", "issue", "label", "expires_at")),
        sa.Column("device", sa.Text, unique=True),
        sa.Index("ix_tokens_run", "run"),
    )
    op.create_table(
        "devices",
        sa.Column("id", sa.Text, sa.ForeignKey("tokens.device", ondelete="CASCADE"), primary_key=True),
        *map(_text, ("name", "origin", "last_used_at")),
    )
    op.create_table(
        "push_subscriptions",
        sa.Column("device", sa.Text, sa.ForeignKey("devices.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("sealed", sa.LargeBinary, nullable=False),
        sa.Column("told_until", sa.BigInteger, nullable=False),
    )
    _records(
        "inbox",
        *map(_text, ("owner", "kind", "issue")),
        _text("budget", null=True),
        sa.Column("done", sa.Boolean, nullable=False),
        sa.Index("inbox_by_issue", "workspace", "issue"),
        sa.Index("inbox_by_owner", "workspace", "owner", "done", "position"),
        sa.Index("inbox_by_budget", "workspace", "budget"),
        sa.Index("inbox_by_kind", "workspace", "kind", "owner"),
    )
    op.create_table("shares", _workspace(key=True), _text("data"))

    _records("members", _text("handle"), sa.UniqueConstraint("workspace", "handle", name="members_by_handle"))
    op.create_table(
        "agent_secrets",
        _text("agent", key=True, to="members.id"),
        sa.Column("sealed", sa.LargeBinary, nullable=False),
    )
    _records("projects", _text("key"), sa.UniqueConstraint("workspace", "key", name="projects_by_key"))
    _records(
        "issues",
        *map(_text, ("key", "project", "status", "creator", "due", "updated_at")),
        sa.Column("priority", sa.Integer, nullable=False),
        sa.Column("rank", sa.Text().with_variant(sa.Text(collation="C"), "postgresql"), nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        _text("assignee", null=True),
        _text("parent", null=True),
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
    op.create_table(
        "issue_terms",
        _workspace(key=True),
        _text("field", key=True),
        _text("value", key=True),
        sa.Column("position", sa.BigInteger, primary_key=True),
    )
    _records(
        "comments",
        _text("issue"),
        sa.Column("number", sa.Integer, nullable=False),
        sa.UniqueConstraint("workspace", "issue", "number", name="comments_by_issue"),
    )
    _search()
    op.create_table(
        "import_pieces",
        _workspace(key=True),
        _text("upload", key=True),
        _text("stage", key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        _text("created_at"),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "imported",
        _workspace(key=True),
        _text("mark", key=True),
        _text("issue"),
        sa.Column("awaits_links", sa.Boolean, nullable=False),
        sa.Index("imported_by_issue", "workspace", "issue"),
    )
    _records(
        "attachments",
        *map(_text, ("issue", "digest")),
        *(sa.Index(f"attachments_by_{name}", "workspace", name) for name in ("issue", "digest")),
    )
    op.create_table(
        "uploads",
        _workspace(key=True),
        _text("digest", key=True),
        sa.Column("size", sa.BigInteger, nullable=False),
        _text("media_type"),
        _text("expires_at", null=True),
        sa.Index("uploads_by_expiry", "workspace", "expires_at"),
    )
    for name in ("statuses", "properties", "views"):
        _records(name)
    _records("labels", _text("name"), sa.UniqueConstraint("workspace", "name", name="labels_by_name"))
    _records("pins", _text("owner"))

    _records("runners", _text("name"), sa.UniqueConstraint("workspace", "name", name="runners_by_name"))
    _records(
        "runs",
        *map(_text, ("issue", "state", "turn_at")),
        _text("due_at", null=True),
        _text("runner", null=True),
        sa.Index("runs_by_due", "workspace", "due_at"),
        sa.Index("runs_by_issue", "workspace", "issue", "position"),
        sa.Index("runs_by_turn", "workspace", "state", "turn_at"),
    )
    _records("limits", _text("subject"), sa.Index("limits_by_subject", "workspace", "subject"))
    op.create_table(
        "tallies",
        _workspace(key=True),
        _text("account", key=True),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("tokens", "cost_ticks", "runs")),
        sa.Column("seconds", sa.Double, nullable=False),
    )
    op.create_table(
        "ledger",
        _workspace(key=True),
        *(_text(name, key=True) for name in ("day", "run", "model")),
        sa.Column("subscribed", sa.Boolean, primary_key=True),
        *(_text(name) for name in ("agent", "issue")),
        *(sa.Column(f"{kind}_tokens", sa.BigInteger) for kind in ("input", "cached", "output")),
        *(sa.Column(name, sa.BigInteger) for name in ("cost_ticks", "estimated_ticks", "tokens", "runs")),
        sa.Column("seconds", sa.Double),
    )
    op.create_table(
        "leases", _text("run", key=True, to="runs.id"), _workspace(), _text("runner"), _text("expires_at")
    )
    op.create_table(
        "event_batches",
        _text("run", key=True, to="runs.id"),
        sa.Column("last_seq", sa.BigInteger, primary_key=True),
        sa.Column("events", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "sessions",
        _text("issue", key=True, to="issues.id"),
        _text("agent", key=True),
        sa.Column("resume", sa.LargeBinary, nullable=False),
    )
    op.create_table("patches", _text("issue", key=True, to="issues.id"), sa.Column("patch", sa.LargeBinary))
