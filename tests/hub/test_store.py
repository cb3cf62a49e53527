import asyncio
import threading

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from quarterdeck.hub.core.access import Grant, authorize_write, end_token
from quarterdeck.hub.core.operations import receipts
from quarterdeck.hub.core.records import changes
from quarterdeck.hub.core.store import THREADS
from quarterdeck.hub.core.workspaces import workspaces
from quarterdeck.hub.features import metadata
from quarterdeck.hub.migrations import migrate
from quarterdeck.model.errors import Conflict, Invalid, NotFound, SignedOut, Unreachable
from tests.hub.harness import Board, Replica, opened
from tests.hub.server import serving


async def test_the_migration_makes_the_declared_tables(store):
    def differences(transaction):
        inspector = sa.inspect(transaction.connection)
        for name, table in metadata.tables.items():  # Alembic does not compare these
            assert (
                inspector.get_pk_constraint(name)["constrained_columns"] == table.primary_key.columns.keys()
            )
        # The full-text index differs between the stores, so only the migration describes it.
        options = {"include_name": lambda name, *_: not (name or "").startswith("search_terms")}
        return compare_metadata(MigrationContext.configure(transaction.connection, opts=options), metadata)

    assert await store.read(differences) == []


async def test_a_restarted_hub_keeps_its_data_and_keys(database, tmp_path):
    async with serving(database, tmp_path) as first:
        project = await first.call("add_project", location="/code/app")
    async with serving(database, tmp_path) as second:
        assert second.keys == first.keys
    (tmp_path / "keys.json").write_text("{")
    async with serving(database, tmp_path) as third:
        assert await third.call("list_projects") == [project]


async def test_the_default_store_can_be_in_any_folder(tmp_path):
    folder = tmp_path / "a?b%20c#d é@:"
    folder.mkdir()
    async with serving(None, folder):
        assert (folder / "quarterdeck.db").exists()


async def test_a_newer_store_is_refused(store):
    await store.write(lambda t: t.connection.exec_driver_sql("UPDATE alembic_version SET version_num='9999'"))
    with pytest.raises(Conflict, match="newer Quarterdeck"):
        await store.write(migrate)


@pytest.mark.parametrize("url", ["mysql://localhost/x", "postgresql://localhost:port/x", "nonsense"])
async def test_a_bad_url_is_explained(url):
    with pytest.raises(Invalid, match="postgresql://"):
        await opened(url).__aenter__()


async def test_a_store_that_cannot_be_opened_is_explained(tmp_path):
    (tmp_path / "quarterdeck.db").write_text("not a database" * 100)
    for url in (None, f"postgresql://nobody@/none?host={tmp_path}"):
        with pytest.raises(Unreachable, match="Cannot use the database"):
            async with serving(url, tmp_path):
                pass


async def test_hubs_that_start_together_share_one_workspace(postgres_url, tmp_path_factory):
    async def start():
        async with serving(postgres_url, tmp_path_factory.mktemp("hub")) as server:
            return (await server.call("whoami"))["workspace"]

    assert len(set(await asyncio.gather(start(), start(), start()))) == 1


async def test_a_failed_write_leaves_the_rest_of_its_group_whole(store):
    def add(*ids):
        insert = sa.insert(workspaces).values(created_at="", owner="ada", cursor=0)
        return lambda t: [t.connection.execute(insert, {"id": name}).rowcount for name in ids]

    gate = threading.Event()
    works = (lambda _: gate.wait(10), add("a"), add("b", "b"), lambda t: (add("c")(t), 1 / 0), add("d"))
    writes = asyncio.gather(*map(store.write, works), return_exceptions=True)
    await asyncio.sleep(0)
    gate.set()
    assert list(map(type, await writes)) == [bool, list, sa.exc.IntegrityError, ZeroDivisionError, list]
    assert await store.read(lambda t: set(t.connection.scalars(sa.select(workspaces.c.id)))) == {"a", "d"}


async def test_a_closed_store_refuses_writes(database):
    async with opened(database) as store:
        pass
    with pytest.raises(Unreachable, match="stopping"):
        await store.write(migrate)


