"""Reading the change feed. A client fetches the state once, then applies changes after its cursor."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import msgspec
import sqlalchemy as sa
from msgspec import Meta, Struct

from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Cursor, Input, Name, Nothing, Wait
from quarterdeck.hub.core.operations import reads
from quarterdeck.hub.core.records import KINDS, REMOVED, changes, json_array, topic
from quarterdeck.hub.core.workspaces import CURSOR
from quarterdeck.model.errors import Conflict, Invalid
from quarterdeck.model.records import State

PAGE = 500
STATE_PAGE = 2000
PAGE_CHARACTERS = 2 << 20

_AFTER = (
    sa.select(changes.c.seq, changes.c.at, changes.c.kind, changes.c.owner, changes.c.data)
    .where(changes.c.workspace == sa.bindparam("workspace"), changes.c.seq > sa.bindparam("after"))
    .order_by(changes.c.seq)
    .limit(PAGE)
)
_STAMP = sa.select(changes.c.at).where(
    changes.c.workspace == sa.bindparam("workspace"), changes.c.seq == sa.bindparam("seq")
)


class GetChanges(Input, frozen=True):
    after: Cursor
    stamp: Annotated[Name, Meta(description="The one that came with the cursor.")] | None = None
    wait: Wait = 0


class Place(Input, frozen=True):
    kind: Name
    position: Cursor


class GetStatePage(Input, frozen=True):
    after: Annotated[Place, Meta(description="The `next` of the page before.")] | None = None


class StatePage(Struct):
    state: State
    next: Place | None


@reads(Grant.READ)
def get_state(context: Context, args: Nothing) -> State:
    """Every record of the workspace, with the cursor from which to follow changes."""
    return state_of(context, {kind: records.visible(context) for kind, records in KINDS.items()})


@reads(Grant.READ)
def get_state_page(context: Context, args: GetStatePage) -> StatePage:
    """The state, a page at a time. Pages are from different moments, so follow the changes from the first
    page's cursor: the result is whole once it has reached the last page's."""
    kinds = list(KINDS)
    start = args.after or Place(kinds[0], 0)
    if start.kind not in kinds:
        raise Invalid(f"There is no kind of record {start.kind!r}; start again without `after`.")
    found: dict[str, list[Any]] = {}
    room, characters = STATE_PAGE, PAGE_CHARACTERS
    for kind in kinds[kinds.index(start.kind) :]:
        records = KINDS[kind]
        position = records.table.c.position
        later = records.select.add_columns(position).order_by(position).limit(room)
        after = start.position if kind == start.kind else 0
        rows = rows_within(context, later.where(position > after), characters)
        found[kind] = records.visible_in(context, (row.data for row in rows))
        room -= len(rows)
        characters -= sum(len(row.data) for row in rows)
        if room == 0 or characters < 0:
            return StatePage(state_of(context, found), Place(kind, rows[-1].position))
    return StatePage(state_of(context, found), None)


@reads(Grant.READ, short=True)
def get_cursor(context: Context, args: Nothing) -> int:
    """The end of the change feed. A client that has reached it holds every write that was answered before."""
    return int(context.execute(CURSOR).scalar_one())


@reads(Grant.READ, short=True)
def get_changes(context: Context, args: GetChanges) -> State:
    """The records that changed after a cursor, a page at a time. Apply them in order, then `removed`."""
    stamp = _stamp(context, args.after)
    if (args.after and not stamp) or args.stamp not in (None, stamp):
        raise Conflict("This cursor is not in the workspace's history; fetch the state again.")
    rows = rows_within(context, _AFTER, PAGE_CHARACTERS, after=args.after)
    if not rows:
        context.waiting_for = topic(context)
    visible = [row for row in rows if row.owner in (None, context.caller.name)]
    page = {
        kind: msgspec.json.decode(json_array(row.data for row in visible if row.kind == kind))
        for kind in (*KINDS, REMOVED)
    }
    end = {"cursor": rows[-1].seq, "stamp": rows[-1].at} if rows else {"cursor": args.after, "stamp": stamp}
    return msgspec.convert({"workspace": context.caller.workspace, **end, **page}, State)


def state_of(context: Context, found: Mapping[str, Iterable[Any]]) -> State:
    """These records, by kind, as of the end of the feed."""
    cursor = context.execute(CURSOR).scalar_one()
    records = {kind: list(found.get(kind, ())) for kind in KINDS}
    return State(
        workspace=context.caller.workspace,
        cursor=cursor,
        stamp=_stamp(context, cursor),
        removed=[],
        **records,
    )


def rows_within(context: Context, statement: sa.Executable, characters: int, **values: object) -> list[Any]:
    """Stops after the row whose `data` goes beyond that many characters."""
    rows = []
    with context.execute(statement, **values) as result:
        for row in result:
            rows.append(row)
            if (characters := characters - len(row.data)) < 0:
                break
    return rows


def _stamp(context: Context, cursor: int) -> str:
    return context.execute(_STAMP, seq=cursor).scalar() or ""
