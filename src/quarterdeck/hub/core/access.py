"""Who is calling, and what they may do. Operations, the feed and the runner's link all ask here."""

import hashlib
import secrets
from dataclasses import dataclass
from enum import Enum
from typing import Any, Literal

import sqlalchemy as sa
from msgspec import Struct

from quarterdeck.hub.core.store import Transaction, metadata
from quarterdeck.hub.core.workspaces import LOCK, workspace_column, workspaces
from quarterdeck.model.errors import Forbidden, SignedOut
from quarterdeck.model.time import now

QUARTERDECK = "quarterdeck"


class Grant(Enum):
    READ = "read the board"
    CONTRIBUTE = "comment or file issues"
    ASK = "ask a person"
    MANAGE = "change issues, projects, agents or tokens"
    OWN = "share the hub, or invite and remove people"
    SERVE = "take runs"


CallerKind = Literal["person", "run", "runner", "sign_in", "invitation", "hub"]

GRANTS: dict[CallerKind, set[Grant]] = {
    "person": {Grant.READ, Grant.CONTRIBUTE, Grant.MANAGE, Grant.OWN},
    "run": {Grant.READ, Grant.CONTRIBUTE, Grant.ASK},
    "runner": {Grant.SERVE},
    "sign_in": set(),  # a one-time code, good only for getting a cookie
    "invitation": set(),  # the same, for someone who is no member yet
    "hub": set(),  # the hub's own housekeeping, which calls no operation
}


class Caller(Struct, frozen=True):
    kind: CallerKind
    workspace: str
    name: str
    run: str | None = None
    issue: str | None = None
    """For a run: the key of the issue that it works on."""
    device: str | None = None
    """For a signed-in browser: its id."""
    is_owner: bool = False

    def may(self, grant: Grant) -> bool:
        return grant in GRANTS[self.kind] and (self.is_owner or grant is not Grant.OWN)

    def acting_as(self, kind: CallerKind, name: str | None = None) -> "Caller":
        return Caller(kind, self.workspace, name or self.name)


@dataclass
class Context:
    """One caller's transaction."""

    transaction: Transaction
    caller: Caller
    waiting_for: str | None = None
    """A read sets this to a topic to say that it has nothing new yet."""
    quiet: bool = False
    """What is saved is history, as in an import, so no feature reacts to it."""

    def execute(self, statement: sa.Executable, **values: object) -> sa.CursorResult[*tuple[Any, ...]]:
        """Runs a statement with `workspace` bound to the caller's."""
        return self.transaction.connection.execute(statement, {"workspace": self.caller.workspace, **values})

    def announce(self, topic: str) -> None:
        self.transaction.topics.add(topic)

    def lock(self) -> None:
        """Takes turns with the workspace's other writers until commit, as SQLite's always do."""
        if self.transaction.is_concurrent:
            self.execute(LOCK)


tokens = sa.Table(
    "tokens",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    workspace_column(),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("run", sa.Text, index=True),
    sa.Column("issue", sa.Text),
    sa.Column("device", sa.Text, unique=True),
    sa.Column("label", sa.Text),
    sa.Column("created_at", sa.Text, nullable=False),
    sa.Column("expires_at", sa.Text),
)

_INSERT = sa.insert(tokens)
_FIND: sa.Executable = sa.select(
    *(tokens.c[name] for name in Caller.__struct_fields__[:-1]), workspaces.c.owner == tokens.c.name
).where(
    workspaces.c.id == tokens.c.workspace,
    tokens.c.digest == sa.bindparam("digest"),
    sa.or_(tokens.c.expires_at.is_(None), tokens.c.expires_at > sa.bindparam("now")),
)


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def issue_token(
    context: Context, bearer: Caller, *, label: str | None = None, seconds: int | None = None
) -> str:
    token = "qd_" + secrets.token_urlsafe(32)
    context.execute(
        _INSERT,
        digest=digest_of(token),
        kind=bearer.kind,
        name=bearer.name,
        run=bearer.run,
        issue=bearer.issue,
        device=bearer.device,
        label=label,
        created_at=now(),
        expires_at=now(seconds) if seconds else None,
    )
    return token


def token_topic(token: str | None) -> str:
    """Announced when the token is ended, so that calls that wait with it end too."""
    return digest_of(token or "")


def end_tokens(transaction: Transaction, *conditions: sa.ColumnElement[bool]) -> bool:
    """Tells whether there were any."""
    statement = sa.delete(tokens).where(*conditions).returning(tokens.c.digest)
    digests = transaction.connection.scalars(statement).all()
    transaction.topics.update(digests)
    return bool(digests)


def end_token(transaction: Transaction, token: str) -> bool:
    return end_tokens(transaction, tokens.c.digest == digest_of(token))


def identify(transaction: Transaction, token: str | None) -> Context:
    if not token:
        raise SignedOut("This needs a token. `qd token create NAME` makes one; `qd open` signs a browser in.")
    row = transaction.connection.execute(_FIND, {"digest": digest_of(token), "now": now()}).first()
    if row is None:
        raise SignedOut("This token is not valid: it is mistyped, expired or revoked, or its run has ended.")
    return Context(transaction, Caller(*row))


def authorize(transaction: Transaction, token: str | None, grant: Grant) -> Context:
    context = identify(transaction, token)
    if not context.caller.may(grant):
        kind = context.caller.kind
        if grant in GRANTS[kind]:
            raise Forbidden(f"Only the owner may {grant.value}.")
        bearer = "An invitation" if kind == "invitation" else f"A {kind.replace('_', '-')} token"
        raise Forbidden(f"{bearer} may not {grant.value}.")
    return context


def authorize_write(transaction: Transaction, token: str | None, grant: Grant) -> Context:
    context = authorize(transaction, token, grant)
    if transaction.is_concurrent:
        context.lock()
        identify(transaction, token)  # the writer before this one may have ended it
    return context