async def test_concurrent_writers_leave_no_gap_and_a_follower_misses_nothing(board, database):
    follower = Replica()

    async def follow():
        while len(follower.records["issues"]) < 120:
            follower.apply(await board.unchecked("get_changes", after=follower.cursor, wait=0.05))

    async with opened(database) as second, asyncio.timeout(60):
        hubs = (board, Board(second, board.owner, board.runner))
        writes = [
            hub.unchecked("create_issue", title="x", assignee=assignee)
            for assignee in ("bot", "nobody", None) * 30
            for hub in hubs
        ]
        _, *replies = await asyncio.gather(follow(), *writes, return_exceptions=True)
    keys = [reply["key"] for reply in replies if not isinstance(reply, NotFound)]
    assert sorted(keys) == sorted(f"APP-{number}" for number in range(1, 121))
    await board.check_feed()
    assert sorted(row.seq for row in await board.rows(changes)) == list(range(1, board.replica.cursor + 1))
    assert follower.records["issues"] == board.replica.records["issues"]


async def test_the_feed_wakes_a_follower_and_comes_in_bounded_pages(board):
    cursor = board.replica.cursor
    waiting = asyncio.create_task(board.get_changes(after=cursor, wait=60))
    await asyncio.sleep(0.05)
    issue = await board.create_issue(title="x")
    assert (await asyncio.wait_for(waiting, 5))["issues"] == [issue]
    for _ in range(15):
        await board.unchecked("add_comment", issue="APP-1", body="x" * 200_000)
    assert len((await board.get_changes(after=cursor))["comments"]) == 11
    await board.check_feed()
    with pytest.raises(Conflict, match="fetch the state again"):
        await board.get_changes(after=cursor + 1000)


async def test_an_idempotency_key_makes_a_write_act_once(board):
    replies = await asyncio.gather(*(board.unchecked("create_issue", title="x", once="k") for _ in range(8)))
    assert replies == [await board.create_issue(title="x", once="k")] * 8
    with pytest.raises(Conflict, match="different request"):
        await board.create_issue(title="y", once="k")
    assert len(await board.list_issues()) == 1


async def test_a_refused_write_does_not_spend_its_key(board):
    with pytest.raises(NotFound):
        await board.create_issue(title="x", assignee="new", once="k")
    await board.add_agent(name="new", provider="claude")
    assert (await board.create_issue(title="x", assignee="new", once="k"))["key"] == "APP-1"


async def test_runs_of_one_agent_do_not_share_keys(board):
    starts = [await board.start(), await board.start()]
    comments = [await board.add_comment(body="Hi", token=start.token, once="k") for start in starts]
    assert [comment["issue"] for comment in comments] == ["APP-1", "APP-2"]


@pytest.mark.parametrize(("name", "fields"), [("create_token", {"name": "ci"}), ("create_sign_in_code", {})])
async def test_a_secret_reply_is_not_kept(board, name, fields):
    await board.call(name, once="k", **fields)
    with pytest.raises(Conflict, match="only once"):
        await board.call(name, once="k", **fields)
    assert [row.reply for row in await board.rows(receipts)] == [None]


async def test_cut_connections_are_replaced(postgres, postgres_url):
    async with opened(postgres_url) as store:
        board = await (await Board.create(store)).furnish()
        name = store.engine.url.database
        cut = f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'"
        postgres.execute(cut)
        assert (await board.create_issue(title="x"))["key"] == "APP-1"

        postgres.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        postgres.execute(cut)
        with pytest.raises(Unreachable, match="Cannot use the database"):
            await board.list_issues()
        postgres.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        assert len(await board.list_issues()) == 1


async def test_writes_that_wait_for_the_lock_block_no_read_and_die_with_their_token(postgres_url):
    async with opened(postgres_url) as store:
        board = await (await Board.create(store)).furnish()
        token = (await board.create_token(name="ci"))["token"]
        locked, gate = threading.Event(), threading.Event()

        def revoke_slowly(transaction):
            authorize_write(transaction, board.owner, Grant.MANAGE)
            locked.set()
            gate.wait(20)
            end_token(transaction, token)

        revoking = asyncio.create_task(store.write(revoke_slowly))
        await asyncio.to_thread(locked.wait)
        late = (board.unchecked("create_issue", title="x", token=token) for _ in range(2 * THREADS))
        writes = asyncio.gather(*late, return_exceptions=True)
        await asyncio.sleep(0.2)
        assert await asyncio.wait_for(board.list_issues(), 5) == []
        gate.set()
        await revoking
        assert set(map(type, await writes)) == {SignedOut}
