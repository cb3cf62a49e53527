"""What the hub does by the clock."""

import asyncio
import logging
import time
from functools import partial

import sqlalchemy as sa

from quarterdeck.hub.accounts.owner import every_workspace
from quarterdeck.hub.core.access import tokens
from quarterdeck.hub.core.operations import receipts
from quarterdeck.hub.core.store import Store, Transaction
from quarterdeck.hub.runs import queue, runners, waiting
from quarterdeck.hub.transfer import importing
from quarterdeck.model.errors import Unreachable
from quarterdeck.model.time import now

TICK_SECONDS = 1
SWEEP_SECONDS = 10
RECEIPT_SECONDS = 30 * 24 * 3600

log = logging.getLogger(__name__)


def open_for_business(transaction: Transaction) -> None:
    """Runners are offline until they connect, and get a full lease to do so."""
    for context in every_workspace(transaction):
        context.lock()
        runners.leave(context)
        queue.renew_leases(context)


def sweep(transaction: Transaction, *, was_away: bool = False) -> None:
    """After the hub itself was away, as on a laptop that slept, silence says nothing about a runner."""
    for context in every_workspace(transaction):
        context.lock()
        if was_away:
            queue.renew_leases(context)
        queue.expire_leases(context)
    transaction.connection.execute(sa.delete(tokens).where(tokens.c.expires_at < now()))
    transaction.connection.execute(sa.delete(receipts).where(receipts.c.created_at < now(-RECEIPT_SECONDS)))
    importing.drop_abandoned(transaction)


def tick(transaction: Transaction) -> None:
    for context in every_workspace(transaction):
        context.lock()
        waiting.tick(context)


async def keep_house(store: Store) -> None:
    swept = time.time()
    while True:
        await asyncio.sleep(TICK_SECONDS)
        try:
            if (since := time.time() - swept) > SWEEP_SECONDS:
                await store.write(partial(sweep, was_away=since > 3 * SWEEP_SECONDS))
                swept = time.time()
            await store.write(tick)
        except Unreachable as error:
            log.warning("%s", error)
            await asyncio.sleep(SWEEP_SECONDS)
        except Exception:
            log.exception("Housekeeping failed")
