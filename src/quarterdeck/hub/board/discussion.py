"""What happens to a comment once it is posted: editing, deleting, resolving its thread, and reactions."""

import re
from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType, field

from quarterdeck.hub.accounts.members import members
from quarterdeck.hub.board.comments import comment_by_id, comment_text, subscribe
from quarterdeck.hub.board.issues import issue_in_reach
from quarterdeck.hub.board.tables import comments
from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Input, Name, at_most
from quarterdeck.hub.core.merging import merged_set, merged_texts
from quarterdeck.hub.core.operations import writes
from quarterdeck.model.errors import Conflict, Forbidden, Invalid
from quarterdeck.model.records import Comment
from quarterdeck.model.time import now

MAX_REACTIONS = 30

# By ranges, because Python's tables of characters lag behind the emoji that phones have.
_PICTURE = "[\u00a9\u00ae\u203c\u2049\u2122-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"
_EMOJI = re.compile(
    f"[0-9#*]\ufe0f?\u20e3|{_PICTURE}(?:{_PICTURE}|[\u200d\ufe0f\U000e0020-\U000e007f]){{0,15}}"
)


class NameComment(Input, frozen=True):
    comment: Annotated[Name, Meta(description="Its id, or its issue and number, as in APP-1#3.")]


class EditComment(NameComment, frozen=True):
    body: str | UnsetType = UNSET
    seen: Annotated[
        dict[Literal["body"], str],
        Meta(description="The text that you edited. If it has changed since, yours goes to other_versions."),
    ] = field(default_factory=dict)
    settled: Annotated[tuple[Name, ...], Meta(description="Ids of other_versions to drop.")] = ()


@writes(Grant.MANAGE, folded=True)
def edit_comment(context: Context, args: EditComment) -> Comment:
    """Changes a comment of your own. Only agents that it did not mention before are woken."""
    comment = _not_deleted(comment_by_id(context, args.comment))
    if comment.author != context.caller.name:
        raise Forbidden(f"Only {comment.author} can edit this comment; reply to it instead.")
    edits = {} if args.body is UNSET else {"body": comment_text(context, args.body)}
    fields = merged_texts(context, comment, edits, args.seen, args.settled)
    if fields.get("body", comment.body) != comment.body:
        fields["edited_at"] = now()
        subscribe(context, comment.issue, None, fields["body"], comment.body)
    return comments.change(context, comment, **fields)


@writes(Grant.MANAGE, folded=True)
def delete_comment(context: Context, args: NameComment) -> Comment:
    """Erases a comment of your own or an agent's. Its replies stay."""
    comment = comment_by_id(context, args.comment)
    author = members.find(context, handle=comment.author.casefold())
    if author and author.kind == "person" and author.name != context.caller.name:
        raise Forbidden(f"Only {comment.author} can delete this comment.")
    comment = comments.change(context, comment, deleted=True, body="", other_versions=(), reactions={})
    comments.erase_past(context, comment)
    return comment


class ResolveThread(NameComment, frozen=True):
    resolved: bool = True


@writes(Grant.CONTRIBUTE, folded=True)
def resolve_thread(context: Context, args: ResolveThread) -> Comment:
    """Marks the thread that a comment is in as settled, or as open again. Gives its first comment."""
    comment = comment_by_id(context, args.comment)
    issue_in_reach(context, comment.issue)
    first = comment_by_id(context, comment.thread or comment.id)
    return comments.change(
        context, first, resolved_by=(first.resolved_by or context.caller.name) if args.resolved else None
    )


class React(NameComment, frozen=True):
    emoji: str
    on: bool = True


@writes(Grant.CONTRIBUTE, folded=True)
def react(context: Context, args: React) -> Comment:
    """Adds your reaction to a comment, or takes it back. It wakes nobody."""
    comment = _not_deleted(comment_by_id(context, args.comment))
    issue_in_reach(context, comment.issue)
    if not _EMOJI.fullmatch(args.emoji):
        raise Invalid("A reaction is an emoji, such as 👍.")
    me = [context.caller.name]
    givers = merged_set(comment.reactions.get(args.emoji, ()), me, () if args.on else me)
    reactions = {emoji: names for emoji, names in (comment.reactions | {args.emoji: givers}).items() if names}
    at_most(MAX_REACTIONS, "different reactions", reactions)
    return comments.change(context, comment, reactions=reactions)


def _not_deleted(comment: Comment) -> Comment:
    if comment.deleted:
        raise Conflict("This comment has been deleted.")
    return comment
