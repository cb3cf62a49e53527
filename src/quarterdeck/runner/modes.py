"""Who decides on an agent's tools, given its mode and what this machine can enforce."""

from collections.abc import Awaitable, Callable

from quarterdeck.model.records import Member
from quarterdeck.process.sandbox import sandbox_name
from quarterdeck.providers.catalog import Provider
from quarterdeck.providers.session import PermissionRequest, ProviderError

Decider = Callable[[PermissionRequest], Awaitable[bool]]


def lacks_sandbox(agent: Member) -> bool:
    return agent.mode != "unconfined" and not sandbox_name()


def who_decides(agent: Member, provider: Provider, person: Decider) -> Decider | None:
    """None if everything is approved: the sandbox holds the agent to its mode, or its owner trusts it."""
    if agent.mode != "ask" and not lacks_sandbox(agent):
        return None
    if provider.asks:
        return _only_reading if agent.mode == "read_only" else person
    if lacks_sandbox(agent):
        cause = f"This machine has no sandbox, and {provider.name} cannot ask before it acts"
        remedy = f"to give it all of your rights, run `qd agent edit {agent.name} --mode unconfined`"
    else:
        cause = f"{provider.name} cannot ask before it acts"
        remedy = f"to rely on the sandbox, run `qd agent edit {agent.name} --mode auto`"
    raise ProviderError("sandbox", f"{cause}; {remedy}.")


async def _only_reading(request: PermissionRequest) -> bool:
    return request.reads_only
