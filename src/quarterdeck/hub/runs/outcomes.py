"""What the end of an attempt does to its run, the issue's card and the thread."""

import msgspec
import sqlalchemy as sa

from quarterdeck.hub.board.comments import post
from quarterdeck.hub.board.issues import issue_keyed
from quarterdeck.hub.board.tables import issues
from quarterdeck.hub.core.access import Context, end_tokens, tokens
from quarterdeck.hub.runs.cards import MAX_REASON, settle_card
from quarterdeck.hub.runs.causes import wake
from quarterdeck.hub.runs.events import append_own, run_by_id
from quarterdeck.hub.runs.tables import leases, patches, runs, sessions, upsert
from quarterdeck.model.events import Outcome, Question, RunState
from quarterdeck.model.link import Finish
from quarterdeck.model.records import Run
from quarterdeck.model.time import now

MAX_INTERRUPTIONS = 2


def conclude(context: Context, run: Run, report: Finish) -> None:
    context.execute(sa.delete(leases).where(leases.c.run == run.id))
    end_tokens(context.transaction, tokens.c.run == run.id)
    _keep_work(context, run, report)
    _post_comments(context, run, report)

    run = run_by_id(context, run.id)
    question = report.question or run.question
    unheard = report.heard is not None and run.last_message > report.heard
    state = _next_state(run, report, asked=bool(question), unheard=unheard)
    failure, message = None, None
    if report.failure and state != "cancelled":
        failure = report.failure
        message = (report.message or f"The runner reported a failure: {failure}.")[:MAX_REASON]
    if state == "waiting" and question:
        append_own(context, run.id, Question(question))
    append_own(context, run.id, Outcome(state, failure, message))
    runs.change(
        context,
        run,
        state=state,
        failure=failure if state == "failed" else None,
        message=message if state == "failed" else None,
        question=question if state == "waiting" else None,
        interruptions=run.interruptions + (report.failure == "interrupted" and not report.paused),
        stopping=False,
        ended_at=None if state in ("queued", "waiting") else now(),
    )

    if state == "failed":
        post(context, run.issue, f"{run.agent} could not finish. {message}", run=run.id)
    if state in ("succeeded", "failed") and unheard and not run.stopping:
        wake(context, run.issue, run.agent, "comment", run.hops, run.last_message)
    settle_card(context, run_by_id(context, run.id))


def _next_state(run: Run, report: Finish, *, asked: bool, unheard: bool) -> RunState:
    if run.stopping:
        return "failed" if report.failure == "delivery" else "cancelled"
    if report.failure == "interrupted" and (report.paused or run.interruptions < MAX_INTERRUPTIONS):
        return "queued"
    if report.failure:
        return "failed"
    if asked:
        return "queued" if unheard else "waiting"
    return "succeeded"


def _keep_work(context: Context, run: Run, report: Finish) -> None:
    connection = context.transaction.connection
    issue = issue_keyed(context, run.issue)
    if report.resume:
        upsert(
            connection, sessions, issue=issue.id, agent=run.agent, resume=msgspec.json.encode(report.resume)
        )
    if report.delivered:
        upsert(connection, patches, issue=issue.id, patch=report.delivered.patch)
        issues.change(context, issue, branch=report.delivered.branch, changes=report.delivered.changes)


def _post_comments(context: Context, run: Run, report: Finish) -> None:
    # After a stop nothing in these may wake anyone, and the transcript has them.
    if not run.stopping:
        for answer in report.answers:
            post(context, run.issue, answer, run.agent, "answer", run.id)
        if report.question:
            post(context, run.issue, report.question, run.agent, "question", run.id)
    for notice in report.notices:
        post(context, run.issue, notice, run=run.id)
