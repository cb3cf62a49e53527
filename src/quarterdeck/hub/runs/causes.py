"""What starts and stops runs. An agent has at most one open run on an issue, so nothing starts a twin."""

from typing import Literal

from quarterdeck.hub.accounts.members import member_named, members
from quarterdeck.hub.board.comments import comment_by_id, post, recent_thread
from quarterdeck.hub.board.issues import CLOSED, issue_keyed, move
from quarterdeck.hub.board.mentions import mentioned_agents
from quarterdeck.hub.board.tables import comments, issues
from quarterdeck.hub.board.terms import issues_with
from quarterdeck.hub.core.access import Context
from quarterdeck.hub.core.records import new_id
from quarterdeck.hub.runs.cards import settle_card
from quarterdeck.hub.runs.events import append_own, run_by_id
from quarterdeck.hub.runs.limits import in_force
from quarterdeck.hub.runs.tables import OPEN, open_runs, runs
from quarterdeck.hub.runs.waiting import NOT_WAITING, mind_blockers, requeue
from quarterdeck.model.events import Outcome
from quarterdeck.model.records import Comment, Issue, Member, Priority, Request, Run
from quarterdeck.model.time import now, seconds_since

HOP_NOTICE = "Agents have woken each other"
# A head start instead of a strict order, so that a run of low priority cannot starve.
HEAD_START_MINUTES: dict[Priority, int] = {"urgent": 60, "high": 20, "medium": 10, "none": 5, "low": 0}
PERSON_FIRST_MINUTES = 120


def wake(
    context: Context,
    key: str,
    agent: str,
    cause: Literal["assigned", "comment"],
    hops: int,
    message: int = 0,
    *,
    summoned: bool = False,
) -> None:
    """Makes sure that the agent will work on the issue and hear the comment numbered `message`."""
    most_hops = in_force(context, agent, key)["hops"]
    if most_hops is not None and hops > most_hops:
        _say_hops_are_spent(context, key, agent, hops - 1)
        return
    issue = issue_keyed(context, key)
    person_wrote = cause == "comment" and not hops
    turn_at = now(-60 * (HEAD_START_MINUTES[issue.priority] + person_wrote * PERSON_FIRST_MINUTES))
    run = next((run for run in _agents_at_work(context, key) if run.agent == agent), None)
    if run and summoned:
        run = runs.change(context, run, summoned=True)
    if run is None:
        run = Run(
            id=new_id(),
            created_at=now(),
            issue=key,
            agent=agent,
            cause=cause,
            hops=hops,
            last_message=message,
            turn_at=turn_at,
            summoned=summoned,
        )
        runs.add(context, run)
    elif run.blockers and not summoned:
        runs.change(context, run, hops=hops, last_message=message or run.last_message)
        return
    elif run.state != "running" and (not hops or run.question):  # only a person cuts any other wait short
        earlier = run.turn_at if run.state == "queued" else turn_at
        fields = {"last_message": message or run.last_message, "turn_at": min(turn_at, earlier)}
        requeue(context, run, hops=hops, retries=0, requests=_answered(run), **fields)
    elif message:
        question = run.question if hops else None  # a person's comment answers it
        runs.change(context, run, hops=hops, last_message=message, question=question)
        if run.state == "waiting":
            return
    if issue.status in ("backlog", "blocked", *CLOSED) and any(
        other.state != "waiting" for other in open_runs(context, key)
    ):
        move(context, key, "todo")
    if issue.blocked_by:
        mind_blockers(context, key)


def _agents_at_work(context: Context, key: str) -> list[Run]:
    return [run for run in open_runs(context, key) if not run.stopping and run.cause != "opened"]


def _answered(run: Run) -> tuple[Request, ...]:
    return tuple(request for request in run.requests if request.allowed is not None)


def _say_hops_are_spent(context: Context, key: str, agent: str, hops: int) -> None:
    """Once, until a person comments or assigns again."""
    thread = recent_thread(context, key)
    said = [c.created_at for c in thread if c.kind == "notice" and c.body.startswith(HOP_NOTICE)]
    acted = [comment.created_at for comment in thread if comment.kind == "comment" and not comment.run]
    acted += [run.created_at for run in runs.all(context, issue=key) if run.cause == "assigned"]
    if not said or said[-1] < max(acted, default=""):
        post(
            context,
            key,
            f"{HOP_NOTICE} {hops} times since a person last acted, so {agent} was not woken. "
            f"To go on, mention `@{agent}` in a comment.",
        )


def stop(context: Context, run: Run) -> None:
    """A running run stays so until its runner reports that its processes are gone and its work is saved."""
    if run.state == "running":
        runs.change(context, run, stopping=True)
        return
    cancelled = runs.change(context, run, state="cancelled", requests=(), ended_at=now(), **NOT_WAITING)
    append_own(context, run.id, Outcome("cancelled"))
    settle_card(context, cancelled, was_waiting=run.state == "waiting")


