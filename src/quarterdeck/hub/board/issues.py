"""Issues: filing and changing them."""

from datetime import date
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType, field

from quarterdeck.hub.accounts.members import member_named, members
from quarterdeck.hub.accounts.secrets import masked
from quarterdeck.hub.board.labels import label_names
from quarterdeck.hub.board.links import MAX_BLOCKERS, check_blockers, check_parent, give_way
from quarterdeck.hub.board.projects import project_keyed
from quarterdeck.hub.board.ranks import Rank, rank_beside
from quarterdeck.hub.board.statuses import StatusName, status_named
from quarterdeck.hub.board.subscribers import with_subscribers
from quarterdeck.hub.board.tables import issues, last_number
from quarterdeck.hub.board.values import merged_values
from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Input, Name, NewId, at_most, one_line, text
from quarterdeck.hub.core.merging import merged_set, merged_texts
from quarterdeck.hub.core.operations import writes
from quarterdeck.model.errors import Forbidden, Invalid, NotFound, QuarterdeckError
from quarterdeck.model.records import Issue, Names, Priority, PropertyValue, Status
from quarterdeck.model.time import now

MAX_TITLE = 300
MAX_EDITS = 1000
MAX_SUB_ISSUES_BY_AGENTS = 50
ME = "me"
CLOSED: tuple[Status, ...] = ("done", "cancelled")

IssueKey = Annotated[Name, Meta(description="Such as APP-12. Inside a run, its own issue if left out.")]

_LAST_NUMBER = last_number(issues.table, "project")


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


def member_or_me(context: Context, name: str) -> str:
    is_me = name == ME and not members.find(context, handle=ME)
    return context.caller.name if is_me else member_named(context, name).name


def blockers_of(context: Context, issue: Issue) -> list[Issue]:
    return issues.all(context, key=issue.blocked_by) if issue.blocked_by else []


def next_key(context: Context, project: str) -> str:
    return f"{project}-{context.execute(_LAST_NUMBER, project=project).scalar_one() + 1}"


def move(context: Context, key: str, status: Status, blocked_reason: str | None = None) -> None:
    issue = issue_keyed(context, key)
    outdated = {} if status == issue.status else {"custom_status": None, "duplicate_of": None}
    issues.change(context, issue, status=status, blocked_reason=blocked_reason, **outdated)


class CreateIssue(Input, frozen=True):
    title: str
    body: Annotated[str, Meta(description="Markdown.")] = ""
    project: Name | None = None
    status: StatusName = "todo"
    priority: Priority = "none"
    labels: tuple[str, ...] = ()
    assignee: (
        Annotated[Name, Meta(description="An agent starts at once, or when the blockers are done.")] | None
    ) = None
    parent: IssueKey | None = None
    blocked_by: Names = ()
    start: date | None = None
    due: date | None = None
    properties: dict[Name, PropertyValue | None] = field(default_factory=dict)
    rank: Rank | None = None
    id: NewId | None = None


@writes(Grant.CONTRIBUTE, tool=True)
def create_issue(context: Context, args: CreateIssue) -> Issue:
    """Files an issue. One that an agent files becomes a sub-issue of the issue that it works on."""
    parent = issue_in_reach(context, args.parent) if args.parent or context.caller.issue else None
    project = project_keyed(context, args.project or (parent.project if parent else None))
    if parent:
        check_parent(context, None, parent)
    if parent and context.caller.run:
        if project.key != parent.project:
            raise Forbidden(f"This run can file issues only in its own project, {parent.project}.")
        _check_room_for_sub_issue(context, parent)
    check_dates(args.start, args.due)
    status, custom_status = status_named(context, args.status)
    body, assignee = masked(context, text("body", args.body)), _assignee(context, args.assignee)
    moment = now()
    issue = Issue(
        id=issues.free_id(context, args.id),
        created_at=moment,
        updated_at=moment,
        key=next_key(context, project.key),
        project=project.key,
        title=one_line("title", masked(context, args.title), MAX_TITLE),
        body=body,
        status=status,
        custom_status=custom_status,
        priority=args.priority,
        labels=label_names(args.labels),
        assignee=assignee,
        creator=context.caller.name,
        parent=parent.key if parent else None,
        blocked_by=_keys(context, args.blocked_by),
        start=args.start,
        due=args.due,
        rank=args.rank,
        properties=merged_values(context, {}, args.properties, {}, {}),
        subscribers=with_subscribers(context, (), [context.caller.name, assignee], body),
    )
    issues.add(context, issue)
    return issue_keyed(context, issue.key) if assignee else issue  # waking an agent can move the card


