"""The first workspace, and the tokens with which the hub's own machine gets in."""

import sqlalchemy as sa
from msgspec import Struct

from quarterdeck.hub.accounts.members import can_be_name, members
from quarterdeck.hub.core.access import QUARTERDECK, Caller, Context, identify, issue_token
from quarterdeck.hub.core.records import new_id
from quarterdeck.hub.core.store import Transaction
from quarterdeck.hub.core.workspaces import workspaces
from quarterdeck.model.errors import SignedOut
from quarterdeck.model.records import Member
from quarterdeck.model.time import now


class Keys(Struct):
    owner: str
    runner: str


def create_workspace(transaction: Transaction, login: str) -> Caller:
    """Gives its owner, who is named after `login` where that can be a name."""
    name = login if can_be_name(login) else "owner"
    owner = Caller("person", new_id(), name)
    transaction.connection.execute(
        sa.insert(workspaces).values(id=owner.workspace, created_at=now(), owner=name, cursor=0)
    )
    members.add(Context(transaction, owner), Member(id=new_id(), created_at=now(), name=name, kind="person"))
    return owner


def every_workspace(transaction: Transaction) -> list[Context]:
    """Oldest first, for what the hub does of its own accord."""
    ids = transaction.connection.scalars(sa.select(workspaces.c.id).order_by(workspaces.c.created_at))
    return [Context(transaction, Caller("hub", workspace, QUARTERDECK)) for workspace in ids]


def ensure_keys(transaction: Transaction, login: str, saved: Keys | None) -> Keys:
    """Keeps the saved keys if this store knows them. Whoever can open the store owns its first workspace."""
    try:
        if saved and identify(transaction, saved.owner):
            return saved
    except SignedOut:
        pass
    if existing := every_workspace(transaction):
        owner = Caller("person", existing[0].caller.workspace, members.all(existing[0])[0].name)
    else:
        owner = create_workspace(transaction, login)
    context = Context(transaction, owner)
    runner = Caller("runner", owner.workspace, owner.name)
    return Keys(owner=issue_token(context, owner), runner=issue_token(context, runner))
