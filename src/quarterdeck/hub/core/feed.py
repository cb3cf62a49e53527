"""Reading the change feed. A client fetches the state once, then applies changes after its cursor."""

import msgspec
import sqlalchemy as sa

from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Cursor, Input, Nothing, Wait
from quarterdeck.hub.core.operations import reads
from quarterdeck.hub.core.records import KINDS, REMOVED, changes, json_array, topic
from quarterdeck.hub.core.workspaces import CURSOR
from quarterdeck.model.errors import Conflict
from quarterdeck.model.records import State

PAGE = 500
PAGE_CHARACTERS = 2 << 20

_AFTER = (
    sa.select(changes.c.seq, changes.c.kind, changes.c.owner, changes.c.data)
    .where(changes.c.workspace == sa.bindparam("workspace"), changes.c.seq > sa.bindparam("after"))
    .order_by(changes.c.seq)
    .limit(PAGE)
)


class GetChanges(Input, frozen=True):
    after: Cursor
    wait: Wait = 0


@reads(Grant.READ)
def get_state(context: Context, args: Nothing) -> State:
    """Every record of the workspace, with the cursor from which to follow changes."""
    everything = {kind: records.visible(context) for kind, records in KINDS.items()}
    cursor = context.execute(CURSOR).scalar_one()
    return State(workspace=context.caller.workspace, cursor=cursor, removed=[], **everything)


@reads(Grant.READ, short=True)
def get_changes(context: Context, args: GetChanges) -> State:
    """The records that changed after a cursor, a page at a time. Apply them in order, then `removed`."""
    rows, size = [], 0
    with context.execute(_AFTER, after=args.after) as result:
        for row in result:
            rows.append(row)
            if (size := size + len(row.data)) > PAGE_CHARACTERS:
                break
    if not rows:
        if args.after > context.execute(CURSOR).scalar_one():
            raise Conflict("This cursor is ahead of the workspace; fetch the state again.")
        context.waiting_for = topic(context)
    visible = [row for row in rows if row.owner in (None, context.caller.name)]
    page = {
        kind: msgspec.json.decode(json_array(row.data for row in visible if row.kind == kind))
        for kind in (*KINDS, REMOVED)
    }
    cursor = rows[-1].seq if rows else args.after
    return msgspec.convert({"workspace": context.caller.workspace, "cursor": cursor, **page}, State)
