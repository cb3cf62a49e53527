"""People and agents."""

import re

import sqlalchemy as sa

from quarterdeck.hub.core.access import QUARTERDECK, Context, Grant
from quarterdeck.hub.core.inputs import Nothing, choices
from quarterdeck.hub.core.operations import reads
from quarterdeck.hub.core.records import Records
from quarterdeck.model.errors import Invalid, NotFound
from quarterdeck.model.records import Member

NAME = r"\w(?:[\w.-]{0,38}\w)?"

members = Records(
    "members",
    Member,
    sa.Column("handle", sa.Text, nullable=False, info={"value": lambda member: member.name.casefold()}),
    sa.UniqueConstraint("workspace", "handle", name="members_by_handle"),
)


def can_be_name(name: str) -> bool:
    return bool(re.fullmatch(NAME, name)) and name.casefold() != QUARTERDECK


def checked_name(name: str) -> str:
    if not can_be_name(name):
        raise Invalid(
            f"{name!r} cannot be a name: use up to 40 letters, digits, dots and dashes, "
            f"and not {QUARTERDECK!r}."
        )
    return name


def member_named(context: Context, name: str) -> Member:
    member = members.find(context, handle=name.removeprefix("@").casefold())
    if member is None or member.archived:
        known = [member.name for member in list_members(context, Nothing())]
        raise NotFound(f"There is no agent or person named {name!r}; choose one of: {choices(known)}.")
    return member


@reads(Grant.READ, tool=True)
def list_members(context: Context, args: Nothing) -> list[Member]:
    """The people and agents that an issue can be assigned to."""
    return [member for member in members.all(context) if not member.archived]
