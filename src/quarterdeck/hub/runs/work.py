"""Operations on the work that agents do on an issue."""

from collections import defaultdict
from typing import Annotated

import msgspec
import sqlalchemy as sa
from msgspec import Meta, Struct

from quarterdeck.hub.board.comments import AddComment, comment_text, post, replied_to
from quarterdeck.hub.board.issues import (
    IssueKey,
    UpdateIssue,
    issue_in_reach,
    issue_keyed,
    member_or_me,
    update_issue,
)
from quarterdeck.hub.board.listing import ListIssues, list_issues
from quarterdeck.hub.board.tables import attachments, comments
from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Input, Name, Wait, text
from quarterdeck.hub.core.operations import reads, writes
from quarterdeck.hub.core.records import topic
from quarterdeck.hub.runs.causes import addressees, start_assignee, stop
from quarterdeck.hub.runs.events import run_by_id
from quarterdeck.hub.runs.tables import open_runs, patches, runs
from quarterdeck.hub.runs.waiting import with_reasons
from quarterdeck.model.errors import TooLarge
from quarterdeck.model.link import MAX_PATCH_BYTES
from quarterdeck.model.records import Attachment, Comment, Issue, Run


class IssueDetail(Issue, frozen=True, kw_only=True):
    comments: list[Comment]
    attachments: list[Attachment]
    runs: list[Run]


class NameIssue(Input, frozen=True):
    key: IssueKey | None = None


class ShowIssue(NameIssue, frozen=True):
    wait: Wait = 0


@reads(Grant.READ, tool=True)
def show_issue(context: Context, args: ShowIssue) -> IssueDetail:
    """An issue with its thread and runs, oldest first. `wait` waits until no run is queued or running."""
    (detail,) = _details(context, [issue_keyed(context, args.key)])
    if any(run.state in ("queued", "running") for run in detail.runs):
        context.waiting_for = topic(context, runs.kind)
    return detail


@reads(Grant.READ)
def show_issues(context: Context, args: ListIssues) -> list[IssueDetail]:
    """As `list_issues`, with each issue's thread and runs."""
    return _details(context, list_issues(context, args))


class AssignIssue(Input, frozen=True):
    key: Name
    assignee: Name


@writes(Grant.MANAGE, tool=True)
def assign_issue(context: Context, args: AssignIssue) -> Issue:
    """Gives an issue to a person or an agent. An agent starts, also when it had the issue already."""
    issue = update_issue(context, UpdateIssue(args.key, assignee=member_or_me(context, args.assignee)))
    start_assignee(context, issue)
    return issue_keyed(context, issue.key)


class CancelRuns(NameIssue, frozen=True):
    run: Annotated[Name, Meta(description="Only this one.")] | None = None


@writes(Grant.MANAGE, tool=True)
def cancel_runs(context: Context, args: CancelRuns) -> list[Run]:
    """Stops an issue's open runs, and gives them. What the agent wrote so far goes to the branch."""
    stopped = [
        run for run in open_runs(context, issue_keyed(context, args.key).key) if args.run in (None, run.id)
    ]
    for run in stopped:
        stop(context, run)
    return [run_by_id(context, run.id) for run in stopped]


@reads(Grant.READ)
def preview_comment(context: Context, args: AddComment) -> list[str]:
    """The names of the agents that `add_comment` would wake."""
    issue = issue_in_reach(context, args.issue)
    reply_to = replied_to(context, issue.key, args.reply_to)
    return addressees(context, issue.key, text("comment", args.body), context.caller.run, reply_to)


class AskPerson(Input, frozen=True):
    question: str


@writes(Grant.ASK, tool=True)
def ask_person(context: Context, args: AskPerson) -> Comment:
    """Asks a person something that you cannot decide or find out yourself. End your turn after this call:
    their answer will be your next message."""
    run = run_by_id(context, context.caller.run or "")
    question = comment_text(context, args.question)
    runs.change(context, run, question=question)
    return post(context, run.issue, question, run.agent, "question", run.id)


class Diff(Struct):
    patch: str
    exact: bytes | None = None
    """The patch's bytes, when they are not UTF-8 and so `patch` is only a likeness."""


@reads(Grant.READ, tool=True)
def get_diff(context: Context, args: NameIssue) -> Diff:
    """The agent's changes as a patch, as of the issue's last run. Empty when there is no branch."""
    issue = issue_keyed(context, args.key)
    if issue.changes is None:
        return Diff("")
    patch = context.execute(sa.select(patches.c.patch).where(patches.c.issue == issue.id)).scalar()
    if patch is None:
        raise TooLarge(
            f"This diff is over {MAX_PATCH_BYTES >> 20} MiB; read it in the repository with "
            f"`git log -p -{issue.changes.commits} {issue.branch}`."
        )
    likeness = patch.decode(errors="replace")
    return Diff(likeness, None if likeness.encode() == patch else patch)


class ListRuns(Input, frozen=True):
    issue: Name | None = None
    limit: Annotated[int, Meta(ge=1, le=1000)] = 50


@reads(Grant.READ)
def list_runs(context: Context, args: ListRuns) -> list[Run]:
    """The newest runs, of one issue or of all, oldest first."""
    columns = runs.table.c
    scope = [columns.issue == issue_keyed(context, args.issue).key] if args.issue else []
    newest = runs.select.where(*scope).order_by(columns.position.desc()).limit(args.limit)
    return with_reasons(context, runs.query(context, newest)[::-1])


class NameRun(Input, frozen=True):
    id: Name


@reads(Grant.READ)
def show_run(context: Context, args: NameRun) -> Run:
    """One run, with its state and usage."""
    return with_reasons(context, [run_by_id(context, args.id)])[0]


def _details(context: Context, page: list[Issue]) -> list[IssueDetail]:
    keys = tuple(issue.key for issue in page)
    threads: defaultdict[str, list[Comment]] = defaultdict(list)
    work: defaultdict[str, list[Run]] = defaultdict(list)
    files: defaultdict[str, list[Attachment]] = defaultdict(list)
    for attachment in attachments.all(context, issue=keys):
        files[attachment.issue].append(attachment)
    for comment in comments.all(context, issue=keys):
        threads[comment.issue].append(comment)
    for run in with_reasons(context, runs.all(context, issue=keys)):
        work[run.issue].append(run)
    return [
        IssueDetail(
            **msgspec.structs.asdict(issue),
            comments=threads[issue.key],
            attachments=files[issue.key],
            runs=work[issue.key],
        )
        for issue in page
    ]
