"""How a second person gets in, and is removed again."""

import sqlalchemy as sa
from msgspec import Struct

from quarterdeck.hub.accounts.devices import Browser
from quarterdeck.hub.accounts.members import checked_name, member_named, members
from quarterdeck.hub.accounts.tokens import SignInCode, sign_browser_in, sign_in_code_for, spend_code
from quarterdeck.hub.core.access import Context, Grant, digest_of, end_tokens, issue_token, tokens
from quarterdeck.hub.core.inputs import Input, Name, Nothing
from quarterdeck.hub.core.operations import reads, writes
from quarterdeck.hub.core.records import new_id
from quarterdeck.hub.core.store import Transaction
from quarterdeck.model.errors import Conflict, Invalid, NotFound
from quarterdeck.model.records import Member
from quarterdeck.model.time import Timestamp, now

INVITATION_SECONDS = 24 * 3600
ID_LENGTH = 12

_id = sa.func.substr(tokens.c.digest, 1, ID_LENGTH)


class Invitation(Struct):
    id: str
    expires_at: Timestamp


class NewInvitation(Invitation):
    code: str


@writes(Grant.OWN, secret=True)
def create_invitation(context: Context, args: Nothing) -> NewInvitation:
    """A code with which one person joins, within a day, at `/#join=CODE`. A member can run code on the
    runner's machine."""
    code = issue_token(context, context.caller.acting_as("invitation"), seconds=INVITATION_SECONDS)
    return NewInvitation(digest_of(code)[:ID_LENGTH], now(INVITATION_SECONDS), code)


@reads(Grant.OWN)
def list_invitations(context: Context, args: Nothing) -> list[Invitation]:
    """The invitations that can still be used."""
    found = sa.select(_id, tokens.c.expires_at).where(_open_invitation(context)).order_by(tokens.c.created_at)
    return [Invitation(*row) for row in context.execute(found)]


class NameInvitation(Input, frozen=True):
    id: Name


@writes(Grant.OWN)
def withdraw_invitation(context: Context, args: NameInvitation) -> None:
    """Ends an invitation before it is used."""
    if not end_tokens(context.transaction, _open_invitation(context), _id == args.id):
        raise NotFound(f"There is no open invitation {args.id[:80]!r}; `qd member invitations` shows them.")


def _open_invitation(context: Context) -> sa.ColumnElement[bool]:
    ours = tokens.c.workspace == context.caller.workspace
    return ours & (tokens.c.kind == "invitation") & (tokens.c.expires_at > now())


class Join(Input, frozen=True):
    code: str
    name: Name


def join(transaction: Transaction, args: Join, browser: Browser) -> str:
    """Gives the token for the browser's cookie. A name that is refused does not use the invitation up."""
    spent = "This invitation has expired or was used already; ask for a new one."
    invitation = spend_code(transaction, args.code, "invitation", spent)
    name = checked_name(args.name.strip())
    # A removed member's too: comments and personal records go by the name.
    if members.find(invitation, handle=name.casefold()):
        raise Conflict(f"The name {name} is taken; choose another.")
    context = Context(transaction, invitation.caller.acting_as("person", name))
    members.add(context, Member(id=new_id(), created_at=now(), name=name, kind="person"))
    return sign_browser_in(context, browser)


class NamePerson(Input, frozen=True):
    name: Name


@writes(Grant.OWN, secret=True)
def readmit_person(context: Context, args: NamePerson) -> SignInCode:
    """A sign-in code for a member who has no signed-in browser left."""
    return sign_in_code_for(context, _person_named(context, args.name).name)


@writes(Grant.OWN)
def remove_person(context: Context, args: NamePerson) -> Member:
    """Takes a person off the crew, and ends their devices and tokens. What they wrote stays."""
    person = _person_named(context, args.name)
    if person.name == context.caller.name:
        raise Invalid("The owner cannot be removed.")
    theirs = (tokens.c.workspace == context.caller.workspace, tokens.c.name == person.name)
    end_tokens(context.transaction, *theirs)
    return members.change(context, person, archived=True)


def _person_named(context: Context, name: str) -> Member:
    member = member_named(context, name)
    if member.kind != "person":
        raise Invalid(f"{member.name} is an agent, not a person; see `qd agent`.")
    return member
