"""One attempt at a run: a checkout, the conversation with the agent, and the delivery of what it wrote."""

import asyncio
import logging
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from quarterdeck.git.branch import Task
from quarterdeck.git.checkout import Checkout, Result
from quarterdeck.git.command import readable
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.events import Note
from quarterdeck.model.link import Finish, Start
from quarterdeck.process.instance import QD
from quarterdeck.process.tree import end_marked
from quarterdeck.providers.session import Launch, McpServer, ProviderError
from quarterdeck.runner import brief
from quarterdeck.runner.conversation import Conversation
from quarterdeck.runner.setup import run_setup
from quarterdeck.runner.spool import Spool
from quarterdeck.runner.workshop import Workshop

log = logging.getLogger(__name__)


class Attempt:
    def __init__(self, workshop: Workshop, spool: Spool, start: Start, hub_url: str) -> None:
        self.conversation = Conversation(start, spool)
        self._workshop = workshop
        self._spool = spool
        self._start = start
        self._hub_url = hub_url
        self._pool = workshop.pool(start.project.id, start.project.location)
        self._checkout: Checkout | None = None
        self._rescued = Result(None, [])
        self._stop = asyncio.Event()

    def stop(self) -> None:
        self._stop.set()

    async def run(self) -> None:
        async with self._workshop.turn(self._start.issue.id):
            problem = await self._work_until_stopped()
            await self.conversation.close()
            result = Result(None, [])
            if self._checkout and self._checkout.undelivered():
                try:
                    result = await self._workshop.deliver(self._pool, self._checkout)
                except Exception as error:
                    problem = _explain(error)
            elif self._checkout:
                self._pool.give_back(self._checkout)
        said = self.conversation
        delivered = Result(
            result.delivered or self._rescued.delivered, self._rescued.notices + result.notices
        )
        paused = self._stop.is_set()
        finish = Finish(self._start.claim, question=said.question, paused=paused, heard=said.heard)
        _finish(self._spool, finish, delivered, problem)

    async def _work_until_stopped(self) -> ProviderError | None:
        work = asyncio.create_task(self._work())
        stopped: asyncio.Task[Any] = asyncio.create_task(self._stop.wait())
        await asyncio.wait([work, stopped], return_when=asyncio.FIRST_COMPLETED)
        stopped.cancel()
        work.cancel()
        await asyncio.wait([work])
        if work.cancelled():
            return ProviderError("interrupted", "The runner was stopped during the run.")
        return _explain(error) if (error := work.exception()) else None

    async def _work(self) -> None:
        start, agent = self._start, self._start.agent
        provider = self._workshop.catalog.get(agent.provider or "")
        if provider is None:
            raise ProviderError(
                "missing_cli", f"This runner has no provider {agent.provider!r}; see `qd providers`."
            )
        if earlier := self._pool.take_undelivered(start.issue.id):
            self._rescued = await self._workshop.deliver(self._pool, earlier)

        self._checkout = checkout = await self._pool.take()
        await checkout.open(
            Task(start.issue.id, start.issue.key, start.issue.title, agent.name), start.project.copy_files
        )
        situation = self._describe(checkout) + await self._set_up(checkout)
        checkout.hand_over(self._workshop.issue_folder(start.issue))
        self._pool.warm_soon()

        identity = {"QD_URL": self._hub_url, "QD_TOKEN": start.token, "QD_ISSUE": start.issue.key}
        launch = Launch(
            provider=provider,
            cwd=checkout.cwd,
            env={**self._workshop.env, **start.secrets.env, **identity, "PWD": str(checkout.cwd)},
            mark=self._spool.progress.mark,
            model=agent.model,
            command=agent.command,
            mcp=McpServer("quarterdeck", f"{self._hub_url}/mcp", start.token, (*QD, "mcp")),
        )
        await self.conversation.hold(launch, situation)

    def _describe(self, checkout: Checkout) -> list[str]:
        remarks = []
        if left_out := checkout.left_out:
            names = ", ".join(map(readable, left_out[:20]))
            remarks.append(f"Left out of the checkout, as unreadable or a repository of its own: {names}.")
        if conflicts := checkout.conflicts:
            remarks.append(brief.conflict_notice([readable(path) for path in conflicts]))
        for remark in remarks:
            self._spool.add(Note(remark))
        return remarks

    async def _set_up(self, checkout: Checkout) -> list[str]:
        problems = []

        async def run(command: str, cwd: Path) -> bool:
            problem = await run_setup(
                command, cwd, self._workshop.env, self._spool.progress.mark, self._spool.add
            )
            # On a follow-up the issue's own work may be the cause, and only the agent can mend that.
            if problem and not checkout.has_earlier_work:
                raise ProviderError("setup", f"{problem}; mend it, or change it with `qd project edit`.")
            problems.extend(
                [f"{problem}. Find out why, and mend it if this issue's work is the cause."]
                if problem
                else []
            )
            return not problem

        await checkout.set_up(self._start.project.setup, run)
        return problems


async def recover(workshop: Workshop, spool: Spool) -> None:
    """Closes an attempt whose runner died: ends its processes and delivers what the agent had written."""
    progress = spool.progress
    result, problem = Result(None, []), ProviderError("interrupted", "The runner died during the run.")
    async with workshop.turn(progress.issue_id):
        await asyncio.to_thread(end_marked, progress.mark)
        pool = workshop.pool(progress.project_id, progress.location)
        if checkout := pool.take_undelivered(progress.issue_id):
            try:
                result = await workshop.deliver(pool, checkout)
            except Exception as error:
                problem = _explain(error)
    _finish(spool, Finish(progress.claim), result, problem)


def _finish(spool: Spool, finish: Finish, result: Result, problem: ProviderError | None) -> None:
    if problem:
        finish = replace(finish, failure=problem.failure, message=readable(str(problem)))
    finish = replace(finish, answers=tuple(spool.progress.answers))
    notices = tuple(result.notices)
    spool.finish(replace(finish, resume=spool.progress.resume, delivered=result.delivered, notices=notices))


def _explain(error: BaseException) -> ProviderError:
    if isinstance(error, ProviderError):
        return error
    if isinstance(error, QuarterdeckError | OSError):
        return ProviderError("checkout", f"The checkout could not be prepared: {error}")
    log.error("A run failed unexpectedly", exc_info=error)
    return ProviderError("crash", f"The runner failed ({error!r}); its log has the details.")
