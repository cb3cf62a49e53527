"""Links between issues: parents, blockers and duplicates. None of them may form a cycle."""

import sqlalchemy as sa

from quarterdeck.hub.board.tables import issues
from quarterdeck.hub.board.terms import issues_with
from quarterdeck.hub.core.access import Context
from quarterdeck.hub.core.merging import merged_set
from quarterdeck.model.errors import Conflict
from quarterdeck.model.records import Issue

MAX_LEVELS = 10
MAX_BLOCKERS = 50
MAX_UPSTREAM = 10_000

_columns = issues.table.c
_in_workspace = _columns.workspace == sa.bindparam("workspace")
_tree = (
    sa.select(_columns.key, sa.literal_column("1").label("level"))
    .where(_in_workspace, _columns.key == sa.bindparam("key"))
    .cte(recursive=True)
)
_tree = _tree.union_all(
    sa.select(_columns.key, _tree.c.level + sa.literal_column("1")).where(
        _in_workspace, _columns.parent == _tree.c.key
    )
)
_LEVELS = sa.select(sa.func.max(_tree.c.level))


def check_parent(context: Context, issue: Issue | None, parent: Issue) -> None:
    """`issue` is None for one that is being filed."""
    line = [parent]
    while line[-1].parent:
        line += issues.all(context, key=line[-1].parent)
    if issue and issue.key in (ancestor.key for ancestor in line):
        raise Conflict(f"{issue.key} cannot be a sub-issue of {parent.key}: it would be part of itself.")
    levels = len(line) + (context.execute(_LEVELS, key=issue.key).scalar_one() if issue else 1)
    if levels > MAX_LEVELS:
        raise Conflict(f"That would nest issues {levels} levels deep; the limit is {MAX_LEVELS}.")


def check_blockers(context: Context, issue: Issue, blockers: list[str]) -> None:
    if cycle := _cycle(context, issue, blockers):
        shown = cycle if len(cycle) <= 8 else [*cycle[:4], "...", *cycle[-3:]]
        raise Conflict(f"{issue.key} would wait for itself: {' > '.join(shown)}, each blocked by the next.")


def _cycle(context: Context, issue: Issue, blockers: list[str]) -> list[str]:
    """The shortest that these blockers would close."""
    waiter, level = dict.fromkeys(blockers, issue.key), blockers
    if not (blockers and any(issues_with(context, "blocked_by", [issue.key]))):
        level = []
    while level and issue.key not in waiter:
        if len(waiter) > MAX_UPSTREAM:
            raise Conflict(f"{issue.key} would wait for over {MAX_UPSTREAM:,} issues, directly or not.")
        found = issues.all(context, key=tuple(level))
        further = {key: other.key for other in found for key in other.blocked_by if key not in waiter}
        waiter, level = waiter | further, list(further)
    if issue.key not in waiter:
        return []
    path = [issue.key, waiter[issue.key]]
    while path[-1] != issue.key:
        path.append(waiter[path[-1]])
    return path[::-1]


def give_way(context: Context, duplicate: Issue, original: Issue) -> str:
    """Hands its subscribers and what it blocks to the original, and gives that one's key."""
    named = original.key
    while original.key != duplicate.key and original.duplicate_of:
        (original,) = issues.all(context, key=original.duplicate_of)
    if original.key == duplicate.key:
        raise Conflict(f"{duplicate.key} cannot be a duplicate of {named}: it would be its own original.")
    issues.change(context, original, subscribers=merged_set(original.subscribers, duplicate.subscribers, ()))
    for waiter in issues_with(context, "blocked_by", [duplicate.key]):
        instead = [] if _cycle(context, waiter, [original.key]) else [original.key]
        issues.change(context, waiter, blocked_by=merged_set(waiter.blocked_by, instead, [duplicate.key]))
    return original.key
