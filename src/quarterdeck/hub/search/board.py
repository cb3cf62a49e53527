"""Search over issues and their comments."""

import re
from typing import Annotated

from msgspec import Meta, Struct

from quarterdeck.hub.board.issues import issue_keyed
from quarterdeck.hub.board.projects import project_keyed
from quarterdeck.hub.board.tables import comments, issues, projects
from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Input, Name
from quarterdeck.hub.core.operations import reads
from quarterdeck.hub.search.index import Document, Search, keep_indexed, ranked
from quarterdeck.hub.search.snippets import Part, snippet
from quarterdeck.hub.search.terms import Wanted, fold, wanted_by
from quarterdeck.model.records import Comment, Issue, Status

_KEY = re.compile(r"(?:([a-z][a-z0-9]*)-|#)?([0-9]+)")


def _text_of(issue: Issue) -> str:
    return " #".join((issue.body, *issue.labels))


keep_indexed(issues, lambda issue: Document(issue.key, issue.title, _text_of(issue)))
keep_indexed(comments, lambda comment: Document(comment.issue, "", comment.body))


class SearchIssues(Input, frozen=True):
    query: Annotated[str, Meta(max_length=1000, description="Plain words, or an issue's key. No operators.")]
    project: Name | None = None
    limit: Annotated[int, Meta(ge=1, le=100)] = 20


class Found(Struct, frozen=True):
    key: str
    title: str
    status: Status
    assignee: str | None
    comment: int | None
    """The number of the comment that matched, if the issue's own text did not."""
    snippet: list[Part]


@reads(Grant.READ, tool=True)
def search_issues(context: Context, args: SearchIssues) -> list[Found]:
    """Issues that have every word of the query in their own text or in one comment. The last word may be
    unfinished. Matches in titles come first, then the newest."""
    within = f"{project_keyed(context, args.project).key}-" if args.project else ""
    named = [issue for issue in _named_by(context, args.query) if issue.key.startswith(within)][: args.limit]
    wanted = wanted_by(args.query)
    whole = [Wanted(text, False) for text, _ in wanted]
    ranking = [
        Search(issues, whole, in_title=True),
        Search(issues, wanted, in_title=True),
        Search(issues, wanted),
        Search(comments, wanted),
    ]
    others = ranked(context, ranking, args.limit, [issue.key for issue in named], within)
    return [_found(context, record, wanted) for record in (*named, *others)]


def _named_by(context: Context, query: str) -> list[Issue]:
    """`APP-12` names one issue, and `12` or `#12` that of each project."""
    if not (key := _KEY.fullmatch(fold(query).strip())):
        return []
    prefixes = [key[1].upper()] if key[1] else [project.key for project in projects.all(context)]
    return issues.all(context, key=tuple(f"{prefix}-{key[2]}" for prefix in prefixes))[::-1]


def _found(context: Context, record: Issue | Comment, wanted: list[Wanted]) -> Found:
    if isinstance(record, Comment):
        issue, comment, text = issue_keyed(context, record.issue), record.number, record.body
    else:
        issue, comment, text = record, None, _text_of(record)
    return Found(issue.key, issue.title, issue.status, issue.assignee, comment, snippet(text, wanted))
