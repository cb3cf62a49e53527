"""Finding and counting issues."""

from typing import Annotated, Any

import sqlalchemy as sa
from msgspec import Meta, Struct

from quarterdeck.hub.board.filters import Condition, conditions
from quarterdeck.hub.board.issues import issue_keyed
from quarterdeck.hub.board.statuses import BUILT_IN, status_named
from quarterdeck.hub.board.tables import PRIORITIES, issue_terms, issues
from quarterdeck.hub.board.terms import has_term, term_is
from quarterdeck.hub.board.views import view_named
from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.operations import reads
from quarterdeck.hub.core.records import unindexed
from quarterdeck.model.records import Filters, Grouping, Issue, Name, Order, View

_columns = issues.table.c
_SORTED_BY: dict[Order, list[sa.ColumnElement[Any]]] = {
    "created": [],
    "updated": [_columns.updated_at],
    "priority": [_columns.priority],
    "due": [_columns.due],
    "rank": [_columns.rank],
}


class Selection(Filters, frozen=True, kw_only=True):
    view: Annotated[Name, Meta(description="A saved view, whose filters apply too.")] | None = None


class ListIssues(Selection, frozen=True, kw_only=True):
    order: Order | None = None
    descending: bool | None = None
    after: Annotated[Name, Meta(description="The last key of the page before.")] | None = None
    limit: Annotated[int, Meta(ge=1, le=1000)] = 100


@reads(Grant.READ, tool=True)
def list_issues(context: Context, args: ListIssues) -> list[Issue]:
    """Issues that match every filter, oldest first. A page shorter than `limit` is the last."""
    view, matching = _selected(context, args)
    order, descending = (view.order, view.descending) if view and not args.order else (args.order, False)
    descending = descending if args.descending is None else args.descending
    keys = [*_SORTED_BY[order or "created"], _columns.position]
    if args.after:
        last = context.execute(
            sa.select(*keys).where(_columns.id == issue_keyed(context, args.after).id)
        ).one()
        row, bound = sa.tuple_(*keys), sa.tuple_(*last)
        matching.append(row < bound if descending else row > bound)

    def in_order(columns: list[sa.ColumnElement[Any]]) -> list[sa.ColumnElement[Any]]:
        return [column.desc() if descending else column for column in columns]

    page = issues.select.where(*matching).order_by(*in_order(keys)).limit(args.limit)
    groups = set(args.status)
    if len(keys) == 1 and len(groups) > 1 and groups <= BUILT_IN.keys():
        # A query for each status, since only then can an index give the order.
        pages = (page.add_columns(*keys).where(_columns.status == group).subquery() for group in groups)
        merged = sa.union_all(*(part.select() for part in pages))
        return issues.query(
            context, merged.order_by(*in_order([merged.selected_columns.position])).limit(args.limit)
        )
    return issues.query(context, page)


class CountIssues(Selection, frozen=True, kw_only=True):
    by: Grouping | None = None


class Counts(Struct):
    total: int
    groups: dict[str, int]
    """The empty name is for issues that have none. An issue counts under each of its labels."""


@reads(Grant.READ, folded=True)
def count_issues(context: Context, args: CountIssues) -> Counts:
    """How many issues match the filters of `list_issues`, in all and by group."""
    _, matching = _selected(context, args)
    found = sa.select(_columns.position).where(_columns.workspace == sa.bindparam("workspace"), *matching)
    count = found.with_only_columns(sa.func.count(_columns.position))
    total = context.execute(count).scalar_one()
    groups: dict[str, int] = {}
    if args.by == "label":
        unlabelled = total - context.execute(count.where(has_term("label"))).scalar_one()
        groups = _count_terms(context, found, "label") | {"": unlabelled}
    elif args.by:
        rows = context.execute(count.add_columns(_columns[args.by]).group_by(_columns[args.by]))
        groups = {PRIORITIES[value] if args.by == "priority" else value or "": n for n, value in rows}
    if args.by == "status":
        for custom, number in _count_terms(context, found, "custom_status").items():
            groups[custom] = number
            groups[status_named(context, custom)[0]] -= number
    return Counts(total, {name: number for name, number in groups.items() if number})


def _selected(context: Context, args: Selection) -> tuple[View | None, list[Condition]]:
    view = view_named(context, args.view) if args.view else None
    return view, [*conditions(context, args), *(conditions(context, view.filters) if view else ())]


def _count_terms(context: Context, positions: sa.Select[int], field: str) -> dict[str, int]:
    """Not a join, for which SQLite may read every issue once for each term."""
    terms = issue_terms.c
    among = unindexed(terms.position).in_(positions)
    counts = sa.select(terms.value, sa.func.count()).where(*term_is(field), among).group_by(terms.value)
    return {row[0]: row[1] for row in context.execute(counts)}