def _may_wake(context: Context, issue: Issue, run: str | None) -> bool:
    """An agent cannot undo a person's cancel, or reopen what is closed."""
    return run is None or not (run_by_id(context, run).stopping or issue.status in CLOSED)


def _hops_after(context: Context, run: str | None) -> int:
    return run_by_id(context, run).hops + 1 if run else 0


def _agent_assigned(context: Context, issue: Issue) -> str | None:
    return (
        issue.assignee if issue.assignee and member_named(context, issue.assignee).kind == "agent" else None
    )


def start_assignee(context: Context, issue: Issue) -> None:
    if (agent := _agent_assigned(context, issue)) and _may_wake(context, issue, context.caller.run):
        wake(context, issue.key, agent, "assigned", _hops_after(context, context.caller.run))


@issues.on_change
def _follow_issue(context: Context, before: Issue | None, issue: Issue) -> None:
    closed = issue.status in CLOSED and (before is None or before.status != issue.status)
    reassigned = issue.assignee != (before.assignee if before else None)
    if before and (closed or reassigned):
        for run in open_runs(context, issue.key):
            if closed or run.agent == before.assignee:
                stop(context, run)
    if reassigned and not closed:
        start_assignee(context, issue)


@issues.on_change
def _follow_blockers(context: Context, before: Issue | None, issue: Issue) -> None:
    if before and before.blocked_by != issue.blocked_by:
        mind_blockers(context, issue.key)
    if before and (before.status in CLOSED) != (issue.status in CLOSED):
        for waiter in issues_with(context, "blocked_by", [issue.key]):
            mind_blockers(context, waiter.key)


@issues.on_change
def _follow_priority(context: Context, before: Issue | None, issue: Issue) -> None:
    if before and (minutes := HEAD_START_MINUTES[issue.priority] - HEAD_START_MINUTES[before.priority]):
        for run in open_runs(context, issue.key):
            runs.change(context, run, turn_at=now(-seconds_since(run.turn_at) - 60 * minutes))


def addressees(context: Context, key: str, body: str, run: str | None, reply_to: Comment | None) -> list[str]:
    """The agents that a comment is for. `run` wrote it, unless a person did."""
    issue = issue_keyed(context, key)
    if not _may_wake(context, issue, run):
        return []
    mentioned = _addressed(context, body, reply_to)
    if run:
        author = run_by_id(context, run).agent
        return [agent for agent in mentioned if agent != author]
    if mentioned:
        return mentioned
    if (
        reply_to
        and reply_to.kind == "comment"
        and not reply_to.run
        and reply_to.author != context.caller.name
    ):
        return []  # two people are talking
    if at_work := _agents_at_work(context, key):
        return [next((other for other in at_work if other.question), at_work[0]).agent]
    assignee = None if issue.status in CLOSED else _agent_assigned(context, issue)
    return [assignee] if assignee else []


def _addressed(context: Context, body: str, reply_to: Comment | None) -> list[str]:
    """The agents that a comment names, or else the one that it replies to."""
    author = members.find(context, handle=reply_to.author.casefold()) if reply_to else None
    replied = [author.name] if author and author.kind == "agent" and not author.archived else []
    return mentioned_agents(context, body) or replied


@comments.on_change
def _follow_comment(context: Context, before: Comment | None, comment: Comment) -> None:
    if before or comment.kind == "notice":
        return
    reply_to = comment_by_id(context, comment.reply_to) if comment.reply_to else None
    summoned = not comment.run and bool(_addressed(context, comment.body, reply_to))
    for agent in addressees(context, comment.issue, comment.body, comment.run, reply_to):
        hops = _hops_after(context, comment.run)
        wake(context, comment.issue, agent, "comment", hops, comment.number, summoned=summoned)


@comments.on_change
def _follow_edit(context: Context, before: Comment | None, comment: Comment) -> None:
    """A session hears each number once, so a notice that replies to the comment points it there."""
    if before is None or before.body == comment.body:
        return
    earlier = mentioned_agents(context, before.body)
    if named := [agent for agent in mentioned_agents(context, comment.body) if agent not in earlier]:
        words = f"{comment.author} edited comment {comment.number}, which now mentions {', '.join(named)}."
        notice = post(context, comment.issue, words, reply_to=comment.id, thread=comment.thread or comment.id)
        for agent in named:
            wake(context, comment.issue, agent, "comment", 0, notice.number, summoned=True)


@members.on_change
def _follow_member(context: Context, before: Member | None, member: Member) -> None:
    if member.archived:
        for run in runs.all(context, state=OPEN):
            if run.agent == member.name:
                stop(context, run)
        for issue in issues.all(context, assignee=member.name):
            issues.change(context, issue, assignee=None)
