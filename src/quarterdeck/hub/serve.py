"""Runs a hub until it is told to stop."""

import asyncio
import errno
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import sqlalchemy as sa
import uvicorn

from quarterdeck.hub.accounts.owner import Keys, ensure_keys
from quarterdeck.hub.app import create_app
from quarterdeck.hub.core.store import Store, Transaction, unusable
from quarterdeck.hub.core.vault import Vault
from quarterdeck.hub.housekeeping import keep_house, open_for_business
from quarterdeck.hub.migrations import migrate
from quarterdeck.model.errors import Conflict, Invalid
from quarterdeck.model.link import MAX_MESSAGE_BYTES
from quarterdeck.process.files import write_private


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the caller owns shutdown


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
    store = Store(
        database or sa.URL.create("sqlite", database=str(data / "quarterdeck.db")).render_as_string(),
        Vault(data / "secret.key"),
    )
    try:
        keys = await _open(store, data / "keys.json", owner)
        config = uvicorn.Config(
            create_app(store),
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="websockets-sansio",
            ws_max_size=MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=1,
        )
        server = _Server(config)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(server.serve([listener]))
            housekeeping = tasks.create_task(keep_house(store))
            on_ready(keys)
            await stop.wait()
            housekeeping.cancel()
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
