"""What a runner's attempts share: its providers, its pools of checkouts, homes, and a turn for each issue."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from weakref import WeakValueDictionary

from quarterdeck.confine.tenant import Tenant
from quarterdeck.git.checkout import Checkout, Result
from quarterdeck.git.pool import Pool
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.link import Start
from quarterdeck.model.records import Issue, Member, Project
from quarterdeck.providers.catalog import Provider, row_of_program
from quarterdeck.providers.session import ProviderError
from quarterdeck.runner.room import Reserve, is_disk_full
from quarterdeck.runner.servers import variables_named


class Workshop:
    def __init__(self, folder: Path, catalog: Mapping[str, Provider], own_data: Sequence[Path]) -> None:
        self.folder = folder
        self.catalog = catalog
        self._own_data = own_data
        folder.mkdir(exist_ok=True)
        self.reserve = Reserve(folder / "reserve")
        self._pools: dict[str, Pool] = {}
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def pool(self, project_id: str, location: str) -> Pool:
        if project_id not in self._pools:
            self._pools[project_id] = Pool(self.folder, location, project_id[-10:])
        self._pools[project_id].origin.move_to(location)
        return self._pools[project_id]

    async def keep_warm(self, projects: Sequence[Project]) -> None:
        for project in projects:
            self.pool(project.id, project.location).warm()
        for removed in self._pools.keys() - {project.id for project in projects}:
            await self._pools.pop(removed).discard()

    def turn(self, issue_id: str) -> asyncio.Lock:
        """The hub sends an issue's runs one at a time, but may not know that a lost one is still ending."""
        return self._turns.setdefault(issue_id, asyncio.Lock())

    def issue_folder(self, issue: Issue) -> Path:
        return self.folder / "issues" / f"{issue.key}-{issue.id[-4:]}"

    def attachments_folder(self, issue: Issue) -> Path:
        return self.folder / "attachments" / self.issue_folder(issue).name

    def setup_tenant(self, start: Start, checkout: Checkout) -> Tenant:
        """What setup installs serves all of the project's agents, so it has a home of the project's."""
        return Tenant(
            home=self._home(start.project),
            checkout=checkout.top,
            project=start.project.key,
            catalog=self.catalog.values(),
            own_data=self._own_data,
            readable=[*checkout.borrowed, *start.project.may_read],
            writable=start.project.may_write,
            passed_env=start.project.passed_env,
        )

    def agent_tenant(self, start: Start, checkout: Checkout, provider: Provider) -> Tenant:
        agent, setup = start.agent, self.setup_tenant(start, checkout)
        return replace(
            setup,
            home=self._home(agent),
            name=agent.name,
            provider=row_of_program(self.catalog, provider, agent.command),
            readable=[*checkout.borrowed, setup.home, self.attachments_folder(start.issue), *agent.may_read],
            writable=agent.may_write,
            passed_env=[*agent.passed_env, *variables_named(start.secrets.servers)],
            env=start.secrets.env,
            payer=agent.payer,
            read_only=agent.mode == "read_only",
            sandboxed=agent.mode != "unconfined",
        )

    def _home(self, owner: Member | Project) -> Path:
        return self.folder / "homes" / owner.id[-10:]

    async def deliver(self, pool: Pool, checkout: Checkout) -> Result:
        """Gives the checkout back either way. The pool keeps one whose work is not delivered."""
        try:
            return await checkout.deliver()
        except (QuarterdeckError, OSError) as error:
            message = f"The work could not be put on its branch: {str(error).rstrip('.')}."
            if checkout.undelivered():
                message += f" It is kept in {checkout.cwd}, and the issue's next run tries again."
            raise ProviderError("disk_full" if is_disk_full(error) else "delivery", message) from None
        finally:
            pool.give_back(checkout)

    async def close(self) -> None:
        for pool in self._pools.values():
            await pool.close()
