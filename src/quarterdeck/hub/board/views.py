"""Saved views, and a person's pins."""

from typing import Annotated

from msgspec import UNSET, Meta, UnsetType

from quarterdeck.hub.board.filters import spelt_right
from quarterdeck.hub.board.issues import issue_keyed
from quarterdeck.hub.board.tables import pins, views
from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Input, Name, NewId, Nothing, at_most, one_line
from quarterdeck.hub.core.operations import reads, writes
from quarterdeck.model.errors import Conflict, Invalid, NotFound
from quarterdeck.model.records import Filters, Grouping, Layout, Order, Pin, View
from quarterdeck.model.time import now

MAX_VIEWS = 200
MAX_PINS = 100


def view_named(context: Context, name: str) -> View:
    if view := _find(views.visible(context), name):
        return view
    raise NotFound(f"There is no view {name[:100]!r}; `qd view list` shows them.")


def _find(among: list[View], name: str) -> View | None:
    """By id or name. A person's own hides a shared one of the same name."""
    wanted = " ".join(name.split()).casefold()
    found = (view for view in among if wanted in (view.id, view.name.casefold()))
    return min(found, key=lambda view: view.owner is None, default=None)


@reads(Grant.READ, folded=True)
def list_views(context: Context, args: Nothing) -> list[View]:
    """The shared views and your own. `list_issues` takes one as `view`."""
    return views.visible(context)


class SaveView(Input, frozen=True):
    name: Name
    shared: Annotated[bool, Meta(description="Fixed once the view exists.")] | None = None
    layout: Layout | UnsetType = UNSET
    filters: Filters | UnsetType = UNSET
    group_by: Grouping | UnsetType | None = UNSET
    order: Order | UnsetType = UNSET
    descending: bool | UnsetType = UNSET
    rename: Name | None = None
    id: NewId | None = None


@writes(Grant.MANAGE, folded=True)
def save_view(context: Context, args: SaveView) -> View:
    """Adds a view, or changes the given fields of the one with this name or id. Yours unless `shared`."""
    visible = views.visible(context)
    view = _find([view for view in visible if args.shared in (None, view.owner is None)], args.name)
    owner = view.owner if view else None if args.shared else context.caller.name
    siblings = [other for other in visible if other.owner == owner]
    name = one_line("view's name", args.rename or (view.name if view else args.name), 100)
    if _find(siblings, name) not in (None, view):
        raise Conflict(f"There is a view {name} already; choose another name.")
    if view is None:
        view = View(id=views.free_id(context, args.id), created_at=now(), owner=owner, name=name)
        at_most(MAX_VIEWS, "views", [*siblings, view])
        views.add(context, view)
    fields = args.given("shared", "rename", "id") | {"name": name}
    if args.filters is not UNSET:
        fields["filters"] = spelt_right(context, args.filters)
    return views.change(context, view, **fields)


class NameView(Input, frozen=True):
    name: Name


@writes(Grant.MANAGE, folded=True)
def remove_view(context: Context, args: NameView) -> None:
    """Removes a view, and everyone's pins of it."""
    view = view_named(context, args.name)
    for pin in pins.all(context):
        if pin.view == view.id:
            pins.remove(context, pin)
    views.remove(context, view)


@reads(Grant.MANAGE, folded=True)
def list_pins(context: Context, args: Nothing) -> list[Pin]:
    """The issues and views that you have pinned, oldest pin first."""
    return pins.all(context, owner=context.caller.name)


class SetPin(Input, frozen=True):
    issue: Name | None = None
    view: Name | None = None
    pinned: bool = True
    id: NewId | None = None


@writes(Grant.MANAGE, folded=True)
def set_pin(context: Context, args: SetPin) -> None:
    """Pins an issue or a view for you alone, or unpins it."""
    if bool(args.issue) == bool(args.view):
        raise Invalid("Name either an issue or a view.")
    issue = issue_keyed(context, args.issue).key if args.issue else None
    view = view_named(context, args.view).id if args.view else None
    own = list_pins(context, Nothing())
    pin = next((pin for pin in own if (pin.issue, pin.view) == (issue, view)), None)
    if pin and not args.pinned:
        pins.remove(context, pin)
    elif args.pinned and not pin:
        pin = Pin(
            id=pins.free_id(context, args.id),
            created_at=now(),
            owner=context.caller.name,
            issue=issue,
            view=view,
        )
        at_most(MAX_PINS, "pins", [*own, pin])
        pins.add(context, pin)
