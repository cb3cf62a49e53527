"""Stores records. Saving one also appends it to the change feed, so the two cannot disagree.

A row holds the record as JSON, beside copies of the fields that queries filter on.
"""

import secrets
import time
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Generic, TypeVar

import msgspec
import sqlalchemy as sa

from quarterdeck.hub.core.access import QUARTERDECK, Context
from quarterdeck.hub.core.store import metadata
from quarterdeck.hub.core.workspaces import ADVANCE, workspace_column
from quarterdeck.model.errors import Conflict
from quarterdeck.model.records import Personal, Record
from quarterdeck.model.time import now

R = TypeVar("R", bound=Record)

REMOVED = "removed"

changes = sa.Table(
    "changes",
    metadata,
    workspace_column(primary_key=True),
    sa.Column("seq", sa.BigInteger, primary_key=True),
    sa.Column("at", sa.Text, nullable=False),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("owner", sa.Text),
    sa.Column("record", sa.Text, nullable=False),
    sa.Column("data", sa.Text, nullable=False),
    sa.Index("changes_by_record", "workspace", "record", "seq"),
)
_APPEND = sa.insert(changes)

KINDS: dict[str, "Records[Any]"] = {}


def new_id() -> str:
    """Starts with the time, so that indexes grow at one end."""
    return f"{time.time_ns() // 1_000_000:011x}{secrets.token_hex(5)}"


def owner_of(record: Record) -> str | None:
    return record.owner if isinstance(record, Personal) else None


def topic(context: Context, kind: str = "") -> str:
    """Announced when a record of this kind changes, or without a kind, any record."""
    return f"{context.caller.workspace}/{kind}"


def json_array(items: Iterable[str]) -> str:
    return f"[{','.join(items)}]"


def unindexed(number: sa.ColumnElement[int]) -> sa.ColumnElement[int]:
    """The same value, in a form for which no query planner uses an index."""
    return number + sa.literal_column("0")


