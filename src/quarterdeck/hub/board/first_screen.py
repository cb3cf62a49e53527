"""What the board needs to draw itself, while the rest is on its way. web/src/sync/firstScreen.ts picks the
same from a browser's own copy."""

from functools import cache
from typing import Any, get_args

import sqlalchemy as sa

from quarterdeck.hub.board.tables import PRIORITIES, comments, issues
from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.feed import rows_within, state_of
from quarterdeck.hub.core.inputs import Nothing
from quarterdeck.hub.core.operations import reads
from quarterdeck.hub.core.records import KINDS, Records
from quarterdeck.model.records import Issue, State, Status

CARDS_IN_COLUMN = 20
OF_OTHER_KINDS = 200
CHARACTERS = 200_000


@reads(Grant.READ)
def get_first_screen(context: Context, args: Nothing) -> State:
    """A part of the state that is quick at any size: the top of each of the board's columns, and the newest
    records of the other kinds except comments."""
    found = {
        kind: _visible(context, records, _newest(records, OF_OTHER_KINDS))[::-1]
        for kind, records in KINDS.items()
        if records not in (issues, comments)
    }
    found[issues.kind] = [issue for status in get_args(Status) for issue in _top_of_column(context, status)]
    return state_of(context, found)


def _top_of_column(context: Context, status: Status) -> list[Issue]:
    newest = _newest(issues, CARDS_IN_COLUMN, "status", "priority")
    top: list[Issue] = []
    for priority in range(len(PRIORITIES)):
        if len(top) < CARDS_IN_COLUMN:
            top += _visible(context, issues, newest, status=status, priority=priority)
    return top[:CARDS_IN_COLUMN]


def _visible(
    context: Context, records: Records[Any], statement: sa.Executable, **values: object
) -> list[Any]:
    rows = rows_within(context, statement, CHARACTERS, **values)
    return records.visible_in(context, (row.data for row in rows))


@cache
def _newest(records: Records[Any], count: int, *equal: str) -> sa.Executable:
    columns = records.table.c
    matching = records.select.where(*(columns[name] == sa.bindparam(name) for name in equal))
    return matching.order_by(columns.position.desc()).limit(count)
