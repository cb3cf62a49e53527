"""Merges edits that were made without knowing of each other, as by a browser that was offline."""

from collections.abc import Iterable, Mapping
from typing import Any

from quarterdeck.hub.core.access import Context
from quarterdeck.hub.core.records import new_id
from quarterdeck.model.records import OtherVersion, Rewritable
from quarterdeck.model.time import now


def merged_texts(
    context: Context,
    record: Rewritable,
    edits: Mapping[str, Any],
    seen: Mapping[Any, str],
    settled: Iterable[str] = (),
) -> dict[str, Any]:
    """`edits`, but a text that has changed since it was `seen` stays, and the edit is kept beside it."""
    fields, author = dict(edits), context.caller.name
    others = [other for other in record.other_versions if other.id not in settled]
    for field in seen.keys() & edits.keys():
        base, current, wanted = seen[field].replace("\r\n", "\n"), getattr(record, field), edits[field]
        if current in (base, wanted):
            continue
        del fields[field]
        if wanted != base:
            # An edit on top of the same person's refused one takes its place.
            others = [
                o for o in others if (o.field, o.author) != (field, author) or o.text not in (base, wanted)
            ]
            others.append(OtherVersion(new_id(), field, wanted, author, now()))
    return fields | {"other_versions": tuple(others)}


def merged_set(current: Iterable[str], added: Iterable[str], removed: Iterable[str]) -> tuple[str, ...]:
    gone = set(removed)
    return tuple(item for item in dict.fromkeys([*current, *added]) if item not in gone)
