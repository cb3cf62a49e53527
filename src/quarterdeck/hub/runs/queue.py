"""The leased queue: handing runs to runners, and hearing back from them."""

import msgspec
import sqlalchemy as sa

from quarterdeck.hub.accounts.members import member_named, variables_of
from quarterdeck.hub.board.comments import recent_thread
from quarterdeck.hub.board.issues import issue_keyed, move
from quarterdeck.hub.board.projects import project_keyed
from quarterdeck.hub.core.access import Caller, Context, issue_token
from quarterdeck.hub.runs import events
from quarterdeck.hub.runs.outcomes import conclude
from quarterdeck.hub.runs.tables import leases, runs, sessions
from quarterdeck.model.events import Spent
from quarterdeck.model.link import Claim, Finish, Report, Resume, Start
from quarterdeck.model.records import Run
from quarterdeck.model.time import now

LEASE_SECONDS = 60

_columns = runs.table.c
_others = runs.table.alias()
# An issue has one branch, so its runs take turns.
_busy_issues = sa.select(_others.c.issue).where(
    _others.c.workspace == sa.bindparam("workspace"), _others.c.state == "running"
)
_NEXT = (
    runs.select.where(_columns.state == "queued", _columns.issue.not_in(_busy_issues))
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


def claim_next(context: Context, runner: str) -> Start | None:
    for run in runs.query(context, _NEXT):
        started_at = run.started_at or now()
        run = runs.change(
            context, run, state="running", runner=runner, attempt=run.attempt + 1, started_at=started_at
        )
        context.execute(_LEASE, run=run.id, runner=runner, expires_at=now(LEASE_SECONDS))
        move(context, run.issue, "in_progress")
        issue = issue_keyed(context, run.issue)
        agent = member_named(context, run.agent)
        resume = context.execute(_RESUME, issue=issue.id, agent=agent.name).scalar()
        return Start(
            claim=claim_of(run),
            token=issue_token(
                context, Caller("run", context.caller.workspace, agent.name, run.id, issue.key)
            ),
            last_event=events.last_seq(context, run.id),
            project=project_keyed(context, issue.project),
            issue=issue,
            thread=recent_thread(context, issue.key),
            agent=agent,
            env=variables_of(context, agent),
            resume=msgspec.json.decode(resume, type=Resume) if resume else None,
        )
    return None


def record(context: Context, runner: str, report: Report) -> None:
    run = _still_held(context, runner, report.claim)
    if run is None:
        return
    spent = [
        event.usage for event in events.append(context, run.id, report.events) if isinstance(event, Spent)
    ]
    if spent:
        runs.change(context, run, usage=sum(spent, run.usage))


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
