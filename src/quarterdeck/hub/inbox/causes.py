"""What puts an item into an inbox, and what takes it out again, in the same transaction."""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from quarterdeck.hub.accounts.members import members
from quarterdeck.hub.board.issues import CLOSED, issue_keyed
from quarterdeck.hub.board.mentions import mentioned_members
from quarterdeck.hub.board.tables import comments, issues
from quarterdeck.hub.core.access import QUARTERDECK, Context
from quarterdeck.hub.core.records import new_id
from quarterdeck.hub.inbox.items import inbox
from quarterdeck.hub.runs.tables import OPEN, runs
from quarterdeck.model.records import Comment, InboxItem, InboxKind, Issue, Member, Run
from quarterdeck.model.time import now

MAX_MENTIONS = 200


def _people_for(context: Context, key: str) -> list[str]:
    """Those who follow the issue, or else the nearest issue above it, or else the owner."""
    people = [
        member.name for member in members.all(context) if member.kind == "person" and not member.archived
    ]
    above: str | None = key
    while above and len(people) > 1:
        issue = issue_keyed(context, above)
        if following := [name for name in people if name in issue.subscribers]:
            return following
        above = issue.parent
    return people[:1]


def _put(
    context: Context, people: Iterable[str], kind: InboxKind, issue: str, actor: str, **cause: str | None
) -> None:
    for name in people:
        item = InboxItem(id=new_id(), created_at=now(), owner=name, kind=kind, issue=issue, actor=actor)
        inbox.add(context, replace(item, **cause))


def _take(context: Context, issue: str, kinds: Collection[InboxKind], **equal: object) -> None:
    for item in inbox.all(context, issue=issue):
        if item.kind in kinds and all(getattr(item, name) == value for name, value in equal.items()):
            inbox.remove(context, item)


def _needs(run: Run | None) -> dict[InboxKind, set[str]]:
    """What the run needs a person for. A new word in a set is news."""
    if run is None or run.stopping:
        return {}
    needs: dict[InboxKind, set[str]] = {}
    if run.state == "failed":
        needs["failure"] = {run.id}
    if run.state in OPEN and run.question:
        needs["question"] = {run.question}
    if run.state in OPEN and (asked := {request.id for request in run.requests if request.allowed is None}):
        needs["permission"] = asked
    return needs


@runs.on_change
def _follow_run(context: Context, before: Run | None, run: Run) -> None:
    if before is None:
        _take(context, run.issue, ("failure", "review"))
    had, has = _needs(before), _needs(run)
    if met := had.keys() - has.keys():
        _take(context, run.issue, met, run=run.id)
    for kind, words in has.items():
        if words - had.get(kind, set()):
            _take(context, run.issue, [kind], actor=run.agent)
            _put(context, _people_for(context, run.issue), kind, run.issue, run.agent, run=run.id)


def _budget_holding(run: Run | None) -> str | None:
    """The same for all the runs that one raise would free."""
    if run is None or run.state != "waiting" or not run.budget:
        return None
    whose = {"issue": run.issue, "agent": run.agent}.get(run.budget.partition(".")[0], "workspace")
    return f"{run.budget} of {whose}"


@runs.on_change
def _follow_budget(context: Context, before: Run | None, run: Run) -> None:
    """A person has one item for a budget, however many runs it holds."""
    earlier, budget = _budget_holding(before), _budget_holding(run)
    if earlier == budget:
        return
    if earlier and (items := [item for item in inbox.all(context, budget=earlier) if item.run == run.id]):
        among = {"issue": run.issue} if earlier.startswith("issue.") else {"state": "waiting"}
        held = [other for other in runs.all(context, **among) if _budget_holding(other) == earlier]
        for item in items:
            if held:  # to the last, as runs are freed from the first on
                inbox.change(context, item, issue=held[-1].issue, run=held[-1].id, actor=held[-1].agent)
            else:
                inbox.remove(context, item)
    if budget:
        told = {item.owner for item in inbox.all(context, budget=budget)}
        untold = (name for name in _people_for(context, run.issue) if name not in told)
        _put(context, untold, "budget", run.issue, run.agent, run=run.id, budget=budget)


@issues.on_change
def _follow_issue(context: Context, before: Issue | None, issue: Issue) -> None:
    person = context.caller.name if context.caller.kind == "person" else None
    moved = before is not None and before.status != issue.status
    if moved:
        _take(context, issue.key, ["review"])
    reassigned = before is not None and before.assignee != issue.assignee
    if (moved and issue.status in CLOSED) or (person and (moved or reassigned)):
        _take(context, issue.key, ["failure"])
    if moved and issue.status == "in_review":
        reviewers = (name for name in _people_for(context, issue.key) if name != person)
        agents = [run.agent for run in runs.all(context, issue=issue.key)] or [QUARTERDECK]
        _put(context, reviewers, "review", issue.key, person or agents[-1])
    _follow_mentions(context, issue.key, None, context.caller.name, before.body if before else "", issue.body)


@comments.on_change
def _follow_comment(context: Context, before: Comment | None, comment: Comment) -> None:
    if comment.kind == "notice":
        return
    if before is None and not comment.run:
        _take(context, comment.issue, ["mention"], owner=comment.author)
    if before and comment.resolved_by and not before.resolved_by:
        for item in inbox.all(context, issue=comment.issue):
            cause = comments.find(context, id=item.comment) if item.comment else None
            if cause and comment.id in (cause.id, cause.thread):
                inbox.remove(context, item)
    _follow_mentions(
        context, comment.issue, comment.id, comment.author, before.body if before else "", comment.body
    )


def _follow_mentions(
    context: Context, key: str, comment: str | None, author: str, old: str, new: str
) -> None:
    """A person has one mention an issue, the newest."""
    if old == new:
        return
    earlier, named = (
        {member.name for member in mentioned_members(context, text) if member.kind == "person"}
        for text in (old, new)
    )
    for name in earlier - named:
        _take(context, key, ["mention"], owner=name, comment=comment)
    for name in sorted(named - earlier - {author}):
        _take(context, key, ["mention"], owner=name)
        _put(context, [name], "mention", key, author, comment=comment)
        for item in inbox.all(context, kind="mention", owner=name)[:-MAX_MENTIONS]:
            inbox.remove(context, item)


@members.on_change
def _follow_member(context: Context, before: Member | None, member: Member) -> None:
    """What waited for a removed person alone must still reach someone."""
    if not member.archived:
        return
    for item in inbox.all(context, owner=member.name):
        inbox.remove(context, item)
        same = {"budget": item.budget} if item.budget else {"issue": item.issue}
        twins = (other for other in inbox.all(context, **same) if other.kind == item.kind)
        if item.kind != "mention" and not any(item.budget or other.run == item.run for other in twins):
            heirs = _people_for(context, item.issue)
            _put(context, heirs, item.kind, item.issue, item.actor, run=item.run, budget=item.budget)
