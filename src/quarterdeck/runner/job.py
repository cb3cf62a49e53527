"""The steps of an attempt: a checkout, its setup, the agent's quarters, and the conversation in them."""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path

from quarterdeck.confine.quarters import Quarters, quarters_for
from quarterdeck.git.branch import Task
from quarterdeck.git.checkout import Checkout, Result
from quarterdeck.git.command import readable
from quarterdeck.model.events import Event, Note, Started, ToolResult
from quarterdeck.model.limits import spell
from quarterdeck.model.link import Finish, Start
from quarterdeck.model.masking import values_of
from quarterdeck.model.records import Secrets
from quarterdeck.process.instance import QD
from quarterdeck.process.sandbox import sandbox_name
from quarterdeck.providers.catalog import Provider
from quarterdeck.providers.session import Launch, McpServer, PermissionRequest, ProviderError, Timeouts
from quarterdeck.runner import brief, modes
from quarterdeck.runner.allowance import Allowance
from quarterdeck.runner.attachments import Attachments
from quarterdeck.runner.conversation import Conversation
from quarterdeck.runner.lending import lend_session
from quarterdeck.runner.requests import Requests
from quarterdeck.runner.scribe import Scribe
from quarterdeck.runner.servers import filled
from quarterdeck.runner.setup import run_setup
from quarterdeck.runner.spool import Spool
from quarterdeck.runner.workshop import Workshop


