"""What the end of an attempt does to its run, the issue's card and the thread."""

import msgspec
import sqlalchemy as sa
from msgspec.structs import asdict, replace

from quarterdeck.hub.board.comments import post
from quarterdeck.hub.board.issues import issue_keyed
from quarterdeck.hub.board.tables import comments, issues
from quarterdeck.hub.core.access import Context, end_tokens, tokens
from quarterdeck.hub.runs.cards import MAX_REASON, settle_card
from quarterdeck.hub.runs.causes import wake
from quarterdeck.hub.runs.events import append_own, run_by_id
from quarterdeck.hub.runs.limits import in_force
from quarterdeck.hub.runs.retries import pause_before_retry, retries_so_far
from quarterdeck.hub.runs.tables import OPEN, leases, patches, runs, sessions, upsert
from quarterdeck.hub.runs.tallies import charge
from quarterdeck.hub.runs.waiting import NOT_WAITING
from quarterdeck.model.events import Outcome, Question, RunState
from quarterdeck.model.link import Finish
from quarterdeck.model.records import Run
from quarterdeck.model.time import now

MAX_INTERRUPTIONS = 5
PAUSES = {
    "budget": "Stopped, as a budget is used up.",
    "slice": "Parked at the end of its time slice, so that waiting runs get a turn.",
    "opened": "Paused while a person has the session.",
}


def conclude(context: Context, run: Run, report: Finish) -> None:
    context.execute(sa.delete(leases).where(leases.c.run == run.id))
    end_tokens(context.transaction, tokens.c.run == run.id)
    if run.cause != "opened":
        charge(context, run, seconds=report.seconds)
    _keep_work(context, run, report)
    _post_comments(context, run, report)

    run = run_by_id(context, run.id)
    unheard = report.heard is not None and run.last_message > report.heard
    ended = replace(
        run,
        **NOT_WAITING,
        requests=(),
        seconds=run.seconds + report.seconds,
        interruptions=run.interruptions + (report.failure == "interrupted" and not report.paused),
        stopping=False,
        pausing=None,
    )
    ended, outcome = _what_follows(context, run, ended, report, unheard=unheard)
    if ended.question:
        append_own(context, run.id, Question(ended.question))
    append_own(context, run.id, outcome)
    ended = replace(ended, state=outcome.state, ended_at=None if outcome.state in OPEN else now())
    runs.change(context, run, **asdict(ended))

    if ended.state == "failed":
        post(context, run.issue, f"{run.agent} could not finish. {ended.message}", run=run.id)
    if ended.state in ("succeeded", "failed") and unheard and not run.stopping:
        wake(context, run.issue, run.agent, "comment", run.hops, run.last_message, summoned=run.summoned)
    settle_card(context, run_by_id(context, run.id))


def _what_follows(
    context: Context, run: Run, ended: Run, report: Finish, *, unheard: bool
) -> tuple[Run, Outcome]:
    if run.stopping and report.failure not in ("delivery", "disk_full"):
        return ended, Outcome("cancelled")
    question = report.question or run.question
    if report.failure:
        after, outcome = _after_failure(context, run, ended, report)
        if outcome.state == "failed" or not question:  # going on would be guessing
            return after, outcome
    if report.unanswered:
        ended = replace(ended, requests=run.requests)
        open_request = next((request for request in run.requests if request.allowed is None), None)
        if open_request is None:  # the answer crossed the report on its way
            return ended, Outcome("queued")
        reason = f"{run.agent} needs your leave for {open_request.tool}: {open_request.summary}"
        return replace(ended, reason=reason), Outcome("waiting", None, reason)
    if question and not unheard:
        return replace(ended, question=question, reason="Waiting for an answer."), Outcome("waiting")
    return ended, Outcome("queued" if question else "succeeded")


def _after_failure(context: Context, run: Run, ended: Run, report: Finish) -> tuple[Run, Outcome]:
    message = (report.message or f"The runner reported a failure: {report.failure}.")[:MAX_REASON]
    failed = replace(ended, failure=report.failure, message=message)
    if run.stopping or run.cause == "opened":
        return failed, Outcome("failed", report.failure, message)
    if report.failure == "interrupted" and report.paused and run.pausing:
        turn_at = now() if run.pausing == "slice" else run.turn_at
        return replace(ended, turn_at=turn_at), Outcome("queued", None, PAUSES[run.pausing])
    if report.failure == "interrupted" and (report.paused or run.interruptions < MAX_INTERRUPTIONS):
        return ended, Outcome("queued", report.failure, message)
    limits = in_force(context, run.agent, run.issue)
    pause = pause_before_retry(run, report, limits)
    if pause is None:
        return failed, Outcome("failed", report.failure, message)
    retries = retries_so_far(run, report) + 1
    state: RunState = "waiting" if report.failure == "quota" else "queued"
    cause = message.rpartition("; ")[0] or message.rstrip(".")  # without the advice, which is for a person
    reason = f"{cause}. The run tries again by itself (retry {retries} of {limits['retries']:g})."
    return replace(failed, retries=retries, reason=reason, due_at=now(pause)), Outcome(
        state, report.failure, reason
    )


def _keep_work(context: Context, run: Run, report: Finish) -> None:
    connection = context.transaction.connection
    issue = issue_keyed(context, run.issue)
    if report.resume:
        upsert(
            connection, sessions, issue=issue.id, agent=run.agent, resume=msgspec.json.encode(report.resume)
        )
    elif report.session_lost:
        context.execute(
            sa.delete(sessions).where(sessions.c.issue == issue.id, sessions.c.agent == run.agent)
        )
    if report.delivered:
        upsert(connection, patches, issue=issue.id, patch=report.delivered.patch)
        issues.change(context, issue, branch=report.delivered.branch, changes=report.delivered.changes)


def _post_comments(context: Context, run: Run, report: Finish) -> None:
    # After a stop nothing in these may wake anyone, and the transcript has them.
    if not run.stopping:
        asked = comments.find(context, issue=run.issue, number=run.last_message) if run.last_message else None
        thread = asked.thread if asked and asked.number <= (report.heard or 0) else None
        for answer in report.answers:
            post(context, run.issue, answer, run.agent, "answer", run.id, thread=thread)
        if report.question:
            post(context, run.issue, report.question, run.agent, "question", run.id)
    for notice in report.notices:
        post(context, run.issue, notice, run=run.id)
