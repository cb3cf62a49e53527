"""Puts a tenant's home, login, environment and policy together for the time that it runs."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from quarterdeck.confine import environment
from quarterdeck.confine.access import policy_for
from quarterdeck.confine.denials import Denials
from quarterdeck.confine.home import Furnisher
from quarterdeck.confine.login import sharing
from quarterdeck.confine.payer import Payment, choose, settings_text
from quarterdeck.confine.places import UserHome
from quarterdeck.confine.state import survey
from quarterdeck.confine.temporary import temporary_folder
from quarterdeck.confine.tenant import Tenant as Tenant
from quarterdeck.model.events import Payer
from quarterdeck.process import folder
from quarterdeck.process.command import without_relative_searches
from quarterdeck.process.sandbox import Policy, sandbox_name

NO_PAYMENT = Payment(None, (), {}, {}, {})


@dataclass(frozen=True)
class Quarters:
    env: dict[str, str]
    policy: Policy | None
    payer: Payer | None
    secrets: dict[str, str]
    """By name, the values that a transcript must not show."""
    explain: Callable[[str], str | None]
    """Gives a sentence for the transcript if a tool's output shows that something was denied."""


@asynccontextmanager
async def quarters_for(tenant: Tenant) -> AsyncIterator[Quarters]:
    """End the tenant's processes before leaving."""
    async with temporary_folder() as temporary:
        quarters, payment = await asyncio.to_thread(_prepare, tenant, temporary)
        async with sharing(tenant.home, payment.login, payment.withheld_login):
            yield quarters


def _prepare(tenant: Tenant, temporary: Path) -> tuple[Quarters, Payment]:
    provider, runners = tenant.provider, dict(os.environ)
    tenant.home.mkdir(parents=True, exist_ok=True, mode=0o700)
    home, tools = tenant.home.resolve(), environment.install_qd(tenant.home.parent / ".bin")
    own = {name: runners[name] for name in tenant.passed_env if name in runners} | dict(tenant.env)
    user = UserHome(runners | own, [*tenant.catalog, *filter(None, [provider])])
    state = survey(provider, user)
    settings = settings_text(state, user)
    payment = NO_PAYMENT
    patterns = [*tenant.passed_env, *environment.named_in(settings)]
    if provider:
        payment = choose(provider, user, settings, runners, own, tenant.payer)
        patterns += [*provider.keys, *provider.variables]

    env = environment.inherited(runners, patterns) | dict(tenant.env)
    env = {name: value for name, value in env.items() if name not in payment.withheld_keys}
    path = os.pathsep.join([str(tools), env.get("PATH", os.defpath)])
    env = without_relative_searches(env) | {"PATH": path}  # on a terminal the warden starts with it too
    secrets = payment.secrets | environment.secrets_among(env, provider.keys if provider else ())
    policy = None
    if tenant.sandboxed and sandbox_name():
        policy = policy_for(tenant, user, state, runners, temporary, tools)

    if folder.IS_SUPPORTED:
        granted = {user.absolute(path) for path in (*tenant.readable, *tenant.writable)}
        kept = (*provider.state, *provider.login) if provider else ()
        with folder.Folder.at(home) as top:
            Furnisher(user, state, kept, granted, policy or Policy()).furnish(top)
        places = environment.own_places(home, temporary, env)
        env |= {name: place for name, place in places.items() if name not in own or name == "HOME"}
        env |= {name: str(home / part) for name, part in user.moved_by.items()}

    withheld = {name for name in runners.keys() - env.keys() if not name.startswith("QD_")}
    denials = Denials(
        tenant.edit_command, policy, user, home, tenant.checkout.resolve(), tenant.own_data, withheld
    )
    secrets = {name: value for name, value in secrets.items() if len(value) >= environment.SHORTEST_SECRET}
    quarters = Quarters(env, policy, payment.payer, secrets, denials.explain)
    return quarters, payment if folder.IS_SUPPORTED else NO_PAYMENT
