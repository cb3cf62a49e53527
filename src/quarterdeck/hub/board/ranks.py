"""The manual order. A rank is a hexadecimal fraction, so a client can make one between two others offline."""

from typing import Annotated

import sqlalchemy as sa
from msgspec import Meta

from quarterdeck.hub.board.tables import issues, rank_of
from quarterdeck.hub.core.access import Context
from quarterdeck.model.errors import Conflict
from quarterdeck.model.records import Issue

ID_DIGITS = 21
MAX_DIGITS = 500

# Without zeros at the end, two ranks are the same number only if they are the same text.
Rank = Annotated[str, Meta(pattern=r"^[0-9a-f]{21}([0-9a-f]*[1-9a-f])?(?![\s\S])", max_length=MAX_DIGITS)]

_rank = issues.table.c.rank
_others = (issues.table.c.workspace == sa.bindparam("workspace"), issues.table.c.id != sa.bindparam("id"))
_PREVIOUS = sa.select(_rank).where(*_others, _rank < sa.bindparam("rank")).order_by(_rank.desc()).limit(1)
_NEXT = sa.select(_rank).where(*_others, _rank > sa.bindparam("rank")).order_by(_rank).limit(1)


def between(low: str | None, high: str | None) -> str:
    """At either end it takes a small step, so that ranks do not grow and new issues still come last."""
    digits = max(len(low or ""), len(high or "")) + 1
    step = 2 * 16 ** (digits - ID_DIGITS)
    top = int(high.ljust(digits, "0"), 16) if high else None
    bottom = int(low.ljust(digits, "0"), 16) if low else max((top or 0) - step, 0)
    top = min(bottom + step, 16**digits) if top is None else top
    return f"{(bottom + top) // 2:0{digits}x}".rstrip("0").ljust(ID_DIGITS, "0")


def rank_beside(context: Context, issue: Issue, other: Issue, *, after: bool) -> str:
    anchor = rank_of(other)
    neighbour = context.execute(_NEXT if after else _PREVIOUS, id=issue.id, rank=anchor).scalar()
    rank = between(anchor, neighbour) if after else between(neighbour, anchor)
    if len(rank) > MAX_DIGITS:
        raise Conflict(f"There is no room left beside {other.key}; move that issue first.")
    return rank
