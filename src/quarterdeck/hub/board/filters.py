"""Turns filters into conditions on the table of issues."""

from collections.abc import Iterator

import sqlalchemy as sa
from msgspec.structs import replace

from quarterdeck.hub.accounts.members import members
from quarterdeck.hub.board.issues import CLOSED, ME, issue_keyed, member_or_me
from quarterdeck.hub.board.labels import label_names
from quarterdeck.hub.board.projects import project_keyed
from quarterdeck.hub.board.renaming import as_tuple
from quarterdeck.hub.board.statuses import status_named
from quarterdeck.hub.board.tables import NEVER, PRIORITIES, issue_terms, issues
from quarterdeck.hub.board.terms import has_term, property_field, property_terms, term_is
from quarterdeck.hub.board.values import MAX_OPTIONS, MAX_PROPERTIES, checked, property_named
from quarterdeck.hub.core.access import Context
from quarterdeck.hub.core.inputs import at_most
from quarterdeck.model.errors import Invalid
from quarterdeck.model.records import Filters, Property, PropertyValue

Condition = sa.ColumnElement[bool]

_columns = issues.table.c
_blockers = issues.table.alias()
_HAS_OPEN_BLOCKER = _columns.position.in_(
    sa.select(issue_terms.c.position).where(
        *term_is("blocked_by"),
        sa.exists().where(
            _blockers.c.workspace == issue_terms.c.workspace,
            _blockers.c.key == issue_terms.c.value,
            _blockers.c.status.not_in(CLOSED),
        ),
    )
)


def spelt_right(context: Context, filters: Filters) -> Filters:
    """With every name as its record has it, and a list wherever there can be one."""

    def member(name: str) -> str:
        return name if name == ME else _member(context, name)

    at_most(MAX_PROPERTIES, "properties", filters.properties)
    values: dict[str, PropertyValue] = {}
    for name, value in filters.properties.items():
        of = property_named(context, name)
        values[of.name] = _wanted(context, of, value)
    statuses = (status_named(context, name) for name in filters.status)
    return replace(
        filters,
        project=project_keyed(context, filters.project).key if filters.project else None,
        status=tuple(dict.fromkeys(custom or group for group, custom in statuses)),
        assignee=tuple(map(member, as_tuple(filters.assignee))),
        creator=member(filters.creator) if filters.creator else None,
        subscriber=member(filters.subscriber) if filters.subscriber else None,
        label=label_names(as_tuple(filters.label)),
        parent=issue_keyed(context, filters.parent).key if filters.parent else None,
        blocked_by=issue_keyed(context, filters.blocked_by).key if filters.blocked_by else None,
        properties=values,
    )


def conditions(context: Context, filters: Filters) -> Iterator[Condition]:
    filters = spelt_right(context, filters)
    if filters.project:
        yield _columns.project == filters.project
    if filters.status:
        named = [status_named(context, name) for name in filters.status]
        either: list[Condition] = [_columns.status == group for group, custom in named if not custom]
        if customs := [custom for _, custom in named if custom]:
            either.append(has_term("custom_status", customs))
        yield sa.or_(*either)
    if filters.priority:
        yield _columns.priority.in_(list(map(PRIORITIES.index, filters.priority)))
    if filters.assignee:
        yield _columns.assignee.in_([_member(context, name) for name in filters.assignee])
    if filters.creator:
        yield _columns.creator == _member(context, filters.creator)
    if filters.subscriber:
        yield has_term("subscriber", [_member(context, filters.subscriber)])
    if filters.label:
        yield has_term("label", filters.label)
    if filters.parent:
        yield _columns.parent == filters.parent
    if filters.blocked_by:
        yield has_term("blocked_by", [filters.blocked_by])
    if filters.due_from or filters.due_until:
        yield _columns.due.between(str(filters.due_from or ""), str(filters.due_until or NEVER))
        yield _columns.due != NEVER
    if filters.updated_since:
        yield _columns.updated_at >= str(filters.updated_since)
    for wanted, condition in (
        (filters.open, _columns.status.not_in(CLOSED)),
        (filters.assigned, _columns.assignee.is_not(None)),
        (filters.blocked, _HAS_OPEN_BLOCKER),
    ):
        if wanted is not None:
            yield condition if wanted else ~condition
    for name, value in filters.properties.items():
        field = property_field(name)
        yield ~has_term(field) if value == "" else has_term(field, property_terms(value))


def _wanted(context: Context, of: Property, value: PropertyValue) -> PropertyValue:
    """The empty text stands for issues that lack the property."""
    if not isinstance(value, tuple):
        wanted = checked(context, of, value)
        return "" if wanted is None else wanted
    at_most(MAX_OPTIONS, "values", value)
    items = [_wanted(context, of, item) for item in value]
    if "" in items:
        raise Invalid(f"Ask for issues that lack {of.name}, or for those with certain values, not both.")
    return tuple(term for item in items for term in property_terms(item)) or ""


def _member(context: Context, name: str) -> str:
    """One who has left counts too: their issues and views still name them."""
    found = members.find(context, handle=name.casefold())
    return found.name if found else member_or_me(context, name)
