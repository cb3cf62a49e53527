"""Tokens for programs, and signing a browser in."""

import sqlalchemy as sa
from msgspec import Struct

from quarterdeck.hub.core.access import (
    Caller,
    Context,
    Grant,
    end_token,
    end_tokens,
    identify,
    issue_token,
    tokens,
)
from quarterdeck.hub.core.inputs import Input, Name, Nothing, one_line
from quarterdeck.hub.core.operations import reads, writes
from quarterdeck.hub.core.store import Transaction
from quarterdeck.model.errors import Conflict, NotFound, SignedOut
from quarterdeck.model.time import Timestamp

SIGN_IN_SECONDS = 10 * 60
COOKIE_SECONDS = 30 * 24 * 3600


class CreateToken(Input, frozen=True):
    name: Name
    runner: bool = False


class NameToken(Input, frozen=True):
    name: Name


class NewToken(Struct):
    name: str
    token: str


class TokenSummary(Struct):
    name: str
    kind: str
    created_at: Timestamp


class SignInCode(Struct):
    code: str


@reads(Grant.READ)
def whoami(context: Context, args: Nothing) -> Caller:
    """Who this token or cookie acts as."""
    return context.caller


@writes(Grant.MANAGE, secret=True)
def create_token(context: Context, args: CreateToken) -> NewToken:
    """A token that acts as you, or with `runner`, one that can only take runs. It is shown once."""
    label = one_line("token's name", args.name, 100)
    if any(token.name == label for token in list_tokens(context, Nothing())):
        raise Conflict(f"You have a token named {label!r} already; revoke it, or choose another name.")
    bearer = Caller("runner" if args.runner else "person", context.caller.workspace, context.caller.name)
    return NewToken(label, issue_token(context, bearer, label=label))


@reads(Grant.MANAGE)
def list_tokens(context: Context, args: Nothing) -> list[TokenSummary]:
    """The tokens that you created."""
    columns = sa.select(tokens.c.label, tokens.c.kind, tokens.c.created_at)
    rows = context.execute(columns.where(_created_by(context.caller)).order_by(tokens.c.created_at))
    return [TokenSummary(*row) for row in rows]


@writes(Grant.MANAGE)
def revoke_token(context: Context, args: NameToken) -> None:
    """Ends one of your tokens at once."""
    if not end_tokens(context.transaction, _created_by(context.caller), tokens.c.label == args.name):
        raise NotFound(f"You have no token named {args.name!r}; `qd token list` shows yours.")


@writes(Grant.MANAGE, secret=True)
def create_sign_in_code(context: Context, args: Nothing) -> SignInCode:
    """A code that signs one browser in as you, once, within ten minutes, at `/#sign-in=CODE`."""
    bearer = Caller("sign_in", context.caller.workspace, context.caller.name)
    return SignInCode(issue_token(context, bearer, seconds=SIGN_IN_SECONDS))


def redeem_sign_in_code(transaction: Transaction, code: str) -> str:
    """Gives the token for the browser's cookie."""
    spent = SignedOut("This sign-in link has expired or was used already; run `qd open` for a new one.")
    try:
        context = identify(transaction, code)
    except SignedOut:
        raise spent from None
    if context.caller.kind != "sign_in" or not end_token(transaction, code):
        raise spent
    person = Caller("person", context.caller.workspace, context.caller.name)
    return issue_token(context, person, seconds=COOKIE_SECONDS)


def _created_by(caller: Caller) -> sa.ColumnElement[bool]:
    return sa.and_(
        tokens.c.workspace == caller.workspace, tokens.c.name == caller.name, tokens.c.label.is_not(None)
    )
