"""Reads from an error's wording when a quota or a rate limit resets."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

MAX_SECONDS = 40 * 86400  # no limit's period is longer than a month
# CLIs print whole minutes, and clocks differ. A time that has only just passed is not tomorrow's.
JUST_PASSED_SECONDS = 300
UNITS = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")

_LEAD = r"\b(?:resets?|try again|retry|available again)"
_PART = re.compile(
    r"(\d{1,9}(?:\.\d+)?) ?(?=(ms|milli|[smhd]))"
    r"(?:ms|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?|[smhd])(?![a-z])",
    re.IGNORECASE,
)
_SPAN = re.compile(
    rf"""{_LEAD}(?: in| after|.?delay\W+)(?: about)? ?((?:{_PART.pattern}(?:,? (?:and )?)?)+)""",
    re.IGNORECASE,
)
_HEADER = re.compile(r"retry.after\W{1,4}(\d{1,9})\b", re.IGNORECASE)
_EPOCH = re.compile(r"(?:limit reached\||resets?_?at\W{1,4})(\d{10})\b", re.IGNORECASE)
_ISO = re.compile(
    rf"{_LEAD}(?: at| on| after)? (\d{{4}}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)"
    r"(Z| UTC|[+-]\d\d:?\d\d)?",
    re.IGNORECASE,
)
_CLOCK = re.compile(
    rf"{_LEAD}(?: at| on)? (?:(?P<tomorrow>tomorrow) )?(?:(?P<weekday>{'|'.join(WEEKDAYS)})[a-z]*,? )?"
    rf"(?:(?P<month>{'|'.join(MONTHS)})[a-z]*\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?:\d{{4}},? )?)?(?:at )?"
    r"(?P<hour>\d\d?)(?=:\d\d|\s?[ap]m)(?::(?P<minute>\d\d))?\s?(?P<half>[ap]m)?"
    r"(?:\s?(?:\((?P<zone>[\w/+-]{1,40})\)|(?P<utc>UTC)))?",
    re.IGNORECASE,
)


def seconds_until_reset(text: str, now: float) -> float | None:
    """A time with no zone is this machine's, as the CLI that printed it runs here."""
    with suppress(ValueError, KeyError, OSError, OverflowError):  # no such date, or no such zone
        if (seconds := _seconds(text, now)) is not None and -JUST_PASSED_SECONDS <= seconds <= MAX_SECONDS:
            return max(seconds, 0)
    return None


def _seconds(text: str, now: float) -> float | None:
    if found := _EPOCH.search(text):
        return int(found[1]) - now
    if found := _ISO.search(text):
        offset = (found[2] or "").upper().replace(" UTC", "Z")
        return datetime.fromisoformat(found[1].upper() + offset).timestamp() - now
    if found := _SPAN.search(text):
        return sum(float(amount) * UNITS[unit.lower()] for amount, unit in _PART.findall(found[1]))
    if found := _CLOCK.search(text):
        return _until_clock_time(found, now)
    return int(found[1]) if (found := _HEADER.search(text)) else None


def _until_clock_time(found: re.Match[str], now: float) -> float | None:
    zone = found["zone"] or (found["utc"] and "UTC")
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].lower() == "pm")
    today = datetime.fromtimestamp(now, ZoneInfo(zone) if zone else None)
    first = today.replace(hour=hour, minute=int(found["minute"] or 0), second=0, microsecond=0, fold=0)
    for days in range(1 if found["tomorrow"] else -1, MAX_SECONDS // 86400 + 1):
        moment = first + timedelta(days)
        if _is_the_day(found, moment) and (seconds := moment.timestamp() - now) >= -JUST_PASSED_SECONDS:
            return seconds
    return None


def _is_the_day(found: re.Match[str], moment: datetime) -> bool:
    if found["month"]:
        return (MONTHS[moment.month - 1], moment.day) == (found["month"].lower(), int(found["day"]))
    return not found["weekday"] or WEEKDAYS[moment.weekday()] == found["weekday"].lower()
