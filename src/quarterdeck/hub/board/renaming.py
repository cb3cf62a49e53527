"""Issues and views refer to statuses, labels and properties by name, so a new name is written into them."""

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from quarterdeck.hub.board.tables import views
from quarterdeck.hub.core.access import Context
from quarterdeck.model.records import Filters


def as_tuple(names: str | tuple[str, ...] | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) and names else tuple(names or ())


def renamed(names: str | tuple[str, ...] | None, new_names: Mapping[str, str | None]) -> tuple[str, ...]:
    """A new name of None drops the item."""
    return tuple(dict.fromkeys(filter(None, (new_names.get(name, name) for name in as_tuple(names)))))


def rewrite_filter(context: Context, field: str, rewritten: Callable[[Filters], object]) -> None:
    for view in views.all(context):
        views.change(context, view, filters=replace(view.filters, **{field: rewritten(view.filters)}))
