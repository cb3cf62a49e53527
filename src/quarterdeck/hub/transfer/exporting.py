"""Writes issues to a file that an import reads back."""

from collections import defaultdict
from typing import Literal

from msgspec import Struct

from quarterdeck.hub.board.projects import project_keyed
from quarterdeck.hub.board.tables import comments, issues
from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Input, Name
from quarterdeck.hub.core.operations import reads
from quarterdeck.hub.transfer import github, sheets
from quarterdeck.hub.transfer.drafts import Draft, Remark
from quarterdeck.model.records import Issue


class ExportIssues(Input, frozen=True):
    format: Literal["csv", "json"] = "csv"
    project: Name | None = None


class Export(Struct, frozen=True):
    issues: int
    text: str


@reads(Grant.MANAGE)
def export_issues(context: Context, args: ExportIssues) -> Export:
    """Every issue with its comments, as CSV or as the JSON of `gh issue list`. Runs are left out."""
    scope = {"project": project_keyed(context, args.project).key} if args.project else {}
    threads = defaultdict(list)
    for comment in comments.all(context):
        if comment.kind != "notice" and not comment.deleted:
            threads[comment.issue].append(Remark(comment.body, comment.author, comment.created_at))
    drafts = [_draft(issue, threads[issue.key]) for issue in issues.all(context, **scope)]
    return Export(len(drafts), (sheets if args.format == "csv" else github).write(drafts))


def _draft(issue: Issue, thread: list[Remark]) -> Draft:
    return Draft(
        key=issue.key,
        title=issue.title,
        body=issue.body,
        status=issue.custom_status or issue.status,
        category=issue.status,
        priority=issue.priority,
        labels=list(issue.labels),
        assignee=issue.assignee or "",
        creator=issue.creator,
        created=issue.created_at,
        updated=issue.updated_at,
        start=str(issue.start or ""),
        due=str(issue.due or ""),
        parent=issue.parent or "",
        blocked_by=list(issue.blocked_by),
        duplicate_of=issue.duplicate_of or "",
        properties=issue.properties,
        comments=thread,
    )
