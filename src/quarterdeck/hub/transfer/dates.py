"""Dates as trackers and spreadsheets spell them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from quarterdeck.model.errors import Invalid
from quarterdeck.model.time import Timestamp, timestamp

Order = Literal["day_first", "month_first"]

_NUMERIC = re.compile(r"(?<![\d:./-])(\d\d?) ?([./-]) ?(\d\d?) ?\2 ?(?:\d{4}|\d\d)(?!\d)")
_SERIAL = re.compile(r"\d{5}(?:[.,]\d+)?")
_SERIAL_EPOCH = datetime(1899, 12, 30)
_RESPELLINGS = (
    (r"\s+", " "),
    (r"^(\d{4}) ?[.년年] ?(\d\d?) ?[.월月] ?(\d\d?) ?[.일日]?", r"\1-\2-\3 "),
    (r"(?:오전|午前) ?([\d:]+)", r"\1 AM"),
    (r"(?:오후|午後) ?([\d:]+)", r"\1 PM"),
    # JavaScript's "GMT+0900 (KST)", whose sign dateutil would turn round.
    (r"(?:GMT|UTC)([+-][\d:]+)(?: \(.*\))?$", r"\1"),
)
_MAX_LENGTH = 100
_DEFAULTS = (datetime(1904, 1, 1), datetime(1908, 3, 2))


def order_shown_by(values: Iterable[str]) -> Order | None:
    """Whether 03/04 is in March or April, if another date of the file settles it."""
    for value in values:
        if numbers := _NUMERIC.search(value):
            if int(numbers[1]) > 12 or numbers[2] == ".":  # nobody puts the month first with dots
                return "day_first"
            if int(numbers[3]) > 12:
                return "month_first"
    return None


def moment(value: str, order: Order | None) -> Timestamp:
    """A time that names no zone is in UTC."""
    found = _parse(value, order)
    return timestamp(found if found.tzinfo else found.replace(tzinfo=UTC))


def day(value: str, order: Order | None) -> date:
    return _parse(value, order).date()


def _parse(value: str, order: Order | None) -> datetime:
    with suppress(ValueError, OverflowError):
        if len(value) <= _MAX_LENGTH and 1900 < (found := _spelt(value.strip(), order)).year < 9999:
            return found
    raise Invalid(f"{value[:40]!r} is not a whole date; write it like 2026-03-31 or 2026-03-31 14:30.")


def _spelt(value: str, order: Order | None) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(value)
    with suppress(ValueError):  # Jira's files are the large ones, and dateutil is slow
        return datetime.strptime(value, "%d/%b/%y %I:%M %p")
    if _SERIAL.fullmatch(value):
        return _SERIAL_EPOCH + timedelta(seconds=round(float(value.replace(",", ".")) * 86400))
    for pattern, replacement in _RESPELLINGS:
        value = re.sub(pattern, replacement, value)
    if numbers := _NUMERIC.search(value):
        first, second = int(numbers[1]), int(numbers[3])
        if not order and first != second:
            raise Invalid(
                f"{value[:40]!r} could have the day or the month first; say which with --dates, "
                "or under Dates in the app."
            )
        if (second if order == "day_first" else first) > 12:
            raise Invalid(
                f"{value[:40]!r} does not fit the other dates, which are {order}.".replace("_", " ")
            )

    from dateutil import parser  # late, because few files need it

    if numbers:
        return parser.parse(value, dayfirst=order == "day_first", tzinfos=_zone)
    # What the text leaves out comes from the default, so two defaults show whether anything did.
    found, again = (parser.parse(value, default=default, tzinfos=_zone) for default in _DEFAULTS)
    if found != again:
        raise ValueError(value)
    return found


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise Invalid(f"The time zone {name} can mean several; write it as an offset, like +09:00.")
    return offset
