"""What a runner's attempts share: its providers, its pools of checkouts, and a turn for each issue."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path
from weakref import WeakValueDictionary

from quarterdeck.git.checkout import Checkout, Result
from quarterdeck.git.pool import Pool
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.records import Issue, Project
from quarterdeck.providers.catalog import Provider
from quarterdeck.providers.session import ProviderError
from quarterdeck.runner.environment import inherited, install_qd


class Workshop:
    def __init__(self, folder: Path, catalog: Mapping[str, Provider]) -> None:
        self.folder = folder
        self.catalog = catalog
        self.env = inherited(install_qd(folder / "bin"))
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

    async def deliver(self, pool: Pool, checkout: Checkout) -> Result:
        """Gives the checkout back either way. The pool keeps one whose work is not delivered."""
        try:
            return await checkout.deliver()
        except (QuarterdeckError, OSError) as error:
            message = f"The work could not be put on its branch: {str(error).rstrip('.')}."
            if checkout.undelivered():
                message += f" It is kept in {checkout.cwd}, and the issue's next run tries again."
            raise ProviderError("delivery", message) from None
        finally:
            pool.give_back(checkout)

    async def close(self) -> None:
        for pool in self._pools.values():
            await pool.close()
