"""The runners that have connected, and the providers that they report."""

from quarterdeck.hub.accounts.agents import add_discovered_agents
from quarterdeck.hub.accounts.members import members
from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Nothing, choices
from quarterdeck.hub.core.operations import reads, writes
from quarterdeck.hub.core.records import new_id
from quarterdeck.hub.runs.tables import runners
from quarterdeck.model.errors import Invalid
from quarterdeck.model.link import Hello
from quarterdeck.model.records import Checkup, Member, Runner
from quarterdeck.model.time import now


@reads(Grant.READ)
def list_runners(context: Context, args: Nothing) -> list[Runner]:
    """The machines that run agents, and the CLIs that each has."""
    return runners.all(context)


@writes(Grant.MANAGE)
def examine_runners(context: Context, args: Nothing) -> None:
    """Has each online runner ask its CLIs whether they are signed in. The answer becomes its `checkup`."""
    for runner in runners.all(context):
        runners.change(context, runner, examining=runner.online)


def is_examining(context: Context, name: str) -> bool:
    runner = runners.find(context, name=name)
    return runner is not None and runner.examining


def keep_checkup(context: Context, name: str, checkup: Checkup) -> None:
    if runner := runners.find(context, name=name):
        runners.change(context, runner, examining=False, checkup=checkup)


def arrive(context: Context, hello: Hello) -> None:
    runner = runners.find(context, name=hello.name)
    if runner is None:
        runner = runners.add(
            context, Runner(id=new_id(), created_at=now(), name=hello.name, online=False, slots=0)
        )
    runners.change(
        context,
        runner,
        online=True,
        slots=hello.slots,
        room=hello.room,
        sandbox=hello.sandbox,
        providers=hello.providers,
    )
    add_discovered_agents(
        context, (row.id for row in hello.providers if row.installed and not row.needs_command)
    )


def leave(context: Context, name: str | None = None) -> None:
    """Marks one runner as offline, or all."""
    for runner in runners.all(context):
        if name in (None, runner.name):
            runners.change(context, runner, online=False, examining=False)


@members.on_change
def _check_provider(context: Context, before: Member | None, agent: Member) -> None:
    """Only runners know which providers exist, so before one has connected any name is taken."""
    if agent.kind != "agent" or (
        before and (before.provider, before.command) == (agent.provider, agent.command)
    ):
        return
    known = {provider.id: provider for runner in runners.all(context) for provider in runner.providers}
    if known and agent.provider not in known:
        raise Invalid(f"There is no provider {agent.provider!r}; choose one of: {choices(list(known))}.")
    if agent.provider in known and known[agent.provider].needs_command and not agent.command:
        raise Invalid(f"The provider {agent.provider} needs a command that starts the agent; give --command.")
