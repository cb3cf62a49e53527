"""One index for every kind of record, kept in the transaction that saves the record.

It holds which terms a record has, and not where or how often, so SQLite, PostgreSQL and the browser give
the same answers. The migration puts FTS5 or a GIN index on `terms`.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import sqlalchemy as sa

from quarterdeck.hub.core.access import Context
from quarterdeck.hub.core.inputs import MAX_TEXT
from quarterdeck.hub.core.records import Records, owner_of, unindexed
from quarterdeck.hub.core.store import metadata
from quarterdeck.hub.core.workspaces import workspace_column
from quarterdeck.hub.search.terms import Wanted, fold, terms
from quarterdeck.model.records import Record

R = TypeVar("R", bound=Record)

MAX_TERMS = 50_000  # with MAX_TEXT, keeps a record within PostgreSQL's megabyte of terms
IN_TITLE = "_"

entries = sa.Table(
    "search_entries",
    metadata,
    sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    workspace_column(),
    sa.Column("record", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("owner", sa.Text),
    sa.Column("terms", sa.Text, nullable=False),
    sa.UniqueConstraint("record", "kind", name="search_entries_by_record"),
)
_THIS_ONE = (entries.c.record == sa.bindparam("id"), entries.c.kind == sa.bindparam("of_kind"))
_ADD = sa.insert(entries)
_CHANGE = sa.update(entries).where(*_THIS_ONE)
_REMOVE = sa.delete(entries).where(*_THIS_ONE)

_FTS5 = sa.text("number IN (SELECT rowid FROM search_terms WHERE search_terms MATCH :query)")
_GIN = sa.text("search_terms @@ CAST(:query AS tsquery)")


class Document(NamedTuple):
    subject: str
    """What a match leads to, such as a comment's issue. A search gives each subject once."""
    title: str
    text: str


class Search(NamedTuple):
    """One way to match. A ranking is a list of these, the best first."""

    records: Records[Any]
    wanted: list[Wanted]
    in_title: bool = False


def keep_indexed(records: Records[R], document_of: Callable[[R], Document]) -> None:
    """A personal record is found by its owner alone."""

    @records.on_save
    def index(context: Context, before: R | None, record: R) -> None:
        document = document_of(record)
        if before is None:
            context.execute(
                _ADD, record=record.id, kind=records.kind, owner=owner_of(record), **_row(document)
            )
        elif document != document_of(before):
            context.execute(_CHANGE, id=record.id, of_kind=records.kind, **_row(document))

    @records.on_remove
    def forget(context: Context, record: R) -> None:
        context.execute(_REMOVE, id=record.id, of_kind=records.kind)


def ranked(
    context: Context, ranking: list[Search], limit: int, seen: list[str], within: str = ""
) -> Iterator[Any]:
    """Records, until `limit` subjects have been seen. Only subjects that start with `within` count."""
    subjects = set(seen)
    for search in ranking:
        matching = _newest_first(context, search).where(entries.c.subject.startswith(within, autoescape=True))
        while search.wanted and (room := limit - len(subjects)) > 0:
            rows = context.execute(matching.where(entries.c.subject.not_in(subjects)).limit(room)).all()
            for row in rows:
                if row.subject not in subjects:
                    subjects.add(row.subject)
                    yield search.records.find(context, id=row.record)
            if len(rows) < room:
                break


def _newest_first(context: Context, search: Search) -> sa.Select[Any, Any]:
    # Terms hold only letters, digits and marks, so nothing in them can end a quotation.
    texts = [(IN_TITLE * search.in_title + text, prefix) for text, prefix in search.wanted]
    order: sa.ColumnElement[int] = entries.c.number
    if context.transaction.connection.dialect.name == "sqlite":
        match = _FTS5.bindparams(query=" ".join(f'"{text}"' + "*" * prefix for text, prefix in texts))
    else:
        match = _GIN.bindparams(query=" & ".join(f"'{text}'" + ":*" * prefix for text, prefix in texts))
        order = unindexed(order)  # or a rare word is looked for in every row, newest first
    return (
        sa.select(entries.c.record, entries.c.subject)
        .where(
            match,
            entries.c.workspace == sa.bindparam("workspace"),
            entries.c.kind == search.records.kind,
            sa.or_(entries.c.owner.is_(None), entries.c.owner == context.caller.name),
        )
        .order_by(order.desc())
    )


def _row(document: Document) -> dict[str, str]:
    everywhere = terms(f"{document.title}\n{fold(document.text)[:MAX_TEXT]}")[:MAX_TERMS]
    in_title = [IN_TITLE + term for term in terms(document.title)]
    return {"subject": document.subject, "terms": " ".join(in_title + everywhere)}
