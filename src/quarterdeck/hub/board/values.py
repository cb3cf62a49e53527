"""The values of custom properties. Each type also takes its value as text, as a command line gives it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date

import msgspec

from quarterdeck.hub.accounts.members import member_named
from quarterdeck.hub.accounts.secrets import masked
from quarterdeck.hub.board.renaming import as_tuple
from quarterdeck.hub.board.tables import properties
from quarterdeck.hub.core.access import Context
from quarterdeck.hub.core.inputs import at_most, choices, one_line
from quarterdeck.hub.core.merging import merged_set
from quarterdeck.model.errors import Invalid, NotFound
from quarterdeck.model.records import Property, PropertyType, PropertyValue

MAX_PROPERTIES = 20
MAX_OPTIONS = 50
MAX_NUMBER = 2**53  # beyond it, a browser would round whole numbers

_TICKS = {"true": True, "yes": True, "false": False, "no": False}
_EXPECTED: dict[PropertyType, str] = {
    "text": "text",
    "number": "a number, within ±2^53",
    "select": "one of its options",
    "multi_select": "a list of its options",
    "date": "a date such as 2027-03-31",
    "checkbox": "true or false",
    "url": "a URL that starts with http:// or https://",
    "member": "a member's name",
}


def find_property(context: Context, name: str) -> Property | None:
    wanted = " ".join(name.split()).casefold()
    return next(
        (found for found in properties.all(context) if wanted in (found.id, found.name.casefold())), None
    )


def property_named(context: Context, name: str) -> Property:
    if found := find_property(context, name):
        return found
    known = choices([other.name for other in properties.all(context)])
    advice = f"choose one of: {known}" if known else "`qd property set NAME --type TYPE` adds one"
    raise NotFound(f"There is no property {name[:40]!r}; {advice}.")


def option_named(of: Property, name: str) -> str:
    for option in of.options:
        if option.casefold() == name.strip().casefold():
            return option
    raise Invalid(f"{of.name} has no option {name[:50]!r}; choose one of: {choices(list(of.options))}.")


def checked(context: Context, of: Property, value: PropertyValue | None) -> PropertyValue | None:
    """None for what an issue does not store: nothing, an empty text or list, and a box that is not ticked."""
    if value is None or value == "":
        return None
    with suppress(ValueError, msgspec.ValidationError):
        match of.type, value:
            case "text", str():
                return one_line(f"value of {of.name}", masked(context, value), 500)
            case "number", str() | int() | float() if not isinstance(value, bool):
                if abs(value if isinstance(value, int) else float(value)) <= MAX_NUMBER:
                    return int(number) if (number := float(value)).is_integer() else number
            case "select", str():
                return option_named(of, value)
            case "multi_select", str() | tuple():
                return _options(of, value) or None
            case "date", str():
                return str(msgspec.convert(value, date))
            case "checkbox", str() | bool() if str(value).lower() in _TICKS:
                return _TICKS[str(value).lower()] or None
            case "url", str() if re.fullmatch(r"(?i)https?://[^\s/]\S*", value):
                return one_line(f"value of {of.name}", masked(context, value), 2000)
            case "member", str():
                return member_named(context, one_line("member's name", value, 41)).name
    raise Invalid(f"{of.name} takes {_EXPECTED[of.type]}.")


def merged_values(
    context: Context,
    current: Mapping[str, PropertyValue],
    edits: Mapping[str, PropertyValue | None],
    added: Mapping[str, tuple[str, ...]],
    removed: Mapping[str, tuple[str, ...]],
) -> dict[str, PropertyValue]:
    at_most(MAX_PROPERTIES, "properties", {*edits, *added, *removed})
    values: dict[str, PropertyValue | None] = dict(current)
    for name, value in edits.items():
        of = property_named(context, name)
        values[of.name] = checked(context, of, value)
    for name in {*added, *removed}:
        of = property_named(context, name)
        if of.type != "multi_select":
            raise Invalid(f"{of.name} holds one value, so set it instead of adding or removing options.")
        held = values.get(of.name)
        more, fewer = (_options(of, side.get(name, ())) for side in (added, removed))
        values[of.name] = merged_set(held if isinstance(held, tuple) else (), more, fewer) or None
    return {name: value for name, value in values.items() if value is not None}


def _options(of: Property, value: str | tuple[str, ...]) -> tuple[str, ...]:
    at_most(MAX_OPTIONS, "options", as_tuple(value))
    names = dict.fromkeys(name for item in as_tuple(value) for name in item.split(",", MAX_OPTIONS))
    return tuple(dict.fromkeys(option_named(of, name) for name in names))
