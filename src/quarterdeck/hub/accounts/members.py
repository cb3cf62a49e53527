"""People and agents."""

import re
import shlex
from collections.abc import Iterable

import msgspec
import sqlalchemy as sa
from msgspec import UNSET, UnsetType

from quarterdeck.hub.core.access import QUARTERDECK, Context, Grant
from quarterdeck.hub.core.inputs import Input, Name, Nothing, at_most, choices, one_line, text
from quarterdeck.hub.core.operations import reads, writes
from quarterdeck.hub.core.records import Records, new_id
from quarterdeck.hub.core.store import metadata
from quarterdeck.model.errors import Conflict, Invalid, NotFound
from quarterdeck.model.records import Member
from quarterdeck.model.time import now

NAME = r"\w(?:[\w.-]{0,38}\w)?"
MAX_VARIABLES = 100

members = Records(
    "members",
    Member,
    sa.Column("handle", sa.Text, nullable=False, info={"value": lambda member: member.name.casefold()}),
    sa.UniqueConstraint("workspace", "handle", name="members_by_handle"),
)

# Apart from the record, so that the values reach neither the feed nor any reader of the board.
agent_variables = sa.Table(
    "agent_variables",
    metadata,
    sa.Column("agent", sa.Text, sa.ForeignKey("members.id"), primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
)
_VARIABLES = sa.select(agent_variables.c.name, agent_variables.c.value).where(
    agent_variables.c.agent == sa.bindparam("agent")
)


def can_be_name(name: str) -> bool:
    return bool(re.fullmatch(NAME, name)) and name.casefold() != QUARTERDECK


def member_named(context: Context, name: str) -> Member:
    member = members.find(context, handle=name.removeprefix("@").casefold())
    if member is None or member.archived:
        known = [member.name for member in list_members(context, Nothing())]
        raise NotFound(f"There is no agent or person named {name!r}; choose one of: {choices(known)}.")
    return member


def agent_named(context: Context, name: str) -> Member:
    member = member_named(context, name)
    if member.kind != "agent":
        raise Invalid(f"{member.name} is a person, not an agent.")
    return member


def variables_of(context: Context, agent: Member) -> dict[str, str]:
    return {row.name: row.value for row in context.execute(_VARIABLES, agent=agent.id)}


def add_discovered_agents(context: Context, providers: Iterable[str]) -> None:
    for provider in providers:
        if can_be_name(provider) and members.find(context, handle=provider.casefold()) is None:
            agent = Member(
                id=new_id(), created_at=now(), name=provider, kind="agent", provider=provider, discovered=True
            )
            members.add(context, agent)


@reads(Grant.READ, tool=True)
def list_members(context: Context, args: Nothing) -> list[Member]:
    """The people and agents that an issue can be assigned to."""
    return [member for member in members.all(context) if not member.archived]


class AddAgent(Input, frozen=True):
    name: Name
    provider: Name
    model: Name | None = None
    command: str | None = None
    instructions: str = ""
    env: dict[str, str] = msgspec.field(default_factory=dict)


@writes(Grant.MANAGE)
def add_agent(context: Context, args: AddAgent) -> Member:
    """Adds an agent. It may take the name of a removed one, or of one that was only discovered."""
    if not can_be_name(args.name):
        raise Invalid(
            f"{args.name!r} cannot be a name: use up to 40 letters, digits, dots and dashes, "
            f"and not {QUARTERDECK!r}."
        )
    agent = members.find(context, handle=args.name.casefold())
    if agent is None:
        agent = Member(id=new_id(), created_at=now(), name=args.name, kind="agent", provider=args.provider)
        agent = members.add(context, msgspec.structs.replace(agent, command=args.command))
    elif not (agent.archived or agent.discovered):
        raise Conflict(f"{agent.name} exists already; choose another name, or use `qd agent edit`.")
    return _configure(context, agent, args.env, {**args.given("name", "env"), "archived": False})


class UpdateAgent(Input, frozen=True):
    name: Name
    provider: Name | UnsetType = UNSET
    model: Name | UnsetType | None = UNSET
    command: str | UnsetType | None = UNSET
    instructions: str | UnsetType = UNSET
    env: dict[str, str | None] = msgspec.field(default_factory=dict)


@writes(Grant.MANAGE)
def update_agent(context: Context, args: UpdateAgent) -> Member:
    """Changes the given settings of an agent. A null in `env` removes that variable."""
    agent = agent_named(context, args.name)
    merged = {**variables_of(context, agent), **args.env}
    env = {name: value for name, value in merged.items() if value is not None}
    return _configure(context, agent, env, args.given("name", "env"))


class NameAgent(Input, frozen=True):
    name: Name


@writes(Grant.MANAGE)
def remove_agent(context: Context, args: NameAgent) -> Member:
    """Stops an agent's runs and takes it off the crew. Its comments and branches stay."""
    return _configure(context, agent_named(context, args.name), {}, {"archived": True})


def _configure(context: Context, agent: Member, env: dict[str, str], settings: dict[str, object]) -> Member:
    wanted = msgspec.structs.replace(agent, **settings)
    text("instructions", wanted.instructions, 50_000)
    if wanted.model is not None:
        one_line("model", wanted.model, 200)
    if wanted.command is not None:
        _check_command(wanted.command)
    at_most(MAX_VARIABLES, "variables", env)
    context.execute(sa.delete(agent_variables).where(agent_variables.c.agent == agent.id))
    for name, value in env.items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,199}", name):
            raise Invalid(f"{name[:80]!r} is not the name of a variable; use letters, digits and _.")
        text(f"value of {name}", value, 50_000)
        context.execute(sa.insert(agent_variables).values(agent=agent.id, name=name, value=value))
    return members.change(context, agent, env_names=tuple(sorted(env)), discovered=False, **settings)


def _check_command(command: str) -> None:
    try:
        words = shlex.split(text("command", command, 50_000))
    except ValueError as error:
        raise Invalid(f"The command cannot be split into words: {str(error).lower()}.") from None
    if not words:
        raise Invalid("The command cannot be empty.")
