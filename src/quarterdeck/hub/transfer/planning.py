"""Reads a whole file and works out what importing it would add. Nothing on the board changes here."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from typing import TypeVar

import msgspec
import sqlalchemy as sa
from msgspec import Struct

from quarterdeck.hub.board.links import MAX_BLOCKERS
from quarterdeck.hub.board.projects import project_keyed
from quarterdeck.hub.board.tables import issues, projects
from quarterdeck.hub.core.access import Context
from quarterdeck.hub.core.inputs import at_most
from quarterdeck.hub.transfer import dates, github, sheets
from quarterdeck.hub.transfer.drafts import Draft, Notes, Remark, at, decoded
from quarterdeck.hub.transfer.tables import imported
from quarterdeck.hub.transfer.translation import Translator
from quarterdeck.model.errors import Invalid
from quarterdeck.model.records import Issue

T = TypeVar("T")

MAX_COMMENTS = 10_000
_LOOK_UP_AT_ONCE = 1000
_IMPORTED = sa.select(imported.c.mark, imported.c.issue, imported.c.awaits_links).where(
    imported.c.workspace == sa.bindparam("workspace"),
    imported.c.mark.in_(sa.bindparam("marks", expanding=True)),
)


class Filing(Struct, tag=True, gc=False):
    marks: list[str]
    """By any of these, the same issue is recognised in a later file."""
    issue: Issue
    comments: list[Remark]
    has_links: bool = False


class Linking(Struct, tag=True, gc=False):
    """Issues are named by their key, or by a mark if they have none yet."""

    issue: str
    parent: str | None
    blocked_by: list[str]
    duplicate_of: str | None


class Plan(Struct):
    filings: list[Filing]
    linkings: list[Linking]
    known: int
    notes: list[str]


def plan(context: Context, data: bytes, project: str | None, order: dates.Order | None) -> Plan:
    notes, text = Notes(), _unfenced(decoded(data))
    if not text.strip():
        raise Invalid("The file is empty.")
    drafts = _without_repeats(
        github.read(text, notes) if github.is_json(text) else sheets.read(text, notes), notes
    )
    if not drafts:
        raise Invalid(" ".join(["The file holds no issues.", *notes.sentences()]))
    translator = Translator(context, notes, drafts, order)
    filings = list(_filings(drafts, translator, _projects_for(context, drafts, project)))

    earlier = earlier_imports(context, [mark for filing in filings for mark in filing.marks])
    originals = _originals(context, drafts)
    new, unlinked = [], []
    names: dict[str, str] = {}
    for draft, filing in zip(drafts, filings, strict=True):
        before = next((earlier[mark] for mark in filing.marks if mark in earlier), None)
        key = before.issue if before else _exported_as(originals.get(draft.key), filing.issue)
        name = key or filing.marks[0]
        names |= {draft.id: name, draft.key: name}
        if not key:
            new.append(filing)
        if filing.has_links and (not key or (before and before.awaits_links)):
            unlinked.append((draft, name))
    linkings = [_linking(draft, name, names, notes) for draft, name in unlinked]
    new.sort(key=lambda filing: filing.issue.created_at)  # most trackers list the newest first
    return Plan(new, linkings, len(drafts) - len(new), notes.sentences())


def earlier_imports(context: Context, marks: list[str]) -> dict[str, sa.Row[str, str, bool]]:
    return {row.mark: row for some in _chunks(marks) for row in context.execute(_IMPORTED, marks=some)}


def _unfenced(text: str) -> str:
    """As copied from a chat, a file is between two lines of backticks. Its rows keep their numbers."""
    fenced = re.fullmatch(r"```\w*(\r?\n.*\n)```\s*", text, re.DOTALL)
    return fenced[1] if fenced else text


def _without_repeats(drafts: list[Draft], notes: Notes) -> list[Draft]:
    """Pages of an export can overlap."""
    firsts: dict[str, Draft] = {}
    for draft in drafts:
        first = firsts.setdefault(draft.url or draft.key or draft.place, draft)
        if first.title != draft.title:
            raise Invalid(f"{draft.place} has the same key as {first.place.lower()}, and another title.")
        if first is not draft:
            notes.add("Issues that the file repeats, which count once", draft.key)
    return list(firsts.values())


def _projects_for(context: Context, drafts: list[Draft], chosen: str | None) -> dict[str, str]:
    """By the start of a key. Unless a project is chosen, APP-12 goes to APP if there is one."""
    keys = set() if chosen else {project.key for project in projects.all(context)}
    prefixes = {draft.key.partition("-")[0] for draft in drafts}
    other = project_keyed(context, chosen).key if prefixes - keys else ""
    return {prefix: prefix if prefix in keys else other for prefix in prefixes}


def _filings(drafts: list[Draft], translator: Translator, project_for: dict[str, str]) -> Iterator[Filing]:
    twins: Counter[tuple[str, str]] = Counter()
    for draft in drafts:
        with at(draft.place):
            issue = translator.issue(draft, project_for[draft.key.partition("-")[0]])
            at_most(MAX_COMMENTS, "comments", draft.comments)
            at_most(MAX_BLOCKERS, "blockers", draft.blocked_by)
            comments = [translator.remark(remark, issue) for remark in draft.comments if remark.body.strip()]
        if draft.url or draft.key:
            # A key alone will not do: every spreadsheet has a row with the ID 1.
            traits: list[object] = [draft.url or (draft.key, issue.title)]
            if draft.key and draft.created and "T00:00:00" not in issue.created_at:
                traits.append((draft.key, issue.created_at))
        else:
            twins[issue.title, issue.body] += 1
            traits = [(issue.title, issue.body, twins[issue.title, issue.body])]
        marks = [hashlib.sha256(msgspec.json.encode((issue.project, t))).hexdigest()[:32] for t in traits]
        yield Filing(marks, issue, comments, bool(draft.parent or draft.blocked_by or draft.duplicate_of))


def _originals(context: Context, drafts: list[Draft]) -> dict[str, Issue]:
    keys = [draft.key for draft in drafts if "-" in draft.key and draft.key.isprintable()]
    return {issue.key: issue for some in _chunks(keys) for issue in issues.all(context, key=tuple(some))}


def _exported_as(original: Issue | None, issue: Issue) -> str | None:
    """The key of the issue on this board that the file's was exported from."""
    if original and original.project == issue.project:
        return (
            original.key if original.title == issue.title or original.created_at == issue.created_at else None
        )
    return None


def _linking(draft: Draft, name: str, names: dict[str, str], notes: Notes) -> Linking:
    def named(key: str) -> str | None:
        if key and key not in names:
            notes.add("Links that are left out, because the file lacks the other issue", key)
        return names.get(key) if key else None

    blockers = list(filter(None, map(named, draft.blocked_by)))
    return Linking(name, named(draft.parent), blockers, named(draft.duplicate_of))


def _chunks(items: list[T]) -> Iterator[list[T]]:
    return (items[first : first + _LOOK_UP_AT_ONCE] for first in range(0, len(items), _LOOK_UP_AT_ONCE))
