"""What starts and stops runs. An agent has at most one open run on an issue, so nothing starts a twin."""

from typing import Literal

from quarterdeck.hub.accounts.members import member_named, members
from quarterdeck.hub.board.comments import mentioned_agents, post
from quarterdeck.hub.board.issues import CLOSED, issue_keyed, move
from quarterdeck.hub.board.tables import comments, issues
from quarterdeck.hub.core.access import Context
from quarterdeck.hub.core.records import new_id
from quarterdeck.hub.runs.events import append_own, run_by_id
from quarterdeck.hub.runs.tables import runs
from quarterdeck.model.events import Outcome, RunState
from quarterdeck.model.records import Comment, Issue, Member, Priority, Run
from quarterdeck.model.time import now

MAX_HOPS = 8
OPEN: tuple[RunState, ...] = ("queued", "running", "waiting")
# A head start instead of a strict order, so that a run of low priority cannot starve.
HEAD_START_MINUTES: dict[Priority, int] = {"urgent": 60, "high": 20, "medium": 10, "none": 5, "low": 0}


def open_runs(context: Context, issue: str) -> list[Run]:
    return [run for run in runs.all(context, issue=issue) if run.state in OPEN]


def wake(
    context: Context, key: str, agent: str, cause: Literal["assigned", "comment"], hops: int, message: int = 0
) -> None:
    """Makes sure that the agent will work on the issue and hear the comment numbered `message`."""
    if hops > MAX_HOPS:
        post(
            context,
            key,
            f"Agents have woken each other {MAX_HOPS} times since a person last acted, so {agent} was not "
            f"woken. To go on, mention `@{agent}` in a comment.",
        )
        return
    issue = issue_keyed(context, key)
    turn_at = now(-60 * HEAD_START_MINUTES[issue.priority])
    run = next((run for run in open_runs(context, key) if run.agent == agent and not run.stopping), None)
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
        )
        runs.add(context, run)
    elif run.state == "waiting":
        fields = {"hops": hops, "last_message": message, "turn_at": turn_at}
        runs.change(context, run, state="queued", question=None, **fields)
    elif message:
        question = run.question if hops else None  # a person's comment answers it
        runs.change(context, run, hops=hops, last_message=message, question=question)
    if issue.status in ("backlog", "blocked", *CLOSED):
        move(context, key, "todo")


def stop(context: Context, run: Run) -> None:
    """A running run stays so until its runner reports that its processes are gone and its work is saved."""
    if run.state == "running":
        runs.change(context, run, stopping=True)
        return
    runs.change(context, run, state="cancelled", ended_at=now())
    append_own(context, run.id, Outcome("cancelled"))
    if issue_keyed(context, run.issue).status in ("in_progress", "blocked") and not open_runs(
        context, run.issue
    ):
        move(context, run.issue, "todo")


def _hops_after(context: Context, run: str | None) -> int:
    return run_by_id(context, run).hops + 1 if run else 0


def _agent_assigned(context: Context, issue: Issue) -> str | None:
    return (
        issue.assignee if issue.assignee and member_named(context, issue.assignee).kind == "agent" else None
    )


def start_assignee(context: Context, issue: Issue) -> None:
    if agent := _agent_assigned(context, issue):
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


def addressees(context: Context, key: str, body: str, run: str | None) -> list[str]:
    """The agents that a comment is for. `run` wrote it, unless a person did."""
    agents = mentioned_agents(context, body)
    if not agents and run is None:
        agents = [other.agent for other in open_runs(context, key) if not other.stopping][:1]
        issue = issue_keyed(context, key)
        if not agents and issue.status not in CLOSED and (assignee := _agent_assigned(context, issue)):
            agents = [assignee]
    return agents


@comments.on_change
def _follow_comment(context: Context, before: Comment | None, comment: Comment) -> None:
    if before or comment.kind == "notice":
        return
    for agent in addressees(context, comment.issue, comment.body, comment.run):
        if agent != comment.author:
            wake(context, comment.issue, agent, "comment", _hops_after(context, comment.run), comment.number)


@members.on_change
def _follow_member(context: Context, before: Member | None, member: Member) -> None:
    if member.archived:
        for run in runs.all(context, state=OPEN):
            if run.agent == member.name:
                stop(context, run)
        for issue in issues.all(context, assignee=member.name):
            issues.change(context, issue, assignee=None)
