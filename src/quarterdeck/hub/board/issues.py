"""Issues: filing, changing and finding them."""

from typing import Annotated, Literal

import sqlalchemy as sa
from msgspec import UNSET, Meta, UnsetType, field

from quarterdeck.hub.accounts.members import member_named, members
from quarterdeck.hub.accounts.secrets import masked
from quarterdeck.hub.board.projects import project_keyed
from quarterdeck.hub.board.tables import issue_labels, issues, last_number
from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Input, Name, NewId, at_most, one_line, text
from quarterdeck.hub.core.merging import merged_set, merged_texts
from quarterdeck.hub.core.operations import reads, writes
from quarterdeck.hub.core.records import unindexed
from quarterdeck.model.errors import Forbidden, Invalid, NotFound
from quarterdeck.model.records import Issue, Priority, Status
from quarterdeck.model.time import now

MAX_TITLE = 300
MAX_LABELS = 30
MAX_SUB_ISSUES_BY_AGENTS = 50
CLOSED: tuple[Status, ...] = ("done", "cancelled")

IssueKey = Annotated[Name, Meta(description="Such as APP-12. Inside a run, its own issue if left out.")]

_LAST_NUMBER = last_number(issues.table, "project")
_POSITION = sa.select(issues.table.c.position).where(issues.table.c.id == sa.bindparam("id"))
_ADD_LABEL = sa.insert(issue_labels)
_REMOVE_LABEL = sa.delete(issue_labels).where(
    *(column == sa.bindparam(column.name) for column in issue_labels.c)
)


def issue_keyed(context: Context, key: str | None) -> Issue:
    key = key or context.caller.issue
    if not key:
        raise Invalid("Say which issue this is about, by its key.")
    issue = issues.find(context, key=key.strip().upper()) if "-" in key else issues.find(context, id=key)
    if issue is None:
        raise NotFound(f"There is no issue {key!r}; `qd issue list` shows the keys.")
    return issue


def issue_in_reach(context: Context, key: str | None) -> Issue:
    """An issue that the caller may add to. For a run, that is its own and their sub-issues."""
    issue = issue_keyed(context, key)
    own = context.caller.issue
    if own and own not in (issue.key, issue.parent):
        raise Forbidden(f"This run works on {own}, so it can add only to that issue and its sub-issues.")
    return issue


def move(context: Context, key: str, status: Status, blocked_reason: str | None = None) -> None:
    issues.change(context, issue_keyed(context, key), status=status, blocked_reason=blocked_reason)


class CreateIssue(Input, frozen=True):
    title: str
    body: Annotated[str, Meta(description="Markdown.")] = ""
    project: Name | None = None
    status: Status = "todo"
    priority: Priority = "none"
    labels: tuple[str, ...] = ()
    assignee: Annotated[Name, Meta(description="A person or an agent. An agent starts at once.")] | None = (
        None
    )
    parent: IssueKey | None = None
    id: NewId | None = None


@writes(Grant.CONTRIBUTE, tool=True)
def create_issue(context: Context, args: CreateIssue) -> Issue:
    """Files an issue. One that an agent files becomes a sub-issue of the issue that it works on."""
    parent = issue_in_reach(context, args.parent) if args.parent or context.caller.issue else None
    project = project_keyed(context, args.project or (parent.project if parent else None))
    if parent and context.caller.run:
        if project.key != parent.project:
            raise Forbidden(f"This run can file issues only in its own project, {parent.project}.")
        _check_room_for_sub_issue(context, parent)
    number = context.execute(_LAST_NUMBER, project=project.key).scalar_one() + 1
    moment = now()
    issue = Issue(
        id=issues.free_id(context, args.id),
        created_at=moment,
        updated_at=moment,
        key=f"{project.key}-{number}",
        project=project.key,
        title=one_line("title", masked(context, args.title), MAX_TITLE),
        body=masked(context, text("body", args.body)),
        status=args.status,
        priority=args.priority,
        labels=_labels(args.labels),
        assignee=_assignee(context, args.assignee),
        creator=context.caller.name,
        parent=parent.key if parent else None,
    )
    return issues.add(context, issue)


