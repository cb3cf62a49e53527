"""Devices, invitations, and what only the owner may do."""

import asyncio
import json

import pytest
from websockets.exceptions import ConnectionClosed

from quarterdeck.hub import entrance
from quarterdeck.hub.accounts.devices import note_use, readable_name
from quarterdeck.hub.core.access import Grant
from quarterdeck.hub.features import OPERATIONS
from quarterdeck.model.errors import Conflict, Forbidden, Invalid, NotFound, SignedOut
from tests.hub.server import on_sqlite, serving

DAY = 24 * 3600
WEBKIT = "AppleWebKit/537.36 (KHTML, like Gecko)"


@pytest.mark.parametrize(
    ("user_agent", "name"),
    [
        (
            "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) Version/18.0 Safari/604.1",
            "Safari on iPhone",
        ),
        (f"Mozilla/5.0 (Linux; Android 10; K) {WEBKIT} Chrome/140.0 Safari/537.36", "Chrome on Android"),
        (f"Mozilla/5.0 (Windows NT 10.0) {WEBKIT} Chrome/140.0 Safari/537.36 Edg/140.0", "Edge on Windows"),
        ("Mozilla/5.0 (Macintosh; Intel Mac OS X 10.15) Gecko/20100101 Firefox/143.0", "Firefox on Mac"),
        ("<script>\x1b[2J", "A browser"),
    ],
)
def test_a_device_gets_a_readable_name(user_agent, name):
    assert readable_name(user_agent) == name


async def test_an_invitation_admits_one_person_under_a_free_name(server):
    async def join(code, name):
        return (await server.http.post("/api/join", json={"code": code, "name": name})).status_code

    code = (await server.call("create_invitation"))["code"]
    assert (await server.post("get_state", token=code)).status_code == 403
    assert (await server.http.post("/api/sign_in", json={"code": code})).status_code == 401
    assert await join((await server.call("create_sign_in_code"))["code"], "eve") == 401
    assert [await join(code, name) for name in ("ADA", "two words", "quarterdeck")] == [409, 400, 400]
    assert sorted(await asyncio.gather(join(code, "그레이스"), join(code, "그레이스"))) == [200, 401]
    me = (await server.http.post("/api/whoami", headers={"Origin": server.url})).json()
    assert (me["name"], me["is_owner"]) == ("그레이스", False)
    assert await server.call("list_invitations") == []


@on_sqlite
async def test_an_invitation_ends_after_a_day_or_when_withdrawn(server, later):
    first, second = await server.call("create_invitation"), await server.call("create_invitation")
    await server.call("withdraw_invitation", id=first["id"])
    assert [invitation["id"] for invitation in await server.call("list_invitations")] == [second["id"]]
    for ended, seconds in ((first, 0), (second, DAY + 1)):
        later(seconds)
        reply = await server.http.post("/api/join", json={"code": ended["code"], "name": "eve"})
        assert "has expired or was used" in reply.json()["error"]


@on_sqlite
async def test_only_the_owner_shares_invites_and_removes(board):
    grace = await board.add_person()
    owners = {name for name, operation in OPERATIONS.items() if operation.grant is Grant.OWN}
    assert {"start_sharing", "stop_sharing", "create_invitation", "remove_person", "readmit_person"} <= owners
    for token in (grace, (await board.create_token(name="ci", token=grace))["token"]):
        for name in owners:
            with pytest.raises(Forbidden, match="Only the owner"):
                await board.call(name, token=token)
    for name, words in (("ada", "owner cannot be removed"), ("bot", "is an agent")):
        with pytest.raises(Invalid, match=words):
            await board.remove_person(name=name)


async def test_a_member_reaches_only_their_own_devices(board):
    grace, _ = await board.add_person("grace"), await board.add_person("linus")
    hers, his = await board.list_devices()
    assert await board.list_devices(token=grace) == [hers | {"current": True}]
    with pytest.raises(NotFound):
        await board.revoke_device(id=his["id"], token=grace)
    with pytest.raises(NotFound):
        await board.rename_device(id=his["id"], name="Mine", token=grace)


async def test_removing_a_person_ends_all_their_tokens_and_retires_their_name(board):
    grace = await board.add_person()
    made = [
        await board.create_token(name=str(runner), runner=runner, token=grace) for runner in (False, True)
    ]
    code = (await board.create_sign_in_code(token=grace))["code"]
    await board.create_issue(title="Hers", assignee="grace")
    await board.remove_person(name="grace")
    for token in (grace, code, *(one["token"] for one in made)):
        with pytest.raises(SignedOut):
            await board.whoami(token=token)
    assert (await board.list_devices(), (await board.show_issue(key="APP-1"))["assignee"]) == ([], None)
    with pytest.raises(Conflict, match="is taken"):
        await board.add_person("Grace")
    with pytest.raises(Conflict, match="was a person's name"):
        await board.add_agent(name="grace", provider="claude")


@on_sqlite
async def test_revoking_a_device_closes_its_idle_socket(server):
    for _ in range(2):  # signing in again makes no second device
        reply = await server.http.post("/api/sign_in", json=await server.call("create_sign_in_code"))
    (device,) = await server.call("list_devices")
    held = {"Cookie": reply.headers["set-cookie"].partition(";")[0]}
    async with server.socket("/api/socket", additional_headers=held, origin=server.url) as socket:
        await socket.send(json.dumps({"id": 1, "operation": "whoami", "input": {}}))
        assert json.loads(await socket.recv())["result"]["device"] == device["id"]
        await server.call("revoke_device", id=device["id"])
        with pytest.raises(ConnectionClosed) as closed:
            await asyncio.wait_for(socket.recv(), 5)
    assert closed.value.rcvd.code == 4401


@on_sqlite
async def test_use_is_noted(database, tmp_path, monkeypatch):
    monkeypatch.setattr(entrance, "NOTE_USE_SECONDS", 0.02)
    async with serving(database, tmp_path) as server, asyncio.timeout(10):
        await server.http.post("/api/sign_in", json=await server.call("create_sign_in_code"))
        (before,) = await server.call("list_devices")
        await server.http.post("/api/whoami", headers={"Origin": server.url})
        while (after := (await server.call("list_devices"))[0]) == before:
            await asyncio.sleep(0.02)
    assert after["last_used_at"] > before["last_used_at"]


async def test_a_device_ends_thirty_days_after_its_last_use(board, later):
    await board.add_person("idle")
    busy = await board.add_person("busy")
    later(29 * DAY)
    await board.store.write(lambda transaction: note_use(transaction, [busy]))
    later(2 * DAY)
    assert [device["member"] for device in await board.list_devices()] == ["busy"]
