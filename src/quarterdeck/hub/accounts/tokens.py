"""Tokens for programs, and signing a browser in."""

from contextlib import suppress

import sqlalchemy as sa
from msgspec import Struct

from quarterdeck.hub.accounts.devices import Browser, add_device
from quarterdeck.hub.core.access import (
    Caller,
    CallerKind,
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
    bearer = context.caller.acting_as("runner" if args.runner else "person")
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
    return sign_in_code_for(context, context.caller.name)


def sign_in_code_for(context: Context, name: str) -> SignInCode:
    bearer = context.caller.acting_as("sign_in", name)
    return SignInCode(issue_token(context, bearer, seconds=SIGN_IN_SECONDS))


def redeem_sign_in_code(transaction: Transaction, code: str, browser: Browser) -> str:
    """Gives the token for the browser's cookie."""
    command = "qd share" if browser.origin.startswith("https:") else "qd open"
    spent = f"This sign-in link has expired or was used already; run `{command}` for a new one."
    return sign_browser_in(spend_code(transaction, code, "sign_in", spent), browser)


def spend_code(transaction: Transaction, code: str, kind: CallerKind, refusal: str) -> Context:
    with suppress(SignedOut):
        context = identify(transaction, code)
        context.lock()
        if context.caller.kind == kind and end_token(transaction, code):
            return context
    raise SignedOut(refusal)


def sign_browser_in(context: Context, browser: Browser) -> str:
    """One that is signed in as this person already stays the device that it is."""
    person = context.caller.acting_as("person")
    with suppress(SignedOut):
        held = identify(context.transaction, browser.cookie).caller
        if browser.cookie and held.device:
            if held.acting_as("person") == person:
                return browser.cookie
            end_token(context.transaction, browser.cookie)
    return add_device(context, person, browser)


def _created_by(caller: Caller) -> sa.ColumnElement[bool]:
    return sa.and_(
        tokens.c.workspace == caller.workspace, tokens.c.name == caller.name, tokens.c.label.is_not(None)
    )
