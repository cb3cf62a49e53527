"""The leased queue: handing runs to runners, and hearing back from them."""

import msgspec
import sqlalchemy as sa
from msgspec.structs import asdict, replace

from quarterdeck.hub.accounts.members import member_named, members
from quarterdeck.hub.accounts.secrets import secrets_of
from quarterdeck.hub.board.comments import recent_thread
from quarterdeck.hub.board.issues import blockers_of, issue_keyed, move
from quarterdeck.hub.board.projects import project_keyed
from quarterdeck.hub.board.tables import attachments
from quarterdeck.hub.core.access import Caller, Context, issue_token
from quarterdeck.hub.runs import events
from quarterdeck.hub.runs.budgets import hold_if_over_budget, pause_if_over_budget
from quarterdeck.hub.runs.limits import in_force
from quarterdeck.hub.runs.outcomes import conclude
from quarterdeck.hub.runs.tables import leases, runs, sessions
from quarterdeck.hub.runs.tallies import charge
from quarterdeck.model.events import Event, Permission, Spent, Started, Usage, Verdict
from quarterdeck.model.link import Blocker, Claim, Finish, Report, Resume, Start
from quarterdeck.model.records import Request, Run
from quarterdeck.model.time import now

LEASE_SECONDS = 60

_columns = runs.table.c
_others = runs.table.alias()
# An issue has one branch, so its runs take turns.
_busy_issues = sa.select(_others.c.issue).where(
    _others.c.workspace == sa.bindparam("workspace"), _others.c.state == "running"
)
_NEXT = (
    runs.select.where(
        _columns.state == "queued", _columns.due_at.is_(None), _columns.issue.not_in(_busy_issues)
    )
    .order_by(_columns.turn_at)
    .limit(1)
)
_LEASE = sa.insert(leases)
_RESUME = sa.select(sessions.c.resume).where(
    sessions.c.issue == sa.bindparam("issue"), sessions.c.agent == sa.bindparam("agent")
)


def claim_of(run: Run) -> Claim:
    return Claim(run.id, run.attempt)


def held_by(context: Context, runner: str) -> list[Run]:
    return runs.all(context, state="running", runner=runner)


def resume_of(context: Context, run: Run) -> Resume | None:
    stored = context.execute(_RESUME, issue=issue_keyed(context, run.issue).id, agent=run.agent).scalar()
    return msgspec.json.decode(stored, type=Resume) if stored else None


def claim_next(context: Context, runner: str, *, has_slot: bool = True) -> Start | None:
    """A person's own session needs neither a slot nor a budget."""
    while run := next(iter(runs.query(context, _NEXT)), None):
        if run.cause != "opened" and not has_slot:
            return None
        if (run.cause == "opened" or not hold_if_over_budget(context, run)) and (
            start := _claim(context, run, runner)
        ):
            return start
    return None


def _claim(context: Context, run: Run, runner: str) -> Start | None:
    if not run.attempt and run.cause != "opened":
        charge(context, run, runs=1)
    times = {"started_at": run.started_at or now(), "claimed_at": now()}
    run = runs.change(context, run, state="running", runner=runner, attempt=run.attempt + 1, **times)
    context.execute(_LEASE, run=run.id, runner=runner, expires_at=now(LEASE_SECONDS))
    if run.cause != "opened":
        move(context, run.issue, "in_progress")
    issue = issue_keyed(context, run.issue)
    agent = member_named(context, run.agent)
    secrets = secrets_of(context, agent)
    if secrets is None:
        message = (
            f"The variables of {agent.name} were encrypted with another key; restore this hub's secret.key, "
            "or set them again with `qd agent edit`."
        )
        conclude(context, run, Finish(claim_of(run), failure="sign_in", message=message))
        return None
    return Start(
        claim=claim_of(run),
        token=issue_token(context, Caller("run", context.caller.workspace, agent.name, run.id, issue.key)),
        last_event=events.last_seq(context, run.id),
        project=project_keyed(context, issue.project),
        issue=issue,
        thread=recent_thread(context, issue.key),
        agent=agent,
        secrets=secrets,
        run=run,
        limits=in_force(context, agent.name, issue.key),
        resume=resume_of(context, run),
        attachments=tuple(attachments.all(context, issue=issue.key)),
        blockers=tuple(Blocker(b.key, b.title, b.status, b.branch) for b in blockers_of(context, issue)),
    )


def record(context: Context, runner: str, report: Report) -> None:
    before = _still_held(context, runner, report.claim)
    if before is None:
        return
    run = before
    for event in events.append(context, before.id, report.events):
        if isinstance(event, Spent):
            charge(context, run, event)
        run = _after_event(run, event)
    if run is not before:
        runs.change(context, before, **asdict(run))
    if run.payer != before.payer and (agent := members.find(context, handle=run.agent.casefold())):
        members.change(context, agent, last_payer=run.payer)
    if run.usage != before.usage:
        pause_if_over_budget(context, events.run_by_id(context, run.id))


def _after_event(run: Run, event: Event) -> Run:
    match event:
        case Started():
            return replace(run, payer=event.payer, sandbox=event.sandbox)
        case Spent(usage=usage, model=model):
            models = {model: run.models.get(model, Usage()) + usage} if model else {}
            return replace(run, usage=run.usage + usage, models=run.models | models)
        case Permission():
            request = Request(event.id, event.tool, event.summary, event.digest)
            return replace(run, requests=(*run.requests, request))
        case Verdict():
            return replace(run, requests=tuple(r for r in run.requests if r.id != event.id))
    return run


def finish(context: Context, runner: str, report: Finish) -> None:
    if run := _still_held(context, runner, report.claim):
        conclude(context, run, report)


def renew_leases(context: Context, runner: str | None = None) -> None:
    """One runner's, or everyone's."""
    scope = [leases.c.workspace == context.caller.workspace, *([leases.c.runner == runner] if runner else [])]
    context.transaction.connection.execute(
        sa.update(leases).where(*scope).values(expires_at=now(LEASE_SECONDS))
    )


def expire_leases(context: Context) -> None:
    overdue = sa.select(leases.c.run).where(
        leases.c.workspace == context.caller.workspace, leases.c.expires_at < now()
    )
    for run_id in context.execute(overdue).scalars().all():
        take_back(context, events.run_by_id(context, run_id))


def take_back(context: Context, run: Run) -> None:
    lost = Finish(claim_of(run), failure="interrupted", message=f"The runner {run.runner} lost this run.")
    conclude(context, run, lost)


def _still_held(context: Context, runner: str, claim: Claim) -> Run | None:
    run = runs.find(context, id=claim.run)
    return run if run and (run.state, run.runner, run.attempt) == ("running", runner, claim.attempt) else None