class UpdateIssue(Input, frozen=True):
    key: Name
    title: str | UnsetType = UNSET
    body: str | UnsetType = UNSET
    status: Status | UnsetType = UNSET
    priority: Priority | UnsetType = UNSET
    labels: tuple[str, ...] | UnsetType = UNSET
    add_labels: tuple[str, ...] = ()
    remove_labels: tuple[str, ...] = ()
    assignee: Name | UnsetType | None = UNSET
    seen: Annotated[
        dict[Literal["title", "body"], str],
        Meta(
            description="The texts that you edited. If one has changed since, yours goes to other_versions."
        ),
    ] = field(default_factory=dict)
    settled: Annotated[tuple[Name, ...], Meta(description="Ids of other_versions to drop.")] = ()


@writes(Grant.MANAGE, tool=True)
def update_issue(context: Context, args: UpdateIssue) -> Issue:
    """Changes the given fields. Closing the issue or giving it to someone else stops the agent on it."""
    issue = issue_keyed(context, args.key)
    fields = args.given("key", "add_labels", "remove_labels", "seen", "settled")
    if args.title is not UNSET:
        fields["title"] = one_line("title", args.title, MAX_TITLE)
    if args.body is not UNSET:
        fields["body"] = text("body", args.body)
    labels = issue.labels if args.labels is UNSET else _labels(args.labels)
    fields["labels"] = _labels(merged_set(labels, _labels(args.add_labels), _labels(args.remove_labels)))
    if args.assignee is not UNSET:
        fields["assignee"] = _assignee(context, args.assignee)
    if args.status not in (UNSET, "blocked"):
        fields["blocked_reason"] = None
    issues.change(context, issue, **merged_texts(context, issue, fields, args.seen, args.settled))
    return issue_keyed(context, issue.key)


class ListIssues(Input, frozen=True):
    project: Name | None = None
    status: tuple[Status, ...] = ()
    assignee: Name | None = None
    label: Name | None = None
    parent: Name | None = None
    after: Annotated[Name, Meta(description="The last key of the page before.")] | None = None
    limit: Annotated[int, Meta(ge=1, le=1000)] = 100


@reads(Grant.READ, tool=True)
def list_issues(context: Context, args: ListIssues) -> list[Issue]:
    """Issues that match every given filter, oldest first. A page shorter than `limit` is the last."""
    columns = issues.table.c
    position, conditions = columns.position, []
    if args.project:
        conditions.append(columns.project == project_keyed(context, args.project).key)
    if args.assignee:
        conditions.append(columns.assignee == member_named(context, args.assignee).name)
    if args.label:
        (label,) = _labels((args.label,))
        position = issue_labels.c.position
        conditions += [
            issue_labels.c.workspace == columns.workspace,
            issue_labels.c.label == label,
            columns.position == unindexed(position),  # so that the search starts from the label
        ]
    if args.parent:
        conditions.append(columns.parent == issue_keyed(context, args.parent).key)
    if args.after:
        last = context.execute(_POSITION, id=issue_keyed(context, args.after).id).scalar_one()
        conditions.append(position > last)
    page = issues.select.add_columns(position).where(*conditions).order_by(position).limit(args.limit)
    # A query for each status, since only then can an index give the order.
    pages = [page.where(columns.status == status) for status in set(args.status)] or [page]
    merged = sa.union_all(*(page.subquery().select() for page in pages))
    return issues.query(context, merged.order_by("position").limit(args.limit))


@issues.on_save
def _index_labels(context: Context, before: Issue | None, issue: Issue) -> None:
    old, new = set(before.labels if before else ()), set(issue.labels)
    if old != new:
        position = context.execute(_POSITION, id=issue.id).scalar_one()
        for label in old ^ new:
            context.execute(_ADD_LABEL if label in new else _REMOVE_LABEL, label=label, position=position)


def _check_room_for_sub_issue(context: Context, issue: Issue) -> None:
    """Counts at every depth below the issue that a person filed, or each level would multiply the work."""
    agents = {member.name for member in members.all(context) if member.kind == "agent"}
    while issue.creator in agents:
        issue = issue_keyed(context, issue.parent)
    filed, level = 0, [issue]
    while level:
        children = issues.all(context, parent=tuple(parent.key for parent in level))
        level = [child for child in children if child.creator in agents]
        filed += len(level)
    if filed >= MAX_SUB_ISSUES_BY_AGENTS:
        raise Forbidden(f"Agents have filed {filed} sub-issues under {issue.key}; a person must add more.")


def _labels(labels: tuple[str, ...]) -> tuple[str, ...]:
    at_most(MAX_LABELS, "labels", labels)
    return tuple(dict.fromkeys(one_line("label", label, 50).lower() for label in labels))


def _assignee(context: Context, name: str | None) -> str | None:
    return member_named(context, name).name if name else None
