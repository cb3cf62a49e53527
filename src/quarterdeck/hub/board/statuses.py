"""Custom statuses. Each is in the group of a built-in one, and the hub treats its issues as that."""

import re
from typing import Annotated, get_args

from msgspec import UNSET, Meta, UnsetType

from quarterdeck.hub.board.renaming import renamed, rewrite_filter
from quarterdeck.hub.board.tables import issues, statuses
from quarterdeck.hub.board.terms import issues_with
from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Colour, Input, Name, NewId, Nothing, at_most, choices, one_line
from quarterdeck.hub.core.operations import reads, writes
from quarterdeck.model.errors import Conflict, Invalid, NotFound
from quarterdeck.model.records import CustomStatus, Status
from quarterdeck.model.time import now

MAX_STATUSES = 50
BUILT_IN: dict[str, Status] = {status: status for status in get_args(Status)}

StatusName = Annotated[Name, Meta(description=f"{', '.join(BUILT_IN)}, or a custom status.")]


def status_named(context: Context, name: str) -> tuple[Status, str | None]:
    """An issue's `status` and `custom_status`."""
    if built_in := BUILT_IN.get(_plain(name)):
        return built_in, None
    if custom := _custom(context, name):
        return custom.group, custom.name
    known = [*BUILT_IN, *(status.name for status in statuses.all(context))]
    raise Invalid(f"There is no status {name[:40]!r}; choose one of: {choices(known)}.")


@reads(Grant.READ, folded=True)
def list_statuses(context: Context, args: Nothing) -> list[CustomStatus]:
    """The custom statuses, in the order of their groups."""
    return sorted(statuses.all(context), key=lambda status: list(BUILT_IN).index(status.group))


class SetStatus(Input, frozen=True):
    name: Name
    group: Status | None = None
    colour: Colour | UnsetType | None = UNSET
    rename: Name | None = None
    id: NewId | None = None


@writes(Grant.MANAGE, folded=True)
def set_status(context: Context, args: SetStatus) -> CustomStatus:
    """Adds or changes a custom status. A new one needs a group."""
    status = _custom(context, args.name) or _add(context, args)
    name = _free_name(context, args.rename, status) if args.rename else status.name
    group = args.group or status.group
    if group != status.group and any(issues_with(context, "custom_status", [status.name])):
        raise Conflict(f"Issues are in {status.name}, so its group cannot change; move them first.")
    if name != status.name:
        _replace(context, status, name)
    return statuses.change(
        context, status, name=name, group=group, **args.given("name", "group", "rename", "id")
    )


class NameStatus(Input, frozen=True):
    name: Name


@writes(Grant.MANAGE, folded=True)
def remove_status(context: Context, args: NameStatus) -> None:
    """Removes a custom status. Its issues keep the built-in status of its group."""
    status = _custom(context, args.name)
    if status is None:
        raise NotFound(f"There is no custom status {args.name[:40]!r}; `qd statuses list` shows them.")
    _replace(context, status, None)
    statuses.remove(context, status)


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def _custom(context: Context, name: str) -> CustomStatus | None:
    return next((s for s in statuses.all(context) if s.id == name or _plain(s.name) == _plain(name)), None)


def _add(context: Context, args: SetStatus) -> CustomStatus:
    name = _free_name(context, args.name, None)
    if args.group is None:
        raise Invalid(f"Say which group {name} is in; choose one of: {choices(list(BUILT_IN))}.")
    status = CustomStatus(
        id=statuses.free_id(context, args.id), created_at=now(), name=name, group=args.group
    )
    at_most(MAX_STATUSES, "custom statuses", [*statuses.all(context), status])
    return statuses.add(context, status)


def _free_name(context: Context, wanted: str, status: CustomStatus | None) -> str:
    name = one_line("status's name", wanted, 40)
    if _plain(name) in BUILT_IN:
        raise Conflict(f"{name} is a built-in status, which cannot be changed; choose another name.")
    if _custom(context, name) not in (None, status):
        raise Conflict(f"There is a status {name} already; choose another name.")
    return name


def _replace(context: Context, status: CustomStatus, name: str | None) -> None:
    for issue in issues_with(context, "custom_status", [status.name]):
        issues.change(context, issue, custom_status=name)
    rewrite_filter(
        context, "status", lambda filters: renamed(filters.status, {status.name: name or status.group})
    )
