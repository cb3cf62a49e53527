"""Issues in GitHub's JSON, from `gh issue list --json` or the REST API. Ours is gh's, with more fields."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from quarterdeck.hub.transfer.drafts import Draft, Notes, Remark, add
from quarterdeck.model.errors import Invalid

_START = re.compile(r'\s*(?:\[\s*[\[\]{]|\{\s*["}])')
_SPACE = re.compile(r"\s*")


class _Named(Struct):
    login: str | None = None
    name: str | None = None


class _Written(Struct):
    """gh and the REST API have different names for the same things."""

    body: str | None = None
    author: _Named | str | None = None
    user: _Named | str | None = None
    createdAt: str | None = None
    created_at: str | None = None

    def remark(self) -> Remark:
        return Remark(
            self.body or "", _name(self.author or self.user), self.createdAt or self.created_at or ""
        )


class _Item(_Written):
    title: str | None = None
    number: int | None = None
    url: str | None = None
    html_url: str | None = None
    state: str | None = None
    closed: bool = False
    stateReason: str | None = None
    state_reason: str | None = None
    labels: list[_Named | str] | None = None
    assignees: list[_Named | str] | None = None
    assignee: _Named | str | None = None
    updatedAt: str | None = None
    updated_at: str | None = None
    comments: list[_Written] | int | None = None
    pull_request: object = None
    headRefName: str | None = None
    milestone: object = None
    issue_url: str | None = None
    """Of a comment, which the REST API lists apart from the issues."""
    quarterdeck: dict[str, Any] = {}
    """Fields of `Draft` that GitHub has no place for."""


_OUR_FIELDS = (
    "key",
    "status",
    "category",
    "priority",
    "start",
    "due",
    "parent",
    "blocked_by",
    "duplicate_of",
    "properties",
)


def is_json(text: str) -> bool:
    return bool(_START.match(text))


def read(text: str, notes: Notes) -> list[Draft]:
    drafts: list[Draft] = []
    pull_requests, loose_comments, counted = set(), [], []
    by_address: dict[str | None, Draft] = {}
    for number, value in enumerate(_values(text), 1):
        try:
            item = msgspec.convert(value, _Item, strict=False)
            draft = _draft(item, f"Item {number}")
        except (msgspec.ValidationError, UnicodeError) as error:
            raise Invalid(f"Item {number} is not a GitHub issue: {str(error)[:200]}.") from None
        if item.pull_request is not None or item.headRefName or re.search(r"/pull/\d+$", draft.url):
            notes.add("Pull requests that are left out")
            pull_requests.add(item.url)
        elif item.issue_url and item.title is None:
            loose_comments.append(item)
        else:
            add(drafts, draft)
            by_address.setdefault(item.url, draft)
            if isinstance(item.comments, int) and item.comments:
                counted.append(draft)
            if len(item.assignees or ()) > 1:
                notes.add("Issues that keep only their first assignee")
            if item.milestone:
                notes.add("Fields that are left out", "milestone")
    for item in loose_comments:
        if item.issue_url in by_address:
            by_address[item.issue_url].comments.append(item.remark())
        elif item.issue_url not in pull_requests:
            notes.add("Comments that are left out, because the file lacks their issue")
    for draft in counted:
        if not draft.comments:
            notes.add("Issues whose comments the file counts but does not hold")
    return drafts


def write(drafts: Iterable[Draft]) -> str:
    lines = (msgspec.json.encode(_as_gh(draft)).decode() for draft in drafts)
    return "[\n" + ",\n".join(lines) + "\n]\n"


def _values(text: str) -> Iterator[object]:
    """Pages may follow each other, or be in an array of their own, as `gh api --paginate` prints them."""
    decoder, position = json.JSONDecoder(), 0
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise Invalid(f"Line {error.lineno}, column {error.colno} is not JSON: {error.msg}.") from None
        except (RecursionError, ValueError):
            raise Invalid("The JSON is nested too deeply, or holds too long a number.") from None
        for page in value if isinstance(value, list) else [value]:
            items = page.get("items", page.get("issues", page)) if isinstance(page, dict) else page
            yield from items if isinstance(items, list) else [page]


def _draft(item: _Item, place: str) -> Draft:
    opening = item.remark()
    draft = Draft(
        place=place,
        key="" if item.number is None else f"#{item.number}",
        url=item.html_url or item.url or "",
        title=item.title or "",
        body=opening.body,
        category=item.state or ("closed" if item.closed else ""),
        resolution=item.stateReason or item.state_reason or "",
        labels=[_name(label) for label in item.labels or ()],
        assignee=_name(item.assignees[0] if item.assignees else item.assignee),
        creator=opening.author,
        created=opening.created,
        updated=item.updatedAt or item.updated_at or "",
        comments=[comment.remark() for comment in item.comments] if isinstance(item.comments, list) else [],
    )
    ours = msgspec.convert(item.quarterdeck, Draft)
    draft = msgspec.structs.replace(draft, **{f: getattr(ours, f) for f in _OUR_FIELDS if getattr(ours, f)})
    msgspec.json.encode(draft)  # refuses half a surrogate pair, which JSON can spell and no store can hold
    return draft


def _name(named: _Named | str | None) -> str:
    return ((named.login or named.name if isinstance(named, _Named) else named) or "").strip()


def _as_gh(draft: Draft) -> dict[str, object]:
    return {
        "number": int(draft.key.partition("-")[2]),
        "title": draft.title,
        "body": draft.body,
        "state": "CLOSED" if draft.category in ("done", "cancelled") else "OPEN",
        "stateReason": {"done": "COMPLETED", "cancelled": "NOT_PLANNED"}.get(draft.category, ""),
        "labels": [{"name": label} for label in draft.labels],
        "assignees": [{"login": draft.assignee}] if draft.assignee else [],
        "author": {"login": draft.creator},
        "createdAt": draft.created,
        "updatedAt": draft.updated,
        "comments": [
            {"author": {"login": remark.author}, "body": remark.body, "createdAt": remark.created}
            for remark in draft.comments
        ],
        "quarterdeck": {field: getattr(draft, field) for field in _OUR_FIELDS if getattr(draft, field)},
    }
