import asyncio
import gzip
import json

import pytest
import sqlalchemy as sa
from websockets.exceptions import ConnectionClosed, InvalidStatus

from quarterdeck.hub import pages
from quarterdeck.hub.core.access import tokens
from quarterdeck.hub.serve import listen
from quarterdeck.model.errors import Conflict
from quarterdeck.model.time import now
from tests.hub.server import bearer, serving

DEEP = b"[" * 100_000 + b"]" * 100_000


async def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        await asyncio.wait_for(socket.recv(), 5)
    return closed.value.rcvd.code


async def send_raw(server, request):
    reader, writer = await asyncio.open_connection(*server.address)
    writer.write(request)
    status = await reader.readline()
    writer.close()
    return int(status.split()[1])


async def test_it_listens_on_loopback_and_still_demands_a_token(server):
    assert server.address[0] == "127.0.0.1"
    assert (await server.http.get("/api/health")).json() == {"ok": True}
    assert "/api/whoami" in (await server.http.get("/api/openapi.json")).json()["paths"]
    for path in ("/api/get_state", "/api/add_project", "/mcp"):
        for headers in ({}, bearer("wrong"), {"Authorization": f"Basic {server.keys.owner}"}):
            assert (await server.http.post(path, headers=headers)).status_code == 401
    for path in ("/api/socket", "/api/runner"):
        async with server.socket(path) as socket:
            assert await close_code(socket) == 4401
    with pytest.raises(Conflict, match="--port"):
        listen(server.address[1])


async def test_other_hosts_and_origins_are_refused(server):
    port, owner = server.address[1], bearer(server.keys.owner)
    hosts = ("example.test", f"example.test:{port}", "127.0.0.1.example.test", "localhost@example.test", "[")
    origins = ("http://example.test", "null", f"http://127.0.0.1:{port + 1}", f"https://127.0.0.1:{port}")
    for headers in (*({"Host": host} for host in hosts), *({"Origin": origin} for origin in origins)):
        for path in ("/api/whoami", "/api/sign_in", "/mcp"):
            assert (await server.http.post(path, headers=owner | headers)).status_code == 403
    for path in ("/api/socket", "/api/runner"):
        for origin in origins:
            with pytest.raises(InvalidStatus, match="403"):
                await server.socket(path, server.keys.owner, origin=origin)
        upgrade = (
            f"GET {path} HTTP/1.1\r\nHost: HOST\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
            f"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: {'A' * 22}==\r\n\r\n"
        ).encode()
        assert await send_raw(server, upgrade.replace(b"HOST", b"example.test")) == 403
        assert await send_raw(server, upgrade.replace(b"HOST", b"localhost")) == 101
    own = {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}
    response = await server.http.post("/api/whoami", headers=owner | own)
    assert (response.status_code, response.headers["x-content-type-options"]) == (200, "nosniff")


async def test_a_code_signs_one_browser_in_until_it_signs_out(server):
    origin, code = {"Origin": server.url}, await server.call("create_sign_in_code")
    replies = await asyncio.gather(*(server.http.post("/api/sign_in", json=code) for _ in range(4)))
    assert sorted(reply.status_code for reply in replies) == [200, 401, 401, 401]
    cookie = next(reply for reply in replies if reply.is_success).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    assert (await server.http.post("/api/whoami", headers=origin)).json()["name"] == "ada"
    assert (await server.http.post("/api/whoami")).status_code == 401
    assert (await server.http.post("/api/whoami", headers=origin | bearer("ended"))).status_code == 401

    held = {"Cookie": cookie.partition(";")[0]}
    async with server.socket("/api/socket", additional_headers=held, origin=server.url) as socket:
        wait = {"after": (await server.call("get_state"))["cursor"], "wait": 60}
        await socket.send(json.dumps({"id": 1, "operation": "get_changes", "input": wait}))
        await asyncio.sleep(0.1)
        await server.http.post("/api/sign_out", headers=origin)
        assert json.loads(await asyncio.wait_for(socket.recv(), 5))["status"] == 401
    assert (await server.http.post("/api/whoami", headers=origin | held)).status_code == 401


async def test_only_a_fresh_code_signs_in(server, store):
    code = (await server.call("create_sign_in_code"))["code"]
    expire = sa.update(tokens).where(tokens.c.kind == "sign_in").values(expires_at=now(-1))
    await store.write(lambda transaction: transaction.connection.execute(expire).rowcount)
    for wrong in (code, server.keys.runner, server.keys.owner, ""):
        assert (await server.http.post("/api/sign_in", json={"code": wrong})).status_code == 401


async def test_revoking_a_token_ends_its_waiting_calls(server):
    token = (await server.call("create_token", name="ci"))["token"]
    cursor = (await server.call("get_state"))["cursor"]
    waiting = asyncio.create_task(server.post("get_changes", token=token, after=cursor, wait=60))
    await asyncio.sleep(0.1)
    await server.call("revoke_token", name="ci")
    assert (await asyncio.wait_for(waiting, 5)).status_code == 401


