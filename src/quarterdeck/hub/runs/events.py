"""A run's events: an append-only stream apart from the change feed, read by page or followed live."""

import msgspec
import sqlalchemy as sa
from msgspec import Struct

from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import MAX_CURSOR, Cursor, Input, Name, Wait
from quarterdeck.hub.core.operations import reads
from quarterdeck.hub.runs.tables import event_batches, runs
from quarterdeck.model.errors import NotFound
from quarterdeck.model.events import Event
from quarterdeck.model.records import Run
from quarterdeck.model.time import now

PAGE_BYTES = 512 << 10

_of_run = event_batches.c.run == sa.bindparam("run")
_APPEND = sa.insert(event_batches)
_LAST = sa.select(sa.func.coalesce(sa.func.max(event_batches.c.last_seq), 0)).where(_of_run)
_after = (_of_run, event_batches.c.last_seq > sa.bindparam("after"))
_SIZES = (
    sa.select(event_batches.c.last_seq, sa.func.length(event_batches.c.events))
    .where(*_after)
    .order_by(event_batches.c.last_seq)
    .limit(2000)
)
_BATCHES = (
    sa.select(event_batches.c.events)
    .where(*_after, event_batches.c.last_seq <= sa.bindparam("until"))
    .order_by(event_batches.c.last_seq)
)
_decode: msgspec.json.Decoder[list[Event]] = msgspec.json.Decoder(list[Event])


def run_by_id(context: Context, run_id: str) -> Run:
    run = runs.find(context, id=run_id)
    if run is None:
        raise NotFound(f"There is no run {run_id!r}; `qd run list` shows the ids.")
    return run


def last_seq(context: Context, run: str) -> int:
    seq: int = context.execute(_LAST, run=run).scalar_one()
    return seq


def append(context: Context, run: str, events: list[Event]) -> list[Event]:
    """Stores those of the numbered events that are new, and gives them."""
    newest, fresh = last_seq(context, run), []
    for event in events:
        if newest < event.seq < MAX_CURSOR:
            newest = event.seq
            fresh.append(event)
    if fresh:
        context.execute(_APPEND, run=run, last_seq=newest, events=msgspec.json.encode(fresh))
        context.announce(run)
    return fresh


def append_own(context: Context, run: str, event: Event) -> None:
    """For the hub's own events, while no runner is numbering them."""
    event.seq, event.at = last_seq(context, run) + 1, now()
    append(context, run, [event])


class ReadEvents(Input, frozen=True):
    run: Name
    after: Cursor = 0
    wait: Wait = 0


class EventPage(Struct):
    events: list[Event]
    ended: bool
    """The run is neither queued nor running, and this page reaches its last event."""


@reads(Grant.READ, tool=True, short=True)
def read_events(context: Context, args: ReadEvents) -> EventPage:
    """A page of a run's transcript: the events whose `seq` is greater than `after`."""
    run = run_by_id(context, args.run)
    until, size = args.after, 0
    for until, length in context.execute(_SIZES, run=run.id, after=args.after).all():  # noqa: B007
        if (size := size + length) > PAGE_BYTES:
            break
    batches = context.execute(_BATCHES, run=run.id, after=args.after, until=until).scalars() if size else ()
    events = [event for batch in batches for event in _decode.decode(batch) if event.seq > args.after]
    ended = run.state not in ("queued", "running") and until >= last_seq(context, run.id)
    if not events and not ended:
        context.waiting_for = run.id
    return EventPage(events, ended)
