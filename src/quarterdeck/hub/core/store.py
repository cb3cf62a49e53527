"""Transactions on SQLite or PostgreSQL. Each runs whole on a thread, so the event loop does not wait."""

import asyncio
import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import sqlalchemy as sa

from quarterdeck.hub.core.signals import Signals
from quarterdeck.hub.core.vault import Vault
from quarterdeck.model.errors import Invalid, Unreachable

T = TypeVar("T")

THREADS = 4
MAX_GROUP = 64

metadata = sa.MetaData()


@dataclass
class Transaction:
    connection: sa.Connection
    vault: Vault
    topics: set[str] = field(default_factory=set)
    """Announced once the transaction has committed."""

    @property
    def is_concurrent(self) -> bool:
        """Whether others can write at the same time."""
        return self.connection.dialect.name != "sqlite"


@dataclass
class _Write:
    work: Callable[[Transaction], Any]
    done: Future[tuple[Any, set[str]]] = field(default_factory=Future)


class Store:
    def __init__(self, url: str, vault: Vault) -> None:
        self.engine = _create_engine(url)
        self._vault = vault
        self.signals = Signals()
        self._readers = ThreadPoolExecutor(THREADS, "reader")
        # Apart from the readers, or writes that wait for a lock would hold up every read.
        self._writers = ThreadPoolExecutor(THREADS, "writer")
        self._writes: queue.SimpleQueue[_Write | None] = queue.SimpleQueue()
        self._closed = False
        self._sqlite = self.engine.dialect.name == "sqlite"
        self._writer = threading.Thread(target=self._write_in_groups, name="writer", daemon=True)
        if self._sqlite:
            self._writer.start()

    async def read(self, work: Callable[[Transaction], T], *, short: bool = False) -> T:
        """Everything that `work` reads is from one moment. A short read is bounded and goes by an index:
        on SQLite it runs in place, since handing it to a thread would cost several times the work."""
        with self._available():
            if short and self._sqlite:
                return self._read(work)
            return await asyncio.wrap_future(self._readers.submit(self._read, work))

    async def write(self, work: Callable[[Transaction], T]) -> T:
        """Returns once the write is durable. It goes ahead, and is announced, even if the caller leaves."""
        job = _Write(work)
        with self._available():
            if self._sqlite:
                self._writes.put(job)
            else:
                self._writers.submit(self._commit, [job])
            done = asyncio.wrap_future(job.done)
            done.add_done_callback(self._announce)
            result: T = (await asyncio.shield(done))[0]
        return result

    def close(self) -> None:
        self._closed = True
        if self._sqlite:
            self._writes.put(None)
            self._writer.join()
        self._writers.shutdown()
        self._readers.shutdown()
        self.engine.dispose()

    @contextmanager
    def _available(self) -> Iterator[None]:
        if self._closed:
            raise Unreachable("The hub is stopping; try again when it is back.")
        try:
            yield
        except sa.exc.OperationalError as error:
            raise unusable(error) from error

    def _announce(self, done: asyncio.Future[tuple[Any, set[str]]]) -> None:
        if not done.exception():
            self.signals.announce(done.result()[1])

    def _read(self, work: Callable[[Transaction], T]) -> T:
        with self.engine.connect() as connection:
            begin = "BEGIN" if self._sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            connection.exec_driver_sql(begin)
            return work(Transaction(connection, self._vault))

    def _write_in_groups(self) -> None:
        """SQLite has one writer, so writes that wait share one commit and one disk flush."""
        while True:
            group = [self._writes.get()]
            while len(group) < MAX_GROUP and not self._writes.empty():
                group.append(self._writes.get())
            self._commit([job for job in group if job])
            if None in group:
                return

    def _commit(self, group: list[_Write]) -> None:
        succeeded = []
        try:
            with self.engine.begin() as connection:
                if self._sqlite:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                for job in group:
                    transaction = Transaction(connection, self._vault)
                    if len(group) == 1:  # alone, it needs no savepoint
                        succeeded.append((job, job.work(transaction), transaction.topics))
                        break
                    connection.exec_driver_sql("SAVEPOINT job")
                    try:
                        succeeded.append((job, job.work(transaction), transaction.topics))
                    except Exception as error:
                        job.done.set_exception(error)
                        connection.exec_driver_sql("ROLLBACK TO job")
                    connection.exec_driver_sql("RELEASE job")
        except Exception as error:
            for job in group:
                if not job.done.done():
                    job.done.set_exception(error)
        else:
            for job, result, topics in succeeded:
                job.done.set_result((result, topics))


def unusable(error: sa.exc.DBAPIError) -> Unreachable:
    cause = str(error.orig).partition("\n")[0].rstrip(".")
    return Unreachable(f"Cannot use the database: {cause}.")


def _create_engine(url: str) -> sa.Engine:
    # Parameters stay out of errors, and so out of the log: agents' variables are among them.
    create = partial(sa.create_engine, pool_size=2 * THREADS, hide_parameters=True)
    if url.startswith("sqlite:///"):
        engine = create(url, connect_args={"isolation_level": None, "timeout": 30})
        sa.event.listen(engine, "connect", _configure_sqlite)
        return engine
    scheme, _, rest = url.partition("://")
    if scheme not in ("postgresql", "postgres", "postgresql+psycopg"):
        raise Invalid("The database URL must start with postgresql:// or sqlite:///.")
    try:
        return create(
            f"postgresql+psycopg://{rest}", pool_pre_ping=True, connect_args={"connect_timeout": 10}
        )
    except ImportError:
        raise Invalid("PostgreSQL needs an extra: install Quarterdeck as `quarterdeck[postgres]`.") from None
    except (ValueError, sa.exc.ArgumentError):
        raise Invalid("The database URL is not of the form postgresql://USER@HOST:PORT/NAME.") from None


def _configure_sqlite(connection: Any, _record: object) -> None:
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON")
