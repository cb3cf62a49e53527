"""Who follows an issue."""

from collections.abc import Iterable

from quarterdeck.hub.accounts.members import members
from quarterdeck.hub.board.mentions import mentioned_members
from quarterdeck.hub.core.access import Context
from quarterdeck.hub.core.merging import merged_set


def with_subscribers(
    context: Context,
    current: tuple[str, ...],
    names: Iterable[str | None],
    text: str = "",
    text_before: str = "",
) -> tuple[str, ...]:
    """Adds the people among `names`, and those whom `text` newly mentions."""
    handles = [name.casefold() for name in names if name and name not in current]
    joining = members.all(context, handle=tuple(handles)) if handles else []
    if text != text_before:
        earlier = mentioned_members(context, text_before)
        joining += [member for member in mentioned_members(context, text) if member not in earlier]
    return merged_set(current, (member.name for member in joining if member.kind == "person"), ())