class UpdateIssue(Input, frozen=True):
    key: Name
    title: str | UnsetType = UNSET
    body: str | UnsetType = UNSET
    status: StatusName | UnsetType = UNSET
    priority: Priority | UnsetType = UNSET
    labels: tuple[str, ...] | UnsetType = UNSET
    add_labels: tuple[str, ...] = ()
    remove_labels: tuple[str, ...] = ()
    assignee: Name | UnsetType | None = UNSET
    parent: Name | UnsetType | None = UNSET
    add_blocked_by: Names = ()
    remove_blocked_by: Names = ()
    duplicate_of: Annotated[Name, Meta(description="Also cancels it.")] | UnsetType | None = UNSET
    start: date | UnsetType | None = UNSET
    due: date | UnsetType | None = UNSET
    properties: Annotated[
        dict[Name, PropertyValue | None], Meta(description="Sets only these. Null clears one.")
    ] = field(default_factory=dict)
    add_options: dict[Name, Names] = field(default_factory=dict)
    remove_options: dict[Name, Names] = field(default_factory=dict)
    add_subscribers: Names = ()
    remove_subscribers: Names = ()
    rank: Rank | UnsetType | None = UNSET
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
    fields = _plain_edits(context, issue, args) | _link_edits(context, issue, args)
    fields |= _status_edits(context, issue, args)
    fields["subscribers"] = _subscribers(context, issue, args, fields)
    issues.change(context, issue, **merged_texts(context, issue, fields, args.seen, args.settled))
    return issue_keyed(context, issue.key)


class UpdateIssues(Input, frozen=True):
    edits: Annotated[tuple[UpdateIssue, ...], Meta(max_length=MAX_EDITS)]


@writes(Grant.MANAGE, folded=True)
def update_issues(context: Context, args: UpdateIssues) -> list[Issue]:
    """Makes many edits in order, each as `update_issue` takes it. If one is refused, none is made."""
    for edit in args.edits:
        try:
            update_issue(context, edit)
        except QuarterdeckError as error:
            raise type(error)(f"Nothing was changed, because of {edit.key[:40]}. {error}") from None
    return [issue_keyed(context, edit.key) for edit in args.edits]


class PlaceIssue(Input, frozen=True):
    key: Name
    before: Name | None = None
    after: Name | None = None


@writes(Grant.MANAGE, folded=True)
def place_issue(context: Context, args: PlaceIssue) -> Issue:
    """Puts an issue just before or after another in the manual order."""
    if bool(args.before) == bool(args.after):
        raise Invalid("Name one other issue: the one that this comes before, or the one that it comes after.")
    issue, other = issue_keyed(context, args.key), issue_keyed(context, args.before or args.after)
    return issues.change(context, issue, rank=rank_beside(context, issue, other, after=bool(args.after)))


