"""What a person does to a run under way: answering its requests, and taking its session over."""

from msgspec.structs import replace

from quarterdeck.hub.accounts.agents import agent_named
from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Input, Name
from quarterdeck.hub.core.operations import writes
from quarterdeck.hub.core.records import new_id
from quarterdeck.hub.runs.causes import PERSON_FIRST_MINUTES
from quarterdeck.hub.runs.events import run_by_id
from quarterdeck.hub.runs.queue import resume_of
from quarterdeck.hub.runs.tables import open_runs, runners, runs
from quarterdeck.hub.runs.waiting import requeue
from quarterdeck.hub.runs.work import NameRun
from quarterdeck.model.errors import Conflict
from quarterdeck.model.records import Run
from quarterdeck.model.time import now

YEAR_SECONDS = 365 * 24 * 3600


class AnswerRequest(Input, frozen=True):
    run: Name
    request: Name
    allow: bool


@writes(Grant.MANAGE)
def answer_request(context: Context, args: AnswerRequest) -> Run:
    """Allows or refuses, once, a tool that a run has asked to use."""
    run = run_by_id(context, args.run)
    if not any(request.id == args.request and request.allowed is None for request in run.requests):
        raise Conflict("This request is no longer open: it was answered, or the run has moved on.")
    requests = tuple(
        replace(request, allowed=args.allow, by=context.caller.name)
        if request.id == args.request
        else request
        for request in run.requests
    )
    if run.state == "waiting" and all(request.allowed is not None for request in requests):
        requeue(context, run, requests=requests, turn_at=now(-60 * PERSON_FIRST_MINUTES))
    else:
        runs.change(context, run, requests=requests)
    return run_by_id(context, run.id)


@writes(Grant.MANAGE)
def open_run(context: Context, args: NameRun) -> Run:
    """Queues a run in which a person has this run's session, for `qd run open` on the runner's machine.
    An agent at work on the issue pauses, and goes on afterwards."""
    run = run_by_id(context, args.id)
    provider = agent_named(context, run.agent).provider
    if any(
        row.id == provider and not row.opens for runner in runners.all(context) for row in runner.providers
    ):
        raise Conflict(
            f"Quarterdeck does not know how {provider} opens a session; "
            f"set `open_args` under [{provider}] in providers.toml."
        )
    others = open_runs(context, run.issue)
    if any(other.cause == "opened" for other in others):
        raise Conflict(f"A session of {run.issue} is open already; `qd issue cancel {run.issue}` ends it.")
    if run.state != "running" and resume_of(context, run) is None:
        raise Conflict(f"{run.agent} has no session on {run.issue} yet.")
    for other in others:
        if other.state == "running":
            runs.change(context, other, pausing="opened")
    opened = Run(
        id=new_id(),
        created_at=now(),
        issue=run.issue,
        agent=run.agent,
        cause="opened",
        turn_at=now(-YEAR_SECONDS),
    )
    return runs.add(context, opened)
