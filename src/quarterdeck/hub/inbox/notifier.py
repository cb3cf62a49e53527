"""Tells devices of new inbox items, some time after the write that made them."""

import asyncio
import importlib
import logging
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import msgspec
import sqlalchemy as sa

from quarterdeck.hub.accounts.devices import devices
from quarterdeck.hub.accounts.owner import every_workspace
from quarterdeck.hub.core.access import Context, tokens
from quarterdeck.hub.core.records import topic
from quarterdeck.hub.core.store import Store, Transaction
from quarterdeck.hub.core.vault import Vault
from quarterdeck.hub.core.workspaces import CURSOR
from quarterdeck.hub.inbox.items import entry_of, inbox
from quarterdeck.hub.inbox.subscriptions import Subscription, service_of, subscriptions
from quarterdeck.model.time import now

# Time for a burst to become one message, and for a person at the desk to deal with it first.
GATHER_SECONDS = 3
REST_SECONDS = 12
RETRY_SECONDS = 60
STALE_SECONDS = 3600
# Even at six bytes a character, the message stays under the 4,096 that services take.
MAX_TITLE, MAX_TEXT = 120, 300
GONE = (404, 410)

log = logging.getLogger(__name__)

_SUBSCRIBED = (
    sa.select(subscriptions, devices.c.origin, tokens.c.name)
    .select_from(subscriptions.join(devices).join(tokens))
    .where(tokens.c.workspace == sa.bindparam("workspace"), tokens.c.expires_at > sa.bindparam("now"))
)
_NEW = inbox.select.where(
    inbox.table.c.owner == sa.bindparam("owner"),
    inbox.table.c.done == sa.false(),
    inbox.table.c.position > sa.bindparam("after"),
).order_by(inbox.table.c.position)


@dataclass
class _Letter:
    device: str
    sealed: bytes
    to: Subscription | None
    """None if the hub's key has changed since."""
    hub: str
    message: bytes
    until: int


async def keep_notifying(store: Store, vault: Vault) -> None:
    topics = await store.read(lambda at: [topic(context, inbox.kind) for context in every_workspace(at)])
    with store.signals.follow(*topics) as changed:
        while True:
            await asyncio.sleep(GATHER_SECONDS)
            changed.clear()
            try:
                letters = await store.read(_letters)
                settled = all(await asyncio.gather(*(_deliver(store, vault, one) for one in letters)))
            except Exception:
                log.exception("Sending notifications failed")
                letters, settled = [], False
            if letters:
                await asyncio.sleep(REST_SECONDS)
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), None if settled else RETRY_SECONDS)


def _letters(transaction: Transaction) -> list[_Letter]:
    return [letter for context in every_workspace(transaction) for letter in _letters_of(context)]


def _letters_of(context: Context) -> list[_Letter]:
    letters = []
    for row in context.execute(_SUBSCRIBED, now=now()).all():
        new, recent = inbox.query(context, _NEW, owner=row.name, after=row.told_until), now(-STALE_SECONDS)
        if unread := [item for item in new if not item.read and item.created_at > recent]:
            plain = context.transaction.vault.open(row.device, row.sealed)
            to = msgspec.json.decode(plain, type=Subscription) if plain else None
            entry = entry_of(context, unread[-1])
            message = {
                "label": to.labels.get(entry.kind, entry.kind) if to else entry.kind,
                "issue": entry.issue,
                "actor": entry.actor,
                "title": entry.title[:MAX_TITLE],
                "text": entry.text[:MAX_TEXT],
                "more": len(unread) - 1,
            }
            until = context.execute(CURSOR).scalar_one()
            letters.append(
                _Letter(row.device, row.sealed, to, row.origin, msgspec.json.encode(message), until)
            )
    return letters


async def _deliver(store: Store, vault: Vault, letter: _Letter) -> bool:
    """False if it is worth another try."""
    status: int | None = GONE[0]
    if letter.to and (service := service_of(letter.to.endpoint)):
        # On a thread, as the first import would hold up every request.
        webpush = await asyncio.to_thread(importlib.import_module, "quarterdeck.hub.inbox.webpush")
        status = await webpush.send(vault, letter.to, service, letter.hub, letter.message)
        if status is None or status == 429 or status >= 500:
            return False
        if status >= 300 and status not in GONE:
            log.warning("The push service %s refused a notification with the status %d.", service, status)
    await store.write(partial(_settle, letter=letter, gone=status in GONE))
    return True


def _settle(transaction: Transaction, letter: _Letter, *, gone: bool) -> None:
    """Unless the device has subscribed afresh meanwhile."""
    change = sa.delete(subscriptions) if gone else sa.update(subscriptions).values(told_until=letter.until)
    same = (subscriptions.c.device == letter.device, subscriptions.c.sealed == letter.sealed)
    transaction.connection.execute(change.where(*same))
