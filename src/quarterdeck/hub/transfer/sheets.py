"""Issues in CSV: from Jira, Linear, GitLab or a spreadsheet, and our own."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import msgspec

from quarterdeck.hub.transfer.drafts import Draft, Notes, Remark, add, plain
from quarterdeck.model.errors import Invalid

# A field, with the headings that mean it. Where a file has several, the first with a value counts.
HEADINGS = {
    "key": ("Key", "Issue key", "Work item key", "Identifier", "ID", "IID", "Number", "Task ID", "번호"),
    "id": ("Issue id", "Work item id"),
    "title": ("Title", "Summary", "Subject", "Task name", "Name", "Task", "Issue", "제목", "요약"),
    "body": ("Description", "Body", "Details", "Notes", "설명", "내용"),
    "status": ("Status", "State", "상태"),
    "category": ("Status category",),
    "resolution": ("Resolution", "State reason"),
    "priority": ("Priority", "우선순위"),
    "labels": ("Labels", "Label", "Tags", "라벨", "레이블"),
    "assignee": ("Assignee", "Assignee username", "Assigned to", "Assignees", "Owner", "담당자"),
    "creator": ("Creator", "Reporter", "Author", "Author username", "Created by", "작성자"),
    "created": ("Created", "Created at", "Created at (UTC)", "Created on", "Created date", "생성일"),
    "updated": ("Updated", "Updated at", "Updated at (UTC)", "Updated on", "Last modified"),
    "start": ("Start date", "Start", "Custom field (Start date)", "시작일"),
    "due": ("Due date", "Due", "Deadline", "마감일", "기한"),
    "parent": ("Parent", "Parent issue", "Parent key", "Parent id", "Parent IID"),
    "blocked_by": ("Blocked by", "Inward issue link (Blocks)", "Blocked By (Dependencies)"),
    "duplicate_of": ("Duplicate of", "Outward issue link (Duplicate)"),
    "comments": ("Comments", "Comment", "댓글"),
}
LISTS = ("labels", "blocked_by")
NOT_EXPORTED = ("id", "resolution")
HEADER_WITHIN_ROWS = 20

_FIELDS = {plain(heading): field for field, headings in HEADINGS.items() for heading in headings}
_RANKS = {heading: rank for rank, heading in enumerate(_FIELDS)}
_FOOTERS = ("total", "totals", "grandtotal", "합계", "총계")
_SEPARATORS = ",;\t|"
# An apostrophe before it makes a spreadsheet show it as text. One that was there already gets a second.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+@\uff1d\uff0b\uff0d\uff20-])")
_PROPERTY = re.compile(r"(?:property|custom field)\s*[(\uff08](.+)[)\uff09]", re.IGNORECASE)
_JIRA_COMMENT = re.compile(r"(\d[^;\n]{3,30}\d:\d\d[^;\n]{0,20});([^;\n]{0,200});(.*)", re.DOTALL)


def read(text: str, notes: Notes) -> list[Draft]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    separator, header_row = max(_possible_headers(text), default=(0, 0, "", 0))[2:]
    if not separator:
        raise Invalid("No column is headed Title or Summary; put the columns' names in the first row.")
    rows = islice(_rows(text, separator), header_row - 1, None)
    header = next(rows)[1]
    names = [plain(heading) for heading in header]
    fields = [_FIELDS.get(name) for name in names]
    columns = sorted(range(len(header)), key=lambda column: _RANKS.get(names[column], len(_RANKS)))
    drafts: list[Draft] = []
    for number, cells in rows:
        if not any(map(str.strip, cells)) or cells == header:
            continue
        if any(map(str.strip, cells[len(header) :])):
            raise Invalid(
                f"Row {number} has {len(cells)} cells, and the header {len(header)}; "
                f"put quotes around a cell that holds {separator!r}."
            )
        draft = Draft(place=f"Row {number}")
        for column in columns:
            if column < len(cells) and cells[column].strip():
                _fill(
                    draft,
                    fields[column],
                    header[column].strip() or f"column {column + 1}",
                    _unguarded(cells[column]),
                )
        add(drafts, draft)
    if drafts and not drafts[-1].key and plain(drafts[-1].title) in _FOOTERS:
        notes.add("A last row that is no issue, and is left out", drafts.pop().place.lower())
    return drafts


def write(drafts: list[Draft]) -> str:
    fields = [field for field in HEADINGS if field not in NOT_EXPORTED]
    file = io.StringIO()
    file.write("\ufeff")  # or Excel takes it for the system's own encoding
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    properties = sorted({name for draft in drafts for name in draft.properties})
    writer.writerow([HEADINGS[field][0] for field in fields] + [f"Property ({name})" for name in properties])
    for draft in drafts:
        values = [getattr(draft, field) for field in fields] + [
            draft.properties.get(name, "") for name in properties
        ]
        writer.writerow(_guarded(_cell(value)) for value in values)
    return file.getvalue()


def _possible_headers(text: str) -> Iterator[tuple[int, int, str, int]]:
    """The best is the row, under any separator, with the most known headings; then the earliest."""
    for separator in _SEPARATORS:
        rows = csv.reader(io.StringIO(text[:200_000], newline=""), delimiter=separator, skipinitialspace=True)
        for number, cells in enumerate(islice(rows, HEADER_WITHIN_ROWS), 1):
            fields = {_FIELDS.get(plain(cell)) for cell in cells} - {None}
            if "title" in fields:
                preference = -number * len(_SEPARATORS) - _SEPARATORS.index(separator)
                yield len(fields), preference, separator, number


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Numbered as in a spreadsheet, where a cell of many lines is still one row."""
    number = 0
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for number, cells in enumerate(rows, 1):
            yield number, cells
    except csv.Error:
        raise Invalid(
            f'Row {number + 1} has a quote that is not closed; a quote inside a cell is written twice, as "".'
        ) from None


def _fill(draft: Draft, field: str | None, heading: str, cell: str) -> None:
    """A cell that no field has room for is kept as a property, so that it is used or reported."""
    value = cell if field == "body" else cell.strip()
    if field == "comments":
        draft.comments += _remarks(cell)
    elif field in LISTS:
        getattr(draft, field).extend(items(cell))
    elif field and getattr(draft, field) in ("", value):
        setattr(draft, field, value)
    else:
        name = named[1] if (named := _PROPERTY.fullmatch(heading)) else heading
        earlier = draft.properties.get(name)  # Jira gives each chosen option a column
        draft.properties[name] = f"{earlier}, {value}" if earlier else value


def items(cell: str) -> list[str]:
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(cell, type=list[str])
    return [item.strip() for item in re.split("[,;\n]", cell) if item.strip()]


def _remarks(cell: str) -> list[Remark]:
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(cell, type=list[Remark])
    if jira := _JIRA_COMMENT.fullmatch(cell.strip()):
        return [Remark(created=jira[1], author=jira[2], body=jira[3])]
    return [] if cell.strip().isdigit() else [Remark(cell)]  # some trackers give just a count


def _cell(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        joined = ", ".join(value)
        if items(joined) == list(value):
            return joined
    return msgspec.json.encode(value).decode()


def _guarded(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
