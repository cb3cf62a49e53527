"""The second listener, with real TLS on loopback."""

import asyncio
import json
import socket
import ssl
from pathlib import Path

import httpx
import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from quarterdeck.hub.sharing import door
from quarterdeck.model.errors import Conflict, Invalid
from tests.hub.server import bearer, on_sqlite, serving
from tests.rig.certificates import make_certificate

PROXY = {"way": "proxy", "url": "https://desk.example", "port": 0}
AS_PROXY = {"Host": "desk.example", "Origin": "https://desk.example"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def with_certificate(folder, host="localhost", **options):
    certificate, key = make_certificate(folder, host, **options)
    url = f"https://localhost:{free_port()}"
    return {"way": "certificate", "url": url, "listen": "127.0.0.1", "certificate": certificate, "key": key}


def trusting(wanted):
    return ssl.create_default_context(cafile=wanted["certificate"])


def client_of(wanted):
    headers = {"Origin": wanted["url"]}
    return httpx.AsyncClient(
        base_url=wanted["url"], verify=trusting(wanted), headers=headers, trust_env=False
    )


async def share(server, wanted):
    await server.call("start_sharing", **wanted)
    sharing = await server.call("show_sharing", wait=10)
    assert (sharing["settled"], sharing["problem"]) == (True, None)
    return sharing["share"]


async def problem_becomes(server, words):
    async with asyncio.timeout(10):
        while words not in str((await server.call("show_sharing"))["problem"]):
            await asyncio.sleep(0.02)


async def test_a_phone_signs_in_over_tls_until_sharing_stops(server, tmp_path):
    assert (await server.call("show_sharing"))["share"] is None
    wanted = with_certificate(tmp_path)
    url = (await share(server, wanted))["url"]
    async with client_of(wanted) as phone:
        assert (await phone.post("/api/get_state")).status_code == 401
        cookie = (await phone.post("/api/sign_in", json=await server.call("create_sign_in_code"))).headers[
            "set-cookie"
        ]
        assert cookie.startswith("__Host-qd_")
        assert {"HttpOnly", "Secure", "SameSite=strict", "Path=/"} <= set(cookie.split("; "))
        wait = {"after": (await phone.post("/api/get_state")).json()["cursor"], "wait": 60}
        assert [device["origin"] for device in await server.call("list_devices")] == [url]

        options = {"additional_headers": {"Cookie": cookie.partition(";")[0]}, "origin": url, "proxy": None}
        async with connect(f"wss{url[5:]}/api/socket", ssl=trusting(wanted), **options) as live:
            waiting = asyncio.create_task(phone.post("/api/get_changes", json=wait))
            await live.send(json.dumps({"id": 1, "operation": "whoami", "input": {}}))
            assert json.loads(await live.recv())["result"]["name"] == "ada"

            await server.call("stop_sharing")
            assert (await server.call("show_sharing", wait=10))["settled"]
            with pytest.raises(ConnectionClosed):
                await asyncio.wait_for(live.recv(), 5)
            with pytest.raises(httpx.TransportError):
                await asyncio.wait_for(waiting, 5)
        with pytest.raises(httpx.ConnectError):
            await phone.get("/api/health")


@on_sqlite
async def test_each_listener_answers_only_to_its_own_names(server):
    port = (await share(server, PROXY | {"url": "HTTPS://Desk.Example:443/"}))["port"]

    async def status(headers, port=port):
        url = f"http://127.0.0.1:{port}/api/whoami"
        return (await server.http.post(url, headers=bearer(server.keys.owner) | headers)).status_code

    assert await status(AS_PROXY) == await status(AS_PROXY | {"Host": "desk.example:443"}) == 200
    forwarded = {"X-Forwarded-Host": "desk.example", "X-Forwarded-Proto": "https"}
    hosts = (f"127.0.0.1:{port}", "localhost", "a.desk.example", "desk.example:8443", "desk.example:x", "")
    origins = (
        "http://desk.example",
        "https://desk.example:8443",
        "https://a.desk.example",
        server.url,
        "null",
    )
    for wrong in (*({"Host": host} for host in hosts), *({"Origin": origin} for origin in origins)):
        assert await status(AS_PROXY | forwarded | wrong) == 403
    assert await status(AS_PROXY | {"Tailscale-Funnel-Request": "?1"}) == 403
    for headers in (AS_PROXY, {"Host": "desk.example"}, {"Origin": "https://desk.example"}):
        assert await status(headers | forwarded, server.address[1]) == 403


@on_sqlite
async def test_wrong_codes_are_limited_whatever_address_they_claim(server):
    door = f"http://127.0.0.1:{(await share(server, PROXY))['port']}"

    async def guess(number, path="sign_in", **fields):
        headers = AS_PROXY | {"X-Forwarded-For": f"192.0.2.{number}"}
        reply = await server.http.post(f"{door}/api/{path}", json={"code": "no", **fields}, headers=headers)
        return reply.status_code

    assert sorted(await asyncio.gather(*map(guess, range(15)))) == [401] * 10 + [429] * 5
    code = await server.call("create_sign_in_code")
    assert (await guess(20, "join", name="eve"), await guess(21, **code)) == (429, 429)
    assert (await server.http.post("/api/sign_in", json=code)).status_code == 200  # the desk is not held up


@on_sqlite
async def test_sharing_outlasts_a_restart_and_a_port_that_is_taken_then(database, tmp_path, monkeypatch):
    monkeypatch.setattr(door, "CHECK_SECONDS", 0.05)
    wanted = with_certificate(tmp_path)
    async with serving(database, tmp_path) as server:
        port = (await share(server, wanted))["port"]
    async with serving(database, tmp_path) as server, client_of(wanted) as phone:
        assert (await phone.get("/api/health")).is_success
    with socket.create_server(("127.0.0.1", port)) as squatter:
        async with serving(database, tmp_path) as server, client_of(wanted) as phone:
            assert f"Port {port} is in use" in (await server.call("show_sharing"))["problem"]
            squatter.close()
            await problem_becomes(server, "None")
            assert (await phone.get("/api/health")).is_success


@on_sqlite
async def test_a_renewed_certificate_is_taken_up(database, tmp_path, monkeypatch):
    monkeypatch.setattr(door, "CHECK_SECONDS", 0.05)
    wanted = with_certificate(tmp_path)
    async with serving(database, tmp_path) as server:
        await share(server, wanted)
        make_certificate(tmp_path, "localhost", days=(-9, -1))
        await problem_becomes(server, "expired on")
        make_certificate(tmp_path, "localhost")
        await problem_becomes(server, "None")
        async with client_of(wanted) as phone:
            assert (await phone.get("/api/health")).is_success


@on_sqlite
async def test_what_cannot_work_is_refused_and_leaves_the_share_alone(board, tmp_path):
    before = await board.start_sharing(**PROXY)
    good, other = with_certificate(tmp_path / "good"), with_certificate(tmp_path / "other")
    (junk := tmp_path / "junk").write_bytes(b"\x30\x82\xff")
    refusals = [
        (with_certificate(tmp_path / "old", days=(-9, -1)), "expired on"),
        (with_certificate(tmp_path / "early", days=(1, 9)), "not valid until"),
        (with_certificate(tmp_path / "else", "else.example"), "is for else.example, and not for localhost"),
        (with_certificate(tmp_path / "wild", "*.example") | {"url": "a.b.example"}, "not for a.b.example"),
        (with_certificate(tmp_path / "locked", passphrase=b"secret"), "has a passphrase"),
        (good | {"key": other["key"]}, "does not belong to"),
        (good | {"key": str(junk)}, "no private key"),
        (good | {"certificate": str(junk)}, "no certificate"),
        (good | {"certificate": good["key"], "key": good["certificate"]}, "no certificate"),
        (good | {"key": str(tmp_path)}, "not the full path of a file"),
        (good | {"key": None}, "both a certificate and a key"),
        (PROXY | {"listen": "192.0.2.1"}, "loopback only"),
        *(
            (PROXY | {"url": url}, "not an address of the form")
            for url in ("http://a.example", "a.example/qd", "me@a.example", "a b", "*.example", "a:0", "")
        ),
    ]
    for wanted, words in refusals:
        with pytest.raises(Invalid, match=words):
            await board.start_sharing(**wanted)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(Conflict, match="is in use"):
        await board.start_sharing(**PROXY | {"port": taken.getsockname()[1]})
    assert await board.show_sharing() == before

    both = tmp_path / "both.pem"
    wild = with_certificate(tmp_path / "wild", "*.example") | {"url": "bücher.example", "port": 0}
    both.write_text(Path(wild["key"]).read_text() + Path(wild["certificate"]).read_text(), newline="\r\n")
    taken_up = await board.start_sharing(**wild | {"certificate": str(both), "key": str(both)})
    assert taken_up["share"]["url"] == "https://xn--bcher-kva.example"
