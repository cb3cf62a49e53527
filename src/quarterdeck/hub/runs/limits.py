"""Which limits are in force. An issue's own goes before its agent's, and that before the workspace's."""

from collections.abc import Sequence

from msgspec import Struct

from quarterdeck.hub.accounts.agents import agent_named
from quarterdeck.hub.accounts.members import members
from quarterdeck.hub.board.issues import issue_keyed
from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Input, Name
from quarterdeck.hub.core.operations import reads, writes
from quarterdeck.hub.core.records import new_id
from quarterdeck.hub.runs.tables import at_work, limits, runs
from quarterdeck.hub.runs.tallies import used_by
from quarterdeck.model.errors import Invalid
from quarterdeck.model.limits import RULES, Unit, parse, rule_named
from quarterdeck.model.records import Limit, Member, Run
from quarterdeck.model.time import now

_DEFAULTS = {name: rule.default for name, rule in RULES.items()}


def in_force(context: Context, agent: str | None, issue: str | None) -> dict[str, float | None]:
    return {**_DEFAULTS, **{limit.name: limit.value for limit in _applying(context, agent, issue)}}


def _applying(context: Context, agent: str | None, issue: str | None) -> list[Limit]:
    """The weakest first."""
    found = limits.all(context, subject=("", f"@{agent}", issue or ""))
    return sorted(found, key=lambda limit: (bool(limit.issue), bool(limit.agent)))


class Subject(Input, frozen=True, kw_only=True):
    """An agent or an issue. With neither, the workspace."""

    agent: Name | None = None
    issue: Name | None = None

    def resolve(self, context: Context) -> tuple[str | None, str | None]:
        if self.agent and self.issue:
            raise Invalid("Name an agent or an issue, not both.")
        return (
            agent_named(context, self.agent).name if self.agent else None,
            issue_keyed(context, self.issue).key if self.issue else None,
        )


class LimitInForce(Struct):
    name: str
    meaning: str
    unit: Unit
    value: float | None
    set_for: str | None
    """An agent's name, an issue's key or `workspace`. None for a default."""
    used: float | None
    """Of a budget that belongs to the subject or the workspace, as far as it is known."""


@reads(Grant.READ)
def list_limits(context: Context, args: Subject) -> list[LimitInForce]:
    """The budgets and time limits of the workspace, an agent or an issue, and how much of each is used."""
    return limits_of(context, *args.resolve(context), at_work(context))


def limits_of(
    context: Context, agent: str | None, issue: str | None, running: Sequence[Run]
) -> list[LimitInForce]:
    values, used = in_force(context, agent, issue), used_by(context, agent, issue, running)
    origins = {row.name: row.issue or row.agent or "workspace" for row in _applying(context, agent, issue)}
    return [
        LimitInForce(name, rule.meaning, rule.unit, values[name], origins.get(name), used.get(name))
        for name, rule in RULES.items()
    ]


class NameLimit(Subject, frozen=True, kw_only=True):
    name: Name


class SetLimit(NameLimit, frozen=True, kw_only=True):
    value: float | Name | None


@writes(Grant.MANAGE)
def set_limit(context: Context, args: SetLimit) -> LimitInForce:
    """Sets a limit to a count, dollars or seconds, or to text such as `2M` or `30m`. Null lifts it."""
    value = parse(args.name, args.value)
    agent, issue = _remove(context, args)
    limits.add(
        context, Limit(id=new_id(), created_at=now(), name=args.name, agent=agent, issue=issue, value=value)
    )
    return _changed(context, args)


@writes(Grant.MANAGE)
def reset_limit(context: Context, args: NameLimit) -> LimitInForce:
    """Takes back what `set_limit` set."""
    rule_named(args.name)
    _remove(context, args)
    return _changed(context, args)


def _remove(context: Context, args: NameLimit) -> tuple[str | None, str | None]:
    agent, issue = args.resolve(context)
    scope = args.name.partition(".")[0]
    if (agent and scope in ("issue", "workspace")) or (issue and scope in ("agent", "workspace")):
        raise Invalid(f"{args.name} is a limit of the {scope}, so it cannot be set for {agent or issue}.")
    for limit in _applying(context, agent, issue):
        if (limit.name, limit.agent, limit.issue) == (args.name, agent, issue):
            limits.remove(context, limit)
    return agent, issue


def _changed(context: Context, args: NameLimit) -> LimitInForce:
    """Runs that a budget holds get another look."""
    for run in runs.all(context, state="waiting"):
        if run.budget:
            runs.change(context, run, due_at=now())
    return next(limit for limit in list_limits(context, args) if limit.name == args.name)


@members.on_change
def _forget_removed(context: Context, before: Member | None, member: Member) -> None:
    if member.archived:
        for limit in limits.all(context, subject=f"@{member.name}"):
            limits.remove(context, limit)
