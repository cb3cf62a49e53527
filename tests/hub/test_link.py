"""A stand-in runner on the real WebSocket."""

import asyncio
from contextlib import asynccontextmanager

import msgspec
import pytest
from websockets.exceptions import ConnectionClosed

from quarterdeck.hub.runs import runners
from quarterdeck.model.errors import Unreachable
from quarterdeck.model.events import Text
from quarterdeck.model.link import (
    Claim,
    Drain,
    Finish,
    FromHub,
    Heartbeat,
    Hello,
    Projects,
    Report,
    Settled,
    Start,
    Stop,
    Tell,
)
from quarterdeck.model.records import ProviderStatus

pytestmark = pytest.mark.usefixtures("served_board")


class StandIn:
    def __init__(self, socket):
        self._socket = socket
        self.received = []

    async def send(self, *messages):
        for message in messages:
            await self._socket.send(msgspec.json.encode(message))

    async def next(self, kind):
        async with asyncio.timeout(4):
            while True:
                self.received.append(msgspec.json.decode(await self._socket.recv(), type=FromHub))
                if isinstance(self.received[-1], kind):
                    return self.received[-1]

    async def sync(self):
        """Returns once the hub has taken everything that was sent before."""
        await self.send(Finish(Claim("no run", 0)))
        await self.next(Settled)

    async def refusal(self):
        with pytest.raises(ConnectionClosed) as closed:
            await self.next(Start)
        return closed.value.rcvd.code


@asynccontextmanager
async def runner(server, *holding, name="desk", token=None):
    async with server.socket("/api/runner", token or server.keys.runner) as socket:
        stand_in = StandIn(socket)
        await stand_in.send(Hello(name, 1, (), holding))
        yield stand_in


async def until_offline(server):
    async with asyncio.timeout(5):
        while any(row["online"] for row in await server.call("list_runners")):
            await asyncio.sleep(0.01)
    await asyncio.sleep(0.05)


async def test_work_comments_and_stops_are_pushed_once(server, served_board):
    async with runner(server) as desk:
        assert (await desk.next(Projects)).projects[0].key == "APP"
        for title in ("First", "Second"):
            await server.call("create_issue", title=title, assignee="bot")
        start = await desk.next(Start)
        for body in ("One", "Two"):
            await server.call("add_comment", issue="APP-1", body=body)
            assert [comment.body for comment in (await desk.next(Tell)).comments] == [body]
        await server.call("cancel_runs", key="APP-1")
        assert await desk.next(Stop) == Stop(start.claim)
        assert list(map(type, desk.received)) == [Projects, Start, Tell, Tell, Stop]
        await desk.send(Finish(start.claim, heard=2))
        assert (await desk.next(Start)).issue.title == "Second"
    assert await served_board.summary() == ["todo", "bot cancelled"]


async def test_a_new_connection_picks_up_where_the_old_one_broke(server, served_board):
    await server.call("create_issue", title="x", assignee="bot")
    async with runner(server, name="my  desk ") as desk:
        claim = (await desk.next(Start)).claim
        await desk.send(Report(claim, [Text("a", seq=1)]))
        await desk.sync()
    await until_offline(server)
    await server.call("add_comment", issue="APP-1", body="Meanwhile")
    async with runner(server, claim, name="my  desk ") as desk:
        assert (await desk.next(Tell)).comments[0].body == "Meanwhile"
        await desk.send(Report(claim, [Text("a", seq=1), Text("b", seq=2)]), Finish(claim, heard=1))
        assert await desk.next(Settled) == Settled(claim)
    events = (await server.call("read_events", run=claim.run))["events"]
    assert [event.get("text") for event in events] == ["a", "b", None]
    assert await served_board.summary() == ["in_review", "bot succeeded"]


async def test_a_run_that_its_runner_forgot_starts_again(server, served_board):
    forgotten, unknown = (await served_board.start()).claim, Claim("unknown", 1)
    async with runner(server, unknown) as desk:
        assert await desk.next(Stop) == Stop(unknown)
        assert (await desk.next(Start)).claim == Claim(forgotten.run, 2)


async def test_a_draining_runner_gets_no_more_work(server, served_board):
    async with runner(server) as desk:
        await desk.send(Drain())
        await desk.sync()
        await server.call("create_issue", title="x", assignee="bot")
        async with runner(server, name="laptop") as laptop:
            await laptop.next(Start)
    assert (await served_board.list_runs())[0]["runner"] == "laptop"


async def test_installed_providers_become_agents(server):
    def installed(name, **fields):
        return ProviderStatus(name, name, "acp", True, "docs", **fields)

    async with runner(server) as desk:
        providers = (installed("gemini"), installed("acp", needs_command=True), installed("quarterdeck"))
        await desk.send(Heartbeat(providers))
        await desk.sync()
    assert [member["name"] for member in await server.call("list_members")] == ["ada", "bot", "pal", "gemini"]
    assert "--command" in (await server.post("add_agent", name="x", provider="acp")).text
    assert "gemini, acp" in (await server.post("add_agent", name="x", provider="gemni")).text


async def test_who_is_refused(server):
    token = (await server.call("create_token", name="desk", runner=True))["token"]
    async with server.socket("/api/runner", server.keys.owner) as socket:
        assert await StandIn(socket).refusal() == 4403
    async with runner(server, token=token) as desk:
        await desk.next(Projects)
        for name, code in (("desk", 4409), ("\0", 4400)):
            async with runner(server, name=name) as other:
                assert await other.refusal() == code
        await server.call("revoke_token", name="desk")
        assert await desk.refusal() == 4401
    assert [row["online"] for row in await server.call("list_runners")] == [False]


async def test_a_runner_can_return_after_the_store_failed_as_it_left(server, monkeypatch):
    def fail(*_):
        raise Unreachable("Cannot use the database.")

    monkeypatch.setattr(runners, "leave", fail)
    for _ in range(2):
        async with runner(server) as desk:
            assert (await desk.next(Projects)).projects
        await asyncio.sleep(0.3)
