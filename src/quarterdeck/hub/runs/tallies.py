"""What each issue has used in all, and each agent and the workspace today."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

import sqlalchemy as sa

from quarterdeck.hub.core.access import Context
from quarterdeck.hub.runs.ledger import enter
from quarterdeck.hub.runs.tables import tallies
from quarterdeck.model.events import Spent, Usage
from quarterdeck.model.limits import billed_ticks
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


def today() -> date:
    """A day is the hub's."""
    return date.today()


def _accounts(agent: str | None, issue: str | None) -> dict[str, str]:
    """By scope."""
    day = today()
    named = {"issue": issue, "agent": agent and f"{day} @{agent}", "workspace": str(day)}
    return {scope: account for scope, account in named.items() if account}


def tomorrow() -> Timestamp:
    midnight = datetime.combine(today() + timedelta(days=1), time())
    return now(midnight.timestamp() - datetime.now().timestamp())


def charge(
    context: Context, run: Run, spent: Spent | None = None, *, runs: int = 0, seconds: float = 0
) -> None:
    """`run` is as it was before it spent that."""
    usage, model = (spent.usage, spent.model) if spent else (Usage(), None)
    tokens = (run.usage + usage).tokens - run.usage.tokens  # cached tokens are rounded once for a run
    has_tokens = (usage.input_tokens, usage.cached_tokens, usage.output_tokens) != (None, None, None)
    enter(
        context, today(), run, model, usage, tokens=tokens if has_tokens else None, runs=runs, seconds=seconds
    )
    amounts = dict(zip(_AMOUNTS, (tokens, billed_ticks(usage, run.payer) or 0, runs, seconds), strict=True))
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
