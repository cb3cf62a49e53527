"""Files on issues. The content is uploaded first, and then attached by its digest."""

import re
from typing import Annotated

import sqlalchemy as sa
from msgspec import Meta, Struct

from quarterdeck.hub.accounts.secrets import masked
from quarterdeck.hub.board.issues import IssueKey, issue_in_reach
from quarterdeck.hub.board.tables import attachments, uploads
from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Input, Name, NewId, at_most
from quarterdeck.hub.core.operations import writes
from quarterdeck.model.errors import Invalid, NotFound, TooLarge
from quarterdeck.model.records import Attachment
from quarterdeck.model.time import now

MAX_ATTACHMENTS = 100
MAX_TOTAL_BYTES = 1 << 30
MAX_NAME_BYTES = 255
UNUSED_SECONDS = 24 * 3600

Digest = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}", max_length=64, description="From POST /api/files.")]

# What would lead out of a folder, act on a terminal, disguise an extension, or be refused by Windows.
_UNSAFE = re.compile('[\x00-\x1f\x7f-\x9f/\\\\:*?"<>|\u200e\u200f\u2028-\u202e\u2066-\u2069]')


class Upload(Struct, frozen=True):
    digest: str
    size: int
    media_type: str


def note_upload(context: Context, upload: Upload) -> None:
    context.execute(sa.delete(uploads).where(*_own(context), uploads.c.digest == upload.digest))
    context.execute(sa.insert(uploads), digest=upload.digest, size=upload.size, media_type=upload.media_type)
    _note_use(context, upload.digest)
    unused = sa.select(sa.func.sum(uploads.c.size)).where(*_own(context), uploads.c.expires_at > now())
    if (context.execute(unused).scalar() or 0) > MAX_TOTAL_BYTES:
        raise TooLarge(
            "Over 1 GiB of uploads is attached to nothing; attach them, or wait a day for them to go."
        )


def forget_unused(context: Context) -> list[str]:
    """Gives the digests whose content can go."""
    old = sa.delete(uploads).where(*_own(context), uploads.c.expires_at <= now())
    return list(context.execute(old.returning(uploads.c.digest)).scalars())


class AddAttachment(Input, frozen=True):
    name: str
    digest: Digest
    issue: IssueKey | None = None
    id: NewId | None = None


@writes(Grant.CONTRIBUTE)
def add_attachment(context: Context, args: AddAttachment) -> Attachment:
    """Puts an uploaded file on an issue. The same name and content a second time changes nothing."""
    issue, name = issue_in_reach(context, args.issue), _file_name(masked(context, args.name))
    upload = context.execute(
        sa.select(uploads).where(*_own(context), uploads.c.digest == args.digest)
    ).first()
    if upload is None:
        raise NotFound("No upload has this digest; send the file to POST /api/files first.")
    others = attachments.all(context, issue=issue.key)
    if same := next((other for other in others if (other.name, other.digest) == (name, args.digest)), None):
        return same
    attachment = Attachment(
        id=attachments.free_id(context, args.id),
        created_at=now(),
        issue=issue.key,
        name=name,
        digest=upload.digest,
        size=upload.size,
        media_type=upload.media_type,
        author=context.caller.name,
    )
    at_most(MAX_ATTACHMENTS, "attachments", [*others, attachment])
    if sum(other.size for other in others) + attachment.size > MAX_TOTAL_BYTES:
        raise TooLarge(f"An issue's attachments can be 1 GiB together; remove some from {issue.key} first.")
    attachments.add(context, attachment)
    _note_use(context, attachment.digest)
    return attachment


class NameAttachment(Input, frozen=True):
    attachment: Annotated[Name, Meta(description="Its id.")]


@writes(Grant.MANAGE, folded=True)
def remove_attachment(context: Context, args: NameAttachment) -> None:
    """Takes a file off its issue."""
    attachment = attachments.find(context, id=args.attachment)
    if attachment is None:
        raise NotFound("There is no such attachment; `qd issue show KEY` lists an issue's.")
    attachments.remove(context, attachment)
    _note_use(context, attachment.digest, grace=0)


def _own(context: Context) -> list[sa.ColumnElement[bool]]:
    return [uploads.c.workspace == context.caller.workspace]


def _note_use(context: Context, digest: str, grace: int = UNUSED_SECONDS) -> None:
    expiry = None if attachments.find(context, digest=digest) else now(grace)
    statement = sa.update(uploads).where(*_own(context), uploads.c.digest == digest).values(expires_at=expiry)
    context.transaction.connection.execute(statement)


def _file_name(wanted: str) -> str:
    name = _UNSAFE.sub("_", wanted).lstrip().rstrip(". ")
    if not name:
        raise Invalid("An attachment needs a file name.")
    if len(name.encode()) > MAX_NAME_BYTES:
        raise Invalid(f"The file name has {len(name.encode()):,} bytes; the limit is {MAX_NAME_BYTES}.")
    return name
