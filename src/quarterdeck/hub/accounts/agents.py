"""An agent's settings."""

import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import msgspec
from msgspec import UNSET, UnsetType

from quarterdeck.hub.accounts.confinement import MAX_ITEMS, Openings, check_openings, check_variable_names
from quarterdeck.hub.accounts.members import can_be_name, checked_name, member_named, members
from quarterdeck.hub.accounts.secrets import keep_secrets, secrets_of
from quarterdeck.hub.core.access import QUARTERDECK, Context, Grant
from quarterdeck.hub.core.inputs import Input, Name, at_most, one_line, text
from quarterdeck.hub.core.operations import writes
from quarterdeck.hub.core.records import new_id
from quarterdeck.model.errors import Conflict, Invalid
from quarterdeck.model.events import Payer
from quarterdeck.model.records import Member, Mode, Secrets, ToolServer
from quarterdeck.model.time import now

T = TypeVar("T")

MAX_SETTING = 50_000


def agent_named(context: Context, name: str) -> Member:
    member = member_named(context, name)
    if member.kind != "agent":
        raise Invalid(f"{member.name} is a person, not an agent.")
    return member


def add_discovered_agents(context: Context, providers: Iterable[str]) -> None:
    for provider in providers:
        if can_be_name(provider) and members.find(context, handle=provider.casefold()) is None:
            agent = Member(
                id=new_id(), created_at=now(), name=provider, kind="agent", provider=provider, discovered=True
            )
            members.add(context, agent)


class Settings(Openings, frozen=True, kw_only=True):
    name: Name
    model: Name | UnsetType | None = UNSET
    effort: Name | UnsetType | None = UNSET
    command: str | UnsetType | None = UNSET
    arguments: tuple[str, ...] | UnsetType = UNSET
    instructions: str | UnsetType = UNSET
    mode: Mode | UnsetType = UNSET
    payer: Payer | UnsetType | None = UNSET
    env: dict[str, str | None] = msgspec.field(default_factory=dict)
    servers: dict[str, ToolServer | None] = msgspec.field(default_factory=dict)


class AddAgent(Settings, frozen=True, kw_only=True):
    provider: Name


@writes(Grant.MANAGE)
def add_agent(context: Context, args: AddAgent) -> Member:
    """Adds an agent. It may take the name of a removed one, or of one that was only discovered."""
    checked_name(args.name)
    agent = Member(id=new_id(), created_at=now(), name=args.name, kind="agent", provider=args.provider)
    earlier = members.find(context, handle=args.name.casefold())
    if earlier is None:
        earlier = members.add(context, msgspec.structs.replace(agent, command=args.command or None))
    elif earlier.kind == "person" and earlier.archived:
        raise Conflict(f"{earlier.name} was a person's name; choose another.")
    elif not (earlier.archived or earlier.discovered):
        raise Conflict(f"{earlier.name} exists already; choose another name, or use `qd agent edit`.")
    agent = msgspec.structs.replace(agent, id=earlier.id, created_at=earlier.created_at, name=earlier.name)
    return _configure(context, earlier, agent, args)


class UpdateAgent(Settings, frozen=True, kw_only=True):
    provider: Name | UnsetType = UNSET


@writes(Grant.MANAGE)
def update_agent(context: Context, args: UpdateAgent) -> Member:
    """Changes the given settings of an agent. A null in `env` or `servers` removes that entry."""
    agent = agent_named(context, args.name)
    return _configure(context, agent, agent, args)


class NameAgent(Input, frozen=True):
    name: Name


@writes(Grant.MANAGE)
def remove_agent(context: Context, args: NameAgent) -> Member:
    """Stops an agent's runs and takes it off the crew. Its comments and branches stay."""
    agent = agent_named(context, args.name)
    keep_secrets(context, agent, Secrets())
    return members.change(context, agent, archived=True, discovered=False, env_names=(), server_names=())


def _configure(context: Context, stored: Member, base: Member, args: Settings) -> Member:
    fields: dict[str, Any] = {**args.given("name", "env", "servers"), "discovered": False}
    if args.env or args.servers:
        kept = secrets_of(context, base) or Secrets()  # without the key, they are set afresh
        secrets = Secrets(_merged(kept.env, args.env), _merged(kept.servers, args.servers))
        _check_secrets(secrets)
        keep_secrets(context, base, secrets)
        fields |= {"env_names": tuple(sorted(secrets.env)), "server_names": tuple(sorted(secrets.servers))}
    if fields.keys() & {"payer", "provider"}:
        fields["last_payer"] = None
    wanted = msgspec.structs.replace(base, **fields)
    _check(wanted)
    return members.change(context, stored, **msgspec.structs.asdict(wanted))


def _merged(kept: Mapping[str, T], given: Mapping[str, T | None]) -> dict[str, T]:
    if unknown := [name for name, value in given.items() if value is None and name not in kept]:
        raise Invalid(f"There is no {unknown[0][:80]!r} to remove; `qd agent show` lists what the agent has.")
    return {name: value for name, value in {**kept, **given}.items() if value is not None}


def _check(agent: Member) -> None:
    text("instructions", agent.instructions, MAX_SETTING)
    for what, value in (("model", agent.model), ("reasoning level", agent.effort)):
        if value is not None:
            one_line(what, value, 200)
    if agent.command is not None:
        _check_command(agent.command)
    at_most(MAX_ITEMS, "arguments", agent.arguments)
    text("list of arguments", " ".join(agent.arguments), MAX_SETTING)
    check_openings(agent)


def _check_secrets(secrets: Secrets) -> None:
    check_variable_names(secrets.env)
    for name, value in secrets.env.items():
        text(f"value of {name}", value, MAX_SETTING)
    at_most(MAX_ITEMS, "MCP servers", secrets.servers)
    for name, server in secrets.servers.items():
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) or name.casefold() == QUARTERDECK:
            raise Invalid(
                f"{name[:80]!r} cannot name an MCP server; use letters, digits, _ and -, "
                f"and not {QUARTERDECK!r}."
            )
        if bool(server.command) == bool(server.url):
            raise Invalid(f"The MCP server {name} needs a command or a URL, and not both.")
        words = (
            server.command or server.url or "",
            *server.args,
            *server.env.values(),
            *server.headers.values(),
        )
        text(f"MCP server {name}", " ".join(words), MAX_SETTING)


def _check_command(command: str) -> None:
    try:
        words = shlex.split(text("command", command, MAX_SETTING))
    except ValueError as error:
        raise Invalid(f"The command cannot be split into words: {str(error).lower()}.") from None
    if not words:
        raise Invalid("The command cannot be empty.")