async def test_stopping_answers_waiting_calls(database, tmp_path):
    async with serving(database, tmp_path) as server:
        wait = {"after": (await server.call("get_state"))["cursor"], "wait": 60}
        body = json.dumps(wait)
        head = f"Host: localhost\r\nAuthorization: Bearer {server.keys.owner}\r\nContent-Length: {len(body)}"
        request = f"POST /api/get_changes HTTP/1.1\r\n{head}\r\n\r\n{body}".encode()
        waiting = asyncio.create_task(send_raw(server, request))
        await asyncio.sleep(0.2)
    assert await waiting == 200


async def test_bad_requests_get_a_sentence(server, served_board):
    owner = bearer(server.keys.owner)
    bodies = (
        b"{",
        b"[]",
        DEEP,
        b'{"title": "\xff", "code": "\xff"}',
        b'{"title": "\\ud800"}',
        b'{"x": %s}' % DEEP,
    )
    for path in ("/api/create_issue", "/api/sign_in"):
        for body, status in (*((body, 400) for body in bodies), (b" " * (3 << 20), 413)):
            response = await server.http.post(path, content=body, headers=owner)
            assert (response.status_code, response.json()["error"][-1]) == (status, ".")
    for key in (b"", b"k" * 201, b"\x80"):
        headers = owner | {"Idempotency-Key": key}
        assert (
            await server.http.post("/api/create_issue", json={"title": "x"}, headers=headers)
        ).status_code == 400
    for path in ("/api/nothing", "/api/%00", "/api/%ff", "/api/a/b"):
        assert (await server.http.post(path, headers=owner)).status_code == 404
    for path in ("/assets/%00", "/assets/%2e%2e/%2e%2e/app.py", "/assets/" + "x" * 5000):
        assert (await server.http.get(path)).status_code == 404
    assert (await server.http.get("/api/whoami")).status_code == 405

    _, writer = await asyncio.open_connection(*server.address)
    writer.write(b"POST /api/create_issue HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{")
    writer.close()
    await asyncio.sleep(0.1)
    assert await server.call("list_issues") == []


async def test_the_socket_answers_calls_in_any_order(server, served_board):
    calls = {
        1: ("get_changes", {"after": served_board.replica.cursor, "wait": 60}),
        2: ("nothing", {}),
        3: ("create_issue", {"title": "x" * (3 << 20)}),
        4: ("create_issue", {"title": "x"}),
    }
    async with server.socket("/api/socket", server.keys.owner) as socket:
        for number, (operation, fields) in calls.items():
            await socket.send(json.dumps({"id": number, "operation": operation, "input": fields}))
        replies = {(reply := json.loads(await socket.recv()))["id"]: reply for _ in calls}
    assert (replies[2]["status"], replies[3]["status"]) == (404, 413)
    assert replies[1]["result"]["issues"] == [replies[4]["result"]]


async def test_sockets_hang_up_on_what_is_no_message(server):
    deep = b'{"type": "Hello", "input": %s}' % DEEP
    for path, token in (("/api/socket", server.keys.owner), ("/api/runner", server.keys.runner)):
        for message in ("{", b"{", "{}", deep, deep.decode(), b'{"type": "Hello", "name": "\xff"}'):
            async with server.socket(path, token) as socket:
                await socket.send(message)
                assert await close_code(socket) == 4400


async def test_large_replies_are_compressed_for_clients_that_ask(server, served_board):
    await served_board.create_issue(title="x", body="word " * 10_000)
    cases = (("get_state", "gzip", "gzip"), ("get_state", "identity", None), ("whoami", "gzip", None))
    for name, accepted, used in cases:
        headers = bearer(server.keys.owner) | {"Accept-Encoding": accepted}
        response = await server.http.post(f"/api/{name}", headers=headers)
        assert (response.headers.get("content-encoding"), response.json()) == (
            used,
            await served_board.call(name),
        )


async def test_assets_are_compressed_and_cached_but_the_page_is_not_cached(tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "STATIC", tmp_path / "static")
    async with serving(None, tmp_path) as server:
        assert "not built" in (await server.http.get("/")).text
        assert (await server.http.get("/assets/app-1.js")).status_code == 404
        (pages.STATIC / "assets").mkdir(parents=True)
        (pages.STATIC / "index.html").write_text("<p>")
        (pages.STATIC / "assets/app-1.js").write_text("let a;" * 50_000)
        asset = await server.http.get("/assets/app-1.js")
        assert (asset.headers["content-encoding"], asset.text) == ("gzip", "let a;" * 50_000)
        assert "immutable" in asset.headers["cache-control"]
        assert (await server.http.get("/issues/APP-1")).headers["cache-control"] == "no-cache"

        (pages.STATIC / "assets/app-1.js.gz").write_bytes(gzip.compress(b"from the build"))
        packed = await server.http.get("/assets/app-1.js")
        assert (packed.text, packed.headers["content-type"]) == (
            "from the build",
            asset.headers["content-type"],
        )
        plain = await server.http.get("/assets/app-1.js", headers={"Accept-Encoding": "identity"})
        assert plain.text == asset.text

        assert (await server.http.get("/worker.js")).status_code == 404
        (pages.STATIC / "worker.js").write_text("let b;")
        worker = await server.http.get("/worker.js")
        assert (worker.text, worker.headers["cache-control"]) == ("let b;", "no-cache")
