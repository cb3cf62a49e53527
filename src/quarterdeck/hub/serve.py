"""Runs a hub until it is told to stop."""

import asyncio
import errno
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
import sqlalchemy as sa

from quarterdeck.hub.accounts.owner import Keys, ensure_keys
from quarterdeck.hub.app import create_app
from quarterdeck.hub.core.store import Store, Transaction, unusable
from quarterdeck.hub.core.vault import Vault
from quarterdeck.hub.entrance import Entrance
from quarterdeck.hub.files import Files
from quarterdeck.hub.housekeeping import keep_house, open_for_business
from quarterdeck.hub.http import Server
from quarterdeck.hub.inbox.notifier import keep_notifying
from quarterdeck.hub.migrations import migrate
from quarterdeck.hub.sharing.door import Doorkeeper
from quarterdeck.model.errors import Conflict, Invalid
from quarterdeck.process.files import write_private


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port), backlog=1024)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Conflict(f"Port {port} is in use by another program; choose another with --port.") from None
        raise Invalid(
            f"Cannot listen on port {port} ({error.strerror}); choose another with --port."
        ) from None


async def serve(
    listener: socket.socket,
    *,
    data: Path,
    database: str | None,
    owner: str,
    on_ready: Callable[[Keys], None],
    stop: asyncio.Event,
) -> None:
    vault = Vault(data / "secret.key")
    store = Store(
        database or sa.URL.create("sqlite", database=str(data / "quarterdeck.db")).render_as_string(),
        vault,
    )
    try:
        keys = await _open(store, data / "keys.json", owner)
        entrance, files = Entrance(store), Files(store, data / "files")
        app = create_app(store, entrance, files)
        server, doorkeeper = Server(app), Doorkeeper(store, app)
        await doorkeeper.settle()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(server.serve([listener]))
            chores = (
                keep_house(store),
                entrance.keep_noting_use(),
                doorkeeper.keep_in_step(),
                files.keep_tidy(),
                keep_notifying(store, vault),
            )
            running = [tasks.create_task(chore) for chore in chores]
            on_ready(keys)
            await stop.wait()
            for chore in running:
                chore.cancel()
            store.signals.close()
            server.should_exit = True
    finally:
        store.close()


async def _open(store: Store, keys_file: Path, owner: str) -> Keys:
    saved = None
    with suppress(FileNotFoundError, msgspec.DecodeError):
        saved = msgspec.json.decode(keys_file.read_bytes(), type=Keys)

    def prepare(transaction: Transaction) -> Keys:
        """Under the migration's lock, so that hubs that start together make one workspace."""
        migrate(transaction)
        return ensure_keys(transaction, owner, saved)

    try:
        keys = await store.write(prepare)
    except sa.exc.DBAPIError as error:
        raise unusable(error) from None
    write_private(keys_file, msgspec.json.encode(keys))
    await store.write(open_for_business)
    return keys