class Records(Generic[R]):
    def __init__(self, kind: str, record: type[R], *extras: sa.schema.SchemaItem) -> None:
        """A column among `extras` copies the field of its name, or what `info["value"]` computes."""
        self.kind = kind
        self.table = sa.Table(
            kind,
            metadata,
            sa.Column("id", sa.Text, primary_key=True),
            workspace_column(),
            sa.Column("position", sa.BigInteger, nullable=False),
            sa.Column("data", sa.Text, nullable=False),
            sa.Index(f"{kind}_by_position", "workspace", "position"),
            *extras,
        )
        self.select = sa.select(self.table.c.data).where(self.table.c.workspace == sa.bindparam("workspace"))
        self._copied = [extra for extra in extras if isinstance(extra, sa.Column)]
        self._decoder = msgspec.json.Decoder(list[record])  # type: ignore[valid-type]
        self._holder = sa.select(self.table.c.id).where(self.table.c.id == sa.bindparam("id"))
        self._insert = sa.insert(self.table)
        self._update = sa.update(self.table).where(self.table.c.id == sa.bindparam("record_id"))
        self._listeners: list[Callable[[Context, R | None, R], None]] = []
        self._keepers: list[Callable[[Context, R | None, R], None]] = []
        self._removal_listeners: list[Callable[[Context, R], None]] = []
        KINDS[kind] = self

    def on_change(self, listener: Callable[[Context, R | None, R], None]) -> None:
        """Calls `listener(context, before, after)` inside the write: how one feature reacts to another."""
        self._listeners.append(listener)

    def on_save(self, keeper: Callable[[Context, R | None, R], None]) -> None:
        """As `on_change`, but also in a quiet write: for indexes, which must miss nothing."""
        self._keepers.append(keeper)

    def on_remove(self, listener: Callable[[Context, R], None]) -> None:
        self._removal_listeners.append(listener)

    def query(self, context: Context, statement: sa.Executable, **values: object) -> list[R]:
        """For statements that were built from `select`."""
        return self._decoder.decode(json_array(context.execute(statement, **values).scalars().all()))

    def all(self, context: Context, **equal: object) -> list[R]:
        """Oldest first. A tuple matches any of its values."""
        shape = tuple((name, isinstance(value, tuple)) for name, value in equal.items())
        return self.query(context, _matching(self, shape), **equal)

    def find(self, context: Context, **equal: object) -> R | None:
        return next(iter(self.all(context, **equal)), None)

    def visible(self, context: Context, **equal: object) -> list[R]:
        """As `all`, without what is another member's own."""
        return _visible(context, self.all(context, **equal))

    def visible_in(self, context: Context, rows: Iterable[str]) -> list[R]:
        """The same, from the `data` of rows."""
        return _visible(context, self._decoder.decode(json_array(rows)))

    def free_id(self, context: Context, wanted: str | None) -> str:
        """A client that is offline makes its own, so that its next edits can refer to the record."""
        if wanted and context.execute(self._holder, id=wanted).first():
            raise Conflict("This id is taken; send a new one.")
        return wanted or new_id()

    def add(self, context: Context, record: R) -> R:
        row = self._row(record)
        position = self._publish(context, record, self.kind, row["data"])
        context.execute(self._insert, id=record.id, position=position, **row)
        self._notify(context, None, record)
        return record

    def change(self, context: Context, before: R, **fields: object) -> R:
        record = msgspec.structs.replace(before, **fields)
        if record == before:
            return before
        if hasattr(record, "updated_at") and not context.quiet:
            record = msgspec.structs.replace(record, updated_at=now())
        row = self._row(record)
        self._publish(context, record, self.kind, row["data"])
        context.transaction.connection.execute(self._update, {"record_id": record.id, **row})
        self._notify(context, before, record)
        return record

    def remove(self, context: Context, record: R) -> None:
        self._publish(context, record, REMOVED, msgspec.json.encode(record.id).decode())
        context.execute(sa.delete(self.table).where(self.table.c.id == record.id))
        for listener in self._removal_listeners:
            listener(context, record)

    def erase_past(self, context: Context, record: R) -> None:
        """Overwrites its earlier versions in the feed, where deleted words could otherwise be read."""
        past = (changes.c.workspace == context.caller.workspace, changes.c.record == record.id)
        erase = sa.update(changes).where(*past, changes.c.kind == self.kind)
        context.transaction.connection.execute(erase.values(data=self._row(record)["data"]))

    def _row(self, record: R) -> dict[str, Any]:
        row = {c.name: c.info["value"](record) if c.info else getattr(record, c.name) for c in self._copied}
        return {**row, "data": msgspec.json.encode(record).decode()}

    def _publish(self, context: Context, record: R, kind: str, data: str) -> int:
        seq: int = context.execute(ADVANCE).scalar_one()
        context.execute(
            _APPEND,
            seq=seq,
            at=now(),
            actor=QUARTERDECK if context.caller.kind == "runner" else context.caller.name,
            record=record.id,
            kind=kind,
            owner=owner_of(record),
            data=data,
        )
        context.announce(topic(context))
        context.announce(topic(context, self.kind))
        return seq

    def _notify(self, context: Context, before: R | None, after: R) -> None:
        for listener in self._keepers if context.quiet else self._keepers + self._listeners:
            listener(context, before, after)


def _visible(context: Context, records: list[R]) -> list[R]:
    return [record for record in records if owner_of(record) in (None, context.caller.name)]


@cache
def _matching(records: Records[Any], shape: tuple[tuple[str, bool], ...]) -> sa.Executable:
    columns = records.table.c
    conditions = (
        columns[name].in_(sa.bindparam(name, expanding=True)) if many else columns[name] == sa.bindparam(name)
        for name, many in shape
    )
    # Or the planner may walk the whole table by position, just to save a small sort.
    return records.select.where(*conditions).order_by(unindexed(columns.position))
