"""One attempt at a run: its job, whatever cuts that short, and the delivery of what the agent wrote."""

import asyncio
import logging
import time
from collections.abc import Callable

from msgspec.structs import replace

from quarterdeck.git.checkout import Checkout, Result
from quarterdeck.git.command import readable
from quarterdeck.git.pool import Pool
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.limits import spell
from quarterdeck.model.link import Finish, Start
from quarterdeck.process.tree import end_marked
from quarterdeck.providers.session import ProviderError
from quarterdeck.runner.job import Job
from quarterdeck.runner.room import is_disk_full
from quarterdeck.runner.spool import Spool
from quarterdeck.runner.workshop import Workshop

TOOL_SHARE_OF_SLICE = 1 / 6
DISK_FULL = "The runner's disk is full"

log = logging.getLogger(__name__)


class Attempt:
    def __init__(self, workshop: Workshop, spool: Spool, start: Start, hub_url: str) -> None:
        self.job = Job(workshop, spool, start, hub_url)
        self._workshop = workshop
        self._spool = spool
        self._start = start
        self._stop = asyncio.Event()
        self._out_of_time = asyncio.Event()
        self._parking: asyncio.Task[None] | None = None

    def stop(self) -> None:
        self._stop.set()

    def park(self) -> None:
        """Stops between two tool calls, if that moment comes soon enough."""
        patience = (self._start.limits["slice"] or 0) * TOOL_SHARE_OF_SLICE
        if self._parking is None:
            self._parking = asyncio.create_task(self.job.conversation.between_tools(patience))
            self._parking.add_done_callback(lambda _: self.stop())

    async def run(self) -> None:
        job = self.job
        async with self._workshop.turn(self._start.issue.id):
            began = time.monotonic()
            problem = await self._work_until_cut_short()
            finish = replace(
                job.report(problem), paused=self._stop.is_set(), seconds=time.monotonic() - began
            )
            if self._parking:
                self._parking.cancel()
            self._spool.progress.ending = finish
            self._spool.save_progress()
            await _deliver(self._workshop, self._spool, job.pool, job.checkout, finish, job.rescued)

    async def _work_until_cut_short(self) -> ProviderError | None:
        job, limit = self.job, self._start.limits["run.time"]
        endings: dict[asyncio.Event, Callable[[], ProviderError | None]] = {
            self._spool.disk_full: lambda: ProviderError("disk_full", f"{DISK_FULL}."),
            self._stop: lambda: ProviderError("interrupted", "The runner was stopped during the run."),
            job.allowance.tripped: job.allowance.error,
            job.requests.overdue: lambda: None,
            self._out_of_time: lambda: ProviderError(
                "timeout",
                f"The run has worked for {spell('run.time', limit)}, which is its limit; a comment starts "
                "another run, and `qd limit set run.time VALUE` changes the limit.",
            ),
        }
        left = None if limit is None or self._start.run.cause == "opened" else limit - self._start.run.seconds
        work = asyncio.create_task(job.do())
        waits = [asyncio.create_task(event.wait()) for event in endings]
        if not (await asyncio.wait([work, *waits], timeout=left, return_when=asyncio.FIRST_COMPLETED))[0]:
            self._out_of_time.set()
        for task in (*waits, work):
            task.cancel()
        await asyncio.wait([work])
        await job.close()
        if work.cancelled():
            return next(explain for event, explain in endings.items() if event.is_set())()
        return _explain(error) if (error := work.exception()) else None


async def recover(workshop: Workshop, spool: Spool) -> None:
    """Closes an attempt whose runner died: ends its processes and delivers what the agent had written."""
    progress = spool.progress
    async with workshop.turn(progress.issue_id):
        await asyncio.to_thread(end_marked, progress.mark)
        pool = workshop.pool(progress.project_id, progress.location)
        died = Finish(progress.claim, failure="interrupted", message="The runner died during the run.")
        # Without one, what was delivered is unknown. The next attempt finds the branch and reports it.
        checkout = pool.take_undelivered(progress.issue_id)
        await _deliver(
            workshop, spool, pool, checkout, (checkout and progress.ending) or died, Result(None, [])
        )


async def _deliver(
    workshop: Workshop, spool: Spool, pool: Pool, checkout: Checkout | None, finish: Finish, earlier: Result
) -> None:
    result = Result(None, [])
    if checkout and checkout.undelivered() and finish.failure != "disk_full":
        try:
            result = await workshop.deliver(pool, checkout)
        except Exception as error:
            problem = _explain(error)
            finish = replace(finish, failure=problem.failure, message=readable(str(problem)), passing=False)
    elif checkout:
        if checkout.undelivered():  # its last files may be cut short, or be what filled the disk
            kept = f"The work is kept in {checkout.cwd}; free some space, and the issue's next run goes on."
            finish = replace(finish, message=readable(f"{DISK_FULL}. {kept}"))
        pool.give_back(checkout)
    if finish.failure == "disk_full" or spool.disk_full.is_set():
        workshop.reserve.spend()
    spool.finish(
        replace(
            finish,
            answers=tuple(spool.progress.answers),
            resume=spool.progress.resume,
            delivered=result.delivered or earlier.delivered,
            notices=(*earlier.notices, *result.notices),
        )
    )


def _explain(error: BaseException) -> ProviderError:
    if isinstance(error, ProviderError) and (error.failure == "disk_full" or not is_disk_full(error)):
        return error
    if is_disk_full(error):
        return ProviderError("disk_full", f"{DISK_FULL}; free some space, then try again.")
    if isinstance(error, QuarterdeckError | OSError):
        return ProviderError("checkout", f"The checkout could not be prepared: {error}")
    log.error("A run failed unexpectedly", exc_info=error)
    return ProviderError("crash", f"The runner failed ({error!r}); its log has the details.")