def _plain_edits(context: Context, issue: Issue, args: UpdateIssue) -> dict[str, Any]:
    fields = {
        name: value for name, value in args.given().items() if name in ("priority", "start", "due", "rank")
    }
    check_dates(fields.get("start", issue.start), fields.get("due", issue.due))
    if args.title is not UNSET:
        fields["title"] = one_line("title", args.title, MAX_TITLE)
    if args.body is not UNSET:
        fields["body"] = text("body", args.body)
    if args.assignee is not UNSET:
        fields["assignee"] = _assignee(context, args.assignee)
    labels = issue.labels if args.labels is UNSET else label_names(args.labels)
    labels = merged_set(labels, label_names(args.add_labels), label_names(args.remove_labels))
    values = merged_values(context, issue.properties, args.properties, args.add_options, args.remove_options)
    return fields | {"labels": label_names(labels), "properties": values}


def _link_edits(context: Context, issue: Issue, args: UpdateIssue) -> dict[str, Any]:
    added, removed = _keys(context, args.add_blocked_by), _keys(context, args.remove_blocked_by)
    blockers = merged_set(issue.blocked_by, added, removed)
    at_most(MAX_BLOCKERS, "blockers", blockers)
    check_blockers(context, issue, [key for key in blockers if key not in issue.blocked_by])
    fields: dict[str, Any] = {"blocked_by": blockers}
    if args.parent is not UNSET:
        parent = issue_keyed(context, args.parent) if args.parent else None
        if parent:
            check_parent(context, issue, parent)
        fields["parent"] = parent.key if parent else None
    return fields


def _status_edits(context: Context, issue: Issue, args: UpdateIssue) -> dict[str, Any]:
    """A duplicate is always cancelled, so reopening it ends the link."""
    status, custom_status = issue.status, issue.custom_status
    if args.status is not UNSET:
        status, custom_status = status_named(context, args.status)
    original = issue.duplicate_of if args.duplicate_of is UNSET else None
    if args.duplicate_of:
        if status != "cancelled" and args.status is not UNSET:
            raise Invalid("A duplicate is cancelled, so it cannot get another status.")
        original = give_way(context, issue, issue_keyed(context, args.duplicate_of))
        status, custom_status = "cancelled", custom_status if status == "cancelled" else None
    return {
        "status": status,
        "custom_status": custom_status,
        "duplicate_of": original if status == "cancelled" else None,
        "blocked_reason": issue.blocked_reason if status == "blocked" else None,
    }


def _subscribers(
    context: Context, issue: Issue, args: UpdateIssue, fields: dict[str, Any]
) -> tuple[str, ...]:
    joining = [member_named(context, name) for name in args.add_subscribers]
    if agent := next((member for member in joining if member.kind == "agent"), None):
        raise Invalid(f"{agent.name} is an agent, and only people subscribe; assign or mention it instead.")
    assignee = fields.get("assignee")
    names = [*(member.name for member in joining), assignee if assignee != issue.assignee else None]
    everyone = with_subscribers(context, issue.subscribers, names, fields.get("body", issue.body), issue.body)
    leaving = {name.removeprefix("@").casefold() for name in args.remove_subscribers}
    return tuple(name for name in everyone if name.casefold() not in leaving)


def _check_room_for_sub_issue(context: Context, issue: Issue) -> None:
    """Counts at every depth below the issue that a person filed, or each level would multiply the work."""
    agents = {member.name for member in members.all(context) if member.kind == "agent"}
    while issue.creator in agents and issue.parent:
        issue = issue_keyed(context, issue.parent)
    filed, level = 0, [issue]
    while level:
        children = issues.all(context, parent=tuple(parent.key for parent in level))
        level = [child for child in children if child.creator in agents]
        filed += len(level)
    if filed >= MAX_SUB_ISSUES_BY_AGENTS:
        raise Forbidden(f"Agents have filed {filed} sub-issues under {issue.key}; a person must add more.")


def check_dates(start: date | None, due: date | None) -> None:
    if start and due and due < start:
        raise Invalid(f"The due date, {due}, is before the start, {start}.")


def _keys(context: Context, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(issue_keyed(context, name).key for name in names))


def _assignee(context: Context, name: str | None) -> str | None:
    return member_or_me(context, name) if name else None
