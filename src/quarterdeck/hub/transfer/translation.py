"""Puts a draft into the board's own terms, and refuses what the board could not hold."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from quarterdeck.hub.accounts.members import list_members
from quarterdeck.hub.board.issues import MAX_TITLE, check_dates
from quarterdeck.hub.board.labels import label_names
from quarterdeck.hub.board.tables import properties, statuses
from quarterdeck.hub.board.values import checked
from quarterdeck.hub.core.access import QUARTERDECK, Context
from quarterdeck.hub.core.inputs import Nothing, one_line, text
from quarterdeck.hub.transfer import dates, sheets
from quarterdeck.hub.transfer.drafts import Draft, Notes, Remark, plain
from quarterdeck.model.errors import Invalid, NotFound
from quarterdeck.model.records import Issue, Priority, PropertyType, PropertyValue, Status
from quarterdeck.model.time import now

_STATUS_NAMES: dict[Status, str] = {
    "backlog": "backlog, triage, icebox, 백로그",
    "todo": "todo, open, opened, new, reopened, not started, ready, selected for development, "
    "할 일, 해야 할 일",
    "in_progress": "in progress, started, doing, in development, 진행 중",
    "in_review": "in review, review, code review, under review, 검토 중",
    "blocked": "blocked, on hold, waiting, 보류",
    "done": "done, closed, resolved, complete, completed, fixed, 완료",
    "cancelled": "cancelled, canceled, duplicate, won't do, won't fix, not planned, declined, rejected, "
    "cannot reproduce, 취소",
}
_PRIORITY_NAMES: dict[Priority, str] = {
    "urgent": "urgent, highest, blocker, critical, 긴급",
    "high": "high, major, 높음",
    "medium": "medium, normal, 보통",
    "low": "low, lowest, minor, trivial, 낮음",
    "none": "none, no priority, , 없음",
}
_STATUSES = {plain(name): status for status, names in _STATUS_NAMES.items() for name in names.split(",")}
_PRIORITIES = {plain(name): level for level, names in _PRIORITY_NAMES.items() for name in names.split(",")}
# Not before three digits, where it could as well mark thousands.
_DECIMAL_COMMA = re.compile(r"-?[\d.]+,(?:\d\d?|\d{4,})")
_THOUSANDS_POINT = re.compile(r"\.(?=\d{3}(?!\d))")


@dataclass
class Translator:
    context: Context
    notes: Notes
    drafts: list[Draft]
    """The whole file, since one date or number can settle how the others are meant."""
    order: dates.Order | None

    def __post_init__(self) -> None:
        self._now = now()
        self._members = {member.name.casefold(): member for member in list_members(self.context, Nothing())}
        self._statuses = {plain(status.name): status for status in statuses.all(self.context)}
        self._properties = {found.name.casefold(): found for found in properties.all(self.context)}
        self.order = self.order or dates.order_shown_by(self._dates())
        self._decimal_commas = any(map(_DECIMAL_COMMA.fullmatch, self._texts_of("number")))

    def issue(self, draft: Draft, project: str) -> Issue:
        """It gets its id, key and links when it is filed."""
        labels = list(draft.labels)
        status, custom_status = self._status(draft, labels)
        priority = _PRIORITIES.get(plain(draft.priority))
        if priority is None:
            self.notes.add("Priorities that are unknown here, and become labels", draft.priority)
            labels.append(draft.priority)
        assignee = self._members.get(draft.assignee.casefold())
        if draft.assignee and not assignee:
            self.notes.add("Assignees who are not members, so their issues are unassigned", draft.assignee)
        creator = self._members.get(draft.creator.casefold())
        if draft.creator and not creator:
            self.notes.add("Creators who are not members, so their issues are yours", draft.creator)
        start, due = self._day(draft.start), self._day(draft.due)
        check_dates(start, due)
        created = dates.moment(draft.created, self.order) if draft.created else self._now
        return Issue(
            id="",
            key="",
            project=project,
            created_at=created,
            updated_at=dates.moment(draft.updated, self.order) if draft.updated else created,
            title=one_line("title", draft.title, MAX_TITLE),
            body=text("description", draft.body),
            status=status,
            custom_status=custom_status,
            priority=priority or "none",
            labels=label_names(tuple(labels)),
            assignee=assignee.name if assignee else None,
            creator=creator.name if creator else self.context.caller.name,
            start=start,
            due=due,
            properties=self._values(draft),
            subscribers=(assignee.name,) if assignee and assignee.kind == "person" else (),
        )

    def remark(self, remark: Remark, issue: Issue) -> Remark:
        """A stranger's words never get the name of whoever imports them: agents obey that person."""
        author, body = self._members.get(remark.author.casefold()), remark.body
        if not author and remark.author not in ("", QUARTERDECK):
            name = one_line("comment's author", remark.author.replace("`", "'"), 200)
            body = f"`{name}` wrote:\n\n{body}"
        created = dates.moment(remark.created, self.order) if remark.created else issue.created_at
        return Remark(text("comment", body), author.name if author else QUARTERDECK, created)

    def _status(self, draft: Draft, labels: list[str]) -> tuple[Status, str | None]:
        if custom := self._statuses.get(plain(draft.status)):
            return custom.group, custom.name
        status = _STATUSES.get(plain(draft.status))
        if draft.status and not status:
            self.notes.add("Statuses that are unknown here, and become labels", draft.status)
            labels.append(draft.status)
        status = status or _STATUSES.get(plain(draft.category), "todo")
        dropped = status == "done" and _STATUSES.get(plain(draft.resolution)) == "cancelled"
        return "cancelled" if dropped else status, None

    def _dates(self) -> Iterator[str]:
        for draft in self.drafts:
            yield from (draft.created, draft.updated, draft.start, draft.due)
            yield from (remark.created for remark in draft.comments)
        yield from self._texts_of("date")

    def _texts_of(self, kind: PropertyType) -> Iterator[str]:
        names = {name for name, found in self._properties.items() if found.type == kind}
        for draft in self.drafts if names else ():
            yield from (str(value) for name, value in draft.properties.items() if name.casefold() in names)

    def _number(self, value: str) -> str:
        return _THOUSANDS_POINT.sub("", value).replace(",", ".") if self._decimal_commas else value

    def _day(self, value: str) -> date | None:
        return dates.day(value, self.order) if value else None

    def _values(self, draft: Draft) -> dict[str, PropertyValue]:
        values = {}
        for name, value in draft.properties.items():
            if not (of := self._properties.get(name.casefold())):
                self.notes.add("Columns that are left out, because no property has their name", name)
                continue
            if of.type == "date" and isinstance(value, str):
                value = str(self._day(value) or "")
            if of.type == "number" and isinstance(value, str):
                value = self._number(value)
            if of.type == "multi_select" and isinstance(value, str):
                value = tuple(sheets.items(value))
            try:
                if (kept := checked(self.context, of, value)) is not None:
                    values[of.name] = kept
            except NotFound:
                self.notes.add(f"Values of {of.name} that are left out, as they name no member", str(value))
            except Invalid as error:
                raise Invalid(f"{str(draft.properties[name])[:40]!r} does not fit. {error}") from None
        return values
