"""An issue as a file has it. Both formats are read into this, and written from it."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from quarterdeck.model.errors import Invalid
from quarterdeck.model.records import PropertyValue

MAX_ISSUES = 100_000


class Remark(Struct, omit_defaults=True):
    body: str
    author: str = ""
    created: str = ""


class Draft(Struct, omit_defaults=True):
    place: str = ""
    """Where it is in the file, such as "Row 4"."""
    key: str = ""
    id: str = ""
    """A second name. Jira refers to parents by it."""
    url: str = ""
    title: str = ""
    body: str = ""
    status: str = ""
    category: str = ""
    """A coarser status, for when `status` means nothing here."""
    resolution: str = ""
    priority: str = ""
    labels: list[str] = []
    assignee: str = ""
    creator: str = ""
    created: str = ""
    updated: str = ""
    start: str = ""
    due: str = ""
    parent: str = ""
    blocked_by: list[str] = []
    duplicate_of: str = ""
    properties: dict[str, PropertyValue] = {}
    comments: list[Remark] = []


class Notes:
    """What will not arrive as the file has it."""

    MAX_NAMED = 8

    def __init__(self) -> None:
        self._counts: dict[str, Counter[str]] = {}

    def add(self, what: str, value: str = "") -> None:
        self._counts.setdefault(what, Counter())[value] += 1

    def sentences(self) -> list[str]:
        return [f"{what}: {self._listed(values)}." for what, values in self._counts.items()]

    def _listed(self, values: Counter[str]) -> str:
        if "" in values:
            return f"{values.total():,}"
        more = len(values) - self.MAX_NAMED
        named = ", ".join(value[:40] for value, _ in values.most_common(self.MAX_NAMED))
        return f"{named} and {more:,} more" if more > 0 else named


def add(drafts: list[Draft], draft: Draft) -> None:
    if len(drafts) == MAX_ISSUES:
        raise Invalid(f"{draft.place} is over the limit of {MAX_ISSUES:,} issues; import the file in parts.")
    drafts.append(draft)


@contextmanager
def at(place: str) -> Iterator[None]:
    try:
        yield
    except Invalid as error:
        raise Invalid(f"{place}: {error}") from None


def decoded(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))  # UTF-8, 16 or 32, with or without a BOM
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Invalid(f"Line {line} is not UTF-8 text; save the file as CSV UTF-8.") from None


def plain(name: str) -> str:
    """The same for "In Progress", "in_progress" and "IN-PROGRESS"."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))
