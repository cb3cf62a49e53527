"""What each issue has used in all, and each agent and the workspace today."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

import sqlalchemy as sa

from quarterdeck.hub.core.access import Context
from quarterdeck.hub.runs.tables import tallies
from quarterdeck.model.records import Run
from quarterdeck.model.time import Timestamp, now, seconds_since

_AMOUNTS = ("tokens", "cost_ticks", "runs", "seconds")
_of_workspace = tallies.c.workspace == sa.bindparam("workspace")
_ADD = (
    sa.update(tallies)
    .where(tallies.c.workspace == sa.bindparam("of"), tallies.c.account == sa.bindparam("to"))
    .values({name: tallies.c[name] + sa.bindparam(f"more_{name}") for name in _AMOUNTS})
)
_OPEN = sa.insert(tallies)
_READ = sa.select(tallies).where(
    _of_workspace, tallies.c.account.in_(sa.bindparam("accounts", expanding=True))
)


def _accounts(agent: str | None, issue: str | None) -> dict[str, str]:
    """By scope. A day is the hub's."""
    today = date.today()
    named = {"issue": issue, "agent": agent and f"{today} @{agent}", "workspace": str(today)}
    return {scope: account for scope, account in named.items() if account}


def tomorrow() -> Timestamp:
    midnight = datetime.combine(date.today() + timedelta(days=1), time())
    return now(midnight.timestamp() - datetime.now().timestamp())


def charge(
    context: Context, run: Run, *, tokens: int = 0, cost_ticks: int = 0, runs: int = 0, seconds: float = 0
) -> None:
    amounts = dict(zip(_AMOUNTS, (tokens, cost_ticks, runs, seconds), strict=True))
    more = {f"more_{name}": amount for name, amount in amounts.items()}
    for account in _accounts(run.agent, run.issue).values():
        where = {"of": context.caller.workspace, "to": account}
        if not context.transaction.connection.execute(_ADD, {**where, **more}).rowcount:
            context.execute(_OPEN, account=account, **amounts)


def used_by(
    context: Context, agent: str | None, issue: str | None, running: Sequence[Run] = ()
) -> dict[str, float]:
    """By budget. Time is charged when an attempt ends, so that of `running` runs is added."""
    accounts = _accounts(agent, issue)
    rows = {row.account: row for row in context.execute(_READ, accounts=list(accounts.values()))}
    used: dict[str, float] = {}
    for scope, account in accounts.items():
        tokens, ticks, runs, seconds = (getattr(rows.get(account), name, 0) for name in _AMOUNTS)
        sharing = (run for run in running if account in _accounts(run.agent, run.issue).values())
        seconds += sum(seconds_since(run.claimed_at) for run in sharing if run.claimed_at)
        amounts = {"tokens": tokens, "cost": ticks / 1e10, "runs": runs, "time": seconds}
        used |= {f"{scope}.{measure}": amount for measure, amount in amounts.items()}
    return used
