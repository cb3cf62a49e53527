import sqlalchemy as sa

from quarterdeck.hub.core.access import Context
from quarterdeck.hub.core.records import Records
from quarterdeck.hub.core.store import metadata
from quarterdeck.hub.core.workspaces import workspace_column
from quarterdeck.model.events import RunState, Usage
from quarterdeck.model.records import Limit, Run, Runner

OPEN: tuple[RunState, ...] = ("queued", "running", "waiting")

runs = Records(
    "runs",
    Run,
    sa.Column("issue", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("turn_at", sa.Text, nullable=False),
    sa.Column("due_at", sa.Text),
    sa.Column("runner", sa.Text),
    sa.Index("runs_by_due", "workspace", "due_at"),
    sa.Index("runs_by_issue", "workspace", "issue", "position"),
    sa.Index("runs_by_turn", "workspace", "state", "turn_at"),
)

runners = Records(
    "runners",
    Runner,
    sa.Column("name", sa.Text, nullable=False),
    sa.UniqueConstraint("workspace", "name", name="runners_by_name"),
)

limits = Records(
    "limits",
    Limit,
    sa.Column(
        "subject",
        sa.Text,
        nullable=False,
        info={"value": lambda limit: f"@{limit.agent}" if limit.agent else limit.issue or ""},
    ),
    sa.Index("limits_by_subject", "workspace", "subject"),
)

tallies = sa.Table(
    "tallies",
    metadata,
    workspace_column(primary_key=True),
    sa.Column("account", sa.Text, primary_key=True),
    *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("tokens", "cost_ticks", "runs")),
    sa.Column("seconds", sa.Double, nullable=False),
)

ledger = sa.Table(
    "ledger",
    metadata,
    workspace_column(primary_key=True),
    *(sa.Column(name, sa.Text, primary_key=True) for name in ("day", "run", "model")),
    sa.Column("subscribed", sa.Boolean, primary_key=True),
    *(sa.Column(name, sa.Text, nullable=False) for name in ("agent", "issue")),
    *(sa.Column(name, sa.BigInteger) for name in (*Usage.__struct_fields__, "tokens", "runs")),
    sa.Column("seconds", sa.Double),
)

# Apart from the run's record, so that renewing a lease is no change in the feed.
leases = sa.Table(
    "leases",
    metadata,
    sa.Column("run", sa.Text, sa.ForeignKey("runs.id"), primary_key=True),
    workspace_column(),
    sa.Column("runner", sa.Text, nullable=False),
    sa.Column("expires_at", sa.Text, nullable=False),
)

# A row holds the events of one report as a JSON array, so a burst costs few rows.
event_batches = sa.Table(
    "event_batches",
    metadata,
    sa.Column("run", sa.Text, sa.ForeignKey("runs.id"), primary_key=True),
    sa.Column("last_seq", sa.BigInteger, primary_key=True),
    sa.Column("events", sa.LargeBinary, nullable=False),
)

sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("issue", sa.Text, sa.ForeignKey("issues.id"), primary_key=True),
    sa.Column("agent", sa.Text, primary_key=True),
    sa.Column("resume", sa.LargeBinary, nullable=False),
)

patches = sa.Table(
    "patches",
    metadata,
    sa.Column("issue", sa.Text, sa.ForeignKey("issues.id"), primary_key=True),
    sa.Column("patch", sa.LargeBinary),
)


def open_runs(context: Context, issue: str) -> list[Run]:
    return [run for run in runs.all(context, issue=issue) if run.state in OPEN]


def at_work(context: Context) -> list[Run]:
    """The running runs that no person attends."""
    return [run for run in runs.all(context, state="running") if run.cause != "opened"]


def upsert(connection: sa.Connection, table: sa.Table, **row: object) -> None:
    """Safe under the workspace's write lock."""
    connection.execute(sa.delete(table).where(*(key == row[key.name] for key in table.primary_key)))
    connection.execute(sa.insert(table), row)
