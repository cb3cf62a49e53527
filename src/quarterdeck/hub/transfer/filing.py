"""Takes the steps of an import. Each can be repeated, so an import that was cut short can be run again."""

from dataclasses import replace

import msgspec
import sqlalchemy as sa

from quarterdeck.hub.board.issues import issue_keyed, next_key
from quarterdeck.hub.board.links import check_blockers, check_parent, give_way
from quarterdeck.hub.board.projects import project_keyed
from quarterdeck.hub.board.tables import comments, issues
from quarterdeck.hub.core.access import Context
from quarterdeck.hub.core.records import new_id
from quarterdeck.hub.transfer.planning import Filing, Linking, earlier_imports
from quarterdeck.hub.transfer.tables import imported
from quarterdeck.model.errors import Conflict
from quarterdeck.model.records import Comment, Issue

_REMEMBER = sa.insert(imported)
_LINKED = (
    sa.update(imported)
    .where(imported.c.workspace == sa.bindparam("of_workspace"), imported.c.issue == sa.bindparam("key"))
    .values(awaits_links=False)
)


def take(context: Context, steps: list[Filing | Linking]) -> tuple[list[str], list[str]]:
    """Gives the keys of the new issues, and why any links were left out."""
    context = replace(context, quiet=True)
    filings = [step for step in steps if isinstance(step, Filing)]
    for project in {filing.issue.project for filing in filings}:
        project_keyed(context, project)  # it may have been removed since the plan was made
    earlier = earlier_imports(context, [mark for filing in filings for mark in filing.marks])
    keys = [_file(context, filing) for filing in filings if earlier.keys().isdisjoint(filing.marks)]
    return keys, [note for step in steps if isinstance(step, Linking) for note in _link(context, step)]


def _file(context: Context, filing: Filing) -> str:
    key = next_key(context, filing.issue.project)
    issues.add(context, msgspec.structs.replace(filing.issue, id=new_id(), key=key))
    for number, said in enumerate(filing.comments, 1):
        comment = Comment(
            id=new_id(), created_at=said.created, issue=key, number=number, author=said.author, body=said.body
        )
        comments.add(context, comment)
    for mark in filing.marks:
        context.execute(_REMEMBER, mark=mark, issue=key, awaits_links=filing.has_links)
    return key


def _link(context: Context, linking: Linking) -> list[str]:
    def named(name: str) -> Issue:
        return issue_keyed(context, name if "-" in name else earlier_imports(context, [name])[name].issue)

    issue, notes = named(linking.issue), []
    links = [("parent", linking.parent), *(("blocked_by", name) for name in linking.blocked_by)]
    for field, name in [*links, ("duplicate_of", linking.duplicate_of)]:
        try:
            if name:
                issue = _add_link(context, issue, field, named(name))
        except Conflict as error:
            notes.append(f"A link is left out. {error}")
    context.transaction.connection.execute(
        _LINKED, {"of_workspace": context.caller.workspace, "key": issue.key}
    )
    return notes


def _add_link(context: Context, issue: Issue, field: str, other: Issue) -> Issue:
    if field == "parent":
        check_parent(context, issue, other)
        return issues.change(context, issue, parent=other.key)
    if field == "blocked_by":
        check_blockers(context, issue, [other.key])
        return issues.change(context, issue, blocked_by=tuple(dict.fromkeys((*issue.blocked_by, other.key))))
    if issue.status != "cancelled":
        raise Conflict(f"{issue.key} is not cancelled, so it cannot be a duplicate of {other.key}.")
    return issues.change(context, issue, duplicate_of=give_way(context, issue, other))
