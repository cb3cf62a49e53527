"""An index of the fields that hold many values: labels, blockers, subscribers and properties."""

from collections.abc import Iterable, Iterator

import sqlalchemy as sa

from quarterdeck.hub.board.tables import issue_terms, issues
from quarterdeck.hub.core.access import Context
from quarterdeck.model.records import Issue, PropertyValue

INDEXED_CHARACTERS = 500  # PostgreSQL limits the size of an index's row
PAGE = 500

_columns = issues.table.c
_POSITION = sa.select(_columns.position).where(_columns.id == sa.bindparam("id"))
_ADD = sa.insert(issue_terms)
_REMOVE = sa.delete(issue_terms).where(*(column == sa.bindparam(column.name) for column in issue_terms.c))


def property_field(name: str) -> str:
    return f"property {name}"


def property_terms(value: PropertyValue) -> list[str]:
    return [str(item)[:INDEXED_CHARACTERS] for item in (value if isinstance(value, tuple) else (value,))]


def term_is(field: str, values: Iterable[str] | None = None) -> list[sa.ColumnElement[bool]]:
    """Conditions on `issue_terms`. Without `values`, any will do."""
    scope = [issue_terms.c.workspace == sa.bindparam("workspace"), issue_terms.c.field == field]
    return scope if values is None else [*scope, issue_terms.c.value.in_(list(values))]


def has_term(field: str, values: Iterable[str] | None = None) -> sa.ColumnElement[bool]:
    return _columns.position.in_(sa.select(issue_terms.c.position).where(*term_is(field, values)))


def issues_with(context: Context, field: str, values: Iterable[str] | None = None) -> Iterator[Issue]:
    """A page at a time, so that a change to all of them holds few in memory."""
    holders = sa.select(issue_terms.c.position).where(*term_is(field, values))
    positions = sorted(set(context.execute(holders).scalars()))
    for first in range(0, len(positions), PAGE):
        yield from issues.all(context, position=tuple(positions[first : first + PAGE]))


def _terms(issue: Issue) -> set[tuple[str, str]]:
    fields: dict[str, Iterable[str]] = {
        "label": issue.labels,
        "blocked_by": issue.blocked_by,
        "subscriber": issue.subscribers,
        "custom_status": filter(None, [issue.custom_status]),
        **{property_field(name): property_terms(value) for name, value in issue.properties.items()},
    }
    return {(field, value) for field, values in fields.items() for value in values}


@issues.on_save
def _index(context: Context, before: Issue | None, issue: Issue) -> None:
    old, new = _terms(before) if before else set(), _terms(issue)
    if old != new:
        position = context.execute(_POSITION, id=issue.id).scalar_one()
        for field, value in old ^ new:
            context.execute(
                _ADD if (field, value) in new else _REMOVE, field=field, value=value, position=position
            )
