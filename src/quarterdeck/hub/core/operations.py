"""Every read and write is one typed function. HTTP, OpenAPI, MCP and the web app's types come from it."""

import asyncio
import hashlib
import inspect
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints

import msgspec
import sqlalchemy as sa

from quarterdeck.hub.core.access import Context, Grant, authorize, authorize_write, token_topic
from quarterdeck.hub.core.inputs import one_line, parse
from quarterdeck.hub.core.store import Store, Transaction, metadata
from quarterdeck.hub.core.workspaces import workspace_column
from quarterdeck.model.errors import Conflict, NotFound
from quarterdeck.model.time import now

F = TypeVar("F", bound=Callable[[Context, Any], Any])

receipts = sa.Table(
    "receipts",
    metadata,
    workspace_column(primary_key=True),
    sa.Column("caller", sa.Text, primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("request", sa.Text, nullable=False),
    sa.Column("reply", sa.LargeBinary),
    sa.Column("created_at", sa.Text, nullable=False, index=True),
)
_KEEP_RECEIPT = sa.insert(receipts)
_FIND_RECEIPT = sa.select(receipts.c.request, receipts.c.reply).where(
    *(receipts.c[name] == sa.bindparam(name) for name in ("workspace", "caller", "key"))
)


@dataclass(frozen=True)
class Operation:
    function: Callable[[Context, Any], Any]
    input: Any
    output: Any
    grant: Grant
    writes: bool
    tool: bool = False
    """Offered over MCP."""
    folded: bool = False
    """Offered over MCP by name alone, within one tool, so it costs next to no tokens until it is used."""
    secret: bool = False
    """The reply is never stored."""
    short: bool = False
    """A read of at most a page, by an index."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").split())


OPERATIONS: dict[str, Operation] = {}


def reads(grant: Grant, *, tool: bool = False, folded: bool = False, short: bool = False) -> Callable[[F], F]:
    return lambda function: _declare(function, grant, writes=False, tool=tool, folded=folded, short=short)


def writes(
    grant: Grant, *, tool: bool = False, folded: bool = False, secret: bool = False
) -> Callable[[F], F]:
    return lambda function: _declare(function, grant, writes=True, tool=tool, folded=folded, secret=secret)


def _declare(function: F, grant: Grant, **traits: bool) -> F:
    hints = get_type_hints(function)
    OPERATIONS[function.__name__] = Operation(function, hints["args"], hints["return"], grant, **traits)
    return function


async def call(
    store: Store,
    token: str | None,
    name: str,
    body: bytes,
    key: str | None = None,
    ready: Callable[[], Awaitable[object]] | None = None,
) -> bytes:
    """Runs an operation on JSON input and gives its JSON output. `key` makes a repeated write act once.

    Each read waits for `ready`, so that replies do not pile up for a client that takes none.
    """
    operation = OPERATIONS.get(name)
    if operation is None:
        raise NotFound(f"There is no operation {name[:80]!r}; /api/openapi.json lists them.")
    if operation.writes:
        return await store.write(lambda transaction: _write(transaction, token, operation, body, key))

    def read(transaction: Transaction) -> tuple[bytes, str | None, float]:
        context = authorize(transaction, token, operation.grant)
        args = _parse(operation, body)
        reply = msgspec.json.encode(operation.function(context, args))
        return reply, context.waiting_for, getattr(args, "wait", 0)

    async def read_in_turn() -> tuple[bytes, str | None, float]:
        if ready:
            await ready()
        return await store.read(read, short=operation.short)

    announced = store.signals.count
    reply, topic, seconds = await read_in_turn()
    if topic and seconds:
        with store.signals.follow(topic, token_topic(token)) as changed, suppress(TimeoutError):
            if store.signals.count != announced:  # the news may have come between reading and following
                changed.set()
            async with asyncio.timeout(seconds):
                while topic and not store.signals.closed:
                    await changed.wait()
                    changed.clear()
                    reply, topic, _ = await read_in_turn()
    return reply


def _parse(operation: Operation, body: bytes) -> Any:
    return parse(f"input of {operation.name}", body or b"{}", operation.input)


def _write(
    transaction: Transaction, token: str | None, operation: Operation, body: bytes, key: str | None
) -> bytes:
    context = authorize_write(transaction, token, operation.grant)
    args = _parse(operation, body)
    if key is None:
        return msgspec.json.encode(operation.function(context, args))

    caller = context.caller.run or context.caller.name  # two runs of one agent may pick the same key
    receipt = {"caller": caller, "key": one_line("idempotency key", key, 200)}
    request = hashlib.sha256(operation.name.encode() + msgspec.json.encode(args, order="sorted")).hexdigest()
    if earlier := context.execute(_FIND_RECEIPT, **receipt).first():
        if earlier.request != request:
            raise Conflict("This idempotency key was used for a different request; send a new key.")
        if earlier.reply is None:
            raise Conflict("This request was already carried out, and its reply is shown only once.")
        return bytes(earlier.reply)
    reply = msgspec.json.encode(operation.function(context, args))
    kept = None if operation.secret else reply
    context.execute(_KEEP_RECEIPT, request=request, reply=kept, created_at=now(), **receipt)
    return reply
