"""What was used, by day, agent, model and issue."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated, Any

import sqlalchemy as sa
from msgspec import Meta, Struct

from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Input
from quarterdeck.hub.core.operations import reads
from quarterdeck.hub.runs.limits import LimitInForce, limits_of
from quarterdeck.hub.runs.tables import at_work, ledger
from quarterdeck.hub.runs.tallies import today
from quarterdeck.model.events import Usage
from quarterdeck.model.records import Run

MAX_DAYS = 366
MAX_SHARES = 50


class Share(Struct, kw_only=True):
    name: str
    """A day, an agent, a model or an issue's key. Empty for the total, and where a CLI named no model."""
    tokens: int | None = None
    """As budgets count them. None if no run reported any."""
    runs: int = 0
    """That started. Runs and time are no model's."""
    seconds: float = 0
    """Of the attempts that have ended."""
    billed: Usage = Usage()
    """Paid by use, or by an unknown payer."""
    subscribed: Usage = Usage()
    """Paid by a subscription. Its cost is only what the same work would have cost by use."""
    unpriced_runs: int = 0
    """Runs that may be billed and have no known cost, so that `billed` leaves it out."""
    budget: LimitInForce | None = None
    """Of an agent or an issue: its budget that is nearest to being used up."""


class UsageReport(Struct):
    total: Share
    days: list[Share]
    """Each of the hub's days, ending with today."""
    agents: list[Share]
    models: list[Share]
    issues: list[Share]
    """These three have the 50 that were billed most, or else used most tokens."""
    budgets: list[LimitInForce]
    """The workspace's, for today."""


class Period(Input, frozen=True):
    days: Annotated[int, Meta(ge=1, le=MAX_DAYS)] = 30


def _shares_by(
    name: sa.ColumnElement[str], *conditions: sa.ColumnElement[bool]
) -> sa.Select[*tuple[Any, ...]]:
    def paid(by: str, which: sa.ColumnElement[bool]) -> list[sa.Label[Any]]:
        fields = Usage.__struct_fields__
        return [sa.func.sum(sa.case((which, ledger.c[field]))).label(f"{by}_{field}") for field in fields]

    sums = [
        *(sa.func.sum(ledger.c[field]).label(field) for field in ("tokens", "runs", "seconds")),
        *paid("billed", ~ledger.c.subscribed),
        *paid("subscribed", ledger.c.subscribed),
    ]
    accounted_for = sa.or_(ledger.c.subscribed, ledger.c.cost_ticks.is_not(None))
    every_run = sa.func.count(ledger.c.run.distinct())
    priced_runs = sa.func.count(sa.case((accounted_for, ledger.c.run)).distinct())
    return sa.select(name.label("name"), *sums, (every_run - priced_runs).label("unpriced_runs")).where(
        ledger.c.workspace == sa.bindparam("workspace"), ledger.c.day >= sa.bindparam("first"), *conditions
    )


def _largest_by(
    name: sa.ColumnElement[str], *conditions: sa.ColumnElement[bool]
) -> sa.Select[*tuple[Any, ...]]:
    shares = _shares_by(name, *conditions).group_by(name)
    sizes = (shares.selected_columns[size] for size in ("billed_cost_ticks", "tokens", "seconds"))
    return shares.order_by(*(sa.func.coalesce(size, 0).desc() for size in sizes), name).limit(MAX_SHARES)


@reads(Grant.READ)
def get_usage(context: Context, args: Period) -> UsageReport:
    """Tokens, money, runs and time of the last days, by day, agent, model and issue, with their budgets."""
    last = today()
    days = [str(last - timedelta(ago)) for ago in reversed(range(args.days))]

    def shares(statement: sa.Select[*tuple[Any, ...]]) -> list[Share]:
        return [_share(row) for row in context.execute(statement, first=days[0]).mappings()]

    (total,) = shares(_shares_by(sa.literal_column("''")))
    by_day = {share.name: share for share in shares(_shares_by(ledger.c.day).group_by(ledger.c.day))}
    agents, issues = shares(_largest_by(ledger.c.agent)), shares(_largest_by(ledger.c.issue))
    reported = sa.or_(ledger.c.tokens.is_not(None), ledger.c.cost_ticks.is_not(None))
    models = shares(_largest_by(ledger.c.model, reported))
    running = at_work(context)
    for share in models:
        share.runs, share.seconds = 0, 0
    for share in agents:
        share.budget = _fullest(_budgets(context, "agent", running, agent=share.name))
    for share in issues:
        share.budget = _fullest(_budgets(context, "issue", running, issue=share.name))
    every_day = [by_day.get(day, Share(name=day)) for day in days]
    return UsageReport(total, every_day, agents, models, issues, _budgets(context, "workspace", running))


def _share(row: sa.RowMapping) -> Share:
    def whole(name: str) -> int | None:
        return None if row[name] is None else int(row[name])  # PostgreSQL sums to a decimal

    def paid(by: str) -> Usage:
        return Usage(*(whole(f"{by}_{field}") for field in Usage.__struct_fields__))

    return Share(
        name=row["name"],
        tokens=whole("tokens"),
        runs=whole("runs") or 0,
        seconds=row["seconds"] or 0,
        billed=paid("billed"),
        subscribed=paid("subscribed"),
        unpriced_runs=row["unpriced_runs"],
    )


def _budgets(
    context: Context, scope: str, running: Sequence[Run], agent: str | None = None, issue: str | None = None
) -> list[LimitInForce]:
    return [
        limit for limit in limits_of(context, agent, issue, running) if limit.name.startswith(f"{scope}.")
    ]


def _fullest(budgets: list[LimitInForce]) -> LimitInForce | None:
    bounded = (budget for budget in budgets if budget.value is not None)
    return max(bounded, key=lambda b: (b.used or 0) / b.value if b.value else 1, default=None)