class Job:
    def __init__(self, workshop: Workshop, spool: Spool, start: Start, hub_url: str) -> None:
        self._workshop = workshop
        self._spool = spool
        self._start = start
        self._hub_url = hub_url
        self._scribe = Scribe(spool)
        self._scribe.hide({**values_of(start.secrets), "QD_TOKEN": start.token})
        self._quarters: Quarters | None = None
        self._explained: set[str] = set()
        self._cleanup = AsyncExitStack()
        self.pool = workshop.pool(start.project.id, start.project.location)
        self.checkout: Checkout | None = None
        self.rescued = Result(None, [])
        self.allowance = Allowance(start)
        self.requests = Requests(start, self._emit)
        self._attachments = Attachments(workshop.attachments_folder(start.issue), start, hub_url)
        self.conversation = Conversation(
            start, spool, self._attachments, self._emit, lambda text: self._scribe.mask(text)
        )

    async def do(self) -> None:
        start = self._start
        provider = self._workshop.catalog.get(start.agent.provider or "")
        if provider is None:
            raise ProviderError(
                "missing_cli", f"This runner has no provider {start.agent.provider!r}; see `qd providers`."
            )
        ask = (
            None
            if start.run.cause == "opened"
            else modes.who_decides(start.agent, provider, self.requests.ask)
        )
        if earlier := self.pool.take_undelivered(start.issue.id):
            self.rescued = await self._workshop.deliver(self.pool, earlier)

        checkout, situation = await self._prepare_in_time()
        checkout.hand_over(self._workshop.issue_folder(start.issue))
        self.pool.warm_soon()
        self._attachments.make_folder()
        self._cleanup.callback(self._attachments.discard)
        launch = await self._move_in(checkout, provider, ask)
        if start.run.cause == "opened":
            await self._attachments.fetch()
            await lend_session(self._workshop.folder, start, launch)
        else:
            await self.conversation.hold(
                launch, situation + brief.blockers(start) + brief.verdicts(start.run.requests)
            )

    async def close(self) -> None:
        """Ends the agent's processes. Not a part of `do`, where a cancel could cut it short."""
        try:
            await self.conversation.close()
            await self._cleanup.aclose()
        finally:
            self._scribe.flush()

    def report(self, problem: ProviderError | None) -> Finish:
        said, mask = self.conversation, self._scribe.mask
        if problem and problem.spoils_session:
            said.forget_session()
        if problem:
            self._explain_denial(str(problem))
        return Finish(
            self._start.claim,
            question=said.question and mask(said.question),
            failure=problem.failure if problem else None,
            message=mask(readable(str(problem))) if problem else None,
            passing=bool(problem and problem.passing),
            retry_after=problem.retry_after if problem else None,
            unanswered=self.requests.overdue.is_set(),
            heard=said.heard,
            session_lost=said.session_lost,
        )

    async def _prepare_in_time(self) -> tuple[Checkout, list[str]]:
        start, seconds = self._start, self._start.limits["timeout.checkout"]
        step = "its files were still being written"
        try:
            async with asyncio.timeout(seconds):
                self.checkout = checkout = await self.pool.take()
                task = Task(start.issue.id, start.issue.key, start.issue.title, start.agent.name)
                await checkout.open(task, start.project.copy_files)
                step = "the setup command was still running"
                return checkout, self._describe(checkout) + await self._set_up(checkout)
        except TimeoutError:
            raise ProviderError(
                "timeout",
                f"The checkout was not ready within {spell('timeout.checkout', seconds)} ({step}); "
                "`qd limit set timeout.checkout VALUE` allows more.",
            ) from None

    def _describe(self, checkout: Checkout) -> list[str]:
        remarks = []
        if left_out := checkout.left_out:
            names = ", ".join(map(readable, left_out[:20]))
            remarks.append(f"Left out of the checkout, as unreadable or a repository of its own: {names}.")
        if conflicts := checkout.conflicts:
            remarks.append(brief.conflict_notice([readable(path) for path in conflicts]))
        for remark in remarks:
            self._emit(Note(remark))
        return remarks

    async def _set_up(self, checkout: Checkout) -> list[str]:
        problems = []

        async def run(command: str, cwd: Path) -> bool:
            problem = await self._run_setup(checkout, command, cwd)
            # On a follow-up the issue's own work may be the cause, and only the agent can mend that.
            if problem and not checkout.has_earlier_work:
                raise ProviderError("setup", f"{problem}; mend it, or change it with `qd project edit`.")
            if problem:
                problems.append(f"{problem}. Find out why, and mend it if this issue's work is the cause.")
            return not problem

        await checkout.set_up(self._start.project.setup, run)
        return problems

    async def _run_setup(self, checkout: Checkout, command: str, cwd: Path) -> str | None:
        runs_agents_code = checkout.has_earlier_work and modes.lacks_sandbox(self._start.agent)
        if runs_agents_code and not await self.requests.ask(PermissionRequest("Setup", command, command)):
            return f"A person refused the setup command `{command}`"
        async with quarters_for(self._workshop.setup_tenant(self._start, checkout)) as quarters:
            self._settle_in(quarters)
            return await run_setup(command, cwd, quarters, self._spool.progress.mark, self._emit)

    async def _move_in(self, checkout: Checkout, provider: Provider, ask: modes.Decider | None) -> Launch:
        start, agent = self._start, self._start.agent
        tenant = self._workshop.agent_tenant(start, checkout, provider)
        quarters = await self._cleanup.enter_async_context(quarters_for(tenant))
        self._settle_in(quarters)
        servers = filled(start.secrets.servers, quarters.env)
        self._scribe.hide(values_of(Secrets(servers=servers)))
        self._emit(Started(sandbox_name() if quarters.policy else None, quarters.payer))
        identity = {"QD_URL": self._hub_url, "QD_TOKEN": start.token, "QD_ISSUE": start.issue.key}
        return Launch(
            provider=provider,
            cwd=checkout.cwd,
            env={**quarters.env, **identity, "PWD": str(checkout.cwd)},
            mark=self._spool.progress.mark,
            model=agent.model,
            effort=agent.effort,
            command=agent.command,
            arguments=agent.arguments,
            mcp=McpServer("quarterdeck", f"{self._hub_url}/mcp", start.token, (*QD, "mcp")),
            servers=servers,
            policy=quarters.policy,
            timeouts=Timeouts(
                **{name: start.limits[f"timeout.{name}"] for name in Timeouts.__struct_fields__}
            ),
            ask=ask,
        )

    def _settle_in(self, quarters: Quarters) -> None:
        self._quarters = quarters
        self._scribe.hide(quarters.secrets)

    def _emit(self, event: Event) -> None:
        self._scribe.add(event)
        self.allowance.see(event)
        if isinstance(event, ToolResult):
            self._explain_denial(event.output)

    def _explain_denial(self, output: str) -> None:
        denial = self._quarters and self._quarters.explain(output)
        if denial and denial not in self._explained:
            self._explained.add(denial)
            self._scribe.add(Note(readable(denial)))
