"""Defining custom properties."""

from collections.abc import Mapping
from typing import get_args

from msgspec import field

from quarterdeck.hub.board.renaming import renamed, rewrite_filter
from quarterdeck.hub.board.tables import issues, properties
from quarterdeck.hub.board.terms import issues_with, property_field
from quarterdeck.hub.board.values import (
    MAX_OPTIONS,
    MAX_PROPERTIES,
    find_property,
    option_named,
    property_named,
)
from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Input, Name, NewId, Nothing, at_most, choices, one_line
from quarterdeck.hub.core.operations import reads, writes
from quarterdeck.model.errors import Conflict, Invalid
from quarterdeck.model.records import Names, Property, PropertyType, PropertyValue
from quarterdeck.model.time import now


@reads(Grant.READ, folded=True)
def list_properties(context: Context, args: Nothing) -> list[Property]:
    """The custom properties that issues can have."""
    return properties.all(context)


class SetProperty(Input, frozen=True):
    name: Name
    type: PropertyType | None = None
    add_options: Names = ()
    remove_options: Names = ()
    rename_options: dict[Name, Name] = field(default_factory=dict)
    rename: Name | None = None
    id: NewId | None = None


@writes(Grant.MANAGE, folded=True)
def set_property(context: Context, args: SetProperty) -> Property:
    """Adds or changes a custom property. A new one needs a type. Issues lose an option that is removed."""
    old = find_property(context, args.name) or _add(context, args)
    if args.type not in (None, old.type):
        raise Conflict(f"{old.name} is of the type {old.type}, which cannot change; add another property.")
    if args.add_options and old.type not in ("select", "multi_select"):
        raise Invalid("Only a select or a multi_select has options.")
    name = _free_name(context, args.rename, old) if args.rename else old.name
    new_names: dict[str, str | None] = {
        **{option_named(old, option): _option(new) for option, new in args.rename_options.items()},
        **{option_named(old, option): None for option in args.remove_options},
    }
    spellings: dict[str, str] = {}
    for option in (*renamed(old.options, new_names), *map(_option, args.add_options)):
        spellings.setdefault(option.casefold(), option)
    at_most(MAX_OPTIONS, "options", spellings)
    new_names = {o: (new := new_names.get(o, o)) and spellings[new.casefold()] for o in old.options}
    if name != old.name or any(option != new for option, new in new_names.items()):
        _rewrite(context, old, name, new_names)
    return properties.change(context, old, name=name, options=tuple(spellings.values()))


class NameProperty(Input, frozen=True):
    name: Name


@writes(Grant.MANAGE, folded=True)
def remove_property(context: Context, args: NameProperty) -> None:
    """Removes a custom property, and its value from every issue."""
    old = property_named(context, args.name)
    _rewrite(context, old, None, {})
    properties.remove(context, old)


def _add(context: Context, args: SetProperty) -> Property:
    name = _free_name(context, args.name, None)
    if args.type is None:
        raise Invalid(f"Say which type {name} has; choose one of: {choices(list(get_args(PropertyType)))}.")
    new = Property(id=properties.free_id(context, args.id), created_at=now(), name=name, type=args.type)
    at_most(MAX_PROPERTIES, "properties", [*properties.all(context), new])
    return properties.add(context, new)


def _free_name(context: Context, wanted: str, own: Property | None) -> str:
    name = one_line("property's name", wanted, 40)
    if "=" in name or name.endswith(("+", "-")):
        raise Invalid("A property's name cannot hold = or end in + or -, which `--set NAME=VALUE` needs.")
    if find_property(context, name) not in (None, own):
        raise Conflict(f"There is a property {name} already; choose another name.")
    return name


def _option(name: str) -> str:
    if "," in name:
        raise Invalid("An option cannot hold a comma, which separates options.")
    return one_line("option", name, 50)


def _rewrite(context: Context, old: Property, name: str | None, options: Mapping[str, str | None]) -> None:
    def rewritten(values: Mapping[str, PropertyValue]) -> dict[str, PropertyValue]:
        others = dict(values)
        value = others.pop(old.name, None)
        if isinstance(value, tuple):
            value = renamed(value, options) or None
        elif isinstance(value, str):
            value = options.get(value, value)
        return others if name is None or value is None else others | {name: value}

    for issue in issues_with(context, property_field(old.name)):
        issues.change(context, issue, properties=rewritten(issue.properties))
    rewrite_filter(context, "properties", lambda filters: rewritten(filters.properties))
