"""An import is three operations, since its file may not fit one request, nor its writes one transaction."""

from collections.abc import Iterator
from typing import Annotated

import msgspec
import sqlalchemy as sa
from msgspec import Meta, Struct

from quarterdeck.hub.core.access import Context, Grant
from quarterdeck.hub.core.inputs import Input, Name, NewId
from quarterdeck.hub.core.operations import writes
from quarterdeck.hub.core.store import Transaction
from quarterdeck.hub.transfer.dates import Order
from quarterdeck.hub.transfer.filing import take
from quarterdeck.hub.transfer.planning import Filing, Linking, plan
from quarterdeck.hub.transfer.tables import pieces
from quarterdeck.model.errors import Conflict, NotFound, TooLarge
from quarterdeck.model.records import Status
from quarterdeck.model.time import now

MAX_FILE_BYTES = 64 << 20
RECORDS_PER_STEP = 200  # other writers wait for a step
KEPT_SECONDS = 3600
SAMPLES = 5

_ADD = sa.insert(pieces)
_SIZE = sa.func.coalesce(sa.func.sum(sa.func.length(pieces.c.data)), 0)


class UploadImport(Input, frozen=True):
    upload: Annotated[NewId, Meta(description="An id that you make for this import.")]
    data: Annotated[bytes, Meta(description="The next part of the file, such as 1 MiB of it.")]


@writes(Grant.MANAGE)
def upload_import(context: Context, args: UploadImport) -> None:
    """Sends a part of a file to import: CSV, or GitHub's JSON. Call `plan_import` after the last."""
    parts, size = context.execute(sa.select(sa.func.count(), _SIZE).where(*_of(args.upload, "file"))).one()
    if size + len(args.data) > MAX_FILE_BYTES:
        raise TooLarge(f"The file is over {MAX_FILE_BYTES >> 20} MiB; export and import it in parts.")
    context.execute(_ADD, upload=args.upload, stage="file", number=parts, created_at=now(), data=args.data)


class PlanImport(Input, frozen=True):
    upload: NewId
    project: Name | None = None
    dates: Annotated[Order, Meta(description="For a date such as 03/04/2026.")] | None = None


class Sample(Struct, frozen=True):
    title: str
    status: Status


class ImportPlan(Struct, frozen=True):
    issues: int
    comments: int
    known: int
    """Issues of the file that the board has already. They stay as they are."""
    projects: list[str]
    samples: list[Sample]
    notes: list[str]
    """What will not arrive as the file has it."""
    steps: int


@writes(Grant.MANAGE)
def plan_import(context: Context, args: PlanImport) -> ImportPlan:
    """Checks the whole uploaded file and tells what it would add. Stop here for a dry run."""
    parts = context.execute(_in_order(args.upload, "file")).scalars().all()
    if not parts:
        raise NotFound("There is no such upload, or it is over an hour old; send the file again.")
    planned = plan(context, b"".join(parts), args.project, args.dates)
    steps = list(_in_steps([*planned.filings, *planned.linkings]))
    context.execute(sa.delete(pieces).where(*_of(args.upload, "step")))
    for number, step in enumerate(steps):
        data = msgspec.json.encode(step)
        context.execute(_ADD, upload=args.upload, stage="step", number=number, created_at=now(), data=data)
    new = [filing.issue for filing in planned.filings]
    return ImportPlan(
        issues=len(new),
        comments=sum(len(filing.comments) for filing in planned.filings),
        known=planned.known,
        projects=sorted({issue.project for issue in new}),
        samples=[Sample(issue.title, issue.status) for issue in new[:SAMPLES]],
        notes=planned.notes,
        steps=len(steps),
    )


class ContinueImport(Input, frozen=True):
    upload: NewId


class ImportStep(Struct, frozen=True):
    keys: list[str]
    notes: list[str]


@writes(Grant.MANAGE)
def continue_import(context: Context, args: ContinueImport) -> ImportStep:
    """Takes the next of the plan's `steps`. It starts no agent and notifies nobody."""
    step = context.execute(_in_order(args.upload, "step").limit(1)).first()
    if step is None:
        raise Conflict(
            "This import has no step left, or its plan is over an hour old; import the file again."
        )
    context.execute(sa.delete(pieces).where(*_of(args.upload, "step"), pieces.c.number == step.number))
    context.execute(sa.delete(pieces).where(*_of(args.upload, "file")))
    return ImportStep(*take(context, msgspec.json.decode(step.data, type=list[Filing | Linking])))


def drop_abandoned(transaction: Transaction) -> None:
    old = sa.select(pieces.c.upload).group_by(pieces.c.upload)
    old = old.having(sa.func.max(pieces.c.created_at) < now(-KEPT_SECONDS))
    transaction.connection.execute(sa.delete(pieces).where(pieces.c.upload.in_(old)))


def _of(upload: str, stage: str) -> tuple[sa.ColumnElement[bool], ...]:
    return pieces.c.workspace == sa.bindparam("workspace"), pieces.c.upload == upload, pieces.c.stage == stage


def _in_order(upload: str, stage: str) -> sa.Select[bytes, int]:
    return sa.select(pieces.c.data, pieces.c.number).where(*_of(upload, stage)).order_by(pieces.c.number)


def _in_steps(work: list[Filing | Linking]) -> Iterator[list[Filing | Linking]]:
    first = records = 0
    for count, item in enumerate(work, 1):
        records += 1 + len(item.comments if isinstance(item, Filing) else item.blocked_by)
        if records >= RECORDS_PER_STEP or count == len(work):
            yield work[first:count]
            first, records = count, 0
