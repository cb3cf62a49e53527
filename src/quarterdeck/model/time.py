from datetime import UTC, datetime, timedelta
from typing import Annotated

from msgspec import Meta

# UTC at a fixed width, so that timestamps sort as text in every store and language.
Timestamp = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]


def now(plus_seconds: float = 0) -> Timestamp:
    return timestamp(datetime.now(UTC) + timedelta(seconds=plus_seconds))


def timestamp(moment: datetime) -> Timestamp:
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def seconds_since(moment: Timestamp) -> float:
    return (datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds()
