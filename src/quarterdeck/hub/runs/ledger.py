"""What each run used of each model on each day. Budgets read the tallies; reports read this."""

from datetime import date

import sqlalchemy as sa
from msgspec.structs import asdict

from quarterdeck.hub.core.access import Context
from quarterdeck.hub.runs.tables import ledger
from quarterdeck.model.events import Usage
from quarterdeck.model.records import Run

_AMOUNTS = (*Usage.__struct_fields__, "tokens", "runs", "seconds")


def _plus(name: str) -> sa.ColumnElement[int]:
    """Null is unknown, and stays so only while nothing is known."""
    more = sa.bindparam(f"more_{name}", type_=ledger.c[name].type)
    return sa.func.coalesce(ledger.c[name] + more, ledger.c[name], more)


_ADD = (
    sa.update(ledger)
    .where(*(column == sa.bindparam(f"of_{column.name}") for column in ledger.primary_key))
    .values({name: _plus(name) for name in _AMOUNTS})
)
_OPEN = sa.insert(ledger)


def enter(
    context: Context, day: date, run: Run, model: str | None, usage: Usage, **counted: float | None
) -> None:
    """`counted` has the tokens, runs and seconds, as budgets count them."""
    place = {
        "workspace": context.caller.workspace,
        "day": str(day),
        "run": run.id,
        "model": (model or "").replace("\0", "")[:200],
        "subscribed": run.payer == "subscription",
    }
    amounts = asdict(usage) | counted
    change = {f"of_{name}": value for name, value in place.items()}
    change |= {f"more_{name}": amount for name, amount in amounts.items()}
    if not context.transaction.connection.execute(_ADD, change).rowcount:
        context.execute(_OPEN, **place, **amounts, agent=run.agent, issue=run.issue)
